"""The job that traces one pipeline: a first record, a pass over all, and then the detectors."""

import copy
from importlib import import_module

from .._base import job
from .._base.arrays import Array
from .._base.job import Task, TaskSteps
from .._base.phrases import counted
from .._faults.catalogue.pipelines import ErrorElsewhere, Outcome, PipelineFault, StageFails
from .._faults.finding import Coverage, Finding
from .._records.records import RecordSet
from .._schema.schema import Schema
from .capture import Subject
from .causes.context import Cause, DataQuestions, TraceContext, error_summary
from .causes.failures import NO_CAUSE, failures, missing_files
from .causes.keras_fit import keras_faults
from .causes.pixels import suspicions
from .causes.torch_model import torch_faults
from .causes.values import one_hot_watches, value_faults
from .frameworks.keras_model import KerasModel
from .lines.post_mortem import failing_expressions
from .stages import Run, RunPlan, Stage, StageKind
from .statistics import StageStatistics, Watch
from .tensors import is_tensor

_RECORDS_SAMPLED = 6


class Tracer(Task[None]):
    """`context.statistics` fills in while it runs. `findings` are there once it is done."""

    def __init__(
        self,
        subject: Subject,
        records: RecordSet,
        schema: Schema,
        questions: DataQuestions,
        limit: int | None,
        unopened: list[str],
    ) -> None:
        """`unopened` are the paths that the pipeline names, and that are no file."""
        super().__init__(self._tracing(), "Tracing")
        self.subject = subject
        self.context = TraceContext(subject.pipeline, records, schema, questions, self._pass)
        self.findings: list[Finding] = []
        self.coverage = Coverage()
        self.is_limited = self.has_reproduced_error = False
        self._limit, self._unopened = limit, unopened
        self._last: int | None = None
        self._run: Run | None = None
        self._unchecked: list[str] = []

    @property
    def records_read(self) -> int:
        seen = self.context.statistics
        return max([0, *(len(seen[s].records) for s in seen if s.kind is not StageKind.OPAQUE)])

    def stop(self) -> None:
        """Ends the framework's threads, if a pass is under way."""
        if self._run:
            self._run.stop()

    def _tracing(self) -> TaskSteps[None]:
        context, records, limit = self.context, self.context.records, self._limit
        needs_total = limit is None or context.stages[0].function is not None
        yield job.Stage("Counting", records if needs_total else records.numbering((limit or 0) + 1))
        if limit is not None and limit < records.numbered:
            self.is_limited, self._last = True, context.address(limit - 1) if limit else -1
        first = context.replay(context.address(0)) if records.numbered and limit != 0 else None
        watches = tuple(one_hot_watches(context, first)) if first else ()
        yield from self._pass(None, watches, is_first=True)
        context.profile = yield from context.questions.statistics()
        for address in context.statistics[context.furthest].records.spread(_RECORDS_SAMPLED):
            context.samples.append(context.replay(address))
            yield None
        faults = missing_files(context, self._unopened)
        faults += yield from failures(context, self.is_limited)
        faults += yield from self._model_faults(faults)
        faults += yield from self._silent_faults(faults)
        raising = (Outcome.RAISES, Outcome.CANNOT_BE_BUILT)
        self.has_reproduced_error = any(fault.outcome in raising for fault in faults)
        if not self.has_reproduced_error:
            faults += yield from self._traced_error()
        self._place_at_error(faults)
        self.findings = sorted((each.finding() for each in faults), key=lambda f: f.severity.rank)
        self.coverage = self._coverage()

    def _pass(
        self, only: Array | None, watches: tuple[Watch, ...], *, is_first: bool = False
    ) -> TaskSteps[dict[Stage, StageStatistics]]:
        plan = RunPlan(self.context.records, self._last, watches, only)
        self._run = run = self.context.pipeline.run(plan)
        if is_first:
            self.context.statistics = run.statistics
        yield job.Stage("Tracing" if is_first else "Listing records", run)
        return run.statistics

    def _model_faults(self, earlier: list[PipelineFault]) -> TaskSteps[list[PipelineFault]]:
        context, model, error = self.context, self.subject.model, self.subject.error
        if isinstance(model, KerasModel):
            if (faults := (yield from keras_faults(context, model))) is None:
                self._unchecked.append("the model")
            # A model cannot fit batches that cannot even be made.
            return [] if any(each.outcome is Outcome.RAISES for each in earlier) else faults or []
        if model is not None and not error:
            error = self._forward_error(model)
        if not error or any(each.outcome is not Outcome.SILENT for each in earlier):
            return []
        faults = yield from torch_faults(context, error)
        if not faults and error is not self.subject.error:
            cause = Cause(StageFails(type(error).__name__))
            return [context.located(cause, Outcome.RAISES, None, None, error=error_summary(error))]
        return faults

    def _forward_error(self, model: object) -> Exception | None:
        """What a copy of a PyTorch module raises on a batch's first tensor."""
        elements = [each.element for each in self.context.samples if each.element is not None]
        inputs = elements[0][0] if elements and isinstance(elements[0], tuple | list) else None
        if elements and is_tensor(elements[0]):
            inputs = elements[0]
        if not is_tensor(inputs):
            self._unchecked.append("the model, since it is not known which output it takes")
            return None
        try:
            with import_module("torch").no_grad():
                copy.deepcopy(model).cpu().eval()(inputs)  # type: ignore[attr-defined]
        except Exception as error:
            return error
        return None

    def _silent_faults(self, earlier: list[PipelineFault]) -> TaskSteps[list[PipelineFault]]:
        context, model = self.context, self.subject.model
        rescales = isinstance(model, KerasModel) and model.rescales
        faults = [
            context.located(cause, Outcome.SILENT, replay.stage_of(at), at)
            for replay, (at, cause) in suspicions(context, rescales)
        ]
        misread = {fault.feature for fault in faults}
        faults += [
            each for each in (yield from value_faults(context)) if each.feature not in misread
        ]
        known = {(fault.feature, fault.cause.code) for fault in earlier}
        return [fault for fault in faults if (fault.feature, fault.cause.code) not in known]

    def _traced_error(self) -> TaskSteps[list[PipelineFault]]:
        """The user's error, if no record and no model brought it about again."""
        if not (error := self.subject.error):
            return []
        context = self.context
        causes = [
            f for f in (yield from context.questions.explain(error)) if f.code not in NO_CAUSE
        ]
        is_whole = not self.is_limited and context.pipeline.last.is_run
        delivered = len(context.statistics[context.furthest].records)
        # Every record came through, so the data can be blamed only for what the line does with it.
        cause = Cause(causes[0] if causes else ErrorElsewhere(delivered))
        fault = context.located(cause, Outcome.RAISES, None, None, error=error_summary(error))
        fault.label = "the code" if is_whole else "a part that was not traced"
        if causes:
            fault.addresses, fault.entered = causes[0].addresses, delivered
        return [fault]

    def _place_at_error(self, faults: list[PipelineFault]) -> None:
        """A fault with no line of its own takes that of the traced error, if that is its place."""
        calls = failing_expressions(self.subject.error) if self.subject.error else []
        for fault in faults:
            is_model = fault.stage == len(self.context.stages) and fault.outcome is Outcome.RAISES
            if (
                calls
                and fault.line is None
                and (is_model or fault.outcome is Outcome.CANNOT_BE_BUILT)
            ):
                fault.line = calls[-1].line
                fault.source = calls[-1].run.source.excerpt(fault.line)

    def _coverage(self) -> Coverage:
        stages = self.context.stages
        run = [stage for stage in stages if stage.is_run]
        checked = [f"{counted(self.records_read, 'record')} through {counted(len(run), 'stage')}"]
        if samples := len(self.context.samples):
            checked.append(f"the lines and the pictures of {counted(samples, 'record')}")
        if self.subject.model is not None and not self._unchecked:
            checked.append("the model")
        opaque = [f"{s.label} and all after it" for s in stages if s.kind is StageKind.OPAQUE]
        rest = ["the records past the limit"] if self.is_limited else []
        return Coverage(tuple(checked), (*opaque[:1], *rest, *self._unchecked))
