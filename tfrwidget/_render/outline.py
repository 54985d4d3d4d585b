"""JSON, protobuf messages, nested Examples and pickles as trees that open a level at a time."""

import json
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from .._base import limits
from .._base.errors import TFRecordError
from .._base.phrases import byte_size, counted, shortened
from .._protocol.previews import TreeLevel, TreeNode
from .._protos import wire
from .._protos.example import parse_example
from .._protos.other import enum_name, field_items
from .._protos.parsed import Parsed, Values, kind_of
from .._schema.feature_type import Kind
from .._schema.kinds import recognise
from .._schema.kinds.pickled import opcodes
from .._schema.kinds.text import load_json
from .text import hex_preview, number, scalar

_PAGE = 100
_OPENED_AT_FIRST = 60
_TEXT = 300


class Node(NamedTuple):
    label: str
    text: str = ""
    children: Callable[[], Iterator["Node"]] | None = None


def bytes_node(label: str, data: bytes, kind: str) -> Node:
    if kind == Kind.JSON:
        return _json_node(label, load_json(data))
    if kind == Kind.PICKLE:
        text = f"pickle, {byte_size(len(data))}: its opcodes, not loaded"
        return Node(label, text, lambda: _pickle_nodes(data))
    if kind == Kind.EXAMPLE:
        if not (parsed := parse_example(data)):
            raise TFRecordError("not an Example")
        return Node(label, parsed.type, lambda: _example_nodes(parsed))
    return Node(label, byte_size(len(data)), lambda: _wire_nodes(data, 0, len(data)))


def summary(data: bytes, kind: str) -> str:
    """The first fields of a message, on one line."""
    children = (
        bytes_node("", data, kind).children if kind in (Kind.EXAMPLE, Kind.PROTOBUF) else None
    )
    fields = islice(children() if children else (), 6)
    return shortened(
        "  ".join(f"{n.label}: {'{…}' if n.children else n.text}" for n in fields), 160
    )


def _json_node(label: str, item: Any) -> Node:
    if isinstance(item, dict) and item:
        return Node(
            label, counted(len(item), "key"), lambda: (_json_node(*p) for p in item.items())
        )
    if isinstance(item, list) and item:
        text = counted(len(item), "item")
        return Node(
            label, text, lambda: (_json_node(str(at), each) for at, each in enumerate(item))
        )
    return Node(label, shortened(json.dumps(item, ensure_ascii=False), _TEXT))


def _pickle_nodes(data: bytes) -> Iterator[Node]:
    for name, argument in opcodes(data):
        if isinstance(argument, bytes | bytearray):
            yield Node(name, f"{byte_size(len(argument))}: {hex_preview(bytes(argument[:13]))}")
        elif name not in ("MEMOIZE", "FRAME", "PUT", "BINPUT", "LONG_BINPUT"):
            is_huge = isinstance(argument, int) and argument.bit_length() > 1000
            yield Node(
                name, "" if argument is None else "…" if is_huge else scalar(str(argument), _TEXT)
            )


def _example_nodes(parsed: Parsed) -> Iterator[Node]:
    yield from (_feature_node(name, values) for name, values in parsed.features.items())
    for name, steps in parsed.feature_lists.items():

        def each_step(steps: list[Values] = steps) -> Iterator[Node]:
            return (_feature_node(str(at), values) for at, values in enumerate(steps))

        yield Node(name, counted(len(steps), "step"), each_step)


def _feature_node(label: str, values: Values) -> Node:
    if values is None:
        return Node(label, "no kind")

    def item_node(at: object, item: Any) -> Node:
        return (
            _content_node(str(at), item) if isinstance(item, bytes) else Node(str(at), number(item))
        )

    if len(values) == 1:
        return item_node(label, values[0])
    if len(values) <= 12 and values.dtype != object:
        return Node(label, f"[{', '.join(map(number, values))}]")
    text = f"{kind_of(values)}[{len(values)}]"
    return Node(label, text, lambda: (item_node(*pair) for pair in enumerate(values)))


def _content_node(label: str, data: bytes) -> Node:
    kind, header = recognise(data) or (None, None)
    if not kind or not header:
        return Node(label, f"{byte_size(len(data))}: {hex_preview(data, 24)}")
    if kind.name in (Kind.TEXT, Kind.JSON):
        return Node(label, f'"{scalar(data, _TEXT)}"')
    if kind.name in (Kind.EXAMPLE, Kind.PROTOBUF, Kind.PICKLE):
        return bytes_node(label, data, kind.name)
    return Node(
        label, f"{header.format} {header.dtype}{list(header.shape or ())}, {byte_size(len(data))}"
    )


def _wire_nodes(data: bytes, start: int, end: int) -> Iterator[Node]:
    try:
        for field in wire.fields(data, start, end):
            label, body = str(field.number), data[field.body : field.end]
            if field.wire_type == wire.VARINT:
                yield Node(label, str(wire.signed(wire.read_varint(body, 0)[0])))
            elif field.wire_type == wire.LENGTH:
                yield _content_node(label, body)
            else:
                yield Node(label, fixed_text(body))
    except ValueError as error:
        yield Node("error", f"not protobuf from here on: {error}")


def fixed_text(body: bytes) -> str:
    """Four or eight bytes, as a float unless that is so extreme that an int is likelier."""
    real = np.frombuffer(body, f"<f{len(body)}")[0]
    is_real = real == 0 or 1e-20 < abs(float(real)) < 1e20
    return (
        number(real) if is_real else str(struct.unpack("<i" if len(body) == 4 else "<q", body)[0])
    )


def message_nodes(message: Any) -> Iterator[Node]:
    """The fields of a message whose class is known."""
    for field, _ in message.ListFields():
        for item in field_items(message, field):
            if field.message_type:
                yield Node(field.name, field.message_type.name, partial(message_nodes, item))
            elif isinstance(item, bytes | str):
                yield _content_node(field.name, item if isinstance(item, bytes) else item.encode())
            elif field.enum_type:
                yield Node(field.name, enum_name(field, item))
            else:
                yield Node(field.name, number(np.float32(item) if field.cpp_type == 6 else item))


def level(roots: Callable[[], Iterator[Node]], path: Sequence[int], start: int) -> TreeLevel:
    """A page of the children at `path`, with as many deeper levels as fit a first look."""
    if len(path) > limits.PROTOBUF_DEPTH:
        raise TFRecordError(f"nesting is shown to a depth of {limits.PROTOBUF_DEPTH}")
    for position in path:
        node = next(islice(roots(), position, None), None)
        roots = node.children if node and node.children else lambda: iter(())
    room = [_OPENED_AT_FIRST]

    def page(nodes: Iterator[Node], first: int, depth: int) -> TreeLevel:
        listed = list(islice(nodes, first, first + _PAGE + 1))
        room[0] -= len(listed)
        described = []
        for node in listed[:_PAGE]:
            entry: TreeNode = {
                "label": scalar(node.label),
                "text": node.text,
                "opens": bool(node.children),
            }
            if node.children and room[0] > 0 and depth < 3:
                entry["inside"] = page(node.children(), 0, depth + 1)
            described.append(entry)
        return {"nodes": described, "more": len(listed) > _PAGE}

    return page(roots(), start, 0)
