"""check() with a description of the `tfrecord` package, beside that package's own reader."""

import json
import random

import numpy as np
import pytest

import tfrwidget
from tests.support.files import example, write

PEER = """
import json, sys
sys.modules["torch"] = None  # The reader needs none, and importing it is slow.
from tfrecord.reader import tfrecord_loader

def fails(path, description, lists):
    try:
        list(tfrecord_loader(path, None, description, sequence_description=lists))
    except (KeyError, TypeError, IndexError):
        return True
    return False

print(json.dumps([fails(*job) for job in json.load(open(sys.argv[1]))]))
"""
VALUES = {"int": [1, 2], "float": [0.5], "byte": [b"x", b"yz"]}


def random_case(rng):
    def described(names):
        return {name: rng.choice([*VALUES, *VALUES, None]) for name in names}

    def stored(name):
        faults = [None, np.empty(0, np.int64), *VALUES.values()]
        return rng.choice(faults) if rng.random() < 0.2 else VALUES[name or "int"]

    plain, lists = described("ab"), described("s") if rng.random() < 0.4 else None
    record = example(
        {key: stored(name) for key, name in plain.items() if rng.random() > 0.1},
        lists and {key: [stored(n), stored(n)] for key, n in lists.items() if rng.random() > 0.1},
    )
    if rng.random() < 0.1:
        plain["a"] = rng.choice(["bytes", "int64"])
    return record, list(plain) if rng.random() < 0.15 else plain, lists


def test_check_fails_the_records_that_the_package_fails(tmp_path, run_with_peers):
    rng, jobs = random.Random(0), []
    for number in range(300):
        record, *spec = random_case(rng)
        jobs.append([str(write(tmp_path / f"{number}.tfrecord", [record])), *spec])
    verdicts, corrected = [], []
    for path, plain, lists in jobs:
        data = tfrwidget.open(path)
        report = data.check(plain if lists is None else (plain, lists))
        text = f"TFRecordDataset(path, None, {plain}, sequence_description={lists})"
        assert [f.code for f in data.check(text)] == [f.code for f in report]
        verdicts.append(not report.ok)
        if len(report) and lists is None and all(f.snippet for f in report):
            lines = "".join(f.snippet for f in report)
            corrected.append([path, {**plain, **eval(f"{{{lines}}}")}, None])
    (tmp_path / "jobs.json").write_text(json.dumps(jobs + corrected))
    failed = json.loads(run_with_peers(PEER, tmp_path / "jobs.json"))
    assert failed == verdicts + [False] * len(corrected)
    assert 80 < sum(verdicts) < 220 and len(corrected) > 5


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("{'image': 'byte', 'label': 'int'}", 1),
        ("'image': 'byte',\n'label': 'int',", 2),
        ("description = dict(image='byte',\n  label='int')", 2),
        (
            "d = {'image': 'byte'}\nif on:\n  d['label'] = 'int'\nTFRecordDataset(p, None, d)",
            3,
        ),
        (
            "tfrecord_loader(p, None,\n  description={\u2018label\u2019: \u2018int\u2019})",
            2,
        ),
    ],
)
def test_a_description_is_found_in_text(dataset, text, line):
    [finding] = dataset([{"image": b"\0\1", "label": 0.5}]).check(text)
    assert (finding.code, finding.feature, finding.line) == ("spec-kind", "label", line)
    assert finding.snippet == "'label': 'float',"
    assert "TensorFlow" not in str(finding)


def test_type_names_from_which_a_tensorflow_spec_is_built_are_no_description(dataset):
    text = (
        "types = {'a': 'int', 'b': 'float'}\n"
        "spec = {k: FixedLenFeature([], tf.int64, 0) for k, t in types.items() if t == 'int'}"
    )
    assert not len(dataset([{"a": 1}]).check(text))
