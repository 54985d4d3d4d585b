"""What the registry knows of each kind of bytes value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..feature_type import FeatureType, Kind, Role


class Header(NamedTuple):
    """What a value says of itself, read without decoding it."""

    format: str
    dtype: str = ""
    shape: tuple[int, ...] | None = None
    mode: str = ""
    rate: int = 0


@dataclass(frozen=True)
class Decoder:
    """How one kind of bytes value is recognised and decoded."""

    name: Kind
    decode: Callable[[bytes, FeatureType], Any]
    """An array, or a str for text. Raises DecodeError with the reason."""
    recognise: Callable[[bytes], Header | None] = lambda _: None
    has_signature: bool = True
    """False if raw numbers could pass for it, so that fitting sizes count for more."""
    role: Role = Role.NONE
