"""One feature of a batch of episodes as a table with a row for each step."""

import math
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._protos.batch import BYTES, Batch, RaggedColumn, kind_code
from .._protos.parsed import Key
from .._protos.payload import parse_payload
from .._protos.spans import Spans, offsets
from .._schema.feature_type import FeatureType
from .._schema.kinds import KINDS
from .._schema.schema import Schema
from .._schema.value import Value
from .decoded import MOST_DIMENSIONS

_LONGEST_DECODED = 16 * MOST_DIMENSIONS


@dataclass(frozen=True)
class Episodes:
    """The episodes of a batch that have a feature, with their steps laid end to end."""

    rows: Array
    """Their positions in the batch."""
    lengths: Array
    """Their numbers of steps, none of which is 0."""

    @cached_property
    def starts(self) -> Array:
        return offsets(self.lengths)[:-1]

    @cached_property
    def positions(self) -> Array:
        """Each step's number within its episode."""
        return np.asarray(np.arange(self.lengths.sum()) - self.spread(self.starts))

    def spread(self, figures: Array) -> Array:
        """A figure of each episode, for each of its steps."""
        return np.repeat(figures, self.lengths)

    def peaks(self, figures: Array) -> tuple[Array, Array]:
        """Each episode's highest figure, and the first step that has it."""
        highest = np.maximum.reduceat(figures, self.starts)
        places = np.where(figures == self.spread(highest), self.positions, len(figures))
        return highest, np.minimum.reduceat(places, self.starts)


@dataclass(frozen=True)
class StepTable(Episodes):
    """`values` are the stored numbers or bytes values, `width` for each step."""

    values: Array | Spans
    width: int

    @cached_property
    def repeats(self) -> Array:
        """For each step, whether it holds just what the step before does."""
        if isinstance(self.values, Spans):
            places = range(self.width)
            pairs = (pairwise(self.values[at :: self.width]) for at in places)
            same = np.array([[a == b for a, b in each] for each in pairs], bool).all(axis=0)
        else:
            table = self.values.reshape(-1, self.width)
            same = (table[1:] == table[:-1]).all(axis=1)
        return np.asarray(np.append(False, same) & (self.positions > 0))


@dataclass(frozen=True)
class StepLayout:
    """How one feature stores its steps."""

    key: Key
    feature_type: FeatureType
    kind: int
    width: int
    """Stored values a step."""

    @classmethod
    def of(cls, key: Key, schema: Schema) -> "StepLayout | None":
        """None if its steps have no usual size."""
        column, feature_type = schema.column(key), schema.reading(key)
        width = feature_type.values_a_step
        if key.is_list and column.features:
            width = Counter(len(values) for values, _ in column.features).most_common(1)[0][0]
        if not width or not column.longest:
            return None
        return cls(key, feature_type, kind_code(column.first_filled), width)

    def lengths(self, lists: RaggedColumn) -> Array:
        """The number of steps in each record that has the feature."""
        return lists.counts // self.width if lists.steps is None else lists.steps

    def table(self, batch: Batch) -> StepTable | None:
        """Without the records whose values are of another kind or size than usual."""
        if (lists := batch.columns.get(self.key)) is None:
            return None
        spare = lists.counts % self.width if lists.steps is None else lists.counts - self.width
        lengths = self.lengths(lists)
        misfits = lists.per_record(((lists.kinds != self.kind) | (spare != 0)).astype(np.int64))
        fits = (misfits == 0) & (lengths > 0)
        if not fits.any():
            return None
        values = lists.values(self.kind)
        if not fits.all():
            values = values[np.isin(lists.value_rows(self.kind), lists.rows[fits])]
        return StepTable(lists.rows[fits], lengths[fits], values, self.width)

    def dimensions(self, table: StepTable) -> list[Array]:
        """Each dimension's number at each step; none if there are many. NaN if undecodable."""
        if not isinstance(table.values, Spans):
            numbers = table.values.reshape(-1, self.width)
        elif self.width == 1 and table.values.lengths.max() <= _LONGEST_DECODED:
            numbers = self._decoded(table.values)
        else:
            return []
        if numbers.shape[1] > MOST_DIMENSIONS:
            return []
        with np.errstate(invalid="ignore"):
            return list(numbers.T.astype(np.float64, order="C"))

    def _decoded(self, items: Spans) -> Array:
        steps = [self._decoded_step(data) for data in items]
        width = Counter(map(len, steps)).most_common(1)[0][0]
        return np.array([step if len(step) == width else [math.nan] * width for step in steps])

    def _decoded_step(self, data: bytes) -> Array:
        try:
            numbers = KINDS[self.feature_type.kind].decode(data, self.feature_type)
        except TFRecordError:
            return np.empty(0)
        is_usable = isinstance(numbers, np.ndarray) and numbers.dtype.kind in "iuf"
        return (
            np.ravel(numbers) if is_usable and np.size(numbers) <= MOST_DIMENSIONS else np.empty(0)
        )


class ClipLayout(StepLayout):
    """All the frames of an episode in one array, which is decoded to tell them apart."""

    @classmethod
    def of(cls, key: Key, schema: Schema) -> "ClipLayout | None":
        """None if the feature is no such clip."""
        feature_type = schema.reading(key)
        is_clip = any(Value(key, feature_type, r).is_clip for _, r in schema.column(key).items[:1])
        return cls(key, feature_type, BYTES, 1) if is_clip else None

    def table(self, batch: Batch) -> StepTable | None:
        clips = {}
        for row, stored in enumerate(batch.block or ()):
            if self.key in (record := parse_payload(stored.payload, None)):
                value = Value(self.key, self.feature_type, record)
                with suppress(TFRecordError):
                    if value.step_count:
                        clips[row] = np.asarray(value.decoded)
        if not clips:
            return None
        frames = Spans.of([frame.tobytes() for clip in clips.values() for frame in clip])
        lengths = np.array([len(clip) for clip in clips.values()])
        return StepTable(np.array(list(clips)), lengths, frames, 1)
