"""The order in which the boxes that an audit has kept are listed."""

from collections.abc import Callable

import numpy as np

from .._base.arrays import Array
from .._stats.audit import PLACE, Audit

Measure = Callable[[Array, Array], Array]
"""Gives a sort key from the boxes' widths and heights."""


def ordered_boxes(audit: Audit, chosen: int | None, measure: Measure | None) -> Array:
    """Of one class or of all. With no measure, the commonest class comes first, in record order."""
    places = np.concatenate([np.empty(0, PLACE), *audit.places])
    if chosen is not None:
        places = places[places["class"] == chosen]
    ranks = np.argsort([row.number for row in audit.rows() if row.number is not None])
    with np.errstate(all="ignore"):
        keys = measure(places["width"], places["height"]) if measure else ranks[places["class"]]
    return np.asarray(places[np.argsort(keys, kind="stable")])
