"""What the files beside the data say of it: TFDS metadata and label maps."""

import json
import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any, NamedTuple, TypeVar

from .._records.declared import DEFAULT_TEMPLATE, Split, shard_pattern
from .._storage.source import Source
from .feature_type import FeatureType
from .read_as import DTYPES
from .sample import words
from .tfds import declared_types
from .vocabulary import Vocabulary, could_be_label_map, parse_label_map

_LARGEST = 32 << 20
_UNREADABLE = (
    re.error,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RecursionError,
)
_LABEL_MAP_WORDS = {"label", "labels", "map", "labelmap", "pbtxt"}
T = TypeVar("T")


class Conflict(NamedTuple):
    """Two files that give one class different ids, or one id different names."""

    paths: tuple[str, str]
    classes: tuple[tuple[int, str], tuple[int, str]]
    """The id and name in each."""


class Sidecars:
    """The sidecars of all of a dataset's folders. What is unreadable or disputed is left out."""

    def __init__(self, sources: Sequence[Source], data_paths: Sequence[str]) -> None:
        self._sources = {source.path: source for source in sources}
        self._data_paths = data_paths
        self._unreadable: dict[str, str] = {}
        self._conflicts: list[Conflict] = []
        self.info_path = next(iter(self._named("dataset_info.json")), "")
        """The file that `splits` come from."""

    @cached_property
    def readings(self) -> dict[str, FeatureType]:
        """The feature types that TFDS declares. Folders that declare one must agree on it."""
        declared: dict[str, list[FeatureType]] = {}
        for path in self._named("features.json"):
            for name, feature_type in (self._read(path, partial(self._types, path)) or {}).items():
                declared.setdefault(name, []).append(feature_type)
        return {
            name: replace(types[0], names=self._merged([t.names for t in types if t.names]))
            for name, types in declared.items()
            if types[0].dtype in ("", *DTYPES)
            and len({replace(each, names=None, description="") for each in types}) == 1
        }

    @cached_property
    def splits(self) -> dict[str, Split]:
        return self._read(self.info_path, partial(_splits, os.path.dirname(self.info_path))) or {}

    @cached_property
    def label_map(self) -> Vocabulary | None:
        """The classes of all the label maps that go with the data, unless two disagree."""
        return self._merged(list(self._label_maps.values()))

    @property
    def paths(self) -> list[str]:
        return list(self._sources)

    def label_map_files(self) -> dict[str, bytes]:
        """The content of each label map that goes with the data, by path."""
        return {path: self._sources[path].read(0, _LARGEST) for path in self._label_maps}

    def tfds_files(self) -> dict[str, bytes]:
        """The content of features.json and of TFDS's other files in its folder, by path."""
        folders = [os.path.dirname(path) for path in self._named("features.json")]
        return {
            path: source.read(0, _LARGEST)
            for path, source in self._sources.items()
            if os.path.dirname(path) in folders[:1] and not path.lower().endswith(".pbtxt")
        }

    @cached_property
    def _label_maps(self) -> dict[str, Vocabulary]:
        maps: dict[str, dict[str, Vocabulary]] = {}
        for path in self._sources:
            is_candidate = path.lower().endswith(".pbtxt")
            if is_candidate and (found := self._read(path, partial(label_map_in, path))):
                maps.setdefault(os.path.dirname(path), {})[path] = found
        used: dict[str, Vocabulary] = {}
        for data_path in self._data_paths if maps else ():
            beside = maps.get(os.path.dirname(data_path), {})
            used |= {path: beside[path] for path in _named_after(data_path, list(beside))}
        return used

    @property
    def unreadable(self) -> dict[str, str]:
        """The path of each sidecar that cannot be parsed, with the parser's reason."""
        self._read_all()
        return self._unreadable

    @property
    def conflicts(self) -> list[Conflict]:
        self._read_all()
        return self._conflicts

    def _read_all(self) -> tuple[object, ...]:
        return self.readings, self.splits, self.label_map

    def _named(self, name: str) -> list[str]:
        return [path for path in self._sources if os.path.basename(path) == name]

    def _types(self, path: str, data: bytes) -> dict[str, FeatureType]:
        def labels(stem: str) -> Vocabulary | None:
            beside = f"{path.removesuffix('features.json')}{stem}.labels.txt"
            return self._read(beside, partial(_tfds_labels, beside))

        return declared_types(json.loads(data), labels)

    def _merged(self, vocabularies: list[Vocabulary]) -> Vocabulary | None:
        distinct = {tuple(each.known.items()): each for each in reversed(vocabularies)}
        for first, second in combinations(reversed(distinct.values()), 2):
            if classes := first.disagreement(second):
                self._conflicts.append(Conflict((first.path, second.path), classes))
                return None
        if len(distinct) <= 1:
            return next(iter(distinct.values()), None)
        names = dict(pair for pairs in distinct for pair in pairs)
        return Vocabulary(dict(sorted(names.items())), vocabularies[0].path)

    def _read(self, path: str, parse: Callable[[bytes], T]) -> T | None:
        if not (source := self._sources.get(path)):
            return None
        data = source.read(0, _LARGEST)
        try:
            return parse(data)
        except _UNREADABLE as error:
            self._unreadable[path] = str(error)
            return None


def _named_after(data_path: str, paths: list[str]) -> list[str]:
    """The label maps that share the most words with a data file's name; all, if none shares any."""
    if len(paths) < 2:
        return paths
    data_words = set(words(os.path.basename(data_path))) - _LABEL_MAP_WORDS
    shared = {path: len(data_words.intersection(words(os.path.basename(path)))) for path in paths}
    return [path for path in paths if shared[path] == max(shared.values())]


def label_map_in(path: str, data: bytes) -> Vocabulary | None:
    return parse_label_map(data, path) if could_be_label_map(data, path) else None


def _tfds_labels(path: str, data: bytes) -> Vocabulary:
    lines = (line.strip() for line in data.decode("utf-8-sig").split("\n"))
    return Vocabulary(dict(enumerate(filter(None, lines))), path)


def _splits(folder: str, data: bytes) -> dict[str, Split]:
    document: Any = json.loads(data)
    splits = document.get("splits", [])
    if not isinstance(splits, list):  # Hugging Face writes a file of the same name.
        return {}
    return {
        str(split["name"]): Split(
            list(map(int, split.get("shardLengths", []))),
            int(split.get("numBytes", 0)),
            shard_pattern(
                folder, split.get("filepathTemplate") or DEFAULT_TEMPLATE, str(split["name"])
            ),
        )
        for split in splits
    }
