"""explain() on the real errors of Keras 2 and 3, tf.data and PyTorch. Its lines mend each."""

import json

import pytest

import tfrwidget
from tests.support import failing_pipelines as tables

ELEMENT = """
import io, json, os, sys, traceback
import numpy as np

def element(steps, line, slot, **names):
    names = globals() | names
    for name in "xy":
        names[name] = eval(steps[name], names) if slot != name or "values" in line else None
        if slot == name:
            names[name] = eval(line, names | {"values": names[name]})
    return eval(steps["element"], names)
"""
# Each framework defines `run`, which runs a pipeline with the line, if any, in its slot.
KERAS = """
import tensorflow as tf, tfrwidget
import PACKAGE as keras
from PACKAGE.layers import Conv2D, Dense, Embedding, Flatten

def stack(shape, *layers):
    return keras.Sequential([keras.Input(shape), *layers] if shape else list(layers))

def graph(shape, *layers):
    inputs = x = keras.Input(shape)
    for layer in layers:
        x = layer(x)
    return keras.Model(inputs, x)

def with_shape(x, shape):
    x.set_shape(shape)
    return x

def spec_of(path, sparse):
    spec, ds = {}, tfrwidget.open(path)
    for key, values in ds[0].features.items():
        dtype = tf.string if values.dtype == object else tf.as_dtype(values.dtype)
        spec[key] = tf.io.FixedLenFeature([] if len(values) == 1 else [len(values)], dtype)
        if len({len(record.features[key]) for record in ds}) > 1:
            spec[key] = tf.io.FixedLenSequenceFeature([], dtype, allow_missing=True)
    return spec | ({sparse: tf.io.VarLenFeature(tf.float32)} if sparse else {})

def run(steps, path, line, slot):
    model, spec = eval(steps["model"]), spec_of(path, steps.get("sparse"))

    @tf.autograph.experimental.do_not_convert
    def parse(record):
        parsed = tf.io.parse_single_example(record, spec)
        return element(steps, line, slot, parsed=parsed, model=model)

    dataset = tf.data.TFRecordDataset(eval(line if slot == "files" else steps.get("files", "path")))
    if slot == "files":
        return next(iter(dataset))
    names = globals() | {"dataset": dataset.map(parse), "loss": steps["loss"], "batch_size": 2}
    if slot != "stages":
        names["dataset"] = eval(steps["stages"], names)
    if slot in ("stages", "dataset", "loss"):
        exec(line, names)
    if model is None:
        return list(names["dataset"])
    model.compile("sgd", names["loss"], run_eagerly=bool(line))
    model.fit(names["dataset"], verbose=0)
"""
PYTORCH = """
import torch
from PIL import Image
from tfrecord.torch.dataset import TFRecordDataset
from torch.nn import *
from torch.utils.data import DataLoader

def run(steps, path, line, slot):
    description = eval(steps["description"])
    if slot == "description":
        description |= eval("{" + line + "}")
    dataset = eval(line if slot == "dataset" else steps["dataset"])
    dataset.transform = lambda parsed: element(steps, line, slot, parsed=parsed)
    model, loss = eval(steps["model"]), eval(steps["loss"])
    for x, y in eval(steps["loader"]):
        loss(model(x), y)
"""
LOOP = """
os.chdir(sys.argv[1])
results = {}
for name, (path, steps, line, slot) in json.load(open("jobs.json")).items():
    results[name] = ["No error", "No error"]
    for at, mending in enumerate([(None, None), (line, slot)][: 1 + bool(line)]):
        try:
            run(steps, path, *mending)
        except Exception:
            results[name][at] = traceback.format_exc()
json.dump(results, open("results.json", "w"))
"""
PEERS = {
    "keras-3": (
        KERAS.replace("PACKAGE", "keras"),
        tables.KERAS_STEPS,
        tables.KERAS_3 | tables.TF_DATA,
    ),
    "keras-2": (KERAS.replace("PACKAGE", "tf_keras"), tables.KERAS_STEPS, tables.KERAS_2),
    "pytorch": (PYTORCH, tables.TORCH_STEPS, tables.PYTORCH),
}


@pytest.fixture(scope="module", params=PEERS)
def raised(request, tmp_path_factory, run_with_peers):
    """For each case: itself, its file, its traceback, and what happens with the line."""
    (source, usual, cases), folder = PEERS[request.param], tmp_path_factory.mktemp("models")
    jobs = {}
    for number, (name, case) in enumerate(cases.items()):
        (path := folder / f"{number}.tfrecord").write_bytes(case.data)
        jobs[name] = str(path), usual | case.steps, case.line, case.slot
    (folder / "jobs.json").write_text(json.dumps(jobs))
    run_with_peers(ELEMENT + source + LOOP, folder)
    results = json.loads((folder / "results.json").read_text())
    return {name: (case, jobs[name][0], *results[name]) for name, case in cases.items()}


def test_the_true_cause_comes_first_and_its_line_mends_the_pipeline(raised):
    wrong = []
    for name, (case, path, error, mended) in raised.items():
        first = tfrwidget.open(path).explain(error)[0]
        found = first.code, type(first.fault).__name__, first.feature, mended
        if (
            found != (case.code, case.entry, case.feature, "No error")
            or case.line not in ("", first.snippet)
            or case.records not in (None, first.records.tolist())
        ):
            wrong.append(f"{name}: {found[1]} {first}\n{error[-500:]}\n{mended[-400:]}")
        # Cut at the top, and with its colours half lost. That one last line fits any program.
        tail = error.rpartition("\n  File ")[2].replace("\x1b", "")
        if name != "no targets" and tfrwidget.open(path).explain(tail)[0].code != first.code:
            wrong.append(f"{name}, cut: {tail}")
    assert not wrong, "\n\n".join(wrong)
