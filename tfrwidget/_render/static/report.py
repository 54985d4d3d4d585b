"""The page of `tfrwidget report`: overview, findings, records and statistics, with no script."""

from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from importlib.resources import files

import numpy as np

from ..._analysis.analysis import Analysis
from ..._base.arrays import Array
from ..._base.markup import faint, html_table, inline, plain
from ..._base.phrases import byte_size, counted, printable, when
from ..._faults.catalogue.annotations import BadBoxes
from ..._faults.catalogue.dataset import Duplicates, SplitOverlap
from ..._faults.finding import Coverage, Finding, Severity, finding_card
from ..._output.repair import repair_line
from ..._protos.parsed import Key, Parsed, column_name
from ..._records.records import unpack
from ..._schema.describe import column_type
from ..._schema.feature_type import Role
from ..._schema.regions import boxes_of
from ..._schema.schema import Schema
from ..._stats.statistics import Statistics
from ..cells import cell
from ..charts import chart
from ..digest import Digest, commonest_names, digests, values_summary
from ..order import in_display_order
from .cells import cell_html

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_MOST_FEATURES = 200
_MOST_ILLUSTRATED = 40
_EXAMPLES, _EXAMPLE_HEIGHT = 4, 150
_ROWS, _COLUMNS, _ROW_HEIGHT, _ROW_TEXT = 6, 7, 72, 24
_BARS, _RANKS = 32, 6


def report_page(
    analysis: Analysis, statistics: Statistics, findings: Sequence[Finding], coverage: Coverage
) -> str:
    """The records must have been counted, and the findings have their record numbers."""
    title = escape(printable(analysis.title))
    style = files(__package__).joinpath("report.css").read_text("utf-8")
    sections = {
        "Findings": _findings(analysis, findings, coverage),
        "Splits": _splits(analysis),
        "Records": _records(analysis),
        "Statistics": _statistics(statistics, analysis.schema),
    }
    body = "".join(f"\n<h2>{name}</h2>\n{html}" for name, html in sections.items() if html)
    about = " · ".join(filter(None, ["A report by tfrwidget", analysis.schema.sample.type]))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{title}</title><style>\n{style}</style></head>\n"
        f'<body><main><h1>{title}</h1><p class="soft">{inline(about)}</p>'
        f"{_totals(analysis, statistics, findings)}{body}</main></body></html>\n"
    )


def _totals(analysis: Analysis, statistics: Statistics, findings: Sequence[Finding]) -> str:
    def total(count: int, noun: str, tone: str = "", more: str = "") -> str:
        figure, unit = counted(count, noun).split(" ", 1)
        return f'<div class="card {tone}"><b>{figure}</b>{unit}{more}</div>'

    shards = [shard for shard in analysis.records.shards if not shard.refusal]
    counts = Counter(finding.severity for finding in findings)
    cards = [
        total(statistics.records, "record"),
        total(len(statistics.features), "feature"),
        total(len(shards), "file", more=f", {byte_size(sum(shard.size for shard in shards))}"),
        *(total(counts[each], each, when(counts[each], each)) for each in Severity),
    ]
    return f'<div class="totals">{"".join(cards)}</div>'


def _splits(analysis: Analysis) -> str:
    rows = []
    for name, parts in analysis.splits.files.items():
        shards = [analysis.records.shards[part] for part in parts]
        count, size = sum(each.count for each in shards), sum(each.size for each in shards)
        rows.append([inline(name), f"{count:,}", f"{len(shards):,}", byte_size(size)])
    table = html_table(["split", "records", "files", "size"], rows)
    return when(len(rows) > 1, f'<div class="card">{table}</div>')


def _findings(analysis: Analysis, findings: Sequence[Finding], coverage: Coverage) -> str:
    parts = []
    for at, finding in enumerate(findings):
        examples = "".join(_examples(analysis, finding)) if at < _MOST_ILLUSTRATED else ""
        command = f"tfrwidget repair PATH -o clean --only {finding.code}"
        parts.append(
            f'<div class="card finding">{finding_card(finding)}'
            + when(examples, f'<div class="examples">{examples}</div>')
            + when(repair_line(finding), f'<p class="soft">Repair: <code>{command}</code></p>')
            + "</div>"
        )
    if not findings:
        verdict = "None, in the part that was checked." if coverage.unchecked else "No findings."
        parts.append(f'<div class="card finding">{verdict}</div>')
    parts += [f'<p class="soft">{inline(line, 1000)}</p>' for line in coverage.lines()]
    return "\n".join(parts)


def _examples(analysis: Analysis, finding: Finding) -> Iterator[str]:
    """The first records at fault, and a normal one: each by the feature, or else its picture."""
    records, schema, fault = analysis.records, analysis.schema, finding.fault
    keys = in_display_order(schema, schema.keys())
    pictures = [key for key in keys if schema.reading(key).role == Role.PICTURE]
    own = [key for key in keys if key.name == finding.feature][:1]
    shown = own if set(own) & set(pictures) else [*pictures[:1], *own]
    if isinstance(fault, BadBoxes):
        drawn = [key for key, found in schema.annotations.items() if found.boxes == fault.columns]
        shown = drawn or own
    splits = {part: name for name, parts in analysis.splits.files.items() for part in parts}
    addresses = _first_addresses(finding)
    usual = [finding.usual_address] if addresses and finding.usual_address is not None else []
    for at, address in enumerate(map(unpack, [*addresses, *usual] if shown else [])):
        if not (stored := records.fetch(address)).intact:
            continue
        record = schema.parse(stored)
        is_placed = isinstance(fault, BadBoxes) and at < len(addresses)
        places = fault.places[at] if isinstance(fault, BadBoxes) and is_placed else []
        caption = [
            f"Record {records.number(address):,}",
            when(len(set(splits.values())) > 1, splits.get(address.part, "")),
            when(places, f"box {', '.join(map(str, places[:_EXAMPLES]))}"),
            when(at == len(addresses), "normal"),
        ]
        values = "".join(f"<div>{_value(schema, key, record, places)}</div>" for key in shown)
        text = inline(" · ".join(filter(None, caption)))
        yield f"<figure><figcaption>{text}</figcaption>{values}</figure>"


def _first_addresses(finding: Finding) -> list[int]:
    """Copies come in pairs, so that they can be compared."""
    match fault := finding.fault:
        case SplitOverlap():
            one, other = fault.splits.values()
            _, left, right = np.intersect1d(one.hashes, other.hashes, return_indices=True)
            pairs = np.stack([one.addresses[left], other.addresses[right]], axis=1)
        case Duplicates():
            copies = max(fault.copies, key=len)
            order = np.lexsort([copies.addresses, copies.hashes])
            firsts = np.unique(copies.hashes[order], return_index=True)[1]
            pairs = copies.addresses[order][np.stack([firsts, firsts + 1], axis=1)]
        case _:
            return list(finding.addresses[:_EXAMPLES].tolist())
    return list(pairs[pairs[:, 0].argsort()].ravel()[:_EXAMPLES].tolist())


def _value(schema: Schema, key: Key, record: Parsed, places: list[int]) -> str:
    """A picture has the boxes at these `places` marked."""
    found = cell(schema, key, record, _EXAMPLE_HEIGHT)
    html = cell_html(found, _EXAMPLE_HEIGHT)
    if found["type"] != "picture":
        return html
    columns = schema.annotations[key].boxes if key in schema.annotations else None
    if not places or not columns or key.is_list:
        return html
    height, width = schema.value(key, record).shape[-3:-1] or (1, 1)
    corners = boxes_of(schema, columns, record, (width, height)).corners
    marks = "".join(_mark(corners[at]) for at in places if at < len(corners))
    drawing = f'<svg viewBox="0 0 1 1" preserveAspectRatio="none">{marks}</svg>'
    return f'<span class="picture">{html}{drawing}</span>'


def _mark(corners: Array) -> str:
    """Kept near the picture, and large enough to be seen."""
    low, high = np.sort(np.nan_to_num(corners).reshape(2, 2).clip(-0.03, 1.03), axis=0)
    (x, y), (width, height) = low, np.maximum(high - low, 0.01)
    place = f'x="{x:.3f}" y="{y:.3f}" width="{width:.3f}" height="{height:.3f}"'
    return f'<rect class="fault" {place}/>'


def _records(analysis: Analysis) -> str:
    records, schema = analysis.records, analysis.schema
    every = in_display_order(schema, schema.keys())
    keys, count = every[:_COLUMNS], min(_ROWS, records.numbered)
    head = [
        f"{_breakable(column_name(key, every))}<br>{faint(inline(column_type(schema, key), 28))}"
        for key in keys
    ]
    rows = []
    for number in np.linspace(0, records.numbered - 1, count, dtype=int).tolist():
        record = schema.parse(records.fetch(records.address(number)))
        cells = (cell(schema, key, record, _ROW_HEIGHT) for key in keys)
        rows.append([faint(f"{number:,}"), *(cell_html(c, _ROW_HEIGHT, _ROW_TEXT) for c in cells)])
    extent = f"{count} of {counted(records.numbered, 'record')}, evenly spread"
    extent += when(len(keys) < len(every), f"; {len(keys)} of {len(every):,} features")
    table = html_table(["#", *head], rows)
    return when(rows, f'<div class="card wide records">{table}</div><p class="soft">{extent}.</p>')


def _breakable(name: str) -> str:
    return "/<wbr>".join(map(inline, plain(name, 60, keeps_end=True).split("/")))


def _statistics(statistics: Statistics, schema: Schema) -> str:
    """A chart for each feature that varies, and a table of the rest."""
    shown, cards, rows = digests(statistics, schema, _MOST_FEATURES), [], []
    for digest in shown:
        name, summary = inline(digest.name), inline(values_summary(digest))
        kind = inline(digest.type + when(digest.missing, f" · {digest.missing} missing"))
        if drawn := _ranking(digest) or _histogram(digest, summary):
            cards.append(
                f'<div class="card"><h3>{name}</h3><p class="soft">{kind}</p>{drawn}</div>'
            )
        else:
            rows.append([f"<b>{name}</b>", kind, summary])
    more, table = (
        len(statistics.features) - len(shown),
        html_table(["feature", "type", "values"], rows),
    )
    return (
        when(cards, f'<div class="features">{"".join(cards)}</div>')
        + when(rows, f'<div class="card wide" style="margin-top:12px">{table}</div>')
        + when(more, f'<p class="soft">… and {counted(more, "more feature")}.</p>')
    )


def _ranking(digest: Digest) -> str:
    if len(names := commonest_names(digest, _RANKS + 1)) < 2:
        return ""
    lines = [
        f'<p class="rank" style="--share:{count / names[0][1]:.0%}">'
        f"<span>{inline(name, 80)}</span><span>{count:,}</span></p>"
        for name, count in names[:_RANKS]
    ]
    return "".join(lines) + when(len(names) > _RANKS, f'<p class="soft">The {_RANKS} commonest</p>')


def _histogram(digest: Digest, summary: str) -> str:
    drawn = chart(digest.key, digest.found, digest.feature_type, _BARS)
    if not drawn or len(drawn["bars"]) < 2:
        return ""
    if (tallest := max(bar["count"] for bar in drawn["bars"])) == 1:
        return ""
    bars = "".join(
        f'<i style="height:{max(bar["count"] / tallest, 0.02 * (bar["count"] > 0)):.0%}" '
        f'title="{escape(printable(bar["label"]))}: {bar["count"]:,}"></i>'
        for bar in drawn["bars"]
    )
    unit = {"nbytes": "bytes", "len": "length"}.get(drawn["subject"].partition("(")[0], "")
    low, high = (inline(end, 20) for end in drawn["ends"])
    ends = f'<p class="ends"><span>{low}</span><span>{unit}</span><span>{high}</span></p>'
    return f'<p>{summary}</p><div class="histogram">{bars}</div>{ends}'
