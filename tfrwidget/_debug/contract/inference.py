"""Infers a schema from a profile: tight where the data shows a rule, and generous elsewhere.

The aim is that a fresh sample from the same source passes. So a set of values is taken as complete
only if its rarest member has been seen repeatedly, and a range reaches far past the values seen.
"""

import math
import re
from typing import Any

import numpy as np

from ..._base import limits
from ..._base.errors import TFRecordError
from ..._protos.batch import BYTES, FLOAT, INT, KINDLESS
from ..._protos.parsed import EXAMPLE_TYPES, Key
from ..._schema.conventions.labels import is_label
from ..._schema.conventions.objects import is_object_name
from ..._schema.feature_type import FeatureType, Kind, Role
from ..._schema.sample import words
from ..._schema.schema import Schema
from ..._stats.numbers import Numbers
from ..._stats.statistics import FeatureStatistics, Statistics
from .message import SEQUENCE, TYPE_NAMES, schema_module, schema_text

_IDENTIFIER_WORDS = {"id", "ids", "uid", "uuid", "key", "hash", "seed", "index", "idx", "url"}
_IDENTIFIER_WORDS |= {"file", "filename", "path"}
_TIME_WORDS = {"date", "time", "timestamp"}
_DIGITS = re.compile(r"\d+")
_MOST_VALUES, _MOST_CLASSES, _LONGEST_VALUE = 100, 1000, 200
_OFTEN = 5
_MANY_RECORDS, _MANY_GROUPS = 100, 10
_WIDEST_MARGIN = 20
_LARGEST = {INT: 2.0**62, FLOAT: float(np.finfo(np.float32).max)}


def infer_schema(statistics: Statistics, schema: Schema) -> str:
    """TensorFlow Metadata's Schema, in text form."""
    message = schema_module().Schema()
    if not statistics.features or schema.sample.type not in EXAMPLE_TYPES:
        raise TFRecordError("A schema describes the features of Examples, and there are none.")
    if statistics.has_more_keys:
        raise TFRecordError(
            f"A schema names every key, and there are over {limits.DISTINCT_KEYS:,} distinct ones."
        )
    lists = None
    for key in sorted(statistics.features, key=lambda key: (key.is_list, key.name)):
        if key.is_list and lists is None:
            lists = message.feature.add(name=SEQUENCE, type="STRUCT").struct_domain
        entry = (lists if lists is not None else message).feature.add(name=key.name)
        feature_type = schema.reading(key) if schema.knows(key) else FeatureType(Kind.UNKNOWN)
        _describe(entry, key, statistics.features[key], feature_type, statistics.records)
    return schema_text(message)


def _describe(
    entry: Any, key: Key, feature: FeatureStatistics, feature_type: FeatureType, total: int
) -> None:
    kind = next((kind for kind in feature.kinds.counts() if kind != KINDLESS), KINDLESS)
    if kind:
        entry.type = TYPE_NAMES[kind]
    present = feature.present - feature.kindless
    if present == total and not feature_type.optional:
        entry.presence.min_fraction = 1.0
    elif present >= max(_MANY_RECORDS, 0.95 * total) and not feature_type.optional:
        entry.presence.min_fraction = 0.5
    if present == total or present >= max(20, total / 20):
        entry.presence.min_count = 1
    _describe_counts(entry, key, feature, feature_type)
    is_class = is_label(key, feature_type)
    word = "" if is_class else "".join(words(key.name)[-1:])
    is_identifier = word in _IDENTIFIER_WORDS or word in _TIME_WORDS
    if kind == FLOAT:
        _describe_floats(entry.float_domain, feature.numbers, is_class)
    elif kind == INT and word in _TIME_WORDS and feature.numbers.count:
        _set_range(entry.int_domain, feature.numbers, INT)  # It may be a duration.
    elif kind == INT and not is_identifier and feature.numbers.is_whole:
        _describe_ints(entry.int_domain, feature.numbers, feature_type, is_class)
    elif kind == BYTES and feature_type.kind == Kind.IMAGE:
        entry.image_domain.SetInParent()
    elif kind == BYTES and feature_type.kind == Kind.TEXT and not is_identifier:
        _describe_texts(entry, feature, is_class)


def _describe_counts(
    entry: Any, key: Key, feature: FeatureStatistics, feature_type: FeatureType
) -> None:
    lengths = feature.lengths.numbers
    if not lengths.max:
        return
    varies = is_object_name(key.name) or feature_type.timed or feature_type.optional
    if key.is_list:
        entry.value_counts.value_count.add(**_count_limits(feature.steps.numbers, False))
        entry.value_counts.value_count.add(**_count_limits(lengths, is_object_name(key.name)))
    elif lengths.min == lengths.max and entry.presence.min_fraction == 1 and not varies:
        entry.shape.SetInParent()
        for size in _shape(int(lengths.max), feature_type):
            entry.shape.dim.add(size=size)
    else:
        entry.value_count.MergeFrom(type(entry.value_count)(**_count_limits(lengths, varies)))


def _count_limits(sizes: Numbers, varies: bool) -> dict[str, int]:
    low, high = int(sizes.min), int(sizes.max)
    if low == high and not varies:
        return {"min": low, "max": high}
    is_never_empty = low > 2 and sizes.count >= _MANY_RECORDS and not varies
    return {"min": int(is_never_empty), "max": math.ceil(max(_generous(sizes)[1], 5 * high + 20))}


def _shape(count: int, feature_type: FeatureType) -> list[int]:
    sizes = [size for size in feature_type.shape or () if isinstance(size, int) and size > 0]
    is_known = feature_type.kind == Kind.NUMBERS and not feature_type.is_guess
    if is_known and len(sizes) > 1 and math.prod(sizes) == count:
        return sizes
    return [] if count == 1 else [count]


def _describe_floats(domain: Any, numbers: Numbers, is_class: bool) -> None:
    if numbers.count and not numbers.nan:
        domain.disallow_nan = True
    if numbers.count and not numbers.infinite:
        domain.disallow_inf = True
        if is_class and _are_all_seen(numbers, is_class) and _is_dense(numbers):
            domain.min, domain.max, domain.is_categorical = numbers.min, numbers.max, True
        else:
            _set_range(domain, numbers, FLOAT)


def _describe_ints(
    domain: Any, numbers: Numbers, feature_type: FeatureType, is_class: bool
) -> None:
    if not numbers.count:
        return
    low, high = int(numbers.min), int(numbers.max)
    if feature_type.names and (ids := list(feature_type.names.known)):
        domain.min, domain.max, domain.is_categorical = min(low, *ids), max(high, *ids), True
    elif feature_type.role != Role.TOKENS and _are_all_seen(numbers, is_class):
        domain.min, domain.max, domain.is_categorical = low, high, True
    elif is_class or high - low + 1 != numbers.count or numbers.counts.max() > 1:  # No counter.
        _set_range(domain, numbers, INT)


def _are_all_seen(numbers: Numbers, is_class: bool) -> bool:
    """Whether the lowest and highest ints are common enough not to be the tail of a spread."""
    if not numbers.is_exact:
        return False
    at_ends = int(numbers.counts[[0, -1]].min())
    if is_class:
        is_even = at_ends >= numbers.counts.mean() / 3 or len(numbers.values) <= 3
        is_repeated = numbers.counts.min() >= (3 if _is_dense(numbers) else _OFTEN)
        return at_ends > 1 and bool(is_even or is_repeated)
    is_often = at_ends >= max(_OFTEN, numbers.counts.mean() / 2)
    return _is_dense(numbers) and is_often and 1 < len(numbers.values) <= _MOST_VALUES


def _is_dense(numbers: Numbers) -> bool:
    """Whether the values are consecutive whole numbers."""
    return bool((np.diff(numbers.values) == 1).all() and numbers.min == int(numbers.min))


def _set_range(domain: Any, numbers: Numbers, kind: int) -> None:
    low, high = _generous(numbers)
    if low < high and max(-low, high) < _LARGEST[kind]:
        domain.min, domain.max = (math.floor(low), math.ceil(high)) if kind == INT else (low, high)


def _generous(numbers: Numbers) -> tuple[float, float]:
    """The range seen, widened by twice its span, and by more for few values or a long tail."""
    low, high = float(numbers.min), float(numbers.max)
    largest = max(abs(low), abs(high))
    tail = max(high - numbers.mean, numbers.mean - low) / numbers.std if numbers.std else 0.0
    spans = max(2, tail**2 / 4) + 100 / numbers.count
    margin = min(max(spans * (high - low), largest / 2), _WIDEST_MARGIN * largest)
    if not margin:
        return low, high
    digits = 1 - math.floor(math.log10(margin))
    return round(low - margin, digits), round(high + margin, digits)


def _describe_texts(entry: Any, feature: FeatureStatistics, is_class: bool) -> None:
    counts, most = feature.texts.counts, _MOST_CLASSES if is_class else _MOST_VALUES
    if not feature.texts.is_exact or not 0 < len(counts) <= most:
        return
    # The share of values seen once estimates the share of unseen ones in a fresh sample.
    unseen = sum(count == 1 for count in counts.values()) / counts.total()
    texts = sorted(text.decode(errors="replace") for text in counts)
    if unseen > 0.1 or any(len(text) > _LONGEST_VALUE or "\ufffd" in text for text in texts):
        return
    entry.string_domain.value.extend(texts)
    rarest, usual = min(counts.values()), counts.total() / len(counts)
    is_balanced = rarest >= max(2 if is_class else 3, usual / 3)
    is_numbered = len(texts) > _MANY_GROUPS and len({_DIGITS.sub("", text) for text in texts}) == 1
    if is_numbered and not is_class:  # Such as patients, of which a fresh sample has others.
        entry.distribution_constraints.min_domain_mass = 0
    elif not is_balanced and rarest < _OFTEN:
        entry.distribution_constraints.min_domain_mass = round(0.9 - 3 * unseen, 2)
