"""The Pipeline tab: the stages of a trace, and the lines of one stage for one or two records."""

from enum import StrEnum
from typing import TypedDict

from .._records.records import Address
from .cells import Cell
from .findings import FindingCard
from .table import Coverage


class StageRole(StrEnum):
    """How a stage is drawn."""

    FILES = "files"
    STEP = "step"
    BATCH = "batch"
    PASSIVE = "passive"
    """It changes no element, as `shuffle` and `prefetch` do not."""
    UNTRACED = "untraced"
    """Records could not be followed through it."""
    MODEL = "model"


class TensorType(TypedDict):
    dtype: str
    sizes: list[str] | None
    """One for each axis, such as "3", "3–4" or "?". Null if the rank is unknown or varies."""


class FlowOutput(TensorType):
    """One tensor of a stage's elements, over all the records traced; or an input of the model."""

    name: str
    oddAxes: list[int]
    """The axes that the next stage fails on."""
    declared: str
    range: str
    shapes: list[tuple[str, int]]
    """The commonest real shapes, each with its number of records."""


class FlowStage(TypedDict):
    name: str
    arguments: str
    role: StageRole
    inputs: list[int]
    outputs: list[FlowOutput]
    records: int | None
    """How many came through. Null if that is not known."""
    note: str


class FlowFinding(TypedDict):
    card: FindingCard
    stage: int
    raises: bool
    error: str


class TypeOffer(TypedDict):
    """A type that the pipeline gives a feature, where the view has only a guess."""

    column: str
    name: str
    readAs: str


class Flow(TypedDict):
    stages: list[FlowStage]
    """Each after those that feed it. The model, if there is one, is last."""
    findings: list[FlowFinding]
    """Errors first, and then in the order of the stages. Empty until the trace is done."""
    isDone: bool
    opensAt: int
    offers: list[TypeOffer]
    unchecked: list[str]
    coverage: Coverage


class TensorView(TensorType):
    range: str
    cell: Cell
    """Of a batch, its first item."""


class NamedTensors(TypedDict):
    name: str
    views: list[TensorView | None]
    """One for each record that is shown."""


class SourceLine(TypedDict):
    number: int
    text: str
    isAtFault: bool


class LineChange(TypedDict):
    old: str
    new: str


class SourceRow(TypedDict):
    """A statement, or a line between statements."""

    lines: list[SourceLine]
    runs: int
    """How often it ran for a record. The tensors are those of the last time."""
    tensors: list[NamedTensors]
    errors: list[str]
    """What it raised for each record, or ""."""
    change: LineChange | None


class SourceBlock(TypedDict):
    """Lines that follow each other in one file or cell."""

    file: str
    """Empty for a notebook's cell."""
    rows: list[SourceRow]


class Fate(StrEnum):
    """What becomes of a record."""

    PASSES = "passes"
    FAILS = "fails"
    WRONG = "wrong"
    DROPPED = "left out"
    UNJUDGED = ""


class ShownRecord(TypedDict):
    address: Address
    label: str
    fate: Fate
    previous: Address | None
    next: Address | None
    """Its neighbours among the records at fault if it is one of them, else in the files."""


class LargePicture(TypedDict):
    title: str
    view: TensorView


class StageGlimpse(TypedDict):
    """What one record looks like as it leaves a stage."""

    picture: Cell | None
    features: list[tuple[str, str]]
    """Each output's name, and the stored feature that it is made from."""


class StageDetail(TypedDict):
    records: list[ShownRecord]
    """The record in question is last, and one to hold it against may come before."""
    sourceStage: int | None
    """Whose lines `blocks` has: the stage's own, or else those of the nearest before it."""
    blocks: list[SourceBlock]
    outputStage: int
    """Whose tensors `outputs` has. It is the stage before, where this one has none to show."""
    outputs: list[NamedTensors]
    notes: list[str]
    pictures: list[LargePicture]
    glimpses: list[StageGlimpse]
    """One for each stage."""


class PipelinePaint(TypedDict):
    """What the tab shows before the kernel answers. A part that failed is null."""

    flow: Flow | None
    detail: StageDetail | None
