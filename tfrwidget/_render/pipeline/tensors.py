"""The tensors of a trace drawn small, with pictures as a model would get them."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import TFRecordError
from ..._base.phrases import byte_size, counted, when
from ..._faults.catalogue.pipeline_values import range_text
from ..._protocol.cells import Cell, PictureCell
from ..._protocol.pipeline import NamedTensors, TensorView
from ..._protos.parsed import Key, Parsed, PayloadType
from ..._schema.feature_type import FeatureType, Kind, Role
from ..._schema.guessing.scramble import layout_of
from ..._schema.schema import Schema
from ..._schema.value import Value
from ..._trace.causes.context import TraceContext
from ..._trace.lines.expressions import Variable
from ..._trace.tensors import Density, Tensor
from ..cells import cell, value_cell
from ..colours import Scale, Style, colourise
from ..pictures import encode, fitted, tile
from ..text import scalar

THUMBNAIL_SIDE = 128
MOST_TENSORS = 40
_OVERSHOOT = 0.3
"""How far brightness and contrast changes may take pixels past their usual range, as a share."""
_LEAST_UNSCALED = 8
_STANDARDISED = 2.5
_TEXT = 80


def dtype_text(dtype: str, density: str) -> str:
    return when(density != Density.DENSE, f"{density} ") + dtype


def tensor_view(
    context: TraceContext, variable: Variable, is_batched: bool, side: int = THUMBNAIL_SIDE
) -> TensorView:
    tensor, stored = variable.tensor, context.feature_type(next(iter(variable.features), None))
    values = tensor.values
    if is_batched and stored and values.ndim > 1 and len(values):
        values = values[0]
    ends = tensor.range if tensor.values.size > 1 else None
    return {
        "dtype": dtype_text(tensor.spec.dtype, tensor.density),
        "sizes": list(map(str, tensor.shape)),
        "range": (range_text(ends) if ends else "") + when(not tensor.is_finite, " · not finite"),
        "cell": _preview(
            tensor._replace(values=values), stored.role if stored else Role.NONE, side
        ),
    }


def stored_view(schema: Schema, key: Key, record: Parsed, side: int) -> TensorView | None:
    """A feature as the view itself decodes it."""
    if key not in record:
        return None
    drawn = cell(schema, key, record, side)
    try:
        dtype, shape = schema.value(key, record).spec
    except TFRecordError:
        dtype, shape = "bytes", None
    sizes = None if shape is None else ["?" if size is None else str(size) for size in shape]
    is_guess = schema.reading(key).is_guess
    return {"dtype": when(is_guess, "~") + dtype, "sizes": sizes, "range": "", "cell": drawn}


def side_by_side(
    context: TraceContext,
    records: Sequence[Mapping[str, Variable]],
    is_batched: bool,
    feature: str | None,
) -> list[NamedTensors]:
    """Each record's variables by name. Those that are made from `feature` come first."""
    named = {name: variable for variables in records for name, variable in variables.items()}
    names = sorted(named, key=lambda name: feature not in named[name].features)
    return [
        {
            "name": name,
            "views": [
                tensor_view(context, each[name], is_batched) if name in each else None
                for each in records
            ],
        }
        for name in names[:MOST_TENSORS]
    ]


def _preview(tensor: Tensor, role: Role, side: int) -> Cell:
    values = tensor.values
    if not values.size:
        return {"type": "empty"}
    if values.dtype.kind in "OSU":
        return _strings(values.ravel()[:12].tolist(), values.size)
    if tensor.is_numeric and role != Role.MASK and (pixels := _pixels(values, role)) is not None:
        return _picture(pixels, side)
    key, kept_role = Key("tensor"), role if role == Role.MASK and values.ndim > 1 else Role.NONE
    feature_type = FeatureType(Kind.NUMBERS, shape=values.shape, role=kept_role)
    record = Parsed(PayloadType.TENSOR, {key.name: values.ravel()})
    try:
        drawn = value_cell(None, Value(key, feature_type, record), side)
    except TFRecordError as error:
        return {"type": "error", "text": str(error)}
    drawn.pop("count", None)  # The shape beside it says so.
    return drawn


def _strings(items: list[object], count: int) -> Cell:
    binary = [item for item in items if isinstance(item, bytes) and not _is_text(item)]
    if not binary:
        return {"type": "text", "text": scalar(", ".join(scalar(i, _TEXT) for i in items), _TEXT)}
    size = byte_size(len(binary[0]))
    return {"type": "code", "text": size if count == 1 else f"{counted(count, 'value')}: {size}, …"}


def _is_text(data: bytes) -> bool:
    text = data[: 4 * _TEXT].decode(errors="replace")[:_TEXT]
    return "".join(text.split()).isprintable() and "\N{REPLACEMENT CHARACTER}" not in text


def _pixels(values: Array, role: Role) -> Array | None:
    """Rows, columns and channels, if this is a picture. Of a stack of them, the first."""
    while values.ndim > 3:
        values = values[0]
    layout = layout_of(values.shape)
    if not layout or (role != Role.PICTURE and layout.channels not in (3, 4)):
        return None
    return np.moveaxis(values, 0, -1) if layout.planar else np.atleast_3d(values)


def _black_and_white(pixels: Array) -> tuple[float, float]:
    """The usual range that holds the pixels. Stretching them would hide a wrong scale."""
    finite = pixels[np.isfinite(pixels)]
    low, high = (float(finite.min()), float(finite.max())) if finite.size else (0.0, 0.0)
    usual: list[tuple[float, float]] = [(0, 255), (-128, 128)]
    if pixels.dtype.kind in "fb" and max(-low, high) < _LEAST_UNSCALED:
        usual = [(0, 1), (-1, 1), (-_STANDARDISED, _STANDARDISED)]
    for black, white in usual:
        slack = _OVERSHOOT * (white - black)
        if black - slack <= low and high <= white + slack:
            return black, white
    return low, high


def _picture(pixels: Array, side: int) -> PictureCell:
    height, width = pixels.shape[:2]
    step = max(1, max(height, width) // (4 * side))
    pixels = pixels[::step, ::step]
    ends = _black_and_white(pixels)
    colours = colourise(pixels, Scale(Style.CHANNELS, *ends))
    reduced = tile(colours, None, Scale(Style.PLAIN), fitted(colours.shape, side))
    return {
        "type": "picture",
        "image": encode(reduced.pixels, lossy=reduced.is_reduced),
        "aspect": width / height,
        "caption": f"black to white is {range_text(ends)}",
    }
