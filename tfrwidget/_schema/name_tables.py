"""Reads names for ids from lines of text: one name a line, or a table of ids and names.

Where a column of numbers could be ids or something else, it raises ValueError and does not guess.
"""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

# Spreadsheets write 3 as 3.0 or 3E+00.
_NUMBER = re.compile(r" *[-+]?[0-9]{1,18}(\.[0-9]*)?([eE][-+]?[0-9]{1,2})? *")
_PREFIX = r"(?:(?:class|label|token|category|word)[ _]?)?"
_ID_HEADING = re.compile(rf"(?i){_PREFIX}(?:id|index|idx|number|no|num)")
_COUNT_HEADING = re.compile(r"(?i)count|freq|frequency|score")
# The likeliest first: a table may have several of these.
_NAME_HEADINGS = [
    re.compile(rf"(?i){pattern}")
    for pattern in ("display[ _]?name", f"{_PREFIX}name", "label|class|category|token|word|text")
]
_ADD_HEADING = "add a first line that says which column is `id` and which is `name`"


class _Row(NamedTuple):
    number: int
    line: str
    cells: list[str]


def read_names(text: str, is_spreadsheet: bool) -> dict[int, str]:
    """`is_spreadsheet` is for .csv and .tsv files, where even one column may have a heading."""
    lines = text.split("\n")
    while lines and not lines[-1].strip():
        lines.pop()
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    for separator in "\t,;|":
        if 2 * sum(separator in line for _, line in filled) > len(filled):
            split = _splitter(separator, all('"' in line for _, line in filled))
            rows = [_Row(number, line, split(line)) for number, line in filled]
            if (names := _from_columns([row for row in rows if any(row.cells)])) is not None:
                return names
    if names := _from_words(filled):
        return names
    if is_spreadsheet and lines:
        lines = lines[1:] if _name_column([lines[0].strip('"')]) is not None else lines
        if all(len(cells) == 1 for cells in csv.reader(lines)):
            lines = [cells[0] for cells in csv.reader(lines)]
    return {number: _trimmed(line.split("\t")[0] or line) for number, line in enumerate(lines)}


def _splitter(separator: str, is_quoted: bool) -> Callable[[str], list[str]]:
    if separator == "\t" and not is_quoted:  # In a charset, a quotation mark is a name.
        return lambda line: [_trimmed(cell) for cell in line.split("\t")]
    return lambda line: [
        cell.strip(" ") or cell for cell in next(csv.reader([line], delimiter=separator))
    ]


def _trimmed(name: str) -> str:
    """In a charset, a space is a name."""
    return name.rstrip(" \t") or name


def _cell(row: _Row, column: int) -> str:
    return row.cells[column] if column < len(row.cells) else ""


def _is_mostly_numbers(cells: Sequence[str]) -> bool:
    return 2 * sum(bool(_NUMBER.fullmatch(cell)) for cell in cells) > len(cells)


def _name_column(headings: list[str]) -> int | None:
    found = (at for p in _NAME_HEADINGS for at, cell in enumerate(headings) if p.fullmatch(cell))
    return next(found, None)


def _from_columns(rows: list[_Row]) -> dict[int, str] | None:
    """None if the cells are only the parts of names, as in "tench, Tinca tinca"."""
    first = rows[0].cells if rows else []
    name_at = _name_column(first)
    id_at = next((at for at, cell in enumerate(first) if _ID_HEADING.fullmatch(cell)), None)
    has_heading = not any(map(_NUMBER.fullmatch, first)) and (name_at, id_at) != (None, None)
    rows = rows[1:] if has_heading else rows
    width = max((len(row.cells) for row in rows), default=0)
    numeric = [at for at in range(width) if _is_mostly_numbers([_cell(row, at) for row in rows])]
    if not has_heading:
        return _without_heading(rows, numeric, width) if numeric else None
    if name_at is None or (id_at is None and name_at in numeric):  # As in `label,file`.
        name_at = next((at for at in range(width) if at != id_at and at not in numeric), None)
    if name_at is None:
        name_at = int(id_at == 0)
    numeric = [at for at in numeric if at != name_at]
    numeric = [at for at in numeric if not _COUNT_HEADING.fullmatch("".join(first[at : at + 1]))]
    if id_at is not None:
        return _paired(rows, id_at, name_at)
    if not numeric:
        return {number: _cell(row, name_at) for number, row in enumerate(rows)}
    return _judged(rows, numeric[0], name_at)


def _without_heading(rows: list[_Row], numeric: list[int], width: int) -> dict[int, str]:
    filled = [at for at in range(width) if any(_cell(row, at) for row in rows)]
    if worded := [at for at in filled if at not in numeric]:
        return _judged(rows, numeric[0], worded[0])
    # The names are numbers too, so the ids are the column that counts from 0 or 1.
    counting = [at for at in numeric if _counts_up(_numbers(rows, at))]
    if len(filled) == 1:
        return {number: _cell(row, filled[0]) for number, row in enumerate(rows)}
    if len({tuple(_numbers(rows, at)) for at in counting}) != 1:
        raise ValueError(f"every column holds numbers; {_ADD_HEADING}")
    return _paired(rows, counting[0], next(at for at in filled if at != counting[0]))


def _judged(rows: list[_Row], number_at: int, name_at: int) -> dict[int, str]:
    """Numbers after the names may be ids, or the scores or counts by which the names are sorted."""
    numbers = _numbers(rows, number_at)
    if number_at < name_at or _are_ids(numbers):
        return _paired(rows, number_at, name_at)
    is_falling = all(a >= b for a, b in pairwise(numbers))
    are_counts = is_falling and len(set(numbers)) < len(numbers)
    are_scores = max(numbers) <= 0 or any(number != int(number) for number in numbers)
    if not are_counts and not are_scores:
        raise ValueError(f"the numbers after the names may be ids or counts; {_ADD_HEADING}")
    return {number: _cell(row, name_at) for number, row in enumerate(rows)}


def _counts_up(numbers: list[Decimal]) -> bool:
    """Whether they are 0 or 1 and the numbers that follow, in any order."""
    return any(sorted(numbers) == list(range(low, low + len(numbers))) for low in (0, 1))


def _are_ids(numbers: list[Decimal]) -> bool:
    """Scores fall below 0, and counts fall without reaching it."""
    if any(number != int(number) for number in numbers) or min(numbers) < -1:
        return False
    if min(numbers) > 0 and len(numbers) > 1 and all(a >= b for a, b in pairwise(numbers)):
        return False
    is_rising = all(a < b for a, b in pairwise(numbers))
    return is_rising or (len(set(numbers)) == len(numbers) and min(numbers) <= 1 <= max(numbers))


def _numbers(rows: list[_Row], column: int) -> list[Decimal]:
    for row in rows:
        if not _NUMBER.fullmatch(_cell(row, column)):
            raise _odd_line(row)
    return [Decimal(_cell(row, column).strip()) for row in rows]


def _odd_line(row: _Row) -> ValueError:
    return ValueError(f"line {row.number} is {row.line!r}, but the others are an id and a name")


def _paired(rows: list[_Row], id_at: int, name_at: int) -> dict[int, str]:
    """Of several names for an id, the first."""
    names: dict[int, str] = {}
    for row, number in zip(rows, _numbers(rows, id_at), strict=True):
        if number != int(number) or name_at >= len(row.cells):
            raise _odd_line(row)
        names.setdefault(int(number), row.cells[name_at])
    return names


def _word_tables(filled: list[tuple[int, str]]) -> Iterator[tuple[list[_Row], bool]]:
    """The lines as a number and a name, and whether the number comes first."""
    patterns = (
        (r" *(?P<id>-?\w+)(?: *[:=] *|[.)]? +)(?P<name>.+)", True),
        (r"(?P<name>.+?)(?: *[:=] *| +)(?P<id>-?\w+) *", False),
    )
    for pattern, is_first in patterns:
        rows = []
        for number, line in filled:
            match = re.fullmatch(pattern, line) if len(line) < 1000 else None
            rows.append(_Row(number, line, [match["id"], _trimmed(match["name"])] if match else []))
        yield rows, is_first


def _from_words(filled: list[tuple[int, str]]) -> dict[int, str] | None:
    """`0 cat`, `0:cat` or `cat 0`. None if the numbers are parts of names, as in "20 mph"."""
    for rows, is_first in _word_tables(filled):
        if len(rows) > 1 and _ID_HEADING.fullmatch(_cell(rows[0], 0)):
            return _paired(rows[1:], 0, 1)
        numbered = [row for row in rows if _NUMBER.fullmatch(_cell(row, 0))]
        names = {row.cells[1] for row in numbered}
        if 2 * len(names) <= len(rows):
            continue
        numbers = _numbers(numbered, 0)
        is_distinct = len(set(numbers)) == len(numbers)
        if is_distinct and min(numbers) <= 1 and (is_first or _are_ids(numbers)):
            return _paired(rows, 0, 1)
        could_be_table = is_distinct if is_first else not any(" " in name for name in names)
        if could_be_table and len(numbered) == len(rows):
            raise ValueError(f"the numbers may be ids, or parts of the names; {_ADD_HEADING}")
    return None
