"""Python source in the making. Whatever comes from a file enters it through `literal`."""

import keyword
import re
import sys
import textwrap
from collections.abc import Iterable, Sequence

from .._base.phrases import when

WIDTH = 100
INDENT = "    "
_TAKEN = {
    *("io", "np", "soundfile", "tf", "tfrwidget", "torch", "float", "len", "list", "map", "range"),
    *("sorted", "context_spec", "feature_spec", "item_spec", "sequence_spec", "spec", "first_or"),
    *("batches", "dataset", "files", "keep", "parse", "read_as", "records", "source", "context"),
    *("data", "example", "items", "name", "record", "row_lengths", "sequences", "value"),
    *("base64", "zlib", "message", "numbers", "packed", "vocab"),
}


def literal(text: str) -> str:
    """In double quotes, with line breaks and every unprintable character escaped."""
    spelt = repr(text)
    return f'"{spelt[1:-1]}"' if '"' not in text else spelt


def comment(text: str, indent: str = "") -> list[str]:
    lead = f"{indent}# "
    return textwrap.wrap(
        text, WIDTH, initial_indent=lead, subsequent_indent=lead, break_on_hyphens=False
    )


def indented(lines: Iterable[str]) -> list[str]:
    return [line and INDENT + line for line in lines]


def bracketed(
    start: str, items: Sequence[str], end: str, depth: int = 0, *, commas: bool = True
) -> list[str]:
    """On one line if that fits at this depth of indentation; else the items fill their own."""
    room = WIDTH - depth * len(INDENT)
    if len(whole := f"{start}{', '.join(items)}{end}") <= room:
        return [whole]
    lines = [""]
    for item in items:
        if lines[-1] and len(INDENT) + len(lines[-1]) + len(item) + 2 > room:
            lines.append("")
        lines[-1] += when(lines[-1], " ") + item + when(commas, ",")
    return [start, *indented(lines), end]


class Script:
    """A module in the making: its imports, its paragraphs, and the names that are taken."""

    def __init__(self) -> None:
        self.preface: list[str] = []
        self.imports: set[str] = set()
        self._blocks: list[list[str]] = []
        self._names = set(_TAKEN)

    def add(self, lines: Sequence[str]) -> None:
        """A paragraph or a definition, unless it is there already."""
        if lines and list(lines) not in self._blocks:
            self._blocks.append(list(lines))

    def begin(self, lines: Sequence[str]) -> None:
        """The paragraph that follows the imports."""
        self._blocks.insert(0, list(lines))

    def new_name(self, words: str) -> str:
        """An unused identifier, from the ASCII letters and digits of any text."""
        stem = "_".join(re.findall(r"[a-z0-9]+", words.lower()))[-32:].lstrip("_0123456789") or "x"
        name, number = stem, 1
        while name in self._names or keyword.iskeyword(name):
            number += 1
            name = f"{stem}_{number}"
        self._names.add(name)
        return name

    def text(self) -> str:
        imports = sorted(self.imports, key=lambda line: (line.startswith("from"), line.lower()))
        standard = [line for line in imports if line.split()[1] in sys.stdlib_module_names]
        others = [line for line in imports if line not in standard]
        text, was_definition = "", False
        for block in filter(None, [self.preface, standard, others, *self._blocks]):
            is_definition = any(line.startswith(("def ", "class ")) for line in block)
            gap = "\n\n" if is_definition or was_definition else "\n"
            text += when(text, gap) + "\n".join(block) + "\n"
            was_definition = is_definition
        return text


def chained(target: str, start: str, calls: Sequence[str], depth: int = 1) -> list[str]:
    """`target` is "return " or "name = ". Calls nest while they fit a line and read well."""
    lines, value, nested = [], start, 0
    for call in calls:
        is_long = len(INDENT * depth + target + call.replace("{}", value)) > WIDTH
        if value not in ("value", "data") and (is_long or nested == 2 or call.count("{}") > 1):
            lines.append(f"value = {value}")
            value, nested = "value", 0
        value, nested = call.replace("{}", value), nested + 1
    return [*lines, target + value]


def returning(variable: str, body: list[str]) -> list[str]:
    """The body of a function that returns the variable."""
    if body[-1].startswith(f"{variable} = "):
        return [*body[:-1], "return " + body[-1].removeprefix(f"{variable} = ")]
    return [*body, f"return {variable}"]
