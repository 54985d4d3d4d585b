"""What can be wrong with a file, or with a set of files, as plain data."""

from enum import StrEnum
from typing import NamedTuple

from .._base.errors import TFRecordError


class Cause(StrEnum):
    """What is wrong with a file."""

    __repr__ = str.__repr__

    # A TFRecord's frames.
    CUT_RECORD = "cut-record"
    CUT_HEADER = "cut-header"
    BAD_HEADER = "bad-header"
    ZEROED_BYTES = "zeroed-bytes"
    BAD_CHECKSUM = "bad-checksum"
    # The compression around them.
    CUT_STREAM = "cut-stream"
    CORRUPT_STREAM = "corrupt-stream"
    STREAM_CHECKSUM = "stream-checksum"
    TRAILING_BYTES = "trailing-bytes"
    # An ArrayRecord's chunks and footer.
    BAD_CHUNK = "bad-chunk"
    MISSING_INDEX = "missing-index"
    # Any format.
    OVERSIZED_RECORD = "oversized-record"
    EMPTY_FILE = "empty-file"
    TFDS_COUNT = "tfds-count"
    STRAY_FILE = "stray-file"
    """A file of another kind lies among the data."""
    UNFETCHED_FILE = "unfetched-file"
    """A file has the name of a shard, and holds what a failed download leaves."""


GAP_CAUSES = (Cause.CUT_RECORD, Cause.CUT_HEADER, Cause.BAD_HEADER, Cause.ZEROED_BYTES)
STREAM_CAUSES = (
    Cause.CUT_STREAM,
    Cause.CORRUPT_STREAM,
    Cause.STREAM_CHECKSUM,
    Cause.TRAILING_BYTES,
)


class Content(StrEnum):
    """What a file holds in place of records."""

    ZEROS = "zeros"
    LFS_POINTER = "lfs-pointer"
    WEB_PAGE = "web-page"
    TEXT = "text"
    OTHER_FORMAT = "other-format"
    UNKNOWN = "unknown"


class NoRecordsError(TFRecordError):
    """A file is not a record file."""

    def __init__(self, message: str, content: Content = Content.OTHER_FORMAT) -> None:
        super().__init__(message)
        self.content = content


class Damage(NamedTuple):
    """One fault in a file, which takes `length` bytes from `offset`.

    Offsets count uncompressed bytes, as TensorFlow's do. For `STREAM_CAUSES`, they count stored
    bytes. For `TFDS_COUNT`, `length` is the number of records that the metadata states.
    """

    cause: Cause
    offset: int = 0
    length: int = 0
    ordinal: int = 0
    """The position in its file of the first record at fault, or of the one after a gap."""
    stated: int = 0
    """The bytes that a cut record should have."""
    payload_offset: int = 0
    """Where the payload of a record with a wrong checksum starts."""
    records: int = 0
    """How many records a bad chunk holds."""
    content: Content = Content.UNKNOWN
    """Of a stray or unfetched file."""


class MissingShards(NamedTuple):
    """The shards that a `name@N` asks for, and that do not exist."""

    pattern: str
    total: int
    numbers: tuple[int, ...]


class DanglingLink(NamedTuple):
    """A link among the data that leads nowhere."""

    path: str
    target: str
