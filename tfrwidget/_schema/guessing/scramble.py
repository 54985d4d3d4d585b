"""Finds pixels that were reshaped with height and width swapped, or with the wrong channel axis.

A reshape keeps the values in their order. So the true shape still shows in the flat values, as the
lag at which each pixel meets the one below it.
"""

import math
from enum import StrEnum
from typing import NamedTuple

from ..._base.arrays import Array
from .lags import difference_at, window
from .layout import Layout, count_channels

_SHORTEST_SIDE = 8
_MOST_CHANNELS = 16
_ROWS_JUDGED = 24
_FEWEST_VALUES_JUDGED = 8192
_CLEARLY_CLOSER = 0.8
"""Rows must differ by less than this share of what they do in the given shape."""


class ScrambleCause(StrEnum):
    SWAPPED_SIDES = "swapped-sides"
    CHANNEL_ORDER = "channel-order"


class Scramble(NamedTuple):
    """`array.reshape(shape)` gives the picture whole."""

    cause: ScrambleCause
    shape: tuple[int, ...]


def find_scramble(array: Array) -> Scramble | None:
    """How one picture of real numbers is scrambled; None if it is sound, or gives no evidence.

    Its shape is (height, width), (height, width, channels) or (channels, height, width).
    """
    if not (given := layout_of(array.shape)) or array.dtype.kind not in "biuf":
        return None
    height, width, channels, planar = given
    size = max(_FEWEST_VALUES_JUDGED, _ROWS_JUDGED * max(height, width) * channels)
    values = window(array.ravel(), size, row_lag(given))
    others = [Layout(width, height, channels, planar)] if height != width else []
    if channels > 1:
        others.append(Layout(height, width, channels, not planar))
    present = difference_at(values, row_lag(given))
    for other in others:
        if not _lines_up_better(values, row_lag(other), row_lag(given), present, _pixel_lag(other)):
            continue
        # Where one side is three times the other, only the channels tell the two causes apart.
        is_tied = len({*map(row_lag, others)}) < len(others)
        if is_tied and other.planar == (count_channels([array.ravel()]) > 1):
            continue
        if other.planar != planar:
            return Scramble(ScrambleCause.CHANNEL_ORDER, other.shape)
        kept_axes = array.shape[2:] if array.shape[-1] == 1 else ()
        return Scramble(ScrambleCause.SWAPPED_SIDES, (*other.shape, *kept_axes))
    return None


def layout_of(shape: tuple[int, ...]) -> Layout | None:
    """The picture that has this shape, if it is large enough to judge."""
    match shape:
        case (height, width):
            layout = Layout(height, width, 1)
        case (height, width, channels) if channels <= min(_MOST_CHANNELS, height):
            layout = Layout(height, width, channels)
        case (channels, height, width) if channels <= _MOST_CHANNELS:
            layout = Layout(height, width, channels, planar=True)
        case _:
            return None
    return layout if min(height, width) >= _SHORTEST_SIDE and layout.channels else None


def row_lag(layout: Layout) -> int:
    """How many values lie between a pixel and the one below it."""
    return layout.width * _pixel_lag(layout)


def _pixel_lag(layout: Layout) -> int:
    return 1 if layout.planar else layout.channels


def _lines_up_better(values: Array, lag: int, given_lag: int, given: float, pixel: int) -> bool:
    found = difference_at(values, lag)
    limit = min(_CLEARLY_CLOSER, 1 - 8 / math.sqrt(len(values)))
    if not found < limit * given < math.inf:
        return False
    # Stripes and tiles match at shorter lags as well; a picture first matches at its width.
    shorter = [lag // pixel * parts // whole for parts, whole in ((1, 2), (1, 3), (2, 5), (3, 7))]
    if not all(found < limit * difference_at(values, pixels * pixel) for pixels in shorter):
        return False
    if given_lag % lag:
        return True
    # Like pictures side by side match within a row, but not from the last of them to the first.
    rows = values[: len(values) // given_lag * given_lag + lag]
    steps = abs(rows[lag:] - rows[:-lag])
    steps = steps[: len(steps) // given_lag * given_lag].reshape(-1, given_lag).mean(axis=0)
    parts = steps.reshape(-1, lag).mean(axis=1)
    return bool(parts.max() < 1.5 * parts.min())
