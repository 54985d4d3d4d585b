"""What the kernel keeps for one TFRView. All its views in the browser share it."""

import uuid
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

from .._analysis.findings import DiagnosisJob
from .._analysis.row_lists import RowList, Subset
from .._api.dataset import Dataset, analysis_of
from .._api.opening import reopen
from .._base.cache import LruCache
from .._base.job import Job, Until
from .._protocol.table import Query
from .._protocol.view import FirstPaint, Status
from .._protos.parsed import Key, Parsed
from .._records.block import RawRecord
from .._records.records import Address, RecordSet
from .._scan.scan import Scan, unasked_budget
from .._schema.recent import Recent
from .._schema.value import Value
from .._stats.statistics import Statistics
from .debug_request import DebugRequest
from .live_trace import LiveTrace

_VALUES_KEPT = 6
_LISTS_KEPT = 4
T = TypeVar("T")


class ViewState:
    """`other` is the state of the dataset to compare with. An owned dataset closes with this."""

    first_paint: FirstPaint

    def __init__(
        self, dataset: Dataset, other: "ViewState | None" = None, *, is_owned: bool = False
    ) -> None:
        self.other = other
        self.debug_request: DebugRequest | None = None
        self.trace: LiveTrace | None = None
        self.marked: list[int] = []
        """The numbers of the records that were marked by eye, in order."""
        self._marks_version = 0
        self.query: Query = {"scope": "", "filter": "", "sort": None}
        """The list in which the selection was last located."""
        self.is_selection_settled = True
        """False while that list has not got far enough to tell which record is to be selected."""
        self.show(dataset, is_owned)

    def show(self, dataset: Dataset, is_owned: bool) -> None:
        self.dataset = dataset
        self.analysis = analysis_of(dataset)
        self.records = self.analysis.records
        self.schema = self.analysis.schema
        self.is_paused = False
        self.budget: int | None = unasked_budget(self.records)
        self.file_change = ""
        """How a file was found to differ from the one that was opened."""
        self.subsets: LruCache[Hashable, Subset] = LruCache(_LISTS_KEPT)
        self.row_lists: LruCache[Hashable, RowList] = LruCache(_LISTS_KEPT)
        self._is_owned = is_owned
        self._opening = uuid.uuid4().hex[:8]
        self._stored: tuple[Address, RawRecord] | None = None
        self._selected = Recent(_VALUES_KEPT)
        self._kept: dict[str, LruCache[Hashable, Any]] = {}
        vars(self).pop("diagnosis", None)

    @property
    def sides(self) -> list["ViewState"]:
        """This state, and the one to compare with if there is one."""
        return [self, self.other] if self.other else [self]

    def reload(self) -> None:
        """Open the files again as they are now. If that fails, nothing changes."""
        fresh = [reopen(side.dataset) for side in self.sides]
        marked = _among_same_records(self.marked, self.records, analysis_of(fresh[0]).records)
        self.close()
        for side, dataset in zip(self.sides, fresh, strict=True):
            side.show(dataset, is_owned=True)
        self.set_marked(marked)
        self.trace = self.trace and self.trace.renewed()

    def close(self) -> None:
        if self.trace:
            self.trace.stop()
        if self._is_owned:
            self.dataset.close()
        if self.other:
            self.other.close()

    def kept(self, name: str, key: Hashable, make: Callable[[], T], most: int = 1) -> T:
        """A job that outlives one request, until a feature's type changes.

        Of the jobs of one `name`, the `most` that were used last are kept.
        """
        cache = self._kept.setdefault(name, LruCache(most))
        found: T = cache.get_or_make((key, self.data_version), make)
        return found

    def forget(self, name: str) -> None:
        self._kept.pop(name, None)

    def set_marked(self, numbers: list[int]) -> None:
        if numbers != self.marked:
            self.marked = list(numbers)
            self._marks_version += 1

    # The selected record.

    def record(self, address: Address) -> tuple[RawRecord, Parsed]:
        if not self._stored or self._stored[0] != address:
            self._stored = address, self.records.fetch(address)
        stored = self._stored[1]
        return stored, self._selected.parsed(address, lambda: self.schema.parse_to_show(stored))

    def value(self, address: Address, key: Key) -> Value:
        """Kept decoded, since hovering and zooming ask for the same value again and again."""
        record = self.record(address)[1]
        if key not in record:
            raise IndexError("This record does not have that feature.")
        name = key, self.schema.revision
        return self._selected.value(name, lambda: self.schema.value(key, record))

    def label(self, address: Address) -> str:
        """A record's number; or its file and ordinal, until the earlier files are counted."""
        number = self.records.number(address)
        return f"shard {address.part} · #{address.ordinal:,}" if number is None else f"{number:,}"

    # The scan in the background.

    @cached_property
    def diagnosis(self) -> DiagnosisJob:
        return self.analysis.diagnosis(self.budget)

    @property
    def statistics(self) -> Statistics:
        return self.diagnosis.profile.statistics

    @property
    def scan(self) -> Scan:
        return self.diagnosis.profile.scan

    @property
    def counting(self) -> Job:
        # Remote data is counted by the scan, so that the budget is downloaded only once.
        most = 1 << 62 if self.budget is None else 0 if self.records.is_remote else self.budget
        return Until(self.records, lambda: self.records.covered >= most)

    def scan_all(self) -> None:
        self.is_paused, self.budget = False, None
        self.diagnosis.lift_budget()

    @property
    def data_version(self) -> str:
        changes = [(s.records.file_state.numbering, s.schema.type_changes) for s in self.sides]
        return f"{self._opening} {changes}"

    def status(self) -> Status:
        records, scanned = self.records, self.scan.count
        is_resting = self.is_paused or (self.counting.done and self.diagnosis.profile.done)
        changes = self.schema.revision, records.file_state.damage_count, is_resting and scanned
        return {
            "overviewVersion": f"{self._opening} {changes}",
            "dataVersion": self.data_version,
            "marksVersion": self._marks_version,
            "fileChange": self.file_change,
            "records": records.estimate(),
            "isExact": records.done,
            "numberedParts": len(records.starts),
            "scanned": scanned,
            "isScanned": self.scan.complete,
            "isResting": is_resting,
            "isPaused": self.is_paused,
            "hasBudget": self.budget is not None,
        }


def _among_same_records(numbers: list[int], old: RecordSet, new: RecordSet) -> list[int]:
    """Those before the first file that has changed. Later ones may now be of other records."""
    if not numbers or old.is_selection:
        return []
    same, last = 0, old.address(numbers[-1]).part
    for one, other in zip(old.shards[: last + 1], new.shards, strict=False):
        if one.source.path != other.source.path or one.source.stamp != other.source.stamp:
            break
        same += 1
    return [number for number in numbers if old.address(number).part < same]
