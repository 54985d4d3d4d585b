"""Errors of reading the files: data loss, and running out of records."""

from collections.abc import Iterator
from dataclasses import replace

from ..._faults.catalogue.codes import Code
from ..._faults.catalogue.damage import FileDamage
from ..._faults.catalogue.errors import EndOfData
from ..._faults.catalogue.files import Compression, MixedCompression
from ..._faults.catalogue.pipelines import FileNotFound
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._faults.detectors.files import file_findings, paths_by_codec
from ..._faults.finding import Severity
from ..._records.formats import UNCOMPRESSED
from .context import (
    CERTAIN,
    LIKELY,
    PLAUSIBLE,
    REMOTE,
    Answers,
    Cause,
    ExplainContext,
    cause,
)

_NOT_RECORDS = (Code.STRAY_FILE, Code.UNFETCHED_FILE)
_STREAM_FAULTS = (Code.CORRUPT_STREAM, Code.STREAM_CHECKSUM, Code.TRAILING_BYTES)
_SILENT_ENDS = (Code.EMPTY_FILE, Code.CUT_HEADER, Code.CUT_STREAM)


def _misread(context: ExplainContext, score: int, may_be_plain: bool) -> Iterator[Cause]:
    """Files that TensorFlow would have been given another compression for."""
    by_codec = paths_by_codec(shard for shard in context.records.shards if shard.size)
    if len(by_codec) > 1:
        yield cause(score, MixedCompression(by_codec))
    elif by_codec and (may_be_plain or UNCOMPRESSED not in by_codec):
        codec, paths = by_codec.popitem()
        by_package = not context.is_tensorflow
        yield cause(score, Compression(paths, codec, was_misread=True, by_package=by_package))


def data_loss(context: ExplainContext, offset: int, is_cut: bool = False) -> Answers:
    findings = file_findings(context.records, context.listing)
    for finding in findings:
        damages = finding.fault.damages if isinstance(finding.fault, FileDamage) else []
        # For a payload that fails its checksum, TensorFlow names where the payload starts.
        if any(offset in (d.offset, d.payload_offset or d.offset) for d in damages):
            yield Cause(CERTAIN, finding)
        elif finding.code in _NOT_RECORDS and not offset:
            yield Cause(LIKELY + 5, replace(finding, severity=Severity.ERROR))
        elif finding.code == Code.CORRUPT_STREAM or (finding.code == Code.CUT_STREAM and is_cut):
            yield Cause(PLAUSIBLE, finding)
    if not offset:
        yield from _misread(context, LIKELY, may_be_plain=False)
    yield RuledOut(Reason.NO_DAMAGE_AT, offset)
    if errors := [finding for finding in findings if finding.severity == Severity.ERROR]:
        yield RuledOut(Reason.OTHER_DAMAGE, errors[0].title)
    elif not offset:
        yield RuledOut(Reason.OTHER_FILES)


def unread_record(context: ExplainContext) -> Answers:
    """The tfrecord package names no offset, and looks at no checksum."""
    for finding in file_findings(context.records, context.listing):
        is_damage = isinstance(finding.fault, FileDamage) and finding.code != Code.BAD_CHECKSUM
        if is_damage or finding.code in _NOT_RECORDS:
            yield Cause(LIKELY + 5, replace(finding, severity=Severity.ERROR))
    yield from _misread(context, LIKELY, may_be_plain=False)
    yield RuledOut(Reason.NO_DAMAGE)


def no_file(context: ExplainContext, path_text: str, is_folder: bool = False) -> Answers:
    yield cause(CERTAIN, FileNotFound(path_text, is_folder or not {*"*?"}.isdisjoint(path_text)))


def no_match(context: ExplainContext, path_text: str) -> Answers:
    yield cause(CERTAIN, FileNotFound(path_text, is_pattern=False))


def not_inflated(context: ExplainContext, is_at_start: bool = False) -> Answers:
    for finding in file_findings(context.records, context.listing):
        if finding.code in _STREAM_FAULTS or (finding.code in _NOT_RECORDS and is_at_start):
            yield Cause(CERTAIN, replace(finding, severity=Severity.ERROR))
    if is_at_start:
        yield from _misread(context, PLAUSIBLE, may_be_plain=True)
    yield RuledOut(Reason.SOUND_STREAMS)


def end_of_data(context: ExplainContext, is_queue: bool = False) -> Answers:
    for finding in file_findings(context.records, context.listing):
        is_error = finding.severity == Severity.ERROR
        if is_error and (is_queue or finding.code in _SILENT_ENDS):
            yield Cause(PLAUSIBLE, finding)
        elif finding.code in (*_SILENT_ENDS, Code.CUT_RECORD, Code.MISSING_SHARDS):
            yield Cause(REMOTE + 5, finding)
    yield Cause(REMOTE, EndOfData(context.total, is_queue).finding())
