"""Report: the findings of one call, and what that call covered."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import overload

from .._base.markup import escaped, faint, framed
from .._base.phrases import counted
from .._faults.finding import Coverage, Finding, Severity, finding_card
from .._records.records import RecordSet

_MOST_IN_HTML = 50


class Report(Sequence[Finding]):
    """A sequence of Findings, the most important first.

    >>> report = ds.diagnose()
    >>> report.ok
    False
    >>> print(report[0])

    Attributes
    ----------
    ok : bool
        Whether no finding is an error.
    checked : tuple of str
        What the call looked at, such as "20,000 records".
    unchecked : tuple of str
        What it had to pass over. The findings say nothing about that part.
    """

    def __init__(self, findings: Iterable[Finding], coverage: Coverage | None = None) -> None:
        self._findings = list(findings)
        self.checked, self.unchecked = coverage or Coverage()

    @property
    def ok(self) -> bool:
        """Whether no finding is an error."""
        return all(finding.severity != Severity.ERROR for finding in self._findings)

    def __bool__(self) -> bool:
        raise TypeError("A Report is neither true nor false. Use report.ok, or len(report).")

    def __len__(self) -> int:
        return len(self._findings)

    @overload
    def __getitem__(self, which: int) -> Finding: ...
    @overload
    def __getitem__(self, which: slice) -> "Report": ...
    def __getitem__(self, which: int | slice) -> "Finding | Report":
        if isinstance(which, slice):
            return Report(self._findings[which], Coverage(self.checked, self.unchecked))
        return self._findings[which]

    def __repr__(self) -> str:
        parts = [self._heading(), *map(str, self._findings), "\n".join(self._coverage_lines())]
        return "\n\n".join(filter(None, parts))

    def _repr_html_(self) -> str:
        heading, notes = self._heading(), self._coverage_lines()
        if (more := len(self) - _MOST_IN_HTML) > 0:
            notes.insert(0, f"… and {more:,} more; print the report for all")
        parts = [f"<p><b>{heading}</b></p>"] if heading else []
        parts += map(finding_card, self._findings[:_MOST_IN_HTML])
        parts += [f"<p>{faint(escaped(note))}</p>" for note in notes]
        return framed("".join(parts))

    def _heading(self) -> str:
        if not self._findings:
            return "Only a part was checked." if self.unchecked else "No findings."
        counts = Counter(finding.severity for finding in self._findings)
        tally = ", ".join(counted(counts[each], each) for each in Severity if counts[each])
        return tally if len(self) > 1 else ""

    def _coverage_lines(self) -> list[str]:
        return Coverage(self.checked, self.unchecked).lines()


def make_report(
    findings: Iterable[Finding],
    records: RecordSet,
    coverage: Coverage | None = None,
    *,
    ranked: bool = False,
) -> Report:
    """Gives each finding its record numbers, for which the records must have been counted.

    Errors come first, unless the findings are `ranked` already.
    """
    if not ranked:
        findings = sorted(findings, key=lambda finding: Severity(finding.severity).rank)
    numbered = (replace(each, records=records.numbers(each.addresses)) for each in findings)
    return Report(numbered, coverage)
