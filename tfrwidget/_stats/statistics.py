"""The profile of every column, as an accumulator."""

from collections import Counter
from collections.abc import Iterator
from itertools import repeat
from operator import add

import numpy as np

from .._base import limits
from .._base.arrays import Array, is_constant
from .._protos.batch import BYTES, KINDLESS, Batch, RaggedColumn
from .._protos.dense_tensors import group_dense_tensors
from .._protos.parsed import Key
from .._protos.spans import Spans, group_equal
from .._records.records import RecordSet, unpack
from .._scan.scan import each_record
from .._schema.feature_type import Format, Kind
from .._schema.kinds import KINDS, Header
from .._schema.kinds.audio import Wav, wav_form
from .._schema.kinds.picture_structure import quick_header
from .._schema.schema import Schema
from .groups import RecordGroups
from .numbers import Numbers, commonest

_ADDRESSES_KEPT = 2000
_TEXTS_COUNTED = 1024
_LONGEST_TEXT_COUNTED = 1000
_GROUPED_IN_BULK = 32
_HEAD_BYTES = 4096
"""A picture's size is usually in these, which spares a copy of the rest."""
_HEADER_KINDS = {
    b"\xff\xd8": Kind.IMAGE,
    b"\x89P": Kind.IMAGE,
    b"GI": Kind.IMAGE,
    b"RI": Kind.IMAGE,
    b"II": Kind.IMAGE,
    b"MM": Kind.IMAGE,
    b"BM": Kind.IMAGE,
    b"\x93N": Kind.NPY,
    **{bytes([8, dtype]): Kind.TENSOR for dtype in range(1, 34)},
}
_HAS_HEADER = np.zeros(1 << 16, bool)
_HAS_HEADER[[int.from_bytes(start, "little") for start in _HEADER_KINDS]] = True


class Sizes:
    """A distribution of counts or lengths, and which records have the rare ones."""

    def __init__(self) -> None:
        self.numbers = Numbers()
        self.groups = RecordGroups(most_listed=_ADDRESSES_KEPT)

    def add(self, sizes: Array, rows: Array) -> None:
        if len(sizes) and is_constant(sizes):
            self.numbers.add_repeated(int(sizes[0]), len(sizes))
            self.groups.add(int(sizes[0]), rows)
        else:
            self.numbers.add(sizes)
            self.groups.add_each(sizes, rows)

    def merge(self, other: "Sizes") -> None:
        self.numbers.merge(other.numbers)
        self.groups.merge(other.groups)


class Texts:
    """The commonest bytes values. Once some are dropped, the counts are lower bounds."""

    def __init__(self) -> None:
        self.counts: Counter[bytes] = Counter()
        self.is_exact = True

    def add(self, strings: Spans, lengths: Array) -> None:
        if len(strings) > 64 and lengths.max() <= _GROUPED_IN_BULK:
            groups, members = group_equal(strings)
            counts = np.bincount(groups)
            if len(counts) > _TEXTS_COUNTED:
                kept, self.is_exact = commonest(counts, _TEXTS_COUNTED), False
                members, counts = members[kept], counts[kept]
            found, before = list(strings[members]), self.counts.get
            totals = map(add, counts.tolist(), map(before, found, repeat(0)))
            dict.update(self.counts, zip(found, totals, strict=True))  # Counter's loops in Python.
        else:
            is_short = lengths <= _LONGEST_TEXT_COUNTED
            self.is_exact &= bool(is_short.all())
            self.counts.update(strings[is_short])
        self._trim()

    def merge(self, other: "Texts") -> None:
        self.counts.update(other.counts)
        self.is_exact &= other.is_exact
        self._trim()

    def top(self, number: int) -> list[tuple[bytes, int]]:
        return sorted(self.counts.items(), key=lambda item: (-item[1], item[0]))[:number]

    def _trim(self) -> None:
        if len(self.counts) > 2 * _TEXTS_COUNTED:
            self.counts = Counter(dict(self.counts.most_common()[:_TEXTS_COUNTED]))
            self.is_exact = False


class FeatureStatistics:
    """What one column's stored values are like: presence, kinds, sizes, headers and values."""

    def __init__(self) -> None:
        self.present = self.kindless = self.empty = self.nbytes = 0
        self.kinds = RecordGroups(most_listed=_ADDRESSES_KEPT)
        """Of Features: records, or steps."""
        self.lengths = Sizes()
        """Values a Feature that has a kind: a record's count, or a step's width."""
        self.steps = Sizes()
        self.byte_lengths = Sizes()
        self.headers = RecordGroups(most_listed=_ADDRESSES_KEPT)
        self.wavs = RecordGroups(most_listed=_ADDRESSES_KEPT)
        self.sides = (Numbers(), Numbers())
        """Heights and widths of pictures."""
        self.numbers = Numbers()
        self.texts = Texts()

    @property
    def first(self) -> int:
        """The packed address of the first record that has it."""
        return min(v.first for v in [*self.kinds.forms.values(), *self.steps.groups.forms.values()])

    @property
    def side_ranges(self) -> list[tuple[int, int]]:
        """The least and the greatest height, then width; nothing if there are no pictures."""
        return [(int(side.min), int(side.max)) for side in self.sides if side.count]

    def add(self, lists: RaggedColumn, addresses: Array) -> None:
        self.present += len(lists.rows)
        self.nbytes += lists.nbytes
        is_everywhere = lists.steps is None and len(lists.rows) == len(addresses)
        rows = addresses if is_everywhere else addresses[lists.feature_rows]
        self.kinds.add_each(lists.kinds, rows)
        counts = lists.counts
        if KINDLESS in lists.kinds.tobytes():
            has_kind = lists.kinds != KINDLESS
            counts, rows = counts[has_kind], rows[has_kind]
        self.lengths.add(counts, rows)
        if lists.steps is None:
            self.kindless += len(lists.kinds) - len(counts)
            self.empty += len(counts) - int(np.count_nonzero(counts))
        else:
            self.steps.add(lists.steps, addresses[lists.rows])
            self.empty += len(lists.steps) - int(np.count_nonzero(lists.steps))
        self.numbers.add(lists.narrow_ints)
        self.numbers.add(lists.floats)
        if len(lists.strings):
            owners = lists.value_rows(BYTES)
            is_one_each = is_everywhere and owners is lists.rows
            self._add_strings(lists.strings, addresses if is_one_each else addresses[owners])

    def _add_strings(self, strings: Spans, rows: Array) -> None:
        lengths = strings.lengths
        self.byte_lengths.add(lengths, rows)
        self.texts.add(strings, lengths)
        likely = np.flatnonzero(_HAS_HEADER.take(strings.heads.astype(np.uint16)) & (lengths >= 4))
        if len(likely):
            self._add_headers(strings[likely], rows[likely])

    def _add_headers(self, strings: Spans, rows: Array) -> None:
        found: dict[Header, list[int]] = {}
        wavs: dict[Wav, list[int]] = {}
        tensors, others = group_dense_tensors(strings)
        for group in tensors:
            header = Header(Format.TENSOR, *group.header)
            found.setdefault(header, []).extend(rows[group.members].tolist())
        columns = (column[others].tolist() for column in (rows, strings.starts, strings.ends))
        head = b""
        alike: list[int] = []
        for row, start, end in zip(*columns, strict=True):
            if head and strings.data.startswith(head, start, end):  # Like the picture before.
                alike.append(row)
                continue
            if quick := quick_header(data := strings.data[start : min(end, start + _HEAD_BYTES)]):
                head, alike = data[: quick[1]], found.setdefault(quick[0], [])
                alike.append(row)
                continue
            data = strings.data[start:end]
            if known := KINDS[_HEADER_KINDS[data[:2]]].recognise(data):
                found.setdefault(known, []).append(row)
            elif wav := wav_form(data):
                wavs.setdefault(wav, []).append(row)
        for wav, having in wavs.items():
            self.wavs.add(wav, np.array(having))
        sides = []
        for header, having in found.items():
            self.headers.add(header, np.sort(having))
            if header.mode and header.shape:
                sides += [header.shape[-3:-1]] * len(having)
        for numbers, sizes in zip(self.sides, zip(*sides, strict=True), strict=False):
            if len(set(sizes)) == 1:
                numbers.add_repeated(sizes[0], len(sizes))
            else:
                numbers.add(np.array(sizes))

    def merge(self, other: "FeatureStatistics") -> None:
        for name, mine in vars(self).items():
            theirs = getattr(other, name)
            if isinstance(mine, int):
                setattr(self, name, mine + theirs)
            elif isinstance(mine, tuple):
                for side, their_side in zip(mine, theirs, strict=True):
                    side.merge(their_side)
            else:
                mine.merge(theirs)


class Statistics:
    """An accumulator of the FeatureStatistics of every column."""

    names: frozenset[str] | None = None

    def __init__(self) -> None:
        self.records = self.nbytes = 0
        self.features: dict[Key, FeatureStatistics] = {}
        self.irregular = RecordGroups(most_listed=_ADDRESSES_KEPT)
        """Under True, the records that are not encoded as protobuf libraries write an Example."""
        self.has_more_keys = False
        """Whether keys past the limit were left out."""
        self.is_inside_batch = False

    def add(self, batch: Batch) -> Iterator[None]:
        self.is_inside_batch = True
        for key in batch.columns:
            if feature := self._admit(key):
                feature.add(batch.columns[key], batch.addresses)
                yield
        self.is_inside_batch = False
        if not batch.is_regular:
            self.irregular.add(True, batch.addresses)
        self.records += len(batch)
        self.nbytes += batch.block.nbytes if batch.block else 0

    def merge(self, other: "Statistics") -> None:
        self.records += other.records
        self.nbytes += other.nbytes
        self.irregular.merge(other.irregular)
        self.has_more_keys |= other.has_more_keys
        for key, theirs in other.features.items():
            if feature := self._admit(key):
                feature.merge(theirs)

    def _admit(self, key: Key) -> FeatureStatistics | None:
        if key not in self.features:
            if len(self.features) >= limits.DISTINCT_KEYS:
                self.has_more_keys = True
                return None
            self.features[key] = FeatureStatistics()
        return self.features[key]


def meet_late_columns(statistics: Statistics, records: RecordSet, schema: Schema) -> None:
    """Describe each column that the schema's sample lacks by the first record with values of it."""
    if statistics.is_inside_batch:  # A wide record would be parsed again after every pause.
        return
    late: dict[int, list[Key]] = {}
    for key, feature in statistics.features.items():
        if schema.lacks(key):
            filled = [group.first for size, group in feature.lengths.groups.forms.items() if size]
            address = min(filled, default=feature.first)
            is_news = filled or key not in schema.sample.columns
            if is_news and schema.origin(key) != (id(records), address):
                late.setdefault(address, []).append(key)
    addresses = sorted(late)
    found = each_record(records, list(map(unpack, addresses)))
    for address, stored in zip(addresses, found, strict=True):
        record = schema.parse(stored)
        keys = [key for key in late[address] if key in record]
        schema.describe_by(record, keys, (id(records), address))
