import duckdb
import polars
import pyarrow as pa
import pytest

from tests.support.files import example
from tests.support.wire import UNPACKED_SEVEN

RECORDS = [
    example({"n": 2**53 + 1, "x": 0.5, "v": [1], "s": "é", "raw": b"\xff"}, {"v": [[1], None]}),
    UNPACKED_SEVEN,
    example({"n": None, "x": [], "v": [], "none": None}, {"wide": [[1, 2], []]}),
    {"n": 1, "v": [2, 3], "s": ""},
]


def test_types_and_nulls(dataset):
    opened = dataset([RECORDS[0], RECORDS[1], {"n": None, "v": [], "none": None}, RECORDS[3]])
    table = opened.to_arrow()
    assert dict(zip(table.column_names, map(str, table.schema.types), strict=True)) == {
        "n": "int64",
        "none": "null",
        "raw": "binary",
        "s": "string",
        "v": "list<item: int64>",
        "v[]": "list<item: int64>",
        "x": "float",
    }
    assert table["n"].to_pylist() == [2**53 + 1, 7, None, 1]
    assert table["v"].to_pylist() == [[1], None, [], [2, 3]]
    assert table["v[]"].to_pylist() == [[1, None], None, None, None]
    assert table["s"].to_pylist() == ["é", None, None, ""]
    assert opened.to_pandas(features=["n"])["n"][0] == 2**53 + 1


def test_features_choose_and_order_the_columns(dataset):
    opened = dataset(RECORDS)
    table = opened.to_arrow(features=["wide", "n"])
    assert table.column_names == ["wide", "n"]
    assert table["wide"].to_pylist() == [None, None, [[1, 2], []], None]
    with pytest.raises(KeyError, match="Did you mean 'wide'"):
        opened.to_arrow(features=["wid"])


def test_late_keys_and_drifting_kinds_do_not_break_a_stream(dataset):
    opened = dataset([{"p": 1, "pad": bytes(3000)}] * 3000 + [{"p": 1.5, "late": ["a", "b"]}])
    with pytest.warns(UserWarning, match="'p' holds both float32 and int64, and becomes float64"):
        batches = list(pa.RecordBatchReader.from_stream(opened))
    assert len(batches) > 2
    assert batches[-1].select(["p", "late"]).to_pylist()[-2:] == [
        {"p": 1.0, "late": None},
        {"p": 1.5, "late": ["a", "b"]},
    ]


def test_bytes_among_numbers_become_text(dataset):
    with pytest.warns(UserWarning, match="becomes text"):
        table = dataset([{"a": 1}, {"a": "x"}, {"a": 2}]).to_arrow()
    assert table["a"].to_pylist() == ["1", "x", "2"]


def test_duckdb_and_polars(dataset):
    ds = dataset(
        [{"label": n % 3, "score": float(n), "tags": ["a"] * (n % 3)} for n in range(1, 31)]
    )
    ds = ds[ds.where("label > 0")]
    query = "select label, sum(score), max(len(tags)) from ds group by 1 order by 1"
    assert duckdb.sql(query).fetchall() == [(1, 145, 1), (2, 155, 2)]
    assert polars.DataFrame(ds)["score"].sum() == 300
