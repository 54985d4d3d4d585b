"""Label maps beside the data are used, or else a finding says why not."""

import json

import pytest

import tfrwidget
from tests.support.files import encoded, picture, write

CAT, DOG = "item { id: 1 name: 'cat' }\n", "item { id: 1 name: 'dog' }\n"
BUS = "item { id: 2 name: 'bus' }\n"


def scene(seed, **more):
    corners = {"xmin": 0.1, "xmax": 0.5, "ymin": 0.1, "ymax": 0.5}
    boxes = {f"image/object/bbox/{corner}": [at] for corner, at in corners.items()}
    image = encoded(picture(16, 16, seed=seed))
    return {"image/encoded": image, "image/object/class/label": [1], **boxes, **more}


def folder_with(folder, maps, name="pets_train.record", **more):
    write(folder / name, [scene(sum(folder.name.encode()), **more)])
    for map_name, text in maps.items():
        (folder / map_name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def outcome(source, **options):
    """The classes of the boxes, and the codes of the findings on sidecars."""
    opened = tfrwidget.open(source, **options)
    codes = [f.code for f in opened.diagnose() if f.code in ("label-map", "bad-sidecar")]
    return [each.name for each in opened.profile().objects.classes], codes


@pytest.mark.parametrize(
    "maps",
    [
        {"MAP.PBTXT": CAT},
        {"map.pbtxt": "# licence\n" * 1000 + CAT},
        {"map.pbtxt": CAT, "copy.pbtxt": CAT},
        {"map.pbtxt": CAT, "graph.pbtxt": "node { name: 'x' }"},
        {"pets_label_map.pbtxt": CAT, "coco_label_map.pbtxt": DOG},
    ],
)
def test_the_map_is_found(tmp_path, maps):
    assert outcome(folder_with(tmp_path, maps)) == (["cat"], [])


@pytest.mark.parametrize(
    "maps",
    [
        {"map.pbtxt": CAT.encode("utf-16")},
        {"map.pbtxt": CAT.replace("cat", "café").encode("latin-1")},
        {"map.pbtxt": CAT[:-3]},
        {"label_map.pbtxt": ""},
        {"label_map.pbtxt": CAT.replace("item", "items")},
    ],
)
def test_an_unreadable_map_is_a_finding(tmp_path, maps):
    assert outcome(folder_with(tmp_path, maps)) == (["1"], ["bad-sidecar"])


@pytest.mark.parametrize("other", [DOG, CAT.replace("1", "2")])
def test_maps_that_disagree_name_nothing_and_each_fix_works(tmp_path, other):
    first = folder_with(tmp_path / "a", {"map.pbtxt": CAT})
    folder_with(tmp_path / "b", {"map.pbtxt": other})
    assert outcome(tmp_path) == (["1"], ["label-map"])
    assert outcome(first) == (["cat"], [])
    assert outcome(tmp_path, vocab={"*/label": first / "map.pbtxt"}) == (["cat"], [])


def test_maps_in_one_folder_can_disagree_too(tmp_path):
    folder_with(tmp_path, {"new.pbtxt": CAT, "old.pbtxt": DOG})
    assert outcome(tmp_path) == (["1"], ["label-map"])


def test_a_map_that_only_has_more_classes_agrees(tmp_path):
    folder_with(tmp_path / "a", {"map.pbtxt": CAT})
    folder_with(tmp_path / "b", {"map.pbtxt": CAT + BUS})
    assert outcome(tmp_path) == (["cat", "bus"], [])


def test_the_objects_map_does_not_name_another_label(tmp_path):
    folder_with(tmp_path, {"map.pbtxt": CAT}, weather_label=0)
    assert outcome(tmp_path) == (["cat"], [])


def test_tfds_label_files_that_disagree(tmp_path):
    declared = {"featuresDict": {"features": {"label": {"classLabel": {}}}}}
    for name in ("cat", "dog"):
        write(tmp_path / name / "a.tfrecord", [{"label": 0, "from": name}])
        (tmp_path / name / "features.json").write_text(json.dumps(declared))
        (tmp_path / name / "label.labels.txt").write_text(name)
    opened = tfrwidget.open(tmp_path)
    assert "label-map" in [finding.code for finding in opened.diagnose()]
    assert "cat (0)" in repr(tfrwidget.open(tmp_path / "cat")[0])
    assert "cat (0)" not in repr(opened[1])
