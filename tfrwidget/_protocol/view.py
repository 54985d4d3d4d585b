"""The view as a whole: its state, its first paint, and the envelope of every reply."""

from enum import StrEnum
from typing import Generic, Literal, NotRequired, TypedDict, TypeVar

from .findings import Answer, Diagnosis, FindingCard, Marks
from .pipeline import PipelinePaint
from .record import RecordDetail
from .statistics import Charts
from .table import Column, Failure, Page, Selected

T = TypeVar("T")


class WorkAction(StrEnum):
    """What the user can do to background work."""

    STOP = "stop"
    RESUME = "resume"
    ALL = "all"
    """Lifts the limit on how much is read."""


class Status(TypedDict):
    """Sent with every reply."""

    overviewVersion: str
    """Changes when the overview does."""
    dataVersion: str
    """Changes when what was fetched is outdated: by a new type, a reload or a renumbering."""
    marksVersion: int
    """Rises when the marked records change."""
    fileChange: str
    """How a file differs from the one that was opened, if that has been noticed."""
    records: int
    isExact: bool
    """Whether `records` is a count, and not an estimate."""
    numberedParts: int
    scanned: int
    isScanned: bool
    isResting: bool
    """Whether there is no background work to ask for."""
    isPaused: bool
    hasBudget: bool
    """Whether jobs rest after so many bytes, as they do until "Scan all"."""


class Scope(TypedDict):
    """A split or a file that the table can be narrowed to."""

    id: str
    name: str
    isSplit: bool


class Overview(TypedDict):
    title: str
    facts: list[str]
    scopes: list[Scope]
    columns: list[Column]
    banners: list[FindingCard]
    hasMoreKeys: bool
    hasBoxes: bool
    other: str | None
    """The title of the dataset that was given as `compare`."""


class FirstPaint(TypedDict):
    """What is shown before the kernel answers anything. A part that failed or was slow is null."""

    diagnosis: Diagnosis | None
    answer: Answer | None
    marks: Marks | None
    filter: str
    columns: list[str]
    rows: Page | None
    record: RecordDetail | None
    pipeline: PipelinePaint | None
    """Null if the view has no pipeline."""
    charts: Charts
    overview: Overview
    status: Status


class Restored(TypedDict):
    bundle: str
    """The source of the front end."""
    firstPaint: FirstPaint


class Packed(TypedDict):
    """A message as JSON, in which `{"$": n}` stands for buffer n."""

    body: object
    buffers: list[bytes]


class Traits(TypedDict):
    """The attributes of `TFRView` that the kernel and the front end keep equal."""

    selected: int
    filter: str
    height: int
    marked: list[int]
    _selection: Selected
    _first_paint: Packed


class Empty(TypedDict):
    """The result of a request that only changes something."""


class Progress(TypedDict):
    doing: str
    progress: float


class Request(TypedDict):
    rid: str
    """Names the request in its reply."""
    op: str
    args: dict[str, object]
    isOther: NotRequired[bool]
    """Whether it is about the dataset that was given as `compare`."""


class Outcome(TypedDict, Generic[T], total=False):
    """Exactly one of the three. `pending` means that time ran out, and asking again goes on."""

    result: T
    error: Failure
    pending: Progress


class Reply(Outcome[object]):
    rid: str
    status: Status


class CellEnded(TypedDict):
    """The one message that is no reply. The cell may have changed the files."""

    event: Literal["cell-ended"]
