"""Requests of the Pipeline tab."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from .._analysis.row_lists import packed
from .._base.errors import TFRecordError
from .._base.job import run_for
from .._base.phrases import counted, sentences, when
from .._faults.finding import Finding, Severity
from .._protocol.pipeline import (
    Flow,
    FlowFinding,
    PipelinePaint,
    ShownRecord,
    StageDetail,
    TypeOffer,
)
from .._records.records import Address, unpack
from .._render.cards import column_id
from .dispatch import answer, handles, wait_for
from .findings import finding_cards
from .progressive import coverage_of, fill
from .queries import finding_id
from .state import ViewState

if TYPE_CHECKING:
    from .._faults.catalogue.pipelines import PipelineFault
    from .._render.pipeline.detail import StagePanel
    from .._trace.replay import Replay
    from .._trace.tracer import Tracer

_FIRST_PAINT_SECONDS = 0.5
_FEW_RECORDS = 1000


def _tracer(state: ViewState) -> "Tracer":
    if not state.trace:
        raise TFRecordError("This view has no pipeline. Give one to TFRView.")
    return state.trace.tracer(state.analysis, state.budget)


def _faults(tracer: "Tracer") -> "list[tuple[Finding, PipelineFault]]":
    from .._faults.catalogue.pipelines import PipelineFault

    found = [(f, f.fault) for f in tracer.findings if isinstance(f.fault, PipelineFault)]
    return sorted(found, key=lambda pair: (pair[0].severity.rank, pair[1].stage))


@handles("flow")
def flow(state: ViewState) -> Flow:
    """Gives the trace one slice of time, and says what it has found so far."""
    tracer = _tracer(state)
    fill(state, tracer, has_begun=True)
    return _flow(state, tracer)


def _flow(state: ViewState, tracer: "Tracer") -> Flow:
    from .._render.pipeline.flow import flow_stages
    from .._trace.stages import StageKind

    stages, faults = tracer.context.stages, _faults(tracer)
    serious = [fault.stage for found, fault in faults if found.severity != Severity.NOTE]
    mapping = [at for at, stage in enumerate(stages) if stage.kind is StageKind.MAP]
    records = counted(tracer.records_read, "record")
    text = f"traced {when(tracer.is_limited, 'the first ')}{records}"
    is_complete = tracer.done and not tracer.is_limited
    return {
        "stages": flow_stages(tracer),
        "findings": [_finding(state, *pair) for pair in faults],
        "isDone": tracer.done,
        "opensAt": [*serious, *reversed(mapping), 0][0],
        "offers": _offers(state, tracer) if tracer.done else [],
        "unchecked": list(tracer.coverage.unchecked),
        "coverage": coverage_of(state, tracer, text, is_complete=is_complete),
    }


def _finding(state: ViewState, finding: Finding, fault: "PipelineFault") -> FlowFinding:
    """The card leaves out what the tab draws: the place, the difference and the corrected line."""
    from .._faults.catalogue.pipelines import Outcome

    cause, further = fault.cause, fault.consequence
    detail = sentences(cause.detail, f"So {further.title}." if further else None)
    brief = replace(finding, detail=detail, advice=cause.advice, snippet=cause.snippet, line=None)
    if fault.corrections:
        advice = cause.advice[:-1] + "." if cause.advice.endswith(":") else cause.advice
        brief = replace(brief, advice=advice, snippet="")
    return {
        "card": finding_cards(state, [brief])[0],
        "stage": fault.stage,
        "raises": fault.outcome is not Outcome.SILENT,
        "error": fault.error,
    }


def _offers(state: ViewState, tracer: "Tracer") -> list[TypeOffer]:
    from .._trace.known_types import known_types

    return [
        {"column": column_id(key), "name": key.name, "readAs": text}
        for key, text in known_types(tracer)
        if not state.schema.choice_for(key.name)
    ]


@handles("stage")
def stage_detail(
    state: ViewState, stage: int, finding: str, record: Address | None, other: Address | None
) -> StageDetail:
    """By default, `record` is the first at fault in the finding, and `other` one that is not."""
    from .._render.pipeline.detail import StagePanel

    tracer = _tracer(state)
    context = tracer.context
    if context.stages[0].function:  # PyTorch's items are matched with records by their count.
        wait_for(state.records, "Counting records")
    fault = next((fault for f, fault in _faults(tracer) if finding_id(state, f) == finding), None)
    addresses = _addresses(state, tracer, fault, record, other)
    for address in addresses:
        wait_for(state.records.reaching(unpack(address).part), "Counting records")
    position = min(max(0, stage), len(context.stages))
    panel = StagePanel(context, position, list(map(context.replay, addresses)), fault)
    return {
        "records": [_shown(state, panel, replay) for replay in panel.replays],
        "sourceStage": context.stages.index(panel.source_stage) if panel.source_stage else None,
        "blocks": panel.blocks(),
        "outputStage": context.stages.index(panel.output_stage),
        "outputs": panel.outputs(),
        "notes": panel.notes(),
        "pictures": panel.pictures() if addresses else [],
        "glimpses": panel.glimpses() if addresses else [],
    }


def _addresses(
    state: ViewState,
    tracer: "Tracer",
    fault: "PipelineFault | None",
    record: Address | None,
    other: Address | None,
) -> list[int]:
    """Packed, with the record in question last. There is none if the files hold no record."""
    if not state.analysis.reaches(0):
        return []
    samples = [each.address for each in tracer.context.samples]
    subject, usual = [*samples, packed(state.records.address(0))][0], None
    if fault and len(fault.addresses):
        sound = (address for address in samples if address not in fault.addresses)
        subject, usual = int(fault.addresses[0]), fault.usual_address
        usual = next(sound, None) if usual is None else usual
    usual = packed(other) if other else usual
    return [*([] if usual is None else [int(usual)]), packed(record) if record else subject]


def _shown(state: ViewState, panel: "StagePanel", replay: "Replay") -> ShownRecord:
    address = unpack(replay.address)
    at_fault = np.unique(panel.fault.addresses) if panel.fault else np.empty(0, np.int64)
    if len(at_fault) > 1 and replay.address in at_fault:
        place = int(at_fault.searchsorted(replay.address))
        neighbours: list[Address | None] = [
            unpack(int(at_fault[at])) if 0 <= at < len(at_fault) else None
            for at in (place - 1, place + 1)
        ]
    else:
        number = panel.context.number(replay.address)
        neighbours = [
            state.records.address(at) if at >= 0 and state.analysis.reaches(at) else None
            for at in (number - 1, number + 1)
        ]
    return {
        "address": address,
        "label": state.label(address),
        "fate": panel.fate(replay),
        "previous": neighbours[0],
        "next": neighbours[1],
    }


def pipeline_paint(state: ViewState, selected: Address | None) -> PipelinePaint:
    """Of a long trace, the declared shapes and one record's lines. A short one may be finished."""

    def first_flow() -> Flow:
        if state.records.estimate() <= _FEW_RECORDS:
            run_for(_tracer(state), _FIRST_PAINT_SECONDS)
        return _flow(state, _tracer(state))

    shown = answer(first_flow).get("result")
    if not shown:
        return {"flow": None, "detail": None}
    finding = shown["findings"][0]["card"]["id"] if shown["findings"] else ""
    record = None if finding else selected
    detail = answer(lambda: stage_detail(state, shown["opensAt"], finding, record, None))
    return {"flow": shown, "detail": detail.get("result")}
