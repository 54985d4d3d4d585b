"""Repairs: what `Dataset.repair` did, and what it left."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._analysis.repairing import Repaired
from .._base.markup import text_table
from .._base.phrases import counted, printable, some_of
from .._faults.catalogue.codes import Code
from .._records.records import RecordSet
from .._stats.groups import union
from .report import Report, make_report


class Repairs:
    """What `repair` did, and what it left for you to judge.

    >>> clean = ds.repair("clean")
    >>> clean.repairs.counts
    {'box-inverted': 3, 'duplicate-records': 2}
    >>> ds[clean.repairs.records["box-inverted"]]  # as they were

    Attributes
    ----------
    counts : dict
        Finding code to the number of boxes, names, pictures or records that were changed for it.
    records : dict
        Finding code to the numbers of those records in the source.
    mended, dropped : numpy.ndarray
        The numbers in the source of the records that were changed, and of those left out.
    left : Report
        What `diagnose` finds in the copy, and any files that the source lacks.
    """

    def __init__(self, repaired: Repaired, source: RecordSet) -> None:
        tallies = sorted(repaired.tallies.items(), key=lambda pair: list(Code).index(pair[0].code))

        def numbers(code: Code | None = None, drops: bool | None = None) -> NDArray[np.int64]:
            chosen = (
                tally.addresses
                for change, tally in tallies
                if code in (None, change.code) and drops in (None, change.action.drops_records)
            )
            return source.numbers(union(part for parts in chosen for part in parts))

        counts: Counter[str] = Counter()
        for change, tally in tallies:
            counts[str(change.code)] += tally.count
        self.counts = dict(counts)
        self.records = {code: numbers(Code(code)) for code in counts}
        self.mended, self.dropped = numbers(drops=False), numbers(drops=True)
        self.left: Report = make_report(
            repaired.left.findings, repaired.copy.records, repaired.left.coverage
        )
        self._unchanged = source.numbered - len(self.mended) - len(self.dropped)
        self._changes = [
            [change.code, change.sentence(tally.count, printable(some_of(tally.splits)))]
            for change, tally in tallies
        ]

    def to_dict(self) -> dict[str, Any]:
        """As `tfrwidget repair --json` prints it."""
        return {
            "unchanged": self._unchanged,
            "mended": self.mended.tolist(),
            "dropped": self.dropped.tolist(),
            "counts": self.counts,
            "left": [finding.to_dict() for finding in self.left],
        }

    def __repr__(self) -> str:
        lines = [
            f"Wrote {counted(self._unchanged + len(self.mended), 'record')}: "
            f"{self._unchanged:,} unchanged, {len(self.mended):,} mended. "
            f"Dropped {len(self.dropped):,}.",
            *text_table(self._changes),
        ]
        if len(self.left):
            lines.append("Left for you to judge:")
            lines += text_table(
                [[f.code, f"{f.severity}: {printable(f.title)}"] for f in self.left]
            )
        return "\n".join(lines)
