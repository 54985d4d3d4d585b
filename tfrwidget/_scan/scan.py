"""One pass over a set of records that feeds every block to some accumulators."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Protocol, Self

import numpy as np

from .._base.arrays import reuse_freed_memory
from .._base.cores import usable_cores
from .._base.job import Task, TaskSteps, uninterrupted
from .._protos.batch import Batch
from .._protos.columnar import BlockDecoder
from .._records.block import RawRecord
from .._records.records import BLOCK_BYTES, Address, RecordSet, pack
from .._schema.schema import Schema
from .cursor import FIRST_RECORD, Cursor, Stretch
from .prefetch import Prefetched, Prefetcher

LOCAL_BUDGET = 1 << 30
REMOTE_BUDGET = 64 << 20
_SMALLEST_BLOCK = 64 << 10
_FEWEST_RECORDS = 16
_LARGE_RECORD = 16 << 10
_RECORDS_FOR_A_SEEK = 100
_MOST_THREADS = 4
"""Accumulating is a third of a scan's work or more, and is done in order, by one thread."""
_FEWEST_RECORDS_THREADED = 15_000
"""With fewer in a block, NumPy's calls are so short that threads lose more in passing the GIL."""
_THREADED_STEP_SECONDS = 0.1
_DECODED_BYTES = 12 << 20


class Accumulator(Protocol):
    """Indifferent to how records are cut into batches."""

    @property
    def names(self) -> frozenset[str] | None:
        """The features that it looks at; None for all."""

    def add(self, batch: Batch) -> Iterable[None] | None:
        """May be a generator, to yield wherever a long addition can pause."""


class Mergeable(Accumulator, Protocol):
    """An accumulator that can be pickled to workers, each of which scans some of the records."""

    def merge(self, other: Self) -> None:
        """Take in what a fresh twin made of other records."""


class Scan:
    """A job that reads each block once, decodes it, and hands it to every accumulator.

    With a `budget` in bytes it reads that much, spread over the files, and rests: it is then
    `done`, and not `complete`. With no accumulators it reads nothing.

    Up to `threads` threads read and decode, by default one for each core, where blocks hold many
    records. They end within each step. The thread that steps calls the accumulators, in order.
    """

    def __init__(
        self,
        records: RecordSet,
        decoder: BlockDecoder,
        accumulators: Sequence[Accumulator],
        *,
        limit: int | None = None,
        budget: int | None = None,
        block_bytes: int = BLOCK_BYTES,
        origin: Address = FIRST_RECORD,
        threads: int | None = None,
    ) -> None:
        self.records = records
        self.accumulators = accumulators
        self.count = 0
        self.nbytes = 0
        wanted = [accumulator.names for accumulator in accumulators]
        self.names = None if None in wanted else frozenset().union(*filter(None, wanted))
        self._unfinished = len(records.parts) if accumulators else 0
        self._cursor = Cursor(records, self._unfinished, limit, budget, origin)
        decode = partial(decoder.decode, names=self.names)
        self._blocks = Prefetcher(self._cursor, decode, records.file_state.lock, block_bytes)
        self._threads = threads or min(_MOST_THREADS, usable_cores())
        self._decoded_in_bulk = 0
        self._largest_block = BLOCK_BYTES
        self._committed = 0
        self._committing: Task[None] | None = None
        reuse_freed_memory()

    @property
    def block_bytes(self) -> int:
        return self._blocks.block_bytes

    @block_bytes.setter
    def block_bytes(self, size: int) -> None:
        self._blocks.block_bytes = size

    @property
    def complete(self) -> bool:
        return not self._unfinished and not self.is_mid_block

    @property
    def is_mid_block(self) -> bool:
        """Whether some accumulators or columns have seen more records than others."""
        return self._committing is not None

    @property
    def has_failed(self) -> bool:
        """Whether an accumulator raised. Half a block is in, so the figures can never be right."""
        return bool(self._committing and self._committing.failure)

    @property
    def done(self) -> bool:
        return not self.is_mid_block and not self._blocks.has_more

    @property
    def progress(self) -> float:
        total = min(self._cursor.limit, self.records.estimate())
        return 1.0 if self.complete else min(1.0, self.count / max(1, total))

    def lift_budget(self) -> None:
        self._cursor.lift_budget()

    def pace(self, seconds: float) -> None:
        """Step once, and size the next block so that it takes about this long."""
        start, is_new_block, before = time.perf_counter(), not self.is_mid_block, self._committed
        self.step()
        ratio = seconds * max(1, self._committed - before) / max(time.perf_counter() - start, 1e-4)
        # A block that pauses has many columns, and a smaller one would only cost more of them.
        wanted = self.block_bytes * (min(ratio, 2) if is_new_block and not self.is_mid_block else 1)
        # One large record costs hardly less than a dozen, since each column has its price.
        least = max(_SMALLEST_BLOCK, _FEWEST_RECORDS * self.nbytes // max(1, self.count))
        self.block_bytes = min(self._largest_block, max(least, int(wanted)))

    def step(self) -> None:
        if self.done:
            return
        if not self._committing:
            preparation = self.records.preparation()
            if preparation and not preparation.done and self._is_worth_preparing:
                preparation.step()
                return
        if self._is_worth_threads:
            self._step_with_threads()
            return
        if not self._committing:
            self._committing = Task(self._commit(self._blocks.take_alone()))
        with uninterrupted():
            self._commit_further(self._committing)

    @property
    def _is_worth_preparing(self) -> bool:
        """Preparation reads every record, which the budget must allow and the limit repay."""
        size, budget = sum(shard.size for shard in self.records.shards), self._cursor.budget
        is_allowed = budget is None or size <= budget
        return is_allowed and self._cursor.limit * _RECORDS_FOR_A_SEEK >= self.records.estimate()

    @property
    def _is_worth_threads(self) -> bool:
        """Not where a read may take long, since an interrupt has to wait for the threads."""
        records = self.records
        is_quick = not records.is_remote and (records.done or not records.is_selection)
        is_bulk = self._decoded_in_bulk >= _FEWEST_RECORDS_THREADED
        return self._threads > 1 and is_quick and is_bulk and not self.is_mid_block

    def _step_with_threads(self) -> None:
        with uninterrupted(), self._blocks.helped(self._threads - 1, _THREADED_STEP_SECONDS):
            while self._blocks.is_working and not self._committing:
                if not (ready := self._blocks.take_helped()):
                    return
                self._committing = Task(self._commit(ready))
                del ready  # So that it is freed as soon as it is committed.
                self._commit_further(self._committing)

    def _commit_further(self, committing: Task[None]) -> None:
        committing.step()
        if committing.done:
            self._committing = None

    def _commit(self, ready: Prefetched) -> TaskSteps[None]:
        stretch, batches = ready.stretch, ready.batches or []
        for batch in batches:
            for accumulator in self.accumulators:
                yield from accumulator.add(batch) or ()
        if not self.count:  # Later blocks have no say, so that reading ahead changes no cut.
            self._size_blocks_like(stretch, batches)
        self._decoded_in_bulk = sum(len(batch) for batch in batches if batch.is_regular)
        self.count += stretch.records
        self.nbytes += stretch.nbytes
        self._unfinished -= stretch.finished_parts
        self._committed += 1
        self._blocks.drop_first()

    def _size_blocks_like(self, first: Stretch, batches: list[Batch]) -> None:
        """A column has its price, however few records share it; and ids grow as they decode."""
        is_default = self.block_bytes == BLOCK_BYTES
        records = max(first.records, first.records * BLOCK_BYTES // max(1, first.nbytes))
        if any(len(batch.columns) > 10 * records for batch in batches):
            self.block_bytes *= 4 if is_default else 1
            return
        ints = 8 * sum(len(c.narrow_ints) for batch in batches for c in batch.columns.values())
        if ints > 2 * first.nbytes:
            self._largest_block = _DECODED_BYTES * first.nbytes // ints
            self.block_bytes = min(self.block_bytes, self._largest_block)
        elif is_default and first.nbytes > _LARGE_RECORD * first.records:
            self.block_bytes *= 2


def decoder_for(schema: Schema) -> BlockDecoder:
    return BlockDecoder(schema.sample.type or "Example", schema.message_class)


def unasked_budget(records: RecordSet) -> int:
    """The bytes to scan when nobody has asked for all of them."""
    return REMOTE_BUDGET if records.is_remote else LOCAL_BUDGET


def each_record(records: RecordSet, addresses: Sequence[Address]) -> Iterator[RawRecord]:
    """Just these records, a block at a time."""
    done, packed = 0, pack(*np.array(addresses, np.int64).reshape(-1, 2).T)
    while done < len(packed):
        block = records.gather(packed[done:], BLOCK_BYTES)
        yield from block
        done += len(block)
