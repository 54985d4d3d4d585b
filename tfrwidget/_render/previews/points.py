"""Equal-aspect scatter plots. The record's other points in the same area are laid over."""

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import TFRecordError
from ..._protocol.previews import PointLayer, PointsPreview, PreviewOptions
from ..._schema.feature_type import Role
from ..._schema.schema import Schema
from ..._schema.value import Value
from ..planes import drawable, rectangular

_MOST_POINTS = 30_000
_MOST_LAYERS = 8
_GRID = 300


def _points(value: Value) -> Array:
    array, padding = rectangular(value)
    array = drawable(array)
    y = value.sibling(value.feature_type.partner)
    if y is not None and y.size == array.size:
        pairs = np.stack([array.ravel(), y], axis=1)
    elif array.ndim >= 2 and array.shape[-1] >= 2:
        pairs = array.reshape(-1, array.shape[-1])[:, :2]
    else:
        raise TFRecordError("points need the shape [n, 2] or [n, 3], or a y of the same length")
    is_real = np.isfinite(pairs).all(axis=1)
    if padding is not None and padding.size:
        is_real &= ~padding.reshape(len(pairs), -1).all(axis=1)
    return np.asarray(pairs[is_real], np.float64).clip(-1e30, 1e30)


def _thinned(points: Array, low: Array, high: Array) -> Array:
    """One point for each cell of a grid, which keeps the outline and every outlier."""
    cells = ((points - low) / np.maximum(high - low, 1e-30) * _GRID).astype(np.int64)
    kept = points[np.unique(cells[:, 0] * (_GRID + 1) + cells[:, 1], return_index=True)[1]]
    return np.asarray(kept)


def preview(schema: Schema, value: Value, options: PreviewOptions) -> PointsPreview:
    layers = {value.key.name: (main := _points(value))}
    low, high = (main.min(axis=0), main.max(axis=0)) if len(main) else (np.zeros(2), np.ones(2))
    for key in value.record.keys():  # noqa: SIM118
        if key == value.key or not schema.knows(key) or schema.reading(key).role != Role.POINTS:
            continue
        try:
            other = _points(schema.value(key, value.record))
        except TFRecordError:
            continue
        is_inside = ((other >= low) & (other <= high)).all(axis=1)
        if 0 < len(other) <= len(main) and is_inside.mean() > 0.5 and len(layers) < _MOST_LAYERS:
            layers[key.name] = other
    bounds = float(low[0]), float(low[1]), float(high[0]), float(high[1])
    near, far = (
        (np.array(options.region[:2]), np.array(options.region[2:]))
        if options.region
        else (low, high)
    )
    drawn: list[PointLayer] = []
    is_reduced = False
    for name, points in sorted(layers.items(), key=lambda layer: -len(layer[1])):
        count = len(points)
        if count > _MOST_POINTS:
            points, is_reduced = points[((points >= near) & (points <= far)).all(axis=1)], True
            points = _thinned(points, near, far) if len(points) > _MOST_POINTS else points
        # Relative to the corner, so that float32 keeps the detail of large coordinates.
        drawn.append({"name": name, "count": count, "xy": (points - low).astype("<f4").tobytes()})
    shown: PointsPreview = {"layers": drawn, "bounds": bounds, "isReduced": is_reduced}
    if value.step_count == len(main) <= _MOST_POINTS:
        shown["path"] = (main - low).astype("<f4").tobytes()
    return shown
