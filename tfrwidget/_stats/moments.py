"""Summaries of decoded values: pooled, and for each position along a short last axis."""

import numpy as np

from .._base.arrays import Array
from .._protos.parsed import object_array
from .numbers import Numbers, centred, count_distinct
from .quantiles import Quantiles


class Moments:
    """Count, extremes, mean, spread and quantiles of each table column's finite values."""

    def __init__(self, width: int) -> None:
        self.count: Array = np.zeros(width, np.int64)
        self.min: Array = np.full(width, np.inf)
        self.max: Array = np.full(width, -np.inf)
        self.origin: Array = np.zeros(width)
        self.offset: Array = np.zeros(width)
        """The mean, less `origin`: see `centred`."""
        self.squares: Array = np.zeros(width)
        self.quantiles: Array = object_array(Quantiles() for _ in range(width))

    @classmethod
    def of(cls, table: Array, wanted: Array | None) -> "Moments":
        found = cls(table.shape[1])
        # NumPy reduces a short last axis's columns many times faster once each is contiguous.
        for at, column in enumerate(np.ascontiguousarray(table.T)):
            values = column if wanted is None else column[wanted[:, at]]
            values, counts = _finite(*count_distinct(values)) if len(values) else (values, values)
            if len(values):
                found.count[at], weights = counts.sum(), counts.astype(np.float64)
                found.min[at], found.max[at] = values[0], values[-1]
                found.quantiles[at].add_counted(values, counts)
                with np.errstate(over="ignore", invalid="ignore"):
                    found.origin[at], wide = centred(values)
                    found.offset[at] = np.einsum("i,i", wide, weights) / found.count[at]
                    wide -= found.offset[at]
                    found.squares[at] = np.einsum("i,i,i", wide, wide, weights)
        return found

    @property
    def mean(self) -> Array:
        return np.asarray(self.origin + self.offset)

    @property
    def std(self) -> Array:
        return np.sqrt(self.squares / np.maximum(self.count, 1))

    @property
    def quantile_error(self) -> float:
        """The most by which a quantile's rank is off in any column, as a share of its values."""
        return float(max(each.error for each in self.quantiles))

    def quantiles_at(self, shares: Array) -> Array:
        """With the columns along a last axis."""
        return np.stack([each.at(shares) for each in self.quantiles], axis=-1)

    def columns(self, which: list[int]) -> "Moments":
        chosen = Moments(len(which))
        vars(chosen).update({name: array[which] for name, array in vars(self).items()})
        return chosen

    def merge(self, other: "Moments") -> None:
        self.origin = np.where(self.count, self.origin, other.origin)
        total = self.count + other.count
        gap = (other.origin - self.origin) + (other.offset - self.offset)
        share = other.count / np.maximum(total, 1)
        with np.errstate(over="ignore", invalid="ignore"):
            self.squares = self.squares + other.squares + gap * share * self.count * gap
            self.offset = self.offset + gap * share
        self.count = total
        self.min, self.max = np.minimum(self.min, other.min), np.maximum(self.max, other.max)
        for mine, theirs in zip(self.quantiles, other.quantiles, strict=True):
            mine.merge(theirs)


def _finite(values: Array, counts: Array) -> tuple[Array, Array]:
    if np.isfinite(values[[0, -1]]).all():
        return values, counts
    return values[np.isfinite(values)], counts[np.isfinite(values)]


class Summary:
    """Pooled Numbers and Quantiles, and Moments for each width that the last axis has had."""

    def __init__(self) -> None:
        self.numbers = Numbers()
        self.quantiles = Quantiles()
        self.by_width: dict[int, Moments] = {}

    @property
    def size(self) -> int:
        return self.numbers.count + self.numbers.nan + self.numbers.infinite

    def add(self, values: Array, width: int, wanted: Array | None = None) -> None:
        """`values` and `wanted` are flat. With a `width`, they are rows of that many."""
        if len(pooled := values if wanted is None else values[wanted]):
            counted = count_distinct(pooled)
            self.numbers.add_counted(*counted)
            self.quantiles.add_counted(*_finite(*counted))
        if width:
            chosen = None if wanted is None else wanted.reshape(-1, width)
            self._merge_moments(width, Moments.of(values.reshape(-1, width), chosen))

    def merge(self, other: "Summary") -> None:
        self.numbers.merge(other.numbers)
        self.quantiles.merge(other.quantiles)
        for width, moments in other.by_width.items():
            self._merge_moments(width, moments)

    def channels(self) -> Moments | None:
        """Of pictures. Grey ones among coloured count in each colour, as if decoded to RGB."""
        if len(self.by_width) < 2 or max(self.by_width) > 4:
            return self.dimensions()
        width = 3 if max(self.by_width) > 2 else 1
        merged = Moments(width)
        for channels, moments in self.by_width.items():
            merged.merge(moments.columns([0, 1, 2] if channels > 2 else [0] * width))
        return merged

    def dimensions(self) -> Moments | None:
        """None unless every value has the same last axis."""
        return next(iter(self.by_width.values())) if len(self.by_width) == 1 else None

    def _merge_moments(self, width: int, moments: Moments) -> None:
        self.by_width.setdefault(width, Moments(width)).merge(moments)
