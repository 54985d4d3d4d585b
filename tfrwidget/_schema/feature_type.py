"""What a column's stored values stand for: their kind, dtype, shape and role."""

import math
from dataclasses import dataclass
from enum import IntEnum, StrEnum

from .vocabulary import Vocabulary

Size = int | str
"""A number, REST, LINED_UP, or the name of a feature that holds one size or several."""

REST = -1
"""The size that the other axes leave, as -1 is in `reshape`."""
LINED_UP = -2
"""The width at which each record's own rows line up."""


class Kind(StrEnum):
    """How stored values are decoded. Each kind of bytes value has a decoder in `kinds.KINDS`."""

    UNKNOWN = ""
    NUMBERS = "numbers"
    """An int or float list."""
    IMAGE = "image"
    AUDIO = "audio"
    VIDEO = "video"
    TENSOR = "tensor"
    NPY = "npy"
    PICKLE = "pickle"
    EXAMPLE = "example"
    JSON = "json"
    PROTOBUF = "protobuf"
    TEXT = "text"
    RAW = "raw"
    """Numbers laid end to end, as `tobytes` gives them."""
    BYTES = "bytes"
    """Bytes of no known meaning."""


class Role(StrEnum):
    """What the decoded values depict."""

    NONE = ""
    PICTURE = "picture"
    MASK = "mask"
    WAVEFORM = "waveform"
    TOKENS = "tokens"
    CLASS = "class"
    ONE_HOT = "one-hot"
    POINTS = "points"
    BOXES = "boxes"


class Format(StrEnum):
    """The variety of a kind or role: a file format, a compression, or an order of box corners."""

    NONE = ""
    JPEG = "jpeg"
    PNG = "png"
    GIF = "gif"
    BMP = "bmp"
    WEBP = "webp"
    TIFF = "tiff"
    WAV = "wav"
    FLAC = "flac"
    OGG = "ogg"
    MP3 = "mp3"
    MP4 = "mp4"
    WEBM = "webm"
    TENSOR = "tensor"
    NPY = "npy"
    PICKLE = "pickle"
    PROTOBUF = "protobuf"
    JSON = "json"
    TEXT = "text"
    ZLIB = "zlib"
    SPARSE = "sparse"
    XYXY = "xyxy"
    YXYX = "yxyx"
    XYWH = "xywh"

    __repr__ = str.__repr__  # Users meet these as plain text.


class Evidence(IntEnum):
    """Where a feature type comes from, weakest first."""

    NONE = 0
    CONTENT = 1
    SIBLINGS = 2
    BYTES = 3
    SIDECAR = 4
    USER = 5


@dataclass(frozen=True)
class TokenSiblings:
    """The features that have a value for each token of a list of ids."""

    segments: str = ""
    """In a packed row, it numbers the documents from 1, and is 0 in the padding."""
    positions: str = ""
    """It counts the tokens of each document."""
    inputs: str = ""
    """The tokens from which these are predicted, one by one."""
    weights: tuple[str, ...] = ()
    """Each is 0 where the loss ignores a token."""
    is_target: bool = False
    """Whether a loss is taken on these tokens."""


@dataclass(frozen=True)
class FeatureType:
    """How to decode and show one column. `read_as` and the docs call this a reading."""

    kind: Kind
    dtype: str = ""
    """The decoded type. Empty means as stored."""
    shape: tuple[Size, ...] | None = None
    """Of one numeric Feature, or of one bytes value. None means as it decodes."""
    lead: tuple[int, ...] = ()
    """How a Feature's bytes values are arranged: () for one, (-1,) for any number."""
    role: Role = Role.NONE
    timed: bool = False
    """Whether the first axis is the record's steps."""
    format: str = Format.NONE
    """A Format, or the PayloadType of a nested Example."""
    evidence: Evidence = Evidence.NONE
    reason: str = ""
    description: str = ""
    names: Vocabulary | None = None
    rate: int | str = 0
    """Samples a second, or the feature that holds that."""
    valid: str = ""
    """The sibling that is 0 wherever this feature is padding."""
    pad: int | None = None
    """The id that fills the end of a padded list."""
    siblings: TokenSiblings = TokenSiblings()
    partner: str = ""
    """The y of points whose x this is, or the indices of these sparse values."""
    row_lengths: tuple[str, ...] = ()
    """The features that cut a ragged value into rows, outermost first."""
    item_shapes: str = ""
    """The feature that holds a shape for each of the bytes values, end to end."""
    forced_raw: bool = False
    """Whether the user asked for `raw`: bare numbers, whatever the bytes look like."""
    optional: bool = False
    """Whether a sidecar says that records may hold no value."""

    @property
    def is_guess(self) -> bool:
        return self.evidence == Evidence.CONTENT

    @property
    def is_settled(self) -> bool:
        """Whether a sidecar or the user stated it, so that conventions must leave it."""
        return self.evidence >= Evidence.SIDECAR

    @property
    def is_flat(self) -> bool:
        return self.kind == Kind.NUMBERS and self.shape in ((), (REST,))

    @property
    def is_text(self) -> bool:
        return self.kind in (Kind.TEXT, Kind.JSON)

    @property
    def is_padded(self) -> bool:
        """Whether a sibling or a pad id marks some values as padding."""
        return bool(self.valid) or self.pad is not None

    @property
    def values_a_step(self) -> int | None:
        """How many stored values make one step of an Example. None if only decoding can tell."""
        if not self.timed or self.row_lengths:
            return 1
        sizes = (self.shape if self.kind == Kind.NUMBERS else self.lead) or ()
        fixed = [size for size in sizes[1:] if isinstance(size, int) and size > 0]
        return math.prod(fixed) if len(fixed) == len(sizes[1:]) else None

    @property
    def packs_floats(self) -> bool:
        """TFDS keeps each float32 of a picture as the four channels of a PNG pixel."""
        return self.kind == Kind.IMAGE and self.dtype == "float32"


def size_text(size: Size) -> str:
    if isinstance(size, int):
        return "?" if size == LINED_UP else str(size)
    return size if size.replace("/", "_").isidentifier() else f"`{size}`"
