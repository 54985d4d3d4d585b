"""A decoded value as something to draw: a run of numbers, or a stack of 2-D planes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._schema.conventions.padding import padding_of
from .._schema.feature_type import Kind, Role
from .._schema.sample import words
from .._schema.value import Value

_MOST_CHANNELS = 16
_TALLEST_PICTURE = 6
_WIDEST_PICTURE = 24
_FEWEST_POINTS = 7
_SIGNAL_WORDS = {"acc", "accel", "acceleration", "accelerometer", "gyro", "gyroscope", "imu"}
_SIGNAL_WORDS |= {"signal", "signals", "series", "sensor", "sensors", "ecg", "eeg", "waveform"}
_SIGNAL_WORDS |= {"rgb", "color", "colors", "colour", "colours", "logits", "probabilities"}


@dataclass(frozen=True)
class Plane:
    array: Array
    """Rows by columns, and perhaps channels."""
    padding: Array | None
    axes: list[int]
    """The sizes of the axes before the rows."""
    index: list[int]
    is_transposed: bool = False
    """Steps run from left to right, as time does in every other plot."""


def drawable(array: Array) -> Array:
    if array.dtype.kind == "c":
        return np.asarray(np.abs(array))
    if array.dtype.kind not in "biuf":
        raise TFRecordError(f"{array.dtype} values cannot be drawn")
    return array.view(np.uint8) if array.dtype == bool else array


def rectangular(value: Value) -> tuple[Array, Array | None]:
    """The whole value as one array, and where that is padding. Uneven rows are filled out."""
    decoded: Any = value.decoded
    if isinstance(decoded, np.ndarray):
        return decoded, padding_of(value, decoded)
    if not isinstance(decoded, list):
        return np.array(decoded, object), None
    rows = [_flat(row) for row in decoded]
    lengths = np.array([len(row) for row in rows], np.int64)
    filled = [row for row in rows if len(row)] or [np.empty(0)]
    limits.check_value_size(8 * len(rows) * int(lengths.max(initial=0)))
    padding = np.arange(lengths.max(initial=0)) >= lengths[:, None]
    array = np.zeros(padding.shape, np.result_type(*{row.dtype for row in filled}))
    array[~padding] = np.concatenate(filled)
    return array, padding


def _flat(row: Any) -> Array:
    if isinstance(row, list):
        return np.concatenate([part for part in map(_flat, row) if len(part)] or [np.empty(0)])
    return (
        np.empty(0)
        if row is None
        else np.ravel(np.array(row, object) if isinstance(row, str) else row)
    )


def has_plane_items(value: Value) -> bool:
    """Whether each bytes value is a picture by itself, and can be decoded alone."""
    if not value.is_bytes or not value.items or value.feature_type.kind == Kind.AUDIO:
        return False
    if value.feature_type.shape is not None:
        return np.ndim(value.item(0)) >= 2
    header = value.header() if value.feature_type.kind != Kind.IMAGE else None
    return value.feature_type.kind == Kind.IMAGE or bool(header and len(header.shape or ()) >= 2)


def keeps_aspect(value: Value, plane: Plane) -> bool:
    """A picture does. A matrix fills its card, as does an array that would be only a sliver."""
    feature_type, (height, width) = value.feature_type, plane.array.shape[:2]
    if feature_type.kind in (Kind.IMAGE, Kind.VIDEO):
        return True
    is_picture = feature_type.role in (Role.PICTURE, Role.MASK) or plane.array.ndim == 3
    return is_picture and height <= _TALLEST_PICTURE * width and width <= _WIDEST_PICTURE * height


def is_point_cloud(value: Value) -> bool:
    """Rows of three floats are coordinates, unless they are steps or are named as a signal."""
    feature_type, shape = value.feature_type, value.shape
    if len(shape) != 2 or shape[1] not in (2, 3) or feature_type.partner:
        return False
    if feature_type.role or feature_type.timed or shape[1] != 3 or shape[0] < _FEWEST_POINTS:
        return feature_type.role == Role.POINTS
    is_float = isinstance(value.decoded, np.ndarray) and value.decoded.dtype.kind == "f"
    return is_float and _SIGNAL_WORDS.isdisjoint(words(value.key.name))


def plane_of(value: Value, wanted: Sequence[int] = ()) -> Plane:
    axes: list[int] = []
    index: list[int] = []

    def choose(size: int) -> int:
        axes.append(size)
        index.append(min(max(0, wanted[len(index)]), size - 1) if len(index) < len(wanted) else 0)
        return index[-1]

    padding = None
    is_by_item = has_plane_items(value)
    if is_by_item:
        array = value.item(choose(len(value.items)) if value.has_many_items else 0)
    elif isinstance(value.decoded, list) and all(np.ndim(row) >= 2 for row in value.decoded[:1]):
        array = np.asarray(value.decoded[choose(len(value.decoded))])
    else:
        array, padding = rectangular(value)
    if not array.size:
        raise TFRecordError("there are no values to draw")
    is_timed = value.feature_type.timed and not axes
    array = np.atleast_2d(drawable(array))
    padding = None if padding is None else padding.reshape(array.shape)
    channel_axis = _channel_axis(array.shape, value.feature_type.kind == Kind.IMAGE, is_timed)
    if channel_axis == -3:
        array, padding = np.moveaxis(array, -3, -1), None
    while array.ndim > (3 if channel_axis else 2):
        at = choose(len(array))
        array, padding = array[at], None if padding is None else padding[at]
    if array.ndim == 3 and array.shape[2] == 1:
        array, padding = array[..., 0], None if padding is None else padding[..., 0]
    if is_timed and not axes and array.ndim == 2:
        return Plane(array.T, None if padding is None else padding.T, axes, index, True)
    return Plane(array, padding, axes, index)


def _channel_axis(shape: tuple[int, ...], is_encoded: bool, is_timed: bool) -> int:
    """-1, -3, or 0 if there are no channels."""
    if len(shape) - is_timed < 3:
        return -1 if len(shape) == 3 and shape[-1] == 1 else 0
    smaller_side = min(shape[-3:-1])
    if is_encoded or shape[-1] == 1 or (shape[-1] <= _MOST_CHANNELS and shape[-1] < smaller_side):
        return -1
    return -3 if shape[-3] == 3 and min(shape[-2:]) > 8 else 0


def reduce_keeping_peaks(array: Array, rows: int, columns: int, centre: float) -> Array:
    """Each block of cells becomes the one furthest from `centre`, or NaN if it holds one."""
    high = low = array
    for axis, size in enumerate((rows, columns)):
        if size < array.shape[axis]:
            starts = np.arange(size) * array.shape[axis] // size
            high, low = (
                np.maximum.reduceat(high, starts, axis),
                np.minimum.reduceat(low, starts, axis),
            )
    if high is array:
        return array
    with np.errstate(all="ignore"):
        return np.where(high - np.float64(centre) >= np.float64(centre) - low, high, low)
