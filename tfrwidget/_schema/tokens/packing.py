"""Measures of many rows of tokens at once: their documents, their labels and their shift."""

from collections.abc import Iterable, Mapping
from enum import IntEnum
from functools import reduce

import numpy as np

from ..._base.arrays import Array
from ..._protos.batch import FLOAT, INT, RaggedColumn
from ..._protos.parsed import Key

IGNORED_LABEL = -100
"""The label that PyTorch's and Hugging Face's losses leave out."""
_FEWEST_TO_JUDGE = 3
_FEWEST_UNRELATED = 8


class Shift(IntEnum):
    """What a document's targets are, in terms of its inputs."""

    TOO_SHORT = 0
    UNCLEAR = 1
    NEXT = 2
    """Each is the input that follows."""
    SAME = 3
    """Each is the input at its own place."""
    UNRELATED = 4


class TokenColumns:
    """Several features' numbers end to end, from the records where all are equally long."""

    def __init__(self, columns: Mapping[Key, RaggedColumn], records: int, names: Iterable[str]):
        counts, values = {}, {}
        for name in filter(None, names):
            counts[name], values[name] = np.zeros(records, np.int64), np.empty(0, np.int64)
            if (lists := columns.get(Key(name))) is not None:
                kind = FLOAT if len(lists.floats) > len(lists.ints) else INT
                counts[name][lists.rows] = lists.counts * (lists.kinds == kind)
                values[name] = lists.values(kind)
        self.lengths: Array = reduce(lambda a, b: np.where(a == b, a, 0), counts.values())
        """For each record. 0 for one that is left out."""
        self.rows = np.repeat(np.arange(records), self.lengths)
        """The record of each token."""
        self._values = {
            name: numbers
            if len(numbers) == len(self.rows)
            else numbers[np.repeat(self.lengths > 0, counts[name])]
            for name, numbers in values.items()
        }

    def __getitem__(self, name: str) -> Array:
        return self._values[name]

    def count(self, flags: Array) -> Array:
        """How many of each record's tokens are flagged."""
        return np.bincount(self.rows[flags], minlength=len(self.lengths))

    def are_weighted(self, weights: Iterable[str]) -> Array:
        """For each token, whether none of these features is 0."""
        flags = (self[name] != 0 for name in weights)
        return reduce(np.logical_and, flags, np.ones(len(self.rows), bool))


def document_borders(segments: Array, rows: Array) -> tuple[Array, Array]:
    """Wherever a row has a further document: the last token before it, and its own first.

    A run of 0 within a document, as MaxText leaves for a masked token, does not end it.
    """
    real = np.flatnonzero(segments)
    changes = np.flatnonzero(np.diff(segments[real]))
    ends, starts = real[changes], real[changes + 1]
    is_within_row = rows[ends] == rows[starts]
    return ends[is_within_row], starts[is_within_row]


def document_counts(columns: TokenColumns, segments: str) -> Array:
    """For each record that has the feature."""
    _, starts = document_borders(columns[segments], columns.rows)
    counts = columns.count(starts) + (columns.count(columns[segments] != 0) > 0)
    return np.asarray(counts[columns.lengths > 0])


def unrestarted(positions: Array, first: int, after: Array, until: Array) -> Array:
    """For each stretch of tokens, whether no position in it goes back to `first`."""
    restarts = np.flatnonzero(positions == first)
    before, within = (np.searchsorted(restarts, at, "right") for at in (after, until))
    return np.asarray(before == within)


def shifts(
    columns: TokenColumns, inputs: str, targets: str, segments: str, is_counted: Array
) -> tuple[Array, Array]:
    """The Shift of each document, and its record. Only targets that `is_counted` are judged."""
    given, wanted, rows = columns[inputs], columns[targets], columns.rows
    is_start = np.diff(rows, prepend=-1) != 0
    if segments:
        is_start[1:] |= np.diff(columns[segments]) != 0
    here, following, label = given[:-1], given[1:], wanted[:-1]
    # 0 is the usual padding, and also what T5X puts before each document.
    is_telling = is_counted[:-1] & ~is_start[1:] & (here != following)
    is_telling &= (label > 0) & (here != 0) & (following != 0)
    starts = np.flatnonzero(is_start)

    def count(flags: Array) -> Array:
        return np.add.reduceat(np.append(flags, False), starts, dtype=np.int64)

    if not len(starts):
        return starts, starts
    judged = count(is_telling)
    ahead, level = (count(is_telling & (label == other)) for other in (following, here))
    cases = {
        Shift.TOO_SHORT: judged < _FEWEST_TO_JUDGE,
        Shift.SAME: level == judged,
        Shift.NEXT: 4 * ahead >= 3 * judged,
        Shift.UNRELATED: (4 * ahead < judged) & (judged >= _FEWEST_UNRELATED),
    }
    return np.select(list(cases.values()), list(cases), Shift.UNCLEAR), rows[starts]
