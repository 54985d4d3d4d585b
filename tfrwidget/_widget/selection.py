"""Requests that relate records to rows, and the rule that keeps the selection among them."""

from .._analysis.row_lists import RowList
from .._base.job import Job
from .._protocol.table import Found, Location, Origin, Query, Selected
from .._records.records import Address
from .dispatch import handles, wait_for
from .queries import list_state, rows_for
from .state import ViewState


@handles("address")
def address_of(state: ViewState, number: int) -> Found:
    """A negative number counts from the end."""
    records = state.records
    wait_for(records.numbering(number + 1) if number >= 0 else records, "Counting records")
    if not -records.numbered <= number < records.numbered:
        raise IndexError(f"There is no record {number:,}: the last is {records.numbered - 1:,}.")
    return {"address": records.address(number % records.numbered)}


@handles("rowAt")
def row_at(state: ViewState, query: Query, row: int) -> Location:
    """The record in a row. For -1, or a row past the end, it is the last."""
    rows = rows_for(state, query)
    _has_run(state, rows, rows.job if row < 0 else rows.reaching(row, row + 1))
    if row < 0 or not rows.addresses(row, row + 1):
        row = max(0, rows.total - 1)
    return _row_location(rows, row)


@handles("locate")
def locate(state: ViewState, query: Query, selected: Selected) -> Location:
    """The record that is to be selected in this list, by the rule of `Origin`, and its row."""
    rows = rows_for(state, query)
    last_good = state.query
    state.query, state.is_selection_settled = query, False
    try:
        location = _locate(state, rows, selected["address"], selected["origin"])
    except ValueError:
        state.query = last_good
        raise
    state.is_selection_settled = location["isKnown"]
    return location


def _locate(state: ViewState, rows: RowList, address: Address | None, origin: Origin) -> Location:
    if address is not None and origin is not Origin.DEFAULT:
        is_known = _has_run(state, rows, rows.locating(address))
        row = rows.row_of(address)
        if row is not None or origin is Origin.NAMED or not is_known:
            return {"address": address, "row": row, "isKnown": is_known, "list": list_state(rows)}
    is_known = _has_run(state, rows, rows.reaching(0, 1))
    return {**_row_location(rows, 0), "isKnown": is_known}


def _row_location(rows: RowList, row: int) -> Location:
    found = rows.addresses(row, row + 1)
    return {
        "address": found[0] if found else None,
        "row": row if found else None,
        "isKnown": True,
        "list": list_state(rows),
    }


def _has_run(state: ViewState, rows: RowList, job: Job) -> bool:
    """Waits for the job, unless it is a filter or a sort that the user has stopped."""
    if rows.is_plain or not state.is_paused:
        wait_for(job, rows.label)
    return job.done
