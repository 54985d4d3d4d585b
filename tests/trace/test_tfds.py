"""The pipeline that TensorFlow Datasets builds, followed back to its files."""

import json

SCRIPT = """
import json, sys
import tensorflow as tf, tensorflow_datasets as tfds, tfrwidget
tfds.core.utils.gcs_utils._is_gcs_disabled = True
features = {"x": tfds.features.Tensor(shape=(2,), dtype=tf.float32), "y": tf.int64}
features, folder = tfds.features.FeaturesDict(features), sys.argv[1] + "/sample/1.0.0"
records = (features.serialize_example({"x": [n, 1], "y": n}) for n in range(12))
tfrwidget.write(folder + "/sample-train.tfrecord@3", records)
names = {"dataset_name": "sample", "split": "train", "filetype_suffix": "tfrecord"}
template = tfds.core.ShardedFileTemplate(folder, **names)
split = tfds.core.SplitInfo("train", [4, 4, 4], 0, filename_template=template)
tfds.folder_dataset.write_metadata(data_dir=folder, features=features, split_infos=[split])

def halved(x, y):
    return x / tf.cast(y % 5, tf.float32), y

builder = tfds.builder_from_directory(folder)
dataset = builder.as_dataset(split="train[2:]", shuffle_files=True)
trace = tfrwidget.trace(dataset.map(lambda row: halved(row["x"], row["y"])).batch(2))
first = trace.report[0]
print(json.dumps([first.code, first.feature, first.records.tolist(), trace.stages[-1].records]))
"""


def test_a_slice_of_a_split_keeps_its_record_numbers(run_with_peers, tmp_path):
    (script := tmp_path / "script.py").write_text(SCRIPT)
    source = f"import runpy; runpy.run_path({str(script)!r})"
    printed = run_with_peers(source, tmp_path)
    assert json.loads(printed.splitlines()[-1]) == ["not-finite", "x", [5, 10], 10]
