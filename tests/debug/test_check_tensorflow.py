"""check() beside TensorFlow's own parsers, on random specs and records."""

import json
import math
import random

import numpy as np
import pytest

import tfrwidget
from tests.support.files import entry, example, feature, field, varint, write
from tfrwidget._debug.spec import failing_keys, read_spec
from tfrwidget._protos.payload import parse_payload

SPECS, RECORDS = 250, 10
DTYPES = ["tf.int64", "tf.float32", "tf.string"]
SHAPES = [[], [], [1], [2], [3], [2, 2], [2, 1]]
PARTITIONS = ["RowLengths", "RowSplits", "RowStarts", "RowLimits", "ValueRowIds"]

PEER = """
import json, sys
import tensorflow as tf
import tfrwidget
from tensorflow.io import FixedLenFeature

results = []
for path, source in json.load(open(sys.argv[1])):
    spec, failed = eval(source), []
    dataset = tfrwidget.open(path)
    for record in dataset:
        try:
            if isinstance(spec, dict):
                tf.io.parse_single_example(record.raw, spec)
            else:
                tf.io.parse_single_sequence_example(record.raw, *spec)
        except (tf.errors.OpError, ValueError, TypeError):
            failed.append(record.index)
    of_objects = [[f.code, f.severity, f.records.tolist()] for f in dataset.check(spec)]
    results.append([failed, of_objects])
print(json.dumps(results))
"""


def values(dtype, count):
    if dtype == "tf.string":
        return np.array([b"x" * number for number in range(count)], object)
    return np.arange(count, dtype=dtype[3:])


def perturbed(rng, dtype, count):
    """Mostly as the spec asks."""
    fault = rng.choice(["kindless", "empty", "kind", "count", "both", *[""] * 22])
    dtype = rng.choice(DTYPES) if fault in ("kind", "both") else dtype
    count = 0 if fault == "empty" else rng.randrange(7) if fault in ("count", "both") else count
    return None if fault == "kindless" else values(dtype, count)


def partition_values(rng, form, lengths):
    splits = np.cumsum([0, *lengths])
    numbers = {
        "RowLengths": lengths,
        "RowSplits": splits,
        "RowStarts": splits[:-1],
        "RowLimits": splits[1:],
        "ValueRowIds": np.repeat(np.arange(len(lengths)), lengths),
    }[form]
    numbers = np.array(numbers, np.int64)
    if len(numbers) and rng.random() < 0.15:
        numbers[rng.randrange(len(numbers))] += rng.choice([-1, 1, 2])
    return numbers


def random_entry(rng, name, place):
    """Its source, and a function that makes its Features for one record or step."""
    dtype, shape = rng.choice(DTYPES), rng.choice(SHAPES)
    size = math.prod(shape)
    forms = {
        "example": ["fixed", "fixed", "default", "sequence", "var", "ragged", "rows", "sparse"],
        "context": ["fixed", "fixed", "default", "var", "ragged", "rows"],
        "list": ["sequence", "sequence", "optional", "var", "ragged", "rows"],
    }
    match rng.choice(forms[place]):
        case "fixed":
            return f"FixedLenFeature({shape}, {dtype})", lambda: {name: perturbed(rng, dtype, size)}
        case "default":
            default = f"[{values(dtype, 1).tolist()[0]!r}] * {size}"
            source = f"FixedLenFeature({shape}, {dtype}, default_value={default})"
            return source, lambda: {name: perturbed(rng, dtype, size)}
        case "sequence" | "optional" as form:
            is_optional = place == "example" or form == "optional"
            source = f"FixedLenSequenceFeature({shape}, {dtype}, allow_missing={is_optional})"
            times = range(4) if place == "example" else [1]
            return source, lambda: {name: perturbed(rng, dtype, size * rng.choice(times))}
        case "var" | "ragged" as form:
            source = f"{'VarLen' if form == 'var' else 'Ragged'}Feature({dtype})"
            return source, lambda: {name: perturbed(rng, dtype, rng.randrange(4))}
        case "sparse":
            indices = [f"{name}_i", f"{name}_j"][: rng.randint(1, 2)]
            sizes, is_sorted = [rng.choice([2, 9])] * len(indices), rng.random() < 0.3
            source = f"SparseFeature({indices}, '{name}_v', {dtype}, {sizes}, {is_sorted})"

            def sparse():
                count = rng.randrange(4)
                found = {index: perturbed(rng, "tf.int64", count) for index in indices}
                return found | {f"{name}_v": perturbed(rng, dtype, count)}

            return source, sparse
    form, width = rng.choice([*PARTITIONS, ""]), rng.choice([0, 0, 2])
    parts = [f"tf.io.RaggedFeature.{form}('{name}_p')"] * bool(form)
    parts += [f"tf.io.RaggedFeature.UniformRowLength({width})"] * bool(width)
    source = (
        f"RaggedFeature({dtype}, '{name}_v', [{', '.join(parts)}], validate={rng.random() < 0.6})"
    )

    def rows():
        lengths = [rng.randrange(3) for _ in range(rng.randrange(4))]
        found = {f"{name}_v": perturbed(rng, dtype, sum(lengths) * (width or 1))}
        return found | ({f"{name}_p": partition_values(rng, form, lengths)} if form else {})

    return source, rows


def random_case(rng):
    def entries(place, names):
        return {name: random_entry(rng, name, place) for name in names}

    def source(chosen):
        return "{" + ", ".join(f"'{n}': tf.io.{text}" for n, (text, _) in chosen.items()) + "}"

    def thinned(columns):
        return {name: column for name, column in columns.items() if rng.random() > 0.07}

    def steps(make):
        made = [make() for _ in range(rng.randrange(4))]
        return {name: [step[name] for step in made] for name in make()}

    is_sequence = rng.random() < 0.5
    plain = entries(
        "context" if is_sequence else "example", "abc"[: rng.randint(1, 3 - is_sequence)]
    )
    lists = entries("list", "ad"[rng.randrange(2) :]) if is_sequence else {}
    records = [
        example(
            thinned({n: v for _, make in plain.values() for n, v in make().items()}),
            thinned({n: v for _, make in lists.values() for n, v in steps(make).items()}) or None,
        )
        for _ in range(RECORDS)
    ]
    return f"({source(plain)}, {source(lists)})" if is_sequence else source(plain), records


ONE, TWO = feature([1]), feature([1, 2])
PACKED, UNPACKED = field(1, b"\x01"), b"\x08\x02"
KEY = field(1, b"a")


def holding(body, more=b""):
    return field(1, entry("a", body) + more)


# Each holds, or nearly holds, the two ints of "a". The code that check must give, if any.
ENCODINGS = {
    "plain": (holding(TWO), None),
    "unpacked": (holding(field(3, UNPACKED * 2)), None),
    "concatenated": (holding(ONE) + holding(TWO), None),
    "unknown field": (b"\x18\x05" + holding(TWO), None),
    "two packed runs": (holding(field(3, PACKED * 2)), "encoding-differs"),
    "packed, unpacked": (holding(field(3, PACKED + UNPACKED)), "encoding-differs"),
    "unpacked, packed": (holding(field(3, UNPACKED + PACKED)), "encoding-differs"),
    "one kind twice": (holding(ONE + ONE), "encoding-differs"),
    "two kinds": (holding(feature([1.0, 2.0]) + TWO), "encoding-differs"),
    "entry with no value": (holding(TWO, field(1, field(1, b"b"))), "encoding-differs"),
    "entry with no key": (holding(TWO, field(1, field(2, ONE))), "encoding-differs"),
    "unknown field in Features": (holding(TWO, b"\x18\x05"), "encoding-differs"),
    "unknown field in an entry": (field(1, field(1, KEY + field(2, TWO) + b"\x18\x05")), "*"),
    "unknown field in a Feature": (holding(b"\x20\x05" + TWO), "encoding-differs"),
    "group": (holding(TWO) + b"\x1b\x1c", "encoding-differs"),
    "value before key": (field(1, field(1, field(2, TWO) + KEY)), "*"),
    "key that is not UTF-8": (holding(TWO, field(1, field(1, b"\xff") + field(2, ONE))), "*"),
    "garbage elsewhere": (holding(TWO, entry("b", b"\xff\xff")), "encoding-differs"),
    "cut between entries": (b"\x0a" + varint(99) + entry("a", TWO), "encoding-differs"),
    "trailing zeros": (holding(TWO) + b"\0\0", "encoding-differs"),
    "overlong unknown field": (holding(TWO) + b"\x1a\x63", "encoding-differs"),
    "cut in an entry": (holding(TWO)[:-2], "foreign-record"),
    "text": (b"once upon a time", "foreign-record"),
}
FIXED = "{'a': tf.io.FixedLenFeature([2], tf.int64)}"
REFUSED = [
    "{'a': tf.io.FixedLenFeature([None], tf.int64)}",
    "{'a': tf.io.FixedLenFeature([-1, 2], tf.int64)}",
    "{'a': tf.io.FixedLenFeature([4 / 2], tf.int64)}",
    "{'a': tf.io.FixedLenFeature([0], tf.int64)}",
    "{'a': tf.io.FixedLenFeature([2], tf.int32)}",
    "{'a': tf.io.FixedLenFeature([2], tf.float64)}",
    "{'a': tf.io.FixedLenFeature([2], tf.int64, default_value=0)}",
    "{'a': tf.io.FixedLenFeature([2], tf.int64, default_value=['', ''])}",
    "{'a': tf.io.FixedLenFeature([2], tf.int64, default_value=[0.5, 0.5])}",
    "{'a': tf.io.FixedLenSequenceFeature([], tf.int64), 'b': FixedLenFeature([], tf.int64, 0)}",
    "{'a': tf.io.FixedLenFeature([2], tf.int64, default_value=[])}",
    "{'a': tf.io.FixedLenSequenceFeature([2], tf.int64, True, default_value=[0, 0])}",
    "({'a': tf.io.FixedLenSequenceFeature([], tf.int64, True)}, {})",
    "({}, {'s': tf.io.FixedLenFeature([], tf.int64)})",
    "({}, {'s': tf.io.FixedLenSequenceFeature([], tf.int64, default_value=0)})",
    "({'z': tf.io.SparseFeature('a', 'a', tf.int64, 9)}, {})",
]
ACCEPTED = [
    "{'a': tf.io.FixedLenFeature(2, tf.int64)}",
    "{'a': tf.io.FixedLenFeature(tf.TensorShape([2, 1]), 'int64', default_value=[[0, 0]])}",
    "{'a': tf.io.FixedLenFeature([2], tf.int64, default_value=tf.zeros([2], tf.int64))}",
    "{'z': tf.io.FixedLenFeature([], tf.float32, default_value=0)}",
    "{'a': tf.io.FixedLenSequenceFeature([2], tf.int64, True, default_value=-1)}",
    "(None, {'s': tf.io.FixedLenSequenceFeature((), tf.int64)})",
]


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory, run_with_peers):
    """For each group of cases: the file, the spec, what TensorFlow failed, and check's findings."""
    folder, rng = tmp_path_factory.mktemp("pairs"), random.Random(5)
    odd = [holding(TWO)] * len(ENCODINGS) + [payload for payload, _ in ENCODINGS.values()]
    groups = {
        "random": [random_case(rng) for _ in range(SPECS)],
        "encodings": [(FIXED, odd), (f"({FIXED}, {{}})", odd)],
        "specs": [(s, [example({"a": [1, 2]}, {"s": [[1]]})]) for s in REFUSED + ACCEPTED],
    }
    cases = [(group, *case) for group, cases in groups.items() for case in cases]
    jobs = [
        (str(write(folder / f"{n}.tfrecord", case[2])), case[1]) for n, case in enumerate(cases)
    ]
    (folder / "jobs.json").write_text(json.dumps(jobs))
    results = json.loads(run_with_peers(PEER, folder / "jobs.json"))
    found = {group: [] for group in groups}
    for (group, *_), job, result in zip(cases, jobs, results, strict=True):
        found[group].append((*job, *result))
    return found


def failing(report):
    return sorted({int(n) for f in report if f.severity == "error" for n in f.records})


def test_check_fails_exactly_the_records_that_tensorflow_fails(outcomes):
    differing = []
    for path, source, failed, of_objects in outcomes["random"]:
        dataset, spec = tfrwidget.open(path), read_spec(source)
        report = dataset.check(source)
        cells = [r.index for r in dataset if failing_keys(spec, parse_payload(r.raw))]
        assert [[f.code, f.severity, f.records.tolist()] for f in report] == of_objects
        if not failing(report) == cells == failed:
            differing.append((path, source, failed, failing(report), cells))
    assert not differing
    failures = sum(len(failed) for _, _, failed, _ in outcomes["random"])
    assert 0.2 < failures / (SPECS * RECORDS) < 0.6


def test_an_encoding_that_the_parsers_read_differently_has_its_own_finding(outcomes):
    for path, source, failed, _ in outcomes["encodings"]:
        report = tfrwidget.open(path).check(source)
        assert failing(report) == failed
        for number, (name, (_, code)) in enumerate(ENCODINGS.items(), len(ENCODINGS)):
            codes = [finding.code for finding in report if number in finding.records]
            assert code == "*" or codes == [code] * bool(code), name


def test_check_refuses_the_specs_that_tensorflow_refuses(outcomes):
    for path, source, failed, of_objects in outcomes["specs"]:
        errors = {f.code for f in tfrwidget.open(path).check(source) if f.severity == "error"}
        assert bool(failed) == (source in REFUSED), source
        assert errors == ({"spec-invalid"} if failed else set()), source
        assert errors == {code for code, severity, _ in of_objects if severity == "error"}, source
