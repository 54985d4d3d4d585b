"""What the bytes of an encoded picture show without decoding it: its format, size and damage."""

import re
import struct
from collections.abc import Iterator
from enum import Enum, auto

from zlib_ng import zlib_ng

from ..feature_type import Format
from .kind import Header

_SIGNATURES = re.compile(
    rb"(?P<jpeg>\xff\xd8\xff[\xc0-\xfe])|(?P<png>\x89PNG\r\n)|(?P<gif>GIF8[79]a)"
    rb"|(?P<webp>RIFF....WEBP)|(?P<tiff>II[*+]\0|MM\0[*+])|(?P<bmp>BM.{12}[\x0c(48l|]\0\0\0)",
    re.DOTALL,
)
_FORMATS = {name: Format(name) for name in _SIGNATURES.groupindex}
_JPEG_SEGMENT = struct.Struct(">BHBHHB")
_JPEG_MODES = {1: "L", 3: "RGB", 4: "CMYK"}
_START_OF_SCAN, _END_OF_JPEG = 0xDA, b"\xff\xd9"
_PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
_PNG_CHUNK = struct.Struct(">I4s")
_PNG_IHDR = struct.Struct(">IIBB")
_END_OF_IHDR = 33
_PNG_MODES = {0: "L", 2: "RGB", 4: "LA", 6: "RGBA"}


class Flaw(Enum):
    """What is wrong with a picture's structure."""

    CUT = auto()
    CHECKSUM = auto()
    MAYBE_CUT = auto()
    """Its end is not where it should be, but only decoding shows whether pixels are lost."""


def image_format(data: bytes) -> Format | None:
    """The format whose signature the bytes start with."""
    match = _SIGNATURES.match(data)
    return _FORMATS[match.lastgroup] if match and match.lastgroup else None


def quick_header(data: bytes) -> tuple[Header, int] | None:
    """Of a common JPEG or PNG, with the number of leading bytes that it depends on.

    The first bytes give what the whole would, or else None.
    """
    format = image_format(data)
    return _jpeg_header(data) if format is Format.JPEG else _png_header(data) if format else None


def _jpeg_header(data: bytes) -> tuple[Header, int] | None:
    """From the frame segment (T.81, B.2.2). A scan reads every header, and Pillow takes 50 µs."""
    position = 2
    while position + 10 <= len(data) and data[position] == 0xFF:
        marker, length, _, height, width, channels = _JPEG_SEGMENT.unpack_from(data, position + 1)
        if marker in (0xC0, 0xC1, 0xC2) and channels in _JPEG_MODES:
            shape = (height, width, min(channels, 3))
            return Header(Format.JPEG, "uint8", shape, _JPEG_MODES[channels]), position + 10
        position += 2 + length
    return None


def _png_header(data: bytes) -> tuple[Header, int] | None:
    """From the IHDR chunk. None for a palette or fewer than 8 bits, which take more reading."""
    if len(data) < _END_OF_IHDR or data[12:16] != b"IHDR" or not data.startswith(b"\x89PNG"):
        return None
    width, height, bits, colour = _PNG_IHDR.unpack_from(data, 16)
    if bits not in (8, 16) or not (mode := _PNG_MODES.get(colour)):
        return None
    shape, mode = (height, width, len(mode)), "I;16" if (bits, mode) == (16, "L") else mode
    return Header(Format.PNG, f"uint{bits}", shape, mode), _END_OF_IHDR


def flaw(data: bytes, format: str) -> Flaw | None:
    """What is wrong with a picture of this format, as far as its structure shows."""
    match format:
        case Format.JPEG:
            return None if data.endswith(_END_OF_JPEG) or _has_jpeg_end(data) else Flaw.CUT
        case Format.PNG:
            return _png_flaw(data)
        case Format.WEBP:
            return Flaw.CUT if int.from_bytes(data[4:8], "little") + 8 > len(data) else None
        case Format.BMP:
            return Flaw.MAYBE_CUT if int.from_bytes(data[2:6], "little") > len(data) else None
        case Format.GIF:
            return None if data.endswith(b"\0;") else Flaw.MAYBE_CUT
        case Format.TIFF if data.startswith((b"II*", b"MM\0*")):
            directory = int.from_bytes(data[4:8], "little" if data[:1] == b"I" else "big")
            return Flaw.CUT if directory >= len(data) else None
    return None


def without_png_extras(data: bytes) -> bytes:
    """A PNG with its critical chunks only. libpng merely warns of faults in the others."""
    if not data.startswith(_PNG_SIGNATURE):
        return data
    return b"".join([_PNG_SIGNATURE, *_critical_chunks(data)])


def _has_jpeg_end(data: bytes) -> bool:
    """The segments before the scan are hopped over, since a thumbnail there has an end marker."""
    position = 2
    while position + 4 <= len(data) and data[position] == 0xFF:
        if (marker := data[position + 1]) == _START_OF_SCAN:
            break
        position += 1 if marker == 0xFF else 2 + int.from_bytes(data[position + 2 : position + 4])
    return data.find(_END_OF_JPEG, position) >= 0


def _critical_chunks(data: bytes) -> Iterator[memoryview]:
    """Of a PNG, up to its end; the last may be cut."""
    position, name = len(_PNG_SIGNATURE), b""
    while position + _PNG_CHUNK.size <= len(data) and name != b"IEND":
        length, name = _PNG_CHUNK.unpack_from(data, position)
        if not name[:1].islower():
            yield memoryview(data)[position : position + length + 12]
        position += length + 12


def _png_flaw(data: bytes) -> Flaw | None:
    name = b""
    for chunk in _critical_chunks(data):
        length, name = _PNG_CHUNK.unpack_from(chunk)
        if len(chunk) < length + 12:
            return Flaw.CUT if name.isalpha() else Flaw.CHECKSUM
        if zlib_ng.crc32(chunk[4:-4]) != int.from_bytes(chunk[-4:]):
            return Flaw.CHECKSUM
    return None if name == b"IEND" else Flaw.CUT
