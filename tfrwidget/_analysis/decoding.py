"""Passes over decoded values, which are kept and go on where they stopped."""

from collections.abc import Callable, Hashable, Iterator
from threading import Lock
from typing import Any, Generic, TypeVar

from .._base.cache import LruCache
from .._protos.parsed import Key
from .._query.compilation import compile_filter
from .._records.block import RawRecord
from .._scan.sampling import SampleScan, sample_of_first, sample_of_uncounted
from .._scan.scan import Accumulator, Scan
from .._stats.audit import Audit
from .._stats.decoded import SAMPLED_KINDS, DecodedValues, items_a_record
from .scanner import INTERACTIVE_BLOCK_BYTES, Scanner

_PASSES_KEPT = 12
A = TypeVar("A")


class Pass(Generic[A]):
    """An accumulator, and the job that fills it. Several views or threads may step one pass."""

    def __init__(self, accumulator: A, scan: Scan | SampleScan) -> None:
        self.accumulator = accumulator
        self.scan = scan
        self._lock = Lock()

    @property
    def done(self) -> bool:
        return self.scan.done

    @property
    def progress(self) -> float:
        return self.scan.progress

    def step(self) -> None:
        with self._lock:
            if not self.scan.done:
                self.scan.step()


class DecodingPasses:
    """Gives the same pass for the same request, for as long as no feature's type has changed."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._passes: LruCache[Hashable, Pass[Any]] = LruCache(_PASSES_KEPT)

    def values(
        self, key: Key, *, limit: int | None = None, budget: int | None = None
    ) -> Pass[DecodedValues]:
        """Decodes one feature of the first `limit` records; of costly kinds, only a sample."""
        records, schema = self._scanner.records, self._scanner.schema
        reading = schema.reading(key)
        is_sampled = reading.kind in SAMPLED_KINDS
        is_even = is_sampled and (limit is not None or self.can_sample_evenly(budget))

        def start() -> Pass[DecodedValues]:
            values = DecodedValues(key, schema)
            if not is_sampled:
                return self._scanning(values, limit, budget)
            count = records.numbered if limit is None else limit
            sample = sample_of_first(records, count) if is_even else sample_of_uncounted(records)
            most = items_a_record(len(sample))

            def add(stored: RawRecord) -> Iterator[None]:
                return values.add_record(schema.parse(stored), most)

            return Pass(values, SampleScan(records, sample, add, budget))

        return self._kept((key, reading, limit, is_even), start, budget)

    def can_sample_evenly(self, budget: int | None) -> bool:
        """Whether the budget reaches any record. To read one, its file is indexed that far."""
        records = self._scanner.records
        unindexed = sum(part.size - part.covered for part in records.parts)
        return records.done and (budget is None or unindexed <= budget)

    def audit(
        self, text: str = "", *, limit: int | None = None, budget: int | None = None, kept: int = 0
    ) -> Pass[Audit]:
        """Measures the boxes of a filter's matches, and lists the first `kept` of each class."""
        schema = self._scanner.schema

        def start() -> Pass[Audit]:
            query = compile_filter(text, schema) if text.strip() else None
            return self._scanning(Audit(schema, query, kept), limit, budget)

        return self._kept(("audit", text, limit, kept), start, budget)

    def clear(self) -> None:
        self._passes.clear()

    def _scanning(
        self, accumulator: Accumulator, limit: int | None, budget: int | None
    ) -> Pass[Any]:
        scan = self._scanner.scan(
            [accumulator], limit=limit, budget=budget, block_bytes=INTERACTIVE_BLOCK_BYTES
        )
        return Pass(accumulator, scan)

    def _kept(self, key: Hashable, start: Callable[[], Pass[A]], budget: int | None) -> Pass[A]:
        key = key, self._scanner.schema.type_changes
        if (found := self._passes.get(key)) is None or found.scan.has_failed:
            self._passes.put(key, found := start())
        if budget is None:
            found.scan.lift_budget()
        return found
