import datetime
import json
import os
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from PIL import Image

import tfrwidget
from tests.support.files import example, frames, picture
from tfrwidget import Steps, TFRecordError

TENSORS = {
    "matrix": np.arange(6, dtype=np.float32).reshape(2, 3).T,
    "float64": np.array([0.1, 1e300]),
    "exact scalar": np.array(0.1),
    "uint64": np.array([2**64 - 1], np.uint64),
    "big-endian": np.arange(4, dtype=">i2").reshape(2, 2),
    "bools": np.eye(2, dtype=bool),
    "halves": np.ones((1, 2), np.float16),
    "complex": np.array([1 + 2j], np.complex64),
    "no rows": np.empty((0, 4), np.float32),
}


@pytest.mark.parametrize(
    ("value", "stored"),
    [
        (300, [300]),
        (-(2**63), [-(2**63)]),
        (2**63 - 1, [2**63 - 1]),
        (True, [1]),
        (np.uint8(7), [7]),
        (0.1, [0.1]),
        (float("-inf"), [float("-inf")]),
        (np.float64(0.5), [0.5]),
        ("naïve", ["naïve"]),
        (bytearray(b"a\0"), [b"a\0"]),
        ((1, True, np.int16(-2)), [1, 1, -2]),
        (range(200), list(range(200))),
        ([1, 2.5], [1.0, 2.5]),
        (["a", b""], [b"a", b""]),
        (np.array([True, False]), [1, 0]),
        (np.array([1.5], np.float16), [1.5]),
        (np.array(["a", "bc"]), ["a", "bc"]),
        (np.empty(0, np.float32), np.empty(0, np.float32)),
        (pd.Series([1, 2]), [1, 2]),
    ],
)
def test_a_value_is_stored_as_the_plain_list(path, value, stored):
    tfrwidget.write(path, [{"a": value}] * 2)
    assert path.read_bytes() == frames([{"a": stored}] * 2)


def test_rows_of_single_values_hold_at_every_size(path):
    numbers = [sign * (2**bits - less) for bits in range(63) for less in (0, 1) for sign in (1, -1)]
    rows = [{"n": n, "x": n % 1000 / 3, "s": "é" * 3 * at} for at, n in enumerate(numbers)]
    tfrwidget.write(path, rows)
    assert path.read_bytes() == frames(rows)


def test_arrays_and_pictures_come_back_exactly(path):
    pixels, depth = picture(9, 7), np.arange(6, dtype=np.float32).reshape(2, 3)
    others = {"photo": Image.fromarray(pixels), "depth": Image.fromarray(depth)}
    others |= {"nested": [[1, 2.5]], "rows": [np.ones(2, np.uint8)] * 3, "words": [["a"], ["b"]]}
    record = tfrwidget.write(path, [TENSORS | others])[0]
    expected = TENSORS | {"photo": pixels, "depth": depth, "nested": np.float32([[1, 2.5]])}
    expected |= {"rows": np.ones((3, 2), np.uint8), "words": np.array([["a"], ["b"]], object)}
    for name, array in expected.items():
        found = record.decode(name)
        assert (found.dtype.name, found.shape) == (array.dtype.name, array.shape), name
        assert found.tolist() == array.tolist(), name


def test_dicts_and_steps_spread_over_names(path):
    record = {
        "image": {"size": {"width": 3}},
        "objects": [{"x": 0.5, "name": "a"}, {"name": "b", "x": 1.5}],
        "columns": Steps(np.arange(4).reshape(2, 2)),
        "steps": Steps([{"action": 1}, {"action": 2}]),
    }
    features = {"image/size/width": 3, "objects/x": [0.5, 1.5], "objects/name": ["a", "b"]}
    lists = {"columns": [[0, 1], [2, 3]], "steps/action": [1, 2]}
    assert tfrwidget.write(path, [record])[0].raw == example(features, lists)


def test_an_empty_list_takes_the_kind_of_its_feature(path):
    empty = {"x": [], "objects": [], "boxes": [], "steps": Steps([[]]), "never": []}
    full = {"x": [0.5], "objects": [{"id": 1}], "boxes": [[0.0, 1.0]], "steps": Steps([["a"]])}
    ds = tfrwidget.write(path, [empty, full, empty])
    for record in (ds[0], ds[2]):
        features = record.features
        assert set(features) == {"x", "objects/id", "boxes", "never"}
        assert (features["x"].dtype, features["objects/id"].dtype) == (np.float32, np.int64)
        assert record.decode("boxes").shape == (0, 2)
        assert record.feature_lists["steps"][0].dtype == object
        assert features["never"] is None


def test_records_keep_their_order_and_values_while_one_waits(path):
    def reusing_one_dict():
        record = {"never": []}
        for number in range(5000):
            record["id"] = number
            yield record

    ids = tfrwidget.write(path, reusing_one_dict()).to_arrow(features=["id"])["id"]
    assert ids.to_pylist() == list(range(5000))


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (None, "'a' is None"),
        ([1, 2, 3, None], "'a'[3] is None"),
        (np.array([1, None]), "'a'[1] is None"),
        ([[1, 2], [3, None]], "'a'[1][1] is None"),
        ([[1], None], "'a'[1] is None"),
        (Steps([[1], [2, None]]), "'a'[1][1] is None"),
        ({"b": [pd.NA]}, "'a/b'[0] is <NA>"),
        ([{"b": 1}, {"b": None}], "'a/b'[1] is None"),
        ([{"b": 1}, {}], "'a'[1] and the first item differ in the key 'b'"),
        ([1, "2"], "'a'[1] is text, but the first item is a number"),
        ([1, [2]], "'a'[1] is a list"),
        ([[1, 2], [3]], "'a'[1] has shape [1], but the first item has [2]"),
        ([[[1], [2]], [[3], [4, 5]]], "'a'[1][1] has shape [2]"),
        ([0, 2**63], "'a'[1] does not fit in int64"),
        ([0.0, 1e39], "'a'[1] is 1e+39, too large for float32"),
        (np.ma.array([1, 2], mask=[0, 1]), "'a'[1] is masked"),
        (np.array(["2020"], "M8[Y]"), "'a' is an array of datetime64"),
        (datetime.datetime(2020, 1, 1), "seconds since 1970"),
        (Path("cat.jpg"), "path.read_bytes()"),
        ({1, 2}, "sorted(values)"),
        ("a\udc80", "'a' is text that UTF-8 cannot hold"),
        (Steps([1, 2.5]), "'a'[1] holds floats, but integers in record 1, step 0"),
        ([Steps([1])], "Steps cannot be inside"),
    ],
)
def test_a_bad_value_is_refused_by_place(path, value, message):
    with pytest.raises(TFRecordError) as caught:
        tfrwidget.write(path, [{}, {"a": value}])
    assert str(caught.value).startswith("record 1, 'a") and message in str(caught.value)
    assert not os.listdir(path.parent)


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([{"a": 1}, {"a": 1.5}], "record 1, 'a' holds floats, but integers in record 0"),
        ([{"a": np.ones((1, 1))}, {"a": np.ones((1, 1), "f4")}], "a tensor of float64 in record 0"),
        ([{"a": Steps([1])}, {"a": 1}], "record 1, 'a' is not in Steps"),
        ([{"a/b": 1, "a": {"b": 2}}], "'a/b' is given twice"),
        ([{"a": 1}, {"a": 2**63}], "record 1, 'a' does not fit in int64"),
        ([{"a": 1.0}, {"a": 1e39}], "record 1, 'a' is 1e.39, too large"),
        ([{3: 1}], "has the key 3"),
        ([("a", 1)], "record 0 is a tuple"),
        ({"a": [1]}, "is one dict"),
        ("in.tfrecord", "not a str"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "several columns named 'a'"),
    ],
)
def test_bad_records_are_refused(path, records, message):
    with pytest.raises((TFRecordError, TypeError), match=message):
        tfrwidget.write(path, records)


TIME, ID = 1700000001.5, 2**24 + 1


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (TIME, "'a' is 1700000001.5, which would become 1700000000.0"),
        (np.float64(1234567.89), "'a' is 1234567.89, which would become 1234567.875"),
        (-150000.01, "would become -150000.015625"),
        (1.7e18, "'a' is 1.7e+18"),
        ([0.5, float("nan"), TIME], "'a'[2] is 1700000001.5"),
        ([0.5, ID], "'a'[1] is 16777217, which would become 16777216.0"),
        ([2**60 + 1, 0.5], "'a'[0] is 1152921504606846977"),
        ([[0.5, 1], [2, ID]], "'a'[1][1] is 16777217"),
        ([np.array(TIME)], "'a'[0] is 1700000001.5"),
        ([np.array([TIME]), [1.0]], "'a'[0][0] is 1700000001.5"),
        ([np.ones(1), np.array([2**60 + 1])], "'a'[1][0] is 1152921504606846977"),
        (np.array([1, TIME], object), "'a'[1] is 1700000001.5"),
        (Steps([0.5, TIME]), "'a'[1] is 1700000001.5"),
        ([{"t": 0.5}, {"t": TIME}], "'a/t'[1] is 1700000001.5"),
        (pd.Series([2**60 + 1, None], dtype="Int64"), "give a value, or leave it out"),
        (pa.array([2**60 + 1, None]), "'a'[1] is None"),
        (Decimal("1234567.89"), "such as cents"),
    ],
)
def test_a_value_that_would_lose_units_or_cents_is_refused(path, value, message):
    first = {"a": 0.5} if isinstance(value, float) else {}
    with pytest.raises(TFRecordError) as caught:
        tfrwidget.write(path, [first, {"a": value}])
    assert str(caught.value).startswith("record 1, 'a") and message in str(caught.value)
    assert not os.listdir(path.parent)


def test_ordinary_floats_and_each_way_out_of_a_refusal_are_written(path):
    ordinary = [0.1, 47.123456789, 131071.99, 2.0**40, 1234567.5, 6.022e23, 1e-50]
    record = {"list": ordinary, **{f"x{at}": value for at, value in enumerate(ordinary)}}
    record |= {"int": round(TIME * 1000), "tensor": np.array(TIME), "cast": np.float32(TIME)}
    written = tfrwidget.write(path, [record] * 2)[1]
    singles = [written.features[f"x{at}"][0] for at in range(len(ordinary))]
    assert written.features["list"].tolist() == singles == np.float32(ordinary).tolist()
    found = [written.decode(name).item() for name in ("int", "tensor", "cast")]
    assert found == [1700000001500, TIME, 1700000000]


READ_BACK = """
import json, sys, tensorflow as tf
folder, dtypes = sys.argv[1], json.loads(sys.argv[2])
one, many = tf.io.FixedLenFeature([], tf.string), tf.io.VarLenFeature
context = {name: one for name in [*dtypes, "photo", "a/text"]}
context |= {"ints": many(tf.int64), "floats": many(tf.float32), "never": many(tf.int64)}
lists = {"steps": tf.io.FixedLenSequenceFeature([2], tf.float32), "words": many(tf.string)}
found = []
for name, compression in (("a", ""), ("a.gz", "GZIP"), ("a.zlib", "ZLIB")):
    assert not list(tf.data.TFRecordDataset(f"{folder}/no-{name}", compression))
    for raw in tf.data.TFRecordDataset(f"{folder}/{name}", compression):
        tf.io.parse_single_example(raw, context)
        values, steps = tf.io.parse_single_sequence_example(raw, context, lists)
        read = {name: tf.io.parse_tensor(values[name], dtype) for name, dtype in dtypes.items()}
        read |= {name: values[name].values for name in ("ints", "floats", "never")}
        read |= {"photo": tf.io.decode_png(values["photo"]), "a/text": values["a/text"][None]}
        read |= {"steps": steps["steps"], "words": steps["words"].values}
        found.append({n: [t.shape.as_list(), str(t.numpy().tolist())] for n, t in read.items()})
print(json.dumps(found))
"""


def test_tensorflow_reads_all_that_is_written(tmp_path, run_with_peers):
    pixels = picture(4, 5)
    shared = TENSORS | {"photo": Image.fromarray(pixels), "a": {"text": "é"}, "never": []}
    bare = {"ints": [], "floats": [], "steps": Steps([]), "words": Steps([[]])}
    full = {"ints": [-1, 2**62], "floats": 0.5, "steps": Steps([[1.0, 2.0]])}
    full |= {"words": Steps(["a", [], ["b", "c"]])}
    for name in ("a", "a.gz", "a.zlib"):
        tfrwidget.write(tmp_path / name, [shared | bare, shared | full])
        assert len(tfrwidget.write(tmp_path / f"no-{name}", [])) == 0
    dtypes = json.dumps({name: array.dtype.name for name, array in TENSORS.items()})
    both = TENSORS | {"photo": pixels, "a/text": ["é".encode()], "never": []}
    first = both | {"ints": [], "floats": [], "steps": np.empty((0, 2)), "words": []}
    second = both | {"ints": [-1, 2**62], "floats": [0.5], "steps": [[1.0, 2.0]]}
    second |= {"words": [b"a", b"b", b"c"]}
    expected = [
        {name: [list(np.shape(v)), str(np.asarray(v).tolist())] for name, v in record.items()}
        for record in (first, second)
    ]
    assert json.loads(run_with_peers(READ_BACK, tmp_path, dtypes)) == expected * 3
