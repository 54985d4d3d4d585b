"""Finds out whether encoded pictures decode, as fast as can be, and keeps a thumbnail of each."""

import math
import struct
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

from crc32c import crc32c

from .._base import limits
from .._base.cores import usable_cores
from .._base.errors import DecodeError, Failure
from .._schema.feature_type import FeatureType, Format, Kind
from .._schema.kinds import KINDS
from .._schema.kinds.image import opened
from .._schema.kinds.picture_structure import Flaw, flaw, image_format, without_png_extras
from .catalogue.pictures import PictureFlaw
from .similar_pictures import THUMBNAIL_SIDE

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_THREADS = 8
_STEP_COST = 2 << 20
"""What a thread decodes between two pauses: about this many bytes of JPEG, or 20 ms."""
_LEAST_COST = 4 << 10
"""Below this, Python's own share of the work is the larger, and threads only add to it."""
_JPEG_XL = (b"\xff\x0a", b"\0\0\0\x0cJXL ")
_JPEG_SEGMENT = struct.Struct(">BBHBHHB")
_JPEG_FRAMES = (0xC0, 0xC1, 0xC2)
_JPEG_TABLES = frozenset([0xC4, 0xDB, 0xDD, 0xFE, *range(0xE0, 0xF0)])
_QUANTIZATION, _QUANTIZATION_BYTES = b"\xff\xdb", 69
_LEAST_DRAFT_SIDE = 16
_PAST_THE_END = b"\xff\xd8" * 32_772
"""Markers that libjpeg refuses, longer than any segment. TensorFlow fails where damage makes the
decoder read past a JPEG's end, and Pillow would not."""


class Failed(NamedTuple):
    """A picture that did not decode. Without a flaw, it may well be valid."""

    flaw: PictureFlaw | None
    format: str
    example: int | str | bytes = ""


class Thumbnail(NamedTuple):
    """A still picture that decoded."""

    pixels: bytes
    encoding: int
    """A checksum of its size, format and JPEG quality."""


Outcome = Failed | Thumbnail | None


def structural_failure(data: bytes) -> Failed | None:
    """What shows without decoding: no signature, no end, or a wrong checksum."""
    if not (format := image_format(data)):
        if data.startswith(_JPEG_XL):
            return Failed(None, "JPEG XL")
        return Failed(PictureFlaw.NO_PICTURE if data else PictureFlaw.EMPTY, Format.NONE, data[:16])
    if (found := flaw(data, format)) is Flaw.CUT:
        return Failed(PictureFlaw.CUT, format, len(data))
    if found is Flaw.CHECKSUM:
        return Failed(PictureFlaw.DAMAGED, format, "the PNG fails a checksum of its own")
    return None


def outcome(data: bytes) -> Outcome:
    """Decodes every frame. Animations and pictures of over 8 bits have no thumbnail."""
    if failed := structural_failure(data):
        return failed
    format = image_format(data) or Format.NONE
    if format is Format.JPEG and (frame := _plain_jpeg_frame(data)):
        damaged = Failed(PictureFlaw.DAMAGED, format, "the JPEG's tables or data are damaged")
        return _jpeg_thumbnail(data, *frame) or damaged
    try:
        return _any_thumbnail(data, format)
    except DecodeError as error:
        if error.reason is Failure.CUT:
            return Failed(PictureFlaw.CUT, format, len(data))
        # Pillow knows too few varieties of TIFF to call one damaged.
        is_damaged = error.reason is Failure.INVALID and format is not Format.TIFF
        return Failed(PictureFlaw.DAMAGED if is_damaged else None, format, str(error))


def outcomes(pictures: Iterable[bytes]) -> Iterator[list[Outcome]]:
    """The result for each picture, a step's worth at a time. No thread outlives its step."""
    threads = min(_MOST_THREADS, usable_cores())
    step: list[bytes] = []
    cost = 0
    for data in pictures:
        step.append(data)
        cost += _cost(data)
        if cost + len(step) * _LEAST_COST >= threads * _STEP_COST:
            yield _decoded(step, cost, threads)
            step, cost = [], 0
    yield _decoded(step, cost, threads)


def _cost(data: bytes) -> int:
    """A JPEG's time goes by its bytes. Other formats pack flat areas to nearly nothing."""
    header = KINDS[Kind.IMAGE].recognise(data)
    if not header or not header.shape:
        return len(data)
    return len(data) + math.prod(header.shape) // (64 if header.format == Format.JPEG else 2)


def _decoded(pictures: list[bytes], cost: int, threads: int) -> list[Outcome]:
    if min(threads, len(pictures)) < 2 or cost < len(pictures) * _LEAST_COST:
        return list(map(outcome, pictures))
    results: list[Outcome] = [None] * len(pictures)
    places = iter(range(len(pictures)))  # Shared, so that a thread that is free takes the next.

    def work() -> None:
        for at in places:
            results[at] = outcome(pictures[at])

    with ThreadPoolExecutor(threads - 1) as pool:
        helpers = [pool.submit(work) for _ in range(min(threads, len(pictures)) - 1)]
        work()
    for helper in helpers:
        helper.result()
    return results


def _any_thumbnail(data: bytes, format: str) -> Thumbnail | None:
    if format not in (Format.JPEG, Format.PNG):
        pixels = KINDS[Kind.IMAGE].decode(data, FeatureType(Kind.IMAGE))
        if pixels.ndim > 3 or pixels.itemsize > 1:
            return None
    with opened(without_png_extras(data)) as image:
        image.load()
        if image.mode.startswith(("I", "F", "LAB")):
            return None
        return Thumbnail(_shrunk(image, image.size), crc32c(f"{format}{image.size}".encode()))


def _jpeg_thumbnail(
    data: bytes, height: int, width: int, channels: int, offset: int
) -> Thumbnail | None:
    """Decodes at down to an eighth of its size and if possible in grey, which reads all its data.

    Pillow's plugin is passed over, since it takes longer to open a small JPEG than to decode it.
    """
    from PIL import Image

    scale = next((n for n in (8, 4, 2) if min(height, width) >= n * _LEAST_DRAFT_SIDE), 1)
    size = -(-width // scale), -(-height // scale)
    mode, raw_mode = ("CMYK", "CMYK;I") if channels == 4 else ("L", "L")
    try:
        image = Image.frombytes(mode, size, data + _PAST_THE_END, "jpeg", raw_mode, "", scale, 1)
    except ValueError:
        return None
    table = data.rfind(_QUANTIZATION, 0, offset)
    encoding = crc32c(data[table : table + _QUANTIZATION_BYTES], height << 16 | width)
    return Thumbnail(_shrunk(image, (width / scale, height / scale)), encoding)


def _shrunk(image: "Image", extent: tuple[float, float]) -> bytes:
    """`extent` leaves out the part of the last row and column that lies past a JPEG's edge."""
    from PIL.Image import Resampling

    grey = image if image.mode == "L" else image.convert("L")
    size = THUMBNAIL_SIDE, THUMBNAIL_SIDE
    return grey.resize(size, Resampling.BILINEAR, (0, 0, *extent), reducing_gap=8).tobytes()


def _plain_jpeg_frame(data: bytes) -> tuple[int, int, int, int] | None:
    """The height, width, channels and offset of the frame.

    None unless only well-formed tables come before a frame of a common kind (T.81, B.2).
    The decoder trusts this size, so nothing may be passed over that libjpeg reads differently.
    """
    position = 2
    while position + _JPEG_SEGMENT.size <= len(data):
        lead, marker, length, _, height, width, channels = _JPEG_SEGMENT.unpack_from(data, position)
        if lead == 0xFF and marker in _JPEG_FRAMES and channels in (1, 3, 4):
            is_allowed = 0 < height * width <= limits.PIXELS
            return (height, width, channels, position) if is_allowed else None
        if lead != 0xFF or marker not in _JPEG_TABLES or length < 2:
            break
        position += 2 + length
    return None
