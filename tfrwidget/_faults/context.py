"""All that a detector can judge by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._codegen.snippets import TENSORFLOW, Snippets
from .._protos.batch import BYTES, KINDLESS
from .._protos.parsed import EXAMPLE_TYPES, Key
from .._records.listing import Listing
from .._records.records import RecordSet, pack, unpack
from .._records.splits import Splits
from .._schema.feature_type import FeatureType, Kind
from .._schema.schema import Schema
from .._schema.value import Value
from .._stats.finder import Measure, RecordFinder
from .._stats.statistics import FeatureStatistics, Sizes, Statistics


@dataclass(kw_only=True)
class FeatureContext:
    """A dataset's schema and profile. `finder` lists the records where a feature has some form."""

    schema: Schema
    finder: RecordFinder
    snippets: Snippets = TENSORFLOW
    """Writes the suggested lines, in the user's framework."""

    @property
    def statistics(self) -> Statistics:
        return self.finder.statistics

    @property
    def features(self) -> dict[Key, FeatureStatistics]:
        return self.statistics.features

    @cached_property
    def columns(self) -> list[tuple[Key, FeatureStatistics]]:
        """By name. Fields of other messages than Examples are no features, and are left out."""
        if self.schema.sample.type not in EXAMPLE_TYPES:
            return []
        return sorted(self.features.items(), key=lambda item: item[0])

    def feature_type(self, key: Key) -> FeatureType:
        return self.schema.reading(key) if self.schema.knows(key) else FeatureType(Kind.UNKNOWN)

    def value(self, key: Key, address: int) -> Value | None:
        """One record's feature, read from its file."""
        if not (records := self.finder.records):
            return None
        record = self.schema.parse(records.fetch(unpack(int(address))))
        try:
            return self.schema.value(key, record) if key in record else None
        except TFRecordError:
            return None

    def sizes(self, key: Key, measure: Measure) -> Sizes:
        """The profile's lengths of a feature: in bytes, in steps, or else in values."""
        feature = self.features[key]
        others = {Measure.BYTES: feature.byte_lengths, Measure.STEPS: feature.steps}
        return others.get(measure, feature.lengths)

    def holds_one_array(self, key: Key) -> bool:
        """Whether each record has a single bytes value, which is known to decode to an array."""
        feature = self.features[key]
        is_bytes = feature.kinds.forms.keys() - {KINDLESS} == {BYTES}
        is_single = is_bytes and feature.lengths.numbers.max == 1 and not key.is_list
        return is_single and bool(self.decoding_line(key))

    def decoding_line(self, key: Key) -> str:
        return self.snippets.decoding_line(key, self.schema)

    def picture_line(self, key: Key, channels: int = 0, size: Sequence[int] = ()) -> str:
        """The line that decodes a feature's picture, or each of its pictures."""
        return self.snippets.each_value(
            key,
            self.schema,
            lambda source: self.snippets.decode_picture(source, channels, size=size),
            "float32" if size else "uint8",
        )


@dataclass(kw_only=True)
class CheckContext(FeatureContext):
    """The files and splits as well."""

    records: RecordSet
    listing: Listing
    splits: Splits
    complete: bool = True
    """Whether the profile covers every record."""

    @property
    def held_out(self) -> dict[str, list[int]]:
        """The parts of each split that is not for training. A selection is all one part."""
        files = {} if self.records.is_selection else self.splits.files
        return {name: parts for name, parts in files.items() if "train" not in name}

    def other_than(self, addresses: Array) -> int | None:
        """A record that is not among these."""
        return next(self._others(addresses), None) if len(addresses) else None

    def _others(self, addresses: Array) -> Iterator[int]:
        for part in (unpack(int(addresses[0])).part, 0, len(self.records.parts) - 1):
            ordinals = np.arange(min(self.records.parts[part].count, len(addresses) + 1))
            others = np.setdiff1d(pack(part, ordinals), addresses, assume_unique=True)
            yield from others[:1].tolist()
