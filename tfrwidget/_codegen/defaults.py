"""Stand-ins for a missing value, chosen so that none can be taken for a stored one."""

import math
from itertools import count
from typing import NamedTuple

import numpy as np

from .._protos.parsed import StoredKind
from .._stats.numbers import Numbers
from .._stats.statistics import FeatureStatistics


class Default(NamedTuple):
    """A number that no record has, and the dtype in which a reader gives the feature."""

    value: float
    dtype: str


def default_for(numbers: Numbers, stored: str, dtype: str, is_complete: bool) -> Default | None:
    """In the decoded dtype if that has a value to spare, and otherwise in the stored one."""
    if stored == StoredKind.FLOAT:
        value = unused_float(numbers)
        is_kept = dtype in ("float32", "float64") or (dtype == "float16" and not numbers.nan)
        return None if value is None else Default(value, dtype if is_kept else stored)
    for name in filter(None, (dtype, stored)):
        as_int = name if name.startswith(("int", "uint", "bool")) else stored
        if (value := unused_int(numbers, as_int, is_complete=is_complete)) is not None:
            return Default(value, name if name in (as_int, "float32", "float64") else stored)
    return None


def unused_int(numbers: Numbers, dtype: str = "int64", *, is_complete: bool = True) -> int | None:
    """One that `dtype` holds and that is not among the numbers; None if there may be none.

    If they are not all of the feature's, it is an extreme of the dtype, since -1 is often a label.
    """
    if dtype == "bool":
        return None
    lowest, highest = int(np.iinfo(dtype).min), min(int(np.iinfo(dtype).max), (1 << 63) - 1)
    low, high = (int(numbers.min), int(numbers.max)) if numbers.count else (0, 0)
    if not is_complete and highest < 1 << 16:
        return None
    choices = (-1, low - 1, highest) if is_complete else (lowest or highest, highest)
    return next((n for n in choices if lowest <= n <= highest and not low <= n <= high), None)


def unused_float(numbers: Numbers) -> float | None:
    if not numbers.nan:
        return math.nan
    if not numbers.infinite:
        return -math.inf
    lowest = float(np.finfo(np.float32).min)
    return lowest if not numbers.count or numbers.min > lowest else None


def unused_text(feature: FeatureStatistics, *, is_complete: bool = True) -> str:
    if is_complete and feature.byte_lengths.numbers.min != 0:
        return ""
    choices = (f"<missing {number}>" if number else "<missing>" for number in count())
    return next(text for text in choices if text.encode() not in feature.texts.counts)


def number_text(number: float) -> str:
    """As Python source, which has no literal for NaN or infinity."""
    return str(number) if math.isfinite(number) else f'float("{number}")'
