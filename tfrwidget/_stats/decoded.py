"""Statistics of what one column means: decoded, by dimension, and without its padding."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._protos.batch import Batch
from .._protos.parsed import Key, Parsed
from .._scan.sampling import SAMPLED_RECORDS
from .._schema.conventions.objects import is_object_name
from .._schema.conventions.padding import could_hold_filler, is_filler, stands_apart
from .._schema.feature_type import FeatureType, Kind, Role
from .._schema.schema import Schema
from .._schema.tokens.packing import TokenColumns, document_counts
from .moments import Moments, Summary
from .numbers import Numbers
from .quantiles import Quantiles
from .stacks import Stack, stacks_in_bulk, stacks_of_record
from .statistics import FeatureStatistics

MOST_DIMENSIONS = 64
_MOST_CHANNELS = 16
_MOST_FILLERS = 8
_CHUNK = 1 << 19
_ARRAY_KINDS = (Kind.RAW, Kind.TENSOR, Kind.NPY)
_SAMPLED_ITEMS = 4000
SAMPLED_KINDS = (Kind.IMAGE, Kind.AUDIO, Kind.VIDEO)


def holds_arrays(reading: FeatureType) -> bool:
    """Whether the column's bytes decode to numbers."""
    return reading.kind in (*_ARRAY_KINDS, *SAMPLED_KINDS) and reading.dtype != "string"


def is_worth_decoding(key: Key, reading: FeatureType, found: FeatureStatistics) -> bool:
    """Whether decoding could tell more than the profile of the stored values does."""
    if reading.kind != Kind.NUMBERS:
        return holds_arrays(reading)
    if not found.numbers.count:
        return False
    if reading.is_padded or not reading.is_flat:
        return True
    lengths = set(found.lengths.groups.forms) - {0}
    is_vector = len(lengths) == 1 and 1 < max(lengths) <= MOST_DIMENSIONS
    if is_vector and _is_vector(key, reading):
        return True
    return could_hold_filler(float(found.numbers.min), float(found.numbers.max))


def _is_vector(key: Key, reading: FeatureType) -> bool:
    """Whether a value's only axis can be dimensions, rather than steps, words or objects."""
    is_steps = reading.timed and not key.is_list and not reading.lead
    is_objects = is_object_name(key.name)
    return not (is_steps or is_objects or reading.role or reading.partner)


class Figures(NamedTuple):
    """The statistics of a column's decoded values, with its padding and without."""

    everything: Numbers
    real: Numbers
    """Without padding and no-data values."""
    left_out: int
    size: int
    marked_by: str
    """What tells the padding; empty if nothing does."""
    dimensions: Moments | None
    """Of the real values."""
    quantiles: Quantiles
    """Of the real values, whatever their dimension."""


class DecodedValues:
    """An accumulator of one column's decoded values. `figures` can be asked for at any point."""

    def __init__(self, key: Key, schema: Schema) -> None:
        self.key = key
        self.reading = schema.reading(key)
        self.names = frozenset(filter(None, [self.reading.valid])) | {key.name}
        self.records = self.items = self.undecodable = 0
        self.first_failure = ""
        self.true_lengths: Counter[int] = Counter()
        self.full = 0
        """How many padded lists have no padding."""
        self.documents: Counter[int] = Counter()
        """For each number of documents, how many packed rows have it."""
        self._schema = schema
        self._real, self._padding = Summary(), Summary()
        # Whether -9999 means "no data" depends on all the other values, so it is decided last.
        self._fillers: dict[float, Summary] = {}
        self._has_dimensions = True
        self._waiting: dict[tuple[int, Any, bool], list[Stack]] = {}
        self._waiting_size = 0

    @property
    def is_picture(self) -> bool:
        return self.reading.role in (Role.PICTURE, Role.MASK) or self.reading.kind in (
            Kind.IMAGE,
            Kind.VIDEO,
        )

    def add(self, batch: Batch) -> Iterator[None]:
        if self.reading.siblings.segments and (segments := self.reading.valid):
            columns = TokenColumns(batch.columns, len(batch), [segments])
            self.documents.update(document_counts(columns, segments).tolist())
        if (stacks := stacks_in_bulk(batch, self.key, self.reading)) is None:
            for stored in batch.block or ():
                yield from self.add_record(self._schema.parse(stored))
            return
        for stack in stacks:
            yield from self._take(stack)
        self.records += len(batch)

    def add_record(self, record: Parsed, most_items: int | None = None) -> Iterator[None]:
        """Of a record with many pictures or sounds, `most_items` evenly spaced ones are taken."""
        try:
            if self.key in record and self._schema.sample.is_typical(record):
                for stack in stacks_of_record(record, self.key, self.reading, most_items):
                    yield from self._take(stack)
                    yield
        except TFRecordError as error:
            self.undecodable += 1
            self.first_failure = self.first_failure or str(error)
        self.records += 1
        yield

    def figures(self) -> Figures:
        self._flush()
        real, left_out, reasons = Summary(), Summary(), []
        real.merge(self._real)
        left_out.merge(self._padding)
        if self.reading.valid:
            reasons.append(f"{self.reading.valid} is 0")
        elif self.reading.pad is not None:
            reasons.append(f"{self.reading.pad} fills the end")
        for filler, summary in sorted(self._fillers.items()):
            is_no_data = stands_apart(filler, self._real.numbers.min)
            (left_out if is_no_data else real).merge(summary)
            reasons += [f"the value is {filler:g}"] * is_no_data
        everything = Numbers()
        everything.merge(real.numbers)
        everything.merge(left_out.numbers)
        moments = real.channels() if self.is_picture else real.dimensions()
        return Figures(
            everything,
            real.numbers,
            left_out.size,
            left_out.size + real.size,
            " or ".join(reasons),
            moments if self._has_dimensions else None,
            real.quantiles,
        )

    def _take(self, stack: Stack) -> Iterator[None]:
        array, padding = stack
        if not array.size or array.dtype.kind not in "biuf":
            return
        self.items += len(array)
        if padding is not None and array.ndim == 2 and self.reading.role == Role.TOKENS:
            lengths, counts = np.unique((~padding).sum(axis=1), return_counts=True)
            self.true_lengths.update(dict(zip(lengths.tolist(), counts.tolist(), strict=True)))
            self.full += int(counts[lengths == array.shape[1]].sum())
        if self._is_channels_first(array.shape[1:]):
            array = np.moveaxis(array, -3, -1)
            padding = None if padding is None else np.moveaxis(padding, -3, -1)
        width = self._width(array.shape[1:])
        self._has_dimensions &= bool(width)
        with limits.within_memory():
            values, marks = array.ravel(), None if padding is None else padding.ravel()
        step = _CHUNK - _CHUNK % (width or 1)
        for start in range(0, len(values), step):
            part = slice(start, start + step)
            waiting = self._waiting.setdefault((width, values.dtype, marks is None), [])
            waiting.append(Stack(values[part], None if marks is None else marks[part]))
            self._waiting_size += len(waiting[-1].array) + 64
            if self._waiting_size >= step:
                self._flush()
                yield

    def _is_channels_first(self, shape: tuple[int, ...]) -> bool:
        is_raw = self.reading.kind not in SAMPLED_KINDS
        return is_raw and len(shape) > 2 and shape[-3] == 3 and min(shape[-2:]) > _MOST_CHANNELS

    def _width(self, shape: tuple[int, ...]) -> int:
        """How many dimensions or channels a value of this shape has; 0 for none."""
        if self.is_picture:
            return shape[-1] if len(shape) > 2 and shape[-1] <= MOST_DIMENSIONS else 1
        if not shape or (len(shape) == 1 and not _is_vector(self.key, self.reading)):
            return 0
        return shape[-1] if 1 < shape[-1] <= MOST_DIMENSIONS else 0

    def _flush(self) -> None:
        """Small values are summarised together, since each call has a fixed cost."""
        for (width, _, _), stacks in self._waiting.items():
            marks = [stack.padding for stack in stacks if stack.padding is not None]
            values = np.concatenate([stack.array for stack in stacks])
            with np.errstate(invalid="ignore"):  # Misread bytes hold signalling NaNs.
                self._summarise(values, np.concatenate(marks) if marks else None, width)
        self._waiting, self._waiting_size = {}, 0

    def _summarise(self, values: Array, padding: Array | None, width: int) -> None:
        width *= self._has_dimensions
        is_real = None
        if padding is not None:
            self._padding.add(values, 0, padding)
            is_real = ~padding
        if values.dtype.kind in "if" and could_hold_filler(
            float(values.min()), float(values.max())
        ):
            is_real = np.ones(len(values), bool) if is_real is None else is_real
            for filler in np.unique(values[is_real & is_filler(values)])[:_MOST_FILLERS]:
                if float(filler) in self._fillers or len(self._fillers) < _MOST_FILLERS:
                    where = is_real & (values == filler)
                    self._fillers.setdefault(float(filler), Summary()).add(values, width, where)
                    is_real &= ~where
        self._real.add(values, width, is_real)


def items_a_record(records: int) -> int:
    """How many of one record's pictures or sounds a sample from this many records takes."""
    return _SAMPLED_ITEMS // max(1, min(records, SAMPLED_RECORDS))


def takes_all(records: int, found: FeatureStatistics) -> bool:
    """Whether the sample from this many records holds every one of the column's values."""
    most = int(found.lengths.numbers.max or 0) * int(found.steps.numbers.max or 1)
    return records <= SAMPLED_RECORDS and most <= items_a_record(records)
