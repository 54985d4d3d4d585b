"""Wire-format primitives that work on many places of one buffer at once."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.arrays import GOLDEN_GAMMA, Array, unaligned
from .wire import read_varint

_FEW = 24
_LOW_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
_TOO_LONG = 1 << 40
_LENGTH_BYTES = np.array(
    [
        [1 + ((byte & 0x7F) << shift) if 0 < byte < limit else _TOO_LONG for byte in range(256)]
        for shift, limit in ((7, 256), (14, 256), (21, 256), (28, 128))
    ]
)
"""By how much the second to fifth byte of a length moves a field's end.

A length in more bytes than it needs ends past any buffer, and so is refused.
"""


class IrregularError(Exception):
    """These spans, by position, are not laid out in the one way that the fast path knows."""

    def __init__(self, which: Array) -> None:
        self.which = which


def require(is_regular: Array) -> None:
    if not is_regular.all():
        raise IrregularError(np.flatnonzero(~is_regular))


@dataclass(frozen=True)
class Spans:
    """Byte ranges of one buffer."""

    data: bytes
    starts: Array
    ends: Array
    known_heads: Array | None = None

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[bytes]:
        data = self.data
        return (data[a:b] for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True))

    def __getitem__(self, which: Array | slice) -> "Spans":
        return Spans(self.data, self.starts[which], self.ends[which])

    @property
    def lengths(self) -> Array:
        return np.asarray(self.ends - self.starts)

    @property
    def heads(self) -> Array:
        """The uint64 at each start, which may reach past the end."""
        return load(self.data, self.starts)[0] if self.known_heads is None else self.known_heads

    @classmethod
    def of(cls, items: list[bytes]) -> "Spans":
        bounds = offsets(np.array([len(item) for item in items], np.int64))
        return cls(b"".join([*items, bytes(8)]), bounds[:-1], bounds[1:])

    def joined(self, padding: int = 0) -> Array:
        """All their bytes end to end, as uint8."""
        lengths, octets = self.lengths, np.frombuffer(self.data, np.uint8)
        bounds = offsets(lengths)
        if bounds[-1] < 40 * len(self):
            places = np.repeat(self.starts - bounds[:-1], lengths) + np.arange(bounds[-1])
            return np.concatenate([octets.take(places), np.zeros(padding, np.uint8)])
        if len(self) > _FEW and (lengths == lengths[0]).all():
            items = unaligned(self.data, f"V{lengths[0]}")[self.starts].view(np.uint8)
            return np.concatenate([items, np.zeros(padding, np.uint8)]) if padding else items
        # Copying a short span costs less than making a view of it.
        view = memoryview(self.data) if bounds[-1] > 4096 * len(self) else self.data
        parts = [view[a:b] for a, b in zip(self.starts.tolist(), self.ends.tolist(), strict=True)]
        return np.frombuffer(b"".join([*parts, bytes(padding)]), np.uint8)

    def detached(self) -> "Spans":
        """The same values, without the rest of the buffer."""
        bounds = offsets(self.lengths)
        return Spans(self.joined(8).tobytes(), bounds[:-1], bounds[1:])

    def to_arrow(self) -> Any:
        import pyarrow as pa

        buffers = [None, pa.py_buffer(offsets(self.lengths)), pa.py_buffer(self.joined())]
        return pa.Array.from_buffers(pa.large_binary(), len(self), buffers)


def offsets(counts: Array) -> Array:
    bounds = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=bounds[1:])
    return bounds


def load(data: Any, places: Array, count: int = 1) -> list[Array]:
    """The `count` uint64 that follow each place, with zeros past the end of the data."""
    if len(places) and len(data):
        # This waits for many cache lines at once, where the gather waits for each in turn.
        np.frombuffer(data, np.uint8).take(places, mode="clip")
    words = windows(data, places, 8 * count).view("<u8").reshape(-1, count)
    return list(np.ascontiguousarray(words.T))


def windows(data: Any, places: Array, size: int) -> Array:
    """The `size` bytes that follow each place, with zeros past the end of the data.

    They are gathered as opaque items: NumPy gathers unaligned integers several times slower.
    """
    last = len(data) - size
    if len(places) and places.max() <= last:
        return np.asarray(unaligned(data, f"V{size}")[places])
    found, is_inside = np.zeros(len(places), f"V{size}"), places <= last
    found[is_inside] = unaligned(data, f"V{size}")[places[is_inside]]
    tail = bytes(data[max(0, last) :]) + bytes(size)
    inside_tail = np.minimum(places[~is_inside], len(data)) - max(0, last)
    found[~is_inside] = unaligned(tail, f"V{size}")[inside_tail]
    return found


def delimited(data: bytes, places: Array) -> tuple[Array, Array, Array]:
    """The one-byte tag, the body's start and its end, of the fields at these places."""
    octets = np.frombuffer(data, np.uint8)
    tags, lengths = octets.take(places, mode="clip"), octets[1:].take(places, mode="clip")
    bodies = places + 2
    if not len(longer := (lengths > 0x7F).nonzero()[0]):
        return tags, bodies, bodies + lengths
    ends = bodies + (lengths & 0x7F)
    for moves in _LENGTH_BYTES:
        which = slice(None) if len(longer) == len(places) else longer
        byte = octets.take(bodies[which], mode="clip")
        bodies[which] += 1
        ends[which] += moves.take(byte)
        if not len(longer := longer[byte > 0x7F]):
            break
    return tags, bodies, ends


def repeated(spans: Spans) -> tuple[Array, Spans]:
    """Split each span into its repeats of field 1. Returns how many each has, and all the bodies.

    One cursor a span moves on a field a step. The bodies are then put in the buffer's order,
    which makes every later gather from them several times faster.
    """
    owners = np.flatnonzero(spans.starts < spans.ends)
    places, limits = spans.starts[owners], spans.ends[owners]
    counts, steps, rest = np.zeros(len(spans), np.int64), [], []
    while len(owners) >= _FEW:
        tags, bodies, places = delimited(spans.data, places)
        if not (is_regular := (tags == 0x0A) & (places <= limits)).all():
            raise IrregularError(owners[~is_regular])
        steps.append((owners, bodies, places))
        if not (goes_on := places < limits).all():
            counts[owners] = len(steps)
            owners, places, limits = owners[goes_on], places[goes_on], limits[goes_on]
    for owner, place, limit in zip(owners.tolist(), places.tolist(), limits.tolist(), strict=True):
        if (bounds := _repeats_in_one(spans.data, place, limit)) is None:
            raise IrregularError(np.array([owner]))
        counts[owner] = len(steps) + len(bounds) // 2
        rest.append((owner, bounds))
    if steps and not rest and len(steps[0][0]) == len(steps[-1][0]):
        starts, ends = (np.array([step[side] for step in steps]).T.ravel() for side in (1, 2))
        return counts, Spans(spans.data, starts, ends)
    firsts = offsets(counts)
    starts, ends = np.empty((2, firsts[-1]), np.int64)
    for number, (owners, bodies, places) in enumerate(steps):
        slots = firsts[owners] + number
        starts[slots], ends[slots] = bodies, places
    for owner, bounds in rest:
        later = slice(firsts[owner] + len(steps), firsts[owner + 1])
        starts[later], ends[later] = bounds[0::2], bounds[1::2]
    return counts, Spans(spans.data, starts, ends)


def owners_of(counts: Array) -> Array:
    return np.repeat(np.arange(len(counts)), counts)


def _repeats_in_one(data: bytes, place: int, limit: int) -> Array | None:
    bounds: list[int] = []
    while place + 1 < limit and data[place] == 0x0A:
        length, body = data[place + 1], place + 2
        if length > 0x7F:
            try:
                length, body = read_varint(data, place + 1)
            except ValueError:
                return None
        place = body + length
        bounds += (body, place)
    return np.array(bounds, np.int64) if place == limit else None


def packed_floats(spans: Spans) -> tuple[Array, Array]:
    counts = spans.lengths >> 2
    if (counts == 1).all():
        return counts, spans.heads.astype(np.uint32).view(np.float32)
    return counts, spans.joined().view("<f4")


def _words(spans: Spans) -> list[Array]:
    """The spans' bytes, eight to a row and zero beyond each end. The last byte is the length."""
    lengths = spans.lengths
    count = int(lengths.max(initial=0)) // 8 + 1
    rows = load(spans.data, spans.starts, count) if count > 1 else [spans.heads.copy()]
    for number, row in enumerate(rows):
        row &= _LOW_BYTES.take(lengths - 8 * number if number else lengths, mode="clip")
    rows[-1] |= lengths.view(np.uint64) << np.uint64(56)
    return rows


def group_equal(spans: Spans) -> tuple[Array, Array]:
    """A group number for each span, equal for equal bytes, and one member of each group.

    Spans, each under 256 bytes, claim slots of a hash table. Those that differ from their slot's
    holder try again.
    """
    words, waiting = _words(spans), np.arange(len(spans))
    groups = np.empty(len(spans), np.int64)
    members: list[Array] = [waiting[:0]]
    while count := len(waiting):
        mixed = words[0] * GOLDEN_GAMMA
        for row in words[1:]:
            mixed ^= mixed >> np.uint64(29 + len(members) % 7)
            mixed += row
            mixed *= GOLDEN_GAMMA
        bits = min(16, count.bit_length() + 1)
        slots = (mixed >> np.uint64(64 - bits)).view(np.int64)
        holders = np.full(1 << bits, -1)
        holders[slots] = np.arange(count)
        taken = np.flatnonzero(holders >= 0)
        chosen = holders[taken]
        holders[taken] = np.arange(len(taken))
        local = holders.take(slots)
        differs = np.zeros(count, bool)
        for row in words:
            differs |= row != row.take(chosen).take(local)
        if len(members) == 1:
            groups = local
        else:
            groups[waiting] = local + sum(map(len, members))
        members.append(waiting[chosen])
        again = np.flatnonzero(differs)
        waiting, words = waiting[again], [row[again] for row in words]
    return groups, np.concatenate(members)
