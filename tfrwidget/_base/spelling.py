"""Finds the known name that a mistyped one probably means."""

import heapq
import re
from collections.abc import Iterable
from difflib import SequenceMatcher

_WORD = re.compile(r"[^\W_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_STORAGE_WORDS = {"encoded", "raw", "bytes", "data"}
_CLOSE = 0.7
_CHARACTERS = 100
_MOST_COMPARED = 200


def nearest_name(name: str, names: Iterable[str]) -> str | None:
    """One that differs in case, separators or spelling, or by added words. Ties go to the first.

    Words that two names share are no evidence: `image/width` is not near `image/source_id`.
    """
    letters = set(name.lower())
    likely = heapq.nsmallest(_MOST_COMPARED, names, key=lambda n: len(letters ^ set(n.lower())))
    best = max(likely, key=lambda other: _likeness(name, other), default=None)
    return best if best is not None and _likeness(name, best) >= _CLOSE else None


def _words(name: str) -> list[str]:
    return _WORD.findall(_CAMEL_HUMP.sub(" ", name[-_CHARACTERS:]).lower())


def _likeness(name: str, other: str) -> float:
    """From 0 to 1."""
    mine, theirs = _words(name), _words(other)
    if not mine or not theirs:
        return float(name == other)
    if "".join(mine) == "".join(theirs):
        return 1.0
    my_leaf, their_leaf = (_words(each.rpartition("/")[2]) for each in (name, other))
    scores = [_spelling_likeness(mine, theirs)]
    if "/" not in name:
        scores.append(0.95 * _spelling_likeness(mine, their_leaf))
    added = set(mine) ^ set(theirs)
    if _is_nested(mine, theirs) and (_is_nested(my_leaf, their_leaf) or added <= _STORAGE_WORDS):
        scores.append(_CLOSE + 0.1 / (1 + len(added - _STORAGE_WORDS)))
    return max(scores)


def _is_nested(first: list[str], second: list[str]) -> bool:
    return set(first) <= set(second) or set(second) <= set(first)


def _spelling_likeness(mine: list[str], theirs: list[str]) -> float:
    """Of the words that only one of the names has."""
    if mine == theirs:
        return 1.0
    first = "".join(word for word in mine if word not in theirs)
    second = "".join(word for word in theirs if word not in mine)
    if not first or not second:
        return 0.0
    swaps = (
        first[:at] + first[at + 1] + first[at] + first[at + 2 :] for at in range(len(first) - 1)
    )
    return 0.9 if second in swaps else SequenceMatcher(None, first, second).ratio()
