"""The dtype and shape of raw arrays that come with no sizes."""

import numpy as np
import pytest

from tests.support.files import picture


@pytest.fixture
def comes_back(dataset):
    def check(arrays, name="x", **siblings):
        got = dataset([{name: array.tobytes(), **siblings} for array in arrays])[0].decode(name)
        assert (got.dtype, got.shape) == (arrays[0].dtype, arrays[0].shape)
        np.testing.assert_array_equal(got, arrays[0])

    return check


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("tracks", [3, 32, 100])
@pytest.mark.parametrize("floor", [0, 0.1])
def test_tracks(comes_back, dtype, tracks, floor):
    rng = np.random.default_rng(tracks)
    peaks = rng.exponential(1, (128, tracks)) * (rng.random((128, tracks)) < 0.1)
    signal = peaks.repeat(8, axis=0) * rng.uniform(0.7, 1.3, (1024, tracks))
    signal += rng.exponential(floor, signal.shape)
    comes_back([(signal * rng.lognormal(0, 1, tracks)).round(2).astype(dtype)])


@pytest.mark.parametrize("dtype", ["u1", "u2", "i4", "i8", "f2", "f4", "f8"])
def test_sparse_arrays(comes_back, dtype):
    rng = np.random.default_rng(0)
    comes_back((rng.uniform(1, 30, (4, 1024)) * (rng.random((4, 1024)) < 0.02)).astype(dtype))


def test_a_picture_whose_middle_is_blank(comes_back):
    pixels = np.zeros((600, 400), "u1")
    pixels[20:120, 100:300] = picture(100, 200, 1)
    comes_back([pixels])


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("shape", [(3, 32, 32), (3, 24, 40), (4, 28, 28), (6, 64, 48)])
@pytest.mark.parametrize("count", [1, 5])
def test_channels_first(comes_back, dtype, shape, count):
    pictures = [picture(*shape[1:], shape[0], seed) for seed in range(count)]
    comes_back([pixels.transpose(2, 0, 1).astype(dtype) for pixels in pictures])


@pytest.mark.parametrize("count", [1, 5])
def test_a_tall_grey_picture_is_not_three_planes(comes_back, count):
    comes_back([picture(96, 32, 1, seed) for seed in range(count)])


@pytest.mark.parametrize(("period", "periods"), [(24, 28), (24, 365), (7, 52), (96, 30)])
@pytest.mark.parametrize("noise", [0.01, 0.1, 1])
def test_a_periodic_series_stays_flat(comes_back, period, periods, noise):
    wave = 10 + 3 * np.sin(np.arange(period * periods) * 2 * np.pi / period)
    comes_back((wave + np.random.default_rng(0).normal(0, noise, (6, len(wave)))).astype("f4"))


@pytest.mark.parametrize("odd", [-3, -9999, -32768])
def test_one_negative_number_makes_a_column_signed(comes_back, odd):
    tiles = [5 * picture(32, 32, 1, seed).astype("i2") for seed in range(100)]
    tiles[57][3, 3] = odd
    comes_back(tiles, height=32, width=32)


@pytest.mark.parametrize(("name", "dtype"), [("elevation", "i2"), ("depth", "u2")])
def test_the_name_decides_the_sign_where_no_value_does(comes_back, name, dtype):
    comes_back([5 * picture(32, 32, 1).astype(dtype)], name, height=32, width=32)
