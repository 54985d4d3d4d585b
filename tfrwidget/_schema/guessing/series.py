"""Runs of numbers that repeat at some distance and are no pictures: waves, and tables of tracks."""

import math
from collections.abc import Sequence

import numpy as np

from ..._base.arrays import Array
from .lags import WINDOW, divisors, lag_profile, window

_MOST_COLUMNS = 8192
_FEWEST_ROWS = 8
_FEW_COLUMNS = 32


def is_periodic_series(arrays: Sequence[Array], period: int) -> bool:
    """Whether what lines up in rows of this width is one signal, such as hourly values over weeks.

    Such a signal runs on from the end of each row to the start of the next. So do pictures with
    a plain border, and maps of the globe, but their rows do not all look the same.
    """
    size = max(WINDOW // period // min(len(arrays), 4), _FEWEST_ROWS) * period
    tables = [window(array, size, period).reshape(-1, period) for array in arrays[:4]]
    seam = sum(np.abs(rows[1:, 0] - rows[:-1, -1]).mean() for rows in tables)
    beside = sum(np.abs(np.diff(rows[:, [0, 1, -2, -1]])[:, ::2]).mean() for rows in tables)
    steps = np.sum([np.abs(np.diff(rows)).mean(axis=0) for rows in tables], axis=0)
    if not 0 < seam < 1.5 * max(steps[0], steps[-1], steps.mean()):
        return False
    if seam < 0.5 * sum(np.abs(rows[:, 0] - rows[:, -1]).mean() for rows in tables):
        return True  # A row's end is like the next row's start, and unlike its own.
    sides = len(arrays[0]) // period, period
    if max(sides) > 2 * min(sides) and seam < 1.4 * beside:
        return True
    return 2 * sum(map(_has_like_rows, tables)) > len(tables)


def _has_like_rows(table: Array) -> bool:
    """Whether nearly every row follows the mean row, and far rows do so as well as near ones."""
    rows = table - table.mean(axis=1, keepdims=True)
    mean = rows.mean(axis=0)
    lengths = np.linalg.norm(rows, axis=1) * np.linalg.norm(mean)
    likeness = np.percentile(rows @ mean / np.maximum(lengths, 1e-300), 10)
    near, far = (np.abs(rows[lag:] - rows[:-lag]).mean() for lag in (1, max(1, len(rows) // 3)))
    return bool(likeness > 0.9 or (likeness > 0.5 and far < 1.15 * near))


def count_columns(arrays: Sequence[Array]) -> int:
    """The k for which the arrays are rows of k unlike quantities, such as x, y, z; else 1.

    A value is then more like the one k further on than like any that is nearer.
    """
    longest = max(map(len, arrays))
    most = min(_MOST_COLUMNS, longest // _FEWEST_ROWS)
    candidates = [k for k in divisors(math.gcd(*map(len, arrays))) if 2 <= k <= most]
    if not candidates:
        return 1
    profiles, used = [], 0
    for array in arrays[:8]:
        if used < WINDOW // 2 and len(array) > 2 * candidates[-1]:
            # Tall peaks would drown the rest.
            part = window(array)
            part = np.sign(part) * np.sqrt(np.abs(part))
            if variance := part.var():
                profiles.append(lag_profile(part, candidates[-1] + 1) / variance)
                used += int(np.count_nonzero(part))
    if not profiles:
        return 1
    profile = np.mean(profiles, axis=0)
    threshold = min(0.9, max(0.2, 1 - 12 / math.sqrt(used)))
    nearer = np.minimum.accumulate(profile[1:])
    fitting = [k for k in candidates if profile[k] < threshold * nearer[k - 2]]
    if not fitting:
        return _count_sparse_columns(arrays, candidates)
    # A divisor of the width fits too where the columns come in like groups, but less well.
    columns = min(fitting, key=lambda k: float(profile[k]))
    is_smooth = profile[1] < 0.6 * np.median(profile[1:columns]) and columns > 5
    if is_smooth and (columns > _FEW_COLUMNS or is_periodic_series(arrays, columns)):
        return 1
    return columns


def _count_sparse_columns(arrays: Sequence[Array], candidates: list[int]) -> int:
    """Scattered values seldom meet at any lag, but each column has a magnitude of its own."""
    parts = [_magnitudes(array[: 4 * WINDOW]) for array in arrays[:4]]
    if sum(map(np.count_nonzero, parts)) > 0.7 * sum(map(len, parts)):
        return 1
    scores = dict.fromkeys(candidates, 0.0)
    for part in parts:
        places = np.flatnonzero(part)
        logs = np.log(part[places])
        if len(places) < 4 * _FEWEST_ROWS or logs.std() < 1e-6:
            continue
        logs = (logs - logs.mean()) / logs.std()
        for k in candidates:
            counts = np.bincount(places % k, minlength=k)
            means = np.bincount(places % k, logs, k) / np.maximum(counts, 1)
            # Like neighbours mean a wave or a blob. By chance, each column explains about 1.
            is_rough = np.mean(np.diff(means) ** 2) > means.var()
            scores[k] += (float(counts @ means**2) if is_rough else 0) - 2.5 * k
    best = max(scores, key=scores.__getitem__)
    return best if scores[best] > 20 else 1


def _magnitudes(values: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(np.abs(values.astype(np.float64)), posinf=0)
