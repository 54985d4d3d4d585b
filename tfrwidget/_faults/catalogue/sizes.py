"""Faults of size: records unlike the rest, and values that do not fill their stated shape."""

import math
from typing import NamedTuple

from ..._base.phrases import are, counted, have, sentences, shape_text, some_of, when
from ..._codegen.snippets import PILLOW_MODES
from ..._protos.parsed import Key
from ..._schema.feature_type import Size, size_text
from ..._stats.finder import Measure
from ..finding import Bar, Finding, Tone
from .codes import Code
from .fault import ERROR, NOTE, WARNING, FeatureFault, name_of, usual_and_odd

CHANNELS = {1: "grey", 2: "grey with alpha", 3: "RGB", 4: "RGBA"}
_OF_ITEMSIZE = {1: "uint8", 2: "16-bit numbers", 4: "float32 or int32", 8: "float64 or int64"}
_CODES = {Measure.STEPS: Code.RARE_STEPS, Measure.BYTES: Code.RARE_LENGTH}


class OtherChannels(NamedTuple):
    """The odd values have the size of pictures with other channels than the rest."""

    usual: int
    odd: int
    are_pictures: bool


class OtherDtype(NamedTuple):
    """They are as many numbers of another type: `odd` if their content tells, else of this size."""

    usual: str
    odd: str
    itemsize: int


class OtherRows(NamedTuple):
    """They are longer or shorter by whole rows."""

    change: int


class OtherEncoding(NamedTuple):
    """They are files of some format, among raw numbers."""

    format: str


class NoChannelAxis(NamedTuple):
    """They are stored shapes, of grey pictures among coloured ones or the reverse."""


SizeCause = OtherChannels | OtherDtype | OtherRows | OtherEncoding | NoChannelAxis | None


def channels_text(channels: int) -> str:
    name = CHANNELS.get(channels)
    return counted(channels, "channel") + when(name, f" ({name})")


def amount_text(measure: Measure, size: int) -> str:
    """Such as "3 values", "1 step" or "6,144 B"."""
    if measure is Measure.BYTES:
        return f"{size:,} B"
    return counted(size, "step" if measure is Measure.STEPS else "value")


def _cause_words(cause: SizeCause) -> tuple[str, str, str]:
    """What happened, the advice, and its line."""
    match cause:
        case OtherChannels(usual, odd, are_pictures):
            return (
                f"{'That' if are_pictures else 'For a picture, that'} is the size with "
                f"{channels_text(odd)} in place of {usual} ({CHANNELS[usual]})"
                f"{when(odd == 4, ': an alpha channel was kept')}.",
                "Convert every picture to one mode before taking its pixels:",
                f'np.asarray(image.convert("{PILLOW_MODES[usual]}"))',
            )
        case OtherDtype(usual, odd, itemsize):
            return (
                f"That is as many values written as {odd}, not {usual}."
                if odd
                else f"That fits as many values in {_OF_ITEMSIZE[itemsize]}, not {usual}.",
                "Cast before taking the bytes, as arithmetic and resizing change an array's dtype:",
                f"array.astype(np.{usual}).tobytes()",
            )
        case OtherRows(change):
            way = "more" if change > 0 else "fewer"
            return f"That is {counted(abs(change), 'row')} {way}.", "", ""
        case OtherEncoding(format):
            return f"That is {format.upper()} data, where the rest hold raw numbers.", "", ""
        case NoChannelAxis():
            return "A grey picture has no channel axis, so its shape is one number short.", "", ""
    return "", "", ""


class RareSize(FeatureFault):
    """A few records with another number of values, steps or bytes than the rest."""

    measure: Measure
    counts: dict[int, int]
    """How often each size occurs, the usual one first."""
    noun: str
    """What those count: "record", "step" or "value"."""
    cause: SizeCause
    is_often_meant: bool = False
    snippet: str = ""
    """A line that reads any length."""

    def finding(self) -> Finding:
        (usual, times), *odd = self.counts.items()
        sizes, count = [size for size, _ in odd], sum(n for _, n in odd)
        listed = [f"{size:,}" for size in sizes[:-1]] + [amount_text(self.measure, sizes[-1])]
        if len(sizes) > 3:
            listed = [f"{min(sizes):,} to {amount_text(self.measure, max(sizes))}"]
        cause, advice, snippet = _cause_words(self.cause)
        if sizes == [0] and self.measure is Measure.COUNT:
            cause = "An empty list is not a missing key: a default_value does not cover it."
        mend = "Write the same number each time"
        if self.measure is Measure.BYTES:
            mend = "Bring every array to one dtype and shape before `tobytes()`"
        return self.worded(
            _CODES.get(self.measure, Code.RARE_COUNT),
            NOTE if self.is_often_meant else WARNING,
            f"{have(count, self.noun)} {some_of(listed, last='or')}, "
            f"the other {times:,} have {usual:,}",
            sentences(cause, "A fixed shape or a batch fails on the odd size."),
            advice or f"{mend}{when(self.snippet, ', or allow any length')}:",
            bars=usual_and_odd(
                self.noun, *((n, s, amount_text(self.measure, s)) for s, n in self.counts.items())
            ),
            snippet=snippet or self.snippet,
        )


class RareShape(FeatureFault):
    """A few pictures or tensors of another shape than the rest."""

    counts: dict[tuple[int, ...], int]
    """How often each shape occurs, the usual one first. A picture's is its height and width."""
    are_pictures: bool
    snippet: str = ""

    def finding(self) -> Finding:
        texts = {
            s: "×".join(map(str, s)) if self.are_pictures else shape_text(s) for s in self.counts
        }
        (usual, times), *odd = self.counts.items()
        noun, count = "picture" if self.are_pictures else "tensor", sum(n for _, n in odd)
        shapes = some_of([texts[shape] for shape, _ in odd], last="or")
        title = f"{have(count, noun)} a shape like {shapes}, the other {times:,} like"
        if self.are_pictures:
            title = f"{are(count, noun)} {shapes}, the other {times:,} are"
        return self.worded(
            Code.RARE_SHAPE,
            WARNING,
            f"{title} {texts[usual]}",
            sentences(
                when(self.are_pictures, "That is height × width."),
                "A fixed shape or a batch fails on the odd one.",
            ),
            "Resize them before writing, or after decoding:"
            if self.are_pictures
            else "Bring the arrays to one shape before writing, or pad each batch.",
            bars=usual_and_odd(
                noun, *((n, math.prod(s), texts[s]) for s, n in self.counts.items())
            ),
            snippet=self.snippet,
        )


class SizeMismatch(FeatureFault):
    """Raw values that do not fill their stated shape. The sizes are the first record's."""

    dtype: str
    shape: tuple[Size, ...]
    measure: Measure
    size: int
    wanted: int
    is_multiple: bool
    """Whether the shape has a free axis, so that any multiple of `wanted` fits."""
    cause: SizeCause
    is_proven: bool

    def finding(self) -> Finding:
        held = amount_text(self.measure, self.size)
        asked = when(self.is_multiple, "a multiple of ") + amount_text(self.measure, self.wanted)
        cause, advice, snippet = _cause_words(self.cause)
        return self.worded(
            Code.SIZE_MISMATCH,
            ERROR if self.is_proven else WARNING,
            f"{have(len(self.addresses))} values that do not fit "
            f"{self.dtype}{shape_text(map(size_text, self.shape))}",
            sentences(
                f"{self.the_first} has {held}, where the shape takes {asked}.",
                cause,
                "A reshape to it fails.",
            ),
            advice or "Take the sizes from the very array that you write, after any resizing.",
            bars=(
                Bar("the shape takes", self.wanted, asked, Tone.ASKED),
                Bar("the record has", self.size, held, Tone.ODD),
            ),
            snippet=snippet,
        )


class WrongSides(FeatureFault):
    """Encoded pictures of another height and width than their records state, as in the first."""

    side_keys: tuple[Key, ...]
    stated: tuple[int, int]
    actual: tuple[int, int]

    def finding(self) -> Finding:
        said, has = ("{:,} high, {:,} wide".format(*size) for size in (self.stated, self.actual))
        what, cause = "another size than", "The sizes may date from before a resize."
        if self.stated == self.actual[::-1]:
            what = "the sides swapped"
            cause = "Pillow's size is (width, height), and TensorFlow ignores EXIF rotation."
        return self.worded(
            Code.SIZE_MISMATCH,
            WARNING,
            f"{have(len(self.addresses))} {what} in {some_of(list(map(name_of, self.side_keys)))}",
            f"The record says {said}; its picture is {has}. {cause} A reshape to them, or boxes "
            "scaled by them, will be wrong.",
            "Take the sizes from the bytes that you write:",
            bars=(
                Bar("stored", math.prod(self.stated), said, Tone.ASKED),
                Bar("the picture", math.prod(self.actual), has, Tone.ODD),
            ),
            snippet="width, height = Image.open(io.BytesIO(data)).size",
        )


class CutValues(FeatureFault):
    """Raw values of varying length, whose bytes are no whole number of their dtype."""

    dtype: str

    def finding(self) -> Finding:
        return self.worded(
            Code.RARE_LENGTH,
            ERROR,
            f"{have(len(self.addresses))} bytes that are no whole number of {self.dtype} values",
            "They were cut short, or are of another dtype than the rest.",
            "Write those records again.",
        )
