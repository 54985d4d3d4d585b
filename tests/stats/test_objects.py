"""The detection audit, in Python and through the widget's requests."""

import io

import numpy as np
import pytest
from PIL import Image

import tfrwidget
from tests.support.files import example, write
from tests.support.scenes import LABEL_MAP, scene, write_scenes
from tests.support.widget import EVERYTHING
from tfrwidget._widget import objects
from tfrwidget._widget.state import ViewState


@pytest.fixture
def scenes(tmp_path):
    return tfrwidget.open(write_scenes(tmp_path))


def audit(state, query, chosen=None):
    while (reply := objects.objects(state, EVERYTHING | query, chosen))["coverage"]["isWorking"]:
        pass
    return reply


def crops(state, query, chosen=None, order="by class"):
    found, total = [], audit(state, query, chosen)["crops"]
    while len(found) < total:
        found += objects.crops(state, EVERYTHING | query, chosen, order, len(found), total)["crops"]
    return found


def test_classes_sizes_and_aspects(scenes):
    found = scenes.profile().objects
    assert found.classes == [
        ("red", 1, 3, 2, 2, 1, 0),
        ("blue", 2, 2, 2, 0, 1, 1),
        ("green", 3, 0, 0, 0, 0, 0),
    ]
    assert found[1:8] == (5, 4, 1, 2, 2, 1, 0)
    sizes = np.array([[32, 32], [31, 33], [100, 120], [80, 10], [20, 60]])
    for (counts, edges), values in (
        (found.sizes, np.sqrt(sizes.prod(1))),
        (found.aspects, sizes[:, 0] / sizes[:, 1]),
    ):
        assert counts.tolist() == np.histogram(values, edges)[0].tolist() and counts.sum() == 5
    assert scenes.profile(limit=1).objects.boxes == 3
    assert scenes[2:].profile().objects.boxes == 2


def test_no_boxes_no_audit(dataset):
    assert dataset([{"image": scene()["image/encoded"]}]).profile().objects is None


def test_boxes_in_pixels_in_one_list_on_raw_pictures_and_on_frames(dataset):
    image = scene()["image/encoded"]
    corners = {"xmin": [10.0, 0], "ymin": [10.0, 0], "xmax": [30.0, 150], "ymax": [50.0, 100]}
    yxyx = np.array([[0.05, 1 / 30, 0.25, 0.1], [0, 0, 0.5, 0.5]])
    raw = np.asarray(Image.open(io.BytesIO(scene((1, 5, 5, 50, 50))["image/encoded"]))).tobytes()
    region = {f"region/bbox/{name}": [values] for name, values in corners.items()}
    for record in (
        {"image": image, **corners},
        {"image": image, "objects/bbox": yxyx},
        {"image": raw, "height": 200, "width": 300, "objects/bbox": yxyx},
        example(
            {},
            {"image/encoded": [image] * 3, "image/timestamp": [0, 5, 9], "region/timestamp": [5]}
            | region,
        ),
    ):
        state = ViewState(dataset([record]))
        assert state.dataset.profile().objects.classes == [("(no class)", None, 2, 1, 1, 0, 1)]
        assert [crop["size"] for crop in crops(state, {})] == ["20×40", "150×100"]


def test_faulty_boxes_are_counted_and_say_what_is_wrong(dataset):
    box = "image/object/bbox/"
    good = scene((1, 10, 10, 50, 50))
    faults = [
        {box + "xmin": [np.nan]},
        {box + "xmin": [1.5], box + "xmax": [1.7]},
        {box + "xmin": [0.5]},
        {"image/encoded": b"not a picture"},
    ]
    state = ViewState(dataset([good] * 4 + [good | fault for fault in faults]))
    found = state.dataset.profile().objects
    assert (found.boxes, found.unmeasured) == (8, 3)
    assert [crop["cell"].get("text", "")[:14] for crop in crops(state, {})[4:]] == [
        "a corner is no",
        "the box is out",
        "",
        "not a JPEG, PN",
    ]


def test_a_name_that_differs_from_the_label_map_is_shown_beside_it(tmp_path):
    records = [
        scene((1, 0, 0, 9, 9)) | {"image/object/class/text": t} for t in ("red", "red", "Red")
    ]
    write(tmp_path / "data.tfrecord", records)
    (tmp_path / "map.pbtxt").write_text(LABEL_MAP)
    rows = audit(ViewState(tfrwidget.open(tmp_path)), {})["classes"]
    assert [(row["name"], row["listedAs"], row["boxes"]) for row in rows[:2]] == [
        ("red", "", 2),
        ("Red", "red", 1),
    ]


def test_each_crop_shows_its_box(scenes):
    state = ViewState(scenes)
    found = crops(state, {})
    assert [(crop["name"], crop["record"]) for crop in found] == [
        *[("red", "0"), ("red", "0"), ("red", "2")],
        *[("blue", "0"), ("blue", "3")],
    ]
    for crop in found:
        image = Image.open(io.BytesIO(crop["cell"]["image"]))
        painted = Image.fromarray(np.asarray(image)[..., 0 if crop["name"] == "red" else 2] > 125)
        drawn = np.array(crop["cell"]["boxes"][0]["at"]) * (image.size * 2)
        assert painted.getbbox() == pytest.approx(drawn, abs=1)
    blue = audit(state, {})["classes"][1]["number"]
    assert [crop["size"] for crop in crops(state, {}, blue, "smallest")] == ["20×60", "100×120"]
    assert crops(state, {}, None, "widest")[0]["size"] == "80×10"


def test_the_audit_follows_the_scope_and_the_filter(scenes):
    state = ViewState(scenes)
    assert [crop["address"] for crop in crops(state, {"scope": "split:val"})] == [(1, 0)]
    reply = audit(state, {"filter": "len(`image/object/class/label`) == 1"})
    assert reply["facts"] == ["2 boxes on 2 images", "2 classes, and 1 with no boxes"]


def test_the_audit_rests_at_the_budget_and_keeps_few_crops(dataset, monkeypatch):
    monkeypatch.setattr(objects, "_CROPS_A_CLASS", 7)
    monkeypatch.setattr("tfrwidget._analysis.decoding.INTERACTIVE_BLOCK_BYTES", 5000)
    state = ViewState(dataset([scene((1, 0, 0, 9, 9))] * 200))
    state.budget = 20_000
    some = audit(state, {})
    assert not some["coverage"]["isComplete"] and 7 < some["boxes"] < 100
    state.scan_all()
    whole = audit(state, {})
    assert (whole["coverage"]["text"], whole["boxes"]) == ("looked at all 200 records", 200)
    assert [crop["record"] for crop in crops(state, {})] == list("0123456")
