"""Reads a TFRecord file: frames that lie end to end, plain or inside a compressed stream."""

from collections.abc import Iterator, Sequence
from copy import copy
from functools import cached_property
from itertools import takewhile
from typing import Any, Self

import numpy as np
from crc32c import crc32c

from .._base import limits
from .._storage.source import Source
from . import framing
from .block import Block, RawRecord, repeated_path
from .codecs import CODECS
from .damage import GAP_CAUSES, STREAM_CAUSES, Cause, Damage
from .excerpt import Checksum, Excerpt, FieldKind, FrameField, stored_excerpt
from .file_state import SharedFileState
from .formats import UNCOMPRESSED, FileFormat, RecordReader, Share
from .framing import FOOTER, FRAMING, HEADER
from .index import Frames, OffsetIndex
from .seeking import END, Seeker
from .stream import DecodedStream, PlainStream, Stream

_FIRST_STEP = 128 << 10
_LARGEST_STEP = 1 << 20
_LOCAL_HOPS = 64
_REMOTE_HOPS = 4
_LENGTH_BYTES = 8


class TFRecordReader(RecordReader):
    """A TFRecord has no index, so this builds one as far as records are asked for."""

    format = FileFormat.TFRECORD

    def __init__(self, source: Source, file_state: SharedFileState, compression: str) -> None:
        super().__init__(source, file_state, compression)
        self.index = OffsetIndex()
        self._gaps_reported = 0

    def __getstate__(self) -> dict[str, Any]:
        # Decoder states cannot be pickled; the offsets can, and spare a worker the indexing.
        return {name: value for name, value in vars(self).items() if name != "stream"}

    @cached_property
    def stream(self) -> Stream:
        if self.compression == UNCOMPRESSED:
            return PlainStream(self.source)
        return DecodedStream(self.source, CODECS[self.compression], self.file_state.budget)

    @property
    def count(self) -> int:
        return self.index.state.records

    @property
    def complete(self) -> bool:
        return self.index.state.complete

    @property
    def covered(self) -> int:
        return self.stream.stored_offset(self.index.state.offset)

    def advance(self) -> None:
        size = min(_LARGEST_STEP, max(_FIRST_STEP, self.index.state.offset))
        self._index_more(size, self._hops)

    @property
    def _hops(self) -> int:
        return _REMOTE_HOPS if self.source.is_remote else _LOCAL_HOPS

    def uncounted_ranges(self, size: int) -> list[range]:
        end = 0 if self.complete else self.source.stamp.size
        return [range(at, at + size) for at in range(self.index.state.offset, end, size)]

    def count_range(self, offsets: range) -> OffsetIndex:
        return OffsetIndex.of_range(self.stream, offsets.start, offsets.stop, self._hops)

    def join(self, counted: OffsetIndex) -> bool:
        is_joined = self.index.join(self.stream, counted)
        self._report_gaps()
        return is_joined

    def narrowed(self, ordinals: range) -> Self:
        twin = copy(self)
        twin.index = self.index.narrowed(ordinals)
        return twin

    def read(self, ordinal: int, count: int, size: int) -> Block | None:
        if self.compression != UNCOMPRESSED:  # A decoder may answer from memory.
            self.source.check()
        place, shared = (self.source.path, ordinal), self.file_state
        if shared.huge_block and shared.huge_block[0] == place:
            self.source.check()
            return shared.huge_block[1]
        frames = shared.huge_block = None
        while ordinal >= self.count and not self.complete:
            if ordinal > self.count:
                self.advance()
            else:
                # Index and read in one pass, so that a scan unpacks and walks the file once.
                wanted = max(_FIRST_STEP, (count + 1) * self.index.state.frame_bytes)
                frames = self._index_more(min(size, wanted), 0)
        if ordinal >= self.count:
            return None
        frames = frames or self.index.frames(self.stream, ordinal, count, size)
        block = self._verified(frames, count)
        if frames.footer:
            shared.huge_block = place, block
        return block

    def runs(self, share: Share) -> list[Iterator[RawRecord]]:
        seeker = Seeker(self.source, self.stream, share)
        (_, stop), *later = seeker.stretches()
        first = takewhile(lambda record: record.offset < stop, self._run(0, END))
        return [first, *(seeker.records(*stretch) for stretch in later)]

    def adopt(self, twin: Self) -> None:
        is_further = twin.complete or twin.index.state.offset > self.index.state.offset
        if is_further and not self.complete:
            self.index, self._gaps_reported = twin.index, 0

    def excerpt(self, offset: int, payload: bytes | None, damage: Sequence[Damage]) -> Excerpt:
        damage = () if payload is not None else damage
        gap = next((each for each in damage if each.cause in GAP_CAUSES), None)
        fault = next((each for each in damage if each.cause in STREAM_CAUSES), None)
        if fault and not gap:
            return stored_excerpt(self.source, offset, self.source.stamp.size, fault.cause)
        header = self.read_bytes(offset, HEADER)
        size = framing.frame_size(header)
        stop = offset + (gap.length if gap else size or len(header))
        present = min(size - FOOTER, stop - offset) - HEADER
        if not size or present > limits.RECORD_BYTES:
            payload = None
        elif payload is None:
            payload = self.read_bytes(offset + HEADER, max(0, present))
        checksum = None
        if payload is not None and stop == offset + size:
            checksum = _checksum("payload", self.read_bytes(stop - FOOTER, FOOTER), payload)
        return Excerpt(
            self.read_bytes,
            offset,
            stop,
            list(_fields(header, offset, stop, gap.cause if gap else None, checksum)),
            payload,
            max(0, size - FRAMING),
            is_intact=checksum is not None and checksum.matches,
            is_unpacked=self.compression != UNCOMPRESSED,
        )

    def read_bytes(self, offset: int, size: int) -> bytes:
        """Of the uncompressed content. This takes the dataset's lock itself."""
        with self.file_state.lock:
            return self.stream.read(offset, size)

    def _index_more(self, size: int, hops: int) -> Frames | None:
        frames = self.index.advance(self.stream, max(size, 2 * FRAMING), hops=hops)
        self._report_gaps()
        return frames

    def _report_gaps(self) -> None:
        gaps = self.index.gaps(self._gaps_reported)
        self._unreported += [*gaps, *self.stream.faults]
        self._gaps_reported += len(gaps)

    def _verified(self, frames: Frames, count: int) -> Block:
        bounds = frames.bounds[: count + 1]
        offsets = frames.offset + bounds[:-1]
        if frames.footer:
            intact = np.array([_checksum("payload", frames.footer, frames.data).matches])
            starts, ends, margins = np.array([0]), np.array([len(frames.data)]), (0, 0)
        else:
            intact = framing.verify_payloads(frames.data, bounds)
            starts, ends, margins = bounds[:-1] + HEADER, bounds[1:] - FOOTER, (HEADER, FOOTER)
        for at in np.flatnonzero(~intact).tolist():
            offset, ordinal = int(offsets[at]), frames.first + at
            self._unreported.append(
                Damage(Cause.BAD_CHECKSUM, offset, ordinal=ordinal, payload_offset=offset + HEADER)
            )
        if frames.refused:
            intact[:] = False
            self._unreported.append(
                Damage(Cause.OVERSIZED_RECORD, frames.offset, frames.refused, frames.first)
            )
        paths = repeated_path(self.source.path, len(offsets))
        return Block(frames.data, starts, ends, paths, offsets, intact, FRAMING, margins)


def _checksum(of: str, stored: bytes, covered: bytes) -> Checksum:
    return Checksum(of, int.from_bytes(stored, "little"), framing.mask(crc32c(covered)))


def _checksum_field(of: str, start: int, checksum: Checksum | None) -> FrameField:
    description = f"The masked CRC-32C of the {of}, little-endian."
    return FrameField(
        FieldKind.CHECKSUM, start, start + FOOTER, f"{of} checksum", description, checksum=checksum
    )


def _fields(
    header: bytes, offset: int, stop: int, gap: Cause | None, checksum: Checksum | None
) -> Iterator[FrameField]:
    """The parts of the frame that is, or should be, between `offset` and `stop`."""
    if len(header) < HEADER:
        cause = Cause.CUT_HEADER if header else Cause.EMPTY_FILE
        yield FrameField(FieldKind.DAMAGE, offset, stop, cause=cause)
        return
    of_length = _checksum("length", header[_LENGTH_BYTES:], header[:_LENGTH_BYTES])
    if gap is Cause.ZEROED_BYTES:
        yield FrameField(FieldKind.DAMAGE, offset, stop, checksum=of_length, cause=gap)
        return
    length, length_end = int.from_bytes(header[:_LENGTH_BYTES], "little"), offset + _LENGTH_BYTES
    description = f"The payload's length, {length:,}, as a little-endian uint64."
    yield FrameField(FieldKind.LENGTH, offset, length_end, "length", description, length)
    yield _checksum_field("length", length_end, of_length)
    body = offset + HEADER
    if not of_length.matches:
        if stop > body:
            yield FrameField(FieldKind.DAMAGE, body, stop, cause=Cause.BAD_HEADER)
        return
    end = min(body + length, stop)
    yield FrameField(FieldKind.PAYLOAD, body, end)
    if (lacking := body + length + FOOTER - stop) > 0:
        yield FrameField(FieldKind.DAMAGE, end, stop, number=lacking, cause=Cause.CUT_RECORD)
    else:
        yield _checksum_field("payload", end, checksum)
