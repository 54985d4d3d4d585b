"""check(schema=) beside TensorFlow Data Validation, on its schemas and on ours."""

import json

import numpy as np
import pytest

import tfrwidget
from tests.support.files import write
from tests.support.sources import CHANGES, changed, draw, serialized

PEER = """
import json, sys
import tensorflow as tf
import tensorflow_data_validation as tfdv
from google.protobuf import text_format
from tensorflow_data_validation.statistics.stats_impl import generate_statistics_in_memory
from tensorflow_metadata.proto.v0.schema_pb2 import Schema
from tfx_bsl.coders.sequence_example_coder import SequenceExamplesToRecordBatchDecoder

def statistics(path):
    payloads = list(tf.compat.v1.io.tf_record_iterator(path))
    batch = SequenceExamplesToRecordBatchDecoder("##SEQUENCE##").DecodeBatch(payloads)
    return generate_statistics_in_memory(batch, tfdv.StatsOptions())

def anomalies(path, text):
    found = tfdv.validate_statistics(statistics(path), text_format.Parse(text, Schema()))
    names = [info.path.step[-1] for info in found.anomaly_info.values()]
    return sorted(names + [""] * found.HasField("dataset_anomaly_info"))

source, jobs = json.load(open(sys.argv[1]))
inferred = text_format.MessageToString(tfdv.infer_schema(statistics(source)))
print(json.dumps([inferred, [anomalies(path, text or inferred) for path, text in jobs]]))
"""
NAN, INF, EMPTY = float("nan"), float("inf"), np.empty(0, np.int64)
# What a schema says of "a", and the values of "a" in each record; ... stands for no key.
WRITTEN = [
    *(
        (f"type: INT {constraint}", values)
        for constraint in (
            "",
            "shape {}",
            "shape { dim { size: 2 } }",
            "value_count { min: 1 max: 1 }",
            "value_count { max: 1 }",
            "presence { min_fraction: 1 }",
            "presence { min_fraction: 0.5 }",
            "presence { min_count: 2 }",
            "int_domain { min: 1 max: 2 }",
            "bool_domain {}",
            "lifecycle_stage: DEPRECATED presence { min_count: 9 }",
        )
        for values in ([1, 1], [1, ...], [1, None], [0, EMPTY], [[1, 2], [2, 3]], [1, ..., ...])
    ),
    *(
        (f"type: FLOAT {constraint}", values)
        for constraint in (
            "float_domain { min: 0 max: 0.1 }",
            "float_domain { disallow_nan: true }",
            "float_domain { disallow_inf: true }",
            "bool_domain {}",
            "int_domain {}",
        )
        for values in ([0.0, 0.1], [0.0, 1.0], [0.0, NAN], [0.0, INF], [0, 0])
        if NAN not in values or "bool" not in constraint
    ),
    *(
        (f"type: BYTES {constraint}", values)
        for constraint in (
            "string_domain { value: '1' }",
            "string_domain { value: '1' } distribution_constraints { min_domain_mass: 0.6 }",
            "domain: 'shared'",
            "domain: 'undefined'",
            "bool_domain { true_value: '1' false_value: '0' }",
            "int_domain { max: 5 }",
            "float_domain { min: 0.5 }",
        )
        for values in (["1"], ["1", "1", "0"], ["1", "7"], ["1", "x"])
    ),
    ("type: INT presence { min_count: 1 }", [...]),
    ("type: INT } dataset_constraints { min_examples_count: 2", [1]),
]
OTHERS = "feature { name: 'z' type: INT } string_domain { name: 'shared' value: ['1', '7'] }"


@pytest.fixture(scope="module")
def verdicts(tmp_path_factory, run_with_peers):
    """For each case: its name, and the features with an anomaly in TFDV and with an error here."""
    folder = tmp_path_factory.mktemp("tfdv")
    source = write(folder / "source.tfrecord", serialized(draw(0, 400)))
    ours = tfrwidget.open(source).schema()
    samples = {"fresh": serialized(draw(1, 100))} | {name: changed(name) for name in CHANGES}
    cases = {
        (whose, name): (records, text)
        for whose, text in (("ours", ours), ("theirs", ""))
        for name, records in samples.items()
        if name != "changed kind"  # TFDV cannot read two kinds under one key.
    }
    for said, values in WRITTEN:
        records = [{"z": 1} | ({} if value is ... else {"a": value}) for value in values]
        cases["written", f"{said} {values}"] = records, f"{OTHERS} feature {{ name: 'a' {said} }}"
    jobs = [
        (str(write(folder / f"{number}.tfrecord", records)), text)
        for number, (records, text) in enumerate(cases.values())
    ]
    (folder / "jobs.json").write_text(json.dumps([str(source), jobs]))
    printed = run_with_peers(PEER, folder / "jobs.json", environment=".venv-tfdv")
    inferred, theirs = json.loads(printed.splitlines()[-1])
    reports = (tfrwidget.open(path).check(schema=text or inferred) for path, text in jobs)
    mine = [sorted({f.feature or "" for f in r if f.severity == "error"}) for r in reports]
    return dict(zip(cases, zip(theirs, mine, strict=True), strict=True))


def test_the_same_features_fail_as_in_tfdv(verdicts):
    assert {case: pair for case, pair in verdicts.items() if pair[0] != pair[1]} == {}
    assert 0.3 < np.mean([bool(theirs) for theirs, _ in verdicts.values()]) < 0.7


def test_tfdv_passes_a_fresh_sample_and_fails_each_change_by_our_schema(verdicts):
    theirs = {name: pair[0] for (whose, name), pair in verdicts.items() if whose == "ours"}
    assert theirs.pop("fresh") == []
    assert theirs == {name: [CHANGES[name][1]] for name in theirs}
