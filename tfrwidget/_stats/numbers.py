"""A mergeable summary of numbers."""

import math
from typing import Any, Self

import numpy as np

from .._base.arrays import Array
from .binning import Histogram

_LARGE_INTEGER = 2.0**40
_VALUES_COUNTED = 1024
_DENSE_RANGE = 1 << 17
_MANY = 1 << 15
_CHUNK = 1 << 21


def centred(values: Array) -> tuple[float, Array]:
    """An origin, and the values less that as float64. Large integers keep their differences."""
    is_large = values.dtype.kind in "iu" and abs(origin := float(values[0])) > _LARGE_INTEGER
    if not is_large:
        return 0.0, values.astype(np.float64)
    low_bits = values & values.dtype.type(0x7FF)
    return origin, (values - low_bits).astype(np.float64) - origin + low_bits


class Numbers:
    """The count, extremes, mean, deviation, histogram and commonest values of some numbers.

    `count` and the moments cover the finite values. All is exact but `values`, once trimmed.
    """

    def __init__(self) -> None:
        self.count = self.zeros = self.nan = self.infinite = 0
        self.min: Any = None
        self.max: Any = None
        self.histogram: Histogram | None = None
        self.values: Array = np.empty(0, np.int8)
        """The distinct values, ascending; or some of the commonest, if not `is_exact`."""
        self.counts: Array = np.empty(0, np.int64)
        self.is_exact = True
        self._capacity = _VALUES_COUNTED
        self._origin = self._offset = 0.0
        """The mean is their sum, which one float cannot hold closely enough for large integers."""
        self._squares = 0.0

    @property
    def mean(self) -> float:
        return self._origin + self._offset

    @property
    def std(self) -> float:
        return math.sqrt(self._squares / self.count) if self.count else math.nan

    @property
    def is_whole(self) -> bool:
        return self.values.dtype.kind != "f"

    def top(self, number: int) -> list[tuple[Any, int]]:
        order = np.argsort(-self.counts, kind="stable")[:number]
        return list(zip(self.values[order], self.counts[order].tolist(), strict=True))

    def add(self, values: Array) -> None:
        values = values.ravel()
        for start in range(0, len(values), _CHUNK):
            self.add_counted(*count_distinct(values[start : start + _CHUNK]))

    def add_repeated(self, value: int, times: int) -> None:
        if len(self.values) == 1 and self.values[0] == value and self.histogram and self.is_exact:
            self.count += times
            self.zeros += times * (value == 0)
            self.counts = self.counts + times
            self.histogram = self.histogram._replace(counts=self.counts)
        elif times:
            self.add_counted(np.array([value]), np.array([times]))

    def add_counted(self, values: Array, counts: Array) -> None:
        """What `count_distinct` gives."""
        part = Numbers()
        if values.dtype.kind == "f" and not (
            math.isfinite(values[0]) and math.isfinite(values[-1])
        ):
            part.nan, part.infinite = (int(counts[f(values)].sum()) for f in (np.isnan, np.isinf))
            values, counts = values[np.isfinite(values)], counts[np.isfinite(values)]
        if len(values):
            part.count, part.min, part.max = int(counts.sum()), values[0], values[-1]
            nearest = values[:-1].searchsorted(values.dtype.type(0))
            part.zeros = int(counts[nearest]) if values[nearest] == 0 else 0
            part._origin, wide = centred(values)
            weights = counts.astype(np.float64)
            with np.errstate(over="ignore", invalid="ignore"):
                part._offset = float(np.einsum("i,i", wide, weights) / part.count)
                wide -= part._offset
                part._squares = float(np.einsum("i,i,i", wide, wide, weights))
            part.values, part.counts = values, counts
            part.histogram = Histogram.of(values, counts)
            if part.is_whole:  # Many values a block are ids, and worth counting in full.
                is_dense = int(part.max) - int(part.min) < _DENSE_RANGE and part.count > _MANY
                wanted = _DENSE_RANGE if is_dense else max(_VALUES_COUNTED, part.count // 16)
                part._capacity = min(_DENSE_RANGE, wanted)
            part._trim(max(part._capacity, self._capacity))
        self.merge(part)

    def merge(self, other: Self) -> None:
        self.nan += other.nan
        self.infinite += other.infinite
        if not other.histogram:
            return
        if not self.histogram:
            vars(self).update(vars(other), nan=self.nan, infinite=self.infinite)
            return
        total = self.count + other.count
        gap = (other._origin - self._origin) + (other._offset - self._offset)
        self._squares += other._squares + gap * gap * self.count * other.count / total
        self._offset += gap * other.count / total
        self.count, self.zeros = total, self.zeros + other.zeros
        self.min = min(self.min, other.min, key=lambda value: value.item())
        self.max = max(self.max, other.max, key=lambda value: value.item())
        self._merge_counts(other)
        self.histogram = self.histogram.merged(other.histogram, self.min, self.max)

    def _merge_counts(self, other: Self) -> None:
        self.is_exact &= other.is_exact
        self._capacity = max(self._capacity, other._capacity)
        if len(self.values) == len(other.values) and (self.values == other.values).all():
            self.values = self.values.astype(np.result_type(self.values, other.values), copy=False)
            self.counts = self.counts + other.counts
            return
        is_int64 = self.values.dtype == other.values.dtype == self.min.dtype == np.int64
        span = int(self.max) - int(self.min) if is_int64 else math.inf
        if span < 2 * (len(self.values) + len(other.values)):
            table = np.zeros(int(span) + 1, np.int64)
            table[self.values - self.min] = self.counts
            table[other.values - self.min] += other.counts
            present = (table > 0).nonzero()[0]
            self.values, self.counts = present + self.min, table.take(present)
            self._trim(self._capacity)
            return
        values = np.concatenate([self.values, other.values])
        order = np.argsort(values, kind="stable")
        values, counts = values[order], np.concatenate([self.counts, other.counts])[order]
        starts = _run_starts(values)
        self.values, self.counts = values[starts], np.add.reduceat(counts, starts)
        self._trim(self._capacity)

    def _trim(self, capacity: int) -> None:
        if len(self.values) > capacity:
            kept = commonest(self.counts, capacity)
            self.values, self.counts, self.is_exact = self.values[kept], self.counts[kept], False


def commonest(counts: Array, number: int) -> Array:
    """The ascending positions of up to `number` of the highest counts."""
    repeats = (counts > 1).nonzero()[0]
    if len(repeats) > number:
        return np.sort(repeats[np.argpartition(-counts[repeats], number)[:number]])
    return repeats if len(repeats) else np.arange(min(len(counts), 8))


def _run_starts(ordered: Array) -> Array:
    is_start = np.empty(len(ordered), bool)
    is_start[:1] = True
    np.not_equal(ordered[1:], ordered[:-1], out=is_start[1:])
    return is_start.nonzero()[0]


def count_distinct(values: Array) -> tuple[Array, Array]:
    """The distinct values, ascending, and how often each occurs. There must be some."""
    if values.dtype.kind in "iub" and values.dtype != np.uint64:
        if values.dtype.kind != "u" or not values.dtype.isnative:
            values = values.astype(np.int64, copy=False)
        # Seen as unsigned, the maximum bounds small ids on both sides, in one pass.
        low, high = 0, int(values.view(f"u{values.itemsize}").max())
        if high >= (widest := min(_DENSE_RANGE, 2 * len(values))):
            low, high = int(values.min()), int(values.max())
        if high - low < widest:
            counts = np.zeros(high - low + 1, np.int64)
            np.add.at(counts, values - values.dtype.type(low) if low else values, 1)
            present = (counts > 0).nonzero()[0]
            return present + low, counts[present]
        ordered = np.sort(values.astype(np.promote_types(values.dtype, np.uint32), copy=False))
        return _runs(ordered.astype(np.int64, copy=False))
    return _runs(np.sort(values.astype(np.float32) if values.dtype == np.float16 else values))


def _runs(ordered: Array) -> tuple[Array, Array]:
    starts = _run_starts(ordered)
    if len(starts) == len(ordered):
        return ordered, np.ones(len(starts), np.int64)
    counts = np.empty(len(starts), np.int64)
    np.subtract(starts[1:], starts[:-1], out=counts[:-1])
    counts[-1] = len(ordered) - starts[-1]
    return ordered.take(starts), counts
