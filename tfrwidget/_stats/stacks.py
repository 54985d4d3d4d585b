"""A column's decoded values as stacks: a whole batch at once where that is possible."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._protos.batch import FLOAT, INT, KINDLESS, Batch, RaggedColumn
from .._protos.dense_tensors import group_dense_tensors
from .._protos.parsed import Key, Parsed
from .._protos.spans import offsets
from .._schema.conventions.padding import marked_padding
from .._schema.dtypes import itemsize
from .._schema.feature_type import LINED_UP, REST, FeatureType, Kind
from .._schema.kinds import KINDS, video
from .._schema.sizes import reshaped
from .._schema.value import Value, cast


class Stack(NamedTuple):
    """Values of one shape along a first axis: each a Feature's numbers, or one bytes value."""

    array: Array
    padding: Array | None


def stacks_of_record(
    record: Parsed, key: Key, reading: FeatureType, most_items: int | None
) -> Iterator[Stack]:
    """Raises TFRecordError where a value does not fit the reading."""
    value = Value(key, replace(reading, row_lengths=()), record)
    marks = value.sibling(reading.valid)

    def stack(array: Array) -> Stack:
        return Stack(array, marked_padding(array, marks, reading.pad))

    if value.is_bytes and not value.items and any(s is not None and len(s) for s in value.steps):
        raise TFRecordError("it holds numbers, where others hold bytes")
    if reading.kind == Kind.VIDEO:
        for item in value.items[:1]:
            yield from (stack(frame[None]) for frame in islice(video.frames(item), most_items))
    elif value.is_bytes:
        if most_items is None:
            value.check_size()
        count = len(value.items)
        taken = min(count, most_items or count)
        yield from (
            stack(value.item((2 * n + 1) * count // (2 * taken))[None]) for n in range(taken)
        )
    elif isinstance(decoded := value.decoded, np.ndarray):
        yield stack(decoded if key.is_list else decoded[None])
    else:
        yield from (stack(step[None]) for step in decoded or () if isinstance(step, np.ndarray))


def stacks_in_bulk(batch: Batch, key: Key, reading: FeatureType) -> list[Stack] | None:
    """None if the records must be decoded one by one, as when one of them does not fit."""
    if (lists := batch.columns.get(key)) is None:
        return []
    if reading.kind == Kind.TENSOR and reading.shape is None:
        return _tensor_stacks(lists, reading)
    if reading.shape is None or any(isinstance(s, str) or s == LINED_UP for s in reading.shape):
        return None
    sizes = [size for size in reading.shape if isinstance(size, int)]
    mask = batch.columns.get(Key(reading.valid, key.is_list)) if reading.valid else None
    try:
        if not (found := _flat_values(lists, reading)):
            return None
        marks = None if mask is None else _marks_of_each(mask, lists, len(found[0]))
        return [_stack(rows, flags, sizes, reading) for rows, flags in _by_length(*found, marks)]
    except TFRecordError:
        return None


def _tensor_stacks(lists: RaggedColumn, reading: FeatureType) -> list[Stack] | None:
    if reading.valid or reading.item_shapes or len(lists.ints) + len(lists.floats):
        return None
    groups, others = group_dense_tensors(lists.strings)
    if len(others):
        return None
    stacks = []
    for group in groups:
        if (array := group.stacked()) is None:
            return None
        stacks.append(Stack(array, marked_padding(array, None, reading.pad)))
    return stacks


def _numbers(lists: RaggedColumn) -> Array | None:
    is_one_kind = not len(lists.strings) and not (len(lists.ints) and len(lists.floats))
    return lists.values(INT if len(lists.ints) else FLOAT) if is_one_kind else None


def _flat_values(lists: RaggedColumn, reading: FeatureType) -> tuple[Array, Array] | None:
    """All the numbers end to end, and how many each value has."""
    if reading.kind == Kind.NUMBERS:
        if (numbers := _numbers(lists)) is None:
            return None
        return cast(numbers, reading), lists.counts[lists.kinds != KINDLESS]
    if (
        reading.kind != Kind.RAW
        or reading.format
        or reading.valid
        or len(lists.ints) + len(lists.floats)
    ):
        return None
    counts, spare = np.divmod(lists.strings.lengths, itemsize(reading.dtype or "uint8"))
    if spare.any():
        return None
    return KINDS[Kind.RAW].decode(b"".join(lists.strings), reading), counts


def _marks_of_each(mask: RaggedColumn, lists: RaggedColumn, size: int) -> Array:
    """The mask's flags, repeated to give one for each of the column's `size` numbers."""
    flags = _numbers(mask)
    if flags is None or not len(flags) or not np.array_equal(mask.feature_rows, lists.feature_rows):
        raise TFRecordError("the mask is not in the same records")
    each = size // len(flags)
    if not np.array_equal(mask.counts * each, lists.counts):
        raise TFRecordError("the mask has another length")
    return np.repeat(flags != 0, each)


def _by_length(
    numbers: Array, counts: Array, marks: Array | None
) -> Iterator[tuple[Array, Array | None]]:
    """For each length, the values that have it as the rows of a table, and their marks."""
    starts = offsets(counts)[:-1]
    for length in np.unique(counts).tolist():
        firsts = starts[counts == length]
        is_all = len(firsts) == len(counts)
        which = slice(None) if is_all else (firsts[:, None] + np.arange(length)).ravel()
        yield numbers[which].reshape(len(firsts), length), None if marks is None else marks[which]


def _stack(rows: Array, marks: Array | None, sizes: list[int], reading: FeatureType) -> Stack:
    # As in `decode`, a scalar column may have a record with several numbers, or none.
    is_any_length = not sizes and reading.kind == Kind.NUMBERS and rows.shape[1] != 1
    shape = reshaped(rows[0], [REST] if is_any_length else sizes).shape
    array = rows.reshape(len(rows), *shape)
    return Stack(array, marked_padding(array, marks, reading.pad))
