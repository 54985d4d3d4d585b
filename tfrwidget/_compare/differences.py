"""Which of a feature's aspects differ by more than chance, and enough to matter."""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._faults.catalogue.comparison import Topic
from .aspect import Aspect, EffectiveCount
from .significance import fisher_pvalue, shares

FALSE_ALARM_RATE = 1e-3
"""The most that all the tests together allow: one comparison in a thousand."""
SMALLEST_EFFECT = 0.1

_FEWEST_RECORDS = {
    Topic.PRESENCE: 1,
    Topic.KIND: 1,
    Topic.FORMAT: 3,
    Topic.LENGTH: 3,
    Topic.SHAPE: 3,
    Topic.SIZE: 3,
}

VaryingFeatures = Mapping[Topic, int] | None
"""By topic, how many features vary within a side. None if both sides surely have one schema."""


class DifferenceKind(Enum):
    CONSTANTS = auto()
    """Each side has one value, and not the other's."""
    ONE_SIDED = auto()
    """One side has values that the other lacks."""
    SHIFT = auto()
    """The distributions differ in another way."""


class Difference(NamedTuple):
    """For a one-sided difference, `columns` of the aspect's table are those only on `side`."""

    aspect: Aspect
    kind: DifferenceKind
    side: int = 0
    columns: Array = np.empty(0, np.int64)


def differences(
    aspects: Sequence[Aspect],
    level: float,
    effective: EffectiveCount,
    varying_features: VaryingFeatures,
) -> list[Difference]:
    """Those whose p-value is under `level`, with differences of form before those of values."""
    varying = [aspect for aspect in aspects if len(aspect.values) > 1 and aspect.is_on_both]
    found = [
        difference
        for aspect in varying
        for difference in _of_aspect(
            aspect, level / (2 * len(varying)), effective, varying_features
        )
    ]
    found.sort(key=lambda each: (each.kind is not DifferenceKind.CONSTANTS, -each.aspect.distance))
    # One cause shows in several aspects: larger pictures are taller, wider and take more bytes.
    firsts: dict[object, Difference] = {}
    for each in found:
        aspect = each.aspect
        firsts.setdefault(
            (aspect.topic, aspect.topic is Topic.VALUES and (each.kind, each.side)), each
        )
    kept = [each for each in firsts.values() if each.aspect.topic is not Topic.SIZE] or [
        *firsts.values()
    ]
    return sorted(
        kept,
        key=lambda each: (each.aspect.topic is Topic.VALUES, each.kind is DifferenceKind.SHIFT),
    )


def _of_aspect(
    aspect: Aspect, level: float, effective: EffectiveCount, varying_features: VaryingFeatures
) -> Iterator[Difference]:
    fixed = [constant is not None for constant in aspect.constants]
    if all(fixed) and _is_schema_change(aspect, level, varying_features):
        yield Difference(aspect, DifferenceKind.CONSTANTS)
        return
    explained = 0.0
    for side in (0, 1):
        columns = aspect.only_on(side)
        if len(columns) and (is_real := aspect.one_sided_pvalues(side, effective) <= level).any():
            yield Difference(aspect, DifferenceKind.ONE_SIDED, side, columns[is_real])
            explained = max(explained, shares(aspect.table)[side, columns[is_real]].sum())
    is_shifted = aspect.effect - explained >= SMALLEST_EFFECT and aspect.pvalue(effective) <= level
    if is_shifted or _breaks_fixed_size(aspect, fixed, level, effective):
        yield Difference(aspect, DifferenceKind.SHIFT)


def _is_schema_change(aspect: Aspect, level: float, varying_features: VaryingFeatures) -> bool:
    """Where no feature's form varies within a side, a few records show a change of schema."""
    first, second = aspect.records.tolist()
    pvalue = 2 * float(fisher_pvalue(first, first, second))
    if pvalue <= level:
        return True
    if varying_features is None or min(first, second) < _FEWEST_RECORDS.get(aspect.topic, np.inf):
        return False
    return pvalue * varying_features.get(aspect.topic, 0) <= FALSE_ALARM_RATE / 10


def _breaks_fixed_size(
    aspect: Aspect, fixed: list[bool], level: float, effective: EffectiveCount
) -> bool:
    """No share is too small here: one odd record fails a pipeline that was made for one size."""
    if (
        aspect.topic not in (Topic.LENGTH, Topic.SIZE)
        or sum(fixed) != 1
        or not aspect.counts_records
    ):
        return False
    side, records = fixed.index(False), aspect.records.tolist()
    odd = aspect.table[side, aspect.table[1 - side] == 0].sum()
    size, other_size = effective(side, records[side]), effective(1 - side, records[1 - side])
    return 2 * float(fisher_pvalue(odd * size / records[side], size, other_size)) <= level
