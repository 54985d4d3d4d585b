"""Lists of records, filtered and sorted, whose first rows can be read before the last are found."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from .._base.arrays import Array
from .._base.job import Job, Until
from .._protos.parsed import Key
from .._query.matches import Matches
from .._query.sorting import SortBy, SortKeys
from .._records.records import Address, RecordSet, pack, unpack
from .._records.selection import SelectedRecords
from .._scan.scan import Scan
from .._schema.describe import column_shape
from .._schema.feature_type import Kind
from .._schema.schema import Schema
from .._stats.statistics import Statistics
from .analysis import Analysis
from .search import SearchJob

_BLOCK_BYTES = 2 << 20


def packed(address: Address) -> int:
    return int(pack(address.part, np.array(address.ordinal)))


class Subset:
    """Some of a dataset's files or records, with an analysis and addresses of their own.

    `records` are packed addresses in ascending order, in files that have been counted.
    """

    def __init__(
        self, whole: Analysis, *, parts: Sequence[int] | None = None, records: Array | None = None
    ) -> None:
        self.analysis = whole
        if records is not None:
            chosen = SelectedRecords(whole.records, whole.records.numbers(records))
            self.analysis = whole.subset(chosen, "selection")
        elif parts is not None:
            self.analysis = whole.subset(whole.records.narrowed(parts), "part")
        self._parts = parts or range(len(whole.records.parts))
        self._records = records

    def outer(self, address: Address) -> Address:
        """The address in the whole dataset of one of these records."""
        if self._records is not None:
            return unpack(int(self._records[address.ordinal]))
        return Address(self._parts[address.part], address.ordinal)

    def inner(self, address: Address) -> Address | None:
        """The address here of a record of the whole dataset, if it is one of these."""
        if self._records is not None:
            places = np.flatnonzero(self._records == packed(address))
            return Address(0, int(places[0])) if len(places) else None
        if address.part not in self._parts:
            return None
        return Address(self._parts.index(address.part), address.ordinal)


class _Order(Protocol):
    """The rows of a RowList, in the addresses of its subset."""

    label: str

    @property
    def job(self) -> Job: ...

    @property
    def total(self) -> int: ...

    def reaching(self, start: int, stop: int) -> Job: ...

    def has_passed(self, address: Address) -> bool:
        """Whether `row_of` can tell already, though the job may not be done."""

    def addresses(self, start: int, stop: int) -> list[Address]: ...

    def row_of(self, address: Address) -> int | None: ...


class _AllRows:
    label = "Counting records"

    def __init__(self, records: RecordSet) -> None:
        self.job = records

    @property
    def total(self) -> int:
        return self.job.estimate()

    def reaching(self, start: int, stop: int) -> Job:
        return self.job.numbering(stop, start)

    def has_passed(self, address: Address) -> bool:
        return self.job.number(address) is not None

    def addresses(self, start: int, stop: int) -> list[Address]:
        return self.job.found(start, stop)

    def row_of(self, address: Address) -> int | None:
        return self.job.number(address)


class _MatchingRows:
    label = "Filtering"

    def __init__(self, search: SearchJob) -> None:
        self.job = search

    @property
    def total(self) -> int:
        return len(self.job.matches)

    def reaching(self, start: int, stop: int) -> Job:
        return Until(self.job, lambda: self.total >= stop)

    def has_passed(self, address: Address) -> bool:
        return self.job.matches.position(packed(address)) < self.total

    def addresses(self, start: int, stop: int) -> list[Address]:
        return list(map(unpack, self.job.matches.addresses(start, stop).tolist()))

    def row_of(self, address: Address) -> int | None:
        row = self.job.matches.position(packed(address))
        return row if self.addresses(row, row + 1) == [address] else None


class _SortedRows:
    label = "Sorting"

    def __init__(self, scan: Scan, keys: SortKeys, unsorted: _Order) -> None:
        self.job = scan
        self._keys = keys
        self._unsorted = unsorted
        self._order: Array | None = None

    @property
    def total(self) -> int:
        return self._unsorted.total if self.job.done else 0

    def reaching(self, start: int, stop: int) -> Job:
        return self.job

    def has_passed(self, address: Address) -> bool:
        return False

    def addresses(self, start: int, stop: int) -> list[Address]:
        positions = self._sorted()[start:stop].tolist()
        return [address for at in positions for address in self._unsorted.addresses(at, at + 1)]

    def row_of(self, address: Address) -> int | None:
        position = self._unsorted.row_of(address)
        found = [] if position is None else np.flatnonzero(self._sorted() == position).tolist()
        return found[0] if found else None

    def _sorted(self) -> Array:
        if self._order is None and self.job.done:
            self._order = self._keys.order()
        return np.empty(0, int) if self._order is None else self._order


class RowList:
    """The records of a subset that match a filter, in order, by the whole dataset's addresses.

    `sort` is a feature, what of it to sort by, and whether the order is descending.
    """

    def __init__(self, subset: Subset, text: str, sort: tuple[Key, SortBy, bool] | None) -> None:
        analysis = subset.analysis
        self.subset = subset
        self.matches: Matches | None = None
        order: _Order = _AllRows(analysis.records)
        if text.strip():
            search = analysis.search(text, block_bytes=_BLOCK_BYTES)
            self.matches, order = search.matches, _MatchingRows(search)
        if sort:
            matching = [] if self.matches is None else [self.matches]
            keys = SortKeys(*sort, matching[0].query if matching else None)
            scan = analysis.scanner.scan([keys, *matching], block_bytes=_BLOCK_BYTES)
            order = _SortedRows(scan, keys, order)
        self._order = order
        self.job = order.job
        """Finds all the rows."""
        self.label = order.label
        self.is_plain = isinstance(order, _AllRows)
        """Whether there is no filter and no sort, so that the job only counts."""

    @property
    def total(self) -> int:
        """The rows found so far; of a plain list, the estimate."""
        return self._order.total

    def reaching(self, start: int, stop: int) -> Job:
        """The job, as far as these rows need."""
        return self._order.reaching(start, stop)

    def locating(self, address: Address) -> Job:
        """The job, as far as `row_of` needs for this record."""
        inner = self.subset.inner(address)
        return Until(self.job, lambda: inner is None or self._order.has_passed(inner))

    def addresses(self, start: int, stop: int) -> list[Address]:
        """Those of the rows in the range that are known by now."""
        return list(map(self.subset.outer, self._order.addresses(start, stop)))

    def row_of(self, address: Address) -> int | None:
        inner = self.subset.inner(address)
        return None if inner is None else self._order.row_of(inner)


def natural_sort(schema: Schema, statistics: Statistics, key: Key) -> SortBy:
    """A list sorts by its length, and a single value by itself or else by its size."""
    feature_type, found = schema.reading(key), statistics.features.get(key)
    longest = max(schema.column(key).longest, (found and found.lengths.numbers.max) or 0)
    is_array = feature_type.kind == Kind.NUMBERS and column_shape(schema, key)
    if key.is_list or longest > 1 or feature_type.lead or is_array:
        return SortBy.LENGTH
    return {Kind.NUMBERS: SortBy.NUMBER, Kind.TEXT: SortBy.TEXT}.get(feature_type.kind, SortBy.SIZE)
