"""Filter text to a checked syntax tree. The text is parsed, and never run."""

import ast
import re
from collections.abc import Collection
from dataclasses import dataclass

from .._base import limits
from .._base.errors import TFRecordError
from .._base.phrases import did_you_mean, printable
from .._base.spelling import nearest_name

FUNCTIONS = (
    "len",
    "nbytes",
    "missing",
    "min",
    "max",
    "sum",
    "mean",
    "std",
    "diff",
    "any",
    "all",
    "abs",
    "shape",
    "isnan",
    "contains",
    "text",
)
CONSTANTS = {"nan": float("nan"), "inf": float("inf"), "true": True, "false": False}
_OF_A_FEATURE = ("len", "nbytes", "missing", "shape", "text")
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)
_DEEPEST = 100
Index = int | slice
_PIECE = re.compile(
    r"""(?P<text>[bB]?(?:"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'))"""
    r"|`(?P<quoted>(?:[^`]|``)*)`|(?P<number>\d[\w.]*)|(?P<word>[^\W\d]\w*(?:[/.]\w+)*)|.",
    re.DOTALL,
)
# Python warns of an unknown escape, and of a number that runs into a keyword.
_ESCAPE = re.compile(r"""\\(?:([\n\\'"abfnrtvxNuU]|[0-3][0-7]{2}|[0-7]{1,2}(?![0-7]))|.)""")
_GLUED_KEYWORD = re.compile(r"(?<=[\d.])(?:and|or|not|in|is|if|else|for)")
_KEYWORDS = ("and", "or", "not", "in", "is", "True", "False", "None")
_ADVICE = {
    "=": "Use == to compare.",
    "&": "Use `and`.",
    "|": "Use `or`.",
    "!": "Use `not`, or != to compare.",
    "`": "A backtick is not closed.",
    **dict.fromkeys("'\"", "A quote is not closed."),
    **dict.fromkeys("\u201c\u201d\u2018\u2019", "Use straight quotes."),
}


class FilterError(TFRecordError):
    """`start` and `end` are the characters of the filter that are at fault."""

    suggestion = ""
    """What to put in their place, if a feature's name is close."""

    def __init__(self, reason: str, text: str, start: int, end: int) -> None:
        super().__init__(reason, text, start, end)
        self.reason, self.text, self.start, self.end = reason, text, start, max(end, start + 1)

    def __str__(self) -> str:
        before = printable(self.text[max(0, self.start - 60) : self.start])
        fault = printable(self.text[self.start : self.end][:80])
        after = printable(self.text[self.end : self.end + 60])
        pointer = " " * len(before) + "^" * max(1, len(fault))
        return f"{self.reason}\n  {before}{fault}{after}\n  {pointer}"


@dataclass(frozen=True)
class Expression:
    """In `tree`, the id of each Name is a feature's name."""

    text: str
    tree: ast.expr
    places: tuple[int, ...]
    """For each byte of what Python parsed, its position in `text`."""

    @property
    def features(self) -> list[ast.Name]:
        called = {id(node.func) for node in ast.walk(self.tree) if isinstance(node, ast.Call)}
        found = [n for n in ast.walk(self.tree) if isinstance(n, ast.Name) and id(n) not in called]
        return sorted(found, key=lambda node: node.col_offset)

    @property
    def read_as_text(self) -> set[str]:
        """The features that are given to `text`."""
        names = set()
        for node in ast.walk(self.tree):
            match node:
                case ast.Call(ast.Name("text"), [ast.Name(name)]):
                    names.add(name)
        return names

    def error(self, node: ast.expr, reason: str) -> FilterError:
        end = self.places[min(node.end_col_offset or 0, len(self.places) - 1)]
        return FilterError(reason, self.text, self.places[node.col_offset], end)

    def unknown_name(self, known: Collection[str]) -> FilterError | None:
        for node in self.features:
            if node.id not in known:
                hint = did_you_mean(node.id, known) or " Text needs quotes."
                error = self.error(node, f"There is no feature {node.id!r}.{hint}")
                if (nearest := nearest_name(node.id, known)) is not None:
                    error.suggestion = quoted(nearest)
                return error
        return None


def quoted(name: str) -> str:
    """A feature's name as a filter spells it."""
    is_plain = name.isidentifier() and name not in (*_KEYWORDS, *CONSTANTS)
    return name if is_plain else "`" + name.replace("`", "``") + "`"


def parse_filter(text: str, known: Collection[str]) -> Expression:
    """`known` tells the name `a/b` from a division."""
    if not isinstance(text, str):
        raise TypeError(f'A filter is text, such as "label == 3", not {text!r}.')
    if len(text) > limits.FILTER_CHARACTERS:
        most = limits.FILTER_CHARACTERS
        reason = f"A filter can have {most:,} characters, and this has {len(text):,}."
        raise FilterError(reason, text[: most + 1], most, most + 1)
    source, places, names = _with_placeholders(text, known)
    try:
        tree = ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        column = (getattr(error, "offset", 0) or len(source) + 1) - 1
        at = places[min(len(source[:column].encode(errors="replace")), len(places) - 1)]
        vague = (
            "The filter ends too soon." if at >= len(text.rstrip()) else "This is not valid here."
        )
        raise FilterError(_ADVICE.get(text[at : at + 1], vague), text, at, at + 1) from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = names.get(node.id, node.id)
    expression = Expression(text, tree, tuple(places))
    _check(expression, tree, 0)
    return expression


def _with_placeholders(text: str, known: Collection[str]) -> tuple[str, list[int], dict[str, str]]:
    pieces: list[str] = []
    places: list[int] = []
    names: dict[str, str] = {}

    def emit(piece: str, start: int) -> None:
        pieces.append(piece)
        places.extend([start] * len(piece.encode(errors="replace")))

    def emit_name(name: str, start: int) -> None:
        names[placeholder := f"_{len(names)}"] = name
        emit(placeholder, start)

    for match in _PIECE.finditer(text, len(text) - len(text.lstrip())):
        word, start = match["word"], match.start()
        if match["quoted"] is not None:
            emit_name(match["quoted"].replace("``", "`"), start)
        elif match["text"]:
            emit(_ESCAPE.sub(_valid_escape, match[0]), start)
        elif match["number"] and _GLUED_KEYWORD.search(match[0]):
            emit(_GLUED_KEYWORD.sub(r" \g<0>", match[0]), start)
        elif not word or word in _KEYWORDS:
            emit(" " if match[0].isspace() else match[0], start)
        elif word in CONSTANTS and word not in known:
            emit({"nan": "...", "inf": "1e999"}.get(word, word.title()), start)
        elif word not in known and all(p in known or p.isdigit() for p in word.split("/")):
            for part in re.finditer("[^/]+|/", word):
                (emit_name if part[0] in known else emit)(part[0], start + part.start())
        else:
            emit_name(word, start)
    return "".join(pieces), [*places, len(text)], names


def _valid_escape(match: re.Match[str]) -> str:
    return match[0] if match[1] else "\\" + match[0]


def _check(expression: Expression, node: ast.expr, depth: int) -> None:
    children: list[ast.expr] = []
    if depth > _DEEPEST:
        raise expression.error(node, "The filter is nested too deeply.")
    match node:
        case ast.Name() | ast.Constant(int() | float() | str() | bytes()):
            pass
        case ast.Constant(value) if value is ...:
            node.value = CONSTANTS["nan"]
        case ast.Constant(None):
            raise expression.error(node, "Use missing(name) to find absent values.")
        case ast.BoolOp(values=values):
            children = values
        case ast.UnaryOp(ast.Not() | ast.USub() | ast.UAdd(), operand):
            children = [operand]
        case ast.BinOp(left, op, right) if isinstance(op, _OPERATORS):
            children = [left, right]
        case ast.BinOp() | ast.UnaryOp():
            raise expression.error(node, "Use `and`, `or` and `not`, or + - * / // % **.")
        case ast.Compare(left, ops, comparators):
            children = [left]
            for test, other in zip(ops, comparators, strict=True):
                if isinstance(test, ast.Is | ast.IsNot):
                    raise expression.error(node, "Use == to compare, or missing(name).")
                is_in = isinstance(test, ast.In | ast.NotIn)
                is_list = isinstance(other, ast.List | ast.Tuple | ast.Set)
                if is_list and is_in and other is not comparators[-1]:
                    raise expression.error(other, "A list ends a comparison. Go on with `and`.")
                children += getattr(other, "elts", []) if is_in and is_list else [other]
        case ast.Subscript(value, index) if index_of(index) is not None:
            children = [value]
        case ast.Subscript(value, index):
            if axis_indices(index) is None:
                raise expression.error(index, "Index with whole numbers and `:`, as in x[:, 2].")
            children = [value]
        case ast.Call(ast.Name("contains"), arguments, keywords):
            if len(arguments) != 2 or keywords:
                raise expression.error(node, 'Write it as contains(feature, "text").')
            children = arguments
        case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
            if name in _OF_A_FEATURE and not isinstance(argument, ast.Name):
                raise expression.error(argument, f"{name}() takes a feature's name.")
            children = [argument]
        case ast.Call(ast.Name(name)) if name in FUNCTIONS:
            raise expression.error(node, f"{name}() takes one argument.")
        case ast.Call(ast.Name(name) as function):
            meant = next((short for short in FUNCTIONS if name.startswith(short)), name)
            hint = did_you_mean(meant, FUNCTIONS) or f" There are {', '.join(FUNCTIONS)}."
            raise expression.error(function, f"There is no function {name!r}.{hint}")
        case ast.List() | ast.Tuple() | ast.Set():
            raise expression.error(node, "A list can only follow `in`.")
        case _:
            raise expression.error(node, "A filter cannot hold this.")
    for child in children:
        _check(expression, child, depth + 1)


def index_of(node: ast.expr) -> int | None:
    match node:
        case ast.Constant(int(index)) if index < 1 << 40:
            return index
        case ast.UnaryOp(ast.USub(), ast.Constant(int(index))) if index < 1 << 40:
            return -index
    return None


def axis_indices(node: ast.expr) -> tuple[Index, ...] | None:
    """What `[1:, 2]` holds. None unless it is whole numbers, and slices that run forwards."""
    indices: list[Index] = []
    for part in node.elts if isinstance(node, ast.Tuple) else [node]:
        given = [part.lower, part.upper, part.step] if isinstance(part, ast.Slice) else [part]
        numbers = [index_of(each) if each else None for each in given]
        if any(each and number is None for each, number in zip(given, numbers, strict=True)):
            return None
        if not isinstance(part, ast.Slice):
            indices.append(int(numbers[0] or 0))
        elif numbers[2] is None or numbers[2] > 0:
            indices.append(slice(*numbers))
        else:
            return None
    return tuple(indices) or None
