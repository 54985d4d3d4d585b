"""Very many files, the lengths that TFDS declares for them, and files that change."""

import builtins
import gzip
import os
import subprocess
import sys

import pytest

import tfrwidget
from tests.support.files import frames, write
from tests.support.numbered import numbered, numbers
from tests.support.tfds import saved, tfds_files
from tests.support.widget import EVERYTHING, reply_to
from tfrwidget._base.errors import SourceChangedError


@pytest.fixture
def touched(monkeypatch):
    """The shards that are opened, and the folders that are listed, from now on."""
    seen = {"files": set(), "folders": []}

    def spy(module, name, note):
        real = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda path, *a, **k: note(str(path)) or real(path, *a, **k)
        )

    spy(builtins, "open", lambda path: seen["files"].add(path) if path[-1].isdigit() else None)
    for name in ("scandir", "listdir"):
        spy(os, name, seen["folders"].append)
    return seen


@pytest.fixture(scope="module")
def ten_thousand(tmp_path_factory):
    data = frames(numbered(0, 20))
    names = (f"part-{shard:05}-of-10000" for shard in range(10_000))
    return saved(tmp_path_factory.mktemp("many"), dict.fromkeys(names, data))


@pytest.mark.parametrize("name", ["", "part-*", "part@10000"])
def test_ten_thousand_shards_open_with_one_listing(ten_thousand, touched, name):
    view = tfrwidget.TFRView(ten_thousand / name)
    view._repr_mimebundle_()
    assert len(view.dataset.files) == 10_000
    assert touched["folders"].count(str(ten_thousand)) == 1
    assert 1 <= len(touched["files"]) <= 8


def test_ten_thousand_shards_scan_with_few_file_handles(ten_thousand):
    source = (
        "import resource, sys, tfrwidget\n"
        "resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))\n"
        "print(sum(1 for record in tfrwidget.open(sys.argv[1])))"
    )
    done = subprocess.run([sys.executable, "-c", source, ten_thousand], capture_output=True)
    assert done.stdout == b"200000\n", done.stderr


def test_declared_lengths_count_the_shards_that_exist(tmp_path, touched):
    saved(tmp_path, tfds_files([10] * 20))
    (tmp_path / "d-train.tfrecord-00003-of-00020").unlink()
    dataset = tfrwidget.open(tmp_path)
    assert len(dataset) == len(dataset.splits["train"]) == 190
    assert (dataset[105].features["n"][0], dataset[-1].features["n"][0]) == (115, 199)
    assert numbers(dataset[104:107]) == [114, 115, 116]
    assert len(touched["files"]) == 3


@pytest.mark.parametrize("actual", [4, 17])
@pytest.mark.parametrize("way", ["jump", "slice", "array", "scan"])
def test_a_shard_that_disagrees_is_reported_and_renumbers(tmp_path, actual, way):
    lengths = [10] * 5 + [actual] + [10] * 6
    dataset = tfrwidget.open(saved(tmp_path, tfds_files(lengths, [10] * 12)))
    assert len(dataset) == 120
    with pytest.warns(tfrwidget.DataLossWarning, match=rf"00005-of-00012 has {actual} .* says 10"):
        found = {
            "jump": lambda: numbers([dataset[58]]),
            "slice": lambda: numbers(dataset[58:59]),
            "array": lambda: numbers(dataset[[58]]),
            "scan": lambda: dataset.where("n == 58").tolist(),
        }[way]()
    assert found == [58]
    assert (len(dataset), dataset[100].features["n"][0]) == (110 + actual, 100)


@pytest.mark.parametrize("actual", [4, 17])
def test_the_last_record_is_the_last_in_the_file(tmp_path, actual):
    dataset = tfrwidget.open(saved(tmp_path, tfds_files([10] * 11 + [actual], [10] * 12)))
    with pytest.warns(tfrwidget.DataLossWarning):
        assert dataset[-1].features["n"][0] == 109 + actual


def test_the_view_says_that_a_shard_disagrees(tmp_path):
    view = tfrwidget.TFRView(saved(tmp_path, tfds_files([20] * 3 + [4] + [20] * 296, [20] * 300)))
    before = reply_to(view, "overview")
    assert (before["status"]["records"], before["result"]["banners"]) == (6000, [])
    reply = reply_to(view, "rows", query=EVERYTHING, start=62, count=10, columns=[], side=0)
    assert [row["address"] for row in reply["result"]["rows"]][1:3] == [[3, 3], [4, 0]]
    assert reply["status"]["records"] == 5984
    assert reply["status"]["overviewVersion"] != before["status"]["overviewVersion"]
    [banner] = reply_to(view, "overview")["result"]["banners"]
    assert "00003-of-00300 has 4 records" in banner["title"]


@pytest.mark.parametrize("lengths", [[4], [10] * 11 + [4]])
def test_a_few_small_shards_and_those_whose_sizes_disagree_are_counted(tmp_path, lengths):
    payloads = len(frames(numbered(0, 120, 200))) - 16 * 120
    files = tfds_files(lengths, [10] * len(lengths), numBytes=str(payloads * (len(lengths) > 1)))
    with pytest.warns(tfrwidget.DataLossWarning, match="says 10"):
        assert len(tfrwidget.open(saved(tmp_path, files))) == sum(lengths)


@pytest.mark.parametrize("pack", [bytes, lambda data: gzip.compress(data, 0)])
def test_a_replacement_of_the_same_size_and_age_is_noticed(tmp_path, pack):
    saved(tmp_path, {"a": pack(frames(numbered(0, 5))), "_b": pack(frames(numbered(5, 10)))})
    dataset, status = tfrwidget.open(tmp_path / "a"), (tmp_path / "a").stat()
    (tmp_path / "a").chmod(0o600)
    assert numbers(dataset) == list(range(5))
    os.utime(tmp_path / "_b", ns=(status.st_atime_ns, status.st_mtime_ns))
    (tmp_path / "_b").replace(tmp_path / "a")
    with pytest.raises(SourceChangedError, match="been rewritten"):
        dataset[1]


def test_a_view_of_an_empty_file_notices_that_it_was_filled(tmp_path):
    view = tfrwidget.TFRView(write(tmp_path / "a", []))
    write(tmp_path / "a", numbered(0, 3))
    error = reply_to(view, "overview")["error"]
    assert error["isStale"] and "has grown" in error["text"]
    assert reply_to(view, "reload")["status"]["records"] in (0, 3)
    assert numbers(view.dataset) == [0, 1, 2]
