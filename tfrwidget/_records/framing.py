"""The record frame: u64 length, its masked CRC-32C, the payload, its masked CRC-32C."""

import struct
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from crc32c import crc32c

from .._base.arrays import Array, unaligned

HEADER = 12
FOOTER = 4
FRAMING = HEADER + FOOTER
_MASK_DELTA = 0xA282EAD8
_ALL_ONES = 0xFFFFFFFF
_HEADER_FIELDS = struct.Struct("<QI")
_SMALL_HEADER = np.dtype([("length", "<u2"), ("zeros", "V6"), ("checksum", "<u4")])
# These four bytes take a CRC-32C register from zero to its initial value.
_REGISTER_RESET = 0x641F6454
_COPIED_BYTES = 1 << 20
_FURTHEST = 1 << 62
_LARGEST_IN_BULK = 1536
_FEWEST_IN_BULK = 1000


def mask(crc: Any) -> Any:
    """TensorFlow's masking of a checksum, for an int or a uint32 array."""
    return ((crc >> 15 | crc << 17) + _MASK_DELTA) & _ALL_ONES


class _FrameSizes(dict[bytes, int]):
    """Header bytes to the whole frame's size, or 0. One look-up both decodes and verifies."""

    def __missing__(self, header: bytes) -> int:
        if len(header) < HEADER:
            return 0
        length, stored = _HEADER_FIELDS.unpack(header)
        if mask(crc32c(header[:8])) != stored:
            return 0
        if len(self) > 1 << 16:
            self.clear()
        self[header] = size = int(length) + FRAMING
        return size


_FRAME_SIZES = _FrameSizes()


def frame_size(header: bytes) -> int:
    """The size of the frame that starts with these bytes, or 0 if they are no valid header."""
    return _FRAME_SIZES[header[:HEADER]]


def walk(data: bytes) -> Array:
    """The positions of consecutive valid headers from 0 on, then where their frames end."""
    sizes = _FRAME_SIZES
    known = _leading_small_frames(data)
    position, end = int(known[-1]), len(data)
    bounds = []
    while position < end and (size := sizes[data[position : position + 12]]):
        position += size
        bounds.append(position)
    if position > _FURTHEST:
        bounds[-1] = _FURTHEST
    return np.concatenate([known, np.array(bounds, np.int64)])


def follow(data: bytes, starts: Array, counts: Array) -> Array | None:
    """What `walk` gives, for runs of so many frames whose headers were verified before.

    One cursor a run moves on a frame a step. None if the runs do not meet.
    """
    lengths = unaligned(data, "<u4")
    places = np.empty((int(counts.max()) + 1, len(starts)), np.int64)
    places[0] = starts
    for here, following in pairwise(places):
        np.add(here + FRAMING, lengths[np.minimum(here, len(lengths) - 1)], out=following)
    ends = places[counts, np.arange(len(starts))]
    if (ends[:-1] != starts[1:]).any() or ends[-1] > len(data):
        return None
    return np.append(places.T[np.arange(len(places)) < counts[:, None]], ends[-1])


def _leading_small_frames(data: bytes) -> Array:
    """The start of what `walk` gives, found all at once. Just [0] where that would not pay.

    A length under 65,536 has six zero bytes, so its header overlaps an aligned word under 256,
    and starts in the word before that. Only those four places need their checksum tested.
    """
    nothing, size = np.zeros(1, np.int64), frame_size(data)
    if not 0 < size <= min(_LARGEST_IN_BULK, len(data) // _FEWEST_IN_BULK):
        return nothing
    is_low = np.frombuffer(data, "<u4", len(data) // 4)[1:-2] < 256
    if np.count_nonzero(is_low) > 4 * len(data) // size:  # The payloads are full of zeros.
        return nothing
    places = 4 * is_low.nonzero()[0]
    lengths = np.ndarray((len(places), 4), "<u8", unaligned(data, "V16")[places], 0, (16, 1))
    small = (lengths < 1 << 16).ravel().nonzero()[0]
    starts = places.take(small >> 2) + (small & 3)
    headers = unaligned(data, f"V{HEADER}")[starts].view(_SMALL_HEADER)
    is_valid = _small_length_checksums().take(headers["length"]) == headers["checksum"]
    starts, lengths = starts[is_valid], headers["length"][is_valid]
    bounds = np.concatenate([nothing, starts + lengths + FRAMING])
    # A header inside a payload, a larger frame or damage ends the chain.
    is_chained = np.append(starts == bounds[:-1], False)
    return bounds[: is_chained.argmin() + 1]


@cache
def _small_length_checksums() -> Array:
    of_zero, tables = _length_crc_tables()
    return np.asarray(mask(tables[1][:, None] ^ tables[0] ^ np.uint32(of_zero))).ravel()


def frame(payload: bytes) -> bytes:
    length = len(payload).to_bytes(8, "little")
    checks = (mask(crc32c(part)).to_bytes(FOOTER, "little") for part in (length, payload))
    return b"".join([length, next(checks), payload, next(checks)])


@cache
def _length_crc_tables() -> tuple[int, Array]:
    """A CRC is linear, so a length's is the XOR of one table entry for each of its bytes."""
    of_zero = crc32c(bytes(8))
    tables = [
        [crc32c((value << 8 * place).to_bytes(8, "little")) ^ of_zero for value in range(256)]
        for place in range(5)
    ]
    return of_zero, np.array(tables, np.uint32)


def find_header(data: bytes) -> int | None:
    """The first position of a valid header whose length is under a terabyte."""
    if len(data) < HEADER:
        return None
    octets, words = np.frombuffer(data, np.uint8), unaligned(data, "<u4")
    stored = words[8:]
    places = np.flatnonzero((words[4:-4] < 256) & (stored != 0))
    of_zero, tables = _length_crc_tables()
    crcs = np.full(len(places), of_zero, np.uint32)
    for place, table in enumerate(tables):
        crcs ^= table[octets[places + place]]
    found = places[mask(crcs) == stored[places]]
    return int(found[0]) if len(found) else None


def verify_payloads(data: bytes, bounds: Array) -> Array:
    """Whether each payload matches its checksum, for frames that lie end to end at `bounds`."""
    count = len(bounds) - 1
    is_many_and_small = count > 32 and bounds[-1] - bounds[0] < 4096 * count
    if is_many_and_small:
        step = 1 + count * _COPIED_BYTES // int(bounds[-1] - bounds[0])
        if all(_all_match(data, bounds[at : at + step + 1]) for at in range(0, count, step)):
            return np.ones(count, bool)
    view, edges = memoryview(data), bounds.tolist()
    crcs = [crc32c(view[edges[i] + HEADER : edges[i + 1] - FOOTER]) for i in range(count)]
    stored = unaligned(data, "<u4")[bounds[1:] - FOOTER]
    matches: Array = mask(np.array(crcs, np.uint32)) == stored
    return matches


def _all_match(data: bytes, bounds: Array) -> bool:
    """Check every payload with one CRC call.

    In a copy, each footer becomes the register value that its payload should leave, which zeroes
    the register, and each header becomes bytes that take it from zero to its initial value. Any
    mismatch then survives to the end.
    """
    patched = np.empty(bounds[-1] - bounds[0] + HEADER, np.uint8)
    patched[:-HEADER] = np.frombuffer(data, np.uint8)[bounds[0] : bounds[-1]]
    footers = bounds[1:] - (bounds[0] + FOOTER)
    rotated = unaligned(patched, f"V{FOOTER}")[footers].view("<u4") - np.uint32(_MASK_DELTA)
    seams = np.zeros((len(footers), 4), "<u4")  # A footer and the next header.
    seams[:, 0], seams[:, 3] = ~(rotated << 15 | rotated >> 17), _REGISTER_RESET
    unaligned(patched, f"V{FRAMING}")[footers] = seams.view(f"V{FRAMING}").ravel()
    return crc32c(patched.data[HEADER:-HEADER]) == _ALL_ONES
