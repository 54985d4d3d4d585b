"""Which faults `repair` acts on, and how."""

from enum import Enum, auto

from ..._faults.catalogue.annotations import (
    BadBoxes,
    IncompleteBoxes,
    NameSpellings,
    StrayWhitespace,
    UnmappedNames,
)
from ..._faults.catalogue.codes import Code
from ..._faults.catalogue.damage import BadChecksums, FileDamage
from ..._faults.catalogue.dataset import Repeats
from ..._faults.catalogue.guesses import SwappedSides
from ..._faults.catalogue.pictures import BrokenPictures, OddMode
from ..._faults.catalogue.sizes import SizeMismatch, WrongSides
from ..._faults.catalogue.structure import ForeignRecords, UnequalLists
from ..._faults.catalogue.values import BadTensors, CutSounds
from ..._faults.finding import Finding, Severity


class Remedy(Enum):
    MEND = auto()
    DROP = auto()
    """The records at fault."""
    KEEP_ONE = auto()
    SKIP = auto()
    """Bytes that cannot be read, which no copy can have."""


def remedy_for(finding: Finding) -> Remedy | None:
    """None if the fault is for the user to judge."""
    match fault := finding.fault:
        case BadBoxes() | StrayWhitespace() | NameSpellings() | SwappedSides():
            return Remedy.MEND
        case UnmappedNames() if fault.differs_in_case:
            return Remedy.MEND
        case WrongSides() if fault.stated == fault.actual[::-1]:
            return Remedy.MEND
        case OddMode() if _differs_only_in_channels(fault):
            return Remedy.MEND
        case BrokenPictures() | CutSounds() | BadTensors() | ForeignRecords() | IncompleteBoxes():
            return Remedy.DROP
        case UnequalLists() | SizeMismatch() if finding.severity is Severity.ERROR:
            return Remedy.DROP
        case FileDamage() | BadChecksums():
            return Remedy.SKIP
        case Repeats():
            return Remedy.KEEP_ONE
    return None


def repair_line(finding: Finding, dataset: str = "ds") -> str | None:
    """The line of Python that repairs a finding of `diagnose`; None if it needs judgement."""
    if finding.code not in REPAIRABLE or remedy_for(finding) is None:
        return None
    call = f'{dataset}.repair("clean", only=["{finding.code}"])'
    return f"clean = {call}  # list more codes to repair them in the same copy"


def _differs_only_in_channels(fault: OddMode) -> bool:
    modes = (fault.mode, fault.usual)
    return all(mode.dtype == "uint8" and not mode.is_animated for mode in modes)


REPAIRABLE = (
    *(Code.CUT_RECORD, Code.CUT_HEADER, Code.BAD_HEADER, Code.ZEROED_BYTES, Code.BAD_CHECKSUM),
    *(Code.OVERSIZED_RECORD, Code.CUT_STREAM, Code.CORRUPT_STREAM, Code.STREAM_CHECKSUM),
    *(Code.TRAILING_BYTES, Code.BAD_CHUNK, Code.MISSING_INDEX),
    *(Code.FOREIGN_RECORD, Code.SIZE_MISMATCH, Code.SIDES_SWAPPED, Code.UNEQUAL_LISTS),
    *(Code.CUT_PICTURE, Code.BAD_PICTURE, Code.ODD_MODE, Code.CUT_SOUND, Code.BAD_TENSOR),
    *(Code.BOX_OUTSIDE, Code.BOX_IN_PIXELS, Code.BOX_INVERTED, Code.BOX_NO_AREA),
    *(Code.BOX_TOO_SMALL, Code.BOX_REPEATED),
    *(Code.STRAY_WHITESPACE, Code.NAME_SPELLING, Code.LABEL_MAP),
    *(Code.SPLIT_OVERLAP, Code.DUPLICATE_RECORDS, Code.DUPLICATE_PICTURES),
)
"""The codes of which some or all findings have a remedy."""
