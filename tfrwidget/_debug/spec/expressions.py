"""Works out the expressions of pasted code from their syntax tree.

Nothing is imported, called or run: a name that the text does not define is an `Unknown`, and so is
whatever depends on one.
"""

import ast
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from . import constants
from .constants import FAILURES, Position, Scalar, StringLiteral, Unknown

_MOST_STEPS = 150_000
_FLOATS = {"nan": float("nan"), "inf": float("inf")}
Scope = ChainMap[str, Any]
Fold = Callable[[ast.expr], Any]


class TooLongError(Exception):
    """Not a ValueError, which would pass for a value that cannot be worked out."""


class ParserCall(NamedTuple):
    """What a call of a parser is given."""

    features: Any
    lists: Any
    """None for a parser of Examples."""
    line: int
    function: int | None
    """The first line of the function that makes the call."""


@dataclass
class Observations:
    """What was met while a part of the code was read."""

    parser_calls: list[ParserCall] = field(default_factory=list)
    dicts: dict[int, tuple[dict[Any, Any], str]] = field(default_factory=dict)
    """Every dict by its id, with the name that it was last given."""
    pairs: list[tuple[Any, ...]] = field(default_factory=list)
    unread_lines: set[int] = field(default_factory=set)
    """Lines with a call or an operation whose effect is not known."""


class Evaluator(ABC):
    """Expressions alone. A subclass supplies conditions, assignment and functions."""

    def __init__(self) -> None:
        self.steps = 0
        self.seen = Observations()

    @abstractmethod
    def holds(self, test: ast.expr, scope: Scope) -> bool: ...

    @abstractmethod
    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None: ...

    @abstractmethod
    def call(self, node: ast.Call, scope: Scope, fold: Fold) -> Any: ...

    @abstractmethod
    def define(self, node: ast.FunctionDef | ast.Lambda, scope: Scope) -> Any: ...

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > _MOST_STEPS:
            raise TooLongError

    def value(self, node: ast.expr, scope: Scope) -> Any:
        self.spend(1)
        used: list[Any] = []

        def fold(part: ast.expr) -> Any:
            used.append(self.value(part, scope))
            return used[-1]

        try:
            value = self._expression(node, scope, fold)
        except FAILURES:
            if isinstance(node, ast.Call | ast.BinOp | ast.Subscript):
                self.seen.unread_lines.add(node.lineno)
            inner = (i for v in used for i in (v if isinstance(v, list | tuple) else [v]))
            return next((i for i in inner if isinstance(i, Unknown)), Unknown(dotted(node)))
        if isinstance(value, dict):
            self.seen.dicts.setdefault(id(value), (value, ""))
        if isinstance(value, list | tuple | dict | str):
            self.spend(len(value) // 16)
        return value

    def items(self, source: ast.expr, scope: Scope) -> list[Any]:
        """What a loop goes over. An unknown source gives one unknown item."""
        value = self.value(source, scope)
        return list(value) if isinstance(value, list | tuple | dict | str) else [value]

    def _expression(self, node: ast.expr, scope: Scope, fold: Fold) -> Any:
        match node:
            case ast.Constant(str(text)):
                literal = StringLiteral(text)
                literal.position = position_of(node)
                return literal
            case ast.Constant(value) if isinstance(value, Scalar):
                return constants.calculate(ast.Add(), value, 0) if type(value) is int else value
            case ast.Name() | ast.Attribute() if dotted(node) in scope:
                return scope[dotted(node)]
            case ast.Attribute(owner, name) if isinstance(known := fold(owner), Unknown):
                return _FLOATS.get(name, Unknown(f"{known.text[-200:]}.{name}"))
            case ast.List(items) | ast.Set(items):
                return spread(items, fold)
            case ast.Tuple(items):
                self.seen.pairs.append(tuple(spread(items, fold)))
                return self.seen.pairs[-1]
            case ast.Dict(keys, values):
                given = zip(keys, map(fold, values), strict=True)
                return constants.mapping(*([(fold(k), v)] if k else v for k, v in given))
            case ast.ListComp(item, loops) | ast.GeneratorExp(item, loops):
                return [self.value(item, inner) for inner in self._turns(loops, scope)]
            case ast.DictComp(key, item, loops):
                turns = self._turns(loops, scope)
                return constants.mapping([[self.value(n, s) for n in (key, item)] for s in turns])
            case ast.BinOp(left, operation, right):
                return constants.calculate(operation, fold(left), fold(right))
            case ast.UnaryOp(ast.USub(), operand):
                return constants.calculate(ast.Sub(), 0, fold(operand))
            case ast.UnaryOp(ast.Not(), operand):
                return not self.holds(operand, scope)
            case ast.BoolOp(operator, [*firsts, last]):
                stops_at = isinstance(operator, ast.Or)
                return fold(next((n for n in firsts if self.holds(n, scope) == stops_at), last))
            case ast.Compare(left, [test], [right]):
                return constants.compare(test, fold(left), fold(right))
            case ast.IfExp(test, body, orelse):
                return fold(body if self.holds(test, scope) else orelse)
            case ast.Subscript(owner, ast.Slice(lower, upper, step)):
                return fold(owner)[slice(*(part and fold(part) for part in (lower, upper, step)))]
            case ast.Subscript(owner, index):
                return _item(fold(owner), fold(index))
            case ast.JoinedStr(parts):
                return "".join(map(fold, parts))
            case ast.FormattedValue(item, _, spec):
                return constants.format_value(fold(item), fold(spec) if spec else "")
            case ast.Lambda():
                return self.define(node, scope)
            case ast.Call():
                return self.call(node, scope, fold)
            case ast.Yield(ast.expr() as item) | ast.YieldFrom(item) | ast.Await(item):
                return fold(item)
        raise ValueError

    def _turns(self, loops: list[ast.comprehension], scope: Scope) -> Iterator[Scope]:
        if not loops:
            yield scope
            return
        for item in self.items(loops[0].iter, scope):
            self.spend(1)
            self.assign(loops[0].target, item, inner := scope.new_child())
            if all(self.holds(test, inner) for test in loops[0].ifs):
                yield from self._turns(loops[1:], inner)


def _item(owner: Any, index: Any) -> Any:
    if not isinstance(index, Scalar):
        raise TypeError
    return owner[index]


def spread(items: list[ast.expr], fold: Fold) -> list[Any]:
    """The items of a list or the arguments of a call, with any `*items` laid out."""
    values: list[Any] = []
    for item in items:
        value = fold(item.value if isinstance(item, ast.Starred) else item)
        is_spread = isinstance(item, ast.Starred) and isinstance(value, list | tuple)
        values += value if is_spread else [value]
    return values


def position_of(node: ast.expr) -> Position:
    return Position(node.lineno, node.col_offset)


def dotted(node: ast.expr) -> str:
    """The source of a name; for anything longer, enough to find it by."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return f"{dotted(owner)}.{name}"
        case ast.Call(function):
            return f"{dotted(function)}(…)"
        case ast.Subscript(owner):
            return f"{dotted(owner)}[…]"
    return f"the expression in line {node.lineno}"
