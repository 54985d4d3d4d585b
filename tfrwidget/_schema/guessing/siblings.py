"""Dtype and shape from other features of the record. A name only nominates: the sizes must fit."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import TFRecordError
from ..._protos.parsed import Parsed, StoredKind
from ..dtypes import itemsize
from ..feature_type import REST, Evidence, FeatureType, Kind, Role, Size, size_text
from ..kinds.image import image_format
from ..sample import Column, Sample
from ..sizes import resolve, stored_sizes
from .dtypes import default_dtype, guess_dtype
from .lags import difference_at, window
from .layout import count_channels, ranked_widths

_SHAPE = ("shape", "shapes", "dims", "dim", "dimensions", "size", "sizes")
_HEIGHT = ("height", "h", "rows", "row", "nrows", "ny")
_WIDTH = ("width", "w", "cols", "col", "ncols", "columns", "nx")
_CHANNELS = ("channels", "channel", "nchannels", "depth", "c", "ch", "bands")
_PLANES = ("frames", "nframes", "slices", "depth", "d", "timesteps", "steps", "length", "t")
_DEPTH = (*_CHANNELS, "frames", "slices", "d")
_PICTURE_WORDS = {"image", "img", Kind.RAW, "pixels", "mask", "masks", "seg", "segmentation"}
_PICTURE_WORDS |= {"label", "labels", "depth", "map", "heatmap", "flow", "annotation", "target"}
_DTYPES = [f"{u}int{bits}" for u in ("u", "") for bits in (8, 16, 32, 64)]
_DTYPES += ["float16", "float32", "float64", "bool"]
_MOST_CHANNELS = 16


def from_siblings(column: Column, sample: Sample) -> FeatureType | None:
    name = column.key.name
    if max((len(item) for item, _ in column.items), default=0) < 4 or column.words & set(_SHAPE):
        return None
    heights, widths, depths = (_sizes(sample, name, kind, 1) for kind in (_HEIGHT, _WIDTH, _DEPTH))
    shapes: list[tuple[Size, ...]] = [(shape,) for shape in _sizes(sample, name, _SHAPE, 16)]
    if heights and widths:
        stacks, channels = (_sizes(sample, name, kind, 1) for kind in (_PLANES, _CHANNELS))
        for sides in product(heights, widths):
            shapes += [(n, *sides, c) for n, c in product(stacks, channels) if n != c]
            shapes += [(*sides, depth) for depth in depths]
            shapes += [*((count, *sides, 3) for count in stacks), sides]
    for shape in shapes:
        if reading := _fit_whole(column, sample, shape):
            return None if len(shape) > 1 and _fits_by_chance(column, sample, reading) else reading
    return next(_fit_one_side(column, heights, widths, depths), None)


def _fits_by_chance(column: Column, sample: Sample, reading: FeatureType) -> bool:
    """Such as an embedding of 1,024 values, beside a JPEG and that picture's 32 by 32."""
    if column.words & _PICTURE_WORDS or len({len(item) for item in column.arrays}) > 1:
        return False
    blobs = (
        other
        for other in sample.columns.values()
        if other.stored == StoredKind.BYTES and other.items
    )
    if not any(image_format(other.arrays[0]) for other in blobs):
        return False
    item = column.arrays[0]
    part = window(np.frombuffer(item, reading.dtype) if reading.dtype else item)
    nearby = min(difference_at(part, lag) for lag in (1, 2, 3, 4))
    return bool(nearby > 0.8 * difference_at(part, len(part) // 3 + 1) > 0)


def _sizes(sample: Sample, name: str, spellings: tuple[str, ...], most: int) -> list[str]:
    return [
        column.key.name
        for column in sample.nearest(name, *spellings)[:8]
        if not column.key.is_list and 0 < len(stored_sizes(column.first_filled) or ()) <= most
    ][:4]


def _units_per_cell(column: Column, shape: tuple[Size, ...]) -> int:
    """Bytes, or values, for each cell of the shape, if most records agree on that; else 0."""
    ratios: Counter[int] = Counter()
    for item, record in column.items:
        try:
            cells = math.prod(resolve(shape, record, column.key.name))
        except TFRecordError:
            continue
        if cells > 3 and len(item) % cells == 0:
            ratios[len(item) // cells] += 1
    ratio, count = ratios.most_common(1)[0] if ratios else (0, 0)
    return ratio if 2 * count > len(column.items) else 0


def _fit_whole(column: Column, sample: Sample, shape: tuple[Size, ...]) -> FeatureType | None:
    if not (units := _units_per_cell(column, shape)):
        return None
    item, record = next(pair for pair in column.items if _resolves(shape, pair[1], column))
    sizes = resolve(shape, record, column.key.name)
    if len(sizes) == 1 and units == 1:
        return None  # A stored length says nothing new.
    may_have_channels = len(sizes) == 2
    dtype, is_sure = "", True
    if not column.is_numeric:
        fitting = [s for s in (8, 4, 2, 1) if units % s == 0 and (may_have_channels or s == units)]
        if not fitting:
            return None
        stated = _stated_dtype(column, sample, fitting)
        found = stated or guess_dtype(column.arrays, fitting)
        dtype = found or default_dtype(2 if units == 2 else fitting[-1])
        is_sure = bool(stated) or units == 1 or (units == 3 and may_have_channels)
    channels = units // (itemsize(dtype) if dtype else 1)
    if channels > (_MOST_CHANNELS if may_have_channels else 1):
        return None
    full = (*shape, channels) if channels > 1 else shape
    if len(full) == 3 and len(sizes) >= 2:
        flat = np.frombuffer(item[: len(item) // 8 * 8], dtype) if dtype else item
        if _is_planar(flat, sizes[0], sizes[1], [*sizes, channels][2]):
            full = (full[2], full[0], full[1])
    names = " × ".join(map(size_text, shape))
    return FeatureType(
        Kind.RAW if dtype else Kind.NUMBERS,
        dtype,
        full,
        role=Role.PICTURE if len(shape) > 1 or _is_picture_shape(sizes) else Role.NONE,
        evidence=Evidence.SIBLINGS if is_sure else Evidence.CONTENT,
        reason=f"the length matches {names}" + ("" if is_sure else f", as plausible {dtype}"),
    )


def _resolves(shape: tuple[Size, ...], record: Parsed, column: Column) -> bool:
    try:
        resolve(shape, record, column.key.name)
    except TFRecordError:
        return False
    return True


def _is_picture_shape(sizes: list[int]) -> bool:
    return len(sizes) == 3 and sizes[2] in (3, 4) and min(sizes[:2]) > 4


def _stated_dtype(column: Column, sample: Sample, sizes: list[int]) -> str | None:
    for sibling in sample.nearest(column.key.name, "dtype", "type"):
        if sibling.stored == StoredKind.BYTES and sibling.items:
            text = sibling.items[0][0][:40].decode(errors="replace")
            stated = [dtype for dtype in _DTYPES if dtype in text]
            if stated and itemsize(stated[0]) in sizes:
                return stated[0]
    return None


def _is_planar(flat: Array, height: int, width: int, depth: int) -> bool:
    """Whether the channels come first. The stored sides may be swapped, so both are tried."""
    part = window(flat)
    by_plane, by_pixel = (
        [difference_at(part, side * step) for side in (width, height)] for step in (1, depth)
    )
    if height * depth == width and count_channels([flat]) == depth:
        return False
    limit = max(0.8, 1 - 10 / math.sqrt(len(part)))
    is_swapped = by_plane[1] < 0.8 * min(by_pixel)
    is_direct = by_plane[0] < limit * by_pixel[0] and by_plane[0] <= by_pixel[1]
    return depth > 1 and max(by_pixel) < math.inf and (is_direct or is_swapped)


def _fit_one_side(
    column: Column, heights: list[str], widths: list[str], depths: list[str]
) -> Iterator[FeatureType]:
    """Divisibility alone proves little, so here the rows must line up as well."""
    if not (heights or widths) or max(len(item) for item, _ in column.items) < 64:
        return
    dtype = "" if column.is_numeric else guess_dtype(column.arrays) or "uint8"
    arrays = [np.frombuffer(item, dtype) if dtype else item for item, _ in column.items[:4]]
    records = [record for _, record in column.items]
    channels = count_channels(arrays)
    lined_up = [ranked_widths([array], channels)[:2] for array in arrays]
    tail: tuple[Size, ...] = (channels,) if channels > 1 else ()
    reading = FeatureType(Kind.RAW if dtype else Kind.NUMBERS, dtype, role=Role.PICTURE)
    for side in [*widths, *heights]:
        stated = [(stored_sizes(record.features.get(side)) or (0,))[0] for record in records]
        hits = sum(
            size in ([w, len(array) // channels // w][side in heights] for w in found)
            for array, size, found in zip(arrays, stated, lined_up, strict=False)
        )
        shape: tuple[Size, ...] = (side, REST) if side in heights else (REST, side)
        if 2 * hits >= len(arrays):
            reason = f"the rows line up with {size_text(side)}"
            yield replace(reading, shape=shape + tail, evidence=Evidence.CONTENT, reason=reason)
        for depth in depths:
            # With the channels stored too, the sizes leave no choice.
            if dtype and _divides(column, (side, depth), itemsize(dtype)):
                reason = f"the length is a multiple of {size_text(side)} × {size_text(depth)}"
                yield replace(
                    reading, shape=(*shape, depth), evidence=Evidence.CONTENT, reason=reason
                )


def _divides(column: Column, shape: tuple[Size, ...], unit: int) -> bool:
    return all(
        _resolves(shape, record, column)
        and (row := unit * math.prod(resolve(shape, record, column.key.name))) >= 8
        and len(item) % row == 0
        for item, record in column.items
    )
