"""One cause gives one finding: drops symptoms, and joins what several features show alike."""

from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from .._records.records import unpack
from .._stats.groups import union
from .catalogue.codes import Code
from .catalogue.summaries import in_one_file, likewise, summed_up
from .context import CheckContext
from .finding import Finding

_MOST_OF_A_CODE = 12
_ORDER = {code: place for place, code in enumerate(Code)}
_UNREAD = (Code.BAD_CHECKSUM, Code.OVERSIZED_RECORD, Code.BAD_CHUNK)
"""Whatever else is odd about such a record follows from that."""
_NOTHING_ODD = (Code.SPLIT_OVERLAP, Code.DUPLICATE_PICTURES)
_OF_LENGTH = (Code.RARE_COUNT, Code.RARE_STEPS)
"""A short episode has these in every feature."""
_MISREAD = (
    Code.RARE_LENGTH,
    Code.SIZE_MISMATCH,
    Code.NOT_FINITE,
    Code.BAD_PICTURE,
    Code.BAD_TENSOR,
)
_SYMPTOMS: dict[Code, tuple[Code, ...]] = {
    Code.KIND_DRIFTS: (Code.RARE_COUNT, Code.SIZE_MISMATCH, Code.RARE_LENGTH),
    Code.BASE64: _MISREAD,
    Code.PRINTED_VALUE: _MISREAD,
    Code.PICKLE: _MISREAD,
    Code.SIZE_MISMATCH: (Code.RARE_LENGTH, Code.RARE_COUNT, Code.RARE_SHAPE, Code.NOT_FINITE),
    Code.RARE_LENGTH: (Code.NOT_FINITE,),
    Code.UNEQUAL_LISTS: (Code.RARE_COUNT, Code.RARE_STEPS, Code.MISSING_KEY, Code.SIZE_MISMATCH),
    Code.WRONG_FORMAT: (Code.ODD_FORMAT,),
    Code.CUT_PICTURE: (Code.RARE_SHAPE, Code.SIZE_MISMATCH),
    Code.ALWAYS_EMPTY: (Code.MISSING_KEY,),
    Code.BLANK_PICTURE: (Code.CONSTANT, Code.DUPLICATE_PICTURES),
    Code.STRAY_WHITESPACE: (Code.LABEL_MAP,),
    Code.LABEL_MAP: (Code.NAME_SPELLING,),
}
"""For a cause, the findings that it explains in the same feature and records."""


def one_for_each_cause(findings: list[Finding], context: CheckContext) -> list[Finding]:
    """Errors first, and then in the order of the codes."""
    kept = sorted(without_symptoms(findings), key=lambda f: (f.severity.rank, _ORDER[f.code]))
    joined = [finding for group in _grouped(kept, _likeness) for finding in likewise(group)]
    capped = []
    # So that a thousand features or files with one fault do not bury the other findings.
    for group in _grouped(joined, lambda finding: (finding.severity, finding.code)):
        if len(group) > _MOST_OF_A_CODE:
            group[_MOST_OF_A_CODE - 1 :] = [summed_up(group[_MOST_OF_A_CODE - 1 :])]
        capped += group
    return [_placed(finding, context) for finding in capped]


def without_symptoms(findings: list[Finding]) -> list[Finding]:
    """Those that no other of them explains."""
    causes: dict[str | None, list[Finding]] = {}
    for finding in findings:
        if finding.code in _SYMPTOMS:
            causes.setdefault(finding.feature, []).append(finding)
    unread = [finding for finding in findings if finding.code in _UNREAD]
    foreign = [finding for finding in findings if finding.code == Code.FOREIGN_RECORD]
    short = [finding for finding in findings if finding.code == Code.SHORT_EPISODE]

    def is_symptom(finding: Finding) -> bool:
        found = [c for c in causes.get(finding.feature, ()) if finding.code in _SYMPTOMS[c.code]]
        if any(not len(cause.addresses) for cause in found):
            return True
        found += unread if finding.code == Code.FOREIGN_RECORD else [*unread, *foreign]
        found += short if finding.code in _OF_LENGTH else []
        if not found or not len(finding.addresses):
            return False
        return bool(np.isin(finding.addresses, union(c.addresses for c in found)).all())

    return [finding for finding in findings if finding.code in _UNREAD or not is_symptom(finding)]


def _grouped(findings: list[Finding], by: Callable[[Finding], Hashable]) -> list[list[Finding]]:
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(by(finding), []).append(finding)
    return list(groups.values())


def _likeness(finding: Finding) -> Hashable:
    """The same for features that are odd in the same way in the same records."""
    if finding.feature is None or finding.code == Code.BLOAT:
        return id(finding)
    records = hash(finding.addresses.tobytes())
    return type(finding.fault).__name__, finding.code, finding.severity, records


def _placed(finding: Finding, context: CheckContext) -> Finding:
    """With a normal record to compare, and the file if one alone is at fault."""
    if not len(addresses := finding.addresses) or finding.feature is None:
        return finding
    if finding.usual_address is None and finding.code not in _NOTHING_ODD:
        finding = replace(finding, usual_address=context.other_than(addresses))
    first, last = (unpack(int(address)).part for address in addresses[[0, -1]])
    is_listed = context.complete and not context.finder.unanswered
    if len(context.records.parts) > 1 and first == last and is_listed:
        return in_one_file(finding, context.records.shards[first])
    return finding
