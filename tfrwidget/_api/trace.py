"""Trace: what happened when a pipeline was run over its records."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._base.job import finish
from .report import make_report

if TYPE_CHECKING:
    from .._trace.summary import TracedLine
    from .._trace.tracer import Tracer

VIEWERS: list[Callable[["Trace"], Any]] = []
"""What makes the widget that a Trace displays as. The package's top level puts it here."""


class Trace:
    """A pipeline's stages, lines and faults. It prints as a table, and displays as the view.

    >>> trace = tfrwidget.trace(dataset, model=model)
    >>> trace.report[0].line, trace.report[0].records
    (11, array([ 3, 17]))

    Attributes
    ----------
    report : Report
        The faults, errors first. Each finding has its `line` in your source, if it has one.
    dataset : Dataset
        The files that the pipeline reads. Record numbers are this dataset's.
    stages : list
        From the files on, each with its outputs and the records that came through.
    records : int
        How many were traced.
    complete : bool
        Whether those are all that the pipeline reads.
    """

    def __init__(self, dataset: Any, tracer: "Tracer") -> None:
        from .._trace.summary import traced_stages

        self._tracer = tracer
        self.dataset = dataset
        self.report = make_report(tracer.findings, tracer.context.records, tracer.coverage)
        self.stages = traced_stages(tracer)
        self.records = tracer.records_read
        self.complete = not tracer.is_limited

    def lines(self, record: int) -> "list[TracedLine]":
        """Runs one record again, and gives each line of your functions with the tensors it made.

        >>> trace.lines(7)[-1].tensors[0].values
        """
        from .._trace.summary import traced_lines

        context = self._tracer.context
        address = context.address(self.dataset[record].index)
        return traced_lines(self._tracer, context.replay(address))

    def __repr__(self) -> str:
        from .._render.static.trace import trace_text

        return f"{trace_text(self.stages, self.records)}\n\n{self.report!r}"

    def _repr_html_(self) -> str:
        from .._render.static.trace import trace_html

        return trace_html(self.stages, self.records) + self.report._repr_html_()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """The view, with the text and the static table for places that run no widget."""
        fallbacks = {"text/plain": repr(self), "text/html": self._repr_html_()}
        try:
            data, metadata = VIEWERS[-1](self)._repr_mimebundle_(**options)
        except (ValueError, OSError):  # The files are changed or closed.
            return fallbacks
        return data | fallbacks, metadata


def finished_trace(dataset: Any, tracer: "Tracer") -> Trace:
    try:
        finish(tracer)
    finally:
        tracer.stop()
    return Trace(dataset, tracer)


def tracer_of(trace: Trace) -> "Tracer":
    """How the view gets behind a Trace. It is no part of the public API."""
    return trace._tracer  # noqa: SLF001
