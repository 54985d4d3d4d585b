"""RepairPlan: which records to drop and which to mend, worked out from a finished diagnosis."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..._base.arrays import Array
from ..._base.job import TaskSteps
from ..._base.phrases import did_you_mean
from ..._faults.box_lists import box_columns
from ..._faults.catalogue.annotations import BadBoxes, BoxFlaw
from ..._faults.catalogue.codes import Code
from ..._faults.catalogue.damage import FileDamage
from ..._faults.catalogue.dataset import Duplicates, Repeats, SplitOverlap
from ..._faults.catalogue.fault import FeatureFault
from ..._faults.catalogue.guesses import SwappedSides
from ..._faults.catalogue.pictures import OddMode
from ..._faults.catalogue.repairs import Action, Change
from ..._faults.catalogue.sizes import WrongSides
from ..._faults.causes import without_symptoms
from ..._faults.diagnosis import Diagnosis
from ..._faults.finding import Finding
from ..._protos.parsed import Key, Parsed
from ..._records.block import Block, RawRecord
from ..._records.output import Payloads
from ..._records.records import BLOCK_BYTES, unpack
from ..._records.splits import Splits
from ..._scan.scan import decoder_for
from ..._schema.conventions.objects import BoxColumns
from ..._schema.schema import Schema
from ..._stats.fingerprints import Fingerprints
from ..._stats.groups import union
from ..._stats.statistics import Statistics
from .boxes import BoxMender
from .doubts import needs_naming
from .draft import Draft, Mender
from .duplicates import later_pictures, later_records, overlapping_side, with_same_content
from .remedies import REPAIRABLE, Remedy, remedy_for
from .values import NameMender, convert_mode, swap_raw_sides, swap_stated_sides


def repairable_codes(only: str | Iterable[str] | None) -> set[Code] | None:
    """`only` as codes. Raises ValueError for one that `repair` never acts on."""
    if only is None:
        return None
    names, known = [only] if isinstance(only, str) else list(only), [code.value for code in Code]
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"`only` takes codes, such as `finding.code`, not {name!r}.")
        if name not in known:
            raise ValueError(f"No finding has the code {name!r}.{did_you_mean(name, known)}")
        if name not in REPAIRABLE:
            raise ValueError(
                f"`repair` leaves {name!r} to your judgement. Use `drop` or `Record.replace`."
            )
    return set(map(Code, names))


@dataclass
class Tally:
    """How often one change was made, and the packed addresses of its records in the source."""

    count: int = 0
    addresses: list[Array] = field(default_factory=list)
    splits: list[str] = field(default_factory=list)
    """Those that lost their copies to another split."""


class RepairPlan:
    """Run `prepare`, then pass every block through `apply`. `tallies` then say what was done."""

    def __init__(self, splits: Splits, schema: Schema, only: set[Code] | None) -> None:
        self._records, self._splits = splits.records, splits
        self._schema, self._only = schema, only
        self._codes = set(REPAIRABLE) if only is None else only
        self._menders: list[tuple[Mender, Array]] = []
        self._to_mend = self.dropped = union([])
        self.tallies: dict[Change, Tally] = {}

    def prepare(self, diagnosis: Diagnosis, statistics: Statistics) -> TaskSteps[None]:
        every = without_symptoms(diagnosis.every_finding(statistics))
        chosen = {
            remedy: [f for f in every if remedy_for(f) is remedy and self._acts_on(f)]
            for remedy in Remedy
        }
        for finding in [*chosen[Remedy.SKIP], *chosen[Remedy.DROP]]:
            if isinstance(finding.fault, FileDamage) and not len(finding.addresses):
                tally = self._tally(Change(finding.code, Action.SKIPPED_BYTES))
                tally.count += len(finding.fault.damages)
            self._drop(Change(finding.code, Action.DROPPED), finding.addresses)
        self._plan_menders(chosen[Remedy.MEND], every, statistics)
        self._to_mend = np.setdiff1d(union(each for _, each in self._menders), self.dropped)
        # Mending can make two records the same, so they are compared as they will be written.
        mended = yield from self._mended_fingerprints()
        changed = union([self._to_mend, self.dropped])
        identical = [f.finding() for f in diagnosis.identical_records(statistics, changed, mended)]
        repeats = [f for f in identical if self._acts_on(f)]
        repeats += [f for f in chosen[Remedy.KEEP_ONE] if f.feature is not None]
        # A picture must not lose its last sound copy to a record that is dropped itself.
        unsound = self.dropped
        for finding in sorted(repeats, key=lambda f: f.code is not Code.SPLIT_OVERLAP):
            assert isinstance(finding.fault, Repeats)
            yield from self._drop_copies(finding.code, finding.fault, unsound)

    def apply(self, addresses: Array, block: Block) -> Iterator[Payloads]:
        """What is to be written for these records, whose `addresses` ascend."""
        is_kept = ~_are_among(addresses, self.dropped)
        # Only a selection has such records that no finding lists: those too large to be read.
        if (is_unread := is_kept & ~block.intact).any():
            self._drop(Change(Code.OVERSIZED_RECORD, Action.DROPPED), addresses[is_unread])
        start, is_kept = 0, is_kept & block.intact
        for at in np.flatnonzero(~is_kept | _are_among(addresses, self._to_mend)).tolist():
            if start < at:
                yield block.take(slice(start, at))
            start = at + 1
            if is_kept[at]:
                draft = self._draft(int(addresses[at]), next(iter(block.take(slice(at, start)))))
                for change, count in draft.changes.items():
                    self._tally(change).count += count
                    self._tally(change).addresses.append(addresses[at:start].copy())
                yield [draft.payload]
        if start < len(block):
            yield block.take(slice(start, None))

    def _acts_on(self, finding: Finding) -> bool:
        is_wanted = self._only is None or finding.code in self._only
        return remedy_for(finding) is Remedy.SKIP or (is_wanted and not self._is_in_doubt(finding))

    def _is_in_doubt(self, finding: Finding) -> bool:
        return self._only is None and needs_naming(finding, self._schema, self._splits)

    def _plan_menders(
        self, chosen: list[Finding], every: list[Finding], statistics: Statistics
    ) -> None:
        """Boxes come last, since they go by the mended sizes and names."""
        schema, names = self._schema, dict[Key, list[Array]]()
        for finding in chosen:
            match fault := finding.fault:
                case WrongSides():
                    self._menders += [(partial(swap_stated_sides, schema, fault), fault.addresses)]
                case SwappedSides():
                    self._menders += [(partial(swap_raw_sides, schema, fault), fault.addresses)]
                case OddMode():
                    self._menders += [(partial(convert_mode, schema, fault), fault.addresses)]
                case FeatureFault() if not isinstance(fault, BadBoxes):
                    names.setdefault(fault.key, []).append(fault.addresses)
        for key, addresses in names.items():
            doubted = {f.code for f in every if f.feature == key.name and self._is_in_doubt(f)}
            mender = NameMender(schema, statistics, key, self._codes - doubted)
            self._menders += [(mender, union(addresses))]
        touched = union(finding.addresses for finding in chosen)
        for columns, flaws in self._box_flaws(every).items():
            self._menders += [(BoxMender(schema, columns, flaws), touched)]

    def _box_flaws(self, every: list[Finding]) -> dict[BoxColumns, set[BoxFlaw]]:
        """What to mend in each set of boxes. One whose meaning is in doubt is left whole."""
        flaws = {flaw for flaw in BoxFlaw if flaw.code in self._codes}
        faults = [(f, f.fault) for f in every if isinstance(f.fault, BadBoxes)]
        in_doubt = {fault.columns for finding, fault in faults if self._is_in_doubt(finding)}
        # Mending a name can make two sound boxes the same.
        mended = {columns: flaws & {BoxFlaw.REPEATED} for columns in box_columns(self._schema)}
        mended |= {fault.columns: flaws for _, fault in faults}
        return {columns: its for columns, its in mended.items() if its and columns not in in_doubt}

    def _draft(self, address: int, stored: RawRecord) -> Draft:
        draft = Draft(stored.payload, self._schema.parse(stored))
        for mend, addresses in self._menders:
            if _are_among(np.array([address]), addresses)[0]:
                mend(draft)
        return draft

    def _mended_fingerprints(self) -> TaskSteps[Fingerprints]:
        fingerprints, decoder, done = Fingerprints(self._schema), decoder_for(self._schema), 0
        while done < len(self._to_mend):
            block = self._records.gather(self._to_mend[done:], BLOCK_BYTES)
            addresses, payloads = self._to_mend[done : done + len(block)], []
            for address, stored in zip(addresses.tolist(), block, strict=True):
                payloads.append(self._draft(address, stored).payload)
                yield (done + len(payloads)) / len(self._to_mend)
            mended = Block.of(payloads, block.paths, block.offsets, block.intact)
            for batch in decoder.decode(mended, addresses, None):
                yield from fingerprints.add(batch)
            done += len(block)
        return fingerprints

    def _drop_copies(self, code: Code, fault: Repeats, unsound: Array) -> TaskSteps[None]:
        change = Change(code, Action.DROPPED_COPIES)
        if isinstance(fault, SplitOverlap):
            if fault.picture and self._only is None:
                fault = yield from with_same_content(fault, self._as_mended)
            split, addresses = overlapping_side(fault, unsound)
            if self._drop(change, addresses) and split not in self._tally(change).splits:
                self._tally(change).splits.append(split)
        elif isinstance(fault, Duplicates) and fault.picture:
            self._drop(change, (yield from later_pictures(fault, self.dropped, self._as_mended)))
        elif isinstance(fault, Duplicates):
            self._drop(change, later_records(fault.copies))

    def _as_mended(self, address: int) -> Parsed:
        stored = self._records.fetch(unpack(address))
        return self._schema.parse(stored._replace(payload=self._draft(address, stored).payload))

    def _drop(self, change: Change, addresses: Array) -> int:
        """A record counts under the first reason for dropping it. Gives how many are new."""
        if len(new := np.setdiff1d(addresses, self.dropped)):
            self.dropped = union([self.dropped, new])
            self._tally(change).count += len(new)
            self._tally(change).addresses.append(new)
        return len(new)

    def _tally(self, change: Change) -> Tally:
        return self.tallies.setdefault(change, Tally())


def _are_among(addresses: Array, ordered: Array) -> Array:
    if not len(ordered):
        return np.zeros(len(addresses), bool)
    return np.asarray(ordered.take(ordered.searchsorted(addresses), mode="clip") == addresses)
