"""Input past each limit is refused soon and in 2 GB, and the records around it stay usable."""

import gzip
import json
import os
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest

from tests.conftest import ROOT
from tests.support.files import _checksum, encoded, field, frame, picture, varint, write
from tfrwidget._base import limits
from tfrwidget._protos.tensor import serialize_tensor

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

# Of CPU time for one call. It catches a hang, and is no measure of speed.
LONGEST_SECONDS = 30
# The real limit takes most of a minute to reach in every way; FULL_LIMITS=1 does that.
KEYS = limits.DISTINCT_KEYS if os.environ.get("FULL_LIMITS") else 200
ZEROS = bytes(10_000_000)


def capped(path, filter_text="n == 0"):
    """What the capped process was told, once it is checked that the other records were served."""
    done = subprocess.run(
        [sys.executable, "-m", "tests.support.capped", path, str(KEYS)],
        input=filter_text,
        capture_output=True,
        text=True,
        cwd=ROOT,
        # Each thread of a pool reserves address space, which the cap counts.
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
    )
    assert done.returncode == 0, done.stderr[-3000:]
    said, seconds = json.loads(done.stdout).values()
    assert "failed here" not in done.stdout and max(seconds.values()) < LONGEST_SECONDS
    assert said["neighbours"][0] == [0, 2] and said["profile"][0] == 2
    assert said["where again"][0] == [2] and said["export some"][0] == 3
    assert [row[0]["text"] for row in said["rows"][0][::2]] == ["0", "2"]
    return {name: str(outcome) for name, outcome in said.items()}


def around(tmp_path, usual, extreme):
    records = [{"n": n, "x": extreme if n == 1 else usual} for n in range(3)]
    return write(tmp_path / "data.tfrecord", records)


def assert_value_is_refused(path, words):
    said = capped(path)
    for name in ("decode", "rows", "record"):
        assert words in said[name], name
    return said


@pytest.mark.parametrize("is_packed", [False, True], ids=["plain", "gzip"])
def test_record_size(tmp_path, is_packed):
    size = limits.RECORD_BYTES + len(ZEROS) if is_packed else 3 * limits.RECORD_BYTES
    length = struct.pack("<Q", size)
    before = frame({"n": 0, "x": 0}) + length + _checksum(length)
    after = bytes(4) + frame({"n": 2, "x": 0})
    with open(tmp_path / "data.tfrecord", "wb") as file:
        if is_packed:
            file.write(gzip.compress(before) + gzip.compress(ZEROS) * (size // len(ZEROS)))
        else:
            file.write(before)
            file.seek(size, os.SEEK_CUR)
        file.write(gzip.compress(after) if is_packed else after)
    said = capped(tmp_path / "data.tfrecord")
    assert said["iterate"].startswith("[[True, False, True]")
    for name in ("iterate", "diagnose", "overview"):
        assert "over the limit of 1.0 GB" in said[name], name


def test_a_value_that_inflates_too_far(tmp_path):
    packer = zlib.compressobj()
    start, run = (packer.compress(ZEROS) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    tensor = {"shape": {"dimensions": ["-1"]}, "dtype": "uint8", "encoding": "zlib"}
    declared = {"featuresDict": {"features": {"x": {"tensor": tensor}}}}
    (tmp_path / "features.json").write_text(json.dumps(declared))
    path = around(tmp_path, zlib.compress(bytes(9)), start + run * 400)
    said = assert_value_is_refused(path, "over the limit of 1.0 GB for one value")
    assert "over the limit" in said["statistics"] and said["decoded"] == "[[3, 2, 1]]"


def zeros_tensor(*shape):
    """A serialized float32 tensor with no values is all zeros."""
    return b"\x08\x01" + field(2, b"".join(field(2, b"\x08" + varint(size)) for size in shape))


@pytest.mark.parametrize(
    ("extreme", "words"),
    [
        (zeros_tensor(1 << 30, 1 << 30), "over the limit of 1.0 GB for one value"),
        ([zeros_tensor(100_000_000)] * 50, "over the limit of 8.0 GB together"),
    ],
    ids=["one tensor", "many tensors"],
)
def test_tensors_that_claim_too_much(tmp_path, extreme, words):
    path = around(tmp_path, serialize_tensor(np.ones(9, "f4")), extreme)
    assert words in assert_value_is_refused(path, words)["statistics"]


def test_values_within_the_limits_but_beyond_the_memory(tmp_path):
    path = around(tmp_path, serialize_tensor(np.ones(9, "f4")), [zeros_tensor(240_000_000)] * 3)
    assert "not enough memory" in capped(path)["decode"]


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
def test_pixels(tmp_path, kind):
    usual = encoded(picture(24, 40), kind)
    if kind == "JPEG":
        extreme = usual.replace(struct.pack(">HH", 24, 40), struct.pack(">HH", 13_100, 13_100))
    else:
        header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + usual[24:29]
        extreme = usual[:12] + header + struct.pack(">I", zlib.crc32(header)) + usual[33:]
    said = assert_value_is_refused(around(tmp_path, usual, extreme), "170,000,000 pixels")
    assert "170,000,000 pixels" in said["statistics"]


def test_protobuf_depth(tmp_path):
    nested = usual = b"\x08\x01\x10\x02"
    for _ in range(20_000):
        nested = field(3, nested)
    said = capped(around(tmp_path, usual, nested))
    assert f"to a depth of {limits.PROTOBUF_DEPTH}" in said["tree"]


def test_distinct_keys(tmp_path):
    many = {f"key {number}": number for number in range(3 * KEYS)}
    records = [{"n": n, "x": 0} | (many if n == 1 else {}) for n in range(3)]
    said = capped(write(tmp_path / "data.tfrecord", records))
    for name in ("profile", "export"):
        assert f"{KEYS:,} distinct keys" in said[name], name
    assert "'hasMoreKeys': True" in said["overview"]


def test_filter_length(tmp_path):
    said = capped(around(tmp_path, 0, 0), "n == 1 or " * 1_000_000 + "n == 2")
    for name in ("where", "list"):
        assert f"{limits.FILTER_CHARACTERS:,} characters" in said[name], name
