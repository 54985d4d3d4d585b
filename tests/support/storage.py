"""A folder of its own for a test, in any kind of remote storage, behind the same few calls."""

import fsspec

import tfrwidget


class Storage:
    """`kind` is "memory", "http", or the name of a fixture: s3, gcs, azure or hub."""

    def __init__(self, kind, request):
        folder = request.getfixturevalue("tmp_path").name
        self.kind, self.server, self.options = kind, None, None
        if kind == "memory":
            memory, self.url = fsspec.filesystem("memory"), f"memory://{folder}"
            self.put = lambda name, data: memory.pipe(f"{self.url}/{name}", data)
            self.delete = lambda name: memory.rm(f"{self.url}/{name}")
            request.addfinalizer(memory.store.clear)
        elif kind == "http":
            self.server = request.getfixturevalue("web")
            self.url = f"{self.server.url}/{folder}"
            self.put = lambda name, data: self.server.files.update({f"{folder}/{name}": data})
            self.delete = lambda name: self.server.files.pop(f"{folder}/{name}")
        else:
            self.server = request.getfixturevalue(kind)
            self.url, self.options = f"{self.server.root}/{folder}", self.server.options
            self.put = lambda name, *content: self.server.put(f"{folder}/{name}", *content)
            self.delete = lambda name: self.server.delete(f"{folder}/{name}")
            self.server.reset()

    def open(self, name=""):
        return tfrwidget.open(f"{self.url}/{name}", storage_options=self.options)
