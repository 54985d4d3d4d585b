"""A column's or a value's type in a few characters, such as jpeg[416,416,3] or float32[0–32]."""

from collections.abc import Sequence

from .._base.errors import TFRecordError
from .._base.phrases import when
from .._protos.parsed import Key
from .feature_type import REST, FeatureType, Kind, Role
from .schema import Schema
from .value import Value

_RECORDS_MEASURED = 6
Range = tuple[int, int]


def element_name(feature_type: FeatureType, stored: str) -> str:
    """The part before the brackets: a dtype, a file format or a kind."""
    if feature_type.kind in (Kind.NUMBERS, Kind.RAW):
        return feature_type.dtype or stored or "no kind"
    if feature_type.kind in (Kind.TENSOR, Kind.NPY):
        return feature_type.dtype or feature_type.kind
    return feature_type.format or feature_type.kind


def _with_shape(name: str, ranges: Sequence[Range]) -> str:
    def size(low: int, high: int) -> str:
        return "?" if low == REST else str(low) if low == high else f"{low}–{high}"

    return f"{name}[{','.join(size(*sizes) for sizes in ranges)}]" if ranges else name


def value_type(value: Value) -> str:
    """The type of one record's value, with its exact sizes."""
    feature_type = value.feature_type
    stored = next((values.dtype.name for values in value.steps if values is not None), "")
    name = element_name(feature_type, stored)
    if (
        value.is_bytes
        and value.items
        and feature_type.kind != Kind.TEXT
        and (header := value.header())
    ):
        name = (
            header.dtype
            if feature_type.kind in (Kind.TENSOR, Kind.NPY) and header.dtype
            else header.format
        )
    try:
        return _with_shape(name, [(size, size) for size in value.shape])
    except TFRecordError:
        return name


def column_shape(schema: Schema, key: Key, lengths: Range | None = None) -> list[Range]:
    """Each axis's range in the sample. `lengths` is the range of values, or steps, in a scan."""
    feature_type, column = schema.reading(key), schema.column(key)
    sampled = (min(column.lengths, default=0), column.longest)
    if (
        not key.is_list
        and (feature_type.is_flat or feature_type.is_text)
        and len(feature_type.lead) < 2
    ):
        low, high = lengths or sampled
        is_scalar = not (feature_type.shape or feature_type.lead) and high <= 1
        return [] if is_scalar or not column.stored else [(low, high)]
    shapes = []
    for record in list({id(r): r for _, r in column.items}.values())[:_RECORDS_MEASURED]:
        try:
            shapes.append(Value(key, feature_type, record).shape)
        except TFRecordError:
            continue
    shapes = [shape for shape in shapes if len(shape) == len(shapes[0])]
    ranges = [(min(sizes), max(sizes)) for sizes in zip(*shapes, strict=True)]
    is_counted = key.is_list or (feature_type.lead == (REST,) and not feature_type.row_lengths)
    is_flattened = feature_type.timed and not feature_type.row_lengths
    if ranges and is_counted:
        ranges[0] = lengths or (ranges[0] if key.is_list else sampled)
    elif ranges and is_flattened and (width := feature_type.values_a_step):
        low, high = lengths or sampled
        ranges[0] = low // width, high // width
    return ranges


def column_type(
    schema: Schema, key: Key, lengths: Range | None = None, sides: Sequence[Range] = ()
) -> str:
    """The type of a column, with a range for each size that varies, and `~` for a guess.

    `sides` are the ranges of the heights and widths of the encoded pictures in a scan.
    """
    feature_type = schema.reading(key)
    name = element_name(feature_type, schema.column(key).stored)
    ranges = column_shape(schema, key, lengths)
    if feature_type.kind == Kind.IMAGE and feature_type.shape is None and len(ranges) >= 3:
        for axis, scanned in enumerate(sides, -3):
            ranges[axis] = min(*ranges[axis], *scanned), max(*ranges[axis], *scanned)
    if (
        feature_type.role == Role.CLASS
        and feature_type.names
        and feature_type.names.known
        and not ranges
    ):
        return f"class ({len(feature_type.names.known):,})"
    return when(feature_type.is_guess, "~") + _with_shape(name, ranges)
