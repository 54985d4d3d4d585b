"""diagnose finds repeated boxes, and one picture in two encodings."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageDraw

import tfrwidget
from tests.support.detections import annotated, photo, saved_again
from tests.support.faulty import summary
from tests.support.files import encoded, example, picture, write
from tfrwidget._faults import similar_pictures

A, B = (0.1, 0.2, 0.5, 0.6), (0.3, 0.2, 0.5, 0.6)


def test_a_finding_says_which_boxes(dataset):
    records = [annotated(n) for n in range(12)]
    records[2], records[7] = annotated(2, [A, B, A], [1, 1, 1]), annotated(7, [B, B, B], [2, 2, 2])
    records[9] = annotated(9, [A, A], [1, 2])  # One object with two classes.
    (finding,) = dataset(records).diagnose()
    assert (finding.code, finding.records.tolist()) == ("box-repeated", [2, 7])
    assert "box 2; boxes 1 and 2" in finding.message


def test_a_still_object_in_a_video_is_no_repeat(dataset):
    steps = {
        f"region/bbox/{n}": [[v]] * 3
        for n, v in zip(("xmin", "ymin", "xmax", "ymax"), A, strict=True)
    }
    assert summary(dataset([example({"id": n}, steps) for n in range(4)])) == []


@pytest.mark.parametrize(
    "options",
    [{"quality": 40}, {"quality": 90}, {"size": (60, 40)}, {"size": (224, 224)}, {"format": "PNG"}],
)
def test_a_picture_saved_again_is_found_within_and_across_splits(tmp_path, options):
    train, val = [photo(n) for n in range(20)], [photo(n) for n in range(20, 30)]
    train[15], val[4] = saved_again(train[2], **options), saved_again(train[8], **options)
    for name, pictures in (("train", train), ("val", val)):
        write(tmp_path / f"{name}.tfrecord", [{"image": data} for data in pictures])
    with ThreadPoolExecutor(2) as pool:
        for executor in (None, pool):
            found = {
                f.code: f.records.tolist()
                for f in tfrwidget.open(tmp_path).diagnose(executor=executor)
            }
            assert (found["split-overlap"], found["duplicate-pictures"]) == ([8, 24], [2, 15])


def frames(how):
    scene, rng = picture(96, 200), np.random.default_rng(0)
    for n in range(30):
        frame = scene[:, n : n + 128] if how == "pan" else scene[:, :128].copy()
        if how == "moving dot":
            frame[40:44, 10 + n : 14 + n] = 255
        if how == "sensor noise":
            frame = (frame + rng.normal(0, 2, frame.shape)).clip(0, 255).astype("u1")
        yield frame


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("how", ["pan", "moving dot", "sensor noise"])
def test_the_frames_of_a_video_are_no_copies(dataset, how, format):
    assert summary(dataset([{"image": encoded(frame, format)} for frame in frames(how)])) == []


def test_plain_pictures_that_look_alike_are_no_copies(dataset):
    pictures = [Image.linear_gradient("L").resize((40 + n, 50)) for n in range(10)]
    pictures += [Image.new("L", (40 + n, 50), 9) for n in range(10)]
    for n in range(20):
        pictures.append(Image.new("L", (64, 64)))
        ImageDraw.Draw(pictures[-1]).ellipse((10 + n % 5, 10 + n // 5, 50, 50), 255)
    assert summary(dataset([{"image": encoded(image)} for image in pictures])) == []


def test_the_search_is_bounded_and_says_so(dataset, monkeypatch):
    monkeypatch.setattr(similar_pictures, "MOST_THUMBNAILS", 25)
    monkeypatch.setattr(similar_pictures, "_SPARE_COMPARISONS", 3)
    report = dataset([{"image": encoded(frame)} for frame in frames("sensor noise")]).diagnose()
    assert "5 pictures" in report.unchecked[0] and "22 further pairs" in report.unchecked[1]
