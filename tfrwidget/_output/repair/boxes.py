"""Mends the boxes of a record."""

from collections.abc import Collection

import numpy as np

from ..._base.arrays import Array
from ..._faults.box_lists import box_columns, is_far_outside, is_padding, picture_of, values_a_box
from ..._faults.catalogue.annotations import BoxFlaw
from ..._faults.catalogue.repairs import Action
from ..._faults.detectors.boxes import box_flaws, distinguishing_lists
from ..._faults.detectors.stated_sizes import own_sides
from ..._protos.parsed import Key
from ..._schema.conventions.objects import BoxColumns, is_always_relative, is_box_name
from ..._schema.feature_type import REST, Format, Kind
from ..._schema.kinds import KINDS
from ..._schema.regions import box_corners, stored
from ..._schema.sample import words
from ..._schema.schema import Schema
from .draft import Draft

_COUNT_WORDS = {"count", "num", "n"}
_POSITION_WORDS = {"index", "indices", "indexes", "idx"}


class BoxMender:
    """Mends these `flaws` of one set of boxes. Padding and boxes with NaN stay as they are."""

    def __init__(self, schema: Schema, columns: BoxColumns, flaws: Collection[BoxFlaw]) -> None:
        self._columns, self._flaws = columns, flaws
        self._picture = picture = picture_of(schema, columns)
        self._is_encoded = picture and schema.reading(picture).kind == Kind.IMAGE
        self._sides = (picture and own_sides(schema, picture)) or ()
        self._lists = values_a_box(schema, columns)
        self._compared = distinguishing_lists(schema, columns)
        self._counters = [
            key
            for key, column in schema.sample.columns.items()
            if column.longest == 1 and _counts_boxes(key, columns)
        ]
        self._keeps_pixels = columns.in_pixels and not is_always_relative(columns.corners[0].name)
        is_fixed = columns.is_of_picture or _has_fixed_length(schema, columns)
        is_per_frame = self._compared is None
        self._may_shorten = not (is_fixed or is_per_frame or _is_tied(schema, columns, self._lists))
        if "amodal" in words(columns.corners[0].name):  # They show what the picture cuts off.
            self._flaws = set(flaws) - {BoxFlaw.OUTSIDE}

    def __call__(self, draft: Draft) -> None:
        size = self._picture_size(draft)
        for step in range(len(draft.steps(self._columns.corners[0]))):
            lists = [stored(draft.original, key, step) for key in self._columns.corners]
            corners = box_corners(self._columns, draft.original, step)
            if not len(corners) or {len(lists) * len(each) for each in lists} != {corners.size}:
                continue
            is_real = np.isfinite(corners).all(axis=1) & ~is_padding(corners)
            rows, are_floats = np.flatnonzero(is_real), all(a.dtype.kind == "f" for a in lists)
            mended, in_pixels = self._mended(draft, corners[rows], size, are_floats)
            for at in np.flatnonzero((mended != corners[rows]).any(axis=1)).tolist():
                self._store(draft, step, int(rows[at]), mended[at].tolist())
            if self._may_shorten and self._are_divisible(draft, step, len(corners)):
                flaws = box_flaws(mended, np.tile(size, (len(rows), 1)), in_pixels)
                flaws[BoxFlaw.REPEATED] = self._repeats(draft, step, rows, mended)
                self._remove(draft, step, len(corners), rows, flaws)

    def _mended(
        self, draft: Draft, corners: Array, size: Array, are_floats: bool
    ) -> tuple[Array, bool]:
        """The new corners, and whether they are in pixels."""
        sizes, extent = np.tile(size, (len(corners), 1)), np.tile(size, 2)
        in_pixels = self._columns.in_pixels

        def found(flaw: BoxFlaw, action: Action, has_it: Array | None = None) -> Array:
            has_it = box_flaws(corners, sizes, in_pixels)[flaw] if has_it is None else has_it
            has_it = has_it & (flaw in self._flaws)
            draft.count(flaw.code, action, int(has_it.sum()))
            return has_it[:, None]

        may_divide = BoxFlaw.IN_PIXELS in self._flaws and not self._keeps_pixels
        # Fractions in a list of ints would change its kind, which is the user's to decide.
        if may_divide and are_floats and np.isfinite(size).all():
            is_large = box_flaws(corners, sizes, False)[BoxFlaw.IN_PIXELS]
            # Where pixels are the rule, a box in the very corner is in pixels too.
            is_large |= in_pixels and is_large.any() and corners.max(axis=1) > 1
            is_large &= not is_far_outside(corners[is_large], extent).any()
            corners = np.where(
                found(BoxFlaw.IN_PIXELS, Action.DIVIDED, is_large), corners / extent, corners
            )
            in_pixels = False
        pairs = np.sort(corners.reshape(-1, 2, 2), axis=1).reshape(-1, 4)
        corners = np.where(found(BoxFlaw.INVERTED, Action.ORDERED), pairs, corners)
        clipped = corners.clip(0, extent if in_pixels else 1)
        corners = np.where(found(BoxFlaw.OUTSIDE, Action.CLIPPED), clipped, corners)
        return corners.astype(np.float32).astype(float), in_pixels

    def _store(self, draft: Draft, step: int, row: int, corners: list[float]) -> None:
        left, top, right, bottom = corners
        if self._columns.order == Format.XYWH:
            corners = [left, top, right - left, bottom - top]
        elif self._columns.order == Format.YXYX:
            corners = [top, left, bottom, right]
        keys = self._columns.corners
        for at, number in enumerate(corners):
            values = draft.values(keys[at % len(keys)], step)
            place = row if len(keys) == 4 else 4 * row + at
            values[place] = type(values[place])(number)

    def _are_divisible(self, draft: Draft, step: int, count: int) -> bool:
        """Whether it is known which values of each list are which box's."""
        lists = self._lists.items()
        return all(len(draft.values(key, step)) in (0, size * count) for key, size in lists)

    def _repeats(self, draft: Draft, step: int, rows: Array, corners: Array) -> Array:
        is_repeat, seen = np.zeros(len(rows), bool), set()
        if self._compared is not None:
            lists = [(draft.values(key, step), size) for key, size in self._compared.items()]
            for at, row in enumerate(rows.tolist()):
                parts = (tuple(values[size * row : size * (row + 1)]) for values, size in lists)
                whole = (*corners[at].tolist(), *parts)
                is_repeat[at] = whole in seen
                seen.add(whole)
        return is_repeat

    def _remove(
        self, draft: Draft, step: int, count: int, rows: Array, flaws: dict[BoxFlaw, Array]
    ) -> None:
        gone: set[int] = set()
        for flaw in (BoxFlaw.NO_AREA, BoxFlaw.TOO_SMALL, BoxFlaw.REPEATED):
            if flaw in self._flaws:
                found = set(rows[flaws[flaw]].tolist()) - gone
                draft.count(flaw.code, Action.REMOVED, len(found))
                gone |= found
        for key in self._counters:
            if list(values := draft.values(key, step)) == [count]:
                values[0] = count - len(gone)
        for key, size in self._lists.items():
            values = draft.values(key, step)
            for row in sorted(gone, reverse=True) if key not in self._counters else ():
                del values[size * row : size * (row + 1)]

    def _picture_size(self, draft: Draft) -> Array:
        """Width and height. Infinite if unknown, or if the record and its picture disagree."""
        sides = [draft.values(key) for key in reversed(self._sides)]
        sizes = {tuple(side[0] for side in sides)} if sides and all(sides) else set()
        for data in draft.values(self._picture)[:1] if self._picture and self._is_encoded else ():
            header = KINDS[Kind.IMAGE].recognise(data) if isinstance(data, bytes) else None
            if header and header.shape:
                sizes.add((header.shape[-2], header.shape[-3]))
        size = sizes.pop() if len(sizes) == 1 else ()
        is_known = size and all(isinstance(side, int) and side > 0 for side in size)
        return np.array(size, float) if is_known else np.full(2, np.inf)


def _counts_boxes(key: Key, columns: BoxColumns) -> bool:
    """Whether it is named like `num_boxes` or `image/object/count`."""
    is_count = is_box_name(key.name) and not _COUNT_WORDS.isdisjoint(words(key.name))
    return is_count and key.is_list == columns.corners[0].is_list


def _is_tied(schema: Schema, columns: BoxColumns, lists: Collection[Key]) -> bool:
    """Whether other boxes pair with these by position, or a feature holds their positions."""
    others = {key for boxes in box_columns(schema) if boxes != columns for key in boxes.corners}
    return not others.isdisjoint(lists) or any(
        is_box_name(key.name) and not _POSITION_WORDS.isdisjoint(words(key.name))
        for key in schema.sample.columns
        if key not in lists
    )


def _has_fixed_length(schema: Schema, columns: BoxColumns) -> bool:
    """Whether readers rely on the number of boxes, which is declared or is padded to."""
    first = columns.corners[0]
    if (found := schema.reading(first)).is_settled and REST not in (found.shape or (REST,)):
        return True
    is_padded = (is_padding(box_corners(columns, r)).any() for r in schema.sample.records)
    return len(schema.column(first).lengths) == 1 and any(is_padded)
