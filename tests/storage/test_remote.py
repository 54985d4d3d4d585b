"""Datasets on a web server and in a bucket."""

import base64
import gzip
import json
import os
import pickle
import re
import sys
import traceback
import warnings
from unittest import mock

import fsspec
import pytest

import tfrwidget
from tests.support.files import frames
from tests.support.numbered import numbered, numbers
from tests.support.servers import KEY, NO_CLOUD, SECRET
from tests.support.storage import Storage
from tests.support.tfds import tfds_files
from tests.support.widget import EVERYTHING, reply_to
from tfrwidget._base.errors import SourceChangedError
from tfrwidget._storage import remote, urls
from tfrwidget._storage import web as web_module

LARGE = frames(numbered(0, 3000, 1000))


@pytest.fixture(params=["s3", "gcs", "azure", "hub", "http", "memory"])
def storage(request):
    return Storage(request.param, request)


@pytest.fixture(params=["s3", "gcs", "azure", "http"])
def counted_storage(request):
    return Storage(request.param, request)


def test_each_way_to_name_remote_files(storage):
    names = [f"set/x-0000{shard}-of-00003.rec" for shard in range(3)]
    for shard, name in enumerate(names):
        data = frames(numbered(10 * shard, 10 * shard + 10))
        storage.put(name, gzip.compress(data) if shard == 1 else data)
    storage.put("set/_SUCCESS", b"")
    storage.put("set/notes.txt", b"not data")
    files = [f"{storage.url}/{name}" for name in names]
    patterns = ("", "set", "set/", "set/x-*", "set/x@3.rec", "s*/x-0000[0-2]*", "**/*.rec")
    for source in (*(f"{storage.url}/{pattern}" for pattern in patterns), files):
        dataset = tfrwidget.open(source, storage_options=storage.options)
        assert (dataset.files, numbers(dataset)) == (files, list(range(30))), source
    assert dataset._records.is_remote and dataset[25].file == files[2]
    assert numbers(pickle.loads(pickle.dumps(storage.open(names[1])))) == list(range(10, 20))
    for absent in ("set/absent", "absent/", "set/y-*", "set/y@3"):
        with pytest.raises(FileNotFoundError):
            storage.open(absent)


def test_an_empty_remote_file_has_no_records(storage):
    storage.put("a b.rec", b"")
    assert len(storage.open("a b.rec")) == len(storage.open()) == 0


def test_sidecars_are_read_from_remote_storage(storage):
    storage.put("d-train.tfrecord-00000-of-00001", frames([{"label": 1}]))
    storage.put("label.labels.txt", b"cat\ndog\n")
    features = {"featuresDict": {"features": {"label": {"classLabel": {}}}}}
    storage.put("features.json", json.dumps(features).encode())
    for name in ("", "d-train.tfrecord-00000-of-00001"):
        assert storage.open(name).where("label == 'dog'").tolist() == [0]


@pytest.mark.parametrize("padding", [100, 60_000])
@pytest.mark.parametrize("kind", ["s3", "http"])
def test_the_first_screen_of_a_thousand_shards_is_cheap(request, kind, padding):
    storage = Storage(kind, request)
    server = storage.server
    large, small = frames(numbered(0, 12_000_000 // (padding + 900), padding)), LARGE[:10_410]
    for shard in range(1000):
        storage.put(f"part-{shard:05}-of-01000", large if shard in (0, 500, 999) else small)
    view = tfrwidget.TFRView(storage.url + "/", storage_options=storage.options)
    view._repr_mimebundle_()
    assert len(view._first_paint["body"]["rows"]["rows"]) == 16  # noqa: SLF001
    listings = [r for r in server.requests if "delimiter" in r and "max-keys" not in r]
    assert len(listings + [r for r in server.requests if r.endswith("/")]) == 1
    assert len(server.requests) <= 14, server.requests
    assert server.sent < 7_000_000


@pytest.mark.parametrize("query", ["", "?sig=1"])
def test_a_long_list_of_urls_costs_no_request_for_each(web, query):
    web.files = {f"part-{shard:03}": frames(numbered(shard, shard + 1)) for shard in range(300)}
    dataset = tfrwidget.open([f"{web.url}/{name}{query}" for name in web.files])
    assert dataset[1].features["n"][0] == 1 and len(web.requests) <= 3


def test_a_view_downloads_no_more_than_its_budget_unasked(web, monkeypatch):
    monkeypatch.setattr("tfrwidget._scan.scan.REMOTE_BUDGET", 4_000_000)
    web.files = {f"part-{shard:05}-of-01000": LARGE for shard in range(1000)}
    view = tfrwidget.TFRView(web.url)
    while not (status := reply_to(view, "work")["status"])["isResting"]:
        pass
    assert status["scanned"] and not status["isScanned"] and web.sent < 6_000_000
    assert "~3.1 GB" in reply_to(view, "overview")["result"]["facts"]


def test_a_scan_reads_ahead_and_fetches_nothing_twice(counted_storage):
    data = frames(numbered(0, 200, 100_000))
    counted_storage.put("a", data)
    dataset = counted_storage.open("a")
    assert len(dataset) == dataset.profile().records == 200
    assert len(counted_storage.server.requests) <= 16
    assert dataset._records.downloaded <= len(data)


def test_declared_lengths_give_the_count_and_a_jump_without_a_scan(counted_storage):
    for name, data in tfds_files([30] * 50).items():
        counted_storage.put(name, data)
    dataset = counted_storage.open()
    assert (len(dataset), dataset[1234].features["n"][0]) == (1500, 1234)
    asked = re.findall(r"(\d+)-of-", " ".join(counted_storage.server.requests))
    assert set(asked) == {"00000", "00041"} and len(asked) <= 3


def test_shards_and_their_metadata_need_no_index_page(web):
    web.files, web.has_index = tfds_files([5] * 20), False
    dataset = tfrwidget.open(f"{web.url}/d-train.tfrecord@20")
    assert (len(dataset), dataset[77].features["n"][0]) == (100, 77)
    assert len(web.requests) <= 6  # One is to see that the first shard is unchanged.


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_passing_faults_and_delay_go_unnoticed(web, pack):
    web.files["a"], web.delay, web.longest_range = (
        pack(LARGE),
        0.005,
        4000 + 200_000 * (pack is bytes),
    )
    web.faults = ["cut", None, None, "drop", 503, None, "cut", 429, None] * 3
    assert numbers(tfrwidget.open(f"{web.url}/a")) == list(range(3000))
    assert len(web.faults) < 18


@pytest.mark.parametrize("fault", ["drop", "cut", 500, 403])
@pytest.mark.parametrize("level", [None, 0])
def test_a_failed_read_is_an_error_that_can_be_retried(web, fault, level):
    data = LARGE if level is None else gzip.compress(LARGE, level)
    web.files = {f"part-{shard}": data[: len(data) * (shard % 9 == 0)] for shard in range(10)}
    dataset = tfrwidget.open(web.url)
    web.lasting_fault = fault
    for call in (lambda: len(dataset), dataset.profile, lambda: list(iter(dataset))):
        with pytest.raises(OSError, match=r"Could not read http://.*part-"):
            call()
    with pytest.raises(OSError, match="Could not read"):
        tfrwidget.open(f"{web.url}/part-0")
    web.lasting_fault = None
    assert numbers(dataset) == 2 * list(range(3000))
    causes = {damage.cause for shard in dataset._records.shards for damage in shard.damage}
    assert causes == {"empty-file"}


def test_a_view_goes_on_after_a_failed_read(web):
    web.files["a"] = LARGE * 2
    view = tfrwidget.TFRView(f"{web.url}/a")
    page = {"query": EVERYTHING, "start": 5990, "count": 5, "columns": [], "side": 0}
    web.lasting_fault = "drop"
    error = reply_to(view, "rows", **page)["error"]
    assert "Could not read" in error["text"] and "isStale" not in error
    web.lasting_fault = None
    assert reply_to(view, "rows", **page)["result"]["rows"][0]["label"] == "5,990"
    assert reply_to(view, "overview")["result"]["banners"] == []


def test_a_server_without_ranges_works_or_is_refused(web, monkeypatch):
    web.files["a"], web.longest_range = LARGE, 0
    assert numbers(tfrwidget.open(f"{web.url}/a")) == list(range(3000))
    assert web.requests.count("/a") == 1
    monkeypatch.setattr(web_module, "LARGEST_WITHOUT_RANGES", 1 << 20)
    with pytest.raises(OSError, match=r"does not support range requests.*Download it"):
        tfrwidget.open(f"{web.url}/a")


def test_a_gzip_file_may_be_served_with_that_content_encoding(web):
    web.files["a.gz"], web.headers = gzip.compress(LARGE, 0), {"Content-Encoding": "gzip"}
    assert len(tfrwidget.open(f"{web.url}/a.gz")) == 3000


def test_a_sign_in_page_is_refused_by_name(web):
    web.files["a"] = b'<html><a href="/help">Sign in</a>'
    web.headers = {"Content-Type": "text/html"}
    with pytest.raises(tfrwidget.TFRecordError, match="web page"):
        tfrwidget.open(f"{web.url}/a")


@pytest.mark.parametrize(
    ("new", "how"),
    [
        (LARGE + LARGE[:2000], "grown"),
        (LARGE[:2000], "shrunk"),
        (LARGE[::-1], "been rewritten"),
        (None, "been removed"),
    ],
    ids=range(4),
)
def test_a_remote_file_that_changes_is_noticed(storage, monkeypatch, new, how):
    storage.put("a", LARGE)
    dataset = storage.open()
    storage.put("a", new) if new else storage.delete("a")
    with pytest.raises(SourceChangedError, match=f"a has {how} since"):
        dataset[2900]
    monkeypatch.setattr(remote, "_TRUSTED_SECONDS", -1)
    with pytest.raises(SourceChangedError, match=f"a has {how} since"):
        dataset[0]


def test_reloading_lists_again_with_the_same_options(storage):
    storage.put("a", frames(numbered(0, 2)))
    view = tfrwidget.TFRView(storage.url, storage_options=storage.options)
    storage.put("a", frames(numbered(0, 3)))
    storage.put("b", frames(numbered(3, 5)))
    assert "error" not in reply_to(view, "reload")
    assert numbers(view.dataset) == list(range(5))


def everything_shown(url, options, fail):
    """All the text that the front end, a saved notebook or generated code can get."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        view = tfrwidget.TFRView(url, storage_options=options)
        dataset = view.dataset
        record = dataset[0]
        shown = [view.get_state(), view._repr_mimebundle_(), dataset._repr_html_(), dataset.files]
        shown += [dataset, record, record.file, dataset._analysis.listing, dataset.profile()]
        shown += [dataset.code("tensorflow"), dataset.code("pytorch"), reply_to(view, "overview")]
        shown += [(str(finding), finding.file) for finding in dataset.diagnose()]
    assert caught, "The file is cut, so there is a warning."
    fail()
    with pytest.raises(OSError, match="Could not read") as failure:
        tfrwidget.open(url, storage_options=options)
    shown += [traceback.format_exception(failure.value), failure.value.__context__]
    return repr([*shown, reply_to(view, "reload"), *(warning.message for warning in caught)])


@pytest.mark.parametrize("way", ["query", "login", "header", "redirect"])
def test_web_credentials_work_and_are_never_shown(web, way):
    signature = "X-Amz-Credential=hush%2F2026%2Fs3&X-Amz-Signature=hush%3D+x"
    web.files["d/a.rec"], url, options = LARGE[:5000], f"{web.url}/d/a.rec", None
    basic = "Basic " + base64.b64encode(b"user:hush").decode()
    web.admits = lambda query, headers: query == signature or headers["Authorization"] == basic
    if way == "query":
        url += f"?{signature}"
    elif way == "login":
        url = url.replace("://", "://user:hush@")
    elif way == "header":
        options = {"headers": {"Authorization": basic}}
    else:
        web.admits, url = lambda query, headers: True, f"{web.url}/e/a.rec"
        web.redirects["e/a.rec"] = f"/d/a.rec?{signature}"

    def fail():  # A loop of redirects, whose error quotes the URL.
        web.redirects["d/a.rec"] = f"/d/a.rec?{signature}"

    shown = everything_shown(url, options, fail)
    assert "/a.rec" in shown and "hush" not in shown and basic[6:] not in shown


def test_s3_keys_are_never_shown(s3, monkeypatch):
    s3.put("private/a.rec", LARGE[:5000])
    # A pattern, since only the refusal of a listing has a text that can quote the key.
    shown = everything_shown(
        "s3://bucket/private/*", s3.options, lambda: monkeypatch.setattr(s3, "is_refusing", True)
    )
    assert "is unknown" in shown and KEY not in shown and SECRET not in shown


def test_a_bucket_without_credentials_suggests_anonymous_access(s3, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_") and name not in NO_CLOUD]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with pytest.raises(OSError, match="storage option `anon`"):
        tfrwidget.open("s3://bucket/a", storage_options={"endpoint_url": s3.endpoint})


def test_urls_that_differ_only_in_their_query_are_different_files(web):
    web.files["get"] = frames(numbered(0, 2))
    assert len(tfrwidget.open([f"{web.url}/get?id={number}" for number in (1, 2, 2)])) == 4


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://token@host/a?sig=1#x", "https://host/a"),
        ("http://host:8000/x@3.gz", "http://host:8000/x@3.gz"),
        ("s3://key:se/cret@bucket/a", "s3://bucket/a"),
        ("gs://bucket/x-?????-of-00010", "gs://bucket/x-?????-of-00010"),
        ("abfs://box@account.dfs/a?sv=1&sig=2", "abfs://box@account.dfs/a"),
        ("simplecache::sftp://me:pw@host/a", "simplecache::sftp://host/a"),
        ("zip://a.rec::https://host/a.zip?sig=1", "zip://a.rec"),
        ("/local/what?x=1", "/local/what?x=1"),
    ],
)
def test_redaction_keeps_what_names_the_file(url, shown):
    assert urls.redacted(url) == shown


@pytest.mark.parametrize(
    ("protocol", "package", "extra"),
    [("s3", "s3fs", "s3"), ("gs", "gcsfs", "gcs"), ("az", "adlfs", "azure")],
)
def test_a_missing_extra_is_named(monkeypatch, protocol, package, extra):
    """With its package out of reach no client can exist, so nothing is requested."""
    monkeypatch.setitem(sys.modules, package, None)
    with mock.patch.dict(sys.modules["fsspec.registry"]._registry, clear=True):  # noqa: SLF001
        with pytest.raises(ImportError):
            fsspec.get_filesystem_class(protocol)
        with pytest.raises(ImportError, match=rf"tfrwidget\[{extra}\]"):
            tfrwidget.open(f"{protocol}://bucket/a")


def test_a_file_url_is_local(tmp_path):
    (tmp_path / "a b").write_bytes(LARGE)
    dataset = tfrwidget.open((tmp_path / "a b").as_uri())
    assert dataset.files == [str(tmp_path / "a b")] and not dataset._records.is_remote


def test_guesses_rest_on_the_start_middle_and_end_of_a_file(web):
    web.files["a"] = frames(numbered(0, 3000, 1000))
    dataset = tfrwidget.open(f"{web.url}/a")
    sample = dataset._schema.sample
    assert {record.features["n"][0] // 1000 for record in sample.records} == {0, 1, 2}
    assert dataset._records.downloaded == 3 * (256 << 10)
