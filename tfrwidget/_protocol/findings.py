"""The Problems and Code tabs, and the marks that findings leave in the table."""

from typing import Literal, TypedDict

from .._faults.finding import Severity, Tone
from .._records.records import Address
from .cells import Cell
from .record import Place


class FindingBar(TypedDict):
    label: str
    amount: int
    text: str
    tone: Tone


class FindingCard(TypedDict):
    id: str
    severity: Severity
    title: str
    detail: str
    fix: str
    snippet: str
    repair: str
    """The line of Python that writes a copy without this fault, if there is one."""
    bars: list[FindingBar]
    columns: list[str]
    records: int
    """How many are at fault."""
    line: int | None
    """In the pasted code."""
    place: Place | None
    pair: tuple[Address, Address] | None
    """A usual record and an odd one."""


class Diagnosis(TypedDict):
    findings: list[FindingCard]
    count: int
    covers: int
    """The number of records scanned."""
    isFinal: bool
    isWorking: bool
    """Whether a second pass is under way, which goes on only while it is asked for."""


class Answer(TypedDict):
    """The findings about a pasted error or spec."""

    kind: Literal["error", "spec"] | None
    text: str
    """Empty for a spec that was given as objects."""
    findings: list[FindingCard]
    covers: int
    unchecked: list[str]
    """The parts of the text that the answer says nothing about."""


class Marks(TypedDict):
    marks: list[tuple[Address, str, Severity, str]]
    """Record, column, severity and reason. The column is "" where the whole record is at fault."""


class PairSide(TypedDict):
    label: str
    cell: Cell
    readAs: str
    """The type that the value is drawn in, if it does not fit its column's."""


class RecordPair(TypedDict):
    sides: list[PairSide]


Framework = Literal["tensorflow", "pytorch", "grain"]


class ReaderCode(TypedDict):
    text: str
    summary: str
    """Which records the code reads."""
