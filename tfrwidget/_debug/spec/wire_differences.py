"""Records on which TensorFlow's hand-written parser and protobuf disagree.

They agree on whatever a protobuf library writes, so only a batch's irregular records are read here.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from ..._faults.catalogue.spec_records import DisputedRecords, Readers
from ..._faults.catalogue.structure import ForeignRecords
from ..._faults.finding import Finding
from ..._protos.batch import BYTES, FLOAT, INT, KINDLESS, Batch, ParsedColumns, kind_code
from ..._protos.example import parse_example
from ..._protos.messages import try_parse
from ..._protos.parsed import Key, Parsed, PayloadType
from ..._protos.wire import FIXED32, FIXED64, LENGTH, VARINT, read_varint
from ..._stats.groups import RecordGroups

Form = tuple[int, int]
"""A Feature's kind and its number of values."""
_FIRST, _SECOND = 0x0A, 0x12
_UNPACKED = {FLOAT: 0x0D, INT: 0x08}
_CONTINUATIONS = bytes(range(0x80, 0x100))


class _Cursor:
    """Like protobuf's C++ stream, it lets a message claim more bytes than there are."""

    def __init__(self, data: bytes) -> None:
        self.data, self.at = data, 0

    def __bool__(self) -> bool:
        return self.at < len(self.data)

    def takes(self, tag: int) -> bool:
        is_next = self.data[self.at : self.at + 1] == bytes([tag])
        self.at += is_next
        return is_next

    def varint(self) -> int:
        value, self.at = read_varint(self.data, self.at)
        return value

    def body(self, size: int | None = None, *, whole: bool = True) -> bytes:
        size = self.varint() if size is None else size
        start, self.at = self.at, self.at + size
        if whole and self.at > len(self.data):
            raise ValueError("a field is longer than the record")
        return self.data[start : self.at]

    def repeated(self, objection: str) -> Iterator[bytes]:
        while self:
            if not self.takes(_FIRST):
                raise ValueError(objection)
            yield self.body(whole=False)


def _entries(payload: bytes, is_sequence: bool) -> Iterator[tuple[Key, bytes]]:
    cursor = _Cursor(payload)
    while cursor:
        if (is_list := is_sequence and cursor.takes(_SECOND)) or cursor.takes(_FIRST):
            for entry in _Cursor(cursor.body(whole=False)).repeated(
                "Features has an unknown field"
            ):
                name, value = _entry(_Cursor(entry), is_sequence)
                yield Key(name.decode(errors="replace"), is_list), value
        elif (wire_type := cursor.varint() & 7) == VARINT:
            cursor.varint()
        elif wire_type in (LENGTH, FIXED32, FIXED64):
            cursor.body({FIXED32: 4, FIXED64: 8}.get(wire_type), whole=wire_type != LENGTH)
        else:
            raise ValueError("the record has a group field")


def _entry(cursor: _Cursor, is_sequence: bool) -> tuple[bytes, bytes]:
    value = cursor.body() if not is_sequence and cursor.takes(_SECOND) else None
    name = cursor.body() if cursor.takes(_FIRST) else None
    value = cursor.body() if value is None and cursor.takes(_SECOND) else value
    if name is None or value is None or cursor:
        raise ValueError("a map entry is not just a key and then a value")
    return name, value


def _form(feature: bytes, is_step: bool) -> Form:
    if not feature:
        return KINDLESS, 0
    cursor, kind = _Cursor(feature), feature[0] >> 3
    if kind not in (BYTES, FLOAT, INT) or not cursor.takes(kind << 3 | LENGTH):
        raise ValueError("a Feature starts with an unknown field")
    values = _Cursor(cursor.body(whole=False))
    if kind == BYTES:
        count = sum(1 for _ in values.repeated("a list has an unknown field"))
    elif values.takes(_FIRST):
        packed = values.body(whole=False)
        count = len(packed) // 4 if kind == FLOAT else len(packed.translate(None, _CONTINUATIONS))
        if kind == INT and packed[-1:] >= b"\x80":
            raise ValueError("a number does not end")
    else:
        count = 0
        while values:
            if not values.takes(_UNPACKED[kind]):
                raise ValueError("a list mixes packed and unpacked values, or has an unknown field")
            _ = values.body(4) if kind == FLOAT else values.varint()
            count += 1
    if is_step and (cursor or values):
        raise ValueError("a step is written in pieces")
    return kind, count


def tensorflow_forms(
    payload: bytes, keys: Collection[Key], is_sequence: bool
) -> dict[Key, list[Form]]:
    """What TensorFlow finds under these keys. Raises ValueError with what stops it."""
    found: dict[Key, bytes] = {}
    for key, value in _entries(payload, is_sequence):
        # The Example parser passes over a Feature with no kind, even for an earlier one.
        if key in keys and (value or is_sequence or key not in found):
            found[key] = value
    return {
        key: [_form(step, True) for step in _Cursor(value).repeated("a list has an unknown field")]
        if key.is_list
        else [_form(value, False)]
        for key, value in found.items()
    }


def _stand_in(forms: dict[Key, list[Form]]) -> Parsed:
    """A record with these forms, for one whose values protobuf cannot give."""
    fillers = {BYTES: np.array([b""], object), FLOAT: np.zeros(1, "f4"), INT: np.zeros(1, "i8")}
    columns = {
        key: [fillers[kind].repeat(count) if kind else None for kind, count in steps]
        for key, steps in forms.items()
    }
    features = {key.name: steps[0] for key, steps in columns.items() if not key.is_list}
    lists = {key.name: steps for key, steps in columns.items() if key.is_list}
    return Parsed(PayloadType.EXAMPLE, features, lists)


class AsTensorFlowReads:
    """An accumulator of the records that the two read differently. The rest go to `inner`."""

    names = None

    def __init__(self, keys: Collection[Key], is_sequence: bool, inner: Sequence[Any]) -> None:
        self._keys = frozenset(keys)
        self._is_sequence = is_sequence
        self.inner = inner
        self.verdicts = {verdict: RecordGroups() for verdict in Readers}
        """By the reason; for records that neither reads, by their type."""

    def add(self, batch: Batch) -> Iterator[None]:
        if not batch.is_regular and batch.block:
            kept: dict[int, Parsed] = {}
            for at, (row, stored) in enumerate(
                zip(batch.addresses.tolist(), batch.block, strict=True)
            ):
                verdict, reason, parsed = self._judge(stored.payload)
                if verdict is Readers.NEITHER:
                    reason = batch.foreign.get(at, PayloadType.BYTES)
                if verdict:
                    self.verdicts[verdict].add(reason, np.array([row]))
                if parsed:
                    kept[row] = parsed
                yield
            rows = np.array(list(kept), np.int64)
            batch = Batch(rows, ParsedColumns(list(kept.values()), None), batch.block, False)
        for accumulator in self.inner:
            yield from accumulator.add(batch)

    def merge(self, other: "AsTensorFlowReads") -> None:
        for mine, theirs in zip(self.inner, other.inner, strict=True):
            mine.merge(theirs)
        for verdict, found in self.verdicts.items():
            found.merge(other.verdicts[verdict])

    def _judge(self, payload: bytes) -> tuple[Readers | None, str, Parsed | None]:
        parsed = parse_example(payload)
        try:
            forms = tensorflow_forms(payload, self._keys, self._is_sequence)
        except ValueError as objection:
            return (
                (Readers.PROTOBUF, str(objection), None) if parsed else (Readers.NEITHER, "", None)
            )
        if not parsed:
            is_valid = try_parse("SequenceExample" if self._is_sequence else "Example", payload)
            return Readers.TENSORFLOW if is_valid is None else None, "", _stand_in(forms)
        for key in sorted(self._keys):
            steps = parsed.steps(key) if key in parsed else []
            shown = [(kind_code(v), 0 if v is None else len(v)) for v in steps]
            if shown != forms.get(key, []):
                return Readers.BOTH_DIFFERENTLY, f"{key.name!r} is read in another way", None
        return None, "", parsed

    def findings(self) -> Iterator[Finding]:
        for readers, found in self.verdicts.items():
            if found and readers is Readers.NEITHER:
                expected = (
                    PayloadType.SEQUENCE_EXAMPLE if self._is_sequence else PayloadType.EXAMPLE
                )
                first = min(found.forms, key=lambda form: found.forms[form].first)
                yield ForeignRecords(expected, first, addresses=found.addresses).finding()
            elif found:
                reasons = [reason for reason in found.counts() if reason]
                yield DisputedRecords(readers, reasons, addresses=found.addresses).finding()
