"""New files that appear together or not at all, on a disk or in remote storage."""

import errno
import os
import posixpath
import secrets
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Self, TypeVar

from .._base.errors import TFRecordError
from .._base.job import in_background, uninterrupted
from .._base.phrases import printable
from .places import Place
from .remote import Downloads
from .store import Store
from .urls import Url

Chunks = Iterable[bytes | memoryview]
T = TypeVar("T")


class Disk:
    """What writing needs of the local file system."""

    join = staticmethod(os.path.join)

    def location(self, path: str) -> str:
        """What `open` must be given to read this path."""
        return path

    def names(self, folder: str) -> list[str]:
        try:
            return os.listdir(folder)
        except FileNotFoundError:
            return []

    def is_file(self, path: str) -> bool:
        """False if nothing is there. Raises if something else is."""
        if os.path.isdir(path):
            raise IsADirectoryError(errno.EISDIR, "Name a file, not a folder", path)
        if os.path.exists(path) and not os.path.isfile(path):
            raise TFRecordError(f"{printable(path)} is a pipe or a device, not a file.")
        return os.path.exists(path)

    def resolve(self, path: str) -> str:
        """The file that writing to this path changes."""
        return os.path.realpath(path)

    def identity(self, path: str) -> Hashable:
        """The same for all names of one file: links, and other cases where case is ignored."""
        with suppress(OSError):
            if (status := os.stat(path)).st_ino:
                return status.st_dev, status.st_ino
        return self.resolve(path)

    def read(self, path: str) -> bytes:
        with open(path, "rb") as file:
            return file.read()

    def make_folders(self, folder: str) -> list[str]:
        """Returns those that were missing, the outermost first."""
        if os.path.isdir(folder):
            return []
        made = self.make_folders(os.path.dirname(folder))
        os.makedirs(folder, exist_ok=True)
        return [*made, folder]

    def write(self, path: str, chunks: Chunks, final_path: str) -> None:
        try:
            with open(path, "xb") as file:
                deque(in_background(file.write, chunks), 0)
                if os.path.exists(final_path):  # A power cut must not lose both old and new.
                    file.flush()
                    os.fsync(file.fileno())
        except OSError as error:
            if error.filename == path:
                error.filename = final_path
            raise
        with suppress(OSError):  # There may be no old file, or no permissions on this kind of disk.
            shutil.copymode(final_path, path)

    def move(self, path: str, target: str) -> None:
        os.replace(path, target)

    def remove(self, path: str) -> None:
        os.remove(path)


class RemoteDisk(Disk):
    """The same through fsspec. Paths are URLs without their login or query string."""

    join = staticmethod(posixpath.join)

    def __init__(self, url: Url, options: Mapping[str, Any]) -> None:
        if url.is_web:
            raise TFRecordError(f"{printable(url.shown)} is on a web server, which is read-only.")
        self._url = url
        self._store = Store(url._replace(path=""), options, Downloads())

    def location(self, path: str) -> str:
        return "".join(self._url._replace(path=path.removeprefix(self._url.scheme)))

    def names(self, folder: str) -> list[str]:
        def listing(system: Any, name: str) -> list[str]:
            system.invalidate_cache()
            return [posixpath.basename(path.rstrip("/")) for path in system.ls(name, detail=False)]

        try:
            return self._request(folder, listing)
        except FileNotFoundError:
            return []

    def is_file(self, path: str) -> bool:
        def info(system: Any, name: str) -> Any:
            system.invalidate_cache()
            return system.info(name)

        try:
            if self._request(path, info)["type"] == "directory":
                raise IsADirectoryError(errno.EISDIR, "Name a file, not a folder", path)
        except FileNotFoundError:
            return False
        return True

    def resolve(self, path: str) -> str:
        return path

    def read(self, path: str) -> bytes:
        return bytes(self._request(path, lambda system, name: system.cat_file(name)))

    def make_folders(self, folder: str) -> list[str]:
        def make(system: Any, name: str) -> None:
            # Object stores, the asynchronous ones, have no folders and would make a bucket.
            if not system.async_impl:
                system.makedirs(name, exist_ok=True)

        self._request(folder, make)
        return []

    def write(self, path: str, chunks: Chunks, final_path: str) -> None:
        def send(action: Callable[..., object], *arguments: object) -> None:
            self._request(final_path, lambda *_: action(*arguments))

        hidden = posixpath.basename(path)
        file = self._request(final_path, lambda s, name: s.open(_beside(name, hidden), "wb"))
        try:
            for chunk in chunks:
                send(file.write, chunk)
        except BaseException:
            with suppress(OSError):
                send(file.close)
            raise
        send(file.close)

    def move(self, path: str, target: str) -> None:
        def move(system: Any, name: str) -> None:
            source = _beside(name, posixpath.basename(path))
            try:  # Unlike mv, these take a name with [ or * as it is.
                system.cp_file(source, name)
            except NotImplementedError:
                system.mv(source, name)
            else:
                system.rm_file(source)

        self._request(target, move)

    def remove(self, path: str) -> None:
        self._request(path, lambda system, name: system.rm_file(name))

    def _request(self, path: str, send: Callable[[Any, str], T]) -> T:
        return self._store.request(path, lambda client, name: send(client.system, name), True)


def _beside(path: str, name: str) -> str:
    return posixpath.join(posixpath.dirname(path), name)


def disk_for(place: Place, options: Mapping[str, Any] | None) -> Disk:
    return RemoteDisk(place, options or {}) if isinstance(place, Url) else Disk()


class Staging:
    """Writes files under hidden names, and gives them their own once all are complete.

    If anything fails before `commit` returns, leaving the `with` block removes every new file and
    folder, and the old files are as they were. The `protected` files are never replaced.
    """

    def __init__(self, disk: Disk, protected: Iterable[str] = ()) -> None:
        self.disk = disk
        self._protected = set(map(disk.identity, protected))
        self._staged: dict[str, str | None] = {}
        """Each final path to its hidden file, or to None if it is to be removed."""
        self._hidden: set[str] = set()
        self._folders: list[str] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with uninterrupted(), self._cleanup:
            for path in self._hidden:
                with suppress(OSError):
                    self.disk.remove(path)
            for folder in reversed(self._folders):
                with suppress(OSError):
                    os.rmdir(folder)

    def require_free(self, path: str, overwrite: bool) -> None:
        """Raises FileExistsError if a file is there that may not be replaced."""
        if self.disk.is_file(path):
            if self.disk.identity(path) in self._protected:
                reason = "This is a file of the source, which is never changed. Choose another path"
                raise FileExistsError(errno.EEXIST, reason, path)
            if not overwrite:
                raise FileExistsError(errno.EEXIST, "Pass overwrite=True to replace the file", path)

    def write(self, path: str, chunks: Chunks) -> None:
        if self._protected:
            self.require_free(path, overwrite=True)
        path = self.disk.resolve(path)
        self._staged[path] = hidden = self._hidden_path(path)
        self.disk.write(hidden, chunks, path)

    def remove(self, path: str) -> None:
        self._staged[path] = None

    def scratch_path(self, neighbour: str) -> str:
        """A free local path, where whatever is written is removed at the end.

        It is beside a local neighbour, since the temporary folder may be small or in memory.
        """
        if not isinstance(self.disk, RemoteDisk):
            return self._hidden_path(neighbour)
        return os.path.join(self._cleanup.enter_context(tempfile.TemporaryDirectory()), "scratch")

    def commit(self) -> None:
        undo: list[Callable[[], None]] = []
        with uninterrupted():
            try:
                for path, hidden in self._staged.items():
                    self._replace(path, hidden, undo)
            except BaseException:
                for step in reversed(undo):
                    with suppress(OSError):
                        step()
                raise
            self._folders.clear()

    def _hidden_path(self, neighbour: str) -> str:
        folder = os.path.dirname(neighbour)
        self._folders += self.disk.make_folders(folder)
        # The dot keeps it out of a folder's records, should the process be killed.
        path = self.disk.join(folder, f".tfrwidget-{secrets.token_hex(8)}.partial")
        self._hidden.add(path)
        return path

    def _replace(self, path: str, hidden: str | None, undo: list[Callable[[], None]]) -> None:
        if not self.disk.is_file(path):
            undo.append(partial(self.disk.remove, path))
        elif len(self._staged) > 1:  # A single file is replaced in one step.
            old = self._hidden_path(path)
            undo.append(partial(self._restore, old, path))
            self.disk.move(path, old)
        if hidden:
            self.disk.move(hidden, path)
            self._hidden.remove(hidden)

    def _restore(self, old: str, path: str) -> None:
        self._hidden.remove(old)  # If the move fails, this is the only copy.
        self.disk.move(old, path)
