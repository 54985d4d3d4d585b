"""Detects data that was turned into something else on its way in: base64, text, or a pickle."""

import base64
import binascii
import re
from collections.abc import Iterator

import numpy as np

from ..._protos.batch import BYTES, Batch, RaggedColumn
from ..._protos.parsed import Key, StoredKind
from ..._protos.spans import load
from ..._schema.feature_type import Format, Kind
from ..._schema.kinds import KINDS, recognise
from ..._schema.schema import Schema
from ..._stats.groups import RecordGroup, union
from ..catalogue.codes import Code
from ..catalogue.values import MisencodedValues, Misencoding
from ..context import CheckContext
from ..probe import Probe
from ..registry import column_probes

_ARRAY_KINDS = (Kind.IMAGE, Kind.TENSOR, Kind.NPY, Kind.AUDIO)
_ENDS_READ = 2000
_NUMBER = rb"(?:[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|nan|-?inf|True|False)"
_LIST = re.compile(rb"\[[\[\s]*(?:%b(?:,\s*|\s+|\][\]\[,\s]*)(?:\.\.\.,?\s+)?){2}" % _NUMBER)
_CALL = re.compile(rb"(?:array|tensor|tf\.Tensor)\(\s*[\[\d-]|<tf\.Tensor: ")
_OBJECT = re.compile(rb'<[\w.]+ [ -~]{0,200}at 0x[0-9a-fA-F]+>\Z|Tensor\("')
_BYTES = re.compile(rb"b(['\"])[ -~]*\1\Z")
_BASE64 = re.compile(rb"(?:data:[\w/+.-]+;base64,)?([\w+/\r\n-]{40,}={0,2})\s*\Z")
_STARTS = [b"b'", b'b"', b"ar", b"te", b"tf", b"Te", b"(d", b"(l", b"cn", b"cc"]
_STARTS += [b"/9", b"_9", b"iV", b"R0", b"Uk", b"k0", b"gA", b"da"]  # Signatures, in base64.
_STARTS += [bytes([first, second]) for first in b"[<\x80" for second in range(256)]
_MAY_BE_MISENCODED = np.zeros(1 << 16, bool)
_MAY_BE_MISENCODED[[int.from_bytes(start, "little") for start in _STARTS]] = True
_ONLY_IN_BASE64 = (rb"[a-z]", rb"[A-Z]", rb"\d", rb"[+/=]")


def misencoding(data: bytes) -> tuple[Misencoding, str] | None:
    """What was done to a value, and for base64 the format of the file in it."""
    if KINDS[Kind.PICKLE].recognise(data):
        return Misencoding.PICKLE, Format.NONE
    ends = data if len(data) <= 2 * _ENDS_READ else data[:_ENDS_READ] + data[-_ENDS_READ:]
    if _BYTES.match(ends):
        return Misencoding.PRINTED_BYTES, Format.NONE
    if _OBJECT.match(ends):
        return Misencoding.PRINTED_OBJECT, Format.NONE
    if ends.rstrip()[-1:] in (b"]", b")", b">") and (_LIST.match(ends) or _CALL.match(ends)):
        if b"..." in data:
            return Misencoding.ABRIDGED_ARRAY, Format.NONE
        is_json = b"," in ends and ends[:1] == b"["
        return Misencoding.JSON_LIST if is_json else Misencoding.PRINTED_ARRAY, Format.NONE
    if match := _BASE64.match(ends):
        try:
            start = base64.b64decode(match[1][:40], b"-_")
        except binascii.Error:
            return None
        if (known := recognise(start)) and known[0].name in (Kind.IMAGE, Kind.NPY):
            return Misencoding.BASE64_FILE, known[1].format
        if start.startswith((b"RIFF", b"fLaC", b"OggS", b"\x80\x04\x95")):
            return Misencoding.BASE64_FILE, Format.NONE
    return None


def _is_plain_base64(data: bytes) -> bool:
    """With no signature to go by, it must be longer than a hash and use the whole alphabet."""
    start = data[:_ENDS_READ]
    is_varied = all(re.search(part, start + data[-2:]) for part in _ONLY_IN_BASE64)
    return len(data) > 128 and is_varied and bool(re.fullmatch(rb"[A-Za-z\d+/\n]+=*\n?", start))


@column_probes
def misencoding_probes(schema: Schema, key: Key) -> Iterator[Probe]:
    column, is_text = schema.column(key), schema.reading(key).is_text
    if column.stored != StoredKind.BYTES:
        return
    items = column.arrays
    is_base64 = is_text and 2 * sum(map(_is_plain_base64, items)) > len(items)
    # Prose and source code may hold anything once in a while.
    if not is_text or is_base64 or 2 * sum(bool(misencoding(item)) for item in items) >= len(items):
        yield Misencodings(key, is_base64)


class Misencodings(Probe):
    def __init__(self, key: Key, is_base64: bool) -> None:
        super().__init__(key)
        self._is_base64 = is_base64

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        strings = lists.strings
        starts = load(strings.data, strings.starts)[0].astype(np.uint16)
        may_be = _MAY_BE_MISENCODED[starts] | self._is_base64
        likely = np.flatnonzero(may_be & (strings.lengths > 2))
        addresses = batch.addresses[lists.value_rows(BYTES)[likely]].tolist()
        self.note_each(
            ("how", found, address, data[:60])
            for data, address in zip(strings[likely], addresses, strict=True)
            if (found := misencoding(data) or self._plain(data))
        )

    def _plain(self, data: bytes) -> tuple[Misencoding, str] | None:
        is_base64 = self._is_base64 and _is_plain_base64(data)
        return (Misencoding.BASE64, Format.NONE) if is_base64 else None

    def faults(self, context: CheckContext) -> Iterator[MisencodedValues]:
        by_code: dict[Code, dict[tuple[Misencoding, str], RecordGroup]] = {}
        for form, group in self.forms("how").items():
            by_code.setdefault(form[0].code, {})[form] = group
        for groups in by_code.values():
            # An array that lost its middle is the worst case of a printed one, not another cause.
            form = max(groups, key=lambda form: form[0] is Misencoding.ABRIDGED_ARRAY)
            yield MisencodedValues(
                self.key,
                *form,
                groups[form].example,
                context.feature_type(self.key).kind in _ARRAY_KINDS,
                addresses=union(group.addresses for group in groups.values()),
            )
