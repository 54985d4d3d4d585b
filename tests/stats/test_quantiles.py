"""Quantiles are NumPy's, or within the error that they state."""

import pickle

import numpy as np
import pytest

from tests.support.episodes import episode, rlds
from tests.support.faulty import noise
from tfrwidget._stats.numbers import count_distinct
from tfrwidget._stats.quantiles import Quantiles

SHARES = np.array([0, 0.01, 0.25, 0.5, 0.99, 1])


def test_each_dimension_and_channel_has_exact_quantiles(dataset):
    episodes = [episode(seed) for seed in range(8)]
    episodes[2]["action"][3, 1] = np.nan
    features = dataset(map(rlds, episodes)).profile().features
    for name, key in (("action", "steps/action"), ("camera", "steps/observation/image")):
        joined = np.concatenate([each[name] for each in episodes]).astype(float)
        wanted = np.nanquantile(joined.reshape(-1, joined.shape[-1]), SHARES, axis=0)
        np.testing.assert_allclose(features[key].quantiles(SHARES), wanted, atol=1e-12)
        found = features[key].dimensions
        np.testing.assert_allclose(
            [found.q01, found.median, found.q99], wanted[[1, 3, 4]], atol=1e-12
        )
        assert found.quantile_error == 0


def test_a_feature_without_dimensions_has_the_quantiles_of_all_its_values(dataset):
    features = dataset({"n": n, "word": "a"} for n in range(101)).profile().features
    assert features["n"].quantiles(0.25) == 25
    assert features["word"].quantiles(0.5) is None
    with pytest.raises(ValueError, match="from 0 to 1, not 99"):
        features["n"].quantiles(99)


@pytest.mark.parametrize("order", [np.asarray, np.sort])
def test_many_values_stay_within_the_stated_error_in_little_memory(order):
    values, found = order(noise(0, 2_000_000) ** 3 + 1000), Quantiles()
    for part in np.array_split(values, 300):
        (twin := Quantiles()).add_counted(*count_distinct(part))
        found.merge(twin)
    assert 0 < found.error < 0.001 and len(pickle.dumps(found)) < 1e6
    ordered, figures = np.sort(values), found.at(SHARES)
    below, up_to = (np.searchsorted(ordered, figures, side) / 2e6 for side in ("left", "right"))
    assert (below - found.error <= SHARES).all() and (up_to + found.error >= SHARES).all()
    assert figures[[0, -1]].tolist() == ordered[[0, -1]].tolist()
