"""A fault as a trace finds it: its cause, with the stage, the line and the corrected line."""

import textwrap
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from ..._base.phrases import counted, printable, sentences, shortened, some_of, when
from ..._schema.tensor_spec import TensorSpec
from ..finding import Finding
from .codes import Code
from .fault import ERROR, WARNING, Fault
from .summaries import leading_to


class Correction(NamedTuple):
    """Text to put in place of some whole lines of the user's source."""

    file: str
    line: int
    end_line: int
    text: str


class Outcome(Enum):
    RAISES = auto()
    CANNOT_BE_BUILT = auto()
    IGNORED = auto()
    """It raises, and `ignore_errors` drops the record."""
    SILENT = auto()


class Difference(NamedTuple):
    """The first tensor that a failing record and a passing one do not give alike."""

    name: str
    failing: TensorSpec
    passing: TensorSpec
    failing_record: int
    passing_record: int


class PipelineFault(Fault):
    cause: Finding
    """From the same catalogue that `diagnose`, `check` and `explain` use."""
    outcome: Outcome
    stage: int
    """Its position among the stages. One past the last stands for the model."""
    label: str
    feature: str | None = None
    line: int | None = None
    source: str = ""
    error: str = ""
    entered: int = 0
    """How many records reached the stage."""
    difference: Difference | None = None
    corrections: tuple[Correction, ...] = ()
    consequence: Finding | None = None
    """How the cause shows further on, if that is where the error is raised."""

    def finding(self) -> Finding:
        cause, feature = self.cause, self.feature or self.cause.feature
        title = cause.title if cause.feature or not feature else f"{feature}: {cause.title}"
        cause = leading_to(cause, self.consequence) if self.consequence else cause
        details = [cause.detail, self._place(), self.error, self._difference()]
        severities = {Outcome.SILENT: cause.severity, Outcome.IGNORED: WARNING}
        advice, snippet = cause.advice, cause.snippet
        if self.corrections:
            lines = some_of([str(each.line) for each in self.corrections])
            change = f"Change {'line' if len(self.corrections) == 1 else 'lines'} {lines} to:"
            advice = sentences(advice[:-1] + "." if advice.endswith(":") else advice, change)
            snippet = "\n".join(textwrap.dedent(each.text) for each in self.corrections)
        return replace(
            cause,
            severity=severities.get(self.outcome, ERROR),
            title=title,
            detail="\n".join(filter(None, details)),
            advice=advice,
            snippet=snippet,
            feature=feature,
            line=self.line,
            addresses=self.addresses,
            usual_address=self.usual_address,
            fault=self,
        )

    def _place(self) -> str:
        records = f"{len(self.addresses):,} of {counted(self.entered, 'record')}"
        line = when(self.line, f" at line {self.line}")
        for_records = when(len(self.addresses), f" for {records}")
        said = {
            Outcome.RAISES: f"{self.label} fails{line}{for_records}",
            Outcome.CANNOT_BE_BUILT: f"{self.label} cannot be built{when(line, ',' + line)}",
            Outcome.IGNORED: f"ignore_errors drops {records}, since {self.label} fails{line}",
            Outcome.SILENT: f"It happens in {self.label}{line}, with no error",
        }[self.outcome]
        return f"{said}: {shortened(self.source, 200)}" if self.source else f"{said}."

    def _difference(self) -> str:
        if not (found := self.difference):
            return ""
        return (
            f"{printable(found.name)} is {found.failing} in record {found.failing_record:,}, and "
            f"{found.passing} in record {found.passing_record:,}, which passes."
        )


class StageFails(Fault):
    """An error whose cause is not known any better."""

    error_type: str
    is_graph_only: bool = False

    def finding(self) -> Finding:
        if self.is_graph_only:
            return self.worded(
                Code.GRAPH_ONLY,
                ERROR,
                "the function works on a record, but not as a graph",
                "tf.data calls it once, with tensors that have no values and only declared shapes.",
                "Use TensorFlow's operations there, or wrap the Python in tf.py_function.",
            )
        return self.worded(
            Code.STAGE_FAILS, ERROR, f"the pipeline raises {self.error_type}", "", ""
        )


class ErrorElsewhere(Fault):
    """The traced error, which no record that was traced brings about."""

    records: int

    def finding(self) -> Finding:
        return self.worded(
            Code.UNKNOWN_ERROR,
            ERROR,
            "the error is not one that the traced stages raise",
            f"{counted(self.records, 'record')} came through them.",
            "Hold the last stage's outputs against what this line expects.",
        )


class NothingComesOut(Fault):
    entered: int
    batch_size: int

    def finding(self) -> Finding:
        is_short = self.entered < self.batch_size
        return self.worded(
            Code.END_OF_DATA,
            WARNING,
            f"{counted(self.entered, 'record')} went in, and nothing comes out",
            when(is_short, f"A batch needs {self.batch_size:,}, and a short one is dropped."),
            "Use a smaller batch." if is_short else "Check this stage's condition or count.",
        )


class FileNotFound(Fault):
    path: str
    is_pattern: bool

    def finding(self) -> Finding:
        name = printable(self.path)
        if not self.is_pattern:
            return self.worded(Code.MISSING_SHARDS, ERROR, f"there is no file {name}", "", "")
        return self.worded(
            Code.CODE_ERROR,
            ERROR,
            f"{name} is a pattern or a folder, and the reader takes only names of files",
            "",
            "List the files first:",
            snippet=when(set("*?[") & set(name), f"tf.io.gfile.glob({self.path!r})"),
        )
