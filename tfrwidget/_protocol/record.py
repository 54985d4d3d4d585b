"""One record in the inspector: its cards, and its bytes."""

from typing import Literal, NotRequired, TypedDict

from .._protos.anatomy import Span
from .._records.records import Address
from .cells import Cell
from .previews import Line, Preview, View


class FeatureCard(TypedDict):
    kind: Literal["feature"]
    column: str
    name: str
    type: str
    views: list[View]
    """The best comes first."""
    view: NotRequired[View]
    preview: NotRequired[Preview]
    error: NotRequired[str | None]
    readAs: str
    """The type as it is written in `read_as`."""
    canReadAs: bool
    isChosen: NotRequired[bool]
    isGuess: NotRequired[bool]
    reason: NotRequired[str]
    description: NotRequired[str]
    steps: NotRequired[int]
    """The size of the first axis if that counts steps, and so follows the scrubber; else 0."""
    isCamera: NotRequired[bool]
    """Whether it is a video, or has a picture for each step."""


class ValueEntry(TypedDict):
    """It has a cell, or else a text for each step."""

    column: str
    name: str
    cell: NotRequired[Cell]
    steps: NotRequired[list[str]]


class ValuesCard(TypedDict):
    """The values that are short enough to share a card."""

    kind: Literal["values"]
    entries: list[ValueEntry]


class TableColumn(TypedDict):
    column: str
    name: str
    label: str
    texts: list[str]
    isNumeric: bool


class TableCard(TypedDict):
    """A row for each object of a picture, or each item of a ranking."""

    kind: Literal["table"]
    name: Literal["items", "objects"]
    timed: bool
    count: int
    columns: list[TableColumn]


class Curve(Line):
    tag: str
    last: str


class Curves(TypedDict):
    """The scalars of a TensorBoard log."""

    curves: list[Curve]
    isDone: bool
    covers: int
    """The number of events read, or 0 if that is all of them."""


class CurvesCard(Curves):
    kind: Literal["curves"]
    tag: str


Card = FeatureCard | ValuesCard | TableCard | CurvesCard


class RecordDetail(TypedDict):
    address: Address
    label: str
    facts: list[str]
    isIntact: bool
    steps: int
    stepName: str
    cards: list[Card]


class Text(TypedDict):
    text: str


class Alternative(TypedDict):
    """Another type that a value fits, as `read_as` spells it, and how the value then looks."""

    text: str
    cell: Cell


class Alternatives(TypedDict):
    alternatives: list[Alternative]


class Place(TypedDict):
    """An offset in one file, after decompression."""

    part: int
    offset: int


class ByteNode(TypedDict):
    depth: int
    start: int
    end: int
    name: str
    text: str
    spans: list[Span]
    """The bytes that are the node's own, and not those of a deeper node."""


class ChecksumPair(TypedDict):
    of: str
    stored: str
    computed: str


class AnnotatedBytes(TypedDict):
    """Every position is an offset in the file."""

    page: int
    pages: int
    pageBytes: int
    first: int
    """Where page 0 starts."""
    start: int
    data: bytes
    nodes: list[ByteNode]
    checksums: list[ChecksumPair]


class BytePage(AnnotatedBytes):
    file: str
    isUnpacked: bool
