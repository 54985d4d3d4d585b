"""Storage for the tests, on loopback: a web server that misbehaves on request, and moto's S3."""

import contextlib
import re
import threading
import time
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote

KEY, SECRET = "AKIADUMMYDUMMYDUMMY0", "dummy/secret+key-of-the-tests"
NO_PROBES = {
    "AWS_EC2_METADATA_DISABLED": "true",
    "NO_GCE_CHECK": "true",
    "GCSFS_NO_TELEMETRY": "1",
    "GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_ENDPOINT": "http://127.0.0.1:1",  # For any request that is not given the stand-in's port.
}
NO_CLOUD = {
    **NO_PROBES,
    "AWS_ACCESS_KEY_ID": KEY,
    "AWS_SECRET_ACCESS_KEY": SECRET,
    "AWS_DEFAULT_REGION": "us-east-1",
    "AWS_CONFIG_FILE": "/dev/null",
    "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        web = self.server
        path, _, query = self.path.partition("?")
        name = unquote(path).lstrip("/")
        web.requests.append(self.path)
        time.sleep(web.delay)
        web.on_request(name)
        fault = web.faults.pop(0) if web.faults else web.lasting_fault
        if isinstance(fault, int):
            return self._reply(fault)
        if fault == "drop":
            self.close_connection = True
            return None
        if not web.admits(query, self.headers):
            return self._reply(403)
        if name in web.redirects:
            return self._reply(302, Location=web.redirects[name])
        if name in web.files:
            return self._file(web.files[name], is_cut=fault == "cut")
        return self._folder(name)

    def _folder(self, name):
        prefix = name.rstrip("/") + "/" if name else ""
        below = [other[len(prefix) :] for other in self.server.files if other.startswith(prefix)]
        if not below or not self.server.has_index:
            return self._reply(404)
        if name != prefix:
            return self._reply(301, Location=f"/{prefix}")
        links = ["../", "?C=N;O=D", *{quote("".join(n.partition("/")[:2])) for n in below}]
        page = "<html>" + "".join(f'<a href="{link}">link</a>' for link in links)
        return self._reply(200, page.encode(), **{"Content-Type": "text/html"})

    def _file(self, data, is_cut):
        headers = {"ETag": f'"{zlib.crc32(data[:4096] + data[-4096:])}"', **self.server.headers}
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not asked or not self.server.longest_range:
            return self._reply(200, data, is_cut, **headers)
        start = int(asked[1])
        if start >= len(data):
            return self._reply(416, **{"Content-Range": f"bytes */{len(data)}"})
        body = data[start : min(int(asked[2]) + 1, start + self.server.longest_range)]
        headers["Content-Range"] = f"bytes {start}-{start + len(body) - 1}/{len(data)}"
        return self._reply(206, body, is_cut, **headers)

    def _reply(self, status, body=b"", is_cut=False, **headers):
        self.server.sent += len(body)
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.close_connection = is_cut
        with contextlib.suppress(ConnectionError):
            self.wfile.write(body[: len(body) // 2] if is_cut else body)

    def log_message(self, *arguments):
        pass


class Web(ThreadingHTTPServer):
    """A fault is "drop" (no answer), "cut" (half of the body) or a status."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files, self.redirects, self.headers = {}, {}, {}
        self.requests, self.sent = [], 0
        self.faults, self.lasting_fault = [], None
        self.delay = 0
        self.longest_range = 1 << 40
        self.has_index = True
        self.admits = lambda query, headers: True
        self.on_request = lambda name: None

    def handle_error(self, request, address):
        pass  # Clients hang up.


class Bucket:
    """moto's S3 behind a counter. Objects go straight into its memory, which is much quicker."""

    root = "s3://bucket"
    listing = re.compile("list-type")

    def __init__(self):
        from moto.s3.models import s3_backends
        from moto.server import DomainDispatcherApplication, create_backend_app
        from werkzeug.serving import WSGIRequestHandler, make_server

        class Quiet(WSGIRequestHandler):
            def log(self, *arguments):
                pass

        self.requests, self.sent, self.is_refusing = [], 0, False
        self._moto = DomainDispatcherApplication(create_backend_app)
        self._backend = s3_backends["123456789012"]["aws"]
        self._backend.reset()  # One backend serves the whole process.
        self._backend.create_bucket("bucket", "us-east-1")
        self.server = make_server("127.0.0.1", 0, self._app, threaded=True, request_handler=Quiet)
        self.endpoint = f"http://127.0.0.1:{self.server.server_port}"
        self.options = {"key": KEY, "secret": SECRET, "endpoint_url": self.endpoint}

    def reset(self):
        self.requests, self.sent = [], 0

    def put(self, name, data):
        self._backend.put_object("bucket", name, data)

    def delete(self, name):
        self._backend.delete_object("bucket", name)

    def _app(self, environ, start_response):
        self.requests.append(f"{environ['REQUEST_METHOD']} {environ['REQUEST_URI']}")
        if self.is_refusing:
            start_response("403 Forbidden", [])
            message = f"<Code>InvalidAccessKeyId</Code><Message>{KEY} is unknown</Message>"
            return [f"<Error>{message}</Error>".encode()] * (environ["REQUEST_METHOD"] != "HEAD")
        body = b"".join(self._moto(environ, start_response))
        self.sent += len(body)
        return [body]


@contextlib.contextmanager
def serving(server):
    thread = threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True)
    thread.start()
    try:
        yield server
    finally:
        server.shutdown()
        server.server_close()
