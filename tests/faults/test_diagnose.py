"""Each finding of diagnose: the fault gives it, and its healthy twin does not."""

import base64
import gzip
import json
import pickle
import re
import struct

import numpy as np
import pytest

import tfrwidget
from tests.support.faulty import (
    LABEL,
    ONE_BAD_RECORD,
    TEXT,
    detection,
    diagnose,
    jpeg,
    noise,
    photo,
    png,
    summary,
    table,
)
from tests.support.files import encoded, example, frames, picture, write
from tfrwidget._protos.tensor import serialize_tensor


@pytest.mark.parametrize(("make", "change", "wanted", "words"), ONE_BAD_RECORD, ids=lambda p: "")
def test_one_bad_record_gives_one_finding(dataset, make, change, wanted, words):
    records = [make(n) for n in range(24)]
    records[6] = {name: value for name, value in (records[6] | change).items() if value is not ...}
    ds = dataset(records)
    assert summary(ds) == [(*wanted.split(), [6])]
    assert re.search(words, str(ds.diagnose()[0]), re.S)


def with_bad_comment(data):
    return data[:33] + struct.pack(">I", 3) + b"tEXta\0b" + bytes(4) + data[33:]


HEALTHY = [
    lambda n: png(n) | {"xmin": n - 122.5, "xmax": n - 122.0, "ymin": n + 0.1, "ymax": n + 0.2},
    *dict.fromkeys(case[0] for case in ONE_BAD_RECORD),
    lambda n: {"id": n, "v": noise(n, n % 9 + 1)},
    lambda n: {"id": n, f"key{n % 4}": 1.0},
    lambda n: {"image": jpeg(n, 20 + n) + b"trailing" * (n % 2)},
    lambda n: {"image": with_bad_comment(jpeg(n, format="PNG"))},
    lambda n: photo(n) | {"image/orig_height": 500, "image/thumbnail": jpeg(n, 8, 8)},
    lambda n: {"t": serialize_tensor(noise(n, n + 1, 4))},
    lambda n: {"text": f" Sentence {n} of some prose, which runs on and ends a line.\n"},
    lambda n: {"code": ["x = 1", "b'ab'", "print(x)", "pass"][n % 4], "id": n},
    lambda n: {"sha": f"{n * 7919**30:0128x}", "dna": "ACGT" * (40 + n)},
    lambda n: {"x1": n + 5.0, "y1": n + 9.0, "x2": 1.0 + n, "y2": 2.0 - n},
    lambda n: (
        detection(n + (n % 3 and n > 4) * (3 - n % 3)) | photo(n) | {"class/text": f"n{n % 2}"}
    ),
    lambda n: {"id": n, "boxes": [0.1, 0.1, 0.5, 0.5 + n / 99] + [0.0] * 4 + [-1.0] * 4},
]


@pytest.mark.parametrize("make", HEALTHY, ids=lambda p: "")
def test_healthy_records_give_no_finding(dataset, make):
    found = summary(dataset([make(n) for n in range(24)]))
    assert [finding for finding in found if finding[0] != "constant"] == []


EVERY_RECORD = [
    (lambda n: pickle.dumps({"x": n}), "pickle warning", "not loaded"),
    (lambda n: base64.b64encode(jpeg(n)), "base64 warning", "JPEG"),
    (
        lambda n: b"data:image/png;base64," + base64.b64encode(png(n)["png"]),
        "base64 warning",
        "PNG",
    ),
    (lambda n: base64.encodebytes(noise(n, 99).tobytes()), "base64 note", "binary data"),
    (lambda n: str(noise(n, 2000)), "printed-value error", "lost"),
    (lambda n: str(noise(n, 40, 40, 3)), "printed-value error", "lost"),
    (lambda n: str(noise(n, 2, 3)), "printed-value warning", "rounds"),
    (lambda n: repr(noise(n, 3)), "printed-value warning", "rounds"),
    (lambda n: str(noise(n, 3).tolist()), "printed-value note", "No parser"),
    (lambda n: str(b"name%d" % n), "printed-value warning", "quotes"),
    (
        lambda n: f"<PIL.Image.Image image mode=L at 0x7F{n}>",
        "printed-value error",
        "never written",
    ),
    (lambda n: jpeg(n, format="TIFF"), "unreadable-format warning", "TIFF"),
]


@pytest.mark.parametrize(("make", "wanted", "words"), EVERY_RECORD, ids=lambda p: "")
def test_a_fault_of_every_record_is_one_finding(dataset, make, wanted, words):
    ds = dataset([{"x": make(n)} for n in range(5)])
    assert summary(ds) == [(*wanted.split(), [0, 1, 2, 3, 4])]
    assert words in str(ds.diagnose()[0])


BLACK = np.zeros((16, 16, 3), np.uint8)
OF_THE_DATASET = [
    (lambda n: {"a": [], "b": np.empty(0)}, "always-empty error", "Likewise: b"),
    (lambda n: {"id": n, "a": []}, "always-empty warning", "all 60 records"),
    (lambda n: {}, "always-empty warning", "no features"),
    (lambda n: {"id": n, "label": n // 20}, "label-order warning", "below 20 records"),
    (lambda n: {"id": n, "class": "ab"[n // 30]}, "label-order warning", "1 time"),
    (lambda n: {"id": n, "label": np.eye(3, dtype=int)[n // 20]}, "label-order warning", "2 times"),
    (lambda n: {"id": n, "label": 3}, "constant warning", "It is 3"),
    (lambda n: {"id": n, "v": noise(0, 300)}, "constant note", "the same in all 60"),
    (lambda n: {"id": n, "image": jpeg(0)}, "constant warning", "the same in all 60"),
    (lambda n: {"id": n, "image": encoded(BLACK + n % 2)}, "blank-picture warning", "60 pictures"),
    (
        lambda n: {"x": BLACK.tobytes(), "height": 16, "width": 16, "n": n},
        "blank-picture warning",
        "",
    ),
    (lambda n: {"raw": picture(64, 64, seed=n).tobytes()}, "bloat note", "lossless PNG"),
    (lambda n: {"id ": n}, "stray-whitespace warning", "'id '"),
]


@pytest.mark.parametrize(("make", "wanted", "words"), OF_THE_DATASET, ids=lambda p: "")
def test_a_fault_of_the_dataset_blames_no_record(tmp_path, make, wanted, words):
    ds = tfrwidget.open(write(tmp_path / "train.tfrecord", [make(n) for n in range(60)]))
    assert summary(ds) == [(*wanted.split(), [])]
    assert words in str(ds.diagnose()[0])


@pytest.mark.parametrize(("height", "width"), [(30, 40), (100, 300), (150, 600)])
def test_a_channel_too_many_shows_among_three_records(dataset, height, width):
    pictures = [picture(height, width, 3 + (n == 1), n) for n in range(3)]
    finding = diagnose(dataset([{"raw": p.tobytes(), "width": width} for p in pictures]))[0]
    assert finding.records.tolist() == [1] and "4 channels" in finding.message


def test_steps_are_judged_one_by_one(dataset):
    lists = [[noise(10 * n + step, 4) for step in range(5)] for n in range(20)]
    lists[3][2], lists[8][0], lists[11] = noise(0, 3), [1, 2, 3, 4], lists[11][:2]
    assert summary(dataset([example({}, {"x": steps}) for steps in lists])) == [
        ("kind-drifts", "error", [8]),
        ("rare-count", "warning", [3]),
        ("rare-steps", "note", [11]),
    ]


def test_a_stated_shape_is_held_to(dataset):
    records = [{"x": noise(n, 6 + n)} for n in range(3)]
    assert summary(dataset(records, read_as={"x": "[-1, 3]"})) == [
        ("size-mismatch", "error", [1, 2])
    ]


def test_boxes_of_four_values(dataset):
    two = [0.1, 0.2, 0.5, 0.6, 0.3, 0.4, 0.7, 0.8]
    records = [{"id": n, "boxes": two[: 4 + n % 2 * 4]} for n in range(30)]
    records[4]["boxes"] = [0.1, 0.7, 0.5, 0.6]
    (finding,) = diagnose(dataset(records))
    assert "xmin > xmax" in finding.message and finding.records.tolist() == [4]


def test_labels_are_held_to_the_label_map(tmp_path):
    (tmp_path / "map.pbtxt").write_text("item { id: 1 name: 'cat' } item { id: 2 name: 'dog' }")
    records = [detection(n) for n in range(9)]
    records[3] |= {LABEL: [0]}
    records[6] |= {TEXT: ["dog"]}
    ids, names = diagnose(tfrwidget.open(write(tmp_path / "a.tfrecord", records)))
    assert (ids.feature, ids.records.tolist()) == (LABEL, [3]) and "count from 1" in ids.message
    assert names.records.tolist() == [6] and "calls id 1 'cat'" in names.message


def test_a_record_that_is_no_example_is_one_finding(dataset):
    records = [table(n) for n in range(20)]
    records[5] = example(records[5])[:-3]
    assert summary(dataset(records)) == [("foreign-record", "error", [5])]


def test_a_wrong_checksum_explains_what_it_changed(tmp_path):
    data = frames([table(n) for n in range(20)])
    (path := tmp_path / "a.tfrecord").write_bytes(data.replace(b"price", b"prize", 1))
    ds = tfrwidget.open(path)
    assert summary(ds) == [("bad-checksum", "error", [0])]
    assert summary(ds[[5, 0, 7]]) == [("bad-checksum", "error", [1])]
    assert summary(ds[1:]) == []


def test_identical_records_whatever_the_order_of_their_keys(dataset):
    records = [photo(n) for n in range(8)]
    records[5] = dict(reversed(records[2].items()))
    records[7] = records[3] | {"image/format": "JPEG"}
    assert summary(dataset(records)) == [
        ("duplicate-records", "warning", [2, 5]),
        ("duplicate-pictures", "note", [3, 7]),
    ]


@pytest.mark.parametrize(("val", "severity"), [([8, 9, 20], "error"), ([9, 20, 21], "warning")])
@pytest.mark.parametrize("renumbered", [0, 100])
def test_splits_that_overlap(tmp_path, val, severity, renumbered):
    write(tmp_path / "train.tfrecord", [photo(n) | {"id": n} for n in range(10)])
    write(tmp_path / "val.tfrecord", [photo(n) | {"id": n + renumbered} for n in val])
    both = [n for n in val if n < 10]
    rows = [*both, *range(10, 10 + len(both))]
    assert summary(tfrwidget.open(tmp_path)) == [("split-overlap", severity, rows)]


def test_tiny_records_meet_in_both_splits_by_chance(tmp_path):
    for split in ("train", "test"):
        write(tmp_path / f"{split}.tfrecord", [{"a": n % 3, "b": n % 2} for n in range(50)])
    assert [found[:2] for found in summary(tfrwidget.open(tmp_path))] == [
        ("duplicate-records", "note")
    ]


def test_label_order_matters_only_in_training(tmp_path):
    write(tmp_path / "train.tfrecord", [{"id": n, "label": n % 3} for n in range(60)])
    write(tmp_path / "test.tfrecord", [{"id": -n - 1, "label": n // 900} for n in range(2700)])
    ds = tfrwidget.open(tmp_path)
    assert summary(ds) == []
    assert summary(ds.splits["test"]) == [("label-order", "note", [])]


def test_a_file_for_each_class_is_label_order(tmp_path):
    for label in range(3):
        write(tmp_path / f"{label}.tfrecord", [{"id": n, "label": label} for n in range(20)])
    (finding,) = diagnose(tfrwidget.open(tmp_path))
    assert "Each file holds one class" in finding.message


def shards(folder, numbers, name="d-{:05d}-of-00004"):
    return [write(folder / name.format(n), [table(10 * n + i) for i in range(3)]) for n in numbers]


def test_missing_shards(tmp_path):
    paths = shards(tmp_path / "gap", [0, 1, 3])
    (finding,) = diagnose(tfrwidget.open(tmp_path / "gap"))
    assert finding.code == "missing-shards" and "opened: 00002." in finding.message
    assert summary(tfrwidget.open(paths[0])) == []
    shards(tmp_path / "from-one", [1, 2, 3, 4])
    assert summary(tfrwidget.open(tmp_path / "from-one")) == []


def test_what_tfds_promises(tmp_path):
    shards(tmp_path, [0, 1], "d-train.tfrecord-{:05d}-of-00002")
    splits = [
        {"name": "train", "shardLengths": ["3", "5"]},
        {"name": "test", "shardLengths": ["1"]},
    ]
    (tmp_path / "dataset_info.json").write_text(json.dumps({"splits": splits}))
    (tmp_path / "features.json").write_text("{")
    report = diagnose(tfrwidget.open(tmp_path))
    assert [finding.code for finding in report] == ["tfds-count", "bad-sidecar", "absent-split"]
    assert "00001-of-00002 has 3 records, but dataset_info.json says 5" in report[0].message


def test_compression_that_a_reader_would_not_expect(tmp_path):
    *_, last = shards(tmp_path, range(4))
    last.write_bytes(gzip.compress(last.read_bytes()))
    (finding,) = diagnose(tfrwidget.open(tmp_path))
    assert (finding.code, finding.file) == ("mixed-compression", str(last))
    assert summary(tfrwidget.open(last)) == [("unnamed-compression", "note", [])]


def test_a_test_split_without_labels_is_only_noted(tmp_path):
    write(tmp_path / "train.tfrecord", [{"id": n, "target": n % 2} for n in range(40)])
    write(tmp_path / "test.tfrecord", [{"id": n} for n in range(40, 43)])
    assert summary(tfrwidget.open(tmp_path)) == [("missing-key", "note", [0, 1, 2])]
    write(tmp_path / "test.tfrecord", [{"id": 40}, {"id": 41, "target": 1}])
    assert summary(tfrwidget.open(tmp_path)) == [("missing-key", "warning", [0])]
