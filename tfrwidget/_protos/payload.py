"""What a record's payload is."""

from typing import Any

from .event import parse_event
from .example import parse_example, parse_ranking
from .other import parse_declared, parse_unknown
from .parsed import Parsed, PayloadType, object_array
from .tensor import tensor_header
from .wire import is_text


def _parse_bare_tensor(payload: bytes) -> Parsed | None:
    # Other messages start alike. Only a small one is searched for fields that a tensor lacks.
    if not (header := tensor_header(payload)) or not (header.shape or len(payload) < 4096):
        return None
    return Parsed(PayloadType.TENSOR, {"payload": object_array([payload])})


_PARSERS = (parse_example, parse_ranking, parse_event, _parse_bare_tensor, parse_unknown)


def parse_payload(payload: bytes, message_class: Any = None) -> Parsed:
    """Never fails: a payload that is no message is the one feature `payload`."""
    if message_class and (parsed := parse_declared(payload, message_class)):
        return parsed
    for parse in _PARSERS:
        if parsed := parse(payload):
            return parsed
    return Parsed(
        PayloadType.TEXT if is_text(payload) else PayloadType.BYTES,
        {"payload": object_array([payload])},
    )
