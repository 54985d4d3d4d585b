"""What a trace of tf.data must leave as it was, and the ways in which one is started."""

import json

import pytest

from tests.support.pipeline_data import write_pipeline_data

SCRIPT = """
import _thread, json, os, sys, threading, time
import keras, tensorflow as tf, tfrwidget
os.chdir(sys.argv[1])
SPEC = {"image": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}
found = {}

@tf.function
def scaled(image):
    return tf.cast(image, tf.float32) / 255

def parse(raw):
    ex = tf.io.parse_single_example(raw, SPEC)
    return scaled(tf.io.decode_jpeg(ex["image"], channels=3)), ex["label"]

def photos(name="photos"):
    return tf.data.TFRecordDataset(f"{name}.tfrecord").map(parse)

def new_model(*start):
    layers = [keras.layers.BatchNormalization(), keras.layers.Flatten(), keras.layers.Dense(4)]
    model = keras.Sequential([*start, *layers])
    model.compile("adam", "sparse_categorical_crossentropy", metrics=["accuracy"])
    return model

def values(model):
    every = [*model.variables, *model.optimizer.variables, *model.metrics_variables]
    return [each.numpy().tolist() for each in every]

model, unbuilt = new_model(keras.Input((40, 56, 3))), new_model()
model.fit(photos().batch(8), verbose=0)
counter, before, listed = tf.Variable(0), values(model), set(os.listdir())

def counting(image, label):
    counter.assign_add(1)
    return image, label

dataset = photos().cache("cache").snapshot("snapshot").map(counting).batch(8)
iterator = iter(photos())
next(iterator)
trace = tfrwidget.trace(dataset, model=model)
tfrwidget.trace(dataset, model=unbuilt)
found["harm"] = {
    "model": values(model) != before,
    "built": unbuilt.built,
    "variable": int(counter) != 0,
    "files": set(os.listdir()) != listed,
    "iterator": int(next(iterator)[1]) != 1,
    "eager": tf.config.functions_run_eagerly(),
    "hook": sys.gettrace() is not None,
}
output = trace.stages[-1].outputs[0]
found["output"] = [output.dtype, output.declared, list(output.shapes), output.range, trace.records]
found["lines"] = [[t.name, t.dtype] for line in trace.lines(0)[:3] for t in line.tensors]

try:
    model.fit(photos().batch(8), validation_data=photos("gaps").batch(8), verbose=0)
except Exception as error:
    sys.last_value = error
trace = tfrwidget.trace()
found["validation"] = [os.path.basename(trace.dataset.files[0]), trace.report[0].records.tolist()]

trace = tfrwidget.trace(photos("gaps").repeat().batch(2), limit=12)
found["limit"] = [trace.records, trace.complete, trace.report[0].records.tolist()]

trace = tfrwidget.open("gaps.tfrecord")[8:].trace(parse, batch=4)
found["function"] = [trace.report[0].records.tolist(), trace.stages[-1].records]

trace = tfrwidget.trace(photos().scan(0, lambda state, x: (state, x)).batch(2))
counts = [stage.records for stage in trace.stages]
found["opaque"] = [counts, trace.stages[2].is_opaque, trace.report.unchecked]

generated = tf.data.Dataset.from_generator(lambda: iterator, output_signature=iterator.element_spec)
try:
    tfrwidget.trace(generated)
except tfrwidget.TFRecordError as error:
    found["generator"] = [str(error), int(next(iterator)[1])]

calls = []
def slow(label):
    calls.append(threading.current_thread() is threading.main_thread())
    if calls.count(False) == 3:
        _thread.interrupt_main()
    time.sleep(0.2)
    return label
try:
    tfrwidget.trace(photos().map(lambda _, label: tf.numpy_function(slow, [label], tf.int64)))
except KeyboardInterrupt:
    made = len(calls)
    time.sleep(0.5)
    found["interrupt"] = [made < 12, len(calls) > made]
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def found(run_with_peers, tmp_path_factory):
    write_pipeline_data(folder := tmp_path_factory.mktemp("state"))
    (folder / "script.py").write_text(SCRIPT)
    source = "import runpy, sys; runpy.run_path(sys.argv[1] + '/script.py', run_name='__main__')"
    return json.loads(run_with_peers(source, folder).splitlines()[-1])


def test_nothing_of_the_users_is_changed(found):
    assert [name for name, is_changed in found["harm"].items() if is_changed] == []


def test_an_output_has_its_declared_and_real_shapes(found):
    assert found["output"] == ["float32", [None, None, None, 3], [[8, 40, 56, 3]], [0, 1], 24]


def test_the_lines_of_a_tf_function_are_seen(found):
    assert sorted(found["lines"][:2]) == [["ex['image']", "string"], ["ex['label']", "int64"]]
    assert found["lines"][2] == ["return", "float32"]


def test_the_last_error_leads_to_the_validation_data(found):
    assert found["validation"] == ["gaps.tfrecord", [9, 13]]


def test_a_limit_counts_records(found):
    assert found["limit"] == [12, False, [9]]


def test_a_function_is_traced_over_a_subset(found):
    assert found["function"] == [[1, 5], 14]


def test_a_stage_that_cannot_be_seen_into_is_named(found):
    assert found["opaque"] == [[24, 24, None, None], True, ["scan() and all after it"]]


def test_a_generator_is_refused_and_not_advanced(found):
    assert "generator" in found["generator"][0]
    assert found["generator"][1] == 2


def test_an_interrupt_ends_the_pass(found):
    assert found["interrupt"] == [True, False]
