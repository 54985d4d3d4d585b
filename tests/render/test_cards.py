"""What each value is shown as at first, and in which colours."""

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, picture
from tests.support.widget import EVERYTHING, ask, scan
from tfrwidget._protos.tensor import serialize_tensor
from tfrwidget._render.colours import class_colours
from tfrwidget._render.text import rounded_apart


def cards(view, number=0):
    [row] = ask(view, "rows", query=EVERYTHING, start=number, count=1, columns=[], side=80)["rows"]
    return ask(view, "record", address=row["address"], views=[])["cards"]


def floats(*shape):
    return serialize_tensor(np.random.default_rng(0).random(shape, np.float32))


@pytest.mark.parametrize(
    ("record", "first"),
    [
        ({"v": floats(4)}, "numbers"),
        ({"v": floats(2, 2)}, "numbers"),
        ({"v": floats(40)}, "lines"),
        ({"v": floats(200, 3)}, "points"),
        ({"gyro": floats(200, 3)}, "lines"),
        (example({}, {"v": [[n, 0.5, 1.5] for n in np.arange(20.0)]}), "lines"),
        ({"v": floats(200, 30)}, "image"),
    ],
)
def test_the_first_view_suits_the_value(dataset, record, first):
    assert cards(tfrwidget.TFRView(dataset([record])))[0]["views"][0] == first


@pytest.mark.parametrize("count", [4, 40])
def test_no_two_classes_share_a_colour(dataset, count):
    def record(n):
        corners = {"xmin": 0.25, "ymin": 0.25, "xmax": 0.5, "ymax": 0.5}
        return {f"image/object/bbox/{name}": at for name, at in corners.items()} | {
            "image/encoded": encoded(picture(8, 8)),
            "image/object/class/text": f"class {n % count}",
        }

    view = tfrwidget.TFRView(dataset([record(n) for n in range(2 * count)]))
    while (found := ask(view, "objects", query=EVERYTHING))["coverage"]["isWorking"]:
        pass
    colours = {row["name"]: row["colour"] for row in found["classes"]}
    assert len(set(colours.values())) == count
    [box] = cards(view, count + 1)[0]["preview"]["boxes"]
    assert box["colour"] == colours["class 1"]


def test_each_value_of_a_mask_has_its_own_colour():
    assert len(np.unique(class_colours(np.arange(256)), axis=0)) == 256


def test_the_ends_of_a_bar_differ(dataset):
    view = tfrwidget.TFRView(dataset([{"time": 17_030_000_000 + 7 * n} for n in range(100)]))
    scan(view)
    [(_, chart)] = ask(view, "charts", columns=["f:time"])["charts"]
    assert all(len(set(bar["label"].split(" to "))) == 2 for bar in chart["bars"])
    assert chart["bars"][0]["label"].startswith("17030000")
    assert rounded_apart([0.123456, 0.123461]) == ["0.123456", "0.123461"]
    assert rounded_apart([0.123456, 0.2]) == ["0.1235", "0.2"]


def test_a_heading_gives_the_sizes_of_every_picture_scanned(dataset):
    heights = [30] * 17 + [12] + [30] * 20 + [44, 30, 30]
    view = tfrwidget.TFRView(dataset([{"image": encoded(picture(n, 20))} for n in heights]))
    scan(view)
    assert ask(view, "overview")["columns"][0]["type"] == "png[12–44,20,3]"
