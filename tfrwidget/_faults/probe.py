"""Probe: a detector that looks at stored values during the scan."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any, Self

import numpy as np

from .._base.arrays import Array
from .._base.job import Job
from .._protos.batch import BYTES, Batch, RaggedColumn
from .._protos.parsed import Key
from .._stats.groups import RecordGroup, RecordGroups
from .catalogue.fault import Fault
from .context import CheckContext

Observation = tuple[Hashable, Hashable, int, Any]
"""Topic, form, packed address, and what was there."""


class Probe:
    """Looks at some columns of every batch, notes records by topic and form, and judges them.

    A topic is what was looked for, such as "dtype". Its forms are what was found, such as "int32".
    """

    def __init__(self, *keys: Key) -> None:
        self.keys = keys
        """All that it reads, its subject first. Without any, it reads every column."""
        self.noted: dict[Hashable, RecordGroups] = {}

    @property
    def key(self) -> Key:
        return self.keys[0]

    def add(self, batch: Batch) -> Iterable[None] | None:
        lists = batch.columns.get(self.key)
        return None if lists is None else self.look(lists, batch)

    def look(self, lists: RaggedColumn, batch: Batch) -> Iterable[None] | None:
        """At a batch that has the subject. May be a generator, to yield where it can pause."""
        raise NotImplementedError

    def faults(self, context: CheckContext) -> Iterable[Fault]:
        """What the records seen so far amount to."""
        raise NotImplementedError

    def closer_look(self, context: CheckContext) -> Job | None:
        """After the scan, a job that reads some records again to settle what it suspects."""
        return None

    def quick(self) -> "Probe":
        """A twin that leaves out the slow part of the work, or itself if there is none."""
        return self

    def note(
        self, topic: Hashable, addresses: Array, example: Any = None, form: Hashable = None
    ) -> None:
        if len(addresses):
            self.noted.setdefault(topic, RecordGroups()).add(form, addresses, example)

    def note_each(self, found: Iterable[Observation]) -> None:
        """Single observations, in the order of their records."""
        grouped: dict[tuple[Hashable, Hashable], tuple[list[int], Any]] = {}
        for topic, form, address, example in found:
            grouped.setdefault((topic, form), ([], example))[0].append(address)
        for (topic, form), (addresses, example) in grouped.items():
            self.note(topic, np.array(addresses), example, form)

    def found(self, topic: Hashable) -> RecordGroup | None:
        """Of a topic that has no forms."""
        return self.noted[topic].forms.get(None) if topic in self.noted else None

    def forms(self, topic: Hashable) -> dict[Any, RecordGroup]:
        """The commonest first. Nothing if they are so many that none is an exception."""
        groups = self.noted.get(topic)
        return groups.ranked() if groups and not groups.others else {}

    def merge(self, other: Self) -> None:
        for topic, groups in other.noted.items():
            self.noted.setdefault(topic, RecordGroups()).merge(groups)


class Probes:
    """Any number of probes as one accumulator."""

    def __init__(self, probes: Iterable[Probe]) -> None:
        self.probes = list(probes)
        self.records = 0
        self.names: frozenset[str] | None = None
        if all(probe.keys for probe in self.probes):
            self.names = frozenset(key.name for probe in self.probes for key in probe.keys)

    def add(self, batch: Batch) -> Iterator[None]:
        for probe in self.probes:
            yield from probe.add(batch) or ()
            yield
        self.records += len(batch)

    def merge(self, other: "Probes") -> None:
        self.records += other.records
        for mine, theirs in zip(self.probes, other.probes, strict=True):
            mine.merge(theirs)


def counts_of(batch: Batch, key: Key) -> Array:
    """How many values each record of the batch has in a column."""
    counts = np.zeros(len(batch), np.int64)
    if (lists := batch.columns.get(key)) is not None:
        counts[lists.rows] = lists.per_record(lists.counts)
    return counts


def items_of(lists: RaggedColumn, batch: Batch) -> Iterator[tuple[bytes, int, int]]:
    """Each bytes value, with its record's position in the batch and packed address."""
    positions = lists.value_rows(BYTES)
    return zip(lists.strings, positions.tolist(), batch.addresses[positions].tolist(), strict=True)
