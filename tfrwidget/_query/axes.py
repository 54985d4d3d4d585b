"""`x[:, 2]` and `diff(x)`: what a filter does along the axes of a value.

A Series is flat. Its step shape gives the axes after the first, which has what is left over.
"""

import ast
import math
from collections.abc import Callable

import numpy as np

from .._base.arrays import Array
from .._protos.parsed import Key
from .._schema.feature_type import REST, FeatureType, Kind
from . import series as ops
from .expression import Index, axis_indices
from .series import Series

Shape = tuple[int, ...]
StepShapes = dict[Shape, Array]
"""Each step shape, and for each record whether it has that one."""
_VALUE_BY_VALUE = ("abs", "isnan", "diff")


def fixed_step_shape(key: Key, feature_type: FeatureType) -> Shape | None:
    """None if the record must be decoded to tell."""
    if feature_type.kind != Kind.NUMBERS or feature_type.shape is None:
        return None
    sizes = feature_type.shape if key.is_list else feature_type.shape[1:]
    fixed = tuple(size for size in sizes if isinstance(size, int) and size > 0)
    is_named = any(isinstance(size, str) for size in feature_type.shape)
    return fixed if len(fixed) == len(sizes) and not is_named else None


def operand_along_axes(node: ast.AST) -> ast.expr | None:
    """The `x` of `diff(x)` and `x[:, 2]`. `x[2]` is a value of the flat list, and has none."""
    match node:
        case ast.Call(ast.Name("diff"), [operand]):
            return operand
        case ast.Subscript(operand, ast.Tuple() | ast.Slice()):
            return operand
    return None


def step_shapes(node: ast.expr, of_feature: Callable[[str], StepShapes]) -> StepShapes | None:
    """None for a term that is a flat list in every record."""
    operands: list[ast.expr] = []
    match node:
        case ast.Name(name):
            return of_feature(name)
        case ast.Subscript(operand, ast.Tuple() | ast.Slice() as index):
            indexed: StepShapes = {}
            for shape, where in (step_shapes(operand, of_feature) or {}).items():
                if (after := shape_after(shape, axis_indices(index) or ())) is not None:
                    indexed[after] = indexed.get(after, False) | where
            return indexed or None
        case ast.Call(ast.Name(function), operands) if function in _VALUE_BY_VALUE:
            pass
        case ast.BinOp() | ast.UnaryOp() | ast.Compare() | ast.BoolOp():
            operands = [each for each in ast.iter_child_nodes(node) if isinstance(each, ast.expr)]
        case _:
            return None
    found = [shapes for operand in operands if (shapes := step_shapes(operand, of_feature))]
    return next((shapes for shapes in found if any(shapes)), found[0] if found else None)


def shape_after(shape: Shape, indices: tuple[Index, ...]) -> Shape | None:
    """The step shape of `x[indices]`, or None if there are no such axes or positions."""
    first, *rest = indices
    try:
        after = np.broadcast_to(0, shape)[tuple(rest)].shape
    except IndexError:
        return None
    return after if isinstance(first, slice) else after[1:]


def in_steps(series: Series, shape: Shape, where: Array) -> Series | None:
    """The values of the records that have this step shape, and fill a whole number of steps."""
    if series.rows is None or REST in shape or not (width := math.prod(shape)):
        return None
    fits = where & (np.bincount(series.rows, minlength=len(where)) % width == 0)
    return series if fits.all() else series.where(fits[series.rows])


def indexed(series: Series, shape: Shape, indices: tuple[Index, ...]) -> Series | None:
    first, *rest = indices
    if series.rows is None or shape_after(shape, indices) is None:
        return None
    width = math.prod(shape)
    rows = series.rows[::width]
    starts = np.searchsorted(rows, rows)
    steps, lengths = np.arange(len(rows)) - starts, np.searchsorted(rows, rows, "right") - starts

    def counted_from_start(bound: int) -> Array:
        return lengths + bound if bound < 0 else np.asarray(bound)

    if isinstance(first, slice):
        start = counted_from_start(first.start or 0).clip(0)
        stop = lengths if first.stop is None else counted_from_start(first.stop)
        is_taken = (start <= steps) & (steps < stop) & ((steps - start) % (first.step or 1) == 0)
    else:
        is_taken = steps == counted_from_start(first)
    within = np.ravel(np.arange(width).reshape(shape)[tuple(rest)])
    return series.take((width * np.flatnonzero(is_taken)[:, None] + within).ravel())


def differences(series: Series, shape: Shape, records: int) -> Series | None:
    """Each step less the one before it."""
    later, earlier = (indexed(series, shape, (part,)) for part in (slice(1, None), slice(-1)))
    if not later or not earlier or series.is_text:
        return None
    return ops.calculate(ast.Sub, later, earlier, records)
