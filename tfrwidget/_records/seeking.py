"""Reads a TFRecord from places in its middle, with no index.

A frame's header carries its own checksum, so reading can start at any byte and find the next one.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from .._storage.remote import FIRST_WINDOW
from .._storage.source import Source
from . import framing
from .block import RawRecord
from .formats import UNCOMPRESSED, Share
from .stream import Stream

END = 1 << 62
_REMOTE_REQUESTS = 3
_UNPACKED_BYTES = 1 << 20
_SLOWLY_UNPACKED_BYTES = 256 << 10
_SLOW_CODECS = ("bz2", "xz")
_SEARCHED_BYTES = 4 << 20
_FEWEST_RECORDS = 16
_CHUNK = 8 << 10
_LARGEST_FRAME = 4 << 20


class Seeker:
    """Finds the records in stretches of one file's content.

    A compressed file can only be unpacked from its start, so its stretches begin in as much as
    unpacks in a few milliseconds.
    """

    def __init__(self, source: Source, stream: Stream, share: Share) -> None:
        self._source = source
        self._stream = stream
        self._share = share
        self._unpacked = b""
        if stream.compression != UNCOMPRESSED:
            is_slow = source.is_remote or stream.compression in _SLOW_CODECS
            size = _SLOWLY_UNPACKED_BYTES if is_slow else _UNPACKED_BYTES // share.files
            self._unpacked = stream.read(0, size)
        self._first_frame = framing.frame_size(self._read(0, framing.HEADER))

    def stretches(self) -> list[tuple[int, int]]:
        """Ranges of offsets, ascending. They cover the file, unless it is large and remote."""
        frame, size = self._first_frame, len(self._unpacked) or self._source.stamp.size
        is_far = self._source.is_remote and not self._unpacked and size > FIRST_WINDOW
        if not 0 < frame <= (FIRST_WINDOW // 8 if is_far else _LARGEST_FRAME):
            return [(0, END)]
        # Frames inside a value could not be told from the file's own.
        payload = self._read(framing.HEADER, min(frame - framing.HEADER, _CHUNK))
        if framing.find_header(payload) is not None:
            return [(0, END)]
        if not is_far:
            # Finding a header means searching half a record, so large records get fewer places.
            records = min(size // frame, max(_FEWEST_RECORDS, _SEARCHED_BYTES // frame))
            return list(pairwise([*self._share.places(size, records), END]))
        # Each window is what one request fetches, less room for the end of its last record.
        count = min(_REMOTE_REQUESTS // self._share.files, size // FIRST_WINDOW)
        starts = [(size - FIRST_WINDOW) * at // max(1, count - 1) for at in range(count)]
        for start in starts:
            self._read(start, 1)
        length = FIRST_WINDOW - 2 * max(frame, _CHUNK)
        edges = [*self._share.places(length, length // frame // count), length]
        return [(start + a, start + b) for start in starts for a, b in pairwise(edges)]

    def records(self, start: int, stop: int) -> Iterator[RawRecord]:
        """Those whose headers lie from `start` to `stop`. Damage is passed over, and not noted."""
        offset = self._next_header(start, stop)
        while offset < stop:
            data = self._read(offset, _CHUNK)
            if _CHUNK < (size := framing.frame_size(data)) <= 2 * _LARGEST_FRAME:
                data = self._read(offset, size)
            bounds = [at for at in framing.walk(data).tolist() if at <= len(data)]
            if len(bounds) == 1:
                offset = self._next_header(offset + 1, stop) if data else stop
                continue
            intact = framing.verify_payloads(data, np.array(bounds)).tolist()
            for (at, end), is_intact in zip(pairwise(bounds), intact, strict=True):
                if offset + at < stop:
                    payload = data[at + framing.HEADER : end - framing.FOOTER]
                    yield RawRecord(payload, self._source.path, offset + at, is_intact)
            offset += bounds[-1]

    def _next_header(self, start: int, stop: int) -> int:
        """`stop` if there is none nearby."""
        frame = self._first_frame
        aligned = start + -start % frame
        # Large records of one length need no search.
        is_worth_trying = frame > _CHUNK and aligned < stop
        if is_worth_trying and framing.frame_size(self._read(aligned, framing.HEADER)) == frame:
            return aligned
        end, size = min(stop, start + _LARGEST_FRAME), _CHUNK // 4
        while start < end and (data := self._read(start, min(size, end - start) + framing.HEADER)):
            if (found := framing.find_header(data)) is not None:
                return start + found
            start, size = start + size, min(4 * size, 8 * _CHUNK)
        return stop

    def _read(self, offset: int, size: int) -> bytes:
        if offset + size <= len(self._unpacked):
            return self._unpacked[offset : offset + size]
        return self._stream.read(offset, size)
