"""The type of each of a dataset's columns, from every source of evidence."""

import warnings
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from .._base import limits
from .._base.errors import TFRecordError
from .._base.phrases import did_you_mean
from .._protos.parsed import Key, Parsed
from .._protos.payload import parse_payload
from .._records.block import RawRecord
from .._records.records import RecordSet
from .conventions.objects import Annotations, find_annotations
from .conventions.tokens import holds_text
from .feature_type import REST, FeatureType, Kind, Role
from .guessing.column import guess_reading
from .guessing.doubts import NO_VALUES
from .inference import Correction, Inference
from .read_as import TypeOverride, apply_choice
from .recent import Recent
from .sample import Column, Sample, draw_sample
from .sidecars import Sidecars
from .value import Value
from .vocabulary import Vocabulary

_PLAIN = FeatureType(Kind.NUMBERS, shape=())
_LARGE_RECORD = 256 << 10
T = TypeVar("T")


class _LateColumn(NamedTuple):
    """A column that the sample lacks, as one record shows it."""

    column: Column
    guess: FeatureType
    origin: Hashable


class Schema:
    """Says how each column decodes. A dataset and all its subsets share one.

    What `value` gives depends on the sample, the user's options and the record itself, and never
    on other records that were read. Only `correct`, after a scan of every record, changes a guess.
    """

    def __init__(
        self,
        records: RecordSet,
        sidecars: Sidecars,
        choices: dict[str, TypeOverride],
        vocabularies: dict[str, Vocabulary],
        message_class: Any,
    ) -> None:
        self.records = records
        self.sidecars = sidecars
        self.choices = choices
        self.vocabularies = vocabularies
        self.message_class = message_class
        self.revision = 0
        """Goes up whenever a column is added or its type changes."""
        self.type_changes = 0
        """Goes up when a known feature is read anew, which voids all that was decoded from it."""
        self.is_checked = False
        """Whether a scan of every record has checked the guesses."""
        self.corrections: list[Correction] = []
        self.untold: list[Correction] = []
        """The corrections of which no warning has been given yet."""
        self.last_large = Recent(3)
        self._late: dict[Key, _LateColumn] = {}
        self._readings: dict[Key, FeatureType] = {}

    def parse(self, stored: RawRecord) -> Parsed:
        return parse_payload(stored.payload, self.message_class)

    def parse_to_show(self, stored: RawRecord) -> Parsed:
        """A large record is decoded once for the table, the inspector and the static table."""
        if len(stored.payload) < _LARGE_RECORD:
            return self.parse(stored)
        place = stored.path, stored.offset
        sampled = self.sample.by_place.get(place)
        return self.last_large.parsed(place, lambda: sampled or self.parse(stored))

    @cached_property
    def sample(self) -> Sample:
        return draw_sample(self.records, self.message_class)

    @cached_property
    def inference(self) -> Inference:
        inference = Inference(self.sample, self.sidecars)
        self._warn_of_misspelt_options({key.name for key in inference.types})
        return inference

    def _warn_of_misspelt_options(self, names: set[str]) -> None:
        """Only where a name is close, since a rare key may well be absent from the sample."""
        for option, given in (("read_as", self.choices), ("vocab", self.vocabularies)):
            for name in given.keys() - names:
                is_used = any(fnmatchcase(other, name) for other in names)
                if not is_used and (hint := did_you_mean(name, names - given.keys())):
                    message = f"{option} names {name!r}, which the sampled records lack.{hint}"
                    warnings.warn(message, stacklevel=2)

    @cached_property
    def annotations(self) -> dict[Key, Annotations]:
        """What can be drawn over each picture column."""
        return find_annotations(
            self.sample, {key: self.reading(key) for key in self.inference.types}
        )

    @cached_property
    def _filled_names(self) -> set[str]:
        columns = self.sample.columns
        return {key.name for key, column in columns.items() if column.longest and not key.is_list}

    def keys(self) -> list[Key]:
        return list({**self.inference.types, **self._late})

    def knows(self, key: Key) -> bool:
        return key in self.inference.types or key in self._late

    def column(self, key: Key) -> Column:
        return self._late[key].column if key in self._late else self.sample.columns[key]

    def guess(self, key: Key) -> FeatureType:
        return self._late[key].guess if key in self._late else self.inference.types[key]

    def reading(self, key: Key) -> FeatureType:
        """The guess with the user's choices applied. A choice that cannot apply is left out."""
        if key not in self._readings:
            try:
                self._readings[key] = self.chosen(key, _for_name(self.choices, key.name))
            except TFRecordError:
                return self.chosen(key, None)
        return self._readings[key]

    def is_plain(self, key: Key) -> bool:
        """Whether the column is known to be single numbers that mean nothing but themselves."""
        return self._readings.get(key) == _PLAIN and key.name not in self.choices

    def chosen(self, key: Key, choice: TypeOverride | None) -> FeatureType:
        """The type that the column would have under this choice."""
        return self._with_options(self.column(key), self.guess(key), choice)

    def choice_for(self, name: str) -> TypeOverride | None:
        """The user's choice for a feature, under its name or under a pattern."""
        return _for_name(self.choices, name)

    def choose(self, name: str, choice: TypeOverride | None) -> None:
        """With no choice, the feature goes back to its guess, and every other keeps its type."""
        self.choices.pop(name, None)
        if not choice and (patterns := [p for p in self.choices if fnmatchcase(name, p)]):
            # No pattern can leave one name out, so its other features are named one by one.
            others = sorted({key.name for key in self.keys()} - {name})
            before = {other: self.choice_for(other) for other in others}
            for pattern in patterns:
                del self.choices[pattern]
            for other, kept in before.items():
                if kept and kept != self.choice_for(other):
                    self.choices[other] = kept
        if choice:
            self.choices[name] = choice
        self._forget_readings()

    def correct(
        self, drawn: Sequence[Parsed], witnesses: Sequence[Parsed], witnessed: Collection[Key]
    ) -> None:
        """Guess again from what a scan of every record has found: see `Inference.revised`."""
        revised = self.inference.revised(drawn, witnesses, witnessed)
        self.is_checked = True
        if revised is not self.inference:
            corrections = self.inference.corrections(revised)
            self.inference, self.sample = revised, revised.sample
            self._late = {}
            self._forget_readings()
            self.corrections = [found for found in corrections if not self._is_overridden(found)]
            self.untold = list(self.corrections)

    def is_in_doubt(self, names: Iterable[str]) -> bool:
        """Whether a scan of every record may yet show that one of these features holds arrays."""
        if self.is_checked or self.sample.is_whole:
            return False
        keys = (Key(name, Key(name, True) in self.sample.columns) for name in names)
        return any(doubt and not doubt.placeholder for doubt in map(self.inference.doubt, keys))

    def lacks(self, key: Key) -> bool:
        """Whether the sample has no values of this column, and no sidecar declares it."""
        return self.inference.doubt(key) == NO_VALUES

    def meet(self, record: Parsed) -> None:
        """List this record's columns that the sample lacks, up to the limit of distinct keys."""
        if record.features.keys() <= self._filled_names and not record.feature_lists:
            return
        room = max(0, limits.DISTINCT_KEYS - len(self.inference.types) - len(self._late))
        new = (key for key in record.keys() if self._is_new(key, record))  # noqa: SIM118
        self.describe_by(record, list(islice(new, room)), None)

    def describe_by(self, record: Parsed, keys: Iterable[Key], origin: Hashable) -> None:
        """Let one record stand for columns that the sample lacks. `origin` says which it is.

        That gives them a heading and a type to show. It has no effect on `value`.
        """
        for key in keys:
            self._late[key] = _LateColumn(*self.inference.from_record(key, record), origin)
            self._readings.pop(key, None)
            self.revision += 1

    def origin(self, key: Key) -> Hashable:
        """What `describe_by` was last given for this column, if anything."""
        return self._late[key].origin if key in self._late else None

    def value(self, key: Key, record: Parsed) -> Value:
        if record is self.last_large.record:
            return self.last_large.value((key, self.revision), lambda: self._value(key, record))
        return self._value(key, record)

    def _value(self, key: Key, record: Parsed) -> Value:
        if self.sample.is_typical(record) and not self._is_replaced_by_other_type(key, record):
            column, reading = self._type_in(key, record)
            if key.is_list and not record.steps(key):
                return Value(key, _of_no_steps(reading, column), record)
            first = next((values for values in record.steps(key) if values is not None), None)
            if first is None or (first.dtype == object) == (reading.kind != Kind.NUMBERS):
                return Value(key, reading, record)
        return Value(key, guess_reading(Column(key, [record]), Sample([record])), record)

    def _is_replaced_by_other_type(self, key: Key, record: Parsed) -> bool:
        """Plain bytes are still read as their column is, since they cannot say what they are."""
        if key.name not in record.replaced:
            return False
        (column, usual), own = self._type_in(key, record), Column(key, [record])
        kind = guess_reading(own, Sample([record])).kind
        is_plain = usual.kind in (Kind.RAW, Kind.BYTES) and kind not in (Kind.TENSOR, Kind.IMAGE)
        return own.stored != column.stored or (kind != usual.kind and not is_plain)

    def _type_in(self, key: Key, record: Parsed) -> tuple[Column, FeatureType]:
        """Raises, saying why, if `read_as` names this very column and cannot apply to it."""
        exception = self.inference.exception(key, record)
        is_usual = not exception and key not in self._late
        column, guess = exception or (self.sample.columns[key], self.inference.types[key])
        if is_usual and key in self._readings:
            return column, self._readings[key]
        try:
            reading = self._with_options(column, guess, _for_name(self.choices, key.name))
        except TFRecordError:
            if key.name in self.choices:
                raise
            return column, self._with_options(column, guess, None)
        if is_usual:
            self._readings[key] = reading
        return column, reading

    def _with_options(
        self, column: Column, guess: FeatureType, choice: TypeOverride | None
    ) -> FeatureType:
        reading = apply_choice(choice, guess, column) if choice else guess
        if vocabulary := self._vocabulary_for(column, reading):
            role = reading.role or (Role.CLASS if reading.shape == () else Role.TOKENS)
            reading = replace(reading, names=vocabulary, role=role)
        return reading

    def _vocabulary_for(self, column: Column, feature_type: FeatureType) -> Vocabulary | None:
        """A pattern does not give a tokenizer to the masks and positions that it also matches."""
        name = column.key.name
        suited = {
            pattern: vocabulary
            for pattern, vocabulary in self.vocabularies.items()
            if pattern == name or not vocabulary.is_for_text or holds_text(column, feature_type)
        }
        return _for_name(suited, name)

    def _is_overridden(self, correction: Correction) -> bool:
        """Whether `read_as` leaves nothing to the guess."""
        choice = _for_name(self.choices, correction.key.name)
        return bool(choice and (choice.word or (choice.dtype and choice.shape is not None)))

    def _is_new(self, key: Key, record: Parsed) -> bool:
        if not self.knows(key):
            return True
        if self.column(key).longest or not self.lacks(key):
            return False
        return any(values is not None and len(values) for values in record.steps(key))

    def _forget_readings(self) -> None:
        self._readings.clear()
        for name in ("annotations", "_filled_names"):
            vars(self).pop(name, None)
        self.type_changes += 1
        self.revision += 1


def _of_no_steps(reading: FeatureType, column: Column) -> FeatureType:
    """With no values to show them, the dtype and a step's width come from the column."""
    if not column.is_numeric:
        return reading
    is_even = reading.shape == (REST,) and len(column.lengths) == 1
    shape = (column.longest,) if is_even else reading.shape
    return replace(reading, dtype=reading.dtype or column.stored, shape=shape)


def _for_name(options: Mapping[str, T], name: str) -> T | None:
    """The option under this very name, else under the last pattern that matches it."""
    if name in options or not options:
        return options.get(name)
    return next((options[p] for p in reversed(list(options)) if fnmatchcase(name, p)), None)
