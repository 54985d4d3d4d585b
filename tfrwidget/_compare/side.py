"""One side of a comparison: what a scan gathers of it, and its sample, a column at a time."""

from collections.abc import Callable, Iterator

import numpy as np

from .._base.arrays import Array
from .._protos.batch import BYTES, Batch, RaggedColumn
from .._protos.parsed import Key, Parsed, object_array
from .._protos.spans import offsets
from .._records.records import RecordSet
from .._scan.reservoir import Reservoir, as_blocks, as_record
from .._scan.scan import Mergeable, decoder_for
from .._schema.schema import Schema
from .._stats.fingerprints import Fingerprints
from .._stats.statistics import Statistics, meet_late_columns
from .draws import Draw


class Side:
    """What a scan gathers of one side: `statistics`, and the other `accumulators`."""

    def __init__(self, name: str, records: RecordSet, schema: Schema) -> None:
        self.name = name
        self.records = records
        self.schema = schema
        self.statistics = Statistics()
        self.fingerprints = Fingerprints(schema)
        self.reservoir = Reservoir()
        self.accumulators: list[Mergeable] = [self.fingerprints, self.reservoir]


class SideSample:
    """The sampled records of a side at one moment of its scan, decoded into columns."""

    def __init__(self, side: Side) -> None:
        self.name, self.schema, self.statistics = side.name, side.schema, side.statistics
        self.count = side.statistics.records
        self.addresses, self._payloads = side.reservoir.addresses, side.reservoir.payloads
        self.records = side.records
        self._batches: list[Batch] = []
        self._parsed: dict[int, Parsed] = {}

    def decode(self) -> Iterator[None]:
        meet_late_columns(self.statistics, self.records, self.schema)
        decoder = decoder_for(self.schema)
        for places, block in as_blocks(self._payloads):
            self._batches += decoder.decode(block, places, None)
            yield

    def record(self, place: int) -> Parsed:
        if place not in self._parsed:
            if len(self._parsed) >= 16:
                self._parsed.clear()
            self._parsed[place] = self.schema.parse(as_record(self._payloads[place]))
        return self._parsed[place]

    def draw(self, key: Key, take: Callable[[RaggedColumn], tuple[Array, Array | None]]) -> Draw:
        """`take` gives a column's values, and how many each record has, or None for one each."""
        draws = []
        for batch in self._batches:
            if lists := batch.columns.get(key):
                values, counts = take(lists)
                draws.append(Draw.of(values, batch.addresses[lists.rows], counts))
        return Draw.joined(draws)

    def values(self, key: Key, kind: int) -> Draw:
        return self.draw(key, lambda lists: (lists.values(kind), _counts(lists, kind)))

    def byte_lengths(self, key: Key) -> Draw:
        return self.draw(key, lambda lists: (lists.strings.lengths, _counts(lists, BYTES)))

    def items(self, key: Key, each: int, records: int | None = None) -> Draw:
        """Up to `each` bytes values of each of the first `records` records that have any."""
        draws, random = [], np.random.default_rng(0)
        for batch in self._batches:
            if records == 0 or not (lists := batch.columns.get(key)):
                continue
            counts = _counts(lists, BYTES)
            having = np.flatnonzero(counts)[:records]
            records = records and records - len(having)
            starts, counts = offsets(counts)[having], counts[having]
            taken = np.minimum(counts, each)
            # A run from a random start, which wraps round, gives every item the same chance.
            steps = np.repeat(random.integers(0, counts) - offsets(taken)[:-1], taken)
            steps = (steps + np.arange(len(steps))) % np.repeat(counts, taken)
            items = object_array(lists.strings[np.repeat(starts, taken) + steps])
            draws.append(Draw.of(items, batch.addresses[lists.rows[having]], taken))
        return Draw.joined(draws)


def _counts(lists: RaggedColumn, kind: int) -> Array:
    return lists.per_record(lists.counts * (lists.kinds == kind))
