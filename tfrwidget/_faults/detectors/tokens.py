"""Detects faults in rows of tokens: of their positions, their shift, their labels and their ids."""

from collections.abc import Iterator
from typing import Self

import numpy as np

from ..._protos.batch import INT, Batch, RaggedColumn
from ..._protos.parsed import Key, StoredKind
from ..._schema.conventions.tokens import holds_text, is_target_name
from ..._schema.feature_type import FeatureType, Role
from ..._schema.schema import Schema
from ..._schema.tokens.packing import (
    IGNORED_LABEL,
    Shift,
    TokenColumns,
    document_borders,
    shifts,
    unrestarted,
)
from ..catalogue.tokens import IdsBeyondVocabulary, NoLabels, OddShift, UnrestartedPositions
from ..context import CheckContext
from ..probe import Probe
from ..registry import column_probes, dataset_probes

_MOST_ADDED_TOKENS = 512
_T5_SENTINELS = 100
_HIGHEST_FIRST_POSITION = 2  # RoBERTa counts from 2.


def _keys(*names: str) -> Iterator[Key]:
    return map(Key, filter(None, names))


@dataset_probes
def position_probes(schema: Schema) -> Iterator[Probe]:
    """One for each feature of positions, which several lists of ids may share."""
    planned: dict[str, Probe] = {}
    types = [schema.reading(key) for key in schema.sample.columns]
    for siblings in sorted((t.siblings for t in types), key=lambda each: bool(each.inputs)):
        if (name := siblings.positions) and name not in planned:
            starts = [int(values[0]) for values in schema.column(Key(name)).arrays]
            first = min(starts) if 0 <= min(starts) <= _HIGHEST_FIRST_POSITION else 0
            # MaxText shifts the targets' segment ids to the left, and leaves their positions.
            planned[name] = Positions(name, siblings.segments, first, int(bool(siblings.inputs)))
    yield from planned.values()


class Positions(Probe):
    def __init__(self, name: str, segments: str, first: int, lag: int) -> None:
        super().__init__(*_keys(name, segments))
        self._segments, self._first, self._lag = segments, first, lag

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        name = self.key.name
        columns = TokenColumns(batch.columns, len(batch), [name, self._segments])
        ends, starts = document_borders(columns[self._segments], columns.rows)
        self.note("packed", batch.addresses[np.unique(columns.rows[starts])])
        odd = unrestarted(columns[name], self._first, ends, starts + self._lag)
        if odd.any():
            rows, at = columns.rows[starts[odd]], int(starts[odd][0])
            example = at - int(columns.lengths[: rows[0]].sum()), int(columns[name][at])
            self.note("run on", batch.addresses[np.unique(rows)], example)

    def faults(self, context: CheckContext) -> Iterator[UnrestartedPositions]:
        if (odd := self.found("run on")) and (packed := self.found("packed")):
            place, position = odd.example
            is_usual = 2 * odd.count > packed.count
            yield UnrestartedPositions(
                self.key,
                self._segments,
                place,
                position,
                self._first,
                is_usual,
                addresses=odd.addresses,
            )


@column_probes
def token_probes(schema: Schema, key: Key) -> Iterator[Probe]:
    feature_type, column = schema.reading(key), schema.column(key)
    siblings, names = feature_type.siblings, feature_type.names
    if siblings.inputs:
        segments = schema.reading(Key(siblings.inputs)).siblings.segments
        yield Shifts(key, feature_type, segments)
    if siblings.is_target:
        yield Labels(key, feature_type, holds_text(column, feature_type))
    if (
        names
        and names.size
        and feature_type.role == Role.TOKENS
        and column.stored == StoredKind.INT
    ):
        ignored = (IGNORED_LABEL, -1) if is_target_name(column) else ()
        yield IdRange(key, names.size, names.origin, feature_type.pad, ignored)


class Shifts(Probe):
    def __init__(self, key: Key, feature_type: FeatureType, segments: str) -> None:
        siblings = feature_type.siblings
        super().__init__(key, *_keys(siblings.inputs, segments, *siblings.weights))
        self._siblings, self._segments, self._pad = siblings, segments, feature_type.pad

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        columns = TokenColumns(batch.columns, len(batch), (key.name for key in self.keys))
        is_counted = columns.are_weighted(self._siblings.weights)
        if self._pad is not None:
            is_counted &= columns[self.key.name] != self._pad
        names = self._siblings.inputs, self.key.name, self._segments
        found, rows = shifts(columns, *names, is_counted)
        for shift in (Shift.NEXT, Shift.SAME, Shift.UNRELATED):
            self.note(shift, batch.addresses[rows[found == shift]])

    def faults(self, context: CheckContext) -> Iterator[OddShift]:
        counts = {shift: group.count for shift in Shift if (group := self.found(shift))}
        is_shifted = counts.get(Shift.NEXT, 0) >= counts.get(Shift.SAME, 0)
        usual = self.found(Shift.NEXT if is_shifted else Shift.SAME)
        for shift in (Shift.SAME, Shift.UNRELATED) if is_shifted else (Shift.NEXT,):
            if usual and (odd := self.found(shift)):
                inputs = self._siblings.inputs
                yield OddShift(self.key, inputs, shift, usual.count, addresses=odd.addresses)


class Labels(Probe):
    """Among tags, unlike the tokens of text, an id that seems to pad may be a class."""

    def __init__(self, key: Key, feature_type: FeatureType, is_text: bool) -> None:
        self._weights = feature_type.siblings.weights
        self._masks = [*self._weights, *filter(None, [feature_type.siblings.segments])]
        self._pad = feature_type.pad if is_text else None
        super().__init__(key, *_keys(*self._masks))

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        columns = TokenColumns(batch.columns, len(batch), (key.name for key in self.keys))
        ids = columns[self.key.name]
        is_counted = columns.are_weighted(self._masks) & (ids >= 0)
        if self._pad is not None:
            is_counted &= ids != self._pad
        self.note("none", batch.addresses[(columns.lengths > 0) & (columns.count(is_counted) == 0)])

    def faults(self, context: CheckContext) -> Iterator[NoLabels]:
        if group := self.found("none"):
            yield NoLabels(self.key, self._weights, addresses=group.addresses)


class IdRange(Probe):
    """The id that pads is not judged: one is often added for that purpose alone."""

    def __init__(
        self, key: Key, size: int, origin: str, pad: int | None, ignored: tuple[int, ...]
    ) -> None:
        super().__init__(key)
        self._size, self._origin = size, origin
        self._allowed = [*ignored, *([] if pad is None else [pad])]
        self.extremes: set[int] = set()
        """The lowest and the highest id outside the vocabulary."""

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        outside = np.flatnonzero((lists.ints < 0) | (lists.ints >= self._size))
        if len(outside := outside[~np.isin(lists.ints[outside], self._allowed)]):
            self._widen({int(lists.ints[outside].min()), int(lists.ints[outside].max())})
            self.note("beyond", batch.addresses[np.unique(lists.value_rows(INT)[outside])])

    def merge(self, other: Self) -> None:
        super().merge(other)
        self._widen(other.extremes)

    def _widen(self, ids: set[int]) -> None:
        if ids := ids | self.extremes:
            self.extremes = {min(ids), max(ids)}

    def faults(self, context: CheckContext) -> Iterator[IdsBeyondVocabulary]:
        if group := self.found("beyond"):
            lowest, highest = min(self.extremes), max(self.extremes)
            is_usual = 2 * group.count > context.statistics.records
            is_near = lowest >= 0 and highest < self._size + min(
                _MOST_ADDED_TOKENS, self._size // 50
            )
            seem_added = is_near and (is_usual or highest == self._size + _T5_SENTINELS - 1)
            yield IdsBeyondVocabulary(
                self.key,
                self._origin,
                self._size,
                lowest,
                highest,
                is_usual,
                seem_added,
                addresses=group.addresses,
            )
