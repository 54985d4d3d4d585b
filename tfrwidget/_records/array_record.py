"""Reads and writes ArrayRecord files, through the array-record package."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from .._base import limits
from .._storage.source import Source, file_name
from . import riegeli
from .block import Block, repeated_path
from .damage import Cause, Damage
from .excerpt import Excerpt, FieldKind, FrameField, stored_excerpt
from .file_state import SharedFileState
from .formats import FileFormat, RecordReader

WRITER_CODECS = {
    "auto": "zstd",
    "zstd": "zstd",
    "brotli": "brotli",
    "snappy": "snappy",
    "none": "uncompressed",
}
# The library's threads do not exist in a forked worker, which would wait for them for ever.
_WITHOUT_THREADS = "readahead_buffer_size:0,max_parallelism:0"
_MOST_RECORDS_A_BLOCK = 8192


def _library(path: str) -> Any:
    try:
        from array_record.python import array_record_module
    except ImportError:
        raise ImportError(
            f"{file_name(path)} is an ArrayRecord file, which needs the extra `arrayrecord`: "
            "install tfrwidget[arrayrecord]. It exists for Linux, and for macOS on ARM."
        ) from None
    return array_record_module


class ArrayRecordReader(RecordReader):
    """Counts records from the footer, and reads them a chunk at a time.

    A record's offset is its position as Riegeli defines it: the offset of its chunk, plus its
    place in that chunk.
    """

    format = FileFormat.ARRAY_RECORD

    def __init__(self, source: Source, file_state: SharedFileState, compression: str) -> None:
        super().__init__(source, file_state, compression)
        _library(source.path)
        self.chunks: riegeli.Chunks | None = None

    @property
    def count(self) -> int:
        return int(self.chunks.ordinals[-1]) if self.chunks else 0

    @property
    def complete(self) -> bool:
        return self.chunks is not None

    @property
    def covered(self) -> int:
        return 0

    def advance(self) -> None:
        self._index()

    def adopt(self, twin: Self) -> None:
        self.chunks = self.chunks or twin.chunks

    def read(self, ordinal: int, count: int, size: int) -> Block | None:
        chunks = self._index()
        if ordinal >= self.count:
            return None
        first = int(chunks.ordinals.searchsorted(ordinal, "right")) - 1
        budget = chunks.payload_bytes[first] + min(size, limits.RECORD_BYTES)
        last = max(first + 1, int(chunks.payload_bytes.searchsorted(budget, "right")) - 1)
        stop = min(int(chunks.ordinals[last]), ordinal + min(count, _MOST_RECORDS_A_BLOCK))
        last = int(chunks.ordinals.searchsorted(stop))
        chunk_bytes = int(chunks.payload_bytes[first + 1] - chunks.payload_bytes[first])
        if chunk_bytes > limits.RECORD_BYTES:
            offset = int(chunks.offsets[first])
            self._unreported += [
                Damage(Cause.OVERSIZED_RECORD, offset, chunk_bytes, at)
                for at in range(ordinal, stop)
            ]
            return self._block(chunks, ordinal, [b""] * (stop - ordinal), is_intact=False)
        span = range(int(chunks.offsets[first]), int(chunks.offsets[last]))
        if payloads := self._payloads(range(ordinal, stop), span, size):
            return self._block(chunks, ordinal, payloads, is_intact=True)
        start, end = chunks.offsets[first : first + 2].tolist()
        before, after = chunks.ordinals[first : first + 2].tolist()
        self.source.read(start, end - start)  # Raises if the disk is at fault, and not the data.
        self._unreported.append(
            Damage(Cause.BAD_CHUNK, start, end - start, before, records=after - before)
        )
        return self._block(chunks, ordinal, [b""] * (min(stop, after) - ordinal), is_intact=False)

    def excerpt(self, offset: int, payload: bytes | None, damage: Sequence[Damage]) -> Excerpt:
        """A chunk is compressed as a whole, so a record has no stored bytes of its own."""
        if damage:
            stop = min(offset + damage[0].length, self.source.stamp.size)
            return stored_excerpt(self.source, offset, stop, damage[0].cause)
        data = payload or b""
        return Excerpt(
            lambda start, size: data[start : start + size],
            0,
            len(data),
            [FrameField(FieldKind.PAYLOAD, 0, len(data))],
            data,
            len(data),
            is_intact=True,
            is_unpacked=True,
        )

    def _index(self) -> riegeli.Chunks:
        if self.chunks:
            return self.chunks
        chunks, size = None, self.source.stamp.size
        if footer := riegeli.footer_offset(self.source):
            with self._opened(range(0), footer) as reader:
                total = reader.num_records() if reader.ok() else None
            chunks = None if total is None else riegeli.read_chunks(self.source, footer)
            if chunks and chunks.ordinals[-1] != total:
                chunks = None
        if size and not chunks:
            start = footer or max(0, size - riegeli.BLOCK_BYTES)
            self._unreported.append(Damage(Cause.MISSING_INDEX, start, size - start))
        self.chunks = chunks or riegeli.NO_CHUNKS
        return self.chunks

    def _payloads(self, ordinals: range, span: range, size: int) -> list[bytes]:
        """Those before the first bad chunk, until they take `size` bytes."""
        payloads: list[bytes] = []
        with self._opened(span, int(self._index().offsets[-1])) as reader:
            try:
                reader.seek(ordinals.start)
                for _ in ordinals:
                    payloads.append(payload := reader.read())
                    if (size := size - len(payload)) < 0:
                        break
            except (RuntimeError, IndexError):
                self.file_state.open_files.discard(self.source.path)  # It never reads again.
        return payloads

    @contextmanager
    def _opened(self, span: range, footer: int) -> Iterator[Any]:
        """The library's reader, able to read the chunks in `span`.

        It takes only a path. For a remote file it gets a sparse temporary file, which holds the
        span and the footer at their own offsets.
        """
        source, reader_class = self.source, _library(self.source.path).ArrayRecordReader
        if not source.is_remote:
            yield self.file_state.open_files.get_or_make(
                source.path, lambda: reader_class(os.fsencode(source.path), _WITHOUT_THREADS)
            )
            source.check()
            return
        with tempfile.NamedTemporaryFile(prefix="tfrwidget-") as sparse:
            for part in (span, range(footer, source.stamp.size)):
                sparse.seek(part.start)
                sparse.write(source.read(part.start, len(part)))
            sparse.flush()
            yield reader_class(sparse.name, _WITHOUT_THREADS)

    def _block(
        self, chunks: riegeli.Chunks, first: int, payloads: list[bytes], *, is_intact: bool
    ) -> Block:
        ordinals = np.arange(first, first + len(payloads))
        holders = chunks.ordinals.searchsorted(ordinals, "right") - 1
        offsets = chunks.offsets[holders] + ordinals - chunks.ordinals[holders]
        paths = repeated_path(self.source.path, len(payloads))
        return Block.of(payloads, paths, offsets, np.full(len(payloads), is_intact))


def write_array_record(path: str, shown: str, payloads: Iterable[bytes], compression: str) -> None:
    """With a chunk for each record, which Grain needs to read them in any order."""
    options = f"group_size:1,{WRITER_CODECS[compression]}"
    writer = _library(shown).ArrayRecordWriter(path, options)
    try:
        for payload in payloads:
            if not writer.ok():
                break
            writer.write(payload)
    finally:
        try:
            writer.close()
        except RuntimeError as error:
            raise OSError(f"Could not write {file_name(shown)}: {error}") from None
