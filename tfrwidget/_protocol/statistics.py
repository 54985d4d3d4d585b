"""Figures over many records: one feature's statistics, and the Objects tab."""

from enum import StrEnum
from typing import NotRequired, TypedDict

from .._records.records import Address
from .cells import Cell
from .table import Coverage

# A click on a bar filters by `equals`, or else by `from` and `to`.
ChartBar = TypedDict(
    "ChartBar",
    {
        "count": int,
        "label": str,
        "equals": NotRequired[str],
        "from": NotRequired[str],
        "to": NotRequired[str],
    },
)


class Chart(TypedDict):
    subject: str
    """The term that a click filters on. With none, the chart is only to look at."""
    bars: list[ChartBar]
    ends: tuple[str, str]
    constant: NotRequired[str]
    """The one value, if every value scanned is the same."""


class Charts(TypedDict):
    """For the headings of the table."""

    charts: list[tuple[str, Chart | None]]
    presence: list[tuple[str, str, str]]
    """Column, share present and share missing, for the columns that some records lack."""


class TitledChart(TypedDict):
    title: str
    chart: Chart
    note: NotRequired[str]


class CopyButton(TypedDict):
    label: str
    text: str


class Section(TypedDict):
    """A small table of figures."""

    title: str
    head: NotRequired[list[str]]
    rows: list[list[str]]
    note: NotRequired[str]
    copies: NotRequired[list[CopyButton]]


class ColumnStatistics(TypedDict):
    reason: str
    """Why the column is read as it is."""
    covers: int
    decoding: Coverage | None
    failure: NotRequired[str]
    charts: list[TitledChart]
    sections: list[Section]


class ObjectClass(TypedDict):
    number: int | None
    """What a request calls the class; null if it has no boxes."""
    id: str
    name: str
    listedAs: str
    """The label map's name, where the records have another."""
    colour: str
    boxes: int
    images: int
    small: str
    size: str


class ObjectSummary(TypedDict):
    """`charts`, `boxes` and `crops` are of the chosen class, or of all."""

    facts: list[str]
    coverage: Coverage
    classes: list[ObjectClass]
    unlisted: int
    charts: list[TitledChart]
    boxes: int
    crops: int


class CropOrder(StrEnum):
    BY_CLASS = "by class"
    SMALLEST = "smallest"
    LARGEST = "largest"
    WIDEST = "widest"
    TALLEST = "tallest"


class Crop(TypedDict):
    address: Address
    record: str
    """The record's label."""
    column: str
    frame: int
    box: int
    """The place of the box among those of that frame."""
    name: str
    size: str
    cell: Cell


class Crops(TypedDict):
    crops: list[Crop]
