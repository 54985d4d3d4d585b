"""Where `write` puts records: files, shards and URLs, whole or not at all."""

import errno
import gzip
import os
import resource
import signal
import uuid
import zlib

import fsspec
import pyarrow as pa
import pytest

import tfrwidget
from tests.support.files import example, frames
from tests.support.servers import NO_CLOUD, SECRET, Bucket, serving
from tfrwidget import TFRecordError
from tfrwidget._storage.staging import Disk, RemoteDisk


def numbered(count):
    return [{"n": n} for n in range(count)]


def contents(folder):
    system, name = fsspec.url_to_fs(str(folder))
    return {path.removeprefix(name): system.cat_file(path) for path in system.find(name)}


@pytest.fixture(params=["disk", "memory"])
def folder(request, tmp_path):
    return str(tmp_path / "out") if request.param == "disk" else f"memory://{uuid.uuid4().hex}"


def test_records_are_copied_byte_for_byte(path, dataset):
    payloads = [example({"n": 1}) + b"\x78\x01", b"no Example", example({"n": 2.5})]
    tfrwidget.write(path, dataset(payloads)[[2, 0, 1]])
    assert path.read_bytes() == frames([payloads[2], *payloads[:2]])
    assert len(tfrwidget.write(path, tfrwidget.open(path)[1:], overwrite=True)) == 2


@pytest.mark.filterwarnings("ignore::tfrwidget.DataLossWarning")
def test_a_damaged_record_is_not_given_a_valid_checksum(path, tmp_path):
    source = tmp_path / "in.tfrecord"
    source.write_bytes(frames([b"one", b"two", b"three"]).replace(b"two", b"twa"))
    ds = tfrwidget.open(source)
    with pytest.raises(TFRecordError, match=r"record 1 \(in.tfrecord, offset 19\) fails"):
        tfrwidget.write(path, ds)
    tfrwidget.write(path, (record for record in ds if record.intact))
    assert path.read_bytes() == frames([b"one", b"three"])


@pytest.mark.parametrize(
    ("name", "compression", "unpack"),
    [
        ("a.tfrecord.GZ", "auto", gzip.decompress),
        ("a.gz-00000-of-00002", "auto", gzip.decompress),
        ("a.zlib", "auto", zlib.decompress),
        ("a[1].tfrecord", "GZIP", gzip.decompress),
        ("a.gz", None, bytes),
    ],
)
def test_compression_goes_by_the_name_unless_given(tmp_path, name, compression, unpack):
    assert len(tfrwidget.write(tmp_path / name, [{"n": 1}], compression=compression)) == 1
    assert unpack((tmp_path / name).read_bytes()) == frames([{"n": 1}])


def test_a_bad_destination_is_refused_before_any_record_is_taken(path, tmp_path):
    path.write_bytes(b"old")
    records = iter([{"n": 1}])
    for where, error in [
        (path, FileExistsError),
        (tmp_path, IsADirectoryError),
        (f"{tmp_path}/new/", IsADirectoryError),
        (path / "a.tfrecord", OSError),
        (tmp_path / "a@0", ValueError),
        ("http://127.0.0.1:9/a.tfrecord", TFRecordError),
        (tmp_path / "a.zst", ValueError),
    ]:
        with pytest.raises(error):
            tfrwidget.write(where, records)
    assert next(records) and path.read_bytes() == b"old"


def test_an_interrupt_or_a_full_disk_leaves_the_old_file(path):
    def interrupted():
        yield from [{"a": bytes(1 << 20)}] * 3
        raise KeyboardInterrupt

    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt):
        tfrwidget.write(path, interrupted(), overwrite=True)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError) as caught:
            tfrwidget.write(path, [{"a": bytes(2000)}], overwrite=True)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert caught.value.errno == errno.EFBIG
    assert os.listdir(path.parent) == [path.name] and path.read_bytes() == b"old"


def test_overwriting_keeps_a_link_and_permissions(path, tmp_path):
    path.touch(0o600)
    (link := tmp_path / "link").symlink_to(path)
    tfrwidget.write(link, [{"n": 1}], overwrite=True)
    assert link.is_symlink() and path.read_bytes() == frames([{"n": 1}])
    assert path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["x.parquet", "x.PARQUET@4", "x@4.json", "x.csv.gz"])
def test_the_name_of_another_format_points_to_export(tmp_path, name):
    with pytest.raises(ValueError, match="export"):
        tfrwidget.write(tmp_path / name, numbered(1))
    assert not os.listdir(tmp_path)


@pytest.mark.parametrize("form", ["list", "generator", "table", "stream", "dataset", "subset"])
def test_shards_are_even_and_in_order(folder, dataset, form):
    rows = numbered(10_003)
    given = {
        "list": lambda: rows,
        "generator": lambda: iter(rows),
        "table": lambda: pa.Table.from_pylist(rows),
        "stream": lambda: pa.Table.from_pylist(rows).to_reader(3000),
        "dataset": lambda: dataset(rows),
        "subset": lambda: dataset(rows[::-1])[::-1],
    }[form]()
    written = tfrwidget.write(f"{folder}/new/deep/a[1].tfrecord@4", given)
    bounds = [0, 2501, 5002, 7503, 10_003]
    assert contents(folder) == {
        f"/new/deep/a[1].tfrecord-0000{n}-of-00004": frames(rows[bounds[n] : bounds[n + 1]])
        for n in range(4)
    }
    assert len(written.files) == 4 and written[-1].decode("n") == 10_002


@pytest.mark.parametrize("name", ["a@3.tfrecord.gz", "a.tfrecord.gz@3"])
def test_shards_open_by_the_name_that_wrote_them(tmp_path, name):
    files = tfrwidget.write(tmp_path / name, numbered(2)).files
    assert tfrwidget.open(tmp_path / name).files == files
    parts = [gzip.decompress(data) for _, data in sorted(contents(tmp_path).items())]
    assert parts == [frames([{"n": 0}]), frames([{"n": 1}]), b""]


def test_shards_replace_those_of_another_count(folder):
    old = tfrwidget.write(f"{folder}/a@3", numbered(9))
    tfrwidget.write(f"{folder}/ab@1", numbered(1))
    with pytest.raises(FileExistsError):
        tfrwidget.write(f"{folder}/a@2", old)
    assert len(tfrwidget.write(f"{folder}/a@2", old, overwrite=True)) == 9
    assert sorted(contents(folder)) == [
        "/a-00000-of-00002",
        "/a-00001-of-00002",
        "/ab-00000-of-00001",
    ]


@pytest.mark.parametrize("name", ["a@3", "a@2", "new/folder/b@3"])
@pytest.mark.parametrize("is_sized", [True, False])
def test_a_late_error_leaves_the_folder_as_it_was(folder, tmp_path, name, is_sized):
    tfrwidget.write(f"{folder}/a@3", numbered(3))
    before, rows = contents(folder), [*numbered(9000), {"n": None}]
    with pytest.raises(TFRecordError, match="record 9000"):
        tfrwidget.write(f"{folder}/{name}", rows if is_sized else iter(rows), overwrite=True)
    assert contents(folder) == before and not (tmp_path / "out/new").exists()


@pytest.mark.parametrize("name", ["a@2", "a@3"])
@pytest.mark.parametrize("failing", range(4))
def test_a_failed_rename_brings_the_old_shards_back(folder, monkeypatch, name, failing):
    tfrwidget.write(f"{folder}/a@2", numbered(2))
    kind = RemoteDisk if "://" in folder else Disk
    before, move, calls = contents(folder), kind.move, iter(range(99))

    def failing_once(*arguments):
        if next(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")
        move(*arguments)

    monkeypatch.setattr(kind, "move", failing_once)
    with pytest.raises(OSError, match="No space"):
        tfrwidget.write(f"{folder}/{name}", numbered(9), overwrite=True)
    assert contents(folder) == before


def test_a_long_write_shows_its_progress(path, monkeypatch, capsys):
    tfrwidget.write(path, numbered(5000))
    assert not capsys.readouterr().err
    monkeypatch.setattr("tfrwidget._base.job._QUIET_SECONDS", 0)
    tfrwidget.write(path, numbered(5000), overwrite=True)
    assert "4096/5000" in capsys.readouterr().err


def test_a_bucket_gets_shards_and_metadata_and_shows_no_key(tmp_path, dataset, monkeypatch):
    (tmp_path / "map.pbtxt").write_text(label_map := "item { id: 1 name: 'cat' }")
    for name, value in NO_CLOUD.items():
        monkeypatch.setenv(name, value)
    bucket = Bucket()
    monkeypatch.setenv("AWS_ENDPOINT_URL", bucket.endpoint)
    options = {"storage_options": bucket.options, "overwrite": True}
    with serving(bucket.server):
        tfrwidget.write("s3://bucket/out/a@3", numbered(3), **options)
        assert len(tfrwidget.write("s3://bucket/out/a@2", dataset(numbered(4)), **options)) == 4
        with pytest.raises(TFRecordError):
            tfrwidget.write("s3://bucket/out/a@2", [{"n": 1}, {"n": None}], **options)
        assert fsspec.filesystem("s3", **bucket.options).cat(
            "bucket/out", recursive=True, on_error="omit"
        ) == {
            "bucket/out/a-00000-of-00002": frames(numbered(2)),
            "bucket/out/a-00001-of-00002": frames(numbered(4)[2:]),
            "bucket/out/map.pbtxt": label_map.encode(),
        }
        bucket.is_refusing = True
        with pytest.raises(PermissionError, match="Could not write s3://bucket/out/b") as caught:
            tfrwidget.write("s3://bucket/out/b", numbered(1), **options)
    assert SECRET not in str(caught.value)
