"""Chosen records of another set, in the chosen order: slices, subsets, shuffles and splits."""

import math
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._base.job import Job, Task, TaskSteps, run, run_for
from .block import Block
from .records import BLOCK_BYTES, Address, RecordSet
from .reordering import ReorderedCopy

Chooser = Callable[[], TaskSteps[Array]]
"""Works out the record numbers of a selection, when they are first needed. It must pickle."""

_MOST_AT_ONCE = 1 << 15
_FEWEST_JUMPS_WORTH_A_COPY = 256
_LARGE_RECORD = 32 << 10
_SECONDS_BEFORE_COPYING = 0.1


class SelectedRecords(RecordSet):
    """A record set whose only part is a Selection."""

    def __init__(self, parent: RecordSet, choice: slice | Array | Chooser) -> None:
        self.selection = Selection(parent, choice)
        super().__init__([self.selection], parent.shards, parent.file_state)

    def preparation(self) -> Job | None:
        return self.selection.reordered_copy() if self.selection.is_chosen else self

    def prepare(self) -> None:
        self._choose()
        if job := self.selection.reordered_copy():
            run(job, "Reordering")

    def files_of(self, packed: Array) -> Array:
        if not len(packed):
            return packed
        files, numbers = self.selection.in_files(first := int(packed.min()), int(packed.max()) + 1)
        return files.files_of(files.addresses(numbers[packed - first]))

    def blocks(self, size: int = BLOCK_BYTES) -> Iterator[tuple[Address, Block]]:
        """The first records come at once, since the caller may want no more."""
        spent, ordinal = 0.0, 0
        while True:
            if spent > _SECONDS_BEFORE_COPYING:
                self.prepare()
            self._choose()
            start = time.perf_counter()
            if not (block := self.selection.read(ordinal, _MOST_AT_ONCE, size)):
                return
            spent += time.perf_counter() - start
            yield Address(0, ordinal), block
            ordinal += len(block)

    def _choose(self) -> None:
        if not self.selection.is_chosen:
            run(self, "Choosing records")


class Selection:
    """The chosen records as one part. `choice` holds their numbers in `parent`."""

    name = "selection"
    size = 1000

    def __init__(self, parent: RecordSet, choice: slice | Array | Chooser) -> None:
        self.parent = parent
        self.choice: slice | Array = np.empty(0, np.int64) if callable(choice) else choice
        self._chooser = choice if callable(choice) else None
        self._chosen_at: int | None = None
        """The files' `numbering` when the chooser last finished."""
        self._choosing: Task[Array] | None = None
        self._copy: ReorderedCopy | None = None
        self._is_planned = False

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_choosing": None, "_copy": None, "_is_planned": False}

    @property
    def covered(self) -> int:
        return self.size if self.complete else int(self.size * self.parent.progress)

    @property
    def count(self) -> int:
        return len(self.numbers())

    @property
    def complete(self) -> bool:
        choice = self.choice
        if not isinstance(choice, slice):
            return self.is_chosen
        if self.parent.done:
            return True
        stop = choice.stop
        return _runs_forward(choice) and stop is not None and stop <= self.parent.numbered

    @property
    def total(self) -> int | None:
        return self.count if self.complete else None

    def advance(self) -> None:
        with self.parent.file_state.lock:
            if self.is_chosen or not self._chooser:
                self.parent.advance()
                return
            if not self._choosing or self._choosing.failure:
                self._choosing = Task(self._chooser())
            self._choosing.step()
            if self._choosing.done:
                self.choice, self._choosing = self._choosing.result, None
                self._copy, self._is_planned = None, False
                self._chosen_at = self.parent.file_state.numbering

    def read(self, ordinal: int, count: int, size: int) -> Block | None:
        file_state = self.parent.file_state
        while True:  # Again, if reading showed that the numbers were wrong.
            numbering = file_state.numbering
            try:
                block = self._read(ordinal, count, size)
            except IndexError:
                if numbering == file_state.numbering:
                    raise
            else:
                if numbering == file_state.numbering:
                    return block

    def reordered_copy(self) -> Job | None:
        """A job that copies the records in the chosen order, if they are small and scattered.

        It is known once the selection is complete. Reading works without it, a seek a record.
        """
        with self.parent.file_state.lock:
            if self.complete and (not self._is_planned or (self._copy and self._copy.is_void)):
                self._copy, self._is_planned = self._planned_copy(), True
            return self._copy

    @property
    def is_chosen(self) -> bool:
        """False until a Chooser has given the numbers."""
        return not self._chooser or self._chosen_at == self.parent.file_state.numbering

    def _planned_copy(self) -> ReorderedCopy | None:
        files, numbers = self.in_files(0, self.count)
        if np.count_nonzero(numbers[1:] < numbers[:-1]) < _FEWEST_JUMPS_WORTH_A_COPY:
            return None
        is_large = files.covered > _LARGE_RECORD * files.numbered
        if is_large and not files.is_remote and not files.is_compressed:
            return None
        return ReorderedCopy(files, numbers)

    def _read(self, ordinal: int, count: int, size: int) -> Block | None:
        while ordinal >= self.count and not self.complete:
            self.advance()
        if ordinal >= self.count:
            return None
        count = min(count, _MOST_AT_ONCE)
        if count > 1 and (copy := self._copy) and copy.done and not copy.is_void:
            return copy.read(ordinal, count, size)
        files, numbers = self.in_files(ordinal, ordinal + count)
        if (last := int(numbers.max())) >= files.numbered:
            run_for(files.numbering(last + 1), math.inf)
            if last >= files.numbered:
                raise IndexError(f"There is no record {last:,}: a file has fewer than declared.")
        return files.gather(files.addresses(numbers), size)

    def in_files(self, start: int, stop: int) -> tuple[RecordSet, Array]:
        """The whole files beneath, and these records' numbers there."""
        records, numbers = self.parent, _as_array(self.numbers()[start:stop])
        while isinstance(records, SelectedRecords):
            inner = records.selection
            while len(numbers) and numbers.max() >= inner.count and not inner.complete:
                inner.advance()
            chosen = inner.numbers()
            if len(numbers) and numbers.max() >= len(chosen):
                raise IndexError("A file has fewer records than declared.")
            if isinstance(chosen, range):
                numbers = chosen.start + chosen.step * numbers.astype(np.int64)
            else:
                numbers = chosen[numbers]
            records = inner.parent
        return records, numbers

    def numbers(self) -> range | Array:
        """In `parent`, as far as they are known."""
        if not isinstance(self.choice, slice):
            return self.choice if self.is_chosen else range(0)
        is_known = self.parent.done or _runs_forward(self.choice)
        return range(self.parent.numbered if is_known else 0)[self.choice]


def _as_array(numbers: range | Array) -> Array:
    if isinstance(numbers, range):
        return np.arange(numbers.start, numbers.stop, numbers.step)
    return numbers


def _runs_forward(choice: slice) -> bool:
    return all(bound is None or bound >= 0 for bound in (choice.start, choice.stop, choice.step))
