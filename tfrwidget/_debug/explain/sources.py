"""Guesses which feature a tensor in an error was made from, going by shapes, dtypes and names."""

from ..._protos.parsed import Key
from ..._schema.conventions.labels import is_label
from ..._schema.describe import column_shape, element_name
from ..._schema.feature_type import Kind, Role
from .context import ExplainContext, Shape


def open_shape(shape: Shape) -> tuple[int | None, ...]:
    """With None for a size that is not known, as Keras prints it."""
    return tuple(None if size < 0 else size for size in shape)


def fits(shape: Shape, wanted: Shape) -> bool:
    """Whether they have one rank, and agree in every size that both know."""
    pairs = zip(shape, wanted, strict=False)
    return len(shape) == len(wanted) and all(a == b or min(a, b) < 0 for a, b in pairs)


def numeric_keys(context: ExplainContext) -> list[Key]:
    """The features that decode to numbers, the largest first."""
    keys = sorted(context.features, key=lambda key: -context.features[key].nbytes)
    known = [key for key in keys if context.schema.knows(key)]
    return [key for key in known if not context.feature_type(key).is_text]


def stored_shape(context: ExplainContext, key: Key) -> Shape:
    """Of the feature as it decodes."""
    return tuple(low if low == high else -1 for low, high in column_shape(context.schema, key))


def stored_dtype(context: ExplainContext, key: Key) -> str:
    feature_type = context.feature_type(key)
    if feature_type.kind == Kind.IMAGE:
        return feature_type.dtype or "uint8"
    return element_name(feature_type, context.schema.column(key).stored)


def holder(context: ExplainContext, shape: Shape) -> Key | None:
    """The largest feature that decodes to this shape, apart from axes of size 1."""
    sizes = tuple(size for size in shape if size != 1)
    for key in numeric_keys(context):
        if fits(tuple(size for size in stored_shape(context, key) if size != 1), sizes):
            return key
    return None


def picture_key(context: ExplainContext) -> Key | None:
    """The largest feature of pictures, encoded or raw."""
    types = ((key, context.feature_type(key)) for key in numeric_keys(context))
    return next((k for k, t in types if t.kind == Kind.IMAGE or t.role == Role.PICTURE), None)


def label_key(context: ExplainContext) -> Key | None:
    """The one feature that looks like labels, or the first of several."""
    keys = (key for key in numeric_keys(context) if is_label(key, context.feature_type(key)))
    return next(keys, None)
