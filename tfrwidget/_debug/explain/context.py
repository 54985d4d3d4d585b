"""What an explainer may ask of the data, and what it answers with."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ..._codegen.snippets import Framework
from ..._faults.catalogue.fault import Fault
from ..._faults.catalogue.readers import Operation
from ..._faults.catalogue.ruled_out import RuledOut
from ..._faults.context import CheckContext
from ..._faults.finding import Finding, Severity
from ..._faults.probe import Probe
from ..._faults.registry import ColumnPlanner, DatasetPlanner
from ..._protos.batch import BYTES
from ..._protos.parsed import Key
from ..._stats.statistics import FeatureStatistics
from ..spec.source_text import straightened
from ..spec.wire_differences import AsTensorFlowReads

# How much of an error a cause accounts for.
CERTAIN, LIKELY, PLAUSIBLE, POSSIBLE, REMOTE = 100, 85, 70, 50, 20


class Cause(NamedTuple):
    """A finding that would give the error, and how likely it is to be the one that did."""

    score: int
    finding: Finding


def cause(score: int, fault: Fault) -> Cause:
    """Whatever a fault's own severity, one that is taken to raise an error is an error."""
    severity = Severity.ERROR if score >= POSSIBLE else Severity.WARNING
    return Cause(score, replace(fault.finding(), severity=severity))


Answers = Iterator[Cause | RuledOut]
Shape = tuple[int, ...]
"""As an error gives it, with -1 for a size that is not known."""
PlannedProbes = dict[tuple[ColumnPlanner, Key] | DatasetPlanner, list[Probe]]


def likely(answers: Iterable[Cause | RuledOut]) -> list[Cause]:
    """The causes that account for an error well."""
    return [each for each in answers if isinstance(each, Cause) and each.score >= LIKELY]


@dataclass(kw_only=True)
class ExplainContext(CheckContext):
    """Explainers run twice. What they ask for the first time is scanned before the second."""

    probes: PlannedProbes
    wire_requests: list[tuple[Key, ...]]
    """The keys of each call of `disputed`."""
    wire_check: AsTensorFlowReads | None

    @property
    def total(self) -> int:
        return self.statistics.records

    @property
    def is_tensorflow(self) -> bool:
        return self.snippets.framework is Framework.TENSORFLOW

    @property
    def raw_decoder(self) -> Operation:
        return Operation.DECODE_RAW if self.is_tensorflow else Operation.FROMBUFFER

    def key(self, name: str, is_list: bool = False) -> Key:
        """The key that an error names, whose spaces and quotes may have changed on the way."""
        if (key := Key(name, is_list)) in self.features:
            return key
        alike = (k for k in self.features if " ".join(straightened(k.name).split()) == name)
        return Key(next(alike, key).name, is_list)

    def bytes_features(self) -> list[tuple[Key, FeatureStatistics]]:
        """The largest first."""
        having = [item for item in self.features.items() if item[1].kinds.count(BYTES)]
        return sorted(having, key=lambda item: -item[1].nbytes)

    def sampled(self, key: Key) -> list[Any]:
        """Some of the feature's values."""
        return self.schema.column(key).arrays if self.schema.knows(key) else []

    def detected(self, key: Key, *planners: ColumnPlanner) -> list[Fault]:
        """What these detectors of `diagnose` find in a feature."""
        faults: list[Fault] = []
        for plan in planners if self.schema.knows(key) else ():
            if (plan, key) not in self.probes:
                self.probes[plan, key] = list(plan(self.schema, key))
            faults += [fault for probe in self.probes[plan, key] for fault in probe.faults(self)]
        return faults

    def detected_across(self, plan: DatasetPlanner) -> list[Fault]:
        """What a detector of several features together finds."""
        if plan not in self.probes:
            self.probes[plan] = list(plan(self.schema)) if self.columns else []
        return [fault for probe in self.probes[plan] for fault in probe.faults(self)]

    def disputed(self, *keys: Key) -> list[Finding]:
        """Records that TensorFlow's parser refuses, or reads otherwise than protobuf."""
        self.wire_requests.append(keys)
        found = self.wire_check.findings() if self.wire_check else ()
        return [finding for finding in found if finding.severity == Severity.ERROR]
