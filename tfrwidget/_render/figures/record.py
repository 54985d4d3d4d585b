"""One record: a panel for each of the inspector's leading cards."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..._base.errors import TFRecordError
from ..._base.markup import plain, text_table
from ..._base.phrases import counted
from ..._protocol.record import Card, FeatureCard, TableCard, ValueEntry
from ..._protos.parsed import Parsed
from ..._schema.schema import Schema
from ..cards import key_of, layout
from ..static.cells import cell_text
from .panels import LINE_LENGTH, MOST_LINES, PANELS, paragraph
from .sheet import RED, caption, grid, write

_MOST_PANELS = 6
_PANEL_SIZE = (4.4, 3.5)
_TITLE_LENGTH = 38


def record_figure(schema: Schema, record: Parsed, title: str) -> Figure:
    cards = [card for card in layout(schema, record)[0] if not _is_overlay(schema, record, card)]
    # Text reads best after the pictures and plots.
    shown = sorted(cards[:_MOST_PANELS], key=lambda card: card["kind"] != "feature")
    if more := len(cards) - len(shown):
        title += f" ({counted(more, 'more feature')} not shown)"
    sheet, panels = grid(title, len(shown), 3, _PANEL_SIZE)
    for card, axes in zip(shown, panels, strict=True):
        if card["kind"] == "feature":
            _draw_feature(axes, schema, record, card)
        elif card["kind"] == "table":
            _draw_table(axes, card)
        elif card["kind"] == "values":
            _draw_values(axes, card["entries"])
    return sheet


def _is_overlay(schema: Schema, record: Parsed, card: Card) -> bool:
    """Whether the card's content is drawn over a picture already."""
    overlaid = [found for key, found in schema.annotations.items() if key in record]
    if card["kind"] == "table":
        return card["name"] == "objects" and bool(overlaid)
    if card["kind"] != "feature" or "error" in card:
        return False
    return any(key_of(card["column"]) in found.masks for found in overlaid)


def _draw_feature(axes: Axes, schema: Schema, record: Parsed, card: FeatureCard) -> None:
    remark, error = "", card.get("error")
    if not error:
        try:
            value = schema.value(key_of(card["column"]), record)
            remark = PANELS[card["views"][0]](axes, schema, value)
        except TFRecordError as failure:
            error = str(failure)
    if error:
        write(axes, paragraph([f"Cannot be decoded: {error}"]), color=RED)
    caption(axes, card["name"], " · ".join(filter(None, [card["type"], remark])), _TITLE_LENGTH)


def _write_rows(axes: Axes, rows: list[list[str]], total: int) -> None:
    lines = [plain(line[2:], LINE_LENGTH) for line in text_table(rows)]
    if total > len(rows):
        lines.append(f"… and {total - len(rows):,} more")
    write(axes, "\n".join(lines), family="monospace", size=9.5)


def _draw_values(axes: Axes, entries: list[ValueEntry]) -> None:
    rows = [
        [
            plain(entry["name"], 24, keeps_end=True),
            cell_text(entry["cell"]) if "cell" in entry else plain(", ".join(entry["steps"]), 80),
        ]
        for entry in entries[:MOST_LINES]
    ]
    caption(axes, "Values", counted(len(entries), "feature"), _TITLE_LENGTH)
    _write_rows(axes, rows, len(entries))


def _draw_table(axes: Axes, card: TableCard) -> None:
    columns = card["columns"][:3]
    width = LINE_LENGTH // min(2, len(columns))
    texts = [[column["label"], *column["texts"]][:MOST_LINES] for column in columns]
    rows = [[plain(text, width) for text in row] for row in zip(*texts, strict=False)]
    caption(axes, card["name"].capitalize(), counted(card["count"], "row"), _TITLE_LENGTH)
    _write_rows(axes, rows, card["count"] + 1)
