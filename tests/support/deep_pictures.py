"""PNG and TIFF files with 16 bits a sample, which Pillow cannot write in colour."""

import struct
import zlib

import numpy as np

# The first row and column of each pass of Adam7, and its steps.
_PASSES = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2)]
_PASSES += [(1, 0, 2, 1)]


def samples16(channels, seed=0):
    return np.random.default_rng(seed).integers(0, 1 << 16, (11, 9, channels), np.uint16)


def _chunk(name, body):
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))


def png16(samples, interlaced=False):
    """Each row is filtered against the pixel to its left, so the size of a pixel matters."""
    height, width, channels = samples.shape
    rows = b""
    for top, left, down, across in _PASSES if interlaced else [(0, 0, 1, 1)]:
        for row in samples[top::down, left::across].astype(">u2", order="C"):
            octets = row.view(np.uint8)
            rows += b"\1" + np.diff(octets, axis=0, prepend=octets[:1] * 0).tobytes()
    colour = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    header = struct.pack(">IIBBBBB", width, height, 16, colour, 0, 0, interlaced)
    chunks = [(b"IHDR", header), (b"IDAT", zlib.compress(rows)), (b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(_chunk(*chunk) for chunk in chunks)


def tiff16(samples, order="<", deflated=False, planar=False):
    height, width, channels = samples.shape
    strip = samples.astype(f"{order}u2").tobytes()
    strip = zlib.compress(strip) if deflated else strip
    tags = {256: width, 257: height, 258: 16, 259: 8 if deflated else 1, 262: 2, 273: 8}
    tags |= {277: channels, 278: height, 279: len(strip), 284: 2 if planar else 1}
    tags |= {338: 2} if channels == 4 else {}
    strip += bytes(len(strip) % 2)
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(strip))
    entries = b"".join(struct.pack(f"{order}HHIH2x", tag, 3, 1, n) for tag, n in tags.items())
    return start + strip + struct.pack(f"{order}H", len(tags)) + entries + bytes(4)
