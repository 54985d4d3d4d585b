"""Remote storage through fsspec: its folders, and ranges of its files."""

import errno
import json
import os
import posixpath
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from .._base.phrases import byte_size, printable, shortened
from .clients import CLIENTS, Client, stamp_of
from .folders import Entry, Folders
from .names import SPLIT_FOLDER, WILDCARD, ShardSpec
from .remote import Downloads, Piece, RemoteSource
from .source import Source, Stamp
from .urls import Url, scrubbed

LARGEST_WITHOUT_RANGES = 64 << 20
T = TypeVar("T")


def _forget_fsspec_thread() -> None:
    """Before 2025.5.1, fsspec in a forked worker waits for ever for its parent's I/O thread."""
    if module := sys.modules.get("fsspec.asyn"):
        module.reset_lock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_fsspec_thread)


class Store(Folders):
    """The folders and files of one fsspec file system.

    Paths are redacted URLs. Only this object has the login, the query string and the options.
    """

    _join = staticmethod(posixpath.join)

    def __init__(self, url: Url, options: Mapping[str, Any], downloads: Downloads) -> None:
        super().__init__()
        self._url = url
        self._options = options
        self._downloads = downloads
        self._asked: set[str] = set()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_listed": {}}

    def source(self, entry: Entry) -> Source:
        return RemoteSource(entry.path, entry.stamp, self, self._downloads)

    def fetch(self, path: str, start: int, stop: int) -> Piece:
        def read(client: Client, name: str) -> Piece:
            try:
                return client.fetch(name, start, stop)
            except Exception as error:
                # A range past the end is refused, and the file has then shrunk.
                if (
                    not start
                    or client.is_refusal(error)
                    or start < (now := client.stamp(name)).size
                ):
                    raise
                return Piece(start, b"", now)

        return self.request(path, read)

    def fetch_whole(self, path: str, stored_size: int) -> Piece:
        if stored_size > LARGEST_WITHOUT_RANGES:
            raise OSError(
                f"Could not read {printable(path)}: it is stored with `Content-Encoding: gzip`, so "
                f"it cannot be read by range, and it is over {byte_size(LARGEST_WITHOUT_RANGES)}. "
                "Download it and open the copy, or clear that setting of the object."
            )

        def read(client: Client, name: str) -> Piece:
            data = client.system.cat_file(name)
            return Piece(0, data, Stamp(len(data), client.stamp(name).version))

        return self.request(path, read)

    def stamp(self, path: str) -> Stamp:
        return self.request(path, lambda client, name: client.stamp(name))

    def stamps(self, folder: str) -> dict[str, Stamp]:
        try:
            return {entry.path: entry.stamp for entry in self._list(folder) if entry.stamp}
        except (PermissionError, FileNotFoundError):
            return {}

    def _entry(self, path: str) -> Entry | None:
        folder, name = os.path.split(path)
        if WILDCARD.search(path) or ShardSpec.parse(name):
            return None
        # For a second file of the same folder, one listing spares a request for each.
        if folder in self._asked and (entry := self._entries_if_allowed(folder).get(path)):
            return entry
        self._asked.add(folder)
        return self._look_up(path)

    def _may_have_tfds_parent(self, folder: str) -> bool:
        """Judged without a request."""
        above, name = os.path.split(folder)
        is_in_bucket = "/" in folder.partition("://")[2]
        return is_in_bucket and (above in self._listed or bool(SPLIT_FOLDER.fullmatch(name)))

    def _real_path(self, folder: str) -> str:
        return folder

    def _look_up(self, path: str) -> Entry | None:
        try:
            return self.request(path, lambda client, name: _entry_of(path, client.info(name)))
        except FileNotFoundError:
            return None

    def _is_literal(self, folder: str) -> bool:
        return not WILDCARD.search(folder) or "/" not in folder.partition("://")[2]

    def _list(self, folder: str) -> list[Entry]:
        def listing(client: Client, name: str) -> list[Entry]:
            system = client.system
            system.invalidate_cache(name)
            found = {info["name"].rstrip("/"): info for info in system.ls(name, detail=True)}
            found.pop(name.rstrip("/"), None)  # Itself: a file, or a folder's empty marker.
            return [
                _entry_of(f"{folder}/{child.rpartition('/')[2]}", info)
                for child, info in found.items()
            ]

        return self.request(folder, listing)

    def _resolve(self, url: str) -> tuple[Any, str]:
        """fsspec keeps one file system for each process and set of options."""
        import fsspec

        system, name = fsspec.url_to_fs(url, **self._options)
        return system, name

    def request(self, path: str, send: Callable[[Client, str], T], is_write: bool = False) -> T:
        """Calls `send` with the store's client and its name for the path.

        Every failure becomes an OSError that holds no secret, not even in its context.
        """
        url = self._url._replace(path=path[len(self._url.scheme) :])
        try:
            system, name = self._resolve("".join(url))
            # A chained URL, such as simplecache::s3://, gives a file system around the store's.
            is_chained = "::" in url.scheme
            return send((Client if is_chained else CLIENTS.get(url.protocol, Client))(system), name)
        except Exception as error:
            failure = self._failure(error, url, is_write)
        raise failure

    def _failure(self, error: Exception, url: Url, is_write: bool) -> Exception:
        if isinstance(error, FileNotFoundError):
            return FileNotFoundError(errno.ENOENT, "No such file or folder", url.shown)
        client = CLIENTS.get(url.protocol, Client)
        if isinstance(error, ImportError) and (extra := "http" if url.is_web else client.extra):
            return ImportError(
                f"Reading {url.protocol}:// needs the extra `{extra}`: install tfrwidget[{extra}]."
            )
        reason = scrubbed(str(error) or type(error).__name__, url, self._options)
        reason = shortened(" ".join(reason.split()), 400)
        message = printable(f"Could not {'write' if is_write else 'read'} {url.shown}: {reason}")
        if not isinstance(error, ImportError) and client.is_refusal(error):
            return PermissionError(message if is_write else self._with_access_hint(message, client))
        kinds = (ImportError, NotADirectoryError)
        return next((kind for kind in kinds if isinstance(error, kind)), OSError)(message)

    def _with_access_hint(self, message: str, client: type[Client]) -> str:
        if not client.anonymous:
            return message
        option, value = client.anonymous
        if self._options.get(option) == value:
            hint = f"The storage option `{option}` made it anonymous. Give credentials instead."
        else:
            hint = f"For a public bucket, set the storage option `{option}` to {json.dumps(value)}."
        return f"{message.rstrip('.')}. {hint}"


def _entry_of(path: str, info: Mapping[str, Any]) -> Entry:
    is_folder = info["type"] == "directory"
    return Entry(path, is_folder, None if is_folder else stamp_of(info))
