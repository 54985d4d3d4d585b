"""Compression formats, each as a decoder that yields a file's content piece by piece."""

import copy
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, Self

from zlib_ng import zlib_ng

from .._storage.source import Source
from . import unpackers
from .damage import Cause
from .members import INPUT_BYTES, OUTPUT_BYTES, Members, Report

_GZIP_MAGIC = b"\x1f\x8b\x08"


class Decoder(Protocol):
    """Unpacks one file from its start."""

    consumed: int
    """The stored bytes that it has used."""

    def read(self) -> bytes:
        """The next piece of content, or nothing at the end. Faults are reported, not raised."""

    def copy(self) -> Self | None:
        """A decoder that resumes from here, or None if this format cannot do so here."""


@dataclass(frozen=True)
class Codec:
    """A compression format: how its files begin, and how to unpack them."""

    name: str
    begins: Callable[[bytes], bool]
    decoder: Callable[[Source, Report], Decoder]


class _Inflater(Members):
    """Deflate in gzip or zlib wrapping."""

    def __init__(self, source: Source, report: Report, *, gzip: bool) -> None:
        self._gzip = gzip
        magic = _GZIP_MAGIC if gzip else b""
        super().__init__(source, report, _begins_gzip if gzip else _begins_zlib, magic)

    def copy(self) -> Self:
        twin: Self = copy.copy(self)
        twin._state = self._state.copy()
        twin._input = b""
        return twin

    def _begin_member(self) -> None:
        self._state = zlib_ng.decompressobj(31 if self._gzip else 15)
        self._input = b""

    def _unpack(self) -> bytes:
        data = self._input or self._source.read(self.consumed, INPUT_BYTES)
        before = self._state.copy()
        try:
            piece: bytes = self._state.decompress(data, OUTPUT_BYTES)
        except zlib_ng.error as error:
            return self._salvage(before, data, str(error))
        self._input = self._state.unused_data if self._state.eof else self._state.unconsumed_tail
        self.consumed += len(data) - len(self._input)
        if not data and not piece and not self._state.eof:
            self._cut()
        return piece

    def _salvage(self, state: Any, data: bytes, error: str) -> bytes:
        """A failed call drops all its output, so repeat it a byte at a time, up to the fault."""
        pieces = []
        for position in range(len(data)):
            try:
                pieces.append(state.decompress(data[position : position + 1]))
            except zlib_ng.error:
                break
            self.consumed += 1
        # zlib gives both faults the same code, so only its message tells them apart.
        in_trailer = "data check" in error or "length check" in error
        self._fault(Cause.STREAM_CHECKSUM if in_trailer else Cause.CORRUPT_STREAM)
        self._skip_to_member()
        return b"".join(pieces)


def _begins_gzip(head: bytes) -> bool:
    return head.startswith(_GZIP_MAGIC)


def _begins_zlib(head: bytes) -> bool:
    # RFC 1950, 2.2: method 8, a window of at most 32 kB, and two bytes that divide by 31.
    return len(head) > 1 and head[0] & 0x8F == 8 and int.from_bytes(head[:2]) % 31 == 0


def _unpacked(
    name: str, start: bytes, magic: bytes, decompressor: Callable[[], unpackers.Decompressor]
) -> Codec:
    def begins(head: bytes) -> bool:
        return bool(re.match(start, head))

    decoder = partial(unpackers.Unpacker, begins=begins, magic=magic, decompressor=decompressor)
    return Codec(name, begins, decoder)


CODECS = {
    codec.name: codec
    for codec in (
        Codec("gzip", _begins_gzip, partial(_Inflater, gzip=True)),
        Codec("zlib", _begins_zlib, partial(_Inflater, gzip=False)),
        _unpacked("bz2", rb"BZh[1-9]", b"BZh", unpackers.bz2_decompressor),
        _unpacked("xz", rb"\xfd7zXZ\0", b"\xfd7zXZ\0", unpackers.xz_decompressor),
        # The second form is a skippable frame (RFC 8878, 3.1.2), with which pzstd begins.
        _unpacked(
            "zstd",
            rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
            b"\x28\xb5\x2f\xfd",
            unpackers.zstd_decompressor,
        ),
        Codec("snappy", unpackers.begins_snappy, unpackers.SnappyBlocks),
    )
}
