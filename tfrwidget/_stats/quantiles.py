"""Quantiles of any amount of numbers in bounded memory, with a known bound on their error."""

from typing import Self

import numpy as np

from .._base.arrays import Array

USUAL_SHARES = np.array([0.01, 0.5, 0.99])
"""Robot policies scale actions by the first and the last."""
EXACT_VALUES = 16_384
_THINNED_VALUES = 4096
_Weighted = tuple[Array, Array]
"""Ascending numbers, and how many values each stands for."""


class Quantiles:
    """Exact up to EXACT_VALUES distinct numbers.

    A level that outgrows that is thinned to evenly spaced ranks, and joins the next level. A
    number is thus thinned once a level, and there are few levels: 8 for a billion numbers.
    """

    def __init__(self) -> None:
        self.count = 0
        self._levels: dict[int, _Weighted] = {}
        self._ranks_off = 0.0
        self._low, self._high = np.inf, -np.inf

    @property
    def error(self) -> float:
        """The most by which the rank of a quantile is off, as a share of all values."""
        return self._ranks_off / max(1, self.count)

    def add_counted(self, values: Array, counts: Array) -> None:
        """Finite, ascending numbers, each of which occurs so many times."""
        if len(values):
            self.count += int(counts.sum())
            self._low = min(self._low, float(values[0]))
            self._high = max(self._high, float(values[-1]))
            self._put(0, (values, counts))

    def merge(self, other: Self) -> None:
        self.count += other.count
        self._ranks_off += other._ranks_off
        self._low, self._high = min(self._low, other._low), max(self._high, other._high)
        for level, weighted in other._levels.items():
            self._put(level, weighted)

    def at(self, shares: Array) -> Array:
        """As `numpy.quantile` gives them, or NaN if there are no numbers."""
        if not self.count:
            return np.full(shares.shape, np.nan)
        values, weights = _joined(*self._levels.values())
        ranks, ends = shares * (self.count - 1), np.cumsum(weights)
        below, above = (
            values.take(np.searchsorted(ends, rank, "right"), mode="clip").astype(np.float64)
            for rank in (np.floor(ranks), np.ceil(ranks))
        )
        between = below * (1 - ranks % 1) + above * (ranks % 1)
        found = np.where(below == above, below, between)
        return np.select([shares == 0, shares == 1], [self._low, self._high], found)

    def _put(self, level: int, weighted: _Weighted) -> None:
        if level in self._levels and len(weighted[0]) <= EXACT_VALUES:
            weighted = _joined(self._levels.pop(level), weighted)
        values, weights = weighted
        if len(values) <= EXACT_VALUES:
            self._levels[level] = weighted
            return
        ends = np.cumsum(weights)
        each = ends[-1] / _THINNED_VALUES
        self._ranks_off += each / 2 + 1
        middles = values[np.searchsorted(ends, (np.arange(_THINNED_VALUES) + 0.5) * each)]
        self._put(level + 1, (middles, np.full(_THINNED_VALUES, each)))


def _joined(*parts: _Weighted) -> _Weighted:
    values, weights = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(values, kind="stable")
    values = values[order]
    starts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    return values[starts], np.add.reduceat(weights[order], starts)
