"""Gathers, during a scan of every record, what could show that a guessed type is wrong."""

from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._protos.batch import BYTES, FLOAT, INT, Batch, RaggedColumn
from .._protos.parsed import Key, Parsed
from .._protos.spans import offsets
from .._records.block import RawRecord
from .._records.records import unpack
from .._scan.reservoir import Reservoir, as_record, priorities
from .._scan.scan import each_record
from .._schema import sample
from .._schema.guessing.doubts import NO_VALUES, Doubt, Lack
from .._schema.schema import Schema

_WITNESSES = 8
_PILOT = 24
_SAMPLES = 2
"""How many times as large as the first sample the random one is, so that it outweighs it."""
_NO_CONTENT = Doubt(Lack.CONTENT)


class GuessCheck:
    """An accumulator of a random sample of the records, and of witnesses.

    A witness is a record with a value that settles a doubt about a column, such as the one
    picture among a million empty strings.
    """

    names: frozenset[str] | None = None

    def __init__(self, schema: Schema) -> None:
        self.reservoir = Reservoir(_SAMPLES * sample.RECORDS, _SAMPLES * sample.BYTES)
        self.witnesses: dict[Key, list[tuple[bool, int, int]]] = {}
        """The best few of each column, as (whether it is blank, priority, packed address)."""
        self._doubts = {key: schema.inference.doubt(key) for key in schema.sample.columns}

    def add(self, batch: Batch) -> Iterator[None]:
        self.reservoir.add(batch)
        for key in batch.columns:
            doubt = self._doubts.get(key, NO_VALUES)
            if doubt and (key in self.witnesses or len(self.witnesses) < limits.DISTINCT_KEYS):
                self._look(key, doubt, batch)
                yield

    def merge(self, other: "GuessCheck") -> None:
        self.reservoir.merge(other.reservoir)
        for key, theirs in other.witnesses.items():
            self._keep(key, theirs)

    def correct(self, schema: Schema) -> None:
        """Give the schema what was found. The scan must have covered every record."""
        if schema.is_checked:
            return
        drawn = self.reservoir.payloads
        # Most guesses are right, and a few records are enough to show that.
        pilot = _parsed(map(as_record, drawn[: min(_PILOT, len(drawn) // 2)]), schema, 1)
        if not self.witnesses and schema.inference.agrees_with(pilot):
            drawn = drawn[:0]
        best = {found[0][2] for found in self.witnesses.values()}
        more = {address for found in self.witnesses.values() for *_, address in found} - best
        first, further = (
            each_record(schema.records, list(map(unpack, sorted(some)))) for some in (best, more)
        )
        # Each column gets its best witness, and further ones as far as a sample's budget goes.
        witnesses = [*map(schema.parse, first), *_parsed(further, schema)]
        schema.correct(_parsed(map(as_record, drawn), schema), witnesses, self.witnesses)

    def _look(self, key: Key, doubt: Doubt, batch: Batch) -> None:
        column = batch.columns[key]
        takes_blanks = doubt == NO_VALUES
        wanted = _NO_CONTENT if takes_blanks else doubt
        for rows, item_at in _candidates(column, doubt):
            addresses = batch.addresses[rows]
            drawn = priorities(addresses)
            is_open = batch.block.intact[rows] if batch.block else np.ones(len(rows), bool)
            kept = self.witnesses.get(key, [])
            if len(kept) == _WITNESSES and not kept[-1][0]:
                is_open = is_open & (drawn < np.uint64(kept[-1][1]))
            order = np.flatnonzero(is_open)
            order = order[np.argsort(drawn[order])].tolist()
            found = {(True, int(drawn[at]), int(addresses[at])) for at in order[:takes_blanks]}
            for at in order:
                if wanted.is_settled_by(item_at(at)):
                    found.add((False, int(drawn[at]), int(addresses[at])))
                    if len(found) > _WITNESSES:
                        break
            self._keep(key, list(found))

    def _keep(self, key: Key, found: list[tuple[bool, int, int]]) -> None:
        if found:
            ranked = sorted({*self.witnesses.get(key, ()), *found})
            telling = [witness for witness in ranked if not witness[0]]
            self.witnesses[key] = telling[:_WITNESSES] or ranked[:1]


def _parsed(records: Iterable[RawRecord], schema: Schema, samples: int = _SAMPLES) -> list[Parsed]:
    found = sample.parse_within_budget(zip(repeat(0), records), schema.message_class, samples)
    return [record for _, record in found]


def _candidates(column: RaggedColumn, doubt: Doubt) -> Iterator[tuple[Array, Callable[[int], Any]]]:
    """For each kind of value, the record of each item that may settle the doubt, and its getter.

    A whole batch is ruled out at once where that is possible, since most doubts are never settled.
    """
    lengths = column.strings.lengths
    is_possible = (lengths > 0) & (lengths != len(doubt.placeholder))
    if doubt.lack is Lack.SIGN:
        is_possible &= lengths % 2 == 0
    if is_possible.any():
        strings = column.strings[np.flatnonzero(is_possible)]
        step = 2 if doubt.lack is Lack.SIGN else 1
        least = 0x80 if doubt.lack is Lack.SIGN else 1
        if doubt == NO_VALUES or strings.joined()[step - 1 :: step].max() >= least:
            rows = column.value_rows(BYTES)[is_possible]
            yield rows, lambda at: strings.data[strings.starts[at] : strings.ends[at]]
    for kind in (FLOAT, INT):
        numbers = column.values(kind)
        if len(numbers) and (doubt == NO_VALUES or (numbers != numbers[0]).any()):
            is_filled = (column.kinds == kind) & (column.counts > 0)
            yield column.feature_rows[is_filled], _getter(numbers, column.counts[is_filled])


def _getter(numbers: Array, counts: Array) -> Callable[[int], Array]:
    bounds = offsets(counts)
    return lambda at: numbers[bounds[at] : bounds[at + 1]]
