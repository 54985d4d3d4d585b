"""Arithmetic, comparisons and a few functions on the constants of pasted code, of bounded cost."""

import ast
import math
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

LONGEST = 100_000
Scalar = str | bytes | int | float | None
_WIDE_FORMAT = re.compile(r"[%:][^%{}a-zA-Z]*(\d{3}|\*)|\{[^}]*[.\[{]")
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitOr: operator.or_,
}
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Is: operator.eq,
    ast.IsNot: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
FAILURES = (ArithmeticError, LookupError, TypeError, ValueError)
"""Each function here raises one of these where it has no answer."""


@dataclass(frozen=True)
class Unknown:
    """Something that pasted code names but does not define."""

    text: str


class Position(NamedTuple):
    line: int
    column: int


class StringLiteral(str):
    """A string that knows where in the code it is written."""

    position: Position


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def scalars(values: Any) -> list[Any]:
    items = list(values) if isinstance(values, list | tuple | dict) else [values]
    _require(all(isinstance(item, Scalar) for item in items))
    return items


def calculate(operation: ast.operator, left: Any, right: Any) -> Any:
    if isinstance(operation, ast.BitOr) and dict in (type(left), type(right)):
        return mapping(left, right)
    if isinstance(operation, ast.Pow | ast.LShift):
        _require(abs(right) <= 64)
    elif isinstance(operation, ast.Mult):
        for items, times in ((left, right), (right, left)):
            _require(not hasattr(items, "__len__") or len(items) * times <= LONGEST)
    elif isinstance(operation, ast.Mod) and isinstance(left, str | bytes):
        return _formatted(left, right, lambda: left % right)
    return _bounded(_ARITHMETIC[type(operation)](left, right))


def _bounded(result: Any) -> Any:
    if isinstance(result, int | float):
        _require(abs(result) < 1 << 64)
    else:
        _require(len(result) <= LONGEST)
    return result


def _formatted(template: Any, values: Any, apply: Callable[[], Any]) -> Any:
    _require(isinstance(template, str) and len(template) < 1000 and not isinstance(values, dict))
    _require(not _WIDE_FORMAT.search(template) and sum(len(str(v)) for v in scalars(values)) < 1000)
    return apply()


def format_value(value: Any, spec: Any) -> Any:
    _require(isinstance(value, Scalar) and isinstance(spec, str))
    return _formatted(f":{spec}", value, lambda: format(value, spec))


def compare(test: ast.cmpop, left: Any, right: Any) -> bool:
    scalars(left), scalars(right)
    _require(not isinstance(left, dict))
    return _COMPARISONS[type(test)](left, right)


def members(value: Any) -> list[Any]:
    _require(isinstance(value, list | tuple | dict | str))
    return list(value)


def mapping(*sources: Any) -> dict[Any, Any]:
    """Keys are never tuples, whose hash can cost any amount."""
    pairs = [members(pair) for source in sources for pair in _pairs(source)]
    _require(not any(isinstance(key, tuple) for key, _ in pairs))
    return dict(pairs)


def _pairs(source: Any) -> list[Any]:
    """Unknown entries stay in a dict as one, so that a spec is known to be incomplete."""
    if isinstance(source, Unknown):
        return [(source, source)]
    return list(source.items()) if isinstance(source, dict) else members(source)


def _keys(keys: Any) -> list[Any]:
    return [keys] if isinstance(keys, Unknown) else members(keys)


def _range(*bounds: int) -> list[int]:
    return list(_bounded(range(*bounds)))


def _product(sizes: Any) -> Any:
    _require(len(sizes) < 64 and all(isinstance(size, int | float) for size in sizes))
    return _bounded(math.prod(sizes))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "fromkeys": lambda keys, value=None: mapping([(key, value) for key in _keys(keys)]),
    "copy": lambda items: items.copy() if isinstance(items, dict) else members(items),
    "deepcopy": lambda items: items.copy() if isinstance(items, dict) else members(items),
    "float": float,
    "list": lambda items=(): members(items),
    "tuple": lambda items=(): tuple(members(items)),
    "TensorShape": members,
    "sorted": lambda items: sorted(scalars(items)),
    "range": _range,
    "xrange": _range,
    "zip": lambda *lists, strict=False: list(zip(*map(members, lists[:8]), strict=False)),
    "enumerate": lambda items, start=0: list(enumerate(members(items), start)),
    "len": len,
    "int": lambda value: _bounded(int(value)),
    "str": lambda value: format_value(value, ""),
    "min": lambda *values: min(scalars(values if values[1:] else values[0])),
    "max": lambda *values: max(scalars(values if values[1:] else values[0])),
    "sum": lambda values: _bounded(sum(scalars(values))),
    "prod": _product,
    "ceil": math.ceil,
    "floor": math.floor,
}


def call_method(owner: Any, name: str, values: list[Any], named: dict[str, Any]) -> Any:
    match owner, name:
        case dict(), "items" | "keys" | "values":
            return list(getattr(owner, name)())
        case dict(), "update":
            return owner.update(mapping(*values, named))
        case dict(), "get" | "pop" | "setdefault":
            return getattr(owner, name)(*scalars(values[:1]), *values[1:])
        case dict() | list(), "copy":
            return owner.copy()
        case list(), "append" | "extend":
            added = values if name == "append" else members(*values)
            return _bounded(owner).extend(added)
        case list(), "remove" | "pop":
            return getattr(owner, name)(*scalars(values))
        case str(), "format":
            given = [*values, *named.values()]
            return _formatted(owner, given, lambda: owner.format(*values, **named))
        case str(), "split" | "lower" | "upper" | "strip" | "startswith" | "endswith":
            return getattr(owner, name)(*values)
    raise ValueError
