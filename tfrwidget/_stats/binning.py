"""Histograms: on grids of powers of two, which merge exactly, or on edges that are given."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Array

_BINS = 64


class Histogram(NamedTuple):
    """Bin i covers from `(first + i) * 2**exponent` up to the next. Such grids nest."""

    exponent: int
    first: int
    counts: Array

    @classmethod
    def of(cls, values: Array, counts: Array) -> "Histogram":
        """Of finite, ascending values, each of which occurs so many times."""
        low, high = values[0].item(), values[-1].item()
        exponent = _finest_exponent(low, high)
        first, last = _bin_of(low, exponent), _bin_of(high, exponent)
        if isinstance(low, float):
            inner = np.ldexp(np.arange(first + 1.0, last + 1), exponent)
        else:
            inner = np.array([n << exponent for n in range(first + 1, last + 1)], values.dtype)
        cuts = np.zeros(len(inner) + 1, np.int64)
        cuts[1:] = values.searchsorted(inner)
        sums = np.add.reduceat(counts, cuts)
        sums[:-1][cuts[:-1] == cuts[1:]] = 0  # For an empty bin, reduceat gives the next item.
        return cls(exponent, first, sums)

    @property
    def edges(self) -> Array:
        with np.errstate(over="ignore"):
            return np.asarray(
                np.ldexp(self.first + np.arange(len(self.counts) + 1.0), self.exponent)
            )

    def coarsened(self, most_bins: int) -> "Histogram":
        """On the finest grid that has at most this many bins, which must be two or more."""
        shift, last = 0, self.first + len(self.counts) - 1
        while (last >> shift) - (self.first >> shift) >= most_bins:
            shift += 1
        return self.on_grid(self.exponent + shift)

    def merged(self, other: "Histogram", low: np.generic, high: np.generic) -> "Histogram":
        """`low` and `high` are the extremes of both together."""
        exponent = max(self.exponent, other.exponent, _finest_exponent(low.item(), high.item()))
        one, two = parts = self.on_grid(exponent), other.on_grid(exponent)
        if one.first == two.first and len(one.counts) == len(two.counts):
            return Histogram(exponent, one.first, one.counts + two.counts)
        first = min(part.first for part in parts)
        counts = np.zeros(max(part.first + len(part.counts) for part in parts) - first, np.int64)
        for part in parts:
            counts[part.first - first :][: len(part.counts)] += part.counts
        return Histogram(exponent, first, counts)

    def on_grid(self, exponent: int) -> "Histogram":
        """The same counts on a grid that is as coarse or coarser."""
        if not (shift := min(62, exponent - self.exponent)):
            return self
        bins = self.first + np.arange(len(self.counts)) >> shift
        counts = np.bincount(bins - bins[0], self.counts).astype(np.int64)
        return Histogram(exponent, int(bins[0]), counts)


def _bin_of(value: Any, exponent: int) -> int:
    if isinstance(value, int) and exponent >= 0:
        return value >> exponent
    return math.floor(math.ldexp(value, -exponent)) or -int(value < 0)


def _finest_exponent(low: float, high: float) -> int:
    """Of the grid that fits this range in _BINS bins, with edges that a float64 holds."""
    exponent = math.frexp(max(abs(low), abs(high), 1e-290))[1] - 50
    if half_span := high / 2 - low / 2:
        exponent = max(exponent, math.frexp(half_span / _BINS)[1] - 1)
    if isinstance(low, int) and isinstance(high, int):
        exponent = max(exponent, 0)
    while _bin_of(high, exponent) - _bin_of(low, exponent) >= _BINS:
        exponent += 1
    return exponent


def bin_counts(values: Array, edges: Array, weights: Array | None = None) -> Array:
    """How many values, or how much weight, lies between each two edges. Outliers join the ends."""
    return np.bincount(np.searchsorted(edges[1:-1], values, "right"), weights, len(edges) - 1)


def trimmed(counts: Array, edges: Array) -> tuple[Array, Array]:
    """A histogram without its empty ends."""
    filled = np.flatnonzero(counts)
    first, stop = (filled[0], filled[-1] + 1) if len(filled) else (0, 0)
    return counts[first:stop].copy(), edges[first : stop + 1].copy()
