"""Cut, changed and foreign files."""

import gzip
import io
import struct
import tarfile
import tracemalloc
import zipfile
import zlib

import numpy as np
import pytest

import tfrwidget
from tests.support.damage import flipped, read
from tests.support.files import _checksum, frame, frames, write

PAYLOADS = [b"record %02d" % number + b"." * 15 for number in range(10)]  # 40 bytes a frame.
WHOLE = frames(PAYLOADS)


@pytest.mark.parametrize(
    ("data", "kept", "says"),
    [
        (WHOLE[:-9], range(9), "ends inside the record at offset 360"),
        (WHOLE[:285], range(7), "inside a record's header, at offset 280"),
        (WHOLE[:80] + bytes(120) + WHOLE[200:], [0, 1, *range(5, 10)], "120 B at offset 80"),
        (flipped(WHOLE, 2), range(1, 10), "40 B at offset 0"),
        (WHOLE[:140] + WHOLE, [0, 1, 2, *range(10)], "cut short at offset 120"),
        (WHOLE[:135] + WHOLE[138:], [0, 1, 2, *range(4, 10)], "cut short at offset 120"),
        (WHOLE + bytes(5000), range(10), "at offset 400"),
        (gzip.compress(WHOLE)[:-8], range(10), "without a trailer"),
        (flipped(gzip.compress(WHOLE), -6 + len(gzip.compress(WHOLE))), range(10), "gzip checksum"),
        (gzip.compress(WHOLE) + b"junk", range(10), "4 B that are not gzip data"),
        (gzip.compress(WHOLE)[:10], [], "is cut"),
    ],
)
def test_damage_is_placed_and_the_rest_is_served(tmp_path, data, kept, says):
    records, messages = read(tmp_path / "hurt.rec", data)
    assert [record.raw for record in records] == [PAYLOADS[number] for number in kept]
    assert len(messages) == 1
    assert messages[0].startswith("hurt.rec ") and says in messages[0]


def test_a_wrong_payload_checksum_keeps_its_number(tmp_path):
    records, [message] = read(tmp_path / "a", flipped(WHOLE, 100))
    assert [record.intact for record in records] == [number != 2 for number in range(10)]
    assert "offset 80" in message and "corrupted record at 92" in message


def test_reading_resumes_at_the_member_after_a_corrupt_one(tmp_path):
    first = gzip.compress(WHOLE)
    records, [message] = read(tmp_path / "a", first[:10] + b"\xff" * 9 + first[19:] + first)
    assert [record.raw for record in records] == PAYLOADS
    assert "cannot be unpacked" in message


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("pack", [bytes, gzip.compress, zlib.compress])
def test_no_cut_or_flip_raises_or_alters_a_record_silently(tmp_path, seed, pack):
    rng = np.random.default_rng(seed)
    sizes = (
        rng.choice([0, 5, 90, 20_000, 200_000], 6) if seed % 3 == 0 else rng.integers(0, 60, 150)
    )
    payloads = [bytes(rng.integers(0, 4, size, np.uint8)) for size in sizes]
    whole = pack(frames(payloads))
    starts = np.cumsum([0, *(len(payload) + 16 for payload in payloads)])
    for trial in range(24):
        at = int(rng.integers(len(whole)) if trial % 4 else rng.choice(starts) % len(whole))
        is_cut = trial % 3 == 0
        data = whole[: max(at, 12)] if is_cut else flipped(whole, at, 1 << int(rng.integers(8)))
        try:
            records, messages = read(tmp_path / "a", data)
        except tfrwidget.TFRecordError:
            assert pack is not bytes and at < 400  # The stream gave no valid header.
            continue
        intact = [record.raw for record in records if record.intact]
        remaining = iter(payloads)
        assert all(payload in remaining for payload in intact)
        is_clean_cut = is_cut and pack is bytes and len(data) in starts
        assert messages or intact == payloads or is_clean_cut
        if pack is bytes:
            lost = len(payloads) - np.count_nonzero(starts[1:] <= len(data)) if is_cut else 1
            assert len(intact) == len(payloads) - lost


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_huge_length_allocates_nothing(tmp_path, pack):
    length = struct.pack("<Q", 1 << 60)
    tracemalloc.start()
    records, [message] = read(
        tmp_path / "a", pack(frame(b"a") + length + _checksum(length) + WHOLE)
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [record.raw for record in records] == [b"a", *PAYLOADS]
    assert "offset 17" in message and peak < 5_000_000


def archive(kind):
    file = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(file, "w") as zipped:
            zipped.writestr("a.tfrecord", WHOLE)
    else:
        with tarfile.open(fileobj=file, mode=kind) as tarred:
            member = tarfile.TarInfo("a.tfrecord")
            member.size = len(WHOLE)
            tarred.addfile(member, io.BytesIO(WHOLE))
    return file.getvalue()


@pytest.mark.parametrize(
    ("data", "name"),
    [
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\n", "Git LFS pointer"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", "web page"),
        (archive("zip"), "zip archive"),
        (archive("w"), "tar archive"),
        (archive("w:gz"), "tar archive in gzip"),
        (b"\x93NUMPY\x01\x00" + bytes(100), "NumPy"),
        (b"PAR1" + bytes(100), "Parquet"),
        (gzip.compress(bytes.fromhex("83af70d10d884a3f") + bytes(56)), "ArrayRecord file in gzip"),
        (bytes(3000), "has zeros"),
        (b"label,path\n1,a.jpg\n", "is text"),
        (bytes(range(256)), "no valid record header"),
        (b"\x03\x00", "only 2 bytes"),
    ],
)
def test_foreign_files_are_refused_by_name(tmp_path, data, name):
    (tmp_path / "a.tfrecord").write_bytes(data)
    with pytest.raises(tfrwidget.TFRecordError, match=name):
        tfrwidget.open(tmp_path / "a.tfrecord")


@pytest.mark.parametrize("data", [b"", gzip.compress(b""), zlib.compress(b"")])
def test_an_empty_file_has_no_records(tmp_path, data):
    assert read(tmp_path / "a", data) == ([], [])


@pytest.mark.parametrize("shards", [2, 20])
def test_a_stray_file_among_shards_is_left_out(tmp_path, shards):
    for shard in range(shards):
        write(tmp_path / f"part-{shard:05}-of-{shards:05}", PAYLOADS)
    np.save(tmp_path / "mean.npy", np.zeros(3))
    dataset = tfrwidget.open(tmp_path)
    with pytest.warns(tfrwidget.DataLossWarning, match=r"mean\.npy is a NumPy"):
        assert len(dataset) == 10 * shards
    assert len(dataset.files) == shards
