"""The record numbers of a shuffle, a drop and a split, which are worked out on first use."""

import math
import operator
from collections.abc import Mapping
from functools import partial
from numbers import Real

import numpy as np

from .._base.arrays import Array
from .._base.job import Stage, TaskSteps
from .._base.phrases import did_you_mean
from .._records.records import RecordSet
from .._records.selection import SelectedRecords
from .._records.splits import Splits
from .._stats.splitting import FeatureValues, permutation, split_groups, split_records
from .scanner import Scanner


def shuffled(records: RecordSet, seed: int) -> RecordSet:
    return SelectedRecords(records, partial(_permuted, records, _valid_seed(seed)))


def without(records: RecordSet, numbers: Array) -> RecordSet:
    return SelectedRecords(records, partial(_others, records, numbers))


def in_split(splits: Splits, name: str) -> RecordSet:
    if splits.records.is_selection:
        return SelectedRecords(splits.records, partial(_members, splits, name))
    return splits.records.narrowed(splits.files[name])


def _members(splits: Splits, name: str) -> TaskSteps[Array]:
    yield Stage("Counting", splits.records)
    return np.flatnonzero(splits.holds(name, np.arange(splits.records.numbered)))


def _permuted(records: RecordSet, seed: int) -> TaskSteps[Array]:
    yield Stage("Counting", records)
    return permutation(records.numbered, seed)


def _others(records: RecordSet, numbers: Array) -> TaskSteps[Array]:
    yield Stage("Counting", records)
    is_kept = np.ones(records.numbered, bool)
    is_kept[numbers] = False
    return np.flatnonzero(is_kept)


def _valid_seed(seed: int) -> int:
    if seed is None or not 0 <= operator.index(seed) < 1 << 32:
        raise ValueError(f"A seed is a whole number from 0 to 2**32 - 1, not {seed}.")
    return seed


class SplitPlan:
    """Gives each record to one split. The first split that is used works that out for all."""

    def __init__(
        self,
        scanner: Scanner,
        shares: Mapping[str, float],
        by: str | None,
        stratify: str | None,
        seed: int,
    ) -> None:
        if not isinstance(shares, Mapping) or not all(isinstance(s, Real) for s in shares.values()):
            raise TypeError('The shares are a dict such as {"train": 0.8, "val": 0.2}.')
        total = sum(shares.values())
        if not math.isclose(total, 1, abs_tol=1e-6) or min(shares.values()) < 0:
            raise ValueError(f"The shares must be 0 or more and add up to 1, not {dict(shares)}.")
        known = {key.name for key in scanner.schema.keys()}  # noqa: SIM118
        for option, name in (("by", by), ("stratify", stratify)):
            if not isinstance(name, str | None):
                raise TypeError(f"`{option}` is the name of one feature, not {name!r}.")
            if known and name is not None and name not in known:
                raise KeyError(f"There is no feature {name!r}.{did_you_mean(name, known)}")
        self._scanner = scanner
        self._names = list(shares)
        self._shares = [float(share / total) for share in shares.values()]
        self._by = by
        self._stratify = stratify
        self._seed = _valid_seed(seed)
        self._splits: tuple[int, Array] | None = None
        """The files' `numbering`, and each record's split under it."""

    def splits(self) -> dict[str, RecordSet]:
        return {
            name: SelectedRecords(self._scanner.records, partial(self._numbers, split))
            for split, name in enumerate(self._names)
        }

    def _numbers(self, split: int) -> TaskSteps[Array]:
        file_state = self._scanner.records.file_state
        if not self._splits or self._splits[0] != file_state.numbering:
            splits = yield from self._assign()
            self._splits = file_state.numbering, splits
        return np.flatnonzero(self._splits[1] == split)

    def _assign(self) -> TaskSteps[Array]:
        records, by, stratify = self._scanner.records, None, None
        if self._by is not None:
            by = FeatureValues(self._by, keeps_each_value=False)
        if self._stratify is not None:
            stratify = FeatureValues(self._stratify, keeps_each_value=True)
        yield Stage("Splitting", self._scanner.scan([each for each in (by, stratify) if each]))
        yield Stage("Counting", records)
        classes = None
        if stratify:  # Records with no value are one class.
            addresses, found = stratify.classes()
            classes = np.zeros(records.numbered, np.int64)
            classes[records.numbers(addresses)] = found + 1
        if not by:
            return split_records(records.numbered, classes, self._shares, self._seed)
        addresses, found = by.whole_lists()
        groups = np.full(records.numbered, -1)
        groups[records.numbers(addresses)] = found
        alone = np.flatnonzero(groups < 0)  # Each record with no value is a group of its own.
        groups[alone] = found.max(initial=-1) + 1 + np.arange(len(alone))
        return (yield from split_groups(groups, classes, self._shares, self._seed))
