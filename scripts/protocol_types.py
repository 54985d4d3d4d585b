"""Writes the widget's messages as TypeScript. With --check, fails if the committed file differs.

The types come from tfrwidget/_protocol, and the table of requests from the handlers' signatures.
"""

import ast
import importlib
import inspect
import json
import pkgutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import is_dataclass
from enum import Enum
from itertools import pairwise
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints, is_typeddict

import tfrwidget._widget.view  # noqa: F401 (it registers every handler)
from tfrwidget import _protocol
from tfrwidget._query.expression import FUNCTIONS
from tfrwidget._widget.dispatch import HANDLERS

TARGET = Path(__file__).parent.parent / "js" / "src" / "protocol" / "generated.ts"
_HEADER = """// Generated from tfrwidget/_protocol and the handlers by `make bundle`. Do not edit.

export type Bytes = Uint8Array<ArrayBuffer>;
"""
_SIMPLE: dict[object, str] = {
    int: "number",
    float: "number",
    str: "string",
    bool: "boolean",
    bytes: "Bytes",
    object: "unknown",
    NoneType: "null",
}


class _Writer:
    """Spells Python types in TypeScript, and declares each class that it meets."""

    def __init__(self) -> None:
        self.declarations: dict[str, str] = {}
        self._classes: dict[str, type] = {}

    def spell(self, declared: Any) -> str:
        origin, arguments = get_origin(declared), get_args(declared)
        if origin is Literal:
            return " | ".join(map(json.dumps, arguments))
        spelt = list(map(self.spell, arguments))
        if origin in (Union, UnionType):
            return " | ".join(spelt)
        if origin is list:
            return f"({spelt[0]})[]" if " | " in spelt[0] else f"{spelt[0]}[]"
        if origin is tuple:
            return f"[{', '.join(spelt)}]"
        if origin is dict:
            return f"Record<{', '.join(spelt)}>"
        if isinstance(declared, TypeVar):
            return "T"
        return _SIMPLE.get(declared) or self._declare(declared)

    def fields(self, hints: dict[str, Any], optional: set[str], notes: dict[str, str]) -> str:
        lines = [
            f"{_comment(notes.get(name), '  ')}  {name}{'?' if name in optional else ''}: "
            f"{self.spell(declared)};\n"
            for name, declared in hints.items()
        ]
        return f"{{\n{''.join(lines)}}}" if lines else "Record<string, never>"

    def request(self, op: str, handler: Callable[..., object]) -> str:
        hints = get_type_hints(handler)
        _, *parameters = inspect.signature(handler).parameters.values()
        optional = {each.name for each in parameters if each.default is not each.empty}
        arguments = self.fields({each.name: hints[each.name] for each in parameters}, optional, {})
        fields = f"args: {arguments};\nresult: {self.spell(hints['return'])};"
        indented = fields.replace("\n", "\n    ")
        return f"{_comment(handler.__doc__, '  ')}  {op}: {{\n    {indented}\n  }};\n"

    def _declare(self, declared: Any) -> str:
        name: str = declared.__name__
        if name in self._classes:
            if self._classes[name] is not declared:
                raise TypeError(f"Two types of the protocol are called {name}.")
            return name
        self._classes[name] = declared
        summary, notes = _docstrings(declared)
        if issubclass(declared, Enum):
            body = " | ".join(json.dumps(member.value) for member in declared)
        elif issubclass(declared, tuple):
            hints = get_type_hints(declared).items()
            body = f"[{', '.join(f'{field}: {self.spell(each)}' for field, each in hints)}]"
        else:
            hints_by_name = get_type_hints(declared)
            optional = hints_by_name if is_dataclass(declared) else declared.__optional_keys__
            body = self.fields(hints_by_name, set(optional), notes)
        parameter = "<T = unknown>" if ": T;" in body else ""
        self.declarations[name] = f"{_comment(summary)}export type {name}{parameter} = {body};\n"
        return name


def _docstrings(declared: type) -> tuple[str | None, dict[str, str]]:
    """That of a class, and those that follow its fields."""
    module = ast.parse(inspect.getsource(sys.modules[declared.__module__]))
    for node in module.body:
        if isinstance(node, ast.ClassDef) and node.name == declared.__name__:
            notes = {
                ast.unparse(field.target): ast.literal_eval(after.value)
                for field, after in pairwise(node.body)
                if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr)
            }
            return ast.get_docstring(node), notes
    return None, {}


def _comment(text: str | None, indent: str = "") -> str:
    return f"{indent}/** {' '.join(text.split())} */\n" if text else ""


def _declared_types() -> Iterator[tuple[str, Any]]:
    """The classes of the protocol's modules, and their names for unions."""
    for found in pkgutil.iter_modules(_protocol.__path__):
        module = importlib.import_module(f"{_protocol.__name__}.{found.name}")
        for name, value in vars(module).items():
            if is_typeddict(value) or get_origin(value) in (Literal, Union, UnionType):
                yield name, value


def generate() -> str:
    writer = _Writer()
    for name, declared in _declared_types():
        if (spelt := writer.spell(declared)) != name:
            writer.declarations[name] = f"export type {name} = {spelt};\n"
    requests = "".join(writer.request(op, HANDLERS[op]) for op in sorted(HANDLERS))
    declarations = [writer.declarations[name] for name in sorted(writer.declarations)]
    declarations.append(f"export const FILTER_FUNCTIONS = {json.dumps(FUNCTIONS)};\n")
    return "\n".join([_HEADER, *declarations, f"export type Requests = {{\n{requests}}};\n"])


def main() -> None:
    if "--check" not in sys.argv:
        TARGET.write_text(generate(), "utf-8")
    elif TARGET.read_text("utf-8") != generate():
        sys.exit(f"{TARGET.name} is stale. Run `make bundle`.")


if __name__ == "__main__":
    main()
