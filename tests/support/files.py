"""Test files, encoded here byte by byte so that no test trusts the code that it checks."""

import io
import struct

import numpy as np
import soundfile
from crc32c import crc32c
from PIL import Image


def varint(number):
    number &= (1 << 64) - 1
    out = bytearray()
    while number > 127:
        out.append(number & 127 | 128)
        number >>= 7
    return bytes([*out, number])


def field(number, body):
    return varint(number << 3 | 2) + varint(len(body)) + body


def feature(values):
    """None has no kind. An empty list is int64, unless it is an array of another type."""
    if values is None:
        return b""
    if isinstance(values, bytes | str):
        values = [values]
    if isinstance(values, list) and values and isinstance(values[0], bytes | str):
        return field(1, b"".join(field(1, v.encode() if isinstance(v, str) else v) for v in values))
    array = np.ravel(values) if not isinstance(values, list) or values else np.empty(0, int)
    if array.dtype == object:
        return field(1, b"".join(field(1, v) for v in array))
    is_float = array.dtype.kind == "f"
    packed = array.astype("<f4").tobytes() if is_float else b"".join(map(varint, array.tolist()))
    return field(2 if is_float else 3, field(1, packed) if packed else b"")


def entry(name, body):
    return field(1, field(1, name.encode()) + field(2, body))


def example(features=None, lists=None):
    payload = field(1, b"".join(entry(n, feature(v)) for n, v in (features or {}).items()))
    if lists is not None:
        steps = {n: b"".join(field(1, feature(step)) for step in v) for n, v in lists.items()}
        payload += field(2, b"".join(entry(name, body) for name, body in steps.items()))
    return payload


def _checksum(data):
    crc = crc32c(data)
    return struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


def frame(record):
    """A dict is the features of an Example; bytes are the payload itself."""
    payload = example(record) if isinstance(record, dict) else record
    length = struct.pack("<Q", len(payload))
    return length + _checksum(length) + payload + _checksum(payload)


def frames(records):
    return b"".join(map(frame, records))


def write(path, records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(frames(records))
    return path


def picture(height, width, channels=3, seed=0):
    """Smooth, like a photograph."""
    rng = np.random.default_rng(seed)
    bands = [
        Image.fromarray(rng.integers(0, 256, (5, 6), np.uint8)).resize((width, height), 3)
        for _ in range(channels)
    ]
    return np.dstack(bands) if channels > 1 else np.asarray(bands[0])


def encoded(pixels, format="PNG", **options):
    file = io.BytesIO()
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(
        file, format, **options
    )
    return file.getvalue()


def wav(seed, channels=1, rate=16000, subtype="PCM_16"):
    samples = np.random.default_rng(seed).normal(0, 0.1, (400, channels))
    soundfile.write(file := io.BytesIO(), samples, rate, subtype, format="WAV")
    return file.getvalue()
