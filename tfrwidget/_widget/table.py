"""Requests for the rows of the table and the tiles of the gallery."""

import time
from collections.abc import Callable

from .._base.phrases import byte_size
from .._protocol.cells import Cell
from .._protocol.table import ListState, Page, Query, Row
from .._protos.parsed import Parsed, PayloadType
from .._records.block import RawRecord
from .._render.cards import key_of
from .._render.cells import cell
from .._render.text import hex_preview, scalar
from .._render.tiles import caption_key, tile_cell
from .._scan.scan import each_record
from .dispatch import Pending, advance, handles
from .queries import list_state, rows_for
from .state import ViewState

_MOST_ROWS = 200
_DRAWING_SECONDS = 0.12


@handles("list")
def list_progress(state: ViewState, query: Query) -> ListState:
    """Gives the query's filter or sort one slice of time, and says how far it has got."""
    rows = rows_for(state, query)
    if not rows.is_plain and not state.is_paused:
        advance(rows.job)
    return list_state(rows)


@handles("rows")
def table_rows(
    state: ViewState, query: Query, start: int, count: int, columns: list[str], side: int
) -> Page:
    """`side` is the size of thumbnails."""
    keys = list(map(key_of, columns))
    return _page(
        state, query, start, count, lambda r: [cell(state.schema, k, r, side) for k in keys]
    )


@handles("tiles")
def gallery_tiles(
    state: ViewState, query: Query, start: int, count: int, columns: list[str], side: int
) -> Page:
    """Like "rows", for one column of pictures."""
    key, caption = key_of(columns[0]), caption_key(state.schema)
    return _page(
        state, query, start, count, lambda r: [tile_cell(state.schema, key, caption, r, side)]
    )


def _page(
    state: ViewState, query: Query, start: int, count: int, draw: Callable[[Parsed], list[Cell]]
) -> Page:
    """As many of the rows as one slice can draw; the front end asks again for the rest."""
    rows, stop = rows_for(state, query), start + min(count, _MOST_ROWS)
    job = rows.reaching(start, stop)
    if rows.is_plain and not advance(job) and not rows.addresses(start, start + 1):
        raise Pending(rows.label, job.progress)
    if not rows.is_plain and not state.is_paused:
        advance(job)
    addresses, drawn = rows.addresses(start, stop), []
    deadline = time.perf_counter() + _DRAWING_SECONDS
    for address, stored in zip(addresses, each_record(state.records, addresses), strict=True):
        record = state.schema.parse_to_show(stored)
        row: Row = {
            "address": address,
            "label": state.label(address),
            "isNumbered": state.records.number(address) is not None,
            "isIntact": stored.intact,
            "cells": [],
        }
        if not stored.intact and not stored.payload:
            row["note"] = "not read: it is over the size limit, or damaged"
        elif state.schema.sample.is_typical(record) or not any(record.keys()):
            if stored.intact:
                state.schema.meet(record)
            row["cells"] = draw(record)
        else:
            row["note"] = _foreign_note(stored, record)
        drawn.append(row)
        if time.perf_counter() > deadline:
            break
    return {"start": start, "rows": drawn, "list": list_state(rows)}


def _foreign_note(stored: RawRecord, record: Parsed) -> str:
    is_text = record.type == PayloadType.TEXT
    content = scalar(stored.payload, 80) if is_text else hex_preview(stored.payload)
    what = f"a different kind of record ({record.type})" if stored.intact else "cannot be parsed"
    return f"{what}, {byte_size(len(stored.payload))}: {content}"
