"""Detects the records that do not fit one entry of a parse spec."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..._base.spelling import nearest_name
from ..._codegen.snippets import TENSORFLOW, Snippets
from ..._codegen.spec_entries import description_entry, spec_entry
from ..._faults.catalogue.fault import Fault, FeatureFault
from ..._faults.catalogue.sizes import RareSize
from ..._faults.catalogue.spec_entries import (
    KindlessFeature,
    MisplacedKey,
    RequiredKey,
    SplitSteps,
    UnknownKey,
    WrongCount,
    WrongKind,
)
from ..._faults.catalogue.spec_records import as_diagnosed
from ..._faults.catalogue.structure import KindDrift, MissingKey
from ..._faults.context import FeatureContext
from ..._faults.diagnosis import feature_faults
from ..._faults.finding import Finding
from ..._protos.batch import FLOAT, INT, KINDLESS
from ..._protos.parsed import Key, PayloadType
from ..._schema.describe import column_type
from ..._schema.schema import Schema
from ..._stats.finder import Measure, RecordFinder
from ..._stats.groups import RecordGroups
from .parse_spec import FeatureSpec
from .parser_rules import is_wrong_count, is_wrong_kind, is_wrongly_kindless

_AFTER_PARSING = "  # after parsing"


class Mismatches:
    """The findings of one entry. `spare` are the stored keys that a misspelt one may mean."""

    def __init__(
        self, entry: FeatureSpec, finder: RecordFinder, schema: Schema, spare: Sequence[Key]
    ) -> None:
        self._entry, self._key = entry, entry.key
        self._finder, self._schema, self._spare = finder, schema, spare
        self._features = finder.statistics.features
        self._feature = self._features.get(entry.key)

    def __iter__(self) -> Iterator[Finding]:
        yield from self.missing()
        yield from self.kinds()
        yield from self.counts()

    def missing(self) -> Iterator[Finding]:
        entry, key = self._entry, self._key
        absent = RecordGroups() if entry.is_optional else self._finder.find(key, Measure.ABSENCE)
        if self._feature and absent:
            as_many = [k for k in self._spare if self._features[k].present == absent.record_count]
            found = self._about(absent, key)
            found["usual_address"] = self._feature.first
            yield self._diagnosed(RequiredKey(key, self._nearest(as_many), **found), MissingKey)
        elif not self._feature and (absent or not self._finder.statistics.has_more_keys):
            yield self._nowhere(absent)
        if kindless := self._finder.find(key, Measure.KIND, is_wrongly_kindless, entry):
            fault = KindlessFeature(key, entry.in_sequence, **self._about(kindless, key))
            yield fault.finding() if entry.in_sequence else self._diagnosed(fault, MissingKey)

    def _nowhere(self, absent: RecordGroups) -> Finding:
        if (twin := Key(self._key.name, not self._key.is_list)) in self._features:
            are_sequences = self._schema.sample.type == PayloadType.SEQUENCE_EXAMPLE
            return MisplacedKey(self._key, are_sequences, **self._about(absent, twin)).finding()
        near, stored = self._nearest(self._spare), [key.name for key in self._features]
        found = self._about(absent, near)
        return UnknownKey(self._key, stored, near.name if near else None, **found).finding()

    def _nearest(self, keys: Sequence[Key]) -> Key | None:
        ranked = sorted(keys, key=lambda key: key.is_list != self._key.is_list)
        name = nearest_name(self._key.name, [key.name for key in ranked])
        return next((key for key in ranked if key.name == name), None)

    def kinds(self) -> Iterator[Finding]:
        entry, feature = self._entry, self._feature
        wrong = self._finder.find(self._key, Measure.KIND, is_wrong_kind, entry)
        if wrong and feature and entry.kind:
            kinds = {kind: n for kind, n in feature.kinds.counts().items() if kind != KINDLESS}
            found = self._about(wrong, self._key)
            found["usual_address"] = feature.kinds.first_outside(entry.kind, wrong)
            fault = WrongKind(self._key, entry.kind, kinds, self._array(), **found)
            yield self._diagnosed(fault, KindDrift)

    def counts(self) -> Iterator[Finding]:
        entry, feature = self._entry, self._feature
        if entry.shape is None or entry.size is None or not feature:
            return
        wrong = self._finder.find(self._key, Measure.COUNT, is_wrong_count, entry, kind=entry.kind)
        if not wrong:
            return
        lengths = feature.lengths.groups
        fitting = {
            c: times for c, times in lengths.counts().items() if not is_wrong_count(c, entry)
        }
        found = self._about(wrong, self._key)
        found["usual_address"] = lengths.first_outside(next(iter(fitting), None), wrong)
        split = None if fitting or len(wrong.forms) > 1 else self._split_steps(wrong.commonest)
        if split and found["correction"]:
            steps = Snippets(parsed="sequences").feature(self._key.name)
            regrouping = TENSORFLOW.reshape(steps, [-1, *entry.shape])
            found["correction"] += f"\n{regrouping}{_AFTER_PARSING}"
        sizes = entry.shape, entry.size, entry.is_multiple, wrong.counts(), fitting
        yield self._diagnosed(
            WrongCount(self._key, *sizes, self._array(), split, **found), RareSize
        )

    def _diagnosed(self, fault: FeatureFault, sort: type[Fault]) -> Finding:
        finding = diagnosed(fault, sort, self._finder, self._schema)
        if self._entry.is_description or self._entry.part_of:  # Its own detail says more.
            return replace(fault.finding(), code=finding.code)
        return finding

    def _split_steps(self, count: int) -> SplitSteps | None:
        size, name = self._entry.size, self._key.name
        if not (self._key.is_list and count and size) or size % count:
            return None
        times = size // count
        if any(steps % times for steps in self._features[self._key].steps.groups.forms):
            return None
        records = [each for each in self._schema.sample.records if each.feature_lists.get(name)]
        for other in records[0].features if records else ():
            stored = [(r.features.get(other), len(r.feature_lists[name])) for r in records]
            if all(v is not None and v.tolist() == [steps // times] for v, steps in stored):
                return SplitSteps(times, other)
        return SplitSteps(times, "")

    def _about(self, found: RecordGroups, corrected: Key | None) -> dict[str, Any]:
        """The fields that all faults of an entry have. `corrected` is the key to read instead."""
        return {
            "count": found.record_count,
            "total": self._finder.statistics.records,
            "addresses": found.addresses,
            "correction": self._correction(corrected) if corrected in self._features else "",
            "part_of": self._entry.part_of,
            "is_description": self._entry.is_description,
            "line": self._entry.line,
        }

    def _correction(self, key: Any) -> str:
        entry, statistics = self._entry, self._finder.statistics
        if entry.is_description:
            return description_entry(key, statistics)
        if entry.part_of:
            return ""
        line = spec_entry(
            key,
            statistics,
            self._schema,
            form=entry.form,
            shape=entry.shape,
            in_sequence=entry.in_sequence,
            module=entry.module,
        )
        is_array = entry.kind in (FLOAT, INT) or (entry.size or 1) > 1
        if line and is_array and self._array():
            return f"{line}\n{TENSORFLOW.decoding_line(self._key, self._schema)}{_AFTER_PARSING}"
        return line

    def _array(self) -> str:
        """The type of the array that each record holds as one bytes value, if it holds one."""
        context = FeatureContext(schema=self._schema, finder=self._finder)
        is_array = self._feature and context.holds_one_array(self._key)
        return column_type(self._schema, self._key).lstrip("~") if is_array else ""


def diagnosed(
    fault: FeatureFault, sort: type[Fault], finder: RecordFinder, schema: Schema
) -> Finding:
    """The fault's finding, with diagnose's code and cause if it finds this `sort` there too."""
    for other in feature_faults(finder, schema, fault.key):
        # A rare count is the cause only if what was asked for is the usual one.
        is_same = sort is not RareSize or np.array_equal(fault.addresses, other.addresses)
        if isinstance(other, sort) and is_same:
            return as_diagnosed(fault.finding(), other.finding())
    return fault.finding()
