"""One feature in full, with a record from each side."""

import numpy as np

from ..._base.phrases import when
from ..._compare import describing
from ..._compare.aspect import Aspect
from ..._compare.result import ComparisonResult, FeatureComparison
from ..._compare.significance import shares
from ..._protocol.cells import Cell
from ..._protocol.compare import AspectChoice, AspectDetail, CompareLine
from ..._protos.parsed import Key, Parsed
from ..._schema.schema import Schema
from ..cells import cell
from ..order import in_display_order
from ..text import percent
from .histograms import overlaid
from .rows import remarks

_BARS = 40
_CLASSES = 6
_OTHER_FEATURES = 24
_PICTURE = 320
_SMALL_PICTURE = 96
_QUANTILES = {"min": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "max": 1}


def aspect_detail(row: FeatureComparison, chosen: int | None) -> tuple[Aspect, AspectDetail]:
    """`chosen` is a place in the row's aspects; None is the one that stands for the feature."""
    is_known = chosen is not None and 0 <= chosen < len(row.aspects)
    aspect = row.aspects[chosen or 0] if is_known else row.aspect
    differing = {difference.aspect for difference in row.differences}
    nouns = [each.noun for each in row.aspects]
    listed: list[AspectChoice] = [
        {
            "place": place,
            "noun": each.noun + when(each.noun in nouns[:place], " as classes"),
            "distance": each.distance,
            "differs": each in differing,
        }
        for place, each in enumerate(row.aspects)
        if each is row.aspect or (len(each.values) > 1 and each.is_on_both)
    ]
    return aspect, {
        "aspects": listed,
        "place": row.aspects.index(aspect),
        "chart": overlaid(aspect, _BARS),
        "measure": describing.distance_name(aspect),
        "figures": [(label, first, second) for label, first, second in _figures(aspect)],
        "remarks": remarks(row),
    }


def _figures(aspect: Aspect) -> list[list[str]]:
    tested = ["records", *(f"{count:,.0f}" for count in aspect.records)]
    if aspect.is_ordered and len(aspect.values) > _CLASSES and aspect.is_on_both:
        sides = [describing.quantiles(aspect, at, list(_QUANTILES.values())) for at in (0, 1)]
        return [*map(list, zip(_QUANTILES, *sides, strict=True)), tested]
    parts = shares(aspect.table)
    widest = np.sort(np.lexsort((-parts.sum(0), -np.abs(parts[0] - parts[1])))[:_CLASSES])
    return [
        *(
            [describing.label(aspect, aspect.values[at]), *(percent(p, 1) for p in parts[:, at])]
            for at in widest
        ),
        tested,
    ]


def example_places(aspect: Aspect, turn: int) -> list[int | None]:
    """For each side, the place in its sample of a record that shows the difference."""
    places: list[int | None] = []
    for at, side in enumerate(aspect.sides):
        telling = aspect.examples(at)
        listed = telling if len(telling) else np.arange(len(side.addresses))
        places.append(int(listed[turn % len(listed)]) if len(listed) else None)
    return places


def example_lines(
    result: ComparisonResult, row: FeatureComparison, places: list[int | None]
) -> list[CompareLine]:
    """A line for this feature; then for others, pictures first, to say what the records are."""
    records = [
        (side.schema, None if place is None else side.record(place))
        for side, place in zip(result.sides, places, strict=True)
    ]
    held = {each.key: each.name for each in result.rows}
    held = {k: name for k, name in held.items() if any(r and k in r for _, r in records)}
    others = [key for key in in_display_order(result.sides[0].schema, held) if key != row.key]
    lines = [(row.key, row.name, _PICTURE)]
    lines += [(key, held[key], _SMALL_PICTURE) for key in others[:_OTHER_FEATURES]]
    return [
        {"name": name, "cells": (_cell(*records[0], key, side), _cell(*records[1], key, side))}
        for key, name, side in lines
    ]


def _cell(schema: Schema, record: Parsed | None, key: Key, side: int) -> Cell | None:
    return None if record is None else cell(schema, key, record, side)
