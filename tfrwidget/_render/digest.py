"""A profile in brief, feature by feature, for its text, its HTML and its figure."""

from typing import NamedTuple

from .._base.phrases import byte_size, counted, when
from .._protos.parsed import Key, column_name
from .._protos.wire import is_text
from .._schema.describe import column_type
from .._schema.feature_type import FeatureType, Kind
from .._schema.schema import Schema
from .._stats.statistics import FeatureStatistics, Statistics
from .order import in_display_order
from .text import percent, rounded, scalar


class Digest(NamedTuple):
    key: Key
    name: str
    type: str
    missing: str
    """The share of records without it, or nothing."""
    feature_type: FeatureType
    found: FeatureStatistics


def digests(statistics: Statistics, schema: Schema, limit: int) -> list[Digest]:
    known = filter(schema.knows, statistics.features)
    return [_digest(key, statistics, schema) for key in in_display_order(schema, known)[:limit]]


def _digest(key: Key, statistics: Statistics, schema: Schema) -> Digest:
    found = statistics.features[key]
    sizes = (found.steps if key.is_list else found.lengths).numbers
    lengths = (int(sizes.min), int(sizes.max)) if sizes.count else None
    label = column_type(schema, key, lengths, found.side_ranges)
    missing = statistics.records - found.present + found.kindless
    share = percent(missing, statistics.records) if missing else ""
    name = column_name(key, statistics.features)
    return Digest(key, name, label, share, schema.reading(key), found)


def headline(statistics: Statistics, is_complete: bool) -> str:
    records = when(not is_complete, "the first ") + counted(statistics.records, "record")
    features = counted(len(statistics.features), "feature")
    return f"Profile of {records}: {features}, {byte_size(statistics.nbytes)}"


def commonest_names(digest: Digest, count: int) -> list[tuple[str, int]]:
    """The commonest classes or texts. Nothing for plain numbers, or if no text comes twice."""
    found, names = digest.found, digest.feature_type.names
    if names and found.numbers.count and found.numbers.is_whole:
        top = found.numbers.top(count)
        return [(names.name(int(value)) or str(value), times) for value, times in top]
    texts = found.texts.top(count) if digest.feature_type.kind == Kind.TEXT else []
    if not texts or (texts[0][1] == 1 and len(found.texts.counts) > count):
        return []
    return [(scalar(text) or '""', times) for text, times in texts if is_text(text)]


def values_summary(digest: Digest) -> str:
    numbers, sizes = digest.found.numbers, digest.found.byte_lengths.numbers
    parts = []
    top, total = commonest_names(digest, 3), numbers.count + sizes.count
    if top and top[0][1] == total:
        parts = [f"always {scalar(top[0][0], 60)}"]
    elif top:
        parts = [f"{scalar(name, 20)} {percent(times, total)}" for name, times in top]
        if sum(times for _, times in top) < total:
            parts.append("…")
    elif numbers.count and numbers.min == numbers.max:
        parts = [f"always {rounded(numbers.min)}"]
    elif numbers.count:
        parts = [f"{rounded(numbers.min)} to {rounded(numbers.max)}"]
        parts.append(f"mean {rounded(numbers.mean)}")
    elif sizes.count:
        parts = [" to ".join(dict.fromkeys(map(byte_size, (sizes.min, sizes.max)))) + " each"]
    odd = {"NaN": numbers.nan, "infinite": numbers.infinite}
    return ", ".join(parts + [f"{count:,} {name}" for name, count in odd.items() if count])
