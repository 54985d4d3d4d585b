"""Line plots. A long list is reduced to the low and high of each stretch, so peaks stay."""

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import TFRecordError
from ..._base.phrases import when
from ..._protocol.previews import Line, LinesPreview, PreviewOptions
from ..._protocol.record import Curve
from ..._schema.feature_type import Format, Kind, Role
from ..._schema.schema import Schema
from ..._schema.value import Value
from ..planes import drawable, rectangular
from ..text import number, percent, rounded, scalar

_STRETCHES = 700
_MOST_SERIES = 16


def series_of(value: Value, options: PreviewOptions) -> tuple[Array, Array | None]:
    """Positions by series, and where they are padding."""
    if value.feature_type.kind == Kind.AUDIO:
        return value.item(options.position(len(value.items))), None
    array, padding = rectangular(value)
    if not array.size:
        raise TFRecordError("there are no values to draw")
    is_one_run = value.feature_type.role == Role.WAVEFORM and (
        value.has_many_items if value.is_bytes else value.key.is_list
    )
    shape = (-1, 1) if is_one_run or not array.ndim else (len(array), -1)
    return drawable(array).reshape(shape), None if padding is None else padding.reshape(shape)


def reduced(x: Array, series: Array, padding: Array | None) -> Line:
    lines = series.astype(np.float32 if series.dtype == np.float32 else np.float64)
    broken = ~np.isfinite(lines)
    marks = np.flatnonzero(broken.any(axis=1))
    lines[broken if padding is None else broken | padding] = np.nan
    marked = x[marks[:: len(marks) // _STRETCHES + 1]]
    is_reduced = len(x) > 2 * _STRETCHES
    if is_reduced:
        starts = np.arange(_STRETCHES) * len(x) // _STRETCHES
        extremes = [np.fmin.reduceat(lines, starts), np.fmax.reduceat(lines, starts)]
        lines = np.stack(extremes, axis=1).reshape(2 * _STRETCHES, -1)
        x = x[np.stack([starts, np.append(starts[1:], len(x)) - 1], axis=1).ravel()]
    return {
        "x": x.astype("<f8").tobytes(),
        "series": [line.astype("<f8").tobytes() for line in lines.T],
        "marks": marked.tolist(),
        "isReduced": is_reduced,
    }


def preview(schema: Schema, value: Value, options: PreviewOptions) -> LinesPreview:
    series, padding = series_of(value, options)
    indices = _sparse_indices(value, len(series))
    if indices is not None:
        order = np.argsort(indices, kind="stable")
        return {
            **reduced(indices[order], series[order], None),
            "style": "stems",
            "isReduced": False,
            "length": int(indices.max()) + 1,
            "summary": summarise(series, None),
        }
    start, stop = options.span(len(series))
    shown = (slice(start, stop), slice(_MOST_SERIES))
    drawn = reduced(
        np.arange(start, stop), series[shown], None if padding is None else padding[shown]
    )
    return {**drawn, "style": "lines", "length": len(series), "summary": summarise(series, padding)}


def curve(tag: bytes, points: list[tuple[int, np.floating]]) -> Curve:
    """One scalar of a TensorBoard log, by step."""
    steps, values = map(np.array, zip(*sorted(points, key=lambda point: point[0]), strict=True))
    return {"tag": scalar(tag), "last": number(values[-1]), **reduced(steps, values[:, None], None)}


def _sparse_indices(value: Value, count: int) -> Array | None:
    indices = (
        value.sibling(value.feature_type.partner)
        if value.feature_type.format == Format.SPARSE
        else None
    )
    return indices if indices is not None and len(indices) == count else None


def summarise(array: Array, padding: Array | None) -> str:
    real = array.ravel() if padding is None else array[~padding]
    finite = real[np.isfinite(real)] if real.dtype.kind == "f" else real
    parts = []
    if finite.size:
        with np.errstate(over="ignore"):
            figures = {
                "min": finite.min(),
                "mean": finite.mean(dtype=np.float64),
                "max": finite.max(),
            }
        parts = [f"{name} {rounded(figure)}" for name, figure in figures.items()]
    if broken := real.size - finite.size:
        nan = int(np.isnan(real).sum())
        parts += [f"{n:,} {name}" for name, n in (("NaN", nan), ("inf", broken - nan)) if n]
    if real.size < array.size:
        parts.append(f"{percent(array.size - real.size, array.size)} padding")
    return " · ".join(parts)


def probe(value: Value, options: PreviewOptions, at: list[int]) -> str:
    series, padding = series_of(value, options)
    label = position = min(max(0, at[0]), len(series) - 1)
    if (indices := _sparse_indices(value, len(series))) is not None:
        position = int(np.abs(indices - at[0]).argmin())
        label = int(indices[position])
    text = ", ".join(map(number, series[position, :_MOST_SERIES]))
    is_padding = padding is not None and padding[position].all()
    return f"[{label}] = {text}" + when(is_padding, " (padding)")
