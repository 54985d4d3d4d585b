"""Which findings count for `check` and `compare`, and whether they fail the command."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from .._base.phrases import counted, printable, when
from .._faults.catalogue.codes import Code
from .._faults.finding import Finding, Severity


class Graded:
    """The findings whose codes are not `ignored`. One as bad as `fail_on`, if given, fails."""

    def __init__(
        self, findings: Iterable[Finding], ignored: Collection[Code], fail_on: Severity | None
    ) -> None:
        every = list(findings)
        self.findings = [finding for finding in every if finding.code not in ignored]
        self._ignored = len(every) - len(self.findings)
        self._counts = Counter(finding.severity for finding in self.findings)
        fails = fail_on is not None and any(each.rank <= fail_on.rank for each in self._counts)
        self.status = int(fails)

    def summary(self) -> str:
        counts = ", ".join(counted(self._counts[severity], severity) for severity in Severity)
        return counts + when(self._ignored, f"; {self._ignored:,} ignored")

    def as_json(self) -> dict[str, Any]:
        return {"ok": not self.status, "findings": [each.to_dict() for each in self.findings]}


def headline(finding: Finding) -> str:
    return f"{finding.severity} [{finding.code}] {printable(finding.title)}"
