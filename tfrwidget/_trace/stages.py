"""A pipeline as stages, in terms that hold for every framework."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import partial
from typing import Any, NamedTuple, Protocol

from .._base.arrays import Array
from .._base.job import Job
from .._codegen.snippets import Framework
from .._records.records import RecordSet
from .._schema.tensor_spec import TensorSpec
from .statistics import StageStatistics, Watch
from .tensors import Path


class StageKind(StrEnum):
    READ = "read"
    MAP = "map"
    FILTER = "filter"
    STACK = "stack"
    """Batching that needs equal shapes."""
    GROUP = "group"
    """Any other batching: padded, ragged, in buckets or windows, or by the user's function."""
    EXPAND = "expand"
    """Any number of elements from each one, as `flat_map` and `unbatch` give."""
    SLICE = "slice"
    """Elements chosen by their position."""
    MERGE = "merge"
    SHUFFLE = "shuffle"
    REPEAT = "repeat"
    IGNORE_ERRORS = "ignore-errors"
    PASS = "pass"
    """Changes no element, as `cache` and `prefetch` do not."""
    OPAQUE = "opaque"
    """Records cannot be followed through it."""


_UNCHANGING = (StageKind.SHUFFLE, StageKind.REPEAT, StageKind.IGNORE_ERRORS, StageKind.PASS)


@dataclass(eq=False)
class Stage:
    """One transformation, such as a call of `map`."""

    name: str
    kind: StageKind
    inputs: list["Stage"] = field(default_factory=list)
    arguments: str = ""
    declared: dict[Path, TensorSpec] = field(default_factory=dict)
    """What the framework knows of each output before any record is read."""
    function: Callable[..., Any] | None = None
    batch_size: int = 0
    drops_remainder: bool = False
    shuffles: bool = False
    """For a stage that opens files, whether they come in random order."""
    parts: frozenset[int] | None = None
    """For READ, the positions of its files among the dataset's; None for all."""
    is_left_out: bool = False
    """For READ, whether the user's pipeline lacks it, and works on the files' names."""
    build_error: Exception | None = None
    """What the framework raised when this stage was being added."""
    operation: Any = None
    """The adapter's own description."""

    @property
    def label(self) -> str:
        return f"{self.name}({self.arguments})"

    @property
    def changes_nothing(self) -> bool:
        return self.kind in _UNCHANGING

    @property
    def is_run(self) -> bool:
        """Whether records are followed through it."""
        is_sound = self.kind is not StageKind.OPAQUE and self.build_error is None
        return is_sound and all(each.is_run for each in self.inputs)

    @property
    def is_batched(self) -> bool:
        """Whether an element that it gives may hold several records."""
        if self.kind in (StageKind.STACK, StageKind.GROUP):
            return True
        return self.name != "unbatch" and any(each.is_batched for each in self.inputs)

    @property
    def is_shuffled(self) -> bool:
        return any(each.shuffles or each.kind is StageKind.SHUFFLE for each in self.upstream())

    def follows(self, kind: StageKind) -> bool:
        return any(each.kind is kind for each in self.upstream() if each is not self)

    def upstream(self) -> Iterator["Stage"]:
        """All that feeds it, each after its own inputs, and then itself."""
        for each in self.inputs:
            yield from each.upstream()
        yield self

    @property
    def origin(self) -> "Stage":
        """The nearest stage, itself included, that made or chose the elements that it gives."""
        return self.inputs[0].origin if self.changes_nothing and self.inputs else self

    @property
    def measured(self) -> "Stage":
        """The nearest stage, itself included, whose ranges are taken. Stacking changes none."""
        origin = self.origin
        return origin.inputs[0].measured if origin.kind is StageKind.STACK else origin


class RunPlan(NamedTuple):
    """Which records go through a pipeline, and what to look out for."""

    records: RecordSet
    last: int | None = None
    """The packed address of the last record to read."""
    watches: tuple[Watch, ...] = ()
    only: Array | None = None
    """These records alone, each in a batch of its own, to learn which of a batch is at fault."""


class Run(Job, Protocol):
    """One pass of records through a pipeline. A record that fails is left out, and it goes on."""

    statistics: dict[Stage, StageStatistics]

    def stop(self) -> None: ...


class Pipeline(Protocol):
    """What an adapter gives: the stages, a pass over them, and one stage on one element."""

    framework: Framework
    last: Stage

    def bind(self, records: RecordSet) -> None:
        """Tells it which records were opened from the files that it names."""

    def run(self, plan: RunPlan) -> Run: ...

    def read(self, records: RecordSet, address: int) -> Any:
        """The element that a READ stage gives for a record; None if it passes the record over."""

    def apply(self, stage: Stage, inputs: list[Any], address: int) -> Any:
        """Calls the user's function in Python. A batch is made of copies of the element."""

    def as_element(self, stage: Stage, result: Any) -> Any:
        """What the next stage gets when a function returns this."""

    def apply_as_built(self, stage: Stage, element: Any) -> Any:
        """Runs a stage as the pipeline does, which may be as a graph. If it failed to build, tries
        to build it again."""

    def read_error(self, records: RecordSet, part: int, count: int) -> Exception | None:
        """What the framework's own reader raises after so many records of a file."""

    def preserving_state(self) -> AbstractContextManager[None]:
        """Undoes what the stages' functions do to the framework's variables."""


def function_name(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    name = getattr(function, "__name__", type(function).__name__)
    return str(name).strip("<>")


def new_statistics(last: Stage, plan: RunPlan) -> dict[Stage, StageStatistics]:
    """For each stage that is run. One that changes nothing shares those of its input."""
    stages = [stage for stage in last.upstream() if stage.is_run]
    stacked = {stage.inputs[0].origin for stage in stages if stage.batch_size or stage.is_batched}
    found: dict[Stage, StageStatistics] = {}
    for stage in stages:
        watches = [watch for watch in plan.watches if watch.stage is stage]
        is_listed = stage in stacked or stage is last.origin
        found[stage] = found.get(stage.origin) or StageStatistics(
            stage.declared, watches, is_listed
        )
    return found
