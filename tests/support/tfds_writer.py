"""Has TFDS write datasets, and prints the values that it was given. It runs among the peers."""

import io
import json
import sys
import wave
from pathlib import Path

import numpy as np
import tensorflow_datasets as tfds
from tensorflow_datasets.core import naming
from tensorflow_datasets.core.utils import gcs_utils

gcs_utils._is_gcs_disabled = True  # noqa: SLF001
F = tfds.features
TEMPLATES = {
    "plain": naming.DEFAULT_FILENAME_TEMPLATE,
    "by-split": "{SPLIT}/{DATASET}.{FILEFORMAT}-{SHARD_X_OF_Y}",
    "by-index": "{SPLIT}/{SHARD_INDEX}",
}
SPLITS = {"train": range(6), "holdout": range(6, 9)}
FEATURES = F.FeaturesDict(
    {
        "id": np.int64,
        "image": F.Image(shape=(None, None, 3)),
        "deep": F.Image(shape=(4, 4, 3), dtype=np.uint16),
        "bbox": F.BBoxFeature(),
        "text": F.Text(),
        "label": F.ClassLabel(names=["day", "night"]),
        "objects": F.Sequence({"bbox": F.BBoxFeature(), "label": F.ClassLabel(names=["a", "b"])}),
        "zlib_sound": F.Audio(file_format="wav", sample_rate=8000, encoding="zlib"),
        "stereo": F.Audio(file_format="wav", shape=(None, 2), dtype=np.int16, encoding="bytes"),
        "grid": F.Tensor(shape=(None, None), dtype=np.int16, encoding="zlib"),
        "grids": F.Sequence(F.Tensor(shape=(None, None), dtype=np.float32, encoding="zlib")),
        "cubes": F.Sequence(F.Tensor(shape=(None, 2, None), dtype=np.uint8, encoding="bytes")),
        "nested": F.Sequence(
            F.Sequence(F.Tensor(shape=(None, None), dtype=np.int32, encoding="zlib"))
        ),
        "rows": F.Sequence(F.Tensor(shape=(None,), dtype=np.int32), length=2),
        "maybe": F.Tensor(shape=(2,), dtype=np.float32, optional=True),
        "maybe_text": F.Scalar(dtype=np.str_, optional=True),
        "pair": F.Translation(languages=["de", "en"]),
        "many": F.TranslationVariableLanguages(languages=["de", "en"]),
    }
)


def as_wav(samples):
    with wave.open(file := io.BytesIO(), "wb") as sound:
        sound.setparams((samples.size // len(samples), 2, 8000, 0, "NONE", ""))
        sound.writeframes(samples.astype("<i2").tobytes())
    file.seek(0)
    return file


def values(n):
    rng = np.random.default_rng(n)

    def numbers(dtype, *shape):
        return rng.integers(1, 250, shape).astype(dtype)

    return {
        "id": n,
        "image": numbers("u1", 24, 32, 3),
        "deep": numbers("u2", 4, 4, 3) * 251,
        "text": f"picture {n}",
        "label": n % 2,
        "zlib_sound": numbers("i8", 50 + n) - 125,
        "stereo": numbers("i2", 40 + n, 2) - 125,
        "grid": numbers("i2", 2 + n, 3),
        "grids": [numbers("f4", 2 + item, 3 + n) for item in range(n % 4)],
        "cubes": [numbers("u1", 1 + n, 2, 3) for _ in range(2)],
        "nested": [[numbers("i4", 2, 1 + item) for item in range(row)] for row in (1, 2)],
        "rows": numbers("i4", 2, 1 + n),
        "maybe": None if n == 3 else numbers("f4", 2),
        "maybe_text": None if n == 4 else f"note {n}",
    }


def example(n):
    plain = values(n)
    return plain | {
        "zlib_sound": as_wav(plain["zlib_sound"]),
        "stereo": as_wav(plain["stereo"]),
        "bbox": F.BBox(0.0, 0.0, 1.0, 0.9 + n / 100),
        "objects": [{"bbox": F.BBox(0.1, 0.2, 0.5, 0.6 + n / 100), "label": "ab"[n % 3 == 0]}],
        "pair": {"de": f"Hund {n}", "en": f"dog {n}"},
        "many": {"en": f"cat {n}"},
    }


def write(folder, template):
    """With TFDS's own serializer, writer, file names and metadata."""
    names = naming.ShardedFileTemplate(
        data_dir=folder, template=template, dataset_name="sample", filetype_suffix="tfrecord"
    )
    adapter = tfds.core.file_adapters.TfRecordFileAdapter
    splits = []
    for split, numbers in SPLITS.items():
        named = names.replace(split=split)
        path = named.sharded_filepath(shard_index=0, num_shards=1)
        path.parent.mkdir(parents=True, exist_ok=True)
        adapter.write_examples(path, ((n, FEATURES.serialize_example(example(n))) for n in numbers))
        splits.append(tfds.core.SplitInfo(split, [len(numbers)], 0, filename_template=named))
    identity = tfds.core.DatasetIdentity(
        "sample", tfds.core.Version("1.0.0"), str(folder), "sample"
    )
    info = tfds.core.DatasetInfo(builder=identity, features=FEATURES)
    info.set_file_format("tfrecord")
    info.set_splits(tfds.core.SplitDict(splits))
    info.write_to_directory(folder)


def described(value):
    if isinstance(value, list):
        return list(map(described, value))
    is_array = isinstance(value, np.ndarray)
    return {"dtype": value.dtype.name, "values": value.tolist()} if is_array else value


def main():
    for name, template in TEMPLATES.items():
        write(Path(sys.argv[1], name, "1.0.0"), template)
    written = [values(n) for numbers in SPLITS.values() for n in numbers]
    print(json.dumps([{k: described(v) for k, v in each.items()} for each in written]))


main()
