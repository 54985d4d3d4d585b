"""What `write` is given, as payloads: tables, dicts and the records of a dataset."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import starmap
from typing import Any

import numpy as np

from .._base.arrays import reuse_freed_memory
from .._base.errors import TFRecordError
from .._protos.encoding import encode_records
from .._records.block import Block
from .._records.output import Payloads
from .._records.records import RecordSet
from .._storage.source import file_name

_RUN_BYTES = 1 << 20
_RUN_RECORDS = 4096
_ROWS_AT_ONCE = 1024
_TABLE_BYTES_AT_ONCE = 2 << 20


def is_table(records: object) -> bool:
    is_stream = hasattr(records, "__arrow_c_stream__") and getattr(records, "ndim", 2) != 1
    return is_stream or _is_frame(records)


def _is_frame(records: object) -> bool:
    return "pandas" in sys.modules and isinstance(records, sys.modules["pandas"].DataFrame)


def damaged_record(number: int, path: str, offset: int) -> TFRecordError:
    return TFRecordError(
        f"record {number} ({file_name(path)}, offset {offset:,}) fails its checksum, and a copy "
        "would get a valid one. Leave it out with `ds.repair`, or "
        "write(path, (record for record in ds if record.intact))."
    )


def copied(records: RecordSet) -> Iterator[Payloads]:
    """A dataset's records as they are stored. Raises TFRecordError at one that is not intact."""
    reuse_freed_memory()
    records.prepare()
    number = 0
    for _, block in records.blocks():
        require_intact(block, number)
        yield block
        number += len(block)


def require_intact(block: Block, first: int) -> None:
    """`first` is the number of the block's first record."""
    for at in np.flatnonzero(~block.intact).tolist():
        raise damaged_record(first + at, block.paths[at], int(block.offsets[at]))


def encoded(records: Iterable[Any], first: int = 0) -> Iterator[Payloads]:
    """Dicts of features, protobuf messages and payloads. Errors number them from `first`."""
    run: list[bytes] = []
    size = 0
    for payload in encode_records(starmap(_checked, enumerate(records, first)), first):
        run.append(payload)
        size += len(payload)
        if size >= _RUN_BYTES or len(run) >= _RUN_RECORDS:
            yield run
            run, size = [], 0
    yield run


def _checked(number: int, record: Any) -> Mapping[str, Any] | bytes:
    if type(record) is dict or isinstance(record, bytes | Mapping):
        return record
    if hasattr(record, "SerializeToString"):
        return bytes(record.SerializeToString())
    found = "None" if record is None else f"a {type(record).__name__}"
    raise TFRecordError(f"record {number} is {found}, not a dict of features.")


def encoded_table(table: Any) -> Iterator[Payloads]:
    """A DataFrame or an Arrow stream: by columns where their types allow that, else by rows."""
    import pyarrow as pa

    from .._protos.table_encoding import encode_batch, has_plain_columns

    if _is_frame(table):
        frame = _with_plain_names(table)
        table = _as_arrow(frame)
        if table is None or not has_plain_columns(table.schema):
            yield from encoded(_frame_rows(frame))
            return
    reader = pa.RecordBatchReader.from_stream(table)
    _require_distinct(reader.schema.names)
    if not has_plain_columns(reader.schema):
        yield from encoded(row for batch in reader for row in _arrow_rows(batch))
        return
    number = 0
    for batch in reader:
        size = pa.ipc.get_record_batch_size(batch)  # `nbytes` fails on string views in pyarrow 18.
        step = max(1, _TABLE_BYTES_AT_ONCE * len(batch) // max(1, size, 64 * len(batch)))
        for start in range(0, len(batch), step):
            part = batch.slice(start, step)
            payloads = encode_batch(part)
            yield from [payloads] if payloads else encoded(_arrow_rows(part), number)
            number += len(part)


def _require_distinct(names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise TFRecordError(f"The table has several columns named {repeated[0]!r}.")


def _with_plain_names(frame: Any) -> Any:
    """A named index becomes a column, and the levels of a name are joined with slashes."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame]:
        frame = frame.reset_index(levels)
    names = [
        "/".join(str(part) for part in name if part != "") if isinstance(name, tuple) else str(name)
        for name in frame.columns
    ]
    _require_distinct(names)
    frame = frame.copy(deep=False)
    frame.columns = np.array(names, object)
    return frame


def _is_missing(column: Any) -> Any:
    """In a column of NumPy floats, NaN is a value."""
    is_float = isinstance(column.dtype, np.dtype) and column.dtype.kind == "f"
    return np.zeros(len(column), bool) if is_float else column.isna().to_numpy()


def _as_arrow(frame: Any) -> Any:
    """None if Arrow would not keep what its cells mean to `write`."""
    import pyarrow as pa

    columns = {}
    try:
        for name, column in frame.items():
            if not isinstance(column.dtype, np.dtype):
                columns[name] = pa.array(column)
                continue
            values, is_missing = column.to_numpy(), _is_missing(column)
            if values.dtype == object and not _are_plain_cells(values[~is_missing]):
                return None
            columns[name] = pa.array(values, mask=is_missing if is_missing.any() else None)
        return pa.table(columns)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return None


def _are_plain_cells(cells: Any) -> bool:
    """Whether all are text, all bytes, all lists, or all arrays that are not stored as tensors."""
    if (types := set(map(type, cells))) != {np.ndarray}:
        return types in ({str}, {bytes}, {list})
    forms = {(cell.dtype, cell.ndim) for cell in cells}
    dtype, axes = forms.pop()
    return not forms and axes == 1 and dtype.name not in ("float64", "uint64")


def _frame_rows(frame: Any) -> Iterator[dict[str, Any]]:
    for start in range(0, len(frame), _ROWS_AT_ONCE):
        part = frame.iloc[start : start + _ROWS_AT_ONCE]
        rows: list[dict[str, Any]] = [{} for _ in range(len(part))]
        for name, column in part.items():
            cells = zip(rows, column.tolist(), _is_missing(column).tolist(), strict=True)
            for row, value, is_missing in cells:
                if not is_missing:
                    row[name] = _without_nulls(value) if type(value) is dict else value
        yield from rows


def _arrow_rows(batch: Any) -> Iterator[dict[str, Any]]:
    import pyarrow as pa

    def values(column: Any) -> Any:
        if not isinstance(column.type, pa.FixedShapeTensorType):
            return column.to_pylist()
        tensors = iter(
            column.drop_null().to_numpy_ndarray() if column.null_count < len(column) else ()
        )
        return [next(tensors) if valid else None for valid in column.is_valid().to_pylist()]

    for start in range(0, len(batch), _ROWS_AT_ONCE):
        for row in zip(*map(values, batch.slice(start, _ROWS_AT_ONCE).columns), strict=True):
            yield _without_nulls(dict(zip(batch.schema.names, row, strict=True)))


def _without_nulls(row: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _without_nulls(value) if type(value) is dict else value
        for name, value in row.items()
        if value is not None
    }
