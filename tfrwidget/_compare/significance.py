"""Distances and p-values: how often a random division of the same records differs so much.

A table has a row for each side and a column for each value, and counts each record once. Every
p-value here is exact or an upper bound: none relies on large counts, which rare classes lack.
"""

import math

import numpy as np

from .._base.arrays import Array

_CONCENTRATIONS = np.array([0.05, 0.5, 3, 15, 75, 400])[:, None]


def log_gamma(values: Array) -> Array:
    """Stirling's series, four steps up, where it is good to 1e-8."""
    values = np.asarray(values, np.float64)
    x = values + 4
    series = (1 / 12 - (1 / 360 - 1 / (1260 * x * x)) / (x * x)) / x
    steps = np.log(values * (values + 1) * (values + 2) * (values + 3))
    return np.asarray((x - 0.5) * np.log(x) - x + math.log(2 * math.pi) / 2 + series - steps)


def _log_choose(total: Array | float, chosen: Array | float) -> Array:
    whole, part = np.asarray(total), np.asarray(chosen)
    return np.asarray(log_gamma(whole + 1) - log_gamma(part + 1) - log_gamma(whole - part + 1))


def shares(table: Array) -> Array:
    return np.asarray(table / np.maximum(table.sum(1, keepdims=True), 1e-300))


def kolmogorov_distance(table: Array) -> float:
    """The largest gap between the two cumulative distributions. Columns are in ascending order."""
    return min(1.0, float(np.abs(np.cumsum(np.subtract(*shares(table)))).max(initial=0)))


def variation_distance(table: Array) -> float:
    """The share of one side that would have to change its value to match the other."""
    return min(1.0, float(np.abs(np.subtract(*shares(table))).sum() / 2))


def variation_by_chance(table: Array) -> float:
    """About what `variation_distance` comes to between equal distributions."""
    pooled = table.sum(0) / table.sum()
    deviations = np.sqrt(pooled * (1 - pooled) * (1 / table.sum(1)).sum())
    return float(deviations.sum() / math.sqrt(2 * math.pi))


def ks_pvalue(table: Array) -> float:
    """The two-sample Kolmogorov-Smirnov test. With e for the usual 2, it holds for small sides."""
    first, second = table.sum(1).tolist()
    exponent = 2 * kolmogorov_distance(table) ** 2 * first * second / (first + second)
    return min(1.0, math.exp(1 - exponent))


def class_mix_pvalue(table: Array) -> float:
    """For values with no order: one over a likelihood ratio, a bound by Markov's inequality.

    Chance makes every way of dealing the records equally likely. The alternative lets each value
    favour a side by an amount of its own, drawn from a beta distribution. A value that occurs once,
    such as an id, is as likely under both, and so counts for nothing.
    """
    sizes = table.sum(1)
    columns = table[:, table.sum(0) > 0]
    priors = [_CONCENTRATIONS * size / sizes.sum() for size in sizes]
    logs = log_gamma(_CONCENTRATIONS) - log_gamma(_CONCENTRATIONS + columns.sum(0))
    for prior, counts in zip(priors, columns, strict=True):
        logs += log_gamma(prior + counts) - log_gamma(prior)
    alternative = np.logaddexp.reduce(logs.sum(1)) - math.log(len(_CONCENTRATIONS))
    return math.exp(min(0.0, -alternative - float(_log_choose(sizes.sum(), sizes[0]))))


def fisher_pvalue(counts: Array | float, size: float, other_size: float) -> Array:
    """That so many given records all fall on the side of this size (Fisher's exact test)."""
    counts = np.minimum(counts, size)
    return np.asarray(np.exp(_log_choose(size, counts) - _log_choose(size + other_size, counts)))


def sharing_pvalue(on_both: int, group_sizes: Array, share: float) -> float:
    """That so many groups of equal records reach both sides, one of which takes this share.

    Chernoff's bound for a sum of independent trials.
    """
    groups = len(group_sizes)
    expected = float(np.mean(1 - share**group_sizes - (1 - share) ** group_sizes))
    seen = on_both / groups
    if seen <= expected:
        return 1.0
    divergence = seen * math.log(seen / expected)
    if seen < 1:
        divergence += (1 - seen) * math.log((1 - seen) / (1 - expected))
    return math.exp(-groups * divergence)
