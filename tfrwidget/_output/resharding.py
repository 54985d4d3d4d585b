"""A dataset's records for writing to even shards, which needs their number first."""

from collections.abc import Iterator
from typing import NamedTuple

from .._base.arrays import reuse_freed_memory
from .._base.job import Task, TaskSteps, finish, run
from .._records.framing import FOOTER, HEADER
from .._records.output import CheckedFrames, Payloads
from .._records.records import RecordSet
from .._records.tfrecord import TFRecordReader
from .payloads import copied, require_intact

_STRETCH_BYTES = 2 << 20
_SMALL_RECORD = 8 << 10


class _Stretch(NamedTuple):
    """Where some consecutive frames are."""

    reader: TFRecordReader
    offset: int
    size: int
    records: int


def counted_copy(records: RecordSet) -> tuple[Iterator[Payloads], int]:
    """What `copied` gives, and the number of records.

    Counting small records reads them all. So that pass verifies them too, and the second has only
    bytes to copy. Large records are counted by their headers, and verified as they are copied.
    """
    stretches = None
    if not (records.done or records.is_selection or records.is_remote):
        stretches = finish(Task(_checked_stretches(records), "Counting"))
    if stretches is None:
        run(records, "Counting")
        return copied(records), records.numbered
    return map(_frames, stretches), sum(each.records for each in stretches)


def _checked_stretches(records: RecordSet) -> TaskSteps[list[_Stretch] | None]:
    """None if the records are large, or not all in TFRecord files."""
    reuse_freed_memory()
    stretches: list[_Stretch] = []
    number = 0
    for address, block in records.blocks(_STRETCH_BYTES):
        shard = records.shards[address.part]
        size = int(block.ends[-1] - block.starts[0]) + HEADER + FOOTER
        are_large = not stretches and size > _SMALL_RECORD * len(block)
        if are_large or not isinstance(shard.reader, TFRecordReader):
            return None
        require_intact(block, number)
        stretches.append(_Stretch(shard.reader, int(block.offsets[0]), size, len(block)))
        number += len(block)
        yield (address.part + shard.covered / shard.size) / len(records.shards)
    return stretches


def _frames(at: _Stretch) -> CheckedFrames:
    return CheckedFrames(at.reader.read_bytes(at.offset, at.size), at.records)
