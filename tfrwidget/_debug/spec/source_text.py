"""Cleans and parses text as it is pasted from a terminal, a forum or a Windows editor."""

import ast
import re
import textwrap
from collections.abc import Iterator

from ..._base.errors import TFRecordError
from ..._base.phrases import printable, shortened
from ..._base.quiet import silenced

PASTED_CHARACTERS = 200_000
_MOST_LINES_DROPPED = 12
_COLOURS = re.compile(r"[\x1b\u241b\ufffd]\[[0-9;]{0,40}[A-Za-z]")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2018\u2019\u201a\u2032", "'")
    | dict.fromkeys("\u201c\u201d\u201e\u2033", '"')
    | dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " ")
    | dict.fromkeys("\u200b\u200e\u200f\u2060\ufeff", "")
    | dict.fromkeys("\u2212\u2013", "-")
)
_PROMPT = re.compile(r"^ *(?:>>>|\.\.\.:?|In \[\d*\]:|>)(?: |$)", re.MULTILINE)
_NOT_CODE = re.compile(r"^ *(?:```|[%!][%a-z]).*", re.MULTILINE)
_SPEC_LINE = re.compile(r"Feature\b|parse_|['\"] *: *['\"]")
# Prose, Python 2's print and a prompt's output say nothing about the spec.
_NO_STATEMENT = re.compile(r"^[A-Za-z][^=({}]*$|^print\b|<[A-Za-z_]")
_ENTRIES = re.compile(r"(?:\s|#[^\n]*+)*+['\"][^\n]*?['\"] *:")


def cleaned(text: str, what: str) -> str:
    """Without colours, a byte-order mark or Windows line ends."""
    if len(text) > PASTED_CHARACTERS:
        raise TFRecordError(
            f"The {what} has {len(text):,} characters, over the limit of {PASTED_CHARACTERS:,}. "
            "Paste only the part that matters."
        )
    if text[:200].count("\0") > len(text[:200]) // 3:
        raise TFRecordError(
            f"The {what} is full of zero bytes, as UTF-16 is when read as UTF-8. Save it as UTF-8."
        )
    return re.sub(r"\r\n?", "\n", _COLOURS.sub("", text.lstrip("\ufeff")))


def straightened(text: str) -> str:
    """With the quotes, dashes and spaces of a keyboard."""
    return text.translate(_TYPOGRAPHY)


def parse_code(text: str) -> ast.Module:
    """The syntax tree of a file, a function or a fragment, with line numbers kept."""
    text = _NOT_CODE.sub("", _PROMPT.sub("", cleaned(text, "spec")))
    try:
        return _parse_fragment(text)  # Quotes in a key are left as they are, if they can be.
    except SyntaxError:
        lines = straightened(text).split("\n")
    first = None
    for _ in range(_MOST_LINES_DROPPED):
        try:
            return _parse_fragment("\n".join(lines))
        except SyntaxError as error:
            at = min(max(error.lineno or 1, 1), len(lines)) - 1
            line = lines[at].strip()
            first = first or f"line {at + 1} ({error.msg}): {shortened(line, 80)}"
            if _SPEC_LINE.search(line) or not _NO_STATEMENT.search(line):
                break
            lines[at] = lines[at][: -len(lines[at].lstrip())] + "pass"
    raise TFRecordError(f"The spec is not valid Python at {printable(first or '')}")


def _parse_fragment(text: str) -> ast.Module:
    errors = []
    for source in _completions(text):
        try:
            with silenced():
                return ast.parse(source)
        except SyntaxError as error:
            errors.append(error)
        except (MemoryError, RecursionError):
            raise TFRecordError("The spec is nested too deeply to be read.") from None
        except ValueError:
            raise TFRecordError("The spec holds bytes that are not text.") from None
    raise errors[0]


def _completions(text: str) -> Iterator[str]:
    """The text as it is, and as what a selection from an editor may have been part of."""
    for width in (4, 8) if "\t" in text else (4,):
        source = textwrap.dedent(text.expandtabs(width))
        if _ENTRIES.match(source):
            entries = source.rstrip("), \n")
            yield f"{{{entries}" if entries.endswith("}") else f"{{{source}\n}}"
        yield source
    yield f"_({source}\n)"  # Keyword arguments.
    # A selection that starts at a word loses the indent of its first line only.
    yield re.sub(r"(?m)^[ ]+", "", source) if not re.search(r"(?m):[ ]*$", source) else source
    head, _, rest = source.lstrip("\n").partition("\n")
    yield "\n" * source.index(head) + f"{head}\n{textwrap.dedent(rest)}"
