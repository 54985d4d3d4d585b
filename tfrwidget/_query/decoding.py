"""The features that a filter must decode, for as many records as fit a cap on memory."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._protos.batch import Batch
from .._protos.parsed import Key
from .._protos.payload import parse_payload
from .._protos.spans import Spans
from .._schema.feature_type import FeatureType, Kind
from .._schema.tokens.rows import running_text
from .._schema.value import Value
from .axes import StepShapes
from .series import Series

NUMBERS_AT_ONCE = 1 << 23
_ARRAY_KINDS = (Kind.RAW, Kind.TENSOR, Kind.NPY)
_COMPARED_AS = {
    **{f"{sign}int{bits}": "int64" for sign in ("", "u") for bits in (8, 16, 32, 64)},
    "bool": "int64",
    "uint64": "object",
    "float64": "float64",
    "float16": "float32",
    "float32": "float32",
}


def holds_array(feature_type: FeatureType) -> bool:
    """Whether a filter sees the numbers inside the bytes."""
    return feature_type.kind in _ARRAY_KINDS and feature_type.dtype not in ("string", "object")


class TooManyNumbersError(Exception):
    """The records up to this one decode to more numbers than are held at once."""

    def __init__(self, row: int) -> None:
        self.row = row


class DecodedFeatures:
    """Some features of some rows of a batch. A value that cannot be decoded is null.

    `mentions` is how often the filter names each feature, since each use may make a copy.
    """

    def __init__(
        self,
        batch: Batch,
        rows: range,
        types: Mapping[Key, FeatureType],
        mentions: Mapping[str, int],
        message_class: object,
    ) -> None:
        self._batch, self._rows, self._types = batch, rows, types
        self._mentions, self._message_class = mentions, message_class
        self._numbers: dict[str, list[Series]] = {}
        self._texts: dict[str, list[Series]] = {}
        self._held = 0

    def holds_array(self, name: str) -> bool:
        return any(holds_array(self._types[key]) for key in self._keys(name))

    def numbers(self, name: str) -> list[Series]:
        """A Series for each type of number."""
        if name not in self._numbers:
            found: dict[Any, list[tuple[int, Array]]] = defaultdict(list)
            for row, value in self._values(name):
                for array in self._arrays(row, value):
                    if dtype := _COMPARED_AS.get(array.dtype.name):
                        found[dtype].append((row, array))
            self._numbers[name] = [
                Series(
                    np.concatenate([array for _, array in parts], dtype=dtype),
                    np.repeat([row for row, _ in parts], [array.size for _, array in parts]),
                )
                for dtype, parts in found.items()
            ]
        return self._numbers[name]

    def texts(self, name: str) -> list[Series]:
        """Each record's token ids as running text."""
        if name not in self._texts:
            found: dict[int, bytes] = {}
            for row, value in self._values(name):
                with suppress(TFRecordError):
                    found[row] = running_text(value).encode(errors="replace")
            texts = Spans.of(list(found.values())).to_arrow()
            self._texts[name] = [Series(texts, np.array(list(found), np.int64))] if found else []
        return self._texts[name]

    def sizes(self, name: str, axis: int | None) -> list[Series]:
        """Each record's size along this axis, or along every axis."""
        sizes: list[int] = []
        rows: list[int] = []
        for row, shape in self._shapes(name):
            if axis is not None:
                shape = (shape[axis],) if -len(shape) <= axis < len(shape) else ()
            sizes += shape
            rows += [row] * len(shape)
        return [Series(np.array(sizes, np.int64), np.array(rows, np.int64))]

    def step_shapes(self, name: str) -> StepShapes:
        found: StepShapes = defaultdict(lambda: np.zeros(len(self._batch), bool))
        for row, shape in self._shapes(name):
            found[shape[1:]][row] = True
        return found

    def _shapes(self, name: str) -> Iterator[tuple[int, tuple[int, ...]]]:
        for row, value in self._values(name):
            with suppress(TFRecordError):
                yield row, value.shape

    def _arrays(self, row: int, value: Value) -> list[Array]:
        arrays = []
        for at in range(len(value.items)):
            try:
                arrays.append(np.ravel(value.item(at)))
            except TFRecordError:
                return []
            self._held += arrays[-1].size * self._mentions[value.key.name]
            if self._held > NUMBERS_AT_ONCE and len(self._rows) > 1:
                raise TooManyNumbersError(row)
            if self._held > limits.FILTER_NUMBERS:
                raise TFRecordError(
                    f"With {value.key.name!r}, this filter needs over {limits.FILTER_NUMBERS:,} "
                    "numbers of one record, which is the limit. Use `decode` on such records."
                )
        return arrays

    def _values(self, name: str) -> Iterator[tuple[int, Value]]:
        if not (keys := self._keys(name)):
            return
        block = islice(self._batch.block or (), self._rows.start, self._rows.stop)
        for row, stored in enumerate(block, self._rows.start):
            record = parse_payload(stored.payload, self._message_class)
            for key in filter(record.__contains__, keys):
                yield row, Value(key, self._types[key], record)

    def _keys(self, name: str) -> list[Key]:
        return [key for key in (Key(name), Key(name, True)) if key in self._types]
