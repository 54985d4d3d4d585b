"""Times TensorFlow or TFDV, in that tool's own interpreter.

For each line `TASK PATH` of its input, it prints `seconds` and a number.
"""

import sys
import time
from importlib import import_module
from typing import Any


def feature_spec(tf: Any, first: bytes) -> dict[str, Any]:
    dtypes = {"int64_list": tf.int64, "float_list": tf.float32, "bytes_list": tf.string}
    spec = {}
    for name, feature in tf.train.Example.FromString(first).features.feature.items():
        kind = feature.WhichOneof("kind")
        count = len(getattr(feature, kind).value)
        spec[name] = tf.io.FixedLenFeature([count] if count > 1 else [], dtypes[kind])
    return spec


def best_pipeline_seconds(tf: Any, task: str, path: str) -> float:
    """The fastest of several batch sizes, with and without a large read buffer."""
    compression = "GZIP" if path.endswith(".gz") else ""
    first = next(iter(tf.data.TFRecordDataset(path, compression))).numpy()
    spec, times = feature_spec(tf, first), []
    for batch, buffer in ((1024, None), (4096, 4 << 20)):
        records = tf.data.TFRecordDataset(path, compression, buffer_size=buffer)
        batches = records.batch(batch if len(first) < 20_000 else batch // 32)
        if task == "parse":
            batches = batches.map(
                lambda serialized: tf.io.parse_example(serialized, spec),
                num_parallel_calls=tf.data.AUTOTUNE,
            ).prefetch(tf.data.AUTOTUNE)
        start = time.perf_counter()
        sum(len(batch) for batch in batches)
        times.append(time.perf_counter() - start)
    return min(times)


def jpeg_epoch_seconds(tf: Any, path: str) -> float:
    """Parsing and decode_jpeg in parallel, with no pixel handed to Python."""

    def decode(record: Any) -> Any:
        parsed = tf.io.parse_single_example(record, {"image": tf.io.FixedLenFeature([], tf.string)})
        return tf.reduce_max(tf.io.decode_jpeg(parsed["image"])[0])

    decoded = tf.data.TFRecordDataset(path).map(decode, num_parallel_calls=tf.data.AUTOTUNE)
    start = time.perf_counter()
    sum(len(batch) for batch in decoded.batch(256))
    return time.perf_counter() - start


def seconds(task: str, path: str) -> float:
    start = time.perf_counter()
    tf = import_module("tensorflow")
    if task == "import":
        return time.perf_counter() - start
    if task == "decode_jpeg":
        return jpeg_epoch_seconds(tf, path)
    if task != "tfdv":
        return best_pipeline_seconds(tf, task, path)
    tfdv = import_module("tensorflow_data_validation")
    start = time.perf_counter()
    tfdv.generate_statistics_from_tfrecord(path)
    return time.perf_counter() - start


if __name__ == "__main__":
    for line in sys.stdin:
        print("seconds", seconds(*line.strip().split(" ", 1)), flush=True)
