"""What `head` says of a record."""

import base64
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from .._api.record import Record, parsed_of, schema_of
from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._base.phrases import byte_size, shortened, when
from .._protos.parsed import EXAMPLE_TYPES, column_name
from .._render.cells import text_of, value_cell
from .._render.order import in_display_order
from .._render.planes import has_plane_items
from .._render.text import scalar
from .._schema.feature_type import Kind
from .._schema.value import Value
from .._storage.source import file_name
from .overview import aligned

_SHOWN_NUMBERS = 8
_VALUE_WIDTH = 100
_HOLLOW = {"empty": "(empty)", "blank": '""', "kindless": "(no kind)"}


def lines(records: Iterable[Record]) -> Iterator[str]:
    for at, record in enumerate(records):
        place = f"{file_name(record.file)} at {record.offset:,}, {byte_size(len(record.raw))}"
        if at:
            yield ""
        yield f"record {record.index:,} ({place}{when(not record.intact, ', damaged')})"
        schema, parsed = schema_of(record), parsed_of(record)
        keys = list(parsed.keys())
        values = {key: schema.value(key, parsed) for key in keys}
        known = in_display_order(schema, filter(schema.knows, keys))
        rows = [
            (column_name(key, values), shortened(_summary(values[key]), _VALUE_WIDTH))
            for key in dict.fromkeys([*known, *keys])
        ]
        yield from (f"  {line}" for line in aligned(rows))


def _summary(value: Value) -> str:
    """The table's own words, and a type and shape where it would draw."""
    try:
        if value.feature_type.kind == Kind.VIDEO:
            return f"{value.feature_type.format}, {byte_size(sum(map(len, value.items)))}"
        if has_plane_items(value) and value.is_bytes and value.items and value.items[0]:
            several = when(value.has_many_items, f"{len(value.items):,} × ")
            return several + _array_summary(np.asarray(value.item(0)), value.feature_type.format, 0)
        cell = value_cell(None, value, 1)
        if cell["type"] in _HOLLOW:
            return _HOLLOW[cell["type"]]
        if "text" in cell:
            return f"{text_of(cell)} ({note})" if (note := cell.get("note")) else text_of(cell)
        arrays = value.decoded if isinstance(value.decoded, list) else [value.decoded]
        first = next(array for array in arrays if array is not None)
        several = when(len(arrays) > 1, f"{len(arrays):,} × ")
        return several + _array_summary(np.asarray(first), "", _SHOWN_NUMBERS)
    except TFRecordError as error:
        return f"cannot be decoded: {error}"


def _array_summary(array: Array, format: str, shown: int) -> str:
    numbers = ", ".join(map(scalar, array.ravel()[:shown])) + when(0 < shown < array.size, ", …")
    return f"{array.dtype}{list(array.shape)} {format}{numbers}".rstrip()


def as_json(record: Record) -> dict[str, Any]:
    """The values as stored, and whole."""
    found: dict[str, Any] = {
        name: getattr(record, name) for name in ("index", "file", "offset", "intact")
    }
    found["features"] = {name: _values(values) for name, values in record.features.items()}
    found["feature_lists"] = {
        name: list(map(_values, steps)) for name, steps in record.feature_lists.items()
    }
    if parsed_of(record).type not in EXAMPLE_TYPES:
        found["raw"] = _bytes(record.raw)
    return found


def _values(values: Array | None) -> list[Any] | None:
    if values is None:
        return None
    if values.dtype == object:
        return list(map(_bytes, values))
    if values.dtype.kind != "f":
        return list(values.tolist())
    # By way of text, so that a float32 0.1 is not 0.10000000149011612.
    return [_number(float(text)) for text in values.astype(str).tolist()]


def _number(number: float) -> float | str:
    if math.isfinite(number):
        return number
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def _bytes(data: bytes) -> str | dict[str, Any]:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(data).decode()}
