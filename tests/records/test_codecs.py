"""bz2, xz, zstd and TensorFlow's SNAPPY."""

import bz2
import lzma
import tracemalloc

import numpy as np
import pyarrow as pa
import pytest

import tfrwidget
from tests.support.damage import flipped, read
from tests.support.files import frames
from tfrwidget._storage.source import LocalSource


def zstd(data):
    return pa.compress(data, "zstd", asbytes=True)


def snappy(data):
    pieces = (data[at : at + 262_144] for at in range(0, len(data), 262_144))
    blocks = (pa.compress(piece, "snappy", asbytes=True) for piece in pieces)
    return b"".join(len(block).to_bytes(4) + block for block in blocks)


PACKERS = {
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zstd": zstd,
    "snappy": snappy,
}
each_codec = pytest.mark.parametrize("codec", PACKERS)


def payloads(count, size):
    rng = np.random.default_rng(0)
    return [bytes(rng.integers(0, 4, size, np.uint8)) for _ in range(count)]


def raws(dataset):
    return [record.raw for record in dataset]


@pytest.fixture
def bytes_read(monkeypatch):
    sizes, real = [], LocalSource.read
    monkeypatch.setattr(LocalSource, "read", lambda *a: sizes.append(len(data := real(*a))) or data)
    return sizes


@each_codec
@pytest.mark.parametrize("cuts", [[], [1001, 1001, 700_000]])
def test_a_codec_is_recognised_by_content(tmp_path, codec, cuts):
    records = payloads(1500, 1000)
    data = frames(records)
    members = (data[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))
    (tmp_path / "a").write_bytes(b"".join(map(PACKERS[codec], members)))
    dataset = tfrwidget.open(tmp_path / "a", compression=codec.upper())
    assert [dataset[n].raw for n in (1499, 3, 800)] == [records[n] for n in (1499, 3, 800)]
    assert raws(dataset) == records


def test_zstd_may_hold_skippable_frames(tmp_path):
    skippable = bytes.fromhex("502a4d18 04000000 01020304")
    data = b"".join(skippable + zstd(frames([payload])) for payload in (b"a", b"b"))
    assert [record.raw for record in read(tmp_path / "a", data)[0]] == [b"a", b"b"]


@each_codec
def test_an_empty_stream_has_no_records(tmp_path, codec):
    assert read(tmp_path / "a", PACKERS[codec](b"")) == ([], [])


@each_codec
def test_memory_does_not_follow_what_is_unpacked(tmp_path, codec):
    (tmp_path / "a").write_bytes(PACKERS[codec](frames([bytes(20_000)] * 2000)))
    dataset = tfrwidget.open(tmp_path / "a")
    tracemalloc.start()
    count = sum(1 for _ in dataset)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 2000 and peak < 15_000_000


@pytest.mark.parametrize("size", [700_000, 1_500_000, 3_000_000, 6_000_000])
def test_large_records_do_not_restart_the_stream_each_time(tmp_path, bytes_read, size):
    data = zstd(frames(payloads(1, size) * 16))
    (tmp_path / "a").write_bytes(data)
    assert tfrwidget.open(tmp_path / "a").profile().records == 16
    assert sum(bytes_read) < 5 * len(data)


@pytest.mark.parametrize("codec", ["zstd", "snappy"])
def test_a_jump_back_resumes_at_a_frame(tmp_path, bytes_read, codec):
    records = payloads(100, 5000)
    data = PACKERS[codec](frames(records)) * 40
    (tmp_path / "a").write_bytes(data)
    dataset = tfrwidget.open(tmp_path / "a")
    assert len(dataset) == 4000
    bytes_read.clear()
    assert dataset[3050].raw == records[50]
    assert sum(bytes_read) < len(data) / 4


@each_codec
def test_no_cut_or_flip_raises_or_loses_a_record_silently(tmp_path, codec):
    records, rng = payloads(60, 50), np.random.default_rng(1)
    first, second = (PACKERS[codec](frames(half)) for half in (records[:30], records[30:]))
    whole = first + second
    for at in rng.integers(len(first) + 1, len(whole), 20).tolist():
        for data in (whole[:at], flipped(whole, at)):
            found, messages = read(tmp_path / "a", data)
            intact = [record.raw for record in found if record.intact]
            assert intact[:30] == records[:30] and set(intact) <= set(records)
            assert messages or intact == records


@pytest.mark.parametrize("codec", ["bz2", "xz"])
def test_a_fault_in_a_trailer_loses_no_record(tmp_path, codec):
    records = payloads(400, 1000)
    member = PACKERS[codec](frames(records))
    found, [message] = read(tmp_path / "a", flipped(member, len(member) - 3) + member)
    assert [record.raw for record in found] == 2 * records
    assert f"{codec} data cannot be unpacked" in message


def test_a_window_over_the_limit_is_refused_not_called_damage(tmp_path):
    # No content size, a window of 2 GB (RFC 8878, 3.1.1.1.2), and one raw block.
    data = frames([b"a"])
    block = (len(data) << 3 | 1).to_bytes(3, "little") + data
    (tmp_path / "a").write_bytes(bytes.fromhex("28b52ffd 00 a8") + block)
    with pytest.raises(tfrwidget.TFRecordError, match="memory for its window"):
        tfrwidget.open(tmp_path / "a")


def test_snappy_as_tensorflow_writes_it(tmp_path, run_with_peers):
    records = [b"", *payloads(400, 1000), *payloads(1, 900_000), b"last"]
    (tmp_path / "plain").write_bytes(frames(records))
    run_with_peers(
        "import sys, tensorflow as tf\n"
        "records = tf.data.TFRecordDataset(sys.argv[1])\n"
        "tf.data.experimental.TFRecordWriter(sys.argv[2], 'SNAPPY').write(records)",
        tmp_path / "plain",
        tmp_path / "packed",
    )
    assert raws(tfrwidget.open(tmp_path / "packed", compression="SNAPPY")) == records
