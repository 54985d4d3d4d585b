"""The job that finds a filter's matches, and the cache of columns that makes the next one quick."""

from dataclasses import replace
from typing import Any

from .._base.cache import LruCache
from .._base.job import uninterrupted
from .._protos.batch import Batch
from .._query.matches import Matches
from .._records.records import BLOCK_BYTES
from .._scan.scan import Accumulator
from .scanner import Scanner

CACHE_BYTES = 128 << 20
ColumnCache = LruCache[frozenset[str], list[Batch]]
"""The stored values of every record, by the names of the features."""


class _ColumnCopier:
    """An accumulator that copies columns out of each block, unless they outgrow the cache."""

    def __init__(self, names: frozenset[str], cache: ColumnCache) -> None:
        self.names = names
        self._cache = cache
        self._batches: list[Batch] = []
        self._size = 0

    def add(self, batch: Batch) -> None:
        if self._size > self._cache.capacity:
            return
        columns = dict(batch.columns)
        self._size += batch.addresses.nbytes + sum(each.memory for each in columns.values())
        if self._size > self._cache.capacity:
            self._batches.clear()
            return
        self._cache.make_room(self._size)
        copies = {key: column.detached() for key, column in columns.items()}
        self._batches.append(replace(batch, columns=copies, block=None))

    def store(self) -> None:
        if self._batches:
            self._cache.put(self.names, self._batches, self._size)


class SearchJob:
    """Fills `matches` in record order. They can be read while it runs."""

    def __init__(
        self,
        scanner: Scanner,
        cache: ColumnCache,
        text: str,
        *,
        executor: Any = None,
        block_bytes: int = BLOCK_BYTES,
    ) -> None:
        self.matches = Matches(text, scanner.schema)
        names = self.matches.names
        held = (cache.get(held) for held in cache.keys() if names <= held)  # noqa: SIM118
        self._cached: list[Batch] = []
        if not self.matches.query.decoded:
            self._cached = next(filter(None, held), [])
        self._replayed = 0
        self._copier = _ColumnCopier(names, cache)
        accumulators: list[Accumulator] = [] if self._cached else [self.matches]
        if accumulators and executor is None:
            accumulators.append(self._copier)
        self._scan = scanner.scan(accumulators, executor=executor, block_bytes=block_bytes)

    @property
    def done(self) -> bool:
        return self._scan.done and self._replayed == len(self._cached)

    @property
    def progress(self) -> float:
        return self._replayed / len(self._cached) if self._cached else self._scan.progress

    def step(self) -> None:
        if self._cached:
            with uninterrupted():
                self.matches.add(self._cached[self._replayed])
                self._replayed += 1
            return
        self._scan.step()
        if self._scan.complete:
            self._copier.store()
