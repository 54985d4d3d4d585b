"""Which files make up which split."""

import os
import re
from collections.abc import Mapping, Sequence

from .declared import Split

_SPLIT_WORD = re.compile(
    r"(?<![a-z])(train(?:ing|val)?|val(?:id(?:ation)?)?|dev|eval|test(?:ing)?)(?![a-z])"
)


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
