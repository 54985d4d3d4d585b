"""The job that gathers the statistics of stored values, and checks the guesses on the way."""

from collections.abc import Sequence
from typing import Any

from .._records.records import BLOCK_BYTES
from .._scan.scan import Accumulator
from .._stats.guess_check import GuessCheck
from .._stats.statistics import Statistics, meet_late_columns
from .scanner import Scanner


class ProfileJob:
    """Fills `statistics`, which may be read while it runs, and the accumulators `alongside`.

    If an earlier scan has left the statistics, only the other accumulators are scanned.
    """

    def __init__(
        self,
        scanner: Scanner,
        alongside: Sequence[Accumulator] = (),
        *,
        limit: int | None = None,
        budget: int | None = None,
        executor: Any = None,
        block_bytes: int = BLOCK_BYTES,
    ) -> None:
        known = scanner.statistics
        if known and limit is not None and limit < known.records:
            known = None
        self.statistics = known or Statistics()
        schema = scanner.schema
        is_unchecked = not (known or schema.is_checked or schema.sample.is_whole)
        # A subset shares its schema with the whole, and has no say in the guesses.
        can_check = is_unchecked and scanner.records is schema.records
        self._checks = [GuessCheck(schema)] if can_check else []
        self.scan = scanner.scan(
            [*alongside] if known else [self.statistics, *self._checks, *alongside],
            limit=limit,
            budget=budget,
            executor=executor,
            block_bytes=block_bytes,
        )
        self.is_whole = known is not None
        """Whether the statistics cover every record. Those `alongside` may still be filling."""
        self._scanner = scanner
        self._is_limited = limit is not None
        self._reviewed: tuple[int, bool] | None = None

    @property
    def done(self) -> bool:
        return self.scan.done and (self.is_whole or self._reviewed == self._extent)

    @property
    def progress(self) -> float:
        return self.scan.progress

    def step(self) -> None:
        # A limit may happen to be the number of records, which shows one record further on.
        counting = self._scanner.records.numbering(self.statistics.records + 1)
        if not self.scan.done:
            self.scan.step()
        elif self._is_limited and not counting.done:
            counting.step()
        else:
            self._review()

    def pace(self, seconds: float) -> None:
        """A step of about this long, after which the schema knows every column seen so far."""
        if not self.scan.done:
            self.scan.pace(seconds)
        if not self.done:
            self._review()

    @property
    def _extent(self) -> tuple[int, bool]:
        return self.scan.count, self.scan.complete

    def _review(self) -> None:
        """Let the schema learn from the statistics, and keep them if they are whole."""
        if self.is_whole:
            return
        records, schema = self._scanner.records, self._scanner.schema
        is_at_end = self._is_limited and records.done and records.numbered == self.scan.count
        if self.scan.complete or is_at_end:
            for check in self._checks:
                check.correct(schema)
            self._checks = []
        meet_late_columns(self.statistics, records, schema)
        if self.scan.complete or is_at_end:
            self._scanner.statistics, self.is_whole = self.statistics, True
        self._reviewed = self._extent
