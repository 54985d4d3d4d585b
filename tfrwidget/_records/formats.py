"""What every file format provides. Nothing outside a format's own modules knows its framing."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

from .._storage.source import Source
from .block import Block, RawRecord
from .damage import Damage
from .excerpt import Excerpt
from .file_state import SharedFileState

UNCOMPRESSED = "none"
_PLACES = 32
_RUN_RECORDS = 16
_RUN_BYTES = 32 << 10
_ARRAY_RECORD_NAME = re.compile(r"\.array_?records?(?![a-z])", re.IGNORECASE)


class FileFormat(StrEnum):
    """How a file stores its records. The values are TFDS's names."""

    TFRECORD = "tfrecord"
    ARRAY_RECORD = "array_record"

    @classmethod
    def named_by(cls, file_name: str) -> "FileFormat":
        """For a file that is yet to be written, or is empty. Otherwise the content decides."""
        return cls.ARRAY_RECORD if _ARRAY_RECORD_NAME.search(file_name) else cls.TFRECORD

    @property
    def label(self) -> str:
        return "TFRecord" if self is FileFormat.TFRECORD else "ArrayRecord"


class Share(NamedTuple):
    """One file's part in a sample that is drawn from several: it is number `rank` of `files`."""

    rank: int
    files: int

    def places(self, length: int, records: int) -> list[int]:
        """Where to start reading, from 0 on, in this many records that lie along this length.

        Each file has them at other fractions, so that two a file still cover all parts of a file.
        """
        further = max(1, min(_PLACES // self.files, records // 4) - 1)
        phase = (self.rank + 0.5) / self.files
        return sorted({0, *(int(length * (at + phase) / further) for at in range(further))})


class RecordReader(ABC):
    """Counts and reads the records of one file. Its caller holds the dataset's lock.

    Making one reads nothing. It can be pickled, and it raises nothing for damage.
    """

    format: ClassVar[FileFormat]

    def __init__(self, source: Source, file_state: SharedFileState, compression: str) -> None:
        self.source = source
        self.file_state = file_state
        self.compression = compression
        """The codec around the whole file, which a reader must be told of."""
        self._unreported: list[Damage] = []

    @property
    @abstractmethod
    def count(self) -> int:
        """The records counted so far."""

    @property
    @abstractmethod
    def complete(self) -> bool:
        """Whether `count` is final."""

    @property
    @abstractmethod
    def covered(self) -> int:
        """About how many of the stored bytes are counted."""

    @abstractmethod
    def advance(self) -> None:
        """Count a little further."""

    @abstractmethod
    def read(self, ordinal: int, count: int, size: int) -> Block | None:
        """From 1 to `count` records in about `size` bytes, or None past the end."""

    @abstractmethod
    def adopt(self, twin: Self) -> None:
        """Take over what a worker's copy has counted."""

    @abstractmethod
    def excerpt(self, offset: int, payload: bytes | None, damage: Sequence[Damage]) -> Excerpt:
        """The bytes of the record with this payload, or else of the damage, at an offset."""

    def uncounted_ranges(self, size: int) -> list[range]:
        """Ranges of about `size` bytes, which copies of this reader can count side by side.

        A format with an index of its own has none, and needs neither `count_range` nor `join`.
        """
        return []

    def count_range(self, offsets: range) -> Any:
        """What `join` needs to know of one of those ranges."""
        raise NotImplementedError

    def join(self, counted: Any) -> bool:
        """Take in the next range, in short steps. Call it again until it gives True."""
        raise NotImplementedError

    def narrowed(self, ordinals: range) -> Self:
        """A reader that is small to pickle, and can read at least these counted records."""
        return self

    def runs(self, share: Share) -> list[Iterator[RawRecord]]:
        """Lazy runs of records that start at places all through the file, each up to the next.

        This serves a format that has an index of its own.
        """
        while not self.complete:
            self.advance()
        places = [0] if self.source.is_remote else share.places(self.count, self.count)
        return [self._run(start, stop) for start, stop in pairwise([*places, self.count])]

    def _run(self, ordinal: int, stop: int) -> Iterator[RawRecord]:
        while ordinal < stop:
            if not (block := self.read(ordinal, min(_RUN_RECORDS, stop - ordinal), _RUN_BYTES)):
                return
            ordinal += len(block)
            taken = list(block)[::-1]
            del block  # One copy fewer of a huge record.
            while taken:
                yield taken.pop()

    def new_damage(self) -> list[Damage]:
        """What was found since the last call. The same damage may be found again."""
        found, self._unreported = self._unreported, []
        return found
