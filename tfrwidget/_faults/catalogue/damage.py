"""Damage within one file: where it is, its likely cause, and what TensorFlow does there."""

from ..._base import limits
from ..._base.phrases import agreeing, byte_size, counted, have, sentences, when
from ..._records.damage import STREAM_CAUSES, Cause, Damage
from ..._records.formats import UNCOMPRESSED
from ..finding import Bar, Finding, Tone
from .codes import Code
from .fault import ERROR, WARNING, Fault

_CUT_CAUSES = "A writer that was not closed, a full disk or a broken download does this."
_CHANGED = "Bytes changed after they were written, on a disk or in a transfer"
_CLOSE = "Write in `with tf.io.TFRecordWriter(path) as writer:`, or copy the file again."
_RECOPY = (
    "Copy the file again from its origin. "
    "Or keep what is readable: tfrwidget.write(out, (r for r in ds if r.intact))."
)
_Words = tuple[str, str, str]
"""The title after the file's name, the detail and the advice."""


class FileDamage(Fault):
    """All damage of one cause in one file, by offset."""

    name: str
    path: str
    compression: str
    damages: list[Damage]
    resumes: bool
    """Whether records follow the first."""

    def finding(self) -> Finding:
        first, more = self.damages[0], len(self.damages) - 1
        title, detail, advice = (
            self._in_stream() if first.cause in STREAM_CAUSES else self._in_file()
        )
        if more and first.cause is not Cause.BAD_CHECKSUM:
            detail += f" There {agreeing(more, 'are')} {more:,} more like it."
        is_ignored = (self.compression, first.cause) == ("zlib", Cause.TRAILING_BYTES)
        return self.worded(
            Code(first.cause),
            WARNING if is_ignored or first.cause is Cause.OVERSIZED_RECORD else ERROR,
            f"{self.name} {title}",
            detail,
            advice,
            file=self.path,
            offset=first.offset,
        )

    def _in_file(self) -> _Words:
        first, count = self.damages[0], len(self.damages)
        at = f"offset {first.offset:,}{when(self.compression != UNCOMPRESSED, ' (unpacked)')}"
        before = f"{counted(first.ordinal, 'record')} before it can be read."
        match first.cause:
            case Cause.BAD_CHECKSUM:
                return (
                    f"has {counted(count, 'record')} with a wrong checksum, "
                    f"{when(count > 1, 'the first ')}at {at}",
                    f"{_CHANGED}, so the values may be wrong. TensorFlow stops with "
                    f'"corrupted record at {first.payload_offset}".',
                    _RECOPY,
                )
            case Cause.OVERSIZED_RECORD:
                return (
                    f"has a record of {byte_size(first.length)} at {at}, over the limit of "
                    f"{byte_size(limits.RECORD_BYTES)}",
                    "It is not read: it keeps its number, with no payload and `intact` False.",
                    "Write what it holds as several smaller records.",
                )
            case Cause.CUT_HEADER:
                return (
                    f"is cut: it ends inside a record's header, at {at}",
                    f"{before} {_CUT_CAUSES} TensorFlow stops there without a word.",
                    _CLOSE,
                )
            case Cause.CUT_RECORD if not self.resumes:
                return (
                    f"is cut: it ends inside the record at {at}",
                    f"Only {first.length:,} of that record's {first.stated:,} bytes are there; "
                    f"{before} {_CUT_CAUSES} TensorFlow stops with "
                    f'"truncated record at {first.offset}".',
                    _CLOSE,
                )
            case Cause.CUT_RECORD:
                return (
                    f"has a record that is cut short at {at}",
                    f"Only {first.length:,} of its {first.stated:,} bytes come before the next "
                    "record. Joining a cut file to another, or a transfer in text mode, does this. "
                    "TensorFlow stops there with a DataLossError.",
                    _RECOPY,
                )
            case Cause.BAD_CHUNK:
                return (
                    f"is damaged: the chunk of {counted(first.records, 'record')} at {at} cannot "
                    "be read",
                    f"{_CHANGED}. Its records keep their numbers, with no payload and `intact` "
                    "False.",
                    _RECOPY,
                )
            case Cause.MISSING_INDEX:
                return (
                    "is cut or damaged: it lacks the index at its end",
                    f"Without it, no record of an ArrayRecord file can be read. {_CUT_CAUSES}",
                    "Call close() on the ArrayRecordWriter, or copy the file again.",
                )
        cause = "A record header there fails its checksum: bytes were changed, added or lost."
        if first.cause is Cause.ZEROED_BYTES:
            cause = "They begin with zeros, as a crash or an unfinished download leaves them."
        after = "Reading resumes after them." if self.resumes else "No record follows."
        return (
            f"is damaged: {byte_size(first.length)} at {at} hold no readable record",
            f'{cause} {after} TensorFlow stops with "corrupted record at {first.offset}".',
            _RECOPY,
        )

    def _in_stream(self) -> _Words:
        first, codec = self.damages[0], self.compression
        at, reaction = f"offset {first.offset:,}", "stops there with a DataLossError"
        match first.cause:
            case Cause.CUT_STREAM:
                title = f"is cut: its {codec} stream ends at {at} without a trailer"
                detail = f"Later records may be lost. {_CUT_CAUSES}"
                reaction = "stops there without a word"
            case Cause.CORRUPT_STREAM:
                title = f"is damaged: its {codec} data cannot be unpacked at {at}"
                detail = (
                    f"{_CHANGED}, and the records from there to the end of the stream are lost."
                )
            case Cause.STREAM_CHECKSUM:
                title = f"fails the {codec} checksum at {at}"
                detail = "Each record has a checksum of its own, so those that pass it are right."
                reaction = 'stops early with "incorrect data check"'
            case _:
                title = f"has {byte_size(first.length)} that are not {codec} data, from {at}"
                detail = "Something was appended to the file, or overwrote part of it."
                reaction = "ignores them" if codec == "zlib" else reaction
        detail = sentences(detail, when(codec in ("gzip", "zlib"), f"TensorFlow {reaction}."))
        return title, detail, _CLOSE if first.cause is Cause.CUT_STREAM else _RECOPY


class BadChecksums(Fault):
    """Records of a selection that fail their checksums."""

    def finding(self) -> Finding:
        return self.worded(
            Code.BAD_CHECKSUM,
            ERROR,
            f"{have(len(self.addresses))} a wrong checksum",
            f'{_CHANGED}, so the values may be wrong. TensorFlow stops with "corrupted record".',
            "Diagnose the whole dataset for the file and offset, and copy that file again.",
        )


class Miscount(Fault):
    """A shard with another number of records than TFDS metadata states."""

    name: str
    path: str
    stated: int
    count: int
    is_counted: bool
    """False if `count` is only what has been read so far."""

    def finding(self) -> Finding:
        stated = counted(self.stated, "record")
        has = counted(self.count, "record") if self.is_counted else f"more than {stated}"
        return self.worded(
            Code.TFDS_COUNT,
            ERROR,
            f"{self.name} has {has}, but dataset_info.json says {self.stated:,}",
            "The file was cut between two records, or is from another build. TFDS trusts its own "
            "counts when it slices a split; TFRecordDataset notices nothing. Records are numbered "
            "by what the files hold.",
            "Copy the file again, or build the dataset anew.",
            file=self.path,
            bars=(
                Bar("dataset_info.json", self.stated, stated, Tone.ASKED),
                Bar("the file", self.count, has, Tone.ODD),
            ),
        )
