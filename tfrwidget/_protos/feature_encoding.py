"""One ordinary Python value as one Feature message."""

import io
import math
import struct
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Array
from .messages import message_class
from .parsed import object_array
from .tensor import serialize_tensor
from .wire_output import BYTES_LIST, FLOAT_LIST, INT_LIST, delimited, varint

INTEGERS, FLOATS, BYTES = "integers", "floats", "bytes"
LISTS = (list, tuple, range)
KEEPS_CENTS = 2.0**17
"""Up to this size, float32 rounds any number by less than half a cent."""

_INTEGER_TYPES = (int, np.integer, np.bool_)
_FLOAT_TYPES = (float, np.floating)
_BYTES_TYPES = (str, bytes, bytearray, memoryview)
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA", "I;16", "I;16B")
_ADVICE = {
    "Path": "Store str(path), or the file's content with path.read_bytes().",
    "set": "It has no order. Store sorted(values).",
    "generator": "Store list(values).",
    "date": "Store it as text or as an int, such as seconds since 1970.",
    "Decimal": "Store it as text, or as an int of its smallest unit, such as cents.",
    "Steps": "Steps cannot be inside a list or other Steps.",
}

Position = tuple[int, ...]


class BadValueError(Exception):
    """A value that no Feature can hold. `position` leads from it to the item at fault."""

    def __init__(self, complaint: str, position: Position = ()) -> None:
        self.complaint = complaint
        self.position = position

    def within(self, *outer: int) -> "BadValueError":
        return BadValueError(self.complaint, (*outer, *self.position))


class Encoded(NamedTuple):
    """A value as a serialized Feature."""

    kind: str
    """What a reader must ask for. Empty for an empty Python list, which does not say."""
    feature: bytes
    empty: bytes
    """The Feature that an empty list becomes among values like this one."""


def to_float32(number: float) -> float:
    """Raises OverflowError past the range of float32."""
    return float(struct.unpack("<f", struct.pack("<f", number))[0])


def loses_cents(given: Any, stored: Any) -> Any:
    """Whether float32 is off by half a cent or more, for floats or for arrays of them.

    Past 2**64 a number is a measurement: no id, time or sum of money is that large.
    """
    return (abs(stored - given) >= 0.005) & (abs(given) < 2.0**64)


def is_missing(value: Any) -> bool:
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def encode_value(value: Any) -> Encoded:
    """Raises BadValueError for what no Feature can hold."""
    # Tables are mostly single numbers, which need no list around them.
    if type(value) is int and 0 <= value < 1 << 63:
        packed = varint(value)
        feature = b"\x1a%c\n%c%b" % (len(packed) + 2, len(packed), packed)
        return Encoded(INTEGERS, feature, b"\x1a\0")
    if type(value) is float and abs(value) <= KEEPS_CENTS:
        return Encoded(FLOATS, b"\x12\x06\n\x04" + struct.pack("<f", value), b"\x12\0")
    if isinstance(value, LISTS):
        return _of_list(value)
    if _is_array(value):
        return _of_array(_as_array(value))
    if _is_picture(value) and value.mode in ("I", "F"):  # PNG has no 32-bit pixels.
        return _of_array(np.asarray(value))
    try:
        return _of_flat([value])
    except BadValueError as error:
        raise BadValueError(error.complaint) from None


def _is_picture(value: Any) -> bool:
    return "PIL.Image" in sys.modules and isinstance(value, sys.modules["PIL.Image"].Image)


def _is_array(value: Any) -> bool:
    return hasattr(value, "__array__") and not isinstance(value, np.generic)


def _as_array(value: Any) -> Array:
    if np.ma.is_masked(value):
        place = tuple(np.argwhere(np.ma.getmaskarray(value))[0].tolist())
        raise BadValueError("is masked. Choose a value for it with array.filled(value).", place)
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:  # Such as a tensor on a GPU.
        raise BadValueError(f"cannot be made a NumPy array: {error}") from None
    # A column of integers with a null comes out as floats, which would round the others.
    if array is not value and array.dtype == np.float64 and array.ndim == 1:
        for number in np.flatnonzero(np.isnan(array)).tolist():
            item = getattr(value, "iloc", value)[number]
            if is_missing(item) or not getattr(item, "is_valid", True):
                raise _refusal(None).within(number)
    return array


def _of_array(array: Array) -> Encoded:
    dtype = array.dtype
    if dtype.kind in "OUST":
        if not array.size:
            return _tensor(array.astype(object)) if array.ndim > 1 else _bytes_list([])
        return encode_value(array.tolist())
    if dtype.kind not in "biufc" or dtype.char in "gG":
        raise BadValueError(
            f"is an array of {dtype}, which TensorFlow lacks. Convert it with astype."
        )
    if array.ndim > 1 or dtype.kind == "c" or dtype.name in ("float64", "uint64"):
        return _tensor(array)
    if dtype.kind == "f":
        return _float_list(array.astype("<f4").tobytes())
    return _int_list(array.astype(np.int64).ravel().tolist())


def _of_list(items: Sequence[Any]) -> Encoded:
    if not items:
        return Encoded("", b"", b"")
    if not _shape(items[0]):
        return _of_flat(items)
    shape = _shape(items)
    _require_shape(items, shape)
    if all(map(_is_array, items)):
        return _of_array(_stacked(list(map(_as_array, items))))
    if not (flat := list(_leaves(items))):
        return Encoded("", b"", b"")
    try:
        kind = _of_flat(flat).kind
    except BadValueError as error:
        place = np.unravel_index(error.position[0], shape)
        raise BadValueError(error.complaint, tuple(map(int, place))) from None
    if kind == BYTES:
        return _tensor(object_array(map(_as_bytes, flat)).reshape(shape))
    return _tensor(np.array(flat, np.int64 if kind == INTEGERS else np.float32).reshape(shape))


def _stacked(arrays: list[Array]) -> Array:
    """NumPy stacks integers with floats, or int64 with uint64, as floats, which may round them."""
    stack = np.stack(arrays)
    for number, array in enumerate(arrays):
        if array.dtype.kind in "iu" and stack.dtype.kind in "fc":
            for place in np.argwhere(array.astype(object) != stack[number].astype(object))[:1]:
                raise BadValueError(
                    f"is {array[tuple(place)]}, which would be rounded among {stack.dtype} values. "
                    "Give every array the same dtype.",
                    (number, *place.tolist()),
                )
    return stack


def _shape(value: Any) -> tuple[int, ...]:
    """As its first items have it."""
    if isinstance(value, LISTS):
        return (len(value), *(_shape(value[0]) if value else ()))
    return _as_array(value).shape if _is_array(value) else ()


def _require_shape(items: Sequence[Any], shape: tuple[int, ...]) -> None:
    for number, item in enumerate(items):
        if is_missing(item):
            raise _refusal(item).within(number)
        try:
            if (found := _shape(item)) != shape[1:]:
                raise BadValueError(
                    f"has shape {list(found)}, but the first item has {list(shape[1:])}. "
                    "Pad them to one shape, or store them as Steps([...])."
                )
            if len(shape) > 2 and isinstance(item, LISTS):
                _require_shape(item, shape[1:])
        except BadValueError as error:
            raise error.within(number) from None


def _leaves(items: Sequence[Any]) -> Iterator[Any]:
    for item in items:
        if _is_array(item):
            yield from _as_array(item).flat
        elif isinstance(item, LISTS) and _shape(items[0]):
            yield from _leaves(item)
        else:
            yield item


def _of_flat(items: Sequence[Any]) -> Encoded:
    types = set(map(type, items))
    try:
        if types == {int}:
            return _int_list(items)
        if types == {float}:
            return _rounded_list(items)
    except (ValueError, OverflowError):
        pass  # Out of range. The pass below finds where.
    kinds, plain = [], []
    for number, item in enumerate(items):
        try:
            kind, value = _scalar(item)
        except BadValueError as error:
            raise error.within(number) from None
        kinds.append(kind)
        plain.append(value)
        if (kind == BYTES) != (kinds[0] == BYTES):
            this, first = ("text", "a number") if kind == BYTES else ("a number", "text")
            raise BadValueError(f"is {this}, but the first item is {first}.", (number,))
    if kinds[0] == BYTES:
        return _bytes_list(plain)
    return _rounded_list(plain) if FLOATS in kinds else _int_list(plain)


def _rounded_list(numbers: Sequence[float]) -> Encoded:
    """Floats, and any ints among them, as float32."""
    packed = struct.pack(f"<{len(numbers)}f", *numbers)
    if not math.hypot(*numbers) <= KEEPS_CENTS:
        rounded = struct.unpack(f"<{len(numbers)}f", packed)
        for place, (given, stored) in enumerate(zip(numbers, rounded, strict=True)):
            if given != stored and (isinstance(given, int) or loses_cents(given, stored)):
                raise BadValueError(
                    f"is {given}, which would become {stored} in float32. Store it as an int (of "
                    "cents or milliseconds, say), keep it exact as a tensor with np.array(value), "
                    'or accept the rounding with np.float32(value) or astype("float32").',
                    (place,),
                )
    return _float_list(packed)


def _scalar(item: Any) -> tuple[str, Any]:
    if isinstance(item, _BYTES_TYPES) or _is_picture(item):
        return BYTES, _as_bytes(item)
    if isinstance(item, _INTEGER_TYPES) and not isinstance(item, np.timedelta64):
        if not -(1 << 63) <= int(item) < 1 << 63:
            raise BadValueError("does not fit in int64. Store it as text, or in a uint64 array.")
        return INTEGERS, int(item)
    if isinstance(item, _FLOAT_TYPES):
        try:
            to_float32(float(item))
        except OverflowError:
            raise BadValueError(
                f"is {item}, too large for float32. Store it in a float64 array."
            ) from None
        return FLOATS, float(item)
    if not is_missing(item) and _is_array(item) and not (array := _as_array(item)).ndim:
        return _scalar(array[()])
    raise _refusal(item)


def _refusal(item: Any) -> BadValueError:
    if is_missing(item):
        return BadValueError(
            f"is {item}. A feature holds only numbers or bytes: give a value, or leave it out."
        )
    if isinstance(item, LISTS) or _is_array(item):
        return BadValueError("is a list, but the first item is a single value.")
    names = [cls.__name__.removesuffix("time64") for cls in type(item).__mro__]
    advice = next(
        (_ADVICE[name] for name in names if name in _ADVICE),
        "Convert it to numbers, text, bytes or an array.",
    )
    return BadValueError(f"is a {type(item).__name__}, which a feature cannot hold. {advice}")


def _as_bytes(item: Any) -> bytes:
    if isinstance(item, str):
        try:
            return item.encode()
        except UnicodeEncodeError as error:
            raise BadValueError(
                f"is text that UTF-8 cannot hold, at character {error.start}. Store it as bytes."
            ) from None
    if isinstance(item, bytes | bytearray | memoryview):
        return bytes(item)
    if item.mode in ("I", "F"):
        raise BadValueError("has 32-bit pixels, which PNG lacks. Store np.asarray(image).")
    file = io.BytesIO()
    try:
        mode = "RGBA" if item.has_transparency_data else "RGB"
        (item if item.mode in _PNG_MODES else item.convert(mode)).save(file, "PNG")
    except (OSError, ValueError, SystemError) as error:
        raise BadValueError(f"is a picture that cannot be saved: {error}") from None
    return file.getvalue()


def _int_list(numbers: Sequence[int]) -> Encoded:
    body = message_class("Int64List")(value=numbers).SerializeToString()
    return Encoded(INTEGERS, delimited(INT_LIST, body), b"\x1a\0")


def _float_list(packed: bytes) -> Encoded:
    return Encoded(FLOATS, delimited(FLOAT_LIST, packed and delimited(b"\n", packed)), b"\x12\0")


def _bytes_list(items: Sequence[bytes]) -> Encoded:
    body = b"".join([delimited(b"\n", item) for item in items])
    return Encoded(BYTES, delimited(BYTES_LIST, body), b"\n\0")


def _tensor(array: Array) -> Encoded:
    name = "string" if array.dtype == object else array.dtype.name
    no_rows = np.empty((0, *array.shape[1:]), array.dtype)
    feature, empty = (_bytes_list([serialize_tensor(a)]).feature for a in (array, no_rows))
    return Encoded(f"a tensor of {name}", feature, empty)
