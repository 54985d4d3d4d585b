"""The user's source files and notebook cells, parsed, and corrections to them."""

import ast
import linecache
import sys
import textwrap
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType
from typing import NamedTuple

from ..._faults.catalogue.pipelines import Correction

_FRAMEWORKS = frozenset(
    [
        "tensorflow",
        "tensorflow_datasets",
        "keras",
        "tf_keras",
        "torch",
        "torchvision",
        "tfrecord",
        "numpy",
        "PIL",
        "google",
        "IPython",
        "ipykernel",
        "tfrwidget",
    ]
)
Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Span(NamedTuple):
    """Columns count bytes, as in `ast`."""

    line: int
    end_line: int
    column: int
    end_column: int


class SourceFile:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.lines = text.split("\n")
        self.tree = ast.parse(text)
        self.parents = {
            child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)
        }
        placed = [node for node in self.parents if isinstance(node, ast.expr | ast.stmt)]
        self._by_span = {span_of(node): node for node in placed}
        self._calls_by_end = {span_of(n)[1::2]: n for n in placed if isinstance(n, ast.Call)}

    def node_at(self, code: CodeType, instruction: int) -> ast.AST | None:
        """The expression or statement that an instruction, given by its offset, belongs to."""
        position = next(islice(code.co_positions(), max(0, instruction) // 2, None), None)
        if position is None or None in position:
            return None
        span = Span(*(number or 0 for number in position))
        # A method call that is spread over lines is placed from the method's name on.
        return self._by_span.get(span) or self._calls_by_end.get(span[1::2])

    def enclosing(self, node: ast.AST) -> list[ast.AST]:
        """The node and all around it, from the inside out."""
        chain = [node]
        while chain[-1] in self.parents:
            chain.append(self.parents[chain[-1]])
        return chain

    def statement_of(self, node: ast.AST, code: CodeType) -> ast.AST:
        """The unit that is recorded as a line: a statement, or the body of a running lambda."""
        for each in self.enclosing(node):
            parent = self.parents.get(each)
            is_body = isinstance(parent, ast.Lambda) and each is parent.body
            if isinstance(each, ast.stmt) or (is_body and code.co_name.startswith("<")):
                return each
        return node

    def function_of(self, node: ast.AST) -> Function | None:
        return next((n for n in self.enclosing(node)[1:] if isinstance(n, Function)), None)

    def text(self, node: ast.AST) -> str:
        line, end_line, column, end_column = span_of(node)
        lines = [each.encode() for each in self.lines[line - 1 : end_line]]
        lines[-1] = lines[-1][:end_column]
        lines[0] = lines[0][column:]
        return b"\n".join(lines).decode()

    def replaced(self, node: ast.AST, text: str) -> Correction:
        """The lines that hold this node, with other text in its place."""
        line, end_line, column, end_column = span_of(node)
        before = self.lines[line - 1].encode()[:column].decode()
        after = self.lines[end_line - 1].encode()[end_column:].decode()
        return Correction(self.name, line, end_line, before + text + after)

    def excerpt(self, line: int) -> str:
        return textwrap.dedent(self.lines[line - 1])


def span_of(node: ast.AST) -> Span:
    names = ("lineno", "end_lineno", "col_offset", "end_col_offset")
    return Span(*(getattr(node, name, 0) for name in names))


def source_of(filename: str) -> SourceFile | None:
    """None if the text is not to be had, as for code that was given to `exec` as a string."""
    linecache.checkcache(filename)
    return _parsed(filename, "".join(linecache.getlines(filename)))


@lru_cache(maxsize=64)
def _parsed(filename: str, text: str) -> SourceFile | None:
    try:
        return SourceFile(filename, text) if text else None
    except SyntaxError:
        return None


def package_of_frame(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]


def is_users(frame: FrameType, own_package: str = "") -> bool:
    """Whether the frame runs the user's code. Of installed packages, only `own_package` counts."""
    package, filename = package_of_frame(frame), frame.f_code.co_filename
    if package in _FRAMEWORKS or "__autograph_generated_file" in filename:
        return False
    if filename.startswith((sys.base_prefix, "<frozen")) and package in sys.stdlib_module_names:
        return False
    return "-packages" not in filename or package == own_package
