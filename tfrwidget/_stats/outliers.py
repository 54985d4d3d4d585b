"""The records whose score stands apart from the others', found in bounded memory."""

from typing import NamedTuple, Self

import numpy as np

from .._base.arrays import Array, splitmix64

KEPT = 5000
FEWEST_RECORDS = 5
_GAP = 1.5
_BEYOND_DOUBT = 3
_ROW = np.dtype(
    [("address", "i8"), ("score", "f8"), ("baseline", "f8"), ("step", "i8"), ("value", "f8")]
)


class Outliers(NamedTuple):
    """`rows` have the fields of `Scores.add`, in the order of their records."""

    rows: Array
    others: Array
    """A sample of the rest."""
    is_cut: bool
    """Whether there may be more than were kept."""


class Scores:
    """Keeps the highest scores and a random sample of all. Neither depends on the order."""

    def __init__(self) -> None:
        self.count = 0
        self._parts: list[Array] = []
        self._held = 0

    def add(
        self, addresses: Array, score: Array, baseline: Array, step: Array | int, value: Array
    ) -> None:
        """Other records' scores are held against `baseline`. `step` and `value` are only kept."""
        rows = np.empty(len(addresses), _ROW)
        for name, column in zip(
            _ROW.names or (), (addresses, score, baseline, step, value), strict=True
        ):
            rows[name] = column
        self._take([rows], len(rows))

    def merge(self, other: Self) -> None:
        self._take(other._parts, other.count)

    def outliers(self, factor: float, least: float = 0) -> Outliers | None:
        """The scores that are at least `factor` times the upper quartile of the baselines.

        The factor grows where the baselines vary much. The lowest outlier must also be well above
        the next score, so that the tail of a distribution is not taken for a fault.
        """
        if self.count < FEWEST_RECORDS:
            return None
        rows = np.concatenate(self._parts)
        sample, highest = rows[_drawn(rows)], rows[_highest(rows)]
        baselines = sample["baseline"]
        if not (upper := float(np.quantile(baselines, 0.75, method="lower"))):
            return None
        lower = float(np.quantile(baselines[baselines > 0], 0.25, method="higher"))
        fence = max(least, upper * max(factor, (upper / lower) * (upper / lower)))
        scores = highest["score"]
        is_apart = scores / _GAP >= np.append(scores[:1], scores[:-1])
        begins = np.flatnonzero((scores >= fence) & (is_apart | (scores >= _BEYOND_DOUBT * fence)))
        if not len(begins):
            return None
        found = np.sort(highest[begins[0] :], order="address")
        others = sample[sample["score"] < scores[begins[0]]]
        return Outliers(found, others, len(found) == KEPT) if len(others) else None

    def _take(self, parts: list[Array], count: int) -> None:
        self.count += count
        self._parts += parts
        self._held += sum(map(len, parts))
        if self._held > 3 * KEPT:
            rows = np.concatenate(self._parts)
            self._parts = [rows[np.union1d(_drawn(rows), _highest(rows))]]
            self._held = len(self._parts[0])


def _drawn(rows: Array) -> Array:
    return np.argsort(splitmix64(rows["address"]))[:KEPT]


def _highest(rows: Array) -> Array:
    """Ascending. Of equal scores, the earlier records are kept."""
    return np.lexsort((-rows["address"], rows["score"]))[-KEPT:]
