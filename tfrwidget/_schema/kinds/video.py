"""Encoded video: MP4 and WebM. The browser plays it; decoding in Python needs PyAV."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from ..._base import limits
from ..._base.arrays import Array
from ..._base.errors import DecodeError, Failure
from ..feature_type import FeatureType, Format, Kind
from .kind import Decoder, Header

_STILL_OR_SOUND = (b"avif", b"heic", b"heix", b"mif1", b"M4A ")


def _recognise(data: bytes) -> Header | None:
    if data[4:8] == b"ftyp" and data[8:12] not in _STILL_OR_SOUND:
        return Header(Format.MP4)
    return Header(Format.WEBM) if data.startswith(b"\x1a\x45\xdf\xa3") else None


def can_decode() -> bool:
    return find_spec("av") is not None


@contextmanager
def _opened(data: bytes) -> Iterator[Any]:
    if not (header := _recognise(data)):
        raise DecodeError("not an MP4 or WebM video", Failure.WRONG_FORMAT)
    if not can_decode():
        raise DecodeError(
            "decoding video needs PyAV: install tfrwidget's `video` extra", Failure.UNSUPPORTED
        )
    import av

    try:
        # Naming the format keeps FFmpeg from taking the bytes for a playlist of other files.
        with av.open(io.BytesIO(data), "r", format=str(header.format)) as container:
            yield container
    except (av.FFmpegError, IndexError) as error:
        raise DecodeError(f"the video cannot be decoded ({error})") from None


def frames(data: bytes) -> Iterator[Array]:
    with _opened(data) as container:
        for frame in container.decode(video=0):
            yield frame.to_ndarray(format="rgb24")


def frame_count(data: bytes) -> int:
    """Decodes nothing."""
    with _opened(data) as container:
        return sum(packet.size > 0 for packet in container.demux(video=0))


def _decode(data: bytes, feature_type: FeatureType) -> Array:
    decoded: list[Array] = []
    for frame in frames(data):
        decoded.append(frame)
        limits.check_value_size(frame.nbytes * len(decoded))
    if len({frame.shape for frame in decoded}) != 1:
        raise DecodeError("the video has no frames, or frames of several sizes")
    return np.stack(decoded)


VIDEO = Decoder(Kind.VIDEO, _decode, _recognise)
