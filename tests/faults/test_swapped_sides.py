"""Raw pixels whose stored height and width are swapped, and the measurement behind the finding."""

import numpy as np
import pytest
from PIL import Image

from tests.support.files import picture
from tfrwidget._schema.guessing.scramble import ScrambleCause, find_scramble

RNG = np.random.default_rng(0)
ROWS, COLUMNS = np.mgrid[:32, :48]
SOUND = {
    "photograph": picture(30, 44),
    "planes": picture(30, 90).transpose(2, 0, 1),
    "noise": RNG.integers(0, 256, (12, 20, 3)),
    "blank": np.zeros((32, 48)),
    "chessboard": (ROWS // 8 + COLUMNS // 8) % 2,
    "rows of one value": RNG.random((32, 1)).repeat(48, axis=1),
    "columns of one value": RNG.random((1, 48)).repeat(32, axis=0),
    "ramp": ROWS * 48 + COLUMNS,
    "a pair side by side": np.hstack([picture(32, 32)] * 2),
    "a pair one above the other": np.vstack([picture(32, 32)] * 2),
}


def swaps(opened):
    return [finding for finding in opened.diagnose() if finding.code == "sides-swapped"]


@pytest.mark.parametrize("name", SOUND)
def test_sound_arrays_are_left_alone(name):
    assert find_scramble(SOUND[name]) is None


@pytest.mark.parametrize("sides", [(30, 44), (44, 30), (32, 64), (64, 32), (30, 90), (90, 30)])
def test_the_true_shape_is_found(sides):
    pixels, planes = picture(*sides), picture(*sides).transpose(2, 0, 1)
    for true, given, cause in [
        (pixels, (*sides[::-1], 3), ScrambleCause.SWAPPED_SIDES),
        (pixels[..., 0], sides[::-1], ScrambleCause.SWAPPED_SIDES),
        (planes, (3, *sides[::-1]), ScrambleCause.SWAPPED_SIDES),
        (planes, pixels.shape, ScrambleCause.CHANNEL_ORDER),
        (pixels, planes.shape, ScrambleCause.CHANNEL_ORDER),
    ]:
        assert find_scramble(true.reshape(given)) == (cause, true.shape)


@pytest.mark.parametrize(
    "stored",
    [
        lambda a, h, w: {"image": a.tobytes(), "height": h, "width": w},
        lambda a, h, w: {"image": a[..., 0].astype("f4").tobytes(), "rows": h, "cols": w},
        lambda a, h, w: {"image": a.transpose(2, 0, 1).tobytes(), "height": h, "width": w},
        lambda a, h, w: {"image": a.astype(int), "shape": [h, w, 3]},
        lambda a, h, w: {"image": a.tobytes(), "shape": np.array([h, w, 3], "i4").tobytes()},
    ],
)
def test_the_records_with_swapped_sides_are_listed(dataset, stored):
    pictures = [picture(24 + 2 * n, 52, seed=n) for n in range(10)]
    assert not swaps(dataset([stored(a, *a.shape[:2]) for a in pictures]))
    for odd in ([3, 7], list(range(10))):
        sides = [a.shape[1::-1] if n in odd else a.shape[:2] for n, a in enumerate(pictures)]
        (finding,) = swaps(dataset([stored(a, *s) for a, s in zip(pictures, sides, strict=True)]))
        assert (finding.feature, finding.records.tolist()) == ("image", odd)


def test_the_suggested_line_mends_it(dataset):
    image = Image.fromarray(picture(30, 44))

    def written(height, width):
        return dataset([{"image": image.tobytes(), "height": height, "width": width}])

    (finding,) = swaps(written(*image.size))
    exec(finding.snippet, scope := {"np": np, "image": image})
    np.testing.assert_array_equal(
        written(scope["height"], scope["width"])[0].decode("image"), image
    )
