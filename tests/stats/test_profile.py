"""Statistics equal a plain NumPy computation, and a scan can stop and go on."""

import _thread
import tracemalloc
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, picture, write
from tfrwidget._api.profile import Profile
from tfrwidget._base import limits
from tfrwidget._base.job import run
from tfrwidget._protos.parsed import Key
from tfrwidget._protos.tensor import serialize_tensor
from tfrwidget._scan.scan import Scan, decoder_for
from tfrwidget._stats.statistics import Statistics


def scan_of(opened, block_bytes, accumulators, **options):
    scan = Scan(opened._records, decoder_for(opened._schema), accumulators, **options)
    scan.block_bytes = block_bytes
    return scan


@pytest.mark.parametrize("seed", range(6))
def test_statistics_do_not_depend_on_the_blocks(tmp_path, seed):
    rng = np.random.default_rng(seed)
    floats = (rng.normal(10.0**seed, 3, 3000) * rng.choice([1, 0, -1e3], 3000)).astype(np.float32)
    floats[[5, 900, 901]] = np.nan, np.inf, -np.inf
    ints = [rng.integers(-3, 10 ** (3 * seed + 1), rng.integers(4)) for _ in floats]
    words = rng.choice(["a", "bb", "ccc"], 3000, p=[0.7, 0.2, 0.1]).tolist()
    records = [{"f": f, "i": i, "w": w} for f, i, w in zip(floats, ints, words, strict=True)]
    for shard, (start, stop) in enumerate([(0, 1), (1, 1700), (1700, 3000)]):
        write(tmp_path / f"part-{shard}", records[start:stop])
    grids = []
    for block_bytes in (3000, 50_000, 1 << 22):
        opened, statistics = tfrwidget.open(tmp_path), Statistics()
        run(scan_of(opened, block_bytes, [statistics]), "")
        features = Profile(opened._analysis, statistics, True).features
        for found, values in ((features["f"], floats), (features["i"], np.concatenate(ints))):
            finite = values[np.isfinite(values)]
            assert (found.min, found.max) == (finite.min(), finite.max())
            wide = finite.astype(float)
            assert (found.mean, found.std) == pytest.approx((wide.mean(), wide.std()), rel=1e-9)
            assert found.zeros == np.count_nonzero(values == 0)
            counts, edges = found.histogram
            assert counts.tolist() == np.histogram(wide, edges)[0].tolist()
            grids.append(edges.tolist())
        assert (features["f"].nan, features["f"].infinite) == (1, 2)
        assert features["i"].lengths == dict(enumerate(np.bincount([len(i) for i in ints])))
        assert features["w"].top == [(word, words.count(word)) for word in ("a", "bb", "ccc")]
        assert ("top" in features["f"].approximate, features["w"].approximate) == (True, set())
    assert grids[:2] == grids[2:4] == grids[4:]


def test_presence_kinds_and_rare_variants(dataset):
    opened = dataset([{"a": 1}] * 5 + [{"a": None}, {"a": []}, {"b": 1}, {"a": [0.5, 1.5]}])
    profile = opened.profile()
    a = profile.features["a"]
    assert (profile.records, profile.complete) == (9, True)
    assert (a.present, a.missing, a.absent, a.kindless, a.empty) == (7, 2, 1, 1, 1)
    assert (a.kinds, a.lengths) == ({"int64": 6, "float32": 1}, {0: 1, 1: 5, 2: 1})
    found = profile._statistics.features[Key("a")]  # noqa: SLF001
    assert found.lengths.groups.forms[2].addresses.tolist() == [8]
    assert a.nbytes + profile.features["b"].nbytes == sum(len(r.raw) - 2 for r in opened)


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_a_picture_is_not_taken_for_the_one_before(dataset, format):
    sizes = [(8, 9, 3), (8, 9, 3), (8, 10, 3), (8, 9, 3), (9, 9, 3), (9, 9, 1), (9, 9, 1)]
    records = [example({"p": encoded(picture(*size), format)}) for size in sizes]
    formats = dataset(records).profile().features["p"].formats
    assert {shape: count for (_, _, shape, _), count in formats.items()} == Counter(sizes)


def test_feature_lists_pictures_and_tensors(dataset):
    grid = serialize_tensor(np.zeros((2, 3)))
    records = [
        example({"s": 1, "p": encoded(picture(h, 9), f), "t": grid}, {"s": [[1, 2]] * h})
        for h, f in ((4, "PNG"), (4, "PNG"), (6, "JPEG"))
    ]
    features = dataset(records).profile().features
    assert (features["s[]"].lengths, features["s[]"].widths) == ({4: 2, 6: 1}, {2: 14})
    assert [(features[n].dtype, features[n].shape) for n in ("s", "s[]", "p", "t")] == [
        ("int64", ()),
        ("int64", (None, 2)),
        ("uint8", (None, 9, 3)),
        ("float64", (2, 3)),
    ]
    assert features["p"].formats == {
        ("png", "uint8", (4, 9, 3), "RGB"): 2,
        ("jpeg", "uint8", (6, 9, 3), "RGB"): 1,
    }


def test_limits_subsets_and_late_keys(dataset):
    opened = dataset([{"n": n} for n in range(999)] + [{"n": 999, "late": "x"}])
    first = opened.profile(limit=10)
    assert (first.records, first.complete, first.features["n"].max) == (10, False, 9)
    assert opened.profile(limit=1000).complete
    assert opened.profile().features["late"].dtype == "str"
    assert opened[[900, 100]].profile().features["n"].mean == 500
    assert opened[:0].profile().records == 0


def test_a_budget_is_spread_over_the_files(tmp_path):
    for shard in range(4):
        write(tmp_path / f"part-{shard}", [{"shard": shard, "pad": bytes(1000)}] * 300)
    statistics = Statistics()
    scan = scan_of(tfrwidget.open(tmp_path), 50_000, [statistics], budget=400_000)
    run(scan, "")
    assert statistics.features[Key("shard")].numbers.values.tolist() == [0, 1, 2, 3]
    assert not scan.complete and statistics.records < 600
    scan.lift_budget()
    run(scan, "")
    assert scan.complete and statistics.records == 1200


class Interrupter:
    names = frozenset()

    def add(self, batch):
        if batch.addresses[0] <= 2500 <= batch.addresses[-1]:
            _thread.interrupt_main()


def test_an_interrupt_loses_and_repeats_nothing(dataset):
    opened, statistics = dataset([{"n": n} for n in range(5000)]), Statistics()
    scan = scan_of(opened, 20_000, [Interrupter(), statistics])
    with pytest.raises(KeyboardInterrupt):
        run(scan, "")
    assert 2500 < statistics.records < 5000
    run(scan, "")
    assert (statistics.records, statistics.features[Key("n")].numbers.mean) == (5000, 2499.5)
    assert opened[4999].decode("n") == 4999


def test_a_long_call_shows_a_bar(dataset, monkeypatch, capsys):
    monkeypatch.setattr("tfrwidget._base.job._QUIET_SECONDS", 0)
    assert dataset([{"pad": bytes(1000)}] * 9000).profile().records == 9000
    assert "Profiling" in capsys.readouterr().err


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, ProcessPoolExecutor])
def test_an_executor_gives_the_serial_result(tmp_path, pool):
    for shard in range(5):
        write(tmp_path / f"part-{shard}", [{"n": n % 7} for n in range(shard, 300)])
    serial = tfrwidget.open(tmp_path)
    with pool(2) as executor:
        spread = tfrwidget.open(tmp_path).profile(executor=executor).features["n"]
        matches = tfrwidget.open(tmp_path).where("n == 3", executor=executor)
    assert (spread.top, spread.present) == (serial.profile().features["n"].top, 1490)
    assert matches.tolist() == serial.where("n == 3").tolist()


def test_ten_thousand_keys(dataset):
    features = (
        dataset([{f"key{n}": n + row for n in range(10_000)} for row in (0, 1)]).profile().features
    )
    assert (len(features), features["key9999"].max) == (10_000, 10_000)


def test_a_different_key_in_every_record_is_bounded(dataset, monkeypatch):
    monkeypatch.setattr(limits, "DISTINCT_KEYS", 100)
    with pytest.warns(UserWarning, match="first 100 distinct keys"):
        profile = dataset([{f"key{n}": n} for n in range(50_000)]).profile()
    assert (profile.records, len(profile.features)) == (50_000, 100)


def test_one_huge_record_takes_a_few_times_its_size(dataset):
    opened = dataset([{"x": np.arange(10_000_000, dtype=np.float32) % 1000}])
    tracemalloc.start()
    found = opened.profile().features["x"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found.max, found.mean) == (999, pytest.approx(499.5))
    assert peak < 6 * 40_000_000
