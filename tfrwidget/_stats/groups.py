"""Records grouped by the form that something takes in them: a length, a kind, a flaw."""

import sys
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from .._base.arrays import Array, distinct, is_constant
from .._protos.spans import offsets

MOST_FORMS = 64
UNLIMITED = sys.maxsize
_NOWHERE = 1 << 62
_LOOSE_ADDRESSES = 4096


def union(addresses: Iterable[Array]) -> Array:
    """Packed addresses, ascending and each once."""
    parts = [np.asarray(part, np.int64) for part in addresses if len(part)]
    joined = parts[0] if len(parts) == 1 else np.concatenate([np.empty(0, np.int64), *parts])
    if (joined[1:] > joined[:-1]).all():
        return joined
    joined = np.sort(joined, kind="stable")
    return np.asarray(joined[np.append(True, joined[1:] != joined[:-1])])


class RecordGroup:
    """The records in which one thing occurs. Past `most_listed` occurrences it is only counted."""

    __slots__ = ("_most_listed", "count", "example", "first", "is_listed", "loose", "runs")

    def __init__(self, most_listed: int = UNLIMITED) -> None:
        self.count = 0
        """The number of occurrences, of which a record can have several."""
        self.first = _NOWHERE
        """The packed address of the first record."""
        self.example: Any = None
        """What the first record held."""
        self.is_listed = True
        """Whether `addresses` has every record."""
        self._most_listed = most_listed
        self.loose: list[Array] = []
        """The first addresses, one by one."""
        self.runs: list[Array] = []
        """Later ones as (start, length), so that "nearly all" takes no room."""

    @property
    def addresses(self) -> Array:
        """Ascending, each once. Of a group that is not listed, at most the first."""
        if not self.is_listed:
            return np.array([] if self.first == _NOWHERE else [self.first], np.int64)
        if not self.runs:
            return union(self.loose)
        starts, lengths = np.concatenate(self.runs).T
        if len(starts) == 1 and not self.loose:
            return np.arange(starts[0], starts[0] + lengths[0])
        bounds = offsets(lengths)
        spelled_out = np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1])
        return union([spelled_out, *self.loose])

    def add(self, addresses: Array, example: Any = None) -> None:
        """`addresses` ascend, and have one entry for each occurrence."""
        if not len(addresses) or not self._count_in(len(addresses), int(addresses[0]), example):
            return
        if self.count <= _LOOSE_ADDRESSES:
            self.loose.append(addresses.copy())
            return
        starts = np.flatnonzero(np.diff(addresses, prepend=-2) > 1)
        lasts = addresses[np.append(starts[1:], len(addresses)) - 1]
        self.runs.append(np.stack([addresses[starts], lasts - addresses[starts] + 1], axis=1))

    def add_unlisted(self, count: int) -> None:
        """Occurrences whose records are not known."""
        self.count += count
        self.is_listed, self.loose, self.runs = False, [], []

    def merge(self, other: "RecordGroup") -> None:
        if not other.is_listed:
            self.add_unlisted(0)
        if self._count_in(other.count, other.first, other.example):
            self.loose += other.loose
            self.runs += other.runs

    def _count_in(self, count: int, first: int, example: Any) -> bool:
        """Whether the addresses are still to be kept."""
        self.count += count
        if first < self.first:
            self.first, self.example = first, example
        if self.is_listed and self.count > self._most_listed:
            self.add_unlisted(0)
        return self.is_listed


class RecordGroups:
    """A RecordGroup for each form. Forms past `most_forms` are counted together, as `others`.

    >>> lengths = RecordGroups()
    >>> lengths.add_each(np.array([3, 3, 4]), addresses=np.array([0, 1, 2]))
    >>> lengths.counts(), lengths.forms[4].addresses
    ({3: 2, 4: 1}, array([2]))
    """

    __slots__ = ("_most_forms", "_most_listed", "estimate", "forms", "others", "pooled")

    def __init__(self, most_forms: int = MOST_FORMS, most_listed: int = UNLIMITED) -> None:
        self.forms: dict[Any, RecordGroup] = {}
        self.others = 0
        self.estimate = 0
        """The number of records, where `addresses` does not have them all."""
        self._most_forms, self._most_listed = most_forms, most_listed
        self.pooled: RecordGroup | None = None
        """The records that are listed under no one form."""

    def __bool__(self) -> bool:
        return bool(self.forms)

    @property
    def addresses(self) -> Array:
        """The known records of all forms, ascending and each once."""
        pooled = [self.pooled] if self.pooled else []
        known = [group for group in self.forms.values() if group.first != _NOWHERE]
        return union(group.addresses for group in [*known, *pooled])

    @property
    def record_count(self) -> int:
        return max(self.estimate, len(self.addresses))

    @property
    def commonest(self) -> Any:
        return max(self.forms, key=lambda form: (self.forms[form].count, repr(form)))

    def ranked(self) -> dict[Any, RecordGroup]:
        """The commonest first."""
        return dict(sorted(self.forms.items(), key=lambda item: (-item[1].count, item[1].first)))

    def counts(self) -> dict[Any, int]:
        """How often each form occurs, the commonest first."""
        return {form: group.count for form, group in self.ranked().items()}

    def count(self, form: Hashable) -> int:
        return self.forms[form].count if form in self.forms else 0

    def first_outside(self, form: Hashable, odd: "RecordGroups") -> int | None:
        """The first record with this form, unless it is one of the `odd`."""
        group = self.forms.get(form)
        return group.first if group and group.first not in odd.addresses else None

    def add(self, form: Hashable, addresses: Array, example: Any = None) -> None:
        """`addresses` ascend, and have one entry for each occurrence."""
        if not len(addresses):
            return
        if group := self._group(form):
            group.add(addresses, example)
        else:
            self._add_others(addresses)

    def add_each(self, forms: Array, addresses: Array) -> None:
        """One form for each address."""
        if not len(forms):
            return
        if is_constant(forms):
            self.add(forms[0].item(), addresses)
            return
        found = distinct(forms).tolist()
        new = [form for form in found if form not in self.forms]
        admitted = new[: self._most_forms - len(self.forms)]
        is_other = np.ones(len(forms), bool)
        for form in [*(form for form in found if form in self.forms), *admitted]:
            self.add(form, addresses[has_form := forms == form])
            if len(admitted) < len(new):
                is_other &= ~has_form
        if len(admitted) < len(new):
            self._add_others(addresses[is_other])

    def add_counted(self, counts: Mapping[Any, int], addresses: Array) -> None:
        """Several forms and their records, where it is not known which record has which."""
        for form, count in counts.items():
            if group := self._group(form):
                group.add_unlisted(count)
            else:
                self.others += count
        self._pool().add(addresses)

    def merge(self, other: "RecordGroups") -> None:
        self.others += other.others
        for form, theirs in other.forms.items():
            if group := self._group(form):
                group.merge(theirs)
                continue
            self.others += theirs.count
            if theirs.is_listed:
                self._pool().merge(theirs)
        if other.pooled:
            self._pool().merge(other.pooled)

    def _group(self, form: Hashable) -> RecordGroup | None:
        if form not in self.forms and len(self.forms) < self._most_forms:
            self.forms[form] = RecordGroup(self._most_listed)
        return self.forms.get(form)

    def _add_others(self, addresses: Array) -> None:
        self.others += len(addresses)
        self._pool().add(addresses)

    def _pool(self) -> RecordGroup:
        self.pooled = self.pooled or RecordGroup(self._most_listed)
        return self.pooled
