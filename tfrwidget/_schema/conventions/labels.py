"""Labels: the names that they go by, and one-hot rows."""

from dataclasses import replace

import numpy as np

from ..._protos.parsed import Key
from ..feature_type import FeatureType, Format, Kind, Role
from ..sample import Sample, words

LABEL_WORDS = ("label", "labels", "class", "classes", "category", "target", "species", "y")
_NOT_LABEL_WORDS = {"weight", "weights", "count", "num", "mask", "length", "len", "shape", "score"}
_ONE_HOT_WORDS = {"hot", "onehot", "targets"}


def is_label_name(name: str) -> bool:
    """Whether a name says that the feature is a label: `class/label` does, `label_weight` not."""
    named = set(words(name))
    return bool(named.intersection(LABEL_WORDS)) and not named & _NOT_LABEL_WORDS


def is_class_id_name(name: str) -> bool:
    """Whether a name is surely that of class ids, as `image/object/class/label` is."""
    return {"class", "label"} <= set(words(name))


def is_label(key: Key, feature_type: FeatureType) -> bool:
    """Whether a column holds classes, by its role or by its name."""
    return feature_type.role in (Role.CLASS, Role.ONE_HOT) or is_label_name(key.name)


def mark_one_hot(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    """Gives the one-hot role to vectors that hold a single 1 among zeros."""
    for key, column in sample.columns.items():
        reading = readings[key]
        is_vector = reading.kind in (Kind.NUMBERS, Kind.RAW) and len(reading.shape or ()) == 1
        if not is_vector or reading.role or reading.timed or not column.items:
            continue
        arrays = [
            item if column.is_numeric else np.frombuffer(item, np.uint8) for item in column.arrays
        ]
        if len({len(array) for array in arrays}) > 1 or not 2 <= len(arrays[0]) <= 200_000:
            continue
        rows = np.stack(arrays)
        if reading.kind == Kind.RAW:
            if reading.format == Format.ZLIB or reading.dtype == "bfloat16":
                continue
            rows = (
                rows.view(reading.dtype)
                if not rows.shape[1] % np.dtype(reading.dtype).itemsize
                else rows
            )
        if ((rows != 0).sum(axis=1) == 1).all() and ((rows == 1).sum(axis=1) == 1).all():
            moves = len(set(rows.argmax(axis=1).tolist())) > 1 and len(rows) > 3
            if moves or is_label_name(key.name) or column.words & _ONE_HOT_WORDS:
                readings[key] = replace(reading, role=Role.ONE_HOT)
