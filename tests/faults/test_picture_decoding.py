"""diagnose decodes every picture, and says what it could not."""

import json
import random
import threading

import numpy as np
import pytest
from PIL import Image

from tests.support.faulty import jpeg, summary
from tests.support.files import encoded, example, picture
from tfrwidget._base import limits
from tfrwidget._base.job import run
from tfrwidget._faults import picture_decoding
from tfrwidget._faults.picture_decoding import Failed, _plain_jpeg_frame, outcome, outcomes


def with_bad_table(data):
    at = data.index(b"\xff\xc4") + 5
    return data[:at] + b"\xff" * 16 + data[at + 16 :]


def large_jpeg(seed):
    return encoded(np.random.default_rng(seed).integers(0, 255, (150, 150, 3), "u1"), "JPEG")


@pytest.mark.parametrize(("make", "count"), [(jpeg, 3000), (large_jpeg, 400)])
def test_one_bad_picture_anywhere_is_found(dataset, make, count):
    good, at = [make(n) for n in range(3)], count - 77
    records = [{"id": n, "image": good[n % 3]} for n in range(count)]
    records[at]["image"] = with_bad_table(good[0])
    report = dataset(records).diagnose()
    assert [(f.code, f.records.tolist()) for f in report] == [("bad-picture", [at])]
    assert f"{count:,} pictures" in report.checked[1] and not report.unchecked


def test_every_frame_is_decoded(dataset):
    clips = [[jpeg(9 * n + step) for step in range(9)] for n in range(4)]
    clips[2][2] = with_bad_table(clips[2][2])
    records = [example({}, {"frames": clip}) for clip in clips]
    assert summary(dataset(records)) == [("bad-picture", "error", [2])]


def test_no_thread_outlives_a_step(monkeypatch):
    monkeypatch.setattr(picture_decoding, "_STEP_COST", 50_000)
    pictures, before = [large_jpeg(0), with_bad_table(large_jpeg(1))] * 40, threading.active_count()
    steps = [(step, threading.active_count()) for step in outcomes(pictures)]
    assert len(steps) > 2 and max(count for _, count in steps) <= before
    assert [type(failed) is Failed for step, _ in steps for failed in step] == [False, True] * 40


def test_a_view_finds_cuts_first_and_decodes_after_its_profile(dataset):
    records = [{"image": jpeg(n)} for n in range(20)]
    records[3]["image"], records[9]["image"] = with_bad_table(jpeg(3)), jpeg(9)[:-9]
    job = dataset(records)._analysis.diagnosis(None)
    run(job.profile, "")
    findings, coverage = job.verdict()
    assert [f.code for f in findings] == ["cut-picture"] and "20 pictures" in coverage.unchecked[0]
    run(job, "")
    findings, coverage = job.verdict()
    assert [f.addresses.tolist() for f in findings] == [[9], [3]] and not coverage.unchecked


def test_what_is_not_decoded_is_named(dataset, monkeypatch):
    sizes = [20 + n for n in range(9)]
    ds = dataset([{"image": jpeg(n, size)} for n, size in enumerate(sizes)])
    assert str(ds.diagnose()).startswith("No findings.")
    monkeypatch.setattr(limits, "PIXELS", 32 * sizes[-3])
    report = ds.diagnose()
    assert not len(report) and "No findings" not in str(report)
    assert "7 pictures" in report.checked[1] and "2 JPEG pictures" in report.unchecked[0]


def test_a_size_that_libjpeg_would_not_read_is_not_trusted():
    small = b"\xff\xc0\x00\x11\x08\x00\x08\x00\x08\x03"
    assert _plain_jpeg_frame(jpeg(0))[:3] == (24, 32, 3)
    assert _plain_jpeg_frame(b"\xff\xd8\xff\xd0\x00\x02" + small + jpeg(0)[2:]) is None


PEER = """
import json, sys
import tensorflow as tf

def decodes(data):
    try:
        return tf.io.decode_jpeg(data) is not None
    except tf.errors.OpError:
        return False

print(json.dumps([decodes(bytes.fromhex(text)) for text in json.load(open(sys.argv[1]))]))
"""


def test_damaged_jpegs_are_judged_as_tensorflow_judges_them(tmp_path, run_with_peers):
    rng, image = random.Random(0), Image.fromarray(picture(27, 35))
    sound = [encoded(image.convert(mode), "JPEG") for mode in ("RGB", "L", "CMYK")]
    sound.append(encoded(image, "JPEG", progressive=True))
    pictures = list(sound)
    for data in map(bytearray, sound * 100):
        data[rng.randrange(20, len(data) - 2)] = rng.choice([0, 255, rng.randrange(256)])
        pictures.append(bytes(data))
    (tmp_path / "pictures.json").write_text(json.dumps([data.hex() for data in pictures]))
    theirs = json.loads(run_with_peers(PEER, tmp_path / "pictures.json"))
    assert 20 < theirs.count(False) < 300
    assert [type(outcome(data)) is not Failed for data in pictures] == theirs
