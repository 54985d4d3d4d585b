"""The same records in two formats, as `tfds convert_format` leaves them in one folder."""

import re
from collections.abc import Sequence

import numpy as np

from .formats import FileFormat
from .shard import Shard

_FORMAT_OR_NUMBER = re.compile(
    r"(tf|array)[_-]?rec(ord)?s?|-\d+-of-\d+|\.(gz|zlib)(?![a-z])", re.IGNORECASE
)
_TOTAL = re.compile(r"-of-(\d+)")


def other_format_copies(shards: Sequence[Shard]) -> set[Shard]:
    """The files to leave out, so that each record counts once.

    Two sets of files are copies if their paths differ only in the format and the shard numbers,
    and they begin with the same record. The TFRecords stay, unless the others are more complete.
    """
    if len({FileFormat.named_by(shard.name) for shard in shards}) < 2:
        return set()
    sets: dict[str, dict[FileFormat, list[Shard]]] = {}
    for shard in shards:
        by_format = sets.setdefault(_FORMAT_OR_NUMBER.sub("", shard.source.path), {})
        by_format.setdefault(FileFormat.named_by(shard.name), []).append(shard)
    copies: set[Shard] = set()
    for by_format in sets.values():
        if len(by_format) == 2:
            plain, arrays = by_format[FileFormat.TFRECORD], by_format[FileFormat.ARRAY_RECORD]
            if not _begin_differently(plain[0], arrays[0]):
                copies.update(plain if _completeness(arrays) > _completeness(plain) else arrays)
    return copies


def _completeness(shards: list[Shard]) -> float:
    total = _TOTAL.search(shards[0].name)
    return sum(not shard.refusal for shard in shards) / max(1, int(total[1]) if total else 1)


def _begin_differently(*firsts: Shard) -> bool:
    """Bytes are counted, not compared, since a writer may store features in any order."""
    if any(_TOTAL.search(shard.name) and not re.search(r"-0+-of-", shard.name) for shard in firsts):
        return False  # A first shard is missing, so the names are all that there is to go by.
    try:
        blocks = [shard.read(0, 1, 0) for shard in firsts]
    except ImportError:
        return False
    payloads = [next(iter(block)).payload for block in blocks if block and block.intact[0]]
    counts = {np.bincount(np.frombuffer(payload, np.uint8)).tobytes() for payload in payloads}
    return len(counts) > 1
