"""The job that compares two sets of records, and shows what it has so far while it scans."""

import time
from collections.abc import Iterator, Sequence

from .._base.job import Task
from .._compare.result import ComparisonResult, compare_sides
from .._compare.side import Side
from .._protos.batch import Batch
from .._query.matches import Matches
from .._scan.scan import Scan, decoder_for

_BLOCK_SECONDS = 0.05
_WIDE_BLOCK = 2 << 20
_FIRST_LOOK_SECONDS = 0.2
_SCANNING_TO_TESTING = 5
_CATCHING_UP_SECONDS = 0.5


class FilterDivider:
    """An accumulator that hands a filter's matches to one side, and the rest to the other."""

    def __init__(self, matches: Matches, matching: Side, rest: Side) -> None:
        self.names = matches.names
        self._matches = matches
        self._sides = matching, rest

    def add(self, batch: Batch) -> Iterator[None]:
        is_match = self._matches.test(batch)
        for side, chosen in zip(self._sides, (is_match, ~is_match), strict=True):
            if not batch.block or not chosen.any():
                continue
            decoder = decoder_for(side.schema)
            for part in decoder.decode(batch.block.take(chosen), batch.addresses[chosen], None):
                for accumulator in (side.statistics, *side.accumulators):
                    yield from accumulator.add(part) or ()


class ComparisonJob:
    """Scans, and now and then tests what it has read. `result` is the latest outcome.

    It is done whenever its scans rest and the result covers all that they have read. Once
    paused, it has a moment to catch up with them, and then rests with the result that it has.
    """

    def __init__(self, sides: Sequence[Side], scans: Sequence[Scan]) -> None:
        self.sides = sides
        self.scans = scans
        self.result: ComparisonResult | None = None
        self._testing: Task[ComparisonResult] | None = None
        self._mid_block: Scan | None = None
        self._scanning_owed = _FIRST_LOOK_SECONDS
        self._rests_at: float | None = None

    @property
    def is_paused(self) -> bool:
        return self._rests_at is not None

    @is_paused.setter
    def is_paused(self, is_paused: bool) -> None:
        self._rests_at = time.perf_counter() + _CATCHING_UP_SECONDS if is_paused else None

    @property
    def complete(self) -> bool:
        return self._is_caught_up and not self._is_partial

    @property
    def done(self) -> bool:
        is_out_of_time = self._rests_at is not None and time.perf_counter() > self._rests_at
        return is_out_of_time or self._is_caught_up

    @property
    def _is_caught_up(self) -> bool:
        counts = [side.statistics.records for side in self.sides]
        result = self.result
        is_current = bool(
            result and (result.counts, result.is_partial) == (counts, self._is_partial)
        )
        return is_current and not (self._testing or self._mid_block or self._unfinished())

    @property
    def progress(self) -> float:
        if self._testing and not self._unfinished():
            return self._testing.progress
        return sum(scan.progress for scan in self.scans) / len(self.scans)

    def step(self) -> None:
        start, unfinished = time.perf_counter(), self._unfinished()
        if self._testing:
            testing, self._testing = self._testing, None  # One that fails is started afresh.
            testing.step()
            self._scanning_owed += _SCANNING_TO_TESTING * (time.perf_counter() - start)
            if testing.done:
                self.result = testing.result
            else:
                self._testing = testing
        elif self._mid_block or (unfinished and not self._is_time_to_test(unfinished)):
            scan = self._mid_block or min(unfinished, key=lambda each: each.nbytes)
            scan.pace(_BLOCK_SECONDS)
            # Half a block would leave some features counted over more records than others.
            self._mid_block = scan if scan.is_mid_block else None
            if self._mid_block:  # It has many columns, each of which has a price in every block.
                scan.block_bytes = _WIDE_BLOCK
            self._scanning_owed -= time.perf_counter() - start
        elif not self.done:
            is_one_dataset = len(self.scans) == 1
            self._testing = Task(
                compare_sides(
                    self.sides, is_one_dataset=is_one_dataset, is_partial=self._is_partial
                )
            )
            self._scanning_owed = _FIRST_LOOK_SECONDS

    def lift_budget(self) -> None:
        for scan in self.scans:
            scan.lift_budget()

    @property
    def _is_partial(self) -> bool:
        return not all(scan.complete for scan in self.scans)

    def _unfinished(self) -> list[Scan]:
        """Each side is begun even when paused, or it would seem to be empty."""
        return [scan for scan in self.scans if not (scan.done or (self.is_paused and scan.count))]

    def _is_time_to_test(self, unfinished: Sequence[Scan]) -> bool:
        return self._scanning_owed <= 0 and all(scan.count for scan in unfinished)
