"""Other protobuf messages as features: by name given their class, else by field number."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from . import wire
from .messages import try_parse
from .parsed import Parsed, PayloadType, Values, object_array

_MOST_FIELDS = 100_000
_NUMERIC_TYPES = {1: "i8", 2: "i8", 3: "i8", 4: "u8", 5: "f8", 6: "f4", 7: "?"}  # By cpp_type.


def parse_unknown(payload: bytes) -> Parsed | None:
    if not wire.is_message(payload):
        return None
    grouped: dict[int, list[wire.Field]] = defaultdict(list)
    try:
        for field in islice(wire.fields(payload, 0, len(payload)), _MOST_FIELDS + 1):
            grouped[field.number].append(field)
    except ValueError:
        return None
    if sum(map(len, grouped.values())) > _MOST_FIELDS:
        return Parsed(PayloadType.PROTOBUF, {"payload": object_array([payload])})
    features = {f"field {n}": _wire_values(payload, grouped[n]) for n in sorted(grouped)}
    return Parsed(PayloadType.PROTOBUF, features)


def _wire_values(data: bytes, fields: list[wire.Field]) -> Values:
    bodies = [data[field.body : field.end] for field in fields]
    wire_types = {field.wire_type for field in fields}
    if wire_types == {wire.VARINT}:
        return np.array([wire.signed(wire.read_varint(body, 0)[0]) for body in bodies], np.int64)
    if wire_types in ({wire.FIXED32}, {wire.FIXED64}):
        return np.frombuffer(b"".join(bodies), f"<f{len(bodies[0])}")
    return object_array(bodies)


def parse_declared(payload: bytes, message_class: Any) -> Parsed | None:
    """Nested fields become "a/b" features; those inside repeated messages line up as lists."""
    if (message := try_parse(message_class, payload)) is None:
        return None
    return Parsed(message.DESCRIPTOR.name, dict(_flattened([message], "")))


def is_repeated(field: Any) -> bool:
    # protobuf 7 has only `is_repeated`, and 4 only `label`.
    return bool(field.is_repeated if hasattr(field, "is_repeated") else field.label == 3)


def field_items(message: Any, field: Any) -> list[Any]:
    """A field's values as a list. A map gives its entries, by key."""
    value = getattr(message, field.name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        return [value.GetEntryClass()(key=key, value=value[key]) for key in sorted(value)]
    if is_repeated(field):
        return list(value)
    return [value] if not field.has_presence or message.HasField(field.name) else []


def enum_name(field: Any, number: int) -> str:
    value = field.enum_type.values_by_number.get(number)
    return str(value.name if value else number)


def _flattened(messages: list[Any], prefix: str) -> Iterator[tuple[str, Values]]:
    for field in messages[0].DESCRIPTOR.fields:
        name = prefix + field.name
        if not (items := [item for message in messages for item in field_items(message, field)]):
            continue
        if field.message_type:
            yield from _flattened(items, name + "/")
        elif field.enum_type:
            yield name, object_array(enum_name(field, item).encode() for item in items)
        elif field.cpp_type in _NUMERIC_TYPES:
            yield name, np.array(items, _NUMERIC_TYPES[field.cpp_type])
        else:
            yield name, object_array(i.encode() if isinstance(i, str) else i for i in items)
