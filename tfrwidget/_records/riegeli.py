"""Where the chunks of an ArrayRecord file are, from its footer.

An ArrayRecord is a Riegeli/records file: chunks of records, with a block header at each 64 KiB.
Its last block, the postscript, points to a footer chunk that lists the other chunks. The
array-record package decodes chunks and checks their hashes, but does not say where they lie.
"""

from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._storage.source import Source

BLOCK_BYTES = 1 << 16
SIGNATURE = rb"\x83\xaf\x70\xd1\x0d\x88\x4a\x3f|.{24}\x91\xba\xc2\x3c\x92\x87\xe1\xa9"
"""A pattern: the hash of the first block header, or that of the first chunk header."""
_BLOCK_HEADER = 24
_CHUNK_HEADER = 40
_POSTSCRIPT_MAGIC = 0x71930E704FDAE05E
_CODECS = {b"b": "brotli", b"z": "zstd", b"s": "snappy"}


class Chunks(NamedTuple):
    """Each array has an item for each chunk, and then one for the end of the last."""

    offsets: Array
    ordinals: Array
    """The records before the chunk."""
    payload_bytes: Array
    """The unpacked size of those records."""


NO_CHUNKS = Chunks(*np.zeros((3, 1), np.int64))


def footer_offset(source: Source) -> int | None:
    """None if the file does not end in a postscript, as a cut or unfinished one does not."""
    start = source.stamp.size - BLOCK_BYTES
    if start < BLOCK_BYTES or start % BLOCK_BYTES:
        return None
    # Three uncompressed copies of a message follow: field 1 is the offset, field 2 the magic.
    data = source.read(start + _BLOCK_HEADER + _CHUNK_HEADER, 32)
    match _varints(data[5:]).tolist()[:4]:
        case [0x08, offset, 0x10, magic] if magic == _POSTSCRIPT_MAGIC and 0 < offset < start:
            return int(offset)
    return None


def read_chunks(source: Source, footer: int) -> Chunks | None:
    """Call once the footer's hash is verified. None if it does not describe this file."""
    stop = source.stamp.size - BLOCK_BYTES
    chunk = _without_block_headers(source.read(footer, stop - footer), footer)
    size = int.from_bytes(chunk[8:16], "little")
    if len(chunk) - size > 2 * BLOCK_BYTES:  # More than padding follows: files were joined.
        return None
    data = chunk[_CHUNK_HEADER : _CHUNK_HEADER + size]
    codec, (sizes_size, rest) = _CODECS.get(data[:1]), _split_varint(data[1:])
    # The first record describes the file. Each other has a chunk's offset, bytes and records.
    first_size = _split_varint(_unpacked(rest[:sizes_size], codec))[0]
    numbers = _varints(_unpacked(rest[sizes_size:], codec)[first_size:]).astype(np.int64)
    if len(numbers) % 6 or (numbers.reshape(-1, 6)[:, ::2] != [0x08, 0x10, 0x18]).any():
        return None
    offsets, sizes, counts = numbers.reshape(-1, 6)[:, 1::2].T
    bounds = np.append(offsets, footer)
    # The library finds a record's chunk by dividing by the first chunk's count.
    is_even = counts.all() and (counts[:-1] == counts[:1]).all() and (counts <= counts[:1]).all()
    if not is_even or (np.diff(bounds) <= 0).any():
        return None
    return Chunks(bounds, np.append(0, counts.cumsum()), np.append(0, sizes.cumsum()))


def _without_block_headers(data: bytes, offset: int) -> bytes:
    first = -offset % BLOCK_BYTES
    blocks = range(first, len(data), BLOCK_BYTES)
    return b"".join([data[:first], *(data[at + _BLOCK_HEADER : at + BLOCK_BYTES] for at in blocks)])


def _unpacked(data: bytes, codec: str | None) -> bytes:
    if not codec:
        return data
    import pyarrow as pa

    size, packed = _split_varint(data)
    return bytes(pa.decompress(packed, size, codec, asbytes=True))


def _split_varint(data: bytes) -> tuple[int, bytes]:
    length = 1 + next(at for at, byte in enumerate(data) if byte < 0x80)
    return int(_varints(data[:length])[0]), data[length:]


def _varints(data: bytes) -> Array:
    """The whole varints that lie end to end in the data, as uint64."""
    octets = np.frombuffer(data, np.uint8)
    bounds = np.append(0, np.flatnonzero(octets < 0x80) + 1)
    starts, lengths = bounds[:-1], np.diff(bounds)
    values = np.zeros(len(starts), np.uint64)
    for place in range(min(10, lengths.max(initial=0))):
        longer = np.flatnonzero(lengths > place)
        bits = (octets[starts[longer] + place] & 0x7F).astype(np.uint64)
        values[longer] |= bits << np.uint64(7 * place)
    return values
