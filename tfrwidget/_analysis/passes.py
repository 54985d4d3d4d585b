"""The passes that a Profile makes on first use, over the records that it covers."""

from .._base.job import run
from .._protos.parsed import Key
from .._stats.audit import Audit
from .._stats.decoded import DecodedValues
from .analysis import Analysis


class FurtherPasses:
    """A pass that is interrupted, or whose read fails, goes on from there when next asked for.

    A profile outlives the `with` block of its dataset, and then reads through a copy.
    """

    def __init__(self, analysis: Analysis, count: int, is_whole: bool) -> None:
        self.count = count
        self.schema = analysis.schema
        self._analysis = analysis
        self._limit = None if is_whole else count

    def values(self, key: Key) -> DecodedValues:
        analysis = self._readable()
        run(analysis.records.numbering(self.count), "Counting")
        run(found := analysis.decoding.values(key, limit=self._limit), "Decoding")
        return found.accumulator

    def audit(self) -> Audit:
        run(found := self._readable().decoding.audit(limit=self._limit), "Measuring boxes")
        return found.accumulator

    def _readable(self) -> Analysis:
        self._analysis = self._analysis.readable()
        return self._analysis
