"""Where `repair` and `export` write, and that they harm nothing."""

import bz2
import errno
import gzip
import os
from functools import partial

import pytest

import tfrwidget
from tests.support.detections import LABEL_MAP, annotated, files_under
from tests.support.files import frames, write
from tfrwidget._storage.staging import Disk

SHARDS = ["train/part-00000-of-00002", "train/part-00001-of-00002", "val/all.tfrecord"]


@pytest.fixture
def source(tmp_path):
    for at, name in enumerate(SHARDS):
        records = [annotated(n) for n in range(4 * at, 4 * at + 4)]
        write(tmp_path / "in" / name, [*records, records[0]])
        (tmp_path / "in" / name).with_name("label_map.pbtxt").write_text(LABEL_MAP)
    return tfrwidget.open(tmp_path / "in")


def test_a_folder_keeps_splits_shards_and_label_maps(source, tmp_path):
    clean = source.repair(tmp_path / "out/1.0.0")
    assert files_under(tmp_path / "out/1.0.0").keys() == files_under(tmp_path / "in").keys()
    assert {name: len(split) for name, split in clean.splits.items()} == {"train": 8, "val": 4}
    assert list(source.splits["train"].repair(tmp_path / "one").splits) == ["train"]
    subset = source.drop([1, 11]).shuffle(0).repair(tmp_path / "subset")
    assert {name: len(split) for name, split in subset.splits.items()} == {"train": 7, "val": 3}


def test_shards_and_urls(source, tmp_path):
    clean = source.repair(tmp_path / "out/all@3")
    assert [len(tfrwidget.open(file)) for file in clean.files] == [4, 4, 4]
    assert len(source.repair(f"memory://{tmp_path.name}/clean").splits["val"]) == 4


def test_compression_is_kept_or_becomes_gzip(tmp_path):
    (folder := tmp_path / "in").mkdir()
    data = [frames([{"id": n}]) for n in range(2)]
    (folder / "a.tfrecord").write_bytes(gzip.compress(data[0]))
    (folder / "b.tfrecord.bz2").write_bytes(bz2.compress(data[1]))
    tfrwidget.open(folder).repair(tmp_path / "out")
    copies = {name: gzip.decompress(held) for name, held in files_under(tmp_path / "out").items()}
    assert copies == {"a.tfrecord": data[0], "b.tfrecord.gz": data[1]}


@pytest.mark.parametrize(
    "path",
    ["in", "link", "in/val/all.tfrecord", "link.tfrecord", "hard.tfrecord", "in/train/part@5"],
)
def test_the_source_is_never_replaced(source, tmp_path, path):
    (tmp_path / "link").symlink_to(tmp_path / "in")
    (tmp_path / "link.tfrecord").symlink_to(tmp_path / "in" / SHARDS[0])
    os.link(tmp_path / "in" / SHARDS[2], tmp_path / "hard.tfrecord")
    before = files_under(tmp_path)
    with pytest.raises(FileExistsError, match="source"):
        tfrwidget.open(tmp_path / "in").repair(tmp_path / path, overwrite=True)
    assert files_under(tmp_path) == before


def test_a_copy_inside_the_source_is_warned_of(source, tmp_path):
    before = files_under(tmp_path)
    with pytest.warns(UserWarning, match="read both"):
        source.repair(tmp_path / "in/clean")
    assert before.items() < files_under(tmp_path).items()


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left")])
@pytest.mark.parametrize("name", ["clean", "clean.tfrecord@2", "boxes.json", "table.parquet"])
def test_a_failure_leaves_nothing_new_and_the_old_as_it_was(
    source, tmp_path, monkeypatch, name, error
):
    def save(ds, **options):
        (ds.repair if "clean" in name else ds.export)(tmp_path / "out" / name, **options)

    def fail_in_the_last_file(disk, path, chunks, final_path):
        write_whole(disk, path, chunks, final_path)
        if final_path.endswith((SHARDS[2], "00001-of-00002", "json", "parquet")):
            raise error

    write_whole = Disk.write
    for _ in ("with no old output", "with one"):
        before = files_under(tmp_path)
        with monkeypatch.context() as patch, pytest.raises(type(error)):
            patch.setattr(Disk, "write", fail_in_the_last_file)
            save(source, overwrite=True)
        assert files_under(tmp_path) == before
        save(source[1:], overwrite=True)
    with pytest.raises(FileExistsError, match="overwrite"):
        save(source)


@pytest.mark.parametrize("name", ["clean", "copy.tfrecord@2", "boxes.json", "table.parquet"])
def test_a_write_that_the_system_refuses_midway_leaves_the_old(source, tmp_path, name):
    def save(ds):
        call = ds.repair if name == "clean" else ds.export
        (partial(tfrwidget.write, records=ds) if "@" in name else call)(target, overwrite=True)

    resource, target = pytest.importorskip("resource"), tmp_path / "out" / name
    save(source[1:])
    before, limits = files_under(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            save(source)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert files_under(tmp_path) == before


@pytest.mark.parametrize("name", ["clean", "boxes.json", "table.parquet"])
def test_one_progress_bar_counts_the_records(source, tmp_path, monkeypatch, capsys, name):
    monkeypatch.setattr("tfrwidget._base.job._QUIET_SECONDS", 0)
    (source.repair if name == "clean" else source.export)(tmp_path / name)
    assert " records/s" in capsys.readouterr().err
