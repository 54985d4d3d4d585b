"""Detects what repeats: records and pictures, within a split or across two, and constants."""

from collections.abc import Iterator
from itertools import combinations
from typing import Self

import numpy as np

from ..._protos.batch import Batch
from ..._protos.parsed import EXAMPLE_TYPES, Key, Parsed, PayloadType
from ..._schema.conventions.labels import is_label
from ..._schema.conventions.objects import is_object_name
from ..._schema.feature_type import Kind, Role
from ..._schema.sample import words
from ..._schema.schema import Schema
from ..._stats.fingerprints import Fingerprints, Hashes, shared
from ..catalogue.dataset import Constant, Duplicates, Repeats, SplitOverlap
from ..context import CheckContext
from ..probe import Probe

MOST_SPLITS = 12
_MOST_WHILE_SCANNING = 50_000
_MOST_COPIES = 20
"""A picture that occurs more often is a placeholder."""
_SMALLEST_UNLIKELY = 200
"""Records with fewer bytes than this are often alike by chance."""
_LARGEST_ROW = 4000
"""So are those up to this size that no feature tells apart, such as rows of categories."""
_FEWEST_RECORDS = 10
_MOST_ROWS_COMPARED = 500
_OFTEN_CONSTANT = {"format", "height", "width", "depth", "channels", "colorspace", "shape", "dtype"}
_OFTEN_CONSTANT |= {"rate", "version", "h", "w", "rows", "cols", "dim", "dims", "size", "fps"}
_OFTEN_CONSTANT |= {"first", "last", "terminal", "discount", "mask", "weights", "crowd", "split"}


class Repetition(Probe):
    """Hashes every record, picture and column."""

    def __init__(self, schema: Schema) -> None:
        super().__init__()
        self.fingerprints = Fingerprints(schema)

    def add(self, batch: Batch) -> Iterator[None]:
        return self.fingerprints.add(batch)

    def merge(self, other: Self) -> None:
        self.fingerprints.merge(other.fingerprints)

    def faults(self, context: CheckContext) -> Iterator[Repeats | Constant]:
        if has_values(context):
            yield from self._repeats(context, self.fingerprints.records, None)
        for key, hashes in self.fingerprints.pictures.items():
            if self.fingerprints.sole.get(key) is None or len(hashes) < _FEWEST_RECORDS:
                yield from self._repeats(context, hashes, key)
        # A selection is often made so that some feature has one value.
        if context.complete and not context.records.is_selection:
            for key, _ in context.columns:
                if self.fingerprints.sole.get(key) is not None:
                    yield from _constant(context, key)

    def _repeats(self, context: CheckContext, hashes: Hashes, key: Key | None) -> Iterator[Repeats]:
        repeated = hashes.repeated(None if context.complete else _MOST_WHILE_SCANNING)
        if key and len(repeated):
            repeated = self._in_records_that_differ(repeated)
        return repeats(context, repeated, key)

    def _in_records_that_differ(self, pictures: Hashes) -> Hashes:
        """Without pictures that repeat only because their whole records do, and placeholders."""
        _, groups, copies = np.unique(pictures.hashes, return_inverse=True, return_counts=True)
        records = self.fingerprints.records
        whole = records.where(np.isin(records.addresses, pictures.addresses)).repeated()
        differ = np.bincount(groups, ~np.isin(pictures.addresses, whole.addresses)) > 0
        return pictures.where((differ & (copies <= _MOST_COPIES))[groups])


def has_values(context: CheckContext) -> bool:
    """Records that are all empty are a fault of their own, and no duplicates."""
    return any(feature.lengths.numbers.max for feature in context.features.values())


def repeats(
    context: CheckContext, repeated: Hashes, key: Key | None, *, are_reencoded: bool = False
) -> Iterator[Repeats]:
    """Sorts records with equal hashes into those across two splits and those within one."""
    if not len(repeated):
        return
    splits, is_unnamed = {}, np.ones(len(repeated), bool)
    for name in list(context.splits.files)[:MOST_SPLITS]:
        splits[name] = repeated.where(is_in := context.splits.holds(name, repeated.addresses))
        is_unnamed &= ~is_in
    unnamed = repeated.where(is_unnamed)
    within = [split.repeated() for split in (*splits.values(), unnamed)]
    extra = sum(len(split) - len(np.unique(split.hashes)) for split in within)
    statistics = context.statistics
    are_small = not key and statistics.nbytes < _SMALLEST_UNLIKELY * statistics.records
    are_rows = not key and statistics.nbytes < _LARGEST_ROW * statistics.records
    if are_small:
        is_plain = len(context.schema.sample.columns) < 2
        are_most = 4 * extra * repeated.scale > 3 * statistics.records
        may_be_chance = is_plain or are_most or _most_told_apart(context) < 1
    else:
        may_be_chance = bool(are_rows and extra and _most_told_apart(context) <= 0.5)
    # Where a split repeats itself freely, it also meets the others by chance.
    is_chance = (are_small or may_be_chance) and 20 * extra * repeated.scale > statistics.records
    for first, second in combinations(splits, 2):
        # `trainval` holds `train` and `val` by design; `val` and `valid` may be one split.
        if not is_chance and first not in second and second not in first:
            pair = {first: splits[first], second: splits[second]}
            yield from _overlap(context, key, pair, are_reencoded)
    if extra and context.schema.sample.type != PayloadType.EVENT:
        yield Duplicates(
            key,
            extra,
            repeated.scale,
            are_reencoded,
            are_small,
            may_be_chance,
            within,
            addresses=np.sort(np.concatenate([split.addresses for split in within])),
        )


def _most_told_apart(context: CheckContext) -> float:
    """The largest share of the distinct sampled records that one feature tells apart. An id: 1."""
    sample = context.schema.sample
    rows = {
        tuple(_text_of(record, key) for key in sample.columns)
        for record in sample.records[:_MOST_ROWS_COMPARED]
    }
    return max((len(set(column)) / len(rows) for column in zip(*rows, strict=True)), default=0)


def _text_of(record: Parsed, key: Key) -> str:
    steps = record.steps(key) if key in record else []
    return repr([None if values is None else values.tolist() for values in steps])


def _overlap(
    context: CheckContext, key: Key | None, pair: dict[str, Hashes], are_reencoded: bool
) -> Iterator[Repeats]:
    if not (common := shared(*pair.values())).distinct:
        return
    first, second = pair
    counts = {second: len(common.right), first: len(common.left)}
    sizes = {name: context.splits.size(name) for name in pair}
    name = max(counts, key=lambda name: counts[name] / max(1, sizes[name]))
    yield SplitOverlap(
        key,
        common.distinct,
        common.scale,
        are_reencoded,
        pair,
        name,
        counts[name],
        sizes if context.complete else {},
        context.schema.sample.type in EXAMPLE_TYPES,
        addresses=np.union1d(common.left, common.right),
    )


def _constant(context: CheckContext, key: Key) -> Iterator[Constant]:
    feature, feature_type = context.features[key], context.feature_type(key)
    if feature.present < max(_FEWEST_RECORDS, context.statistics.records):
        return
    if not feature.lengths.numbers.max or _OFTEN_CONSTANT & set(words(key.name)[-2:]):
        return
    numbers, texts, value = feature.numbers, feature.texts.counts, None
    if numbers.count and numbers.min == numbers.max and not numbers.nan:
        value = numbers.min
    elif feature_type.kind == Kind.TEXT and len(texts) == 1:
        value = min(texts)
    is_array = feature_type.role == Role.PICTURE or feature_type.kind in (Kind.RAW, Kind.TENSOR)
    is_target = is_label(key, feature_type) and not is_object_name(key.name)
    yield Constant(key, feature.present, value, is_array, is_target)
