"""Faults of the code that reads sound records: shapes and batches that they do not fit."""

from enum import Enum, StrEnum, auto

from ..._base.phrases import counted, sentences, shape_text, when
from ..._schema.tensor_spec import Shape, TensorSpec
from ..finding import Bar, Finding, Tone
from .codes import Code
from .readers import Amount, Operation, ReaderFault
from .sizes import channels_text

_ONLY_REARRANGES = "reshape only rearranges values: it never resizes, pads or cuts."


class ChannelEvidence(Enum):
    """How it is known that pictures reach a shape with some number of channels."""

    STORED = auto()
    RESIZED = auto()
    """They are stored so, though in another size than the error's."""
    CONVERTED = auto()
    """They are not stored so, but a decoder that is told to would make them so."""
    RATIO = auto()
    """Only from the ratio of two sizes."""


class WrongChannels(ReaderFault):
    """Pictures that reach a shape with `channels`, where it has `wanted`."""

    channels: int
    wanted: int
    evidence: ChannelEvidence = ChannelEvidence.STORED
    are_encoded: bool = True
    are_odd: bool = False
    """Whether other records have the channels that are wanted."""

    def finding(self) -> Finding:
        subject, detail = self.those("have"), when(self.channels == 4, "An alpha channel was kept.")
        if self.evidence is ChannelEvidence.RESIZED:
            detail = "The error's sizes are not the stored ones, but resizing keeps the channels."
        elif self.evidence is ChannelEvidence.CONVERTED:
            subject = "it seems to be decoded with"
            detail = "No picture has the error's size as it is stored, but converted so they would."
        elif self.evidence is ChannelEvidence.RATIO:
            subject, detail = "it may have", "Only the ratio of the two sizes suggests that."
        return self.said(
            Code.ODD_MODE if self.are_odd else Code.WRONG_CHANNELS,
            f"{subject} {channels_text(self.channels)}, "
            f"and the code needs {channels_text(self.wanted)}",
            detail,
            "Convert each picture as it is decoded:"
            if self.are_encoded
            else "Reshape to what is stored, and convert afterwards:",
        )


class SidesDiffer(ReaderFault):
    """Pictures of another height and width than a crop, a shape or a model needs."""

    sides: Shape
    wanted: Shape
    """Empty if it is not known."""
    is_everywhere: bool = True

    def finding(self) -> Finding:
        wanted = shape_text(self.wanted) if self.wanted else "the model was built for"
        return self.said(
            Code.WRONG_SHAPE if self.is_everywhere else Code.VARYING_SIZE,
            f"{'the' if self.is_everywhere else 'some'} pictures have another size than "
            f"{wanted}{when(self.sides, f', such as {shape_text(self.sides)}')}",
            "",
            "Resize them:",
        )


class PictureIsFlat(ReaderFault):
    """Pixels with too few axes, which are given to `user`, an operation on pictures."""

    user: str
    given: TensorSpec
    shape: Shape | None

    def finding(self) -> Finding:
        title = f"{self.user} needs rows, columns and channels, and gets {self.given}"
        advice = f"First reshape it{when(self.shape, f' to {shape_text(self.shape or ())}')}:"
        return self.said(Code.WRONG_SHAPE, title, "", advice)


class WrongShape(ReaderFault):
    """A shape that holds another number of values than the records."""

    held: str
    """The feature as it decodes, such as "jpeg[32,32,3]"."""
    is_picture: bool = False
    resizes: bool = False
    """Whether the snippet resizes."""
    is_as_stored: bool = True
    """False if the values are only that many under some other decoding."""

    def finding(self) -> Finding:
        advice = f"Reshape to what is stored{when(self.is_picture, ', then resize')}:"
        if self.resizes:
            advice = "In place of reshape, resize to the height and width that you need:"
        found = self.found.text if self.found else ""
        subject = self.those("hold") if self.is_as_stored else "it seems to be decoded to"
        title = f"{subject} {found}, and the shape asks for {self.asked}"
        return self.said(Code.WRONG_SHAPE, title, f"It is {self.held}. {_ONLY_REARRANGES}", advice)


class ClassIdAsVector(ReaderFault):
    """One class id that is reshaped to a value for each class."""

    def finding(self) -> Finding:
        title = f"it is one class id, and the shape asks for {self.asked}"
        advice = "If the model wants a value for each class, make them:"
        return self.said(Code.WRONG_SHAPE, title, _ONLY_REARRANGES, advice)


class BatchedShape(ReaderFault):
    """A shape for `fixed` records that is applied to a batch of `count`, of `each` values each."""

    count: int
    fixed: int
    each: int = 0

    def finding(self) -> Finding:
        title = f"the shape holds a batch of {self.fixed:,}, and the last batch has {self.count:,}"
        if self.fixed == 1:
            title = "the shape is that of one record, and is applied to a batch"
        advice = f"Let the batch axis be -1{when(self.fixed > 1, ', or drop the last batch')}:"
        if not self.each:
            return self.said(Code.BATCHED_SHAPE, title, "", advice)
        have, records = self.count * self.each, counted(self.count, "record")
        return self.said(
            Code.BATCHED_SHAPE,
            title,
            f"{have:,} values are a batch of {records}, with {self.each:,} each.",
            advice,
            Bar(records, have, f"{self.count:,} × {self.each:,} = {have:,} values", Tone.ODD),
        )


class Remedy(StrEnum):
    """How a pipeline can deal with sizes that vary."""

    ANY_LENGTH = "Allow any length"
    PAD = "Leave the axis that varies open, and pad each batch to its longest record"
    DECODE_FIRST = "Decode each record before batching, and then pad"
    OWN_SIZES = "Reshape each record to its own sizes, then resize or pad it"
    RESIZE = "Decode each picture to one mode, and resize it"


class VaryingSize(ReaderFault):
    """A size that varies throughout, where a step needs one."""

    smallest: Amount
    largest: Amount
    is_exact: bool
    """False if there may be smaller and larger ones."""
    operation: Operation
    remedy: Remedy

    def finding(self) -> Finding:
        details = {
            Operation.PARSE: "A FixedLenFeature needs one count, and is never padded or cut.",
            Operation.RESHAPE: _ONLY_REARRANGES,
            Operation.DECODE_RAW: "Given a batch, decode_raw needs strings of one length.",
            Operation.PAD: "Any fixed or padded shape must be at least as large as the largest.",
            Operation.CROP: "A crop must fit inside the smallest.",
        }
        return self.said(
            Code.VARYING_SIZE,
            f"its size varies, {when(not self.is_exact, 'as ')}from {self.smallest.text} "
            f"to {self.largest.text}",
            details.get(self.operation, "The records of a batch must have one shape."),
            f"{self.remedy}:",
            Bar("smallest", *self.smallest, Tone.USUAL),
            Bar("largest", *self.largest, Tone.ODD),
        )


class PadTooSmall(ReaderFault):
    """Lists of up to `needed` items that are padded to a smaller `size`, which may be unknown."""

    size: int | None
    needed: int

    def finding(self) -> Finding:
        size = "too small a size" if self.size is None else f"{self.size:,}"
        open_size = when(self.snippet, " Or pad each batch to its own longest:")
        return self.said(
            Code.PAD_TOO_SMALL,
            f"it is padded to {size}, and the longest has {self.needed:,}",
            "Padding never cuts.",
            f"Pad to at least {self.needed:,}, or cut the long ones first.{open_size}",
        )


class ConstantCount(ReaderFault):
    """A feature that always holds `count` values, where an error says that the spec differs."""

    count: int
    holds_array: bool
    """Whether it is one bytes value with an array in it."""

    def finding(self) -> Finding:
        held = counted(self.count, "value") if self.count else "an empty list"
        detail = sentences(
            "The shape of a FixedLenFeature must hold exactly the values that are stored.",
            when(self.count > 1, "A shape of [] means one value, not any number of them."),
            when(
                self.holds_array, "A whole array is stored in that value: decode it after parsing."
            ),
        )
        title = f"it always holds {held}, and the spec asks for another number"
        return self.said(Code.SPEC_COUNT, title, detail, "Ask for the shape that is stored:")
