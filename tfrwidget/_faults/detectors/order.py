"""Detects records that come in label order."""

from collections import Counter
from collections.abc import Iterator
from typing import Self

import numpy as np

from ..._base.arrays import Array
from ..._protos.batch import Batch, RaggedColumn
from ..._protos.parsed import Key
from ..._records.records import part_of, unpack
from ..._schema.conventions.labels import is_label
from ..._schema.conventions.objects import is_object_name
from ..._schema.feature_type import Role
from ..._schema.schema import Schema
from ..._stats.fingerprints import value_hashes
from ..catalogue.dataset import LabelOrder
from ..context import CheckContext
from ..probe import Probe
from ..registry import dataset_probes

_MOST_LABELS = 4
_MOST_CLASSES = 30_000
_FEWEST_CHANGES_EXPECTED = 8


@dataset_probes
def order_probes(schema: Schema) -> Iterator[Probe]:
    sample = schema.sample
    labels = [
        key
        for key, column in sample.columns.items()
        if is_label(key, feature_type := schema.reading(key))
        and not key.is_list
        and not is_object_name(key.name)
        and len(column.features) == len(sample.records)
        and (feature_type.role == Role.ONE_HOT or column.lengths == {1})
        and feature_type.role not in (Role.PICTURE, Role.MASK)
    ]
    return map(Order, labels[:_MOST_LABELS])


class _LabelChanges:
    """Counts how often one file's label changes. Its batches may come in any order."""

    def __init__(self) -> None:
        self.classes: Counter[int] = Counter()
        self.pairs = self.changes = 0
        self.open_ends: dict[int, int] = {}
        """The label on one side of each gap that is still open, by the address after the gap."""

    def add_end(self, gap: int, label: int) -> None:
        """The label at one end of a batch. With that of the next batch, it makes a pair."""
        if (other := self.open_ends.pop(gap, None)) is None:
            self.open_ends[gap] = label
        else:
            self.pairs += 1
            self.changes += other != label

    def merge(self, other: "_LabelChanges") -> None:
        self.classes.update(other.classes)
        self.pairs += other.pairs
        self.changes += other.changes
        for gap, label in other.open_ends.items():
            self.add_end(gap, label)


class Order(Probe):
    def __init__(self, key: Key) -> None:
        super().__init__(key)
        self._parts: dict[int, _LabelChanges] = {}
        self._is_continuous = False

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        if self._is_continuous:
            return
        labels, addresses = value_hashes(lists), batch.addresses[lists.rows]
        cuts = np.flatnonzero(np.diff(part_of(addresses))) + 1
        for of_one_file in zip(np.split(labels, cuts), np.split(addresses, cuts), strict=True):
            self._add(*of_one_file)

    def _add(self, labels: Array, addresses: Array) -> None:
        file = self._parts.setdefault(unpack(int(addresses[0])).part, _LabelChanges())
        classes, counts = np.unique(labels, return_counts=True)
        file.classes.update(dict(zip(classes.tolist(), counts.tolist(), strict=True)))
        touches = np.diff(addresses) == 1
        file.pairs += int(touches.sum())
        file.changes += int((touches & (labels[1:] != labels[:-1])).sum())
        for is_end, after in ((np.append(True, ~touches), 0), (np.append(~touches, True), 1)):
            for address, label in zip(
                addresses[is_end].tolist(), labels[is_end].tolist(), strict=True
            ):
                file.add_end(address + after, label)
        self._give_up_if(len(file.classes) > _MOST_CLASSES)

    def merge(self, other: Self) -> None:
        for part, file in other._parts.items():
            (mine := self._parts.setdefault(part, _LabelChanges())).merge(file)
            self._give_up_if(len(mine.classes) > _MOST_CLASSES)
        self._give_up_if(other._is_continuous)

    def _give_up_if(self, is_continuous: bool) -> None:
        self._is_continuous |= is_continuous
        if self._is_continuous:
            self._parts.clear()

    def faults(self, context: CheckContext) -> Iterator[LabelOrder]:
        """Order matters only in training, so other splits are judged only if they are all."""
        held_out = {part for parts in context.held_out.values() for part in parts}
        trains = len(held_out) < len(context.records.parts)
        files = [file for part, file in self._parts.items() if not trains or part not in held_out]
        classes: Counter[int] = Counter()
        for file in files:
            classes.update(file.classes)
        total, changes = classes.total(), sum(file.changes for file in files)
        alike = sum(count * count for count in classes.values()) / max(1, total) ** 2
        expected = round(sum(file.pairs for file in files) * (1 - alike))
        is_ordered = changes <= 0.1 * expected or changes < min(len(classes), 0.3 * expected)
        if is_ordered and expected >= _FEWEST_CHANGES_EXPECTED:
            size = total if context.complete else None
            yield LabelOrder(self.key, changes, expected, max(classes.values()), size, trains)
