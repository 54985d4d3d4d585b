"""A file's uncompressed content, read by position."""

from bisect import bisect_right
from collections import deque
from dataclasses import dataclass, field
from typing import Protocol

from .._storage.source import Source
from .codecs import Codec, Decoder
from .damage import Damage

_MAX_SEEK_POINTS = 1024  # A deflate state is about 40 kB.
_MAX_CURSORS = 6
_TAIL_BYTES = 1 << 20


class Stream(Protocol):
    """A file's content, and the faults met so far in unpacking it."""

    compression: str
    faults: set[Damage]

    def read(self, offset: int, size: int) -> bytes:
        """Up to `size` bytes. Memory follows what is there, never `size`."""

    def stored_offset(self, offset: int) -> int:
        """About where in the file the content at `offset` is stored."""


class PlainStream:
    """A file that is not compressed."""

    compression = "none"

    def __init__(self, source: Source) -> None:
        self.faults: set[Damage] = set()
        self._source = source

    def read(self, offset: int, size: int) -> bytes:
        return self._source.read(offset, size)

    def stored_offset(self, offset: int) -> int:
        return offset


@dataclass(eq=False)
class _Cursor:
    """A live decoder. It keeps its latest output, because consecutive reads overlap."""

    stream: "DecodedStream"
    decoder: Decoder
    start: int
    end: int
    tail: deque[bytes] = field(default_factory=deque)

    def keep(self, piece: bytes) -> None:
        self.tail.append(piece)
        self.end += len(piece)
        while self.end - self.start - len(self.tail[0]) >= _TAIL_BYTES:
            self.start += len(self.tail.popleft())


class SeekBudget:
    """Bounds the decoder states that all the files of a dataset hold together."""

    def __init__(self) -> None:
        self.spacing = 2 << 20
        self.cursors: deque[_Cursor] = deque(maxlen=_MAX_CURSORS)
        self._holders: set[DecodedStream] = set()
        self._points = 0

    def charge(self, stream: "DecodedStream") -> None:
        self._holders.add(stream)
        self._points += 1
        while self._points > _MAX_SEEK_POINTS:
            self.spacing *= 2
            self._points = sum(holder.thin(self.spacing) for holder in self._holders)

    def release(self) -> None:
        self.cursors.clear()
        while self._holders:
            self._holders.pop().points.clear()
        self._points = 0


class DecodedStream:
    """Seeks in a compressed file by resuming from the nearest saved decoder state."""

    def __init__(self, source: Source, codec: Codec, budget: SeekBudget) -> None:
        self.compression = codec.name
        self.faults: set[Damage] = set()
        self.points: list[tuple[int, Decoder]] = []
        self._source = source
        self._codec = codec
        self._budget = budget
        self._furthest = (0, 0)

    def read(self, offset: int, size: int) -> bytes:
        # A cursor is out of the pool while in use, so an interrupt cannot leave a torn one there.
        cursor = self._take_cursor(offset)
        stop = offset + size
        parts: list[memoryview] = []

        def collect(piece: bytes, start: int) -> None:
            if start < stop and start + len(piece) > offset:
                parts.append(memoryview(piece)[max(0, offset - start) : stop - start])

        position = cursor.start
        for piece in cursor.tail:
            collect(piece, position)
            position += len(piece)
        while cursor.end < stop and (piece := cursor.decoder.read()):
            collect(piece, cursor.end)
            cursor.keep(piece)
            self._save_point(cursor)
        self._budget.cursors.append(cursor)
        return b"".join(parts)

    def stored_offset(self, offset: int) -> int:
        content, stored = self._furthest
        return offset * stored // max(content, 1)

    def thin(self, spacing: int) -> int:
        kept: list[tuple[int, Decoder]] = []
        for point in self.points:
            if point[0] >= (kept[-1][0] if kept else 0) + spacing:
                kept.append(point)
        self.points = kept
        return len(kept)

    def _take_cursor(self, offset: int) -> _Cursor:
        nearest = bisect_right(self.points, offset, key=lambda point: point[0])
        position = self.points[nearest - 1][0] if nearest else 0
        usable = [
            cursor
            for cursor in self._budget.cursors
            if cursor.stream is self and cursor.start <= offset and cursor.end >= position
        ]
        if usable:
            cursor = max(usable, key=lambda cursor: cursor.end)
            self._budget.cursors.remove(cursor)
            return cursor
        if nearest and (decoder := self.points[nearest - 1][1].copy()):
            return _Cursor(self, decoder, position, position)
        return _Cursor(self, self._codec.decoder(self._source, self.faults.add), 0, 0)

    def _save_point(self, cursor: _Cursor) -> None:
        self._furthest = max(self._furthest, (cursor.end, cursor.decoder.consumed))
        last = self.points[-1][0] if self.points else 0
        if cursor.end >= last + self._budget.spacing and (saved := cursor.decoder.copy()):
            self.points.append((cursor.end, saved))
            self._budget.charge(self)
