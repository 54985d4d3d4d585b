"""What the detectors of a trace may look at and ask for."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..._base.arrays import Array
from ..._base.cache import LruCache
from ..._base.errors import TFRecordError
from ..._base.job import TaskSteps
from ..._base.phrases import shortened
from ..._faults.catalogue.fault import Fault
from ..._faults.catalogue.pipelines import Correction, Outcome, PipelineFault
from ..._faults.finding import Finding
from ..._protos.parsed import Key
from ..._records.records import RecordSet, unpack
from ..._schema.feature_type import FeatureType
from ..._schema.schema import Schema
from ..._stats.finder import RecordQuery
from ..._stats.statistics import FeatureStatistics, Statistics
from ..lines.expressions import Expression
from ..replay import Replay
from ..stages import Pipeline, Stage
from ..statistics import StageStatistics, Watch
from ..tensors import Path

_REPLAYS_KEPT = 8
_NOISE = re.compile(r"\{\{function_node[^}]*\}\}|\[\[.*?\]\]|\[Op:\w+\].*|\x1b\[\d+m", re.DOTALL)


class DataQuestions(Protocol):
    """The questions about the stored records that other parts of tfrwidget answer."""

    def statistics(self) -> TaskSteps[Statistics]: ...

    def check(self, spec: Any) -> TaskSteps[list[Finding]]: ...

    def explain(self, error: BaseException) -> TaskSteps[list[Finding]]: ...

    def find(self, query: RecordQuery) -> TaskSteps[Array]: ...


class Cause(NamedTuple):
    """Why a line fails. With no fault, it is the data that must say so."""

    fault: Fault | Finding | None
    corrections: tuple[Correction | None, ...] = ()
    feature: str | None = None


@dataclass
class TraceContext:
    pipeline: Pipeline
    records: RecordSet
    schema: Schema
    questions: DataQuestions
    run: Callable[[Array | None, tuple[Watch, ...]], TaskSteps[dict[Stage, StageStatistics]]]
    """One more pass: of these records, each alone, or else of all that the first one covered."""
    statistics: dict[Stage, StageStatistics] = field(default_factory=dict)
    profile: Statistics = field(default_factory=Statistics)
    samples: list[Replay] = field(default_factory=list)
    """Records from all through the data, of those that got furthest."""
    _replays: LruCache[int, Replay] = field(default_factory=lambda: LruCache(_REPLAYS_KEPT))

    @property
    def stages(self) -> list[Stage]:
        return list(self.pipeline.last.upstream())

    @property
    def furthest(self) -> Stage:
        """The last stage that anything came out of."""
        giving = [stage for stage, seen in self.statistics.items() if seen.elements]
        return (giving or self.stages[:1])[-1]

    def replay(self, address: int) -> Replay:
        if (found := self._replays.get(address)) is None:
            names = {key.name for key in [*self.schema.keys(), *self.profile.features]}
            self._replays.put(address, found := Replay(self.pipeline, self.records, names, address))
        return found

    def address(self, number: int) -> int:
        return int(self.records.addresses(np.array([number]))[0])

    def number(self, address: int) -> int:
        return int(self.records.numbers(np.array([address]))[0])

    def key(self, feature: str | None) -> Key | None:
        keys = (Key(feature or "", is_list) for is_list in (False, True))
        return next((key for key in keys if self.schema.knows(key)), None)

    def feature_type(self, feature: str | None) -> FeatureType | None:
        return self.schema.reading(key) if (key := self.key(feature)) else None

    def profiled(self, feature: str | None) -> FeatureStatistics | None:
        return self.profile.features.get(key) if (key := self.key(feature)) else None

    def stored(self, address: int, feature: str | None) -> Array:
        """A feature's values in one record, over all steps."""
        parsed, key = self.schema.parse(self.records.fetch(unpack(address))), self.key(feature)
        steps = parsed.steps(key) if key and key in parsed else []
        lists = [each for each in steps if each is not None]
        return np.concatenate(lists) if lists else np.empty(0)

    def decoded(self, address: int, feature: str | None) -> Array | None:
        parsed, key = self.schema.parse(self.records.fetch(unpack(address))), self.key(feature)
        try:
            value = self.schema.value(key, parsed).decoded if key and key in parsed else None
        except TFRecordError:
            return None
        return value if isinstance(value, np.ndarray) else None

    def output_of(self, replay: Replay, feature: str | None) -> Path | None:
        """Which of the furthest stage's outputs is mainly made from this feature."""
        step = replay.stages.get(self.furthest)
        outputs = step.outputs.items() if step else ()
        found = [path for path, each in outputs if each.features[:1] == (feature,)]
        return (
            max(found, key=lambda path: step.outputs[path].tensor.values.size)
            if step and found
            else None
        )

    def output_range(self, replay: Replay, feature: str | None) -> tuple[float, float] | None:
        """Of that output, over all records."""
        path, outputs = (
            self.output_of(replay, feature),
            self.statistics[self.furthest.measured].outputs,
        )
        return outputs[path].range if path is not None and path in outputs else None

    def delivered(self, addresses: Array) -> Array:
        """Those of these records that no stage leaves out."""
        return self.statistics[self.furthest].records.among(addresses)

    def watching(self, watch: Watch) -> TaskSteps[Array]:
        """The records that meet a watch which the first pass did not keep."""
        assert isinstance(watch.stage, Stage)
        met = (yield from self.run(None, (watch,)))[watch.stage].watched[watch].addresses
        return (yield from self.singled_out(watch, met))

    def singled_out(self, watch: Watch, addresses: Array) -> TaskSteps[Array]:
        """Of the records that met a watch, those that did not just share a batch with one."""
        assert isinstance(watch.stage, Stage)
        if not watch.stage.is_batched or not len(addresses):
            return addresses
        alone = (yield from self.run(addresses, (watch,)))[watch.stage]
        return alone.watched[watch].addresses

    def located(
        self,
        cause: Cause,
        outcome: Outcome,
        stage: Stage | None,
        at: Expression | None,
        **more: Any,
    ) -> PipelineFault:
        """A cause, with its place. No `stage` stands for the model."""
        fault = cause.fault
        assert fault is not None
        if isinstance(fault, Fault) and "addresses" in more:
            fault.addresses = more["addresses"]
        return PipelineFault(
            fault.finding() if isinstance(fault, Fault) else fault,
            outcome,
            self.stages.index(stage) if stage else len(self.stages),
            stage.label if stage else "the model",
            cause.feature or (at.feature if at else None),
            at.line if at else None,
            at.run.source.excerpt(at.line) if at else "",
            corrections=tuple(filter(None, cause.corrections)),
            **more,
        )

    def silent(
        self, replay: Replay, call: Expression, cause: Cause, addresses: Array
    ) -> list[PipelineFault]:
        """The fault of these records, unless the pipeline leaves them all out."""
        if not len(addresses := self.delivered(addresses)):
            return []
        usual = next((each.address for each in self.samples if each.address not in addresses), None)
        more = {"addresses": addresses, "usual_address": usual}
        return [self.located(cause, Outcome.SILENT, replay.stage_of(call), call, **more)]

    def offset(self, expression: Expression) -> float | None:
        """What is added to the stored numbers to give this value; None unless that is all."""
        offsets = set()
        for replay in self.samples:
            stored = self.stored(replay.address, expression.feature)
            for twin in (each for each in replay.expressions() if each.node is expression.node):
                if twin.tensor and twin.feature == expression.feature and stored.size:
                    values = twin.tensor.values.ravel()
                    if (
                        stored.dtype == object
                        or not twin.tensor.is_numeric
                        or values.size % stored.size
                    ):
                        return None
                    offsets |= set(np.unique(values.reshape(-1, stored.size) - stored).tolist())
        return offsets.pop() if len(offsets) == 1 else None


def error_summary(error: BaseException) -> str:
    """The type and the gist of an error, without the stack and the graph's names."""
    metadata = getattr(error, "ag_error_metadata", None)
    text = metadata.cause_message if metadata else f"{type(error).__name__}: {error}"
    paragraphs = _NOISE.sub("", text).strip().split("\n\n")
    # Keras first names the layer, and only then says what is wrong.
    count = 2 if "Exception encountered when calling" in paragraphs[0] else 1
    return shortened(" ".join(" ".join(paragraphs[:count]).split()), 400)
