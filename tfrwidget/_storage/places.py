"""From a path or a URL, as a user gives it, to the storage that holds it."""

import errno
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import unquote

from .folders import Folders
from .names import WILDCARD
from .remote import Downloads
from .source import Source
from .store import Store
from .urls import Url, parse_url, without_secrets
from .web import WebStore

Location = str | os.PathLike[str]
Place = str | Url
"""An absolute local path, or a URL."""

_LAST_STEP_UP = re.compile(r"(.*[/\\]\.\.)(?:[/\\]+(.*))?", re.DOTALL)
_DRIVE = re.compile(r"/?([a-zA-Z]:)(/|$)")


def place_of(location: Location | bytes) -> Place:
    text = os.fsdecode(location)
    if not text:
        raise FileNotFoundError("The path to open is empty.")
    url = parse_url(text.strip())
    if url and url.scheme != "file://":
        return url if url.is_web else url._replace(path=url.path.rstrip("/"))
    path = _absolute(os.path.expanduser(file_url_path(text.strip()) if url else text))
    # A URL that was pasted with quotes, or that went through pathlib, is no path to repeat.
    if (shown := without_secrets(text)) != text and not os.path.lexists(path):
        raise FileNotFoundError(errno.ENOENT, "No such file, and not a well-formed URL", shown)
    return path


def file_url_path(url: str, *, has_drives: bool = os.name == "nt") -> str:
    """The path that a file:// URL names (RFC 8089)."""
    path = unquote(re.sub(r"^file://(localhost(?=/))?", "", url))
    if not has_drives:
        return path
    if drive := _DRIVE.match(path):
        return path[drive.start(1) :]
    return path if path.startswith("/") else f"//{path}"


def shown(place: Place) -> str:
    return place.shown if isinstance(place, Url) else place


def _absolute(path: str) -> str:
    """Links keep their names, except before `..`, which leads out of the folder that they name."""
    path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
    if not (parts := _LAST_STEP_UP.fullmatch(path)):
        return os.path.abspath(path)
    if not os.path.exists(parts[1]) and WILDCARD.search(parts[1]):
        return path
    if not os.path.exists(parts[1]):
        raise FileNotFoundError(errno.ENOENT, "No such folder", parts[1])
    return os.path.abspath(os.path.join(os.path.realpath(parts[1]), parts[2] or ""))


class Stores:
    """The local disk, and one store for each scheme, login and query that is asked for."""

    def __init__(self, options: Mapping[str, Any], downloads: Downloads) -> None:
        self._options = options
        self._downloads = downloads
        self._local = Folders()
        self._remote: dict[Url, Store] = {}

    @property
    def have_secrets(self) -> bool:
        return any(self._options or url.login or url.query for url in self._remote)

    def of(self, place: Place) -> Folders:
        if not isinstance(place, Url):
            return self._local
        if (access := place._replace(path="")) not in self._remote:
            kind = WebStore if access.is_web else Store
            self._remote[access] = kind(access, self._options, self._downloads)
        return self._remote[access]


def shares_store(location: str, data: Iterable[str]) -> bool:
    """Whether the `storage_options` that were given with the data may be used for this URL too.

    They must not reach another service or web host, since they can hold credentials.
    """

    def store(url: Url) -> tuple[str, str]:
        return url.protocol, url.path.partition("/")[0].lower() if url.is_web else ""

    stores = {store(url) for url in map(parse_url, data) if url}
    url = parse_url(location.strip())
    return url is not None and (not stores or store(url) in stores)


def single_file(location: Location, options: Mapping[str, Any] | None = None) -> Source:
    """One local or remote file, such as a vocabulary. No error holds a URL's secrets."""
    place = place_of(location)
    store = Stores(options or {}, Downloads()).of(place)
    return store.source(store.file(shown(place)))
