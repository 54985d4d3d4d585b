"""Reads records in any order at the speed of reading them in file order: an external merge sort.

One pass over the files gathers the wanted records a run at a time. Each run is sorted into the
wanted order and appended to a temporary file. The order is cut into equal ranges, and the records
of a range lie together in each run, so one read of each run gives them all.
"""

import math
import os
import tempfile
import weakref
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._base.job import Task, TaskSteps, run_for
from .block import Block, copy_spans
from .records import BLOCK_BYTES, RecordSet, part_of

MEMORY_BYTES = 16 << 20
"""The size of a run, and of the window that is merged from the runs."""
_RANGES = 1024
_MOST_AT_ONCE = 1 << 15
_SPARE_NUMBERS = 1 << 10
_ENTRY = np.dtype(
    [
        ("position", "i8"),
        ("size", "i8"),
        ("offset", "i8"),
        ("part", "i4"),
        ("intact", "?"),
        ("margins", "u1", 2),
    ],
    align=True,
)
_BOOKKEEPING_BYTES = 128
"""About the memory that a record takes besides its payload, while it is sorted."""


class _Run(NamedTuple):
    """Where each range's entries and payloads start in the temporary file, and last their end."""

    entries: Array
    payloads: Array


class ReorderedCopy:
    """A job, after which `read` gives the records with these `numbers` in that order."""

    def __init__(self, files: RecordSet, numbers: Array) -> None:
        self._files = files
        self._numbers = numbers
        self._made_at = os.getpid(), files.file_state.numbering
        self._file = tempfile.SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._range_size = -(-len(numbers) // _RANGES)
        self._range_bytes = np.zeros(_RANGES, np.int64)
        self._runs: list[_Run] = []
        self._size = self._overhead = 0
        self._window: tuple[int, Block] | None = None
        self._copying = Task(self._copy())

    @property
    def done(self) -> bool:
        return self._copying.done

    @property
    def progress(self) -> float:
        return self._copying.progress

    @property
    def is_void(self) -> bool:
        """Whether it failed, record numbers have changed, or a fork shares its file."""
        is_same = self._made_at == (os.getpid(), self._files.file_state.numbering)
        return not is_same or self._copying.failure is not None

    def step(self) -> None:
        with self._files.file_state.lock:
            self._copying.step()

    def read(self, position: int, count: int, size: int) -> Block:
        """From 1 to `count` records in about `size` bytes."""
        self._files.file_state.require_open()
        self._files.require_unchanged()
        with self._files.file_state.lock:
            if not self._window or not 0 <= position - self._window[0] < len(self._window[1]):
                self._window = None  # Freed before the next is read.
                self._window = self._merged(position // self._range_size)
            first, window = self._window
        block = window.take(slice(position - first, position - first + count))
        fitting = np.searchsorted(np.cumsum(block.ends - block.starts + block.overhead), size)
        return Block.joined([block.take(slice(int(fitting) + 1))])

    def _copy(self) -> TaskSteps[None]:
        files, positions = self._files, np.argsort(self._numbers)
        run_for(files.numbering(int(self._numbers.max()) + 1), math.inf)
        blocks: list[Block] = []
        parts: list[Array] = []
        start = done = held = 0
        wanted = _MOST_AT_ONCE
        appending: Future[None] | None = None
        with ThreadPoolExecutor(1) as pool:  # A run is stored while the next is gathered.
            while done < len(positions):
                numbers = self._numbers[positions[done : done + wanted]]
                addresses = files.addresses(numbers)
                blocks.append(block := files.gather(addresses, BLOCK_BYTES))
                parts.append(part_of(addresses[: len(block)]))
                done += len(block)
                # Looking up many more numbers than a block takes would cost more than reading it.
                wanted = min(_MOST_AT_ONCE, len(block) + _SPARE_NUMBERS)
                held += len(block.data) + _BOOKKEEPING_BYTES * len(block)
                if held >= MEMORY_BYTES or done == len(positions):
                    if appending:
                        appending.result()
                    appending = pool.submit(self._append, blocks, parts, positions[start:done])
                    blocks, parts, start, held = [], [], done, 0
                yield done / len(positions)
        if appending:
            appending.result()

    def _append(self, blocks: list[Block], parts: list[Array], positions: Array) -> None:
        """Sorts a run, and adds its entries and then its payloads to the temporary file."""
        entries, order = np.empty(len(positions), _ENTRY), np.argsort(positions)
        before, after = entries["margins"] = min(block.margins for block in blocks)
        entries["position"] = positions
        entries["size"] = np.concatenate([block.ends - block.starts for block in blocks])
        entries["offset"] = np.concatenate([block.offsets for block in blocks])
        entries["part"] = np.concatenate(parts)
        entries["intact"] = np.concatenate([block.intact for block in blocks])
        sizes, places = entries["size"] + (before + after), np.empty(len(order), np.int64)
        bounds = np.append(0, np.cumsum(sizes[order]))
        places[order] = bounds[:-1]
        payloads, done = np.empty(bounds[-1], np.uint8).data, 0
        for block in blocks:
            its = slice(done, done := done + len(block))
            copy_spans(block.data, block.starts - before, sizes[its], payloads, places[its])
        cuts = np.searchsorted(positions[order], np.arange(_RANGES + 1) * self._range_size)
        start, self._size = self._size, self._size + entries.nbytes + len(payloads)
        entry_cuts, byte_cuts = cuts * _ENTRY.itemsize, bounds[cuts]
        self._runs.append(_Run(start + entry_cuts, start + entries.nbytes + byte_cuts))
        self._range_bytes += np.diff(byte_cuts + cuts * _BOOKKEEPING_BYTES)
        self._overhead = blocks[0].overhead
        self._file.writelines([entries.take(order).tobytes(), payloads])

    def _merged(self, first: int) -> tuple[int, Block]:
        """As many ranges from this one on as fit in memory, and the position where they start."""
        fitting = np.searchsorted(np.cumsum(self._range_bytes[first:]), MEMORY_BYTES)
        stop = first + max(1, int(fitting))
        described = b"".join(self._stored(run.entries, first, stop) for run in self._runs)
        entries, start = np.frombuffer(described, _ENTRY), first * self._range_size
        before, after = entries["margins"].T
        order = np.empty(len(entries), np.int64)
        order[entries["position"] - start] = np.arange(len(entries))
        ends = (np.cumsum(entries["size"] + before + after) - after).take(order)
        paths = np.array([shard.source.path for shard in self._files.shards], object)
        return start, Block(
            b"".join(self._stored(run.payloads, first, stop) for run in self._runs),
            ends - entries["size"].take(order),
            ends,
            paths.take(entries["part"].take(order)),
            entries["offset"].take(order),
            entries["intact"].take(order),
            self._overhead,
            (int(before.min()), int(after.min())),
        )

    def _stored(self, bounds: Array, first: int, stop: int) -> bytes:
        self._file.seek(int(bounds[first]))
        return self._file.read(int(bounds[stop] - bounds[first]))
