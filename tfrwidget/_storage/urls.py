"""URLs, and keeping their secrets out of everything that is shown."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import unquote

_SCHEME = re.compile(r"(?:\w+::)*([a-zA-Z][a-zA-Z0-9+]+)://")
# A secret key may hold a slash, but what follows `host:port/` is a path, as in `name@4`.
_LOGIN = re.compile(r"[^/?#]*@|[^/:@\[]+:(?!\d+/)[^@]*@")
_WEB_QUERY = re.compile(r"[?#]")
# Elsewhere, ? is also a wildcard. After ::, a chained URL names the archive's own place.
_STORE_QUERY = re.compile(r"\?[\w.%-]+=|::")
_URL_IN_TEXT = re.compile(r"\b[a-z][a-z0-9+]+://[^\s'\"]+", re.IGNORECASE)
# What is left of a URL that has lost its scheme, or a slash of it.
_LOOSE_SECRET = re.compile(r"(?<=:/)[^/\s:@]+:[^\s@]+@|\?[\w.%-]+=[^\s'\"]*")
_PUBLIC_OPTION = re.compile("endpoint|region")
_KEY_IN_OPTION = re.compile(r"(?:key|sig|signature)=([^;&\s]+)", re.IGNORECASE)
_SHORTEST_SECRET = 4


class Url(NamedTuple):
    """A URL, split so that its login and query can be left out. Joined, it is as it was given."""

    scheme: str
    login: str
    path: str
    query: str

    @property
    def shown(self) -> str:
        return self.scheme + self.path

    @property
    def protocol(self) -> str:
        return self.scheme.removesuffix("://").rpartition("::")[2].lower()

    @property
    def is_web(self) -> bool:
        return self.scheme.lower() in ("http://", "https://")

    def __repr__(self) -> str:
        return f"<Url {self.shown}>"


def parse_url(text: str) -> Url | None:
    """None for a local path."""
    if not (scheme := _SCHEME.match(text)):
        return None
    rest = text[scheme.end() :]
    found = _LOGIN.match(rest)
    login = found[0] if found else ""
    if scheme[1] in ("abfs", "abfss") and ":" not in login:  # container@account
        login = ""
    rest = rest[len(login) :]
    query = (_WEB_QUERY if scheme[1].lower() in ("http", "https") else _STORE_QUERY).search(rest)
    end = query.start() if query else len(rest)
    return Url(scheme[0], login, rest[:end], rest[end:])


def redacted(location: str) -> str:
    return url.shown if (url := parse_url(location)) else location


def without_secrets(text: str) -> str:
    """Any text, with the login and the query taken out of whatever looks like a URL."""
    return _LOOSE_SECRET.sub("", _URL_IN_TEXT.sub(lambda found: redacted(found[0]), text))


def scrubbed(message: str, url: Url, options: Mapping[str, object]) -> str:
    """A library's message, which may quote this URL, one that it redirects to, or an option."""
    message = without_secrets(message)
    values = re.findall(r"=([^&#]+)", url.query)
    secrets = {*re.split(r"[:@/]", url.login), url.query, *values, *_words(options)}
    for secret in sorted(secrets | set(map(unquote, secrets)), key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            message = message.replace(secret, "…")
    return message


def _words(option: object) -> Iterator[str]:
    if isinstance(option, str):
        yield from option.split()
        yield from _KEY_IN_OPTION.findall(option)
    elif isinstance(option, Mapping):
        yield from _words([v for k, v in option.items() if not _PUBLIC_OPTION.search(str(k))])
    elif isinstance(option, list | tuple):
        for item in option:
            yield from _words(item)
