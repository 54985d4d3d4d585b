"""Features that must agree: a SparseFeature's indices and values, a RaggedFeature's rows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Array
from ..._faults.catalogue.spec_records import PartitionError
from ..._protos.batch import INT, Batch, RaggedColumn
from ..._protos.parsed import Key, Parsed
from ..._protos.spans import offsets
from ..._stats.groups import RecordGroups
from .parse_spec import PartitionConstraint, PartitionType

_NONE = np.empty(0, np.int64)


class PartitionFault(NamedTuple):
    error: PartitionError
    is_fatal: bool
    """False where TensorFlow goes on, with values lost or misplaced."""


def partition_fault(constraint: PartitionConstraint, parsed: Parsed) -> PartitionFault | None:
    columns = [
        [_NONE if values is None else values for values in parsed.steps(key)]
        if key in parsed
        else []
        for key in constraint.keys
    ]
    if any(values.dtype != np.int64 for steps in columns[1:] for values in steps):
        return None
    return _fault(constraint, [len(values) for values in columns[0]], columns[1:])


def _fault(
    constraint: PartitionConstraint, counts: list[int], columns: Sequence[list[Array]]
) -> PartitionFault | None:
    """`counts` has the number of values in each step, and `columns` each partition's steps."""
    faults: list[PartitionFault] = []
    check = _sparse_faults if constraint.is_sparse else _ragged_faults
    for step in range(max(len(counts), *map(len, columns), 0 if constraint.values.is_list else 1)):
        count = counts[step] if step < len(counts) else 0
        faults += check(constraint, count, [s[step] if step < len(s) else _NONE for s in columns])
    if not constraint.values.is_list:
        return max(faults, key=lambda fault: fault.is_fatal, default=None)
    is_fatal = _fails_as_a_batch(constraint, counts, columns)
    if faults:
        return PartitionFault(faults[0].error, is_fatal)
    return PartitionFault(PartitionError(), True) if is_fatal else None


def _sparse_faults(
    constraint: PartitionConstraint, count: int, parts: list[Array]
) -> Iterator[PartitionFault]:
    for axis, indices in zip(constraint.partitions, parts, strict=True):
        if len(indices) != count:
            yield PartitionFault(PartitionError(count, axis.name, indices=len(indices)), True)
        elif count and axis.length and not 0 <= indices.min() <= indices.max() < axis.length:
            index = indices.min() if indices.min() < 0 else indices.max()
            error = PartitionError(count, axis.name, axis.length, outside=int(index))
            yield PartitionFault(error, False)


def _ragged_faults(
    constraint: PartitionConstraint, count: int, parts: list[Array]
) -> Iterator[PartitionFault]:
    remaining = list(parts)
    for partition in reversed(constraint.partitions):
        is_outer = partition is not constraint.partitions[-1]
        if partition.form is PartitionType.UNIFORM:
            if count % (length := partition.length or 1):
                is_reshaped = len(remaining) == len(parts)
                error = PartitionError(count, length=length, is_outer=is_outer)
                yield PartitionFault(error, is_reshaped or constraint.is_validated)
            count //= length
            continue
        numbers = remaining.pop()
        fits, rows = _cuts(partition.form, numbers, count)
        if not fits:
            start = tuple(numbers[:7].tolist())
            error = PartitionError(count, partition.name, numbers=start, is_outer=is_outer)
            is_fatal = _is_noticed(constraint, partition.form, numbers, count)
            yield PartitionFault(error, is_fatal)
        count = rows


def _is_noticed(
    constraint: PartitionConstraint, form: PartitionType, numbers: Array, count: int
) -> bool:
    """Whether TensorFlow fails on a partition that does not fit."""
    if form is PartitionType.VALUE_ROW_IDS and (
        len(numbers) != count or numbers.min(initial=0) < 0
    ):
        return True
    return constraint.is_validated and (form is not PartitionType.ROW_STARTS or len(numbers) > 0)


def _fails_as_a_batch(
    constraint: PartitionConstraint, counts: list[int], columns: Sequence[list[Array]]
) -> bool:
    """TensorFlow joins a feature list's steps and checks the whole, so faults may cancel out."""
    splits, remaining = offsets(np.array(counts, np.int64)), list(columns)
    for partition in reversed(constraint.partitions):
        form, count = partition.form, int(splits[-1])
        if form is PartitionType.UNIFORM:
            length = min(partition.length or 1, 1 << 62)
            if count % length and (constraint.is_validated or len(remaining) == len(columns)):
                return True
            splits = splits // length
            continue
        steps = [numbers[form is PartitionType.ROW_SPLITS :] for numbers in remaining.pop()]
        rows = lengths = np.array([len(numbers) for numbers in steps], np.int64)
        joined = np.concatenate([_NONE, *steps])
        try:  # NumPy broadcasts, and refuses to, as TensorFlow does.
            if form is PartitionType.VALUE_ROW_IDS:
                rows = np.array([numbers.max(initial=-1) + 1 for numbers in steps], np.int64)
                joined = joined + np.repeat(offsets(rows)[:-1], lengths)
            elif form is not PartitionType.ROW_LENGTHS:
                joined = joined + np.repeat(splits[:-1], lengths)
            elif constraint.is_validated and (np.diff(splits) != [n.sum() for n in steps]).any():
                return True
        except ValueError:
            return True
        form = PartitionType.ROW_LIMITS if form is PartitionType.ROW_SPLITS else form
        fits = _cuts(form, joined, count)[0]
        if len(joined) != lengths.sum() or (
            not fits and _is_noticed(constraint, form, joined, count)
        ):
            return True
        splits = offsets(rows)
    return False


def _cuts(form: PartitionType, numbers: Array, count: int) -> tuple[bool, int]:
    """Whether the numbers cut `count` items into rows, and into how many."""
    rows = len(numbers)
    first, last = (int(numbers[0]), int(numbers[-1])) if rows else (0, 0)
    ascends = first >= 0 and bool((numbers[1:] >= numbers[:-1]).all())
    match form:
        case PartitionType.ROW_LENGTHS:
            return bool(numbers.min(initial=0) >= 0 and numbers.sum() == count), rows
        case PartitionType.ROW_SPLITS:
            return rows > 0 and ascends and (first, last) == (0, count), max(0, rows - 1)
        case PartitionType.ROW_STARTS:
            return ascends and first == 0 and last <= count and (rows > 0 or not count), rows
        case PartitionType.ROW_LIMITS:
            return ascends and last == count, rows
    return ascends and rows == count, last + 1 if rows else 0


class PartitionFaults:
    """An accumulator of the records whose values do not fit their partitions."""

    def __init__(self, constraints: Sequence[PartitionConstraint]) -> None:
        self.names = frozenset(key.name for constraint in constraints for key in constraint.keys)
        self.found = {
            (constraint, is_fatal): RecordGroups()
            for constraint in constraints
            for is_fatal in (True, False)
        }

    def add(self, batch: Batch) -> Iterator[None]:
        for constraint in dict.fromkeys(constraint for constraint, _ in self.found):
            values, *parts = (_Steps(batch, key) for key in constraint.keys)
            found: dict[PartitionFault, list[int]] = {}
            for row in range(len(batch)):
                columns = [part.ints(row) for part in parts]
                if fault := _fault(constraint, values.counts(row), columns):
                    found.setdefault(fault, []).append(row)
                if row % 1024 == 1023:
                    yield
            for fault, rows in found.items():
                self.found[constraint, fault.is_fatal].add(None, batch.addresses[rows], fault.error)

    def merge(self, other: "PartitionFaults") -> None:
        for name, groups in self.found.items():
            groups.merge(other.found[name])


class _Steps:
    """One column of a batch, a record at a time."""

    def __init__(self, batch: Batch, key: Key) -> None:
        lists: RaggedColumn | None = batch.columns.get(key)
        rows, counts = (lists.feature_rows, lists.counts) if lists else (_NONE, _NONE)
        self._first = np.searchsorted(rows, np.arange(len(batch) + 1)).tolist()
        self._counts = counts.tolist()
        self._bounds = offsets(counts * (lists.kinds == INT) if lists else counts).tolist()
        self._ints = lists.ints if lists else _NONE

    def counts(self, row: int) -> list[int]:
        return list(self._counts[self._first[row] : self._first[row + 1]])

    def ints(self, row: int) -> list[Array]:
        steps = range(self._first[row], self._first[row + 1])
        return [self._ints[self._bounds[at] : self._bounds[at + 1]] for at in steps]
