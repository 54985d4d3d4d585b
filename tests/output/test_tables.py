"""DataFrames and Arrow tables, which `write` encodes a column at a time."""

import json

import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest

import tfrwidget
from tfrwidget import TFRecordError
from tfrwidget._output import payloads

EDGES = [sign * (2**bits - less) for bits in range(63) for less in (0, 1) for sign in (1, -1)]


def varied_table():
    """Every plain type, with sizes on both sides of each length that changes a varint."""
    rows = range(len(EDGES))
    texts = ["é" * (row % 70) + "x" * (row % 2 + 16300 * (row % 50 == 0) + row) for row in rows]
    columns = {
        "int": EDGES,
        "byte": pa.array(rows, pa.uint8()),
        "flag": [row % 3 == 0 for row in rows],
        "float": [row / 7 for row in rows],
        "half": np.arange(len(EDGES), dtype=np.float16),
        "text": texts,
        "blob": pa.array([text.encode()[:3] for text in texts], pa.large_binary()),
        "kind": pa.array([["a", "bc", ""][row % 3] for row in rows]).dictionary_encode(),
        "ints": [EDGES[: row % 40] for row in rows],
        "floats": [[0.25] * (row % 40) for row in rows],
        "pair": pa.array([[row, 1.5] for row in rows], pa.list_(pa.float32(), 2)),
        "words": [texts[: row % 5] for row in rows],
        "nested": [{"a": row, "b": {"c": "x"}} for row in rows],
    }
    table = pa.table(columns)
    for at, name in enumerate(columns):
        gaps = pa.array([None if (row + at) % 4 == 0 else row for row in rows])
        table = table.append_column(f"{name} or null", table[name].take(gaps))
    return table


def as_dicts(table):
    return [{k: v for k, v in row.items() if v is not None} for row in table.to_pylist()]


def plain_frame(table):
    names = ["int", "flag", "float", "text", "blob", "ints", "int or null", "kind"]
    frame = table.select(names).to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get)
    return frame, table.select(names)


def in_polars(table):
    table = table.drop(["half", "half or null"])
    return polars.from_arrow(table), table


@pytest.mark.parametrize(
    "convert", [lambda t: (t, t), lambda t: (t[3:], t[3:]), plain_frame, in_polars]
)
def test_columns_give_the_values_that_dicts_give(tmp_path, monkeypatch, convert):
    given, table = convert(varied_table())
    by_rows = tfrwidget.write(tmp_path / "rows", as_dicts(table))
    monkeypatch.setattr(payloads, "encode_records", None)
    monkeypatch.setattr(payloads, "_TABLE_BYTES_AT_ONCE", 50_000)
    for record, wanted in zip(tfrwidget.write(tmp_path / "columns", given), by_rows, strict=True):
        assert len(record.raw) == len(wanted.raw)
        assert {n: (v.dtype, v.tolist()) for n, v in record.features.items()} == {
            n: (v.dtype, v.tolist()) for n, v in wanted.features.items()
        }


@pytest.mark.parametrize("make", [pa.table, pd.DataFrame])
@pytest.mark.parametrize(
    ("usual", "odd", "message"),
    [
        (0.5, 1700000001.5, "record 2999, 'a' is 1700000001.5, which would become 1700000000.0"),
        ([0.5], [0.5, 123456789.0], "record 2999, 'a'[1] is 123456789.0"),
        ({"b": 0.5}, {"b": 1234567.89}, "record 2999, 'a/b' is 1234567.89"),
        (0.5, 1e39, "record 2999, 'a' is 1e+39, too large"),
        ([1], [1, None], "record 2999, 'a'[1] is None"),
        (np.uint64(1), np.uint64(2**63), "record 2999, 'a' does not fit in int64"),
    ],
)
def test_a_bad_cell_is_refused_by_place(path, monkeypatch, make, usual, odd, message):
    monkeypatch.setattr(payloads, "_TABLE_BYTES_AT_ONCE", 50_000)
    with pytest.raises(TFRecordError) as caught:
        tfrwidget.write(path, make({"a": [usual] * 2999 + [odd]}))
    assert message in str(caught.value) and not path.exists()


def test_a_frame_keeps_exact_arrays_and_a_deliberate_cast(path):
    frame = pd.DataFrame({"t": [1700000001.5], "exact": [np.array([1700000001.5])]})
    record = tfrwidget.write(path, frame.astype({"t": "float32"}))[0]
    assert (record.decode("t"), record.decode("exact").tolist()) == (1700000000, [1700000001.5])


def test_a_table_keeps_nan_and_leaves_out_nulls(path):
    columns = {"id": [2**60 + 1, None], "x": [np.nan, 0.5], "s": [None, "b"], "v": [[1, 2], []]}
    expected = [{"id": 2**60 + 1, "x": np.nan, "v": [1, 2]}, {"x": 0.5, "s": "b", "v": []}]
    frame = pd.DataFrame(columns | {"id": pd.array(columns["id"], "Int64")})
    for table in (pa.table(columns), frame, frame.set_index("id")):
        ds = tfrwidget.write(path, table, overwrite=True)
        for record, features in zip(ds, expected, strict=True):
            np.testing.assert_equal(
                record.features,
                {n: np.ravel(v.encode() if n == "s" else v) for n, v in features.items()},
            )


def test_arrow_tensors_and_structs_keep_their_form(path):
    arrays = np.arange(12, dtype=np.int16).reshape(2, 2, 3)
    table = pa.table(
        {"t": pa.FixedShapeTensorArray.from_numpy_ndarray(arrays), "s": [{"a": 1}, {"a": None}]}
    )
    ds = tfrwidget.write(path, table)
    np.testing.assert_array_equal(ds[1].decode("t"), arrays[1], strict=True)
    assert [set(record.features) for record in ds] == [{"t", "s/a"}, {"t"}]


READ_BACK = """
import json, sys, tensorflow as tf
found = []
for raw in tf.data.TFRecordDataset(sys.argv[1]).as_numpy_iterator():
    spec = {name: tf.io.VarLenFeature(dtype) for name, dtype in json.loads(sys.argv[2]).items()}
    parsed = tf.io.parse_single_example(raw, spec)
    found.append({name: sparse.values.numpy().tolist() for name, sparse in parsed.items()})
print(json.dumps(found, default=bytes.decode))
"""


def test_tensorflow_reads_the_same_values_back(path, run_with_peers):
    dtypes = {"int": "int64", "ints": "int64", "pair": "float32", "floats": "float32"}
    dtypes |= {"text": "string", "words": "string", "kind": "string"}
    dtypes |= {f"{name} or null": dtype for name, dtype in dtypes.items()}
    tfrwidget.write(path, table := varied_table())
    wanted = [
        {n: v if isinstance(v, list) else [] if v is None else [v] for n, v in row.items()}
        for row in table.select(list(dtypes)).to_pylist()
    ]
    assert json.loads(run_with_peers(READ_BACK, path, json.dumps(dtypes))) == wanted
