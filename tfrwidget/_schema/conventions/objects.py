"""Detection and segmentation: boxes, classes, masks and keypoints, and the picture they are of."""

import re
from dataclasses import dataclass, replace

import numpy as np

from ..._base.errors import TFRecordError
from ..._protos.parsed import Key, StoredKind
from ..feature_type import REST, FeatureType, Format, Kind, Role
from ..sample import Column, Sample, closeness, parent, words
from ..sidecars import Sidecars
from ..value import Value
from .labels import is_label_name

CORNERS = ("xmin", "ymin", "xmax", "ymax")
"""In the order of `BoxColumns.corners` and of `regions.box_corners`."""

_BOX_WORDS = ("bbox", "bboxes", "box", "boxes")
_CLASS_WORDS = ("label", "labels", "class", "classes", "category", "text", "name", "names")
_NOT_CLASS_WORDS = {"file", "caption", "captions", "path", "url"}
_OBJECT_NAMES = ("name", "names")
_OBJECT_FOLDER = re.compile(r"(.*?(?<![a-z])objects?)/")
_X_MIN = re.compile(r"(?i)(.*?)(x_?min|x1|left)(s?)")
_MASK_WORDS = ("mask", "masks", "segmentation", "seg", "annotation", "label", "labels", "gt")
_MAIN_PICTURE_WORDS = {"image", "images", "img", "rgb", "photo", "frame", "frames"}
_SIDE_PICTURE_WORDS = {"depth", "disparity", "normals", "flow", "thumbnail"}
_MOST_MASK_CLASSES = 64


@dataclass(frozen=True)
class BoxColumns:
    """The columns that hold one set of boxes, and their classes as ids and as names."""

    corners: tuple[Key, ...]
    """Four lists, or one of four values a box."""
    order: str
    in_pixels: bool
    label: Key | None
    text: Key | None
    is_of_picture: bool = False
    """Whether it is one box for the whole picture, beside other boxes for its objects."""

    @property
    def keys(self) -> tuple[Key, ...]:
        """The corners and the classes."""
        return (*self.corners, *filter(None, (self.label, self.text)))


@dataclass(frozen=True)
class Annotations:
    """The columns that are drawn over one picture column."""

    boxes: BoxColumns | None = None
    masks: tuple[Key, ...] = ()
    keypoints: tuple[Key, Key] | None = None
    keypoint_visibility: Key | None = None


def object_prefix(name: str) -> str:
    """`image/object` for `image/object/area`; empty if the name is under no such group."""
    match = _OBJECT_FOLDER.match(name)
    return match[1] if match else ""


def is_object_name(name: str) -> bool:
    """Whether a name is of a list with a value for each object, as in the Object Detection API."""
    return bool(object_prefix(name))


def is_box_name(name: str) -> bool:
    """Whether a name speaks of boxes or objects."""
    return not {*_BOX_WORDS, "object", "objects"}.isdisjoint(words(name))


def is_always_relative(name: str) -> bool:
    """Whether a corner has the Object Detection API's name, which prescribes fractions."""
    return "object/bbox/" in name


def corner_position(name: str) -> int | None:
    """The place in CORNERS of the corner that a name speaks of."""
    return next((at for at, corner in enumerate(CORNERS) if corner in name), None)


def _other_corners(word: str) -> list[str]:
    if word.lower() == "left":
        return ["top", "right", "bottom"]
    high = word.replace("in", "ax").replace("IN", "AX").replace("1", "2")
    to_y = str.maketrans("xX", "yY")
    return [word[0].translate(to_y) + word[1:], high, high[0].translate(to_y) + high[1:]]


def find_boxes(sample: Sample, readings: dict[Key, FeatureType]) -> list[BoxColumns]:
    """Every set of boxes. Lists come before a picture's one box, and `bbox` before `head_bbox`."""
    ranked = []
    for key, column in sample.columns.items():
        if not (corners := _corner_columns(sample, key, readings[key])):
            continue
        order = readings[key].format if len(corners) == 1 else Format.XYXY
        peaks = [array.max() for array in sample.columns[corners[-1]].arrays]
        in_pixels = 2 * sum(peak > 2 for peak in peaks) > len(peaks)
        label, text = _class_columns(sample, readings, column, 4 // len(corners))
        is_sequence = readings[key].is_settled and REST in (readings[key].shape or ())
        is_list = is_sequence or column.longest * len(corners) > 4
        rank = (is_list, is_object_name(key.name), bool(label or text), -len(words(key.name)))
        ranked.append((rank, BoxColumns(corners, order, bool(in_pixels), label, text)))
    ranked.sort(key=lambda pair: pair[0], reverse=True)
    has_objects = any(is_list or is_named for (is_list, is_named, *_), _ in ranked)
    return [
        replace(boxes, label=None, text=None, is_of_picture=True)
        if has_objects and not (is_list or is_named)
        else boxes
        for (is_list, is_named, *_), boxes in ranked
    ]


def _corner_columns(sample: Sample, key: Key, feature_type: FeatureType) -> tuple[Key, ...]:
    """The columns of the boxes that start with this one; none if it starts no boxes."""
    if not (match := _X_MIN.fullmatch(key.name)):
        return (key,) if feature_type.role == Role.BOXES else ()
    names = [match[1] + word + match[3] for word in _other_corners(match[2])]
    corners = (key, *(Key(name, key.is_list) for name in names))
    columns = [sample.columns.get(corner) for corner in corners]
    return corners if all(c and c.stored != StoredKind.BYTES for c in columns) else ()


def _class_columns(
    sample: Sample, readings: dict[Key, FeatureType], box: Column, values_a_box: int
) -> tuple[Key | None, Key | None]:
    """The columns with each box's class id and class name.

    Where each picture has one box, any single value fits by count. So the boxes' own group goes
    first, and a column outside it must be named like a label, or fit several boxes in a record.
    """
    fitting = {
        column.key: most
        for column in sample.nearest(box.key.name, *_CLASS_WORDS)
        if column.key.is_list == box.key.is_list
        and column.stored in (StoredKind.INT, StoredKind.BYTES)
        and not column.words & _NOT_CLASS_WORDS
        and (most := _most_boxes_matched(column, box, values_a_box)) is not None
    }
    group = _group_of(box.key.name, readings)
    keys = [key for key in fitting if group and key.name.startswith(group)] or [
        key
        for key, most in fitting.items()
        if most > 1 or is_label_name(key.name) or key.name.lower() in _OBJECT_NAMES
    ]
    label, text = (
        next((key for key in keys if sample.columns[key].stored == stored), None)
        for stored in (StoredKind.INT, StoredKind.BYTES)
    )
    return label, text


def _most_boxes_matched(column: Column, box: Column, values_a_box: int) -> int | None:
    """The most boxes in a record where the column has a value for each. None if that is rare."""
    matched = [
        len(values) // values_a_box
        for values, record in box.features
        if column.key in record
        and any(
            v is not None and len(v) * values_a_box == len(values) for v in record.steps(column.key)
        )
    ]
    if 2 * len(matched) <= len(box.features) or any(len(i) >= 200 for i, _ in column.items):
        return None
    is_of_picture = column.lengths == {1} and box.longest > values_a_box
    return None if is_of_picture and not is_object_name(column.key.name) else max(matched)


def _group_of(name: str, readings: dict[Key, FeatureType]) -> str:
    """`faces/` for `faces/bbox/xmin`. Empty if the boxes lie beside the picture itself."""
    if prefix := object_prefix(name):
        return f"{prefix}/"
    group = re.sub(rf"(?:{'|'.join(_BOX_WORDS)})/$", "", parent(name))
    pictures = (key for key, each in readings.items() if each.role == Role.PICTURE)
    return "" if any(key.name.startswith(group) for key in pictures) else group


def mark_objects(sample: Sample, readings: dict[Key, FeatureType], sidecars: Sidecars) -> None:
    """Values that come one an object keep that axis, even if each sampled record has one object."""
    for column in sample.named(*_BOX_WORDS):
        if _holds_relative_boxes(column) and not readings[column.key].is_settled:
            readings[column.key] = replace(
                readings[column.key], shape=(REST, 4), role=Role.BOXES, format=Format.YXYX
            )
    found = [boxes for boxes in find_boxes(sample, readings) if not boxes.is_of_picture]
    per_object = {key for boxes in found for key in boxes.keys}
    for label in (boxes.label for boxes in found if boxes.label):
        if not readings[label].names:
            readings[label] = replace(readings[label], role=Role.CLASS, names=sidecars.label_map)
    for key, reading in readings.items():
        is_per_object = key in per_object or is_object_name(key.name)
        if is_per_object and not reading.is_settled and reading.role != Role.BOXES:
            if reading.kind != Kind.NUMBERS:
                readings[key] = replace(reading, lead=(REST,))
            elif reading.shape == () or key in per_object:
                readings[key] = replace(reading, shape=(REST,))
    names_objects = any(boxes.label or boxes.text for boxes in found)
    for column in sample.named("label"):
        name, reading = column.key.name, readings[column.key]
        # The Object Detection API gives a whole picture's classes the ids of its objects.
        is_covered = not names_objects or is_object_name(name) or name == "image/class/label"
        is_ids = column.stored == StoredKind.INT and reading.is_flat and not reading.role
        if is_covered and is_ids and is_label_name(name) and sidecars.label_map:
            readings[column.key] = replace(reading, role=Role.CLASS, names=sidecars.label_map)


def _holds_relative_boxes(column: Column) -> bool:
    if column.stored != StoredKind.FLOAT or not column.items or any(n % 4 for n in column.lengths):
        return False
    boxes = np.concatenate(column.arrays).reshape(-1, 4)
    is_box = (boxes[:, :2] <= boxes[:, 2:]) & (boxes[:, :2] > -0.1) & (boxes[:, 2:] < 1.1)
    return bool(is_box.all(axis=1).mean() > 0.9)


def mark_masks(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    """A picture that is named like a mask and has few distinct values."""
    for column in sample.named(*_MASK_WORDS):
        reading = readings[column.key]
        if reading.role != Role.PICTURE or reading.format == Format.JPEG or not column.items:
            continue
        value = Value(column.key, reading, column.items[0][1])
        try:
            pixels = value.item(0) if value.is_bytes else np.asarray(value.decoded)
        except (TFRecordError, ValueError):
            continue
        some = pixels.ravel()[:: max(1, pixels.size // 20_000) | 1]
        if len(np.unique(some)) <= _MOST_MASK_CLASSES and (some == np.round(some)).all():
            readings[column.key] = replace(reading, role=Role.MASK)


def find_annotations(sample: Sample, readings: dict[Key, FeatureType]) -> dict[Key, Annotations]:
    """For each picture column, the boxes, masks and keypoints whose names are nearest to its."""
    pictures = sorted(key for key, reading in readings.items() if reading.role == Role.PICTURE)
    found: dict[Key, Annotations] = {}
    if not pictures:
        return found

    def attach(key: Key) -> tuple[Key, Annotations]:
        def rank(picture: Key) -> tuple[int, ...]:
            shared, extra = closeness(key.name, picture.name)
            named = set(words(picture.name))
            return (
                picture.is_list == key.is_list,
                shared,
                not named & _SIDE_PICTURE_WORDS,
                readings[picture].kind == Kind.IMAGE,
                bool(named & _MAIN_PICTURE_WORDS),
                extra,
            )

        picture = max(pictures, key=rank)
        return picture, found.get(picture, Annotations())

    for boxes in find_boxes(sample, readings):
        picture, so_far = attach(boxes.corners[0])
        found[picture] = replace(so_far, boxes=so_far.boxes or boxes)
    for key in (key for key, reading in readings.items() if reading.role == Role.MASK):
        picture, so_far = attach(key)
        found[picture] = replace(so_far, masks=(*so_far.masks, key))
    for column in sample.named("keypoint", "keypoints", "landmark", "landmarks"):
        x = column.key
        y = x._replace(name=x.name[:-1] + "y")
        if column.is_numeric and x.name.endswith(("/x", "_x")) and y in readings:
            picture, so_far = attach(x)
            visibility = x._replace(name=parent(x.name) + "visibility")
            found[picture] = replace(so_far, keypoints=(x, y), keypoint_visibility=visibility)
    return found
