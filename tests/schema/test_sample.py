"""The sample behind the guesses: where it reaches, and how a full scan corrects it."""

import gzip
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, frame, frames, picture, write
from tests.support.widget import reply_to

RNG = np.random.default_rng(0)
FLOATS = RNG.normal(size=64).astype("f4")
HILL = (500 + 3 * picture(16, 16, 1).astype("i2")).astype("i2")
PHOTO = picture(8, 8)
# What most records hold, what a few hold, and what those few decode to.
RARE = {
    "zeros": (bytes(256), FLOATS.tobytes(), FLOATS),
    "constant": (b"\xff" * 256, FLOATS.tobytes(), FLOATS),
    "empty": (b"", encoded(PHOTO), PHOTO),
    "sign": (HILL.tobytes(), (HILL - 900).tobytes(), HILL - 900),
}


def assert_same(got, wanted):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    np.testing.assert_array_equal(got, wanted)


def sampled(opened):
    return [int(record.features["n"][0]) for record in opened._schema.sample.records]


def numbered(numbers, size=40):
    return [{"n": n, "filler": b"x" * (size + n % 7)} for n in numbers]


def rare_file(tmp_path, usual, rare, places=(1755,)):
    records = [{"x": rare if n in places else usual} for n in range(2000)]
    return write(tmp_path / "a.tfrecord", records)


@pytest.mark.parametrize(("count", "size"), [(5000, 40), (300, 20_000)])
@pytest.mark.parametrize("shards", [1, 7, 50])
def test_the_sample_has_the_first_records_and_some_from_all_through(tmp_path, shards, count, size):
    for at, part in enumerate(np.array_split(range(count), shards)):
        write(tmp_path / f"{at:02}.tfrecord", numbered(part.tolist(), size))
    found = sampled(tfrwidget.open(tmp_path))
    assert found[:2] == [0, 1] and found == sorted(set(found))
    tenths = {n * 10 // count for n in found}
    assert {0, 9} <= tenths and len(tenths) == (8 if shards > 8 else 10)  # Of at most 8 files.


def test_the_sample_reaches_through_a_compressed_file(tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress(frames(numbered(range(5000))), 1))
    assert {n // 500 for n in sampled(tfrwidget.open(tmp_path / "a.gz"))} == set(range(10))


@pytest.mark.parametrize("count", [1, 2, 5, 17, 150])
def test_a_small_dataset_is_its_own_sample(tmp_path, count):
    opened = tfrwidget.open(write(tmp_path / "a.tfrecord", numbered(range(count))))
    assert sampled(opened) == list(range(count)) and opened._schema.sample.is_whole


def test_the_sample_is_the_same_after_other_reads(tmp_path):
    path = write(tmp_path / "a.tfrecord", numbered(range(5000)))
    counted = tfrwidget.open(path)
    assert counted[4321].raw and len(counted) == 5000
    assert sampled(counted) == sampled(tfrwidget.open(path))


def test_frames_inside_a_value_are_not_sampled(tmp_path):
    inner = frame({"inner": 1}) * 40
    path = write(tmp_path / "a.tfrecord", [{"n": n, "file": inner} for n in range(500)])
    assert {key.name for key in tfrwidget.open(path)._schema.sample.columns} == {"n", "file"}


@pytest.mark.parametrize("kind", RARE)
def test_a_start_without_evidence_is_passed_over(tmp_path, kind):
    usual, later, wanted = RARE[kind]
    opened = tfrwidget.open(rare_file(tmp_path, usual, later, range(1700, 2000)))
    assert_same(opened[1999].decode("x"), wanted)
    assert opened.profile(limit=1).features["x"].dtype == wanted.dtype
    assert "guess-corrected" not in [finding.code for finding in opened.diagnose()]


def test_a_placeholder_is_passed_over(tmp_path):
    arrays = RNG.normal(size=(100, 64)).astype("f4")
    records = [{"x": "n/a"}] * 3000 + [{"x": array.tobytes()} for array in arrays]
    opened = tfrwidget.open(write(tmp_path / "a.tfrecord", records))
    assert_same(opened[-1].decode("x"), arrays[-1])


@pytest.mark.parametrize("kind", RARE)
def test_a_value_that_the_sample_missed_is_right_before_and_after_a_scan(tmp_path, kind):
    usual, rare, wanted = RARE[kind]
    opened = tfrwidget.open(rare_file(tmp_path, usual, rare))
    assert_same(opened[1755].decode("x"), wanted)
    with pytest.warns(UserWarning, match="x: read as .*, not as") as caught:
        assert opened.profile().features["x"].dtype == wanted.dtype
    assert len(caught) == 1
    assert_same(opened[1755].decode("x"), wanted)
    (finding,) = [found for found in opened.diagnose() if found.code == "guess-corrected"]
    assert (finding.severity, finding.feature) == ("note", "x")
    stated = eval(finding.snippet, {"tfrwidget": tfrwidget, "path": opened.files})
    assert_same(stated[1755].decode("x"), wanted)


@pytest.mark.filterwarnings("ignore:x. read as")
def test_workers_and_pickles_carry_the_correction(tmp_path):
    opened = tfrwidget.open(rare_file(tmp_path, bytes(256), FLOATS.tobytes()))
    assert opened[0].decode("x").dtype == np.uint8
    with ThreadPoolExecutor(2) as executor:
        opened.diagnose(executor=executor)
    assert_same(pickle.loads(pickle.dumps(opened))[0].decode("x"), np.zeros(64, "f4"))


def test_only_a_scan_of_every_record_changes_a_guess(tmp_path):
    opened = tfrwidget.open(rare_file(tmp_path, bytes(256), FLOATS.tobytes()))
    opened[1700:].profile(), opened.profile(limit=1900), opened[1755].decode("x")
    assert opened[0].decode("x").dtype == np.uint8


def test_a_stated_type_is_not_corrected(tmp_path):
    path = rare_file(tmp_path, bytes(256), FLOATS.tobytes())
    opened = tfrwidget.open(path, read_as={"x": "int32[64]"})
    with warnings.catch_warnings(action="error"):
        assert opened.profile().features["x"].dtype == "int32"


@pytest.mark.filterwarnings("ignore:x. read as")
def test_a_scan_corrects_what_the_start_of_a_compressed_file_suggested(tmp_path):
    small, large = ([picture(side, side, 1, n) for n in range(9)] for side in (24, 32))
    pictures = small * 500 + large * 900
    data = b"".join(frame({"x": each.tobytes()}) for each in pictures)
    (tmp_path / "a.gz").write_bytes(gzip.compress(data, 1))
    opened = tfrwidget.open(tmp_path / "a.gz")
    assert "guess-corrected" in [finding.code for finding in opened.diagnose()]
    assert_same(opened[0].decode("x"), small[0])
    assert_same(opened[-1].decode("x"), large[-1])


def late_file(tmp_path):
    late = {1777: bytes(256), 1778: FLOATS.tobytes(), 1779: b"abc"}
    late |= {1780 + n: (FLOATS + n).tobytes() for n in range(6)}
    records = [{"n": n} | ({"x": late[n]} if n in late else {}) for n in range(9000)]
    return write(tmp_path / "a.tfrecord", records)


@pytest.mark.parametrize("earlier", [1777, 1778, 1779])
def test_what_was_read_before_has_no_effect_on_a_late_key(tmp_path, earlier):
    fresh = tfrwidget.open(late_file(tmp_path))
    used = tfrwidget.open(fresh.files)
    used[earlier].decode("x"), repr(used[earlier]), used[earlier : earlier + 1].profile()
    for number in (1777, 1780):
        assert_same(used[number].decode("x"), fresh[number].decode("x"))
    assert used.code() == fresh.code()
    assert_same(used[1777].decode("x"), np.zeros(64, "f4"))


def test_a_filter_decodes_a_late_key(tmp_path):
    opened = tfrwidget.open(late_file(tmp_path))
    assert opened.where(f"max(x) > {FLOATS.max() + 3.5}").tolist() == [1784, 1785]


def test_a_view_follows_the_correction(tmp_path):
    view = tfrwidget.TFRView(rare_file(tmp_path, bytes(256), FLOATS.tobytes()))
    while not reply_to(view, "work")["status"]["isScanned"]:
        pass
    assert "~float32[64]" in str(reply_to(view, "overview")["result"])
