"""Decode a block of Examples with NumPy, all records at once.

The fast path knows the encoding that protobuf libraries write. Any other record goes to protobuf.
"""

from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._records.block import Block
from .batch import BYTES, FLOAT, INT, Batch, ParsedColumns, RaggedColumn, no_values
from .parsed import EXAMPLE_TYPES, Key, Parsed, same_family
from .payload import parse_payload
from .spans import (
    IrregularError,
    Spans,
    delimited,
    group_equal,
    offsets,
    owners_of,
    packed_floats,
    repeated,
    require,
)
from .uniform import uniform_columns
from .varints import packed_varints

_LONGEST_KEY = 255
_ATTEMPTS = 8


@dataclass(frozen=True)
class BlockDecoder:
    """Turns blocks of payloads into batches, for a dataset whose records are of this type."""

    record_type: str
    message_class: Any = None

    def decode(self, block: Block, rows: Array, names: frozenset[str] | None) -> list[Batch]:
        """The regular records as one batch and any others as a second, with the named columns."""
        is_fast = self.record_type in EXAMPLE_TYPES and not self.message_class
        is_regular, batches = np.full(len(block), is_fast), []
        for _ in range(_ATTEMPTS):
            if not len(chosen := np.flatnonzero(is_regular)):
                break
            try:
                payloads = Spans(block.data, block.starts[chosen], block.ends[chosen])
                batches.append(Batch(rows[chosen], _columns(payloads, names), block.take(chosen)))
                break
            except IrregularError as error:
                is_regular[chosen[error.which]] = False
        else:
            is_regular[:] = False
        if len(others := np.flatnonzero(~is_regular)):
            batches.append(self._one_by_one(block.take(others), rows[others], names))
        return batches

    def _one_by_one(self, block: Block, rows: Array, names: frozenset[str] | None) -> Batch:
        records = [parse_payload(stored.payload, self.message_class) for stored in block]
        foreign = {
            row: record.type
            for row, record in enumerate(records)
            if any(record.keys()) and not same_family(self.record_type, record.type)
        }
        kept = [Parsed("") if row in foreign else record for row, record in enumerate(records)]
        return Batch(rows, ParsedColumns(kept, names), block, False, foreign)


@contextmanager
def _blaming(owners: Array) -> Iterator[None]:
    """Turn the positions in an IrregularError into those of their owners."""
    try:
        yield
    except IrregularError as error:
        raise IrregularError(owners[error.which]) from None


def _columns(payloads: Spans, names: frozenset[str] | None) -> Mapping[Key, RaggedColumn]:
    data, place = payloads.data, payloads.starts
    maps: list[Spans] = []
    for tag in (0x0A, 0x12):
        if maps and (place == payloads.ends).all():
            break
        tags, bodies, ends = delimited(data, place)
        is_there = (tags == tag) & (place < payloads.ends)
        require(~is_there | (ends <= payloads.ends))
        ends = np.where(is_there, ends, place)
        maps.append(Spans(data, np.where(is_there, bodies, place), ends))
        place = ends
    require(place == payloads.ends)
    if len(maps) == 1 or not maps[1].lengths.any():
        uniform = uniform_columns(maps[0], names)
        return _MapColumns(maps[0], False, names) if uniform is None else uniform
    columns: list[Any] = [_MapColumns(spans, bool(at), names) for at, spans in enumerate(maps)]
    return ChainMap(*reversed(columns)) if columns[1] else columns[0]


class _MapColumns(Mapping[Key, RaggedColumn]):
    """The entries of each record's Features or FeatureLists, sorted by key and then by record."""

    def __init__(self, maps: Spans, is_list: bool, names: frozenset[str] | None) -> None:
        counts, entries = repeated(maps)
        rows = owners_of(counts)
        with _blaming(rows):
            tags, key_starts, key_ends = delimited(maps.data, entries.starts)
            require((tags == 0x0A) & (key_ends < entries.ends))
        keys = Spans(maps.data, key_starts, key_ends)
        if names is not None:
            named = _named(keys, names)
            rows, keys, entries = rows[named], keys[named], entries[named]
        with _blaming(rows):
            tags, starts, ends = delimited(maps.data, keys.ends)
            require((tags == 0x12) & (ends == entries.ends))
            groups, found = _group_keys(keys)
            order, features = np.argsort(groups, kind="stable"), Spans(maps.data, starts, ends)
            self._rows = rows.take(order)
            self._bounds = offsets(np.bincount(groups, minlength=len(found)))
            with _blaming(order):
                is_new = np.ones(len(order) + 1, bool)
                np.not_equal(self._rows[1:], self._rows[:-1], out=is_new[1:-1])
                is_new[self._bounds] = True
                require(is_new)  # A key twice in one record.
            self._steps: Array | None = None
            if is_list:
                steps, features = repeated(features)
                self._steps, owners = steps[order], owners_of(steps)
                with _blaming(owners):
                    order = np.argsort(groups[owners], kind="stable")
                    self._features = _Features(features, order, offsets(self._steps)[self._bounds])
            else:
                self._features = _Features(features, order, self._bounds)
        self._groups = {Key(name, is_list): group for group, name in enumerate(found)}
        self._built: dict[Key, RaggedColumn] = {}
        self._nbytes = np.bincount(groups, entries.lengths, len(found)) + 2 * np.diff(self._bounds)

    def __iter__(self) -> Iterator[Key]:
        return iter(self._groups)

    def __len__(self) -> int:
        return len(self._groups)

    def __getitem__(self, key: Key) -> RaggedColumn:
        if key not in self._built:
            self._built[key] = self._build(self._groups[key])
        return self._built[key]

    def _build(self, group: int) -> RaggedColumn:
        entries = slice(*self._bounds[group : group + 2].tolist())
        steps = None if self._steps is None else self._steps[entries]
        features = self._features.of_group(group)
        return RaggedColumn(self._rows[entries], steps, *features, int(self._nbytes[group]))


def _named(keys: Spans, names: frozenset[str]) -> Array:
    """The positions of the keys that are among these names."""
    wanted = {name.encode(errors="replace") for name in names}
    is_wanted = np.zeros(_LONGEST_KEY + 2, bool)
    is_wanted.put([len(name) for name in wanted], True, "clip")
    likely = np.flatnonzero(is_wanted.take(keys.lengths, mode="clip"))
    if is_wanted[-1]:  # Long keys stay in, and send their records to protobuf.
        return np.array(
            [at for at, key in zip(likely, keys[likely], strict=True) if key in wanted], int
        )
    groups, members = group_equal(keys[likely])
    is_named = np.array([key in wanted for key in keys[likely[members]]], bool)
    return np.compress(is_named.take(groups), likely)


def _group_keys(keys: Spans) -> tuple[Array, list[str]]:
    """Group numbers, in the narrowest type since NumPy sorts those by radix, and their names."""
    require(keys.lengths <= _LONGEST_KEY)
    groups, members = group_equal(keys)
    names = [key.decode(errors="surrogateescape") for key in keys[members]]
    # Text that is not UTF-8 fails in protobuf, and a line feed starts a deeper message's entry.
    odd = [
        at
        for at, name in enumerate(names)
        if name[:1] == "\n" or not (name.isascii() or name.encode(errors="ignore").decode() == name)
    ]
    if odd:
        require(~np.isin(groups, odd))
    return groups.astype(np.min_scalar_type(len(names))), names


class _Features:
    """The kinds, counts and values of Features, put in `order`, whose columns are at `bounds`."""

    def __init__(self, features: Spans, order: Array, bounds: Array) -> None:
        data, limits = features.data, features.ends
        tags, starts, ends = delimited(data, features.starts)
        has_kind = features.starts < limits
        require(~has_kind | ((ends == limits) & ((tags == 0x0A) | (tags == 0x12) | (tags == 0x1A))))
        kinds = (tags >> 3) * has_kind
        np.minimum(starts, limits, out=starts)
        tags, bodies, ends = delimited(data, starts)
        is_empty = starts == limits
        is_one_field = (tags == 0x0A) & (ends == limits)
        np.minimum(bodies, limits, out=bodies)
        last_bytes = np.frombuffer(data, np.uint8).take(limits - 1)
        is_whole = np.where(
            kinds == INT, last_bytes < 0x80, (limits - bodies).astype(np.uint8) & 3 == 0
        )
        require(is_empty | (is_one_field & is_whole) | (kinds == BYTES))
        self._bounds, self._kinds = bounds, kinds.take(order)
        self._counts = np.zeros(len(order), np.int64)
        self._values: list[tuple[Any, Array]] = []
        for kind in (BYTES, FLOAT, INT):
            if not len(sorted_places := (self._kinds == kind).nonzero()[0]):
                self._values.append((no_values(data)[kind - BYTES], np.zeros_like(bounds)))
                continue
            which = order.take(sorted_places)
            values: Any = Spans(data, bodies.take(which), limits.take(which))
            if kind != BYTES:
                counts, values = (packed_floats if kind == FLOAT else packed_varints)(values)
            elif is_one_field.take(which).all():
                counts = np.ones(len(which), np.int64)
            else:
                with _blaming(which):
                    counts, values = repeated(Spans(data, starts[which], limits[which]))
            self._counts[sorted_places] = counts
            self._values.append((values, offsets(counts)[np.searchsorted(sorted_places, bounds)]))

    def of_group(self, group: int) -> tuple[Array, Array, Spans, Array, Array]:
        mine = slice(*self._bounds[group : group + 2].tolist())
        strings, floats, ints = (
            values[slice(*bounds[group : group + 2].tolist())] for values, bounds in self._values
        )
        return self._kinds[mine], self._counts[mine], strings, floats, ints
