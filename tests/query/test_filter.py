from unittest import mock

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, picture
from tests.support.wire import UNPACKED_SEVEN
from tfrwidget._protos.tensor import serialize_tensor
from tfrwidget._records.shard import Shard

RECORDS = [
    {"n": 1, "x": 0.1, "v": [1, 2, 3], "w": [3, 2, 1], "s": "cat", "a/b c": 2**53 + 1},
    {"n": 2, "x": np.nan, "v": [], "s": "Bobcat", "img": encoded(picture(4, 9)), "a/class": 1},
    UNPACKED_SEVEN,
    {"n": None, "x": 3, "v": [5], "w": [1, 9], "s": "é", "t": serialize_tensor(np.zeros((2, 5)))},
    example({"n": -4, "a/b c": 2**53}, {"steps": [[1, 2], [8]]}),
]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("n == 1", [0]),
        ("  n != 1\n", [1, 2, 4]),
        ("not n == 1", [1, 2, 3, 4]),
        ("0 < n <= 2 or n == -4", [0, 1, 4]),
        ("n in [1, 7]", [0, 2]),
        ("n not in (1, 7)", [1, 4]),
        ("n * 2 + 1 == 5 and n % 2 == 0", [1]),
        ("n // 0 == 0", []),
        ("n ** 2 == 16", [4]),
        ("x == 0.1", [0]),
        ("x > 1", [3]),
        ("isnan(x)", [1]),
        ("`a/b c` == 9007199254740993", [0]),
        ("`a/b c` * 100000 > 1e20", [0, 4]),
        ("a/class == 1", [1]),
        ("n/2 == 1", [1]),
        ("v == 2", [0]),
        ("2 in v", [0]),
        ("2 not in v", [1, 3]),
        ("v > w", [0, 3]),
        ("v[-1] == 3 or v[0] == 5", [0, 3]),
        ("len(v) == 0", [1]),
        ("len(steps) == 2 and max(steps) == 8", [4]),
        ("min(v) >= 5", [3]),
        ("sum(v) == 6 and mean(w) == 2", [0]),
        ("all(v > 1)", [1, 3]),
        ("any(v > 2 and w > 2)", [3]),
        ("missing(n)", [3]),
        ("s == 'cat'", [0]),
        ('"cat" in s', [0, 1]),
        ("s in ['é', 'x']", [3]),
        ("nbytes(s) == 2", [3]),
        ("shape(img)[1] == 9 or shape(t)[-1] == 5", [1, 3]),
        ("n", [0, 1, 2, 4]),
        ("True", [0, 1, 2, 3, 4]),
    ],
)
def test_filters(dataset, text, wanted):
    opened = dataset(RECORDS)
    for found in (opened.where(text), opened.where(text)):  # The second comes from the cache.
        assert (found.dtype, found.tolist()) == (np.int64, wanted)


@pytest.mark.parametrize(
    ("text", "says", "fault"),
    [
        ("n > 0 and stpes > 1", "Did you mean 'steps'", "stpes"),
        ("s == dog", "Text needs quotes", "dog"),
        ("s == 'é' and n = 1", "Use ==", "="),
        ("n == 'one'", "text with a number", "'one'"),
        ("lenght(v) > 1", "Did you mean 'len'", "lenght"),
        ("`n == 1", "backtick", "`"),
        ("n is None", "missing", "n is None"),
        ("(n > 0) & (n < 2)", "Use `and`", "(n > 0) & (n < 2)"),
        ("__import__('os').getcwd()", "cannot hold", "__import__('os').getcwd()"),
        ("n >", "ends too soon", ""),
        ("n in [0] < 3", "ends a comparison", "[0]"),
        ("-" * 200 + "n", "too deeply", None),
        ("n" * 10_001, "10,000 characters", None),
    ],
)
def test_a_mistake_is_pointed_at(dataset, text, says, fault):
    with pytest.raises(tfrwidget.TFRecordError, match=says) as raised:
        dataset(RECORDS).where(text)
    assert fault is None or text[raised.value.start : raised.value.end] == fault


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_matches_or_a_clear_error(dataset, seed):
    rng, opened = np.random.default_rng(seed), dataset(RECORDS)
    terms = [
        "n",
        "x",
        "v",
        "s",
        "steps",
        "'c'",
        "0",
        "2.5",
        "9" * 30,
        "True",
        "nan",
        "[]",
        "[1, 'a']",
    ]
    forms = [
        "{} + {}",
        "{} // {}",
        "{} ** {}",
        "{} == {}",
        "{} < {}",
        "{} in {}",
        "{} not in {}",
        "{} or {}",
    ]
    forms += [
        "-{}",
        "not {}",
        "{}[0]",
        *(f"{name}({{}})" for name in ("len", "min", "all", "abs", "shape")),
    ]

    def term(depth):
        form = rng.choice(forms) if depth else rng.choice(terms)
        return f"({form.format(term(depth - 1), term(0))})" if depth else form

    answered = 0
    for _ in range(400):
        try:
            answered += set(opened.where(term(rng.integers(4))).tolist()) <= set(range(5))
        except tfrwidget.TFRecordError:
            continue
    assert answered > 100


def test_a_late_key_and_a_subset(dataset):
    opened = dataset([{"n": n} for n in range(2000)] + [{"late": 1}])
    assert opened.where("late == 1").tolist() == [2000]
    assert opened[100:][::2].where("n == 104").tolist() == [2]


def test_a_second_filter_reads_no_file_and_the_cache_has_a_cap(dataset, monkeypatch):
    monkeypatch.setattr("tfrwidget._analysis.analysis.CACHE_BYTES", 50_000)
    opened = dataset([{"a": n, "b": n} for n in range(1000)])
    assert opened.where("a == 1").tolist() == opened.where("b == 1").tolist() == [1]
    with mock.patch.object(Shard, "read", autospec=True, side_effect=Shard.read) as read:
        assert opened.where("b == 2").tolist() == [2] and not read.called
        assert opened.where("a == 2").tolist() == [2] and read.called


@pytest.mark.parametrize("store", [serialize_tensor, np.ndarray.tobytes])
def test_a_filter_sees_the_numbers_in_tensors_and_raw_bytes(dataset, store):
    arrays = [np.array([n + 0.1, n + 1.5, np.nan if n == 1 else 0.7]) for n in range(5)]
    opened = dataset([{"x": store(array)} for array in arrays] + [{"x": b"\xff" * 3}])
    assert opened.where("nbytes(x) == 3").tolist() == [5]
    assert opened.where("max(x) > 4").tolist() == [3, 4]
    assert opened.where("isnan(x) or x[0] == 2.1").tolist() == [1, 2]
