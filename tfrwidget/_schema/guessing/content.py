"""Dtype and shape from the values alone. Where nothing supports a shape, they stay flat."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from statistics import mode

import numpy as np

from ..._base.arrays import Array
from ..feature_type import LINED_UP, REST, Evidence, FeatureType, Kind, Role, Size
from ..sample import Column
from .dtypes import guess_dtype
from .layout import count_channels, find_layout
from .series import count_columns

_SMALLEST_PICTURE = 64
_RECORDS_JUDGED = 5


def from_content(column: Column) -> FeatureType:
    if column.is_numeric:
        return _shaped(FeatureType(Kind.NUMBERS, shape=(REST,)), column.arrays)
    items = [item for item, _ in column.items]
    # A few values of another length may be of another dtype, and must not sway the guess.
    length, count = Counter(map(len, items)).most_common(1)[0] if items else (0, 0)
    if count > 0.6 * len(items):
        items = [item for item in items if len(item) == length]
    if dtype := guess_dtype(items):
        reason = f"the bytes make plausible {dtype} numbers"
        flat = FeatureType(Kind.RAW, dtype, (REST,), evidence=Evidence.CONTENT, reason=reason)
        return _shaped(flat, [np.frombuffer(item, dtype) for item in items])
    flat = FeatureType(Kind.RAW, "uint8", (REST,))
    shaped = _shaped(flat, [np.frombuffer(item, np.uint8) for item in items])
    return FeatureType(Kind.BYTES) if shaped is flat else shaped


def _shaped(flat: FeatureType, arrays: Sequence[Array]) -> FeatureType:
    if max(map(len, arrays), default=0) < 16:
        return flat
    if picture := _picture(arrays):
        shape, reason = picture
        reason = f"{flat.reason}, and {reason}" if flat.reason else reason
        return replace(
            flat, shape=shape, role=Role.PICTURE, evidence=Evidence.CONTENT, reason=reason
        )
    if arrays[0].dtype.kind == "f" and (columns := count_columns(arrays)) > 1:
        reason = f"each value is like the one {columns} further on"
        return replace(flat, shape=(REST, columns), evidence=Evidence.CONTENT, reason=reason)
    return flat


def _picture(arrays: Sequence[Array]) -> tuple[tuple[Size, ...], str] | None:
    length, count = Counter(map(len, arrays)).most_common(1)[0]
    if count > 0.75 * len(arrays):
        alike = [array for array in arrays if len(array) == length]
        layout = find_layout(alike) if length >= _SMALLEST_PICTURE else None
        return layout and (layout.shape, f"the rows line up at width {layout.width}")
    judged = [array for array in arrays if len(array) >= _SMALLEST_PICTURE][:_RECORDS_JUDGED]
    channels = count_channels(judged)
    layouts = [layout for array in judged if (layout := find_layout([array], channels))]
    if 2 * len(layouts) <= len(judged):
        return None
    sides: tuple[Size, ...] = (REST, LINED_UP)
    reason = "each record's rows line up at a width of its own"
    if len(widths := {layout.width for layout in layouts}) == 1 and len(layouts) > 1:
        sides, reason = (REST, *widths), f"the rows line up at width {layouts[0].width}"
    if 2 * sum(layout.planar for layout in layouts) > len(layouts):
        return (mode(layout.channels for layout in layouts if layout.planar), *sides), reason
    return ((*sides, channels) if channels > 1 else sides), reason
