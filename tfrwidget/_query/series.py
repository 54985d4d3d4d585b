"""Values of a filter's terms over a batch: none, one or many for each record.

Integers are exact. Where int64 would wrap round or float64 would round, they become Python ints.
"""

import ast
import operator
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._protos.spans import offsets

COMPARISONS: dict[type, tuple[Callable[[Any, Any], Any], str]] = {
    ast.Eq: (operator.eq, "equal"),
    ast.NotEq: (operator.ne, "not_equal"),
    ast.Lt: (operator.lt, "less"),
    ast.LtE: (operator.le, "less_equal"),
    ast.Gt: (operator.gt, "greater"),
    ast.GtE: (operator.ge, "greater_equal"),
}
ARITHMETIC: dict[type, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.true_divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
}
_SAFE_IN_INT64 = 2.0**62
_EXACT_IN_FLOAT64 = 1 << 53
_LARGEST_INT = int(sys.float_info.max) // 2


@dataclass(frozen=True)
class Series:
    """Numbers as a NumPy array or bytes as an Arrow one, and the ascending record of each.

    A constant has no rows, and its values are one Python number or bytes.
    """

    values: Any
    rows: Array | None = None

    @property
    def is_text(self) -> bool:
        return not isinstance(self.values, np.ndarray | int | float)

    def where(self, keep: Array) -> "Series":
        return self.take(np.flatnonzero(keep))

    def take(self, which: Array) -> "Series":
        return Series(self.values.take(which), None if self.rows is None else self.rows[which])

    def inverted(self) -> "Series":
        """Of booleans: the opposite of each."""
        return Series(self.values ^ True, self.rows)


def aligned(left: Series, right: Series, records: int) -> tuple[Any, Any, Array | None]:
    """Pairs of values: position by position, or one value against each of the other's."""
    if left.rows is None or right.rows is None:
        return left.values, right.values, right.rows if left.rows is None else left.rows
    if np.array_equal(left.rows, right.rows):
        return left.values, right.values, left.rows
    sizes = [np.bincount(rows, minlength=records) for rows in (left.rows, right.rows)]
    fits = (sizes[0] == sizes[1]) | (np.minimum(*sizes) == 1)
    pairs = np.maximum(sizes[0], sizes[1]) * fits
    rows = np.repeat(np.arange(records), pairs)
    position = np.arange(len(rows)) - offsets(pairs)[rows]
    first, second = (
        side.values.take(offsets(size)[rows] + position * (size[rows] > 1))
        for side, size in zip((left, right), sizes, strict=True)
    )
    return first, second, rows


def _operand(values: Any, other: Any = None) -> Array:
    """As an array. A constant that meets float32 becomes that, so 0.1 equals a stored 0.1."""
    if isinstance(values, np.ndarray):
        return values.astype(np.int64) if values.dtype == bool else values
    if isinstance(values, int):
        values = max(-_LARGEST_INT, min(int(values), _LARGEST_INT))
    if isinstance(other, np.ndarray) and other.dtype == np.float32:
        return np.array([float(values)]).astype(np.float32)
    if isinstance(values, float):
        return np.array([values])
    return np.array([values], np.int64 if -(1 << 63) <= values < 1 << 63 else object)


def _is_whole(values: Array) -> bool:
    return values.dtype.kind != "f"


def _floats(values: Array) -> Array:
    return values.astype(np.float64) if _is_whole(values) else values


def _exactly(function: Callable[..., Array], *integers: Array) -> Array:
    """The function of these integers. A result past the range of float64 is infinite."""
    estimate = function(*map(_floats, integers))
    largest = np.abs(estimate).max(initial=0)
    if not largest <= _LARGEST_INT:
        return estimate
    if largest < _SAFE_IN_INT64:
        return function(*integers)
    return function(*(values.astype(object) for values in integers))


def _result(values: Array, rows: Array | None) -> Series:
    return Series(values.item() if rows is None else values, rows)


def compare(test: type, left: Series, right: Series, records: int) -> Series:
    first, second, rows = aligned(left, right, records)
    function, arrow_name = COMPARISONS[test]
    if rows is None:
        return Series(function(first, second))
    if left.is_text:
        import pyarrow.compute as pc

        return Series(getattr(pc, arrow_name)(first, second).to_numpy(zero_copy_only=False), rows)
    first, second = _operand(first, second), _operand(second, first)
    if _is_whole(first) != _is_whole(second):
        whole = first if _is_whole(first) else second
        if max(-int(whole.min(initial=0)), whole.max(initial=0)) > _EXACT_IN_FLOAT64:
            first, second = first.astype(object), second.astype(object)
    return Series(function(first, second), rows)


def is_substring(part: Series, whole: Series, records: int) -> Series:
    needles, texts, rows = aligned(part, whole, records)
    if rows is None:
        return Series(needles in texts)
    if part.rows is None:
        import pyarrow.compute as pc

        return Series(pc.match_substring(texts, needles).to_numpy(zero_copy_only=False), rows)
    wholes = [texts] * len(rows) if whole.rows is None else texts.to_pylist()
    return Series(np.array(list(map(operator.contains, wholes, needles.to_pylist())), bool), rows)


def is_member(part: Series, whole: Series, records: int) -> Series:
    """Whether each value of `part` is among its record's values of `whole`."""
    if part.rows is None or whole.rows is None or np.diff(part.rows).all():
        return compare(ast.Eq, part, whole, records)
    held = set(zip(whole.rows.tolist(), whole.values.tolist(), strict=True))
    pairs = zip(part.rows.tolist(), part.values.tolist(), strict=True)
    return Series(np.array([pair in held for pair in pairs], bool), part.rows)


def calculate(operation: type, left: Series, right: Series, records: int) -> Series:
    first, second, rows = aligned(left, right, records)
    first, second = _operand(first, second), _operand(second, first)
    function = ARITHMETIC[operation]
    is_fraction = operation is ast.Div or (operation is ast.Pow and (second < 0).any())
    if is_fraction or not (_is_whole(first) and _is_whole(second)):
        return _result(function(_floats(first), _floats(second)), rows)
    if operation in (ast.FloorDiv, ast.Mod) and not second.all():  # The result is null.
        first, second = np.broadcast_arrays(first, second)
        kept = np.flatnonzero(second)
        first, second, rows = first[kept], second[kept], kept if rows is None else rows[kept]
    return _result(_exactly(function, first, second), rows)


def apply(function: Callable[[Array], Array], series: Series) -> Series:
    """A NumPy function of one number, such as `np.abs`, on each value."""
    values = _operand(series.values)
    return _result(
        _exactly(function, values) if _is_whole(values) else function(values), series.rows
    )


def _sums(values: Array, starts: Array) -> Array:
    if not _is_whole(values):
        return np.add.reduceat(values, starts, dtype=np.float64)
    return _exactly(lambda numbers: np.add.reduceat(numbers, starts), values)


def _means(values: Array, starts: Array) -> Array:
    sums = _sums(values, starts)
    return np.asarray(sums / np.diff(starts, append=len(values)).astype(sums.dtype), np.float64)


def _deviations(values: Array, starts: Array) -> Array:
    """The population's. Integers are first made small, so that float64 keeps their differences."""
    sizes = np.diff(starts, append=len(values))
    if _is_whole(values):
        values = _exactly(np.subtract, values, np.repeat(values[starts], sizes))
    wide = values.astype(np.float64)
    wide -= np.repeat(wide[starts], sizes)  # A constant then has a deviation of exactly 0.
    wide -= np.repeat(_means(wide, starts), sizes)
    return np.sqrt(_means(np.square(wide, out=wide), starts))


REDUCTIONS: dict[str, Callable[[Array, Array], Array]] = {
    "min": np.minimum.reduceat,
    "max": np.maximum.reduceat,
    "sum": _sums,
    "mean": _means,
    "std": _deviations,
}
"""Each takes the values of many records, and the position at which each record's begin."""


def reduce(name: str, series: Series) -> Series:
    """One of REDUCTIONS, for each record that has values."""
    if series.rows is None or not len(series.rows):
        return series
    starts = np.flatnonzero(np.diff(series.rows, prepend=-1))
    values = _operand(series.values)
    reduced = REDUCTIONS[name](values, starts)
    is_float32 = values.dtype == np.float32
    return Series(reduced.astype(np.float32) if is_float32 else reduced, series.rows[starts])


def element(series: Series, index: int) -> Series:
    if series.rows is None:
        return series
    edge = np.searchsorted(series.rows, series.rows, "left" if index >= 0 else "right")
    return series.where(np.arange(len(series.rows)) - edge == index)
