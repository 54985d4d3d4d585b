"""Opening sources, and the records that come out."""

import gzip
import os
import pickle
import threading
import tracemalloc
import zlib
from pathlib import Path

import numpy as np
import pytest

import tfrwidget
from tests.support.files import example, field, frame, frames, varint, write
from tests.support.numbered import numbered, numbers
from tfrwidget._base import job
from tfrwidget._records import stream


def test_frames_match_the_vectors_of_tensorflow(tmp_path):
    vectors = "000000000000000029039807d8ea82a20300000000000000b099490e6162636e57f121"
    (tmp_path / "a").write_bytes(bytes.fromhex(vectors))
    found = [(r.raw, r.offset, r.intact) for r in tfrwidget.open(tmp_path / "a")]
    assert found == [(b"", 0, True), (b"abc", 16, True)]


def test_values_are_as_stored(dataset):
    stored = {"i": [-(2**63), 2**63 - 1], "f": [0.1], "b": [b"a\0\0", b""], "e": [], "none": None}
    features = dataset([stored])[0].features
    assert (features["i"].dtype, features["i"].tolist()) == (np.int64, stored["i"])
    assert (features["f"].dtype, features["f"][0]) == (np.float32, np.float32(0.1))
    assert features["b"].tolist() == [b"a\0\0", b""]
    assert (features["e"].shape, features["none"]) == ((0,), None)


def test_a_sequence_example_keeps_its_steps(dataset):
    record = dataset([example({"s": 1}, {"s": [[1, 2], None, []]})])[0]
    assert record.features["s"].tolist() == [1]
    assert [s if s is None else s.tolist() for s in record.feature_lists["s"]] == [[1, 2], None, []]


EVENT = b"\x09" + np.float64(1.6e9).tobytes() + field(3, b"brain.Event:2")


@pytest.mark.parametrize(
    ("payload", "kind"),
    [
        (EVENT, "Event"),
        (field(1, example({"a": 1})) + field(2, example({"q": "x"})), "ExampleListWithContext"),
        (field(1, field(1, field(1, b"name")) + b"\x10" + varint(5)), "protobuf"),
        (b"\x08\x05" + field(7, b"abc"), "protobuf"),
        (b"hi", "text"),
        (b"\xff\xfe\x00", "bytes"),
    ],
)
def test_other_payloads_are_not_taken_for_examples(dataset, payload, kind):
    opened = dataset([payload])
    assert opened._schema.sample.type == kind
    assert (opened[0].raw, opened[0].features, opened[0].feature_lists) == (payload, {}, {})


PACKERS = {
    "none": lambda data: data,
    "gzip": gzip.compress,
    "zlib": zlib.compress,
    "members": lambda d: gzip.compress(d[:1001]) + gzip.compress(b"") + gzip.compress(d[1001:]),
}


@pytest.mark.parametrize("packer", PACKERS)
@pytest.mark.parametrize(("count", "padding"), [(6000, 900), (50, 150_000)])
def test_any_record_can_be_reached(tmp_path, packer, count, padding):
    records = numbered(0, count, padding)
    (tmp_path / "data").write_bytes(PACKERS[packer](frames(records)))
    dataset = tfrwidget.open(tmp_path / "data")
    offsets = np.cumsum([0, *(len(frame(record)) for record in records)])
    for number in np.random.default_rng(0).integers(0, count, 40):
        record = dataset[number]
        assert (record.features["n"][0], record.offset) == (number, offsets[number])
    assert (len(dataset), numbers(dataset)) == (count, list(range(count)))


def test_seek_points_stay_bounded_and_spare_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(stream, "_MAX_SEEK_POINTS", 4)
    (tmp_path / "data").write_bytes(gzip.compress(frames(numbered(0, 4000, 10_000)), 1))
    dataset = tfrwidget.open(tmp_path / "data")
    assert len(dataset) == 4000
    points = dataset._records.shards[0].probe().stream.points
    assert 1 < len(points) <= 4
    assert dataset._records.shards[0].probe().stream._take_cursor(30_000_000).start > 10_000_000  # noqa: SLF001
    assert [dataset[n].features["n"][0] for n in (3000, 10, 2000)] == [3000, 10, 2000]


@pytest.mark.parametrize("length", [35_615, 40_056, 559_903])
def test_a_plain_file_may_begin_like_a_compressed_one(dataset, length):
    assert dataset([b"x" * length, b"y"])[1].raw == b"y"


def test_a_named_compression_must_be_the_real_one(tmp_path):
    path = write(tmp_path / "a", numbered(0, 2))
    assert len(tfrwidget.open(path, compression=None)) == 2
    with pytest.raises(tfrwidget.TFRecordError, match="is none, not gzip"):
        tfrwidget.open(path, compression="GZIP")
    with pytest.raises(ValueError, match="must be one of"):
        tfrwidget.open(path, compression="rar")


@pytest.fixture
def shards(tmp_path):
    folder = tmp_path / "da[t]a"
    for shard in range(3):
        write(folder / f"x-0000{shard}-of-00003.rec", numbered(10 * shard, 10 * shard + 10))
    write(folder / "_stats.pb", [b"not data"])
    (folder / "circle").symlink_to("circle")
    (folder / "notes.txt").write_text("a sidecar, not data")
    return folder


def test_each_way_to_name_files(shards, monkeypatch):
    monkeypatch.setenv("HOME", str(shards.parent))
    monkeypatch.chdir(shards)
    names = sorted(shards.glob("x-*"))
    for source in (
        shards,
        "~/da[t]a",
        "*",
        "x@3.rec",
        set(names),
        ["x-*0-of*", "x-*1-*", names[2], "x-*"],
    ):
        dataset = tfrwidget.open(source)
        assert (dataset.files, numbers(dataset)) == (list(map(str, names)), list(range(30)))
    assert len(tfrwidget.open(shards.parent)) == 30
    assert tfrwidget.open("_stats.pb")[0].raw == b"not data"


@pytest.mark.parametrize("source", ["absent", "absent-*", "absent@3", []])
def test_a_missing_path_is_not_found(tmp_path, monkeypatch, source):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(FileNotFoundError):
        tfrwidget.open(source)


def test_slices_and_arrays_are_datasets(shards):
    dataset, everything = tfrwidget.open(shards), list(range(30))
    for choice in (
        slice(8, 22),
        slice(None, None, -7),
        slice(-3, None),
        slice(40, 50),
        slice(5, None, 9),
    ):
        assert numbers(tfrwidget.open(shards)[choice]) == everything[choice]
    assert numbers(dataset[[29, 0, 0, -2]]) == [29, 0, 0, 28]
    assert numbers(dataset[np.arange(30) % 11 == 0]) == [0, 11, 22]
    assert numbers(dataset[5:25][[1, 10]]) == [6, 15]
    record = dataset[10:][3]
    assert (record.index, Path(record.file).name) == (3, "x-00001-of-00003.rec")
    for beyond in (30, -31, [1, 30], [-31]):
        with pytest.raises(IndexError, match="has 30"):
            dataset[beyond]


def test_splits_come_from_file_or_folder_names(tmp_path):
    write(tmp_path / "a/Split-train/part-0-of-1", numbered(0, 3))
    write(tmp_path / "a/Split-eval/part-0-of-1", numbered(3, 4))
    write(tmp_path / "b/pretrain_val.rec", numbered(0, 2))
    write(tmp_path / "b/contest.rec", numbered(2, 3))
    found = [{k: numbers(v) for k, v in tfrwidget.open(tmp_path / f).splits.items()} for f in "ab"]
    assert found == [{"eval": [3], "train": [0, 1, 2]}, {"val": [0, 1]}]


def test_only_len_indexes_everything(dataset):
    opened = dataset(numbered(0, 20_000, 400))
    assert opened and "file" in repr(opened)
    assert next(iter(opened)).index == 0
    assert len(opened[5:9]) == 4
    assert opened._records.numbered < 5000
    assert "~" in repr(opened)
    assert len(opened) == 20_000
    assert "20,000 records" in repr(opened)


def test_the_index_is_small(tmp_path, monkeypatch):
    monkeypatch.setattr(job, "_QUIET_SECONDS", 600)  # A progress bar would count too.
    dataset = tfrwidget.open(write(tmp_path / "a", [b"12345678"] * 200_000))
    tracemalloc.start()
    assert len(dataset) == 200_000
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert held < 200_000


def test_a_dataset_survives_pickling_and_threads(tmp_path):
    (tmp_path / "a").write_bytes(gzip.compress(frames(numbered(0, 3000, 1000))))
    dataset = tfrwidget.open(tmp_path / "a")
    assert dataset[2000].decode("n") == 2000
    twin = pickle.loads(pickle.dumps(dataset[100:]))
    seen = []
    threads = [threading.Thread(target=lambda: seen.append(numbers(twin))) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == [list(range(100, 3000))] * 3


def test_no_file_stays_open_and_a_closed_dataset_says_so(shards):
    before = len(os.listdir("/dev/fd"))
    with tfrwidget.open(shards) as dataset:
        assert len(numbers(dataset)) == 30
    assert len(os.listdir("/dev/fd")) == before
    with pytest.raises(ValueError, match="closed"):
        dataset[0]


@pytest.mark.parametrize(("count", "how"), [(9, "grown"), (2, "shrunk")])
def test_a_file_that_changes_is_never_mixed_with_its_past(tmp_path, count, how):
    dataset = tfrwidget.open(write(tmp_path / "a", numbered(0, 5)))
    assert len(dataset) == 5
    write(tmp_path / "a", numbered(0, count))
    with pytest.raises(tfrwidget.TFRecordError, match=f"a has {how} since"):
        dataset[1]
