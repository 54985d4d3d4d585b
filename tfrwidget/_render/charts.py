"""A column's statistics for the widget: a small chart for its header, and the full figures."""

from collections.abc import Sequence
from typing import Any

from .._base.phrases import byte_size, counted, when
from .._protocol.statistics import Chart, ChartBar, Section
from .._protos.batch import KIND_NAMES
from .._protos.parsed import Key
from .._protos.wire import is_text
from .._query.expression import quoted
from .._schema.feature_type import FeatureType, Kind
from .._stats.numbers import Numbers
from .._stats.statistics import FeatureStatistics, Sizes, Statistics
from .text import hex_preview, number, percent, rounded, rounded_apart, scalar

_HEADER_BARS = 20
FULL_BARS = 48
_TOP = 10


def number_chart(
    numbers: Numbers, subject: str, bars: int, feature_type: FeatureType | None = None
) -> Chart | None:
    """`subject` is the term that a click filters on; with none, the chart is only to look at."""
    if not (histogram := numbers.histogram):
        return None
    if numbers.is_exact and len(numbers.values) <= (bars if numbers.is_whole else 4):
        names = feature_type.names if feature_type and numbers.is_whole else None
        found: list[ChartBar] = [
            {
                "count": count,
                "label": (names and names.name(int(v))) or number(v),
                "equals": number(v),
            }
            for v, count in zip(numbers.values, numbers.counts.tolist(), strict=True)
        ]
        ends = found[0]["label"], found[-1]["label"]
        exact: Chart = {"subject": subject, "bars": found, "ends": ends}
        if len(found) == 1 and not numbers.nan and not numbers.infinite:
            exact["constant"] = ends[0]
        return exact
    histogram = histogram.coarsened(bars)
    counts, edges = histogram.counts.tolist(), histogram.edges.tolist()
    texts = [str(int(edge)) if edge % 1 == 0 and abs(edge) < 1e19 else repr(edge) for edge in edges]
    labels = rounded_apart(edges)
    found = [
        {
            "count": count,
            "label": f"{labels[at]} to {labels[at + 1]}",
            "from": texts[at],
            "to": texts[at + 1],
        }
        for at, count in enumerate(counts)
    ]
    low, high = rounded_apart([numbers.min, numbers.max])
    return {"subject": subject, "bars": found, "ends": (low, high)}


def _text_chart(found: FeatureStatistics, subject: str, bars: int) -> Chart | None:
    top = found.texts.top(bars)
    if not top or (top[0][1] == 1 and len(top) > 4) or not all(is_text(text) for text, _ in top):
        return None
    listed: list[ChartBar] = [
        {"count": n, "label": scalar(text, 60), "equals": repr(text.decode())} for text, n in top
    ]
    # Long texts are not counted by their value, so the bars may leave some out.
    is_whole = sum(count for _, count in top) == found.byte_lengths.numbers.count
    first = listed[0]["label"]
    drawn: Chart = {"subject": subject, "bars": listed, "ends": (first, when(not is_whole, "…"))}
    if len(top) == 1 and is_whole:
        drawn["constant"] = first
    return drawn if len(top) > 1 or is_whole else None


def _size_chart(sizes: Numbers, subject: str, bars: int, unit: str) -> Chart | None:
    drawn = number_chart(sizes, subject, bars)
    if drawn and "constant" in drawn:
        drawn["constant"] = counted(int(sizes.min), unit)
    return drawn


def chart(
    key: Key, found: FeatureStatistics, feature_type: FeatureType, bars: int = _HEADER_BARS
) -> Chart | None:
    """Of the values where they say something; else of the counts, or of the byte lengths."""
    name = quoted(key.name)
    if found.numbers.count:
        drawn = number_chart(found.numbers, name, bars, feature_type)
        if drawn and found.byte_lengths.numbers.count:  # Some records hold bytes instead.
            drawn.pop("constant", None)
        return drawn
    if feature_type.kind == Kind.TEXT and (texts := _text_chart(found, name, bars)):
        return texts
    lengths = (found.steps if key.is_list else found.lengths).numbers
    is_single = not key.is_list and lengths.max is not None and lengths.max <= 1
    if is_single and found.byte_lengths.numbers.count:
        return _size_chart(found.byte_lengths.numbers, f"nbytes({name})", bars, "byte")
    return _size_chart(lengths, f"len({name})", bars, "step" if key.is_list else "value")


def _shares(
    counts: Sequence[tuple[Any, int]], total: int, is_exact: bool = True
) -> list[list[str]]:
    mark = "" if is_exact else "≥"
    return [
        [str(label), f"{mark}{count:,}", mark + percent(count, total)] for label, count in counts
    ]


def _sizes_section(title: str, sizes: Sizes) -> Section:
    numbers = sizes.numbers
    if numbers.is_exact and len(numbers.values) <= 6:
        return {
            "title": title,
            "rows": _shares([(f"{v:,}", n) for v, n in numbers.top(6)], numbers.count),
        }
    figures = {"min": numbers.min, "mean": numbers.mean, "max": numbers.max}
    return {"title": title, "rows": [[name, rounded(figure)] for name, figure in figures.items()]}


def numbers_rows(numbers: Numbers) -> list[list[str]]:
    rows = []
    if numbers.count:
        rows = [["min", number(numbers.min)], ["max", number(numbers.max)]]
        rows += [["mean", rounded(numbers.mean)], ["deviation", rounded(numbers.std)]]
    odd = {"zeros": numbers.zeros, "NaN": numbers.nan, "infinite": numbers.infinite}
    total = numbers.count + numbers.nan + numbers.infinite
    return rows + _shares([(name, count) for name, count in odd.items() if count], total)


def sections(key: Key, statistics: Statistics, feature_type: FeatureType) -> list[Section]:
    """Of the values as they are stored."""
    found, records = statistics.features[key], statistics.records
    presence = {
        "present": found.present - found.kindless,
        "absent": records - found.present,
        "no kind": found.kindless,
        "empty": int(found.empty),
    }
    size = ["size", byte_size(found.nbytes), percent(found.nbytes, statistics.nbytes)]
    listed: list[Section] = [
        {
            "title": "Records",
            "rows": [*_shares([p for p in presence.items() if p[1]], records), size],
        }
    ]
    if len(kinds := found.kinds.counts()) > 1:
        named = [(KIND_NAMES[kind], count) for kind, count in kinds.items()]
        listed.append({"title": "Kinds", "rows": _shares(named, sum(kinds.values()))})
    is_scalar = not key.is_list and set(found.lengths.groups.forms) == {1}
    each = "Values a step" if key.is_list else "Values a record"
    for title, sizes in (
        ("Steps", found.steps),
        (each, found.lengths),
        ("Bytes a value", found.byte_lengths),
    ):
        if sizes.numbers.count and not (is_scalar and sizes is found.lengths):
            listed.append(_sizes_section(title, sizes))
    if headers := found.headers.counts():
        forms = [
            (f"{h.format} {h.mode or h.dtype}{list(h.shape or ())}", n) for h, n in headers.items()
        ]
        total = sum(headers.values()) + found.headers.others
        rows = _shares(forms[:6], total)
        for name, side in zip(("height", "width"), found.sides, strict=True):
            rows += (
                [[name, f"{side.min:,}–{side.max:,}"]]
                if side.count and side.min != side.max
                else []
            )
        listed.append({"title": "Formats", "rows": rows})
    return listed + _commonest(found, feature_type)


def _commonest(found: FeatureStatistics, feature_type: FeatureType) -> list[Section]:
    names = feature_type.names if found.numbers.is_whole else None
    top = [
        (
            f"{scalar(name, 40)} ({v})" if names and (name := names.name(int(v))) else number(v),
            count,
        )
        for v, count in found.numbers.top(_TOP)
    ]
    if not found.headers.forms:
        top += [
            (scalar(v, 60) if is_text(v) else hex_preview(v), n) for v, n in found.texts.top(_TOP)
        ]
    if not top or (max(count for _, count in top) == 1 and len(top) > 4):
        return []
    is_exact = found.numbers.is_exact and found.texts.is_exact
    distinct = counted(len(found.numbers.values) + len(found.texts.counts), "distinct value")
    total = found.numbers.count + found.byte_lengths.numbers.count
    title = f"Commonest of {distinct}" if is_exact else "Commonest (approximate)"
    return [{"title": title, "rows": _shares(top, total, is_exact)}]
