"""The stages that raise an error: for which records, at which line, and why."""

import inspect
import os
from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from ..._base.arrays import Array
from ..._base.job import TaskSteps
from ..._faults.catalogue.codes import Code
from ..._faults.catalogue.pipeline_errors import ArgumentsDiffer, NamesNotRead
from ..._faults.catalogue.pipelines import (
    Difference,
    FileNotFound,
    NothingComesOut,
    Outcome,
    PipelineFault,
    StageFails,
)
from ..._faults.catalogue.reader_shapes import BatchedShape
from ..._faults.catalogue.readers import ReaderFault
from ..._faults.finding import Finding, Severity
from ..._records.records import pack
from ..._stats.groups import union
from ..lines.expressions import Expression
from ..replay import Replay, StageReplay
from ..stages import Stage, StageKind
from ..statistics import evenly
from .batching import grouping_cause, stacking_faults
from .context import Cause, TraceContext, error_summary
from .failing_line import FailingCall, cause_of

_RECORDS_TRIED = 12
"""If so many of a stage's failing records fail at one line, the rest are taken to do so too."""
_MOST_TOLD_APART = 2000
NO_CAUSE = (Code.UNKNOWN_ERROR, Code.NOT_THESE_FILES)


def failures(context: TraceContext, is_limited: bool) -> TaskSteps[list[PipelineFault]]:
    found: list[PipelineFault] = []
    has_ended_early = is_limited or _is_cut_short(context)
    for stage in context.stages:
        if stage.build_error:
            found += yield from _build_failure(context, stage)
        elif stage.is_left_out:
            cause = Cause(NamesNotRead(snippet="dataset = tf.data.TFRecordDataset(files)"))
            return [context.located(cause, Outcome.RAISES, stage, None)]
        elif stage.kind is StageKind.READ:
            found += [] if has_ended_early else (yield from _read_failures(context, stage))
        elif stage.kind is StageKind.STACK and (faults := stacking_faults(context, stage, found)):
            found += faults
        elif stage.is_run and not stage.changes_nothing:
            found += yield from _record_failures(context, stage, found)
    for fault in found:
        later = context.stages[fault.stage :]
        if fault.outcome is Outcome.RAISES and any(
            s.kind is StageKind.IGNORE_ERRORS for s in later
        ):
            fault.outcome = Outcome.IGNORED
    return found or ([] if is_limited else _nothing_comes_out(context))


def missing_files(context: TraceContext, paths: list[str]) -> list[PipelineFault]:
    """`paths` are those that the pipeline names and that are no record file."""
    faults = (
        FileNotFound(path, os.path.isdir(path) or "*" in path or "?" in path) for path in paths
    )
    stage = context.stages[0]
    return [context.located(Cause(fault), Outcome.RAISES, stage, None) for fault in faults][:3]


def _is_cut_short(context: TraceContext) -> bool:
    """Whether a stage such as `take` may have ended the pass before the files did."""
    seen = context.statistics
    counts = [(s, s.operation.arguments.get("count")) for s in seen if s.name == "take"]
    is_full = any(seen[stage].elements == count for stage, count in counts)
    return is_full or any(stage.name in ("take_while", "zip") for stage in seen)


def _read_failures(context: TraceContext, stage: Stage) -> TaskSteps[list[PipelineFault]]:
    """TensorFlow leaves a file at its first damage, and so loses the rest of it."""
    seen, by_error = context.statistics[stage].records, defaultdict(list)
    for at, shard in enumerate(context.records.shards if not context.records.is_selection else ()):
        is_own = stage.parts is None or at in stage.parts
        if is_own and ((count := seen.count_in(at)) < (shard.total or 0) or shard.damage):
            if error := context.pipeline.read_error(context.records, at, count):
                lost = pack(at, np.arange(count, shard.total or 0))
                by_error[type(error), count == 0].append((error, lost))
            yield None
    found = []
    for files in by_error.values():
        error, lost = files[0][0], union(addresses for _, addresses in files)
        cause = Cause((yield from _explained(context, error, None)))
        more = {"addresses": lost, "entered": context.records.numbered}
        found.append(
            context.located(cause, Outcome.RAISES, stage, None, error=error_summary(error), **more)
        )
    return found


def _build_failure(context: TraceContext, stage: Stage) -> TaskSteps[list[PipelineFault]]:
    assert stage.build_error
    replay = next((each for each in context.samples if stage in each.stages), None)
    step = replay.stages[stage] if replay else StageReplay(stage, error=stage.build_error)
    cause = yield from _cause(context, replay, step, None)
    fault = context.located(cause, Outcome.CANNOT_BE_BUILT, stage, step.failure)
    fault.error = error_summary(stage.build_error)
    return [fault]


def _record_failures(
    context: TraceContext, stage: Stage, earlier: list[PipelineFault]
) -> TaskSteps[list[PipelineFault]]:
    seen, before = context.statistics[stage], context.statistics[stage.inputs[0]]
    untrue = union(output.undeclared.addresses for output in seen.outputs.values())
    failed = union([seen.unfinished, untrue if stage.function else untrue[:0]])
    failed = np.setdiff1d(failed, union(fault.addresses for fault in earlier))
    if len(failed) and stage.is_batched and not len(untrue):
        alone = (yield from context.run(failed, ()))[stage].unfinished
        failed = alone if len(alone) else failed
    found, candidates = [], before.records.spread(_RECORDS_TRIED)
    passing = [at for at in seen.records.spread(1) + candidates if at not in failed[:100_000]]
    passing = seen.records.among(np.array(passing, np.int64)).tolist()
    for addresses in (yield from _by_line(context, stage, failed)):
        replay, usual = context.replay(int(addresses[0])), passing[0] if passing else None
        step, sound = _failing_step(replay, stage), usual is not None and context.replay(usual)
        cause = yield from _cause(context, replay, step, sound or None)
        fault = context.located(
            cause, Outcome.RAISES, stage, step.failure, addresses=addresses, usual_address=usual
        )
        fault.error = error_summary(step.error) if step.error else ""
        fault.entered = len(before.records)
        fault.difference = difference(context, replay, sound or None, fault.feature)
        found.append(fault)
    return found


def _by_line(context: TraceContext, stage: Stage, failed: Array) -> TaskSteps[list[Array]]:
    """The failing records, apart for each line that they fail at, the most first."""
    lines: dict[int, int | None] = {}
    for addresses in (evenly(failed, _RECORDS_TRIED), failed[:_MOST_TOLD_APART].tolist()):
        for address in (address for address in addresses if address not in lines):
            failure = _failing_step(context.replay(address), stage).failure
            lines[address] = failure.line if failure else None
            yield None
        if len(set(lines.values())) <= 1:
            return [failed] if len(failed) else []
    each = np.array([lines.get(address, -1) or 0 for address in failed.tolist()])
    return sorted((failed[each == line] for line in np.unique(each)), key=len, reverse=True)


def _failing_step(replay: Replay, stage: Stage) -> StageReplay:
    return (
        replay.python_errors.get(stage)
        or replay.failed
        or replay.stages.get(stage)
        or StageReplay(stage)
    )


def _cause(
    context: TraceContext, replay: Replay | None, step: StageReplay, passing: Replay | None
) -> TaskSteps[Cause]:
    stage, call, error = step.stage, step.failure, step.error
    if not error:
        sizes = [each.batch_size for each in stage.upstream() if each.batch_size]
        entered = len(context.statistics[stage.inputs[0]].records)
        if not sizes or not (last := entered % sizes[-1]):
            return Cause(StageFails("an error at random"))
        batching = f".batch({sizes[-1]}, drop_remainder=True)"
        return Cause(BatchedShape(last, sizes[-1], snippet=batching))
    cause = None
    if replay and call:
        cause = cause_of(FailingCall(context, replay, step, call, passing))
    elif replay:
        cause = grouping_cause(context, replay, stage) or _arguments_differ(stage)
    if cause:
        return cause
    if (spec := _spec_of(stage, call)) is not None:
        found = yield from context.questions.check(spec)
        errors = [each for each in found if each.severity == Severity.ERROR]
        own = [each for each in errors if replay and replay.address in each.addresses]
        if errors:
            return Cause((own or errors)[0])
    if error is stage.build_error and stage.function:
        return Cause(StageFails(type(error).__name__, is_graph_only=bool(step.runs)))
    return Cause((yield from _explained(context, error, call.feature if call else None)))


def _arguments_differ(stage: Stage) -> Cause | None:
    if not stage.build_error or not stage.function:
        return None
    firsts = {path[:1] for path in stage.inputs[0].declared}
    count = len(firsts) if all(first and isinstance(first[0], int) for first in firsts) else 1
    try:
        (signature := inspect.signature(stage.function)).bind(*range(count))
    except TypeError:
        return Cause(ArgumentsDiffer(f"({', '.join(signature.parameters)})", count))
    return None


def _spec_of(stage: Stage, call: Expression | None) -> object:
    """The parse spec or description that the failing code holds records against."""
    if not call or not call.is_parser:
        return getattr(stage.function, "keywords", {}).get("features")
    if "sequence" not in call.operation:
        return next((each.value for each in call.operands if isinstance(each.value, Mapping)), None)
    parts = call.argument(1, "context_features"), call.argument(2, "sequence_features")
    return tuple(part and part.value for part in parts)


def _explained(
    context: TraceContext, error: Exception, feature: str | None
) -> TaskSteps[Finding | StageFails]:
    found = yield from context.questions.explain(error)
    causes = [each for each in found if each.code not in NO_CAUSE]
    own = [each for each in causes if feature in (None, each.feature, *each.also)]
    if own and isinstance(own[0].fault, ReaderFault):  # Without explain's pointer to a trace.
        return own[0].fault.finding()
    return own[0] if own else StageFails(type(error).__name__)


def difference(
    context: TraceContext, failing: Replay, passing: Replay | None, feature: str | None
) -> Difference | None:
    """The first variable of the feature whose dtype or shape is not the same in both."""
    if not passing:
        return None
    made = [
        {
            (getattr(run, "node", step.stage), each.name): each
            for step in replay.stages.values()
            for run, variables in [*((r, r.made) for r in step.runs), (None, step.outputs.values())]
            for each in variables
            if feature is None or feature in each.features
        }
        for replay in (failing, passing)
    ]
    for place, odd in made[0].items():
        if (usual := made[1].get(place)) and usual.tensor.spec != odd.tensor.spec:
            numbers = context.number(failing.address), context.number(passing.address)
            return Difference(odd.name, odd.tensor.spec, usual.tensor.spec, *numbers)
    return None


def _nothing_comes_out(context: TraceContext) -> list[PipelineFault]:
    for stage, seen in context.statistics.items():
        is_dry = stage not in context.furthest.upstream() or not context.records.numbered
        if not seen.elements and is_dry and (stage.inputs or not context.records.numbered):
            entered = sum(len(context.statistics[each].records) for each in stage.inputs)
            cause = Cause(NothingComesOut(entered, stage.batch_size))
            return [context.located(cause, Outcome.SILENT, stage, None)]
    return []
