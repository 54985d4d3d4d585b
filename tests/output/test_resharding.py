"""Shards of a dataset that has not been counted, whose frames are checked and then copied."""

import gzip
import random
import warnings

import pytest

import tfrwidget
from tests.support.damage import flipped
from tests.support.files import frame, frames
from tfrwidget._output import resharding
from tfrwidget._records import framing


def sources(folder, rng):
    """Plain, gzipped and empty files, with stray bytes, and payloads that hold frames."""
    folder.mkdir()
    for number in range(4):
        sizes = [rng.choice([0, 5, 300]) for _ in range(rng.choice([0, 1, 200]))]
        parts = [frame(rng.choice([bytes, frame])(rng.randbytes(size))) for size in sizes]
        if len(parts) > 1:
            parts.insert(rng.randrange(1, len(parts)), rng.randbytes(rng.choice([0, 40])))
        data = frame(b"first") + b"".join(parts)
        (folder / f"{number}.tfrecord").write_bytes(rng.choice([bytes, gzip.compress])(data))
    (folder / "2b.tfrecord").touch()
    return folder


@pytest.mark.parametrize("seed", range(12))
def test_shards_hold_what_reading_gives(tmp_path, monkeypatch, seed):
    rng = random.Random(seed)
    monkeypatch.setattr(resharding, "_STRETCH_BYTES", rng.choice([100, 5000, 10**6]))
    monkeypatch.setattr(resharding, "copied", None)
    folder, shards = sources(tmp_path / "in", rng), rng.choice([2, 7, 50])
    with warnings.catch_warnings(record=True, action="always") as on_reading:
        wanted = [record.raw for record in tfrwidget.open(folder)]
    with warnings.catch_warnings(record=True, action="always") as on_writing:
        name = rng.choice(["a.tfrecord", "a.tfrecord.gz"])
        written = tfrwidget.write(tmp_path / f"out/{name}@{shards}", tfrwidget.open(folder))
    assert [record.raw for record in written] == wanted
    counts = [sum(record.file == file for record in written) for file in written.files]
    assert len(counts) == shards and max(counts) - min(counts) <= 1
    assert {str(w.message) for w in on_writing} == {str(w.message) for w in on_reading}


@pytest.mark.parametrize("size", [10, 20_000])
def test_a_record_that_fails_its_checksum_is_named(tmp_path, size):
    records = [{"v": bytes(size)}] * 100
    data = frames(records)
    (path := tmp_path / "in.tfrecord").write_bytes(flipped(data, len(data) - 6))
    with pytest.raises(tfrwidget.TFRecordError, match=r"record 99 \(in.tfrecord.* checksum"):
        tfrwidget.write(tmp_path / "out/a@3", tfrwidget.open(path))
    assert list(tmp_path.iterdir()) == [path]


def test_each_payload_is_verified_once(tmp_path, dataset, monkeypatch):
    source, verify, counts = dataset([{"n": n} for n in range(9000)]), framing.verify_payloads, []
    monkeypatch.setattr(
        framing, "verify_payloads", lambda *a: counts.append(len(a[1]) - 1) or verify(*a)
    )
    payloads, count = resharding.counted_copy(source._records)
    assert sum(counts) == count == sum(map(len, payloads)) == sum(counts) == 9000


def test_a_source_that_changes_after_it_was_checked_is_refused(dataset):
    source = dataset([{"n": n} for n in range(9000)])
    payloads, _ = resharding.counted_copy(source._records)
    with open(source.files[0], "ab") as file:
        file.write(frame(b""))
    with pytest.raises(tfrwidget.TFRecordError, match="has grown"):
        list(payloads)
