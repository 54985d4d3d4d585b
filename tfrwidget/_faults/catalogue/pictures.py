"""Faults of encoded pictures."""

from enum import Enum, auto
from typing import NamedTuple

from ..._base.phrases import are, counted, sentences, when
from ..._protos.parsed import Key
from ..._schema.feature_type import Format
from ..._schema.kinds import Header
from ..finding import Finding
from .codes import Code
from .fault import ERROR, NOTE, WARNING, FeatureFault, name_of, usual_and_odd
from .sizes import CHANNELS

_TENSORFLOW_SAYS: dict[str, str] = {
    Format.JPEG: 'TensorFlow stops with "Invalid JPEG data or crop window".',
    Format.PNG: 'TensorFlow stops with "Invalid PNG data".',
}


class PictureFlaw(Enum):
    """Why a value among pictures does not decode."""

    CUT = auto()
    DAMAGED = auto()
    EMPTY = auto()
    NO_PICTURE = auto()


class BrokenPictures(FeatureFault):
    """`count` of `total` values that do not decode, for one flaw."""

    flaw: PictureFlaw
    format: str
    count: int
    total: int
    example: int | str | bytes
    """Of the first: its size if it is cut, the decoder's reason if damaged, else its start."""

    def finding(self) -> Finding:
        code, severity, first = Code.BAD_PICTURE, ERROR, "the" if self.count == 1 else "the first"
        match self.flaw:
            case PictureFlaw.CUT:
                code, title = Code.CUT_PICTURE, f"{are(self.count, 'picture')} cut short"
                detail = sentences(
                    f"{first.capitalize()} {self.format.upper()} ends after "
                    f"{int(self.example):,} B, before its end marker: it was truncated before it "
                    "was written, as by a broken download.",
                    _TENSORFLOW_SAYS.get(self.format, "Decoding fails."),
                )
            case PictureFlaw.DAMAGED:
                title = f"{counted(self.count, 'picture')} cannot be decoded"
                detail = f"In {first} value, {self.example!s}. It was so before it was written."
            case PictureFlaw.EMPTY:
                title = f"{are(self.count, 'value')} empty, in place of a picture"
                detail = 'Reading a file twice gives that. Decoding stops with "Input is empty".'
                # Where many are empty, that is how the writer says "none".
                severity = ERROR if 10 * self.count <= self.total else WARNING
            case PictureFlaw.NO_PICTURE:
                title = f"{are(self.count, 'value')} no picture, unlike the rest"
                detail = (
                    f"The first begins {self.example!r}. A path, raw pixels or the text of an "
                    'error page does this. Decoding stops with "Unknown image file format".'
                )
        advice = "Encode those pictures again from their originals, or leave the records out."
        return self.worded(code, severity, title, detail, advice)


class PictureMode(NamedTuple):
    """What a picture's pixels are like. The channels are those that TensorFlow gives."""

    channels: int = 3
    dtype: str = "uint8"
    is_animated: bool = False
    is_cmyk: bool = False

    @classmethod
    def of(cls, header: Header) -> "PictureMode":
        shape = header.shape or (0,)
        return cls(shape[-1], header.dtype, len(shape) > 3, header.mode == "CMYK")

    def __str__(self) -> str:
        colours = "CMYK" if self.is_cmyk else CHANNELS[self.channels]
        depth = when(self.dtype != "uint8", self.dtype)
        return sentences(when(self.is_animated, "animated"), depth, colours)


class OddMode(FeatureFault):
    """Pictures of another mode than the rest. `snippet` decodes them all alike."""

    mode: PictureMode
    count: int
    usual: PictureMode
    usual_count: int
    snippet: str

    def finding(self) -> Finding:
        mode, usual = self.mode, self.usual
        advice, snippet = "Convert each picture as it is decoded:", self.snippet
        if mode.is_cmyk:
            detail = "TensorFlow makes RGB of CMYK but fails with channels=1; Pillow gives four."
        elif mode.is_animated != usual.is_animated:
            detail = "An animation decodes with an axis of frames, and decode_jpeg fails on it."
        elif mode.dtype != usual.dtype:
            detail = "TensorFlow keeps only the high byte of 16-bit pixels unless given a dtype."
            advice = "Bring the pixels to one dtype before encoding them:"
            snippet = f"tf.image.convert_image_dtype(pixels, tf.{usual.dtype})"
        else:
            detail = (
                f"The odd mode decodes to {counted(mode.channels, 'channel')}, not "
                f"{usual.channels}, so a reshape or a batch fails."
            )
        bars = usual_and_odd(
            "picture",
            (self.usual_count, usual.channels, str(usual)),
            (self.count, 4 if mode.is_cmyk else mode.channels, str(mode)),
        )
        return self.worded(
            Code.ODD_MODE,
            WARNING,
            counted(self.count, f"{mode} picture") + when(self.usual_count, f" among {usual} ones"),
            detail,
            advice,
            bars=bars if self.usual_count else (),
            snippet=snippet,
        )


class OddFormat(FeatureFault):
    """`count` of `total` pictures that are TIFF, or of another format than most."""

    format: str
    count: int
    total: int
    usual: str
    snippet: str

    def finding(self) -> Finding:
        title = counted(self.count, f"{self.format.upper()} picture")
        title += when(self.format != self.usual, f" among {self.usual.upper()} ones")
        if self.format == Format.TIFF:
            return self.worded(
                Code.UNREADABLE_FORMAT,
                WARNING if self.format == self.usual else ERROR,
                f"{title}, which TensorFlow cannot decode",
                'decode_image stops with "Unknown image file format".',
                "Store them as PNG or as tensors, or decode them with another library.",
            )
        is_harmless = {self.format, self.usual} == {Format.JPEG, Format.PNG}
        return self.worded(
            Code.ODD_FORMAT,
            NOTE if is_harmless and 4 * self.count > self.total else WARNING,
            title,
            "decode_jpeg and decode_png take both, but a PNG may bring an alpha channel."
            if is_harmless
            else "decode_jpeg refuses BMP and animations, and gives WebP a fourth axis.",
            "Use the decoder that takes them all:",
            snippet=self.snippet,
        )


class WrongFormat(FeatureFault):
    """`count` pictures of another format than the feature `format_key` states."""

    format_key: Key
    stated: str
    format: str
    count: int

    def finding(self) -> Finding:
        return self.worded(
            Code.WRONG_FORMAT,
            WARNING,
            f"{are(self.count, 'picture')} {self.format.upper()}, "
            f"but {name_of(self.format_key)} says {self.stated}",
            "The format was taken from the file's name, or is a constant. TensorFlow's decoders go "
            "by the bytes, but a reader that trusts this feature picks the wrong one.",
            "Write the format that the bytes have:",
            snippet="Image.open(io.BytesIO(data)).format.lower()",
        )
