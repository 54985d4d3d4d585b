"""Diagnosis: runs every detector on a dataset. docs/findings.md lists what they find."""

import importlib
import pkgutil
from collections import Counter
from collections.abc import Iterable

import numpy as np

from .._base.arrays import Array
from .._base.job import Job
from .._protos.parsed import EXAMPLE_TYPES, Key
from .._records.listing import Listing
from .._records.records import RecordSet
from .._records.splits import Splits
from .._scan.scan import Mergeable
from .._schema.feature_type import FeatureType, Format, Kind
from .._schema.schema import Schema
from .._stats.finder import RecordFinder, RecordSearch
from .._stats.fingerprints import Fingerprints
from .._stats.statistics import Statistics
from . import detectors
from .catalogue.coverage import DiagnosisExtent
from .catalogue.dataset import Repeats
from .catalogue.fault import Fault
from .causes import one_for_each_cause
from .context import CheckContext, FeatureContext
from .detectors.duplicates import MOST_SPLITS, Repetition, has_values, repeats
from .detectors.files import Payloads
from .detectors.pictures import PictureDecoding
from .detectors.sizes import rare_count
from .detectors.structure import absence_queries, kind_drift, missing_key
from .finding import Coverage, Finding
from .probe import Probe, Probes
from .registry import COLUMN_PLANNERS, DATASET_PLANNERS, DETECTORS

for _module in pkgutil.iter_modules(detectors.__path__):
    importlib.import_module(f"{detectors.__name__}.{_module.name}")


def feature_faults(finder: RecordFinder, schema: Schema, key: Key) -> list[Fault]:
    """What `diagnose` says of a feature's kind, presence and count, on which parsing depends."""
    context = FeatureContext(schema=schema, finder=finder)
    if key not in context.features:
        return []
    return [
        *filter(None, [kind_drift(finder, key), missing_key(context, key)]),
        *rare_count(context, key),
    ]


class Diagnosis:
    """Scan `accumulators` beside a Statistics, and ask for `findings` at any point.

    When the scan is complete, scan what `needs` gives as well: it lists the records of findings
    that touch thousands, and looks into features that the sample lacks. With `quick_start`, that
    pass also does the slow work of decoding pictures, so that the profile is not held up. Last come
    the jobs of `closer_looks`.
    """

    def __init__(
        self,
        records: RecordSet,
        schema: Schema,
        listing: Listing,
        splits: Splits,
        quick_start: bool = False,
    ) -> None:
        self._records, self._schema, self._listing = records, schema, listing
        self._splits = splits
        self._are_examples = schema.sample.type in EXAMPLE_TYPES
        self._planned = self._filled_columns()
        self._repetition = Repetition(schema)
        probes = [Payloads(), self._repetition, *self._column_probes(self._planned)]
        if self._are_examples:
            probes += [probe for plan in DATASET_PLANNERS for probe in plan(schema)]
        self._first = Probes(probe.quick() if quick_start else probe for probe in probes)
        self._put_off = {
            a: b for a, b in zip(self._first.probes, probes, strict=True) if a is not b
        }
        """For each quick probe, the one that does all of its work."""
        self._second = Probes([])
        self._searches = [RecordSearch(absence_queries(schema))]
        self.accumulators: list[Mergeable] = [self._first, *self._searches]

    def needs(self, statistics: Statistics) -> list[Mergeable]:
        """The accumulators of a further pass over every record, if any. Call it once."""
        context = self._context(statistics, complete=True)
        for detect in DETECTORS:
            list(detect(context))
        late = self._column_probes(self._filled_columns() - self._planned)
        self._second = Probes([*self._put_off.values(), *late])
        needed: list[Mergeable] = [self._second] if self._second.probes else []
        if context.finder.unanswered:
            self._searches.append(RecordSearch(context.finder.unanswered))
            needed.append(self._searches[-1])
        return needed

    def closer_looks(self, statistics: Statistics) -> list[Job]:
        """The jobs that read single records again, once both passes are complete."""
        context = self._context(statistics, complete=True)
        return [job for probe in self._probes(True) if (job := probe.closer_look(context))]

    def findings(self, statistics: Statistics, complete: bool) -> list[Finding]:
        """Errors first. What only the whole can show waits until both passes are `complete`."""
        context = self._context(statistics, complete)
        return one_for_each_cause(self.every_finding(statistics, complete), context)

    def every_finding(self, statistics: Statistics, complete: bool = True) -> list[Finding]:
        """One for each fault, before symptoms are dropped and like ones are joined."""
        context = self._context(statistics, complete)
        faults = [fault for detect in DETECTORS for fault in detect(context)]
        faults += [fault for probe in self._probes(complete) for fault in probe.faults(context)]
        return [fault.finding() for fault in faults]

    def identical_records(
        self, statistics: Statistics, changed: Array, mended: Fingerprints
    ) -> list[Repeats]:
        """What repeats once the `changed` records have given way to the `mended` ones."""
        hashes = self._repetition.fingerprints.records
        hashes = hashes.where(~np.isin(hashes.addresses, changed))
        hashes.merge(mended.records)
        context = self._context(statistics, complete=True)
        return list(repeats(context, hashes.repeated(), None)) if has_values(context) else []

    def coverage(self, statistics: Statistics, complete: bool) -> Coverage:
        records, context = self._records, self._context(statistics, complete)
        pictures = [probe for probe in self._probes(complete) if isinstance(probe, PictureDecoding)]
        undecoded: Counter[str] = Counter()
        for probe in pictures:
            undecoded += Counter(probe.unjudged if probe.decodes else {"": probe.seen})
        hashes = self._repetition.fingerprints
        return DiagnosisExtent(
            statistics.records,
            None if records.is_selection else len(records.shards),
            not complete and not (records.done and records.numbered == statistics.records),
            statistics.has_more_keys,
            self._are_examples or not statistics.records,
            sum(probe.seen for probe in pictures) - undecoded.total(),
            undecoded,
            [key for key, _ in context.columns if _is_left_packed(context.feature_type(key))],
            max(each.scale for each in (hashes.records, *hashes.pictures.values())),
            list(self._splits.files)[MOST_SPLITS:],
            sum(probe.thumbnails.passed_over for probe in pictures if probe.thumbnails),
            sum(probe.search.uncompared for probe in pictures if probe.search),
        ).coverage()

    def _filled_columns(self) -> set[Key]:
        keys = self._schema.keys() if self._are_examples else []
        return {key for key in keys if self._schema.column(key).longest}

    def _column_probes(self, keys: Iterable[Key]) -> list[Probe]:
        schema = self._schema
        return [p for key in sorted(keys) for plan in COLUMN_PLANNERS for p in plan(schema, key)]

    def _probes(self, complete: bool) -> list[Probe]:
        """A quick probe gives way to its twin once that has seen every record."""
        waiting = set(
            self._put_off if complete and self._second.records else self._put_off.values()
        )
        return [p for p in (*self._first.probes, *self._second.probes) if p not in waiting]

    def _context(self, statistics: Statistics, complete: bool) -> CheckContext:
        return CheckContext(
            schema=self._schema,
            finder=RecordFinder(statistics, self._records, self._searches),
            records=self._records,
            listing=self._listing,
            complete=complete,
            splits=self._splits,
        )


def _is_left_packed(feature_type: FeatureType) -> bool:
    """Whether no detector looks into such values."""
    if feature_type.kind == Kind.AUDIO:
        return feature_type.format != Format.WAV
    return feature_type.kind == Kind.VIDEO or feature_type.format == Format.ZLIB
