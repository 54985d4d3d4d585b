"""Requests that mark records by eye, for `TFRView.marked`."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import traitlets

from .._analysis.analysis import Analysis
from .._analysis.row_lists import packed
from .._protocol.statistics import CropOrder
from .._protocol.table import Query
from .._protocol.view import Empty
from .._records.records import Address, unpack
from .dispatch import handles, wait_for
from .objects import crop_places
from .queries import rows_for, subset_for
from .state import ViewState


class MarkedTrait(traitlets.TraitType[list[int], Any]):
    """Gives a copy of its list, so that assigning an edited one, as `+=` does, is a change."""

    def get(self, obj: traitlets.HasTraits, cls: type | None = None) -> list[int]:
        return list(super().get(obj, cls) or ())


def record_numbers(analysis: Analysis, given: Iterable[int]) -> list[int]:
    """In order, and each once. A negative number counts from the end."""
    numbers = np.array(list(given) if isinstance(given, Iterable) else given)
    if not numbers.size:
        return []
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
        raise TypeError("`marked` takes a list of record numbers.")
    for end in (numbers.min(), numbers.max()):
        analysis.record_number(end)
    if numbers.min() < 0:
        numbers %= analysis.count()
    return list(np.unique(numbers).tolist())


@handles("mark")
def mark(state: ViewState, addresses: list[Address], marked: bool) -> Empty:
    """Marks these records, or takes their marks off."""
    if addresses:
        wait_for(state.records.reaching(max(addresses).part), "Counting records")
        numbers = state.records.numbers(np.array(list(map(packed, addresses))))
        change = np.union1d if marked else np.setdiff1d
        state.set_marked(change(np.array(state.marked, np.int64), numbers).tolist())
    return {}


@handles("markRows")
def mark_rows(state: ViewState, query: Query, start: int, stop: int, marked: bool) -> Empty:
    rows = rows_for(state, query)
    wait_for(rows.reaching(start, stop), rows.label)
    return mark(state, rows.addresses(start, stop), marked)


@handles("markCrops")
def mark_crops(
    state: ViewState,
    query: Query,
    chosen: int | None,
    order: CropOrder,
    start: int,
    stop: int,
    marked: bool,
) -> Empty:
    """The records of a range of the Objects tab's crops."""
    subset, places = subset_for(state, query), crop_places(state, query, chosen, order)
    return mark(state, [subset.outer(unpack(p[0])) for p in places[start:stop].tolist()], marked)
