"""Holds the specs that a user gave against a dataset's records."""

from collections.abc import Container, Iterator

import numpy as np

from ..._faults.catalogue.spec_code import Gap, Unchecked, coverage_of
from ..._faults.catalogue.spec_entries import MisplacedKey, UnknownKey
from ..._faults.catalogue.spec_records import (
    BrokenPartitions,
    NoRecords,
    NotExamples,
    in_other_branch,
)
from ..._faults.finding import Coverage, Finding, Severity
from ..._protos.parsed import EXAMPLE_TYPES, Key, PayloadType
from ..._records.records import RecordSet
from ..._scan.scan import Mergeable
from ..._schema.schema import Schema
from ..._stats.finder import RecordFinder, RecordSearch
from ..._stats.groups import union
from ..._stats.statistics import Statistics
from .mismatches import Mismatches
from .parse_spec import FeatureSpec, Spec
from .partitions import PartitionFaults
from .wire_differences import AsTensorFlowReads

_KEYS_COMPARED = 4000


class SpecCheck:
    """Call `needs`, scan the accumulators that it returns, and then ask for the `findings`."""

    def __init__(self, spec: Spec, schema: Schema, records: RecordSet) -> None:
        self.spec = spec
        self._schema = schema
        self._records = records
        self._searches: list[RecordSearch] = []
        self._partitions = PartitionFaults(spec.constraints)
        self._encodings: AsTensorFlowReads | None = None
        self._tensorflow_entries = [entry for entry in spec.features if not entry.is_description]

    def needs(self, statistics: Statistics) -> list[Mergeable]:
        """The accumulators of a further scan; none if the profile is enough. Call it once."""
        finder = RecordFinder(statistics, self._records)
        if foreign_records(self._schema, finder):
            return []
        # A profile has irregular records as protobuf reads them, so it settles nothing about them.
        is_irregular = bool(statistics.irregular and self._tensorflow_entries)
        self._mismatches(finder)
        queries = finder.asked if is_irregular else finder.unanswered
        self._searches = [RecordSearch(queries)] if queries else []
        needed: list[Mergeable] = [*self._searches]
        if self.spec.constraints:
            needed.append(self._partitions)
        if not is_irregular:
            return needed
        keys = [entry.key for entry in self.spec.features]
        is_sequence = any(entry.in_sequence for entry in self._tensorflow_entries)
        self._encodings = AsTensorFlowReads(keys, is_sequence, needed)
        return [self._encodings]

    def findings(self, statistics: Statistics) -> list[Finding]:
        """Errors first, in the order of the spec. Of the records that have been scanned so far."""
        finder = RecordFinder(statistics, self._records, self._searches)
        found = list(self.spec.findings)
        if foreign := foreign_records(self._schema, finder):
            found.append(foreign)
        elif statistics.records:
            mismatches = self._by_branch(self._mismatches(finder), statistics.features)
            found += [*(self._encodings.findings() if self._encodings else ()), *mismatches]
            found += self._broken_partitions(mismatches)
        else:
            found.append(NoRecords().finding())
        return sorted(found, key=lambda finding: finding.severity.rank)

    def coverage(self, statistics: Statistics) -> Coverage:
        keys = {entry.key for entry in self.spec.features}
        checked, gaps = dataset_gaps(keys, statistics, self._schema, self._records)
        if statistics.irregular and len({e.in_sequence for e in self._tensorflow_entries}) > 1:
            gaps.append(Unchecked(Gap.OTHER_PARSER))
        return coverage_of(checked, statistics.records, [*self.spec.unchecked, *gaps])

    def _mismatches(self, finder: RecordFinder) -> dict[FeatureSpec, list[Finding]]:
        stored = finder.statistics.features
        taken = {entry.key for entry in self.spec.features}
        spare = [key for key in stored if key not in taken]
        if (unknown := len(taken - stored.keys())) > 4:
            spare = spare[: _KEYS_COMPARED // unknown]
        return {e: list(Mismatches(e, finder, self._schema, spare)) for e in self.spec.features}

    def _by_branch(
        self, mismatches: dict[FeatureSpec, list[Finding]], stored: Container[Key]
    ) -> list[Finding]:
        """An error is only a warning where the code has another way, which the records fit."""
        failing = {
            entry
            for entry, findings in mismatches.items()
            if any(finding.severity == Severity.ERROR for finding in findings)
        }
        asked = [alternative.features for alternative in self.spec.alternatives]
        unavoidable = failing.intersection(*asked)
        # A branch is for these files if they have its keys, even if some of the records fail it.
        keyless = {entry for entry in failing if entry.key not in stored}
        has_fitting_branch = any(features & keyless <= unavoidable for features in asked)
        found = []
        for entry, findings in mismatches.items():
            for finding in findings:
                fault = finding.fault
                is_absent = isinstance(fault, UnknownKey) and fault.nearest is None
                is_avoidable = finding.severity == Severity.ERROR and entry not in unavoidable
                is_excused = is_avoidable and (
                    (is_absent and has_fitting_branch)
                    or self._has_variant(entry, failing, isinstance(fault, MisplacedKey))
                )
                found.append(
                    in_other_branch(finding, is_absent=is_absent) if is_excused else finding
                )
        return found

    def _has_variant(self, entry: FeatureSpec, failing: set[FeatureSpec], anywhere: bool) -> bool:
        """Whether another branch of the same function reads the key in a way that fits."""
        alternatives = self.spec.alternatives
        functions = {each.function for each in alternatives if entry in each.features}
        return any(
            other.key.name == entry.key.name and other not in failing
            for each in alternatives
            if entry not in each.features
            and (anywhere or each.function in functions or not functions)
            for other in each.features
        )

    def _broken_partitions(self, mismatches: list[Finding]) -> Iterator[Finding]:
        for (constraint, is_fatal), found in self._partitions.found.items():
            names = {key.name for key in constraint.keys}
            # A list of the wrong kind may be the cause, and is reported already.
            known = union(each.addresses for each in mismatches if each.feature in names)
            if not np.isin(found.addresses, known).all():
                yield BrokenPartitions(
                    constraint.name,
                    constraint.values.name,
                    constraint.is_sparse,
                    is_fatal,
                    found.forms[None].example,
                    constraint.line,
                    addresses=found.addresses,
                ).finding()


def foreign_records(schema: Schema, finder: RecordFinder) -> Finding | None:
    """If the dataset is of something that no spec parses."""
    if (found := schema.sample.type) in (*EXAMPLE_TYPES, Key, PayloadType.NONE):
        return None
    every = finder.all_but([])
    return NotExamples(found, addresses=union([] if every is None else [every])).finding()


def dataset_gaps(
    keys: set[Key], statistics: Statistics, schema: Schema, records: RecordSet
) -> tuple[int, list[Unchecked]]:
    """How many of the keys can be checked in these records, and what cannot be."""
    if not statistics.records or schema.sample.type not in EXAMPLE_TYPES:
        return 0, [Unchecked(Gap.NO_EXAMPLES)]
    beyond = sorted(keys - statistics.features.keys()) if statistics.has_more_keys else []
    gaps = [Unchecked(Gap.UNPROFILED, None, key.name, "values") for key in beyond]
    if records.file_state.damage_count:
        gaps.append(Unchecked(Gap.DAMAGE))
    return len(keys) - len(beyond), gaps
