"""What the files of one open dataset share."""

import threading
from typing import Any

from .._base.cache import LruCache
from .._storage.changes import ChangeCheck
from .._storage.remote import Downloads
from .block import Block
from .stream import SeekBudget

_MOST_OPEN_FILES = 8


class SharedFileState:
    """A lock, the memory that reading may hold, and counters that say when something was found."""

    def __init__(self, compression: str, downloads: Downloads | None = None) -> None:
        self.compression = compression
        self.downloads = downloads or Downloads()
        self.numbering = 0
        """Goes up whenever record numbers change, because a file disagrees with its metadata."""
        self.typical_size = 0
        """Stands in for the size of a file on a web server until that is read."""
        self.lock = threading.RLock()
        self.budget = SeekBudget()
        self.open_files: LruCache[str, Any] = LruCache(_MOST_OPEN_FILES)
        """By path, for a format whose library is slow to open a file."""
        self.huge_block: tuple[tuple[str, int], Block] | None = None
        """The latest read by its path and ordinal, if it was of one huge record. A view asks for
        that several times, and would hold a copy for each."""
        self.changes = ChangeCheck()
        self.damage_count = 0
        self.closed = False

    def __reduce__(self) -> tuple[Any, ...]:
        kept = {"typical_size": self.typical_size}
        return SharedFileState, (self.compression, self.downloads), kept

    def require_open(self) -> None:
        if self.closed:
            raise ValueError("This dataset is closed.")

    def close(self) -> None:
        with self.lock:
            self.closed = True
            self.budget.release()
            self.downloads.release()
            self.open_files.clear()
            self.huge_block = None
