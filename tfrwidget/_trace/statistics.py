"""What comes out of each stage in a pass: shapes, ranges and records, in bounded memory."""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .._records.records import ordinal_of, pack, part_of
from .._schema.tensor_spec import TensorSpec
from .._stats.groups import UNLIMITED, RecordGroup, RecordGroups, union
from .tensors import Density, Path

NO_RECORD = -1
"""Pads the rows of a table of addresses, which has a row for each element."""
_NOTHING = np.empty(0, np.int64)


class Watch(NamedTuple):
    """A test of each element's least and greatest value. The records that meet it are listed."""

    stage: Hashable
    path: Path
    test: Callable[[Array, Array], Array]


class Measurements(NamedTuple):
    """One output of several elements, in all of which it has the same dtype and shape."""

    path: Path
    spec: TensorSpec
    density: Density
    addresses: Array
    """A row for each element."""
    lows: Array | None = None
    highs: Array | None = None
    """NaN where the element holds a NaN."""


class RecordBits:
    """A set of records, in one bit each."""

    def __init__(self) -> None:
        self._parts: dict[int, Array] = defaultdict(lambda: np.zeros(0, np.uint8))

    def __len__(self) -> int:
        return sum(map(self.count_in, self._parts))

    def count_in(self, part: int) -> int:
        return int.from_bytes(self._parts[part].tobytes()).bit_count() if part in self._parts else 0

    def add(self, addresses: Array) -> None:
        for part, _, ordinals in _by_part(addresses):
            bits = self._reaching(part, int(ordinals.max()))
            np.bitwise_or.at(bits, ordinals >> 3, (1 << (ordinals & 7)).astype(np.uint8))

    def among(self, addresses: Array) -> Array:
        """Those of these addresses that are in the set."""
        is_in = np.zeros(len(addresses), bool)
        for part, where, ordinals in _by_part(addresses):
            bits = self._reaching(part, int(ordinals.max()))
            is_in[where] = bits[ordinals >> 3] >> (ordinals & 7) & 1
        return np.asarray(addresses[is_in])

    def spread(self, count: int) -> list[int]:
        """At most this many of the records, from the first to the last."""
        parts = sorted(part for part, bits in self._parts.items() if bits.any())
        chosen = []
        for part in (parts := evenly(parts, count)):
            for byte in evenly(np.flatnonzero(self._parts[part]), count):
                bits = np.unpackbits(self._parts[part][byte : byte + 1], bitorder="little")
                chosen += pack(part, 8 * byte + np.flatnonzero(bits)).tolist()
        return evenly(chosen, count)

    def _reaching(self, part: int, ordinal: int) -> Array:
        if (missing := ordinal // 8 + 1 - len(bits := self._parts[part])) > 0:
            self._parts[part] = np.pad(bits, (0, max(missing, len(bits) // 2)))
        return self._parts[part]


def evenly(items: "list[int] | Array", count: int) -> list[int]:
    places = np.linspace(0, len(items) - 1, min(count, len(items))).round().astype(int)
    return [int(items[place]) for place in places]


def _by_part(addresses: Array) -> Iterable[tuple[int, Array, Array]]:
    parts, ordinals = part_of(addresses), ordinal_of(addresses)
    for part in np.unique(parts).tolist():
        where = np.flatnonzero(parts == part)
        yield part, where, ordinals[where]


class OutputStatistics:
    """Of one tensor of a stage's elements."""

    def __init__(self, density: Density, lists_records: bool) -> None:
        self.density = density
        self.specs = RecordGroups(most_listed=UNLIMITED if lists_records else 0)
        """The records by the dtype and shape that they give."""
        self.common: TensorSpec | None = None
        self.smallest: tuple[int, ...] = ()
        self.largest: tuple[int, ...] = ()
        """Axis by axis. They mean nothing if the ranks differ, and `common` has no shape."""
        self.low, self.high = math.inf, -math.inf
        self.not_finite = RecordGroup()
        self.undeclared = RecordGroup()
        """The records whose shape is not the declared one."""

    @property
    def range(self) -> tuple[float, float] | None:
        return (self.low, self.high) if self.low <= self.high else None

    def add(self, measured: Measurements, declared: TensorSpec | None) -> None:
        spec, records = measured.spec, _records_in(measured.addresses)
        self.specs.add(spec, records)
        sizes = tuple(size or 0 for size in spec.shape or ())
        if self.common is None:
            self.common, self.smallest, self.largest = spec, sizes, sizes
        self.common = TensorSpec.common([self.common, spec])
        self.smallest = tuple(map(min, self.smallest, sizes))
        self.largest = tuple(map(max, self.largest, sizes))
        if declared and not fits(spec.shape, declared.shape):
            self.undeclared.add(records, spec)
        if measured.lows is not None and measured.highs is not None:
            is_finite = np.isfinite(measured.lows) & np.isfinite(measured.highs)
            self.not_finite.add(_records_in(measured.addresses[~is_finite]))
            self.low = min(self.low, float(measured.lows[is_finite].min(initial=math.inf)))
            self.high = max(self.high, float(measured.highs[is_finite].max(initial=-math.inf)))


def fits(shape: tuple[int | None, ...] | None, pattern: tuple[int | None, ...] | None) -> bool:
    """Whether a shape is one of those that a pattern with unknown sizes allows."""
    if shape is None or pattern is None:
        return True
    pairs = zip(shape, pattern, strict=False)
    return len(shape) == len(pattern) and all(None in pair or pair[0] == pair[1] for pair in pairs)


class StageStatistics:
    def __init__(
        self, declared: dict[Path, TensorSpec], watches: Iterable[Watch], lists_shapes: bool
    ) -> None:
        self.elements = 0
        self.records = RecordBits()
        """Those that came through."""
        self.outputs: dict[Path, OutputStatistics] = {}
        self.watched = {watch: RecordGroup() for watch in watches}
        self._declared = declared
        self._lists_shapes = lists_shapes
        self._unfinished, self._balances = _NOTHING, _NOTHING

    @property
    def unfinished(self) -> Array:
        """The records that went in and were not dealt with. After the pass, those that failed."""
        return np.asarray(self._unfinished[self._balances > 0])

    def begin(self, addresses: Array) -> None:
        self._count(addresses, 1)

    def finish(self, addresses: Array) -> None:
        self._count(addresses, -1)

    def add_elements(self, addresses: Array) -> None:
        self.elements += len(addresses)
        self.records.add(addresses[addresses != NO_RECORD])

    def add(self, measured: Measurements) -> None:
        if measured.path not in self.outputs:
            self.outputs[measured.path] = OutputStatistics(measured.density, self._lists_shapes)
        self.outputs[measured.path].add(measured, self._declared.get(measured.path))
        for watch, group in self.watched.items():
            if watch.path == measured.path and measured.lows is not None:
                assert measured.highs is not None
                meets = watch.test(measured.lows, measured.highs)
                group.add(_records_in(measured.addresses[meets]))

    def _count(self, addresses: Array, change: int) -> None:
        addresses = addresses[addresses != NO_RECORD]
        every = np.concatenate([self._unfinished, addresses])
        changes = np.concatenate([self._balances, np.full(len(addresses), change)])
        distinct, places = np.unique(every, return_inverse=True)
        balances = np.bincount(places, changes, len(distinct)).astype(np.int64)
        self._unfinished, self._balances = distinct[balances != 0], balances[balances != 0]


def _records_in(addresses: Array) -> Array:
    return union([addresses[addresses != NO_RECORD]])
