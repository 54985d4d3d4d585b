"""`export`, read back with Hugging Face `datasets` and pycocotools."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest
from PIL import Image

import tfrwidget
from tests.support.detections import (
    BOX,
    CORNERS,
    HEIGHT,
    LABEL_MAP,
    OBJECT,
    WIDTH,
    annotated,
    files_under,
)
from tests.support.faulty import sized
from tests.support.files import encoded, example, write

LABEL = OBJECT + "class/label"


@pytest.fixture
def load(tmp_path, monkeypatch):
    datasets = pytest.importorskip("datasets")
    # Not through the environment, which is read once, and would hold for the tests of `hf://` too.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("datasets.config.HF_UPDATE_DOWNLOAD_COUNTS", False)

    def exported(ds):
        ds.export(path := tmp_path / "table.parquet")
        return datasets.Dataset.from_parquet(str(path), cache_dir=str(tmp_path / "cache"))

    return exported


@pytest.fixture
def detections(tmp_path):
    write(tmp_path / "in/train.tfrecord", [annotated(n) for n in range(5)])
    write(tmp_path / "in/val.tfrecord", [annotated(5, []), annotated(6)])
    (tmp_path / "in/label_map.pbtxt").write_text(LABEL_MAP)
    return tfrwidget.open(tmp_path / "in")


def test_datasets_shows_pictures_and_class_names(detections, load):
    table = load(detections)
    assert np.array_equal(table[2]["image/encoded"], detections[2].decode("image/encoded"))
    assert table.features[LABEL].feature.int2str(table[2][LABEL]) == ["cat", "dog", "cat"]
    assert list(table["split"]) == ["train"] * 5 + ["val"] * 2 and table[5][BOX + "xmin"] == []


def test_raw_pixels_frames_and_ids_past_the_names(dataset, load):
    frames = [annotated(n)["image/encoded"] for n in range(2)]
    records = [
        example(sized(n) | {"label": n - 1}, {"frames": frames} if n else {}) for n in range(5)
    ]
    ds = dataset(records, vocab={"label": ["a", "a"]})
    table = load(ds)
    assert np.array_equal(table[3]["raw"], ds[3].decode("raw"))
    assert [frame.size for frame in table[1]["frames"]] == [(WIDTH, HEIGHT)] * 2
    assert table[0]["frames"] is None and table.features["label"].names == ["a", "a (1)", "2", "3"]


def test_a_subset_keeps_the_split_of_each_record(detections, tmp_path):
    def exported_splits(ds):
        ds.export(tmp_path / "t.parquet", overwrite=True)
        ds.export(tmp_path / "t.json", overwrite=True)
        rows = pq.read_table(tmp_path / "t.parquet").to_pylist()
        images = json.loads((tmp_path / "t.json").read_text())["images"]
        assert [row.get("split") for row in rows] == [image.get("split") for image in images]
        return [row.get("split") for row in rows]

    subset = detections.drop(1)[[5, 0, 4, 2]]
    assert exported_splits(subset) == ["val", "train", "val", "train"]
    names = {n: [r.decode("image/filename")[0] for r in ds] for n, ds in subset.splits.items()}
    assert names == {"train": ["0", "3"], "val": ["6", "5"]}
    anew = detections.split({"all": 1})["all"][4:6]
    assert exported_splits(anew) == [None, None]
    assert not anew.splits


def test_parquet_is_streamed(dataset, tmp_path):
    ds = dataset([{"id": n, "blob": bytes([n]) * 500_000} for n in range(20)])
    ds.export(path := tmp_path / "table.parquet")
    assert pq.ParquetFile(path).num_row_groups > 1
    assert pq.read_table(path).to_pydict() == ds.to_arrow().to_pydict()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("colour", [[1], [0, 128, 0]])
def test_pycocotools_reads_boxes_masks_and_pictures(dataset, tmp_path, colour):
    coco_class = pytest.importorskip("pycocotools.coco").COCO
    mask = np.zeros((HEIGHT, WIDTH), "u1")
    mask[:30, :20] = 1
    stored = encoded(mask[..., None] * np.array(colour, "u1") if len(colour) > 1 else mask)
    more = [
        {OBJECT + "mask": [stored] * (n + 1), OBJECT + "is_crowd": [0, 1, 0][: n + 1]}
        for n in range(3)
    ]
    ds = dataset([annotated(n) | more[n] for n in range(3)])
    ds.export(path := tmp_path / "out/boxes.json")
    coco = coco_class(path)
    image, (_, second) = coco.imgs[1], coco.imgToAnns[1]
    assert (path.parent / image["file_name"]).read_bytes() == ds[1].features["image/encoded"][0]
    assert (image["width"], image["height"]) == (WIDTH, HEIGHT) and len(coco.anns) == 6
    assert second["bbox"] == [30, 20, 30, 40] and second["iscrowd"] == 1
    assert coco.cats[second["category_id"]] == {"id": 2, "name": "dog"}
    assert np.array_equal(coco.annToMask(second), mask)


def test_names_without_ids_are_numbered_alike_in_every_split(dataset, tmp_path):
    records = [annotated(0, None, [2]), annotated(3, None, [1])]
    ds = dataset([{k: v for k, v in record.items() if k != LABEL} for record in records])
    ds[:1].export(path := tmp_path / "boxes.json")
    assert json.loads(path.read_text())["annotations"][0]["category_id"] == 2


def test_file_names_cannot_leave_the_folder_or_collide(dataset, tmp_path):
    names = [
        "../../up.jpg",
        "/etc/a.png",
        "C:\\x\\A.JPG",
        "a_4",
        "a",
        "..",
        "",
        "nul.jpg",
        "x\0y",
        "é" * 300,
        "b" * 300,
    ]
    ds = dataset([annotated(n) | {"image/filename": name} for n, name in enumerate(names)])
    before = files_under(tmp_path)
    ds.export(path := tmp_path / "out/boxes.json")
    files = [image["file_name"] for image in json.loads(path.read_text())["images"]]
    new = files_under(tmp_path).keys() - before.keys()
    assert new == {"out", "out/boxes.json", "out/boxes_images", *(f"out/{name}" for name in files)}
    assert len({name.lower() for name in files}) == len(names) and files[0] == "boxes_images/up.jpg"
    assert all(Image.open(path.parent / name).format == "JPEG" for name in files)


def test_what_cannot_be_exported_is_refused(dataset, tmp_path):
    spoilt = dataset([annotated(0), annotated(1), annotated(2) | {LABEL: [1]}])
    with pytest.raises(tfrwidget.TFRecordError, match=r"Record 2 .*differ in length"):
        spoilt.export(tmp_path / "out/boxes.json")
    with pytest.raises(tfrwidget.TFRecordError, match="needs one picture"):
        dataset([{"id": 1}]).export(tmp_path / "out/boxes.json")
    with pytest.raises(ValueError, match="suffix"):
        spoilt.export(tmp_path / "out/table.csv")
    assert not (tmp_path / "out").exists()


def test_one_wrong_record_does_not_rename_a_class(dataset, tmp_path):
    ds = dataset([annotated(1) | {LABEL: [2, 1]}, *map(annotated, range(2, 9))])
    ds.export(path := tmp_path / "boxes.json")
    names = {each["id"]: each["name"] for each in json.loads(path.read_text())["categories"]}
    assert names == {1: "cat", 2: "dog"}


def test_overwriting_takes_the_earlier_pictures_along_and_no_others(dataset, tmp_path):
    ds, pictures = dataset(list(map(annotated, range(4)))), tmp_path / "out/böxes_images"
    ds.export(path := tmp_path / "out/böxes.json")
    (pictures / "mine.jpg").touch()
    ds[[2]].export(path, overwrite=True)
    assert files_under(pictures) == {"2.jpg": ds[2].features["image/encoded"][0], "mine.jpg": b""}


def test_a_feature_named_split_does_not_hide_the_splits(tmp_path):
    for name in ("train", "val"):
        write(tmp_path / f"in/{name}.tfrecord", [{"split": 7}])
    tfrwidget.open(tmp_path / "in").export(path := tmp_path / "table.parquet")
    assert pq.read_table(path).to_pydict() == {"split": [7, 7], "file_split": ["train", "val"]}


FRACTIONS, PIXELS = (0.25, 0.25, 0.5, 0.75), (30, 20, 60, 60)


@pytest.mark.parametrize(
    ("usual", "odd", "more", "reason"),
    [
        (FRACTIONS, PIXELS, {}, "box 0 is in pixels"),
        (PIXELS, FRACTIONS, {}, "box 0 is in fractions"),
        (PIXELS, (60, 90, 320, 280), {}, "box 0 reaches past"),
        (
            PIXELS,
            PIXELS,
            {OBJECT + "mask": [encoded(np.eye(9, dtype="u1"))]},
            "mask 0 is of another",
        ),
    ],
)
def test_what_has_no_sure_place_on_its_picture_is_refused(
    dataset, tmp_path, usual, odd, more, reason
):
    ds = dataset([*(annotated(n, [usual]) for n in range(9)), annotated(9, [odd]) | more])
    with pytest.raises(tfrwidget.TFRecordError, match=f"Record 9 .*{reason}"):
        ds.export(tmp_path / "boxes.json")


def test_the_plain_set_of_boxes_is_the_one_exported(dataset, tmp_path):
    amodal = {f"{OBJECT}amodal_bbox/{name}": [at / 4] for at, name in enumerate(CORNERS)}
    dataset([amodal | annotated(0, [FRACTIONS])]).export(path := tmp_path / "boxes.json")
    assert json.loads(path.read_text())["annotations"][0]["bbox"] == [30, 20, 30, 40]
