"""Columns as Arrow. A first pass settles their types, so no later record can break a stream."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa

from .._base import limits
from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._protos.batch import BYTES, FLOAT, INT, KINDLESS, Batch, RaggedColumn
from .._protos.columnar import BlockDecoder
from .._protos.parsed import Key, column_name
from .._protos.spans import offsets
from .._records.block import Block
from .._records.records import RecordSet, pack

_EXACT_IN_FLOAT64 = 1 << 53


@dataclass
class ColumnType:
    """What a column holds over all records, which decides its Arrow type."""

    kinds: set[int] = field(default_factory=set)
    is_list: bool = False
    """Whether any Feature has several values."""
    is_text: bool = True
    is_wide: bool = False
    """Whether it has floats of 64 bits, as other messages than Examples can."""
    has_large_ints: bool = False

    @property
    def becomes_text(self) -> bool:
        """Whether no type of number holds all its values exactly."""
        return BYTES in self.kinds or (FLOAT in self.kinds and self.has_large_ints)

    @property
    def value_type(self) -> Any:
        if self.becomes_text:
            return pa.string() if self.is_text else pa.binary()
        if FLOAT in self.kinds:
            return pa.float64() if self.is_wide or INT in self.kinds else pa.float32()
        return pa.int64() if self.kinds else pa.null()


class ColumnTypes:
    """An accumulator of each column's ColumnType."""

    def __init__(self, names: frozenset[str] | None) -> None:
        self.names = names
        self.types: dict[Key, ColumnType] = {}

    def add(self, batch: Batch) -> None:
        for key, lists in batch.columns.items():
            kinds = set(np.flatnonzero(np.bincount(lists.kinds)).tolist()) - {KINDLESS}
            is_text = self.types.get(key, ColumnType()).is_text and _is_text(lists)
            largest = max(-int(lists.ints.min(initial=0)), int(lists.ints.max(initial=0)))
            found = ColumnType(
                kinds,
                is_list=lists.counts.max(initial=0) > 1,
                is_text=is_text,
                is_wide=lists.floats.itemsize > 4,
                has_large_ints=largest > _EXACT_IN_FLOAT64,
            )
            self._include(key, found)

    def merge(self, other: "ColumnTypes") -> None:
        for key, found in other.types.items():
            self._include(key, found)

    def _include(self, key: Key, found: ColumnType) -> None:
        known = self.types.setdefault(key, found)
        known.kinds |= found.kinds
        known.is_list |= found.is_list
        known.is_text &= found.is_text
        known.is_wide |= found.is_wide
        known.has_large_ints |= found.has_large_ints
        if len(self.types) > limits.DISTINCT_KEYS:
            raise TFRecordError(
                f"The records have over {limits.DISTINCT_KEYS:,} distinct keys, too many for a "
                "table. Name the ones that you need with `features=`."
            )


def _is_text(lists: RaggedColumn) -> bool:
    if not len(lists.strings):
        return True
    octets = lists.strings.joined()
    if ((octets < 9) | (octets - np.uint8(14) < 18)).any():
        return False
    try:
        if octets.max(initial=0) > 127:
            lists.strings.to_arrow().cast(pa.large_string())
    except pa.ArrowInvalid:
        return False
    return True


def arrow_schema(types: dict[Key, ColumnType]) -> Any:
    def arrow_type(key: Key, column: ColumnType) -> Any:
        of_feature = pa.list_(column.value_type) if column.is_list else column.value_type
        return pa.list_(of_feature) if key.is_list else of_feature

    return pa.schema([(column_name(k, types), arrow_type(k, t)) for k, t in types.items()])


def data_frame(table: Any) -> Any:
    """The table in pandas. Integers stay exact beside nulls, where pandas would use floats."""
    import pandas as pd

    frame = table.to_pandas(integer_object_nulls=True)
    for name, column in zip(table.column_names, table.columns, strict=True):
        if column.type == pa.int64() and column.null_count:
            frame[name] = pd.Int64Dtype().__from_arrow__(column)
    return frame


def record_batches(
    records: RecordSet, decoder: BlockDecoder, types: dict[Key, ColumnType]
) -> Iterator[Any]:
    return (batch for _, batch in blocks_and_batches(records, decoder, types))


def blocks_and_batches(
    records: RecordSet, decoder: BlockDecoder, types: dict[Key, ColumnType]
) -> Iterator[tuple[Block, Any]]:
    schema, names = arrow_schema(types), frozenset(key.name for key in types)
    for (part, ordinal), block in records.blocks():
        batches = decoder.decode(block, pack(part, ordinal + np.arange(len(block))), names)
        order = np.argsort(np.concatenate([batch.addresses for batch in batches]))
        columns = []
        for (key, column), kind in zip(types.items(), schema.types, strict=True):
            pieces = [
                _column(lists, column, len(batch))
                if (lists := batch.columns.get(key))
                else pa.nulls(len(batch), kind)
                for batch in batches
            ]
            columns.append(pieces[0] if len(pieces) == 1 else pa.concat_arrays(pieces).take(order))
        if columns:
            yield block, pa.RecordBatch.from_arrays(columns, schema=schema)
        else:
            yield block, pa.record_batch([pa.nulls(len(block))], [""]).select([])


def _column(lists: RaggedColumn, column: ColumnType, records: int) -> Any:
    values = _values(lists, column.value_type)
    if column.is_list:
        values = _nested(values, lists.counts, lists.kinds == KINDLESS)
    else:
        values = _spread(values, np.flatnonzero(lists.counts), len(lists.counts))
    if lists.steps is not None:
        values = _nested(values, lists.steps, np.zeros(len(lists.steps), bool))
    return _spread(values, lists.rows, records)


def _values(lists: RaggedColumn, kind: Any) -> Any:
    """Every value in record order, as the one type."""
    pieces = {
        BYTES: lists.strings.to_arrow(),
        FLOAT: pa.array(lists.floats),
        INT: pa.array(lists.ints),
    }
    pieces = {
        code: (piece.cast(pa.string()) if code != BYTES and kind == pa.binary() else piece).cast(
            kind, safe=False
        )
        for code, piece in pieces.items()
        if len(piece)
    }
    if len(pieces) <= 1:
        return next(iter(pieces.values()), pa.nulls(0, kind))
    places = np.argsort(np.repeat(lists.kinds, lists.counts), kind="stable")
    return pa.concat_arrays(list(pieces.values())).take(np.argsort(places))


def _nested(values: Any, counts: Array, is_null: Array) -> Any:
    mask = pa.array(is_null) if is_null.any() else None
    return pa.ListArray.from_arrays(offsets(counts).astype(np.int32), values, mask=mask)


def _spread(values: Any, places: Array, size: int) -> Any:
    """The values at these places, and null at the rest."""
    if len(places) == size:
        return values
    indices = np.full(size, -1)
    indices[places] = np.arange(len(places))
    return values.take(pa.array(indices, mask=indices < 0))
