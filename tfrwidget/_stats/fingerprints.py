"""64-bit hashes of records and of pictures, to find those that occur twice.

A record's hash is a sum over its features, so the order in which the writer put them plays no part.
"""

from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np
from crc32c import crc32c
from zlib_ng import zlib_ng

from .._base import limits
from .._base.arrays import Array, distinct, mix_bits
from .._protos.batch import BYTES, FLOAT, INT, Batch, RaggedColumn
from .._protos.parsed import EXAMPLE_TYPES, Key
from .._protos.spans import Spans, load, offsets
from .._schema.feature_type import Role
from .._schema.schema import Schema

MOST_KEPT = 1 << 23
_LONGEST_BYTES_IN_BULK = 48
_LONGEST_LIST_IN_BULK = 128
# Any odd numbers with well-spread bits would do.
_ODD = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


class Hashes:
    """Hashes with the packed addresses of their records.

    Past MOST_KEPT, only hashes that end in `zero_bits` zeros stay. Equal things stay or go
    together, so what is found among them is a fair sample.
    """

    def __init__(self) -> None:
        self.zero_bits = 0
        self._chunks: list[tuple[Array, Array]] = []
        self._count = 0

    def __len__(self) -> int:
        return self._count

    @property
    def scale(self) -> int:
        """One in this many is kept."""
        return 1 << self.zero_bits

    @property
    def hashes(self) -> Array:
        return self._joined()[0]

    @property
    def addresses(self) -> Array:
        """In step with `hashes`, and in no particular order."""
        return self._joined()[1]

    def add(self, hashes: Array, rows: Array) -> None:
        if self.zero_bits:
            is_kept = hashes & np.uint64(self.scale - 1) == 0
            hashes, rows = hashes[is_kept], rows[is_kept]
        self._chunks.append((hashes, rows))
        self._count += len(hashes)
        if self._count > MOST_KEPT and self.zero_bits < 63:
            self._thin(self.zero_bits + 1)

    def merge(self, other: Self) -> None:
        if other.zero_bits > self.zero_bits:
            self._thin(other.zero_bits)
        for chunk in other._chunks:
            self.add(*chunk)

    def where(self, keep: Array) -> "Hashes":
        some = Hashes()
        some.zero_bits = self.zero_bits
        some.add(self.hashes[keep], self.addresses[keep])
        return some

    def repeated(self, most: int | None = None) -> "Hashes":
        """Those that occur more than once; a fair sample of them, if they are more than `most`."""
        ordered = np.sort(self.hashes)
        again = ordered[1:][ordered[1:] == ordered[:-1]]
        zero_bits = self.zero_bits
        while most and len(again) > most and again[0] != again[-1]:
            zero_bits += 1
            again = again[again & np.uint64((1 << zero_bits) - 1) == 0]
        found = self.where(_is_among(self.hashes, again))
        found.zero_bits = zero_bits
        return found

    def _thin(self, zero_bits: int) -> None:
        chunks, self._chunks, self._count, self.zero_bits = self._chunks, [], 0, zero_bits
        while chunks:
            self.add(*chunks.pop())

    def _joined(self) -> tuple[Array, Array]:
        if len(self._chunks) != 1:
            hashes, rows = zip((np.empty(0, "u8"), np.empty(0, "i8")), *self._chunks, strict=True)
            self._chunks = [(np.concatenate(hashes), np.concatenate(rows))]
        return self._chunks[0]


class Shared(NamedTuple):
    """The records of two sets whose hashes occur in both."""

    left: Array
    """The ascending packed addresses of the left records that the right has too."""
    right: Array
    distinct: int
    scale: int
    """1 if all were compared; else only one in this many was, and so is listed here."""


def shared(left: Hashes, right: Hashes) -> Shared:
    on_left = _is_among(left.hashes, np.sort(right.hashes))
    common = distinct(left.hashes[on_left])
    on_right = _is_among(right.hashes, common)
    rows = distinct(left.addresses[on_left]), distinct(right.addresses[on_right])
    return Shared(*rows, len(common), max(left.scale, right.scale))


def _is_among(hashes: Array, ordered: Array) -> Array:
    """A table of leading bits rules most out, since a binary search in random order is slow."""
    shift = np.uint64(64 - min(24, len(ordered).bit_length() + 4))
    leads = np.zeros(1 << 64 - int(shift), bool)
    leads[(ordered >> shift).view(np.int64)] = True
    found: Array = leads.take((hashes >> shift).view(np.int64))
    likely = hashes[found]
    found[found] = ordered.take(np.searchsorted(ordered, likely), mode="clip") == likely
    return found


class Fingerprints:
    """An accumulator. A picture's hash is of its stored value, whatever the feature is called."""

    names: frozenset[str] | None = None

    def __init__(self, schema: Schema) -> None:
        self.records = Hashes()
        self.pictures = {
            key: Hashes()
            for key in schema.keys()  # noqa: SIM118
            if schema.reading(key).role == Role.PICTURE
        }
        self.sole: dict[Key, int | None] = {}
        """The hash of a column's only value, or None once it has shown two."""
        self._is_examples = schema.sample.type in EXAMPLE_TYPES

    def add(self, batch: Batch) -> Iterator[None]:
        totals = np.zeros(len(batch), np.uint64)
        for key in batch.columns if self._is_examples else ():
            lists = batch.columns[key]
            hashes = value_hashes(lists)
            if self.sole.get(key, 0) is not None:
                self._note_sole(key, int(hashes[0]) if (hashes == hashes[0]).all() else None)
            if key in self.pictures:
                is_filled = _payload_sizes(lists) > 0
                self.pictures[key].add(hashes[is_filled], batch.addresses[lists.rows[is_filled]])
            hashes *= np.uint64(_checksums(repr(tuple(key)).encode()) | 1)
            totals[slice(None) if len(hashes) == len(totals) else lists.rows] += hashes
            yield
        if batch.block and (batch.foreign or not self._is_examples):
            whole = np.array(list(batch.foreign) if self._is_examples else range(len(batch)))
            block = batch.block.take(whole)
            totals[whole] = bytes_hashes(Spans(block.data, block.starts, block.ends))
        self.records.add(mix_bits(totals), batch.addresses)

    def merge(self, other: "Fingerprints") -> None:
        self.records.merge(other.records)
        for key, hashes in other.pictures.items():
            self.pictures[key].merge(hashes)
        for key, sole in other.sole.items():
            self._note_sole(key, sole)

    def _note_sole(self, key: Key, sole: int | None) -> None:
        if key in self.sole or len(self.sole) < limits.DISTINCT_KEYS:
            self.sole[key] = sole if self.sole.get(key, sole) == sole else None


def _payload_sizes(lists: RaggedColumn) -> Array:
    """Each record's values, not counting empty strings."""
    empty = lists.value_rows(BYTES)[lists.strings.lengths == 0]
    empties = np.bincount(np.searchsorted(lists.rows, empty), minlength=len(lists.rows))
    return np.asarray(lists.per_record(lists.counts) - empties)


def value_hashes(lists: RaggedColumn) -> Array:
    """A hash for each record that has the column."""
    hashes = lists.kinds.astype(np.uint64)
    hashes += np.uint64(_ODD[1])
    for kind in (BYTES, FLOAT, INT):
        if len(values := lists.values(kind)):
            is_kind = lists.kinds == kind
            which = slice(None) if is_kind.all() else is_kind
            words = bytes_hashes(values) if kind == BYTES else values.view(f"u{values.itemsize}")
            hashes[which] += _list_hashes(words, lists.counts[which])
    return hashes if lists.steps is None else _list_hashes(hashes, lists.steps) + np.uint64(1)


def _list_hashes(words: Array, counts: Array) -> Array:
    """A hash of each run of words, which depends on their order."""
    step = np.uint64(_ODD[0])
    if len(words) == len(counts) and counts.all():
        return mix_bits(words.astype(np.uint64, copy=False) + step)
    bounds, is_long = offsets(counts), counts > _LONGEST_LIST_IN_BULK
    if is_long.any():
        hashes, words = np.empty(len(counts), np.uint64), np.ascontiguousarray(words)
        runs = zip(bounds[:-1][is_long].tolist(), bounds[1:][is_long].tolist(), strict=True)
        hashes[is_long] = mix_bits(np.array([_checksums(words[a:b].data) for a, b in runs], "u8"))
        if not is_long.all():
            hashes[~is_long] = _list_hashes(words[np.repeat(~is_long, counts)], counts[~is_long])
        return hashes
    positions = (np.arange(1, len(words) + 1) - np.repeat(bounds[:-1], counts)).view(np.uint64)
    sums = np.zeros(len(words) + 1, np.uint64)
    np.cumsum(mix_bits(positions * step + words), out=sums[1:])
    return np.diff(sums[bounds])


def bytes_hashes(strings: Spans) -> Array:
    lengths = strings.lengths
    longest = int(lengths.max(initial=0))
    hashes = lengths.astype(np.uint64) * np.uint64(_ODD[2])
    if longest > _LONGEST_BYTES_IN_BULK:
        is_long, data = lengths > _LONGEST_BYTES_IN_BULK, memoryview(strings.data)
        spans = zip(strings.starts[is_long].tolist(), strings.ends[is_long].tolist(), strict=True)
        hashes[is_long] += np.array([_checksums(data[a:b]) for a, b in spans], np.uint64)
        hashes[~is_long] = bytes_hashes(strings[~is_long])
    elif longest:
        for at, word in enumerate(load(strings.data, strings.starts, -(-longest // 8))):
            word &= _LOW_BYTES.take(lengths - 8 * at, mode="clip")
            hashes += mix_bits(word) * np.uint64(pow(_ODD[0], at, 1 << 64))
    return hashes


def _checksums(data: bytes | memoryview) -> int:
    """Two CRCs of different polynomials make 64 bits, at many gigabytes a second."""
    return int(crc32c(data) << 32 | zlib_ng.crc32(data))
