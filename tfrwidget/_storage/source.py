"""Stored bytes, read by position."""

import os
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import BinaryIO, NamedTuple, Protocol

from crc32c import crc32c

from .._base.errors import SourceChangedError
from .._base.phrases import printable

_END_BYTES = 64 << 10


class Stamp(NamedTuple):
    """What tells one version of a file from another."""

    size: int
    version: str
    arrives_unpacked: bool = False
    """Whether the store unpacks the file as it sends it, so that `size` is not what arrives."""


Listings = dict[tuple[object, str], Mapping[str, Stamp]]
"""The fresh listings that one round of checks has fetched, by store and folder."""


class Source(Protocol):
    """One file, local or remote."""

    @property
    def identity(self) -> Hashable:
        """Equal for two paths that lead to the same file."""

    @property
    def path(self) -> str:
        """Safe to show: a URL comes without its credentials and query string."""

    @property
    def is_remote(self) -> bool: ...

    @property
    def stamp(self) -> Stamp:
        """Costs a request if the listing did not give it."""

    @property
    def known_size(self) -> int | None:
        """The size, if it is known without a request."""

    def read(self, offset: int, size: int) -> bytes:
        """Up to `size` bytes; fewer only at the end. Raises if the stamp no longer holds."""

    def check(self) -> None:
        """Raise if the stamp no longer holds. A remote file is asked only once in a while."""

    def check_now(self, listings: Listings | None) -> None:
        """Ask storage, whatever that costs. With `listings`, a folder's files share a request."""

    def confirm(self, now: Stamp) -> None:
        """Take in a stamp that was seen elsewhere. Raises if it is of another version."""


def file_name(path: str) -> str:
    return printable(os.path.basename(path))


def changed(path: str, then: Stamp, now: Stamp | None) -> SourceChangedError:
    how = "been rewritten" if now else "been removed"
    if now and now.size != then.size:
        how = "grown" if now.size > then.size else "shrunk"
    return SourceChangedError(f"{file_name(path)} has {how} since it was opened.")


def _stamp_of(status: os.stat_result) -> Stamp:
    return Stamp(status.st_size, str(status.st_mtime_ns))


class LocalSource:
    """A file on disk. It is opened for each read, so forks and 10,000 shards are safe."""

    is_remote = False

    def __init__(self, path: str) -> None:
        self.path = path
        status = os.stat(path)
        self.stamp = _stamp_of(status)
        self.known_size = self.stamp.size
        # Some mounts have no real inodes, and some caches link all empty files to one.
        is_told_apart = status.st_ino > 1 and status.st_size
        self.identity = (status.st_dev, status.st_ino, self.stamp) if is_told_apart else path
        self._node = status.st_ino, status.st_ctime_ns
        self._ends: int | None = None

    def read(self, offset: int, size: int) -> bytes:
        size = min(size, self.stamp.size - offset)
        return self._checked_read(offset, size) if size > 0 or not self.stamp.size else b""

    def check(self) -> None:
        with suppress(FileNotFoundError):
            status = os.stat(self.path)
            if (_stamp_of(status), (status.st_ino, status.st_ctime_ns)) == (self.stamp, self._node):
                return
        self._checked_read(0, 0)

    def check_now(self, listings: Listings | None) -> None:
        self.check()

    def _checked_read(self, offset: int, size: int) -> bytes:
        try:
            with open(self.path, "rb") as file:
                file.seek(offset)
                data = file.read(max(size, 0))
                status = os.fstat(file.fileno())
                if (now := _stamp_of(status)) != self.stamp or not self._is_same(file, status):
                    raise changed(self.path, self.stamp, now)
        except FileNotFoundError:
            raise changed(self.path, self.stamp, None) from None
        return data

    def confirm(self, now: Stamp) -> None:
        if now != self.stamp:
            raise changed(self.path, self.stamp, now)

    def _is_same(self, file: BinaryIO, status: os.stat_result) -> bool:
        """Whether a file of the same size and mtime is the one that was opened.

        A replacement changes the inode or ctime, but so do chmod and some network mounts. So the
        content at both ends decides.
        """
        if (node := (status.st_ino, status.st_ctime_ns)) != self._node or self._ends is None:
            ends = 0
            for offset in (0, max(0, status.st_size - _END_BYTES)):
                file.seek(offset)
                ends = crc32c(file.read(_END_BYTES), ends)
            if self._ends not in (None, ends):
                return False
            self._node, self._ends = node, ends
        return True
