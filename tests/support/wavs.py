"""WAV files with the chunks and headers that recorders and converters write."""

import struct

import numpy as np

from tests.support.files import wav


def _chunk(name, body):
    return name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)


def _riff(*chunks):
    return _chunk(b"RIFF", b"WAVE" + b"".join(chunks))


def _format(extra=b"", second_bytes=32000):
    return _chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 16000, second_bytes, 2, 16) + extra)


_SAMPLES = np.arange(-400, 400, dtype="<i2").tobytes()
_DATA, _LIST = _chunk(b"data", _SAMPLES), _chunk(b"LIST", b"INFOISFT\2\0\0\0a\0")

ACCEPTED = {
    "bare": _riff(_format(), _DATA),
    "stereo": wav(0, channels=2),
    "LIST before data": _riff(_format(), _LIST, _DATA),
    "LIST last": _riff(_format(), _DATA, _LIST),
    "LIST cut": _riff(_format(), _DATA, _LIST)[:-4],
    "JUNK first": _riff(_chunk(b"JUNK", bytes(28)), _format(), _DATA),
    "bext first": _riff(_chunk(b"bext", bytes(602)), _format(), _DATA),
    "JUNK before data": _riff(_format(), _chunk(b"JUNK", bytes(28)), _DATA),
    "fact": _riff(_format(), _chunk(b"fact", struct.pack("<I", 800)), _DATA),
    "18-byte fmt": _riff(_format(bytes(2)), _DATA),
    "no samples": _riff(_format(), _chunk(b"data", b"")),
}
REFUSED = {
    "8 bits": wav(0, subtype="PCM_U8"),
    "24 bits": wav(0, subtype="PCM_24"),
    "floats": wav(0, subtype="FLOAT"),
    "mu-law": wav(0, subtype="ULAW"),
    "40-byte fmt": _riff(_format(bytes(24)), _DATA),
    "wrong byte rate": _riff(_format(second_bytes=16000), _DATA),
    "LIST first": _riff(_LIST, _format(), _DATA),
    "odd chunk before data": _riff(_format(), _chunk(b"LIST", b"INFOa"), _DATA),
    "odd chunk last": _riff(_format(), _DATA, _chunk(b"id3 ", b"ID3")),
    "stray bytes": _riff(_format(), _DATA) + bytes(3),
    "half a sample": _riff(_format(), _chunk(b"data", _SAMPLES + b"\1")),
    "two data chunks": _riff(_format(), _DATA, _DATA),
    "piped by FFmpeg": _riff(_format(), b"data\xff\xff\xff\xff" + _SAMPLES),
    "piped by SoX": _riff(_format(), b"data\x00\xf0\xff\x7f" + _SAMPLES),
    "cut": _riff(_format(), _LIST, _DATA)[:-100],
}
