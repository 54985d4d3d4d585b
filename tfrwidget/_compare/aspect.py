"""One respect in which a feature can differ, such as its length or its values, and its tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._faults.catalogue.comparison import Topic
from . import significance
from .draws import CategoryCounts, Draw, side_by_side
from .side import SideSample

EffectiveCount = Callable[[int, float], float]
"""Given a side and a number of its records: how many are independent, and not copies."""

_COMMON = 5


@dataclass(frozen=True, eq=False)
class Aspect:
    """The distribution of one property of a feature on each side.

    `draw` takes the property's values from a side's sample. `values` lists the distinct ones, and
    `table` has a row of their counts for each side.
    """

    topic: Topic
    noun: str
    sides: Sequence[SideSample]
    draw: Callable[[SideSample], Draw]
    exact: Sequence[CategoryCounts | None] = (None, None)
    """Over every record scanned, where the scan could count that."""
    is_single: bool | None = None
    """Whether a record has one value at most. None leaves that to the sample."""
    is_ordered: bool = True
    has_classes: bool = False
    """Whether a value that one side lacks is worth naming."""
    name_of: Callable[[Any], str | None] = lambda _: None

    @cached_property
    def draws(self) -> list[Draw]:
        return [self.draw(side) for side in self.sides]

    @property
    def is_exact(self) -> bool:
        return all(counts is not None for counts in self.exact)

    @cached_property
    def _counted(self) -> tuple[Array, Array]:
        exact = [counts for counts in self.exact if counts is not None]
        return side_by_side(
            *(exact if self.is_exact else [draw.value_counts() for draw in self.draws])
        )

    @property
    def values(self) -> Array:
        return self._counted[0]

    @property
    def table(self) -> Array:
        return self._counted[1]

    @cached_property
    def is_on_both(self) -> bool:
        return bool(self.table.any(1).all())

    @cached_property
    def constants(self) -> list[Any]:
        """Each side's only value, or None if it has several."""
        return [
            self.values[row > 0][0] if np.count_nonzero(row) == 1 else None for row in self.table
        ]

    @cached_property
    def distance(self) -> float:
        """From 0 for the same distribution to 1 for no overlap."""
        if len(self.values) < 2 or not self.is_on_both:
            return 0.0
        if self.is_ordered:
            return significance.kolmogorov_distance(self.table)
        return significance.variation_distance(self._common)

    @property
    def effect(self) -> float:
        """The distance, less what many small classes add to it by chance."""
        if self.is_ordered or not self.distance:
            return self.distance
        return self.distance - significance.variation_by_chance(self._common)

    @cached_property
    def _common(self) -> Array:
        """Rare values count as one, or any two sets of ids would be as far apart as can be."""
        if len(self.values) <= _COMMON:
            return self.table
        is_common = self.table.sum(0) >= _COMMON
        return np.column_stack([self.table[:, is_common], self.table[:, ~is_common].sum(1)])

    @cached_property
    def counts_records(self) -> bool:
        if self.is_single is None or not self.is_exact:
            return all(draw.is_single for draw in self.draws)
        return self.is_single

    @property
    def records(self) -> Array:
        """How many of each side the tests rest on."""
        if self.counts_records:
            return np.asarray(self.table.sum(1))
        return np.array([len(draw.owners) for draw in self.draws])

    def pvalue(self, effective: EffectiveCount) -> float:
        """The probability of so large a distance between sides that are alike.

        Values within a record are not independent, so a record is first made one number.
        """
        if not self.records.all():
            return 1.0
        weights = np.array(
            [[effective(side, n) / n] for side, n in enumerate(self.records.tolist())]
        )
        test = significance.ks_pvalue if self.is_ordered else significance.class_mix_pvalue
        if self.counts_records:
            return test(self.table * weights)
        pvalues = [test(_table([draw.one_each() for draw in self.draws]) * weights)]
        if self.values.dtype != object:
            for moment in zip(*(draw.moments() for draw in self.draws), strict=True):
                pvalues.append(significance.ks_pvalue(_table(moment) * weights))
        return min(1.0, min(pvalues) * len(pvalues))

    def only_on(self, side: int) -> Array:
        """The columns of the classes, or of NaN and the infinities, that the other side lacks."""
        is_alone = (self.table[side] > 0) & (self.table[1 - side] == 0)
        if not (self.has_classes and self.is_exact):
            is_float = self.values.dtype.kind == "f"
            is_alone &= is_float and ~np.isfinite(self.values)
        return np.flatnonzero(is_alone & self.is_on_both)

    def one_sided_pvalues(self, side: int, effective: EffectiveCount) -> Array:
        """A p-value for each of `only_on(side)`, corrected for the number of values."""
        columns, records = self.only_on(side), self.records.tolist()
        if not len(columns) or not all(records):
            return np.ones(len(columns))
        if self.counts_records:
            holders = self.table[side, columns]
        else:
            mine, theirs = (self.draws[at].holders(self.values[columns]) for at in (side, 1 - side))
            holders = mine * (theirs == 0)
        size, other_size = effective(side, records[side]), effective(1 - side, records[1 - side])
        pvalues = significance.fisher_pvalue(holders * size / records[side], size, other_size)
        return np.asarray(pvalues * 2 * (len(self.values) if self.has_classes else 3))

    def examples(self, side: int) -> Array:
        """Places in the sample: first the records whose values most belong to this side."""
        draw = self.draws[side]
        if not len(draw.owners) or not self.distance:
            return draw.owners
        mine, theirs = significance.shares(self.table)[[side, 1 - side]]
        if self.is_ordered:
            gaps = np.cumsum(mine - theirs)
            cut = int(np.abs(gaps).argmax())
            mine, theirs = np.zeros((2, len(gaps)))
            (mine if gaps[cut] > 0 else theirs)[: cut + 1] = 1
            (theirs if gaps[cut] > 0 else mine)[cut + 1 :] = 1
        leaning = (mine > theirs) + 2.0 * (theirs == 0)
        places = np.searchsorted(self.values, draw.values).clip(0, len(self.values) - 1)
        scores = draw.per_record(leaning[places]) / draw.counts
        return draw.owners.take(np.argsort(-scores, kind="stable"))


def _table(values: Sequence[Array]) -> Array:
    return side_by_side(*map(CategoryCounts.of, values))[1]
