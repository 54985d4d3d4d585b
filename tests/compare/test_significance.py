"""Each chance that a comparison computes, against counting every way to deal the records."""

import itertools
import math

import numpy as np
import pytest

from tfrwidget._compare import significance


def every_table(totals, size):
    """Each table with these column totals and this first row's sum, and its probability."""
    for first in itertools.product(*(range(total + 1) for total in totals)):
        if sum(first) == size:
            ways = math.prod(map(math.comb, totals, first))
            table = np.array([first, np.subtract(totals, first)], float)
            yield table, ways / math.comb(sum(totals), size)


@pytest.mark.parametrize("test", [significance.ks_pvalue, significance.class_mix_pvalue])
@pytest.mark.parametrize(
    ("totals", "size"),
    [([1] * 12, 6), ([1] * 13, 3), ([60, 60], 60), ([200, 9, 2, 1], 20), ([12, 12, 12], 18)],
)
def test_no_chance_is_understated(test, totals, size):
    dealt = sorted((test(table), weight) for table, weight in every_table(totals, size))
    chances, weights = np.transpose(dealt)
    assert (np.cumsum(weights) <= chances * (1 + 1e-6)).all()
    assert chances[0] < 1e-3 or max(totals) == 1


def test_values_that_occur_once_count_for_nothing():
    assert significance.class_mix_pvalue(np.repeat(np.eye(2), 500, axis=1)) == 1


def test_the_chance_that_a_class_falls_on_one_side():
    expected = math.comb(30, 7) / math.comb(100, 7)
    assert significance.fisher_pvalue(7, 30, 70) == pytest.approx(expected, rel=1e-6)


def test_the_chance_that_copies_straddle_the_sides():
    pairs = np.full(20, 2)
    assert significance.sharing_pvalue(20, pairs, 0.5) == pytest.approx(0.5**20)
    for count in range(1, 20):
        tail = sum(math.comb(20, n) for n in range(count, 21)) / 2**20
        assert tail <= significance.sharing_pvalue(count, pairs, 0.5) <= 10 * tail


def test_distances():
    table = np.array([[2.0, 0, 2, 0], [0, 1, 0, 1]])
    assert significance.kolmogorov_distance(table) == 0.5
    assert significance.variation_distance(table) == 1


def test_log_gamma():
    values = np.array([1e-9, 0.01, 0.5, 1, 7.3, 1e6])
    assert significance.log_gamma(values) == pytest.approx(list(map(math.lgamma, values)), abs=1e-7)
