"""The words for what `repair` did."""

from enum import Enum
from typing import NamedTuple

from ..._base.phrases import counted, when
from .codes import Code


class Action(Enum):
    """What was done, as a sentence about so many of a noun."""

    DROPPED = ("Dropped {}", "record", "")
    DROPPED_COPIES = ("Dropped {}, and kept one copy of each", "record", "")
    SKIPPED_BYTES = ("Left out {} of damaged bytes", "stretch", "stretches")
    ORDERED = ("Put the corners of {} in order", "box", "boxes")
    CLIPPED = ("Clipped {} to the picture", "box", "boxes")
    DIVIDED = ("Divided {} by the picture's size", "box", "boxes")
    REMOVED = ("Removed {} from all lists of objects", "box", "boxes")
    SWAPPED = ("Swapped {} of height and width", "pair", "")
    STRIPPED = ("Stripped {}", "name", "")
    RESPELT = ("Changed the case of {}", "name", "")
    CONVERTED = ("Converted {} to the usual channels", "picture", "")

    @property
    def drops_records(self) -> bool:
        return self in (Action.DROPPED, Action.DROPPED_COPIES)


class Change(NamedTuple):
    """One thing that was done about one code."""

    code: Code
    action: Action

    def sentence(self, count: int, place: str = "") -> str:
        """`place` is the split or the splits that lost records."""
        words, noun, plural = self.action.value
        return words.format(counted(count, noun, plural) + when(place, f" from {place}"))
