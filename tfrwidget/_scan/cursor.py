"""Cuts a set of records into the blocks that a scan decodes."""

import sys
import time
from collections import deque
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._base.job import uninterrupted
from .._records.block import Block
from .._records.records import BLOCK_BYTES, Address, RecordSet, pack

_MOST_RECORDS = 30_000
_MOST_FILES = 128
_LONGEST_READ_SECONDS = 0.2
FIRST_RECORD = Address(0, 0)


class Stretch(NamedTuple):
    """What one read gave: a range of one file, or several small files."""

    blocks: list[tuple[Block, Array]]
    """Each with its records' packed addresses. Files of two formats do not share a block."""
    records: int
    nbytes: int
    finished_parts: int


class _Range(NamedTuple):
    part: int
    first: int
    block: Block | None
    nbytes: int
    is_last: bool


class Cursor:
    """Reads each record once, up to `limit` records, or `budget` bytes spread over the files.

    `origin` is the address of the first record, for a worker that is given only some of them.
    """

    def __init__(
        self, records: RecordSet, parts: int, limit: int | None, budget: int | None, origin: Address
    ) -> None:
        self.limit = sys.maxsize if limit is None else limit
        self.budget = budget
        self._records = records
        self._first_part = origin.part
        self._count = self._nbytes = 0
        self._downloaded_before = records.downloaded
        self._ordinals = [origin.ordinal] + [0] * (parts - 1)
        self._bytes_read = [0] * parts
        self._queue = deque(_spread(parts, budget))

    @property
    def has_more(self) -> bool:
        spent = max(self._nbytes, self._records.downloaded - self._downloaded_before)
        is_spent = self.budget is not None and spent >= self.budget
        return bool(self._queue) and self._count < self.limit and not is_spent

    def lift_budget(self) -> None:
        self.budget = None
        self._queue = deque(sorted(self._queue))

    def read(self, size: int, keep: Callable[[Stretch], None]) -> None:
        """Give about `size` bytes of records to `keep`. If that fails, nothing has changed."""
        ranges = self._next_ranges(size)
        stretch = Stretch(
            self._blocks([each for each in ranges if each.block]),
            sum(len(each.block or ()) for each in ranges),
            sum(each.nbytes for each in ranges),
            sum(each.is_last for each in ranges),
        )
        with uninterrupted():
            for each in ranges:
                self._move_past(each)
            keep(stretch)

    def _next_ranges(self, size: int) -> list[_Range]:
        """Small files are read together, since every block has a price for each column."""
        ranges: list[_Range] = []
        wanted, room = min(_MOST_RECORDS, self.limit - self._count), size
        if self.budget is not None:
            room = min(size, self.budget - self._nbytes)
        deadline = time.perf_counter() + _LONGEST_READ_SECONDS
        for part in self._queue:
            if ranges and (part < ranges[-1].part or self._records.parts[part].size > room):
                break
            ranges.append(found := self._range(part, wanted, size))
            wanted -= len(found.block or ())
            room -= found.nbytes
            is_full = not wanted or len(ranges) == _MOST_FILES or time.perf_counter() > deadline
            if is_full or not found.is_last or self._records.is_remote:
                break
        return ranges

    def _range(self, number: int, count: int, size: int) -> _Range:
        part, first = self._records.parts[number], self._ordinals[number]
        share_left = (self.budget or 0) // len(self._ordinals) - self._bytes_read[number]
        block = part.read(first, count, min(size, share_left) if share_left > 0 else size)
        is_last = part.complete and first + len(block or ()) >= part.count
        return _Range(number, first, block, block.nbytes if block else 0, is_last)

    def _blocks(self, ranges: list[_Range]) -> list[tuple[Block, Array]]:
        found = []
        for _, alike in groupby(ranges, lambda each: each.block and each.block.overhead):
            blocks, addresses = [], []
            for part, first, block, _, _ in alike:
                if block:
                    blocks.append(block)
                    ordinals = np.arange(first, first + len(block))
                    addresses.append(pack(self._first_part + part, ordinals))
            joined = blocks[0] if len(blocks) == 1 else Block.joined(blocks)
            found.append((joined, np.concatenate(addresses)))
        return found

    def _move_past(self, read: _Range) -> None:
        count = len(read.block or ())
        self._count += count
        self._nbytes += read.nbytes
        self._ordinals[read.part] += count
        self._bytes_read[read.part] += read.nbytes
        if read.is_last:
            self._queue.popleft()
        elif self.budget and self._bytes_read[read.part] * len(self._ordinals) >= self.budget:
            self._queue.rotate(-1)


def _spread(count: int, budget: int | None) -> list[int]:
    """In order; but where the budget cannot reach every file, every nth first."""
    stride = 1 if budget is None else max(1, count * BLOCK_BYTES // max(budget, 1))
    return sorted(range(count), key=lambda part: part % stride)
