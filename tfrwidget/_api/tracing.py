"""`tfrwidget.trace`."""

import os
import sys
from typing import TYPE_CHECKING, Any

from .._base.errors import TFRecordError
from .dataset import Dataset, analysis_of
from .opening import DataSource, open
from .trace import Trace, finished_trace, tracer_of

if TYPE_CHECKING:
    from .._trace import capture
    from .._trace.tracer import Tracer


def trace(subject: Any = None, *, model: Any = None, limit: int | None = None) -> Trace:
    """Run an input pipeline over its records, and find the stage, line and records at fault.

    >>> tfrwidget.trace()  # the cell above failed
    >>> tfrwidget.trace(dataset, model=model).report

    Parameters
    ----------
    subject
        A `tf.data.Dataset`, a PyTorch dataset or DataLoader, or an exception that one of them
        caused. By default, the last exception that went uncaught.
    model
        A Keras model or a PyTorch module to hold the batches against. It is not changed.
    limit
        Trace only so many records, from the first on.

    Raises
    ------
    TFRecordError
        If the pipeline's record files cannot be found.
    """
    from .._trace import capture

    if subject is None and (subject := getattr(sys, "last_value", None)) is None:
        raise TFRecordError("No error has been raised. Give trace() a dataset or an exception.")
    if isinstance(subject, BaseException):
        subjects = capture.of_error(subject, model)
    elif capture.is_pipeline(subject):
        subjects = [capture.of_dataset(subject, model)]
    else:
        raise TypeError(_refusal(subject))
    first = finished_trace(*start_trace(subjects[0], limit))
    # `fit` has two pipelines, and the error may be the validation data's.
    if len(subjects) > 1 and not _is_explained(first):
        second = finished_trace(*start_trace(subjects[1], limit))
        return second if _is_explained(second) else first
    return first


def start_trace(subject: "capture.Subject", limit: int | None) -> "tuple[Dataset, Tracer]":
    """The files that a pipeline reads, and the job that traces it."""
    from .._analysis.tracing import new_tracer

    source, unopened = files_of(subject)
    dataset = open(source)
    return dataset, new_tracer(analysis_of(dataset), subject, limit, unopened)


def files_of(subject: "capture.Subject") -> tuple[DataSource, list[str]]:
    """What to open, and the paths that the pipeline names and that are no file."""
    source, unopened = subject.source, []
    if not isinstance(source, Dataset):
        paths = list(map(os.fspath, source if isinstance(source, list | tuple) else [source]))
        unopened = [path for path in paths if "://" not in path and not os.path.isfile(path)]
        if not paths:
            raise TFRecordError("The pipeline reads no files: its list of them is empty.")
        source = [path for path in paths if path not in unopened] or paths
    return source, unopened


def _is_explained(trace: Trace) -> bool:
    return tracer_of(trace).has_reproduced_error


def _refusal(subject: object) -> str:
    if isinstance(subject, Dataset):
        return "To trace a function over a Dataset, call ds.trace(function)."
    if isinstance(subject, str):
        return "Text is never run. For an error's text, call tfrwidget.open(path).explain(text)."
    if callable(subject):
        return "A function needs records to run on: tfrwidget.open(path).trace(function)."
    return (
        "trace() takes a tf.data.Dataset, a PyTorch dataset or DataLoader, or an exception, not a "
        f"{type(subject).__name__}."
    )
