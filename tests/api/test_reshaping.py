"""`shuffle`, `drop` and `split`."""

import gzip
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support.files import frames, write
from tfrwidget._records import reordering, selection

SHARES = {"train": 0.7, "val": 0.2, "test": 0.1}


def column(ds, name="id"):
    return [record.features[name][0] for record in ds]


@pytest.fixture
def numbered(dataset):
    return lambda count: dataset([{"id": n} for n in range(count)])


def test_a_seed_always_gives_the_same_order(numbered):
    ds = numbered(10)
    assert column(ds.shuffle(0)) == column(ds.shuffle()) == [2, 8, 4, 9, 1, 6, 7, 3, 0, 5]
    assert column(ds.shuffle(1)) != column(ds.shuffle(0))
    assert column(ds.shuffle(0)[2:5]) == [4, 9, 1] and ds.shuffle(0)[-1].decode("id") == 5
    assert len(numbered(1)[:0].shuffle(0)) == 0


@pytest.mark.parametrize("seed", [None, -1])
def test_a_seed_must_be_a_whole_number(numbered, seed):
    with pytest.raises(ValueError, match="A seed is a whole number"):
        numbered(3).shuffle(seed)


def test_nothing_is_counted_until_it_is_used(tmp_path):
    ds = tfrwidget.open(write(tmp_path / "a.tfrecord", [{"id": 1, "b": b"x" * 9000}] * 3000))
    lazy = [ds.shuffle(0), ds.drop([3]), *ds.shuffle(0).split(SHARES, by="id").values()]
    assert not ds._records.done
    copies = pickle.loads(pickle.dumps(lazy))
    assert [len(each) for each in copies] == [3000, 2999, 3000, 0, 0]


@pytest.fixture
def shards(tmp_path, monkeypatch):
    """3,000 records of many sizes, in files of two kinds, which fill many runs and windows."""
    monkeypatch.setattr(reordering, "MEMORY_BYTES", 40_000)
    monkeypatch.setattr(reordering, "BLOCK_BYTES", 10_000)
    monkeypatch.setattr(selection, "_SECONDS_BEFORE_COPYING", -1)
    records = [{"id": n, "text": "x" * (n % 7 if n % 50 else n)} for n in range(3000)]
    write(tmp_path / "in/a.tfrecord", records[:1000])
    (tmp_path / "in/b.tfrecord.gz").write_bytes(gzip.compress(frames(records[1000:])))
    return tfrwidget.open(tmp_path / "in")


@pytest.mark.parametrize("kind", ["shuffle", "repeats", "reversed", "nested"])
def test_a_reordered_copy_gives_the_same_records_as_seeking(shards, tmp_path, kind):
    every = [(r.raw, r.file, r.offset) for r in shards]
    order = np.random.RandomState(5).permutation(3000)
    repeats = np.random.default_rng(0).integers(0, 3000, 4000)
    chosen, numbers = {
        "shuffle": (shards.shuffle(5), order),
        "repeats": (shards[repeats], repeats),
        "reversed": (shards[::-1], range(3000)[::-1]),
        "nested": (shards.shuffle(5)[100::2].drop([0]), order[102::2]),
    }[kind]
    expected = [every[number] for number in numbers]
    assert [(r.raw, r.file, r.offset) for r in chosen] == expected
    assert chosen._records.preparation().done and chosen[77].raw == expected[77][0]
    assert chosen.where("id == 2004").tolist() == np.flatnonzero(np.equal(numbers, 2004)).tolist()
    tfrwidget.write(tmp_path / "out.tfrecord", pickle.loads(pickle.dumps(chosen)))
    assert (tmp_path / "out.tfrecord").read_bytes() == frames(raw for raw, _, _ in expected)


@pytest.mark.parametrize("payload", [b"", b"abc"])
def test_records_with_and_without_frames_are_shuffled_together(shards, tmp_path, payload):
    """An ArrayRecord's payloads come bare, and a whole run of them may hold no byte."""
    pytest.importorskip("array_record")
    bare = tfrwidget.write(tmp_path / "bare.array_record", [payload] * 900)
    for source in (bare, tfrwidget.open([*bare.files, *shards.files])):
        every = [record.raw for record in source]
        order = np.random.RandomState(0).permutation(len(every))
        tfrwidget.write(tmp_path / "out.tfrecord", source.shuffle(0), overwrite=True)
        assert (tmp_path / "out.tfrecord").read_bytes() == frames(every[n] for n in order)


def test_scans_of_a_shuffle_agree(shards):
    with ThreadPoolExecutor(2) as pool:
        spread = shards.shuffle(1).where("id < 40", executor=pool)
    assert spread.tolist() == shards.shuffle(1).where("id < 40").tolist()
    assert sorted(column(shards.shuffle(1)[spread])) == list(range(40))


@pytest.mark.filterwarnings("ignore::tfrwidget.DataLossWarning")
def test_a_damaged_record_stays_damaged_in_a_shuffle(shards, tmp_path):
    data = frames({"id": n, "t": "ok" if n != 700 else "XX"} for n in range(1000))
    (tmp_path / "bad.tfrecord").write_bytes(data.replace(b"\x02XX", b"\x02YY"))
    mixed = tfrwidget.open(tmp_path / "bad.tfrecord").shuffle(0)
    assert [record.decode("id") for record in mixed if not record.intact] == [700]


def test_drop_takes_numbers_in_any_form(numbered):
    ds = numbered(6)
    for given in ([1, 4], {4, 1}, np.array([4, 1, 4]), (-2, 1), np.arange(6) % 3 == 1):
        assert column(ds.drop(given)) == [0, 2, 3, 5]
    assert column(ds.drop(0).drop(0)) == [2, 3, 4, 5] and len(ds.drop([])) == 6
    with pytest.raises(IndexError, match="no record 6"):
        ds.drop([6])
    with pytest.raises(TypeError):
        ds.drop("id")


def test_splits_are_exact_disjoint_in_order_and_seeded(numbered):
    ds = numbered(200)
    parts = {name: column(part) for name, part in ds.split(SHARES, seed=3).items()}
    assert {name: len(ids) for name, ids in parts.items()} == {"train": 140, "val": 40, "test": 20}
    assert sorted(n for ids in parts.values() for n in ids) == list(range(200))
    assert all(ids == sorted(ids) for ids in parts.values())
    assert column(ds.split(SHARES, seed=3)["val"]) == parts["val"]
    assert column(ds.split(SHARES, seed=4)["val"]) != parts["val"]


@pytest.mark.parametrize("seed", range(3))
def test_stratify_divides_each_class(dataset, seed):
    sizes = {"cat": 500, "dog": 90, "eel": 10}
    ds = dataset([{"label": name} for name, size in sizes.items() for _ in range(size)])
    for name, part in ds.split(SHARES, stratify="label", seed=seed).items():
        counts = Counter(record.decode("label") for record in part)
        assert len(part) == round(600 * SHARES[name])
        assert all(abs(counts[each] - size * SHARES[name]) <= 1 for each, size in sizes.items())


def test_stratify_takes_quantiles_of_floats_and_the_rarest_of_a_list(dataset):
    records = [{"price": n**2 / 7, "tags": [0] * (n % 3) + [9] * (n % 40 == 0)} for n in range(400)]
    ds, halves = dataset(records), {"a": 0.5, "b": 0.5}
    for seed in range(4):
        assert len(ds.split(halves, stratify="tags", seed=seed)["a"].where("tags == 9")) == 5
        part = ds.split(halves, stratify="price", seed=seed)["a"]
        assert len(part.where(f"price >= {380**2 // 7}")) == 10


@pytest.mark.parametrize("stratify", [None, "label"])
@pytest.mark.parametrize("seed", range(3))
def test_a_group_stays_on_one_side(dataset, stratify, seed):
    patients = np.random.default_rng(seed).integers(0, 100, 1000).tolist()
    ds = dataset([{"patient": f"p{n}", "label": int(n < 20)} for n in patients])
    parts = ds.split(SHARES, by="patient", stratify=stratify, seed=seed)
    seen = [set(column(part, "patient")) for part in parts.values()]
    assert sum(map(len, seen)) == len(set(patients)) and sum(map(len, parts.values())) == 1000
    for name, part in parts.items():
        assert abs(len(part) - 1000 * SHARES[name]) <= 12
        rare = len(part.where("label == 1")) - len(ds.where("label == 1")) * SHARES[name]
        assert not stratify or abs(rare) <= 15


def test_few_groups_leave_no_split_empty_and_records_without_one_go_alone(dataset):
    three = dataset([{"site": n % 3} for n in range(30)]).split(SHARES, by="site")
    assert [len(part) for part in three.values()] == [10, 10, 10]
    records = [{"site": 1, "id": 0}] * 2 + [{"id": n} for n in range(98)]
    assert [len(part) for part in dataset(records).split(SHARES, by="site").values()] == [
        70,
        20,
        10,
    ]


@pytest.mark.parametrize(
    ("shares", "options", "error", "words"),
    [
        ({"a": 80, "b": 20}, {}, ValueError, "add up to 1"),
        ({"a": 1.5, "b": -0.5}, {}, ValueError, "0 or more"),
        ([0.8, 0.2], {}, TypeError, "a dict"),
        (SHARES, {"by": "di"}, KeyError, "Did you mean 'id'"),
        (SHARES, {"stratify": [1]}, TypeError, "one feature"),
        (SHARES, {"seed": -1}, ValueError, "seed"),
    ],
)
def test_bad_arguments_are_refused_at_once(numbered, shares, options, error, words):
    with pytest.raises(error, match=words):
        numbered(5).split(shares, **options)
