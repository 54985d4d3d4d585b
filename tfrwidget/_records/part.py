"""What a dataset needs of each run of records that it is made of."""

from typing import Protocol

from .block import Block


class Part(Protocol):
    """Records with ordinals from 0: a file, or a selection."""

    name: str

    @property
    def size(self) -> int:
        """The weight of the part in progress and estimates: a file's stored bytes."""

    @property
    def covered(self) -> int:
        """How much of `size` is counted."""

    @property
    def count(self) -> int:
        """The records counted so far."""

    @property
    def complete(self) -> bool: ...

    @property
    def total(self) -> int | None:
        """The records in all, once counted or if metadata gives that."""

    def advance(self) -> None:
        """Count a little further."""

    def read(self, ordinal: int, count: int, size: int) -> Block | None:
        """From 1 to `count` records in about `size` bytes, or None past the end."""
