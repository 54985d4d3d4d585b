"""A repair from start to end: diagnose, plan, and write the copy."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from .._base.job import Stage, Task, TaskSteps, finish
from .._faults.catalogue.codes import Code
from .._faults.catalogue.repairs import Change
from .._faults.detectors.files import file_findings
from .._faults.finding import Finding
from .._output.repair import Destination, RepairPlan, Tally, repairable_codes
from .._records.listing import list_source
from .._storage.places import Location
from .analysis import Analysis
from .findings import Verdict
from .opening import open_like

_LOST_FILES = (
    Code.UNFETCHED_FILE,
    Code.DANGLING_LINK,
    Code.MISSING_SHARDS,
    Code.TFDS_COUNT,
    Code.ABSENT_SPLIT,
)


class Repaired(NamedTuple):
    """A copy that has been written."""

    copy: Analysis
    tallies: dict[Change, Tally]
    left: Verdict
    """The copy's diagnosis, and the source's missing files, which the copy may no longer show."""


def repair(
    analysis: Analysis,
    path: Location,
    only: str | Iterable[str] | None,
    overwrite: bool,
    storage_options: Mapping[str, Any] | None,
) -> Repaired:
    """Bad arguments are refused before any scan."""
    records, schema = analysis.records, analysis.schema
    plan = RepairPlan(analysis.splits, schema, repairable_codes(only))
    records.require_unchanged()
    destination = Destination(
        path, analysis.splits, analysis.listing, schema.sidecars, overwrite, storage_options
    )

    def steps() -> TaskSteps[list[Finding]]:
        job = yield from analysis.diagnosing()
        yield Stage("Counting", records)
        yield Stage("Mending", Task(plan.prepare(job.diagnosis, job.profile.statistics)))
        found = job.verdict().findings
        if records.is_selection:  # Its diagnosis does not look at the files.
            found = file_findings(records, analysis.listing)
        return [finding for finding in found if finding.code in _LOST_FILES]

    lost = finish(Task(steps()))
    copy = open_like(list_source(destination.write(plan), "auto", storage_options), schema)
    left, coverage = finish(copy.diagnose())
    lost = [finding for finding in lost if finding.code not in {each.code for each in left}]
    return Repaired(copy, plan.tallies, Verdict([*lost, *left], coverage))
