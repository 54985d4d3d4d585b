"""Shard lengths that TFDS declares, which give the count and any record's file without a scan."""

import os
import re
from collections.abc import Mapping
from typing import NamedTuple

from .formats import FileFormat
from .framing import FRAMING
from .records import RecordSet
from .riegeli import BLOCK_BYTES
from .shard import Shard

DEFAULT_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"
_TEMPLATE_FIELDS = {
    "{DATASET}": "[^/]*",
    "{FILEFORMAT}": "(?:tfrecord|array_record)",
    "{SHARD_X_OF_Y}": r"(?P<index>\d{1,9})-of-(?P<count>\d{1,9})",
    "{SHARD_INDEX}": r"(?P<index>\d{1,9})",
    "{NUM_SHARDS}": r"(?P<count>\d{1,9})",
}
_QUICKLY_COUNTED = 16 << 20
_FEW_FILES = 8


class Split(NamedTuple):
    """What dataset_info.json says of one split."""

    lengths: list[int]
    nbytes: int
    """Of all its payloads; 0 if not stated."""
    pattern: re.Pattern[str]
    """Matches the paths of its shards."""

    def shard_length(self, path: str) -> int | None:
        """The records declared for this file; None if it is not one of the split's shards."""
        if not (match := self.pattern.fullmatch(path.replace(os.sep, "/"))):
            return None
        fields = match.groupdict()
        index, count = int(fields.get("index", 0)), int(fields.get("count", len(self.lengths)))
        is_listed = index < count == len(self.lengths) and 0 <= self.lengths[index] < 1 << 32
        return self.lengths[index] if is_listed else None


def shard_pattern(folder: str, template: str, split: str) -> re.Pattern[str]:
    """The paths that a TFDS `filepathTemplate` gives to a split's shards."""
    fields = _TEMPLATE_FIELDS | {"{SPLIT}": re.escape(split)}
    parts = re.split(r"(\{[A-Z_]+\})", template)
    if parts.count("{DATASET}") > 2:  # Each more makes a failing match much slower.
        raise ValueError("filepathTemplate repeats {DATASET}")
    start = re.escape(folder.replace(os.sep, "/").rstrip("/") + "/")
    return re.compile(start + "".join(fields.get(part, re.escape(part)) for part in parts))


def declare_lengths(records: RecordSet, splits: Mapping[str, Split]) -> None:
    """Give each shard the length that its split declares. Call before anything is numbered."""
    described: dict[str, list[Shard]] = {}
    for name, split in splits.items():
        for shard in records.shards:
            if (length := split.shard_length(shard.source.path)) is not None:
                shard.declared = length
                described.setdefault(name, []).append(shard)
    is_small = (
        not records.is_remote
        and len(records.shards) <= _FEW_FILES
        and sum(shard.size for shard in records.shards) <= _QUICKLY_COUNTED
    )
    for name, shards in described.items():
        if not is_small and _sizes_agree(shards, splits[name]):
            for shard in shards:
                shard.is_declared_trusted = True


def _sizes_agree(shards: list[Shard], split: Split) -> bool:
    """A cut download or a trimmed sample shows in the sizes, and is better counted."""
    if FileFormat.named_by(shards[0].name) is FileFormat.ARRAY_RECORD:
        # Its size says nothing of its records, but a whole file is made of whole blocks.
        return all(shard.size and not shard.size % BLOCK_BYTES for shard in shards)
    sized = [shard for shard in shards if shard.source.known_size is not None]
    if any(shard.size < FRAMING * (shard.declared or 0) for shard in sized):
        return False
    if not split.nbytes or not (count := sum(split.lengths)):
        return True
    size, framed = sum(shard.size for shard in sized), split.nbytes + FRAMING * count
    if len(sized) == len(split.lengths):
        return size in (framed, split.nbytes)
    expected = framed * sum(shard.declared or 0 for shard in sized) / count
    return expected / 2 <= size <= 2 * expected
