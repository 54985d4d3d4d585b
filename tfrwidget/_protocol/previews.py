"""A value drawn large, in a card of the inspector."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal, NotRequired, TypedDict

from .cells import Overlays
from .tokens import PaddingRun, TokenRun


class View(StrEnum):
    """A way to preview a value."""

    IMAGE = "image"
    LINES = "lines"
    AUDIO = "audio"
    VIDEO = "video"
    POINTS = "points"
    TOKENS = "tokens"
    TEXT = "text"
    TREE = "tree"
    NUMBERS = "numbers"
    HEX = "hex"


@dataclass(frozen=True)
class PreviewOptions:
    """Which part of a value the user wants to see, and how."""

    view: View | None = None
    """With none, the view that suits the value best."""
    axes: list[int] = field(default_factory=list)
    """Positions along the leading axes; or, in a tree, the path to a node."""
    channel: int = -1
    """-1 shows the channels together."""
    region: list[float] | None = None
    """Left, top, right and bottom; or the first and last position of a line."""
    page: int = 0

    def span(self, length: int, axis: int = 0) -> tuple[int, int]:
        """The region along one axis, in whole cells, inside the value and never empty."""
        if not self.region:
            return 0, length
        start, stop = self.region[axis], self.region[axis + len(self.region) // 2]
        first = int(min(max(0, start), length - 1))
        return first, int(min(length, max(first + 1, -(-stop // 1))))

    def position(self, count: int) -> int:
        """The position along the first axis, which holds `count` items."""
        return min(max([0, *self.axes[:1]]), count - 1)


class Sliced(TypedDict):
    """A preview of one slice of a value."""

    axes: list[int]
    """The sizes of the leading axes that the user can move along."""
    index: list[int]
    """The position shown on each."""


class LegendMark(TypedDict):
    text: str
    colour: str


class Legend(TypedDict):
    marks: list[LegendMark]
    """Colours with a meaning of their own, such as NaN or padding."""
    ends: NotRequired[tuple[str, str]]
    ramp: NotRequired[list[str]]
    isBlank: NotRequired[bool]


class RasterPreview(Overlays, Sliced):
    image: bytes
    region: tuple[int, int, int, int]
    width: int
    height: int
    isExact: bool
    """Whether each value of the region has a pixel of its own, without loss."""
    isPicture: bool
    stepsAcross: bool
    channels: int
    channel: int
    legend: Legend


class Line(TypedDict):
    """`x` and each series are float64."""

    x: bytes
    series: list[bytes]
    marks: list[int]
    """Where a value is NaN or infinite."""
    isReduced: bool


class LinesPreview(Line):
    style: Literal["lines", "stems"]
    length: int
    summary: str


class AudioPreview(LinesPreview):
    spectrogram: bytes
    rate: int
    isRateStored: bool
    isRateKnown: bool
    clips: int


class VideoPreview(TypedDict):
    mime: str
    clips: int


class PointLayer(TypedDict):
    name: str
    count: int
    xy: bytes
    """float32, relative to the first two bounds."""


class PointsPreview(TypedDict):
    layers: list[PointLayer]
    bounds: tuple[float, float, float, float]
    path: NotRequired[bytes]
    """Where each point is a step: all of them in order, as `xy` has them."""
    isReduced: bool


class TokensPreview(Sliced):
    runs: list[TokenRun | PaddingRun]
    pages: int
    length: int
    """Without the padding."""
    padded: int
    ignored: int
    documents: int
    """0 if the row is not packed."""
    inputs: str
    """The feature that the runs' inputs come from."""


class TextPreview(TypedDict):
    items: list[tuple[int, str]]
    """Each text on this page, after its position in the list, or its step in a feature list."""
    pages: int
    pageStarts: list[int]
    """The position at which each page begins."""
    count: int


class TreeNode(TypedDict):
    label: str
    text: str
    opens: bool
    inside: NotRequired["TreeLevel"]


class TreeLevel(TypedDict):
    nodes: list[TreeNode]
    more: bool


class ListingPreview(Sliced):
    lines: list[tuple[str, str]]
    """The position at which each line starts, and its text."""
    pages: int
    stepsAPage: NotRequired[int]
    """Given where each line is a step."""


class Previews(TypedDict):
    """The preview that each View gives."""

    image: RasterPreview
    lines: LinesPreview
    audio: AudioPreview
    video: VideoPreview
    points: PointsPreview
    tokens: TokensPreview
    text: TextPreview
    tree: TreeLevel
    numbers: ListingPreview
    hex: ListingPreview


Preview = (
    RasterPreview
    | LinesPreview
    | AudioPreview
    | VideoPreview
    | PointsPreview
    | TokensPreview
    | TextPreview
    | TreeLevel
    | ListingPreview
)


class TextPage(TypedDict):
    text: str
    pages: int


class MediaPage(TypedDict):
    data: bytes
    pages: int
