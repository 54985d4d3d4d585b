"""The boxes and keypoints of one picture in one record, in fractions of its size."""

from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._protos.parsed import Key, Parsed
from .conventions.objects import Annotations, BoxColumns, is_object_name
from .feature_type import Format
from .sample import parent
from .schema import Schema
from .value import Value


class Boxes(NamedTuple):
    """The boxes on one picture, and the class name of each."""

    corners: Array
    """One row a box: left, top, right, bottom."""
    names: list[str]


def stored(record: Parsed, key: Key | None, step: int) -> Array:
    """A column's values as stored, at one step if it is a feature list; empty if it has none."""
    steps = record.steps(key) if key and key in record else []
    at = step if key and key.is_list else 0
    values = steps[at] if 0 <= at < len(steps) else None
    return np.empty(0) if values is None else values


def _numbers(record: Parsed, key: Key | None, step: int) -> Array:
    values = stored(record, key, step)
    return np.empty(0) if values.dtype == object else values.astype(float)


def is_per_object(schema: Schema, value: Value) -> bool:
    """Whether this is a list with a value for each box of a picture."""
    for annotations in schema.annotations.values():
        if (boxes := annotations.boxes) and not value.key.is_list:
            if value.key in boxes.keys:
                return True
            first = value.record.features.get(boxes.corners[0].name)
            count = -1 if first is None else len(first) * len(boxes.corners) // 4
            if is_object_name(value.key.name) and value.shape == (count,):
                return True
    return False


def annotated_step(record: Parsed, picture: Key, annotation: Key, step: int) -> int:
    """MediaPipe annotates only some frames, and says which by timestamps. -1 if not this one."""
    frames = record.feature_lists.get(parent(picture.name) + "timestamp")
    marked = record.feature_lists.get(annotation.name.partition("/")[0] + "/timestamp")
    if not frames or not marked or frames is marked or step >= len(frames):
        return step
    times = [None if time is None else time.tolist() for time in (frames[step], *marked)]
    return times.index(times[0], 1) - 1 if times[0] in times[1:] else -1


def box_corners(columns: BoxColumns, record: Parsed, step: int = 0) -> Array:
    """Left, top, right and bottom, in the units in which they are stored."""
    lists = [_numbers(record, key, step) for key in columns.corners]
    count = min(map(len, lists)) * len(lists) // 4
    if len(lists) == 4:
        return np.stack([values[:count] for values in lists], axis=1)
    corners = lists[0][: 4 * count].reshape(-1, 4)
    if columns.order == Format.XYWH:
        return np.hstack([corners[:, :2], corners[:, :2] + corners[:, 2:]])
    return corners[:, [1, 0, 3, 2]] if columns.order == Format.YXYX else corners


def boxes_of(
    schema: Schema, columns: BoxColumns, record: Parsed, size: tuple[int, int], step: int = 0
) -> Boxes:
    """`size` is the picture's width and height."""
    corners = box_corners(columns, record, step)
    if columns.in_pixels:
        corners = corners / np.array([*size, *size])
    texts, labels = stored(record, columns.text, step), stored(record, columns.label, step)
    vocabulary = schema.reading(columns.label).names if columns.label else None
    names = []
    for index in range(len(corners)):
        if index < len(texts) and texts.dtype == object:
            names.append(texts[index].decode(errors="backslashreplace"))
        elif index < len(labels) and labels.dtype == np.int64:
            label = int(labels[index])
            names.append((vocabulary and vocabulary.name(label)) or str(label))
        else:
            names.append("")
    return Boxes(corners, names)


def keypoints_of(
    annotations: Annotations, record: Parsed, size: tuple[int, int], step: int = 0
) -> Array:
    """The x and y of each visible keypoint. `size` is the picture's width and height."""
    x, y = (_numbers(record, key, step) for key in annotations.keypoints or (None, None))
    points = np.stack([x[: len(y)], y[: len(x)]], axis=1)
    visibility = _numbers(record, annotations.keypoint_visibility, step)
    if len(visibility) == len(points):
        points = points[visibility > 0]
    points = points[np.isfinite(points).all(axis=1)]
    return np.asarray(points / size if len(points) and points.max() > 2 else points)
