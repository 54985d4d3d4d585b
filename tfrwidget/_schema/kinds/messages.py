"""Protobuf messages inside a feature. They decode to their bytes, and are shown as a tree."""

from ..._protos.example import parse_example
from ..._protos.wire import is_message
from ..feature_type import Format, Kind
from .kind import Decoder, Header
from .raw import as_octets


def _recognise_example(data: bytes) -> Header | None:
    parsed = parse_example(data) if data[:1] in (b"\x0a", b"\x12") else None
    return Header(parsed.type) if parsed and any(parsed.keys()) else None


EXAMPLE = Decoder(Kind.EXAMPLE, as_octets, _recognise_example)
PROTOBUF = Decoder(
    Kind.PROTOBUF,
    as_octets,
    lambda data: Header(Format.PROTOBUF) if is_message(data) else None,
    False,
)
