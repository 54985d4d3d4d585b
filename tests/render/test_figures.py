"""`record.plot()` and `profile.plot()`."""

import io

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib import _pylab_helpers
from matplotlib.figure import Figure
from matplotlib.text import Text

from tests.support.code_cases import CASES, detection
from tests.support.files import encoded, picture

NOT_MATHS = r"$\nonsense{$ and $5"


def texts(figure):
    figure.savefig(io.BytesIO(), dpi=30)
    return [text.get_text() for text in figure.findobj(Text)]


def panel(figure, name):
    return next(axes for axes in figure.axes if axes.get_title("left") == name)


def test_a_picture_has_its_boxes_and_masks(dataset):
    axes = panel(dataset([detection(["dog"], 50)])[0].plot(), "image/encoded")
    (box,) = axes.patches
    assert box.get_bbox().extents + 0.5 == pytest.approx([5, 10, 30, 35])
    assert len(axes.images) == 2 and "dog" in [text.get_text() for text in axes.texts]


def test_a_long_line_keeps_its_peak(dataset):
    values = np.random.default_rng(0).random(1900)
    values[1234] = 9
    (line,) = panel(dataset([{"loss": values}])[0].plot(), "loss").lines
    assert line.get_ydata().max() == 9


def test_a_heatmap_gives_its_range(dataset):
    ds = dataset([{"m": np.linspace(-2, 7, 600)}], read_as={"m": "[20, 30]"})
    figure = ds[0].plot()
    assert panel(figure, "m").images[0].get_array().shape[:2] == (20, 30)
    assert {"-2", "7"} <= set(texts(figure))


def test_a_value_that_cannot_be_decoded_says_why(dataset):
    figure = dataset([{"image": encoded(picture(40, 40))[:-300]}])[0].plot()
    assert "Cannot be decoded: the PNG is cut short" in texts(figure)


def test_a_profile_counts_every_value(dataset):
    records = [{"x": n / 7, "pay": "cash" if n % 4 else "card", "one": 1} for n in range(200)]
    figure = dataset(records).profile().plot()
    assert sum(bar.get_height() for bar in panel(figure, "x").patches) == 200
    assert [bar.get_width() for bar in panel(figure, "pay").patches] == [150, 50]
    assert "one: 1" in texts(figure)


def test_extreme_numbers_are_drawn(dataset):
    ints = [-(2**63), 2**63 - 1, *range(7)]
    floats = [3e38, -3e38, np.nan, np.inf, 1e-45, 1.0, 2.0, 3.0, 4.0]
    ds = dataset([{"ints": ints, "floats": floats, "nan": [np.nan] * 9}])
    assert "float32[9] · 1 NaN · 1 inf" in texts(ds.profile().plot())
    assert {"ints", "floats", "nan"} <= set(texts(ds[0].plot()))


def test_text_from_a_file_is_not_taken_for_maths(dataset):
    def record(n):
        long = {f"{NOT_MATHS} long": NOT_MATHS * 30}
        return detection([NOT_MATHS], 20) | long | {NOT_MATHS: NOT_MATHS + "!" * n}

    ds = dataset([record(0), record(1)])
    assert NOT_MATHS in texts(ds[0].plot()) and NOT_MATHS in texts(ds.profile().plot())


def test_a_notebook_shows_the_figure_once_without_pyplot(dataset):
    figure = dataset([{"a": 1}])[0].plot()
    assert isinstance(figure, Figure) and not _pylab_helpers.Gcf.get_all_fig_managers()
    assert set(DisplayFormatter().format(figure)[0]) == {"text/plain", "image/png"}


@pytest.mark.parametrize(
    "name", ["self_describing_values", "ragged_sequences", "ranking_lists", "plain_text_records"]
)
def test_every_kind_of_value_is_drawn(tmp_path, name):
    ds = CASES[name][0](tmp_path / name)
    figure = ds[1].plot()
    assert figure.axes and not any("Cannot" in text for text in texts(figure))
