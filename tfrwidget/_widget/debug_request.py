"""The parse spec or error that was pasted into a view, and its answer."""

from typing import TYPE_CHECKING

from .._analysis.analysis import Analysis
from .._analysis.findings import Verdict
from .._analysis.profiling import ProfileJob
from .._base.job import Task
from .._faults.finding import Finding

if TYPE_CHECKING:
    from .._debug.spec import Spec


class DebugRequest:
    """A spec to check or an error to explain. It is answered afresh when the scan has grown."""

    def __init__(self, given: object, *, is_spec: bool = False) -> None:
        from .._debug.spec import looks_like_spec, read_spec

        self.text = given if isinstance(given, str) else ""
        self.spec: Spec | None = read_spec(given) if is_spec or looks_like_spec(self.text) else None
        self._latest: tuple[object, Task[Verdict]] | None = None

    @property
    def findings(self) -> list[Finding]:
        """Of the latest answer, if that is ready."""
        return self._latest[1].result.findings if self._latest and self._latest[1].done else []

    def answer(self, analysis: Analysis, profile: ProfileJob) -> Task[Verdict]:
        covered = profile, profile.statistics.records
        if not self._latest or self._latest[0] != covered or self._latest[1].failure:
            if self.spec is None:
                self._latest = covered, analysis.explain(self.text, so_far=profile)
            else:
                self._latest = covered, analysis.check(self.spec, so_far=profile)
        return self._latest[1]
