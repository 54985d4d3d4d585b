"""The quick way to encode a dict of single values: each entry is a known prefix and a value."""

import struct
from collections.abc import Mapping
from functools import cache
from typing import Any

from .feature_encoding import KEEPS_CENTS, loses_cents, to_float32
from .wire_output import BYTES_LIST, FLOAT_LIST, INT_LIST, delimited, entry_prefix, varint

_LIST_TAGS = {int: INT_LIST, float: FLOAT_LIST, bytes: BYTES_LIST, str: BYTES_LIST}
_LONGEST_VALUE = 1024
_pack_float = struct.Struct("<f").pack


@cache
def _varint_pieces() -> tuple[list[bytes], list[bytes]]:
    """For each 14 bits: the bytes that end a varint, and those that more will follow."""
    numbers = range(1 << 14)
    return list(map(varint, numbers)), [bytes([n & 127 | 128, n >> 7 | 128]) for n in numbers]


class _Prefixes(dict[int, bytes]):
    """A value's size to all the bytes of its entry that come before it."""

    def __init__(self, name: str, list_tag: bytes) -> None:
        self._name = name
        self._list_tag = list_tag

    def __missing__(self, size: int) -> bytes:
        if size > _LONGEST_VALUE:
            raise KeyError(size)
        self[size] = prefix = entry_prefix(self._name, self._list_tag, size)
        return prefix


class FlatEncoder:
    """Encodes dicts of single values whose names and types have been checked once."""

    def __init__(self) -> None:
        self._columns: dict[str, tuple[Any, _Prefixes]] = {}

    def allow(self, name: str, value: Any) -> None:
        """Values of this one's type need no further check under this name."""
        if name not in self._columns and type(value) in _LIST_TAGS:
            self._columns[name] = type(value), _Prefixes(name, _LIST_TAGS[type(value)])

    def payload(self, record: Mapping[str, Any]) -> bytes | None:
        """None unless every value is single, in range, and of a type that was allowed."""
        columns, (last, continued) = self._columns, _varint_pieces()
        parts = []
        try:
            for name, value in record.items():
                kind, prefixes = columns[name]
                if type(value) is not kind:
                    return None
                if kind is float:
                    if abs(value) > KEEPS_CENTS and loses_cents(value, to_float32(value)):
                        return None
                    value = _pack_float(value)
                elif kind is str:
                    value = value.encode()
                elif kind is not int:
                    pass
                elif 0 <= value < 16384:
                    value = last[value]
                elif -(1 << 63) <= value < 1 << 63:
                    rest, value = value & (1 << 64) - 1, b""
                    while rest > 16383:
                        value += continued[rest & 16383]
                        rest >>= 14
                    value += last[rest]
                else:
                    return None
                parts.append(prefixes[len(value)])
                parts.append(value)
        except (KeyError, OverflowError, UnicodeEncodeError):
            return None
        return delimited(b"\n", b"".join(parts))
