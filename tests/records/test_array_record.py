"""ArrayRecord files, written by the makers' own package."""

import json
import multiprocessing
import pickle
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor

import fsspec
import numpy as np
import pytest

import tfrwidget
from tests.support.damage import flipped
from tests.support.files import example, write
from tests.support.numbered import numbered, numbers
from tests.support.widget import ask, reply_to, scan
from tfrwidget._base import limits
from tfrwidget._cli import main
from tfrwidget._records.damage import Cause

library = pytest.importorskip("array_record.python.array_record_module")
NOISE = np.random.default_rng(0).bytes(300_000)
PAYLOADS = [example({"n": n, "noise": NOISE[1000 * n :][:1000]}) for n in range(300)]


def written(path, payloads=PAYLOADS, options="group_size:1"):
    writer = library.ArrayRecordWriter(str(path), options)
    for payload in payloads:
        writer.write(example(payload) if isinstance(payload, dict) else payload)
    writer.close()
    return path


def read(source):
    """The records, and the causes of the damage found."""
    with warnings.catch_warnings(action="ignore", category=tfrwidget.DataLossWarning):
        dataset = tfrwidget.open(source)
        records = list(dataset)
        assert len(dataset) == len(records)
    return records, {damage.cause for shard in dataset._records.shards for damage in shard.damage}


@pytest.mark.parametrize(
    "options",
    [
        "",
        "group_size:1",
        "group_size:7,brotli",
        "group_size:64,snappy",
        "group_size:9,uncompressed",
        "group_size:50,transpose:false,pad_to_block_boundary:true",
    ],
)
def test_any_record_can_be_reached(tmp_path, options):
    dataset = tfrwidget.open(written(tmp_path / "no-telling-name", options=options))
    assert [dataset[n].raw for n in (299, 0, 150)] == [PAYLOADS[n] for n in (299, 0, 150)]
    assert [record.raw for record in dataset] == PAYLOADS
    assert len({record.offset for record in dataset}) == dataset.profile().records == 300
    assert numbers(pickle.loads(pickle.dumps(dataset[10::100]))) == [10, 110, 210]


def test_a_footer_may_span_many_blocks_and_payloads_may_be_empty(tmp_path):
    dataset = tfrwidget.open(
        written(tmp_path / "a", [b"", b"x"] * 9000, "group_size:1,uncompressed")
    )
    assert (len(dataset), dataset[-1].raw, dataset[-2].raw) == (18_000, b"x", b"")


def test_a_remote_file_is_counted_from_its_footer_and_read_by_range(tmp_path):
    payloads = [example({"n": n, "noise": NOISE}) for n in range(30)]
    memory, url = fsspec.filesystem("memory"), f"memory://{tmp_path.name}/a"
    memory.pipe(url, written(tmp_path / "a", payloads).read_bytes())
    dataset = tfrwidget.open(url)
    assert (len(dataset), dataset[17].raw) == (30, payloads[17])
    assert dataset._records.downloaded < 1_200_000
    assert [record.raw for record in dataset] == payloads
    memory.rm(url)


def test_a_bad_chunk_loses_only_its_own_records(tmp_path):
    path = written(tmp_path / "a.array_record", options="group_size:10")
    offset = tfrwidget.open(path)[120].offset
    path.write_bytes(flipped(path.read_bytes(), offset + 500))
    records, causes = read(path)
    assert causes == {Cause.BAD_CHUNK}
    assert [r.raw for r in records] == [*PAYLOADS[:120], *[b""] * 10, *PAYLOADS[130:]]
    assert [r.index for r in records if not r.intact] == list(range(120, 130))
    with warnings.catch_warnings(action="ignore", category=tfrwidget.DataLossWarning):
        [finding] = [f for f in tfrwidget.open(path).diagnose() if f.severity == "error"]
    assert (finding.code, list(finding.records)) == ("bad-chunk", list(range(120, 130)))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda data: data[:64],
        lambda data: data[:100_000],
        lambda data: data[: -(1 << 16)],
        lambda data: data[:-1],
        lambda data: data + data,
        lambda data: data[: 1 << 16] + data[2 << 16 :],
        lambda data: data[: -(1 << 16)] + bytes(1 << 16),
    ],
)
def test_a_file_without_its_index_is_an_error_finding(tmp_path, spoil):
    path = written(tmp_path / "a.array_record")
    path.write_bytes(spoil(path.read_bytes()))
    assert read(path) == ([], {Cause.MISSING_INDEX})
    with warnings.catch_warnings(action="ignore", category=tfrwidget.DataLossWarning):
        assert [(f.code, f.severity) for f in tfrwidget.open(path).diagnose()] == [
            ("missing-index", "error")
        ]


def test_no_flip_raises_or_alters_a_record_silently(tmp_path):
    payloads = [b"record %d" % n for n in range(12)]
    path = written(tmp_path / "a.array_record", payloads, "group_size:4")
    whole = path.read_bytes()
    for position in [*range(0, 600, 7), *range(1 << 16, (1 << 16) + 200, 5)]:
        path.write_bytes(flipped(whole, position))
        records, causes = read(path)
        assert all(record.raw == payloads[record.index] for record in records if record.intact)
        assert causes or [record.raw for record in records] == payloads


def test_a_file_may_be_empty(tmp_path):
    (tmp_path / "a.array_record").touch()
    for path in (tmp_path / "a.array_record", written(tmp_path / "b", [])):
        assert read(path) == ([], {Cause.EMPTY_FILE})


def test_a_chunk_over_the_limit_is_not_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RECORD_BYTES", 1000)
    records, causes = read(written(tmp_path / "a", [b"a", bytes(5000), b"c"]))
    assert ([r.raw for r in records], causes) == ([b"a", b"", b"c"], {Cause.OVERSIZED_RECORD})


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_forked_workers_read_after_their_parent_did(tmp_path):
    for shard in range(2):
        written(tmp_path / f"{shard}.array_record")
    dataset = tfrwidget.open(tmp_path)
    assert dataset[5].intact
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert dataset.where("n == 7", executor=pool).tolist() == [7, 307]


def test_a_folder_with_both_formats_counts_each_record_once(tmp_path):
    written(tmp_path / "d-train.array_record-00000-of-00001", numbered(0, 4))
    halves = [
        write(tmp_path / f"d-train.tfrecord-0000{n}-of-00002", numbered(2 * n, 2 * n + 2))
        for n in range(2)
    ]
    written(tmp_path / "d-test.array_record-00000-of-00001", numbered(4, 5))
    dataset = tfrwidget.open(tmp_path)
    assert (numbers(dataset), dataset.files[1:]) == ([4, 0, 1, 2, 3], list(map(str, halves)))
    halves[0].unlink()
    assert numbers(tfrwidget.open(tmp_path / "d-*")) == [4, 0, 1, 2, 3]


def test_namesakes_with_other_records_are_both_read(tmp_path):
    written(tmp_path / "a.array_record", numbered(0, 1))
    write(tmp_path / "a.tfrecord", numbered(1, 2))
    assert numbers(tfrwidget.open(tmp_path)) == [0, 1]


def test_sidecars_the_view_and_the_command_line(tmp_path, capsys):
    written(tmp_path / "d-train.array_record-00000-of-00001", [{"label": 1}, {"label": 0}])
    features = {"featuresDict": {"features": {"label": {"classLabel": {}}}}}
    (tmp_path / "features.json").write_text(json.dumps(features))
    (tmp_path / "label.labels.txt").write_text("cat\ndog\n")
    view = tfrwidget.TFRView(tmp_path)
    assert view.dataset.splits["train"].where("label == 'dog'").tolist() == [0]
    assert "ArrayRecord" in str(reply_to(view, "overview")["result"]["facts"])
    page = reply_to(view, "bytes", address=[0, 1], page=0)["result"]
    assert page["nodes"][0]["end"] == len(example({"label": 0}))
    assert (main(["count", str(tmp_path)]), capsys.readouterr().out) == (0, "2\n")


@pytest.mark.parametrize("compression", ["auto", None, "brotli", "snappy"])
def test_write_takes_the_format_from_the_name(tmp_path, compression):
    path = tmp_path / "d.array_record-00000-of-00001"
    assert len(tfrwidget.write(path, PAYLOADS, compression=compression)) == 300
    reader = library.ArrayRecordReader(str(path))
    assert reader.read_all() == PAYLOADS and "group_size:1," in reader.writer_options_string()


def test_shards_change_format_both_ways(tmp_path, dataset):
    source = dataset(numbered(0, 100))
    there = tfrwidget.write(tmp_path / "there/a.array_record@3", source)
    back = tfrwidget.write(tmp_path / "back/a.tfrecord@2", there)
    assert [r.raw for r in back] == [r.raw for r in there] == [r.raw for r in source]


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(tfrwidget.TFRecordError):
        tfrwidget.write(tmp_path / "a.array_record", [{"a": 1}, None])
    for name, compression in (("a.array_record", "gzip"), ("a.array_record.gz", "auto")):
        with pytest.raises(ValueError, match="ArrayRecord"):
            tfrwidget.write(tmp_path / name, [{"a": 1}], compression=compression)
    assert not list(tmp_path.iterdir())


def test_without_the_package_the_extra_is_named(tmp_path, monkeypatch):
    path = written(tmp_path / "a.array_record", numbered(0, 1))
    monkeypatch.setitem(sys.modules, "array_record.python", None)
    for call in (lambda: tfrwidget.open(path), lambda: tfrwidget.write(f"{path}-2", [b""])):
        with pytest.raises(ImportError, match=r"tfrwidget\[arrayrecord\]"):
            call()
    write(tmp_path / "a.tfrecord", numbered(0, 1))
    assert len(tfrwidget.open(tmp_path)) == 1


def test_the_view_shows_the_bytes_of_damage(tmp_path):
    whole = written(tmp_path / "a.array_record", numbered(0, 3)).read_bytes()
    (tmp_path / "a.array_record").write_bytes(flipped(whole, 110))
    (tmp_path / "b.array_record").write_bytes(whole[:1000])
    view = tfrwidget.TFRView(tmp_path)
    scan(view)
    places = [banner["place"] for banner in ask(view, "overview")["banners"]]
    pages = [ask(view, "bytes", place=place, page=0) for place in places]
    assert {page["nodes"][-1]["name"] for page in pages} == {"bad chunk", "missing index"}
