"""The jobs that give findings: the diagnosis, and the answer to a parse spec or an error."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from .._base.job import Job, Stage, TaskSteps
from .._faults.finding import Coverage, Finding
from .._records.records import BLOCK_BYTES
from .._scan.scan import Mergeable, Scan
from .._stats.statistics import Statistics
from .profiling import ProfileJob
from .scanner import INTERACTIVE_BLOCK_BYTES, Scanner

if TYPE_CHECKING:
    from .._faults.diagnosis import Diagnosis


class Verdict(NamedTuple):
    """Findings in the order to show them, and what was looked at to find them."""

    findings: list[Finding]
    coverage: Coverage


class Question(Protocol):
    """What is answered from a profile, and from at most one more pass."""

    def needs(self, statistics: Statistics) -> list[Mergeable]:
        """The accumulators of that pass; none if the profile is enough."""

    def findings(self, statistics: Statistics) -> list[Finding]: ...

    def coverage(self, statistics: Statistics) -> Coverage: ...


def answering(
    scanner: Scanner, question: Question, profile: ProfileJob, executor: Any, block_bytes: int
) -> TaskSteps[Verdict]:
    """The answer for as many records as the profile covers."""
    statistics = profile.statistics
    scan = scanner.scan(
        question.needs(statistics),
        budget=None if profile.is_whole else profile.scan.nbytes,
        executor=executor,
        block_bytes=block_bytes,
    )
    yield Stage("Listing records", scan)
    return Verdict(question.findings(statistics), question.coverage(statistics))


class DiagnosisJob:
    """The profile, with the detectors in the same pass, and then a pass to list records at fault.

    The detectors judge values as they are decoded. So the job starts again whenever a feature's
    type changes, by the user's choice or because the scan corrected a guess.
    """

    _listing: Scan | None
    _closer_looks: list[Job] | None
    _judged: tuple[object, Verdict] | None

    def __init__(
        self,
        scanner: Scanner,
        new_diagnosis: "Callable[[], Diagnosis]",
        *,
        budget: int | None = None,
        executor: Any = None,
        block_bytes: int = BLOCK_BYTES,
    ) -> None:
        self._scanner = scanner
        self._new_diagnosis = new_diagnosis
        self._budget = budget
        self._executor = executor
        self._block_bytes = block_bytes
        self._start()

    @property
    def profile(self) -> ProfileJob:
        """The first pass, which a view steps by itself."""
        if self._type_changes != self._scanner.schema.type_changes:
            self._start()
        return self._profile

    @property
    def is_final(self) -> bool:
        """Whether both passes have covered every record, and every suspicion is settled."""
        return self.profile.done and self._closer_looks == []

    @property
    def done(self) -> bool:
        return self.is_final or (self.profile.done and not self.profile.scan.complete)

    @property
    def progress(self) -> float:
        return (self._closer_looks or [self._listing or self._profile])[0].progress

    def step(self) -> None:
        if not self.profile.done:
            self.profile.step()
        elif self._listing and not self._listing.done:
            self._listing.step()
        elif self._listing:
            self._look_closer()
        elif self.profile.scan.complete:
            needs = self.diagnosis.needs(self.profile.statistics)
            size = max(self._block_bytes, INTERACTIVE_BLOCK_BYTES)
            self._listing = self._scanner.scan(needs, executor=self._executor, block_bytes=size)

    @property
    def latest(self) -> list[Finding]:
        """The findings of the last `verdict`, which may be behind the scan."""
        return self._judged[1].findings if self._judged else []

    def lift_budget(self) -> None:
        self._budget = None
        self.profile.scan.lift_budget()

    def verdict(self) -> Verdict:
        """Of the records scanned so far. Errors come first."""
        scanner, profile, is_final = self._scanner, self.profile, self.is_final
        damage = scanner.records.file_state.damage_count
        state = profile.scan.count, is_final, scanner.schema.revision, damage
        if not self._judged or self._judged[0] != state:
            found = self.diagnosis.findings(profile.statistics, is_final)
            coverage = self.diagnosis.coverage(profile.statistics, is_final)
            self._judged = state, Verdict(found, coverage)
        return self._judged[1]

    def _look_closer(self) -> None:
        if self._closer_looks is None:
            self._closer_looks = self.diagnosis.closer_looks(self._profile.statistics)
        elif self._closer_looks:
            self._closer_looks[0].step()
        self._closer_looks = [job for job in self._closer_looks if not job.done]

    def _start(self) -> None:
        self.diagnosis = self._new_diagnosis()
        self._profile = ProfileJob(
            self._scanner,
            self.diagnosis.accumulators,
            budget=self._budget,
            executor=self._executor,
            block_bytes=self._block_bytes,
        )
        self._type_changes = self._scanner.schema.type_changes
        self._listing = None
        self._closer_looks = None
        self._judged = None
