"""Detects boxes that are out of range, in pixels, inverted, too small or repeated."""

from collections.abc import Iterable, Iterator
from typing import Self

import numpy as np

from ..._base.arrays import Array, mix_bits
from ..._protos.batch import BYTES, FLOAT, INT, Batch, RaggedColumn
from ..._protos.parsed import Key
from ..._schema.conventions.objects import BoxColumns, is_always_relative, is_box_name
from ..._schema.feature_type import Format, Kind
from ..._schema.kinds import KINDS
from ..._schema.sample import words
from ..._schema.schema import Schema
from ..._stats.fingerprints import bytes_hashes
from ..box_lists import box_columns, is_padding, picture_of, values_a_box
from ..catalogue.annotations import BadBoxes, BoxFlaw
from ..context import CheckContext
from ..probe import Probe, counts_of, items_of
from ..registry import dataset_probes
from .stated_sizes import UNKNOWN, own_sides, stored_product

_ROUNDING = 1e-3
_NEARLY_A_PIXEL = 0.99
_RECORDS_PLACED = 8


def box_flaws(corners: Array, picture_sizes: Array, in_pixels: bool) -> dict[BoxFlaw, Array]:
    """Which rows of left, top, right and bottom have each flaw that one box can show alone.

    `picture_sizes` has a width and a height for each box, which are infinite if unknown.
    """
    spans = corners[:, 2:] - corners[:, :2]
    is_large = (corners[:, 2:] > 2).all(axis=1) | (corners.max(axis=1, initial=0) > 10)
    if in_pixels:
        is_outside = ((corners < -1) | (corners > np.tile(picture_sizes, 2) + 1)).any(axis=1)
        # Fractions among pixels are in another unit, not small.
        is_small = (spans < _NEARLY_A_PIXEL).any(axis=1) & (corners > 1 + _ROUNDING).any(axis=1)
    else:
        is_outside = ((corners < -_ROUNDING) | (corners > 1 + _ROUNDING)).any(axis=1) & ~is_large
        is_small = (spans < _NEARLY_A_PIXEL / np.maximum(picture_sizes, 1)).any(axis=1)
    return {
        BoxFlaw.IN_PIXELS: is_large,
        BoxFlaw.OUTSIDE: is_outside,
        BoxFlaw.INVERTED: (spans < 0).any(axis=1),
        BoxFlaw.NO_AREA: (spans == 0).any(axis=1) & (spans >= 0).all(axis=1),
        BoxFlaw.TOO_SMALL: is_small & (spans > 0).all(axis=1),
    }


def distinguishing_lists(schema: Schema, boxes: BoxColumns) -> dict[Key, int] | None:
    """The lists in which two boxes must agree to be one, with their values a box.

    None if the boxes of several frames share a list, where a still object repeats.
    """
    picture = picture_of(schema, boxes)
    if picture and not boxes.corners[0].is_list and schema.reading(picture).lead:
        return None
    return {
        key: size
        for key, size in values_a_box(schema, boxes).items()
        if size and key not in boxes.corners and (key in boxes.keys or not _is_serial(key))
    }


def _is_serial(key: Key) -> bool:
    """Whether it only numbers the annotations, as `objects/id` does."""
    return words(key.name)[-2:] in (("object", "id"), ("objects", "id"), ("annotation", "id"))


@dataset_probes
def box_probes(schema: Schema) -> Iterator[Probe]:
    for boxes in box_columns(schema):
        picture = picture_of(schema, boxes)
        sides = own_sides(schema, picture) if picture else None
        encoded = picture if picture and schema.reading(picture).kind == Kind.IMAGE else None
        yield Boxes(boxes, sides or (), encoded, distinguishing_lists(schema, boxes))


class Boxes(Probe):
    """Looks at one set of boxes, beside the stated sides and the header of their picture."""

    def __init__(
        self,
        columns: BoxColumns,
        sides: tuple[Key, ...],
        picture: Key | None,
        lists: dict[Key, int] | None,
    ) -> None:
        super().__init__(*columns.corners, *sides, *filter(None, [picture]), *lists or ())
        self._columns, self._sides, self._picture, self._lists = columns, sides, picture, lists
        self.places: dict[BoxFlaw, dict[int, list[int]]] = {}
        """By the addresses of the first records with each flaw, the positions of their boxes."""

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        corners, positions, steps = self._corners(batch)
        places = np.arange(len(positions)) - positions.searchsorted(positions)
        is_repeat = self._is_repeat(batch, corners, positions, steps)
        is_real = np.isfinite(corners).all(axis=1) & ~is_padding(corners)
        corners, positions, places = corners[is_real], positions[is_real], places[is_real]
        flaws = box_flaws(corners, self._picture_sizes(batch)[positions], self._columns.in_pixels)
        addresses = batch.addresses[positions]
        self.note("any", addresses)
        for flaw, has_it in (flaws | {BoxFlaw.REPEATED: is_repeat[is_real]}).items():
            if has_it.any():
                self.note(flaw, addresses[has_it], corners[has_it.argmax()].tolist())
                firsts = np.unique(addresses[has_it])[:_RECORDS_PLACED].tolist()
                self._place(flaw, ((a, places[has_it & (addresses == a)].tolist()) for a in firsts))

    def merge(self, other: Self) -> None:
        super().merge(other)
        for flaw, places in other.places.items():
            self._place(flaw, places.items())

    def _place(self, flaw: BoxFlaw, found: Iterable[tuple[int, list[int]]]) -> None:
        every = sorted([*self.places.get(flaw, {}).items(), *found])
        self.places[flaw] = dict(every[:_RECORDS_PLACED])

    def _is_repeat(self, batch: Batch, corners: Array, positions: Array, steps: Array) -> Array:
        """Which boxes are as an earlier one of their record or step, in every list."""
        is_repeat = np.zeros(len(corners), bool)
        if self._lists is None:
            return is_repeat
        hashes = mix_bits(steps.astype(np.uint64))
        for column in (corners + 0.0).view(np.uint64).T:
            hashes = mix_bits(hashes ^ column)
        if not (np.diff(np.sort(hashes)) == 0).any():
            return is_repeat
        boxes = np.bincount(positions, minlength=len(batch))
        for key, size in self._lists.items():
            words, owners = _words(batch.columns.get(key))
            fits = np.bincount(owners, minlength=len(batch)) == size * boxes
            for column in words[fits[owners]].reshape(-1, size).T:
                hashes[fits[positions]] = mix_bits(hashes[fits[positions]] ^ column)
        is_repeat[:] = True
        is_repeat[np.unique(hashes, return_index=True)[1]] = False
        return is_repeat

    def _corners(self, batch: Batch) -> tuple[Array, Array, Array]:
        """For each box: left, top, right and bottom, and the positions of its record and step."""
        keys = self._columns.corners
        counts = np.array([counts_of(batch, key) for key in keys])
        is_sound = (counts == counts[0]).all(axis=0) & (counts[0] * len(keys) % 4 == 0)
        columns = [_numbers(batch.columns.get(key)) for key in keys]
        for _, positions in columns:
            is_sound &= np.bincount(positions, minlength=len(batch)) == counts[0]
        corners = np.stack([values[is_sound[at]] for values, at in columns], axis=1).reshape(-1, 4)
        if self._columns.order == Format.XYWH:
            corners[:, 2:] += corners[:, :2]
        elif self._columns.order == Format.YXYX:
            corners = corners[:, [1, 0, 3, 2]]
        positions, first = columns[0][1], batch.columns[keys[0]]
        steps = np.repeat(np.arange(len(first.counts)), first.counts * (first.kinds != BYTES))
        firsts = np.flatnonzero(is_sound[positions])[:: 4 // len(keys)]
        return np.ascontiguousarray(corners), positions[firsts], steps[firsts]

    def _picture_sizes(self, batch: Batch) -> Array:
        """Each record's width and height: as stated, or else from its picture's header."""
        sizes = np.full((len(batch), 2), np.inf)
        for axis, key in enumerate(reversed(self._sides)):
            stored = stored_product(batch, key)
            sizes[:, axis] = np.where(stored == UNKNOWN, np.inf, stored)
        if self._picture and not self._sides and (lists := batch.columns.get(self._picture)):
            for data, at, _ in items_of(lists, batch):
                if (header := KINDS[Kind.IMAGE].recognise(data)) and header.shape:
                    sizes[at] = header.shape[-2], header.shape[-3]
        return sizes

    def faults(self, context: CheckContext) -> Iterator[BadBoxes]:
        outside, every, name = self.found(BoxFlaw.OUTSIDE), self.found("any"), self.key.name
        if not every or (outside and outside.count == every.count > 4 and not is_box_name(name)):
            return  # Bounds of another kind, such as a tile's longitudes and latitudes.
        keys = self._columns.corners
        may_be_pixels = self._columns.in_pixels and not is_always_relative(name)
        for flaw in BoxFlaw:
            if (group := self.found(flaw)) and not (flaw is BoxFlaw.IN_PIXELS and may_be_pixels):
                yield BadBoxes(
                    keys[_corner_at_fault(flaw, group.example) % len(keys)],
                    self._columns,
                    flaw,
                    group.count,
                    every.count,
                    group.example,
                    list(self.places[flaw].values()),
                    len(keys) == 1 and not context.feature_type(self.key).is_settled,
                    addresses=group.addresses,
                )


def _corner_at_fault(flaw: BoxFlaw, box: list[float]) -> int:
    return {
        BoxFlaw.IN_PIXELS: 2,
        BoxFlaw.OUTSIDE: int(np.abs(np.array(box) - 0.5).argmax()),
        BoxFlaw.INVERTED: int(box[0] <= box[2]),
        BoxFlaw.NO_AREA: int(box[0] != box[2]),
        BoxFlaw.TOO_SMALL: int(box[2] - box[0] > box[3] - box[1]),
        BoxFlaw.REPEATED: 0,
    }[flaw]


def _words(lists: RaggedColumn | None) -> tuple[Array, Array]:
    """A column's values as 64 bits each, and the position of each one's record."""
    if lists is not None and len(lists.strings):
        return bytes_hashes(lists.strings), lists.value_rows(BYTES)
    numbers, positions = _numbers(lists)
    return numbers.view(np.uint64), positions


def _numbers(lists: RaggedColumn | None) -> tuple[Array, Array]:
    """A column's ints and floats as one, and the position of each one's record."""
    if lists is None:
        return np.empty(0), np.empty(0, np.int64)
    positions = np.concatenate([lists.value_rows(FLOAT), lists.value_rows(INT)])
    order = np.argsort(positions, kind="stable")
    return np.concatenate([lists.floats, lists.ints], dtype=float)[order], positions[order]
