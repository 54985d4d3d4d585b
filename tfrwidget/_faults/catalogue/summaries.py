"""Words that are added to findings: for several together, their file, or their rank."""

import re
from dataclasses import replace

from ..._base.phrases import counted, printable, sentences, shortened, some_of, when
from ..._records.shard import Shard
from ..._stats.groups import union
from ..finding import Bar, Finding, Tone


def likewise(alike: list[Finding]) -> list[Finding]:
    """The first, which names the features of the others. Further ones of its own feature stay."""
    first, own = alike[0], [finding for finding in alike if finding.feature == alike[0].feature]
    if not (names := [name for name in _features(alike) if name != first.feature]):
        return own
    listed = some_of([printable(shortened(name, 80)) for name in names], 6)
    more = f"Likewise{when(len(first.addresses), ' in the same records')}: {listed}."
    return [replace(first, detail=sentences(first.detail, more), also=tuple(names)), *own[1:]]


def summed_up(rest: list[Finding]) -> Finding:
    """One finding in place of many of one code and severity."""
    return Finding(
        rest[0].code,
        rest[0].severity,
        f"{counted(len(rest), 'more finding')} of this kind",
        f"{some_of([finding.title for finding in rest])}.",
        re.sub(":$", ".", rest[0].advice),
        addresses=union(finding.addresses for finding in rest),
        also=tuple(_features(rest)),
    )


def in_one_file(finding: Finding, shard: Shard) -> Finding:
    where = f"{'It is' if len(finding.addresses) == 1 else 'All are'} in {printable(shard.name)}."
    return replace(finding, file=shard.source.path, detail=sentences(finding.detail, where))


def as_alternative(finding: Finding) -> Finding:
    """A cause of an error that is not the likeliest, and rests on what the pipeline might do."""
    caveat = "This is a further possibility: it holds only if the pipeline reads the feature so."
    return replace(finding, detail=sentences(finding.detail, caveat))


def undecided(finding: Finding) -> Finding:
    """The likeliest cause of an error whose text allows others."""
    caveat = (
        "The error's text alone cannot decide this. tfrwidget.trace() runs the pipeline, and "
        "names the line and the records."
    )
    return replace(finding, detail=sentences(finding.detail, caveat))


def leading_to(cause: Finding, consequence: Finding) -> Finding:
    """A cause, with how it shows further on, where the error is raised."""
    further = f"So {consequence.title}. {consequence.detail}"
    return replace(cause, detail=sentences(cause.detail, further))


def beside_demand(finding: Finding, text: str) -> Finding:
    """A finding of odd records, with a bar for the shape that the usual ones fit."""
    if not finding.bars or finding.bars[0].tone is not Tone.USUAL:
        return finding
    asked = Bar("you ask for", finding.bars[0].amount, text, Tone.ASKED)
    return replace(finding, bars=(asked, *finding.bars))


def _features(findings: list[Finding]) -> list[str]:
    names = (name for finding in findings for name in (finding.feature, *finding.also))
    return list(dict.fromkeys(name for name in names if name is not None))
