"""The first records of a dataset as a table, and one record as a list of its features."""

import time
from collections.abc import Iterator, Sequence
from itertools import islice

from ..._base.errors import TFRecordError
from ..._base.markup import faint, html_table, inline, page, plain, text_table
from ..._base.phrases import byte_size, counted, when
from ..._protocol.cells import Cell
from ..._protos.parsed import Key, Parsed, column_name
from ..._records.block import RawRecord
from ..._records.records import RecordSet
from ..._records.selection import Selection
from ..._schema.describe import column_type, value_type
from ..._schema.schema import Schema
from ..._storage.source import file_name
from ..cells import cell
from ..order import in_display_order
from .cells import cell_html, cell_text

_ROWS = 5
_COLUMNS = 12
_FEATURES = 40
_ROW_HEIGHT = 64
_ROW_TEXT = 36
_RECORD_HEIGHT = 128
_SECONDS = 0.25
_MOST_BYTES = 60_000
_EMPTY_FILES_SKIPPED = 64


def table_html(
    records: RecordSet, schema: Schema, title: str, keys: Sequence[Key] | None = None
) -> str:
    """Rows stop early once they have taken long or grown large."""
    try:
        if not _has_start_at_hand(records):
            return page(title, "not counted yet")
        every = in_display_order(schema, schema.keys()) if keys is None else keys
        shown = every[:_COLUMNS]
        rows = list(_rows(records, schema, shown))
        head = [
            f"{inline(column_name(key, every), 40)}<br>{faint(inline(column_type(schema, key)))}"
            for key in shown
        ]
    except Exception as error:  # This goes out with the widget, which must show all the same.
        return page(title, str(error))
    left_out = len(every) - len(shown)
    notes = [
        when(
            not records.done or records.numbered > len(rows),
            f"first {counted(len(rows), 'record')}",
        ),
        when(left_out, f"{len(shown)} of {len(every):,} features"),
    ]
    table = html_table(["#", *head], rows) if rows else ""
    return page(title, _facts(records, schema), table, ", ".join(filter(None, notes)))


def _has_start_at_hand(records: RecordSet) -> bool:
    """A slice such as `ds[-5:]` starts where only counting can tell."""
    part = records.parts[0]
    deadline = time.perf_counter() + _SECONDS / 5
    while isinstance(part, Selection) and not part.complete and part.count < _ROWS:
        if time.perf_counter() > deadline:
            return part.count > 0
        part.advance()
    return True


def _first_records(records: RecordSet) -> Iterator[RawRecord]:
    for part in records.parts[:_EMPTY_FILES_SKIPPED]:
        ordinal = 0
        while (not records.is_selection or ordinal < part.count) and (
            block := part.read(ordinal, 1, 0)
        ):
            yield from block
            ordinal += 1


def _rows(records: RecordSet, schema: Schema, keys: Sequence[Key]) -> Iterator[list[str]]:
    deadline, size = time.perf_counter() + _SECONDS, 0
    for number, stored in enumerate(islice(_first_records(records), _ROWS)):
        parsed = schema.parse_to_show(stored)
        cells = [
            cell_html(cell(schema, k, parsed, _ROW_HEIGHT), _ROW_HEIGHT, _ROW_TEXT) for k in keys
        ]
        yield [faint(str(number) if stored.intact else f"{number} (damaged)"), *cells]
        size += sum(map(len, cells))
        if size > _MOST_BYTES or time.perf_counter() > deadline:
            return


def _facts(records: RecordSet, schema: Schema) -> str:
    count = when(not records.done, "~") + counted(records.estimate(), "record")
    facts = [count, schema.sample.type]
    if not records.is_selection:
        shards = [shard for shard in records.shards if not shard.refusal]
        size = when(not records.has_exact_size, "~") + byte_size(
            sum(shard.size for shard in shards)
        )
        facts += [counted(len(shards), "file"), size]
    return " · ".join(filter(None, facts))


def _features(schema: Schema, parsed: Parsed, side: int) -> Iterator[tuple[str, str, Cell]]:
    keys = list(parsed.keys())
    for key in in_display_order(schema, keys)[:_FEATURES]:
        try:
            value = schema.value(key, parsed)
            label = when(value.feature_type.is_guess, "~") + value_type(value)
        except TFRecordError:
            label = ""  # The cell says why.
        yield column_name(key, keys), label, cell(schema, key, parsed, side)


def _place(stored: RawRecord, parsed: Parsed) -> str:
    place = f"{parsed.type}, {byte_size(len(stored.payload))}, in {file_name(stored.path)}"
    return f"{place} at byte {stored.offset:,}" + when(not stored.intact, ", fails its checksum")


def _more_features(parsed: Parsed) -> str:
    more = len(parsed.features) + len(parsed.feature_lists) - _FEATURES
    return f"… and {counted(more, 'more feature')}" if more > 0 else ""


def record_text(schema: Schema, stored: RawRecord, parsed: Parsed, number: int) -> str:
    features = _features(schema, parsed, 8)
    rows = [[plain(name, 40), plain(label, 40), cell_text(c)] for name, label, c in features]
    lines = [f"Record {number}: {_place(stored, parsed)}", *text_table(rows)]
    return "\n".join([*lines, f"  {_more_features(parsed)}"]).rstrip()


def record_html(schema: Schema, stored: RawRecord, parsed: Parsed, number: int) -> str:
    rows, size = [], 0
    for name, label, found in _features(schema, parsed, _RECORD_HEIGHT):
        is_too_much = found["type"] == "picture" and size > _MOST_BYTES
        html = faint("…") if is_too_much else cell_html(found, _RECORD_HEIGHT)
        rows.append([f"<b>{inline(name, 60)}</b>", faint(inline(label)), html])
        size += len(html)
    table = html_table([], rows)
    return page(f"Record {number}", _place(stored, parsed), table, _more_features(parsed))
