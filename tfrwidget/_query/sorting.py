"""The order of the records by a single value, or by the length of a list."""

import mmap
import tempfile
import weakref
from array import array
from enum import StrEnum

import numpy as np

from .._base.arrays import Array
from .._protos.batch import BYTES, FLOAT, INT, KINDLESS, Batch
from .._protos.parsed import Key
from .._protos.spans import Spans
from .evaluation import Filter

_CHUNK = 1 << 20
_BELOW_FLOAT64 = (1 << 11) - 1
"""The low bits of an int64 that a float64 may lack."""


class SortBy(StrEnum):
    NUMBER = "number"
    TEXT = "text"
    LENGTH = "length"
    """The number of values, or of steps."""
    SIZE = "size"
    """The length of a single bytes value."""


class SortKeys:
    """An accumulator that keeps one int64 a record, which sorts as the record's value does.

    Missing values and NaN come last in either direction. A record's position is its place among
    the records added, or among those that `query` matches.
    """

    def __init__(self, key: Key, by: str, descending: bool, query: Filter | None) -> None:
        self._key, self._by, self._descending, self._query = key, SortBy(by), descending, query
        self._keys = array("q")
        self._kinds = array("B")
        """Whether each key is an INT, stands for a FLOAT, or is null: KINDLESS."""
        self._texts = _Texts() if self._by is SortBy.TEXT else None
        self._last_addresses = np.empty(0, np.int64)

    @property
    def names(self) -> frozenset[str]:
        return frozenset([self._key.name, *(self._query.names if self._query else ())])

    def add(self, batch: Batch) -> None:
        keep = self._query.matches(batch) if self._query else slice(None)
        addresses, last = batch.addresses[keep], self._last_addresses
        for kept, found in zip((self._keys, self._kinds), self._keys_of(batch), strict=True):
            new = found[keep]
            if len(addresses) and len(last) and addresses[0] < last[-1]:
                # A block's irregular records come in a second batch, and belong among the first's.
                new = np.concatenate([kept[-len(last) :], new])
                new = new[np.argsort(np.concatenate([last, addresses]))]
                del kept[-len(last) :]
            kept.frombytes(new.tobytes())
        self._last_addresses = addresses

    def _keys_of(self, batch: Batch) -> tuple[Array, Array]:
        keys, kinds = np.zeros(len(batch), np.int64), np.full(len(batch), KINDLESS, np.uint8)

        def put(rows: Array, values: Array, kind: int | Array = INT) -> None:
            keys[rows], kinds[rows] = values, kind

        if not (lists := batch.columns.get(self._key)):
            return keys, kinds
        if self._by is SortBy.LENGTH and lists.steps is not None:
            put(lists.rows, lists.steps)
        elif self._by is SortBy.LENGTH:
            put(lists.rows, lists.counts, np.where(lists.kinds == KINDLESS, KINDLESS, INT))
        elif self._by is SortBy.SIZE:
            put(lists.value_rows(BYTES), lists.strings.lengths)
        elif self._texts:
            # Until all are in, a text's key is its place in `_texts`.
            put(lists.value_rows(BYTES), self._texts.add(lists.strings))
        else:
            put(lists.value_rows(INT), lists.ints)
            float_kinds = np.where(np.isnan(lists.floats), KINDLESS, FLOAT)
            put(lists.value_rows(FLOAT), _float_order(lists.floats), float_kinds)
        return keys, kinds

    def order(self) -> Array:
        """Positions in sorted order; ties stay in record order. The keys are used up."""
        keys, kinds = np.frombuffer(self._keys, np.int64), np.frombuffer(self._kinds, np.uint8)
        is_null = kinds == KINDLESS
        if is_null.all():
            return np.arange(len(keys))
        if self._texts:
            keys[:] = self._texts.ranks()[keys]
        keys[is_null] = keys[is_null.argmin()]
        tie_breaks: list[Array] = []
        if INT in kinds and FLOAT in kinds:
            keys[is_null], is_int = 0, kinds == INT
            tie_breaks.append(np.zeros(len(keys), np.int16))
            tie_breaks[0][is_int] = _rounding_errors(keys[is_int])
            keys[is_int] = _float_order(keys[is_int])
        for column in (keys, *tie_breaks) if self._descending else ():
            np.invert(column, out=column)
        if tie_breaks or not _sort_in_place(keys, is_null):
            return np.lexsort((*tie_breaks, keys, is_null))
        return keys


class _Texts:
    """Whole texts to be ranked. They wait in a temporary file, since they may not fit in memory."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._offsets = array("q", [0])

    def add(self, strings: Spans) -> Array:
        """Gives their places among all the texts."""
        first, end = len(self._offsets) - 1, self._offsets[-1]
        self._file.seek(end)
        self._file.write(strings.joined().data)
        self._offsets.frombytes((end + np.cumsum(strings.lengths, dtype=np.int64)).tobytes())
        return first + np.arange(len(strings))

    def ranks(self) -> Array:
        """For each place, a number that sorts as its text does. The texts are used up."""
        import pyarrow as pa
        import pyarrow.compute as pc

        offsets, self._offsets = self._offsets, array("q", [0])
        with self._file as file:
            file.write(b"\0")  # An empty file cannot be mapped.
            file.flush()
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        texts = pa.Array.from_buffers(pa.large_binary(), len(offsets) - 1, buffers)
        return np.asarray(pc.rank(texts, tiebreaker="dense")).astype(np.int64)


def _sort_in_place(keys: Array, is_null: Array) -> bool:
    """Replaces the keys with their order, if a key and a position fit one int64 together."""
    starts, low = range(0, len(keys), _CHUNK), int(keys.min())
    bits_used = 0
    for start in starts:
        bits_used |= int(np.bitwise_or.reduce(keys[start : start + _CHUNK] ^ low))
    spare = (bits_used & -bits_used).bit_length() - 1 if bits_used else 0
    null, position_bits = (int(keys.max()) - low >> spare) + 1, len(keys).bit_length()
    if null.bit_length() + position_bits > 63:
        return False
    for start in starts:
        chunk = keys[start : start + _CHUNK]
        ranks = np.where(is_null[start : start + _CHUNK], null, (chunk >> spare) - (low >> spare))
        chunk[:] = (ranks << position_bits) + np.arange(start, start + len(chunk))
    keys.sort()
    keys &= (1 << position_bits) - 1
    return True


def _float_order(values: Array) -> Array:
    """Int64s that sort as these numbers do as float64."""
    with np.errstate(invalid="ignore"):
        bits = np.abs(values.astype(np.float64)).view(np.int64)
    return np.where(values < 0, -bits, bits)


def _rounding_errors(ints: Array) -> Array:
    """How far each int64 lies above the float64 that is nearest to it."""
    high = (ints & ~_BELOW_FLOAT64).astype(np.float64)
    return np.asarray(high - ints.astype(np.float64) + (ints & _BELOW_FLOAT64))
