"""Encoded pictures, decoded by Pillow to the channels and bits that TensorFlow gives."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._base import limits
from ..._base.arrays import Array
from ..._base.errors import DecodeError, Failure
from ..._base.quiet import silenced
from ..feature_type import FeatureType, Format, Kind, Role
from .kind import Decoder, Header
from .picture_structure import (
    Flaw,
    flaw,
    image_format,
    quick_header,
    without_png_extras,
)

if TYPE_CHECKING:
    from PIL.ImageFile import ImageFile

__all__ = ["IMAGE", "draft", "image_format", "is_blank", "opened", "pixels"]

_DTYPES = {"I;16": "uint16", "I;16B": "uint16", "I;16L": "uint16", "I": "int32", "F": "float32"}
_OTHER_BYTE_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
_TIFF_BITS, _TIFF_STRIP_OFFSETS, _TIFF_STRIP_SIZES, _TIFF_PLANAR = 258, 273, 279, 284


@contextmanager
def opened(data: bytes) -> Iterator["ImageFile"]:
    """The picture in Pillow. Whatever fails within the block is raised as a DecodeError."""
    from PIL import Image

    if not (format := image_format(data)):
        raise DecodeError("not a JPEG, PNG, GIF, BMP, WebP or TIFF picture", Failure.WRONG_FORMAT)
    image = None
    try:
        with silenced():
            image = Image.open(io.BytesIO(data), formats=[format.upper()])
            if image.width * image.height > limits.PIXELS:
                raise Image.DecompressionBombError
            yield image
    except (DecodeError, MemoryError):
        raise
    except Image.DecompressionBombError:
        message = f"the picture has over the limit of {limits.PIXELS:,} pixels"
        raise DecodeError(message, Failure.TOO_LARGE) from None
    except Exception as error:  # Pillow's plugins raise nearly every type for a bad file.
        if flaw(data, format) in (Flaw.CUT, Flaw.MAYBE_CUT) or _lacks_strips(image, len(data)):
            raise DecodeError(f"the {format.upper()} is cut short", Failure.CUT) from None
        what = "header is damaged" if image is None else f"is damaged ({error})"
        raise DecodeError(f"the {format.upper()} {what}") from None


def _tiff_tag(image: "ImageFile | None", tag: int) -> list[int]:
    """The numbers under a tag. Other formats have none."""
    try:
        return [int(number) for number in np.ravel(getattr(image, "tag_v2", {}).get(tag, ()))]
    except (ValueError, TypeError, OverflowError):
        return []


def _lacks_strips(image: "ImageFile | None", size: int) -> bool:
    starts, sizes = _tiff_tag(image, _TIFF_STRIP_OFFSETS), _tiff_tag(image, _TIFF_STRIP_SIZES)
    return any(sum(strip) > size for strip in zip(starts, sizes, strict=False))


def _decoded_mode(image: "ImageFile") -> str:
    """The mode whose channels TensorFlow gives."""
    if image.mode in ("L", "LA", "RGB", "RGBA", *_DTYPES):
        return image.mode
    if image.mode == "1":
        return "L"
    return "RGBA" if image.has_transparency_data and image.format != "GIF" else "RGB"


def _frame_count(image: "ImageFile") -> int:
    # A JPEG's further "frames" are previews and depth maps, and TensorFlow reads a PNG's first.
    return 1 if image.format in ("JPEG", "MPO", "PNG") else getattr(image, "n_frames", 1)


def _raw_mode(tile: Any) -> str:
    """How Pillow unpacks a tile's bytes, such as "RGB;16B" for big-endian 16-bit colour."""
    arguments = tile[3]
    return str(arguments[0] if isinstance(arguments, tuple) else arguments)


def _is_16_bit_colour(image: "ImageFile") -> bool:
    """Pillow has no mode for these, and keeps the high byte of each sample. Ask before loading."""
    if image.mode not in ("RGB", "RGBA"):
        return False
    if image.format == "PNG":
        return any(_raw_mode(tile).endswith(";16B") for tile in image.tile)
    return image.format == "TIFF" and 16 in _tiff_tag(image, _TIFF_BITS)


def _dtype(image: "ImageFile") -> str:
    # Older Pillow opens a 16-bit grey PNG as 32-bit.
    if (image.format, image.mode) == ("PNG", "I") or _is_16_bit_colour(image):
        return "uint16"
    return _DTYPES.get(image.mode, "uint8")


def _recognise(data: bytes) -> Header | None:
    if not (format := image_format(data)):
        return None
    if quick := quick_header(data):
        return quick[0]
    try:
        with opened(data) as image:
            mode, frames = _decoded_mode(image), _frame_count(image)
            shape = (image.height, image.width, 1 if mode in _DTYPES else len(mode))
            return Header(
                format, _dtype(image), (frames, *shape) if frames > 1 else shape, image.mode
            )
    except DecodeError:
        return Header(format)


def _unpacked(data: bytes, frame: int, raw_mode: str) -> Array:
    """A frame's pixels, unpacked in another way than the file asks for."""
    with opened(data) as image:
        image.seek(frame)
        tiles: list[Any] = image.tile
        for at, tile in enumerate(tiles):
            arguments = (raw_mode, *tile[3][1:]) if isinstance(tile[3], tuple) else raw_mode
            # Newer Pillow keeps a tile in a named tuple.
            tiles[at] = getattr(tile, "_make", tuple)((*tile[:3], arguments))
        return np.asarray(image)


def _16_bit_colour(data: bytes, image: "ImageFile") -> Array:
    """The low bytes are what Pillow keeps when it is told the other byte order."""
    if _tiff_tag(image, _TIFF_PLANAR) == [2]:
        message = "a 16-bit colour TIFF with a plane for each channel cannot be decoded"
        raise DecodeError(message, Failure.UNSUPPORTED)
    channels, _, order = _raw_mode(image.tile[0]).partition(";16")
    if channels == "LA":  # Its four bytes a pixel fit Pillow's RGBA as they are.
        return _unpacked(data, 0, "RGBA").view(">u2").astype(np.uint16)
    high, low = (
        _unpacked(data, image.tell(), f"{channels.upper()};16{each}")
        for each in (order, _OTHER_BYTE_ORDER[order])
    )
    return np.asarray(high.astype(np.uint16) << 8 | low)


def pixels(data: bytes, image: "ImageFile", mode: str = "") -> Array:
    """Height, width and channels of the present frame of `image`, which is `data` opened."""
    if _is_16_bit_colour(image):
        return _16_bit_colour(data, image)
    mode = mode or _decoded_mode(image)
    array = np.asarray(image if image.mode == mode else image.convert(mode))
    return np.atleast_3d(array).astype(_dtype(image), copy=False)


def _decode(data: bytes, feature_type: FeatureType) -> Array:
    with opened(data) as image:
        count, mode = _frame_count(image), _decoded_mode(image)
        pixel_bytes = (1 if mode in _DTYPES else len(mode)) * np.dtype(_dtype(image)).itemsize
        limits.check_value_size(count * image.width * image.height * pixel_bytes)
        frames = []
        for number in range(count):
            image.seek(number)
            frames.append(pixels(data, image, mode))
        array = np.stack(frames) if count > 1 else frames[0]
    if feature_type.packs_floats and array.dtype == np.uint8 and array.shape[-1] == 4:
        return np.ascontiguousarray(array).view("<f4")
    return array


def draft(data: bytes, side: int) -> Array | None:
    """A large JPEG at no less than `side` pixels, at a fraction of the cost. None for others."""
    if image_format(data) != Format.JPEG:
        return None
    with opened(data) as image:
        scale = side / max(image.size)
        image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
        return pixels(data, image)


def is_blank(data: bytes) -> bool:
    """Whether all pixels are alike. Raises DecodeError if TensorFlow could not decode them."""
    data = without_png_extras(data)
    with opened(data) as image:
        if _is_16_bit_colour(image):
            samples = pixels(data, image)
            return bool((samples == samples[0, 0]).all())
        image.draft(None, (64, 64))  # A JPEG at an eighth of its size still reads all its data.
        extremes: Any = image.getextrema()
        bands = extremes if len(image.getbands()) > 1 else [extremes]
        return all(low == high for low, high in bands)


IMAGE = Decoder(Kind.IMAGE, _decode, _recognise, role=Role.PICTURE)
