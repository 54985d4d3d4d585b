"""Starts traces, and answers their questions about the stored records."""

import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._base.job import Stage, Task, TaskSteps
from .._debug.explain import error_text
from .._debug.spec import read_spec
from .._faults.finding import Finding
from .._stats.finder import RecordQuery, RecordSearch
from .._stats.statistics import Statistics
from .._trace import capture
from .._trace.tracer import Tracer
from .analysis import Analysis
from .profiling import ProfileJob

T = TypeVar("T")


def new_tracer(
    analysis: Analysis, subject: capture.Subject, limit: int | None, unopened: Iterable[str] = ()
) -> Tracer:
    """`analysis` is that of the files which the subject reads."""
    if limit is not None and operator.index(limit) < 0:
        raise ValueError(f"limit must be 0 or more, not {limit}.")
    analysis.records.require_unchanged()
    subject.pipeline.bind(analysis.records)
    questions = _Questions(analysis, limit)
    return Tracer(subject, analysis.records, analysis.schema, questions, limit, list(unopened))


def function_tracer(
    analysis: Analysis, function: Callable[[Any], Any], batch: int | None, limit: int | None
) -> Tracer:
    if not callable(function) or isinstance(function, type):
        raise TypeError(
            f"ds.trace takes a function of one serialized record, not a {type(function).__name__}. "
            "For a pipeline or an error, call tfrwidget.trace."
        )
    if batch is not None and operator.index(batch) < 1:
        raise ValueError(f"batch must be 1 or more, not {batch}.")
    records = analysis.records
    first = records.fetch(records.address(0)).payload if analysis.reaches(0) else None
    pipeline = capture.of_function(function, batch, first)
    return new_tracer(analysis, capture.Subject(pipeline, None), limit)


class _Questions:
    """Each answer covers the records that the trace does."""

    def __init__(self, analysis: Analysis, limit: int | None) -> None:
        self._analysis, self._limit = analysis, limit
        self._profile: ProfileJob | None = None

    def statistics(self) -> TaskSteps[Statistics]:
        self._profile = self._profile or (
            yield from _result(self._analysis.profile(limit=self._limit))
        )
        return self._profile.statistics

    def check(self, spec: Any) -> TaskSteps[list[Finding]]:
        try:
            parsed = read_spec(spec)
        except (TypeError, TFRecordError):  # No spec at all, which the traced error says itself.
            return []
        return (yield from _result(self._analysis.check(parsed, so_far=self._profile))).findings

    def explain(self, error: BaseException) -> TaskSteps[list[Finding]]:
        task = self._analysis.explain(error_text(error), so_far=self._profile)
        return (yield from _result(task)).findings

    def find(self, query: RecordQuery) -> TaskSteps[Array]:
        search = RecordSearch([query])
        yield Stage("Listing records", self._analysis.scanner.scan([search], limit=self._limit))
        return search.found[query].addresses


def _result(task: Task[T]) -> TaskSteps[T]:
    yield Stage("Profiling", task)
    return task.result
