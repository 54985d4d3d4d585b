"""Batches that do not fit a model's inputs, outputs or loss."""

from ..._base.phrases import counted, shape_text, when
from ..._schema.tensor_spec import Shape, TensorSpec
from ..finding import Finding
from .codes import Code
from .fault import ERROR, WARNING
from .pipeline_values import Range, range_text
from .readers import ReaderFault

SPARSE_LOSS, ONE_HOT_LOSS = "sparse_categorical_crossentropy", "categorical_crossentropy"


class NotBatched(ReaderFault):
    """Single elements of the shape `given`, where the model takes batches."""

    given: Shape
    wanted: Shape | None

    def finding(self) -> Finding:
        wanted = when(self.wanted, f", and takes {shape_text(self.wanted or ())}")
        given = when(self.given, f" of {shape_text(self.given)}")
        self.snippet = "dataset = dataset.batch(32)"
        return self.said(
            Code.NOT_BATCHED,
            "the dataset is never batched",
            f"The model gets single elements{given}{wanted}.",
            "Add a batch axis, at the end of the pipeline:",
        )


class InputDiffers(ReaderFault):
    """Batches of another shape than the model takes."""

    given: Shape
    wanted: Shape | None
    is_batched_twice: bool = False

    def finding(self) -> Finding:
        takes = f"takes {shape_text(self.wanted)}" if self.wanted else "refuses that"
        return self.said(
            Code.MODEL_INPUT,
            f"the batches are {shape_text(self.given)}, and the model {takes}",
            "",
            "Batch only once." if self.is_batched_twice else "Give the two the same shape:",
        )


class InputsMissing(ReaderFault):
    """Other inputs, by name or in number, than the model has."""

    given: list[str]
    wanted: list[str]

    def finding(self) -> Finding:
        return self.said(
            Code.MODEL_INPUT,
            f"the model takes {', '.join(self.wanted)}, and gets {', '.join(self.given)}",
            "Each element must be a pair of the inputs and the targets.",
            "Return the inputs under the model's names, or in its order.",
        )


class NoTargets(ReaderFault):
    """Elements that are no pair of inputs and targets."""

    def finding(self) -> Finding:
        return self.said(
            Code.MODEL_INPUT,
            "the elements hold no targets for the loss",
            "",
            "Return a pair from the last map: the inputs, and then the labels.",
        )


class ChannelAxisMisplaced(ReaderFault):
    """Channels that come last where the model takes them first, or the reverse."""

    given: Shape
    channels: int
    wants_first: bool

    def finding(self) -> Finding:
        return self.said(
            Code.CHANNEL_ORDER,
            f"the model takes channels {'first' if self.wants_first else 'last'}, and the batches "
            f"are {shape_text(self.given)}",
            f"Their {counted(self.channels, 'channel')} are on the other side.",
            f"Move that axis with {'permute' if self.wants_first else 'transpose'}:",
        )


class RowsDiffer(ReaderFault):
    """A batch with another number of inputs than labels."""

    inputs: int
    targets: int

    def finding(self) -> Finding:
        return self.said(
            Code.BATCHED_SHAPE,
            f"a batch has {counted(self.inputs, 'input')} and {counted(self.targets, 'label')}",
            "A reshape with -1 puts any surplus of values into the batch axis.",
            "Reshape to the size that one record really has.",
        )


class WrongLoss(ReaderFault):
    """Labels of a shape that the loss does not take. `better` is a loss that does."""

    loss: str
    targets: TensorSpec
    predictions: Shape | None
    better: str = ""

    def finding(self) -> Finding:
        advice = "Give the labels the shape that this loss takes:"
        if self.better:
            self.snippet = f'loss="{self.better}"'
            advice = "The labels are one-hot. Leave them as ids, or use:"
        if self.better == SPARSE_LOSS:
            advice = "The labels are ids. Apply tf.one_hot, or use:"
        predictions = when(self.predictions, f" of {shape_text(self.predictions or ())}")
        return self.said(
            Code.WRONG_LOSS,
            f"{self.loss} cannot hold labels of {self.targets} against predictions{predictions}",
            when(
                len(self.predictions or ()) > 1 + len(self.targets.shape or ()),
                "The model may lack a Flatten or a pooling layer before its last one.",
            ),
            advice,
        )


class DepthDiffers(ReaderFault):
    """One-hot labels for another number of classes than the model has outputs."""

    depth: int
    units: int

    def finding(self) -> Finding:
        return self.said(
            Code.WRONG_LOSS,
            f"the one_hot labels have a depth of {self.depth:,}, and the model has "
            f"{counted(self.units, 'output')}",
            "",
            "Give both the number of classes:",
        )


class IdsOutOfRange(ReaderFault):
    """Ids that `user`, a loss or an embedding, has no room for. Its `size` may be unknown."""

    ids: Range
    size: int | None
    user: str
    raises: bool = True

    def finding(self) -> Finding:
        room = f"make room for {counted(int(self.ids[1]) + 1, 'id')}"
        advice = f"Filter these records out, or {room}."
        if self.ids == (1, self.size):
            advice = f"The ids count from 1. Subtract 1, or {room}."
        elif self.ids[0] < 0:
            advice = "A negative id often means that there is none. Filter those out, or mask them."
        ends = "" if self.size is None else f" 0 to {self.size - 1:,}"
        return self.said(
            Code.OUT_OF_RANGE,
            f"{self.those('hold')} an id out of the range{ends} that {self.user} takes",
            f"Its values run from {range_text(self.ids)}.",
            advice,
            severity=ERROR if self.raises else WARNING,
        )
