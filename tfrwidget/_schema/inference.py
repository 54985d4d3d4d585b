"""The types of a dataset's columns as its sample and sidecars give them, before any option."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from .._protos.parsed import Key, Parsed
from .conventions import apply_conventions
from .feature_type import FeatureType
from .guessing.column import guess_reading, with_sign
from .guessing.doubts import NO_VALUES, Doubt, Lack, doubt_about
from .sample import Column, Sample, items_of
from .sidecars import Sidecars
from .tfds import fitted_to_values


class Correction(NamedTuple):
    """A column whose type a full scan has changed."""

    key: Key
    before: FeatureType
    after: FeatureType


class Inference:
    """All that follows from one sample. A full scan makes a `revised` one."""

    def __init__(
        self, sample: Sample, sidecars: Sidecars, kept: dict[Key, FeatureType] | None = None
    ) -> None:
        self.sample = sample
        self._sidecars = sidecars
        self._each_alone = {
            key: (kept or {}).get(key) or self.infer(column, sample)
            for key, column in sample.columns.items()
        }
        self.types = dict(self._each_alone)
        apply_conventions(sample, self.types, sidecars)
        self._doubts: dict[Key, Doubt | None] = {}
        self._last_record = Parsed(""), Sample([])

    def doubt(self, key: Key) -> Doubt | None:
        """What the sample leaves open about a column."""
        if key not in self.types:
            return NO_VALUES
        if key not in self._doubts:
            self._doubts[key] = doubt_about(self.sample.columns[key], self.types[key])
        return self._doubts[key]

    def infer(self, column: Column, sample: Sample) -> FeatureType:
        """What a sidecar declares, as far as the stored values allow it; else a guess."""
        declared = None if column.key.is_list else self._sidecars.readings.get(column.key.name)
        if not declared:
            return guess_reading(column, sample)
        return fitted_to_values(declared, column.stored, lambda: guess_reading(column, sample))

    def from_record(self, key: Key, record: Parsed) -> tuple[Column, FeatureType]:
        """The column and its type, as if this were the only record."""
        last = self._last_record
        if last[0] is not record:
            last = self._last_record = record, Sample([record])
        column = last[1].columns.get(key) or Column(key, [record])
        return column, self.infer(column, last[1])

    def exception(self, key: Key, record: Parsed) -> tuple[Column, FeatureType] | None:
        """The type of a value that has the evidence which its column's sample lacks.

        It is judged by its own record, so nothing that was read before can change it.
        """
        if key not in self.types:
            return self.from_record(key, record)
        doubt = self.doubt(key)
        if not doubt or not any(map(doubt.is_settled_by, items_of(record.steps(key)))):
            return None
        usual = self.types[key]
        if doubt.lack is Lack.SIGN:
            column = Column(key, [record])
            return column, with_sign(usual, column)
        column, own = self.from_record(key, record)
        if doubt == NO_VALUES:
            return column, own
        is_same = own.is_flat or (own.kind, own.dtype, own.shape) == (
            usual.kind,
            usual.dtype,
            usual.shape,
        )
        return None if is_same else (column, replace(own, lead=own.lead or usual.lead))

    def agrees_with(self, records: Sequence[Parsed]) -> bool:
        """Whether these records alone would give each column the type that it has."""
        sample = Sample(records, self.sample.type)
        return not any(self._differs(key, sample) for key in self.types)

    def revised(
        self, drawn: Sequence[Parsed], witnesses: Sequence[Parsed], witnessed: Collection[Key]
    ) -> "Inference":
        """This one, unless a full scan has found more.

        `drawn` is a random sample of all records. `witnesses` are records that settle the doubts
        about the `witnessed` columns.
        """
        if not drawn and not witnesses:
            return self
        larger = Sample([*self.sample.records, *drawn, *witnesses], self.sample.type)
        halves = [Sample(drawn[start::2], self.sample.type) for start in (0, 1)]
        changed = {
            key
            for key in larger.columns
            if key not in self.types
            or (key in witnessed and (self.doubt(key) == NO_VALUES or self._differs(key, larger)))
            # A guess near a threshold may tip either way by chance, so each half must object.
            or all(self._differs(key, sample) for sample in (*halves, larger))
        }
        if not changed:
            return self
        kept = {key: guess for key, guess in self._each_alone.items() if key not in changed}
        larger.columns = self.sample.columns | larger.columns
        return Inference(larger, self._sidecars, kept)

    def _differs(self, key: Key, sample: Sample) -> bool:
        if not (column := sample.columns.get(key)) or not column.longest:
            return False
        return _decoding(self.infer(column, sample)) != _decoding(self._each_alone[key])

    def corrections(self, revised: "Inference") -> list[Correction]:
        """The columns that had values in this sample, and that `revised` decodes otherwise."""
        return [
            Correction(key, before, revised.types[key])
            for key, before in self.types.items()
            if self.sample.columns[key].longest
            and _decoding(before) != _decoding(revised.types[key])
        ]


def _decoding(feature_type: FeatureType) -> tuple[Any, ...]:
    """The parts that decide what `decode` gives."""
    return feature_type.kind, feature_type.dtype, feature_type.shape, feature_type.lead
