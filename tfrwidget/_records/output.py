"""Payloads as the bytes of one record file."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain, pairwise

import numpy as np
from crc32c import crc32c
from zlib_ng import zlib_ng

from .._base.job import in_background
from .._base.phrases import some_of, when
from .array_record import WRITER_CODECS, write_array_record
from .block import Block
from .formats import FileFormat
from .framing import FOOTER, FRAMING, HEADER, mask, walk

_CHUNK_BYTES = 4 << 20
_WINDOW_BITS = {"none": 0, "gzip": 31, "zlib": 15}
_ENDING = re.compile(r"\.(\w+)(?:-\d+-of-\d+)?$")
_NAMED = {"gz": "gzip", "gzip": "gzip", "zlib": "zlib", "zz": "zlib", "deflate": "zlib"}
_NOT_FOR_TENSORFLOW = ("bz2", "xz", "lzma", "zst", "zstd", "lz4", "snappy", "zip")


@dataclass(frozen=True)
class CheckedFrames:
    """So many whole TFRecord frames, end to end, that have passed their checksums."""

    data: bytes
    count: int

    def __len__(self) -> int:
        return self.count

    def take(self, which: slice) -> "CheckedFrames":
        kept = range(self.count)[which]
        if len(kept) in (0, self.count):
            return self if kept else CheckedFrames(b"", 0)
        bounds = walk(self.data)
        return CheckedFrames(self.data[bounds[kept.start] : bounds[kept.stop]], len(kept))


Payloads = list[bytes] | Block | CheckedFrames
"""Some consecutive records of a file that is being written. A Block's must all be intact."""


def slice_of(payloads: Payloads, which: slice) -> Payloads:
    return payloads[which] if isinstance(payloads, list) else payloads.take(which)


def payload_bytes(payloads: Payloads) -> int:
    if isinstance(payloads, CheckedFrames):
        return len(payloads.data) - FRAMING * len(payloads)
    if isinstance(payloads, Block):
        return int((payloads.ends - payloads.starts).sum())
    return sum(map(len, payloads))


def compression_for(name: str, compression: str | None) -> str:
    """What to write for this file name: what was asked for, or with "auto" what the name says."""
    asked = str(compression or "none").lower()
    ending = match[1].lower() if (match := _ENDING.search(name)) else ""
    is_array_record = FileFormat.named_by(name) is FileFormat.ARRAY_RECORD
    if asked not in (known := list(WRITER_CODECS) if is_array_record else ["auto", *_WINDOW_BITS]):
        choices = some_of(known, len(known), "or") + when(is_array_record, " for an ArrayRecord")
        raise ValueError(f"compression must be {choices}, not {compression!r}.")
    if is_array_record and ending in (*_NAMED, *_NOT_FOR_TENSORFLOW):
        raise ValueError(f"An ArrayRecord compresses its own chunks. Leave .{ending} off its name.")
    if asked != "auto" or is_array_record:
        return asked
    if ending in _NOT_FOR_TENSORFLOW:
        raise ValueError(
            f"The name {name} asks for {ending} compression, but only gzip and zlib are "
            "written, so that TensorFlow can read the file. End the name with .gz."
        )
    return _NAMED.get(ending, "none")


def tfrecord_chunks(records: Iterable[Payloads], compression: str) -> Iterator[bytes | memoryview]:
    """The bytes of a TFRecord file. `compression` is what `compression_for` gave."""
    chunks = map(_frames, records)
    if not (window_bits := _WINDOW_BITS[compression]):
        yield from chunks
        return
    deflater = zlib_ng.compressobj(wbits=window_bits)
    yield from in_background(deflater.compress, chunks)
    yield deflater.flush()


def array_record_chunks(
    records: Iterable[Payloads], compression: str, name: str, scratch_path: str
) -> Iterator[bytes]:
    """The bytes of an ArrayRecord file. Its library needs a local file to write them to first."""
    write_array_record(scratch_path, name, chain.from_iterable(map(_listed, records)), compression)
    with open(scratch_path, "rb") as file:
        yield from iter(partial(file.read, _CHUNK_BYTES), b"")
    os.remove(scratch_path)


def _listed(payloads: Payloads) -> list[bytes]:
    if isinstance(payloads, list):
        return payloads
    if isinstance(payloads, CheckedFrames):
        frames = pairwise(walk(payloads.data).tolist())
        return [payloads.data[start + HEADER : end - FOOTER] for start, end in frames]
    spans = zip(payloads.starts.tolist(), payloads.ends.tolist(), strict=True)
    return [payloads.data[start:end] for start, end in spans]


def _frames(payloads: Payloads) -> bytes | memoryview:
    if isinstance(payloads, CheckedFrames):
        return payloads.data
    if isinstance(payloads, Block) and payloads.margins == (HEADER, FOOTER):
        return payloads.between(payloads.margins)
    payloads = _listed(payloads)
    checksums = mask(np.fromiter(map(crc32c, payloads), np.uint32, len(payloads)))
    parts = [b""] * (3 * len(payloads))
    parts[0::3] = map(_header, map(len, payloads))
    parts[1::3] = payloads
    parts[2::3] = checksums.astype("<u4").view(f"V{FOOTER}").tolist()
    return b"".join(parts)


@lru_cache(1 << 14)
def _header(length: int) -> bytes:
    field = length.to_bytes(8, "little")
    return field + int(mask(crc32c(field))).to_bytes(HEADER - len(field), "little")
