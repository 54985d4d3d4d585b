"""Episodes as an Arrow table with a row for each step."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from .._base.errors import TFRecordError
from .._base.job import TaskSteps
from .._base.phrases import did_you_mean
from .._protos.parsed import Key, Parsed, column_name
from .._records.records import RecordSet
from .._schema.feature_type import Kind, Role
from .._schema.schema import Schema
from .._schema.value import Value

_DECODED_KINDS = (Kind.NUMBERS, Kind.TEXT, Kind.RAW, Kind.TENSOR, Kind.NPY)
_NUMBERINGS = ("episode", "step")


def step_table(records: RecordSet, schema: Schema, names: Sequence[str] | None) -> TaskSteps[Any]:
    """Reads a block a step. `names` are the features wanted; with None, see `Dataset.steps`."""
    tables, number = [], 0
    known = {column_name(key, schema.sample.columns) for key in schema.sample.columns}
    for _, block in records.blocks():
        episodes = []
        for stored in block:
            record = schema.parse(stored)
            if schema.sample.is_typical(record):
                keys = {column_name(key, schema.sample.columns): key for key in record.keys()}  # noqa: SIM118
                known |= keys.keys()
                if (episode := _episode(number, record, keys, schema, names)) is not None:
                    episodes.append(episode)
            number += 1
        if episodes:
            tables.append(_joined(episodes).combine_chunks())
        yield number / max(number, records.estimate(), 1)
    for name in (name for name in names or () if name not in known):
        raise KeyError(f"There is no feature {name!r}.{did_you_mean(name, known)}")
    if number and not tables:
        raise TFRecordError(
            "These records have no steps: no feature list, and no RLDS episode. "
            "For a row a record, use to_arrow()."
        )
    table = _joined([_numbering(0, 0), *tables])
    found = {name[1:]: table[name] for name in table.column_names[len(_NUMBERINGS) :]}
    wanted = sorted(found) if names is None else names
    columns = {name: found.get(name, pa.nulls(len(table))) for name in wanted}
    numberings = {_unused(name, columns): table[name] for name in _NUMBERINGS}
    return pa.table(numberings | columns)


def _unused(name: str, taken: dict[str, Any]) -> str:
    return _unused(f"_{name}", taken) if name in taken else name


def _numbering(number: int, length: int) -> Any:
    return pa.table([np.full(length, number), np.arange(length)], _NUMBERINGS)


def _joined(tables: list[Any]) -> Any:
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise TFRecordError(
            f"A feature's type differs between records, which diagnose() lists ({error}). "
            "Drop them, or name the other features with `features=`."
        ) from None


def _episode(
    number: int, record: Parsed, keys: dict[str, Key], schema: Schema, names: Sequence[str] | None
) -> Any:
    """None if it has no feature with steps. A "/" before each name keeps it from a numbering's."""
    values = {name: schema.value(key, record) for name, key in keys.items()}
    if not (timed := [value for value in values.values() if _is_timed(value)]):
        return None
    columns = {}
    for name, value in values.items():
        if name in names if names is not None else _is_timed(value) or _is_single(value):
            try:
                columns[name] = _column(value)
            except (TFRecordError, pa.ArrowException) as error:
                raise TFRecordError(
                    f"{name!r} of record {number:,} cannot be decoded: {error}. Drop the record, "
                    "or name the other features with `features=`."
                ) from None
    lengths = [len(column) for name, column in columns.items() if _is_timed(values[name])]
    length = max(lengths or [value.step_count for value in timed])
    table = _numbering(number, length)
    for name, column in columns.items():
        if _is_timed(values[name]):
            column = pa.concat_arrays([column, pa.nulls(length - len(column), column.type)])
        else:
            column = column.take(np.zeros(length, np.int64))
        table = table.append_column(f"/{name}", column)
    return table


def _is_timed(value: Value) -> bool:
    return value.feature_type.timed or value.key.is_list


def _is_single(value: Value) -> bool:
    """Whether it is one number or one text, and so small enough to repeat unasked."""
    feature_type = value.feature_type
    if feature_type.kind == Kind.TEXT:
        return not feature_type.lead
    return feature_type.kind == Kind.NUMBERS and feature_type.shape == ()


def _column(value: Value) -> Any:
    """An entry for each step; or just one, for a feature of the whole episode."""
    feature_type, is_timed = value.feature_type, _is_timed(value)
    is_picture = value.is_bytes and (
        feature_type.role in (Role.PICTURE, Role.MASK) or value.has_frames
    )
    if feature_type.kind in _DECODED_KINDS and not is_picture:
        decoded = value.decoded
        if not is_timed:
            return _arrow(decoded[None] if isinstance(decoded, np.ndarray) else [decoded])
        return _arrow([] if decoded is None else decoded)
    if is_timed and not value.key.is_list:
        width = feature_type.values_a_step or 1
        items = value.items
        return pa.array(
            items if width == 1 else [items[at : at + width] for at in range(0, len(items), width)]
        )
    steps: list[list[Any]] = [[] if values is None else values.tolist() for values in value.steps]
    return pa.array(steps if feature_type.lead else [next(iter(each), None) for each in steps])


def _arrow(entries: Any) -> Any:
    """Each further axis becomes a level of lists."""
    if not len(entries):
        return pa.nulls(0)
    if not isinstance(entries, np.ndarray) or entries.dtype == object:
        return pa.array([_plain(entry) for entry in entries])
    column = pa.array(entries.ravel())
    for axis in range(entries.ndim - 1, 0, -1):
        bounds = np.arange(np.prod(entries.shape[:axis]) + 1) * entries.shape[axis]
        column = pa.ListArray.from_arrays(pa.array(bounds, pa.int32()), column)
    return column


def _plain(entry: Any) -> Any:
    """As `pyarrow.array` takes it: arrays of one axis keep their dtype, and others nest."""
    if isinstance(entry, np.ndarray) and entry.ndim < 2:
        return entry if entry.ndim else entry[()]
    return list(map(_plain, entry)) if isinstance(entry, list | np.ndarray) else entry
