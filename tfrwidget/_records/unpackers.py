"""Decoders for the compression that Beam, Spark and tf.data add to TensorFlow's usual two."""

import copy
import sys
from collections.abc import Callable
from typing import Any, Self

from .._base.phrases import byte_size
from .._storage.source import Source, file_name
from .damage import Cause, Damage, NoRecordsError
from .members import INPUT_BYTES, OUTPUT_BYTES, Members, Report

_WINDOW_BYTES = 1 << 28
_LARGEST_SNAPPY_BLOCK = 1 << 30
Decompressor = tuple[Any, type[Exception]]


def bz2_decompressor() -> Decompressor:
    import bz2

    return bz2.BZ2Decompressor(), OSError


def xz_decompressor() -> Decompressor:
    import lzma

    return lzma.LZMADecompressor(memlimit=_WINDOW_BYTES + (1 << 20)), lzma.LZMAError


def zstd_decompressor() -> Decompressor:
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    options = {zstd.DecompressionParameter.window_log_max.value: _WINDOW_BYTES.bit_length() - 1}
    return zstd.ZstdDecompressor(options=options), zstd.ZstdError


class Unpacker(Members):
    """bz2, xz or zstd. Their states cannot be copied, so it resumes only between members."""

    def __init__(
        self,
        source: Source,
        report: Report,
        begins: Callable[[bytes], bool],
        magic: bytes,
        decompressor: Callable[[], Decompressor],
    ) -> None:
        self._decompressor = decompressor
        super().__init__(source, report, begins, magic)

    def copy(self) -> Self | None:
        return copy.copy(self) if self._state.eof else None

    def _begin_member(self) -> None:
        self._state, self._error = self._decompressor()
        self._member = self._fed_from = self.consumed
        self._given = 0

    def _unpack(self) -> bytes:
        data = b""
        if is_hungry := self._state.needs_input:
            data, self._fed_from = self._source.read(self.consumed, INPUT_BYTES), self.consumed
        try:
            piece: bytes = self._state.decompress(data, OUTPUT_BYTES)
        except self._error as error:
            return self._salvage(str(error))
        self.consumed += len(data) - (len(self._state.unused_data) if self._state.eof else 0)
        self._given += len(piece)
        if is_hungry and not data and not piece and not self._state.eof:
            self._cut()
        return piece

    def _salvage(self, error: str) -> bytes:
        """A failed call drops its output, so repeat the member, at last a byte at a time."""
        # lzma and zstd have one exception each, so only the message names this cause.
        if "memory" in error.lower() and not self._recovering:
            raise NoRecordsError(
                f"Unpacking {file_name(self._source.path)} needs over {byte_size(_WINDOW_BYTES)} "
                "of memory for its window. Unpack it with the tool that packed it."
            )
        state, position, skipped, lost = self._decompressor()[0], self._member, 0, bytearray()
        while not state.eof and len(lost) <= OUTPUT_BYTES:
            size = min(INPUT_BYTES, self._fed_from - position) if position < self._fed_from else 1
            data = self._source.read(position, size) if state.needs_input else b""
            if state.needs_input and not data:
                break
            try:
                piece = state.decompress(data, min(OUTPUT_BYTES, self._given - skipped) or 1)
            except self._error:
                break
            position += len(data)
            if skipped < self._given:
                skipped += len(piece)
            else:
                lost += piece
        self.consumed = max(position, self._member + 1)
        self._fault(Cause.CORRUPT_STREAM)
        self._skip_to_member()
        return bytes(lost)


def _snappy_sizes(head: bytes) -> tuple[int, int] | None:
    """A block's stored and unpacked size, if these bytes can be the start of one."""
    stored, unpacked = int.from_bytes(head[:4]), 0
    for place, byte in enumerate(head[4:9]):
        unpacked |= (byte & 127) << 7 * place
        if byte < 128:
            # Snappy's own bound on growth; and 3 bytes give at most 64.
            fits = place < stored <= 32 + unpacked + unpacked // 6 and unpacked <= 22 * stored
            return (stored, unpacked) if fits and unpacked <= _LARGEST_SNAPPY_BLOCK else None
    return None


def begins_snappy(head: bytes) -> bool:
    return _snappy_sizes(head) is not None


class SnappyBlocks:
    """TensorFlow's framing: a big-endian u32 size, then a raw Snappy block."""

    def __init__(self, source: Source, report: Report) -> None:
        self.consumed = 0
        self._source = source
        self._report = report

    def copy(self) -> Self:
        return copy.copy(self)

    def read(self) -> bytes:
        import pyarrow as pa

        piece = b""
        while not piece and (head := self._source.read(self.consumed, 9)):
            start, rest = self.consumed, self._source.stamp.size - self.consumed
            sizes = _snappy_sizes(head)
            if not sizes or 4 + sizes[0] > rest:
                is_cut = sizes or len(head) < 9
                self._report(
                    Damage(Cause.CUT_STREAM if is_cut else Cause.CORRUPT_STREAM, start, rest)
                )
                self.consumed += rest
                break
            block = self._source.read(start + 4, sizes[0])
            try:
                piece = pa.decompress(block, sizes[1], "snappy", asbytes=True)
            except OSError:
                self._report(Damage(Cause.CORRUPT_STREAM, start, 4 + sizes[0]))
            self.consumed += 4 + sizes[0]
        return piece
