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
from .block import Block
from .records import BLOCK_BYTES, RecordSet, part_of

MEMORY_BYTES = 16 << 20
"""The size of a run, and of the window that is merged from the runs."""
_RANGES = 1024
_MOST_AT_ONCE = 1 << 15
_ENTRY = np.dtype(
    [
        ("position", "i8"),
        ("size", "i8"),
        ("offset", "i8"),
        ("part", "i4"),
        ("intact", "?"),
        ("margins", "u1", 2),
    ]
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
        start = done = held = 0
        appending: Future[None] | None = None
        with ThreadPoolExecutor(1) as pool:  # A run is written while the next is gathered.
            while done < len(positions):
                numbers = self._numbers[positions[done : done + _MOST_AT_ONCE]]
                blocks.append(block := files.gather(files.addresses(numbers), BLOCK_BYTES))
                done += len(block)
                held += len(block.data) + _BOOKKEEPING_BYTES * len(block)
                if held >= MEMORY_BYTES or done == len(positions):
                    run = self._sorted_run(blocks, positions[start:done])
                    if appending:
                        appending.result()
                    appending = pool.submit(self._file.writelines, run)
                    blocks, start, held = [], done, 0
                yield done / len(positions)
        if appending:
            appending.result()

    def _sorted_run(self, blocks: list[Block], positions: Array) -> tuple[bytes, bytes]:
        """Its entries and its payloads, which are noted as the next in the temporary file."""
        order = np.argsort(positions)
        block, positions = Block.joined([Block.joined(blocks).take(order)]), positions[order]
        entries = np.empty(len(block), _ENTRY)
        entries["position"] = positions
        entries["size"] = block.ends - block.starts
        entries["offset"] = block.offsets
        entries["part"] = part_of(self._files.addresses(self._numbers[positions]))
        entries["intact"] = block.intact
        entries["margins"] = block.margins
        cuts = np.searchsorted(positions, np.arange(_RANGES + 1) * self._range_size)
        byte_cuts = np.append(0, block.ends + block.margins[1])[cuts]
        start, self._size = self._size, self._size + entries.nbytes + len(block.data)
        self._runs.append(_Run(start + cuts * _ENTRY.itemsize, start + entries.nbytes + byte_cuts))
        self._range_bytes += np.diff(byte_cuts + cuts * _BOOKKEEPING_BYTES)
        self._overhead = block.overhead
        return entries.tobytes(), block.data

    def _merged(self, first: int) -> tuple[int, Block]:
        """As many ranges from this one on as fit in memory, and the position where they start."""
        fitting = np.searchsorted(np.cumsum(self._range_bytes[first:]), MEMORY_BYTES)
        stop = first + max(1, int(fitting))
        described = b"".join(self._stored(run.entries, first, stop) for run in self._runs)
        data = b"".join(self._stored(run.payloads, first, stop) for run in self._runs)
        entries = np.frombuffer(described, _ENTRY)
        before, after = entries["margins"].T
        ends = np.cumsum(entries["size"] + before + after) - after
        paths = np.array([shard.source.path for shard in self._files.shards], object)
        block = Block(
            data,
            ends - entries["size"],
            ends,
            paths[entries["part"]],
            entries["offset"],
            entries["intact"],
            self._overhead,
            (int(before.min()), int(after.min())),
        )
        return first * self._range_size, block.take(np.argsort(entries["position"]))

    def _stored(self, bounds: Array, first: int, stop: int) -> bytes:
        self._file.seek(int(bounds[first]))
        return self._file.read(int(bounds[stop] - bounds[first]))
