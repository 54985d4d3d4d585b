"""Parquet, with the metadata by which Hugging Face `datasets` knows pictures and class names."""

import io
import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..._base.errors import DecodeError, TFRecordError
from ..._protos.batch import BYTES, INT
from ..._protos.parsed import Key, column_name
from ..._records.block import Block
from ..._records.records import RecordSet
from ..._records.splits import Splits
from ..._scan.scan import decoder_for
from ..._schema.feature_type import REST, Kind, Role
from ..._schema.schema import Schema
from ..._stats.statistics import Statistics
from ..arrow import ColumnType, arrow_schema, blocks_and_batches
from ..payloads import require_intact
from .pictures import has_picture_files, picture_files

_IMAGE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
_MOST_CLASSES = 100_000


class ParquetExport:
    """The Arrow export, a row group a block. `splits` is given if there are two or more."""

    def __init__(
        self,
        records: RecordSet,
        schema: Schema,
        statistics: Statistics,
        types: dict[Key, ColumnType],
        splits: Splits | None,
    ) -> None:
        self._records, self._schema, self._statistics = records, schema, statistics
        self._types = {key: self._as_meant(key, column) for key, column in types.items()}
        self._splits = splits
        pictures = {key for key in types if has_picture_files(schema, key)}
        self._raw = {key for key in pictures if schema.reading(key).kind != Kind.IMAGE}
        self._encoded = {key for key in pictures - self._raw if types[key].kinds == {BYTES}}

    def chunks(self, advance: Callable[[int], None]) -> Iterator[bytes]:
        """The bytes of the file."""
        schema, sink, number = self._table_schema(), io.BytesIO(), 0
        batches = blocks_and_batches(self._records, decoder_for(self._schema), self._types)
        with pq.ParquetWriter(sink, schema) as writer:
            for block, batch in batches:
                require_intact(block, number)
                columns = self._columns(block, batch, number)
                writer.write_table(pa.table(columns, schema=schema))
                number += len(block)
                advance(len(block))
                yield sink.getvalue()
                sink.seek(0)
                sink.truncate()
        yield sink.getvalue()

    def _as_meant(self, key: Key, column: ColumnType) -> ColumnType:
        """A list of objects stays a list, even if no record has two."""
        if not self._schema.knows(key):
            return column
        found = self._schema.reading(key)
        is_list = found.lead or (found.kind == Kind.NUMBERS and found.shape == (REST,))
        is_text = column.is_text and found.kind != Kind.IMAGE
        return replace(column, is_list=bool(column.is_list or is_list), is_text=is_text)

    def _table_schema(self) -> Any:
        fields, features = [], {}
        for key, field in zip(self._types, arrow_schema(self._types), strict=True):
            if key in self._raw:
                field = field.with_type(_IMAGE)
            elif key in self._encoded:
                field = field.with_type(_as_images(pa.array([], field.type)).type)
            if key in self._raw or key in self._encoded:
                features[field.name] = _described(field.type, {"_type": "Image"})
            elif names := self._class_names(key):
                features[field.name] = _described(
                    field.type, {"_type": "ClassLabel", "names": names}
                )
            fields.append(field)
        if self._splits:
            name = "split"
            while any(field.name == name for field in fields):
                name = f"file_{name}"
            fields.append(pa.field(name, pa.string()))
        return pa.schema(fields, {"huggingface": json.dumps({"info": {"features": features}})})

    def _class_names(self, key: Key) -> list[str]:
        """A name for every id from 0, as `datasets` needs. An id that has none is its own."""
        if not self._schema.knows(key) or self._types[key].kinds != {INT}:
            return []
        found, feature = self._schema.reading(key), self._statistics.features.get(key)
        if found.role != Role.CLASS or not found.names or not feature:
            return []
        ids = [*found.names.known, int(feature.numbers.min or 0), int(feature.numbers.max or 0)]
        if min(ids) < -1 or max(ids) >= _MOST_CLASSES:
            return []
        names: dict[str, None] = {}
        for number in range(max(ids) + 1):
            name = found.names.name(number) or str(number)
            while name in names:
                name = f"{name} ({number})"
            names[name] = None
        return list(names)

    def _columns(self, block: Block, batch: Any, first: int) -> list[Any]:
        columns = dict(zip(self._types, batch.columns, strict=True))
        for key in self._encoded:
            columns[key] = _as_images(columns[key])
        for key in self._raw:
            columns[key] = _as_images(pa.array(self._pngs(key, block, first), pa.binary()))
        if not self._splits:
            return list(columns.values())
        addresses = self._records.addresses(np.arange(first, first + len(block)))
        return [*columns.values(), pa.array(self._splits.names(addresses), pa.string())]

    def _pngs(self, key: Key, block: Block, first: int) -> Iterator[bytes | None]:
        for number, record in enumerate(map(self._schema.parse, block), first):
            try:
                files = picture_files(self._schema.value(key, record)) if key in record else []
            except DecodeError as error:
                name = column_name(key, self._types)
                raise TFRecordError(
                    f"Record {number}, {name!r}: {error}. Drop the record, or export the feature "
                    f"as it is stored, by opening with read_as={ {name: 'bytes'}!r}."
                ) from None
            yield files[0] if files else None


def _as_images(column: Any) -> Any:
    """Binary values, in lists or not, as the struct that `datasets` keeps. Empty ones are null."""
    import pyarrow.compute as pc

    if pa.types.is_list(column.type):
        values = _as_images(column.values)
        return pa.ListArray.from_arrays(column.offsets, values, mask=column.is_null())
    is_absent = pc.equal(pc.binary_length(column), 0).fill_null(True)
    paths = pa.nulls(len(column), pa.string())
    return pa.StructArray.from_arrays([column, paths], fields=list(_IMAGE), mask=is_absent)


def _described(arrow_type: Any, leaf: dict[str, Any]) -> dict[str, Any]:
    """Both old and new versions of `datasets` read a list that is called a Sequence."""
    if not pa.types.is_list(arrow_type):
        return leaf
    return {"_type": "Sequence", "feature": _described(arrow_type.value_type, leaf)}
