"""schema() and check(schema=)."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from google.protobuf import text_format
from tensorflow_metadata.proto.v0 import schema_pb2

import tfrwidget
from tests.support.files import write
from tests.support.sources import CHANGED, CHANGES, changed, draw, serialized
from tfrwidget import TFRecordError
from tfrwidget._cli import main

AGE = 'feature { name: "age" type: INT int_domain { min: 0 max: 120 } }\n'


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    path = write(tmp_path_factory.mktemp("source") / "a.tfrecord", serialized(draw(0, 400)))
    return tfrwidget.open(path).schema()


def errors(report):
    return [(f.code, f.feature, f.records.tolist()) for f in report if f.severity == "error"]


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_caught_with_its_records(dataset, schema, name):
    assert errors(dataset(changed(name)).check(schema=schema)) == [(*CHANGES[name][:2], CHANGED)]


@pytest.mark.parametrize("count", [30, 100, 400])
def test_a_fresh_sample_has_no_error(dataset, count):
    for seed in range(1, 5):
        source = dataset(serialized(draw(seed, count)))
        schema = source.schema()
        assert str(source.check(schema=schema)).startswith("No findings.")
        assert errors(dataset(serialized(draw(seed + 50, 2 * count))).check(schema=schema)) == []


def test_changes_to_every_record_are_caught(dataset, schema):
    records = draw(7, 100)
    for plain, _ in records:
        plain.update(
            price=plain["price"] * 100, label=float(plain["label"]), City=plain.pop("city")
        )
        plain.pop("discount", None)
    report = dataset(serialized(records)).check(schema=schema)
    assert [error[:2] for error in errors(report)] == [
        ("schema-missing", "city"),
        ("schema-missing", "discount"),
        ("schema-kind", "label"),
        ("schema-range", "price"),
        ("schema-new-key", "City"),
    ]
    assert "'City'" in report[0].detail


def test_a_value_that_a_long_tail_makes_likely_is_a_warning(dataset, schema):
    records = draw(0, 100)
    records[9][0]["shop"] = "shop 0"
    [finding] = dataset(serialized(records)).check(schema=schema)
    assert (finding.code, finding.severity, list(finding.records)) == (
        "schema-new-value",
        "warning",
        [9],
    )


def test_every_record_is_named_also_through_an_executor(tmp_path):
    for part in range(2):
        write(tmp_path / f"{part}.tfrecord", [{"age": n % 240} for n in range(4800)])
    with ThreadPoolExecutor(2) as executor:
        report = tfrwidget.open(tmp_path).check(schema=AGE, executor=executor)
    assert errors(report) == [("schema-range", "age", [n for n in range(9600) if n % 240 > 120])]


def test_a_schema_reads_alike_in_each_form(dataset, tmp_path):
    data, message = dataset([{"age": 1}, {"age": 121}]), text_format.Parse(AGE, schema_pb2.Schema())
    saved = f"\ufeff# Ages\n{AGE}generate_legacy_feature_spec: false\n".replace("\n", "\r\n")
    (tmp_path / "schema.pbtxt").write_bytes(saved.encode())
    (tmp_path / "schema.pb").write_bytes(message.SerializeToString())
    paths = tmp_path / "schema.pbtxt", str(tmp_path / "schema.pb")
    for given in (AGE, AGE.strip(), saved, message, *paths):
        assert errors(data.check(schema=given)) == [("schema-range", "age", [1])]


def test_a_fraction_that_was_rounded_to_float32_passes_its_own_data(dataset):
    schema = 'feature { name: "a" type: INT presence { min_fraction: 0.30000001192092896 } }'
    assert dataset([{"a": 1}] * 3 + [{}] * 7).check(schema=schema).ok
    assert not dataset([{"a": 1}] * 3 + [{}] * 8).check(schema=schema).ok


def test_odd_keys_and_values_survive_the_text(dataset):
    data = dataset([{'ключ "\n': "é\\", "none": None, "big": 2**63 - 1, "x": float("inf")}] * 9)
    assert data.schema().isascii()
    assert not len(data.check(schema=data.schema()))


def test_constraints_that_are_not_checked_are_named(dataset):
    report = dataset([{"a": "x", "b": "y"}]).check(
        schema='feature { name: "a" type: BYTES unique_constraints { max: 3 } url_domain {} }'
        'feature { name: "b" type: BYTES drift_comparator {} not_in_environment: "SERVING" '
        "image_domain { max_image_byte_size: 9 } } sparse_feature { name: 's' }"
        'feature { name: "c" type: STRUCT } feature { name: "##SEQUENCE##" presence {} }'
    )
    [named] = report.unchecked
    assert "constraints of 'c'" in named and "presence of '##SEQUENCE##'" in named
    for name in ("unique_constraints", "url_domain", "drift_comparator", "not_in_environment"):
        assert name in named
    assert "max_image_byte_size of 'b'" in named and "sparse_feature" in named
    assert not len(report) and "No findings" not in str(report)


@pytest.mark.parametrize(
    ("content", "says"),
    [
        (AGE.replace("int_domain", "int_domian").encode(), "int_domian"),
        (AGE.encode("utf-16"), "UTF-8"),
        (b"item { id: 1 }", "not a TensorFlow Metadata schema"),
        (b"", "no features"),
        (2 * AGE.encode(), "'age' twice"),
        (b"feature { struct_domain {" * 2000, "not a TensorFlow Metadata schema"),
        (b" " * 16_000_001, "limit"),
    ],
    ids=range(7),
)
def test_what_is_no_schema_is_refused_with_the_cause(dataset, tmp_path, content, says):
    (tmp_path / "schema.pbtxt").write_bytes(content)
    with pytest.raises(TFRecordError, match=says):
        dataset([{"age": 1}]).check(schema=tmp_path / "schema.pbtxt")


def test_data_without_features_has_no_schema_and_passes_none(dataset):
    for records, code in (([], "no-records"), ([b"some text"], "not-examples")):
        with pytest.raises(TFRecordError, match="there are none"):
            dataset(records).schema()
        report = dataset(records).check(schema=AGE)
        assert ([f.code for f in report], report.checked) == ([code], ())


def test_the_missing_extra_is_named(dataset, monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow_metadata.proto.v0", None)
    with pytest.raises(ImportError, match=r"tfrwidget\[schema\]"):
        dataset([{"age": 1}]).schema()


def test_the_command_line_writes_and_checks_a_schema(tmp_path, capsys):
    old = str(write(tmp_path / "old.tfrecord", serialized(draw(0, 100))))
    new = str(write(tmp_path / "new.tfrecord", changed("new class id")))
    assert main(["schema", old]) == 0
    text = capsys.readouterr().out
    assert text == tfrwidget.open(old).schema()
    (saved := tmp_path / "schema.pbtxt").write_text(text + "sparse_feature { name: 's' }")
    assert main(["check", old, "--schema", str(saved)]) == 0
    assert "Not checked: sparse_feature" in capsys.readouterr().out
    assert main(["check", new, "--schema", str(saved), "--json"]) == 1
    printed = json.loads(capsys.readouterr().out)
    assert printed["findings"][0]["records"] == CHANGED
    assert "sparse_feature" in printed["unchecked"]


@pytest.mark.parametrize(
    ("name", "old", "new", "codes"),
    [
        ("label", [0] * 200 + [1] * 40 + [2] * 9 + [3] * 3, [4], ["schema-new-value"]),
        ("label", [0.0, 1.0] * 50, [2.0], ["schema-new-value"]),
        ("response_time", list(range(1, 51)) * 4, [2500], ["schema-range"]),
        ("timestamp", range(1_700_000_000, 1_700_000_200), [1_800_000_000], []),
        ("date", [20240101, 20240102] * 50, [20250101], []),
        ("weight", [None] + [1.5] * 199, [1.5, None, None], ["schema-missing"]),
        ("weight", [None] + [1.5] * 199, [1.5, 1.5, None], []),
        ("tokens", [[1] * 4, [2] * 9] * 50, [np.empty(0, int)], ["schema-count"]),
        ("patient", [f"P{n // 10}" for n in range(200)], ["P77"], []),
    ],
)
def test_a_schema_is_as_strict_as_the_data_allows(dataset, name, old, new, codes):
    source, later = (dataset([{name: each, "id": 1} for each in values]) for values in (old, new))
    assert [code for code, *_ in errors(later.check(schema=source.schema()))] == codes
