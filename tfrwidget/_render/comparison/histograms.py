"""Two distributions on the same bars."""

from itertools import pairwise

import numpy as np

from ..._base.arrays import Array
from ..._base.phrases import when
from ..._compare.aspect import Aspect
from ..._compare.describing import label
from ..._compare.significance import shares
from ..._protocol.compare import Overlaid
from ..._stats.binning import bin_counts
from ..text import rounded_apart

_TAIL = 0.005


def overlaid(aspect: Aspect, bars: int) -> Overlaid | None:
    """Each bar has a label and each side's share."""
    if not len(aspect.values):
        return None
    parts, is_binned = shares(aspect.table), False
    if len(aspect.values) <= (bars if not aspect.is_ordered else bars // 2):
        labels = [label(aspect, value) for value in aspect.values]
        ends = [labels[0], labels[-1]]
    elif aspect.is_ordered:
        (labels, ends, parts), is_binned = _binned(aspect, parts, bars), True
    else:
        # The largest differences, with those that favour the first side on the left.
        gaps = parts[0] - parts[1]
        chosen = np.lexsort((-parts.sum(0), -np.abs(gaps)))[:bars]
        chosen = chosen[np.argsort(-gaps[chosen], kind="stable")]
        labels, parts = [label(aspect, v) for v in aspect.values[chosen]], parts[:, chosen]
        ends = [labels[0], labels[-1]]
    return {
        "labels": labels,
        "shares": parts.round(6).tolist(),
        "ends": (ends[0], ends[1]),
        "isBinned": is_binned,
    }


def _binned(aspect: Aspect, parts: Array, bars: int) -> tuple[list[str], list[str], Array]:
    """Far outliers go in the end bars, so that they cannot squeeze the rest into one."""
    is_finite = np.isfinite(aspect.values)
    values, finite = aspect.values[is_finite].astype(np.float64), parts[:, is_finite]
    totals = np.cumsum(finite.sum(0))
    low, high = values[np.searchsorted(totals, [_TAIL * totals[-1], (1 - _TAIL) * totals[-1]])]
    if low == high or values[-1] / 2 - values[0] / 2 < high - low:
        low, high = values[0], values[-1]
    if aspect.values.dtype.kind in "iu":
        step = np.ceil((high - low + 1) / bars)
        edges = low + step * np.arange(int(np.ceil((high - low + 1) / step)) + 1)
    else:
        edges = 2 * np.linspace(low / 2, high / 2, bars + 1)
    binned = np.array([bin_counts(values, edges, row) for row in finite])
    texts = rounded_apart([values[0], *edges[1:-1], values[-1]])
    labels = [f"{start} to {stop}" for start, stop in pairwise(texts)]
    first, last = rounded_apart([low, high])
    ends = [when(low > values[0], "≤") + first, when(high < values[-1], "≥") + last]
    if not is_finite.all():
        labels.append(", ".join(label(aspect, value) for value in aspect.values[~is_finite]))
        binned = np.column_stack([binned, parts[:, ~is_finite].sum(1)])
        ends[1] += f", {labels[-1]}"
    return labels, ends, binned
