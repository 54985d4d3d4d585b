"""Records from all through a dataset, found without indexing it.

Which records come depends on the files alone, not on time or on earlier reads.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from typing import TypeVar

from .block import RawRecord
from .formats import UNCOMPRESSED, Share
from .shard import Shard

_FIRST_RECORDS = 16
_LOCAL_FILES = 8
_COMPRESSED_FILES = 5
_REMOTE_FILES = 3
_EMPTY_FILES_SKIPPED = 64

T = TypeVar("T")


def spread_out(items: Sequence[T], most: int) -> list[T]:
    """Up to `most` evenly spaced items, in an order whose every prefix is spread too."""
    count = min(most, len(items))
    turns = sorted(range(count), key=lambda at: (at > 0, at < count - 1, -(at & -at)))
    return [items[at * (len(items) - 1) // max(1, count - 1)] for at in turns]


class SpreadRecords:
    """Iterates over (file number, record), taking one from each of several places in turn.

    The dataset's first records, which a table opens on, get every other turn.
    """

    def __init__(self, shards: Sequence[Shard]) -> None:
        self.is_whole = False
        """Whether the iteration has given every record that there is."""
        self._shards = shards

    def __iter__(self) -> Iterator[tuple[int, RawRecord]]:
        shards = self._shards
        filled = [at for at, shard in enumerate(shards) if shard.source.is_remote or shard.size]
        tried = (at for at in filled[:_EMPTY_FILES_SKIPPED] if _has_records(shards[at]))
        if (first := next(tried, None)) is None:
            return
        filled = filled[filled.index(first) :]
        files = sorted(spread_out(filled, _most_files(shards[first])))
        runs = [
            (part, run)
            for rank, part in enumerate(files)
            for run in shards[part].runs(Share(rank, len(files)))
        ]
        queue, firsts_left = deque(spread_out(runs, len(runs))), _FIRST_RECORDS
        while queue:
            part, run = turn = queue.popleft()
            if record := next(run, None):
                yield part, record
                firsts_left -= turn is runs[0]
                queue.insert(1 if turn is runs[0] and firsts_left > 0 else len(queue), turn)
        self.is_whole = files == filled and not any(shards[at].source.is_remote for at in files)


def _has_records(shard: Shard) -> bool:
    while not shard.count and not shard.complete:
        shard.advance()
    return shard.count > 0


def _most_files(first: Shard) -> int:
    if first.source.is_remote:
        return _REMOTE_FILES
    return _LOCAL_FILES if first.compression == UNCOMPRESSED else _COMPRESSED_FILES
