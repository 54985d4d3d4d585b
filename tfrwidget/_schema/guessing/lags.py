"""Measures of how much a run of numbers resembles itself at a distance, which is called a lag."""

import math

import numpy as np

from ..._base.arrays import Array

WINDOW = 1 << 16
_SEARCHED = 1 << 24


def window(values: Array, size: int = WINDOW, align: int = 12) -> Array:
    """A stretch as floats, with outliers such as -9999 reined in.

    It is from the middle or, if that is blank, from where the values first change.
    """
    start = max(0, len(values) - size) // 2
    if start and (values[start : start + size] == values[start]).all():
        start = min(int((values[:_SEARCHED] != values[0]).argmax()), len(values) - size)
    start -= start % align
    with np.errstate(invalid="ignore"):
        part = values[start : start + size].real.astype(np.float64)
    finite = np.isfinite(part)
    some = np.sort(part[finite][:: max(1, len(part) // 1999) | 1])
    if not len(some):
        return np.zeros(len(part))
    part[~finite] = some[len(some) // 2]
    low, high = some[len(some) // 200], some[-1 - len(some) // 200]
    return np.clip(part, low, high) if low < high else np.clip(part, -1e30, 1e30)


def lag_profile(values: Array, lags: int) -> Array:
    """The mean squared difference at each lag from 0 to `lags`."""
    count = len(values)
    lags = min(lags, count - 1)
    centred = values - values.mean()
    size = 1 << (count + lags).bit_length()
    size = next(fit for fit in (size // 8 * 5, size // 4 * 3, size) if fit >= count + lags)
    products = np.fft.irfft(np.abs(np.fft.rfft(centred, size)) ** 2, size)[: lags + 1]
    energy = np.concatenate([[0], np.cumsum(centred**2)])
    lag = np.arange(lags + 1)
    squares = energy[count - lag] + energy[count] - energy[lag] - 2 * products
    profile: Array = np.maximum(squares, 0) / (count - lag)
    return profile


def difference_at(values: Array, lag: int) -> float:
    """The mean absolute difference between values that are `lag` apart."""
    return float(np.abs(values[lag:] - values[:-lag]).mean()) if 0 < lag < len(values) else math.inf


def divisors(number: int) -> list[int]:
    small = np.arange(1, math.isqrt(number) + 1)
    small = small[number % small == 0]
    return sorted({*small.tolist(), *(number // small).tolist()})
