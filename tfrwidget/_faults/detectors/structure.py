"""Detects keys that are missing or empty, and kinds that drift, from the profile."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ..._base.arrays import Array
from ..._base.spelling import nearest_name
from ..._protos.batch import FLOAT, KINDLESS
from ..._protos.parsed import EXAMPLE_TYPES, Key, PayloadType
from ..._records.records import unpack
from ..._schema.conventions.objects import is_object_name
from ..._schema.schema import Schema
from ..._stats.finder import Measure, RecordFinder, RecordQuery, anything
from ..._stats.groups import union
from ..catalogue.structure import AlwaysEmpty, KindDrift, ManyKeys, MissingKey, NoFeatures
from ..context import CheckContext, FeatureContext
from ..registry import detector

_FEW = 0.1
_WATCHED_KEYS = 500


@detector
def drifting_kinds(context: CheckContext) -> Iterator[KindDrift]:
    return filter(None, (kind_drift(context.finder, key) for key, _ in context.columns))


def kind_drift(finder: RecordFinder, key: Key, usual: int | None = None) -> KindDrift | None:
    """`usual` is the kind to take as right. Without one that occurs, it is the commonest."""
    feature = finder.statistics.features[key]
    if len(kinds := feature.kinds.forms.keys() - {KINDLESS}) < 2:
        return None
    usual, *odd = sorted(kinds, key=lambda k: (k != usual, -feature.kinds.count(k), k != FLOAT, k))
    addresses = finder.among(key, Measure.KIND, odd).addresses
    empty = feature.lengths.groups.forms.get(0)
    return KindDrift(
        key,
        {kind: feature.kinds.count(kind) for kind in (usual, *odd)},
        bool(empty and empty.is_listed and np.isin(addresses, empty.addresses).all()),
        addresses=addresses,
        usual_address=feature.kinds.forms[usual].first,
    )


def absence_queries(schema: Schema) -> list[RecordQuery]:
    """For the keys that seem to be everywhere, which spares a further pass if a few are not."""
    if schema.sample.type not in EXAMPLE_TYPES:
        return []
    columns, records = schema.sample.columns, len(schema.sample.records)
    common = [key for key, column in columns.items() if len(column.features) >= 0.8 * records]
    return [RecordQuery(key, Measure.ABSENCE, anything) for key in common[:_WATCHED_KEYS]]


@detector
def missing_keys(context: CheckContext) -> Iterator[MissingKey]:
    for key, _ in context.columns:
        if fault := missing_key(context, key):
            split = "" if fault.is_kindless else _whole_split(fault.addresses, context)
            yield replace(fault, split=split)


def missing_key(context: FeatureContext, key: Key, only_few: bool = True) -> MissingKey | None:
    """A key that many records lack is normal, so it counts only without `only_few`."""
    feature, total = context.features[key], context.statistics.records
    absent = max(0, total - feature.present)  # A paused scan is ahead in some columns.
    lacking = absent + feature.kindless
    is_normal = lacking > max(_FEW * total, total >= 5) or context.feature_type(key).optional
    if not lacking or (only_few and is_normal):
        return None
    found = [context.finder.find(key, Measure.ABSENCE).addresses] if absent else []
    if feature.kindless:
        found.append(context.finder.among(key, Measure.KIND, [KINDLESS]).addresses)
    return MissingKey(
        key,
        lacking,
        total,
        is_kindless=not absent,
        twin=_twin(key, absent, context),
        addresses=union(found),
    )


def _whole_split(addresses: Array, context: CheckContext) -> str:
    if not len(addresses) or context.records.is_selection:
        return ""
    touched = {unpack(int(address)).part for address in addresses[[0, -1]]}
    for name, parts in context.held_out.items():
        is_whole = sum(context.records.parts[part].count for part in parts) == len(addresses)
        if is_whole and touched <= set(parts):
            return name
    return ""


def _twin(key: Key, absent: int, context: FeatureContext) -> Key | None:
    if len(context.columns) > _WATCHED_KEYS:
        return None
    rare = {k.name: k for k, f in context.columns if f.present == absent and k != key}
    return rare.get(nearest_name(key.name, rare) or "")


@detector
def empty_lists(context: CheckContext) -> Iterator[AlwaysEmpty | NoFeatures]:
    if not context.complete or not context.statistics.records:
        return
    empty = [(key, feature) for key, feature in context.columns if not feature.lengths.numbers.max]
    are_all = len(empty) == len(context.columns) and not context.records.is_selection
    for key, feature in empty:
        # Detection writers leave optional per-object lists empty, and TFX writes nulls kindless.
        is_customary = is_object_name(key.name) or feature.kindless > 0 or feature.present < 3
        if not context.feature_type(key).optional:
            yield AlwaysEmpty(key, feature.present, is_customary, are_all)
    if context.schema.sample.type == PayloadType.EXAMPLE and not context.columns:
        yield NoFeatures(context.statistics.records)


@detector
def too_many_keys(context: CheckContext) -> Iterator[ManyKeys]:
    if context.statistics.has_more_keys:
        yield ManyKeys()
