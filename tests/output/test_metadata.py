"""The label map and TFDS files that go with a copy."""

import json
from itertools import chain

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, write

LABEL_MAP = "item { id: 1 name: 'cat' }\nitem { id: 2 name: 'dog' }"
FEATURES = "tensorflow_datasets.core.features."


def tfds_source(folder, name="pets"):
    """A dataset as TFDS stores it, whose float pictures are RGBA without features.json."""
    shape = {"dimensions": ["8", "6", "1"]}
    features = {
        "depth": {
            "pythonClassName": f"{FEATURES}image_feature.Image",
            "image": {"dtype": "float32", "shape": shape},
        },
        "label": {
            "pythonClassName": f"{FEATURES}class_label_feature.ClassLabel",
            "classLabel": {"numClasses": "9"},
        },
    }
    top = {
        "pythonClassName": f"{FEATURES}features_dict.FeaturesDict",
        "featuresDict": {"features": features},
    }
    splits = []
    for split, count in (("train", 9), ("test", 4)):
        depths = [np.full((8, 6, 1), n + 0.5, "f4").view("u1") for n in range(count)]
        records = [{"depth": encoded(depth), "label": n} for n, depth in enumerate(depths)]
        write(folder / f"{name}-{split}.tfrecord-00000-of-00001", records)
        splits.append({"name": split, "shardLengths": [str(count)]})
    info = {"name": name, "version": "1.0.0", "fileFormat": "tfrecord", "splits": splits}
    (folder / "features.json").write_text(json.dumps(top))
    (folder / "dataset_info.json").write_text(json.dumps(info))
    (folder / "label.labels.txt").write_text("".join(f"kind {n}\n" for n in range(9)))
    return tfrwidget.open(folder)


def detections(folder, label_map=LABEL_MAP, map_name="map.pbtxt"):
    write(folder / "data.tfrecord", [{"image/object/class/label": [n]} for n in (1, 2)])
    (folder / map_name).write_text(label_map)
    (folder / "graph.pbtxt").write_text("node { name: 'x' }")
    return tfrwidget.open(folder)


def declared(folder):
    splits = json.loads((folder / "dataset_info.json").read_text())["splits"]
    return {split["name"]: list(map(int, split["shardLengths"])) for split in splits}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("as_records", [False, True])
def test_a_tfds_subset_decodes_as_its_source(tmp_path, as_records):
    subset = tfds_source(tmp_path / "in").splits["train"][2:7]
    tfrwidget.write(tmp_path / "out/few.tfrecord@2", iter(subset) if as_records else subset)
    copy = tfrwidget.open(tmp_path / "out")
    np.testing.assert_array_equal(
        copy[0].decode("depth"), np.full((8, 6, 1), 2.5, "f4"), strict=True
    )
    assert copy.where('label == "kind 3"').tolist() == [1]
    assert declared(tmp_path / "out") == {"train": [3, 2]}
    (split,) = json.loads((tmp_path / "out/dataset_info.json").read_text())["splits"]
    assert int(split["numBytes"]) == sum(len(record.raw) for record in subset)


def test_a_feature_that_was_removed_or_changed_in_form_is_not_declared(tmp_path):
    def declared_after(folder, change):
        for name in ("train", "val"):
            records = (record.replace(change(record.index)) for record in source)
            copy = tfrwidget.write(tmp_path / folder / name, records)
        document = json.loads((tmp_path / folder / "features.json").read_text())
        return sorted(document["featuresDict"]["features"]), copy

    source, depth = tfds_source(tmp_path / "in"), np.ones((2, 3))
    assert declared_after("a", lambda _: {"label": 3, "depth": None})[0] == ["label"]
    assert declared_after("b", lambda n: {} if n else {"depth": None})[0] == ["depth", "label"]
    names, copy = declared_after("c", lambda _: {"depth": depth})
    assert names == ["label"] and copy[0].decode("depth").tolist() == depth.tolist()


def test_each_write_to_a_folder_keeps_its_counts_true(tmp_path):
    source, out = tfds_source(tmp_path / "in"), tmp_path / "out"
    tfrwidget.write(out / "train.tfrecord@2", source[:5])
    tfrwidget.write(out / "val.tfrecord", source[:2])
    tfrwidget.write(out / "hard cases.tfrecord", source[:1])
    assert declared(out) == {"train": [3, 2], "val": [2], "hard_cases": [1]}
    tfrwidget.write(out / "train.tfrecord@3", source[:3], overwrite=True)
    tfrwidget.write(out / "train.tfrecord-00001-of-00003", source[:7], overwrite=True)
    tfrwidget.write(out / "val.tfrecord", [r.raw for r in source[:6]], overwrite=True)
    assert declared(out) == {"train": [1, 7, 1], "val": [6], "hard_cases": [1]}


def test_a_copy_beside_its_source_changes_none_of_its_files(tmp_path):
    source = tfds_source(tmp_path)
    before = contents(tmp_path)
    tfrwidget.write(tmp_path / "few.tfrecord", source[:2])
    assert before.items() < contents(tmp_path).items()


def test_the_label_map_and_the_options_go_with_a_copy(tmp_path):
    source = tfrwidget.open(detections(tmp_path / "in"), read_as={"*/label": "int32"})
    copy = tfrwidget.write(tmp_path / "out/a.tfrecord", source[1:])
    assert sorted(contents(tmp_path / "out")) == ["a.tfrecord", "map.pbtxt"]
    assert (tmp_path / "out/map.pbtxt").read_text() == LABEL_MAP
    assert copy[0].decode("image/object/class/label").dtype == np.int32


@pytest.mark.parametrize(
    ("make", "other"),
    [
        (tfds_source, ["others"]),
        (detections, [LABEL_MAP.replace("cat", "emu")]),
        (detections, [LABEL_MAP.replace("cat", "emu"), "classes.pbtxt"]),
    ],
)
def test_different_metadata_is_never_replaced(tmp_path, make, other):
    source, out = make(tmp_path / "in"), tmp_path / "out"
    make(out, *other)
    before = contents(out)
    with pytest.raises(FileExistsError, match="differs from the source"):
        tfrwidget.write(out / "new.tfrecord", source, overwrite=True)
    assert contents(out) == before


def test_sources_whose_label_maps_differ_are_not_mixed(tmp_path):
    one, other = detections(tmp_path / "a"), detections(tmp_path / "b", "item { id: 1 name: 'x' }")
    with pytest.raises(tfrwidget.TFRecordError, match="differ"):
        tfrwidget.write(tmp_path / "out/a.tfrecord", chain(one, other))
    assert not (tmp_path / "out").exists()


LOAD = """
import json, sys, tensorflow_datasets as tfds
builder = tfds.builder_from_directory(sys.argv[1])
name = builder.info.features["label"].int2str
found = {}
for split in [*builder.info.splits, "train[1:3]"]:
    examples = builder.as_dataset(split)
    found[split] = sorted([name(int(e["label"])), float(e["depth"][0, 0, 0])] for e in examples)
edited = tfds.builder_from_directory(sys.argv[2]).as_dataset("train")
every_split = tfds.builder_from_directory(sys.argv[3]).as_dataset()
found["resized"] = {at: [e["depth"].shape.as_list() for e in s] for at, s in every_split.items()}
found["edited"] = [{name: int(value) for name, value in example.items()} for example in edited]
print(json.dumps(found))
"""


def test_tfds_loads_what_is_written(tmp_path, run_with_peers):
    source, out = tfds_source(tmp_path / "in"), tmp_path / "out"
    train = source.splits["train"]
    parts = {"train": [0, 1, 2, 3, 4], "val": [5], "extra": [6, 7], "odd_1": [8]}
    names = ["train.tfrecord@2", "val.tfrecord", "pets-extra.tfrecord@3", "odd{1}@1.tfrecord"]
    for name, numbers in zip(names, parts.values(), strict=True):
        tfrwidget.write(out / name, train[numbers])
    parts["train[1:3]"] = [1, 2]
    wanted = {split: [[f"kind {n}", n + 0.5] for n in numbers] for split, numbers in parts.items()}
    tfrwidget.write(tmp_path / "edited/a", [train[0].replace({"label": 3, "depth": None})])
    smaller = train[0].replace({"depth": encoded(np.ones((4, 6, 1), "f4").view("u1"))})
    tfrwidget.write(tmp_path / "resized/train.tfrecord", [smaller, train[1]])
    tfrwidget.write(tmp_path / "resized/val.tfrecord", train[:1])
    printed = run_with_peers(LOAD, out, tmp_path / "edited", tmp_path / "resized")
    wanted |= {
        "edited": [{"label": 3}],
        "resized": {"train": [[4, 6, 1], [8, 6, 1]], "val": [[8, 6, 1]]},
    }
    assert json.loads(printed.splitlines()[-1]) == wanted


def test_a_split_with_a_name_of_its_own_never_displaces_train(tmp_path):
    (tmp_path / "source").mkdir()
    source = tfds_source(tmp_path / "source")
    tfrwidget.write(tmp_path / "copy/holdout.tfrecord@2", source[:2])
    tfrwidget.write(tmp_path / "copy/train.tfrecord@2", source[2:9])
    copy = tfrwidget.open(tmp_path / "copy")
    copy.repair(tmp_path / "clean", only=[])
    copy.splits["holdout"].repair(tmp_path / "alone", only=[])

    def sizes(folder):
        return {name: len(part) for name, part in tfrwidget.open(tmp_path / folder).splits.items()}

    assert sizes("copy") == sizes("clean") == {"holdout": 2, "train": 7}
    assert sizes("alone") == {"holdout": 2}


@pytest.mark.parametrize(
    ("names", "splits"),
    [
        (["train_0", "train_1", "train_2"], ["train_0", "train_1", "train_2"]),
        (["train.0.tfrecord", "train.1.tfrecord"], ["train_0", "train_1"]),
        (["train_a", "train_b"], ["train_a", "train_b"]),
        (["holdout", "fit"], ["holdout", "fit"]),
        (["holdout", "train_a"], ["holdout", "train"]),
        (["part1", "part2", "train"], ["part1", "part2", "train"]),
        (["train", "train_hard", "val_1"], ["train", "train_hard", "val"]),
        (["train_hard", "train"], ["train_hard", "train"]),
        (["train.tfrecord@1", "train.tfrecord"], ["train_2", "train"]),
        (["pets-train.tfrecord@1", "train.tfrecord"], ["train_2", "train"]),
    ],
)
def test_train_is_never_a_part_or_an_older_copy_of_what_was_written(tmp_path, names, splits):
    source = tfds_source(tmp_path / "in")
    for count, name in enumerate(names, 1):
        tfrwidget.write(tmp_path / "out" / name, source[:count])
    counts = {split: count for count, split in enumerate(splits, 1)}
    assert declared(tmp_path / "out") == {split: [count] for split, count in counts.items()}
    assert {name: len(ds) for name, ds in tfrwidget.open(tmp_path / "out").splits.items()} == counts


def test_a_split_with_no_records_is_not_declared(tmp_path):
    source = tfds_source(tmp_path / "in")
    for name, count in (("train", 2), ("val", 0), ("test", 1), ("test", 0)):
        tfrwidget.write(tmp_path / f"out/{name}.tfrecord", source[:count], overwrite=True)
    assert declared(tmp_path / "out") == {"train": [2]}
