"""Which faults may well be meant, so that `repair` acts on them only if `only` names them."""

import re
from collections import defaultdict

from ..._faults.catalogue.annotations import BadBoxes, NameSpellings, StrayWhitespace
from ..._faults.catalogue.dataset import Duplicates, Repeats
from ..._faults.catalogue.pictures import BrokenPictures, OddMode, PictureFlaw
from ..._faults.catalogue.structure import ForeignRecords, UnequalLists
from ..._faults.finding import Finding, Severity
from ..._protos.parsed import Key, StoredKind
from ..._records.splits import Splits
from ..._schema.conventions.labels import is_label_name
from ..._schema.regions import stored
from ..._schema.sample import parent
from ..._schema.schema import Schema
from .remedies import Remedy, remedy_for

_FOLD = re.compile(r"(?<![a-z])(?:k?fold|cv)[-_=]?(\d+)", re.IGNORECASE)


def needs_naming(finding: Finding, schema: Schema, splits: Splits) -> bool:
    """The records must have been counted."""
    count, records = len(finding.addresses), splits.records.numbered
    match fault := finding.fault:
        case BadBoxes():
            return fault.may_be_convention
        case OddMode():
            loses_data = fault.mode.channels > fault.usual.channels
            return loses_data and (3 * fault.count > fault.usual_count or 2 * count > records)
        case NameSpellings():
            return _may_be_classes_apart(fault, schema)
        case StrayWhitespace():  # A language model's targets begin with a space.
            is_usual = 2 * count > records and not fault.is_trimmed_elsewhere
            return is_usual and fault.example == b" " + fault.trimmed
        case Repeats():
            return _has_folds(splits) or (isinstance(fault, Duplicates) and fault.may_be_chance)
        case ForeignRecords():
            return 2 * count >= records
        case BrokenPictures() if fault.flaw is PictureFlaw.EMPTY and _has_frames(fault.key, schema):
            return True  # Padding.
        case UnequalLists() if 0 in (fault.length, fault.wanted) and count > max(1, records / 10):
            return True  # Where many are empty, that is how the writer says "none".
    if remedy_for(finding) is not Remedy.DROP:
        return False
    is_usual = 2 * count > records or any(
        2 * splits.holds(name, finding.addresses).sum() > max(2, splits.size(name))
        for name in splits.files
    )
    return is_usual or finding.severity is not Severity.ERROR


def _has_frames(key: Key, schema: Schema) -> bool:
    return key.is_list or bool(schema.reading(key).lead)


def _has_folds(splits: Splits) -> bool:
    """The folds of a cross-validation hold the same records by design."""
    return len({tuple(_FOLD.findall(shard.source.path)) for shard in splits.records.shards}) > 1


def _may_be_classes_apart(fault: NameSpellings, schema: Schema) -> bool:
    """The ids of two spellings tell. Without ids, a slip is rare, and `Cm7` beside `CM7` is not."""
    ids, counts = _class_ids(fault.key, schema), fault.counts
    return any(
        ids[odd].isdisjoint(ids[usual])
        if ids[odd] and ids[usual]
        else counts[odd] > max(2, counts[usual] / 4)
        for odd, usual in fault.usual.items()
    )


def _class_ids(key: Key, schema: Schema) -> defaultdict[bytes, set[int]]:
    """The ids that sampled records store beside each of a feature's names."""
    ids = defaultdict[bytes, set[int]](set)
    labels = (
        other
        for other, column in schema.sample.columns.items()
        if column.stored == StoredKind.INT and is_label_name(other.name)
        if parent(other.name) == parent(key.name)
    )
    label = next(labels, None)
    for record in schema.sample.records:
        names, numbers = stored(record, key, 0).tolist(), stored(record, label, 0).tolist()
        for name, number in zip(names, numbers, strict=True) if len(names) == len(numbers) else ():
            ids[name].add(number)
    return ids
