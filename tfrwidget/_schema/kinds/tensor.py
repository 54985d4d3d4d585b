"""Arrays that carry their own dtype and shape: serialized tensors and .npy files."""

import io
import math

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import DecodeError, Failure
from ..._base.quiet import silenced
from ..._protos.parsed import object_array
from ..._protos.tensor import parse_tensor, tensor_header
from ..._protos.wire import is_text
from ..feature_type import FeatureType, Format, Kind
from .kind import Decoder, Header


def _recognise_tensor(data: bytes) -> Header | None:
    header = tensor_header(data)
    return header and Header(Format.TENSOR, *header)


def _decode_tensor(data: bytes, feature_type: FeatureType) -> Array:
    tensor = parse_tensor(data)
    if tensor.dtype == object and all(map(is_text, tensor.flat)):
        return object_array(item.decode() for item in tensor.flat).reshape(tensor.shape)
    return tensor


def _npy_header(data: bytes) -> tuple[tuple[int, ...], bool, np.dtype[np.generic], int]:
    file, npy = io.BytesIO(data), np.lib.format
    try:
        with silenced():
            is_first = npy.read_magic(file) == (1, 0)
            read = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            return *read(file), file.tell()
    except Exception as error:  # The header is a Python literal, and fails in many ways.
        raise DecodeError(f"not a valid .npy file ({error})") from None


def _recognise_npy(data: bytes) -> Header | None:
    if not data.startswith(b"\x93NUMPY"):
        return None
    try:
        shape, _, dtype, _ = _npy_header(data)
    except DecodeError:
        return Header(Format.NPY)
    return Header(Format.NPY, dtype.name, shape)


def _decode_npy(data: bytes, feature_type: FeatureType) -> Array:
    shape, is_fortran, dtype, start = _npy_header(data)
    if dtype.hasobject:
        raise DecodeError(
            "the .npy file holds pickled objects, which are never loaded", Failure.UNSUPPORTED
        )
    wanted = math.prod(shape) * dtype.itemsize
    if not dtype.itemsize or min(shape, default=0) < 0 or len(data) - start != wanted:
        reason = Failure.CUT if len(data) - start < wanted else Failure.INVALID
        raise DecodeError(f"the .npy file holds {len(data) - start:,} B, not {wanted:,}", reason)
    array = np.frombuffer(data, dtype, offset=start).reshape(
        shape, order="F" if is_fortran else "C"
    )
    return array.astype(dtype.newbyteorder("="), copy=False)


TENSOR = Decoder(Kind.TENSOR, _decode_tensor, _recognise_tensor)
NPY = Decoder(Kind.NPY, _decode_npy, _recognise_npy)
