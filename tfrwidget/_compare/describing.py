"""From the tables of an aspect to short texts of its values, and to the catalogue's entries."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.phrases import shortened, when
from .._faults.catalogue.comparison import (
    ClassSharesDiffer,
    ConstantsDiffer,
    Distance,
    FeatureDifference,
    FixedSizesDiffer,
    KeyOnOneSide,
    NumbersShifted,
    PresenceDiffers,
    Subject,
    Topic,
    ValuesOnOneSide,
)
from .aspect import Aspect
from .differences import Difference, DifferenceKind
from .significance import shares
from .structure import ABSENT

_LISTED = 5


def label(aspect: Aspect, value: Any) -> str:
    """As on a chart: with no quotes."""
    if isinstance(value, bytes):
        return shortened(value[:200].decode(errors="backslashreplace"), 40)
    if name := aspect.name_of(value):
        return shortened(name, 40) + when(aspect.topic is Topic.VALUES, f" ({value})")
    if 1e4 <= abs(float(value)) < 1e15:
        return f"{value:,.0f}"
    return str(value) if isinstance(value, np.integer) else f"{value:.4g}".replace("nan", "NaN")


def _quoted(aspect: Aspect, value: Any) -> str:
    """With every digit, since two values that differ must not read alike."""
    if isinstance(value, np.floating):
        return str(value).replace("nan", "NaN")
    is_text = isinstance(value, bytes) and aspect.topic is Topic.VALUES
    return repr(label(aspect, value)) if is_text else label(aspect, value)


def listed(aspect: Aspect, side: int, columns: Array) -> str:
    """The commonest first."""
    first = columns[np.argsort(-aspect.table[side, columns], kind="stable")[:_LISTED]]
    more = f" and {len(columns) - _LISTED:,} more" if len(columns) > _LISTED else ""
    return ", ".join(_quoted(aspect, value) for value in aspect.values[first]) + more


def quantiles(aspect: Aspect, side: int, levels: Sequence[float]) -> list[str]:
    totals = np.cumsum(aspect.table[side])
    places = np.searchsorted(totals, np.maximum(np.multiply(levels, totals[-1]), 0.5))
    return [label(aspect, value) for value in aspect.values[places]]


def fault_of(name: str, difference: Difference) -> FeatureDifference:
    aspect, kind, side, columns = difference
    constants, parts = aspect.constants, shares(aspect.table)
    sides, is_uniform = [each.name for each in aspect.sides], any(c is not None for c in constants)
    subject = Subject(name, aspect.topic, aspect.noun, sides, is_uniform)
    if aspect.topic is Topic.PRESENCE:
        return _presence_fault(subject, aspect)
    if kind is DifferenceKind.CONSTANTS:
        if aspect.topic in (Topic.LENGTH, Topic.SIZE):
            return FixedSizesDiffer(subject, list(map(int, constants)))
        return ConstantsDiffer(subject, [_quoted(aspect, value) for value in constants])
    if kind is DifferenceKind.ONE_SIDED:
        share = parts[side, columns].sum()
        return ValuesOnOneSide(subject, side, listed(aspect, side, columns), share)
    distance = Distance(distance_name(aspect), aspect.distance, aspect.records.tolist())
    if aspect.is_ordered:
        levels = [(0, 0.5, 1) if constant is None else (0,) for constant in constants]
        return NumbersShifted(
            subject, distance, [quantiles(aspect, at, levels[at]) for at in (0, 1)]
        )
    widest = int(np.abs(parts[0] - parts[1]).argmax())
    value = _quoted(aspect, aspect.values[widest])
    return ClassSharesDiffer(subject, distance, value, parts[:, widest].tolist())


def _presence_fault(subject: Subject, aspect: Aspect) -> FeatureDifference:
    parts = shares(aspect.table)
    having = 1 - parts[:, aspect.values == ABSENT].sum(1)
    if not having.all():
        return KeyOnOneSide(subject, int(having.argmax()), having.max())
    if len(aspect.values) == 2 and ABSENT in aspect.values:
        return PresenceDiffers(subject, having.tolist(), is_of_values=False)
    return PresenceDiffers(subject, parts[:, -1].tolist(), is_of_values=True)


def distance_name(aspect: Aspect) -> str:
    return "Kolmogorov-Smirnov distance" if aspect.is_ordered else "Total variation distance"
