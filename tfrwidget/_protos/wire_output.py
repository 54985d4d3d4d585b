"""The pieces of protobuf's wire format that an Example is written with."""

from functools import lru_cache

BYTES_LIST, FLOAT_LIST, INT_LIST = b"\n", b"\x12", b"\x1a"
"""The tags of a Feature's three fields."""
_SHORT_VARINTS = [bytes([number]) for number in range(128)]


def varint(number: int) -> bytes:
    if number < 128:
        return _SHORT_VARINTS[number]
    octets = bytearray()
    while number > 127:
        octets.append(number & 127 | 128)
        number >>= 7
    octets.append(number)
    return bytes(octets)


def delimited(tag: bytes, body: bytes) -> bytes:
    """A field that holds bytes or a message."""
    return tag + varint(len(body)) + body


def field_prefix(size: int) -> bytes:
    """What precedes a body of this size in a message's field 1."""
    return b"\n" + varint(size)


@lru_cache(1 << 14)
def entry_prefix(name: str, list_tag: bytes, size: int, is_bare: bool = False) -> bytes:
    """What precedes a value of this size in an entry of an Example's map of features.

    A bare value is the whole body of the list message, and not one field of it.
    """
    prefix = b"" if is_bare else field_prefix(size)
    for tag in (list_tag, b"\x12"):
        prefix = tag + varint(len(prefix) + size) + prefix
    prefix = delimited(b"\n", name.encode()) + prefix
    return field_prefix(len(prefix) + size) + prefix
