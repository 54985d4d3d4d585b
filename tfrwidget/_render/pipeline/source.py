"""The user's source, statement by statement, with what each made for one or two records."""

import ast
import os
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..._faults.catalogue.pipelines import Correction, PipelineFault
from ..._protocol.pipeline import SourceBlock, SourceRow
from ..._trace.causes.context import TraceContext, error_summary
from ..._trace.lines.expressions import StatementRun, Variable
from ..._trace.lines.source import SourceFile, source_of, span_of
from ..._trace.replay import StageReplay
from .tensors import side_by_side

_COMPUTING = (ast.Call, ast.BinOp, ast.UnaryOp, ast.Compare, ast.Slice)


@dataclass
class _Excerpts:
    """The lines of one file that are to be shown, and the statements that ran in them."""

    source: SourceFile
    numbers: set[int] = field(default_factory=set)
    runs: dict[int, list[tuple[int, StatementRun]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    """By first line, each with the position of its record."""

    def add(self, record: int, run: StatementRun) -> None:
        span = span_of(self.source.function_of(run.node) or run.node)
        self.numbers.update(range(span.line, span.end_line + 1))
        self.runs[run.line].append((record, run))

    def stretches(self) -> Iterator[range]:
        starts = sorted(number for number in self.numbers if number - 1 not in self.numbers)
        ends = sorted(number for number in self.numbers if number + 1 not in self.numbers)
        return (range(start, end + 1) for start, end in zip(starts, ends, strict=True))

    def statements(self, stretch: range) -> Iterator[range]:
        start = stretch.start
        while start < stretch.stop:
            count = max([1, *(run.text.count("\n") + 1 for _, run in self.runs[start])])
            if any(hasattr(run.node, "decorator_list") for _, run in self.runs[start]):
                count = 1  # The statements of an inner function have rows of their own.
            yield range(start, min(start + count, stretch.stop))
            start += count


@dataclass
class SourceListing:
    """`steps` has what one stage did with each record, or None where the record did not get there.

    The fault's line and corrections are marked where they fall in the stage's functions. If
    `shows_all_of_fault`, those that lie elsewhere are listed too.
    """

    context: TraceContext
    steps: Sequence[StageReplay | None]
    fault: PipelineFault | None
    shows_all_of_fault: bool

    def blocks(self) -> list[SourceBlock]:
        files: dict[str, _Excerpts] = {}
        for record, step in enumerate(self.steps):
            for run in step.runs if step else ():
                files.setdefault(run.source.name, _Excerpts(run.source)).add(record, run)
        for each in self._corrections if self.shows_all_of_fault else ():
            if source := source_of(each.file):
                numbers = files.setdefault(each.file, _Excerpts(source)).numbers
                numbers.update(range(each.line, min(each.end_line, len(source.lines)) + 1))
        blocks = [self._block(file, part) for file in files.values() for part in file.stretches()]
        rows = (row for block in blocks for row in block["rows"])
        is_placed = any(line["isAtFault"] for row in rows for line in row["lines"])
        if self.fault and self.fault.line and self.shows_all_of_fault and not is_placed:
            blocks.append(self._lone_line(self.fault.line, self.fault.source))
        return blocks

    @property
    def _corrections(self) -> Sequence[Correction]:
        return self.fault.corrections if self.fault else ()

    def _block(self, file: _Excerpts, stretch: range) -> SourceBlock:
        lines = file.source.lines[stretch.start - 1 : stretch.stop - 1]
        indent = min((len(line) - len(line.lstrip()) for line in lines if line.strip()), default=0)
        name = os.path.basename(file.source.name) if os.path.isfile(file.source.name) else ""
        rows = [self._row(file, numbers, indent) for numbers in file.statements(stretch)]
        return {"file": name, "rows": rows}

    def _row(self, file: _Excerpts, numbers: range, indent: int) -> SourceRow:
        lines, ran = file.source.lines, [each for n in numbers for each in file.runs[n]]
        runs = [[run for at, run in ran if at == record] for record in range(len(self.steps))]
        made = [{each.name: each for run in own for each in _made(run)} for own in runs]
        is_batched = any(step and step.stage.is_batched for step in self.steps)
        feature = self.fault.feature if self.fault else None
        row: SourceRow = {
            "lines": [
                {"number": n, "text": lines[n - 1][indent:], "isAtFault": self._is_blamed(lines, n)}
                for n in numbers
            ],
            "runs": max(map(_times_run, runs), default=0),
            "tensors": side_by_side(self.context, made, is_batched, feature),
            "errors": list(map(_error_in, self.steps, runs)),
            "change": None,
        }
        for each in self._corrections:
            if each.file == file.source.name and each.end_line in numbers:
                row["change"] = {
                    "old": "\n".join(
                        line[indent:] for line in lines[each.line - 1 : each.end_line]
                    ),
                    "new": "\n".join(
                        line.removeprefix(" " * indent) for line in each.text.split("\n")
                    ),
                }
        return row

    def _is_blamed(self, lines: list[str], number: int) -> bool:
        """A fault knows its line's number and text, and not its file."""
        fault = self.fault
        return bool(
            fault and fault.line == number and fault.source == textwrap.dedent(lines[number - 1])
        )

    def _lone_line(self, number: int, text: str) -> SourceBlock:
        row: SourceRow = {
            "lines": [{"number": number, "text": text, "isAtFault": True}],
            "runs": 0,
            "tensors": [],
            "errors": [""] * len(self.steps),
            "change": None,
        }
        return {"file": "", "rows": [row]}


def _times_run(runs: list[StatementRun]) -> int:
    """The head of a loop counts once, since it is met again only to end the loop."""
    is_loop = bool(runs) and isinstance(runs[0].node, ast.For | ast.While)
    return 1 if is_loop else sum(run.node is runs[0].node for run in runs)


def _made(run: StatementRun) -> list[Variable]:
    """A `return` that only hands variables on would repeat the lines above it."""
    computes = any(isinstance(node, _COMPUTING) for node in ast.walk(run.node))
    return run.made if computes or not isinstance(run.node, ast.Return) else []


def _error_in(step: StageReplay | None, runs: list[StatementRun]) -> str:
    if step and step.error and step.failure:
        # A stage that fails only as a graph has its failure in another run of the same statement.
        is_here = any(run.node is step.failure.run.node for run in runs)
        return error_summary(step.error) if is_here else ""
    return ""
