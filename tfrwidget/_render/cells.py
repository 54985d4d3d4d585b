"""A value in one cell of the table."""

import math

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._base.phrases import byte_size, counted
from .._protocol.cells import Cell, Vacancy
from .._protos.parsed import Key, Parsed
from .._schema.feature_type import REST, Kind, Role
from .._schema.kinds import video
from .._schema.regions import is_per_object
from .._schema.schema import Schema
from .._schema.value import Value
from .outline import summary
from .pictures import point_thumbnail, thumbnail
from .planes import drawable, has_plane_items, is_point_cloud, rectangular
from .text import hex_preview, number, scalar
from .tokens import tokens_cell

_LISTED = 4
FEW_NUMBERS = 8
"""So many are read more easily than they are drawn."""
_SPARK_POINTS = 64
_TEXT = 160
FEW_SERIES = 12


def cell(schema: Schema, key: Key, record: Parsed, side: int) -> Cell:
    """`side` is the size of thumbnails."""
    if key not in record:
        return {"type": "absent"}
    values = None if key.is_list else record.features[key.name]
    if values is not None and len(values) == 1 and values.dtype != object and schema.is_plain(key):
        return {"type": "number", "text": number(values[0])}
    try:
        with limits.within_memory():
            return value_cell(schema, schema.value(key, record), side)
    except TFRecordError as error:
        return {"type": "error", "text": str(error)}


def value_cell(schema: Schema | None, value: Value, side: int) -> Cell:
    if vacancy := _vacancy(value):
        return {"type": vacancy}
    drawn = _filled_cell(schema, value, side)
    if value.is_bytes and value.has_many_items:
        drawn.setdefault("count", len(value.items))
    return drawn


def _filled_cell(schema: Schema | None, value: Value, side: int) -> Cell:
    feature_type = value.feature_type
    if feature_type.kind in (Kind.TEXT, Kind.JSON):
        text = ", ".join(scalar(item, _TEXT) for item in value.items[:12])
        return {"type": "text", "text": scalar(text, _TEXT)}
    is_plane = has_plane_items(value) and not is_small_or_points(value)
    if is_plane or (feature_type.kind == Kind.VIDEO and video.can_decode()):
        return thumbnail(value, side, schema)
    if feature_type.kind in (Kind.VIDEO, Kind.PICKLE, Kind.EXAMPLE, Kind.PROTOBUF):
        size = byte_size(sum(map(len, value.items)))
        text = summary(value.items[0], feature_type.kind) or f"{feature_type.format}, {size}"
        return {"type": "code", "text": text}
    if feature_type.kind == Kind.BYTES and len(value.items) < _LISTED:
        return {"type": "code", "text": hex_preview(value.items[0])}
    if feature_type.kind == Kind.AUDIO:
        return {"type": "spark", "series": [_spark(value.item(0)[:, 0])]}
    decoded = value.decoded
    if isinstance(decoded, np.generic | np.ndarray) and not decoded.ndim:
        return _scalar_cell(value, decoded[()])
    array, padding = rectangular(value)
    is_tokens = feature_type.role == Role.TOKENS and array.dtype.kind in "iu"
    if is_tokens and (running := tokens_cell(value)):
        return running
    # Objects have no order, so a line through their values would mean nothing.
    is_listed = array.ndim == 1 and schema is not None and is_per_object(schema, value)
    return _array_cell(value, array, padding, side, is_listed)


def is_small(value: Value) -> bool:
    """Whether the value is a few plain numbers. It must decode to an array."""
    shape = value.shape
    return not value.feature_type.role and REST not in shape and math.prod(shape) <= FEW_NUMBERS


def is_small_or_points(value: Value) -> bool:
    """Whether a value that could be drawn as a picture is better shown in another way."""
    is_array = value.feature_type.kind != Kind.IMAGE and not value.has_many_items
    return is_array and (is_small(value) or is_point_cloud(value))


def text_of(cell: Cell) -> str:
    """Nothing for a cell that is drawn or vacant."""
    return str(cell.get("text", ""))


def _vacancy(value: Value) -> Vacancy | None:
    if not value.steps:
        return "empty"
    if (first := value.steps[0]) is not None and len(first):
        return "blank" if value.is_bytes and value.items == [b""] else None
    kinded = [values for values in value.steps if values is not None]
    return "kindless" if not kinded else None if any(map(len, kinded)) else "empty"


def _scalar_cell(value: Value, item: object) -> Cell:
    names = value.feature_type.names
    if names and isinstance(item, np.integer) and (name := names.name(int(item))) is not None:
        return {"type": "text", "text": scalar(name), "note": number(item)}
    return {"type": "text" if isinstance(item, str | bytes) else "number", "text": scalar(item)}


def _array_cell(
    value: Value, array: Array, padding: Array | None, side: int, is_listed: bool
) -> Cell:
    feature_type, count = value.feature_type, len(array)
    if not array.size:
        return {"type": "empty"}
    if feature_type.role == Role.ONE_HOT and np.count_nonzero(array) == 1:
        hot = int(np.flatnonzero(array)[0])
        name = (feature_type.names and feature_type.names.name(hot)) or f"class {hot}"
        return {"type": "text", "text": scalar(name), "note": f"of {array.size:,}"}
    is_words = array.dtype.kind not in "biufc" or feature_type.role in (Role.TOKENS, Role.CLASS)
    is_uneven = padding is not None and isinstance(value.decoded, list)
    stored = array[~padding] if padding is not None and (is_words or is_uneven) else array
    if is_words or is_listed or stored.size <= FEW_NUMBERS:
        real = stored.ravel()[:32]
        names = feature_type.names if array.dtype.kind in "iu" else None
        texts = [(names and names.name(int(item))) or scalar(item, 40) for item in real]
        joint = " " if feature_type.role == Role.TOKENS else ", "
        text, is_text = scalar(joint.join(texts), _TEXT), names or array.dtype == object
        return {"type": "text" if is_text else "numbers", "text": text, "count": count}
    array = drawable(array)
    if is_point_cloud(value):
        real = array if padding is None else array[~padding.all(axis=1)]
        return {**point_thumbnail(real, side), "count": count}
    if array.ndim == 1 or array.size == count:
        return {"type": "spark", "series": [_spark(array.ravel(), padding)], "count": count}
    if (
        array.ndim == 2
        and array.shape[1] <= FEW_SERIES
        and (feature_type.timed or count > 2 * array.shape[1])
    ):
        if feature_type.role == Role.BOXES:
            return {"type": "code", "text": counted(count, "box", "boxes")}
        pads = [None] * array.shape[1] if padding is None else padding.T
        series = [_spark(column, pad) for column, pad in zip(array.T, pads, strict=True)]
        return {"type": "spark", "series": series, "count": count}
    return thumbnail(value, side)


def _spark(values: Array, padding: Array | None = None) -> list[int]:
    """Heights from 0 to 100. A long list keeps the low and the high of each stretch."""
    if padding is not None:
        values = values[~padding.ravel()]
    if values.dtype.kind == "f":
        values = values[np.isfinite(values)]
    if len(values) > _SPARK_POINTS:
        starts = np.arange(_SPARK_POINTS // 2) * len(values) // (_SPARK_POINTS // 2)
        pairs = np.stack(
            [np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)], 1
        )
        falls = values[starts] > values[np.append(starts[1:], len(values)) - 1]
        values = np.where(falls[:, None], pairs[:, ::-1], pairs).ravel()
    halves = values.astype(np.float64) / 2
    if not len(halves) or not (span := np.ptp(halves)):
        return [50] * min(2, len(halves))
    return list(((halves - halves.min()) / span * 100).astype(int).tolist())
