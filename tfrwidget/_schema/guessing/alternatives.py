"""Other dtypes and shapes that fit a value, which the inspector offers beside the guess."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import TFRecordError
from ..._base.phrases import when
from ..feature_type import Format, Kind
from ..value import Value
from .dtypes import guess_dtype
from .lags import divisors
from .layout import count_channels, ranked_widths

_MOST = 5
_LARGEST = 1 << 26


def alternatives(value: Value) -> list[str]:
    """As `read_as` texts, the likeliest first."""
    if (
        value.feature_type.kind not in (Kind.RAW, Kind.BYTES, Kind.NUMBERS)
        or value.feature_type.format == Format.ZLIB
    ):
        return []
    flats: dict[str, Array] = {}
    if not value.is_bytes:
        if value.steps and (first := value.steps[0]) is not None:
            flats[""] = first
    elif value.items and (data := value.items[0]):
        likely = [value.feature_type.dtype or "uint8", guess_dtype([data]), "uint8", "float32"]
        for dtype in [*likely, "uint16", "float64"]:
            if dtype and dtype != "bfloat16" and len(data) % np.dtype(dtype).itemsize == 0:
                flats[dtype] = np.frombuffer(data, dtype)
    texts = [
        f"{dtype}[{', '.join(map(str, shape))}]"
        for place, (dtype, flat) in enumerate(flats.items())
        if 4 <= len(flat) <= _LARGEST
        for shape in islice(_shapes(flat), 1 if place else 5 - min(2, len(flats) - 1))
    ]
    return [text for text in texts if text != _present_text(value)][:_MOST]


def _present_text(value: Value) -> str:
    """The present reading, with the sizes that it has in this record."""
    try:
        shape = np.shape(value.item(0)) if value.is_bytes else value.shape
    except (TFRecordError, IndexError):
        return ""
    return when(value.is_bytes, value.feature_type.dtype) + str(list(shape))


def _shapes(flat: Array) -> Iterator[tuple[int, ...]]:
    seen: set[tuple[int, ...]] = set()
    counts = [c for c in dict.fromkeys([count_channels([flat]), 1, 3]) if len(flat) % c == 0]
    lined_up = [(c, width) for c in counts for width in ranked_widths([flat], c)[:1]]
    squarest = [
        (channels, width)
        for rank in range(4)
        for channels in counts
        for width in _by_squareness(len(flat) // channels)[rank : rank + 1]
    ]
    for channels, width in lined_up + squarest:
        sides = (len(flat) // channels // width, width)
        shape = (*sides, channels) if channels > 1 else sides
        if shape not in seen:
            seen.add(shape)
            yield shape


def _by_squareness(pixels: int) -> list[int]:
    return sorted(divisors(pixels)[1:-1], key=lambda w: (max(w, pixels // w), -w))
