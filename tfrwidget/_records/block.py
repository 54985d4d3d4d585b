"""A run of payloads in one buffer: the unit in which records are read and decoded."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array, unaligned

_PADDING = bytes(8)
_SPANS_WORTH_AN_ARRAY = 32


class RawRecord(NamedTuple):
    """One record's payload, where it is stored, and whether it passed its checksum."""

    payload: bytes
    path: str
    offset: int
    intact: bool


@dataclass(frozen=True)
class Block:
    """Payload i is `data[starts[i] : ends[i]]`.

    All other bytes of `data` mean nothing. A huge payload is the whole of `data`, so that taking
    it out copies nothing.
    """

    data: bytes
    starts: Array
    ends: Array
    paths: Array
    offsets: Array
    intact: Array
    overhead: int = 0
    """The bytes that the file's format stores for each record besides its payload."""
    margins: tuple[int, int] = (0, 0)
    """How many of those `data` holds before and after each payload. A copy reuses them."""

    def __len__(self) -> int:
        return len(self.starts)

    def __iter__(self) -> Iterator[RawRecord]:
        data, spans = self.data, zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        others = (column.tolist() for column in (self.paths, self.offsets, self.intact))
        fields = zip((data[start:end] for start, end in spans), *others, strict=True)
        # What RawRecord's constructor does, without a Python call for each record.
        return map(partial(tuple.__new__, RawRecord), fields)

    @property
    def nbytes(self) -> int:
        """What these records take in an uncompressed file."""
        return int((self.ends - self.starts).sum()) + self.overhead * len(self)

    def take(self, which: Array | slice) -> "Block":
        starts, ends = self.starts[which], self.ends[which]
        paths, offsets, intact = self.paths[which], self.offsets[which], self.intact[which]
        return Block(self.data, starts, ends, paths, offsets, intact, self.overhead, self.margins)

    def between(self, margins: tuple[int, int]) -> memoryview:
        """The payloads end to end, each with so many of the bytes before and after it."""
        return _copied(self.data, self.starts - margins[0], self.ends + margins[1])

    @staticmethod
    def of(
        payloads: Sequence[bytes | memoryview],
        paths: Array,
        offsets: Array,
        intact: Array,
        overhead: int = 0,
    ) -> "Block":
        bounds = np.cumsum([0, *map(len, payloads)], dtype=np.int64)
        return Block(padded(payloads), bounds[:-1], bounds[1:], paths, offsets, intact, overhead)

    @staticmethod
    def joined(blocks: Sequence["Block"]) -> "Block":
        """One block of all these records, holding no byte of any other."""
        before, after = margins = min(block.margins for block in blocks)
        pieces = [block.between(margins) for block in blocks]
        sizes = np.concatenate([block.ends - block.starts for block in blocks])
        ends = np.cumsum(sizes + (before + after)) - after
        return Block(
            padded(pieces),
            ends - sizes,
            ends,
            np.concatenate([block.paths for block in blocks]),
            np.concatenate([block.offsets for block in blocks]),
            np.concatenate([block.intact for block in blocks]),
            blocks[0].overhead,
            margins,
        )


def padded(pieces: Sequence[bytes | memoryview]) -> bytes:
    """The `data` of a block, with room to read a whole word at any payload's last byte."""
    return b"".join([*pieces, _PADDING])


def _copied(data: bytes, starts: Array, ends: Array) -> memoryview:
    """These spans, end to end. Those of one size are copied together, as items of an array."""
    if len(starts) and (starts[1:] == ends[:-1]).all():
        return memoryview(data)[starts[0] : ends[-1]]
    sizes = ends - starts
    copy, places = np.empty(sizes.sum(), np.uint8).data, np.cumsum(sizes) - sizes
    # NumPy sorts narrow types by radix.
    order = np.argsort(sizes.astype(np.min_scalar_type(sizes.max(initial=0))), kind="stable")
    cuts = np.flatnonzero(np.diff(sizes[order])) + 1
    if len(starts) < _SPANS_WORTH_AN_ARRAY * (len(cuts) + 1):
        view = memoryview(data)
        for start, size, at in zip(starts.tolist(), sizes.tolist(), places.tolist(), strict=True):
            copy[at : at + size] = view[start : start + size]
        return copy
    for group in np.split(order, cuts):
        if size := int(sizes[group[0]]):
            spans = unaligned(data, f"V{size}")[starts[group]]
            unaligned(copy, f"V{size}")[places[group]] = spans
    return copy


def repeated_path(path: str, count: int) -> Array:
    """The `paths` of a block whose records all come from one file."""
    return np.broadcast_to(np.array(path, object), count)
