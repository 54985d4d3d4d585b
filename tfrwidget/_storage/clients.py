"""How to read a range, and learn the file's version, in as few requests as each store allows."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any, ClassVar

from .remote import Piece
from .source import Stamp

# What the stores call a version, those that change only with the content first.
_VERSIONS = ("generation", "ETag", "etag", "blob_id", "mtime", "last_modified", "created")
_CONTENT_RANGE = re.compile(r"bytes (\d+)-\d+/(\d+)")
_REFUSED = (401, 403)


def stamp_of(info: Mapping[str, Any]) -> Stamp:
    """From the details that fsspec gives of a file."""
    key = next((key for key in _VERSIONS if info.get(key)), "")
    version = info.get(key, "")
    text = str(version.timestamp() if isinstance(version, datetime) else version).strip('"')
    size = int(info["size"])
    return Stamp(size, f"{key}={text}", size > 0 and info.get("contentEncoding") == "gzip")


class Client:
    """Any fsspec file system. A range costs a second, small request for the version."""

    extra: ClassVar[str] = ""
    """The extra of tfrwidget that installs it."""
    anonymous: ClassVar[tuple[str, Any] | None] = None
    """The storage option, and its value, that reads a public bucket without credentials."""

    def __init__(self, system: Any) -> None:
        self.system = system

    @staticmethod
    def is_refusal(error: Exception) -> bool:
        """Whether credentials are missing, wrong or not enough."""
        return isinstance(error, PermissionError)

    def info(self, name: str) -> Mapping[str, Any]:
        """Never from a cached listing, which may be the parent folder's."""
        self.system.invalidate_cache(name)
        self.system.invalidate_cache(name.rpartition("/")[0] or name)
        info: Mapping[str, Any] = self.system.info(name)
        return info

    def stamp(self, name: str) -> Stamp:
        return stamp_of(self.info(name))

    def fetch(self, name: str, start: int, stop: int) -> Piece:
        from fsspec import AbstractFileSystem

        system = self.system
        # Without a `cat_file` of its own, it opens a file that would read 5 MB ahead.
        opens_file = type(system).cat_file is AbstractFileSystem.cat_file and not system.async_impl
        is_cache = hasattr(system, "cache_size")
        options = {"cache_type": "none"} if opens_file and not is_cache else {}
        return Piece(start, system.cat_file(name, start, stop, **options), self.stamp(name))


class S3Client(Client):
    """s3fs asks for the ETag that it listed, so one request both reads and checks."""

    extra = "s3"
    anonymous = ("anon", True)

    @staticmethod
    def is_refusal(error: Exception) -> bool:
        from botocore.exceptions import NoCredentialsError

        return isinstance(error, PermissionError | NoCredentialsError)

    def stamp(self, name: str) -> Stamp:
        """Keeps the listing, without which each read costs two requests."""
        return stamp_of(self.system.info(name, refresh=True))

    def fetch(self, name: str, start: int, stop: int) -> Piece:
        with self.system.open(name, "rb", cache_type="none") as file:
            stamp = stamp_of(file.details)
            try:
                file.seek(start)
                return Piece(start, file.read(stop - start), stamp)
            except OSError:
                if (now := self.stamp(name)) == stamp:
                    raise
                return Piece(start, b"", now)


class GcsClient(Client):
    """A download's headers name its generation, which gcsfs's own reads do not pass on."""

    extra = "gcs"
    anonymous = ("token", "anon")

    @staticmethod
    def is_refusal(error: Exception) -> bool:
        from google.auth.exceptions import DefaultCredentialsError, RefreshError

        # For status 403, gcsfs raises a bare OSError that has only its text to go by.
        is_forbidden = type(error) is OSError and str(error).startswith("Forbidden")
        is_login = isinstance(error, PermissionError | DefaultCredentialsError | RefreshError)
        return is_forbidden or is_login or getattr(error, "code", None) in _REFUSED

    def stamp(self, name: str) -> Stamp:
        """`info` would also ask whether there is a folder of this name."""
        bucket, key, generation = self.system.split_path(name)
        return stamp_of(
            self.system.call("GET", "b/{}/o/{}", bucket, key, json_out=True, generation=generation)
        )

    def fetch(self, name: str, start: int, stop: int) -> Piece:
        asked = {"Range": f"bytes={start}-{stop - 1}"}
        try:
            headers, data = self.system.call("GET", self.system.url(name), headers=asked)
        except Exception as error:
            if getattr(error, "code", None) != 400:
                raise
            return super().fetch(name, start, stop)  # gcsfs has other ways, as to a zonal bucket.
        place = _CONTENT_RANGE.fullmatch(headers.get("Content-Range", ""))
        if place and (generation := headers.get("X-Goog-Generation")):
            return Piece(int(place[1]), data, Stamp(int(place[2]), f"generation={generation}"))
        return Piece(int(place[1]) if place else 0, data, self.stamp(name))


class AzureClient(Client):
    """adlfs's own reads drop the ETag, and unpack a blob whose Content-Encoding is gzip."""

    extra = "azure"
    anonymous = ("anon", True)

    @staticmethod
    def is_refusal(error: Exception) -> bool:
        from azure.core.exceptions import ClientAuthenticationError

        is_login = isinstance(error, PermissionError | ClientAuthenticationError)
        return is_login or getattr(error, "status_code", None) in _REFUSED

    def fetch(self, name: str, start: int, stop: int) -> Piece:
        from azure.core.exceptions import ResourceNotFoundError
        from fsspec.asyn import sync

        container, blob, version = self.system.split_path(name)
        given = self.system.storage_options
        timeouts = {
            key: given[key]
            for key in ("timeout", "connection_timeout", "read_timeout")
            if given.get(key)
        }

        async def download() -> Piece:
            client = self.system.service_client.get_blob_client(container, blob)
            stream = await client.download_blob(
                start, stop - start, version_id=version, decompress=False, **timeouts
            )
            size = stream.properties.content_range.rpartition("/")[2]
            stamp = stamp_of({"size": size, "etag": stream.properties.etag})
            return Piece(start, await stream.readall(), stamp)

        try:
            piece: Piece = sync(self.system.loop, download)
        except ResourceNotFoundError:
            raise FileNotFoundError(name) from None
        return piece


class HubClient(Client):
    """Hugging Face lists a whole folder to describe one file, unless it is told to refresh."""

    @staticmethod
    def is_refusal(error: Exception) -> bool:
        return getattr(getattr(error, "response", None), "status_code", None) in _REFUSED

    def stamp(self, name: str) -> Stamp:
        return stamp_of(self.system.info(name, refresh=True, expand_info=True))


CLIENTS: dict[str, type[Client]] = {
    **dict.fromkeys(("s3", "s3a"), S3Client),
    **dict.fromkeys(("gs", "gcs"), GcsClient),
    **dict.fromkeys(("az", "abfs", "abfss"), AzureClient),
    "hf": HubClient,
}
"""By a URL's scheme."""
