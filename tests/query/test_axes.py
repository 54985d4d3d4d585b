"""`std`, `diff` and `[:, 2]` give what NumPy gives, in bounded memory."""

import tracemalloc

import numpy as np
import pytest

from tests.support.episodes import episode, rlds, sequence, tensors
from tfrwidget import TFRecordError
from tfrwidget._base import limits
from tfrwidget._protos.tensor import serialize_tensor
from tfrwidget._query import decoding

EPISODES = [episode(seed, length=4 + seed) for seed in range(9)]
TERMS = {
    "std(X)": np.std,
    "std(X[:, 2])": lambda x: x[:, 2].std(),
    "max(abs(diff(X[:, -2])))": lambda x: abs(np.diff(x[:, -2])).max(),
    "sum(abs(diff(X))[:, :3])": lambda x: abs(np.diff(x, axis=0))[:, :3].sum(),
    "min(diff(diff(X)[:, 1]))": lambda x: np.diff(x[:, 1], 2).min(),
    "X[-1, 0] - X[0, 0]": lambda x: x[-1, 0] - x[0, 0],
    "mean(X[1:-1:2, 1:4])": lambda x: x[1:-1:2, 1:4].mean(),
    "sum(X[-6::2][:, 0])": lambda x: x[-6::2][:, 0].sum(),
    "sum((2 * X + 1)[2, :][1:])": lambda x: (2 * x + 1)[2, 1:].sum(),
    "X[9]": lambda x: x.ravel()[9],
}


@pytest.mark.parametrize(
    ("store", "name"), [(rlds, "steps/action"), (sequence, "u"), (tensors, "command")]
)
def test_terms_agree_with_numpy(dataset, store, name):
    ds = dataset(map(store, EPISODES))
    for term, function in TERMS.items():
        for number in (0, 5):
            wanted = function(EPISODES[number]["action"].astype(float))
            matches = ds.where(f"abs(({term.replace('X', name)}) - {wanted}) < 2e-6")
            assert matches.tolist() == [number], term


def test_tensors_of_several_shapes_keep_their_own_axes(dataset):
    arrays = [np.arange(6).reshape(2, 3), np.arange(6).reshape(3, 2), np.arange(6)]
    ds = dataset({"x": serialize_tensor(array)} for array in arrays)
    assert ds.where("x[1, 0] == 3").tolist() == [0]
    assert ds.where("x[:, 2] >= 0").tolist() == [0]
    assert [ds.where(f"all(diff(x) == {n})").tolist() for n in (3, 2, 1)] == [[0], [1], [2]]


def test_plain_lists_constants_and_large_integers(dataset):
    ds = dataset([{"t": [2**62, 2**62 + 2], "x": [0.1] * 7}, {"t": [5], "x": [0.1, 0.2]}, {}])
    assert ds.where("std(t) == 1 and diff(t) == 2").tolist() == [0]
    assert ds.where("std(x) == 0").tolist() == [0]
    assert ds.where("diff(t) != 0 or diff(3) == 0").tolist() == [0]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("steps/action[:, 7] > 0", r"outside the shape of 'steps/action', \[n, 7\]"),
        ("steps/is_last[:, 0] > 0", r"\[n\]. `read_as`"),
        ("steps/action[::-1] > 0", "whole numbers"),
        ("steps/action[:, 0.5] > 0", "whole numbers"),
        ("std(steps/observation/image) > 0", "a number is needed"),
    ],
)
def test_mistakes_are_pointed_out(dataset, text, reason):
    with pytest.raises(TFRecordError, match=reason):
        dataset(map(rlds, EPISODES)).where(text)


def test_values_that_unpack_to_much_are_filtered_a_few_at_a_time(dataset, monkeypatch):
    monkeypatch.setattr(decoding, "NUMBERS_AT_ONCE", 200_000)
    # A TensorProto of float32 [1000, 50] that repeats its one value.
    head = b"\x08\x01\x12\x09\x12\x03\x08\xe8\x07\x12\x02\x08\x32\x2a\x04"
    ds = dataset({"x": head + np.float32(n).tobytes(), "n": n} for n in range(200))
    assert ds[3].decode("x").shape == (1000, 50)
    ds.profile()
    tracemalloc.start()
    matches = ds.where("max(x[:, 2]) % 50 == 7 and std(diff(x)) == 0 and n > 10")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert matches.tolist() == [57, 107, 157]
    assert peak < 40e6  # A scan reserves 31 MB, and all the numbers would take 120 MB.
    monkeypatch.setattr(limits, "FILTER_NUMBERS", 60_000)
    with pytest.raises(TFRecordError, match="over 60,000 numbers of one record"):
        ds.where("x - x > 0")
