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
from .block import Block, padded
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


class _Window(NamedTuple):
    """The records from position `first` on. The one at `first + i` is stored `order[i]`th."""

    first: int
    order: Array
    entries: Array
    payloads: memoryview
    bounds: Array

    def holds(self, position: int) -> bool:
        return 0 <= position - self.first < len(self.order)


class ReorderedCopy:
    """A job, after which `read` gives the records with these `numbers` in that order."""

    def __init__(self, files: RecordSet, numbers: Array) -> None:
        self._files = files
        self._numbers = numbers
        self._paths = np.array([shard.source.path for shard in files.shards], object)
        self._made_at = os.getpid(), files.file_state.numbering
        self._file = tempfile.SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._range_size = -(-len(numbers) // _RANGES)
        self._range_bytes = np.zeros(_RANGES, np.int64)
        self._runs: list[_Run] = []
        self._size = self._overhead = 0
        self._window: _Window | None = None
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
            if not self._window or not self._window.holds(position):
                self._window = None  # Freed before the next is read.
                self._window = self._merged(position // self._range_size)
            window = self._window
        which = window.order[position - window.first :][:count]
        ends = np.cumsum(window.bounds[which + 1] - window.bounds[which])
        fitting = slice(int(ends.searchsorted(size)) + 1)
        entries, ends = window.entries.take(which[fitting]), ends[fitting]
        before, after = entries["margins"].T
        return Block(
            padded([_taken(window.payloads, window.bounds, which[fitting])]),
            ends - after - entries["size"],
            ends - after,
            self._paths.take(entries["part"]),
            entries["offset"].copy(),
            entries["intact"].copy(),
            self._overhead,
            (int(before.min()), int(after.min())),
        )

    def _copy(self) -> TaskSteps[None]:
        files, positions = self._files, np.argsort(self._numbers)
        run_for(files.numbering(int(self._numbers.max()) + 1), math.inf)
        blocks: list[Block] = []
        parts: list[Array] = []
        start = done = held = 0
        wanted = _MOST_AT_ONCE
        storing: Future[None] | None = None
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
                    run = self._sorted(blocks, parts, positions[start:done])
                    blocks, parts, start, held = [], [], done, 0
                    if storing:
                        storing.result()
                    storing = pool.submit(self._file.writelines, run)
                yield done / len(positions)
        if storing:
            storing.result()

    def _sorted(
        self, blocks: list[Block], parts: list[Array], positions: Array
    ) -> list[memoryview]:
        """A run's entries and then its payloads, which must be the next bytes of the file."""
        block = Block.joined(blocks)
        entries, order = np.empty(len(positions), _ENTRY), np.argsort(positions)
        entries["position"] = positions
        entries["size"] = block.ends - block.starts
        entries["offset"] = block.offsets
        entries["part"] = np.concatenate(parts)
        entries["intact"] = block.intact
        entries["margins"] = block.margins
        payloads = _taken(block.data, _bounds(entries), order)
        entries = entries.take(order)
        cuts = np.searchsorted(entries["position"], np.arange(_RANGES + 1) * self._range_size)
        start, self._size = self._size, self._size + entries.nbytes + len(payloads)
        entry_cuts, byte_cuts = cuts * _ENTRY.itemsize, _bounds(entries)[cuts]
        self._runs.append(_Run(start + entry_cuts, start + entries.nbytes + byte_cuts))
        self._range_bytes += np.diff(byte_cuts + cuts * _BOOKKEEPING_BYTES)
        self._overhead = block.overhead
        return [entries.view(np.uint8).data, payloads]

    def _merged(self, first: int) -> _Window:
        """As many ranges from this one on as fit in memory."""
        fitting = np.searchsorted(np.cumsum(self._range_bytes[first:]), MEMORY_BYTES)
        stop, start = first + max(1, int(fitting)), first * self._range_size
        entries = np.frombuffer(self._stored([r.entries for r in self._runs], first, stop), _ENTRY)
        payloads = self._stored([run.payloads for run in self._runs], first, stop)
        order = np.empty(len(entries), np.int64)
        order[entries["position"] - start] = np.arange(len(entries))
        return _Window(start, order, entries, payloads, _bounds(entries))

    def _stored(self, cuts: list[Array], first: int, stop: int) -> memoryview:
        """These ranges of each run, end to end."""
        spans = [(int(each[first]), int(each[stop] - each[first])) for each in cuts]
        data, done = np.empty(sum(size for _, size in spans), np.uint8).data, 0
        for start, size in spans:
            self._file.seek(start)
            done += self._file.readinto(data[done : done + size])
        return data[:done]


def _bounds(entries: Array) -> Array:
    """Where each payload starts with its margins, if they lie end to end, and last their end."""
    before, after = entries["margins"].T
    return np.append(0, np.cumsum(entries["size"] + before + after))


def _taken(data: bytes | memoryview, bounds: Array, which: Array) -> memoryview:
    """Some of the pieces between `bounds`, end to end. Arrow moves each byte once; NumPy, twice."""
    import pyarrow as pa

    # `pa.array` would import pandas.
    buffers = [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    pieces = pa.Array.from_buffers(pa.large_binary(), len(bounds) - 1, buffers)
    number_type = pa.from_numpy_dtype(which.dtype)
    numbers = pa.Array.from_buffers(number_type, len(which), [None, pa.py_buffer(which)])
    return memoryview(pieces.take(numbers).buffers()[2])
