"""The causes of one error, ranked."""

from dataclasses import replace

from ..._base.phrases import counted
from ..._codegen.snippets import Snippets
from ..._faults.catalogue.errors import NoCause, UnknownError
from ..._faults.catalogue.readers import ReaderFault
from ..._faults.catalogue.ruled_out import RuledOut
from ..._faults.catalogue.summaries import as_alternative, likewise, undecided
from ..._faults.finding import Coverage, Finding, Severity
from ..._faults.probe import Probes
from ..._protos.parsed import PayloadType
from ..._records.listing import Listing
from ..._records.splits import Splits
from ..._scan.scan import Mergeable
from ..._schema.schema import Schema
from ..._stats.finder import RecordFinder, RecordSearch
from ..._stats.statistics import Statistics
from ..spec import looks_like_spec
from ..spec.wire_differences import AsTensorFlowReads
from .context import LIKELY, POSSIBLE, Cause, ExplainContext, PlannedProbes
from .symptoms import read_symptoms

_MOST_CAUSES = 4
_RUNNERS_UP_WITHIN = 30
_AS_LIKELY_WITHIN = 10


class Explanation:
    """An error's text held against a dataset. Raises TFRecordError if it is empty or too long."""

    def __init__(self, text: str, splits: Splits, schema: Schema, listing: Listing) -> None:
        self._symptoms = read_symptoms(text)
        self._is_spec = looks_like_spec(text)
        self._records, self._splits = splits.records, splits
        self._schema, self._listing = schema, listing
        self._searches: list[RecordSearch] = []
        self._probes: PlannedProbes = {}
        self._wire_check: AsTensorFlowReads | None = None

    @property
    def is_recognised(self) -> bool:
        """If not, `findings` has no use for statistics."""
        return bool(self._symptoms)

    def needs(self, statistics: Statistics) -> list[Mergeable]:
        """The accumulators of a further scan; none if the profile is enough. Call it once."""
        context, _ = self._ask(statistics)
        needed: list[Mergeable] = []
        if context.finder.unanswered:
            self._searches = [RecordSearch(context.finder.unanswered)]
            needed += self._searches
        if probes := [probe for planned in self._probes.values() for probe in planned]:
            needed.append(Probes(probes))
        if context.wire_requests and statistics.irregular:
            keys = {key for request in context.wire_requests for key in request}
            is_sequence = self._schema.sample.type == PayloadType.SEQUENCE_EXAMPLE
            self._wire_check = AsTensorFlowReads(keys, is_sequence, [])
            needed.append(self._wire_check)
        return needed

    def findings(self, statistics: Statistics) -> list[Finding]:
        """The likeliest cause first, and never none. Of the records scanned so far."""
        if not self._symptoms:
            return [UnknownError(self._is_spec).finding()]
        context, answers = self._ask(statistics)
        if causes := [answer for answer in answers if isinstance(answer, Cause)]:
            return _likeliest(causes)
        reasons = list(dict.fromkeys(a.sentence for a in answers if isinstance(a, RuledOut)))
        scanned = None if context.complete else statistics.records
        return [NoCause(reasons, self._records.is_selection, scanned).finding()]

    def coverage(self, statistics: Statistics) -> Coverage:
        if self._is_whole(statistics) or not self._symptoms:
            return Coverage()
        return Coverage(unchecked=(f"all but {counted(statistics.records, 'record')}",))

    def _is_whole(self, statistics: Statistics) -> bool:
        return self._records.done and self._records.numbered == statistics.records

    def _ask(self, statistics: Statistics) -> tuple[ExplainContext, list[Cause | RuledOut]]:
        context = ExplainContext(
            schema=self._schema,
            finder=RecordFinder(statistics, self._records, self._searches),
            records=self._records,
            listing=self._listing,
            splits=self._splits,
            complete=self._is_whole(statistics),
            probes=self._probes,
            wire_requests=[],
            wire_check=self._wire_check,
        )
        answers: list[Cause | RuledOut] = []
        for explain, framework, said in self._symptoms:
            answers += explain(replace(context, snippets=Snippets(framework)), **said)
        return context, answers


def _likeliest(causes: list[Cause]) -> list[Finding]:
    """The best of each code in each feature. Features that would fail alike are named together."""
    causes = sorted(causes, key=lambda found: -found.score)
    seen: set[object] = set()
    alike: dict[object, list[Finding]] = {}
    for score, finding in causes:
        if (gap := causes[0].score - score) >= _RUNNERS_UP_WITHIN:
            break
        if gap > _AS_LIKELY_WITHIN and finding.severity == Severity.ERROR:
            finding = replace(finding, severity=Severity.WARNING)
        is_of_code, records = isinstance(finding.fault, ReaderFault), finding.addresses.tobytes()
        subject = finding.code, finding.feature, finding.file, None if is_of_code else records
        if subject not in seen:
            seen.add(subject)
            is_joinable = is_of_code and finding.bars
            likeness = (finding.code, score, finding.bars, records) if is_joinable else subject
            alike.setdefault(likeness, []).append(finding)
    first, *others = (likewise(group)[0] for group in list(alike.values())[:_MOST_CAUSES])
    best = causes[0].score
    if isinstance(first.fault, ReaderFault):
        has_rival = first.also or any(other.severity == Severity.ERROR for other in others)
        first = undecided(first) if best < LIKELY or has_rival else first
    elif first.feature and best <= POSSIBLE:
        first = undecided(first)
    return [first, *(as_alternative(f) if isinstance(f.fault, ReaderFault) else f for f in others)]
