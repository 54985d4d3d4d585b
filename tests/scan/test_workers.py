"""Scans on an executor give what a serial scan gives."""

import gzip
import multiprocessing
import os
import signal
import threading
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import distributed
import numpy as np
import pytest

import tfrwidget
from tests.support.damage import flipped
from tests.support.files import encoded, frames, picture
from tests.support.numbered import numbered
from tests.support.servers import Web, serving
from tests.support.tfds import saved, tfds_files

SPEC = "{'n': tf.io.FixedLenFeature([], tf.int64), 'rare': tf.io.FixedLenFeature([2], tf.int64)}"
FIGURES = (
    "present",
    "missing",
    "kinds",
    "lengths",
    "dtype",
    "shape",
    "min",
    "max",
    "top",
    "nbytes",
)


@pytest.fixture(scope="module")
def faulty_files():
    """Twelve shards, with a drifting kind, a rare key, NaN, duplicates, damage and a stray."""
    rng, files = np.random.default_rng(0), {}
    images = [encoded(picture(8, 8, seed=seed)) for seed in range(5)]
    for shard in range(12):
        records = [
            {
                "n": n,
                "label": n % 3 + (shard > 7),
                "x": 1 if n == 701 else np.nan if n % 400 == 399 else rng.normal(shard),
                "word": f"w{n % 7}",
                "image": images[n % 5][: 30 if n == 950 else None],
                **({"rare": [1, 2, 3][: 2 + n % 2]} if n % 111 == 110 else {}),
            }
            for n in range(100 * shard, 100 * shard + 100)
        ]
        data = frames([*records, *records[:2]])
        data = {2: flipped(data, 5000), 4: gzip.compress(data), 5: b"", 9: data[:-5]}.get(
            shard, data
        )
        files[f"{'train' if shard < 8 else 'test'}-{shard:02}.rec"] = data
    return files | {"train-stray.rec": b"\x93NUMPY" + bytes(100)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, faulty_files):
    return saved(tmp_path_factory.mktemp("shards"), faulty_files)


def findings(report):
    return [(str(finding), finding.records.tolist()) for finding in report]


def profile(dataset, executor):
    found = dataset.profile(executor=executor)
    return found.records, {
        name: (
            [getattr(feature, figure) for figure in FIGURES],
            [each and f"{each:.9g}" for each in (feature.mean, feature.std)],
        )
        for name, feature in found.features.items()
    }


def compare(dataset, executor):
    comparison = dataset.splits["train"].compare(dataset.splits["test"], executor=executor)
    return repr(comparison), findings(comparison.report)


CALLS = {
    "profile": profile,
    "selection": lambda ds, executor: profile(ds[150:700:3], executor),
    "where": lambda ds, executor: ds.where("label == 1 and x > 4", executor=executor).tolist(),
    "diagnose": lambda ds, executor: findings(ds.diagnose(executor=executor)),
    "check": lambda ds, executor: findings(ds.check(SPEC, executor=executor)),
    "explain": lambda ds, executor: findings(ds.explain("Invalid PNG data", executor=executor)),
    "compare": compare,
}


def outcome(call, source, executor):
    """A function as a vocabulary cannot be pickled, and no worker needs it."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        dataset = tfrwidget.open(source, vocab={"label": lambda number: f"class {number}"})
        result = CALLS[call](dataset, executor)
    assert result
    return result, sorted(str(w.message) for w in caught if w.category is tfrwidget.DataLossWarning)


@pytest.fixture(scope="module")
def dask():
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=100,
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def threads():
    with ThreadPoolExecutor(3) as pool:
        yield pool


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("kind", ["threads", "processes", "dask"])
def test_an_executor_changes_no_result(folder, request, kind, call):
    assert outcome(call, folder, request.getfixturevalue(kind)) == outcome(call, folder, None)


@pytest.mark.parametrize("kind", ["processes", "dask"])
def test_ranges_of_files_change_no_exact_figure(folder, request, monkeypatch, kind):
    """Of over 1,024 distinct values, the top counts are lower bounds, which depend on the cuts."""

    def exact_figures(dataset, executor):
        features = dataset.profile(executor=executor).features
        assert {name for name, each in features.items() if "top" in each.approximate} == {"n", "x"}
        return {
            (name, figure): getattr(each, figure)
            for name, each in features.items()
            for figure in FIGURES
            if figure != "top" or figure not in each.approximate
        }

    monkeypatch.setitem(CALLS, "exact", exact_figures)
    monkeypatch.setattr("tfrwidget._scan.workers.RANGE_BYTES", 12_000)
    executor = request.getfixturevalue(kind)
    assert outcome("exact", folder, executor) == outcome("exact", folder, None)


def test_a_dask_worker_may_die_in_the_middle(dask, faulty_files):
    """The server holds a worker's request for one shard until that worker is dead."""
    pids = dask.run(os.getpid)
    with serving(Web()) as web:
        web.files = faulty_files
        serial = outcome("diagnose", web.url, None)
        is_held, is_dead, killed = threading.Event(), threading.Event(), []

        def hold(name):
            if "train-03" in name and not is_held.is_set():
                is_held.set()
                is_dead.wait(60)

        def kill():
            is_held.wait(60)
            while sum(map(bool, dask.processing().values())) > 1:
                time.sleep(0.05)
            [address] = [worker for worker, tasks in dask.processing().items() if tasks]
            os.kill(pids[address], signal.SIGKILL)
            killed.append(address)
            is_dead.set()

        web.on_request = hold
        web.requests.clear()
        threading.Thread(target=kill, daemon=True).start()
        assert outcome("diagnose", web.url, dask) == serial
    assert killed and sum("train-03" in request for request in web.requests) >= 2


def test_forked_workers_read_urls_and_a_failure_can_be_retried():
    with serving(Web()) as web:
        web.files = {f"part-{n:02}": frames(numbered(5 * n, 5 * n + 5)) for n in range(12)}
        dataset = tfrwidget.open(web.url)
        assert dataset[0].decode("n") == 0
        with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
            web.lasting_fault = 403
            with pytest.raises(PermissionError, match="Could not read"):
                dataset.where("n % 20 == 0", executor=pool)
            web.lasting_fault = None
            assert dataset.where("n % 20 == 0", executor=pool).tolist() == [0, 20, 40]


def test_workers_find_that_a_declared_length_is_wrong(tmp_path, threads):
    dataset = tfrwidget.open(saved(tmp_path, tfds_files([10] * 5 + [4] + [10] * 6, [10] * 12)))
    with pytest.warns(tfrwidget.DataLossWarning, match="says 10"):
        assert dataset.where("n == 100", executor=threads).tolist() == [100]


def test_several_files_share_a_task(tmp_path, threads):
    files = {f"{n:03}": frames(numbered(n, n + 1)) for n in range(601)}
    found = tfrwidget.open(saved(tmp_path, files)).where("n % 300 == 0", executor=threads)
    assert found.tolist() == [0, 300, 600]


def test_what_is_no_executor_is_refused(dataset):
    with pytest.raises(TypeError, match="must be an Executor or a Dask Client, not 4"):
        dataset([{"n": 1}]).profile(executor=4)
