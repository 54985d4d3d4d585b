"""check() reads every spec in a text, and says what it passed over."""

import pytest

from tests.support.files import example, write
from tfrwidget import DataLossWarning
from tfrwidget import open as open_records
from tfrwidget._debug.spec import failing_keys, read_spec
from tfrwidget._protos.payload import parse_payload

INT, FLOAT, TEXT = (f"tf.io.FixedLenFeature([], tf.{t})" for t in ("int64", "float32", "string"))
GOOD, BAD, ID = f"{{'label': {INT}}}", f"{{'image': {FLOAT}}}", f"{{'id': {TEXT}}}"
PARSE = "tf.io.parse_single_example"


@pytest.fixture
def data(dataset):
    return dataset([{"image": bytes(range(192)), "label": 1, "box": [1, 2, 3, 4]}] * 3)


def summary(report):
    return [(f.severity, f.code, f.feature, f.line) for f in report]


# The line of the entry that does not fit, for each way of having a second spec.
SECOND_SPEC = {
    f"if a:\n  s = {GOOD}\nelse:\n  s = {BAD}\n{PARSE}(r, s)": 4,
    f"if a:\n  s = {GOOD}\nelif b:\n  s = {GOOD}\nelif c:\n  s = {BAD}\nelse:\n  raise E": 6,
    f"s = ({GOOD} if a\n  else {BAD})": 2,
    f"A = {GOOD}\nB = {BAD}\n{PARSE}(r, A if a else B)": 2,
    f"A = {GOOD}\nB = {BAD}\n{PARSE}(r, A)": 2,
    f"A = {GOOD}\nA = {BAD}": 2,
    f"def f(r):\n  return {PARSE}(r, {GOOD})\ndef g(r):\n  return {PARSE}(r, {BAD})": 4,
    f"def f(r, a):\n  if a:\n    return {PARSE}(r, {GOOD})\n  return {PARSE}(r, {BAD})": 4,
    f"def f(r, a=True):\n  return {PARSE}(r, {GOOD} if a else\n    {BAD})": 3,
    f"def f(r, mode='x'):\n  if mode == 'x':\n    return {GOOD}\n  return {BAD}": 4,
    f"LABELLED = True\ns = {GOOD}\nif not LABELLED:\n  s = {BAD}\n{PARSE}(r, s)": 4,
    f"s = {GOOD}\n{PARSE}(r, s)\ns.update({BAD})\n{PARSE}(r, s)": 3,
    f"s = {GOOD}\nif a and not b:\n  if c:\n    s['image'] = {FLOAT}": 4,
    f"for s in [{GOOD},\n  {BAD}]:\n  {PARSE}(r, s)": 2,
    f"SPECS = {{'train': {GOOD},\n  'test': {BAD}}}": 2,
    f"try:\n  s = {GOOD}\nexcept E:\n  s = {BAD}": 4,
    f"match m:\n  case 'a':\n    s = {GOOD}\n  case _:\n    s = {BAD}": 5,
    "".join(f"if c{n}:\n  x = {n}\n" for n in range(40)) + f"s = {GOOD} if a else {BAD}": 81,
}


@pytest.mark.parametrize("text", SECOND_SPEC, ids=range(len(SECOND_SPEC)))
def test_every_spec_in_the_text_is_checked(data, text):
    report = data.check(text)
    assert summary(report) == [("error", "spec-kind", "image", SECOND_SPEC[text])]
    assert (report.checked, report.unchecked) == (("2 keys in 3 records",), ())


@pytest.mark.parametrize(
    ("text", "found"),
    [
        (f"s = {GOOD} if labelled else {ID}", [("warning", "id")]),
        (f"def f(r):\n  {PARSE}(r, {GOOD})\ndef g(r):\n  {PARSE}(r, {ID})", [("warning", "id")]),
        (f"{PARSE}(r, {GOOD})\n{PARSE}(r, {ID})", [("error", "id")]),
        (f"s = {{'v': {INT}}} if labelled else {ID}", [("error", "v"), ("error", "id")]),
        (f"s = {{'v': {INT}}}\nif a:\n  s.update({ID})", [("error", "v"), ("warning", "id")]),
        (f"s = {BAD} if labelled else {ID}", [("error", "image"), ("warning", "id")]),
        (f"ON = True\n{PARSE}(r, {ID} if ON else {GOOD})", [("error", "id")]),
        (f"s = {GOOD} if a else {{'imgae': {TEXT}}}", [("error", "imgae")]),
        ("n = 4 if a else 5\n{'box': FixedLenFeature([n], tf.int64)}", [("warning", "box")]),
        ("A = 1\nn = 4 if A else 5\n{'box': FixedLenFeature([n], tf.int64)}", []),
    ],
    ids=range(10),
)
def test_a_branch_for_other_files_is_a_warning_only_if_another_fits(data, text, found):
    assert [(f.severity, f.feature) for f in data.check(text)] == found


def test_cells_are_marked_by_the_branch_that_fits_best():
    spec = read_spec(f"s = {GOOD} if labelled else {ID}")
    assert failing_keys(spec, parse_payload(example({"id": "a"}))) == {}
    assert len(failing_keys(spec, parse_payload(example({"other": 1})))) == 1


UNCHECKED = {
    f"e = {PARSE}(r, {GOOD})\nx = tf.cast(e['label'], tf.int8)\ny = x + 1": "lines 2–3",
    f"e = {PARSE}(r, {GOOD})\nx = e['lable']": "line 2",
    f"s = {GOOD}\nadd_features(s)": "line 2",
    f"s = {GOOD}\ns.update(EXTRA)": "EXTRA",
    f"s = {GOOD}\ns |= EXTRA": "EXTRA",
    f"s = dict({GOOD}, **EXTRA)": "EXTRA",
    f"{PARSE}(r, {GOOD})\n{PARSE}(r, OTHER)": "line 2",
    f"s = {GOOD}\nwhile more:\n  s['label'] = {INT}": "line 2",
    f"s = {GOOD}\ndef widen():\n  global s\n  s = OTHER": "line 3",
    f"s = {GOOD}\nloose = {TEXT}": "line 2",
    "{'box': FixedLenFeature([N], tf.int64)}": "the size of 'box'",
    "{'box': FixedLenFeature([4], tf.int64, PAD)}": "the default of 'box'",
    "".join(f"n{k} = 1 if c{k} else 2\n" for k in range(9))
    + "{'z': FixedLenFeature([n0, n8], tf.int64, [0] * n0 * n8)}": "combinations",
}


@pytest.mark.parametrize("text", UNCHECKED, ids=range(len(UNCHECKED)))
def test_what_is_not_checked_is_named(data, text):
    report = data.check(text)
    assert report.ok
    assert any(UNCHECKED[text] in phrase for phrase in report.unchecked), report.unchecked
    assert "No findings" not in str(report) + report._repr_html_()


def test_code_that_only_parses_is_checked_in_full(data):
    report = data.check(
        f"import tensorflow as tf\ndef parse(r, n):\n  e = {PARSE}(r, {{'label': {INT},\n"
        "    'box': tf.io.FixedLenFeature([n], tf.int64)})\n  return e['box'], e['label']\n"
        "if __name__ == '__main__':\n  ds = ds.map(lambda r: parse(r, 4))"
    )
    assert str(report) == "No findings.\n\nChecked: 2 keys in 3 records."


def test_no_records_and_damaged_ones_are_not_passed(dataset, tmp_path):
    report = dataset([]).check(GOOD)
    assert (report.checked, len(report.unchecked)) == ((), 1)
    path = write(tmp_path / "cut.tfrecord", [{"label": 1}] * 3)
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.warns(DataLossWarning):
        report = open_records(path).check(GOOD)
    assert (report.checked, len(report.unchecked)) == (("1 key in 2 records",), 1)
