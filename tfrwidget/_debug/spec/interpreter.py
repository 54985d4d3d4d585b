"""Follows the statements of pasted code on one way through its conditions, without running it."""

import ast
from collections import ChainMap
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Any

from . import constants
from .constants import FAILURES, Scalar, Unknown
from .expressions import (
    Evaluator,
    Fold,
    Observations,
    ParserCall,
    Scope,
    dotted,
    position_of,
    spread,
)
from .feature_calls import ARGUMENTS, FeatureCall
from .parsers import given_spec

_DEEPEST_CALL = 6
_RESULT = "return"
FunctionNode = ast.FunctionDef | ast.Lambda


class _Exit(Enum):
    """How a block is left early."""

    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()


@dataclass(eq=False)
class _Function:
    node: FunctionNode
    scope: Scope
    values: list[Any] = field(default_factory=list)
    named: dict[str, Any] = field(default_factory=dict)
    """With `values`, the arguments that `functools.partial` has bound."""
    is_read: bool = False


class Interpreter(Evaluator):
    """`choose` decides each condition that the text leaves open, or that `is_switch` reopens."""

    def __init__(
        self, choose: Callable[[str], bool], is_switch: Callable[[ast.AST], bool] | None = None
    ) -> None:
        super().__init__()
        self.parts: dict[FunctionNode | None, list[Observations]] = {None: [self.seen]}
        """Of the top level, and of each function that was read although nothing called it."""
        self.called: set[FunctionNode] = set()
        self._choose, self._is_switch = choose, is_switch or (lambda node: False)
        self._functions: list[_Function] = []
        self._stack: list[FunctionNode] = []

    def read(self, tree: ast.Module, names_used: set[str]) -> None:
        self._block(tree.body, ChainMap({"__name__": "__main__"}))
        # Callers first: they give the arguments, for which defaults only stand in.
        for waiting in (names_used, set()):
            for function in self._functions:
                if not function.is_read and getattr(function.node, "name", "") not in waiting:
                    self.seen = Observations()
                    self.parts.setdefault(function.node, []).append(self.seen)
                    self._enter(function, [], {})

    def holds(self, test: ast.expr, scope: Scope) -> bool:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return not self.holds(operand, scope)
            case ast.BoolOp(operator, parts):
                combine = any if isinstance(operator, ast.Or) else all
                return combine(self.holds(part, scope) for part in parts)
        value = self.value(test, scope)
        if isinstance(value, Unknown) or self._is_switch(test):
            return self._choose(ast.unparse(test))
        return bool(value)

    def _block(self, body: Sequence[ast.stmt], scope: Scope) -> _Exit | None:
        for statement in body:
            self.spend(1)
            # A fragment can have `return` outside a function.
            if (way_out := self._statement(statement, scope)) and (
                self._stack or way_out is not _Exit.RETURN
            ):
                return way_out
        return None

    def _statement(self, node: ast.stmt, scope: Scope) -> _Exit | None:
        match node:
            case ast.Assign(targets, value):
                result = self.value(value, scope)
                for target in targets:
                    self.assign(target, result, scope)
            case ast.AnnAssign(target, _, ast.expr() as value):
                self.assign(target, self.value(value, scope), scope)
            case ast.AugAssign(target, operation, value):
                whole = ast.copy_location(ast.BinOp(target, operation, value), node)
                self.assign(target, self.value(whole, scope), scope)
            case ast.Delete(targets):
                for target in (each for each in targets if isinstance(each, ast.Subscript)):
                    popping = ast.Call(ast.Attribute(target.value, "pop"), [target.slice], [])
                    self.value(ast.copy_location(popping, node), scope)
            case ast.Expr(value) | ast.Assert(value):
                self.value(value, scope)
            case ast.FunctionDef(name):
                scope[name] = self.define(node, scope)
            case ast.ClassDef(name, body=body):
                self._block(body, inner := scope.new_child())
                for owner in (name, "self", "cls"):
                    scope.update({f"{owner}.{key}": item for key, item in inner.maps[0].items()})
                scope[name] = inner.maps[0].get("__init__", Unknown(name))
            case ast.ImportFrom(names=names):
                scope.update({name.asname: Unknown(name.name) for name in names if name.asname})
            case _:
                return self._control(node, scope)
        return None

    def _control(self, node: ast.stmt, scope: Scope) -> _Exit | None:
        match node:
            case ast.Return(result):
                scope[_RESULT] = result and self.value(result, scope)
                return _Exit.RETURN
            case ast.Break() | ast.Continue():
                return _Exit.BREAK if isinstance(node, ast.Break) else _Exit.CONTINUE
            case ast.For(target, source, body):
                for item in self.items(source, scope):
                    self.assign(target, item, scope)
                    if (way_out := self._block(body, scope)) in (_Exit.RETURN, _Exit.BREAK):
                        return way_out if way_out is _Exit.RETURN else None
                return self._block(node.orelse, scope)
            case ast.While(body=body):  # Only its first turn is read.
                self.seen.unread_lines.add(node.lineno)
                self._block(body, scope)
            case ast.If(test, body, orelse):
                # Code that raises parses nothing, so the other side is the only one to follow.
                if orelse and isinstance(orelse[-1], ast.Raise):
                    return self._block(body, scope)
                is_taken = not isinstance(body[-1], ast.Raise) and self.holds(test, scope)
                return self._block(body if is_taken else orelse, scope)
            case ast.Match(subject, cases):
                taken = next((case for case in cases if self._matches(subject, case, scope)), None)
                return self._block(taken.body if taken else [], scope)
            case ast.With(items, body):
                for each in items:
                    self.value(each.context_expr, scope)
                return self._block(body, scope)
            case ast.Try(body, handlers, orelse, final):
                opened = (each for each in handlers if self._is_switch(each))
                taken_over = next((h for h in opened if self._choose(f"except {h.lineno}")), None)
                return self._block(
                    (taken_over.body if taken_over else body + orelse) + final, scope
                )
            case ast.Global() | ast.Nonlocal():  # What it assigns is taken for a local name.
                self.seen.unread_lines.add(node.lineno)
            case ast.AsyncFunctionDef() | ast.AsyncFor() | ast.AsyncWith() | ast.TryStar():
                self.seen.unread_lines.add(node.lineno)
        return None

    def _matches(self, subject: ast.expr, case: ast.match_case, scope: Scope) -> bool:
        match case:
            case ast.match_case(_, _, [*_, ast.Raise()]):
                return False
            case ast.match_case(ast.MatchAs(None), None):
                return True
            case ast.match_case(ast.MatchValue(value), None):
                test = ast.copy_location(ast.Compare(subject, [ast.Eq()], [value]), value)
                return self.holds(test, scope)
        return self._choose(f"case {case.pattern.lineno}")

    def assign(self, target: ast.expr, value: Any, scope: Scope) -> None:
        match target:
            case ast.Name() | ast.Attribute():
                name = dotted(target)
                (scope.maps[-1] if name.startswith("self.") else scope)[name] = value
                if isinstance(value, dict):
                    self.seen.dicts[id(value)] = value, name
            case ast.Tuple(targets) | ast.List(targets):
                fits = isinstance(value, list | tuple) and len(value) == len(targets)
                for at, each in enumerate(targets):
                    self.assign(each, value[at] if fits else Unknown(dotted(each)), scope)
            case ast.Subscript(owner, index):
                entries, key = self.value(owner, scope), self.value(index, scope)
                if isinstance(entries, Unknown) and isinstance(value, FeatureCall):
                    self.assign(owner, entries := constants.mapping(entries), scope)
                if isinstance(entries, dict) and isinstance(key, Scalar | Unknown):
                    entries[key] = value
                else:
                    self.seen.unread_lines.add(target.lineno)

    def call(self, node: ast.Call, scope: Scope, fold: Fold) -> Any:
        values = spread(node.args, fold)
        named: dict[Any, Any] = {}
        for keyword in node.keywords:
            value = fold(keyword.value)
            named |= {keyword.arg: value} if keyword.arg else constants.mapping(value)
            if isinstance(value, dict) and not self.seen.dicts[id(value)][1]:
                self.seen.dicts[id(value)] = value, keyword.arg or ""
        if isinstance(node.func, ast.Attribute) and dotted(node.func) not in scope:
            owner = self.value(node.func.value, scope)
            if not isinstance(owner, Unknown):
                return constants.call_method(owner, node.func.attr, values, named)
            called: Any = Unknown(f"{owner.text[-200:]}.{node.func.attr}")
        else:
            called = self.value(node.func, scope)
        if isinstance(called, _Function):
            return self._call_function(called, values, named)
        if not isinstance(called, Unknown):
            raise TypeError
        return self._call_library(node, called.text, values, named)

    def _call_library(
        self, node: ast.Call, path: str, values: list[Any], named: dict[Any, Any]
    ) -> Any:
        module, dot, name = path.rpartition(".")
        if name in ARGUMENTS and not any(isinstance(key, Unknown) for key in named):
            names = [*ARGUMENTS[name], f"number {len(ARGUMENTS[name]) + 1}"]
            given = dict(zip(names, values, strict=False)) | {str(k): v for k, v in named.items()}
            is_named = module.replace(".", "_").isidentifier() or not module
            return FeatureCall(
                name, given, module + dot if is_named else "tf.io.", position_of(node)
            )
        if spec := given_spec(name, values, named):
            caller = self._stack[-1].lineno if self._stack else None
            self.seen.parser_calls.append(ParserCall(*spec, node.lineno, caller))
            return _parser_result(name, *spec) or Unknown(dotted(node))
        match name, values:
            case "partial", [_Function() as function, *bound]:
                function.is_read = True
                self._call_function(partial := replace(function, values=bound, named=named), [], {})
                return partial
            case "map", [_Function() as function, *_] if module:
                self._call_function(function, [], {})
            case "dict" | "OrderedDict", _:
                return constants.mapping(*values, named)
            case _ if name in constants.FUNCTIONS:
                return constants.FUNCTIONS[name](*values, **named)
            case _ if name != "print":
                self.seen.unread_lines.add(node.lineno)
        return Unknown(dotted(node))

    def define(self, node: FunctionNode, scope: Scope) -> _Function:
        self._functions.append(_Function(node, scope))
        return self._functions[-1]

    def _call_function(self, function: _Function, values: list[Any], named: dict[str, Any]) -> Any:
        if function.node not in self._stack:
            self.called.add(function.node)
        return self._enter(function, [*function.values, *values], function.named | named)

    def _enter(self, function: _Function, values: list[Any], named: dict[str, Any]) -> Any:
        node, inner = function.node, function.scope.new_child()
        unknown = Unknown(f"{getattr(node, 'name', 'lambda')}(…)")
        if len(self._stack) >= _DEEPEST_CALL:
            self.seen.unread_lines.add(node.lineno)
            return unknown
        function.is_read = True
        signature = node.args
        names = [argument.arg for argument in [*signature.posonlyargs, *signature.args]]
        defaults = [
            *zip(names[::-1], signature.defaults[::-1], strict=False),
            *zip((a.arg for a in signature.kwonlyargs), signature.kw_defaults, strict=True),
        ]
        inner.update({name: Unknown(name) for name in names})
        for name, default in defaults:
            # A default of None stands for "the caller says", which is not a size.
            if default and (value := self.value(default, function.scope)) is not None:
                inner[name] = value
        given = [name for name in names if name not in ("self", "cls")]
        inner.update(dict(zip(given, values, strict=False)) | named)
        self._stack.append(node)
        with suppress(*FAILURES):
            body = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
            self._block(body, inner)
        self._stack.pop()
        return inner.maps[0].get(_RESULT, unknown)


def _parser_result(function: str, features: Any, lists: Any) -> Any:
    """Unknown tensors under the spec's keys, so that taking one out is not a line left unread."""
    if not function.endswith("_example"):
        return None
    context, steps = (
        {key: Unknown("a parsed value") for key in part} if isinstance(part, dict) else part
        for part in (features, lists)
    )
    if lists is None:
        return context
    return (context, steps) if function.startswith("parse_single") else (context, steps, {})
