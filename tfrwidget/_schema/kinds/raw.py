"""Bytes with no header: numbers laid end to end, or something unknown."""

import numpy as np
from zlib_ng import zlib_ng

from ..._base import limits
from ..._base.arrays import Array
from ..._base.errors import DecodeError, Failure
from ..._protos.tensor import widen
from ..dtypes import itemsize
from ..feature_type import FeatureType, Format, Kind
from .kind import Decoder

_PIECE = 1 << 24


def _inflated(data: bytes) -> bytes:
    """A large value is measured first, so that refusing it takes no memory."""
    state = zlib_ng.decompressobj()
    try:
        first: bytes = state.decompress(data, _PIECE)
        size = len(first)
        while not state.eof and (piece := state.decompress(state.unconsumed_tail, _PIECE)):
            size += len(piece)
            limits.check_value_size(size)
    except zlib_ng.error as error:
        raise DecodeError(f"not valid zlib data ({error})") from None
    if not state.eof:
        raise DecodeError("the zlib data is cut short", Failure.CUT)
    return first if size == len(first) else zlib_ng.decompress(data, bufsize=size)


def _decode(data: bytes, feature_type: FeatureType) -> Array:
    data = _inflated(data) if feature_type.format == Format.ZLIB else data
    dtype = feature_type.dtype or "uint8"
    if over := len(data) % itemsize(dtype):
        raise DecodeError(
            f"{len(data):,} B, not a multiple of {dtype}'s {itemsize(dtype)} ({over} left over)",
            Failure.WRONG_SIZE,
        )
    if dtype == "bool":
        return np.asarray(np.frombuffer(data, np.uint8) != 0)
    if dtype == "bfloat16":
        return widen(np.frombuffer(data, "<u2"), dtype)
    return np.frombuffer(data, dtype)


def as_octets(data: bytes, feature_type: FeatureType) -> Array:
    return np.frombuffer(data, np.uint8)


RAW = Decoder(Kind.RAW, _decode)
BYTES = Decoder(Kind.BYTES, as_octets)
