"""Filters, sorts, statistics and exports against Python's own integers."""

import math
import statistics
from itertools import pairwise

import numpy as np
import pytest

from tests.support.files import example
from tests.support.wire import UNPACKED_SEVEN
from tfrwidget._protos.columnar import BlockDecoder
from tfrwidget._protos.parsed import Key
from tfrwidget._protos.tensor import serialize_tensor
from tfrwidget._query.sorting import SortBy, SortKeys
from tfrwidget._records.listing import list_source
from tfrwidget._stats.moments import Moments
from tfrwidget._stats.numbers import Numbers

NOW = 1_700_000_000 * 10**9
NUMBERS = [2**63 - 1, 2**63 - 2, -(2**63), 1 - 2**63, 2**53 + 1, 2**53, NOW + 1, NOW, 0, -3]


@pytest.mark.parametrize(
    "text",
    [
        "n == 2**53 + 1",
        "n > 2.0**53",
        "n == 1.7e18",
        "n < 9223372036854775808",
        "n + 1 > n",
        "n + 1 == 2**63",
        "n - 1 < -2**63",
        "-n == 2**63",
        "abs(n) >= 2**63 - 1",
        "n * 1000 % 7 == 3",
        "n // -1 == 2**63",
        "n**2 % 10 == 1",
        "n in [9007199254740993, 1.7e18]",
        "sum(v) == 3 * n + 1",
        "max(v) - min(v) == 2**63 - 2",
        "mean(v) > 1e18",
    ],
)
def test_a_filter_agrees_with_python(dataset, text):
    rows = [{"n": n, "v": [n, n, n, 1]} for n in NUMBERS]
    wanted = [at for at, row in enumerate(rows) if eval(text, {"mean": statistics.mean}, row)]
    assert wanted and dataset(rows).where(text).tolist() == wanted


def test_a_filter_is_exact_inside_a_uint64_tensor(dataset):
    opened = dataset([{"t": serialize_tensor(np.array([2**64 - n], "u8"))} for n in (1, 2)])
    assert opened.where("t == 2**64 - 2").tolist() == [1]


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("values", [NUMBERS, [*NUMBERS, 0.5, 2.0**53, 2.0**63], [5, 3, 5, -9]])
def test_a_sort_agrees_with_python_and_puts_the_missing_last(dataset, values, descending):
    opened = dataset([{"other": 1}, UNPACKED_SEVEN, *({"n": value} for value in values)])
    keys, values = SortKeys(Key("n"), SortBy.NUMBER, descending, None), [None, 7, *values]
    for _, block in list_source(opened.files, "auto").records.blocks():
        for batch in BlockDecoder("Example", None).decode(block, np.arange(len(block)), keys.names):
            keys.add(batch)
    wanted = sorted(range(1, len(values)), key=values.__getitem__, reverse=descending)
    assert keys.order().tolist() == [*wanted, 0]


@pytest.mark.parametrize("start", [NOW, -NOW, 2**63 - 30_000, -(2**63)])
def test_the_deviation_and_histogram_are_exact_in_any_number_of_parts(start):
    values = [start + 23 * step for step in range(1000)]
    numbers, moments = Numbers(), Moments(1)
    for part in np.array_split(np.array(values), 7):
        numbers.add(part)
        moments.merge(Moments.of(part[:, None], None))
    for deviation in (numbers.std, moments.std[0]):
        assert math.isclose(deviation, statistics.pstdev(values), rel_tol=1e-9)
    assert numbers.mean == moments.mean[0] == float(statistics.mean(values))
    for histogram in (numbers.histogram, numbers.histogram.coarsened(3)):
        bins = pairwise(map(int, histogram.edges))
        assert histogram.counts.tolist() == [sum(a <= v < b for v in values) for a, b in bins]


def test_pandas_keeps_integers_beside_empty_steps_and_floats(dataset):
    records = [example({"n": NOW + 1}, {"s": [[NOW + 1]]}), example({"n": 0.5}, {"s": [[7], None]})]
    with pytest.warns(UserWarning, match="becomes text"):
        frame = dataset(records).to_pandas()
    assert [steps.tolist() for steps in frame["s"]] == [[NOW + 1], [7, None]]
    assert frame["n"].tolist() == [str(NOW + 1), "0.5"]
