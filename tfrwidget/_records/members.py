"""Compressed streams that lie end to end in a file, as `cat` or a parallel packer leaves them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from .._storage.source import Source
from .damage import Cause, Damage

INPUT_BYTES = 1 << 16
OUTPUT_BYTES = 1 << 18

Report = Callable[[Damage], None]


class Members(ABC):
    """Unpacks one stream, or member, after another.

    After a fault it goes on at the next `magic`, the signature of a member, if the format has one.
    """

    _state: Any

    def __init__(
        self, source: Source, report: Report, begins: Callable[[bytes], bool], magic: bytes
    ) -> None:
        self.consumed = 0
        self._source = source
        self._report = report
        self._begins = begins
        self._magic = magic
        self._ended = source.stamp.size == 0
        self._recovering = False
        self._begin_member()

    def read(self) -> bytes:
        piece = b""
        while not piece and not self._ended:
            if self._state.eof:
                self._next_member()
            else:
                piece = self._unpack()
        return piece

    @abstractmethod
    def _begin_member(self) -> None:
        """Set a fresh `_state` for the member at `consumed`."""

    @abstractmethod
    def _unpack(self) -> bytes:
        """A piece of the member, which may be empty."""

    def _next_member(self) -> None:
        self._recovering = False
        head = self._source.read(self.consumed, 16)
        if not head:
            self._ended = True
        elif self._begins(head):
            self._begin_member()
        else:
            self._fault(Cause.TRAILING_BYTES)
            self._skip_to_member()

    def _skip_to_member(self) -> None:
        self._recovering = True
        overlap = len(self._magic) - 1
        while self._magic and len(data := self._source.read(self.consumed, 1 << 20)) > overlap:
            if (found := data.find(self._magic)) >= 0:
                self.consumed += found
                break
            self.consumed += len(data) - overlap
        else:
            self.consumed = self._source.stamp.size
            self._ended = True
        self._begin_member()

    def _cut(self) -> None:
        self._fault(Cause.CUT_STREAM)
        self._ended = True

    def _fault(self, cause: Cause) -> None:
        # After a fault, bytes that merely look like a member fail too, and are no news.
        if not self._recovering:
            rest = self._source.stamp.size - self.consumed
            self._report(Damage(cause, self.consumed, rest))
