"""Pipelines whose stages are Python functions: NumPy and PyTorch."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from itertools import pairwise
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._codegen.snippets import Framework
from ..._records.records import RecordSet, pack, unpack
from ..._schema.tensor_spec import TensorSpec
from ..stages import Run, RunPlan, Stage, StageKind, function_name, new_statistics
from ..statistics import NO_RECORD, Measurements
from ..tensors import Density, Path, as_tensor, leaves

_STEP_SECONDS = 0.04
_BLOCK_BYTES = 1 << 20
_Row = tuple[list[int], float, float]


def planned_blocks(plan: RunPlan) -> Iterator[tuple[Array, list[bytes]]]:
    """The addresses and the payloads of the plan's records."""
    if plan.only is not None:
        for address in plan.only.tolist():
            yield np.array([address]), [plan.records.fetch(unpack(address)).payload]
        return
    for (part, ordinal), block in plan.records.blocks(_BLOCK_BYTES):
        addresses = pack(part, np.arange(ordinal, ordinal + len(block)))
        count = len(block) if plan.last is None else int((addresses <= plan.last).sum())
        if count:
            yield addresses[:count], [record.payload for record in block.take(slice(count))]
        if count < len(block):
            return


class PythonPipeline:
    """A chain of stages. The READ stage's `function`, if it has one, gives a record's element."""

    def __init__(self, framework: Framework, stages: list[Stage]) -> None:
        self.framework = framework
        self.last = stages[-1]
        self._reading = stages[0]
        for before, stage in pairwise(stages):
            stage.inputs = [before]

    @classmethod
    def of_function(
        cls, framework: Framework, function: Callable[..., Any], batch: int | None
    ) -> "PythonPipeline":
        stages = [Stage("records", StageKind.READ), function_stage("map", function)]
        if batch is not None:
            stages.append(
                Stage("batch", StageKind.STACK, [], str(batch), function=stack, batch_size=batch)
            )
        return cls(framework, stages)

    def bind(self, records: RecordSet) -> None:
        pass

    def run(self, plan: RunPlan) -> Run:
        return PythonRun(self, plan)

    def read(self, records: RecordSet, address: int) -> Any:
        return self.element(records, address, records.fetch(unpack(address)).payload)

    def element(self, records: RecordSet, address: int, payload: bytes) -> Any:
        if not self._reading.function:
            return payload
        return self._reading.function(records.number(unpack(address)), records.numbered)

    def apply(self, stage: Stage, inputs: list[Any], address: int) -> Any:
        return self.apply_as_built(stage, inputs[0])

    def as_element(self, stage: Stage, result: Any) -> Any:
        return result

    def apply_as_built(self, stage: Stage, element: Any) -> Any:
        if not stage.function:
            return element
        return stage.function([element] * stage.batch_size if stage.batch_size else element)

    def read_error(self, records: RecordSet, part: int, count: int) -> Exception | None:
        probe = self._reading.operation
        return probe(records.shards[part].source.path) if probe else None

    def preserving_state(self) -> AbstractContextManager[None]:
        return nullcontext()


def function_stage(name: str, function: Callable[..., Any]) -> Stage:
    return Stage(name, StageKind.MAP, arguments=function_name(function), function=function)


def stack(elements: list[Any]) -> Any:
    """A batch as `tf.data` and `default_collate` make it: the same structure, with a new axis."""
    first = elements[0]
    if isinstance(first, Mapping):
        return {key: stack([element[key] for element in elements]) for key in first}
    if isinstance(first, tuple):
        return tuple(stack(list(column)) for column in zip(*elements, strict=True))
    tensors = [as_tensor(element, copy=False) for element in elements]
    return np.stack([tensor.values for tensor in tensors if tensor]) if all(tensors) else elements


class PythonRun:
    def __init__(self, pipeline: PythonPipeline, plan: RunPlan) -> None:
        self.statistics = new_statistics(pipeline.last, plan)
        self.done = False
        self._pipeline, self._plan = pipeline, plan
        self._stages = [stage for stage in self.statistics if not stage.changes_nothing]
        self._waiting: dict[Stage, list[tuple[int, Any]]] = defaultdict(list)
        self._rows: dict[tuple[Stage, Path | None, TensorSpec | None], list[_Row]] = {}
        self._failed: dict[Stage, list[int]] = defaultdict(list)
        self._work = self._passing()

    @property
    def progress(self) -> float:
        read = self.statistics[self._stages[0]].elements
        total = self._plan.records.estimate() if self._plan.only is None else len(self._plan.only)
        return 1.0 if self.done else min(1.0, read / max(1, total))

    def step(self) -> None:
        deadline = time.perf_counter() + _STEP_SECONDS
        while not self.done and time.perf_counter() < deadline:
            self.done = next(self._work, True)
        self._commit()

    def stop(self) -> None:
        self._waiting.clear()

    def _passing(self) -> Iterator[bool]:
        for addresses, payloads in planned_blocks(self._plan):
            for address, payload in zip(addresses.tolist(), payloads, strict=True):
                element = self._pipeline.element(self._plan.records, address, payload)
                if element is not None:
                    self._give(0, [address], element)
                yield False
        for at, stage in enumerate(self._stages):
            if self._waiting[stage] and not stage.drops_remainder:
                self._batch(at)

    def _give(self, at: int, addresses: list[int], element: Any) -> None:
        """Measures what a stage gave, and hands it to the next."""
        self._measure(self._stages[at], addresses, element)
        if (at := at + 1) == len(self._stages):
            return
        if not (stage := self._stages[at]).batch_size:
            self._call(at, addresses, element)
            return
        self._waiting[stage].append((addresses[0], element))
        if len(self._waiting[stage]) == stage.batch_size or self._plan.only is not None:
            self._batch(at)

    def _batch(self, at: int) -> None:
        addresses, elements = zip(*self._waiting.pop(self._stages[at]), strict=True)
        self._call(at, list(addresses), list(elements))

    def _call(self, at: int, addresses: list[int], argument: Any) -> None:
        stage = self._stages[at]
        assert stage.function
        try:
            result = stage.function(argument)
        except Exception:
            self._failed[stage] += addresses
        else:
            self._give(at, addresses, result)

    def _measure(self, stage: Stage, addresses: list[int], element: Any) -> None:
        self._rows.setdefault((stage, None, None), []).append((addresses, 0, 0))
        for path, value in leaves(element) if stage.kind is not StageKind.READ else ():
            tensor = as_tensor(value, copy=False)
            spec = tensor.spec if tensor else TensorSpec(type(value).__name__, None)
            has_range = tensor and tensor.is_numeric and tensor.values.size
            ends = (tensor.values.min(), tensor.values.max()) if tensor and has_range else (1, 0)
            self._rows.setdefault((stage, path, spec), []).append((addresses, ends[0], ends[1]))

    def _commit(self) -> None:
        for (stage, path, spec), rows in self._rows.items():
            addresses = np.full((len(rows), max(len(row[0]) for row in rows)), NO_RECORD)
            for at, row in enumerate(rows):
                addresses[at, : len(row[0])] = row[0]
            if path is None or spec is None:
                self.statistics[stage].add_elements(addresses)
                continue
            lows, highs = np.array([row[1:] for row in rows], np.float64).T
            ranges = (None, None) if lows[0] > highs[0] else (lows, highs)
            self.statistics[stage].add(Measurements(path, spec, Density.DENSE, addresses, *ranges))
        for stage, failed in self._failed.items():
            self.statistics[stage].begin(np.array(failed, np.int64))
        self._rows.clear()
        self._failed.clear()
