"""A feature's pictures as image files: encoded ones as they are, and raw pixels as PNG."""

import io

import numpy as np

from ..._base.errors import DecodeError, Failure
from ..._protos.parsed import Key
from ..._schema.feature_type import Kind, Role
from ..._schema.schema import Schema
from ..._schema.value import Value

_CHANNELS = (1, 3, 4)


def has_picture_files(schema: Schema, key: Key) -> bool:
    """Whether image files can hold the feature with no loss. They cannot hold floats."""
    if not schema.knows(key) or (found := schema.reading(key)).packs_floats:
        return False
    if found.kind == Kind.IMAGE:
        return True
    if found.role not in (Role.PICTURE, Role.MASK) or not (items := schema.column(key).items):
        return False
    try:
        return len(picture_files(schema.value(key, items[0][1]))) == 1 and not key.is_list
    except DecodeError:
        return False


def picture_files(value: Value) -> list[bytes]:
    """Raises DecodeError if raw pixels are no one picture of uint8."""
    from PIL import Image

    if value.feature_type.kind == Kind.IMAGE:
        return value.items
    if all(values is None or not len(values) for values in value.steps) or value.items == [b""]:
        return []
    pixels = value.decoded
    if isinstance(pixels, np.ndarray) and pixels.dtype == np.uint8 and pixels.ndim in (2, 3):
        if pixels.ndim == 3 and pixels.shape[-1] not in _CHANNELS:
            pixels = np.moveaxis(pixels, 0, -1)
        if (pixels := np.atleast_3d(pixels)).shape[-1] in _CHANNELS and pixels.size:
            image = Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)
            image.save(file := io.BytesIO(), "PNG", compress_level=1)
            return [file.getvalue()]
    raise DecodeError("the values are no picture of uint8", Failure.WRONG_FORMAT)
