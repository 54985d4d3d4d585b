"""A web server as storage.

fsspec gives the session and its options. The requests are made here, because its own reads hide
the status and headers that tell a range from a whole file, and one version from another.
"""

import html
import os
import re
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple
from urllib.parse import quote, urljoin

from .._base.phrases import byte_size
from .clients import Client
from .folders import Entry
from .names import WILDCARD, ShardSpec
from .remote import FIRST_WINDOW, Downloads, Piece, RemoteSource
from .source import Source, Stamp
from .store import LARGEST_WITHOUT_RANGES, Store
from .urls import Url, redacted

_PAUSES = (0.1, 0.5)
_PATIENCE_SECONDS = 30
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_CONTENT_RANGE = re.compile(r"bytes (?:(\d+)-\d+|\*)/(\d+)")
_LINK = re.compile(r"""<a\s[^>]*?href=["']([^"']+)""", re.IGNORECASE)
_TFDS_SHARD = re.compile(r"-\w+\.(tfrecord|array_record)-\d+-of-\d+$")


class _Reply(NamedTuple):
    """What a server sent, and whether that is an HTML page."""

    piece: Piece
    is_page: bool


class WebStore(Store):
    """A web server, on which a folder is a page of links.

    Links give no sizes, so a file's size and version come with its first read.
    """

    def __init__(self, url: Url, options: Mapping[str, Any], downloads: Downloads) -> None:
        super().__init__(url, options, downloads)
        self._first_pieces: dict[str, Piece] = {}

    def source(self, entry: Entry) -> Source:
        source = RemoteSource(entry.path, entry.stamp, self, self._downloads)
        if piece := self._first_pieces.pop(entry.path, None):
            source.take(piece)
        return source

    def fetch(self, path: str, start: int, stop: int) -> Piece:
        return self._get(path, range(start, stop)).piece

    def stamp(self, path: str) -> Stamp:
        return self.fetch(path, 0, 1).stamp

    def stamps(self, folder: str) -> dict[str, Stamp]:
        return {}

    def sidecars(self, data: Sequence[Entry]) -> list[Entry]:
        """A signature holds for one file, so a signed URL has none."""
        return [] if self._url.query else super().sidecars(data)

    def _sidecars_beside(self, data: Entry) -> list[Entry]:
        folder = os.path.dirname(data.path)
        if self._entries_if_allowed(folder) or not _TFDS_SHARD.search(data.path):
            return super()._sidecars_beside(data)
        found = []
        for name in ("dataset_info.json", "features.json"):
            try:
                found.append(self._look_up(f"{folder}/{name}"))
            except PermissionError:  # What a bucket answers for a missing file.
                continue
        return list(filter(None, found))

    def _entry(self, path: str) -> Entry | None:
        folder, name = os.path.split(path)
        below_host = path.partition("://")[2].partition("/")[2]
        if WILDCARD.search(below_host) or ShardSpec.parse(name):
            return None
        if not name or not below_host:
            return Entry(path.rstrip("/"), True) if self.entries(path.rstrip("/")) else None
        # In a long list, the neighbours of a file are taken for files without a request for each.
        if self._url.query or folder in self._asked:
            return Entry(path, False)
        if (entry := self._look_up(path)) and not entry.is_folder:
            self._asked.add(folder)
        return entry

    def _look_up(self, path: str) -> Entry | None:
        try:
            reply = self._get(path, range(FIRST_WINDOW))
        except FileNotFoundError:
            return None
        if reply.is_page and (links := _links(path, reply.piece.data)):
            if len(reply.piece.data) == reply.piece.stamp.size:
                self._listed[path] = {entry.path: entry for entry in links}
            return Entry(path, True)
        self._first_pieces[path] = reply.piece
        return Entry(path, False, reply.piece.stamp)

    def _entries_if_allowed(self, folder: str) -> dict[str, Entry]:
        try:
            return self.entries(folder)
        except OSError:  # Servers have many ways to say that they keep no page for a folder.
            return self._listed.setdefault(folder, {})

    def _matches(self, location: str) -> list[Entry]:
        folder, name = os.path.split(location)
        if not (spec := ShardSpec.parse(name)) or self._entries_if_allowed(folder):
            return super()._matches(location)
        return [Entry(f"{folder}/{spec.name(number)}", False) for number in range(spec.total)]

    def _list(self, folder: str) -> list[Entry]:
        reply = self._get(folder + "/", None)
        return _links(folder, reply.piece.data) if reply.is_page else []

    def _resolve(self, url: str) -> tuple[Any, str]:
        import fsspec

        # Quoting a URL anew would break its signature.
        return fsspec.filesystem("http", **{**self._options, "encoded": True}), url

    def _get(self, path: str, span: range | None) -> _Reply:
        def get(client: Client, url: str) -> _Reply:
            import aiohttp
            from fsspec.asyn import sync

            system = client.system
            for pause in _PAUSES:
                try:
                    return _Reply(*sync(system.loop, _send, system, url, span))
                except (aiohttp.ClientError, ConnectionError):
                    time.sleep(pause)
            return _Reply(*sync(system.loop, _send, system, url, span))

        return self.request(path, get)


async def _send(system: Any, url: str, span: range | None) -> _Reply:
    import aiohttp

    options = {**system.kwargs, "auto_decompress": False}
    options["headers"] = {**options.get("headers", {}), "Accept-Encoding": "identity"}
    if span:
        options["headers"]["Range"] = f"bytes={span.start}-{span.stop - 1}"
    if "timeout" not in options | system.client_kwargs:
        patience = _PATIENCE_SECONDS
        options["timeout"] = aiohttp.ClientTimeout(sock_connect=patience, sock_read=patience)
    session = await system.set_session()
    async with session.get(system.encode_url(_quoted(url)), **options) as response:
        status, headers = response.status, response.headers
        version = next((f"{h}={headers[h]}" for h in ("ETag", "Last-Modified") if h in headers), "")
        is_page = response.content_type == "text/html"
        place = _CONTENT_RANGE.fullmatch(headers.get("Content-Range", ""))
        if status == 200:
            data = await _whole(response)
            return _Reply(Piece(0, data, Stamp(len(data), version)), is_page)
        if status == 206 and place:
            stamp = Stamp(int(place[2]), version)
            return _Reply(Piece(int(place[1] or 0), await response.read(), stamp), is_page)
        if status == 416 and span and (place or not span.start):
            return _Reply(Piece(0, b"", Stamp(int(place[2]) if place else 0, "")), False)
        raise _refusal(status, response.reason)


async def _whole(response: Any) -> bytes:
    data = bytearray()
    while max(len(data), response.content_length or 0) <= LARGEST_WITHOUT_RANGES:
        if not (piece := await response.content.readany()):
            return bytes(data)
        data += piece
    raise OSError(
        "the server does not support range requests, and the file is over "
        f"{byte_size(LARGEST_WITHOUT_RANGES)}. Download it, and open the copy."
    )


def _refusal(status: int, reason: str) -> OSError:
    answer = f"the server answered {status} {reason}."
    if status in (404, 410):
        return FileNotFoundError()
    if status in (401, 403):
        return PermissionError(f"{answer} Credentials are missing, wrong or expired.")
    return (ConnectionError if status in _PASSING_STATUSES else OSError)(answer)


def _quoted(url: str) -> str:
    return quote(url, safe="%/:?#[]@!$&'()*+,;=")


def _links(folder: str, page: bytes) -> list[Entry]:
    base = _quoted(folder) + "/"
    links = _LINK.findall(page.decode(errors="replace"))
    targets = {redacted(urljoin(base, _quoted(html.unescape(link)))) for link in links}
    names = {target[len(base) :] for target in targets if target.startswith(base)}
    return [
        Entry(f"{folder}/{name.rstrip('/')}", name.endswith("/"))
        for name in sorted(names)
        if re.fullmatch(r"[^/]+/?", name)
    ]
