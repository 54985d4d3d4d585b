"""Faults of the code that reads sound records: values that a step of it cannot take."""

from ..._base.phrases import counted, sentences, shape_text, when
from ..._schema.tensor_spec import Shape, TensorSpec
from ..finding import Finding
from .codes import Code
from .readers import ReaderFault


class SingleParserOnBatch(ReaderFault):
    """A parser of one record, in a map that comes after `batch`."""

    parser: str

    def finding(self) -> Finding:
        title = f"{self.parser} takes one record, and gets a batch"
        advice = f"Map before you batch, or use {self.parser.replace('_single', '')}."
        return self.said(Code.BATCHED_SHAPE, title, "", advice)


class DecoderOnList(ReaderFault):
    """A decoder of one string that gets several, in a `shape` that is empty if unknown."""

    decoder: str
    shape: Shape = ()

    def finding(self) -> Finding:
        shape = when(self.shape, f" of shape {shape_text(self.shape)}")
        return self.said(
            Code.BATCHED_SHAPE,
            f"{self.decoder} takes one string, and gets a list{shape}",
            "That is so after batch(), for several frames, and for a feature of shape [1].",
            "Decode each string by itself:",
        )


class StillSparse(ReaderFault):
    """A SparseTensor that is given to `user`, a step that takes only dense tensors."""

    user: str

    def finding(self) -> Finding:
        return self.said(
            Code.SPARSE_TENSOR,
            f"it is still a SparseTensor, which {self.user} does not take",
            "VarLenFeature gives a SparseTensor.",
            "Make it dense with tf.sparse.to_dense:",
        )


class UnknownRank(ReaderFault):
    """A value whose rank or sizes `user` needs before any record is read."""

    user: str
    real: TensorSpec | None = None

    def finding(self) -> Finding:
        return self.said(
            Code.UNKNOWN_RANK,
            f"{self.user} needs a shape that the graph does not know",
            when(
                self.real, f"The value is {self.real}, but that shows only once a record is read."
            ),
            "Declare the shape:",
        )


class StaticShapeUsed(ReaderFault):
    """Code that computes with `x.shape` where the graph does not know a size."""

    def finding(self) -> Finding:
        return self.said(
            Code.UNKNOWN_RANK,
            "a size in `.shape` is None, since the graph does not know it",
            "",
            "Ask tf.shape, which gives each record's own sizes.",
        )


class NamesNotRead(ReaderFault):
    """A pipeline that takes the names of its files for their records."""

    def finding(self) -> Finding:
        return self.said(
            Code.CODE_ERROR,
            "the pipeline works on the names of the files, and never reads their records",
            "",
            "Give the names to a reader, and map over that:",
        )


class ArgumentsDiffer(ReaderFault):
    """A function that cannot be called with the parts of its stage's elements."""

    signature: str
    given: int

    def finding(self) -> Finding:
        return self.said(
            Code.CODE_ERROR,
            f"the function takes {self.signature}, and is given {counted(self.given, 'argument')}",
            "A tuple comes as one argument for each of its parts, and anything else as one.",
            "Give it a parameter for each.",
        )


class NoValues(ReaderFault):
    """An empty list that is given to `user`, a step that needs values."""

    user: str
    is_everywhere: bool
    """Whether no record has the key at all."""
    nearest: str | None = None

    def finding(self) -> Finding:
        if not self.is_everywhere:
            title = f"it is empty in some records, and {self.user} needs values"
            return self.said(Code.SPEC_EMPTY, title, "", "Filter those records out first.")
        return self.said(
            Code.SPEC_MISSING,
            f"no record has a key that the code reads, so {self.user} gets no values",
            sentences(
                "A VarLenFeature gives an empty list for a key that is missing.",
                when(self.nearest, f"The records have {self.nearest!r}."),
            ),
            "Read a key that the records have, or write them again with this one.",
        )


class TooFewValues(ReaderFault):
    """A list that is shorter than the `needed` items that an index or a slice takes."""

    needed: int

    def finding(self) -> Finding:
        return self.said(
            Code.WRONG_SHAPE,
            f"{self.those('hold')} too few items: the code takes {self.needed:,}",
            "",
            "Pad the short ones, or filter them out.",
        )


class OperandsDiffer(ReaderFault):
    """Two shapes that one operation cannot combine."""

    first: Shape
    second: Shape

    def finding(self) -> Finding:
        return self.said(
            Code.WRONG_SHAPE,
            f"one operation gets the shapes {shape_text(self.first)} and {shape_text(self.second)}",
            "Counted from the last axis, their sizes must be equal, or one of them 1.",
            "Bring the two to one shape.",
        )


class KeyNotParsed(ReaderFault):
    """A look-up of `name` in a dict of parsed features that lacks it."""

    name: str
    nearest: str | None
    is_stored: bool

    def finding(self) -> Finding:
        return self.said(
            Code.CODE_ERROR,
            f"the dict has no key {self.name!r}",
            sentences(
                when(self.is_stored, "The records have it, but the spec does not ask for it."),
                when(self.nearest, f"The nearest is {self.nearest!r}."),
            ),
            "Add it to the spec." if self.is_stored else "Use one of its keys.",
        )
