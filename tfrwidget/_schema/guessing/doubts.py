"""What a sample leaves open about a column, and which values would settle it."""

from enum import Enum, auto
from typing import Any, NamedTuple

from ..feature_type import FeatureType, Kind
from ..sample import SHORTEST_BLANK, Column, is_blank
from .dtypes import SIXTEEN_BIT, has_top_bit


class Lack(Enum):
    """What the sampled values lack."""

    VALUES = auto()
    """The column is absent, or its lists are empty."""
    CONTENT = auto()
    """Every value is blank, or one and the same placeholder."""
    SIGN = auto()
    """No 16-bit number has its top bit set, so int16 and uint16 fit alike."""


class Doubt(NamedTuple):
    lack: Lack
    placeholder: bytes = b""

    def is_settled_by(self, item: Any) -> bool:
        """Whether this bytes value, or list of numbers, has what the sample lacks."""
        if self.lack is Lack.SIGN:
            return isinstance(item, bytes) and has_top_bit(item)
        if self.lack is Lack.VALUES:
            return True
        is_placeholder = bool(self.placeholder) and len(item) == len(self.placeholder)
        return not is_placeholder and not is_blank(item)


NO_VALUES = Doubt(Lack.VALUES)


def doubt_about(column: Column, guess: FeatureType) -> Doubt | None:
    """None if the sample has the evidence that the guess needs, or a sidecar states the type."""
    if not column.longest:
        return None if guess.is_settled and column.stored else NO_VALUES
    if guess.is_settled:
        return None
    if column.is_numeric and not (guess.is_flat and column.longest >= SHORTEST_BLANK):
        return None
    if all(map(is_blank, column.arrays)):
        return Doubt(Lack.CONTENT)
    is_opaque = guess.kind in (Kind.TEXT, Kind.BYTES) and len(column.items) > 1
    if is_opaque and all(item == column.arrays[0] for item in column.arrays):
        return Doubt(Lack.CONTENT, column.arrays[0])
    is_unsure = guess.is_guess and guess.kind == Kind.RAW and guess.dtype in SIXTEEN_BIT
    if is_unsure and not any(has_top_bit(item) for item, _ in column.every_item):
        return Doubt(Lack.SIGN)
    return None
