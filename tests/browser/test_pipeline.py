"""The Pipeline tab, with a kernel that has TensorFlow."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from scripts.lab import open_lab
from tests.conftest import ROOT
from tests.support.files import encoded, write

pytestmark = pytest.mark.peers

PIPELINE = """
import keras
import tensorflow as tf

spec = {"image": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}

def parse(record):
    example = tf.io.parse_single_example(record, spec)
    image = tf.io.decode_png(example["image"])
    return image / 255, example["label"]

files = tf.data.TFRecordDataset("data.tfrecord")
dataset = files.map(parse).shuffle(20).batch(4)
"""


@pytest.fixture(scope="module")
def tensorflow_lab(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tensorflow")
    shapes = [(16, 24, 4 if n in (5, 9) else 3) for n in range(12)]
    records = [{"image": encoded(np.full(shape, 90, "u1")), "label": 1} for shape in shapes]
    write(folder / "data.tfrecord", records)
    with open_lab(browser, folder, python=ROOT / ".venv-peers/bin/python") as opened:
        opened.run(PIPELINE)
        yield opened


@pytest.fixture
def lab(tensorflow_lab):
    yield tensorflow_lab
    assert tensorflow_lab.errors == []


def test_from_the_failing_stage_to_its_line_and_its_records(lab):
    lab.run("view = TFRView(dataset)\nview")
    view = lab.views.first
    batch = view.get_by_role("button", name="batch(4)", exact=True)
    expect(batch).to_contain_text("2 fail")
    expect(batch).to_have_attribute("aria-pressed", "true")
    expect(view.get_by_role("button", name="map(parse)").locator("mark")).to_have_text("3–4")
    line = view.locator(".statement").filter(has_text="decode_png")
    expect(line.locator("mark")).to_have_text(["3", "4"])
    expect(line.locator("img")).to_have_count(2)
    expect(view.get_by_label("Corrected line")).to_contain_text('example["image"], channels=3)')

    number = view.get_by_label("Record to trace").last
    expect(number).to_have_value("5")
    view.get_by_label("Next record").last.click()
    expect(number).to_have_value("9")
    number.fill("2")
    number.press("Enter")
    expect(view.locator(".fate")).to_have_text(["passes", "passes"])
    expect(line.locator("mark")).to_have_count(0)

    batch.press("Home")
    expect(view.locator(".lines")).to_contain_text("Stored features")
    view.get_by_role("button", name=re.compile("4 channels")).click()
    view.get_by_role("button", name="Show 2 records").click()
    expect(view.get_by_role("rowheader")).to_have_text(["5", "9"])


def test_the_error_of_a_cell_is_traced_to_the_model(lab):
    lab.execute("""
        model = keras.Sequential([keras.Input((8, 24, 3)), keras.layers.Flatten(),
                                  keras.layers.Dense(2)])
        model.compile("adam", "sparse_categorical_crossentropy")
        try:
            model.fit(files.take(4).map(parse).batch(2), verbose=0)
        except Exception as raised:
            error = raised
    """)
    lab.run("tfrwidget.trace(error)")
    model = lab.views.first.get_by_role("button", name="model", exact=True)
    expect(model).to_have_attribute("aria-pressed", "true")
    expect(model.locator("mark")).to_have_text("8")
    expect(lab.views.first.get_by_label("Corrected line")).to_contain_text("resize")
