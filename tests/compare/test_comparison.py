"""`Dataset.compare`: what it finds, and what it must not."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, picture, write
from tfrwidget._base import limits
from tfrwidget._scan import reservoir


def make(record, count, seed):
    rng = np.random.default_rng(seed)
    return [record(rng) for _ in range(count)]


def found(first, second):
    return [(finding.code, finding.feature) for finding in first.compare(second).report]


def padded(rng, longest=60):
    ids = rng.zipf(1.3, rng.integers(3, longest)) % 5000 + 1
    return np.pad(ids, (0, 64 - len(ids)))


def photo(rng, height=24, width=24, scale=(1, 1, 1), format="JPEG"):
    pixels = picture(height, width, seed=rng.integers(1 << 30)) * np.array(scale)
    return encoded(pixels.astype(np.uint8), format)


def table(rng):
    sparse = {f"k{n}": rng.normal() for n in range(12) if rng.random() < 0.5**n}
    return sparse | {
        "tail": rng.standard_cauchy(),
        "label": int(rng.zipf(1.5) % 300),
        "city": f"c{rng.zipf(1.4)}",
        "user": f"u{rng.integers(1 << 40)}",
        "gap": np.nan if rng.random() < 0.01 else rng.random(),
        "void": None if rng.random() < 0.03 else 1,
        "drift": "1" if rng.random() < 0.02 else 1,
    }


def correlated(rng):
    """A record's values are nearly all alike, so thousands of them are worth one."""
    return {
        "walk": rng.normal() + rng.normal(0, 0.01, 300),
        "class": np.full(int(rng.pareto(1) * 5) % 500, rng.integers(8)),
        "tags": [f"t{rng.integers(6)}"] * int(rng.integers(1, 40)),
        "xyz": rng.normal(size=3) * [1, 100, 0.01],
    }


def steps(rng):
    count, level = rng.integers(1, 12), rng.normal()
    lists = {"x": level + rng.normal(0, 0.1, (count, 3)), "word": [f"w{int(level)}"] * count}
    return example({"id": int(rng.integers(1 << 30))}, lists)


KINDS = {
    "table": lambda: make(table, 600, 0),
    "tiny": lambda: make(table, 7, 1),
    "correlated": lambda: make(correlated, 120, 2),
    "steps": lambda: make(steps, 80, 3),
    "tokens": lambda: make(lambda rng: {"input_ids": padded(rng)}, 150, 4),
    "pictures": lambda: make(lambda r: {"image": photo(r, 16 + 8 * r.integers(3))}, 30, 5),
    "tensors": lambda: make(lambda r: {"t": (r.normal() + r.random(99, "f4")).tobytes()}, 60, 6),
    "few copies": lambda: (records := make(table, 100, 7)) + records[:2],
    "many copies": lambda: make(correlated, 15, 8) * 12,
    "only labels": lambda: make(lambda rng: {"label": int(rng.integers(3))}, 300, 9),
    "sorted": lambda: [{"id": n, "label": n // 20, "time": n * 0.5} for n in range(400)],
}


@pytest.mark.parametrize("kind", KINDS)
def test_random_parts_of_one_dataset_give_no_findings(dataset, kind):
    ds, rng = dataset(KINDS[kind]()), np.random.default_rng(0)
    for turn in range(25):
        is_first = rng.permutation(len(ds)) < max(2, len(ds) // (2 if turn % 3 else 8))
        assert found(ds[is_first], ds[~is_first]) == []


@pytest.mark.parametrize("kind", KINDS)
def test_nor_do_halves_that_are_written_to_two_files(dataset, kind):
    records, rng = KINDS[kind](), np.random.default_rng(1)
    for _ in range(4):
        order = rng.permutation(len(records))
        halves = [dataset([records[n] for n in order[side::2]]) for side in (0, 1)]
        # Between two files, a record that is otherwise unique is a leak however it got there.
        assert set(found(*halves)) <= (
            {("shared-records", None)} if kind == "few copies" else set()
        )


def test_records_that_were_copied_after_the_split_count_once(dataset):
    for seed in range(5):
        sides = [make(lambda r: {"x": r.normal()}, 40, 2 * seed + at) * 50 for at in (0, 1)]
        assert found(*map(dataset, sides)) == []


def test_a_sure_but_tiny_shift_is_no_finding(dataset):
    first = dataset([{"flag": int(n < 5000), "x": n % 100 + 0.5} for n in range(10_000)])
    second = dataset([{"flag": int(n < 5500), "x": n % 100 + 0.51} for n in range(10_000)])
    assert found(first, second) == []


def test_ids_are_not_a_shift_but_times_are(dataset):
    def part(start):
        numbers = range(start, start + 200)
        return dataset(
            [{"n": n, "user_id": 7 * n, "file": f"{n}.png", "time": 60 * n} for n in numbers]
        )

    assert found(part(1000), part(1200)) == [("values-differ", "time")]


SHIFTS = {
    "mean": (300, lambda r, on: r.normal(0.7 * on), "values-differ", "median"),
    "spread": (600, lambda r, on: r.normal(0, 1 + 1.5 * on), "values-differ", "Kolmogorov"),
    "class mix": (
        400,
        lambda r, on: "ab"[int(r.random() < 0.3 + 0.3 * on)],
        "values-differ",
        "'a'",
    ),
    "odd and even": (
        1500,
        lambda r, on: int(2 * r.integers(50) + (r.random() < 0.25 + 0.5 * on)),
        "values-differ",
        "Total variation",
    ),
    "new class": (
        1000,
        lambda r, on: "emu" if on and r.random() < 0.04 else f"c{r.integers(5)}",
        "values-on-one-side",
        "'emu' only in",
    ),
    "NaN": (
        1500,
        lambda r, on: np.nan if on and r.random() < 0.02 else r.random(),
        "values-on-one-side",
        "NaN only in",
    ),
    "NaN in lists": (
        100,
        lambda r, on: np.append(r.random(99), np.nan if on and r.random() < 0.4 else 0),
        "values-on-one-side",
        "NaN only in",
    ),
    "few long records": (25, lambda r, on: r.normal(0.5 * on, 1, 500), "values-differ", "on 25"),
    "swapped dimensions": (
        60,
        lambda r, on: r.normal([0, 5])[:: 1 - 2 * on],
        "values-differ",
        "dimension",
    ),
    "kind": (2, lambda r, on: 1.5 if on else 1, "kind-differs", "int64 in"),
    "fixed length": (3, lambda r, on: r.random(5 + on), "length-differs", "5 values a record"),
    "lengths": (200, lambda r, on: r.random(r.integers(1, 9 + 9 * on)), "length-differs", "median"),
    "a few short": (
        1000,
        lambda r, on: r.random(20 - (on and r.random() < 0.03)),
        "length-differs",
        "always 20",
    ),
    "padding": (150, lambda r, on: padded(r, 20 + 40 * on), "length-differs", "before padding"),
    "no kind": (
        200,
        lambda r, on: None if on and r.random() < 0.3 else r.random(),
        "presence-differs",
        "has values in 100%",
    ),
    "picture size": (5, lambda r, on: photo(r, 24 + 8 * on), "shape-differs", "[32, 24, 3]"),
    "format": (5, lambda r, on: photo(r, format=["JPEG", "PNG"][on]), "format-differs", "png RGB"),
    "dark": (40, lambda r, on: photo(r, scale=[1 - 0.4 * on] * 3), "values-differ", "median"),
    "BGR": (
        40,
        lambda r, on: photo(r, scale=(1, 1, 0.5)[:: 1 - 2 * on]),
        "values-differ",
        "channel",
    ),
    "raw dtype": (
        5,
        lambda r, on: r.random(64, ["f4", "f8"][on]).tobytes(),
        "size-differs",
        "512 bytes",
    ),
    "raw values": (
        40,
        lambda r, on: (r.random(64, "f4") * (1 + on)).tobytes(),
        "values-differ",
        "decoded",
    ),
}


@pytest.mark.parametrize("shift", SHIFTS)
def test_a_real_shift_is_found_and_ranked_first(dataset, shift):
    count, value, code, words = SHIFTS[shift]
    first, second = (
        dataset(
            make(lambda r, on=on: {"a": r.normal(), "x": value(r, on), "z": r.random()}, count, on)
        )
        for on in (0, 1)
    )
    comparison = first.compare(second)
    assert {finding.feature for finding in comparison.report} == {"x"}
    assert comparison.report[0].code == code
    assert words in comparison.report[0].message
    assert repr(comparison).splitlines()[3].split()[:2] == ["*", "x"]


def test_one_file_holds_values_and_the_other_none(tmp_path):
    empty = write(tmp_path / "empty.tfrecord", [{"input": np.empty(0, "f4")}] * 30)
    full = write(tmp_path / "full.tfrecord", make(lambda r: {"input": r.random(490)}, 12, 0))
    [finding] = tfrwidget.open(empty).compare(tfrwidget.open(full)).report
    assert finding.message == (
        "'input' holds 490 values a record in full.tfrecord, and none in empty.tfrecord"
    )


def test_a_key_on_one_side_is_matched_with_its_misspelling(dataset):
    report = dataset([{"label": 1}]).compare(dataset([{"lable": 1}])).report
    assert [(f.code, f.feature) for f in report] == [
        ("key-on-one-side", n) for n in ("label", "lable")
    ]
    assert "has 'lable' instead" in report[0].message
    report = dataset([{"x": 1}]).compare(dataset([example({}, {"x": [1]})])).report
    assert "it is a feature list" in report[0].message


def test_splits_that_are_copies_of_each_other(tmp_path):
    records = make(table, 25, 0)
    write(tmp_path / "train.tfrecord", records)
    write(tmp_path / "val.tfrecord", [dict(reversed(record.items())) for record in records[::-1]])
    train, val = tfrwidget.open(tmp_path).splits.values()
    [finding] = train.compare(val).report
    assert finding.message.startswith("All 25 records are shared\n")
    assert finding.records.tolist() == list(range(25))


def test_shared_pictures_are_counted_and_listed(dataset):
    photos = make(photo, 10, 0)
    first = dataset([{"image": photos[n], "id": n} for n in range(6)])
    second = dataset([{"picture": photos[n], "id": 100 + n} for n in range(4, 10)])
    [finding] = (each for each in first.compare(second).report if each.code == "shared-pictures")
    assert finding.records.tolist() == [4, 5]
    assert "2 of the 6 records" in finding.message


def test_a_leak_stands_out_among_ordinary_copies(dataset):
    records = make(lambda r: {"x": r.random()}, 400, 0)
    first, second = records[:200] + records[:3], records[160:] + records[-3:]
    assert found(dataset(first), dataset(second)) == [("shared-records", None)]


def test_classes_on_one_side_are_shown_even_where_chance_explains_them(dataset):
    names = {"vocab": {"label": ["cat", "dog", "emu"]}}
    first = dataset([{"label": n % 2} for n in range(40)], **names)
    comparison = first.compare(dataset([{"label": n % 2} for n in range(40)] + [{"label": 2}]))
    assert len(comparison.report) == 0
    assert "only in data-1.tfrecord: emu (2)" in repr(comparison)


def test_types_come_from_each_sides_own_records(dataset):
    rng = np.random.default_rng(0)
    ds = dataset(
        [{"image": photo(rng, size, size), "v": [1] * size} for size in [16] * 12 + [32] * 12]
    )
    lines = {line.split()[1]: line for line in repr(ds[:12].compare(ds[12:])).splitlines()[:2:-1]}
    assert lines["image"].index("jpeg[16,16,3]") < lines["image"].index("jpeg[32,32,3]")
    assert lines["v"].index("int64[16]") < lines["v"].index("int64[32]")


def test_an_empty_side(dataset):
    assert found(dataset([]), dataset([{"x": 1}])) == [("empty-side", None)]
    assert "Nothing to compare" in repr(dataset([]).compare(dataset([])))


def test_odd_values_and_markup_stay_harmless(dataset):
    def side(sign):
        odd = [np.inf * sign, np.nan, 3e38 * sign, -3e38, *range(40)]
        return dataset(
            {
                "<b>\x1b": f"<i>{sign}\x1b",
                "f": float(x),
                "i": sign * (2**63 - 1 - n),
                "b": b"\xff" * n,
            }
            for n, x in enumerate(odd)
        )

    comparison = side(1).compare(side(-1))
    html = comparison._repr_html_()
    assert "&lt;i&gt;1" in html and "<i>" not in html
    assert "\x1b" not in html + repr(comparison) + repr(comparison.report)


def test_keys_past_the_limit_are_not_called_absent(dataset, monkeypatch):
    monkeypatch.setattr(limits, "DISTINCT_KEYS", 2)
    sides = [
        [dict.fromkeys(keys, float(n + len(keys))) for n in range(9)] for keys in ("abc", "cba")
    ]
    assert "key-on-one-side" not in dict(found(*map(dataset, sides)))


def test_the_result_is_the_same_on_an_executor(tmp_path, monkeypatch):
    monkeypatch.setattr(reservoir, "MOST_RECORDS", 100)
    for at in range(6):
        records = make(lambda r, at=at: {"x": r.normal(at // 3, 1, 20)}, 150, at)
        write(tmp_path / f"{'train' if at < 3 else 'test'}-{at}.tfrecord", records)

    def compared(executor):
        test, train = tfrwidget.open(tmp_path).splits.values()
        return train.compare(test, executor=executor)

    with ThreadPoolExecutor(2) as executor:
        assert repr(spread := compared(executor)) == repr(compared(None))
    assert "on 100 and 100 records" in spread.report[0].message


def test_a_path_is_refused_with_the_way_to_open_it(dataset):
    with pytest.raises(TypeError, match=r"tfrwidget\.open"):
        dataset([{"x": 1}]).compare("other.tfrecord")
