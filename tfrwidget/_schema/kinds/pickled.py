"""Pickles. They are named and outlined by their opcodes, and never loaded."""

import pickletools
from itertools import islice
from typing import Any

from ..._base.errors import DecodeError
from ..._base.quiet import silenced
from ..feature_type import Format, Kind
from .kind import Decoder, Header
from .raw import as_octets

_OPCODES_READ = 5000


def opcodes(data: bytes, limit: int = _OPCODES_READ) -> list[tuple[str, Any]]:
    try:
        with silenced():
            read = islice(pickletools.genops(data), limit)
            return [(opcode.name, argument) for opcode, argument, _ in read]
    except (ValueError, OverflowError) as error:
        raise DecodeError(f"not a valid pickle ({error})") from None


def _recognise(data: bytes) -> Header | None:
    has_protocol = data[:2] in (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
    is_protocol_0 = data.startswith((b"(dp", b"(lp", b"cnumpy", b"ccopy_reg"))
    if not (has_protocol or is_protocol_0) or not data.endswith(b"."):
        return None
    try:
        opcodes(data, 50)
    except DecodeError:
        return None
    return Header(Format.PICKLE)


PICKLE = Decoder(Kind.PICKLE, as_octets, _recognise)
