"""Detects stray whitespace, two spellings of a class, and ids that disagree with their names."""

from collections.abc import Iterator

import numpy as np

from ..._protos.batch import BYTES, INT, Batch, RaggedColumn
from ..._protos.parsed import Key, StoredKind
from ..._schema.conventions.labels import is_label
from ..._schema.feature_type import FeatureType, Kind, Role
from ..._schema.sample import words
from ..._schema.schema import Schema
from ..._schema.vocabulary import Vocabulary
from ..._stats.finder import Measure
from ..._stats.groups import union
from ..box_lists import box_columns
from ..catalogue.annotations import (
    NameSpellings,
    StrayClassIds,
    StrayWhitespace,
    StrayWhitespaceInKey,
    UnmappedIds,
    UnmappedNames,
)
from ..context import CheckContext
from ..probe import Observation, Probe, counts_of, items_of
from ..registry import column_probes, dataset_probes, detector

_NAME_WORDS = {"name", "names", "filename", "file", "path", "synset", "id", "key", "format"}
_LONGEST_NAME = 300
_LONGEST_CATEGORY = 40
_MOST_CATEGORIES = 1000
_MOST_NAMES = 2000
_RARE = 0.1
_IS_SPACE = np.zeros(256, bool)
_IS_SPACE[list(b" \t\r\n")] = True
_BYTE_ORDER_MARK = "\ufeff".encode()
_UNLABELLED = -1


def trimmed(text: bytes) -> bytes:
    return text.removeprefix(_BYTE_ORDER_MARK).strip()


def _is_name(key: Key, feature_type: FeatureType) -> bool:
    return is_label(key, feature_type) or not _NAME_WORDS.isdisjoint(words(key.name))


@column_probes
def whitespace_probes(schema: Schema, key: Key) -> Iterator[Probe]:
    feature_type, column = schema.reading(key), schema.column(key)
    if feature_type.kind != Kind.TEXT or "token" in key.name:
        return
    longest = max(map(len, column.arrays), default=0)
    is_category = column.longest == 1 and not key.is_list and longest <= _LONGEST_CATEGORY
    if is_category or (_is_name(key, feature_type) and longest <= _LONGEST_NAME):
        yield Whitespace(key)


class Whitespace(Probe):
    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        strings = lists.strings
        octets = np.frombuffer(strings.data, np.uint8)
        firsts = octets.take(strings.starts)
        is_odd = _IS_SPACE.take(firsts) | _IS_SPACE.take(octets.take(strings.ends - 1))
        for at in np.flatnonzero(firsts == _BYTE_ORDER_MARK[0]).tolist():
            is_odd[at] |= strings.data.startswith(_BYTE_ORDER_MARK, strings.starts[at])
        if len(odd := np.flatnonzero(is_odd & (strings.lengths > 1))):
            example = next(iter(strings[odd[:1]]))[:_LONGEST_NAME]
            self.note("padded", batch.addresses[lists.value_rows(BYTES)[odd]], example)

    def faults(self, context: CheckContext) -> Iterator[StrayWhitespace]:
        if not (group := self.found("padded")) or self.key not in context.features:
            return
        text, texts = trimmed(group.example), context.features[self.key].texts
        has_twin = text in texts.counts
        is_category = has_twin and texts.is_exact and len(texts.counts) <= _MOST_CATEGORIES
        if is_category or _is_name(self.key, context.feature_type(self.key)):
            yield StrayWhitespace(
                self.key, group.example, text, has_twin, addresses=group.addresses
            )


@detector
def padded_keys(context: CheckContext) -> Iterator[StrayWhitespaceInKey]:
    for key, _ in context.columns:
        if key.name != (name := key.name.removeprefix("\ufeff").strip()):
            yield StrayWhitespaceInKey(key.name, name)


@detector
def spellings(context: CheckContext) -> Iterator[NameSpellings]:
    for key, feature in context.columns:
        counts, feature_type = feature.texts.counts, context.feature_type(key)
        if not 1 < len(counts) <= _MOST_CATEGORIES or not feature.texts.is_exact:
            continue
        if feature_type.kind != Kind.TEXT or not is_label(key, feature_type):
            continue
        commonest: dict[bytes, bytes] = {}
        usual = {
            text: spelling
            for text, _ in feature.texts.top(len(counts))
            # Single letters are classes of their own in either case.
            if len(text) > 2 and (spelling := commonest.setdefault(text.lower(), text)) != text
        }
        if usual and 4 * len(counts) <= max(counts.total(), 12):
            addresses = context.finder.among(key, Measure.TEXT, usual).addresses
            yield NameSpellings(key, usual, dict(counts), addresses=addresses)


@dataset_probes
def class_probes(schema: Schema) -> Iterator[Probe]:
    for key, column in schema.sample.columns.items():
        feature_type = schema.reading(key)
        is_id = feature_type.role == Role.CLASS and column.stored == StoredKind.INT
        if is_id and feature_type.names and feature_type.names.known:
            yield MappedIds(key, feature_type.names)
    for boxes in box_columns(schema):
        names = schema.reading(boxes.label).names if boxes.label else schema.sidecars.label_map
        if boxes.text and names and names.known:
            yield MappedNames(boxes.text, boxes.label, names)
        elif boxes.text and boxes.label and not names:
            yield ClassIds(boxes.label, boxes.text)


def _named_ids(
    batch: Batch, texts: Key, ids: Key | None
) -> Iterator[tuple[bytes, int | None, int]]:
    """Each name with its id and address. The id is None unless the record has one for each."""
    if (names := batch.columns.get(texts)) is None:
        return
    paired = np.full(len(names.strings), None)
    if ids and (numbers := batch.columns.get(ids)):
        named, numbered = names.value_rows(BYTES), numbers.value_rows(INT)
        is_paired = np.bincount(named, minlength=len(batch)) == counts_of(batch, ids)
        is_paired &= np.bincount(numbered, minlength=len(batch)) == counts_of(batch, ids)
        paired[is_paired[named]] = numbers.ints[is_paired[numbered]].tolist()
    for (name, _, address), number in zip(items_of(names, batch), paired, strict=True):
        if name:
            yield name, number, address


class ClassIds(Probe):
    """Where no label map says which id is right, the commonest of each name is."""

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        self.note_each(
            (name, number, address, None)
            for name, number, address in _named_ids(batch, self.keys[1], self.key)
            if number is not None and (name in self.noted or len(self.noted) < _MOST_NAMES)
        )

    def faults(self, context: CheckContext) -> Iterator[StrayClassIds]:
        strays = []
        for name in sorted(name for name in self.noted if isinstance(name, bytes)):
            groups = list(self.forms(name).values())
            strays += [(name, odd) for odd in groups[1:] if odd.count <= _RARE * groups[0].count]
        if strays:
            name, addresses = strays[0][0], union(group.addresses for _, group in strays)
            yield StrayClassIds(self.key, name, self.noted[name].counts(), addresses=addresses)


class MappedIds(Probe):
    def __init__(self, key: Key, names: Vocabulary) -> None:
        super().__init__(key)
        self._origin = names.origin or "the vocabulary"
        self._ids = np.array([number for number in names.known if abs(number) < 1 << 63])
        self._range = min(names.known), max(names.known)

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        if (is_unknown := ~np.isin(lists.ints, self._ids) & (lists.ints != _UNLABELLED)).any():
            addresses = batch.addresses[lists.value_rows(INT)[is_unknown]]
            self.note("unknown", addresses, int(lists.ints[is_unknown][0]))

    def faults(self, context: CheckContext) -> Iterator[UnmappedIds]:
        if group := self.found("unknown"):
            example, addresses = group.example, group.addresses
            yield UnmappedIds(self.key, self._origin, example, *self._range, addresses=addresses)


class MappedNames(Probe):
    def __init__(self, key: Key, ids: Key | None, names: Vocabulary) -> None:
        super().__init__(key, *filter(None, [ids]))
        self._id_key = ids
        self._origin = names.origin or "the vocabulary"
        self._by_id = {
            number: name.encode(errors="replace") for number, name in names.known.items()
        }
        self._names = set(self._by_id.values())
        self._spellings = {name.lower(): name for name in sorted(self._names, reverse=True)}

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        found: list[Observation] = []
        for name, number, address in _named_ids(batch, self.key, self._id_key):
            if number is None:
                agrees = trimmed(name) in self._names
            else:  # An id that the map lacks is a fault of its own.
                agrees = self._by_id.get(number) in (None, trimmed(name))
            if not agrees:
                twin = self._spellings.get(trimmed(name).lower())
                mapped = twin if number is None else self._by_id[number]
                is_case = twin is not None and twin == mapped and trimmed(name) not in self._names
                found.append(("differs", is_case, address, (name[:_LONGEST_NAME], number, mapped)))
        self.note_each(found)

    def faults(self, context: CheckContext) -> Iterator[UnmappedNames]:
        for is_case, group in self.forms("differs").items():
            name, number, mapped = group.example
            yield UnmappedNames(
                self.key, self._origin, name, number, mapped, is_case, addresses=group.addresses
            )
