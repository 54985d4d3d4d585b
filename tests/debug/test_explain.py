"""explain() on other wordings and pastes. TensorFlow's own errors are in the file beside this."""

import gzip
import pickle
import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, frames, picture, wav, write
from tests.support.media import depth, jpeg, png, tensor
from tests.support.mutation import mutated
from tfrwidget import TFRecordError
from tfrwidget._base.job import finish
from tfrwidget._debug.explain import Explanation
from tfrwidget._debug.spec.source_text import PASTED_CHARACTERS
from tfrwidget._faults.finding import Bar

RESHAPE = "Input to reshape is a tensor with {} values, but the requested shape has {}"


def record(n):
    features = {
        "size": [1, 2, 3] if n != 2 else [1, 2],
        "price": 0.5 if n != 3 else 1,
        "depth": depth(n, "f8" if n == 4 else "f4"),
        "png": png(n) if n != 5 else encoded(picture(32, 24)),
        "jpeg": jpeg(n)[: -50 if n == 6 else None],
        "grid": tensor(n),
        "label": 10 if n == 7 else n % 4,
    }
    return example(features | ({"it's here": 1} if n != 1 else {}), {"steps": [[1, 2]] * 9})


@pytest.fixture(scope="module")
def flawed(tmp_path_factory):
    """One fault in each of the records 1 to 7."""
    folder = tmp_path_factory.mktemp("flawed")
    for part in range(2):
        write(folder / f"{part}.tfrecord", map(record, range(6 * part, 6 * part + 6)))
    return folder


EVERY = list(range(12))
WORDINGS = {
    "Name: , Feature: it's here is required but could not be found.": ("it's here", [1]),
    "Name: <unknown>, Context feature 'it's here' is required but could not be found.": (
        "it's here",
        [1],
    ),
    "InvalidArgumentError (see above for traceback): Key: size.  Can't parse serialized Example.": (
        "size",
        [2],
    ),
    "Name: <unknown>, Key: size, Index: 0.  Number of int64 values != expected.  "
    "Values size: 2 but output shape: [3]": ("size", [2]),
    "Name: , Key: steps, Index: 0.  Number of int64 values != expected.  "
    "values size: 2 but output shape: [50]": ("steps", EVERY),
    "Name: , Key: price, Index: 0.  Data types don't match. Data type: DT_INT64 "
    "Expected type: DT_FLOAT": ("price", [3]),
    "Name: , Feature: price.  Data types don't match. Expected type: float": ("price", [3]),
    RESHAPE.format(1536, 768): ("depth", [4]),
    RESHAPE.format(18, 20): ("steps", EVERY),
    "ValueError: cannot reshape array of size 1536 into shape (24,32)": ("depth", [4]),
    "RuntimeError: shape '[24, 32]' is invalid for input of size 1536": ("depth", [4]),
    "Shape mismatch in tuple component 1. Expected [3], got [2]": ("size", [2]),
    "Cannot batch tensors with different shapes in component 0. First element had shape "
    "[24,32,3] and element 5 had shape [32,24,3].": ("png", [5]),
    "stack expects each tensor to be equal size, but got [3] at entry 0 and [2] at entry 2": (
        "size",
        [2],
    ),
    "Invalid JPEG data, size 811": ("jpeg", [6]),
    "OSError: image file is truncated (3 bytes not processed)": ("jpeg", [6]),
    "Received a label value of 10 which is outside the valid range of [0, 10).": ("label", [7]),
    "Type mismatch between parsed tensor (double) and dtype (float)": ("grid", EVERY),
    "pyfunc_0 returns 5 values, but expects to see 1 values.": ("grid", []),
}


@pytest.mark.parametrize("error", WORDINGS)
def test_older_and_other_wordings(flawed, error):
    first = tfrwidget.open(flawed).explain(error)[0]
    assert (first.feature, first.records.tolist(), first.severity) == (*WORDINGS[error], "error")


TRACEBACK = """Traceback (most recent call last):
  File "C:\\new\\train.py", line 9, in <module>
    except tf.errors.OutOfRangeError:
    parsed = tf.io.parse_single_example(record, {'size': tf.io.FixedLenFeature([3], tf.int64)})
InvalidArgumentError: Key: size.  Can't parse serialized Example.
\t [[{{node ParseSingleExample/ParseExample/ParseExampleV2}}]] [Op:IteratorGetNext]
"""
PASTES = {
    "Notepad": "\ufeff" + TRACEBACK.replace("\n", "\r\n") + "\r\n\r\n",
    "a forum": TRACEBACK.replace("'", "\u2019").replace(" ", "\u00a0"),
    "tabs": TRACEBACK.replace("  ", "\t"),
    "colours": TRACEBACK.replace("Key", "\x1b[0;31mKey\x1b[0m").replace(
        "size.", "\x1b[1msize\x1b[0m."
    ),
    "wrapped and quoted": TRACEBACK.replace(" parse", "\nparse").replace("\n", "\n> "),
    "a prompt": ">>> next(iter(dataset))\n" + TRACEBACK,
    "a repr": repr(TRACEBACK + '"'),
    "twice": TRACEBACK + "\nDuring handling of the above exception:\n" + TRACEBACK,
    "a queue's after it": TRACEBACK + "FIFOQueue '_1' is closed and has insufficient elements",
}


@pytest.mark.parametrize("how", PASTES)
def test_an_error_reads_alike_however_it_was_pasted(flawed, how):
    data = tfrwidget.open(flawed)
    [clean] = data.explain(TRACEBACK)
    assert clean.records.tolist() == [2]
    assert str(data.explain(PASTES[how])) == str(clean)


def test_an_exception_is_read_with_its_cause_however_long(flawed):
    error = RuntimeError("training failed: " + "x" * 2 * PASTED_CHARACTERS)
    error.__cause__ = ValueError(RESHAPE.format(1536, 768))
    assert tfrwidget.open(flawed).explain(error)[0].records.tolist() == [4]


@pytest.mark.parametrize(
    ("error", "kind", "says"),
    [
        (" \r\n", TFRecordError, "empty"),
        ("x" * (PASTED_CHARACTERS + 1), TFRecordError, "limit of 200,000"),
        (TRACEBACK.encode("utf-16").decode(errors="replace"), TFRecordError, "UTF-16"),
        (None, TypeError, "not NoneType"),
    ],
    ids=range(4),
)
def test_what_is_no_error_is_refused_with_the_cause(flawed, error, kind, says):
    with pytest.raises(kind, match=says):
        tfrwidget.open(flawed).explain(error)


@pytest.mark.parametrize(
    ("error", "says"),
    [
        (RESHAPE.format(100_003, 9), "No feature has 100,003 values"),
        (
            "Feature: size (data type: int64) is required but could not be found.",
            "Every record has",
        ),
        ("Key: other.  Can't parse serialized Example.", "No record has 'other'"),
        (
            "Key: size, Index: 0.  Number of int64 values != expected.  Values size: 7 but output "
            "shape: [3]",
            "holds 2 or 3 values",
        ),
        ("corrupted record at 999", "offset 999"),
        ("Invalid PNG data, size 12", "No picture in"),
        ("Could not parse example input, value: 'data.tfrecord'", "file names"),
    ],
)
def test_an_error_from_other_files_is_called_that(flawed, error, says):
    [finding] = tfrwidget.open(flawed).explain(error)
    assert (finding.code, finding.severity) == ("not-these-files", "note")
    assert says in finding.message


def test_an_unknown_error_costs_no_scan(flawed):
    data = tfrwidget.open(flawed)
    assert [f.code for f in data.explain("ResourceExhaustedError: OOM")] == ["unknown-error"]
    assert "check()" in data.explain("{'a': tf.io.VarLenFeature(tf.int64)}")[0].fix
    assert data._analysis.scanner.statistics is None


def test_the_mismatch_is_drawn_as_asked_usual_and_odd(flawed):
    data = tfrwidget.open(flawed)
    explanation = Explanation(
        RESHAPE.format(1536, 768), data._analysis.splits, data._schema, data._analysis.listing
    )
    assert explanation.needs(finish(data._analysis.profile()).statistics) == []
    problem = explanation.findings(finish(data._analysis.profile()).statistics)[0]
    assert problem.fault.cause == ("float32", "float64", 8)
    assert problem.usual_address == 0
    assert problem.bars == (
        Bar("you ask for", 3072, "3,072 B = 768 values", "asked"),
        Bar("11 records", 3072, "3,072 B", "usual"),
        Bar("1 record", 6144, "6,144 B", "odd"),
    )


@pytest.mark.parametrize("error", WORDINGS)
def test_part_of_a_profile_is_enough_for_an_answer(flawed, error):
    for limit in (0, 1, 5):
        data = tfrwidget.open(flawed)
        explanation = Explanation(
            error, data._analysis.splits, data._schema, data._analysis.listing
        )
        problems = explanation.findings(finish(data._analysis.profile(limit=limit)).statistics)
        assert problems and "cannot have come" not in problems[0].title


def test_an_executor_and_a_subset(flawed):
    with ThreadPoolExecutor(2) as executor:
        report = tfrwidget.open(flawed).explain("Invalid JPEG data", executor=executor)
    assert report[0].records.tolist() == [6]
    data = tfrwidget.open(flawed)
    assert data[[9, 6, 0]].explain("Invalid JPEG data")[0].records.tolist() == [1]
    assert "these records" in data[7:].explain("Invalid JPEG data")[0].message


def test_steps_with_no_kind_or_of_several_widths(dataset):
    data = dataset([example({}, {"a": [[1, 2], None, [1, 2]], "b": [[1], [1, 2, 3, 4]]})] * 4)
    assert data.explain(RESHAPE.format(12, 20))[0].code == "not-these-files"
    assert "b: its size varies, from 1 value to 4" in data.explain(RESHAPE.format(5, 7))[0].message


def test_the_shape_in_a_pickle_is_read_from_its_opcodes(dataset):
    data = dataset([{"sample": pickle.dumps({"features": np.zeros((30, 100))})}])
    [finding] = data.explain("pyfunc_0 returns 30 values, but expects to see 1 values.")
    assert "the 30 rows of its [30, 100] array" in finding.message


def test_the_file_that_is_not_like_the_rest_is_named(tmp_path):
    write(tmp_path / "a.tfrecord", [{"x": 1}])
    write(tmp_path / "b.tfrecord", [{"x": 1}])
    (tmp_path / "c.tfrecord").write_bytes(gzip.compress(frames([{"x": 1}])))
    [finding] = tfrwidget.open(tmp_path).explain("corrupted record at 0")
    assert (finding.code, finding.file) == ("mixed-compression", str(tmp_path / "c.tfrecord"))
    np.save(tmp_path / "mean.npy", np.zeros(9))
    assert tfrwidget.open(tmp_path).explain("corrupted record at 0")[0].code == "stray-file"


@pytest.mark.parametrize(
    "piece", ["Key: ", "Feature: ", "Feature list '", "9", "> ", "\x1b[", "a", " ", "\n", "[1,"]
)
def test_long_repetitive_text_is_read_quickly(flawed, piece):
    start, text = time.process_time(), "x" + piece * (PASTED_CHARACTERS // len(piece) - 1)
    assert tfrwidget.open(flawed).explain(text)[0].code == "unknown-error"
    assert time.process_time() - start < 20


MORE_ERRORS = [
    "Input to reshape is a tensor with 3 values, but the requested shape requires a multiple of 7",
    "Input to DecodeRaw has length 3072 that is not a multiple of 5, the size of float",
    "DecodeRaw requires input strings to all be the same size, but element 1 has size 3072 != 6144",
    "Shapes are: [tensor]: [2], [batch]: [3]",
    "Shape of tensor x [24,32,3] is not compatible with expected shape [?,32,1]",
    "feature with key size: number of elements should be divisible by 2, found 3 instead",
    "Inconsistent max number of elements for feature size: expected 2, but found 0",
    "Feature list 'steps' has an unexpected number of values.  Total values size: 5 is not "
    "consistent with output shape: [?,3]",
    "Could not parse `serialized` as TensorProto, base64: iVBORw0K",
    "Unknown image file format. Input is empty. All shapes must be fully defined",
    "Unexpected number of elements in example. 'images' contains no shape. End of sequence",
    "truncated record at 0' inflate() failed with error -3: incorrect header check",
    "expected shape=(None, 24, 32, 3), found shape=(4, 3, 24, 32)",
    "expected min_ndim=4, found ndim=3. Full shape received: (None, 24, 32)",
    "expected axis -1 of input shape to have value 768, but received input with shape (4, 2304)",
    "target.shape=(4, 1), output.shape=(12, 3). Shapes (None, 1) and (None, 4) are incompatible",
    "expected input[4, 24, 32, 3] to have 3 channels. Target 10 is out of bounds.",
    "Paddings must be non-negative: 0 -1. slice index 2 of dimension 0 out of bounds",
    "Incompatible shapes: [24,32,4] vs. [3]. 'image' (shape (24, 32)) must be at least three-dim",
    "[Need value.shape >= size, got ] [24 32 3] [28 28 3] In[0]: [4,768], In[1]: [3,1]",
]
PIECES = [
    "0",
    "1",
    "-1",
    "2",
    "3",
    "4",
    "768",
    "2304",
    "3072",
    "9" * 18,
    "?",
    "[]",
    "[0]",
    "\0",
    "\ud800",
]
PIECES += ["size", "steps", "depth", "png", "grid", "price", "int64", "string", "float", "٣", "²"]


def fuzz_errors(dataset, seed, rounds):
    """The codes that the mutants gave. Only TFRecordError may refuse one."""
    rng, codes = random.Random(seed), set()
    for _ in range(rounds):
        text = mutated(rng, [*WORDINGS, *MORE_ERRORS, TRACEBACK], PIECES)
        words = text.split(" ")
        text = " ".join(
            rng.choice(PIECES[:10]) if w.isdigit() and rng.random() < 0.4 else w for w in words
        )
        try:
            report = dataset.explain(text)
        except TFRecordError:
            continue
        assert str(report).replace("\n", "").isprintable()
        codes.add(report[0].code)
    return codes


def test_mutated_errors_are_answered_or_refused(flawed):
    assert len(fuzz_errors(tfrwidget.open(flawed), 0, 600)) > 10


def test_raw_pixels_with_alpha_get_the_line_that_converts_them(dataset):
    pixels = [picture(8, 8, 4 if n == 5 else 3).tobytes() for n in range(9)]
    [finding] = dataset([{"raw": each} for each in pixels]).explain(RESHAPE.format(256, 192))
    assert finding.records.tolist() == [5] and 'image.convert("RGB")' in finding.fix


def test_more_cut_sounds_than_a_profile_lists_are_all_named(dataset):
    clips = [{"clip": wav(0)}, {"clip": wav(0)[:-9]}] * 2100
    [finding] = dataset(clips).explain("Data too short when trying to read string")
    assert finding.records.tolist() == list(range(1, 4200, 2))


@pytest.mark.parametrize(
    ("error", "is_decided"),
    [
        (RESHAPE.format(1536, 768), True),
        ("expected shape=(None, 24, 32, 3), found shape=(24, 32, 3)", True),
        ("mat1 and mat2 shapes cannot be multiplied (8x1320 and 392x4)", False),
        ("IndexError: index out of range in self", False),
        (RESHAPE.format(100_003, 9), False),
        ("ResourceExhaustedError: OOM", False),
    ],
)
def test_what_the_text_cannot_decide_points_to_trace(flawed, error, is_decided):
    assert ("tfrwidget.trace()" in str(tfrwidget.open(flawed).explain(error)[0])) != is_decided
