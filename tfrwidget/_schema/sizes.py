"""From a shape that names other features to the numbers it means in one record."""

import math

import numpy as np

from .._base.arrays import Array
from .._base.errors import DecodeError, Failure
from .._protos.parsed import Parsed, Values
from .._protos.tensor import parse_tensor, tensor_header
from .feature_type import LINED_UP, REST, Size
from .guessing.layout import ranked_widths
from .sample import parent

_MOST_AXES = 16


def _wrong_size(message: str) -> DecodeError:
    return DecodeError(message, Failure.WRONG_SIZE)


def stored_sizes(values: Values) -> tuple[int, ...] | None:
    """The sizes in a Feature: a list of ints, raw ints, a serialized tensor, or "(2, 3)"."""
    if values is None or not 0 < len(values) <= _MOST_AXES:
        return None
    if values.dtype == object:
        if len(values) > 1 or len(values[0]) > 16 * _MOST_AXES:
            return None
        values = _sizes_in_bytes(values[0])
    numbers = values.ravel().tolist()
    is_valid = all(0 <= number < 1 << 40 and number == int(number) for number in numbers)
    return tuple(map(int, numbers)) if is_valid and 0 < len(numbers) <= _MOST_AXES else None


def _sizes_in_bytes(data: bytes) -> Array:
    header = tensor_header(data)
    if header and "int" in header.dtype and math.prod(header.shape) <= _MOST_AXES:
        try:
            return parse_tensor(data)
        except DecodeError:
            return np.empty(0)
    if not data.strip(b"0123456789()[], x"):
        return np.array([float(part) for part in data.translate(_DIGITS_ONLY).split()])
    if len(data) % 8 == 0 and not np.frombuffer(data, "<i4")[1::2].any():
        return np.frombuffer(data, "<i8")
    return np.frombuffer(data, "<i4") if len(data) % 4 == 0 else np.empty(0)


_DIGITS_ONLY = bytes(byte if 48 <= byte <= 57 else 32 for byte in range(256))


def resolve(shape: tuple[Size, ...], record: Parsed, column: str) -> list[int]:
    """A name is looked up in full, then beside the column: `height` finds `image/height`."""
    sizes: list[int] = []
    for size in shape:
        if isinstance(size, int):
            sizes.append(size)
            continue
        name = size if size in record.features else parent(column) + size
        if name not in record.features:
            raise _wrong_size(f"the shape needs {size!r}, which this record lacks")
        if (found := stored_sizes(record.features[name])) is None:
            raise _wrong_size(f"the shape needs {size!r}, which holds no size in this record")
        sizes += found
    return sizes


def reshaped(flat: Array, sizes: list[int], unit_bytes: int = 0) -> Array:
    """Raises with the amount by which the values miss; in bytes if they were raw."""
    known = math.prod(size for size in sizes if size >= 0)
    scale, unit = (unit_bytes, "B") if unit_bytes else (1, "values")
    have = f"{len(flat) * scale:,} {'value' if unit == 'values' and len(flat) == 1 else unit}"
    if min(sizes, default=0) >= 0:
        if len(flat) != known:
            off = (len(flat) - known) * scale
            by = f"{abs(off):,} too {'many' if off > 0 else 'few'}"
            if known and len(flat) and not max(known, len(flat)) % min(known, len(flat)):
                times = max(known, len(flat)) // min(known, len(flat))
                by = f"{times} times as many" if off > 0 else f"1/{times} of that"
            raise _wrong_size(f"{have}, not {known * scale:,} ({by})")
    elif not known or len(flat) % known:
        over = f" ({len(flat) % known * scale:,} left over)" if known else ""
        raise _wrong_size(f"{have}, not a multiple of {known * scale:,}{over}")
    elif LINED_UP in sizes:
        width = _own_width(flat, sizes, known)
        sizes = [width if size == LINED_UP else size for size in sizes]
    if len(sizes) > 2 * _MOST_AXES or sizes.count(REST) > 1:
        raise _wrong_size(f"{sizes} is not a shape")
    try:
        return flat.reshape(sizes)
    except ValueError:
        raise _wrong_size(f"{have} do not fit the shape {sizes}") from None


def _own_width(flat: Array, sizes: list[int], known: int) -> int:
    channels = math.prod(size for size in sizes[sizes.index(LINED_UP) + 1 :] if size > 0)
    fitting = [w for w in ranked_widths([flat], channels) if len(flat) // known % w == 0]
    if not fitting:
        raise _wrong_size("no width makes the rows line up")
    return fitting[0]
