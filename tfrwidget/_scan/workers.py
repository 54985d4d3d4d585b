"""A scan spread over an executor. A task is a range of one large file, or a few whole files.

Accumulators need each record's ordinal in its file. So workers first count the ranges of a large
file, the counts are joined here, and then workers scan ranges of ordinals.
"""

import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from .._base.job import Task, TaskSteps, uninterrupted
from .._protos.columnar import BlockDecoder
from .._records.formats import UNCOMPRESSED
from .._records.records import Address, RecordSet
from .._records.shard import Shard
from .scan import Mergeable, Scan

RANGE_BYTES = 32 << 20
"""The least that is worth a task. The cuts depend on the files alone, not on the workers."""
_MOST_TASKS = 256
_MOST_REMOTE_FILES_CUT = 8
"""A file that is cut is fetched twice, which only pays if there are too few to share out."""


class _Result(NamedTuple):
    accumulators: list[Mergeable]
    shards: Sequence[Shard]
    records: int
    nbytes: int


# Tasks are pickled already, so that threads too work on copies, and share no lock. They have no
# repr, since Dask logs that of a task that fails, and a file may carry credentials.


@dataclass(frozen=True, repr=False)
class _CountingTask:
    reader: bytes
    offsets: range

    def run(self) -> Any:
        return pickle.loads(self.reader).count_range(self.offsets)


@dataclass(frozen=True, repr=False)
class _ScanningTask:
    records: bytes
    tools: bytes
    origin: Address
    limit: int | None

    def run(self) -> _Result:
        records, (decoder, accumulators) = pickle.loads(self.records), pickle.loads(self.tools)
        scan = Scan(records, decoder, accumulators, limit=self.limit, origin=self.origin, threads=1)
        while not scan.done:
            scan.step()
        return _Result(accumulators, records.shards, scan.count, scan.nbytes)


class _Submitted(NamedTuple):
    origin: Address
    shards: Sequence[Shard]
    future: Future[_Result]


class SpreadScan(Scan):
    """A scan of every record by workers. Results are merged in record order."""

    def __init__(
        self,
        records: RecordSet,
        decoder: BlockDecoder,
        accumulators: Sequence[Mergeable],
        executor: Any,
    ) -> None:
        if hasattr(executor, "get_executor"):  # A Dask Client.
            executor = executor.get_executor(pure=False)
        if not hasattr(executor, "submit"):
            raise TypeError(f"`executor` must be an Executor or a Dask Client, not {executor!r}.")
        records.file_state.require_open()
        super().__init__(records, decoder, accumulators)
        self._executor = executor
        self._mergeable = accumulators
        self._tools = pickle.dumps((decoder, list(accumulators)))
        self._size = sum(part.size for part in records.parts)
        self._range_bytes = max(RANGE_BYTES, self._size // _MOST_TASKS)
        self._futures: set[Future[Any]] = set()
        self._scans: list[_Submitted] = []
        self._work = Task(self._steps())

    @property
    def complete(self) -> bool:
        return self._work.done

    @property
    def done(self) -> bool:
        return self.complete

    @property
    def progress(self) -> float:
        return self._work.progress

    def step(self) -> None:
        try:
            self._work.step()
        except BaseException:
            for future in self._futures:
                future.cancel()
            raise

    def _steps(self) -> TaskSteps[None]:
        if self.records.is_selection:
            self._submit_scan(self.records, Address(0, 0), self.records.shards)
        else:
            yield from self._submit_files()
        self._scans.sort(key=lambda scan: scan.origin, reverse=True)
        total = len(self._scans)
        while self._scans:
            scan = self._scans.pop()
            result = yield from self._result(scan.future)
            self._merge(scan.shards, result)
            yield 1 - len(self._scans) / total
        while not self.records.done:  # A worker's count of a selection stays with the worker.
            self.records.step()
            yield None

    def _submit_files(self) -> TaskSteps[None]:
        shards = self.records.shards
        counting: dict[int, list[Future[Any]]] = {}
        for part, shard in enumerate(shards):
            if self._is_worth_cutting(shard):
                counting[part] = self._submit_counts(shard)
                yield None
        each = -(-len(shards) // _MOST_TASKS)
        for parts in _runs([part for part in range(len(shards)) if part not in counting], each):
            some = self.records.narrowed(parts)
            self._submit_scan(some, Address(parts[0], 0), some.shards)
            yield None
        for part, futures in counting.items():
            yield from self._finish_counting(shards[part], futures)
            yield from self._submit_ranges(part, shards[part])

    def _is_worth_cutting(self, shard: Shard) -> bool:
        """A compressed file can only be unpacked from its start."""
        least = 2 * self._range_bytes
        if shard.source.is_remote:
            least = max(least, self._size // _MOST_REMOTE_FILES_CUT)
        return shard.size > least and bool(shard.probe()) and shard.compression == UNCOMPRESSED

    def _submit_counts(self, shard: Shard) -> list[Future[Any]]:
        with shard.file_state.lock:
            if not (reader := shard.reader):
                return []
            ranges = reader.uncounted_ranges(self._range_bytes)
            pickled = pickle.dumps(reader.narrowed(range(0))) if ranges else b""
        return [self._submit(_CountingTask(pickled, offsets)) for offsets in ranges]

    def _finish_counting(self, shard: Shard, futures: list[Future[Any]]) -> TaskSteps[None]:
        while futures:
            counted = yield from self._result(futures.pop(0))
            while not shard.join(counted):
                yield None
        while not shard.complete:
            shard.advance()
            yield None

    def _submit_ranges(self, part: int, shard: Shard) -> Iterator[None]:
        tasks = -(-shard.size // self._range_bytes)
        cuts = sorted({shard.count * at // tasks for at in range(tasks + 1)})
        for start, stop in pairwise(cuts):
            twins = [shard.narrowed(range(start, stop))]
            some = RecordSet(twins, twins, shard.file_state)
            self._submit_scan(some, Address(part, start), [shard], stop - start)
            yield

    def _submit_scan(
        self, records: RecordSet, origin: Address, shards: Sequence[Shard], limit: int | None = None
    ) -> None:
        with records.file_state.lock:
            task = _ScanningTask(pickle.dumps(records), self._tools, origin, limit)
        self._scans.append(_Submitted(origin, shards, self._submit(task)))

    def _submit(self, task: _CountingTask | _ScanningTask) -> Future[Any]:
        future: Future[Any] = self._executor.submit(type(task).run, task)
        self._futures.add(future)
        return future

    def _result(self, future: Future[Any]) -> TaskSteps[Any]:
        while not wait([future], timeout=0.05).done:
            yield None
        self._futures.discard(future)
        return future.result()

    def _merge(self, shards: Sequence[Shard], result: _Result) -> None:
        with uninterrupted():
            for shard, twin in zip(shards, result.shards, strict=True):
                shard.adopt(twin)
            for mine, other in zip(self._mergeable, result.accumulators, strict=True):
                mine.merge(other)
            self.count += result.records
            self.nbytes += result.nbytes


def _runs(numbers: list[int], longest: int) -> Iterator[list[int]]:
    """Ascending numbers, cut wherever one is missing, and into runs of at most `longest`."""
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        yield from (run[at : at + longest] for at in range(0, len(run), longest))
