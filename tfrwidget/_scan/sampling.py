"""A seeded sample of records that are read one by one, for values too costly to decode them all.

`reservoir` is for a sample that a scan gathers on its way. The sample for guesses must be there
before any scan or count, and so is drawn further down, by `_records.spread`.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from .._base.job import Task, uninterrupted
from .._records.block import RawRecord
from .._records.records import Address, RecordSet

SEED = 0
SAMPLED_RECORDS = 1000


def _one_from_each_stretch(total: int, size: int, rng: "np.random.Generator") -> list[int]:
    """Unlike every nth, this cannot fall in step with classes that were written in turns."""
    edges = np.arange(min(size, total) + 1) * total // max(1, min(size, total))
    return list(rng.integers(edges[:-1], edges[1:]).tolist())


def sample_of_first(records: RecordSet, count: int) -> list[Address]:
    """Of the first `count` records, which must have numbers."""
    numbers = _one_from_each_stretch(count, SAMPLED_RECORDS, np.random.default_rng(SEED))
    return list(map(records.address, numbers))


def sample_of_uncounted(records: RecordSet) -> list[Address]:
    """Each file gives a share by its size, from as far as it is indexed. Some may not exist."""
    rng = np.random.default_rng(SEED)
    ends = np.cumsum([part.size for part in records.parts])
    places = _one_from_each_stretch(int(ends[-1]), SAMPLED_RECORDS, rng)
    shares = np.bincount(np.searchsorted(ends, places, "right"), minlength=len(ends)).tolist()
    return [
        Address(number, ordinal)
        for number, (part, share) in enumerate(zip(records.parts, shares, strict=True))
        for ordinal in _one_from_each_stretch(max(part.count, share), share, rng)
    ]


class SampleScan:
    """A job that gives each of these records to `add`, a generator that may pause.

    It takes the files in a shuffled order, so that what a budget allows is spread too.
    """

    def __init__(
        self,
        records: RecordSet,
        addresses: Sequence[Address],
        add: Callable[[RawRecord], Iterator[None]],
        budget: int | None = None,
    ) -> None:
        turns = np.random.default_rng(SEED).permutation(len(records.parts))
        self._addresses = sorted(addresses, key=lambda at: (turns[at.part], at.ordinal))
        self._records = records
        self._add = add
        self._budget = budget
        self._taken = self._nbytes = 0
        self._decoding: Task[None] | None = None

    @property
    def complete(self) -> bool:
        return self._taken == len(self._addresses) and not self._decoding

    @property
    def done(self) -> bool:
        is_spent = self._budget is not None and self._nbytes >= self._budget
        return self.complete or (is_spent and not self._decoding)

    @property
    def progress(self) -> float:
        return self._taken / max(1, len(self._addresses))

    @property
    def has_failed(self) -> bool:
        return bool(self._decoding and self._decoding.failure)

    def lift_budget(self) -> None:
        self._budget = None

    def step(self) -> None:
        if self._decoding:
            with uninterrupted():
                self._decoding.step()
                if self._decoding.done:
                    self._decoding = None
            return
        part, ordinal = self._addresses[self._taken]
        file, downloaded = self._records.parts[part], self._records.downloaded
        if ordinal > file.count and not file.complete:
            file.advance()
            self._nbytes += self._records.downloaded - downloaded
            return
        block = file.read(ordinal, 1, 0)
        with uninterrupted():
            self._taken += 1
            self._nbytes += max(self._records.downloaded - downloaded, block.nbytes if block else 0)
            for stored in block or ():
                self._decoding = Task(self._add(stored))
