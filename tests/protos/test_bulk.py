"""The quick ways to read huge records and many tensors give what the plain ways give."""

import random
import tracemalloc

import numpy as np
import pytest

import tfrwidget
from tests.support.damage import flipped
from tests.support.files import example, frames
from tfrwidget._base import limits
from tfrwidget._protos import dense_tensors
from tfrwidget._protos import example as examples
from tfrwidget._protos.payload import parse_payload
from tfrwidget._protos.spans import Spans
from tfrwidget._protos.tensor import parse_tensor, serialize_tensor, tensor_header


def mutated(rng, data):
    at = rng.randrange(min(len(data), 40))
    return rng.choice([data, data[:at], data + data, flipped(data, at, 1 << rng.randrange(8))])


def test_tensors_in_groups_are_what_each_parses_to():
    rng, numbers = random.Random(0), np.arange(24)
    arrays = [numbers.astype(dtype) for dtype in ("f2", "f4", "i8", "?", "c8")]
    sound = [serialize_tensor(a.reshape(shape)) for a in arrays for shape in (24, (2, 12), (4, 6))]
    values = [*sound, *(mutated(rng, rng.choice(sound)) for _ in range(1500))]
    groups, others = dense_tensors.group_dense_tensors(Spans.of(values))
    grouped = [at for group in groups for at in group.members.tolist()]
    assert sorted([*grouped, *others]) == [*range(len(values))] and min(others) >= len(sound)
    for group in groups:
        stacked = group.stacked()
        for place, at in enumerate(group.members):
            assert tensor_header(values[at]) == group.header
            if stacked is None:
                with pytest.raises(tfrwidget.TFRecordError):
                    parse_tensor(values[at])
            else:
                np.testing.assert_array_equal(stacked[place], parse_tensor(values[at]), strict=True)


def test_statistics_of_tensors_of_several_shapes(dataset):
    arrays = [np.random.default_rng(n).normal(size=(1 + n % 3, 4)).astype("f4") for n in range(60)]
    found = dataset([{"t": serialize_tensor(array)} for array in arrays]).profile().features["t"]
    joined = np.concatenate(arrays).astype(float)
    assert sorted(found.formats.values()) == [20, 20, 20]
    assert (found.min, found.max) == (joined.min(), joined.max())
    assert found.dimensions.std == pytest.approx(joined.std(axis=0))


def test_a_huge_record_parses_as_a_small_one_does(monkeypatch):
    rng = random.Random(0)
    sound = example({"b": [b"x" * 30, b"", b"y" * 9], "f": [1.5, 2.5], "i": [1, 2], "s": b"z"})
    payloads = [sound, *(mutated(rng, sound) for _ in range(500))]
    wanted = list(map(repr, map(parse_payload, payloads)))
    monkeypatch.setattr(limits, "HUGE_RECORD_BYTES", 0)
    monkeypatch.setattr(examples, "_LONG_FEATURE", 10)
    assert examples._parse_huge(sound)  # noqa: SLF001
    assert list(map(repr, map(parse_payload, payloads))) == wanted


def test_huge_records_are_read_checked_scanned_and_copied(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "HUGE_RECORD_BYTES", 4 << 20)
    records = [{"n": n, "blob": bytes([n]) * (5 << 20 if n % 2 else 9)} for n in range(4)]
    (path := tmp_path / "data.tfrecord").write_bytes(data := frames(records))
    assert tfrwidget.open(path).profile().features["blob"].byte_lengths == {9: 2, 5 << 20: 2}
    tfrwidget.write(copy := tmp_path / "copy.tfrecord", tfrwidget.open(path))
    assert copy.read_bytes() == data
    path.write_bytes(flipped(data, 1000))
    with pytest.warns(tfrwidget.DataLossWarning):
        assert [record.intact for record in tfrwidget.open(path)] == [True, False, True, True]


def test_viewing_a_huge_record_holds_it_twice(tmp_path):
    size, view_class = limits.HUGE_RECORD_BYTES * 3, tfrwidget.TFRView
    tfrwidget.write(
        path := tmp_path / "data.tfrecord", [{"blob": random.randbytes(1024) * (size // 1024)}]
    ).close()
    tracemalloc.start()
    try:
        view_class(path)._repr_mimebundle_()
        assert tracemalloc.get_traced_memory()[1] < 2.6 * size
    finally:
        tracemalloc.stop()
