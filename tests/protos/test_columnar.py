"""The columnar decoder gives what protobuf gives, on any encoding."""

import numpy as np
import pytest

from tests.support.files import example
from tests.support.payloads import (
    INTS,
    NAMES,
    by_columns,
    check,
    random_payload,
    random_values,
)
from tfrwidget._protos import varints


@pytest.mark.parametrize("seed", range(25))
@pytest.mark.parametrize("oddness", [0, 0.04])
def test_random_encodings(dataset, seed, oddness):
    rng = np.random.default_rng(seed)
    payloads = [random_payload(rng, oddness) for _ in range(rng.choice([1, 10, 150]))]
    regular = check(dataset, payloads)
    assert oddness or regular == len(payloads)
    check(dataset, payloads, frozenset(["a", NAMES[4], NAMES[6]][: 1 + seed % 3]))


@pytest.mark.parametrize("seed", range(30))
def test_uniform_tables_with_one_record_changed(dataset, seed):
    rng = np.random.default_rng(seed)
    kinds = dict(zip(NAMES[:5], (1, 2, 3, 3, 1), strict=True))
    counts = {name: 1 if kind == 1 else rng.integers(1, 3) for name, kind in kinds.items()}
    payloads = [
        example({name: random_values(rng, kind, counts[name]) for name, kind in kinds.items()})
        for _ in range(220)
    ]
    if seed:
        changed = bytearray(payloads[at := rng.choice([0, 100, 219])])
        changed[rng.integers(len(changed))] ^= 1 << rng.integers(7)
        payloads[at] = bytes(changed)
    assert check(dataset, payloads) >= 219


@pytest.mark.parametrize(
    "odd",
    [
        {"column_1": 5, "column_2": 6},
        {"column_2": 6, "column_1": 5},
        {"column_1": "text", "column_2": 6},
        {"column_1": bytes(300), "column_2": 6},
        {"column_3": 5, "column_2": 6},
        {"column_2": 6},
    ],
)
def test_columns_that_are_skipped_hide_nothing(dataset, odd):
    payloads = [example({"column_1": n, "column_2": -n}) for n in range(220)]
    payloads[100] = example(odd)
    for wanted in ("column_2", "column_3"):
        assert check(dataset, payloads, frozenset([wanted])) == 220


@pytest.mark.parametrize("seed", range(20))
def test_mangled_payloads_never_raise(dataset, seed):
    rng = np.random.default_rng(seed)
    payloads = [bytearray(random_payload(rng, 0)) for _ in range(100)]
    for payload in payloads[::3]:
        payload[rng.integers(len(payload))] = rng.integers(256)
    opened = dataset([bytes(p[: rng.choice([len(p), len(p), 9])]) for p in payloads])
    assert len(opened) == 100
    assert sum(map(len, by_columns(opened, None)[1])) == 100


def test_long_int_lists_cross_the_pieces_that_they_are_decoded_in(dataset):
    rng = np.random.default_rng(0)
    payloads = [example({"a": rng.choice(INTS, n)}) for n in (90_000, 0, 3, 45_000)]
    assert len(payloads[0]) > varints._CHUNK_BYTES  # noqa: SLF001
    assert check(dataset, payloads) == 4


@pytest.mark.parametrize("last", [2**16 - 1, 2**16, 2**28 - 1, 2**28, 2**32, -1])
def test_a_late_large_int_keeps_all_its_bits(dataset, monkeypatch, last):
    monkeypatch.setattr(varints, "_CHUNK_BYTES", 64)
    payloads = [example({"a": range(100, 200)}), example({"a": [*range(16_300, 16_400), last]})]
    assert check(dataset, payloads) == 2
    profile = dataset(payloads).profile().features["a"]
    assert (profile.min, profile.max) == (min(last, 100), max(last, 16_399))
