"""The two sides next to each other, with no script and no kernel."""

from ..._base.markup import blocks, faint, html_table, inline, page, plain, text_table
from ..._base.phrases import counted, when
from ..._compare.result import ComparisonResult
from ..._protocol.compare import CompareRow
from .rows import compare_row, sharing, verdict

_ROWS = 40
_BARS = 12


def _heading(result: ComparisonResult) -> str:
    sides = zip(result.names, result.counts, strict=True)
    return " against ".join(f"{name} ({counted(count, 'record')})" for name, count in sides)


def _summary(result: ComparisonResult) -> str:
    return " ".join(f"{text}." for text in [verdict(result), *dict(sharing(result))])


def _footnote(result: ComparisonResult) -> str:
    more = len(result.rows) - _ROWS
    return f"and {counted(more, 'more feature')}; .report has every finding" if more > 0 else ""


def _sides(row: CompareRow) -> list[tuple[str, str]]:
    """Each side's type and bars. The bars of both are on one scale."""
    parts = row["chart"]["shares"] if row["chart"] and len(row["chart"]["labels"]) > 1 else ([], [])
    top = max((share for side in parts for share in side), default=1)
    return [
        (f"{name} in {present}" if present else name, blocks(share / top for share in side))
        if name
        else ("absent", "")
        for name, present, side in zip(row["types"], row["present"], parts, strict=True)
    ]


def _distance(row: CompareRow) -> str:
    return "" if row["distance"] is None else f"{row['distance']:.2f}"


def comparison_text(result: ComparisonResult) -> str:
    first, second = (plain(name, 32) for name in result.names)
    table, remarks = [["", "feature", first, "", second, "", "distance"]], [list[str]()]
    for row in (compare_row(row, _BARS) for row in result.rows[:_ROWS]):
        sides = [plain(text, 40) for side in _sides(row) for text in side]
        table.append([when(row["severity"], "*"), plain(row["name"], 40), *sides, _distance(row)])
        remarks.append([f"       {plain(remark, 240)}" for remark in row["remarks"]])
    lines = [plain(f"Comparison of {_heading(result)}", 400), plain(_summary(result), 600)]
    for line, below in zip(text_table(table), remarks, strict=True) if result.rows else ():
        lines += [line, *below]
    return "\n".join(filter(None, [*lines, _footnote(result)]))


def comparison_html(result: ComparisonResult) -> str:
    table = []
    for row in (compare_row(row, _BARS) for row in result.rows[:_ROWS]):
        name, remarks = inline(row["name"], 80), "<br>".join(inline(r, 240) for r in row["remarks"])
        sides = [f"<code>{inline(text)}</code><br>{bars}" for text, bars in _sides(row)]
        distance = f"{_distance(row)} {faint(inline(row['subject']))}" if _distance(row) else ""
        if row["severity"]:
            table.append([f"<b>{name}</b>", *sides, distance, remarks])
        else:
            table.append([name, *sides, distance, faint(remarks)])
    head = ["feature", *map(inline, result.names), "distance", ""]
    body = html_table(head, table) if table else ""
    return page(_heading(result), _summary(result), body, _footnote(result))
