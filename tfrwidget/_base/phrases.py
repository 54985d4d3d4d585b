"""Pieces of sentences: counts, plurals, lists, optional clauses and suggestions."""

import math
from collections.abc import Iterable, Sequence

from .spelling import nearest_name

_SINGULAR_VERBS = {"are": "is", "have": "has", "were": "was", "do": "does"}


def counted(number: int, noun: str, plural: str = "") -> str:
    """Such as "1 record" or "2,000 records"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def agreeing(count: int, verb: str) -> str:
    """A verb, given in the plural, in the form for a subject of this count: "has" or "have"."""
    if count != 1:
        return verb
    return _SINGULAR_VERBS.get(verb) or verb + ("es" if verb.endswith(("s", "sh", "ch")) else "s")


def have(count: int, noun: str = "record") -> str:
    """Such as "1 record has" or "3 records have"."""
    return f"{counted(count, noun)} {agreeing(count, 'have')}"


def are(count: int, noun: str = "record", plural: str = "") -> str:
    """Such as "1 record is" or "3 records are"."""
    return f"{counted(count, noun, plural)} {agreeing(count, 'are')}"


def amounts(numbers: Iterable[int], noun: str) -> str:
    """Such as "1 value", "2 or 3 values" or "2 to 90 values"."""
    *lower, high = sorted(numbers)
    if not lower:
        return counted(high, noun)
    return f"{lower[0]:,} {'or' if len(lower) == 1 else 'to'} {high:,} {noun}s"


def some_of(items: Sequence[str], most: int = 3, last: str = "and") -> str:
    """Such as "a, b and c" or "a, b, c and 4 more"."""
    if len(items) > most:
        return f"{', '.join(items[:most])} {last} {len(items) - most:,} more"
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def when(condition: object, text: str) -> str:
    """An optional clause: the text if the condition holds, and otherwise nothing."""
    return text if condition else ""


def sentences(*parts: str | None) -> str:
    """The parts that are not empty, with a space between them."""
    return " ".join(part for part in parts if part)


def shape_text(shape: Iterable[object]) -> str:
    """Such as "[28, 28, None]"."""
    return f"[{', '.join(map(str, shape))}]"


def share_text(share: float) -> str:
    """A percentage, with the digits that it takes not to round to 0% or 100%."""
    edge = min(share, 1 - share)
    return f"{share:.{0 if edge >= 0.01 or edge < 1e-12 else int(-math.log10(edge)) - 1}%}"


def byte_size(size: float) -> str:
    if size < 1000:
        return f"{size:.0f} B"
    for unit in ("kB", "MB", "GB", "TB"):  # noqa: B007
        size /= 1000
        if size < 999.95:
            break
    return f"{size:.1f} {unit}"


def printable(text: str) -> str:
    """Spell out control characters, so that text from a file cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def quoted(text: bytes | str, length: int = 40) -> str:
    """The start of a stored text, in quotes."""
    text = text[: 4 * length].decode(errors="replace") if isinstance(text, bytes) else text
    return repr(shortened(text, length))


def did_you_mean(name: str, names: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no name is close."""
    nearest = nearest_name(name, names)
    return when(nearest is not None, f" Did you mean {nearest!r}?")
