"""What each command does. Its docstring is its help."""

import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

from .._api.dataset import Dataset, analysis_of, repaired_copy
from .._api.opening import open as open_dataset
from .._api.record import Record
from .._api.report import make_report
from .._base.errors import DataLossWarning
from .._base.job import Task, finish
from .._base.phrases import counted
from .._faults.finding import Coverage
from .._render.static.report import report_page
from .._storage.places import place_of, shown
from .._storage.staging import Staging, disk_for
from . import overview, records
from .grading import Graded, headline

_SAMPLED_BYTES = 16 << 20


class Outcome(NamedTuple):
    """Only the form that was asked for is made."""

    lines: Callable[[], Iterable[str]]
    data: Callable[[], Any]
    status: int = 0


def info(arguments: Namespace) -> Outcome:
    """the files, and each feature's type and range"""
    analysis = analysis_of(_open(arguments))
    with _workers(arguments) as executor:
        budget = None if arguments.all else _SAMPLED_BYTES
        profile = finish(analysis.profile(budget=budget, executor=executor))
    found = overview.describe(analysis, profile.statistics)
    analysis.give_warnings()
    return Outcome(lambda: overview.lines(found), lambda: found)


def head(arguments: Namespace) -> Outcome:
    """the first records"""
    dataset = _open(arguments)
    if arguments.filter:
        numbers = finish(analysis_of(dataset).where(arguments.filter, most=arguments.n))
        chosen: Iterable[Record] = (dataset[number] for number in numbers)
    else:
        chosen = (record for _, record in zip(range(arguments.n), dataset, strict=False))
    first = list(chosen)
    return Outcome(lambda: records.lines(first), lambda: list(map(records.as_json, first)))


def count(arguments: Namespace) -> Outcome:
    """how many records there are"""
    dataset = _open(arguments)
    if arguments.filter:
        with _workers(arguments) as executor:
            total = len(dataset.where(arguments.filter, executor=executor))
    else:
        total = len(dataset)
    return Outcome(lambda: [str(total)], lambda: {"records": total})


def check(arguments: Namespace) -> Outcome:
    """what is wrong with the data; exits 1 on an error"""
    if arguments.spec == arguments.error == "-":
        raise ValueError("Only one of --spec and --error can come from standard input.")
    spec = None if arguments.spec is None else _text_of(arguments.spec)
    error = _text_of("-") if arguments.error == "-" else arguments.error
    dataset = _open(arguments)
    warnings.simplefilter("ignore", DataLossWarning)  # Damage is among the findings.
    with _workers(arguments) as executor:
        reports = [] if error is None else [dataset.explain(error, executor=executor)]
        if spec is not None:
            reports.append(dataset.check(spec, executor=executor))
        if arguments.schema is not None:
            reports.append(dataset.check(schema=arguments.schema, executor=executor))
        reports.append(dataset.diagnose(executor=executor))
    findings = list({(f.code, f.message): f for report in reports for f in report}.values())
    coverage = Coverage(
        tuple(dict.fromkeys(phrase for report in reports for phrase in report.checked)),
        tuple(dict.fromkeys(phrase for report in reports for phrase in report.unchecked)),
    )
    graded, total = Graded(findings, arguments.ignore, arguments.fail_on), len(dataset)
    summary = [*coverage.lines(), f"{counted(total, 'record')}: {graded.summary()}"]
    return Outcome(
        lambda: [*(f"{each}\n" for each in graded.findings), *summary],
        lambda: {"records": total, **graded.as_json(), **coverage._asdict()},
        graded.status,
    )


def schema(arguments: Namespace) -> Outcome:
    """a TensorFlow Metadata schema, for `check --schema` and TFX"""
    with _workers(arguments) as executor:
        text = _open(arguments).schema(executor=executor)
    return Outcome(text.splitlines, lambda: {"schema": text})


def repair(arguments: Namespace) -> Outcome:
    """write a copy without the faults that have one right answer"""
    dataset, options = _open(arguments), dict(arguments.storage_option)
    copy = repaired_copy(dataset, arguments.output, arguments.only, arguments.overwrite, options)
    repairs = copy.repairs
    assert repairs is not None
    return Outcome(lambda: [repr(repairs)], lambda: {"files": copy.files, **repairs.to_dict()})


def report(arguments: Namespace) -> Outcome:
    """write one HTML page with the overview, findings and statistics"""
    analysis, place = analysis_of(_open(arguments)), place_of(arguments.output)
    if not shown(place).lower().endswith((".html", ".htm")):
        raise ValueError("The report is one HTML page. Give -o a name such as audit.html.")
    disk, path = disk_for(place, dict(arguments.storage_option)), shown(place)
    with Staging(disk, analysis.listing.paths) as staging, _workers(arguments) as executor:
        staging.require_free(path, arguments.overwrite)
        job = finish(Task(analysis.diagnosing(executor)))
        total, (findings, coverage) = analysis.count(), job.verdict()
        found = list(make_report(findings, analysis.records))
        page = report_page(analysis, job.profile.statistics, found, coverage)
        staging.write(path, [page.encode()])
        staging.commit()
    summary = f"Wrote {path}. {counted(total, 'record')}: {Graded(found, (), None).summary()}"
    return Outcome(lambda: [summary], lambda: {"file": path, "records": total})


def compare(arguments: Namespace) -> Outcome:
    """how two datasets differ; exits 1 on an error"""
    left, right = (_open(arguments, [path]) for path in arguments.paths)
    with _workers(arguments) as executor:
        comparison = left.compare(right, executor=executor)
    graded = Graded(comparison.report, arguments.ignore, arguments.fail_on)
    return Outcome(
        lambda: [f"{comparison!r}\n", *map(headline, graded.findings), graded.summary()],
        lambda: {"records": [len(left), len(right)], **graded.as_json()},
        graded.status,
    )


def code(arguments: Namespace) -> Outcome:
    """Python source that reads the data"""
    source = _open(arguments).code(arguments.framework)
    return Outcome(lambda: [source.rstrip("\n")], lambda: {"code": source})


def _open(arguments: Namespace, paths: list[str] | None = None) -> Dataset:
    vocab = dict(arguments.vocab)
    if None in vocab and len(vocab) > 1:
        raise ValueError("With several --vocab, write each as FEATURE=FILE.")
    dataset = open_dataset(
        paths or arguments.paths,
        compression=arguments.compression,
        read_as=dict(arguments.read_as),
        vocab=vocab.get(None, vocab),
        storage_options=dict(arguments.storage_option),
    )
    if arguments.split is None:
        return dataset
    if arguments.split not in dataset.splits:
        known = ", ".join(dataset.splits) or "none"
        raise ValueError(f"There is no split {arguments.split!r}. The splits are: {known}.")
    return dataset.splits[arguments.split]


def _workers(arguments: Namespace) -> AbstractContextManager[Executor | None]:
    if arguments.workers < 2:
        return nullcontext()
    # fsspec and Arrow have started threads by now, which a fork would lose.
    return ProcessPoolExecutor(arguments.workers, get_context("spawn"))


def _text_of(path: str) -> str:
    data = sys.stdin.buffer.read() if path == "-" else Path(path).expanduser().read_bytes()
    return data.decode("utf-8-sig", "replace")
