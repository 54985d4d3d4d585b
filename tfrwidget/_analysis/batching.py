"""Whether records can be stacked into batches: one batch in detail, and every batch of a list."""

import time
from array import array
from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from .._base.errors import TFRecordError
from .._base.job import TaskSteps
from .._protos.parsed import Key, Parsed
from .._records.block import RawRecord
from .._records.records import Address
from .._scan.scan import each_record
from .._schema.feature_type import Kind
from .._schema.schema import Schema
from .._stats.statistics import Statistics
from .analysis import Analysis
from .row_lists import RowList

_RECORDS_A_STEP = 256
_STEP_SECONDS = 0.03
_STAYS_A_STRING = (Kind.PICKLE, Kind.EXAMPLE, Kind.PROTOBUF)


class Flaw(Enum):
    """Why a record's feature is not one tensor."""

    MISSING = auto()
    RAGGED = auto()
    UNDECODABLE = auto()


class Form(NamedTuple):
    """The dtype and shape of one decoded value, or else its flaw."""

    dtype: str = ""
    shape: tuple[int, ...] = ()
    flaw: Flaw | None = None
    error: str = ""


MISSING = Form(flaw=Flaw.MISSING)


def form_of(schema: Schema, key: Key, record: Parsed) -> Form:
    if all(values is None for values in record.steps(key)):
        return MISSING
    try:
        value = schema.value(key, record)
        kind = value.feature_type.kind
        if value.is_bytes and kind not in (Kind.TEXT, Kind.VIDEO):
            _ = value.decoded  # A sound header says nothing of the bytes after it.
        dtype, shape = value.spec
        if shape is None and len(value.items) == 1:  # A video, whose header gives no shape.
            shape = value.shape
    except TFRecordError as error:
        return Form(flaw=Flaw.UNDECODABLE, error=str(error))
    sizes = tuple(size for size in shape or () if size is not None)
    if sizes != shape or value.feature_type.row_lengths:
        return Form(flaw=Flaw.RAGGED)
    return Form("string" if kind in _STAYS_A_STRING else str(dtype), sizes)


def _forms(schema: Schema, stored: RawRecord, skipped: Collection[Key] = ()) -> dict[Key, Form]:
    record = schema.parse(stored)
    keys = record.keys() if schema.sample.is_typical(record) else ()
    return {key: form_of(schema, key, record) for key in keys if key not in skipped}


def measuring(analysis: Analysis, addresses: Sequence[Address]) -> TaskSteps[dict[Key, list[Form]]]:
    """For each feature that any of these records has, its form in every one."""
    forms: dict[Key, list[Form]] = defaultdict(lambda: [MISSING] * len(addresses))
    for at, stored in enumerate(each_record(analysis.records, addresses)):
        for key, form in _forms(analysis.schema, stored).items():
            forms[key][at] = form
        yield (at + 1) / len(addresses)
    return dict(forms)


class BatchCheck:
    """A job that decodes the rows of a list in order, and notes where their forms change.

    That tells, for any batch size, which batch is the first that cannot be stacked. The job rests
    once it has read `budget` bytes.
    """

    def __init__(self, analysis: Analysis, rows: RowList, budget: int | None) -> None:
        self.budget = budget
        self.checked = 0
        self._analysis = analysis
        self._rows = rows
        self._bytes_read = 0
        self._previous: dict[Key, Form] = {}
        self._changes = array("q")
        """The rows that cannot be stacked with the row before."""
        self._first_flawed: int | None = None
        self._even: tuple[set[Key], bool] | None = None

    @property
    def is_complete(self) -> bool:
        return self._rows.job.done and self.checked >= self._rows.total

    @property
    def done(self) -> bool:
        return self.is_complete or (self.budget is not None and self._bytes_read >= self.budget)

    @property
    def progress(self) -> float:
        return self.checked / max(1, self._rows.total)

    def first_failing(self, size: int) -> int | None:
        """The number of the first batch of this size that fails, among the rows checked."""
        changes = np.array(self._changes, np.int64)
        rows = changes[changes % size > 0][:1].tolist()
        if self._first_flawed is not None:
            rows.append(self._first_flawed)
        return min(rows) // size if rows else None

    def step(self) -> None:
        rows, start = self._rows, self.checked
        even, is_all_even = self._even_keys() if start else (set(), False)
        needed = rows.job if is_all_even else rows.reaching(start, start + _RECORDS_A_STEP)
        if not needed.done:
            needed.step()
        elif is_all_even:
            self.checked = rows.total
        else:
            deadline = time.perf_counter() + _STEP_SECONDS
            addresses = rows.addresses(start, start + _RECORDS_A_STEP)
            for stored in each_record(self._analysis.records, addresses):
                self._add(stored, even)
                if time.perf_counter() > deadline:
                    break

    def _add(self, stored: RawRecord, even: set[Key]) -> None:
        forms = _forms(self._analysis.schema, stored, even)
        previous = {key: form for key, form in self._previous.items() if key not in even}
        if self.checked and forms != previous:
            self._changes.append(self.checked)
        if self._first_flawed is None and any(form.flaw for form in forms.values()):
            self._first_flawed = self.checked
        self._previous = forms
        self._bytes_read += len(stored.payload)
        self.checked += 1

    def _even_keys(self) -> tuple[set[Key], bool]:
        """The features that a whole profile shows to be alike everywhere, and whether all are."""
        if self._even is None and (statistics := self._analysis.scanner.statistics):
            schema = self._analysis.schema
            even = {key for key in statistics.features if _is_even(schema, statistics, key)}
            self._even = even, len(even) == len(statistics.features)
        return self._even or (set(), False)


def _is_even(schema: Schema, statistics: Statistics, key: Key) -> bool:
    """Numbers or text, of one kind and one length in every record, whose shape is fixed."""
    if key.is_list or not schema.knows(key):
        return False
    feature_type, found = schema.reading(key), statistics.features[key]
    sizes = (*feature_type.lead, *(feature_type.shape or ()))
    return (
        feature_type.kind in (Kind.NUMBERS, Kind.TEXT)
        and not feature_type.row_lengths
        and all(isinstance(size, int) for size in sizes)
        and found.present == statistics.records
        and len(found.kinds.counts()) == 1
        and found.lengths.numbers.min == found.lengths.numbers.max
    )
