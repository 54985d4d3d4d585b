"""Which files and records make up which split."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .._base.arrays import Array
from .declared import Split
from .records import RecordSet

_SPLIT_WORD = re.compile(
    r"(?<![a-z])(train(?:ing|val)?|val(?:id(?:ation)?)?|dev|eval|test(?:ing)?)(?![a-z])"
)


@dataclass(frozen=True)
class Splits:
    """The split that each record is in. Those of a selection keep the splits of their files."""

    records: RecordSet
    files: dict[str, list[int]]
    """Split name to positions in `records.shards`."""

    def holds(self, name: str, addresses: Array) -> Array:
        """Whether each of these packed addresses is in the split."""
        return np.isin(self.records.files_of(addresses), self.files[name])

    def size(self, name: str) -> int:
        """How many of the records that have been counted are in the split."""
        if not self.records.is_selection:
            return sum(self.records.parts[part].count for part in self.files[name])
        return int(self.holds(name, np.arange(self.records.numbered)).sum())

    def names(self, addresses: Array) -> list[str | None]:
        """The split of each of these packed addresses."""
        by_file = {file: name for name, files in self.files.items() for file in files}
        return list(map(by_file.get, self.records.files_of(addresses).tolist()))


def split_files(paths: Sequence[str], declared: Mapping[str, Split]) -> dict[str, list[int]]:
    """Split name to positions in `paths`: by TFDS's names, else by file or folder names."""
    splits: dict[str, list[int]] = {}
    for position, path in enumerate(paths):
        folder, name = os.path.split(path)
        words = [word for word, split in declared.items() if split.shard_length(path) is not None]
        words = words or [word for word in declared if f"-{word}." in name]
        words = words or _SPLIT_WORD.findall(name.lower())
        words = words or _SPLIT_WORD.findall(os.path.basename(folder).lower())
        if words:
            splits.setdefault(words[-1], []).append(position)
    return splits
