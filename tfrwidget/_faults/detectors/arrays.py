"""Detects NaN and infinity wherever floats are kept, and tensors of an odd dtype or shape."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import TFRecordError
from ..._protos.batch import BYTES, FLOAT, Batch, RaggedColumn
from ..._protos.parsed import Key
from ..._protos.spans import offsets
from ..._schema.feature_type import FeatureType, Format, Kind
from ..._schema.kinds import KINDS, Header
from ..._schema.schema import Schema
from ..._stats.groups import RecordGroup, union
from ..catalogue.fault import Fault
from ..catalogue.sizes import RareShape
from ..catalogue.values import BadTensors, DtypeDrift, NotFinite
from ..context import CheckContext
from ..probe import Observation, Probe, items_of
from ..registry import column_probes, dataset_probes
from .sizes import are_exceptions

_LARGEST_REMEMBERED = 1 << 16
_LONGEST_FILL = 64
_LAYOUTS_REMEMBERED = 1024


def _not_finite(values: Array) -> Iterator[tuple[bool, Array]]:
    """For NaN and for infinity, if it occurs: whether it is NaN, and where it is."""
    if values.dtype.kind == "f" and values.size:
        with np.errstate(invalid="ignore"):
            if np.isfinite(values.min()) and np.isfinite(values.max()):
                return
        for is_nan, where in ((True, np.isnan(values)), (False, np.isinf(values))):
            if where.any():
                yield is_nan, where


def _owners(where: Array, counts: Array) -> Array:
    """Which of the runs of these lengths hold a True."""
    filled = np.flatnonzero(counts)
    return np.asarray(filled[np.logical_or.reduceat(where, offsets(counts)[filled])])


def _floats_at_fault(probe: Probe, key: Key, context: CheckContext) -> Iterator[NotFinite]:
    """Of what a probe has noted with the key as its topic."""
    for is_nan, group in probe.forms(key).items():
        feature_type = context.feature_type(key)
        dtype = feature_type.dtype if feature_type.kind == Kind.RAW else ""
        yield NotFinite(key, is_nan, context.statistics.records, dtype, addresses=group.addresses)


def outliers(groups: dict[Any, RecordGroup]) -> dict[str, Any]:
    """The fields of a fault of all forms but the first: their counts, and their records."""
    usual, *odd = groups.values()
    return {
        "counts": {form: group.count for form, group in groups.items()},
        "addresses": union(group.addresses for group in odd),
        "usual_address": usual.first,
    }


@dataset_probes
def float_list_probes(schema: Schema) -> Iterator[Probe]:
    yield FloatLists()


class FloatLists(Probe):
    def add(self, batch: Batch) -> Iterator[None]:
        for key in batch.columns:
            lists = batch.columns[key]
            for is_nan, where in _not_finite(lists.floats):
                is_float = lists.kinds == FLOAT
                positions = lists.feature_rows[is_float][_owners(where, lists.counts[is_float])]
                self.note(key, batch.addresses[positions], form=is_nan)
            yield

    def faults(self, context: CheckContext) -> Iterator[NotFinite]:
        for key, _ in context.columns:
            yield from _floats_at_fault(self, key, context)


@column_probes
def array_probes(schema: Schema, key: Key) -> Iterator[Probe]:
    feature_type = schema.reading(key)
    if feature_type.kind in (Kind.TENSOR, Kind.NPY):
        yield Tensors(key, Kind(feature_type.kind))
    elif feature_type.kind == Kind.RAW and feature_type.format != Format.ZLIB:
        # Other 16-bit data passes for float16 too easily.
        is_sure = feature_type.dtype == "float16" and not feature_type.is_guess
        if is_sure or feature_type.dtype in ("float32", "float64"):
            yield RawFloats(key, feature_type.dtype)


class RawFloats(Probe):
    def __init__(self, key: Key, dtype: str) -> None:
        super().__init__(key)
        self._dtype = np.dtype(dtype)

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        is_whole = lists.strings.lengths % self._dtype.itemsize == 0
        strings, positions = lists.strings[is_whole], lists.value_rows(BYTES)[is_whole]
        if len(strings) == 1:  # It may be huge, and needs no copy.
            octets = np.frombuffer(strings.data, np.uint8)[strings.starts[0] : strings.ends[0]]
        else:
            octets = strings.joined()
        for is_nan, where in _not_finite(octets.view(self._dtype)):
            owners = _owners(where, strings.lengths // self._dtype.itemsize)
            self.note(self.key, batch.addresses[positions[owners]], form=is_nan)

    def faults(self, context: CheckContext) -> Iterator[NotFinite]:
        return _floats_at_fault(self, self.key, context)


class Tensors(Probe):
    """Serialized tensors and .npy files."""

    def __init__(self, key: Key, kind: Kind) -> None:
        super().__init__(key)
        self._kind = kind
        self._layouts: dict[int, tuple[bytes, Header, np.dtype[Any]]] = {}
        """By length: the bytes before the numbers, and what they say. It spares the parsing."""

    def look(self, lists: RaggedColumn, batch: Batch) -> Iterator[None]:
        found: list[Observation] = []
        for number, (data, _, address) in enumerate(items_of(lists, batch)):
            try:
                header, values = self._read(data)
            except TFRecordError as error:
                found.append(("bad", None, address, str(error)))
                continue
            found += [
                ("dtype", header.dtype, address, None),
                ("shape", header.shape, address, None),
            ]
            found.append(("rank", len(header.shape or ()), address, header.shape))
            found += [(self.key, is_nan, address, None) for is_nan, _ in _not_finite(values)]
            if not number % 256:
                yield
        self.note_each(found)

    def _read(self, data: bytes) -> tuple[Header, Array]:
        if (layout := self._layouts.get(len(data))) and data.startswith(layout[0]):
            return layout[1], np.frombuffer(data, layout[2], offset=len(layout[0]))
        kind = KINDS[self._kind]
        if not (header := kind.recognise(data)):
            raise TFRecordError(f"it begins {data[:16]!r}" if data else "it is empty")
        # A tensor may repeat its last value to any size, and pickled objects are never loaded.
        if self._kind is Kind.TENSOR and len(data) < _LONGEST_FILL < math.prod(header.shape or ()):
            return header, np.empty(0)
        if header.dtype in ("object", "string", "variant", "resource"):
            return header, np.empty(0)
        values = kind.decode(data, FeatureType(self._kind))
        is_small = values.nbytes < len(data) < _LARGEST_REMEMBERED
        is_plain = is_small and values.dtype.name == header.dtype and values.nbytes > 16
        if (
            is_plain
            and len(self._layouts) < _LAYOUTS_REMEMBERED
            and data.endswith(values.tobytes())
        ):
            self._layouts[len(data)] = data[: -values.nbytes], header, values.dtype
        return header, values

    def faults(self, context: CheckContext) -> Iterator[Fault]:
        yield from _floats_at_fault(self, self.key, context)
        if bad := self.found("bad"):
            yield BadTensors(self.key, self._kind, bad.count, bad.example, addresses=bad.addresses)
        if len(dtypes := self.forms("dtype")) > 1:
            yield DtypeDrift(self.key, self._kind, **outliers(dtypes))
        shapes = self.forms("shape")
        if not are_exceptions(group.count for group in shapes.values()):
            # Sizes may vary at will, but hardly the number of axes.
            shapes = {group.example: group for group in self.forms("rank").values()}
        if len(shapes) > 1:
            yield RareShape(self.key, are_pictures=False, **outliers(shapes))
