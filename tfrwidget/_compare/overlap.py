"""The records and pictures that both sides hold, and those that one side repeats."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array, distinct
from .._base.job import TaskSteps
from .._faults.catalogue.comparison import SharedContent
from .._stats.fingerprints import Hashes, Shared, shared
from .side import Side
from .significance import sharing_pvalue

_FEWEST_INDEPENDENT = 30


@dataclass(frozen=True)
class Overlap:
    """What two sides have in common, of their records or of one feature's pictures."""

    is_of_pictures: bool
    shared: Shared
    counts: tuple[int, int]
    """Each side's records that the other has too."""
    pvalue: float
    has_repeats: bool
    """Whether either side holds something twice."""
    inflation: tuple[float, float]
    """Each side's records for every distinct one, not counting what the other side has too."""

    def effective_count(self, side: int, count: float, total: int) -> float:
        """How many of `count` of the side's `total` records are independent, and not copies."""
        independent = count / (1 + (self.inflation[side] - 1) * count / total)
        return max(independent, min(count, _FEWEST_INDEPENDENT))

    def fault(self, names: Sequence[str], totals: Sequence[int]) -> SharedContent:
        is_estimate, addresses = self.shared.scale > 1, self.shared.left
        return SharedContent(
            names, self.counts, totals, self.is_of_pictures, is_estimate, addresses=addresses
        )


def overlap(left: Hashes, right: Hashes, *, is_of_pictures: bool = False) -> TaskSteps[Overlap]:
    scale = max(left.scale, right.scale)
    left, right = (
        side if side.scale == scale else side.where(side.hashes % np.uint64(scale) == 0)
        for side in (left, right)
    )
    ordered = []
    for side in (left, right):
        yield None
        ordered.append(np.sort(side.hashes))
    yield None
    both = np.sort(np.concatenate(ordered), kind="stable")
    twice = distinct(both[1:][both[1:] == both[:-1]])
    yield None
    copies = np.array(
        [np.searchsorted(s, twice, "right") - np.searchsorted(s, twice) for s in ordered]
    )
    is_on_both = copies.all(0)
    spare = np.maximum(copies[:, ~is_on_both] - 1, 0).sum(1)
    first, second = (len(s) / max(1, len(s) - n) for s, n in zip(ordered, spare, strict=True))
    nothing: Array = np.empty(0, np.int64)
    if not is_on_both.any():
        return Overlap(
            is_of_pictures, Shared(nothing, nothing, 0, scale), (0, 0), 1, False, (first, second)
        )
    pvalue = sharing_pvalue(int(is_on_both.sum()), copies.sum(0), len(left) / len(both))
    yield None
    common = shared(left, right)
    counts = len(common.left) * scale, len(common.right) * scale
    return Overlap(
        is_of_pictures, common, counts, pvalue, bool((copies > 1).any()), (first, second)
    )


def picture_overlaps(sides: Sequence[Side]) -> Iterator[TaskSteps[Overlap]]:
    """Feature by feature; or, if the sides name their pictures differently, all together."""
    left, right = (side.fingerprints.pictures for side in sides)
    for key in sorted(left.keys() & right.keys()):
        yield overlap(left[key], right[key], is_of_pictures=True)
    if left and right and not left.keys() & right.keys():
        pooled = Hashes(), Hashes()
        for pool, features in zip(pooled, (left, right), strict=True):
            for hashes in features.values():
                pool.merge(hashes)
        yield overlap(*pooled, is_of_pictures=True)
