"""check(): its findings, its corrected lines, and when it needs no second pass."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, field, picture, write
from tfrwidget._analysis.scanner import Scanner
from tfrwidget._base.job import finish
from tfrwidget._debug.spec import SpecCheck, failing_keys, read_spec
from tfrwidget._faults.finding import Bar
from tfrwidget._protos.parsed import Key
from tfrwidget._protos.payload import parse_payload

COUNT = 6000


def fixed(name, shape=(), dtype="int64", more=""):
    return f"{name!r}: tf.io.FixedLenFeature({list(shape)}, tf.{dtype}{more}),"


def summary(report):
    return [(f.code, f.feature, f.records.tolist()) for f in report]


def test_every_mismatch_is_reported_in_the_order_of_the_spec(dataset):
    records = [{"label": n, "size": [1, 2], "price": 0.5, "note": "a"} for n in range(6)]
    records[1]["size"], records[2]["size"], records[3]["price"] = [1], [], 3
    records[4]["note"] = None
    del records[5]["note"]
    spec = [
        fixed("Label"),
        fixed("size", [2]),
        fixed("price", (), "float32"),
        fixed("note", (), "string"),
    ]
    assert summary(dataset(records).check("\n".join(spec))) == [
        ("spec-missing", "Label", [0, 1, 2, 3, 4, 5]),
        ("spec-count", "size", [1, 2]),
        ("kind-drifts", "price", [3]),
        ("spec-missing", "note", [5]),
        ("spec-missing", "note", [4]),
    ]


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        ("image/class/labels", "image/class/label"),
        ("label", "image/class/label"),
        ("image", "image_raw"),
        ("ImageRaw", "image_raw"),
        ("hieght", "height"),
        ("height ", "height"),
        ("di", "id"),
        ("image/source", None),
        ("duration", None),
    ],
)
def test_the_nearest_key_is_offered(dataset, asked, meant):
    [finding] = dataset([{"image/class/label": 1, "image_raw": "a", "height": 2, "id": 0}]).check(
        fixed(asked)
    )
    assert re.findall(r"Did you mean '(.*)'", finding.message) == [meant] * bool(meant)


@pytest.mark.parametrize(
    ("odd", "code"),
    [({}, "missing-key"), ({"a": [0.5, 1.5]}, "kind-drifts"), ({"a": [1]}, "rare-count")],
)
def test_a_fault_of_the_records_has_the_code_and_cause_of_diagnose(dataset, odd, code):
    data = dataset({"n": n} | (odd if n == 7 else {"a": [n, 2]}) for n in range(40))
    [checked], [diagnosed] = data.check(fixed("a", [2])), data.diagnose()
    assert summary([checked]) == summary([diagnosed]) == [(code, "a", [7])]
    assert (checked.detail, checked.severity, checked.line) == (diagnosed.detail, "error", 1)


def test_a_key_that_the_spec_reads_already_is_not_offered(dataset):
    [finding] = dataset([{"xmin": 1}]).check(fixed("xmin") + fixed("ymin"))
    assert "Did you mean" not in finding.message


def test_a_misspelt_optional_key_is_a_warning_since_tensorflow_is_silent(dataset):
    report = dataset([{"label": 1}]).check("{'lable': tf.io.VarLenFeature(tf.int64)}")
    assert report.ok
    assert [(f.code, f.severity) for f in report] == [("spec-unused", "warning")]


@pytest.mark.parametrize(
    ("cells", "line"),
    [
        ([[1.0] * 5] * 3, "FixedLenFeature([5], tf.float32),"),
        ([[1], [1, 2], []], "VarLenFeature(tf.int64),"),
        ([[1, 2], None], "FixedLenFeature([2], tf.int64, default_value=[-1] * 2),"),
        (["a", None], "FixedLenFeature([], tf.string, default_value=''),"),
    ],
)
def test_the_corrected_line_passes_and_keeps_the_users_spelling(dataset, cells, line):
    name = 'it\'s \\ "odd"\n'
    data = dataset({name: cell} for cell in cells)
    report = data.check(f"{{{name!r}: tf.FixedLenFeature([7], tf.int64)}}")
    assert {f.fix.splitlines()[-1] for f in report} == {f"{name!r}: tf.{line}"}
    assert not len(data.check(report[0].fix.splitlines()[-1]))


def test_an_array_in_one_bytes_value_gets_its_decoder(dataset):
    data = dataset(
        {"raw": picture(20, 30, 3, n).tobytes(), "png": encoded(picture(8, 8))} for n in range(4)
    )
    raw, png = data.check(fixed("raw", [20, 30, 3], "float32") + fixed("png", [8, 8, 3], "string"))
    assert "tf.reshape(tf.io.decode_raw(parsed['raw'], tf.uint8), [20, 30, 3])" in raw.fix
    assert "tf.io.decode_image(parsed['png']" in png.fix


def test_a_mismatch_is_drawn_beside_a_usual_record(dataset):
    data = dataset({"a": [1] * (2 if n in (0, 7) else 3)} for n in range(9))
    [problem] = data.check(fixed("a", [3]))
    assert problem.usual_address == 1
    assert problem.bars == (
        Bar("you ask for", 3, "shape [3] = 3 values", "asked"),
        Bar("7 records", 3, "3 values", "usual"),
        Bar("2 records", 2, "2 values", "odd"),
    )


def test_each_failing_cell_has_a_short_reason():
    context = fixed("a", [2]) + fixed("b") + fixed("c") + fixed("d")
    spec = read_spec(f"({{{context}}}, {{'a': FixedLenSequenceFeature([], tf.int64)}})")
    record = example({"a": [1, 2, 3], "b": 0.5, "d": 1}, {"a": [[1], []]})
    assert failing_keys(spec, parse_payload(record)) == {
        Key("a"): "3 values, not 2",
        Key("b"): "float32, not int64",
        Key("c"): "missing",
        Key("a", True): "step 1: 0 values, not 1",
    }


def test_rows_that_lose_values_in_silence_are_a_warning(dataset):
    data = dataset([{"v": [1, 2, 3], "n": [2, 1]}, {"v": [1, 2, 3], "n": [2]}])
    [finding] = data.check("{'r': RaggedFeature(tf.int64, 'v', [RaggedFeature.RowLengths('n')])}")
    assert (finding.code, finding.severity, list(finding.records)) == (
        "spec-partition",
        "warning",
        [1],
    )


def test_data_that_no_spec_can_read(dataset):
    assert summary(dataset([]).check(fixed("a"))) == [("no-records", None, [])]
    assert summary(dataset([b"some text"] * 2).check(fixed("a"))) == [
        ("not-examples", None, [0, 1])
    ]


@pytest.fixture(scope="module")
def shards(tmp_path_factory):
    """More records of a form than a profile lists."""
    folder = tmp_path_factory.mktemp("shards")

    def record(n):
        features = {"even": [1, 2], "rare": [1] * (1 + (n % 999 == 5)), "half": [1] * (1 + n % 2)}
        features |= {"many": [1] * (n % 90), "drift": [1] if n % 2 else [0.5] * (1 + (n == 4))}
        features |= {"gaps": 1} if n % 2 else {}
        return example(
            features | ({"seldom": 1} if n == 77 else {}), {"steps": [[1, 2]] * (1 + n % 3)}
        )

    for part in range(3):
        write(
            folder / f"{part}.tfrecord",
            map(record, range(part * COUNT // 3, (part + 1) * COUNT // 3)),
        )
    return folder


NUMBERS = np.arange(COUNT)
# A spec, the records that fail, and whether a profile is enough to list them.
LARGE = [
    (fixed("even", [2]) + "'many': VarLenFeature(tf.int64)", NUMBERS < 0, True),
    (fixed("even", [3]), NUMBERS >= 0, True),
    (fixed("even", [2], "string"), NUMBERS >= 0, True),
    (fixed("nowhere"), NUMBERS >= 0, True),
    (fixed("rare"), NUMBERS % 999 == 5, True),
    (fixed("rare", [2]), NUMBERS % 999 != 5, True),
    (fixed("seldom"), NUMBERS != 77, True),
    ("{'steps': FixedLenSequenceFeature([3], tf.int64)}", NUMBERS >= 0, True),
    (fixed("half"), NUMBERS % 2 == 1, False),
    (fixed("gaps"), NUMBERS % 2 == 0, False),
    (fixed("many", [80]), NUMBERS % 90 != 80, False),
    (fixed("drift", (), "float32"), (NUMBERS % 2 == 1) | (NUMBERS == 4), False),
]


def failing(report):
    return sorted(number for finding in report for number in finding.records.tolist())


@pytest.mark.parametrize(("spec", "fails", "is_enough"), LARGE, ids=range(len(LARGE)))
def test_every_record_is_listed_and_the_files_are_read_again_only_for_that(
    shards, monkeypatch, spec, fails, is_enough
):
    data, passes, run = tfrwidget.open(shards), [], Scanner.scan
    data.profile()

    def counted(scanner, accumulators, **options):
        passes.extend(accumulators[:1])
        return run(scanner, accumulators, **options)

    monkeypatch.setattr(Scanner, "scan", counted)
    assert failing(data.check(spec)) == NUMBERS[fails].tolist()
    assert len(passes) == (0 if is_enough else 1)


def test_an_executor_and_a_subset_give_the_same_records(shards):
    spec = "\n".join(spec for spec, _, is_enough in LARGE if not is_enough)
    spec += "'r': RaggedFeature(tf.int64, 'many', [RaggedFeature.UniformRowLength(7)])"
    serial = tfrwidget.open(shards).check(spec)
    with ThreadPoolExecutor(2) as executor:
        spread = tfrwidget.open(shards).check(spec, executor=executor)
    assert (str(spread), summary(spread)) == (str(serial), summary(serial))
    assert serial[-1].code == "spec-partition"
    chosen = np.array([5998, 5, 4, 1004, 3])
    assert failing(tfrwidget.open(shards)[chosen].check(fixed("rare"))) == [1, 3]
    assert failing(tfrwidget.open(shards)[1:].check(fixed("even"))) == list(range(COUNT - 1))


def test_odd_encodings_are_found_through_an_executor(tmp_path):
    pieces = field(1, field(1, field(1, b"a") + field(2, field(3, field(1, b"\x01") * 2))))
    for part in range(2):
        write(tmp_path / f"{part}.tfrecord", [{"a": [1, 1]}, pieces, {"a": [1]}])
    with ThreadPoolExecutor(2) as executor:
        report = tfrwidget.open(tmp_path).check(fixed("a", [2]), executor=executor)
    assert summary(report) == [("encoding-differs", None, [1, 4]), ("spec-count", "a", [2, 5])]


@pytest.mark.parametrize(("spec", "fails", "_"), LARGE, ids=range(len(LARGE)))
def test_part_of_a_profile_blames_only_records_that_fail(shards, spec, fails, _):
    data = tfrwidget.open(shards)
    part = finish(data._analysis.profile(limit=5000)).statistics
    analysis = data._analysis
    problems = SpecCheck(read_spec(spec), analysis.schema, analysis.records).findings(part)
    assert bool(problems) == fails.any()
    assert all(fails[analysis.records.numbers(problem.addresses)].all() for problem in problems)
