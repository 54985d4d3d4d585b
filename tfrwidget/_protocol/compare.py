"""The Compare tab: two sets of records side by side."""

from typing import Literal, TypedDict

from .._faults.finding import Severity
from .._records.records import Address
from .cells import Cell
from .table import Query


class Pair(TypedDict):
    """What is compared."""

    sides: tuple[str, str]
    """Each is a scope's id, "" for the whole dataset, "other", or "matches" with "rest"."""
    query: Query | None
    """What divides the matches from the rest. Null for any other pair."""


class CompareSummary(TypedDict):
    names: tuple[str, str]
    counts: tuple[int, int]
    verdict: str
    sharing: list[tuple[str, bool]]
    """Sentences on what the sides share, and whether each is a finding."""


ComparePhase = Literal["working", "paused", "resting", "complete"]
"""A comparison is resting when it has read as much as it may without being asked."""


class CompareState(TypedDict):
    state: ComparePhase
    progress: float
    total: int
    isExact: bool
    summary: CompareSummary | None


class Overlaid(TypedDict):
    """Two distributions on the same bars."""

    labels: list[str]
    shares: tuple[list[float], list[float]]
    ends: tuple[str, str]
    isBinned: bool
    """Whether a bar is a range of numbers, and not one value."""


class CompareRow(TypedDict):
    id: str
    name: str
    types: tuple[str, str]
    """Empty where the side lacks the feature."""
    present: tuple[str, str]
    """The share of records that have the feature, unless that is all or none."""
    subject: str
    chart: Overlaid | None
    distance: float | None
    measure: str
    severity: Severity | None
    remarks: list[str]


class CompareRows(TypedDict):
    start: int
    total: int
    rows: list[CompareRow]


class AspectChoice(TypedDict):
    """One way in which a feature is compared, such as by its values or by its lengths."""

    place: int
    noun: str
    distance: float
    differs: bool


class AspectDetail(TypedDict):
    aspects: list[AspectChoice]
    place: int
    """Of the aspect that the chart and the figures show."""
    chart: Overlaid | None
    measure: str
    figures: list[tuple[str, str, str]]
    remarks: list[str]


class ExampleRecord(TypedDict):
    label: str
    address: Address
    isOther: bool
    """Whether it is a record of the dataset that was given as `compare`."""


class CompareLine(TypedDict):
    name: str
    cells: tuple[Cell | None, Cell | None]


class CompareDetail(AspectDetail):
    name: str
    records: tuple[ExampleRecord | None, ExampleRecord | None]
    lines: list[CompareLine]
