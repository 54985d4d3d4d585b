"""The list of records: the Table, Gallery and Batch tabs."""

from enum import StrEnum
from typing import NotRequired, TypedDict

from .._query.sorting import SortBy
from .._records.records import Address
from .cells import Cell


class Column(TypedDict):
    id: str
    """What requests call the column."""
    name: str
    quoted: str
    """The name as a filter spells it."""
    isList: bool
    type: str
    description: str
    isNumber: bool
    isPicture: bool
    isTall: bool
    sortsBy: SortBy


class Sort(TypedDict):
    column: str
    descending: bool


class ListedFinding(TypedDict):
    id: str
    records: int
    """Grows with the scan, and then the list is another."""


class Query(TypedDict):
    """Which records are listed, and in which order."""

    scope: str
    """The id of a split or a file. Empty for the whole dataset."""
    filter: str
    sort: Sort | None
    finding: NotRequired[ListedFinding]
    """Narrows the list to the records at fault, in place of a scope."""
    marked: NotRequired[int]
    """Narrows it to the marked records instead. It is the `marksVersion` of the status."""


class Failure(TypedDict):
    text: str
    span: NotRequired[tuple[int, int]]
    """The characters of the filter that are at fault."""
    suggestion: NotRequired[str]
    """What to put in their place."""
    isStale: NotRequired[bool]
    """Whether the files have changed or the kernel is gone, so that asking again cannot help."""


class Coverage(TypedDict):
    """How far the job behind a panel has got. While it is working, each request moves it on."""

    text: str
    isComplete: bool
    isWorking: bool
    progress: float


class ListState(TypedDict):
    total: int
    isExact: bool
    doing: str
    """What the kernel is still doing to complete the list, if anything."""
    progress: float
    hint: Failure | None
    """A name in the filter that no record has had so far."""


class Row(TypedDict):
    address: Address
    label: str
    isNumbered: bool
    """False while the label is a file and an ordinal, as earlier files are uncounted."""
    isIntact: bool
    cells: list[Cell]
    note: NotRequired[str]
    """Why there are no cells."""


class Page(TypedDict):
    start: int
    rows: list[Row]
    list: ListState


class Origin(StrEnum):
    """How a record came to be selected, which decides what happens when the list changes."""

    DEFAULT = "default"
    """Nobody chose it. The first row of the new list takes its place."""
    PICKED = "picked"
    """It was chosen among the rows, and stays selected if the new list has it."""
    NAMED = "named"
    """It was asked for by its number or a link, and stays selected in any case."""


class Selected(TypedDict):
    address: Address | None
    origin: Origin


class Found(TypedDict):
    address: Address


class Location(TypedDict):
    address: Address | None
    """Null if the list is empty."""
    row: int | None
    """Null if the record is not among the rows listed."""
    isKnown: bool
    """False if the user stopped the filter or the sort before it could tell."""
    list: ListState


class Padding(TypedDict):
    """What `padded_batch` gives. The sizes are along the first one or two axes that vary."""

    shape: str
    share: str
    padding: str
    full: list[int]
    sizes: list[list[int]]


class BatchBreak(TypedDict):
    """A record that keeps a batch from stacking: its place in the batch, and its type."""

    at: int
    form: str


class BatchOutcome(TypedDict):
    shape: str
    """Empty if `batch` fails."""
    breaks: list[BatchBreak]
    padded: Padding | None
    refusal: str
    """Why padding cannot help."""


class BatchedFeature(BatchOutcome):
    column: str
    name: str


class BatchedRecord(TypedDict):
    address: Address
    label: str


class BatchPreview(TypedDict):
    number: int
    batches: int
    isExact: bool
    records: list[BatchedRecord]
    features: list[BatchedFeature]
    featureCount: int
    brokenCount: int


class BatchVerdict(TypedDict):
    failing: int | None
    """The number of the first batch that cannot be stacked."""
    verdict: str
    coverage: Coverage
