"""Decodes the packed varints of many Int64Lists at once."""

from typing import Any

import numpy as np

from .._base.arrays import Array, unaligned
from .spans import Spans, offsets

_CHUNK_BYTES = 1 << 18
"""Its arrays stay in the processor's cache."""
_PACKING_STEPS = np.array(
    [
        (1, 0x007F007F007F007F, 0x3F803F803F803F80),
        (2, 0x00003FFF00003FFF, 0x0FFFC0000FFFC000),
        (4, 0x000000000FFFFFFF, 0x00FFFFFFF0000000),
    ],
    np.uint64,
)
"""A shift and two masks, which close the gaps between pairs of 7, then 14, then 28 bits."""
_SMALLEST_OF_LENGTH = np.array([0, 0, *(1 << 7 * count for count in range(1, 10))], np.uint64)


def packed_varints(spans: Spans) -> tuple[Array, Array]:
    """How many varints each span holds, and all of them. Each span must end where one does.

    They come as uint16, uint32 or int64, whichever holds them all.
    """
    lengths = spans.lengths
    if (longest := lengths.max(initial=0)) <= 10 and lengths.all():
        values = _leading_varints(spans, 4 < longest <= 8)
        # A value that is so large must take all the bytes of its span.
        if (values.astype(np.uint64) >= _SMALLEST_OF_LENGTH.take(lengths)).all():
            return np.ones(len(spans), np.int64), values
    octets, bounds = spans.joined(4), offsets(lengths)
    is_first = np.empty(bounds[-1], bool)
    is_first[:1] = True
    np.less(octets[:-5], 0x80, out=is_first[1:])
    values = np.empty(np.count_nonzero(is_first), np.uint16)
    before, done = np.zeros(len(bounds), np.int64), 0
    every_word = unaligned(octets, "<u4")
    for at in range(0, len(is_first), _CHUNK_BYTES):
        places = is_first[at : at + _CHUNK_BYTES].nonzero()[0]
        words = every_word[at : at + _CHUNK_BYTES].copy().take(places, mode="wrap")
        found, dtype = _decoded(octets[at:], places, words)
        values = values.astype(np.promote_types(values.dtype, dtype), copy=False)
        values[done : done + len(places)] = found
        inside = slice(*bounds.searchsorted([at, at + _CHUNK_BYTES], "right"))
        before[inside] = done + places.searchsorted(bounds[inside] - at)
        done += len(places)
    return np.diff(before), values


def _leading_varints(spans: Spans, are_long: bool) -> Array:
    """The varint that each span starts with. `are_long` if many take from five to eight bytes."""
    words = spans.heads
    if not are_long or not (stops := ~words & np.uint64(0x8080808080808080)).all():
        return _decoded(spans.data, spans.starts, words.astype(np.uint32))[0]
    words = words & (stops ^ stops - np.uint64(1))
    for shift, low, high in _PACKING_STEPS:
        words = words & low | words >> shift & high
    return np.asarray(words.view(np.int64))


def _decoded(data: Any, places: Array, words: Array) -> tuple[Array, type]:
    """The varints at these places, and a narrow type that holds them.

    `words` are the uint32 at the places, and are overwritten.
    """
    # Adding one carries through every byte that goes on, so ~(spare + 1) masks off what follows.
    spare = words | np.uint32(0x7F7F7F7F)
    words &= np.subtract(np.uint32(0xFFFFFFFE), spare, out=spare)
    largest = words.max(initial=0)
    longer = (words >= 0x80000000).nonzero()[0] if largest >= 0x80000000 else None
    if largest > 0x7F:
        np.right_shift(words, np.uint32(1), out=spare)
        spare &= np.uint32(0x3F803F80)
        words &= np.uint32(0x007F007F)
        words |= spare
    if largest > 0x7FFF:
        np.right_shift(words, np.uint32(16), out=spare)
        spare *= np.uint32((1 << 16) - (1 << 14))
        words -= spare
    if longer is None:
        return words, np.uint16 if largest < 0x40000 else np.uint32
    values, octets = words.astype(np.int64), np.frombuffer(data, np.uint8)
    for count in range(4, 10):
        byte = octets.take(places[longer] + count, mode="clip")
        values[longer] |= (byte & 0x7F).astype(np.int64) << 7 * count
        if not len(longer := longer[byte > 0x7F]):
            break
    return values, np.int64
