"""Values taken from sampled records. Each stays tied to its record, the unit of every test."""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._protos.parsed import object_array
from .._protos.spans import offsets, owners_of
from .._stats.numbers import Numbers

MOST_VALUES = 1 << 15


class CategoryCounts(NamedTuple):
    values: Array
    counts: Array

    @classmethod
    def of(cls, values: Array) -> "CategoryCounts":
        if values.dtype == object:
            return cls.of_counts(Counter(values.tolist()))
        return cls(*np.unique(values, return_counts=True))

    @classmethod
    def of_counts(cls, counts: dict[bytes, int]) -> "CategoryCounts":
        return cls(object_array(counts), np.fromiter(counts.values(), np.int64))

    @classmethod
    def of_numbers(cls, numbers: Numbers) -> "CategoryCounts | None":
        """None if the scan could not count every distinct value."""
        if not numbers.is_exact or numbers.infinite:
            return None
        if numbers.nan:
            return cls(np.append(numbers.values, np.nan), np.append(numbers.counts, numbers.nan))
        return cls(numbers.values, numbers.counts)


def side_by_side(first: CategoryCounts, second: CategoryCounts) -> tuple[Array, Array]:
    """The distinct values, ascending with NaN last, and a row of their counts for each side."""
    if len(first.values) == len(second.values) == 1 and first.values[0] == second.values[0]:
        return first.values, np.array([first.counts, second.counts], np.float64)
    values, places = np.unique(np.concatenate([first.values, second.values]), return_inverse=True)
    table = np.zeros((2, len(values)))
    table[0, places[: len(first.values)]] = first.counts
    table[1, places[len(first.values) :]] = second.counts
    return values, table


def spread(count: int, most: int) -> Array | slice:
    """Up to `most` positions, ascending. At random, since even steps would hit one channel."""
    if count <= most:
        return slice(None)
    return np.sort(np.random.default_rng(0).integers(0, count, most))


@dataclass(frozen=True)
class Draw:
    values: Array
    owners: Array
    """The records that have any of the values, by place in the sample."""
    counts: Array

    @classmethod
    def of(cls, values: Array, owners: Array, counts: Array | None = None) -> "Draw":
        if counts is None:
            return cls(values, owners, np.ones(len(owners), np.int64))
        return cls(values, owners[counts > 0], counts[counts > 0])

    @classmethod
    def joined(cls, draws: list["Draw"]) -> "Draw":
        if not (draws := [draw for draw in draws if len(draw.owners)]):
            return cls.of(np.empty(0, np.int64), np.empty(0, np.int64))
        if len(draws) == 1:
            return draws[0]
        parts = zip(*((draw.values, draw.owners, draw.counts) for draw in draws), strict=True)
        return cls(*map(np.concatenate, parts))

    @property
    def is_single(self) -> bool:
        return len(self.values) == len(self.owners)

    def per_record(self, amounts: Array) -> Array:
        """Sums of an amount that each value has."""
        return np.add.reduceat(amounts, offsets(self.counts)[:-1]) if len(amounts) else amounts

    def where(self, is_kept: Array) -> "Draw":
        return Draw.of(self.values[is_kept], self.owners, self.per_record(is_kept.astype(np.int64)))

    def value_counts(self) -> CategoryCounts:
        return CategoryCounts.of(self.values[spread(len(self.values), MOST_VALUES)])

    def one_each(self) -> Array:
        places = np.random.default_rng(0).random(len(self.counts)) * self.counts
        return self.values.take(offsets(self.counts)[:-1] + places.astype(np.int64))

    def moments(self) -> tuple[Array, Array]:
        """Each record's mean and variance, over its finite values."""
        is_finite = np.isfinite(self.values)
        values = np.where(is_finite, self.values, 0).astype(np.float64)
        counts = np.maximum(1, self.per_record(is_finite.astype(np.int64)))
        with np.errstate(all="ignore"):
            means = self.per_record(values) / counts
            values -= np.repeat(means, self.counts)
            return means, self.per_record(values * values * is_finite) / counts

    def holders(self, wanted: Array) -> Array:
        """How many records hold each of these values, which ascend."""
        places = np.searchsorted(wanted, self.values).clip(0, len(wanted) - 1)
        found = wanted[places]
        is_held = (found == self.values) | ((found != found) & (self.values != self.values))
        pairs = np.unique(owners_of(self.counts)[is_held] * len(wanted) + places[is_held])
        return np.bincount(pairs % len(wanted), minlength=len(wanted))
