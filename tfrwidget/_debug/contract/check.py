"""Detects the records that break a schema's constraints."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._base.spelling import nearest_name
from ..._faults.catalogue.contract import (
    Bounds,
    ChangedCount,
    ChangedKind,
    ForbiddenValues,
    NewKey,
    NewTexts,
    NumbersOutside,
    RecordCount,
    TooFewPresent,
    UnusedFeature,
)
from ..._faults.catalogue.fault import Fault, FeatureFault
from ..._faults.catalogue.sizes import RareSize
from ..._faults.catalogue.spec_code import Gap, Unchecked, coverage_of
from ..._faults.catalogue.spec_records import NoRecords
from ..._faults.catalogue.structure import KindDrift, MissingKey
from ..._faults.finding import Coverage, Finding
from ..._protos.batch import BYTES, INT, KINDLESS
from ..._protos.parsed import Key
from ..._records.records import RecordSet
from ..._scan.scan import Mergeable
from ..._schema.schema import Schema
from ..._stats.finder import Measure, RecordFinder, RecordSearch
from ..._stats.groups import union
from ..._stats.statistics import Statistics
from ..spec.check import dataset_gaps, foreign_records
from ..spec.mismatches import diagnosed
from .constraints import Contract, FeatureConstraints

_RARE_SHARE = 0.05
_KEYS_COMPARED = 200
_DIAGNOSED_AS: dict[type[Fault], type[Fault]] = {
    TooFewPresent: MissingKey,
    ChangedKind: KindDrift,
    ChangedCount: RareSize,
}


class ContractCheck:
    """Call `needs`, scan the accumulators that it returns, and then ask for the `findings`."""

    def __init__(self, contract: Contract, schema: Schema, records: RecordSet) -> None:
        self._contract = contract
        self._schema = schema
        self._records = records
        self._searches: list[RecordSearch] = []

    def needs(self, statistics: Statistics) -> list[Mergeable]:
        finder = RecordFinder(statistics, self._records)
        self._findings(finder)
        self._searches = [RecordSearch(finder.unanswered)] if finder.unanswered else []
        return [*self._searches]

    def findings(self, statistics: Statistics) -> list[Finding]:
        """Errors first, in the order of the schema."""
        found = self._findings(RecordFinder(statistics, self._records, self._searches))
        return sorted([*self._contract.findings, *found], key=lambda each: each.severity.rank)

    def coverage(self, statistics: Statistics) -> Coverage:
        keys = set(self._contract.features)
        checked, gaps = dataset_gaps(keys, statistics, self._schema, self._records)
        if statistics.has_more_keys:
            gaps.append(Unchecked(Gap.UNPROFILED, part="any new key"))
        return coverage_of(checked, statistics.records, [*self._contract.unchecked, *gaps])

    def _findings(self, finder: RecordFinder) -> list[Finding]:
        if foreign := foreign_records(self._schema, finder):
            return [foreign]
        return [
            diagnosed(fault, _DIAGNOSED_AS[type(fault)], finder, self._schema)
            if isinstance(fault, FeatureFault) and type(fault) in _DIAGNOSED_AS
            else fault.finding()
            for fault in self._faults(finder)
        ]

    def _faults(self, finder: RecordFinder) -> Iterator[Fault]:
        contract, statistics = self._contract, finder.statistics
        if contract.records.excludes(statistics.records):
            yield RecordCount(statistics.records, contract.records)
        if not statistics.records:
            yield NoRecords()
            return
        known = contract.features.keys() | contract.ignored
        new = [key for key in statistics.features if key not in known]
        for key, asked in contract.features.items():
            if key in statistics.features or not statistics.has_more_keys:
                yield from _presence(finder, key, asked, new[:_KEYS_COMPARED])
            if key in statistics.features:
                yield from _kinds_and_counts(finder, key, asked)
                values = _texts if asked.kind == BYTES else _numbers
                yield from values(finder, key, asked)
        # Where some keys are known to be rare, a sample can lack others of their sort.
        has_rare = any(not (f.min_fraction or f.min_count) for f in contract.features.values())
        for key in new:
            count = statistics.features[key].present
            having = finder.find(key, Measure.STEPS if key.is_list else Measure.KIND)
            is_rare = has_rare and count <= max(1, _RARE_SHARE * statistics.records)
            yield NewKey(key, count, is_rare, addresses=having.addresses)


def _presence(
    finder: RecordFinder, key: Key, asked: FeatureConstraints, new: list[Key]
) -> Iterator[Fault]:
    """As in TFDV, a Feature with no kind is absent, and an empty list is present."""
    feature, total = finder.statistics.features.get(key), finder.statistics.records
    present = feature.present - feature.kindless if feature else 0
    # Some tools store the fraction as a float32, which can be just above the one that they saw.
    least = asked.min_fraction if asked.min_fraction >= 1 else asked.min_fraction * (1 - 1e-7)
    if present < asked.min_count or present / total < least:
        found = [finder.find(key, Measure.ABSENCE).addresses]
        if feature and feature.kindless:
            found.append(finder.among(key, Measure.KIND, [KINDLESS]).addresses)
        renamed = nearest_name(key.name, [other.name for other in new])
        yield TooFewPresent(
            key,
            present,
            total,
            asked.min_fraction,
            asked.min_count,
            renamed,
            addresses=union(found),
        )
    elif not feature:
        yield UnusedFeature(key)


def _kinds_and_counts(finder: RecordFinder, key: Key, asked: FeatureConstraints) -> Iterator[Fault]:
    feature = finder.statistics.features[key]
    if asked.kind and (odd := feature.kinds.forms.keys() - {KINDLESS, asked.kind}):
        wrong = finder.among(key, Measure.KIND, odd)
        usual = feature.kinds.first_outside(asked.kind, wrong)
        kinds = feature.kinds.forms.keys() - {KINDLESS}
        yield ChangedKind(key, asked.kind, kinds, addresses=wrong.addresses, usual_address=usual)
    for measure, bounds, sizes in (
        (Measure.STEPS, asked.steps, feature.steps),
        (Measure.COUNT, asked.counts, feature.lengths),
    ):
        if bounds.excludes(sizes.numbers.min) or bounds.excludes(sizes.numbers.max):
            wrong = finder.find(key, measure, _is_excluded, bounds)
            fitting = next(
                (size for size in sizes.groups.counts() if not bounds.excludes(size)), None
            )
            if wrong:
                yield ChangedCount(
                    key,
                    bounds,
                    list(wrong.forms),
                    measure is Measure.STEPS,
                    addresses=wrong.addresses,
                    usual_address=sizes.groups.first_outside(fitting, wrong),
                )


def _numbers(finder: RecordFinder, key: Key, asked: FeatureConstraints) -> Iterator[Fault]:
    """The profile tells whether any number is at fault, which spares a sound dataset a scan."""
    numbers, bounds = finder.statistics.features[key].numbers, asked.range

    def find(test: Any, *arguments: Any) -> Any:
        return finder.find(key, Measure.NUMBERS, test, *arguments, kind=asked.kind).forms.get(None)

    may_be_outside = bounds.excludes(numbers.min) or bounds.excludes(numbers.max)
    if may_be_outside or asked.is_flag or (numbers.infinite and bounds != Bounds()):
        found = find(_are_not_flags) if asked.is_flag else find(_are_outside, bounds)
        if found:
            seen = Bounds(numbers.min, numbers.max)
            yield NumbersOutside(
                key, bounds, found.example, seen, asked.is_categorical, addresses=found.addresses
            )
    for is_forbidden, test in (
        (numbers.nan and not asked.allows_nan, np.isnan),
        (numbers.infinite and not asked.allows_infinity, np.isinf),
    ):
        if is_forbidden and (found := find(test)):
            yield ForbiddenValues(key, test is np.isnan, addresses=found.addresses)


def _texts(finder: RecordFinder, key: Key, asked: FeatureConstraints) -> Iterator[Fault]:
    feature = finder.statistics.features[key]
    test: Any
    arguments: tuple[Any, ...]
    if asked.texts is not None:
        test, arguments = _is_new_text, (asked.texts,)
    elif asked.number_kind:
        options = asked.number_kind, asked.range, asked.allows_nan, asked.allows_infinity
        test, arguments = _is_bad_number, (options,)
    else:
        return
    if feature.texts.is_exact and not any(test(text, *arguments) for text in feature.texts.counts):
        return
    if found := finder.find(key, Measure.TEXT, test, *arguments):
        counts = found.counts()
        share = (sum(counts.values()) + found.others) / feature.byte_lengths.numbers.count
        yield NewTexts(
            key,
            sorted(counts, key=lambda text: (-counts[text], text)),
            asked.texts,
            asked.range,
            is_tolerated=share <= 1 - asked.min_domain_mass,
            addresses=found.addresses,
        )


def _is_excluded(size: int, bounds: Bounds) -> bool:
    return bounds.excludes(size)


def _are_outside(values: Array, bounds: Bounds) -> Array:
    is_outside = np.zeros(len(values), bool)
    if bounds.low is not None:
        is_outside |= values < bounds.low
    if bounds.high is not None:
        is_outside |= values > bounds.high
    return is_outside


def _are_not_flags(values: Array) -> Array:
    return np.asarray((values != 0) & (values != 1))


def _is_new_text(text: bytes, known: frozenset[bytes]) -> bool:
    return text not in known


def _is_bad_number(text: bytes, options: tuple[int, Bounds, bool, bool]) -> bool:
    kind, bounds, allows_nan, allows_infinity = options
    try:
        number = int(text) if kind == INT else float(text)
    except ValueError:
        return True
    if isinstance(number, float) and not math.isfinite(number):
        return bounds.excludes(number) or not (
            allows_nan if math.isnan(number) else allows_infinity
        )
    return bounds.excludes(number)
