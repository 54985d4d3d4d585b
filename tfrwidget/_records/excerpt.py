"""A stretch of a file, and what each part of it is, whatever the file's format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from .._storage.source import Source
from .damage import Cause

_CONTEXT_BYTES = 64


class FieldKind(Enum):
    LENGTH = auto()
    CHECKSUM = auto()
    PAYLOAD = auto()
    DAMAGE = auto()
    OTHER = auto()


class Checksum(NamedTuple):
    of: str
    stored: int
    computed: int

    @property
    def matches(self) -> bool:
        return self.stored == self.computed


class FrameField(NamedTuple):
    """The bytes from `start` to `end`, with the format's name for them and a description."""

    kind: FieldKind
    start: int
    end: int
    name: str = ""
    description: str = ""
    number: int = 0
    """The value of a length, or how many bytes a cut record lacks."""
    checksum: Checksum | None = None
    """None for one that was not checked."""
    cause: Cause | None = None


@dataclass(frozen=True)
class Excerpt:
    """The bytes from `start` to `stop`, which `read` gives by offset and size."""

    read: Callable[[int, int], bytes]
    start: int
    stop: int
    fields: Sequence[FrameField]
    payload: bytes | None = None
    """As much of it as there is. None if there is no record, or if it is over the limit."""
    payload_size: int = 0
    """What the file says that it should be."""
    is_intact: bool = False
    is_unpacked: bool = False
    """Whether the offsets count unpacked bytes rather than those of the file."""


def stored_excerpt(source: Source, offset: int, stop: int, cause: Cause) -> Excerpt:
    """Damage in bytes that cannot be taken apart, with a few of those before it."""
    start = max(0, offset - _CONTEXT_BYTES) // 16 * 16
    before = FrameField(
        FieldKind.OTHER, start, offset, "compressed", "The stored bytes before the fault."
    )
    damaged = FrameField(FieldKind.DAMAGE, offset, stop, cause=cause)
    return Excerpt(source.read, start, stop, [before, damaged] if start < offset else [damaged])
