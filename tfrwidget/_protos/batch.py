"""Many records, a column at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._records.block import Block
from .parsed import Key, Parsed, StoredKind, Values
from .spans import Spans, offsets

# The numbers of Feature's fields.
KINDLESS, BYTES, FLOAT, INT = range(4)
KIND_NAMES = ("no kind", StoredKind.BYTES, StoredKind.FLOAT, StoredKind.INT)


@dataclass(frozen=True)
class RaggedColumn:
    """One column's Features: one for each record that has the column, or one a step."""

    rows: Array
    """The records that have the column, by position in the batch, ascending."""
    steps: Array | None
    """For a feature list, each of those records' number of steps."""
    kinds: Array
    counts: Array
    strings: Spans
    floats: Array
    narrow_ints: Array
    """The ints in any type that holds them. Arithmetic needs `ints`."""
    nbytes: int

    @cached_property
    def ints(self) -> Array:
        return self.narrow_ints.astype(np.int64, copy=False)

    @property
    def feature_rows(self) -> Array:
        return self.rows if self.steps is None else np.repeat(self.rows, self.steps)

    def value_rows(self, kind: int) -> Array:
        """The record of each of `values(kind)`."""
        is_kind = self.kinds == kind
        if is_kind.all() and (self.counts == 1).all():
            return self.feature_rows
        return np.repeat(self.feature_rows[is_kind], self.counts[is_kind])

    def values(self, kind: int) -> Any:
        return self.ints if kind == INT else {BYTES: self.strings, FLOAT: self.floats}[kind]

    def per_record(self, amounts: Array) -> Array:
        """Sums of an amount that each Feature has."""
        if self.steps is None:
            return amounts
        totals = offsets(amounts)
        return np.diff(totals.take(offsets(self.steps)))

    @property
    def memory(self) -> int:
        arrays = (self.rows, self.kinds, self.counts, self.floats, self.ints)
        return (
            sum(a.nbytes for a in arrays) + 16 * len(self.strings) + int(self.strings.lengths.sum())
        )

    def detached(self) -> "RaggedColumn":
        names = ("rows", "kinds", "counts", "floats")
        copies: dict[str, Any] = {name: getattr(self, name).copy() for name in names}
        ints = self.narrow_ints.astype(np.int64)
        return replace(self, strings=self.strings.detached(), narrow_ints=ints, **copies)


def no_values(data: bytes) -> tuple[Spans, Array, Array]:
    """The strings, floats and ints of a column that has none."""
    ints = np.empty(0, np.int64)
    return Spans(data, ints, ints), np.empty(0, np.float32), ints


@dataclass(frozen=True)
class Batch:
    """The columns of some consecutive records, as a scan hands them to its accumulators."""

    addresses: Array
    """The records' packed addresses, ascending."""
    columns: Mapping[Key, RaggedColumn]
    block: Block | None = None
    is_regular: bool = True
    """False for records that protobuf had to decode."""
    foreign: dict[int, str] = field(default_factory=dict)
    """The type of each record, by position, that is not of the dataset's type."""

    def __len__(self) -> int:
        return len(self.addresses)

    def find(self, name: str) -> RaggedColumn | None:
        return self.columns.get(Key(name)) or self.columns.get(Key(name, True))


def kind_code(values: Values) -> int:
    """KINDLESS, BYTES, FLOAT or INT."""
    if values is None:
        return KINDLESS
    if values.dtype == object:
        return BYTES
    is_too_large = values.dtype == np.uint64 and values.max(initial=0) >= 1 << 63
    return FLOAT if values.dtype.kind == "f" or is_too_large else INT


class ParsedColumns(Mapping[Key, RaggedColumn]):
    """The columns of records that were parsed one by one."""

    def __init__(self, records: Sequence[Parsed], names: frozenset[str] | None) -> None:
        self._records = records
        self._built: dict[Key, RaggedColumn] = {}
        self._rows: dict[Key, list[int]] = {}
        for row, record in enumerate(records):
            for key in record.keys():  # noqa: SIM118
                if names is None or key.name in names:
                    self._rows.setdefault(key, []).append(row)

    def __iter__(self) -> Iterator[Key]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, key: Key) -> RaggedColumn:
        if key not in self._built:
            self._built[key] = self._build(key, self._rows[key])
        return self._built[key]

    def _build(self, key: Key, rows: list[int]) -> RaggedColumn:
        steps = [self._records[row].steps(key) for row in rows]
        features = [values for record in steps for values in record]
        kinds = [kind_code(values) for values in features]
        by_kind: list[list[Any]] = [[], [], [np.empty(0, np.float32)], [np.empty(0, np.int64)]]
        for kind, values in zip(kinds, features, strict=True):
            by_kind[kind].append(values)
        strings = Spans.of([item for values in by_kind[BYTES] for item in values])
        floats = np.concatenate(by_kind[FLOAT])
        ints = np.concatenate(by_kind[INT], dtype=np.int64, casting="unsafe")
        int_bytes = sum(
            int((ints.view(np.uint64) >> np.uint64(7 * n) > 0).sum()) for n in range(1, 10)
        )
        framing = len(rows) * (6 + len(key.name)) + 4 * len(features)
        return RaggedColumn(
            np.array(rows, np.int64),
            np.array(list(map(len, steps)), np.int64) if key.is_list else None,
            np.array(kinds, np.uint8),
            np.array([0 if values is None else len(values) for values in features], np.int64),
            strings,
            floats,
            ints,
            framing + int(strings.lengths.sum()) + floats.nbytes + len(ints) + int_bytes,
        )
