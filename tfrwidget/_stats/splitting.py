"""Divides records into splits of given shares, by groups and evenly by class if asked."""

from collections.abc import Sequence

import numpy as np

from .._base.arrays import Array
from .._base.job import TaskSteps
from .._protos.batch import BYTES, FLOAT, INT, Batch
from .fingerprints import bytes_hashes, value_hashes

_QUANTILES = 20
_GROUPS_A_STEP = 4096


class FeatureValues:
    """An accumulator of one feature's values, which says which records are alike in it."""

    def __init__(self, name: str, *, keeps_each_value: bool) -> None:
        self.name = name
        self.names = frozenset([name])
        self._keeps_each_value = keeps_each_value
        self._lists: list[tuple[Array, Array]] = []
        """The addresses of records with values, and a hash of each one's whole list."""
        self._values: list[tuple[Array, Array]] = []
        self._lengths: set[int] = set()
        self._kinds: set[int] = set()

    def add(self, batch: Batch) -> None:
        if not (column := batch.find(self.name)):
            return
        lengths = column.per_record(column.counts)
        is_filled = lengths > 0
        self._lengths.update(np.unique(lengths[is_filled]).tolist())
        self._lists.append(
            (batch.addresses[column.rows[is_filled]], value_hashes(column)[is_filled])
        )
        for kind in (BYTES, FLOAT, INT) if self._keeps_each_value else ():
            if len(values := column.values(kind)):
                self._kinds.add(kind)
                numbers = bytes_hashes(values) if kind == BYTES else values
                words = numbers.astype(np.float64 if kind == FLOAT else np.int64).view(np.int64)
                self._values.append((batch.addresses[column.value_rows(kind)], words))

    def whole_lists(self) -> tuple[Array, Array]:
        """The addresses of the records with values, and a number from 0 for each distinct list."""
        addresses, hashes = _joined(self._lists)
        return addresses, np.unique(hashes, return_inverse=True)[1]

    def classes(self) -> tuple[Array, Array]:
        """The same, by class.

        A single float stands for its quantile, and a list of varying length for its rarest value.
        """
        addresses, words = _joined(self._values)
        if len(self._lengths) > 1:
            _, classes, counts = np.unique(words, return_inverse=True, return_counts=True)
            order = np.lexsort((classes, counts[classes], addresses))
            rarest = order[np.unique(addresses[order], return_index=True)[1]]
            return addresses[rarest], classes[rarest]
        if self._lengths == {1} and self._kinds == {FLOAT}:
            floats = words.view(np.float64)
            if len(np.unique(floats)) > _QUANTILES:
                ranks = np.searchsorted(np.sort(floats), floats)
                return addresses, ranks * _QUANTILES // len(floats)
        return self.whole_lists()


def _joined(chunks: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    if not chunks:
        return np.empty(0, np.int64), np.empty(0, np.int64)
    addresses, values = zip(*chunks, strict=True)
    return np.concatenate(addresses), np.concatenate(values)


def permutation(count: int, seed: int) -> Array:
    """NumPy promises that RandomState, unlike its newer generators, never changes its results."""
    numbers = np.arange(count, dtype=np.int32 if count < 1 << 31 else np.int64)
    np.random.RandomState(seed).shuffle(numbers)
    return numbers


def split_records(count: int, classes: Array | None, shares: Sequence[float], seed: int) -> Array:
    """Each record's split. The sizes are exact, and each class is within a record or two."""
    sizes = np.diff(np.round(np.cumsum([0, *shares]) * count)).astype(np.int64)
    turns = np.repeat(np.arange(len(sizes), dtype=np.int16), sizes)
    order = permutation(count, seed)
    if classes is not None:
        # Each split's turns are spread evenly, so any stretch of them has the right shares.
        times = np.concatenate([(np.arange(size) + 0.5) / max(size, 1) for size in sizes])
        turns = turns[np.argsort(times, kind="stable")]
        order = order[np.argsort(_shuffled(classes, seed)[order], kind="stable")]
    splits = np.empty(count, np.int16)
    splits[order] = turns
    return splits


def split_groups(
    groups: Array, classes: Array | None, shares: Sequence[float], seed: int
) -> TaskSteps[Array]:
    """Each record's split, with all of a group in one. Groups are numbered from 0, with no gaps.

    Class by class, and large groups before small, each goes to the split that is furthest behind.
    """
    sizes = np.bincount(groups)
    order = permutation(len(sizes), seed)
    keys = [-np.log2(sizes[order]).astype(int)]
    if classes is not None:
        keys.append(_shuffled(_commonest_classes(groups, classes), seed)[order])
    order = order[np.lexsort(keys)]
    splits, owed = np.empty(len(sizes), np.int16), [0.0] * len(shares)
    for start in range(0, len(order), _GROUPS_A_STEP):
        some, chosen = order[start : start + _GROUPS_A_STEP], []
        for size in sizes[some].tolist():
            owed = [debt + size * share for debt, share in zip(owed, shares, strict=True)]
            chosen.append(owed.index(max(owed)))
            owed[chosen[-1]] -= size
        splits[some] = chosen
        yield start / len(order)
    _leave_none_empty(splits, sizes, shares)
    return np.asarray(splits[groups])


def _shuffled(classes: Array, seed: int) -> Array:
    """The classes renumbered at random, so that the seed also decides where rare ones go."""
    return np.asarray(permutation(int(classes.max(initial=0)) + 1, seed)[classes])


def _commonest_classes(groups: Array, classes: Array) -> Array:
    width = int(classes.max(initial=0)) + 1
    pairs, counts = np.unique(groups.astype(np.int64) * width + classes, return_counts=True)
    ranked = pairs[np.argsort(-counts, kind="stable")]
    return np.asarray(ranked[np.unique(ranked // width, return_index=True)[1]] % width)


def _leave_none_empty(splits: Array, sizes: Array, shares: Sequence[float]) -> None:
    """A split with a share and no group takes the smallest of the split that has most."""
    for split, share in enumerate(shares):
        counts = np.bincount(splits, minlength=len(shares))
        if share and not counts[split] and counts.max() > 1:
            candidates = np.flatnonzero(splits == counts.argmax())
            splits[candidates[sizes[candidates].argmin()]] = split
