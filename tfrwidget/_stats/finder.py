"""Finds the records in which a feature takes a given form: in the profile, or else by a scan.

Callers ask twice. The first round leaves the queries that the profile cannot answer in full, a
`RecordSearch` answers them in one pass, and the second round uses those answers.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Array
from .._protos.batch import BYTES, INT, KINDLESS, Batch, RaggedColumn
from .._protos.parsed import Key
from .._records.records import RecordSet, pack
from .._schema.kinds import KINDS, Header
from .._schema.kinds.audio import wav_form
from .groups import UNLIMITED, RecordGroup, RecordGroups, union
from .statistics import FeatureStatistics, Sizes, Statistics

_MOST_FORMS = 256


class Measure(Enum):
    """What is measured in each record. The result is called its form."""

    ABSENCE = auto()
    """The record lacks the key. The form is None."""
    KIND = auto()
    COUNT = auto()
    """The number of values in one Feature: a record's, or a step's."""
    STEPS = auto()
    TOTAL = auto()
    """The number of values in all steps of a record."""
    BYTES = auto()
    """The length of each bytes value."""
    INT = auto()
    NUMBERS = auto()
    """The query's test gets an array of numbers, and returns a mask. The form is None."""
    TEXT = auto()
    """Each bytes value itself."""
    HEADER = auto()
    """The header of each picture or serialized array."""
    WAV = auto()
    VALUE = auto()
    """Whatever the query's test returns for each bytes value."""


_OF_FEATURES = (Measure.KIND, Measure.COUNT, Measure.TOTAL)
_OF_VALUES = (Measure.TEXT, Measure.HEADER, Measure.WAV, Measure.VALUE)


class RecordQuery(NamedTuple):
    """The records with a form for which `test(form, *arguments)` is true."""

    key: Key
    measure: Measure
    test: Callable[..., Any]
    """A module's function, so that it pickles."""
    arguments: tuple[Hashable, ...] = ()
    kind: int | None = None
    """For COUNT and NUMBERS, the only kind to look at."""


def anything(form: object) -> bool:
    return True


def _is_among(form: object, forms: frozenset[Any]) -> bool:
    return form in forms


class RecordSearch:
    """The accumulator that answers queries."""

    def __init__(self, queries: Iterable[RecordQuery]) -> None:
        self.found = {
            query: RecordGroups(_MOST_FORMS if query.measure in _OF_VALUES else UNLIMITED)
            for query in queries
        }
        self.names = frozenset(query.key.name for query in self.found)
        self.records = 0

    def add(self, batch: Batch) -> Iterator[None]:
        measured: dict[Any, tuple[list[Any], Array, Array]] = {}
        for query, found in self.found.items():
            lists = batch.columns.get(query.key)
            if query.measure is Measure.ABSENCE:
                if not lists or len(lists.rows) < len(batch):
                    found.add(None, np.delete(batch.addresses, lists.rows if lists else []))
            elif lists and query.measure is Measure.NUMBERS and query.kind:
                values = lists.values(query.kind)
                if len(chosen := np.flatnonzero(query.test(values, *query.arguments))):
                    rows = lists.value_rows(query.kind)[chosen]
                    found.add(None, batch.addresses[rows], values[chosen[0]].item())
            elif lists and query.measure is Measure.VALUE:
                addresses = batch.addresses[lists.value_rows(BYTES)]
                for at, data in enumerate(lists.strings):
                    if form := query.test(data, *query.arguments):
                        found.add(form, addresses[at : at + 1])
                    yield
            elif lists:
                if (what := (query.key, query.measure, query.kind)) not in measured:
                    measured[what] = _measure(lists, query)
                forms, which, rows = measured[what]
                passes = np.array([bool(query.test(f, *query.arguments)) for f in forms], bool)
                if passes.any():
                    times = np.bincount(which).tolist()
                    counts = {forms[at]: times[at] for at in np.flatnonzero(passes)}
                    found.add_counted(counts, batch.addresses[rows[passes[which]]])
            yield
        self.records += len(batch.block or batch)

    def merge(self, other: "RecordSearch") -> None:
        self.records += other.records
        for query, found in self.found.items():
            found.merge(other.found[query])


def _measure(lists: RaggedColumn, query: RecordQuery) -> tuple[list[Any], Array, Array]:
    """The distinct forms, and for each occurrence its form's position and its record's."""
    match query.measure:
        case Measure.HEADER | Measure.WAV | Measure.TEXT:
            readers: dict[Measure, Callable[[bytes], Any]] = {
                Measure.HEADER: header_of,
                Measure.WAV: wav_form,
            }
            form_of = readers.get(query.measure, bytes)
            known: dict[Any, int] = {}
            which = [known.setdefault(form_of(data), len(known)) for data in lists.strings]
            return list(known), np.array(which, np.int64), lists.value_rows(BYTES)
        case Measure.KIND:
            forms, rows = lists.kinds, lists.feature_rows
        case Measure.COUNT:
            kept = lists.kinds != KINDLESS if query.kind is None else lists.kinds == query.kind
            forms, rows = lists.counts[kept], lists.feature_rows[kept]
        case Measure.STEPS if lists.steps is not None:
            forms, rows = lists.steps, lists.rows
        case Measure.BYTES:
            forms, rows = lists.strings.lengths, lists.value_rows(BYTES)
        case Measure.INT:
            forms, rows = lists.ints, lists.value_rows(INT)
        case _:
            forms, rows = lists.per_record(lists.counts), lists.rows
    distinct, places = np.unique(forms, return_inverse=True)
    return distinct.tolist(), places, rows


def header_of(data: bytes) -> Header | None:
    """Of the kinds whose headers a profile keeps."""
    headers = (KINDS[name].recognise(data) for name in ("image", "tensor", "npy"))
    return next(filter(None, headers), None)


class RecordFinder:
    """Given the `records`, a form that nearly all of them have is listed without a scan."""

    def __init__(
        self,
        statistics: Statistics,
        records: RecordSet | None,
        searches: Sequence[RecordSearch] = (),
    ) -> None:
        self.statistics = statistics
        self.records = records
        self.asked: dict[RecordQuery, None] = {}
        self.unanswered: dict[RecordQuery, None] = {}
        """The queries whose records only a further search can list in full."""
        self._searches = searches
        self._every_address: Array | None = None

    def find(
        self,
        key: Key,
        measure: Measure,
        test: Callable[..., Any] = anything,
        *arguments: Hashable,
        kind: int | None = None,
    ) -> RecordGroups:
        """The records with a form that passes the test, as far as they are known."""
        query = RecordQuery(key, measure, test, arguments, kind)
        self.asked[query] = None
        searches = [search for search in self._searches if query in search.found]
        search = max(searches, key=lambda search: search.records, default=None)
        if search and search.records >= self.statistics.records:
            return search.found[query]
        found, is_whole = self._from_profile(query)
        if not is_whole:
            self.unanswered[query] = None
        if search and search.found[query].record_count >= found.record_count:
            return search.found[query]
        return found

    def among(self, key: Key, measure: Measure, forms: Collection[Any]) -> RecordGroups:
        """The records with one of these forms."""
        return self.find(key, measure, _is_among, frozenset(forms))

    def all_but(self, groups: Collection[RecordGroup]) -> Array | None:
        """Every other record; None unless these are listed and the profile covers the files."""
        records = self.records
        if not records or not records.done or records.numbered != self.statistics.records:
            return None
        if not all(group.is_listed for group in groups):
            return None
        if self._every_address is None:
            parts = [pack(at, np.arange(part.count)) for at, part in enumerate(records.parts)]
            self._every_address = np.concatenate(parts)
        excluded = union(group.addresses for group in groups)
        return np.delete(self._every_address, np.searchsorted(self._every_address, excluded))

    def _from_profile(self, query: RecordQuery) -> tuple[RecordGroups, bool]:
        """What the profile knows, and whether that is all."""
        found, feature = RecordGroups(UNLIMITED), self.statistics.features.get(query.key)
        if not feature and self.statistics.has_more_keys:
            return found, False
        if query.measure is Measure.ABSENCE:
            return self._absent(query.key, feature)
        if not feature or (query.kind is not None and not feature.kinds.count(query.kind)):
            return found, True
        forms, is_whole = _profiled_forms(feature, query)
        passing = {f: group for f, group in forms.items() if query.test(f, *query.arguments)}
        if not passing:
            return found, is_whole
        is_mixed = len(feature.kinds.forms.keys() - {KINDLESS}) > 1
        is_whole &= query.kind is None or not is_mixed
        addresses = union(group.addresses for group in passing.values())
        if not all(group.is_listed for group in passing.values()):
            others = [group for form, group in forms.items() if form not in passing]
            is_rest = is_whole and self._is_one_form_a_record(query, feature, forms, others)
            if is_rest and (rest := self.all_but(others)) is not None:
                addresses = rest
            else:
                found.estimate = min(feature.present, sum(g.count for g in passing.values()))
                is_whole = False
        found.add_counted({form: group.count for form, group in passing.items()}, addresses)
        return found, is_whole

    def _is_one_form_a_record(
        self,
        query: RecordQuery,
        feature: FeatureStatistics,
        forms: dict[Any, RecordGroup],
        others: list[RecordGroup],
    ) -> bool:
        """Whether each record outside `others` is sure to have one of the remaining forms."""
        if feature.present != self.statistics.records:
            return False
        is_filled = len(feature.kinds.forms) == 1 and bool(feature.lengths.numbers.min)
        is_filled &= not feature.empty
        if sum(group.count for group in forms.values()) != feature.present:
            return is_filled and not others
        return is_filled or (not query.key.is_list and query.measure in _OF_FEATURES)

    def _absent(self, key: Key, feature: FeatureStatistics | None) -> tuple[RecordGroups, bool]:
        found = RecordGroups()
        # A paused scan is ahead in some columns.
        found.estimate = max(0, self.statistics.records - (feature.present if feature else 0))
        if not found.estimate:
            return found, True
        having = RecordGroups()
        if feature:
            having = feature.steps.groups if key.is_list else feature.kinds
        addresses = None if having.others else self.all_but(having.forms.values())
        found.add_counted({None: found.estimate}, union([] if addresses is None else [addresses]))
        return found, addresses is not None


def _unlisted(count: int) -> RecordGroup:
    group = RecordGroup()
    group.add_unlisted(count)
    return group


def _profiled_forms(
    feature: FeatureStatistics, query: RecordQuery
) -> tuple[dict[Any, RecordGroup], bool]:
    """The forms that the profile has seen, and whether there are no others."""
    match query.measure:
        case Measure.KIND:
            return feature.kinds.forms, True
        case Measure.STEPS:
            return _sizes(feature.steps)
        case Measure.BYTES:
            return _sizes(feature.byte_lengths)
        case Measure.TOTAL if query.key.is_list:
            widths = feature.lengths.groups.forms
            if len(widths) != 1 or feature.kinds.count(KINDLESS) or 0 in widths:
                return {}, False
            steps, is_complete = _sizes(feature.steps)
            return {count * next(iter(widths)): v for count, v in steps.items()}, is_complete
        case Measure.COUNT | Measure.TOTAL:
            return _sizes(feature.lengths)
        case Measure.HEADER | Measure.WAV:
            headers = feature.headers if query.measure is Measure.HEADER else feature.wavs
            bare = (
                feature.byte_lengths.numbers.count - sum(headers.counts().values()) - headers.others
            )
            return headers.forms | ({None: _unlisted(bare)} if bare else {}), not headers.others
    return {}, False


def _sizes(sizes: Sizes) -> tuple[dict[Any, RecordGroup], bool]:
    """Sizes past those whose records are kept may still be counted."""
    if not sizes.groups.others:
        return sizes.groups.forms, True
    counted = zip(sizes.numbers.values.tolist(), sizes.numbers.counts.tolist(), strict=True)
    forms = {size: _unlisted(times) for size, times in counted}
    kept = {
        s: v for s, v in sizes.groups.forms.items() if s not in forms or forms[s].count == v.count
    }
    return forms | kept, sizes.numbers.is_exact
