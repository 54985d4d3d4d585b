"""The trace behind a view's Pipeline tab."""

from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from .._analysis.analysis import Analysis
from .._api.dataset import Dataset
from .._api.opening import DataSource
from .._api.trace import Trace, tracer_of
from .._api.tracing import files_of
from .._faults.finding import Finding

if TYPE_CHECKING:
    from .._trace.capture import Subject
    from .._trace.tracer import Tracer


class LiveTrace:
    """It starts when it is first asked for, and afresh if the files or the budget change."""

    def __init__(self, subject: "Subject", finished: "Tracer | None" = None) -> None:
        self._subject = subject
        self._tracer = finished

    @property
    def findings(self) -> list[Finding]:
        return self._tracer.findings if self._tracer else []

    def tracer(self, analysis: Analysis, budget: int | None) -> "Tracer":
        """`budget` is in bytes of the files."""
        from .._analysis.tracing import new_tracer

        if self._tracer and (self._tracer.failure or (self._tracer.is_limited and budget is None)):
            self.stop()
            self._tracer = None
        if not self._tracer:
            unopened = files_of(self._subject)[1] if self._subject.source is not None else []
            self._tracer = new_tracer(analysis, self._subject, _limit(analysis, budget), unopened)
        return self._tracer

    def stop(self) -> None:
        if self._tracer:
            self._tracer.stop()

    def renewed(self) -> "LiveTrace":
        """For files that have changed, of which an earlier error says nothing."""
        return LiveTrace(replace(self._subject, error=None))


def source_and_trace(given: Any, model: Any) -> tuple[DataSource, LiveTrace | None]:
    """What a view is to open, and its trace if it was given a pipeline or a Trace."""
    if model is None and isinstance(given, str | PathLike | list | Dataset):
        return given, None  # The usual view is spared the import of the tracer.
    from .._trace.capture import is_pipeline, of_dataset

    if is_pipeline(given):
        subject = of_dataset(given, model)
        return files_of(subject)[0], LiveTrace(subject)
    if model is not None:
        raise TypeError("`model` goes with a pipeline: a tf.data.Dataset, or one of PyTorch's.")
    if isinstance(given, Trace):
        return given.dataset, LiveTrace(tracer_of(given).subject, tracer_of(given))
    return given, None


def _limit(analysis: Analysis, budget: int | None) -> int | None:
    size = sum(shard.size for shard in analysis.records.shards)
    if budget is None or size <= budget or not analysis.reaches(0):
        return None
    return max(1, analysis.records.estimate() * budget // size)
