"""The pictures and arrays of the shape study: a set for tuning, and one that is held out.

Change the guesser against the tuning set only. Once a change is made for the sake of a held-out
file, that file belongs in the tuning set.
"""

import gzip
from collections.abc import Callable
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from tfrwidget._base.arrays import Array

SKIMAGE = files("skimage") / "data"
MATPLOTLIB = files("matplotlib") / "mpl-data" / "sample_data"


class StudySet(NamedTuple):
    """Each function makes `count` arrays of one file, as (count, ...)."""

    pictures: Callable[[], list[Image.Image]]
    tracks: Callable[[int, int, int, Any], Array]
    sparse: Callable[[int, int, float, Any], Array]
    periodic: Callable[[int, int, int, Any], Array]


def _photographs() -> list[Image.Image]:
    names = """astronaut.png brick.png camera.png cell.png chelsea.png clock_motion.png coffee.png
        coins.png grass.png gravel.png hubble_deep_field.jpg ihc.png moon.png motorcycle_left.png
        page.png retina.jpg rocket.jpg text.png"""
    return [Image.open(str(SKIMAGE / name)) for name in names.split()]


def _smoothed(values: Array, length: int) -> Array:
    """Moving means along the second axis, which is shorter by `length`."""
    sums = values.cumsum(axis=1)
    return np.asarray((sums[:, length:] - sums[:, :-length]) / length)


def _peaks(count: int, steps: int, width: int, rng: Any) -> Array:
    """Coverage tracks: peaks of each track's own height, on zeros or on a noisy floor."""
    span = int(rng.integers(3, 20))
    shape = (count, steps + span, width)
    peaks = rng.exponential(span, shape) * (rng.random(shape) < rng.uniform(0.002, 0.05))
    floor = rng.exponential(0.1, (count, steps, width)) * (rng.random() < 0.5)
    return np.asarray((_smoothed(peaks, span) + floor) * rng.lognormal(0, 1, width)).round(2)


def _scattered(count: int, length: int, density: float, rng: Any) -> Array:
    shape = (count, length)
    return np.asarray((1 + rng.exponential(5, shape)) * (rng.random(shape) < density))


def _waves(count: int, period: int, periods: int, rng: Any) -> Array:
    angles = np.arange(period * periods) * 2 * np.pi / period
    angles = angles + rng.uniform(0, 7, (count, 1)) * (rng.random() < 0.5)
    wave = np.sin(angles) + rng.uniform(0, 0.6) * np.sin(2 * angles + 1)
    drift = rng.normal(0, rng.uniform(0, 0.03), wave.shape).cumsum(axis=1)
    return np.asarray(10 + 3 * (wave + drift + rng.normal(0, rng.uniform(0.01, 0.5), wave.shape)))


def _other_pictures() -> list[Image.Image]:
    """A portrait, drawings, faces, scans, terrain and a disparity map."""
    names = ("logo.png", "color.png", "microaneurysms.png", "phantom.png")
    paths = [MATPLOTLIB / "grace_hopper.jpg", *(SKIMAGE / name for name in names)]
    scan = gzip.decompress((MATPLOTLIB / "s1045.ima.gz").read_bytes())
    grids = [
        np.frombuffer(scan, ">u2").reshape(256, 256),
        np.load(str(MATPLOTLIB / "jacksboro_fault_dem.npz"))["elevation"],
        np.load(str(MATPLOTLIB / "topobathy.npz"))["topo"],
        np.nan_to_num(np.load(str(SKIMAGE / "motorcycle_disp.npz"))["arr_0"], posinf=0),
        np.load(str(SKIMAGE / "lfw_subset.npy"))[0],
    ]
    scaled = [(grid - grid.min()) / np.ptp(grid) * 255 for grid in map(np.float64, grids)]
    return [Image.open(str(path)) for path in paths] + [
        Image.fromarray(np.asarray(grid, "u1")) for grid in scaled
    ]


def _read_counts(count: int, steps: int, width: int, rng: Any) -> Array:
    """Scaled Poisson counts, whose rate is partly shared between the tracks."""
    own = _smoothed(rng.normal(0, 3, (count, steps + 9, width)), 9)
    shared = _smoothed(rng.normal(0, 4, (count, steps + 25, 1)), 25)
    rates = np.exp(own + shared + rng.normal(rng.uniform(-2, 2), 1, width))
    return np.asarray(rng.poisson(rates.clip(max=1000)) * rng.uniform(0.05, 1, width))


def _bags_of_words(count: int, length: int, density: float, rng: Any) -> Array:
    """Weighted counts, of which some places are far more often used than others."""
    rates = rng.permutation(1 / np.arange(1, length + 1) ** 0.7)
    counts = rng.poisson(rates / rates.mean() * density, (count, length))
    return np.asarray(counts * rng.uniform(1, 4, length))


def _daily_load(count: int, period: int, periods: int, rng: Any) -> Array:
    """A morning and an evening peak, lower on two days of seven, with noise that lingers."""
    days, time = np.divmod(np.arange(period * periods) / period, 1)
    peaks = np.exp(-(((time - 0.33) / 0.1) ** 2)) + 1.5 * np.exp(-(((time - 0.75) / 0.12) ** 2))
    noise = _smoothed(rng.normal(0, rng.uniform(0.05, 0.4), (count, len(time) + 3)), 3)
    return np.asarray(
        rng.uniform(5, 50, (count, 1)) * (1 + peaks * (1 - (days % 7 > 4) / 3) + noise)
    )


TUNING = StudySet(_photographs, _peaks, _scattered, _waves)
HELD_OUT = StudySet(_other_pictures, _read_counts, _bags_of_words, _daily_load)
