"""Tests what two scans have gathered, feature by feature, and gives the findings."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .._base.job import TaskSteps
from .._base.spelling import nearest_name
from .._faults.catalogue.comparison import (
    EmptySide,
    FeatureDifference,
    KeyOnOneSide,
    Topic,
    comparison_coverage,
)
from .._faults.finding import Coverage, Finding
from .._protos.parsed import Key, column_name
from . import describing, overlap
from .aspect import Aspect
from .contents import contents, is_identifier
from .differences import FALSE_ALARM_RATE, Difference, DifferenceKind, differences
from .side import Side, SideSample
from .structure import presence, structure

_MOST_NAMES_MATCHED = 100
_LONGEST_COMMON_START = 12


@dataclass
class FeatureComparison:
    """All that was compared of one feature. `faults` describes each of the `differences`."""

    key: Key
    name: str
    aspects: list[Aspect]
    is_identifier: bool = False
    differences: list[Difference] = field(default_factory=list)
    faults: list[FeatureDifference] = field(default_factory=list)
    drawn: dict[str, Any] | None = None
    """What the widget made of it."""

    @cached_property
    def findings(self) -> list[Finding]:
        return [fault.finding() for fault in self.faults]

    @cached_property
    def aspect(self) -> Aspect:
        """The one that stands for the feature."""
        if self.differences:
            return self.differences[0].aspect
        usable = [aspect for aspect in self.aspects if aspect.is_on_both] or self.aspects
        values = [aspect for aspect in usable if aspect.topic is Topic.VALUES][:1]
        if values and len(values[0].values) > 1:
            return values[0]
        return max([*values, *usable[::-1]], key=lambda aspect: aspect.distance)


class ComparisonResult:
    """A row for each feature, what the sides share, and the findings."""

    def __init__(self, sides: Sequence[Side], *, is_one_dataset: bool, is_partial: bool) -> None:
        """`is_one_dataset` is for two selections of the same files, which one writer made."""
        self.is_partial = is_partial
        """Whether only the start of the files was read, which is no random sample of values."""
        self.sides = [SideSample(side) for side in sides]
        self.names = [side.name for side in sides]
        self.counts = [side.count for side in self.sides]
        self.rows: list[FeatureComparison] = []
        """The most different first."""
        self.overlaps: list[overlap.Overlap] = []
        """Of records; and of pictures, if there are any."""
        self.dataset_findings: list[Finding] = []
        """The findings that are about no one feature."""
        self._is_one_dataset = is_one_dataset

    @property
    def findings(self) -> list[Finding]:
        return [*self.dataset_findings, *(finding for row in self.rows for finding in row.findings)]

    @property
    def coverage(self) -> Coverage:
        sampled = [len(side.addresses) for side in self.sides]
        has_more_keys = any(side.statistics.has_more_keys for side in self.sides)
        return comparison_coverage(len(self.rows), self.counts, sampled, has_more_keys)

    def fill(self, scanned: Sequence[Side]) -> TaskSteps[None]:
        for side in self.sides:
            yield from side.decode()
        yield from self._find_overlaps(scanned)
        keys = dict.fromkeys(self._keys())
        rows, varying_features, tested = [], Counter[Topic](), 0
        for key in keys:
            rows.append(row := self._row(key, column_name(key, keys)))
            for aspect in row.aspects:
                varying_features[aspect.topic] += aspect.is_on_both and None in aspect.constants
                yield None
            tested += any(len(aspect.values) > 1 for aspect in row.aspects)
            yield 0.7 * len(rows) / len(keys)
        level = FALSE_ALARM_RATE / 2 / max(1, tested)
        for done, row in enumerate(rows):
            row.differences = differences(
                [a for a in row.aspects if a.topic is not Topic.VALUES or not self.is_partial],
                level,
                self._effective_count,
                None if self._is_one_dataset else varying_features,
            )
            yield 0.7 + 0.3 * done / len(rows)
        one_sided = [row for row in rows if row.differences and len(row.aspects) == 1]
        for row in rows:
            row.faults = [describing.fault_of(row.name, each) for each in row.differences]
            for fault in row.faults:
                if isinstance(fault, KeyOnOneSide):
                    self._add_near_key(fault, row.key, one_sided)
        self.rows = sorted(rows, key=_rank)

    def _keys(self) -> list[Key]:
        """Of a side with more keys than a scan keeps, it is unknown whether it has the others."""
        gathered = [side.statistics for side in self.sides]
        keys = {key for statistics in gathered for key in statistics.features}
        return sorted(keys.intersection(*(s.features for s in gathered if s.has_more_keys)))

    def _row(self, key: Key, name: str) -> FeatureComparison:
        row = FeatureComparison(key, name, [presence(key, self.sides)])
        found = [each for side in self.sides if (each := side.statistics.features.get(key))]
        if len(found) == 2 and all(side.schema.knows(key) for side in self.sides):
            row.aspects += structure(key, self.sides, found)
            row.is_identifier = is_identifier(key, found)
            held = [] if row.is_identifier else list(contents(key, self.sides, found))
            if row.is_identifier or any(aspect.has_classes for aspect in held):
                # The length of an id, or of a class's name, says nothing.
                row.aspects = [aspect for aspect in row.aspects if aspect.topic is not Topic.SIZE]
            row.aspects += held
        return row

    def _effective_count(self, side: int, count: float) -> float:
        return self.overlaps[0].effective_count(side, count, self.counts[side])

    def _find_overlaps(self, sides: Sequence[Side]) -> TaskSteps[None]:
        records = yield from overlap.overlap(*(side.fingerprints.records for side in sides))
        pictures = []
        for steps in overlap.picture_overlaps(sides):
            pictures.append((yield from steps))
        pictures.sort(key=lambda found: -found.shared.distinct)
        self.overlaps = [records, *pictures[:1]]
        for found in self.overlaps:
            is_new = found is records or found.shared.distinct > records.shared.distinct
            is_leak = not found.has_repeats and not self._is_one_dataset
            is_excess = found.pvalue * (1 + len(pictures)) <= FALSE_ALARM_RATE / 2
            if found.shared.distinct and is_new and (is_leak or is_excess):
                self.dataset_findings.append(found.fault(self.names, self.counts).finding())
        if not all(self.counts) and max(self.counts) > (1 if self._is_one_dataset else 0):
            empty = self.counts.index(0)
            fault = EmptySide(self.names[empty], self.names[1 - empty], max(self.counts))
            self.dataset_findings.append(fault.finding())

    def _add_near_key(
        self, fault: KeyOnOneSide, key: Key, one_sided: list[FeatureComparison]
    ) -> None:
        """What the other side may call a key that it lacks."""
        theirs = self.sides[1 - fault.side].statistics.features
        fault.is_list = key.is_list
        fault.is_in_other_place = Key(key.name, not key.is_list) in theirs
        if len(one_sided) <= _MOST_NAMES_MATCHED:
            names = {each.name for each in one_sided if each.key in theirs}
            near = [name for name in names if nearest_name(fault.subject.name, [name]) is not None]
            fault.near_name = near[0] if len(near) == 1 else None


def compare_sides(
    sides: Sequence[Side], *, is_one_dataset: bool, is_partial: bool = False
) -> TaskSteps[ComparisonResult]:
    """Tests what the scans have gathered. They must rest meanwhile."""
    result = ComparisonResult(sides, is_one_dataset=is_one_dataset, is_partial=is_partial)
    yield from result.fill(sides)
    return result


def _rank(row: FeatureComparison) -> tuple[bool, float, bool]:
    is_fixed = bool(row.differences) and row.differences[0].kind is DifferenceKind.CONSTANTS
    return not row.differences, -row.aspect.distance, not is_fixed


def side_names(first: str, second: str) -> list[str]:
    """Short names for two titles: "train" and "val" for "bridge (train)" and "bridge (val)"."""
    if first == second:
        return ["the first", "the second"]
    (stem, _, mine), (other_stem, _, theirs) = first.rpartition(" ("), second.rpartition(" (")
    if stem and stem == other_stem and mine.endswith(")") and theirs.endswith(")"):
        return [mine[:-1], theirs[:-1]]
    # Shards differ only near their end, which a narrow column would cut off.
    cuts = (match.end() for match in re.finditer(r"[-_./]", first))
    alike = first[: max((at for at in cuts if first[:at] == second[:at]), default=0)]
    is_long = len(alike) > _LONGEST_COMMON_START and min(len(first), len(second)) > len(alike)
    return [f"…{name[len(alike) :]}" if is_long else name for name in (first, second)]
