"""What a file is, judged by its content. A valid TFRecord header outranks every signature."""

import re
from typing import NamedTuple

from .._base.phrases import counted, sentences, when
from .._storage.source import Source, file_name
from . import framing, riegeli
from .array_record import ArrayRecordReader
from .codecs import CODECS
from .damage import Content, NoRecordsError
from .file_state import SharedFileState
from .formats import UNCOMPRESSED, FileFormat, RecordReader
from .stream import Stream
from .tfrecord import TFRecordReader

_HEAD_BYTES = 512
_SEARCH_BYTES = 64 << 20
_REMOTE_SEARCH_BYTES = 4 << 20
_SIGNED = ("gzip", "bz2", "xz", "zstd")
_UNPACK = "Unpack it, and open the files inside."


class _Foreign(NamedTuple):
    """A kind of file that people take for a record file."""

    signature: bytes
    name: str
    advice: str = ""
    content: Content = Content.OTHER_FORMAT


_FOREIGN = [
    _Foreign(
        rb"version https://git-lfs",
        "a Git LFS pointer",
        "Run `git lfs pull` to fetch the real file.",
        Content.LFS_POINTER,
    ),
    _Foreign(
        rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|head|body|\?xml|!--)",
        "a web page (HTML or XML)",
        "The download probably saved a sign-in, preview or error page. Use the direct link.",
        Content.WEB_PAGE,
    ),
    _Foreign(rb"PK(\x03\x04|\x05\x06)", "a zip archive", _UNPACK),
    _Foreign(rb".{257}ustar", "a tar archive", _UNPACK),
    _Foreign(rb"\x93NUMPY", "a NumPy array file", "Read it with numpy.load."),
    _Foreign(rb"PAR1", "a Parquet file", "Read it with pyarrow or pandas."),
    _Foreign(riegeli.SIGNATURE, "an ArrayRecord file", "Unpack it."),
    _Foreign(rb"\x89HDF", "an HDF5 file", "Read it with h5py."),
    _Foreign(rb"\xff\xd8\xff[\xdb-\xef]|\x89PNG|GIF8[79]a", "a picture"),
    _Foreign(
        rb"\x04\x22\x4d\x18|\xff\x06\0\0sNaPpY",
        "compressed with lz4 or framed Snappy",
        "Unpack it.",
    ),
    _Foreign(rb"[^\x00-\x08\x0e-\x1f]{12,}\Z", "text", content=Content.TEXT),
]


def open_reader(source: Source, file_state: SharedFileState) -> RecordReader:
    """The reader for the file's format. Raises NoRecordsError if it is no record file."""
    head, name = source.read(0, _HEAD_BYTES), file_name(source.path)
    plain = TFRecordReader(source, file_state, UNCOMPRESSED)
    reader: RecordReader
    if not head:
        is_array_record = FileFormat.named_by(name) is FileFormat.ARRAY_RECORD
        return ArrayRecordReader(source, file_state, UNCOMPRESSED) if is_array_record else plain
    if framing.frame_size(head):
        reader = plain
    elif re.match(riegeli.SIGNATURE, head, re.DOTALL) or _ends_like_array_record(source):
        if ".riegeli" in name and not riegeli.footer_offset(source):
            raise NoRecordsError(f"{name} is a Riegeli file with no index, not an ArrayRecord.")
        reader = ArrayRecordReader(source, file_state, UNCOMPRESSED)
    else:
        codecs = [codec.name for codec in CODECS.values() if codec.begins(head)]
        packed = [TFRecordReader(source, file_state, codec) for codec in codecs]
        reader = _first_with_frames([*packed, plain], source)
    if file_state.compression not in ("auto", reader.compression):
        raise NoRecordsError(
            f"The compression of {name} is {reader.compression}, not {file_state.compression}. "
            "Leave `compression` out to have it recognised."
        )
    return reader


def _ends_like_array_record(source: Source) -> bool:
    """For one whose start is damaged. The name is asked first, since this costs a read."""
    is_named = FileFormat.named_by(file_name(source.path)) is FileFormat.ARRAY_RECORD
    return is_named and bool(riegeli.footer_offset(source))


def _first_with_frames(candidates: list[TFRecordReader], source: Source) -> TFRecordReader:
    name = file_name(source.path)
    heads = [reader.stream.read(0, _HEAD_BYTES) for reader in candidates]
    for reader, head in zip(candidates, heads, strict=True):
        if framing.frame_size(head) or not (head or reader.stream.faults):
            return reader
        for foreign in _FOREIGN:
            if re.match(foreign.signature, head, re.DOTALL):
                wrapping = when(reader.compression != UNCOMPRESSED, f" in {reader.compression}")
                verdict = f"{name} is {foreign.name}{wrapping}, not a TFRecord."
                raise NoRecordsError(sentences(verdict, foreign.advice), foreign.content)
    within = _REMOTE_SEARCH_BYTES if source.is_remote else _SEARCH_BYTES
    for reader, head in zip(candidates, heads, strict=True):
        if _has_later_header(reader.stream, head, within):
            return reader
    # A writer that was never closed leaves its codec's signature, and too little to judge by.
    first = candidates[0]
    if first.compression in _SIGNED and first.stream.faults and len(heads[0]) < framing.HEADER:
        return first
    if not any(heads[-1]) and not any(source.read(max(0, source.stamp.size - 512), 512)):
        raise NoRecordsError(
            f"{name} has zeros in place of records, as an unfinished download or copy leaves "
            "them. Fetch it again.",
            Content.ZEROS,
        )
    if len(heads[-1]) < framing.HEADER:
        size = counted(len(heads[-1]), "byte")
        reason = f"has only {size}, too few for a TFRecord's first header."
    else:
        start = (heads[0] or heads[-1])[:12].hex(" ")
        reason = f"is not a TFRecord: it has no valid record header. It begins with {start}."
    raise NoRecordsError(f"{name} {reason}", Content.UNKNOWN)


def _has_later_header(stream: Stream, head: bytes, within: int) -> bool:
    step = 1 << 20
    for offset in range(0, within, step):
        data = stream.read(offset, step + framing.HEADER)
        if framing.find_header(data) is not None:
            return True
        if len(data) <= step:
            return False
    stated_end = int.from_bytes(head[:4], "little") + framing.FRAMING
    return framing.frame_size(stream.read(stated_end, framing.HEADER)) > 0
