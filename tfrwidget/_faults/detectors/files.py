"""Detects faults of the files: damage, foreign records, missing shards and odd compression."""

from collections.abc import Iterable, Iterator

import numpy as np

from ..._codegen.tf_input import COMPRESSION_TYPES
from ..._protos.batch import Batch
from ..._protos.parsed import EXAMPLE_TYPES
from ..._records.damage import STREAM_CAUSES, Cause, Content, Damage
from ..._records.formats import UNCOMPRESSED
from ..._records.listing import Listing
from ..._records.records import RecordSet, pack
from ..._records.shard import Shard
from ..._storage.names import NUMBERED_SHARD
from ..catalogue.damage import BadChecksums, FileDamage, Miscount
from ..catalogue.fault import Fault
from ..catalogue.files import (
    AbsentShards,
    Compression,
    DanglingLinks,
    EmptyFiles,
    MixedCompression,
    StrayFiles,
    UnfetchedFiles,
)
from ..catalogue.structure import ForeignRecords
from ..context import CheckContext
from ..finding import Finding
from ..probe import Probe
from ..registry import detector

_SUFFIXES = {"gzip": ("gz",), "zlib": ("zlib", "deflate", ".zz"), "snappy": ("snappy",)}
_OF_WHOLE_FILES = (Cause.EMPTY_FILE, Cause.STRAY_FILE, Cause.UNFETCHED_FILE)
_KEEP_THEIR_NUMBERS = (Cause.BAD_CHECKSUM, Cause.OVERSIZED_RECORD, Cause.BAD_CHUNK)


def file_findings(records: RecordSet, listing: Listing) -> list[Finding]:
    """What is wrong with the files, as far as they have been read. It takes no scan."""
    return [fault.finding() for fault in _file_faults(records, listing)]


@detector
def damaged_files(context: CheckContext) -> list[Fault]:
    """A selection is judged by its own records, not by the rest of their files."""
    return [] if context.records.is_selection else _file_faults(context.records, context.listing)


def _file_faults(records: RecordSet, listing: Listing) -> list[Fault]:
    faults: list[Fault] = []
    whole: dict[tuple[Cause, Content | None], list[Shard]] = {}
    with records.file_state.lock:
        for part, shard in enumerate(records.shards):
            if shard.damage:
                faults += _damage(shard, None if records.is_selection else part)
        for shard in (*listing.strays, *records.shards):
            for damage in shard.damage:
                if damage.cause in _OF_WHOLE_FILES:
                    content = damage.content if damage.cause is Cause.UNFETCHED_FILE else None
                    whole.setdefault((damage.cause, content), []).append(shard)
    for (cause, content), shards in whole.items():
        paths = [shard.source.path for shard in shards]
        if cause is Cause.EMPTY_FILE:
            faults.append(EmptyFiles(paths, len(paths) == len(records.shards)))
        else:
            faults.append(
                UnfetchedFiles(paths, content) if content else StrayFiles(paths, shards[0].refusal)
            )
    if links := listing.dangling:
        faults.append(DanglingLinks([link.path for link in links], links[0].target))
    return faults + [AbsentShards(*missing, were_asked_for=True) for missing in listing.missing]


def _damage(shard: Shard, part: int | None) -> Iterator[Fault]:
    by_cause: dict[Cause, list[Damage]] = {}
    for damage in sorted(shard.damage):
        if damage.cause not in _OF_WHOLE_FILES:
            by_cause.setdefault(damage.cause, []).append(damage)
    # One cause gives one finding: a fault in the stream and in its records are the same fault.
    if Cause.CORRUPT_STREAM in by_cause:
        kept = (Cause.CORRUPT_STREAM, Cause.BAD_CHECKSUM)
        by_cause = {cause: by_cause[cause] for cause in kept if cause in by_cause}
    if by_cause.keys() - STREAM_CAUSES:
        by_cause.pop(Cause.STREAM_CHECKSUM, None)
    if by_cause.keys() & {Cause.CUT_RECORD, Cause.CUT_HEADER}:
        by_cause.pop(Cause.CUT_STREAM, None)
    name, path = shard.name, shard.source.path
    if miscounts := by_cause.pop(Cause.TFDS_COUNT, None):
        yield Miscount(name, path, miscounts[0].length, shard.count, shard.complete)
    for cause, damages in by_cause.items():
        numbered = damages if cause in _KEEP_THEIR_NUMBERS and part is not None else []
        ordinals = [d.ordinal + at for d in numbered for at in range(max(1, d.records))]
        yield FileDamage(
            name,
            path,
            shard.compression or UNCOMPRESSED,
            damages,
            resumes=damages[0].ordinal < shard.count or not shard.complete,
            addresses=pack(part or 0, np.array(ordinals, np.int64)),
        )


class Payloads(Probe):
    """Records that fail their checksum, or are of another type than the rest."""

    def add(self, batch: Batch) -> None:
        if batch.block and not batch.block.intact.all():
            is_read = batch.block.starts < batch.block.ends  # An oversized record is left unread.
            self.note("corrupt", batch.addresses[~batch.block.intact & is_read])
        self.note_each(("foreign", None, batch.addresses[at], t) for at, t in batch.foreign.items())

    def faults(self, context: CheckContext) -> Iterator[Fault]:
        if context.records.is_selection and (group := self.found("corrupt")):
            yield BadChecksums(addresses=group.addresses)
        expected = context.schema.sample.type
        if expected in EXAMPLE_TYPES and (group := self.found("foreign")):
            yield ForeignRecords(expected, group.example, addresses=group.addresses)


@detector
def missing_shards(context: CheckContext) -> Iterator[AbsentShards]:
    listing = context.listing
    if context.records.is_selection or listing.missing:
        return
    opened = {shard.source.path for shard in context.records.shards if not shard.refusal}
    present = [shard.source.path for shard in (*context.records.shards, *listing.strays)]
    sets: dict[tuple[str, str, str], dict[int, str]] = {}
    for path in (*present, *(link.path for link in listing.dangling)):
        if match := NUMBERED_SHARD.fullmatch(path):
            sets.setdefault((match[1], match[3], match[4] or ""), {})[int(match[2])] = path
    for (stem, digits, suffix), paths in sets.items():
        # One shard, or a few named one by one, is how people take a look.
        is_a_look = len(paths) < 3 and all(path in listing.locations for path in paths.values())
        total = int(digits)
        first = int(total in paths and 0 not in paths)  # Some writers count from 1.
        missing = tuple(number for number in range(first, first + total) if number not in paths)
        if missing and not is_a_look and not opened.isdisjoint(paths.values()):
            yield AbsentShards(f"{stem}*-of-{digits}{suffix}", total, missing, were_asked_for=False)


def paths_by_codec(shards: Iterable[Shard]) -> dict[str, list[str]]:
    """The commonest codec first."""
    paths: dict[str, list[str]] = {}
    for shard in shards:
        if shard.compression:
            paths.setdefault(shard.compression, []).append(shard.source.path)
    return dict(sorted(paths.items(), key=lambda item: -len(item[1])))


@detector
def odd_compression(context: CheckContext) -> Iterator[Fault]:
    shards = [] if context.records.is_selection else [s for s in context.records.shards if s.count]
    by_codec = paths_by_codec(shards)
    if len(by_codec) > 1:
        yield MixedCompression(by_codec)
    for codec, paths in by_codec.items():
        is_named = any(suffix in shards[0].name.lower() for suffix in _SUFFIXES.get(codec, [""]))
        if codec not in COMPRESSION_TYPES or (len(by_codec) == 1 and not is_named):
            yield Compression(paths, codec)
