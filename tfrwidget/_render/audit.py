"""The Objects tab: a table of classes, charts of the boxes' sizes, and a crop around one box."""

from collections.abc import Callable

import numpy as np

from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._base.phrases import when
from .._protocol.cells import PictureCell
from .._protocol.statistics import Chart, ChartBar, ObjectClass, TitledChart
from .._schema.conventions.objects import BoxColumns
from .._schema.feature_type import Role
from .._schema.regions import annotated_step, boxes_of
from .._schema.schema import Schema
from .._schema.value import Value
from .._stats.audit import ASPECT_EDGES, SIDE_EDGES, SMALL, ClassCounts, ClassRow
from .._stats.binning import trimmed
from .colours import Style, choose_scale
from .pictures import class_colour, encode, fitted, tile
from .planes import plane_of
from .text import percent, scalar

_CROP_SIDE = 160
_MARGIN = 0.12
_SMALLEST_CROP = 16


def class_row(schema: Schema, row: ClassRow) -> ObjectClass:
    tally, size = row.tally, row.tally.mean_size
    return {
        "number": row.number,
        "id": "" if row.id is None else str(row.id),
        "name": scalar(row.name, 80),
        "listedAs": scalar(row.listed_as, 80) if row.listed_as not in (None, row.name) else "",
        "colour": class_colour(schema, row.name),
        "boxes": tally.boxes,
        "images": tally.images,
        "small": percent(tally.small, tally.measured) if tally.measured else "",
        "size": f"{size[0]:,.0f}×{size[1]:,.0f}" if size else "",
    }


def _chart(counts: Array, edges: Array, name: Callable[[float], str]) -> Chart | None:
    counts, edges = trimmed(counts, edges)
    names = list(map(name, edges))
    bars: list[ChartBar] = [
        {"count": count, "label": f"{names[at]} to {names[at + 1]}", "from": str(at)}
        for at, count in enumerate(counts.tolist())
    ]
    return {"subject": "", "bars": bars, "ends": (names[0], names[-1])} if bars else None


def _aspect(ratio: float) -> str:
    return f"{ratio:.1f}:1" if ratio >= 1 else f"1:{1 / ratio:.1f}"


def box_charts(tally: ClassCounts) -> list[TitledChart]:
    small = f"{tally.small:,} of {tally.boxes:,} are under {SMALL}×{SMALL} in area"
    unmeasured = tally.boxes - tally.measured
    charts: list[TitledChart] = []
    if sizes := _chart(tally.sides, SIDE_EDGES, lambda side: f"{side:,.0f} px"):
        note = small + when(unmeasured, f"; {unmeasured:,} without a size")
        charts.append({"title": "Size (√area)", "chart": sizes, "note": note})
    if aspects := _chart(tally.aspects, ASPECT_EDGES, _aspect):
        charts.append({"title": "Width to height", "chart": aspects})
    return charts


def crop(schema: Schema, value: Value, columns: BoxColumns, frame: int, box: int) -> PictureCell:
    """A square around the box, as far as the picture reaches, as a picture cell."""
    if value.is_bytes and not value.items:
        raise TFRecordError("the record has no picture")
    pixels = plane_of(value, [frame]).array
    if pixels.ndim == 3 and pixels.shape[2] not in (3, 4):
        pixels = pixels[..., 0]
    size = np.array(pixels.shape[1::-1])
    step = annotated_step(value.record, value.key, columns.corners[0], frame)
    corners, names = boxes_of(schema, columns, value.record, (size[0], size[1]), step)
    if not np.isfinite(corners[box]).all():
        raise TFRecordError("a corner is not a number")
    ends = np.sort(corners[box].reshape(2, 2) * size, axis=0)
    reach = max(_SMALLEST_CROP / 2, (0.5 + _MARGIN) * np.ptp(ends, axis=0).max())
    low = np.floor(ends.mean(axis=0) - reach).clip(0, size).astype(int)
    high = np.ceil(ends.mean(axis=0) + reach).clip(0, size).astype(int)
    if not (part := pixels[low[1] : high[1], low[0] : high[0]]).size:
        raise TFRecordError("the box is outside the picture")
    scale = choose_scale(pixels, Role.PICTURE)
    shown = tile(part, None, scale, fitted(part.shape, _CROP_SIDE)).pixels
    left, top, right, bottom = ((ends - low) / (high - low)).clip(-9, 9).round(4).ravel().tolist()
    return {
        "type": "picture",
        "image": encode(shown, lossy=scale.style is Style.PLAIN and min(shown.shape[:2]) > 24),
        "aspect": part.shape[1] / part.shape[0],
        "boxes": [
            {
                "at": (left, top, right, bottom),
                "name": "",
                "colour": class_colour(schema, names[box]),
            }
        ],
    }
