"""Arrow batches as Examples, a column at a time.

All that comes before a value in its map entry depends only on the value's size. So each column
becomes two arrays of bytes, the prefixes and the values, and Arrow joins them row by row.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .._base.arrays import Array
from .encoding import LARGEST_MESSAGE
from .feature_encoding import loses_cents
from .spans import offsets
from .wire_output import BYTES_LIST, FLOAT_LIST, INT_LIST, entry_prefix, field_prefix, varint

_NOTHING = pa.scalar(b"", pa.large_binary())
_ABSENT = -1
"""In place of the size of a null."""
_SIZES_COUNTED = 1 << 16
_LIST_TYPES = (pa.ListType, pa.LargeListType, pa.FixedSizeListType)
_BYTES_TYPES = {"string", "binary", "large_string", "large_binary", "string_view", "binary_view"}


class _RefusedValueError(Exception):
    """A batch has a value that no Feature can hold."""


def has_plain_columns(schema: Any) -> bool:
    """Whether every column holds numbers or bytes, lists of them, or structs of those."""
    columns = list(_leaves(schema.names, [pa.nulls(0, kind) for kind in schema.types]))
    is_distinct = 0 < len(dict(columns)) == len(columns)
    return is_distinct and all(_list_tag(_value_type(column.type)) for _, column in columns)


def encode_batch(batch: Any) -> list[bytes] | None:
    """The payloads that `encode_records` gives for plain columns; None if it refuses a row."""
    columns = _leaves(batch.schema.names, batch.columns)
    try:
        pieces = [piece for name, column in columns for piece in _entries(name, column)]
    except _RefusedValueError:
        return None
    sizes = sum(len(p.as_py()) if isinstance(p, pa.Scalar) else _sizes(p) for p in pieces)
    if np.max(sizes, initial=0) + 6 > LARGEST_MESSAGE:
        return None
    payloads = _joined(_prefixes(np.asarray(sizes), field_prefix), *pieces)
    return list(payloads.to_numpy(zero_copy_only=False).tolist())


def _leaves(names: list[str], columns: list[Any]) -> Iterator[tuple[str, Any]]:
    """The columns, with each struct spread over `outer/inner` names."""
    for name, column in zip(names, columns, strict=True):
        if pa.types.is_struct(column.type):
            yield from _leaves([f"{name}/{field.name}" for field in column.type], column.flatten())
        elif not pa.types.is_null(column.type):
            yield name, column


def _entries(name: str, column: Any) -> tuple[Any, Any]:
    """The prefix and the value of each row's map entry. Both are empty for a null."""
    column = _plain(column)
    is_list = isinstance(column.type, _LIST_TYPES)
    is_valid = column.is_valid().to_numpy(zero_copy_only=False) if column.null_count else None
    tag, values = _encoded(_plain(column.flatten()) if is_list else column.drop_null())
    # The values of a BytesList each have a field. Numbers share one, which an empty list lacks.
    has_fields = is_list and tag == BYTES_LIST
    if has_fields:
        values = _joined(_prefixes(_sizes(values), field_prefix), values)
    counts = pc.list_value_length(column).fill_null(0).to_numpy() if is_list else is_valid
    if counts is not None:
        values = _binary(values.buffers()[2], _bounds(values)[offsets(counts)])
    sizes = _sizes(values) if is_valid is None else np.where(is_valid, _sizes(values), _ABSENT)

    def prefix(size: int) -> bytes:
        is_bare = has_fields or (is_list and not size)
        return b"" if size == _ABSENT else entry_prefix(name, tag, size, is_bare)

    return _prefixes(sizes, prefix), values


def _plain(column: Any) -> Any:
    """Without dictionary encoding, and with any kind of text or bytes as large_binary."""
    if pa.types.is_dictionary(column.type):
        return _plain(column.dictionary).take(column.indices)
    return column.cast(pa.large_binary()) if _list_tag(column.type) == BYTES_LIST else column


def _value_type(kind: Any) -> Any:
    kind = kind.value_type if isinstance(kind, _LIST_TYPES) else kind
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _list_tag(kind: Any) -> bytes | None:
    if str(kind) in _BYTES_TYPES or pa.types.is_fixed_size_binary(kind):
        return BYTES_LIST
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return INT_LIST
    return FLOAT_LIST if pa.types.is_floating(kind) else None


def _encoded(values: Any) -> tuple[bytes, Any]:
    """The tag of the list that holds such values, and the bytes of each."""
    if values.null_count:
        raise _RefusedValueError
    if (tag := _list_tag(values.type)) == BYTES_LIST:
        return BYTES_LIST, values
    numbers = values.to_numpy(zero_copy_only=False)
    return (INT_LIST, _varints(numbers)) if tag == INT_LIST else (FLOAT_LIST, _floats(numbers))


def _floats(numbers: Array) -> Any:
    with np.errstate(over="ignore", invalid="ignore"):
        stored = numbers.astype("<f4")
        if numbers.itemsize > 4:
            is_overflow = np.isinf(stored) != np.isinf(numbers)
            if (is_overflow | loses_cents(numbers, stored)).any():
                raise _RefusedValueError
    return _binary(stored, np.arange(0, 4 * len(stored) + 1, 4))


def _varints(numbers: Array) -> Any:
    if numbers.dtype == np.uint64 and numbers.max(initial=0) >= 1 << 63:
        raise _RefusedValueError
    rest = numbers.astype(np.int64).view(np.uint64)
    width = len(varint(int(rest.max(initial=0))))
    octets, is_used = np.empty((len(rest), width), np.uint8), np.ones((len(rest), width), bool)
    sizes = np.ones(len(rest), np.uint8)
    for place in range(width - 1):
        is_used[:, place + 1] = has_more = rest > 127
        octets[:, place] = rest.astype(np.uint8) | has_more * np.uint8(128)
        sizes += has_more
        rest >>= np.uint64(7)
    octets[:, -1] = rest
    return _binary(octets.ravel()[is_used.ravel()], offsets(sizes))


def _prefixes(sizes: Array, prefix: Callable[[int], bytes]) -> Any:
    """The prefix for each size: an array, or a scalar if they are all the same."""
    low, high = (int(sizes.min()), int(sizes.max())) if len(sizes) else (0, 0)
    if low == high:
        return pa.scalar(prefix(low), pa.large_binary())
    if high < _SIZES_COUNTED:  # Quicker than the sort in np.unique.
        is_used = np.bincount(sizes - low) > 0
        distinct, which = np.flatnonzero(is_used) + low, offsets(is_used).take(sizes - low)
    else:
        distinct, which = np.unique(sizes, return_inverse=True)
    return pa.array(list(map(prefix, distinct.tolist())), pa.large_binary()).take(which)


def _joined(*pieces: Any) -> Any:
    return pc.binary_join_element_wise(*pieces, _NOTHING)


def _binary(data: Any, bounds: Array) -> Any:
    buffers = [None, pa.py_buffer(bounds.astype(np.int64, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)


def _bounds(values: Any) -> Array:
    """Where each value of a large_binary array starts in its data, and where the last ends."""
    return np.frombuffer(values.buffers()[1], np.int64, len(values) + 1, 8 * values.offset)


def _sizes(values: Any) -> Array:
    return np.diff(_bounds(values))
