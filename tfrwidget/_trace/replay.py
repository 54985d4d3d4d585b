"""One record taken through the stages in Python, with every line of the user's functions."""

import inspect
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from .._base.quiet import silenced
from .._records.records import RecordSet, unpack
from .lines.expressions import Expression, Features, Lineage, StatementRun, Variable
from .lines.recorder import Recorder
from .stages import Pipeline, Stage, StageKind
from .tensors import Path, as_tensor, leaves, path_text


@dataclass
class StageReplay:
    """What one stage did with the record."""

    stage: Stage
    runs: list[StatementRun] = field(default_factory=list)
    outputs: dict[Path, Variable] = field(default_factory=dict)
    error: Exception | None = None
    failure: Expression | None = None
    """The part of the user's code that raised the error, if it was in their code."""
    is_dropped: bool = False
    """Whether a filter left the record out."""


class Replay:
    """It ends at the first stage that fails or drops the record.

    A function may work as a graph and not in Python. It is then run as a graph, and the error is
    kept in `python_errors`, since it shows where a declared shape is untrue.
    """

    def __init__(
        self, pipeline: Pipeline, records: RecordSet, stored: Collection[str], address: int
    ) -> None:
        self.address = address
        self.stages: dict[Stage, StageReplay] = {}
        self.python_errors: dict[Stage, StageReplay] = {}
        self._pipeline = pipeline
        self._lineage = Lineage(stored)
        self._elements: dict[Stage, Any] = {}
        with pipeline.preserving_state(), silenced(), np.errstate(all="ignore"):
            for stage in pipeline.last.upstream():
                if stage.kind is StageKind.READ:
                    if stage.parts is None or unpack(address).part in stage.parts:
                        self._give(StageReplay(stage), pipeline.read(records, address))
                elif stage.kind is not StageKind.OPAQUE and self._elements.keys() & stage.inputs:
                    self._apply(stage)
        self.element = self._elements.get(pipeline.last)
        """What comes out at the end, in the framework's own tensors."""
        self._elements.clear()

    @property
    def failed(self) -> StageReplay | None:
        return next((each for each in self.stages.values() if each.error), None)

    def expressions(self, feature: str | None = None) -> Iterator[Expression]:
        """In the order in which they were evaluated; given a feature, those mainly made from it."""
        runs = (run for each in self.stages.values() for run in each.runs)
        every = (expression for run in runs for expression in run.expressions())
        return (each for each in every if feature in (None, each.feature))

    def last_call(self, feature: str | None, *operations: str) -> Expression | None:
        found = [each for each in self.expressions(feature) if each.operation in operations]
        return found[-1] if found and feature else None

    def maker(self, output: Variable) -> Expression | None:
        """The last expression that gave this output. In a batch, one row of it."""
        shape, dtype = output.tensor.shape, output.tensor.spec.dtype
        found = [
            each
            for each in self.expressions(next(iter(output.features), None))
            if each.tensor
            and each.tensor.spec.dtype == dtype
            and each.tensor.shape in (shape, shape[1:])
        ]
        return found[-1] if found else None

    def stage_of(self, expression: Expression) -> Stage:
        return next(each.stage for each in self.stages.values() if expression.run in each.runs)

    def _apply(self, stage: Stage) -> None:
        inputs = [self._elements.get(each) for each in stage.inputs]
        element = next(each for each in inputs if each is not None)
        step, result = self._recorded(stage, self._pipeline.apply, inputs, self.address)
        if stage.build_error:
            if not step.error:  # It fails only as a graph.
                step.failure = self._recorded(stage, self._pipeline.apply_as_built, element)[
                    0
                ].failure
            step.error = step.error or stage.build_error
        elif step.error and stage.declared and stage.function:
            with suppress(Exception):
                result = self._pipeline.apply_as_built(stage, element)
                self.python_errors[stage], step = step, StageReplay(stage, step.runs)
        self.stages[stage] = step
        if step.error:
            return
        if stage.kind is StageKind.FILTER:
            step.is_dropped, result = not result, element
        if result is None or step.is_dropped:
            step.is_dropped = True
        else:
            self._give(step, result)

    def _recorded(self, stage: Stage, method: Any, *arguments: Any) -> tuple[StageReplay, Any]:
        recorder, call = Recorder(self._lineage), partial(method, stage, *arguments)
        try:
            result = recorder.call(call, _package_of(stage.function)) if stage.function else call()
        except Exception as error:
            return StageReplay(stage, recorder.runs, error=error, failure=recorder.failure), None
        return StageReplay(stage, recorder.runs), result

    def _give(self, step: StageReplay, result: Any) -> None:
        if result is None:
            return
        stage, lineage = step.stage, self._lineage
        lineage.note(result, ())
        origins = {path: lineage.of(leaf) for path, leaf in leaves(result)}
        if stage.kind is StageKind.MAP:
            result = self._pipeline.as_element(stage, result)
        before = (
            self.stages[stage.inputs[0]].outputs if set(stage.inputs[:1]) & set(self.stages) else {}
        )
        for path, leaf in leaves(result):
            features = _under(origins, path) or (before[path].features if path in before else ())
            lineage.note(leaf, features)
            if tensor := as_tensor(leaf):
                step.outputs[path] = Variable(path_text(path), tensor, features)
        self.stages[stage], self._elements[stage] = step, result


def _under(origins: dict[Path, Features], path: Path) -> Features:
    """A list of tensors may have become one tensor."""
    found = (features for at, features in origins.items() if at[: len(path)] == path)
    return next(filter(None, found), ())


def _package_of(function: Any) -> str:
    while isinstance(function, partial):
        function = function.func
    return str(getattr(inspect.unwrap(function), "__module__", "")).partition(".")[0]
