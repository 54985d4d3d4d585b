"""Which columns hold boxes, and which other lists have values for each box."""

from collections.abc import Iterator

import numpy as np

from .._base.arrays import Array
from .._protos.parsed import Key, Parsed
from .._schema.conventions.labels import is_class_id_name
from .._schema.conventions.objects import BoxColumns, find_boxes, is_box_name, object_prefix
from .._schema.feature_type import Role
from .._schema.sample import parent
from .._schema.schema import Schema

ABSENT = -1


def box_columns(schema: Schema) -> list[BoxColumns]:
    """Without a picture or a telling name, x1, y1, x2 and y2 could be anything."""
    types = {key: schema.reading(key) for key in schema.sample.columns}
    has_picture = any(feature_type.role == Role.PICTURE for feature_type in types.values())
    return [
        boxes
        for boxes in find_boxes(schema.sample, types)
        if is_box_name(name := boxes.corners[0].name)
        or types[boxes.corners[0]].role == Role.BOXES
        or (has_picture and "min" in name.lower())
    ]


def _length(record: Parsed, key: Key, by_steps: bool) -> int:
    if key not in record:
        return ABSENT
    steps = record.steps(key)
    return len(steps) if by_steps else sum(len(values) for values in steps if values is not None)


def sampled_lengths(schema: Schema, key: Key, by_steps: bool = False) -> Array:
    """The number of values, or of steps, in each sampled record."""
    return np.array([_length(record, key, by_steps) for record in schema.sample.records])


def box_lists(schema: Schema, boxes: BoxColumns) -> Iterator[Key]:
    """The lists with a value a box. A class of the whole picture is none, though most have one."""
    first = boxes.corners[0]
    counts = sampled_lengths(schema, first) * len(boxes.corners) // 4
    has_boxes, name = counts > 0, first.name
    family = object_prefix(name) or parent(name)
    for key, column in schema.sample.columns.items():
        if key in boxes.corners or key.is_list != first.is_list or not column.longest:
            continue
        is_relative = bool(family) and key.name.startswith(family)
        is_class = key in (boxes.label, boxes.text) or is_class_id_name(key.name)
        if not (is_relative or is_class) or not (object_prefix(key.name) or column.longest > 1):
            continue
        agreed = np.count_nonzero(has_boxes & (sampled_lengths(schema, key) == counts))
        if 2 * agreed > np.count_nonzero(has_boxes) or (is_relative and is_class and agreed):
            yield key


def values_a_box(schema: Schema, boxes: BoxColumns) -> dict[Key, int]:
    """Every list that has a part for each box, with the size of that part.

    The size is 0 for a list of the objects that cannot be divided among them, such as polygons.
    """
    first = boxes.corners[0]
    counts = sampled_lengths(schema, first) * len(boxes.corners) // 4
    sizes = dict.fromkeys(box_lists(schema, boxes), 1)
    group, has_boxes = object_prefix(first.name), counts > 0
    for key, column in schema.sample.columns.items():
        if key in sizes or key.is_list != first.is_list:
            continue
        lengths = sampled_lengths(schema, key)
        both = has_boxes & (lengths > 0)
        ratio = float(np.median(lengths[both] / counts[both])) if both.any() else 1.0
        fits = ratio.is_integer() and 10 * (lengths == ratio * counts)[both].sum() >= 9 * both.sum()
        if group and object_prefix(key.name) == group:
            is_single = column.longest == 1 and not (fits and (counts[both] == 1).all())
            sizes |= {} if is_single else {key: int(ratio) if fits else 0}
        elif fits and len(set(counts[both].tolist())) > 1 and column.longest > 1:
            sizes[key] = int(ratio)
    return sizes | dict.fromkeys(boxes.corners, 4 // len(boxes.corners))


def picture_of(schema: Schema, boxes: BoxColumns) -> Key | None:
    """The picture that these boxes are drawn on."""
    return next((key for key, drawn in schema.annotations.items() if drawn.boxes == boxes), None)


def is_padding(corners: Array) -> Array:
    """Which rows of corners only fill a list up."""
    return np.asarray((corners == 0).all(axis=1) | (corners == -1).all(axis=1))


def is_far_outside(corners: Array, extent: Array) -> Array:
    """Which rows of pixels reach so far that they must be those of a picture of another size."""
    return np.asarray((corners > 2 * extent).any(axis=1))
