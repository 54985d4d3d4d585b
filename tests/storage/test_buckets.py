"""What is particular to each store: the cost of a range, refusals, and Content-Encoding."""

import gzip
import json
import pickle

import fsspec
import numpy as np
import pytest

import tfrwidget
from tests.support.emulators import AZURITE_KEY
from tests.support.files import frames
from tests.support.numbered import numbered, numbers
from tests.support.storage import Storage
from tfrwidget._base.errors import SourceChangedError
from tfrwidget._records.listing import list_source
from tfrwidget._storage import store
from tfrwidget._storage.remote import FIRST_WINDOW

NOISE = np.random.default_rng(0).integers(0, 16, (5000, 400), np.uint8)
LARGE = frames([{"n": n, "noise": row.tobytes()} for n, row in enumerate(NOISE)])


@pytest.mark.parametrize(("kind", "each"), [("s3", 1), ("gcs", 1), ("azure", 1), ("hub", 2)])
def test_a_range_costs_few_requests_and_no_further_bytes(request, kind, each):
    storage = Storage(kind, request)
    storage.put("a", frames([bytes(8 << 20)]))
    source = list_source(f"{storage.url}/a", "auto", storage.options).records.shards[0].source
    storage.server.reset()
    for offset in (5 << 20, 3 << 20, 1 << 20):
        assert source.read(offset, 100) == bytes(100)
    assert len(storage.server.requests) == 3 * each
    assert not any(map(storage.server.listing.search, storage.server.requests))
    assert 0 <= storage.server.sent - 3 * FIRST_WINDOW < 2000


@pytest.mark.parametrize("kind", ["s3", "gcs", "azure", "hub"])
def test_many_shards_are_opened_and_checked_with_one_listing_each(request, kind):
    storage = Storage(kind, request)
    for shard in range(30):
        storage.put(f"part-{shard:05}-of-00030", frames(numbered(shard, shard + 1)))
    dataset, server = storage.open("part-*"), storage.server
    assert len(server.requests) <= 5
    assert len(dataset) == 30
    server.reset()
    dataset._records.require_unchanged()
    assert len(server.requests) == (2 if kind == "azure" else 1)  # adlfs lists in two steps.
    storage.put("part-00017-of-00030", frames(numbered(0, 1)))
    with pytest.raises(SourceChangedError, match="part-00017-of-00030"):
        len(dataset)


@pytest.mark.parametrize("way", ["no generation", "bad request"])
def test_gcs_asks_for_the_version_where_a_download_does_not_name_it(request, monkeypatch, way):
    storage = Storage("gcs", request)
    storage.put("a", LARGE)
    monkeypatch.setattr(storage.server, "names_generations", False)
    if way == "bad request":
        statuses = iter([400])
        storage.server.refuses = lambda path: "/download/" in path and next(statuses, None)
    dataset = storage.open("a")
    assert dataset[1000].features["n"][0] == 1000
    storage.put("a", LARGE[::-1])
    with pytest.raises(SourceChangedError):
        dataset._records.shards[0].source.read(len(LARGE) - 1, 1)


@pytest.mark.parametrize(("kind", "status"), [("gcs", 403), ("gcs", 401), ("azure", 403)])
def test_files_open_in_a_folder_that_cannot_be_listed(request, kind, status):
    storage = Storage(kind, request)
    for shard in range(3):
        storage.put(f"{shard}.tfrecord", frames(numbered(shard, shard + 1)))
    storage.server.refuses = lambda path: storage.server.listing.search(path) and status
    urls = [f"{storage.url}/{shard}.tfrecord" for shard in range(3)]
    dataset = tfrwidget.open(urls, storage_options=storage.options)
    assert (len(dataset), numbers(dataset)) == (3, [0, 1, 2])
    with pytest.raises(PermissionError):
        storage.open("*.tfrecord")


@pytest.mark.parametrize("kind", ["gcs", "azure"])
def test_an_object_stored_with_gzip_encoding_is_read_whole(request, kind):
    storage = Storage(kind, request)
    storage.put("a.tfrecord", gzip.compress(LARGE, 1), "gzip")
    for name in ("", "a.tfrecord"):
        dataset = storage.open(name)
        assert (len(dataset), numbers(dataset)) == (5000, list(range(5000)))
    assert len(pickle.loads(pickle.dumps(dataset))) == 5000
    storage.put("a.tfrecord", gzip.compress(LARGE[:-500], 1), "gzip")
    with pytest.raises(SourceChangedError):
        len(dataset)


def test_a_gzip_encoded_sidecar_is_read(request):
    storage = Storage("gcs", request)
    features = {"featuresDict": {"features": {"label": {"classLabel": {}}}}}
    storage.put("a.tfrecord", frames([{"label": 1}]))
    storage.put("features.json", gzip.compress(json.dumps(features).encode()), "gzip")
    storage.put("label.labels.txt", gzip.compress(b"cat\ndog\n"), "gzip")
    assert storage.open().where("label == 'dog'").tolist() == [0]


def test_a_large_gzip_encoded_object_is_refused_with_the_cause(request, monkeypatch):
    storage = Storage("gcs", request)
    storage.put("a.tfrecord", gzip.compress(LARGE, 1), "gzip")
    monkeypatch.setattr(store, "LARGEST_WITHOUT_RANGES", 100_000)
    with pytest.raises(OSError, match="Content-Encoding: gzip"):
        storage.open("a.tfrecord")
    assert storage.server.sent < 10_000


def test_a_refusal_on_gcs_says_how_to_change_access(request, monkeypatch):
    storage = Storage("gcs", request)
    storage.put("a", frames(numbered(0, 2)))
    storage.server.refuses = lambda path: 403
    with pytest.raises(PermissionError, match="`token` made it anonymous"):
        storage.open("*")
    # gcsfs would search the machine for credentials, so the default client is this anonymous one.
    anonymous = fsspec.filesystem("gcs", **storage.options)
    monkeypatch.setattr(fsspec, "url_to_fs", lambda url, **_: (anonymous, url[len("gs://") :]))
    with pytest.raises(PermissionError, match='storage option `token` to "anon"'):
        tfrwidget.open(f"{storage.url}/*")


def test_a_wrong_azure_key_suggests_anonymous_access_and_is_not_shown(azure):
    key = AZURITE_KEY.replace("E", "F")
    options = {"connection_string": azure.connection(azure.server_port, key)}
    with pytest.raises(PermissionError, match="storage option `anon` to true") as refusal:
        tfrwidget.open("az://bucket/*", storage_options=options)
    assert key not in str(refusal.value)
