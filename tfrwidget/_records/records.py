"""Records across files: their addresses and their numbers."""

import sys
import time
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._base.job import Job, Until
from .block import Block, RawRecord
from .file_state import SharedFileState
from .formats import UNCOMPRESSED
from .part import Part
from .shard import Shard

BLOCK_BYTES = 4 << 20
_NEARBY = 64
_ORDINAL_BITS = 40
_FILES_A_CHECK = 16
_LONGEST_STEP = 0.04
_STEP_SECONDS_A_PART = 4e-6


class Address(NamedTuple):
    """Where a record is. Unlike its number, this is known without counting the earlier files."""

    part: int
    ordinal: int


class RecordSet:
    """The records of a dataset: its parts in order, numbered from 0 across them.

    As a job, it counts them. `shards` are the files behind the parts.
    """

    def __init__(
        self, parts: Sequence[Part], shards: Sequence[Shard], file_state: SharedFileState
    ) -> None:
        self.parts = parts
        self.shards = shards
        self.file_state = file_state
        self._starts = [0]
        self._numbering = file_state.numbering
        self._checked = 0

    @cached_property
    def is_remote(self) -> bool:
        return any(shard.source.is_remote for shard in self.shards)

    @property
    def is_compressed(self) -> bool:
        """Of the files that have been opened."""
        return any(shard.compression not in (None, UNCOMPRESSED) for shard in self.shards)

    @property
    def downloaded(self) -> int:
        """The bytes fetched so far for the whole dataset, read-ahead included."""
        return self.file_state.downloads.total

    @property
    def has_exact_size(self) -> bool:
        return all(shard.source.known_size is not None for shard in self.shards)

    def require_unchanged(self) -> None:
        """Raise SourceChangedError if any file changed. Call it before answering from memory."""
        self.file_state.changes.run([shard.source for shard in self.shards if not shard.refusal])

    def check_unchanged(self) -> None:
        """The same for a few local files a call, which is cheap enough for every request."""
        for _ in range(0 if self.is_remote else min(_FILES_A_CHECK, len(self.shards))):
            if not (shard := self.shards[self._checked]).refusal:
                shard.source.check()
            self._checked = (self._checked + 1) % len(self.shards)

    @property
    def starts(self) -> list[int]:
        """The number of each part's first record as far as known, and last the total."""
        with self.file_state.lock:
            if self._numbering != self.file_state.numbering:
                self._starts, self._numbering = [0], self.file_state.numbering
            starts, parts = self._starts, self.parts
            while len(starts) <= len(parts) and (total := parts[len(starts) - 1].total) is not None:
                starts.append(starts[-1] + total)
        return starts

    @property
    def done(self) -> bool:
        return len(self.starts) > len(self.parts)

    @property
    def progress(self) -> float:
        return 1.0 if self.done else self.covered / max(1, sum(part.size for part in self.parts))

    @property
    def covered(self) -> int:
        return self._whole_size if self.done else sum(part.covered for part in self.parts)

    @cached_property
    def _whole_size(self) -> int:
        return sum(part.size for part in self.parts)

    @property
    def numbered(self) -> int:
        """How many records have a number so far."""
        starts = self.starts
        return starts[-1] + (0 if self.done else self.parts[len(starts) - 1].count)

    def step(self) -> None:
        """Of very many parts, several at once, since whoever steps sums them all in between."""
        deadline = time.perf_counter() + min(_LONGEST_STEP, _STEP_SECONDS_A_PART * len(self.parts))
        self.advance()
        while not self.done and time.perf_counter() < deadline:
            self.advance()

    def advance(self) -> None:
        """Count a little further, in one part."""
        with self.file_state.lock:
            if not self.done:
                self.parts[len(self.starts) - 1].advance()

    def estimate(self) -> int:
        if self.done:
            return self.numbered
        count = sum(part.total or part.count for part in self.parts)
        return max(count, round(count / max(self.progress, 1e-12)))

    def numbering(self, count: int, start: int | None = None) -> Job:
        """The job after which the first `count` records, or all there are, have numbers.

        Those from `start` on, or else the last of them, have then been found in their files too.
        """
        return Locating(self, max(0, count - 1) if start is None else start, count)

    def found(self, start: int, stop: int) -> list[Address]:
        """As many of these records, from the first on, as can be read without a search."""
        addresses = map(self.address, range(start, min(stop, self.numbered)))
        return list(takewhile(lambda at: at.ordinal < self.parts[at.part].count, addresses))

    def reaching(self, part: int) -> Until:
        """The job after which the records of this part have numbers."""
        return Until(self, lambda: len(self.starts) > part)

    def address(self, number: int) -> Address:
        part = bisect_right(self.starts, number) - 1
        return Address(part, number - self._starts[part])

    def number(self, address: Address) -> int | None:
        starts = self.starts
        return starts[address.part] + address.ordinal if address.part < len(starts) else None

    def numbers(self, packed: Array) -> Array:
        """The numbers of packed addresses. The earlier files must have been counted."""
        starts = np.array(self.starts, np.int64)
        return np.asarray(starts[part_of(packed)] + ordinal_of(packed))

    def addresses(self, numbers: Array) -> Array:
        """The packed addresses of records that have numbers."""
        starts = np.array(self.starts, np.int64)
        parts = starts.searchsorted(numbers, "right") - 1
        return np.asarray((parts << _ORDINAL_BITS) + numbers - starts[parts])

    def files_of(self, packed: Array) -> Array:
        """The position in `shards` of the file that holds each of these records."""
        return part_of(packed)

    def fetch(self, address: Address) -> RawRecord:
        block = self.parts[address.part].read(address.ordinal, 1, 0)
        if not block:
            raise IndexError(f"{self.parts[address.part].name} has no record {address.ordinal}")
        return next(iter(block))

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[tuple[Address, Block]]:
        for number, part in enumerate(self.parts):
            ordinal = 0
            while block := part.read(ordinal, sys.maxsize - 1, size):
                yield Address(number, ordinal), block
                ordinal += len(block)

    def preparation(self) -> Job | None:
        """A job that makes reading every record quicker, where there is one."""
        return None

    def prepare(self) -> None:
        """Run the `preparation` now, for a caller that will read every record."""

    def gather(self, packed: Array, size: int) -> Block:
        """The first of these records, as many as take about `size` bytes or a short step.

        Neighbours share one read.
        """
        gaps = np.diff(packed)
        ends = np.append(np.flatnonzero((gaps < 0) | (gaps >= _NEARBY)) + 1, len(packed))
        found: list[Block] = []
        at, total, deadline = 0, 0, time.perf_counter() + _LONGEST_STEP
        while not found or (
            at < len(packed) and 2 * total < size and time.perf_counter() < deadline
        ):
            part, first = unpack(int(packed[at]))
            wanted = packed[at : ends[ends.searchsorted(at, "right")]] - packed[at]
            block = self.parts[part].read(first, int(wanted[-1]) + 1, size)
            if not block:
                raise IndexError(f"{self.parts[part].name} has no record {first}")
            block = block.take(wanted[: wanted.searchsorted(len(block))])
            is_compact = 2 * block.nbytes > len(block.data) and np.diff(block.starts).all()
            found.append(block if is_compact else Block.joined([block]))
            at += len(block)
            total += block.nbytes
        return found[0] if len(found) == 1 else Block.joined(found)

    def narrowed(self, parts: Sequence[int]) -> "RecordSet":
        """Some of the files, numbered from 0."""
        shards = [self.shards[part] for part in parts]
        return RecordSet(shards, shards, self.file_state)

    @property
    def is_selection(self) -> bool:
        return self.parts is not self.shards


@dataclass(frozen=True)
class Locating:
    """A job: numbers the records up to `stop`, then finds those from `start` in their files."""

    records: RecordSet
    start: int
    stop: int

    @property
    def done(self) -> bool:
        return self._is_numbered and not self._unsearched()

    @property
    def progress(self) -> float:
        if not self._is_numbered:
            return min(1.0, max(self.records.progress, self.records.numbered / max(self.stop, 1)))
        part, wanted = self._unsearched() or (None, 0)
        return min(1.0, part.count / wanted) if part else 1.0

    def step(self) -> None:
        if not self._is_numbered:
            self.records.advance()
        elif unsearched := self._unsearched():
            unsearched[0].advance()

    @property
    def _is_numbered(self) -> bool:
        return self.records.numbered >= self.stop or self.records.done

    def _unsearched(self) -> tuple[Part, int] | None:
        """A part whose length was only declared, and how many of its records are wanted."""
        records, starts = self.records, self.records.starts
        if self.start < min(self.stop, starts[-1]):
            last = records.address(min(self.stop, starts[-1]) - 1).part
            for at in range(records.address(self.start).part, last + 1):
                part, wanted = records.parts[at], min(self.stop, starts[at + 1]) - starts[at]
                # Whoever wants the last record also learns whether it is the last.
                if not part.complete and (part.count < wanted or wanted == part.total):
                    return part, max(1, wanted)
        return None


def pack(part: int | Array, ordinals: Array) -> Array:
    """Addresses as int64s that sort in record order."""
    return (part << _ORDINAL_BITS) + ordinals.astype(np.int64, copy=False)


def part_of(packed: Array) -> Array:
    return packed >> _ORDINAL_BITS


def ordinal_of(packed: Array) -> Array:
    return packed & (1 << _ORDINAL_BITS) - 1


def unpack(packed: int) -> Address:
    return Address(packed >> _ORDINAL_BITS, packed & (1 << _ORDINAL_BITS) - 1)
