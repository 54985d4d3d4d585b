"""The sample of records from which types are guessed, arranged by column."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any

from .._base import limits
from .._protos.parsed import Key, Parsed, PayloadType, StoredKind, Values, kind_of, same_family
from .._protos.payload import parse_payload
from .._records.block import RawRecord
from .._records.records import RecordSet
from .._records.spread import SpreadRecords, spread_out

RECORDS = 192
BYTES = 3 << 20
SHORTEST_BLANK = 16
_FEATURES = 6000
_FEWEST_RECORDS = 3
_MOST_BYTES = 8 << 20
_STEPS_A_RECORD = 64
_ITEMS = 24
_FEWEST_VARIED = 4


@lru_cache(maxsize=1 << 15)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", name))


def parent(name: str) -> str:
    """The name up to and including its last "/"."""
    return name[: name.rfind("/") + 1]


def closeness(name: str, other: str) -> tuple[int, int]:
    """Higher for names that share more words, then for fewer words of the other's own."""
    mine, theirs = set(words(name)), set(words(other))
    return len(mine & theirs), -len(theirs - mine)


def is_blank(item: Any) -> bool:
    """Whether a bytes value, or a long list of numbers, is empty or repeats one number."""
    if not isinstance(item, bytes):
        return len(item) >= SHORTEST_BLANK and item[0] == item[-1] and (item == item[0]).all()
    if len(item) < SHORTEST_BLANK:
        return not item.strip(b"\0")
    # 24 bytes hold a whole number of items of any dtype, and of RGB pixels.
    return item.startswith(memoryview(item)[24 if len(item) >= 48 else 8 :])


def items_of(features: Iterable[Values]) -> Iterator[Any]:
    """What a shape would apply to: each non-empty list of numbers, and non-empty bytes values."""
    for values in features:
        if values is not None and values.dtype == object:
            yield from filter(None, values[:_ITEMS])
        elif values is not None and len(values):
            yield values


class Column:
    """One column's Features in the sample, each with its record. Only its commonest kind."""

    def __init__(self, key: Key, records: Sequence[Parsed]) -> None:
        self.key = key
        self.words = set(words(key.name))
        found = [
            (values, record)
            for record in records
            for values in record.steps(key)[:_STEPS_A_RECORD]
            if values is not None
        ]
        dtypes = Counter([values.dtype for values, _ in found])
        self.drifts = len(dtypes) > 1
        if self.drifts:
            usual = dtypes.most_common(1)[0][0]
            found = [pair for pair in found if pair[0].dtype == usual]
        self.features = found
        self.stored = kind_of(self.features[0][0]) if found else ""
        self.lengths = {len(values) for values, _ in self.features}
        self.longest = max(self.lengths, default=0)

    @property
    def is_numeric(self) -> bool:
        return self.stored not in ("", StoredKind.BYTES)

    @property
    def first_filled(self) -> Values:
        return next((values for values, _ in self.features if len(values)), None)

    @property
    def every_item(self) -> list[tuple[Any, Parsed]]:
        return [(item, record) for values, record in self.features for item in items_of([values])]

    @cached_property
    def items(self) -> list[tuple[Any, Parsed]]:
        """A few items from all through the sample, each with its record.

        Blanks and placeholders say nothing of a type, and are left out if there is anything else.
        """
        if self.is_numeric and self.longest < SHORTEST_BLANK:
            return spread_out([pair for pair in self.features if len(pair[0])], _ITEMS)
        every = self.every_item
        telling = [pair for pair in every if not is_blank(pair[0])] or every
        if not self.is_numeric and len(telling) > 2 * _FEWEST_VARIED:
            counts = Counter(item for item, _ in telling)
            usual, count = counts.most_common(1)[0]
            if 2 * count > len(telling) and len(counts) > _FEWEST_VARIED:
                telling = [pair for pair in telling if pair[0] != usual]
        return spread_out(telling, _ITEMS)

    @property
    def arrays(self) -> list[Any]:
        return [item for item, _ in self.items]

    def lines_up_with(self, other: Key) -> bool:
        """Whether the other column has as many values, in nearly every record."""
        agreed = sum(
            other in record
            and any(v is not None and len(v) == len(values) for v in record.steps(other))
            for values, record in self.features
        )
        return bool(self.features) and agreed >= 0.75 * len(self.features)


class Sample:
    """Some records, and a Column for each of their keys. Stray payloads are left out."""

    def __init__(self, records: Sequence[Parsed], payload_type: str = "") -> None:
        types = Counter(record.type for record in records if any(record.keys()))
        if PayloadType.SEQUENCE_EXAMPLE in types:
            types[PayloadType.SEQUENCE_EXAMPLE] += types.pop(PayloadType.EXAMPLE, 0)
        usual = types.most_common(1)[0][0] if types else PayloadType.EXAMPLE if records else ""
        self.type = payload_type or usual
        self.is_whole = False
        """Whether these are all of the dataset's records."""
        self.by_place: dict[tuple[str, int], Parsed] = {}
        """By path and offset, so that a huge record need not be held twice."""
        self.records = [record for record in records if self.is_typical(record)]
        by_name: defaultdict[tuple[str, bool], list[Parsed]] = defaultdict(list)
        for record in self.records:  # Plain tuples are several times quicker to make than Keys.
            for name in record.features:
                by_name[name, False].append(record)
            for name in record.feature_lists:
                by_name[name, True].append(record)
        holders = {Key(*key): having for key, having in by_name.items()}
        self.holder_counts = {key: len(having) for key, having in holders.items()}
        """How many of the records have each key."""
        if len(holders) > limits.DISTINCT_KEYS:
            commonest = sorted(holders, key=lambda key: -len(holders[key]))
            holders = {key: holders[key] for key in commonest[: limits.DISTINCT_KEYS]}
        self.columns = {key: Column(key, having) for key, having in holders.items()}

    def is_typical(self, record: Parsed) -> bool:
        """Whether its features are columns of this dataset, not the fields of a stray payload."""
        return same_family(self.type, record.type)

    @cached_property
    def _by_word(self) -> dict[str, list[Column]]:
        index: dict[str, list[Column]] = {}
        for column in self.columns.values():
            for word in column.words:
                index.setdefault(word, []).append(column)
        return index

    def named(self, *any_of: str) -> list[Column]:
        """The columns with one of these words in their names."""
        found = {c.key: c for word in any_of for c in self._by_word.get(word, ())}
        return list(found.values())

    def nearest(self, name: str, *any_of: str) -> list[Column]:
        """Like `named`, without `name` itself, and the closest to it first."""
        others = [column for column in self.named(*any_of)[:200] if column.key.name != name]
        return sorted(others, key=lambda column: closeness(name, column.key.name), reverse=True)


def draw_sample(records: RecordSet, message_class: Any) -> Sample:
    """As many records, from all through the files, as a quick first screen has time for."""
    spread = SpreadRecords(records.shards)
    drawn = sorted(parse_within_budget(spread, message_class), key=lambda pair: pair[0])
    sample = Sample([record for _, record in drawn])
    sample.is_whole = spread.is_whole
    sample.by_place = {(records.shards[part].source.path, at): each for (part, at), each in drawn}
    return sample


def parse_within_budget(
    records: Iterable[tuple[int, RawRecord]], message_class: Any, samples: int = 1
) -> Iterator[tuple[tuple[int, int], Parsed]]:
    """The intact ones among the first of these, each with its file's number and its offset."""
    size = features = 0
    for count, (part, stored) in enumerate(records, 1):
        size += len(stored.payload)
        if stored.intact:
            parsed = parse_payload(stored.payload, message_class)
            features += len(parsed.features) + sum(map(len, parsed.feature_lists.values()))
            yield (part, stored.offset), parsed
        is_enough = size > samples * BYTES or features > samples * _FEATURES
        is_full = count == samples * RECORDS or size > samples * _MOST_BYTES
        if is_full or (is_enough and count >= samples * _FEWEST_RECORDS):
            return
