"""However files are cut into ranges, and whoever scans them, the results are the same."""

import gzip
import random
import signal
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support.damage import flipped
from tests.support.files import frame, frames
from tests.support.numbered import numbered
from tests.support.tfds import saved
from tfrwidget._base.job import run
from tfrwidget._records import framing, index
from tfrwidget._scan import cursor, scan, workers
from tfrwidget._storage.source import LocalSource

FIGURES = ("present", "missing", "kinds", "lengths", "byte_lengths", "min", "max", "top", "nbytes")


def random_record(rng, number):
    """Some hold whole frames, or a header that promises more bytes than the file has."""
    inner = [
        b"",
        bytes(rng.randrange(40)),
        frames(numbered(900, 900 + rng.randrange(1, 12))),
        frame(bytes(rng.randrange(10**5)))[:20],
        frames([{"n": -1, "pad": frames(numbered(0, 3))}] * 2),
    ]
    record = {"n": number, "x": rng.gauss(0, 1), "label": number // 40, "pad": rng.choice(inner)}
    return frame(record) if rng.random() < 0.97 else frame(frames(numbered(0, 5)))


def with_damage(rng, data):
    for _ in range(rng.choice([0, 1, 3, 8])):
        at, length = rng.randrange(20, len(data)), rng.choice([1, 13, 200, 2000])
        data = rng.choice(
            [
                flipped(data, at),
                data[:at] + data[at + length :],
                data[:at] + bytes(length) + data[at + length :],
                data[:at] + rng.randbytes(length) + data[at:],
            ]
        )
    return data[: -rng.randrange(1, 30)] if rng.random() < 0.3 else data


def random_file(rng, count):
    return with_damage(rng, b"".join(random_record(rng, number) for number in range(count)))


def stored(dataset):
    [shard] = dataset._records.shards
    return [record for _, block in dataset._records.blocks() for record in block], shard.damage


@pytest.fixture
def tiny_blocks(monkeypatch):
    """Threads start at any block size, and there are four cores."""
    monkeypatch.setattr(scan, "usable_cores", lambda: 4)
    monkeypatch.setattr(scan, "_FEWEST_RECORDS_THREADED", 1)
    monkeypatch.setattr(cursor, "_MOST_RECORDS", 10)


@pytest.mark.parametrize("seed", range(60))
def test_ranges_that_are_counted_apart_join_to_the_same_records(tmp_path, monkeypatch, seed):
    rng, path = random.Random(seed), tmp_path / "data.tfrecord"
    path.write_bytes(random_file(rng, 120))
    monkeypatch.setattr(index, "_MARK_SPACING", rng.choice([1, 300, 16_000]))
    monkeypatch.setattr(index, "_HOP_ABOVE", rng.choice([0, 48_000]))
    monkeypatch.setattr(index, "_CHUNK", rng.choice([100, 5000]))
    wanted, dataset = stored(tfrwidget.open(path)), tfrwidget.open(path)
    [shard] = dataset._records.shards
    cuts = sorted({0, shard.size, *rng.sample(range(shard.size), rng.choice([1, 5, 40]))})
    for offsets in map(range, cuts, cuts[1:]):
        counted = shard.reader.count_range(offsets)
        while not shard.join(counted):
            pass
    assert shard.count > 0
    assert stored(dataset) == wanted


def test_joining_sound_ranges_reads_little_again(tmp_path, monkeypatch):
    (path := tmp_path / "data.tfrecord").write_bytes(frames(numbered(0, 1, 3000)) * 1000)
    [shard] = tfrwidget.open(path)._records.shards
    counted = list(map(shard.reader.count_range, shard.reader.uncounted_ranges(500_000)))
    sizes, read = [], LocalSource.read
    monkeypatch.setattr(LocalSource, "read", lambda *given: sizes.append(given[2]) or read(*given))
    for each in counted:
        while not shard.join(each):
            pass
    assert (len(counted), shard.count, shard.complete) == (7, 1000, True)
    assert sum(sizes) < shard.size / 20


def results(folder, executor=None):
    with warnings.catch_warnings(record=True, action="always") as caught:
        dataset = tfrwidget.open(folder)
        profile = dataset.profile(executor=executor)
        report = tfrwidget.open(folder).diagnose(executor=executor)
        matches = tfrwidget.open(folder).where("n % 7 == 0", executor=executor)
    features = profile.features.items()
    exact = (
        {name: [getattr(each, figure) for figure in FIGURES] for name, each in features},
        [(str(finding), finding.records.tolist()) for finding in report],
        matches.tolist(),
        (profile.records, len(dataset)),
        sorted({str(each.message) for each in caught}),
    )
    return exact, [profile.features["x"].mean, profile.features["x"].std]


@pytest.mark.parametrize("seed", range(3))
def test_no_result_depends_on_the_cuts_or_the_workers(tmp_path, monkeypatch, request, seed):
    rng = random.Random(seed)
    files = {f"{at}.tfrecord": random_file(rng, rng.choice([30, 30, 150])) for at in range(4)}
    files["2b.tfrecord"] = gzip.compress(random_file(rng, 30))
    files["3b.tfrecord"] = random_file(rng, 200)
    folder = saved(tmp_path, files)
    exact, moments = results(folder)

    def same_for_each(*outcomes):
        assert all(outcome == outcomes[0] for outcome in outcomes)
        assert outcomes[0] == (exact, pytest.approx(moments, rel=1e-12))

    monkeypatch.setattr(workers, "RANGE_BYTES", rng.randrange(2000, 9000))
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(3) as three:
        same_for_each(results(folder, one), results(folder, three))
    request.getfixturevalue("tiny_blocks")
    monkeypatch.setattr(cursor, "_MOST_RECORDS", rng.randrange(20, 60))
    threaded = results(folder)
    monkeypatch.setattr(scan, "usable_cores", lambda: 1)
    same_for_each(threaded, results(folder))


@pytest.mark.parametrize("suffix", ["tfrecord", "array_record"])
def test_one_file_is_spread_over_tasks(tmp_path, monkeypatch, suffix):
    if suffix == "array_record":
        pytest.importorskip("array_record")
    rng = random.Random(0)
    records = [{"n": n, "pad": rng.randbytes(100)} for n in range(400)]
    tfrwidget.write(path := tmp_path / f"data.{suffix}", records).close()
    monkeypatch.setattr(workers, "RANGE_BYTES", path.stat().st_size // 4 + 1)
    limits = []

    class Noting(ThreadPoolExecutor):
        def submit(self, function, task):
            limits.append(getattr(task, "limit", None))
            return super().submit(function, task)

    with Noting(2) as pool:
        assert tfrwidget.open(path).where("n % 99 == 0", executor=pool).tolist() == [
            *range(0, 400, 99)
        ]
    assert list(filter(None, limits)) == [100] * 4


@pytest.mark.parametrize("seed", range(40))
def test_frames_are_found_in_bulk_as_they_are_one_by_one(monkeypatch, seed):
    rng = random.Random(seed)
    lengths = [rng.choice([0, 1, 255, 256, 257, 512, rng.randrange(700)]) for _ in range(200)]
    lengths[rng.randrange(1, 200)] = rng.choice([5, 65_535, 65_536])
    pieces = [frame(rng.randbytes(length)) for length in [300, *lengths]]
    pieces[rng.randrange(1, 200)] = random_record(rng, 0)
    data = with_damage(rng, b"".join(pieces))
    monkeypatch.setattr(framing, "_FEWEST_IN_BULK", 10**9)
    one_by_one = framing.walk(data).tolist()
    monkeypatch.setattr(framing, "_FEWEST_IN_BULK", 2)
    assert framing.walk(data).tolist() == one_by_one


def test_sound_frames_are_found_in_bulk():
    data = b"".join(frame(b"x" * (100 + n % 300)) for n in range(5000))
    assert len(framing._leading_small_frames(data)) == 5001  # noqa: SLF001


@pytest.mark.parametrize("seed", range(30))
def test_frames_are_followed_from_marks_as_they_are_walked(tmp_path, monkeypatch, seed):
    rng, path = random.Random(seed), tmp_path / "data.tfrecord"
    path.write_bytes(random_file(rng, 200))
    monkeypatch.setattr(index, "_MARK_SPACING", rng.choice([1, 300, 2000]))
    wanted, _ = stored(dataset := tfrwidget.open(path))
    monkeypatch.setattr(index, "_FEWEST_MARKS_FOLLOWED", 1)
    monkeypatch.setattr(framing, "walk", None)
    [shard] = dataset._records.shards
    for first in rng.sample(range(len(wanted)), 30):
        block = list(shard.read(first, rng.choice([1, 7, 500]), rng.choice([0, 3000, 10**6])))
        assert block and block == wanted[first : first + len(block)]


def test_runs_that_do_not_meet_are_not_followed():
    data, counts = frame(b"abc") * 4, np.array([2, 2])
    assert framing.follow(data, np.array([0, 38]), counts).tolist() == [0, 19, 38, 57, 76]
    assert framing.follow(flipped(data, 19), np.array([0, 38]), counts) is None
    assert framing.follow(flipped(data, 58), np.array([0, 38]), counts) is None


class Noted:
    """An accumulator of the addresses of each batch."""

    names = None

    def __init__(self):
        self.batches = []

    def add(self, batch):
        self.batches.append(batch.addresses)

    @property
    def addresses(self):
        return np.concatenate(self.batches).tolist()


def scan_of(dataset, **options):
    return dataset._analysis.scanner.scan([noted := Noted()], **options), noted


def test_small_files_share_a_block(tmp_path):
    files = {f"{n:03}": frames(numbered(2 * n, 2 * n + 2)) for n in range(200)}
    job, noted = scan_of(tfrwidget.open(saved(tmp_path, files)), limit=391)
    run(job, "")
    assert noted.addresses == [(n // 2 << 40) + n % 2 for n in range(391)]
    assert len(noted.batches) < 20


def test_threads_share_the_work_and_end_within_each_step(dataset, tiny_blocks, monkeypatch):
    decode, helped = scan.BlockDecoder.decode, threading.Event()

    def waiting_for_a_helper(self, block, rows, names):
        if threading.current_thread() is not threading.main_thread():
            helped.set()
        helped.wait(0.05 * bool(rows[0]))
        return decode(self, block, rows, names)

    monkeypatch.setattr(scan.BlockDecoder, "decode", waiting_for_a_helper)
    job, noted = scan_of(dataset(numbered(0, 500)))
    while not job.done:
        job.step()
        assert "tfrwidget" not in [thread.name for thread in threading.enumerate()]
    assert helped.is_set() and job.complete and noted.addresses == [*range(500)]


def test_a_scan_with_threads_goes_on_after_errors_and_interrupts(dataset, tiny_blocks, monkeypatch):
    job, noted = scan_of(dataset(numbered(0, 500)))
    rng, decode, met = random.Random(0), cursor.Cursor._next_ranges, set()  # noqa: SLF001

    def unreliable(*arguments):
        if rng.random() < 0.5:
            raise OSError
        if rng.random() < 0.2 and threading.current_thread() is threading.main_thread():
            signal.raise_signal(signal.SIGINT)
        return decode(*arguments)

    monkeypatch.setattr(cursor.Cursor, "_next_ranges", unreliable)
    while not job.done:
        try:
            job.step()
        except (OSError, KeyboardInterrupt) as error:
            met.add(type(error))
    assert met and job.complete and noted.addresses == [*range(500)]


def test_a_scan_may_be_stepped_with_the_lock_held(dataset, tiny_blocks):
    job, noted = scan_of(opened := dataset(numbered(0, 500)))
    with opened._records.file_state.lock:
        run(job, "")
    assert noted.addresses == [*range(500)]
