"""One file of a dataset, in any format."""

import re
from collections.abc import Iterable, Iterator
from copy import copy
from functools import partial
from typing import Any

from .._storage.names import LIKELY_DATA, is_other_format
from .._storage.source import Source, file_name
from .block import Block, RawRecord
from .damage import Cause, Content, Damage, NoRecordsError
from .excerpt import Excerpt, stored_excerpt
from .file_state import SharedFileState
from .formats import UNCOMPRESSED, FileFormat, RecordReader, Share
from .sniff import open_reader

_HARMLESS_TO_COUNTS = (
    Cause.BAD_CHECKSUM,
    Cause.BAD_CHUNK,
    Cause.OVERSIZED_RECORD,
    Cause.EMPTY_FILE,
)
_PLACEHOLDERS = (Content.ZEROS, Content.LFS_POINTER, Content.WEB_PAGE)
_NUMBERED = re.compile(r"\d[-_]of[-_]\d|^(part|shard)\D{0,3}\d|^[^.]*\d(\.(gz|zlib))?$|\.rec$")
_NUMBERED_RECORDS = re.compile(r"(tfrecords?|array_record)-\d+-of-\d+|-of-\d+\.(tfrec|array_rec)")


class Shard:
    """A file, its reader, and the damage found in it. Nothing is read until it is asked for."""

    def __init__(self, source: Source, file_state: SharedFileState) -> None:
        self.source = source
        self.file_state = file_state
        self.name = file_name(source.path)
        self.declared: int | None = None
        """How many records TFDS metadata says it has."""
        self.is_declared_trusted = False
        """Whether `declared` stands in for counting."""
        self.refusal = ""
        """Why it is no record file, once that is known."""
        self.damage: set[Damage] = set()
        self.reader: RecordReader | None = None

    @property
    def format(self) -> FileFormat | None:
        """None until the file is probed."""
        return self.reader.format if self.reader else None

    @property
    def compression(self) -> str | None:
        """The codec around the whole file. None until the file is probed."""
        return self.reader.compression if self.reader else None

    @property
    def size(self) -> int:
        size = self.source.known_size
        return self.file_state.typical_size if size is None else size

    @property
    def total(self) -> int | None:
        if self.complete:
            return self.count
        return self.declared if self.is_declared_trusted else None

    @property
    def count(self) -> int:
        return self.reader.count if self.reader else 0

    @property
    def complete(self) -> bool:
        return self.reader.complete if self.reader else bool(self.refusal)

    @property
    def covered(self) -> int:
        if self.complete or self.is_declared_trusted:
            return self.size
        return min(self.size, self.reader.covered) if self.reader else 0

    def probe(self) -> RecordReader | None:
        """Find out what the file is. None, with `refusal` set, if it is no record file."""
        with self.file_state.lock:
            self.file_state.require_open()
            if not self.reader and not self.refusal:
                try:
                    self.reader = open_reader(self.source, self.file_state)
                except NoRecordsError as error:
                    self._note([Damage(self._refusal_cause(error.content), content=error.content)])
                    self.refusal = str(error)
                    self._hold_to_declared()
                else:
                    self.file_state.typical_size = self.file_state.typical_size or self.size
            return self.reader

    def advance(self) -> None:
        with self.file_state.lock:
            if (reader := self.probe()) and not reader.complete:
                reader.advance()
                self._take_news(reader)

    def join(self, counted: Any) -> bool:
        """See `RecordReader.join`."""
        with self.file_state.lock:
            if not (reader := self.probe()):
                return True
            is_joined = reader.join(counted)
            self._take_news(reader)
            return is_joined

    def narrowed(self, ordinals: range) -> "Shard":
        """A copy to send to a worker that reads these records. It starts with no damage."""
        twin = copy(self)
        twin.reader = self.reader and self.reader.narrowed(ordinals)
        twin.damage, twin.declared = set(), None
        return twin

    def read(self, ordinal: int, count: int, size: int) -> Block | None:
        with self.file_state.lock:
            if not (reader := self.probe()):
                return None
            try:
                return reader.read(ordinal, count, size)
            finally:
                self._take_news(reader)

    def runs(self, share: Share) -> list[Iterator[RawRecord]]:
        """Lazy runs of records from places all through the file, for a sample."""

        def locked(reader: RecordReader, run: Iterator[RawRecord]) -> RawRecord | None:
            with self.file_state.lock:
                try:
                    return next(run, None)
                finally:
                    self._take_news(reader)

        with self.file_state.lock:
            if not (reader := self.probe()):
                return []
            runs = reader.runs(share)
            self._take_news(reader)
        return [iter(partial(locked, reader, run), None) for run in runs]

    def excerpt(self, offset: int, payload: bytes | None = None) -> Excerpt:
        """`payload` spares reading a record again, and says that `offset` is a record's."""
        with self.file_state.lock:
            if not (reader := self.probe()):
                return stored_excerpt(self.source, offset, self.size, Cause.STRAY_FILE)
            here = sorted(damage for damage in self.damage if damage.offset == offset)
            return reader.excerpt(offset, payload, here)

    def adopt(self, twin: "Shard") -> None:
        """Take over what a worker's copy found out."""
        with self.file_state.lock:
            if not twin.reader and not twin.refusal:
                return
            self.source.confirm(twin.source.stamp)
            if theirs := twin.reader:
                mine = self.reader or type(theirs)(self.source, self.file_state, theirs.compression)
                mine.adopt(theirs)
                self.reader = mine
            self.refusal = twin.refusal
            self._note(list(twin.damage))
            self._hold_to_declared()

    def _refusal_cause(self, content: Content) -> Cause:
        if content is Content.OTHER_FORMAT or is_other_format(self.name):
            return Cause.STRAY_FILE
        if content in _PLACEHOLDERS:
            is_shard = LIKELY_DATA.search(self.name) or _NUMBERED.search(self.name)
        else:
            is_shard = _NUMBERED_RECORDS.search(self.name)
        return Cause.UNFETCHED_FILE if is_shard else Cause.STRAY_FILE

    def _take_news(self, reader: RecordReader) -> None:
        self._note(reader.new_damage())
        if reader.complete and not reader.count and not self.damage:
            self._note([Damage(Cause.EMPTY_FILE)])
        self._hold_to_declared()

    def _hold_to_declared(self) -> None:
        if self.declared is None or self.count == self.declared:
            return
        if self.complete or self.count > self.declared:
            if self.is_declared_trusted:
                self.is_declared_trusted = False
                self.file_state.numbering += 1
            if all(damage.cause in _HARMLESS_TO_COUNTS for damage in self.damage):
                self._note([Damage(Cause.TFDS_COUNT, length=self.declared)])

    def _note(self, found: list[Damage]) -> None:
        before = len(self.damage)
        self.damage.update(found)
        self.file_state.damage_count += len(self.damage) - before


def storage_names(shards: Iterable[Shard]) -> list[str]:
    """How the files that were probed are stored: "uncompressed", "gzip" or "ArrayRecord"."""
    readers = [shard.reader for shard in shards if shard.reader]
    codecs = {reader.compression for reader in readers if reader.format is FileFormat.TFRECORD}
    others = {reader.format.label for reader in readers if reader.format is not FileFormat.TFRECORD}
    return [*("uncompressed" if c == UNCOMPRESSED else c for c in sorted(codecs)), *sorted(others)]
