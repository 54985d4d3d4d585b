"""A record's values, in the one form that every kind of payload is brought to."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from .._base.arrays import Array

Values = Array | None
"""One Feature as stored: a 1-D array, or None if it has no kind."""


class StoredKind(StrEnum):
    """Which list a Feature holds. The last three occur only in other messages than Examples."""

    NONE = ""
    BYTES = "bytes"
    FLOAT = "float32"
    INT = "int64"
    FLOAT64 = "float64"
    UINT64 = "uint64"
    BOOL = "bool"

    __repr__ = str.__repr__  # Users meet these as plain text.


class PayloadType(StrEnum):
    """What a record's payload is. A message of the user's own class goes by that class's name."""

    NONE = ""
    EXAMPLE = "Example"
    SEQUENCE_EXAMPLE = "SequenceExample"
    RANKING = "ExampleListWithContext"
    EVENT = "Event"
    TENSOR = "tensor"
    PROTOBUF = "protobuf"
    TEXT = "text"
    BYTES = "bytes"

    __repr__ = str.__repr__


EXAMPLE_TYPES = (PayloadType.EXAMPLE, PayloadType.SEQUENCE_EXAMPLE)


class Key(NamedTuple):
    """A column. A context feature and a feature list may share a name."""

    name: str
    is_list: bool = False


@dataclass(frozen=True)
class Parsed:
    """For other types than Example and SequenceExample, the features are a view of the fields."""

    type: str
    """A PayloadType, or the name of the user's message class."""
    features: dict[str, Values] = field(default_factory=dict)
    feature_lists: dict[str, list[Values]] = field(default_factory=dict)
    replaced: frozenset[str] = frozenset()
    """The features that `Record.replace` set, which need not be of their column's type."""

    def keys(self) -> Iterator[Key]:
        yield from map(Key, self.features)
        yield from (Key(name, True) for name in self.feature_lists)

    def __contains__(self, key: Key) -> bool:
        return key.name in (self.feature_lists if key.is_list else self.features)

    def steps(self, key: Key) -> list[Values]:
        """The column's Features: one a step for a feature list, else just the one."""
        return self.feature_lists[key.name] if key.is_list else [self.features[key.name]]


def column_name(key: Key, keys: Container[Key]) -> str:
    """A feature list that shares its name with a context feature is `name[]`."""
    return f"{key.name}[]" if key.is_list and Key(key.name) in keys else key.name


def object_array(items: Iterable[Any]) -> Array:
    """Unlike `np.array`, this keeps trailing zero bytes and never nests."""
    return np.fromiter(items, object)


def kind_of(values: Array) -> StoredKind:
    return StoredKind.BYTES if values.dtype == object else StoredKind(values.dtype.name)


def same_family(first: str, second: str) -> bool:
    """Whether records of these two types belong in one table."""
    families = (EXAMPLE_TYPES, (PayloadType.TEXT, PayloadType.BYTES), (first,))
    return any(first in family and second in family for family in families)
