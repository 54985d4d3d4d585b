"""What `repair` mends, drops and leaves."""

import hashlib

import numpy as np
import pytest

import tfrwidget
from tests.support.detections import (
    BOX,
    CORNERS,
    HEIGHT,
    LABEL_MAP,
    OBJECT,
    WIDTH,
    annotated,
    photo,
    saved_again,
)
from tests.support.faulty import ONE_BAD_RECORD, sized
from tests.support.files import example, frames, write
from tfrwidget._output.repair import repair_line

A, B = (0.125, 0.25, 0.5, 0.75), (0.25, 0.25, 0.5, 0.75)
FLAT = (0.5, 0.5, 0.5, 0.5)
TEXT, LABEL = OBJECT + "class/text", OBJECT + "class/label"
SPOILT = {
    # The code, the record as it is spoilt, and as it should come out.
    "box-inverted": (annotated(4, [A, (0.5, 0.75, 0.25, 0.25)]), annotated(4, [A, B])),
    "box-outside": (annotated(4, [A, (-0.5, 0.25, 1.5, 1)]), annotated(4, [A, (0, 0.25, 1, 1)])),
    "box-in-pixels": (annotated(4, [A, (30, 20, 60, 60)]), annotated(4, [A, B])),
    "box-no-area": (annotated(4, [(0.5, 0.1, 0.5, 0.9), B]), annotated(4, [B], [2])),
    "box-too-small": (annotated(4, [(0.5, 0.1, 0.501, 0.9)]), annotated(4, [])),
    "box-repeated": (annotated(4, [A, B, A]), annotated(4, [A, B])),
    "size-mismatch": (annotated(4) | {"image/height": WIDTH, "image/width": HEIGHT}, annotated(4)),
    "stray-whitespace": (annotated(4) | {TEXT: ["cat", "dog\r\n"]}, annotated(4)),
    "name-spelling": (annotated(4) | {TEXT: ["CAT", "dog"]}, annotated(4)),
}


def values(record):
    return {name: array.tolist() for name, array in record.features.items()}


def corner_lists(prefix, boxes):
    return {prefix + name: [float(box[at]) for box in boxes] for at, name in enumerate(CORNERS)}


def clip(n, frames, first_box=A):
    boxes = corner_lists("bbox/", [first_box, *[B] * (frames - 1)])
    return {"frames": [photo(9 * n + at) for at in range(frames)]} | boxes


def second_boxes(n, prefix, in_record_4):
    return corner_lists(prefix, [in_record_4 if n == 4 else A, B, A][: n % 3 + 1])


def twelve(**changed):
    return [changed.get(f"r{n}", annotated(n)) for n in range(12)]


@pytest.mark.parametrize("code", SPOILT)
def test_one_right_answer_is_written_by_the_line_that_is_offered(
    dataset, tmp_path, monkeypatch, code
):
    monkeypatch.chdir(tmp_path)
    ds, right = (dataset(twelve(r4=record)) for record in SPOILT[code])
    (finding,) = ds.diagnose()
    exec(repair_line(finding), scope := {"ds": ds})
    clean = scope["clean"]
    assert clean.repairs.counts == {code: 1} and clean.repairs.records[code].tolist() == [4]
    assert values(clean[4]) == values(right[4])
    assert [r.raw for r in clean.drop(4)] == [r.raw for r in ds.drop(4)]
    assert not len(tfrwidget.open("clean").diagnose())


@pytest.mark.parametrize(("healthy", "change", "said", "_"), ONE_BAD_RECORD)
def test_each_fault_is_gone_or_else_left_and_named(dataset, tmp_path, healthy, change, said, _):
    records = [healthy(n) for n in range(24)]
    records[6] = {k: v for k, v in (records[6] | change).items() if v is not ...}
    ds, code = dataset(records), said.split()[0]
    (finding,) = (each for each in ds.diagnose() if each.code == code)
    clean = ds.repair(tmp_path / "clean.tfrecord")
    is_offered = repair_line(finding) is not None
    assert (code in clean.repairs.counts) == is_offered
    assert (code in [each.code for each in clean.repairs.left]) != is_offered
    assert [*clean.repairs.mended, *clean.repairs.dropped] == ([6] if is_offered else [])


def test_faults_that_hide_each_other_are_all_mended_and_reported(dataset, tmp_path, capsys):
    spoilt = annotated(4, [A, (60, 60, 30, 20), (2, 0.1, 3, 0.9), B], [1, 2, 1, 2])
    spoilt |= {"image/height": WIDTH, "image/width": HEIGHT, TEXT: ["cat", " Dog", "cat", "dog"]}
    records = twelve(r4=spoilt, r7=annotated(7) | {"image/encoded": photo(7)[:-50]})
    ds = dataset([*records, annotated(1) | {TEXT: ["cat ", "dog"]}])
    clean = ds.repair(tmp_path / "clean.tfrecord")
    assert values(clean[4]) == values(dataset([annotated(4, [A, B])])[0])
    assert clean.repairs.dropped.tolist() == [7, 12] and not len(clean.repairs.left)
    printed = capsys.readouterr().out
    assert "Wrote 11 records: 10 unchanged, 1 mended. Dropped 2." in printed
    assert len(clean.repairs.counts) == 10 and all(code in printed for code in clean.repairs.counts)


def test_only_limits_what_is_done(dataset, tmp_path):
    ds = dataset(twelve(r4=annotated(4, [(0.5, 0.25, 0.125, 0.75), B, B], [1, 2, 2])))
    repairs = ds.repair(tmp_path / "a.tfrecord", only="box-repeated").repairs
    assert repairs.counts == {"box-repeated": 1} and repairs.left[0].code == "box-inverted"
    for only, words in ((["box-invertd"], "box-inverted"), (["not-finite"], "judgement")):
        with pytest.raises(ValueError, match=words):
            ds.repair(tmp_path / "b.tfrecord", only=only)


def test_the_label_map_decides_the_case(dataset, tmp_path):
    (tmp_path / "label_map.pbtxt").write_text(LABEL_MAP.replace("cat", "Cat"))
    clean = dataset(twelve(r0=annotated(0) | {TEXT: ["Cat"]})).repair(tmp_path / "clean")
    assert {name for record in clean for name in record.decode(TEXT)} == {"Cat", "dog"}
    assert clean.repairs.counts == {"label-map": 15} and not len(clean.repairs.left)


def test_boxes_all_in_pixels_become_fractions(dataset, tmp_path):
    ds = dataset([annotated(n, [(30, 20, 60, 60), (0, 0, 1.875, 2.5)]) for n in range(6)])
    clean = ds.repair(tmp_path / "clean")
    assert clean[5].decode(BOX + "xmax").tolist() == [0.5, 1 / 64] and not len(clean.repairs.left)


def test_boxes_of_four_values_and_of_steps(dataset, tmp_path):
    def record(n, boxes):
        return {"id": n, "objects/bbox": np.ravel(boxes), "objects/label": [3, 4][: len(boxes)]}

    flat = [record(n, [A, B][: n % 2 + 1]) for n in range(30)]
    flat[3] = record(3, [(0.5, 0.25, 0.5, 0.75), B])
    assert values(dataset(flat).repair(tmp_path / "flat")[3])["objects/label"] == [4]
    names = [f"region/bbox/{name}" for name in ("xmin", "ymin", "xmax", "ymax")]
    steps = [
        dict(zip(names, np.transpose([[A, B], [A, last]], (2, 0, 1)), strict=True))
        for last in (B, A)
    ]
    clean = dataset([example({"id": n}, steps[n == 2]) for n in range(5)]).repair(
        tmp_path / "steps"
    )
    assert [step.tolist() for step in clean[2].feature_lists[names[0]]] == [[0.125, 0.25], [0.125]]


@pytest.mark.parametrize(
    "make",
    [
        lambda n: annotated(n, [(0.5, 0.5, 0.2, 0.3)]),  # Centres and sizes, by the look of it.
        lambda n: annotated(n, [A, A if n == 4 else B, (0, 0, 0, 0)], [1, 1, 1]),
        lambda n: annotated(n, [A, A], [1, 1]) | {OBJECT + "polygon": [0.5] * (2 * n + 1)},
        lambda n: annotated(n, [(0.001, 0.001, 0.005, 0.006)]),  # Divided twice.
        lambda n: annotated(n, [(0.5, 0.25, 0.5, 0.25)]),  # Points.
        lambda n: annotated(n, [(0.5, 0.25, 1.5, 0.75)]),
        lambda n: annotated(n, [(100, 200, 500, 900)]),  # Those of the picture before a resize.
        lambda n: annotated(n, [A, (100, 200, 500, 900), (30, 20, 60, 60)] if n == 4 else None),
        lambda n: {
            "image": photo(n),
            "xmin": 10.5,
            "ymin": 45.1,
            "xmax": 10.6,
            "ymax": 45.2 + n / 99,
        },
        lambda n: {"image": photo(n // 3), "image_id": n // 3, "question_id": n},
        lambda n: {"image": photo(n // 2), "id": n, "tumor_size": n % 5},
        lambda n: {"image": photo(n // 2), "id": n, "shape": ["ring", "disc"][n % 2]},
        lambda n: annotated(n, [A, B, (1.1, 0.25, 1.3, 0.75)]),
        lambda n: clip(n, 3 + n % 3, FLAT if n == 4 else A),
        lambda n: clip(n, 4, FLAT if n == 4 else A),
        lambda n: clip(n, 4) | ({"frames": [photo(1), photo(2), b"", b""]} if n == 4 else {}),
        lambda n: {"views": [*[saved_again(photo(n), mode="L")] * 4, photo(n)]},
        lambda n: annotated(n) | second_boxes(n, "image/proposal/bbox/", FLAT),
        lambda n: annotated(n) | second_boxes(n, OBJECT + "visible_bbox/", FLAT),
        lambda n: annotated(n) | second_boxes(n, OBJECT + "amodal_bbox/", (0.5, 0.5, 1.5, 1)),
        lambda n: annotated(n, [A, FLAT] if n == 4 else None) | {"relation/object_index": [1] * 5},
        lambda n: annotated(n) | ({TEXT: np.array([], "S")} if n in (4, 5, 6) else {}),
        lambda n: annotated(n) | ({TEXT: ["Cat"], LABEL: [7]} if n == 3 else {}),
        lambda n: {"id": n, "label": ["CM7", "Cm7"][n % 2]},
        lambda n: {"id": n, "label": [" yes", " no"][n % 2]},
        lambda n: {f"answer_to_question_{at}": n % 8 >> at & 1 for at in range(20)},
        lambda n: {"colour": n % 2, "size": n % 3},
    ],
)
def test_what_may_be_meant_is_left(dataset, tmp_path, make):
    ds = dataset([make(n) for n in range(12)])
    repairs = ds.repair(tmp_path / "clean").repairs
    assert not repairs.counts and [f.code for f in repairs.left] == [f.code for f in ds.diagnose()]
    assert len(repairs.left)


def test_naming_a_code_settles_the_doubt(dataset, tmp_path):
    ds = dataset([{"colour": n % 2, "size": n % 3} for n in range(12)])
    assert len(ds.repair(tmp_path / "clean", only=["duplicate-records"])) == 6


@pytest.mark.parametrize(("mode", "channels"), [("L", 1), ("CMYK", 4)])
def test_an_odd_mode_is_converted_with_what_describes_it(dataset, tmp_path, mode, channels):
    def record(data, channels=3):
        digest = hashlib.sha256(data).hexdigest()
        return {"image/encoded": data, "image/channels": channels, "image/key/sha256": digest}

    records = [record(photo(n)) for n in range(8)]
    records[2] = record(saved_again(photo(2), mode=mode, quality=95), channels)
    ds = dataset(records)
    mended = ds.repair(tmp_path / "clean")[2]
    assert values(mended) == values(dataset([record(mended.features["image/encoded"][0])])[0])
    pixels = mended.decode("image/encoded")
    assert (
        pixels.shape[2] == 3
        and np.abs(pixels - ds[2].decode("image/encoded").astype(int)).mean() < 1
    )


def test_swapped_sides_of_raw_pixels(dataset, tmp_path):
    records = [sized(n) for n in range(10)]
    records[3] |= {"height": 32, "width": 23}
    clean = dataset(records).repair(tmp_path / "clean")
    assert clean.repairs.counts == {"sides-swapped": 1} and clean[3].decode("raw").shape == (
        23,
        32,
        3,
    )


@pytest.mark.parametrize("is_subset", [False, True])
def test_one_copy_of_each_duplicate_is_kept(tmp_path, is_subset):
    def again(n, number, **options):
        return annotated(n) | {
            "image/encoded": saved_again(photo(n), **options),
            "image/filename": number,
        }

    train = [annotated(n) for n in (0, 1, 2, 3, 0, 4, 5, 0, 6, 7)]
    train += [again(4, "a.jpg", quality=50), annotated(5, [B], [2])]
    write(tmp_path / "in/train.tfrecord", train)
    cut = annotated(7) | {BOX + "xmin": [0.1] * 3}
    write(
        tmp_path / "in/val.tfrecord",
        [annotated(1), annotated(2), again(3, "b.jpg", quality=60), cut],
    )
    write(tmp_path / "in/test.tfrecord", [annotated(8)] * is_subset + [annotated(2), annotated(9)])
    source = tfrwidget.open(tmp_path / "in")
    clean = (source.drop(0) if is_subset else source).repair(tmp_path / "out")
    names = {
        name: "".join(r.decode("image/filename")[0] for r in ds)
        for name, ds in clean.splits.items()
    }
    assert names == {"test": "29", "train": "045675", "val": "1b"}
    assert [(f.code, f.records.tolist()) for f in clean.repairs.left] == [
        ("duplicate-pictures", [4, 7])
    ]


@pytest.mark.parametrize("is_subset", [False, True])
def test_training_data_is_not_emptied_for_a_copy_of_it(tmp_path, is_subset):
    for name, count in (("train", 3 + is_subset), ("val", 3)):
        write(tmp_path / f"in/{name}.tfrecord", [annotated(n) for n in range(count)])
    source = tfrwidget.open(tmp_path / "in")
    clean = (source.drop(3).shuffle(0) if is_subset else source).repair(tmp_path / "out")
    assert {name: len(split) for name, split in clean.splits.items()} == {"train": 3, "val": 0}


def test_damage_is_left_out_whatever_only_says(tmp_path):
    data = bytearray(frames([{"id": n} for n in range(10)]))
    data[len(data) // 10 * 4 - 6] ^= 1
    (path := tmp_path / "data.tfrecord").write_bytes(data[:-3])
    clean = tfrwidget.open(path).repair(tmp_path / "clean", only=["box-outside"])
    assert clean.repairs.counts == {"cut-record": 1, "bad-checksum": 1}
    assert [int(r.decode("id")) for r in clean] == [0, 1, 2, 4, 5, 6, 7, 8]


def test_the_shards_of_a_subset_make_a_whole_set(tmp_path):
    ds = tfrwidget.write(tmp_path / "data/train.tfrecord@5.gz", [{"n": n} for n in range(10)])
    ds[[2, 3, 6, 9]].repair(tmp_path / "clean")
    copy = tfrwidget.open(tmp_path / "clean/train.tfrecord@3.gz")
    assert [record.decode("n") for record in copy] == [2, 3, 6, 9]
    assert not len(tfrwidget.open(tmp_path / "clean").diagnose())


@pytest.mark.filterwarnings("ignore::tfrwidget.DataLossWarning")
def test_a_shard_that_a_shuffled_source_lacks_is_named(tmp_path):
    tfrwidget.write(tmp_path / "data/x.tfrecord@3", [{"n": n} for n in range(9)])
    (tmp_path / "data/x.tfrecord-00001-of-00003").write_bytes(bytes(500))
    clean = tfrwidget.open(tmp_path / "data").shuffle(0).repair(tmp_path / "clean.tfrecord")
    assert [finding.code for finding in clean.repairs.left] == ["unfetched-file"]


@pytest.mark.parametrize(
    "name", ["id", "image_id", "image/source_id", "file_name", "image/key/sha256"]
)
def test_a_picture_that_repeats_under_another_name_is_dropped(dataset, tmp_path, name):
    ds = dataset(
        [{"image/encoded": photo(n % 11), "label": n % 11, name: str(n)} for n in range(12)]
    )
    assert ds.repair(tmp_path / "clean").repairs.dropped.tolist() == [11]


def test_a_box_that_repeats_once_its_name_is_mended_is_removed(dataset, tmp_path):
    ds = dataset(twelve(r4=annotated(4, [A, A], [1, 1]) | {TEXT: ["cat", "Cat"]}))
    repairs = ds.repair(tmp_path / "clean").repairs
    assert repairs.counts == {"box-repeated": 1, "name-spelling": 1} and not len(repairs.left)


def test_a_folder_never_holds_two_sets_of_the_same_shards(tmp_path):
    ds = tfrwidget.write(tmp_path / "in/train.tfrecord@4.gz", [{"n": n} for n in range(40)])
    ds.repair(out := tmp_path / "out")
    for folder, overwrite in ((out, False), (tmp_path / "in", True)):
        with pytest.raises(FileExistsError, match="of-00004"):
            ds[10:].repair(folder, overwrite=overwrite)
        assert len(tfrwidget.open(folder)) == 40
    ds[10:].repair(out, overwrite=True)
    assert [record.decode("n") for record in tfrwidget.open(out)] == list(range(10, 40))


def test_a_folder_keeps_a_shuffle_within_each_split(tmp_path):
    for name, numbers in (("train.tfrecord@4", range(40)), ("val.tfrecord@2", range(40, 50))):
        tfrwidget.write(tmp_path / "in" / name, [{"n": n} for n in numbers])
    mixed = tfrwidget.open(tmp_path / "in").shuffle(0)
    clean = mixed.repair(tmp_path / "out")
    assert [len(tfrwidget.open(file)) for file in clean.files] == [10, 10, 10, 10, 5, 5]
    for name, split in mixed.splits.items():
        assert [r.raw for r in clean.splits[name]] == [r.raw for r in split]


def test_the_parts_of_a_split_do_not_take_the_name_of_their_source(tmp_path):
    ds = tfrwidget.write(tmp_path / "in/train.tfrecord@3.gz", [{"n": n} for n in range(100)])
    for name, part in ds.split({"train": 0.8, "val": 0.2}).items():
        copy = part.repair(tmp_path / "out" / name)
        assert copy.files[0].endswith(f"{name}.tfrecord-00000-of-00003.gz")
    splits = tfrwidget.open(tmp_path / "out").splits
    assert {name: len(split) for name, split in splits.items()} == {"train": 80, "val": 20}


@pytest.mark.parametrize(
    "files",
    [
        {
            f"fold{k}_{name}": [annotated(n) for n in range(9) if (n % 3 == k) == (name == "val")]
            for k in range(3)
            for name in ("train", "val")
        },
        {
            "train": [{"image": photo(n), "mask": photo(n + 50)} for n in range(40)],
            "test": [{"image": photo(n), "mask": b""} for n in range(40, 43)],
        },
        {
            name: [{"image": photo(n % 6), "question": f"{name} {n}?"} for n in range(count)]
            for name, count in (("train", 12), ("val", 3))
        },
    ],
    ids=["folds", "unlabelled", "questions"],
)
def test_splits_that_are_so_by_design_lose_nothing(tmp_path, files):
    for name, records in files.items():
        write(tmp_path / f"in/{name}.tfrecord", records)
    repairs = tfrwidget.open(tmp_path / "in").repair(tmp_path / "out").repairs
    assert not repairs.counts and len(repairs.left)


def test_a_common_spelling_is_mended_if_its_id_is_the_same(dataset, tmp_path):
    ds = dataset([annotated(n, [A]) | {TEXT: ["cat" if n % 3 else "Cat"]} for n in range(12)])
    assert ds.repair(tmp_path / "clean").repairs.counts == {"name-spelling": 4}


def test_a_count_for_each_object_leaves_with_its_box(dataset, tmp_path):
    records = twelve(r4=annotated(4, [FLAT, A]))
    ds = dataset([r | {OBJECT + "num_keypoints": [5, 6, 7][: len(r[LABEL])]} for r in records])
    assert values(ds.repair(tmp_path / "clean")[4])[OBJECT + "num_keypoints"] == [6]
