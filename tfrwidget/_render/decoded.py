"""The Statistics panel's charts and tables of values: decoded, unpadded, and by dimension."""

import math
from collections.abc import Mapping
from itertools import zip_longest

from .._base.arrays import Array
from .._base.phrases import counted, sentences, when
from .._protocol.statistics import CopyButton, Section, TitledChart
from .._schema.feature_type import FeatureType, Kind
from .._stats.decoded import DecodedValues, Figures
from .._stats.moments import Moments
from .._stats.numbers import Numbers
from .._stats.quantiles import USUAL_SHARES
from .charts import FULL_BARS, number_chart, numbers_rows
from .text import percent, rounded

_CHANNELS = {1: ["grey"], 2: ["grey", "alpha"], 3: [*"RGB"], 4: [*"RGB", "alpha"]}


def values_section(numbers: Numbers) -> list[Section]:
    return [{"title": "Values", "rows": rows}] if (rows := numbers_rows(numbers)) else []


def filler_name(feature_type: FeatureType) -> str:
    return "padding" if feature_type.is_padded else "no-data"


def unpadded_section(found: Figures, feature_type: FeatureType) -> Section:
    """The figures of all the values, and beside them those of the real ones."""
    pairs = zip_longest(
        numbers_rows(found.everything)[:4], numbers_rows(found.real)[:4], fillvalue=["", "–"]
    )
    rows = [[*raw[:2], real[1] if real[0] == raw[0] else "–"] for raw, real in pairs if raw[0]]
    rows.append(["count", f"{found.size:,}", f"{found.size - found.left_out:,}"])
    odd = (("NaN", "nan"), ("infinite", "infinite"))
    rows += [
        [label, f"{getattr(found.everything, name):,}", f"{getattr(found.real, name):,}"]
        for label, name in odd
        if getattr(found.everything, name)
    ]
    return {
        "title": f"Values: {percent(found.left_out, found.size)} {filler_name(feature_type)}",
        "head": ["", "with it", "without"],
        "rows": rows,
        "note": f"Left out where {found.marked_by}.",
    }


def _constants(moments: Moments, divisor: int = 1) -> str:
    def listed(figures: Array) -> str:
        texts = (f"{figure / divisor:.7g}" for figure in figures)
        pairs = zip(texts, moments.count, strict=True)
        return ", ".join(text if count else 'float("nan")' for text, count in pairs)

    named = {"mean": moments.mean, "std": moments.std, "low": moments.min, "high": moments.max}
    named |= dict(zip(("q01", "median", "q99"), moments.quantiles_at(USUAL_SHARES), strict=True))
    return "".join(f"{name} = [{listed(figures)}]\n" for name, figures in named.items())


def dimensions_section(values: DecodedValues, found: Figures, moments: Moments) -> Section:
    width = len(moments.count)
    is_encoded = values.reading.kind in (Kind.IMAGE, Kind.VIDEO)
    names = _CHANNELS.get(width, []) if is_encoded else []
    columns = (
        moments.mean,
        moments.std,
        moments.min,
        *moments.quantiles_at(USUAL_SHARES),
        moments.max,
    )
    copies: list[CopyButton] = [{"label": "Copy constants", "text": _constants(moments)}]
    is_eight_bit = found.real.is_whole and moments.min.min() >= 0 and 1 < moments.max.max() <= 255
    if values.is_picture and is_eight_bit:
        copies.append({"label": "Copy ÷ 255", "text": _constants(moments, 255)})
    constant = int(((moments.min == moments.max) & (moments.count > 1)).sum())
    noun = "channel" if values.is_picture or values.reading.kind == Kind.AUDIO else "dimension"
    return {
        "title": f"By {noun}"
        + (f", without {filler_name(values.reading)}" if found.left_out else ""),
        "head": ["", "mean", "deviation", "min", "1%", "median", "99%", "max"],
        "rows": [
            [names[at] if names else str(at)]
            + [rounded(column[at]) if moments.count[at] else "–" for column in columns]
            for at in range(width)
        ],
        "copies": copies,
        "note": sentences(
            _exactness(moments.quantile_error),
            when(
                constant,
                f"Do not divide by the deviation of {counted(constant, f'constant {noun}')}.",
            ),
        ),
    }


def _exactness(error: float) -> str:
    if not error:
        return "The quantiles are exact for the values decoded."
    return f"The rank of each quantile is off by at most {math.ceil(error * 1e4) / 100:g}%."


def _tallied(counts: Mapping[int, int]) -> Numbers:
    numbers = Numbers()
    for number, count in counts.items():
        numbers.add_repeated(number, count)
    return numbers


def documents_chart(values: DecodedValues, found: Figures) -> list[TitledChart]:
    documents = _tallied(values.documents)
    chart = number_chart(documents, "", FULL_BARS)
    note = f"mean {rounded(documents.mean)} · {percent(found.left_out, found.size)} padding"
    return [{"title": "Documents a row", "chart": chart, "note": note}] if chart else []


def true_lengths_chart(values: DecodedValues) -> list[TitledChart]:
    lengths = _tallied(values.true_lengths)
    chart = number_chart(lengths, "", FULL_BARS)
    full = percent(values.full, lengths.count)
    note = f"mean {rounded(lengths.mean)} · {full} fill the whole length"
    return [{"title": "Length without padding", "chart": chart, "note": note}] if chart else []
