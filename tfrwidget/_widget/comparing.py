"""Requests of the Compare tab."""

import time
from typing import TYPE_CHECKING, NamedTuple

from .._analysis.row_lists import Subset
from .._protocol.compare import (
    CompareDetail,
    ComparePhase,
    CompareRow,
    CompareRows,
    CompareState,
    ExampleRecord,
    Pair,
)
from .._protocol.table import Query
from .._protocol.view import WorkAction
from .._protos.parsed import Key
from .._query.matches import Matches
from .._records.records import unpack
from .._render.cards import key_of
from .._scan.scan import unasked_budget
from .dispatch import SLICE_SECONDS, Pending, advance, handles
from .queries import find_scope, subset_for
from .state import ViewState

if TYPE_CHECKING:
    from .._compare.result import ComparisonResult

_BARS = 24
_MOST_ROWS = 100
_PAIRS_KEPT = 2
_OTHER, _MATCHES, _REST = "other", "matches", "rest"
_EVERYTHING: Query = {"scope": "", "filter": "", "sort": None}


class _Side(NamedTuple):
    name: str
    state: ViewState
    subset: Subset


class _Comparison:
    """The job that compares one pair of sides, and the rows drawn from its latest result."""

    def __init__(self, state: ViewState, pair: Pair) -> None:
        from .._compare.result import side_names

        ids, query = pair["sides"], pair["query"] or _EVERYTHING
        self.sides = [_side(state, each, query) for each in ids]
        self.is_limited = state.budget is not None
        self.matches = Matches(query["filter"], state.schema) if _MATCHES in ids else None
        names = side_names(*(side.name for side in self.sides))
        left, right = (side.subset.analysis for side in self.sides)
        scanned = [left, right] if self.matches is None else [left]
        budgets = [
            state.budget and max(1, min(state.budget, unasked_budget(each.records)) // len(scanned))
            for each in scanned
        ]
        if self.matches is None:
            self.job = left.comparison(right, names, budgets)
        else:
            self.job = left.comparison_of_matches(
                self.matches, names, ids.index(_MATCHES), budgets[0]
            )
        self._drawn: tuple[ComparisonResult | None, dict[Key, CompareRow]] = None, {}

    @property
    def result(self) -> "ComparisonResult":
        """The latest, for which a request may have to wait."""
        if not self.job.result:
            advance(self.job)
        if not self.job.result:
            raise Pending("Comparing", self.job.progress)
        return self.job.result

    @property
    def drawn(self) -> dict[Key, CompareRow]:
        if self._drawn[0] is not self.job.result:
            self._drawn = self.job.result, {}
        return self._drawn[1]

    @property
    def phase(self) -> ComparePhase:
        if not self.job.done:
            return "working"
        return "complete" if self.job.complete else "paused" if self.job.is_paused else "resting"


def _side(state: ViewState, side_id: str, query: Query) -> _Side:
    if side_id in (_MATCHES, _REST):
        return _Side(f"the {side_id}", state, subset_for(state, query))
    if side_id == _OTHER and state.other:
        return _side(state.other, "", query)
    name = find_scope(state, side_id)[0]["name"] if side_id else state.analysis.title
    return _Side(name, state, subset_for(state, {**_EVERYTHING, "scope": side_id}))


def _comparison(state: ViewState, pair: Pair) -> _Comparison:
    key = repr((pair["sides"], pair["query"]))
    return state.kept("comparison", key, lambda: _Comparison(state, pair), _PAIRS_KEPT)


@handles("compare")
def compare(state: ViewState, pair: Pair, action: WorkAction | None = None) -> CompareState:
    """One slice of the work, and how far it has got."""
    from .._render.comparison.rows import summary

    found = _comparison(state, pair)
    job = found.job
    if action:
        job.is_paused = action is WorkAction.STOP
    if found.is_limited and (action is WorkAction.ALL or state.budget is None):
        found.is_limited = False
        job.lift_budget()
    advance(job)
    if job.complete and found.matches is not None and (unknown := found.matches.unknown_name()):
        raise unknown
    return {
        "state": found.phase,
        "progress": job.progress,
        "total": sum(scan.records.estimate() for scan in job.scans),
        "isExact": all(scan.records.done for scan in job.scans),
        "summary": summary(job.result) if job.result else None,
    }


@handles("compareRows")
def compare_rows(state: ViewState, pair: Pair, search: str, start: int, count: int) -> CompareRows:
    """Rows are drawn once, and as many at a time as fit in a slice."""
    from .._render.comparison.rows import compare_row

    found, wanted = _comparison(state, pair), search.strip().lower()
    rows = [row for row in found.result.rows if wanted in row.name.lower()]
    page = rows[start : start + min(count, _MOST_ROWS)]
    deadline = time.perf_counter() + SLICE_SECONDS
    for done, row in enumerate(page):
        if row.key not in found.drawn:
            found.drawn[row.key] = compare_row(row, _BARS)
            if time.perf_counter() > deadline:
                raise Pending("Drawing", done / len(page))
    return {"start": start, "total": len(rows), "rows": [found.drawn[row.key] for row in page]}


@handles("compareDetail")
def compare_detail(
    state: ViewState, pair: Pair, column: str, aspect: int | None, turn: int
) -> CompareDetail:
    """Each `turn` gives another pair of records."""
    from .._render.comparison.detail import aspect_detail, example_lines, example_places

    found = _comparison(state, pair)
    result = found.result
    if not (row := next((row for row in result.rows if row.key == key_of(column)), None)):
        raise IndexError("Neither side has this feature.")
    chosen, detail = aspect_detail(row, aspect)
    places = example_places(chosen, turn)

    def example(at: int) -> ExampleRecord | None:
        if (place := places[at]) is None:
            return None
        side = found.sides[at]
        address = side.subset.outer(unpack(int(result.sides[at].addresses[place])))
        is_other = side.state is not state
        return {"label": side.state.label(address), "address": address, "isOther": is_other}

    return {
        **detail,
        "name": row.name,
        "records": (example(0), example(1)),
        "lines": example_lines(result, row, places),
    }
