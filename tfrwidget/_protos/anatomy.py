"""Which bytes of a protobuf message are which: every tag, length and value, a page at a time."""

import time
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np

from .._base import limits
from .._base.phrases import counted, shortened
from . import wire
from .other import is_repeated

Role = Literal["length", "checksum", "tag", "size", "name", "value", "damage", "other"]

_WIRE_TYPES = {0: "a varint", 1: "8 bytes", 2: "a length, then that many bytes", 5: "4 bytes"}
# By FieldDescriptor.type.
_FIXED = {1: "<f8", 2: "<f4", 6: "<u8", 7: "<u4", 15: "<i4", 16: "<i8"}
_TEXT_TYPES, _UNSIGNED, _ZIGZAG = (9, 12), (4, 13), (17, 18)
_MARK_EVERY = 256
_LISTED_OFF_PAGE = 100
_LISTED_DEPTH = 1


class Span(NamedTuple):
    start: int
    end: int
    role: Role
    note: str


class Node(NamedTuple):
    """A line of the tree. Its spans are its own bytes; the rest belong to deeper lines."""

    depth: int
    start: int
    end: int
    name: str
    text: str
    spans: list[Span]


class UnfinishedError(Exception):
    """The time ran out on the way to the page. Asking again goes on from here."""

    def __init__(self, position: int) -> None:
        self.position = position


class Anatomy:
    """`data` may be cut short of the `size` that the message should have."""

    def __init__(self, data: bytes, size: int, descriptor: Any) -> None:
        self._data = data
        self._size = size
        self._descriptor = descriptor
        self._marks: dict[int, list[int]] = {}
        """By a message's start, where every 256th of its fields starts."""
        self._page = range(0)
        self._deadline = 0.0

    def nodes(self, page: range, seconds: float) -> list[Node]:
        """All that touches the page, and the first features elsewhere as places to jump to."""
        self._page, self._deadline = page, time.perf_counter() + seconds
        return list(self._message(0, self._size, self._descriptor, 0))

    def _touches(self, start: int, end: int) -> bool:
        return start < self._page.stop and end > self._page.start

    def _message(self, start: int, end: int, descriptor: Any, depth: int) -> Iterator[Node]:
        marks = self._marks.setdefault(start, [start]) if end - start > _MARK_EVERY else [start]
        listed = _LISTED_OFF_PAGE if depth <= _LISTED_DEPTH else 0
        mark = max(0, bisect_right(marks, self._page.start) - 1)
        position, count = marks[mark], mark * _MARK_EVERY
        try:
            for field in wire.fields(self._data, position, end):
                if count == len(marks) * _MARK_EVERY:
                    marks.append(field.start)
                    if field.end < self._page.start and time.perf_counter() > self._deadline:
                        raise UnfinishedError(field.start)
                if count < listed or self._touches(field.start, field.end):
                    yield from self._field(field, descriptor, depth, count)
                elif field.start >= self._page.stop:
                    return
                position, count = field.end, count + 1
        except ValueError:
            if position < (end := min(end, len(self._data))):
                note = "These bytes are not a valid protobuf field."
                span = Span(position, end, "damage", note)
                yield Node(depth, position, end, "unreadable", _bytes(end - position), [span])

    def _field(self, field: wire.Field, parent: Any, depth: int, place: int) -> Iterator[Node]:
        number, wire_type, start, tag_end, body, end = field
        declared = parent.fields_by_number.get(number) if parent else None
        name = declared.name if declared else f"field {number}"
        meaning = f"field {number}" + (f" ({name})" if declared else "")
        sum_text = f"{number} × 8 + {wire_type}"
        note = f"Tag {sum_text}: {meaning}, wire type {wire_type} ({_WIRE_TYPES[wire_type]})."
        spans = [Span(start, tag_end, "tag", note)]
        if wire_type != wire.LENGTH:
            text, note = self._number(body, end, wire_type, declared)
            yield Node(depth, start, end, name, text, [*spans, Span(body, end, "value", note)])
            return
        size = _bytes(end - body)
        spans.append(Span(tag_end, body, "size", f"Length, as a varint: {name} takes {size}."))
        is_nested = declared.message_type if declared else wire.is_message(self._data, body, end)
        if is_nested and depth < limits.PROTOBUF_DEPTH:
            inner = declared and declared.message_type
            if inner and inner.GetOptions().map_entry:
                size = f"{self._key(body, end)} · {size}"
            elif declared and is_repeated(declared) and len(parent.fields) == 1:
                name += f"[{place}]"
            yield Node(depth, start, end, name, size, spans)
            if depth < _LISTED_DEPTH or self._touches(body, end):
                yield from self._message(body, end, inner, depth + 1)
        elif declared and not is_nested and declared.type not in _TEXT_TYPES:
            yield Node(depth, start, end, name, f"packed · {size}", spans)
            yield from self._packed(body, min(end, len(self._data)), declared, depth + 1)
        else:
            is_key = bool(parent and parent.GetOptions().map_entry and number == 1)
            text = preview(self._data, body, end)
            note = f"The name {text}, in UTF-8." if is_key else f"{size}, stored as they are."
            spans.append(Span(body, end, "name" if is_key else "value", note))
            yield Node(depth, start, end, name, text, spans)

    def _key(self, start: int, end: int) -> str:
        try:
            first = next(wire.fields(self._data, start, end), None)
        except ValueError:
            first = None
        return preview(self._data, first.body, first.end) if first and first.number == 1 else "?"

    def _packed(self, start: int, end: int, declared: Any, depth: int) -> Iterator[Node]:
        position = min(max(start, self._page.start), end)
        if width := np.dtype(_FIXED[declared.type]).itemsize if declared.type in _FIXED else 0:
            index = (position - start) // width
            position = start + index * width
        else:
            earliest = max(start, position - 10)
            while position > earliest and self._data[position - 1] > 127:
                position -= 1
            before = np.frombuffer(memoryview(self._data)[start:position], np.int8)
            index = int(np.count_nonzero(before >= 0))
        while position < min(end, self._page.stop):
            try:
                stop = position + width if width else wire.read_varint(self._data, position)[1]
            except ValueError:
                stop = end + 1
            if stop > end:
                span = Span(position, end, "damage", "The list ends in the middle of a number.")
                yield Node(depth, position, end, "unreadable", _bytes(end - position), [span])
                return
            wire_type = {0: wire.VARINT, 4: wire.FIXED32, 8: wire.FIXED64}[width]
            text, note = self._number(position, stop, wire_type, declared)
            span = Span(position, stop, "value", note)
            yield Node(depth, position, stop, f"[{index}]", text, [span])
            position, index = stop, index + 1

    def _number(self, start: int, end: int, wire_type: int, declared: Any) -> tuple[str, str]:
        kind = declared.type if declared else 0
        if end > len(self._data):
            return "cut short", "The file ends in the middle of this number."
        if wire_type == wire.VARINT:
            value = wire.read_varint(self._data, start)[0]
            if kind in _ZIGZAG:
                value = value >> 1 ^ -(value & 1)
            elif kind not in _UNSIGNED:
                value = wire.signed(value)
            rule = "7 bits a byte, lowest first, and a top bit of 1 if more follow"
            return str(value), f"{value}, as a varint: {rule}."
        dtype = np.dtype(_FIXED.get(kind, "u1"))
        if dtype.itemsize != end - start:
            dtype = np.dtype(f"<f{end - start}")
        text = str(np.frombuffer(self._data[start:end], dtype)[0])
        return text, f"{text}, as a little-endian {dtype.name}."


def _bytes(count: int) -> str:
    return counted(count, "byte")


def preview(data: bytes, start: int, end: int) -> str:
    head = data[start : min(end, start + 240)]
    text = head.decode(errors="ignore")
    # The last character may be cut in two.
    is_whole = len(head) - len(text.encode()) <= (3 if end - start > len(head) else 0)
    is_text = is_whole and wire.is_text(text.encode())
    return f'"{shortened(text, 60)}"' if is_text else _bytes(end - start)
