"""Numbers to colours, so that a 0/1 mask, a float picture and a band of -9999 are legible."""

import colorsys
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._protocol.previews import Legend, LegendMark
from .._schema.conventions.padding import no_data_value
from .._schema.feature_type import Role
from .text import percent, rounded

# Evenly spaced colours of viridis, which is public domain.
RAMP = ("440154", "472d7b", "3b528b", "2c728e", "21918c", "28ae80", "5ec962", "addc30", "fde725")
_CATEGORIES = (
    *("ff9f1c", "2ec4f1", "ff5d8f", "7ae582", "b388ff", "ffe45e", "4d7cff", "ff4a3a"),
    *("2de2c0", "d9a066", "b8ecf0", "e05df0", "a8b820", "ffc2d4", "1fa36b", "9db4c8"),
)
_GOLDEN_RATIO = 0.618034
_MASK_CLASSES = 255
_MARKS = {"NaN": "ff2fd2", "+inf": "ff3b1f", "-inf": "35f0ff"}
_DARK = 32
_SAMPLED = 100_000


class Style(Enum):
    PLAIN = auto()
    """Eight-bit pixels, shown as they are."""
    CHANNELS = auto()
    """Colour channels, stretched from `low` to `high`."""
    CLASSES = auto()
    RAMP = auto()


class Scale(NamedTuple):
    """How a plane is coloured. It is fixed for the whole plane, so that zooming changes nothing."""

    style: Style
    low: float = 0
    high: float = 255
    """Below `low` if there is no value to colour."""
    is_clipped: bool = False
    no_data: float | None = None


def rgb(colour: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(colour))


@cache
def _ramp() -> Array:
    stops, places = np.array(list(map(rgb, RAMP))), np.linspace(0, 255, len(RAMP))
    channels = [np.interp(np.arange(256), places, stops[:, channel]) for channel in range(3)]
    return np.stack([*channels, np.full(256, 255)], axis=1).astype(np.uint8)


def category_colour(number: int) -> str:
    """Chosen colours, then hues spread round the wheel. All are light enough for black text."""
    if number < len(_CATEGORIES):
        return _CATEGORIES[number]
    lightness = (0.58, 0.7, 0.8)[number % 3]
    channels = colorsys.hls_to_rgb(number * _GOLDEN_RATIO % 1, lightness, 0.85)
    return bytes(round(255 * channel) for channel in channels).hex()


@cache
def _mask_colours() -> Array:
    colours = ((*rgb(category_colour(number)), 255) for number in range(_MASK_CLASSES))
    return np.array([(0, 0, 0, 0), *colours], np.uint8)


def class_colours(classes: Array) -> Array:
    """RGBA; class 0 is clear."""
    whole = np.nan_to_num(classes).astype(np.int64)
    return np.asarray(_mask_colours()[np.where(whole > 0, (whole - 1) % _MASK_CLASSES + 1, 0)])


def _is_plain(plane: Array, role: str) -> bool:
    """Eight-bit pixels, unless they are so low that they would all look black."""
    if plane.dtype != np.uint8 or not (plane.ndim == 3 or role == Role.PICTURE):
        return False
    is_bright = plane[:: max(1, len(plane) // 64)].max(initial=0) > _DARK
    return bool(is_bright or not 0 < plane.max(initial=0) <= _DARK)


def choose_scale(plane: Array, role: str, padding: Array | None = None) -> Scale:
    if _is_plain(plane, role):
        return Scale(Style.PLAIN)
    if role == Role.MASK and plane.ndim == 2:
        return Scale(Style.CLASSES)
    no_data = no_data_value(plane)
    is_real = np.isfinite(plane) if no_data is None else np.isfinite(plane) & (plane != no_data)
    if padding is not None:
        is_real &= ~padding
    if plane.ndim == 3:
        is_real[..., 3:] = False
    values = plane.ravel() if is_real.all() else plane[is_real]
    if not values.size:
        return Scale(Style.RAMP if plane.ndim == 2 else Style.CHANNELS, 0, -1, False, no_data)
    low, high = float(values.min()), float(values.max())
    if plane.ndim == 3:
        if usual := [top for top in (1, 255) if low >= 0 and top / 4 < high <= top]:
            low, high = 0, usual[0]
        return Scale(Style.CHANNELS, low, high, False, no_data)
    some = np.sort(values[:: values.size // _SAMPLED | 1])
    inner = float(some[len(some) // 200]), float(some[-1 - len(some) // 200])
    is_clipped = 0 < 3 * (inner[1] - inner[0]) < high - low
    return Scale(Style.RAMP, *(inner if is_clipped else (low, high)), is_clipped, no_data)


def colourise(plane: Array, scale: Scale, padding: Array | None = None) -> Array:
    """uint8 grey, RGB or RGBA. Padding and no-data are clear."""
    if scale.style == Style.PLAIN:
        return plane
    if scale.style == Style.CLASSES:
        colours = class_colours(plane)
        colours[colours[..., 3] == 0] = (24, 24, 32, 255)
        return colours
    with np.errstate(all="ignore"):
        span = scale.high / 2 - scale.low / 2
        shares = (
            (plane.astype(np.float64) / 2 - scale.low / 2) / span
            if span
            else np.full(plane.shape, float(scale.low > 0) / 2)
        )
        levels = (np.nan_to_num(shares).clip(0, 1) * 255 + 0.5).astype(np.uint8)
    if scale.style == Style.RAMP:
        colours = _ramp()[levels]
    else:
        colours = np.full((*plane.shape[:2], 4), 255, np.uint8)
        colours[..., :3] = levels[..., :3] if plane.shape[2] >= 3 else levels[..., :1]

    def anywhere(flags: Array) -> Array:
        return np.asarray(flags.any(axis=2)) if flags.ndim == 3 else flags

    for name, flags in _special(plane).items():
        colours[anywhere(flags), :3] = rgb(_MARKS[name])
    if scale.no_data is not None:
        colours[anywhere(plane == scale.no_data)] = 0
    if padding is not None:
        colours[anywhere(padding)] = 0
    return np.asarray(colours)


def _special(plane: Array) -> dict[str, Array]:
    if plane.dtype.kind != "f" or np.isfinite(plane).all():
        return {}
    found = {"NaN": np.isnan(plane), "+inf": plane == np.inf, "-inf": plane == -np.inf}
    return {name: flags for name, flags in found.items() if flags.any()}


def legend(plane: Array, scale: Scale, padding: Array | None) -> Legend:
    marks: list[LegendMark] = [
        {"text": f"{name} × {int(flags.sum()):,}", "colour": f"#{_MARKS[name]}"}
        for name, flags in _special(plane).items()
    ]
    if scale.no_data is not None:
        share = percent(int((plane == scale.no_data).sum()), plane.size)
        marks.append({"text": f"{share} no data ({scale.no_data:g})", "colour": "transparent"})
    elif padding is not None and padding.any():
        marks.append({"text": "padding", "colour": "transparent"})
    if scale.style != Style.RAMP or scale.high < scale.low:
        return {"marks": marks, "isBlank": scale.high < scale.low}
    low, high = (rounded(end if plane.dtype.kind == "f" else int(end)) for end in scale[1:3])
    ends = (f"≤{low}", f"≥{high}") if scale.is_clipped else (low, high)
    return {"marks": marks, "ends": ends, "ramp": [f"#{colour}" for colour in RAMP]}
