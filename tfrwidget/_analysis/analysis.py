"""Analysis: everything that can be worked out about one dataset, as jobs."""

import operator
import warnings
from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar

from .._base import limits
from .._base.arrays import Array
from .._base.errors import DataLossWarning
from .._base.job import Stage, Task, TaskSteps, Until, run
from .._faults.finding import Coverage
from .._query.compilation import compile_filter
from .._query.matches import Matches
from .._records.listing import Listing
from .._records.records import BLOCK_BYTES, RecordSet
from .._records.splits import Splits, split_files
from .._scan.scan import unasked_budget
from .._schema.schema import Schema
from .._stats.statistics import Statistics
from .decoding import DecodingPasses
from .findings import DiagnosisJob, Question, Verdict, answering
from .profiling import ProfileJob
from .scanner import FIRST_BLOCK_BYTES, INTERACTIVE_BLOCK_BYTES, Scanner
from .search import CACHE_BYTES, ColumnCache, SearchJob
from .tables import ArrowExport

if TYPE_CHECKING:
    from .._codegen.fields import Profiled
    from .._compare.result import ComparisonResult
    from .._debug.contract import Contract
    from .._debug.spec import Spec
    from .._faults.diagnosis import Diagnosis
    from .comparing import ComparisonJob

T = TypeVar("T")


class Analysis:
    """One dataset's records and schema, what is known of them, and the jobs that learn more.

    A method that gives a Task has a result, for `finish` to wait for. The other jobs fill in, and
    can be read while they run. Where a job takes a `budget`, it rests after reading that many
    bytes. No task starts on files that have changed since they were opened.
    """

    def __init__(self, listing: Listing, schema: Schema, records: RecordSet, title: str) -> None:
        self.listing = listing
        self.schema = schema
        self.records = records
        self.title = title
        self.scanner = Scanner(records, schema)
        self.decoding = DecodingPasses(self.scanner)
        self.warned: set[tuple[str, str | None]] = set()
        """The code and file of the damage that the user has heard of. Subsets share it."""
        self._damage_seen = 0
        self._has_unprofiled_keys = False
        self._columns = ColumnCache(CACHE_BYTES)
        self.arrow = ArrowExport(self.scanner)

    @cached_property
    def splits(self) -> Splits:
        paths = [shard.source.path for shard in self.records.shards]
        return Splits(self.records, split_files(paths, self.schema.sidecars.splits))

    @cached_property
    def whole(self) -> "Analysis":
        """The analysis of all the files that were opened, which subsets share."""
        if self.records is self.listing.records:
            return self
        return Analysis(self.listing, self.schema, self.listing.records, self.listing.title)

    def subset(self, records: RecordSet, what: str, *, keeps_splits: bool = True) -> "Analysis":
        """The analysis of some of these records, which `what` describes in a word."""
        subset = Analysis(self.listing, self.schema, records, f"{self.title} ({what})")
        subset.warned, subset.whole = self.warned, self.whole
        if not (keeps_splits and self.splits.files):
            subset.splits = Splits(records, {})
        return subset

    def readable(self) -> "Analysis":
        """Itself; or if it is closed, a copy that reads the same files."""
        if not self.records.file_state.closed:
            return self
        copy = Analysis(self.listing, self.schema, deepcopy(self.records), self.title)
        copy.splits = Splits(copy.records, self.splits.files)
        return copy

    def close(self) -> None:
        self.records.file_state.close()
        self._columns.clear()
        self.decoding.clear()
        self.schema.last_large.clear()

    def give_warnings(self, stacklevel: int = 3) -> None:
        """Warn of what reading has come across: of damage once for each cause in each file."""
        if self._has_unprofiled_keys:
            self._has_unprofiled_keys = False
            message = f"Only the first {limits.DISTINCT_KEYS:,} distinct keys are profiled."
            warnings.warn(message, stacklevel=stacklevel)
        while self.schema.untold:
            from .._faults.catalogue.guesses import CorrectedGuess

            finding = CorrectedGuess(*self.schema.untold.pop(0)).finding()
            warnings.warn(f"{finding.title}. {finding.detail}", stacklevel=stacklevel)
        if self._damage_seen == (count := self.records.file_state.damage_count):
            return
        from .._faults.catalogue.codes import Code
        from .._faults.detectors.files import file_findings

        self._damage_seen = count
        for finding in file_findings(self.records, self.listing):
            if finding.code != Code.EMPTY_FILE and (finding.code, finding.file) not in self.warned:
                self.warned.add((finding.code, finding.file))
                message = f"{finding.title}. {finding.detail}"
                warnings.warn(message, DataLossWarning, stacklevel=stacklevel)

    # Counting. These wait for their answer.

    def count(self) -> int:
        run(self.records, "Counting")
        return self.records.numbered

    def reaches(self, number: int) -> bool:
        """Whether there is a record with this number. Counts no further than that."""
        run(self.records.numbering(number + 1), "Counting")
        return number < self.records.numbered

    def record_number(self, index: SupportsIndex) -> int:
        """The number that an index stands for, which may be negative. Raises IndexError."""
        number = asked = operator.index(index)
        # Finding the record can show that a file's declared length is wrong, and move the end.
        while asked < 0 and number != (number := asked + self.count()) and number >= 0:
            self.reaches(number)
        if number < 0 or not self.reaches(number):
            raise IndexError(f"There is no record {asked:,}: the dataset has {self.count():,}.")
        return number

    # Jobs that fill in.

    def search(self, text: str, *, block_bytes: int = BLOCK_BYTES) -> SearchJob:
        """Finds a filter's matches. Raises FilterError if the text is not a filter."""
        return SearchJob(self.scanner, self._columns, text, block_bytes=block_bytes)

    def diagnosis(self, budget: int | None) -> DiagnosisJob:
        """The profile and the findings of a view, which has its first ones at once."""
        # Remote files are read once, since waiting for them takes longer than decoding pictures.
        new = partial(self._new_diagnosis, quick_start=not self.records.is_remote)
        return DiagnosisJob(self.scanner, new, budget=budget, block_bytes=FIRST_BLOCK_BYTES)

    def comparison(
        self, other: "Analysis", names: Sequence[str], budgets: Sequence[int | None]
    ) -> "ComparisonJob":
        """Compares with other records. Each side has a name and a budget."""
        from .._compare.side import Side
        from .comparing import ComparisonJob

        sides, scans = [], []
        for each, name, budget in zip((self, other), names, budgets, strict=True):
            sides.append(side := Side(name, each.records, each.schema))
            accumulators = [side.statistics, *side.accumulators]
            scans.append(
                each.scanner.scan(accumulators, budget=budget, block_bytes=FIRST_BLOCK_BYTES)
            )
        return ComparisonJob(sides, scans)

    def comparison_of_matches(
        self, matches: Matches, names: Sequence[str], matching_side: int, budget: int | None
    ) -> "ComparisonJob":
        """Compares a filter's matches with the rest, in one pass."""
        from .._compare.side import Side
        from .comparing import ComparisonJob, FilterDivider

        sides = [Side(name, self.records, self.schema) for name in names]
        divider = FilterDivider(matches, sides[matching_side], sides[1 - matching_side])
        scan = self.scanner.scan([divider], budget=budget, block_bytes=FIRST_BLOCK_BYTES)
        return ComparisonJob(sides, [scan])

    # Tasks.

    def profile(
        self, *, limit: int | None = None, budget: int | None = None, executor: Any = None
    ) -> Task[ProfileJob]:
        return self._task(self._profiling(limit=limit, budget=budget, executor=executor))

    def where(self, text: str, *, most: int | None = None, executor: Any = None) -> Task[Array]:
        """The numbers of a filter's matches. It reads no further than the first `most` need."""

        def matching() -> TaskSteps[Matches]:
            search = SearchJob(self.scanner, self._columns, text, executor=executor)
            matches = search.matches
            yield Stage(
                "Filtering", Until(search, lambda: most is not None and len(matches) >= most)
            )
            if search.done and (error := matches.unknown_name()):
                raise error
            return matches

        def steps() -> TaskSteps[Array]:
            if self.schema.is_in_doubt(Matches(text, self.schema).names):
                yield Stage("Profiling", ProfileJob(self.scanner, executor=executor))
            matches = yield from matching()
            if matches.has_met_list and not self.schema.is_checked:
                yield Stage("Profiling", ProfileJob(self.whole.scanner, executor=executor))
                matches = yield from matching()
            return self.records.numbers(matches.addresses(0, most))

        return self._task(steps())

    def diagnose(self, executor: Any = None) -> Task[Verdict]:
        def steps() -> TaskSteps[Verdict]:
            return (yield from self.diagnosing(executor)).verdict()

        return self._task(steps())

    def diagnosing(self, executor: Any = None) -> TaskSteps[DiagnosisJob]:
        """The steps of `diagnose`, for a task that goes on from there."""
        job = DiagnosisJob(self.scanner, self._new_diagnosis, executor=executor)
        yield Stage("Scanning", Until(job, lambda: job.profile.done))
        yield Stage("Listing records", job)
        return job

    def check(
        self, spec: "Spec", *, executor: Any = None, so_far: ProfileJob | None = None
    ) -> Task[Verdict]:
        """Holds a parse spec against every record, or against those profiled `so_far`."""
        from .._debug.spec import SpecCheck

        question = SpecCheck(spec, self.schema, self.records)
        return self._task(self._answering(question, executor, so_far))

    def check_contract(self, contract: "Contract", *, executor: Any = None) -> Task[Verdict]:
        """Holds a TensorFlow Metadata schema against every record."""
        from .._debug.contract import ContractCheck

        question = ContractCheck(contract, self.schema, self.records)
        return self._task(self._answering(question, executor, None))

    def infer_contract(self, executor: Any = None) -> Task[str]:
        """The text of a TensorFlow Metadata schema that every record keeps."""
        from .._debug.contract import infer_schema

        def steps() -> TaskSteps[str]:
            profile = yield from self._profiling(executor=executor)
            return infer_schema(profile.statistics, self.schema)

        return self._task(steps())

    def explain(
        self, error: str, *, executor: Any = None, so_far: ProfileJob | None = None
    ) -> Task[Verdict]:
        """Looks for an error's causes in every record, or in those profiled `so_far`."""
        from .._debug.explain import Explanation

        question = Explanation(error, self.splits, self.schema, self.listing)

        def steps() -> TaskSteps[Verdict]:
            if not question.is_recognised:
                return Verdict(question.findings(Statistics()), Coverage())
            return (yield from self._answering(question, executor, so_far))

        return self._task(steps())

    def compare(self, other: "Analysis", executor: Any = None) -> "Task[ComparisonResult]":
        from .._compare.result import compare_sides, side_names
        from .._compare.side import Side

        def steps() -> "TaskSteps[ComparisonResult]":
            other.records.require_unchanged()
            sides = []
            for name, each in zip(side_names(self.title, other.title), (self, other), strict=True):
                side = Side(name, each.records, each.schema)
                job = ProfileJob(each.scanner, side.accumulators, executor=executor)
                yield Stage("Comparing", job)
                side.statistics = job.statistics
                sides.append(side)
            are_selections = self.records.is_selection and other.records.is_selection
            is_one_dataset = are_selections and self.records.file_state is other.records.file_state
            return (yield from compare_sides(sides, is_one_dataset=is_one_dataset))

        return self._task(steps())

    def code(
        self,
        framework: str,
        *,
        scope: RecordSet | None = None,
        filter: str = "",
        so_far: Statistics | None = None,
    ) -> Task[str]:
        """The source text of a reader: of these records or of `scope`, as far as a filter matches.

        It is judged from the statistics `so_far`, or else from a scan within the budget.
        """
        from .._codegen import framework_name, reader_code
        from .._codegen.class_names import names_without_ids
        from .._codegen.fields import Profiled
        from .._codegen.sources import Source, unchosen

        name, whole = framework_name(framework), self.whole
        if filter.strip():
            compile_filter(filter, self.schema)

        def profiled(analysis: Analysis) -> "TaskSteps[Profiled]":
            records, statistics = analysis.records, so_far if analysis is self else None
            if statistics is None:
                job = ProfileJob(analysis.scanner, budget=unasked_budget(records))
                yield Stage("Profiling", job)
                statistics = job.statistics
            return Profiled(statistics, records.done and records.numbered == statistics.records)

        def steps() -> TaskSteps[str]:
            own = every = yield from profiled(self)
            if whole is not self and names_without_ids(self.schema):
                every = yield from profiled(whole)
            for selected in unchosen(scope or self.records):
                yield Stage("Choosing records", selected)
            source = Source(self.listing, scope or self.records, filter)
            return reader_code(name, self.schema, source, own, every)

        return self._task(steps())

    def arrow_reader(self, features: Sequence[str] | None) -> Task[Any]:
        """Settles the columns' types, and gives a `pyarrow.RecordBatchReader`."""
        return self._task(self.arrow.reader(features))

    def step_table(self, features: Sequence[str] | None) -> Task[Any]:
        """A `pyarrow.Table` with a row for each step of each episode."""
        return self._task(self.arrow.steps(features))

    def _task(self, steps: TaskSteps[T]) -> Task[T]:
        self.records.require_unchanged()
        return Task(steps)

    def _profiling(self, **options: Any) -> TaskSteps[ProfileJob]:
        job = ProfileJob(self.scanner, **options)
        is_new = not job.is_whole
        yield Stage("Profiling", job)
        self._has_unprofiled_keys = is_new and job.statistics.has_more_keys
        return job

    def _answering(
        self, question: Question, executor: Any, so_far: ProfileJob | None
    ) -> TaskSteps[Verdict]:
        profile = so_far or (yield from self._profiling(executor=executor))
        size = INTERACTIVE_BLOCK_BYTES if so_far else BLOCK_BYTES
        return (yield from answering(self.scanner, question, profile, executor, size))

    @property
    def _new_diagnosis(self) -> "Callable[..., Diagnosis]":
        from .._faults.diagnosis import Diagnosis

        return partial(Diagnosis, self.records, self.schema, self.listing, self.splits)
