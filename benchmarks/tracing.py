"""A full trace of 10,000 JPEGs beside one epoch of the same pipeline. It needs TensorFlow."""

import resource
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

import tfrwidget
from tfrwidget._api.tracing import start_trace
from tfrwidget._trace.capture import of_dataset

from .workloads import workload

_PEERS = Path(__file__).parent.parent / ".venv-peers/bin/python"


def _pipeline(paths: list[str]) -> Any:
    tf = import_module("tensorflow")
    spec = {
        "image": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
    }

    def parse(raw: Any) -> Any:
        example = tf.io.parse_single_example(raw, spec)
        image = tf.image.resize(tf.io.decode_jpeg(example["image"], channels=3), (224, 224))
        return tf.image.random_flip_left_right(image) / 255, tf.one_hot(example["label"], 100)

    records = tf.data.TFRecordDataset(paths).shuffle(100)
    return records.map(parse, tf.data.AUTOTUNE).batch(32).prefetch(tf.data.AUTOTUNE)


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000


def measure(path: str) -> None:
    dataset = _pipeline([path])
    start = time.perf_counter()
    _, tracer = start_trace(of_dataset(dataset), None)
    while not any(seen.elements for seen in list(tracer.context.statistics.values())[-1:]):
        tracer.step()
    print(f"first shapes of every stage: {time.perf_counter() - start:.2f} s (goal 2)")
    tracer.stop()

    tfrwidget.trace(dataset, limit=1000)
    peak, start = _peak_megabytes(), time.perf_counter()
    trace = tfrwidget.trace(dataset)
    tracing, growth = time.perf_counter() - start, _peak_megabytes() - peak

    start = time.perf_counter()
    for _ in dataset:
        pass
    epoch = time.perf_counter() - start
    print(f"trace of {trace.records:,} JPEGs: {tracing:.1f} s, epoch: {epoch:.1f} s")
    print(f"trace over epoch: {tracing / epoch:.2f} (goal 2)")
    print(f"growth of peak memory from 1,000 records to all: {growth:.0f} MB")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(sys.argv[1])
    else:
        command = [str(_PEERS), "-m", "benchmarks.tracing", str(workload("jpegs"))]
        subprocess.run(command, check=True)
