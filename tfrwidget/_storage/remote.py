"""A file in remote storage, read through a cache that reads ahead."""

import posixpath
import time
from collections import deque
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from .source import Listings, Stamp, changed

FIRST_WINDOW = 256 << 10
_LARGEST_WINDOW = 8 << 20
_CACHE_BYTES = 96 << 20
_MOST_SPANS = 512
_TRUSTED_SECONDS = 10


class Piece(NamedTuple):
    """The bytes that one request gave, and the file's version. They may not be what was asked."""

    start: int
    data: bytes
    stamp: Stamp


class RangeStore(Protocol):
    """Storage that serves byte ranges.

    Each call raises FileNotFoundError if the file is gone, and another OSError for any failure.
    """

    def fetch(self, path: str, start: int, stop: int) -> Piece: ...

    def fetch_whole(self, path: str, stored_size: int) -> Piece: ...

    def stamp(self, path: str) -> Stamp: ...

    def stamps(self, folder: str) -> Mapping[str, Stamp]:
        """By path, from a fresh listing. Empty where listings are not allowed or give none."""


class Downloads:
    """A cache of the pieces of a dataset's remote files that were fetched last."""

    def __init__(self) -> None:
        self.total = 0
        self._pieces: deque[tuple[RemoteSource, Piece]] = deque()
        self._held = 0

    def __reduce__(self) -> tuple[type["Downloads"], tuple[()]]:
        return Downloads, ()

    def find(self, source: "RemoteSource", offset: int) -> Piece | None:
        for holder, piece in reversed(self._pieces.copy()):
            if holder is source and 0 <= offset - piece.start < len(piece.data):
                return piece
        return None

    def keep(self, source: "RemoteSource", piece: Piece) -> None:
        self._pieces.append((source, piece))
        self._held += len(piece.data)
        self.total += len(piece.data)
        while len(self._pieces) > 1 and (
            self._held > _CACHE_BYTES or len(self._pieces) > _MOST_SPANS
        ):
            self._held -= len(self._pieces.popleft()[1].data)

    def release(self) -> None:
        self._pieces.clear()
        self._held = 0


class RemoteSource:
    """Fetches ranges, and makes sure that all come from one version of the file."""

    is_remote = True

    def __init__(
        self, path: str, stamp: Stamp | None, store: RangeStore, downloads: Downloads
    ) -> None:
        self.path = self.identity = path
        self._stamp = stamp
        self._packed_size = stamp.size if stamp and stamp.arrives_unpacked else 0
        self._store = store
        self._downloads = downloads
        self._window = self._fetched_to = 0
        self._checked_at = time.monotonic()

    @property
    def known_size(self) -> int | None:
        return self._stamp.size if self._stamp and not self._stamp.arrives_unpacked else None

    @property
    def stamp(self) -> Stamp:
        if self._stamp and not self._stamp.arrives_unpacked:
            return self._stamp
        return self._fetch(0, 1).stamp

    def read(self, offset: int, size: int) -> bytes:
        stop = min(offset + size, self.stamp.size)
        parts = []
        while offset < stop:
            piece = self._downloads.find(self, offset) or self._fetch(offset, stop)
            parts.append(memoryview(piece.data)[offset - piece.start : stop - piece.start])
            offset += len(parts[-1])
        self.check()
        return b"".join(parts)

    def check(self) -> None:
        if time.monotonic() - self._checked_at > _TRUSTED_SECONDS:
            self.check_now(None)

    def check_now(self, listings: Listings | None) -> None:
        if not self._stamp:  # Nothing is known of it yet.
            return
        listed, folder = None, posixpath.dirname(self.path)
        if listings is not None:
            if (self._store, folder) not in listings:
                listings[self._store, folder] = self._store.stamps(folder)
            listed = listings[self._store, folder].get(self.path)
        try:
            self.confirm(listed or self._store.stamp(self.path))
        except FileNotFoundError:
            raise changed(self.path, self._stamp, None) from None

    def confirm(self, now: Stamp) -> None:
        then = self._stamp or now
        # A listing and a look-up need not give the same sort of version.
        sorts = {stamp.version.partition("=")[0] for stamp in (then, now)}
        if now.arrives_unpacked != then.arrives_unpacked and self._packed_size:
            size = then.size if now.arrives_unpacked else now.size
            then, now = Stamp(size, then.version), Stamp(size, now.version)
        if then.size != now.size or (then.version != now.version and len(sorts) == 1):
            raise changed(self.path, then, now)
        self._stamp = then
        self._checked_at = time.monotonic()

    def _fetch(self, start: int, stop: int) -> Piece:
        """The window doubles while reading goes on from about where the last request ended."""
        is_onward = 0 <= start - self._fetched_to < self._window
        window = min(2 * self._window, _LARGEST_WINDOW) if is_onward else FIRST_WINDOW
        stop = max(stop, start + window)
        # A short gap is fetched too, since a scan often follows the hops from header to header.
        first = self._fetched_to if is_onward and start - self._fetched_to < FIRST_WINDOW else start
        if self._stamp:
            stop = min(stop, self._stamp.size)
        try:
            if self._packed_size:
                piece = self._store.fetch_whole(self.path, self._packed_size)
            else:
                piece = self._store.fetch(self.path, first, stop)
        except FileNotFoundError:
            if not self._stamp:
                raise
            raise changed(self.path, self._stamp, None) from None
        self.take(piece)
        if first < piece.stamp.size and not 0 <= first - piece.start < len(piece.data):
            raise OSError(f"Could not read {self.path}: other bytes came than were asked for.")
        self._window = window
        return piece

    def take(self, piece: Piece) -> None:
        self.confirm(piece.stamp)
        self._downloads.keep(self, piece)
        self._window, self._fetched_to = FIRST_WINDOW, piece.start + len(piece.data)
