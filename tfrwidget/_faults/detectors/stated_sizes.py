"""Detects values that do not have the size that other features, a sidecar or the user state."""

import math
from collections.abc import Iterator

import numpy as np

from ..._base.arrays import Array
from ..._protos.batch import BYTES, INT, KINDLESS, Batch, RaggedColumn
from ..._protos.parsed import Key, StoredKind, object_array
from ..._protos.spans import offsets
from ..._schema.dtypes import itemsize
from ..._schema.feature_type import REST, Format, Kind, Role, Size
from ..._schema.kinds import KINDS
from ..._schema.sample import parent, words
from ..._schema.schema import Schema
from ..._schema.sizes import stored_sizes
from ..._stats.finder import Measure
from ..catalogue.sizes import SizeMismatch, WrongSides
from ..context import CheckContext
from ..probe import Observation, Probe, items_of
from ..registry import column_probes
from .sizes import size_cause

_PLAIN_WORDS = {"image", "img", "im", "frame", "num", "n"}
UNKNOWN = -1


@column_probes
def stated_size_probes(schema: Schema, key: Key) -> Iterator[Probe]:
    feature_type = schema.reading(key)
    if feature_type.kind == Kind.IMAGE and (keys := _agreeing_sides(schema, key)):
        yield PictureSides(key, *keys)
    if feature_type.kind not in (Kind.RAW, Kind.NUMBERS) or feature_type.format == Format.ZLIB:
        return
    shape = feature_type.shape or ()
    is_stated = feature_type.is_settled and shape not in ((), (REST,))
    if is_stated or any(isinstance(size, str) for size in shape):
        yield RawSizes(schema, key, shape)
    elif shape and feature_type.role == Role.PICTURE and (sides := own_sides(schema, key)):
        yield RawSizes(schema, key, (sides[0].name, sides[1].name, REST))


def _side_columns(schema: Schema, key: Key) -> list[tuple[Key, Key]]:
    """Pairs of single ints that could be this picture's height and width, the likeliest first."""
    heights, widths = (
        [
            column.key
            for column in schema.sample.nearest(key.name, *spellings)[:4]
            if column.stored == StoredKind.INT and column.longest == 1 and not column.key.is_list
        ]
        for spellings in (("height", "h", "rows"), ("width", "w", "cols"))
    )
    return [(h, w) for h in heights for w in widths if parent(h.name) == parent(w.name)]


def own_sides(schema: Schema, key: Key) -> tuple[Key, Key] | None:
    """Sides that by their names can only be this picture's, unlike `orig_height`."""
    pictures = [k for k in schema.sample.columns if schema.reading(k).role == Role.PICTURE]
    for height, width in _side_columns(schema, key) if pictures == [key] else ():
        if len(set(words(height.name)) - set(words(key.name)) - _PLAIN_WORDS) == 1:
            return height, width
    return None


def _agreeing_sides(schema: Schema, key: Key) -> tuple[Key, ...] | None:
    """The height and width, or the one shape, that most sampled encoded pictures agree with."""
    sampled = [
        (sorted(header.shape[-3:-1]), record.features)
        for item, record in schema.column(key).items
        if isinstance(item, bytes)
        and (header := KINDS[Kind.IMAGE].recognise(item))
        and header.shape
    ]
    nearest = schema.sample.nearest(key.name, "shape")[:4]
    shapes = [(column.key,) for column in nearest if column.stored == StoredKind.INT]
    for keys in (*_side_columns(schema, key), *shapes):
        if any(schema.column(k).drifts or k.is_list for k in keys):
            continue
        agreed = sum(
            sides == sorted(n for k in keys if (v := stored.get(k.name)) is not None for n in v[:2])
            for sides, stored in sampled
        )
        if 2 * agreed > len(sampled):
            return keys
    return own_sides(schema, key)


def size_keys(schema: Schema, key: Key, shape: tuple[Size, ...]) -> list[Key]:
    """The features that a shape names, which may be given without their common prefix."""
    names = (size for size in shape if isinstance(size, str))
    return [Key(name if schema.knows(Key(name)) else parent(key.name) + name) for name in names]


def stored_product(batch: Batch, key: Key) -> Array:
    """For each record, the product of the sizes in a feature, or UNKNOWN."""
    products = np.full(len(batch), UNKNOWN, np.int64)
    if (lists := batch.columns.get(key)) is None:
        return products
    is_ints = (lists.kinds == INT) & (lists.counts > 0)
    if is_ints.any():
        starts = offsets(lists.counts[is_ints])[:-1]
        wide = np.multiply.reduceat(np.where(lists.ints < 0, np.nan, lists.ints), starts)
        products[lists.rows[is_ints]] = np.nan_to_num(wide.clip(max=2.0**53), nan=UNKNOWN)
    known: dict[bytes, int] = {}
    for data, at in zip(lists.strings, lists.value_rows(BYTES).tolist(), strict=True):
        if data not in known:
            sizes = stored_sizes(object_array([data]))
            known[data] = min(math.prod(sizes), 1 << 53) if sizes else UNKNOWN
        products[at] = known[data]
    return products


class RawSizes(Probe):
    """Holds raw bytes, or a list of numbers, to a shape whose sizes may name other features."""

    def __init__(self, schema: Schema, key: Key, shape: tuple[Size, ...]) -> None:
        super().__init__(key, *size_keys(schema, key, shape))
        feature_type = schema.reading(key)
        self._shape = shape
        self._is_raw = feature_type.kind == Kind.RAW
        self._unit = itemsize(feature_type.dtype or "uint8") if self._is_raw else 1
        self._has_free_axis = any(isinstance(size, int) and size < 0 for size in shape)

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        if self._is_raw:
            lengths, positions = lists.strings.lengths, lists.value_rows(BYTES)
        else:
            is_numeric = (lists.kinds != KINDLESS) & (lists.kinds != BYTES)
            lengths, positions = lists.counts[is_numeric], lists.feature_rows[is_numeric]
        fixed = math.prod(size for size in self._shape if isinstance(size, int) and size >= 0)
        wanted = np.full(len(positions), float(min(self._unit * fixed, 1 << 53)))
        is_known = lengths > 0  # An empty value is how many writers say "none".
        for key in self.keys[1:]:
            sizes = stored_product(batch, key)[positions]
            wanted *= sizes
            is_known &= sizes != UNKNOWN
        fits = lengths == wanted
        if self._has_free_axis:
            fits |= (wanted > 0) & (lengths % np.maximum(wanted, 1) == 0)
        self.note("fits", batch.addresses[positions[is_known & fits]])
        if len(odd := np.flatnonzero(is_known & ~fits)):
            example = int(lengths[odd[0]]), int(wanted[odd[0]])
            self.note("differs", batch.addresses[positions[odd]], example)

    def faults(self, context: CheckContext) -> Iterator[SizeMismatch]:
        if not (odd := self.found("differs")) or self.key not in context.features:
            return
        (size, wanted), fitting = odd.example, self.found("fits")
        feature_type = context.feature_type(self.key)
        measure, usual = Measure.BYTES if self._is_raw else Measure.COUNT, wanted
        if self._has_free_axis:
            groups = context.sizes(self.key, measure).groups
            counts = groups.counts()
            usual = next(
                (s for s in counts if 2 * counts[s] > sum(counts.values()) + groups.others), 0
            )
        mostly_fits = fitting is not None and fitting.count >= 2 * odd.count
        yield SizeMismatch(
            self.key,
            feature_type.dtype,
            self._shape,
            measure,
            size,
            wanted,
            self._has_free_axis,
            size_cause(context, self.key, measure, usual, size, odd.first),
            feature_type.is_settled or (mostly_fits and not self._has_free_axis),
            addresses=odd.addresses,
            usual_address=fitting.first if fitting else None,
        )


class PictureSides(Probe):
    """Holds encoded pictures to the further keys: a height and a width, or one shape."""

    def look(self, lists: RaggedColumn, batch: Batch) -> Iterator[None]:
        heights = _ints_at(batch, self.keys[1], 0)
        widths = _ints_at(batch, self.keys[-1], 0 if len(self.keys) > 2 else 1)
        found: list[Observation] = []
        for number, (data, at, address) in enumerate(items_of(lists, batch)):
            header, stated = KINDS[Kind.IMAGE].recognise(data), (heights[at], widths[at])
            actual = header.shape[-3:-1] if header and header.shape else stated
            if UNKNOWN not in stated and actual != stated:
                found.append(("swapped", stated == actual[::-1], address, (stated, actual)))
            if not number % 256:
                yield
        self.note_each(found)

    def faults(self, context: CheckContext) -> Iterator[WrongSides]:
        for group in self.forms("swapped").values():
            yield WrongSides(self.key, self.keys[1:], *group.example, addresses=group.addresses)


def _ints_at(batch: Batch, key: Key, position: int) -> list[int]:
    """Each record's int at this position of a feature, or UNKNOWN."""
    found = np.full(len(batch), UNKNOWN, np.int64)
    if (lists := batch.columns.get(key)) is not None:
        is_int = lists.kinds == INT
        counts = lists.counts[is_int]
        reaches = counts > position
        found[lists.rows[is_int][reaches]] = lists.ints[offsets(counts)[:-1][reaches] + position]
    return [int(number) for number in found]
