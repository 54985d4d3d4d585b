"""Detects lists that go together, such as boxes and their classes, and differ in length."""

from collections.abc import Iterator
from enum import Enum, auto

import numpy as np

from ..._base.arrays import Array
from ..._protos.batch import Batch
from ..._protos.parsed import Key
from ..._schema.schema import Schema
from ..box_lists import ABSENT, box_columns, box_lists, sampled_lengths
from ..catalogue.annotations import IncompleteBoxes
from ..catalogue.structure import UnequalLists
from ..context import CheckContext
from ..probe import Probe, counts_of
from ..registry import dataset_probes

_MOST_COMPARED = 200


class Relation(Enum):
    """Why lists are taken to go together."""

    BOXES = auto()
    PAIR = auto()
    """They are x and y, or sparse indices and values."""
    OBSERVED = auto()
    """Their lengths vary, and agree in nearly every sampled record."""


@dataset_probes
def parallel_list_probes(schema: Schema) -> Iterator[Probe]:
    taken: set[Key] = set()
    for boxes in box_columns(schema):
        members = [key for key in box_lists(schema, boxes) if key not in taken]
        taken |= {*boxes.corners, *members}
        yield ParallelLists(
            Relation.BOXES, boxes.corners, members, needed={boxes.label, boxes.text}
        )
    for key in schema.sample.columns:
        if partner := schema.reading(key).partner:
            taken |= {key, other := key._replace(name=partner)}
            yield ParallelLists(Relation.PAIR, (other,), [key])
    for is_list in (False, True):
        for group in _agreeing_lists(schema, is_list, taken):
            references = len(group) if len(group) > 2 else 1
            yield ParallelLists(Relation.OBSERVED, tuple(group[:references]), group[references:])


def _agreeing_lists(schema: Schema, is_list: bool, taken: set[Key]) -> list[list[Key]]:
    """Lists of varying length that agree in nearly every sampled record."""
    groups: list[tuple[Array, list[Key]]] = []
    keys = [
        key
        for key, column in schema.sample.columns.items()
        if key.is_list == is_list and key not in taken and (is_list or len(column.lengths) > 2)
    ]
    for key in keys[:_MOST_COMPARED]:
        lengths = sampled_lengths(schema, key, is_list)
        for theirs, members in groups:
            both = (lengths > ABSENT) & (theirs > ABSENT)
            agreed = lengths[both & (lengths == theirs)]
            # Lists that mostly hold 0 or 1 values agree by chance.
            chance = np.bincount(agreed).max(initial=0) / max(1, len(agreed))
            if len(agreed) >= max(4, 0.8 * both.sum()) and len(set(agreed)) > 2 and chance < 0.7:
                members.append(key)
                break
        else:
            groups.append((lengths, [key]))
    return [members for _, members in groups if len(members) > 1]


class ParallelLists(Probe):
    """All lists should have the median length of the `references`."""

    def __init__(
        self,
        relation: Relation,
        references: tuple[Key, ...],
        others: list[Key],
        needed: set[Key | None] | None = None,
    ) -> None:
        super().__init__(*references, *others)
        self._relation = relation
        self._references = len(references)
        self._needed = {*references, *(needed or ())} if relation is Relation.BOXES else set()

    def add(self, batch: Batch) -> None:
        lengths = np.array([self._lengths(batch, key) for key in self.keys])
        if self._relation is Relation.BOXES and self._references == 1:
            self.note("ragged", batch.addresses[lengths[0] % 4 > 0])
            lengths[:, lengths[0] % 4 > 0] = 0
            lengths[0] //= 4
        wanted = np.sort(lengths[: self._references], axis=0)[self._references // 2]
        differs = (lengths != wanted) & (lengths != ABSENT) & (wanted != ABSENT)
        for at in np.flatnonzero(differs.any(axis=1)).tolist():
            first = int(differs[at].argmax())
            other = self.keys[int((lengths[:, first] == wanted[first]).argmax())]
            example = int(lengths[at, first]), int(wanted[first]), other
            self.note(self.keys[at], batch.addresses[differs[at]], example)

    def _lengths(self, batch: Batch, key: Key) -> Array:
        if self._relation is not Relation.OBSERVED:
            return counts_of(batch, key)
        lengths = np.full(len(batch), ABSENT)
        if (lists := batch.columns.get(key)) is not None:
            lengths[lists.rows] = lists.counts if lists.steps is None else lists.steps
        return lengths

    def faults(self, context: CheckContext) -> Iterator[IncompleteBoxes | UnequalLists]:
        if group := self.found("ragged"):
            yield IncompleteBoxes(self.key, addresses=group.addresses)
        total, is_observed = context.statistics.records, self._relation is Relation.OBSERVED
        for key in self.keys:
            if (group := self.found(key)) and not (is_observed and 5 * group.count > total):
                length, wanted, other = group.example
                yield UnequalLists(
                    key,
                    length,
                    other,
                    wanted,
                    are_boxes=self._relation is Relation.BOXES,
                    counts_steps=is_observed and key.is_list,
                    is_sure=key in self._needed and 2 * group.count <= total,
                    addresses=group.addresses,
                )
