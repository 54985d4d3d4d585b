"""The one place where scans are started, and the profile that a whole scan leaves behind."""

from collections.abc import Sequence
from typing import Any, cast

from .._records.records import BLOCK_BYTES, RecordSet
from .._scan.scan import Accumulator, Mergeable, Scan, decoder_for
from .._scan.workers import SpreadScan
from .._schema.schema import Schema
from .._stats.statistics import Statistics

INTERACTIVE_BLOCK_BYTES = 1 << 20
"""For a job that somebody watches, whose steps must be short."""
FIRST_BLOCK_BYTES = 256 << 10
"""For a job whose first results are wanted at once. `Scan.pace` makes later blocks larger."""


class Scanner:
    """Starts scans of one set of records."""

    def __init__(self, records: RecordSet, schema: Schema) -> None:
        self.records = records
        self.schema = schema
        self.statistics: Statistics | None = None
        """Of every record, once a scan has covered them all. They rest on no guess."""

    def scan(
        self,
        accumulators: Sequence[Accumulator],
        *,
        limit: int | None = None,
        budget: int | None = None,
        executor: Any = None,
        block_bytes: int = BLOCK_BYTES,
    ) -> Scan:
        """A pass over the first `limit` records, or `budget` bytes, or else over every record.

        Only a pass over every record uses the `executor`. Its accumulators must be Mergeable.
        """
        records, decoder = self.records, decoder_for(self.schema)
        if executor is not None and accumulators and limit is None and budget is None:
            return SpreadScan(records, decoder, cast(Sequence[Mergeable], accumulators), executor)
        return Scan(
            records, decoder, accumulators, limit=limit, budget=budget, block_bytes=block_bytes
        )
