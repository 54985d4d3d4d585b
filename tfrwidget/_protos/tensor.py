"""Serialized tensors (TensorProto), read as `tf.io.parse_tensor` reads them."""

import math
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Array
from .._base.errors import DecodeError, Failure
from .._base.limits import check_value_size
from .messages import has_unknown_fields, message_class, try_parse
from .parsed import object_array
from .wire import read_varint


class _DataType(NamedTuple):
    name: str
    stored: str
    field: str


_DATA_TYPES = {
    1: _DataType("float32", "<f4", "float_val"),
    2: _DataType("float64", "<f8", "double_val"),
    3: _DataType("int32", "<i4", "int_val"),
    4: _DataType("uint8", "u1", "int_val"),
    5: _DataType("int16", "<i2", "int_val"),
    6: _DataType("int8", "i1", "int_val"),
    7: _DataType("string", "O", "string_val"),
    8: _DataType("complex64", "<c8", "scomplex_val"),
    9: _DataType("int64", "<i8", "int64_val"),
    10: _DataType("bool", "?", "bool_val"),
    11: _DataType("qint8", "i1", "int_val"),
    12: _DataType("quint8", "u1", "int_val"),
    13: _DataType("qint32", "<i4", "int_val"),
    14: _DataType("bfloat16", "<u2", "half_val"),
    15: _DataType("qint16", "<i2", "int_val"),
    16: _DataType("quint16", "<u2", "int_val"),
    17: _DataType("uint16", "<u2", "int_val"),
    18: _DataType("complex128", "<c16", "dcomplex_val"),
    19: _DataType("float16", "<u2", "half_val"),
    22: _DataType("uint32", "<u4", "uint32_val"),
    23: _DataType("uint64", "<u8", "uint64_val"),
    24: _DataType("float8_e5m2", "u1", "float8_val"),
    25: _DataType("float8_e4m3fn", "u1", "float8_val"),
    26: _DataType("float8_e4m3fnuz", "u1", "float8_val"),
    27: _DataType("float8_e4m3b11fnuz", "u1", "float8_val"),
    28: _DataType("float8_e5m2fnuz", "u1", "float8_val"),
    29: _DataType("int4", "u1", "int_val"),
    30: _DataType("uint4", "u1", "int_val"),
    31: _DataType("int2", "u1", "int_val"),
    32: _DataType("uint2", "u1", "int_val"),
    33: _DataType("float4_e2m1fn", "u1", "float8_val"),
}
# Exponent bits, mantissa bits, bias, and the codes that are not finite.
_MINIFLOATS: dict[str, tuple[int, int, int, dict[int, float]]] = {
    "float8_e4m3fn": (4, 3, 7, {0x7F: math.nan, 0xFF: math.nan}),
    "float8_e4m3fnuz": (4, 3, 8, {0x80: math.nan}),
    "float8_e4m3b11fnuz": (4, 3, 11, {0x80: math.nan}),
    "float8_e5m2fnuz": (5, 2, 16, {0x80: math.nan}),
    "float4_e2m1fn": (2, 1, 1, {}),
}
_MOST_AXES = 32


class TensorHeader(NamedTuple):
    dtype: str
    shape: tuple[int, ...]


def _parse(data: bytes) -> Any | None:
    message = try_parse("Tensor", data) if data.startswith(b"\x08") else None
    if message is None or message.dtype not in _DATA_TYPES:
        return None
    if not message.HasField("tensor_shape") or (len(data) < 4096 and has_unknown_fields(message)):
        return None
    sizes = [dimension.size for dimension in message.tensor_shape.dim]
    return message if len(sizes) <= _MOST_AXES and min(sizes, default=0) >= 0 else None


def _header(message: Any) -> TensorHeader:
    shape = tuple(dimension.size for dimension in message.tensor_shape.dim)
    return TensorHeader(_DATA_TYPES[message.dtype].name, shape)


def tensor_header(data: bytes) -> TensorHeader | None:
    message = _parse(data)
    return None if message is None else _header(message)


def parse_tensor(data: bytes) -> Array:
    """Types that NumPy lacks are widened without loss: bfloat16 and float8 to float32."""
    if (message := _parse(data)) is None:
        raise DecodeError("not a serialized tensor", Failure.WRONG_FORMAT)
    kind, shape = _DATA_TYPES[message.dtype], _header(message).shape
    count, stored = math.prod(shape), np.dtype(kind.stored)
    check_value_size(math.prod(size or 1 for size in shape) * stored.itemsize)
    if not (content := message.tensor_content):
        flat = _repeat_last(_listed_values(message, kind), count)
    elif kind.name == "string":
        flat = _packed_strings(content, count)
    elif len(content) == count * stored.itemsize:
        flat = np.frombuffer(content, stored)
    else:
        raise DecodeError(
            f"the tensor holds {len(content):,} B, but {kind.name}{list(shape)} "
            f"takes {count * stored.itemsize:,}",
            Failure.WRONG_SIZE,
        )
    return widen(flat, kind.name).reshape(shape)


def content_dtype(header: TensorHeader, size: int) -> str | None:
    """How such a tensor's content is stored, if that is as numbers which take `size` bytes."""
    stored = next(kind.stored for kind in _DATA_TYPES.values() if kind.name == header.dtype)
    fits = stored != "O" and math.prod(header.shape) * np.dtype(stored).itemsize == size
    return stored if fits else None


def serialize_tensor(array: Array) -> bytes:
    """What `tf.io.serialize_tensor` gives. An object array must hold bytes."""
    name = "string" if array.dtype == object else array.dtype.name
    number = next(number for number, kind in _DATA_TYPES.items() if kind.name == name)
    message = message_class("Tensor")(dtype=number)
    message.tensor_shape.SetInParent()
    for size in array.shape:
        message.tensor_shape.dim.add(size=size)
    if name == "string":
        message.string_val.extend(array.flat)
    else:
        message.tensor_content = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return bytes(message.SerializeToString())


def _listed_values(message: Any, kind: _DataType) -> Array:
    values = getattr(message, kind.field)
    if kind.name == "string":
        return object_array(values or [b""])
    if kind.field == "float8_val":
        return np.frombuffer(values, np.uint8)
    if kind.name.startswith("complex"):
        return np.array(values[: len(values) // 2 * 2], float).view(complex).astype(kind.stored)
    return np.array(values, np.uint64 if kind.name == "uint64" else None).astype(kind.stored)


def _repeat_last(values: Array, count: int) -> Array:
    if not len(values):
        return np.zeros(count, values.dtype)
    return np.pad(values[:count], (0, max(0, count - len(values))), "edge")


def _packed_strings(content: bytes, count: int) -> Array:
    position, lengths = 0, []
    try:
        for _ in range(count):
            length, position = read_varint(content, position)
            lengths.append(length)
    except ValueError:
        position = -1
    if position < 0 or position + sum(lengths) != len(content):
        raise DecodeError("the tensor's string lengths do not add up")
    ends = np.cumsum([position, *lengths]).tolist()
    return object_array(content[ends[i] : ends[i + 1]] for i in range(count))


def widen(bits: Array, dtype: str) -> Array:
    """Bit patterns of a narrow type, as the nearest NumPy type that holds them exactly."""
    if dtype == "float16":
        return bits.view(np.float16)
    if dtype == "bfloat16":
        return (bits.astype(np.uint32) << 16).view(np.float32)
    if dtype == "float8_e5m2":
        return (bits.astype(np.uint16) << 8).view(np.float16).astype(np.float32)
    if dtype in _MINIFLOATS:
        return np.asarray(_minifloat_table(dtype)[bits])
    if dtype in ("int4", "uint4", "int2", "uint2"):
        spare = 8 - int(dtype[-1])
        return (bits << spare).view(np.uint8 if dtype[0] == "u" else np.int8) >> spare
    return bits


@cache
def _minifloat_table(dtype: str) -> Array:
    exponent_bits, mantissa_bits, bias, special = _MINIFLOATS[dtype]
    codes = np.arange(256)
    exponent = codes >> mantissa_bits & (1 << exponent_bits) - 1
    fraction = codes % (1 << mantissa_bits) / (1 << mantissa_bits) + (exponent > 0)
    sign = 1 - 2 * (codes >> (exponent_bits + mantissa_bits) & 1)
    table: Array = (sign * fraction * 2.0 ** (np.maximum(exponent, 1) - bias)).astype(np.float32)
    table[list(special)] = list(special.values())
    return table
