"""Planes as small JPEG or PNG files, and what is drawn over them."""

import io
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._protocol.cells import Overlays, PictureCell
from .._schema.feature_type import Kind
from .._schema.kinds import image, video
from .._schema.regions import annotated_step, boxes_of, keypoints_of
from .._schema.schema import Schema
from .._schema.value import Value
from .colours import Scale, Style, category_colour, choose_scale, class_colours, colourise
from .planes import Plane, keeps_aspect, plane_of, reduce_keeping_peaks
from .text import scalar

_AVERAGED = 8  # Along each side, for one pixel of a much reduced picture.
_MOST_MASKS = 100
_MOST_REGIONS = 500
_POINTS_SIDE = 40
_POINT_COLOUR = (74, 128, 217, 255)
_CLASS_NUMBERS: WeakKeyDictionary[Schema, dict[str, int]] = WeakKeyDictionary()
Region = tuple[int, int, int, int]
"""Left, top, right and bottom, in cells."""


class Tile(NamedTuple):
    pixels: Array
    is_reduced: bool


def encode(pixels: Array, *, lossy: bool) -> bytes:
    from PIL import Image

    if pixels.ndim == 3 and pixels.shape[2] == 4 and pixels[..., 3].min() == 255:
        pixels = pixels[..., :3]
    file, picture = io.BytesIO(), Image.fromarray(pixels)
    if lossy and picture.mode in ("L", "RGB"):
        picture.save(file, "JPEG", quality=88, subsampling=0)
    else:
        picture.save(file, "PNG", compress_level=2)
    return file.getvalue()


def fitted(shape: tuple[int, ...], side: int, keeps_aspect: bool = True) -> tuple[int, int]:
    if not keeps_aspect:
        return min(shape[0], side), min(shape[1], side)
    scale = min(1.0, side / max(shape[:2]))
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def tile(array: Array, padding: Array | None, scale: Scale, size: tuple[int, int]) -> Tile:
    from PIL import Image

    if size == array.shape[:2]:
        return Tile(colourise(array, scale, padding), False)
    if scale.style == Style.PLAIN:
        step = max(1, min(array.shape[0] // size[0], array.shape[1] // size[1]) // _AVERAGED)
        picture = Image.fromarray(array[step // 2 :: step, step // 2 :: step])
        picture = picture.resize(size[::-1], Image.Resampling.BOX, reducing_gap=2)
        return Tile(np.asarray(picture), True)
    centres = np.ix_(
        *(np.arange(n) * full // n for n, full in zip(size, array.shape, strict=False))
    )
    padding = None if padding is None else padding[centres]
    if scale.style == Style.CHANNELS or scale.no_data is not None or padding is not None:
        return Tile(colourise(array[centres], scale, padding), True)
    finite = (some := array[centres])[np.isfinite(some)]
    centre = float(np.median(finite)) if finite.size and scale.style == Style.RAMP else 0.0
    return Tile(colourise(reduce_keeping_peaks(array, *size, centre), scale), True)


def draft_plane(value: Value, index: list[int], side: int) -> tuple[Plane, tuple[int, int]] | None:
    """A JPEG decoded at a fraction of its size, and its true height and width."""
    if (
        value.feature_type.kind != Kind.IMAGE
        or value.feature_type.shape is not None
        or not value.items
    ):
        return None
    at = min(max(0, index[0]), len(value.items) - 1) if index else 0
    header = value.header(at)
    if not header or not header.shape or (array := image.draft(value.items[at], side)) is None:
        return None
    axes, chosen = ([len(value.items)], [at]) if value.has_many_items else ([], [])
    plane = Plane(array[..., 0] if array.shape[2] == 1 else array, None, axes, chosen)
    return plane, (header.shape[0], header.shape[1])


def thumbnail(
    value: Value, side: int, schema: Schema | None = None, masks: bool = False
) -> PictureCell:
    """With a schema, also the picture's boxes and keypoints."""
    if value.feature_type.kind == Kind.VIDEO:
        first = next(video.frames(value.items[0]), np.zeros((1, 1), np.uint8))
        plane, full = Plane(first, None, [], []), first.shape[:2]
    elif drafted := draft_plane(value, [], side):
        plane, full = drafted
    else:
        plane = plane_of(value)
        full = plane.array.shape[:2]
    is_picture = keeps_aspect(value, plane)
    array = (
        plane.array[..., 0]
        if plane.array.ndim == 3 and plane.array.shape[2] not in (3, 4)
        else plane.array
    )
    scale = choose_scale(
        array, value.feature_type.role, plane.padding if array is plane.array else None
    )
    size = fitted(array.shape, side * (2 if max(full) > 2 * min(full) else 1), is_picture)
    pixels = tile(array, plane.padding if array is plane.array else None, scale, size).pixels
    result: PictureCell = {
        "type": "picture",
        "image": encode(pixels, lossy=scale.style == Style.PLAIN and min(size) > 32),
        "aspect": full[1] / full[0] if is_picture else float(np.clip(full[1] / full[0], 1, 2.5)),
    }
    if schema:
        result = {**result, **overlays(schema, value, 0, (full[1], full[0]))}
        if masks and (layer := mask_layer(schema, value, 0, (0, 0, full[1], full[0]), full, size)):
            result["masks"] = layer
    return result


def class_colour(schema: Schema, name: str) -> str:
    """No two classes of a dataset share one. Those of its sample get theirs first, by name."""
    if schema not in _CLASS_NUMBERS:
        sampled = {
            found
            for annotations in schema.annotations.values()
            if annotations.boxes
            for record in schema.sample.records
            for found in boxes_of(schema, annotations.boxes, record, (1, 1)).names
        }
        _CLASS_NUMBERS[schema] = {found: at for at, found in enumerate(sorted(sampled))}
    numbers = _CLASS_NUMBERS[schema]
    return f"#{category_colour(numbers.setdefault(name, len(numbers)))}"


def point_thumbnail(points: Array, side: int) -> PictureCell:
    """The first two coordinates of each row, at one scale."""
    xy = points[np.isfinite(points).all(axis=1), :2].astype(np.float64) / 2
    side = max(2, min(side, _POINTS_SIDE if len(xy) > _POINTS_SIDE else _POINTS_SIDE // 2))
    pixels = np.zeros((side, side, 4), np.uint8)
    if len(xy):
        centred = xy - (xy.min(axis=0) + xy.max(axis=0)) / 2
        shares = centred / (np.ptp(xy, axis=0).max() or 1) + 0.5
        x, y = (shares.clip(0, 1) * (side - 1)).round().astype(int).T
        pixels[side - 1 - y, x] = _POINT_COLOUR
    return {"type": "picture", "image": encode(pixels, lossy=False), "aspect": 1.0}


def overlays(schema: Schema, value: Value, step: int, size: tuple[int, int]) -> Overlays:
    """`size` is the picture's width and height."""
    found: Overlays = {}
    if not (annotations := schema.annotations.get(value.key)):
        return found
    record = value.record
    if columns := annotations.boxes:
        at = annotated_step(record, value.key, columns.corners[0], step)
        corners, names = boxes_of(schema, columns, record, size, at)
        corners = np.nan_to_num(corners[:_MOST_REGIONS]).clip(-9, 9).round(4)
        found["boxes"] = [
            {"at": box, "name": scalar(name, 60), "colour": class_colour(schema, name)}
            for box, name in zip(corners.tolist(), names, strict=False)
        ]
    if annotations.keypoints:
        at = annotated_step(record, value.key, annotations.keypoints[0], step)
        found["keypoints"] = (
            keypoints_of(annotations, record, size, at)[:_MOST_REGIONS].round(4).tolist()
        )
    return found


def mask_layer(
    schema: Schema,
    value: Value,
    step: int,
    region: Region,
    full: tuple[int, int],
    size: tuple[int, int],
) -> bytes | None:
    """All the picture's masks over a region of it, as one see-through PNG of `size`."""
    annotations = schema.annotations.get(value.key)
    keys = [key for key in annotations.masks if key in value.record] if annotations else []
    if not keys:
        return None
    left, top, right, bottom = region
    ys = (top + (np.arange(size[0]) + 0.5) * (bottom - top) / size[0]) / full[0]
    xs = (left + (np.arange(size[1]) + 0.5) * (right - left) / size[1]) / full[1]
    layer = np.zeros((*size, 4), np.uint8)
    colours = [box["colour"] for box in overlays(schema, value, step, full[::-1]).get("boxes", [])]
    for key in keys:
        masks = schema.value(key, value.record)
        is_per_object = masks.is_bytes and masks.has_many_items and not masks.feature_type.timed
        for number in range(min(len(masks.items), _MOST_MASKS)) if is_per_object else [step]:
            try:
                mask = plane_of(masks, [number]).array
            except TFRecordError:
                continue  # The mask's own card says why.
            mask = mask[np.ix_((ys * mask.shape[0]).astype(int), (xs * mask.shape[1]).astype(int))]
            is_set = mask[..., :3].any(axis=2) if mask.ndim == 3 else mask > 0
            if is_per_object:
                colour = colours[number][1:] if number < len(colours) else category_colour(number)
                layer[is_set] = (*bytes.fromhex(colour), 255)
            elif mask.ndim == 3:
                layer[is_set, :3], layer[is_set, 3] = (
                    mask[is_set][:, :3] if mask.shape[2] > 2 else 255,
                    255,
                )
            else:
                layer[is_set] = class_colours(mask[is_set])
    return encode(layer, lossy=False)
