"""Requests of the Problems tab, and the marks on the table's cells."""

from itertools import product

import numpy as np

from .._analysis.row_lists import packed
from .._base.phrases import printable
from .._faults.finding import Finding, Severity
from .._protocol.findings import Answer, Diagnosis, FindingCard, Marks, PairSide, RecordPair
from .._protocol.record import Place
from .._protos.parsed import Key
from .._records.records import Address, unpack
from .._render.cards import column_id, key_of
from .._render.cells import cell
from .._scan.scan import each_record
from .debug_request import DebugRequest
from .dispatch import SLICE_SECONDS, Pending, advance, handles, wait_for
from .queries import finding_id
from .read_as import other_types
from .state import ViewState

_MOST_LISTED = 300
_PAIR_SIDE = 160


def _columns(state: ViewState, finding: Finding) -> list[str]:
    names = [] if finding.feature is None else [finding.feature, *finding.also]
    keys = [Key(name, not state.schema.knows(Key(name))) for name in names]
    return [column_id(key) for key in keys if state.schema.knows(key)]


def _place(state: ViewState, finding: Finding) -> Place | None:
    if finding.offset is None:
        return None
    paths = [shard.source.path for shard in state.records.shards]
    if finding.file is None or finding.file not in paths:
        return None
    return {"part": paths.index(finding.file), "offset": finding.offset}


def _repair(state: ViewState, finding: Finding) -> str:
    """`repair` acts on the diagnosis, and knows nothing of a pasted error or a pipeline."""
    if finding not in state.diagnosis.latest:
        return ""
    from .._output.repair.remedies import repair_line

    return repair_line(finding, "view.dataset") or ""


def finding_cards(state: ViewState, findings: list[Finding]) -> list[FindingCard]:
    return [_card(state, finding) for finding in findings[:_MOST_LISTED]]


def _card(state: ViewState, finding: Finding) -> FindingCard:
    columns, pair = _columns(state, finding), None
    if columns and finding.usual_address is not None and len(finding.addresses):
        pair = unpack(int(finding.usual_address)), unpack(int(finding.addresses[0]))
    return {
        "id": finding_id(state, finding),
        "severity": finding.severity,
        "title": printable(finding.title),
        "detail": finding.detail,
        "fix": finding.advice,
        "snippet": finding.snippet,
        "repair": _repair(state, finding),
        "bars": [
            {"label": bar.label, "amount": bar.amount, "text": bar.text, "tone": bar.tone}
            for bar in finding.bars
        ],
        "columns": columns,
        "records": len(finding.addresses),
        "line": finding.line,
        "place": _place(state, finding),
        "pair": pair,
    }


@handles("diagnosis")
def diagnosis(state: ViewState) -> Diagnosis:
    job = state.diagnosis
    if state.scan.complete:
        advance(job)
    findings = job.verdict().findings
    return {
        "findings": finding_cards(state, findings),
        "count": len(findings),
        "covers": state.scan.count,
        "isFinal": job.is_final,
        "isWorking": state.scan.complete and not job.is_final,
    }


@handles("answer")
def answer_request(state: ViewState, text: str | None = None) -> Answer:
    """`text` is a new error or spec, or "" for none. Without it, the present one is answered."""
    profile, request = state.diagnosis.profile, state.debug_request
    if text is not None and not (text and request and request.text == text):
        state.debug_request = request = None
        if text.strip():
            request = DebugRequest(text)
            request.answer(state.analysis, profile)  # Refuses a text that is too long.
            state.debug_request = request
    if not request:
        return {"kind": None, "text": "", "findings": [], "covers": 0, "unchecked": []}
    if not (profile.is_whole or state.scan.done or state.is_paused):
        profile.pace(SLICE_SECONDS)
        if not state.scan.done:
            raise Pending("Scanning", state.scan.progress)
    wait_for(task := request.answer(state.analysis, state.diagnosis.profile), "Listing records")
    return {
        "kind": "error" if request.spec is None else "spec",
        "text": request.text,
        "findings": finding_cards(state, task.result.findings),
        "covers": state.statistics.records,
        "unchecked": list(task.result.coverage.unchecked),
    }


@handles("marks")
def marks(state: ViewState, addresses: list[Address]) -> Marks:
    """What is wrong in these records."""
    schema, request = state.schema, state.debug_request
    found: dict[tuple[Address, str], tuple[Severity, str]] = {}
    if request and request.spec is not None:
        from .._debug.spec import failing_keys

        for address, stored in zip(addresses, each_record(state.records, addresses), strict=True):
            for key, why in failing_keys(request.spec, schema.parse_to_show(stored)).items():
                if schema.knows(key):
                    found.setdefault((address, column_id(key)), (Severity.ERROR, why))
                else:
                    found.setdefault((address, ""), (Severity.ERROR, f"{key.name}: {why}"))
    rows = np.array(list(map(packed, addresses)), np.int64)
    for finding in state.diagnosis.latest[:_MOST_LISTED]:
        if finding.severity != Severity.NOTE and len(finding.addresses):
            at_fault = np.flatnonzero(np.isin(rows, finding.addresses))
            mark = finding.severity, printable(finding.title)
            for at, column in product(at_fault, _columns(state, finding) or [""]):
                found.setdefault((addresses[at], column), mark)
    return {"marks": [(*where, *mark) for where, mark in found.items()]}


@handles("pair")
def usual_and_odd(state: ViewState, column: str, addresses: list[Address]) -> RecordPair:
    """One feature of each record. A value that does not fit is drawn in a type that does."""
    sides: list[PairSide] = []
    for address in addresses:
        drawn = cell(state.schema, key_of(column), state.record(address)[1], _PAIR_SIDE)
        read_as = ""
        if drawn["type"] == "error":
            for other in other_types(state, address, column)["alternatives"][:1]:
                drawn, read_as = other["cell"], other["text"]
        sides.append({"label": state.label(address), "cell": drawn, "readAs": read_as})
    return {"sides": sides}
