"""Makes the README's pictures in real JupyterLab, from the data of the lesson."""

import json
import tempfile
from pathlib import Path

from playwright.sync_api import Locator

from .hosts import chromium
from .lab import Lab, open_lab

ROOT = Path(__file__).parent.parent
_SETTLING_MS = 1500

_WRITING = """
def png(number, record):
    picture = Image.fromarray(record.decode("image/encoded")).resize((360, 240))
    file = io.BytesIO()
    picture.convert("RGBA" if number in (17, 58, 103) else "RGB").save(file, "PNG")
    return {"image": file.getvalue(), "label": list(SKIES).index(record.decode("sky"))}

tfrwidget.write(folder / "train.tfrecord@4", (png(*each) for each in enumerate(lakes)))
files = str(folder / "train.tfrecord-*")
"""
_PIPELINE = """
import keras
import tensorflow as tf

spec = {"image": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}

def parse(record):
    example = tf.io.parse_single_example(record, spec)
    image = tf.io.decode_png(example["image"])
    image = tf.image.resize(image, [128, 192]) / 255
    image = tf.image.flip_left_right(image)
    return image, example["label"]

dataset = tf.data.TFRecordDataset(sorted(tf.io.gfile.glob(files))).map(parse)
dataset = dataset.shuffle(1000).batch(8)
layers = [keras.Input((128, 192, 3)), keras.layers.GlobalAveragePooling2D(), keras.layers.Dense(4)]
model = keras.Sequential(layers)
model.compile("adam", "sparse_categorical_crossentropy")
"""


def _save(lab: Lab, view: Locator, name: str) -> None:
    lab.page.mouse.move(0, 0)
    lab.page.wait_for_timeout(_SETTLING_MS)
    view.screenshot(path=ROOT / "docs" / "images" / name)


def main() -> None:
    cells = json.loads((ROOT / "demo.ipynb").read_text("utf-8"))["cells"]
    painting, writing, *_ = (cell["source"] for cell in cells if cell["cell_type"] == "code")
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        open_lab(browser, Path(folder), scale=1.5, python=ROOT / ".venv-peers/bin/python") as lab,
    ):
        lab.page.set_viewport_size({"width": 1450, "height": 1000})
        lab.execute("".join([*painting, "\n", *writing]))
        lab.run("TFRView(path)")
        _save(lab, lab.views.first, "table.png")
        lab.execute(_WRITING)
        lab.run(_PIPELINE.strip(), "TFRView(tfrwidget.trace(dataset, model=model), height=625)")
        _save(lab, lab.views.first, "pipeline.png")


if __name__ == "__main__":
    main()
