"""From a query of the front end to the records that it names."""

import numpy as np

from .._analysis.row_lists import RowList, Subset, natural_sort
from .._base.errors import TFRecordError
from .._base.job import Until
from .._faults.catalogue.pipelines import PipelineFault
from .._faults.finding import Finding
from .._protocol.table import ListState, Query
from .._protocol.view import Scope
from .._protos.parsed import Key
from .._records.records import unpack
from .._render.cards import key_of
from .dispatch import filter_failure, wait_for
from .state import ViewState


def scopes(state: ViewState) -> list[tuple[Scope, list[int]]]:
    """The splits and the files that a query can name, each with the places of its files."""
    shards = state.records.shards
    files = [part for part, shard in enumerate(shards) if not shard.refusal]
    if len(files) < 2 or state.records.is_selection:
        return []
    splits = state.analysis.splits.files.items()
    return [
        *((Scope(id=f"split:{name}", name=name, isSplit=True), parts) for name, parts in splits),
        *((Scope(id=f"file:{at}", name=shards[at].name, isSplit=False), [at]) for at in files),
    ]


def find_scope(state: ViewState, scope_id: str) -> tuple[Scope, list[int]]:
    for scope, parts in scopes(state):
        if scope["id"] == scope_id:
            return scope, parts
    raise TFRecordError("That file or split is gone.")


def finding_id(state: ViewState, finding: Finding) -> str:
    """Stays the same while the scan adds records to the finding."""
    is_answer = finding in _answered(state)
    fault, first = finding.fault, finding.addresses[:1].tolist()
    place = (fault.stage, fault.line) if isinstance(fault, PipelineFault) else finding.file
    return repr((is_answer, str(finding.code), finding.feature, place, first))


def _answered(state: ViewState) -> list[Finding]:
    return state.debug_request.findings if state.debug_request else []


def known_key(state: ViewState, column: str) -> Key:
    if not state.schema.knows(key := key_of(column)):
        raise TFRecordError(f"There is no feature {key.name!r}.")
    return key


def subset_for(state: ViewState, query: Query) -> Subset:
    """The records of the query's scope, finding or marks. Its filter and sort are not applied."""
    scope, finding = query["scope"], query.get("finding")
    marks = query.get("marked")

    def make() -> Subset:
        if marks is not None:
            numbers = np.array(state.marked, np.int64)
            return Subset(state.analysis, records=state.records.addresses(numbers))
        if finding:
            return _at_fault(state, finding["id"])
        return Subset(state.analysis, parts=find_scope(state, scope)[1] if scope else None)

    version = state.data_version if finding or marks is not None else None
    return state.subsets.get_or_make(repr((scope, finding, marks, version)), make)


def _at_fault(state: ViewState, wanted: str) -> Subset:
    traced = state.trace.findings if state.trace else []
    for finding in [*traced, *_answered(state), *state.diagnosis.latest]:
        if finding_id(state, finding) == wanted and len(finding.addresses):
            break
    else:
        raise TFRecordError("That finding no longer stands.")
    addresses, records = np.unique(finding.addresses), state.records
    last = unpack(int(addresses[-1]))
    wait_for(Until(records, lambda: records.number(last) is not None), "Counting records")
    return Subset(state.analysis, records=addresses)


def query_key(query: Query) -> str:
    members = query["scope"], query.get("finding"), query.get("marked")
    return repr((members, query["filter"], query["sort"]))


def rows_for(state: ViewState, query: Query) -> RowList:
    def make() -> RowList:
        order = None
        if sort := query["sort"]:
            key = known_key(state, sort["column"])
            order = key, natural_sort(state.schema, state.statistics, key), sort["descending"]
        rows = RowList(subset_for(state, query), query["filter"], order)
        state.is_paused &= rows.is_plain  # A new filter or sort is meant to run.
        return rows

    return state.row_lists.get_or_make((query_key(query), state.schema.type_changes), make)


def list_state(rows: RowList) -> ListState:
    """Raises FilterError once the filter has run to its end without meeting one of its names."""
    unknown = None if rows.matches is None else rows.matches.unknown_name()
    if unknown and rows.job.done:
        raise unknown
    hint = filter_failure(unknown) if unknown else None
    if hint:
        hint["text"] += " The records not yet read may have it."
    return {
        "total": rows.total,
        "isExact": rows.job.done,
        "doing": "" if rows.job.done or rows.is_plain else rows.label,
        "progress": 1 if rows.job.done else rows.job.progress,
        "hint": hint,
    }
