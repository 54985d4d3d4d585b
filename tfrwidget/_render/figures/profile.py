"""A panel for each feature of a profile."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from ..._base.markup import plain
from ..._base.phrases import counted, when
from ..._schema.schema import Schema
from ..._stats.numbers import Numbers
from ..._stats.statistics import Statistics
from ..digest import Digest, commonest_names, digests, headline, values_summary
from ..text import number
from .sheet import BLUE, GREY, LITERAL, caption, grid, write

_MOST_PANELS = 20
_MOST_CONSIDERED = 200
_BARS = 32
_NAMES = 8
_CONSTANTS = 7
_SIZE = (3.2, 2.3)


def profile_figure(statistics: Statistics, schema: Schema, complete: bool = True) -> Figure:
    """The features that never vary share the last panel."""
    every = digests(statistics, schema, _MOST_CONSIDERED)
    constant = [digest for digest in every if not _varies(digest)]
    varying = list(filter(_varies, every))[: _MOST_PANELS - bool(constant)]
    title = headline(statistics, complete)
    if more := len(statistics.features) - len(varying) - len(constant):
        title += f" ({more:,} not shown)"
    count = len(varying) + bool(constant)
    sheet, panels = grid(title, count, 3 if count in (5, 6, 9) else 4 if count <= 12 else 5, _SIZE)
    for digest, axes in zip(varying, panels, strict=False):
        odd = {"NaN": digest.found.numbers.nan, "inf": digest.found.numbers.infinite}
        facts = [digest.type, digest.missing and f"{digest.missing} missing"]
        facts += [f"{count:,} {name}" for name, count in odd.items() if count]
        if names := commonest_names(digest, _NAMES + 1):
            _ranking(axes, names[:_NAMES])
            facts.append(when(len(names) > _NAMES, f"top {_NAMES}"))
        else:
            _histogram(axes, *_measured(digest))
        caption(axes, digest.name, " · ".join(filter(None, facts)), 26)
    if constant:
        _list_constants(panels[-1], constant)
    return sheet


def _list_constants(axes: Axes, constant: list[Digest]) -> None:
    def line(digest: Digest) -> str:
        summary = values_summary(digest).removeprefix("always ") or "no values"
        return plain(f"{plain(digest.name, 20, keeps_end=True)}: {summary}", 38)

    lines = list(map(line, constant[:_CONSTANTS]))
    if len(constant) > _CONSTANTS:
        lines.append(f"… and {len(constant) - _CONSTANTS:,} more")
    caption(axes, "One value or size", counted(len(constant), "feature"), 26)
    write(axes, "\n".join(lines), size=9)


def _measured(digest: Digest) -> tuple[Numbers, str]:
    """The values, or for bytes their sizes; and the unit."""
    found = digest.found
    return (found.numbers, "") if found.numbers.count else (found.byte_lengths.numbers, "B")


def _varies(digest: Digest) -> bool:
    numbers = _measured(digest)[0]
    return len(commonest_names(digest, _NAMES)) > 1 or bool(numbers.min != numbers.max)


def _ranking(axes: Axes, names: list[tuple[str, int]]) -> None:
    counts = [count for _, count in names]
    bars = axes.barh(range(len(names)), counts, height=0.8, color=BLUE, alpha=0.3)
    axes.bar_label(bars, [f"{count:,}" for count in counts], padding=3, size=9, color=GREY)
    # On the bars, so that long names take no room from the panels of their column.
    for at, (name, _) in enumerate(names):
        axes.text(
            -0.03 * counts[0], at, plain(name, 18), ha="right", va="center", size=9, **LITERAL
        )
    longest = min(18, max(len(name) for name, _ in names))
    axes.set(xlim=(-counts[0] * (0.08 + longest / 16), counts[0] * 1.3))
    axes.set(ylim=(max(len(names), 5) - 0.4, -0.6))
    axes.set_axis_off()


def _histogram(axes: Axes, numbers: Numbers, unit: str) -> None:
    values, counts = numbers.values, numbers.counts
    is_narrow = numbers.is_whole and int(numbers.max) - int(numbers.min) < 3 * _BARS
    if numbers.is_exact and len(values) <= 4:
        labels = [f"{number(value)} {unit}".strip() for value in values]
        axes.bar(range(len(values)), counts, 0.7, color=BLUE)
        axes.set_xticks(range(len(values)), labels, rotation=20 * (len("".join(labels)) > 24))
    else:
        if numbers.is_exact and is_narrow and abs(int(numbers.max)) < 2**50:
            axes.bar(values, counts, 0.85, color=BLUE)
        elif numbers.histogram:
            histogram = numbers.histogram.coarsened(_BARS)
            starts, widths = histogram.edges[:-1], 0.92 * np.diff(histogram.edges)
            axes.bar(starts, histogram.counts, widths, align="edge", color=BLUE)
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10], integer=numbers.is_whole))
        if unit:
            axes.xaxis.set_major_formatter(EngFormatter(unit))
    axes.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    axes.yaxis.set_major_formatter(EngFormatter(sep=""))
