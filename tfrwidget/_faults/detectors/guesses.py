"""Reports corrected guesses, and detects raw pixels whose stored height and width are swapped."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._protos.batch import BYTES, FLOAT, INT, Batch, RaggedColumn
from ..._protos.parsed import Key, object_array
from ..._protos.spans import offsets
from ..._schema.feature_type import FeatureType, Format, Kind, Role
from ..._schema.guessing.scramble import ScrambleCause, find_scramble, layout_of, row_lag
from ..._schema.schema import Schema
from ..._schema.sizes import stored_sizes
from ..catalogue.guesses import CorrectedGuess, SwappedSides
from ..context import CheckContext
from ..probe import Probe
from ..registry import column_probes, detector
from .stated_sizes import size_keys

_PLACES = np.random.default_rng(0).random(64)
"""Where in each picture the quick test looks, as fractions."""


@detector
def corrected_guesses(context: CheckContext) -> Iterator[CorrectedGuess]:
    for correction in context.schema.corrections:
        yield CorrectedGuess(*correction)


@column_probes
def swapped_sides(schema: Schema, key: Key) -> Iterator[Probe]:
    found = schema.reading(key)
    is_raw = found.kind == Kind.RAW and found.format != Format.ZLIB and found.dtype != "bfloat16"
    sources = size_keys(schema, key, found.shape or ())
    is_picture = found.role in (Role.PICTURE, Role.MASK)
    if sources and is_picture and (is_raw or found.kind == Kind.NUMBERS):
        yield SidesProbe(key, found, sources)


class SidesProbe(Probe):
    """Holds each picture that is not square against the sizes that its record stores."""

    def __init__(self, key: Key, feature_type: FeatureType, sources: list[Key]) -> None:
        super().__init__(key, *sources)
        self._shape = feature_type.shape or ()
        self._dtype = (
            np.dtype(feature_type.dtype or "u1") if feature_type.kind == Kind.RAW else None
        )

    def look(self, lists: RaggedColumn, batch: Batch) -> Iterator[None]:
        numbers, starts, counts, rows = self._pictures(lists)
        found = []
        for (count, *sizes), members in _grouped(batch, self.keys[1:], counts, rows).items():
            if not (shape := self._resolved(sizes)) or math.prod(shape) != count:
                continue
            step = self._dtype.itemsize if self._dtype else 1
            for at in _suspects(numbers, starts, np.array(members), step, shape).tolist():
                picture = numbers[starts[at] :: step][: math.prod(shape)].reshape(shape)
                scramble = find_scramble(picture[len(picture) // 2] if len(shape) > 3 else picture)
                if scramble and scramble.cause is ScrambleCause.SWAPPED_SIDES:
                    found.append((int(batch.addresses[rows[at]]), shape[-3:], scramble.shape))
                yield
        self.note_each(("swapped", None, address, shapes) for address, *shapes in sorted(found))

    def faults(self, context: CheckContext) -> Iterator[SwappedSides]:
        if swapped := self.found("swapped"):
            stored, true = swapped.example
            sources = tuple(key.name for key in self.keys[1:])
            yield SwappedSides(self.key, stored, true, sources, addresses=swapped.addresses)

    def _pictures(self, lists: RaggedColumn) -> tuple[Array, Array, Array, Array]:
        """An array of numbers, and for each picture its start there, its size and its record."""
        if self._dtype is None:
            kind = FLOAT if len(lists.floats) > len(lists.ints) else INT
            counts = lists.counts[lists.kinds == kind]
            rows = lists.feature_rows[lists.kinds == kind]
            return lists.values(kind), offsets(counts)[:-1], counts, rows
        strings, size = lists.strings, self._dtype.itemsize
        # Item i of this view is the number that starts at byte i.
        length = max(0, len(strings.data) - size + 1)
        numbers: Array = np.ndarray((length,), self._dtype, strings.data, strides=(1,))
        return numbers, strings.starts, strings.lengths // size, lists.value_rows(BYTES)

    def _resolved(self, stored: list[Any]) -> tuple[int, ...]:
        """The shape, given the sizes in each source; () if one is lacking."""
        if None in stored:
            return ()
        each = iter(stored)
        parts = (next(each) if isinstance(size, str) else (size,) for size in self._shape)
        return tuple(size for part in parts for size in part)


def _grouped(
    batch: Batch, sources: tuple[Key, ...], counts: Array, rows: Array
) -> dict[tuple[Any, ...], list[int]]:
    """The pictures by their number of values and by the sizes that each source gives them."""
    shared = [_shared_sizes(batch, key) for key in sources]
    if len(counts) and all(shared) and (counts == counts[0]).all():
        return {(int(counts[0]), *shared): list(range(len(counts)))}
    stored = [_sizes_by_record(batch, key) for key in sources]
    groups: dict[tuple[Any, ...], list[int]] = {}
    for at, (row, count) in enumerate(zip(rows.tolist(), counts.tolist(), strict=True)):
        groups.setdefault((count, *[sizes.get(row) for sizes in stored]), []).append(at)
    return groups


def _shared_sizes(batch: Batch, key: Key) -> tuple[int, ...]:
    """The ints that every record has in this column; () if they differ."""
    column = batch.columns.get(key)
    if column is None or len(column.rows) < len(batch) or np.ptp(column.counts):
        return ()
    if not len(column.ints) or len(column.ints) != column.counts.sum():
        return ()
    sizes = column.ints.reshape(len(batch), -1)
    return tuple(sizes[0].tolist()) if (sizes == sizes[0]).all() else ()


def _sizes_by_record(batch: Batch, key: Key) -> dict[int, tuple[int, ...] | None]:
    if (column := batch.columns.get(key)) is None:
        return {}
    is_ints = column.kinds == INT
    ints, bounds = column.ints.tolist(), offsets(column.counts[is_ints]).tolist()
    rows = column.feature_rows[is_ints].tolist()
    sizes: dict[int, tuple[int, ...] | None] = {
        row: tuple(ints[bounds[at] : bounds[at + 1]]) for at, row in enumerate(rows)
    }
    parsed = {data: stored_sizes(object_array([data])) for data in set(column.strings)}
    texts = zip(column.value_rows(BYTES).tolist(), column.strings, strict=True)
    return sizes | {row: parsed[data] for row, data in texts}


def _suspects(
    numbers: Array, starts: Array, members: Array, step: int, shape: tuple[int, ...]
) -> Array:
    """The members whose rows, at a few places, fit better with the sides swapped, or are blank."""
    layout = layout_of(shape[-3:])
    if not layout or layout.height == layout.width or numbers.dtype.kind == "c":
        return members[:0]
    lags = row_lag(layout), row_lag(layout._replace(width=layout.height))
    places = (_PLACES * (math.prod(shape) - max(lags))).astype(np.int64)
    places = starts[members, None] + step * places
    with np.errstate(all="ignore"):
        here = numbers[places].astype(np.float32)
        given, swapped = (
            np.sqrt(np.fmax(np.abs(numbers[places + step * lag] - here), 0)) for lag in lags
        )
        is_closer = swapped.sum(axis=1) < 0.9 * given.sum(axis=1)
    is_sparse = np.count_nonzero(given + swapped, axis=1) < len(_PLACES) // 8
    return np.asarray(members[is_closer | is_sparse])
