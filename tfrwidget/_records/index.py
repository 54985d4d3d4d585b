"""Where a file's records are: found on demand, and past any damage."""

from array import array
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np
from crc32c import crc32c

from .._base import limits
from .._base.arrays import Array
from . import framing
from .damage import Cause, Damage
from .framing import FOOTER, HEADER
from .stream import Stream

_MARK_SPACING = 16 << 10
_HOP_ABOVE = 48 << 10
_CHUNK = 1 << 20
_FEWEST_MARKS_FOLLOWED = 48


class Frames(NamedTuple):
    """Frames that lie end to end. Frame i is `data[bounds[i] : bounds[i + 1]]`."""

    first: int
    offset: int
    data: bytes
    bounds: Array
    refused: int = 0
    """The size of a payload over the limit, for which one empty frame stands in."""
    footer: bytes = b""
    """Of one huge frame. `data` is then its payload alone."""


class _State(NamedTuple):
    """How far indexing has got. One assignment of it commits a step."""

    records: int = 0
    offset: int = 0
    marks: int = 0
    complete: bool = False
    frame_bytes: int = 0
    gap: Damage | None = None
    gaps: int = 0


class OffsetIndex:
    """A sparse index of a TFRecord's frames.

    It keeps a mark, a record's ordinal and offset in 12 bytes, about every 16 kB. Any other record
    is found by walking the frames from the mark before it.
    """

    def __init__(self) -> None:
        self.state = _State()
        self.ordinals = array("I")
        self.offsets = array("q")
        self._gaps: list[Damage] = []

    def gaps(self, start: int = 0) -> list[Damage]:
        """Stretches that hold no whole record. `ordinal` is that of the record after each."""
        return self._gaps[start : self.state.gaps]

    def advance(self, stream: Stream, size: int, *, hops: int) -> Frames | None:
        """Index about `size` more bytes, or `hops` large records by their headers alone.

        Returns the new frames if they were read on the way.
        """
        state = self.state
        self._drop_uncommitted()
        if state.gap:
            self._search(stream, state.gap)
            return None
        bounds: Array | list[int]
        if hops and state.frame_bytes > _HOP_ABOVE and stream.compression == "none":
            data, bounds = b"", self._hop(stream, hops)
        else:
            data = stream.read(state.offset, size)
            bounds = framing.walk(data)
        # A frame counts only once the next header is seen: bytes may be missing from its middle.
        is_clean_end = bool(data) and int(bounds[-1]) == len(data) < size
        if is_clean_end or len(bounds) > 2:
            whole = np.asarray(bounds if is_clean_end else bounds[:-1])
            self._commit(whole, complete=is_clean_end)
            return Frames(state.records, state.offset, data, whole) if data else None
        self._settle_one(stream, framing.frame_size(data) if data else int(bounds[-1]))
        return None

    def frames(self, stream: Stream, ordinal: int, count: int, size: int) -> Frames:
        """At least one indexed frame from `ordinal` on; at most `count`, in about `size` bytes."""
        state = self.state
        stop, end = min(ordinal + count, state.records), state.offset
        following = bisect_right(self._gaps, ordinal, hi=state.gaps, key=lambda gap: gap.ordinal)
        if gap := self._gaps[following] if following < state.gaps else state.gap:
            stop, end = min(stop, gap.ordinal), gap.offset
        mark = bisect_right(self.ordinals, ordinal, hi=state.marks) - 1
        start = self.offsets[mark]
        last = bisect_left(self.ordinals, stop, hi=state.marks)
        if end - start > size:
            fitting = bisect_right(self.offsets, start + size, hi=state.marks) - 1
            last = min(last, max(mark + 1, fitting))
        if last < state.marks:
            stop, end = min(stop, self.ordinals[last]), min(end, self.offsets[last])
        # A large frame has a mark at each end, so only one frame alone can span this much.
        if (length := end - start - framing.FRAMING) > limits.RECORD_BYTES:
            empty = framing.frame(b"")
            return Frames(ordinal, start, empty, framing.walk(empty), length)
        if length > limits.HUGE_RECORD_BYTES and self.ordinals[mark] + 1 == stop:
            payload = stream.read(start + HEADER, length)
            footer = stream.read(end - FOOTER, FOOTER)
            return Frames(ordinal, start, payload, np.array([0, end - start]), footer=footer)
        data, marked, bounds = stream.read(start, end - start), self.ordinals[mark], None
        marks = slice(mark, bisect_left(self.ordinals, stop, hi=state.marks))
        if marks.stop - mark >= _FEWEST_MARKS_FOLLOWED and len(data) == end - start:
            counts = np.diff([*self.ordinals[marks], stop])
            bounds = framing.follow(data, np.array(self.offsets[marks]) - start, counts)
        if bounds is None:
            bounds = framing.walk(data)
        return Frames(ordinal, start, data, bounds[ordinal - marked : stop - marked + 1])

    @classmethod
    def of_range(cls, stream: Stream, start: int, stop: int, hops: int) -> "OffsetIndex":
        """A guess at the frames from about `start` to `stop`, for `join` to check and take in.

        Its first header may be one that lies inside a payload, and its ordinals count from there.
        """
        index = cls()
        index.state = _State(offset=start, gap=Damage(Cause.BAD_HEADER, start - 1))
        while index.state.offset < stop and not index.state.complete:
            index.advance(stream, min(_CHUNK, stop - index.state.offset + HEADER), hops=hops)
        return index

    def join(self, stream: Stream, guess: "OffsetIndex") -> bool:
        """Index a little further, towards a frame that the guess has marked. True at the end.

        What follows a frame does not depend on how it was reached. So once this index arrives at
        such a frame, the rest of the guess is what it would find itself.
        """
        state = self.state
        mark = bisect_left(guess.offsets, state.offset)
        if state.complete or mark == len(guess.offsets):
            return True
        if state.gap or guess.offsets[mark] > state.offset:
            distance = guess.offsets[mark] - state.offset
            self.advance(stream, min(_CHUNK, distance + HEADER), hops=0)
            return False
        shift = state.records - guess.ordinals[mark]
        self._drop_uncommitted()
        self.offsets += guess.offsets[mark:]
        self.ordinals.extend(ordinal + shift for ordinal in guess.ordinals[mark:])
        self._gaps += [_shifted(gap, shift) for gap in guess.gaps() if gap.offset > state.offset]
        self.state = guess.state._replace(
            records=guess.state.records + shift,
            marks=len(self.offsets),
            gap=guess.state.gap and _shifted(guess.state.gap, shift),
            gaps=len(self._gaps),
        )
        return True

    def narrowed(self, ordinals: range) -> "OffsetIndex":
        """A copy with only the marks that reading these records needs."""
        first = max(0, bisect_right(self.ordinals, ordinals.start, hi=self.state.marks) - 1)
        last = bisect_left(self.ordinals, ordinals.stop, hi=self.state.marks)
        kept, index = slice(first, min(last + 1, self.state.marks)), OffsetIndex()
        index.ordinals, index.offsets = self.ordinals[kept], self.offsets[kept]
        index._gaps = self.gaps()
        index.state = self.state._replace(marks=len(index.offsets))
        return index

    def _drop_uncommitted(self) -> None:
        state = self.state
        del self.ordinals[state.marks :], self.offsets[state.marks :], self._gaps[state.gaps :]

    def _hop(self, stream: Stream, hops: int) -> list[int]:
        bounds = [0]
        while len(bounds) <= hops:
            size = framing.frame_size(stream.read(self.state.offset + bounds[-1], HEADER))
            if not size:
                break
            bounds.append(bounds[-1] + size)
        return bounds

    def _commit(
        self, bounds: Array | list[int], *, complete: bool = False, gap: Damage | None = None
    ) -> None:
        state, count, size = self.state, len(bounds) - 1, int(bounds[-1])
        if size <= _MARK_SPACING or count == 1:
            self.ordinals.extend([state.records][:count])
            self.offsets.extend([state.offset][:count])
        else:
            edges = np.asarray(bounds)
            is_marked = np.diff(edges // _MARK_SPACING) > 0
            is_marked[1:] |= np.diff(edges[:-1]) > _MARK_SPACING
            is_marked[0] = True
            marked = np.flatnonzero(is_marked)
            self.ordinals.extend((state.records + marked).tolist())
            self.offsets.extend((state.offset + edges[marked]).tolist())
        self.state = state._replace(
            records=state.records + count,
            offset=state.offset + size,
            marks=len(self.ordinals),
            complete=complete,
            frame_bytes=size // max(count, 1),
            gap=gap,
        )

    def _settle_one(self, stream: Stream, size: int) -> None:
        """Index the next frame, or begin a gap there, when no valid header was seen after it."""
        offset, count = self.state.offset, self.state.records
        if not size:
            head = stream.read(offset, HEADER)
            cause = Cause.BAD_HEADER if any(head) else Cause.ZEROED_BYTES
            gap = Damage(Cause.CUT_HEADER if len(head) < HEADER else cause, offset, 0, count)
            self._commit([0], complete=not head, gap=gap if head else None)
            return
        beyond = stream.read(offset + size - 1, 1 + HEADER)
        if len(beyond) == 1 or framing.frame_size(beyond[1:]):
            self._commit([0, size], complete=len(beyond) == 1)
        elif beyond and (
            _is_intact(stream, offset, size) or not _holds_header(stream, offset, size)
        ):
            self._commit([0, size])
        else:
            self._commit([0], gap=Damage(Cause.CUT_RECORD, offset, 0, count, stated=size))

    def _search(self, stream: Stream, gap: Damage) -> None:
        """Look a little further for the valid header that ends this gap."""
        state = self.state
        start = max(state.offset, gap.offset + 1)
        data = stream.read(start, _CHUNK + HEADER)
        found = framing.find_header(data)
        if found is None and len(data) > _CHUNK:
            self.state = state._replace(offset=start + _CHUNK)
            return
        end = start + (len(data) if found is None else found)
        self._gaps.append(gap._replace(length=end - gap.offset))
        self.state = state._replace(
            offset=end, complete=found is None, gap=None, gaps=len(self._gaps)
        )


def _shifted(gap: Damage, records: int) -> Damage:
    return gap._replace(ordinal=gap.ordinal + records)


def _is_intact(stream: Stream, offset: int, size: int) -> bool:
    crc, end = 0, offset + size - FOOTER
    for position in range(offset + HEADER, end, _CHUNK):
        crc = crc32c(stream.read(position, min(_CHUNK, end - position)), crc)
    return bool(framing.mask(crc) == int.from_bytes(stream.read(end, FOOTER), "little"))


def _holds_header(stream: Stream, offset: int, size: int) -> bool:
    end = offset + size
    return any(
        framing.find_header(stream.read(at, min(_CHUNK, end - at) + HEADER)) is not None
        for at in range(offset + 1, end, _CHUNK)
    )
