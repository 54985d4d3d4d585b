"""Sidecars, vocabularies, and meanings that come from several features together."""

import json
import zlib

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, field, picture, varint, write
from tfrwidget._api.record import parsed_of
from tfrwidget._protos.parsed import Key
from tfrwidget._protos.tensor import serialize_tensor
from tfrwidget._render.pictures import overlays
from tfrwidget._schema.regions import boxes_of
from tfrwidget._schema.vocabulary import make_vocabulary

PNG = encoded(picture(20, 40))


def reading(opened, name):
    return opened._schema.reading(Key(name))


def boxes(opened, name):
    schema = opened._schema
    found = boxes_of(schema, schema.annotations[Key(name)].boxes, parsed_of(opened[0]), (40, 20))
    return found.corners.round(3).tolist(), found.names


def node(member, class_name="", **content):
    return {"pythonClassName": f"tfds.{class_name}", member: content}


def tensor(dtype, *sizes, encoding="none"):
    return node(
        "tensor", dtype=dtype, shape={"dimensions": list(map(str, sizes))}, encoding=encoding
    )


def sequence(feature, class_name="Sequence"):
    return node("sequence", class_name, feature=feature, length="-1")


def group(**features):
    return node("featuresDict", features=features)


def test_tfds_declarations(tmp_path):
    depth, grid = np.float32([[[1.5], [2.5]]]), np.arange(6, dtype=np.int16)
    declared = group(
        img=node("image", dtype="uint8"),
        depth=node("image", dtype="float32"),
        z=tensor("float64", 2, encoding="zlib"),
        dyn=tensor("int16", -1, -1, encoding="bytes"),
        big=tensor("uint64"),
        words=tensor("string", 2, 1),
        rag=sequence(sequence(tensor("int32", 2))),
        img_objects=sequence(group(bbox=node("boundingBox"), label=node("classLabel"))),
        steps=sequence(group(action=tensor("float32", 2), last=tensor("bool")), "Dataset"),
    )
    (tmp_path / "features.json").write_text(json.dumps(declared))
    (tmp_path / "dataset_info.json").write_text('{"splits": [{"name": "holdout"}]}')
    (tmp_path / "img_objects-label.labels.txt").write_text("cat\n\n dog \n")
    stored = {
        "img": PNG,
        "depth": encoded(depth.view(np.uint8)),
        "z": zlib.compress(np.float64([0.1, 2]).tobytes()),
        "dyn/value": grid.tobytes(),
        "dyn/shape": [3, 2],
        "big": -1,
        "words": ["a", "b"],
        "rag/ragged_flat_values": grid,
        "rag/ragged_row_lengths_0": [1, 2],
        "img_objects/bbox": [0.1, 0.2, 0.5, 0.6],
        "img_objects/label": [1],
        "steps/action": [1.0, 2.0],
        "steps/last": [1],
    }
    write(tmp_path / "x-holdout.tfrecord-00000-of-00001", [stored])
    opened = tfrwidget.open(tmp_path)
    decode = opened[0].decode
    assert [decode(n).tolist() for n in ("depth", "z", "big")] == [
        depth.tolist(),
        [0.1, 2],
        2**64 - 1,
    ]
    assert (decode("dyn").dtype, decode("dyn").shape) == (np.int16, (3, 2))
    assert decode("words").tolist() == [["a"], ["b"]]
    assert [row.tolist() for row in decode("rag")] == [[[0, 1]], [[2, 3], [4, 5]]]
    assert (decode("steps/action").shape, decode("steps/last").dtype) == ((1, 2), bool)
    assert reading(opened, "steps/action").timed and not reading(opened, "img_objects/bbox").timed
    assert boxes(opened, "img") == ([[0.2, 0.1, 0.6, 0.5]], ["dog"])
    assert list(opened.splits) == ["holdout"]


def test_legacy_and_broken_features_json(tmp_path):
    leaf = {"type": "a.Tensor", "content": {"shape": [None, 2], "dtype": "int32"}}
    path = write(tmp_path / "a.tfrecord", [{"x": [1, 2, 3, 4]}])
    for text, shape in (
        (json.dumps({"type": "a.FeaturesDict", "content": {"x": leaf}}), (2, 2)),
        ("{", (4,)),
    ):
        (tmp_path / "features.json").write_text(text)
        assert tfrwidget.open(path)[0].decode("x").shape == shape


def detection(scale=(1, 1)):
    corners = {"xmin": 0.1, "xmax": 0.5, "ymin": 0.25, "ymax": 0.75}
    return {
        "image/encoded": PNG,
        "image/object/class/label": [2],
        "image/object/mask": [encoded(np.eye(20, 40, dtype=np.uint8))],
        "image/object/keypoint/x": [0.5, 0.25],
        "image/object/keypoint/y": [0.5, 0.25],
        "image/object/keypoint/visibility": [2, 0],
        **{f"image/object/bbox/{k}": [v * scale[k[0] == "y"]] for k, v in corners.items()},
    }


@pytest.mark.parametrize("scale", [(1, 1), (40, 20)])
def test_object_detection(tmp_path, scale):
    (tmp_path / "map.pbtxt").write_text("item { id: 2, name: '/m/1', display_name: 'bus' x: 1 }")
    opened = tfrwidget.open(write(tmp_path / "a.record", [detection(scale)]))
    assert boxes(opened, "image/encoded") == ([[0.1, 0.25, 0.5, 0.75]], ["bus"])
    assert opened[0].decode("image/object/mask").shape == (1, 20, 40, 1)
    assert opened[0].decode("image/object/bbox/xmin").shape == (1,)
    value = opened._schema.value(Key("image/encoded"), parsed_of(opened[0]))
    assert overlays(opened._schema, value, 0, (40, 20))["keypoints"] == [[0.5, 0.5]]
    assert opened.where("`image/object/class/label` == 'bus'").tolist() == [0]


def test_mediapipe_boxes_follow_their_timestamps(dataset):
    lists = {"image/encoded": [PNG] * 3, "image/timestamp": [0, 10, 20], "region/timestamp": [20]}
    lists |= {f"region/bbox/{corner}": [[0.5]] for corner in ("xmin", "ymin", "xmax", "ymax")}
    opened = dataset([example({}, lists | {"region/label/string": [["run"]]})])
    value = opened._schema.value(Key("image/encoded", True), parsed_of(opened[0]))
    drawn = [overlays(opened._schema, value, step, (40, 20))["boxes"] for step in range(3)]
    assert [[box["name"] for box in step] for step in drawn] == [[], [], ["run"]]


def test_roles_need_more_than_a_name(dataset):
    rng = np.random.default_rng(0)

    def record(length):
        return {
            "input_ids": np.pad(rng.integers(5, 9000, length), (0, 16 - length)),
            "input_mask": (np.arange(16) < length).astype(int),
            "label": np.eye(4, dtype=int)[length % 4],
            "labels": [1, 1, 0, 1],
            "f_indices": [3, 90],
            "f_values": [0.5, 2.0],
            "audio": np.sin(np.arange(3000) / length),
            "sample_rate": 8000,
            "speech_score": rng.uniform(5, 6, 3000),
            "mask": encoded(np.eye(20, 40, dtype=np.uint8)),
            "mask_preview": PNG,
        }

    opened = dataset([record(length) for length in (5, 9, 16)])
    roles = {name: reading(opened, name).role for name in record(5)}
    assert {name: role for name, role in roles.items() if role} == {
        "input_ids": "tokens",
        "label": "one-hot",
        "audio": "waveform",
        "mask": "mask",
        "mask_preview": "picture",
    }
    assert reading(opened, "input_ids").valid == "input_mask"
    assert reading(opened, "f_values").partner == "f_indices"
    assert reading(opened, "audio").rate == "sample_rate"


def test_episodes_are_found_without_their_sidecar(dataset):
    records = [
        {"steps/is_first": [1] + [0] * (n - 1), "steps/action": np.ones(7 * n)} for n in (3, 5)
    ]
    assert [record.decode("steps/action").shape for record in dataset(records)] == [(3, 7), (5, 7)]


def event(step, tag, content):
    summary = field(1, field(1, tag.encode()) + content)
    return b"\x09" + np.float64(1.6e9).tobytes() + b"\x10" + varint(step) + field(5, summary)


def test_events_of_both_generations(dataset):
    old = event(3, "loss", b"\x15" + np.float32(0.5).tobytes())
    new = event(4, "loss", field(8, serialize_tensor(np.array(0.25, np.float32))))
    opened = dataset([old, new, event(5, "input", field(4, field(4, PNG)))])
    assert [[r.decode(name) for name in ("step", "tag", "value")] for r in opened[:2]] == [
        [3, "loss", 0.5],
        [4, "loss", 0.25],
    ]
    assert opened[2].decode("image").shape == (20, 40, 3)


def test_ranking_items_are_steps(dataset):
    items = b"".join(field(1, example({"relevance": n})) for n in (2, 0))
    record = dataset([items + field(2, example({"query": "q"}))])[0]
    assert (record.decode("query"), record.decode("relevance").tolist()) == ("q", [2, 0])


@pytest.mark.parametrize("saving", [("", "\n", ""), ("\ufeff", "\r\n", "\r\n\r\n")])
@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("v.txt", ["zero", "one", "é"]),
        ("v.txt", ["2\té", "0\tzero", "1\tone"]),
        ("v.vocab", ["zero\t0", "one\t-1.5", "é\t-2"]),
        ("v.json", ['{"zero": 0,', '"one": 1, "é": 2}']),
        (
            "v.pbtxt",
            ["item { name: 'zero' }", "item: { id: 1 name: 'one' }", "item{id:2 name:'é'}"],
        ),
    ],
)
def test_vocabulary_files_however_saved(tmp_path, name, lines, saving):
    start, line_end, tail = saving
    (tmp_path / name).write_bytes((start + line_end.join(lines) + tail).encode())
    assert make_vocabulary(tmp_path / name).known == {0: "zero", 1: "one", 2: "é"}


@pytest.mark.parametrize(
    ("data", "says"),
    [
        ("a\nb".encode("utf-16"), "not UTF-8"),
        (b"0\ta\n1\tb\n2 c", "line 3"),
        (b"item { id: x }", "line 1"),
    ],
)
def test_a_vocabulary_that_cannot_be_read_names_the_cause(tmp_path, data, says):
    (tmp_path / "v.txt").write_bytes(data)
    with pytest.raises(tfrwidget.TFRecordError, match=says):
        make_vocabulary(tmp_path / "v.txt")


@pytest.mark.parametrize("source", [["a", "b"], {1: "b"}, {"b": 1}, "ab".__getitem__])
def test_vocabularies_in_python(source):
    vocabulary = make_vocabulary(source)
    assert (vocabulary.name(1), vocabulary.name(7)) == ("b", None)
