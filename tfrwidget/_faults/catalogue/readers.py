"""Faults of the code that reads sound records: their base class, and wrong decoders and dtypes."""

from dataclasses import KW_ONLY
from enum import StrEnum
from typing import NamedTuple

from ..._base.phrases import agreeing, counted, sentences, shape_text, when
from ..._protos.parsed import Key
from ..._schema.feature_type import FeatureType, Format, Kind
from ..finding import Bar, Finding, Severity, Tone
from .codes import Code
from .fault import ERROR, WARNING, Fault, name_of, records_that

_WRITE_AGAIN = "Write the arrays themselves; tfrwidget.write keeps their shape and dtype."
_CONTENTS: dict[str, str] = {
    Kind.TENSOR: "a serialized tensor",
    Kind.NPY: "a .npy file",
    Kind.PICKLE: "a pickle",
    Kind.VIDEO: "a video file",
    Kind.TEXT: "text",
    Kind.JSON: "text",
}


class Operation(StrEnum):
    """The step of a pipeline that raised an error."""

    PARSE = "a FixedLenFeature"
    DECODE_RAW = "decode_raw"
    FROMBUFFER = "frombuffer"
    PARSE_TENSOR = "parse_tensor"
    DECODE_PICTURE = "a picture decoder"
    DECODE_JPEG = "decode_jpeg or decode_png"
    DECODE_WAV = "decode_wav"
    PY_FUNC = "py_func"
    RESHAPE = "reshape"
    BATCH = "a batch"
    PAD = "a padded shape"
    CROP = "a crop"
    CAST = "a step that takes numbers"


class Amount(NamedTuple):
    """A number of elements, and how to show it, as in "6,144 B = 1,536 values"."""

    elements: int
    text: str


class Demand(NamedTuple):
    """The number of elements that a shape asks for. `shape` is known from some errors."""

    elements: int
    is_multiple: bool = False
    shape: tuple[int, ...] = ()

    def __str__(self) -> str:
        return when(self.is_multiple, "a multiple of ") + counted(self.elements, "value")

    def fits(self, elements: int | None) -> bool:
        if not elements:
            return False
        return elements % self.elements == 0 if self.is_multiple else elements == self.elements


class ReaderFault(Fault):
    """What a pipeline does wrong with sound records. `explain` infers it, and `trace` sees it."""

    _: KW_ONLY
    key: Key | None = None
    """The feature, if it is known. Its name goes before the title."""
    snippet: str = ""
    """A line that does it rightly."""
    total: int = -1
    """The number of all records, so that a fault of all of them can say so."""
    asked: Demand | None = None
    found: Amount | None = None
    batch: int = 0
    """The number of records that the error's numbers are of, if more than one."""

    def those(self, verb: str) -> str:
        """Such as "3 records hold", "every record holds" or, with no records, "it holds"."""
        count = len(self.addresses)
        return records_that(count, self.total, verb) if count else f"it {agreeing(1, verb)}"

    def said(
        self,
        code: Code,
        title: str,
        detail: str,
        advice: str,
        *more: Bar,
        severity: Severity = ERROR,
    ) -> Finding:
        """`severity` holds where nothing is raised. The cause of an error is an error."""
        bars: list[Bar] = []
        if self.asked:
            bars.append(Bar("you ask for", self.asked.elements, str(self.asked), Tone.ASKED))
        if self.found:
            count = len(self.addresses)
            bars.append(Bar(counted(count, "record") if count else "stored", *self.found, Tone.ODD))
        batch = when(self.batch, f"The error's numbers are those of a batch of {self.batch:,}.")
        return self.worded(
            code,
            severity,
            f"{name_of(self.key)}: {title}" if self.key else title,
            sentences(detail, batch),
            advice,
            feature=self.key.name if self.key else None,
            snippet=self.snippet,
            bars=(*bars, *more),
        )


class WrongDecoder(ReaderFault):
    """Bytes that are given to a step that does not take their kind."""

    held: FeatureType
    operation: str
    """An Operation, or the name of the function that was called."""
    decodes_to: str = ""
    """Such as "uint8[28,28]"."""
    are_paths: bool = False

    def finding(self) -> Finding:
        kind, format = self.held.kind, self.held.format
        content = _CONTENTS.get(kind, when(format == Format.ZLIB, "zlib-packed ") + "raw numbers")
        advice = "Use the decoder that fits:" if self.snippet else _WRITE_AGAIN
        if kind in (Kind.IMAGE, Kind.AUDIO):
            content = f"an encoded {format.upper() or kind}"
        if self.are_paths:
            content, advice = "the names of pictures", "Read each file first:"
        elif self.held.is_text:
            advice = "Use it as the string that it is, convert its digits, or look up its id."
        elif kind == Kind.AUDIO and not self.snippet:
            advice = "Use the decoder in code(), or store WAV files."
        detail = sentences(
            when(self.operation is Operation.RESHAPE, "Parsing gives the bytes as one string."),
            when(self.decodes_to, f"Decoded as it should be, it is {self.decodes_to}."),
        )
        title = f"it holds {content}, and is given to {self.operation}"
        return self.said(Code.WRONG_DECODER, title, detail, advice, severity=WARNING)


class WrongDtype(ReaderFault):
    """Numbers that are read as another dtype than they were written in."""

    held: str
    """A dtype, with its shape if that is known."""
    is_sure: bool
    used: str | int
    """The dtype that the code names, or only its size in bytes."""
    operation: Operation
    length: int = 0
    """The bytes of the raw value that the error speaks of."""
    count: int = 0
    """How many values of the right dtype those are."""
    used_count: int = 0
    """And how many of the dtype that is used."""

    def finding(self) -> Finding:
        used = self.used
        if isinstance(used, int):
            used = "uint8" if used == 1 else f"a type of {used} bytes"
        detail = f"{self.operation} converts nothing: it must be given the dtype that was written."
        advice = "Read it as it was written, and cast afterwards:"
        if self.operation is Operation.PY_FUNC:
            advice = "Convert it before returning it:"
        elif self.count and self.count == self.used_count:
            detail = "The count fits, and the values are wrong."
        elif self.count:
            fits = self.asked and self.asked.fits(self.count)
            detail = (
                f"Its {self.length:,} B are {counted(self.count, 'value')}"
                f"{when(fits, ', as the shape asks')}; as {used} they are {self.used_count:,}."
            )
            if self.asked and not fits:
                advice = "Read it as it was written, in the shape that it has:"
        elif self.length:
            detail = f"{self.length:,} B are not a whole number of {used} values."
        title = f"it {'holds' if self.is_sure else 'may hold'} {self.held}, and is read as {used}"
        return self.said(Code.WRONG_DTYPE, title, detail, advice, severity=WARNING)


class PyFuncOutputs(ReaderFault):
    """An array whose rows a Python function returns as a list, where `outputs` are declared."""

    shape: tuple[int, ...]
    outputs: int

    def finding(self) -> Finding:
        rows = counted(self.shape[0], "row" if self.shape[1:] else "item")
        otherwise = "Or do without py_func:" if self.snippet else _WRITE_AGAIN
        return self.said(
            Code.PY_FUNC_OUTPUTS,
            f"the {rows} of its {shape_text(self.shape)} array are taken as separate outputs",
            "py_func takes a list or tuple that is returned as one output an item, and Tout names "
            f"{counted(self.outputs, 'dtype')}.",
            f"Return np.asarray(value), not a list. {otherwise}",
            Bar("you ask for", self.outputs, counted(self.outputs, "output"), Tone.ASKED),
            Bar("returned", self.shape[0], rows, Tone.ODD),
        )


class DtypesDiffer(ReaderFault):
    """Numbers of one dtype that meet an operation, a layer or a loss of another."""

    given: str
    wanted: str

    def finding(self) -> Finding:
        title = f"{self.given} is used where {self.wanted} is needed"
        return self.said(Code.WRONG_DTYPE, title, "", f"Cast it to {self.wanted}:")
