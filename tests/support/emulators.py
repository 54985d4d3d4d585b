"""Cloud storage on loopback, for the real gcsfs, adlfs and huggingface_hub to talk to."""

import contextlib
import gzip
import hashlib
import http.client
import json
import os
import re
import subprocess
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from unittest import mock
from urllib.parse import parse_qs, quote, unquote

import pytest

from tests.support.servers import NO_PROBES, serving

AZURITE = Path(__file__).parents[2] / ".venv/azurite/node_modules/azurite/dist/src/blob/main.js"
# Azurite's development account, which is the same for everyone.
AZURITE_KEY = (
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/KBHBeksoGMGw=="
)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        front, body = self.server, self.rfile.read(int(self.headers.get("Content-Length", 0)))
        front.requests.append(self.path)
        if status := front.refuses(self.path):
            error = {"code": status, "message": "No access."}
            headers, data = {}, json.dumps({"error": error}).encode()
        else:
            status, headers, data = front.reply(self.command, self.path, self.headers, body)
        front.sent += len(data)
        self.send_response_only(status)
        if self.command != "HEAD":
            headers["content-length"] = len(data)
        for name, value in headers.items():
            if name not in ("connection", "transfer-encoding"):
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else data)

    do_GET = do_HEAD = do_POST = answer


class Front(ThreadingHTTPServer):
    """Stands before an emulator, counts requests and bytes, and refuses what a test asks it to."""

    def __init__(self, emulator_port=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.endpoint = f"http://127.0.0.1:{self.server_port}"
        self.emulator_port = emulator_port
        self.reset()

    def reset(self):
        self.requests, self.sent, self.refuses = [], 0, lambda path: None

    def reply(self, method, path, headers, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.emulator_port)) as to:
            to.request(method, path, body or None, dict(headers))
            response = to.getresponse()
            named = {name.lower(): value for name, value in response.getheaders()}
            return response.status, named, response.read()

    def handle_error(self, request, address):
        pass  # Clients hang up.


class Gcs(Front):
    """Adds two things that the service does and its emulator lacks: generations and gzip."""

    root = "gs://bucket"
    listing = re.compile(r"/o\?")

    def __init__(self, emulator_port):
        super().__init__(emulator_port)
        self.options, self.objects, self.names_generations = {"token": "anon"}, {}, True

    def put(self, name, data, encoding=None):
        fields = json.dumps({"name": name, "contentEncoding": encoding}).encode()
        parts = [(b"application/json", fields), (b"application/octet-stream", data)]
        body = b"".join(b"--fence\r\nContent-Type: %s\r\n\r\n%s\r\n" % part for part in parts)
        about = self.reply(
            "POST",
            "/upload/storage/v1/b/bucket/o?uploadType=multipart",
            {"Content-Type": "multipart/related; boundary=fence"},
            body + b"--fence--",
        )[2]
        self.objects[name] = json.loads(about)

    def delete(self, name):
        self.reply("DELETE", f"/storage/v1/b/bucket/o/{quote(name, safe='')}", {})

    def reply(self, method, path, headers, body=None):
        download = re.match(r"/download/.*/o/([^?]*)", path)
        about = self.objects.get(unquote(download[1]), {}) if download else {}
        if about.get("contentEncoding") == "gzip":
            status, named, data = super().reply(method, path, {})
            return status, named, gzip.decompress(data)
        status, named, data = super().reply(method, path, headers, body)
        if status == 206 and not data:
            return 416, {}, b""
        if about and self.names_generations:
            named["x-goog-generation"] = about["generation"]
        return status, named, data


class Azure(Front):
    root = "az://bucket"
    listing = re.compile("comp=list")

    def __init__(self, emulator_port):
        from azure.storage.blob import BlobServiceClient

        super().__init__(emulator_port)
        self.options = {"connection_string": self.connection(self.server_port)}
        service = BlobServiceClient.from_connection_string(self.connection(emulator_port))
        self._container = service.create_container("bucket")

    @staticmethod
    def connection(port, key=AZURITE_KEY):
        return (
            f"DefaultEndpointsProtocol=http;AccountName=devstoreaccount1;AccountKey={key};"
            f"BlobEndpoint=http://127.0.0.1:{port}/devstoreaccount1;"
        )

    def put(self, name, data, encoding=None):
        from azure.storage.blob import ContentSettings

        settings = ContentSettings(content_encoding=encoding)
        self._container.upload_blob(name, data, overwrite=True, content_settings=settings)

    def delete(self, name):
        self._container.delete_blob(name)


class Hub(Front):
    """The few calls of Hugging Face's API that reading a dataset's files takes."""

    root = "hf://datasets/owner/name"
    listing = re.compile("/tree/")

    def __init__(self):
        super().__init__()
        self.options, self.files = {"endpoint": self.endpoint, "token": False}, {}
        self.put, self.delete = self.files.__setitem__, self.files.pop

    def reply(self, method, path, headers, body=None):
        call, _, name = unquote(path.partition("?")[0]).partition("/main")
        name = name.lstrip("/")
        if call.endswith("/resolve") and name in self.files:
            start, last = map(int, re.findall(r"\d+", headers["Range"]))
            return 206, {}, self.files[name][start : last + 1]
        if call.endswith("/tree"):
            prefix = f"{name}/".lstrip("/")
            below = {n[len(prefix) :].split("/")[0] for n in self.files if n.startswith(prefix)}
            answer = [self._about(prefix + child) for child in sorted(below)] or None
        elif call.endswith("/paths-info"):
            answer = [self._about(n) for n in parse_qs(body.decode())["paths"] if n in self.files]
        else:
            answer = {"id": "owner/name"} if call == "/api/datasets/owner/name" else None
        if answer is None:
            return 404, {"x-error-code": "EntryNotFound"}, b""
        return 200, {}, json.dumps(answer).encode()

    def _about(self, name):
        data = self.files.get(name, b"")
        kind = "file" if name in self.files else "directory"
        return {
            "type": kind,
            "path": name,
            "size": len(data),
            "oid": hashlib.sha1(data).hexdigest(),
        }


def _client(package):
    assert NO_PROBES.items() <= os.environ.items(), "These must be set before a client is imported."
    pytest.importorskip(package, reason="The extra `dev` has the cloud clients.")


@contextlib.contextmanager
def gcs():
    emulators = pytest.importorskip("gcp_storage_emulator.server")
    emulator = emulators.create_server("127.0.0.1", 0, in_memory=True, default_bucket="bucket")
    with (
        emulator,
        serving(Gcs(emulator._api._httpd.server_port)) as front,  # noqa: SLF001
        mock.patch.dict(os.environ, STORAGE_EMULATOR_HOST=front.endpoint),
    ):
        _client("gcsfs")
        yield front


@contextlib.contextmanager
def azure(folder):
    _client("adlfs")
    assert AZURITE.exists(), "Run `make test`, which installs Azurite."
    flags = ["--disableTelemetry", "--inMemoryPersistence", "--skipApiVersionCheck", "--silent"]
    command = ["node", AZURITE, "--blobHost", "127.0.0.1", "--blobPort", "0", *flags]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            line = next(line for line in process.stdout if "listens on" in line)
            with serving(Azure(int(line.rpartition(":")[2]))) as front:
                yield front
        finally:
            process.kill()


@contextlib.contextmanager
def hub():
    _client("huggingface_hub")
    with serving(Hub()) as front:
        yield front
