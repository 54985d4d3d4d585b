"""The splits in a copy's dataset_info.json: their names, file templates and counts."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from typing import Any, NamedTuple

from .._records.splits import split_files

Json = dict[str, Any]
_SHARD = re.compile(r"(.*-)(\d{5,})-of-(\d{5,})(\D*)", re.DOTALL)
_SHARD_FIELD = "{SHARD_X_OF_Y}"
_USUAL_TEMPLATE = "{DATASET}-{SPLIT}.{FILEFORMAT}-{SHARD_X_OF_Y}"


@dataclass
class WrittenFile:
    """A record file of the copy, by its path below the copy's folder."""

    name: str
    count: int = 0
    nbytes: int = 0
    """Of its payloads."""


class _Claim(NamedTuple):
    """The split that a file's name mentions, or else "train"; and its `own` name as a word."""

    split: str
    own: str
    strength: int
    """2 if its name is that split's, 1 if it mentions it, and otherwise 0."""


def described_splits(info: Json, written: Sequence[WrittenFile], source: Json | None) -> list[Json]:
    """The info's splits, with the true counts of these files. Only a `source` adds splits."""
    listed = source.get("splits", []) if source else []
    source_names = {_template_of(info, split): split["name"] for split in listed}
    splits = {_template_of(info, split): split for split in info.get("splits", [])}
    groups = _by_template(written)
    for (template, total), files in groups.items():
        old = splits.get(template)
        lengths = {number: str(file.count) for number, file in files.items()}
        if sorted(files) == list(range(total)) and (old or source):
            if old:
                name = old["name"]
            else:
                name = _claim_name(info, files[0].name, splits, source_names.get(template))
            is_usual = template == _template_of(info, {"name": name})
            splits[template] = {
                "name": name,
                "filepathTemplate": _USUAL_TEMPLATE if is_usual else template,
                "shardLengths": [lengths[number] for number in range(total)],
                "numBytes": str(sum(file.nbytes for file in files.values())),
            }
        elif old and len(before := old.get("shardLengths", [])) == total:  # Some of its shards.
            after = [lengths.get(number, length) for number, length in enumerate(before)]
            splits[template] = old | {"shardLengths": after, "numBytes": "0"}
    # One split with no records stops TFDS from loading all of them together.
    rewritten = {template for template, _ in groups}
    return [s for at, s in splits.items() if at not in rewritten or not _is_empty(s)]


def _is_empty(split: Json) -> bool:
    return set(split.get("shardLengths", [])) == {"0"}


def _by_template(written: Sequence[WrittenFile]) -> dict[tuple[str, int], dict[int, WrittenFile]]:
    """Under each TFDS file template and number of shards, the files by their shard number."""
    groups: dict[tuple[str, int], dict[int, WrittenFile]] = {}
    for file in written:
        name = file.name.replace(os.sep, "/").replace("{", "{{").replace("}", "}}")
        if shard := _SHARD.fullmatch(name):
            key = shard[1] + _SHARD_FIELD + shard[4], int(shard[3])
            groups.setdefault(key, {})[int(shard[2])] = file
        else:
            groups[name, 1] = {0: file}
    return groups


def _template_of(info: Json, split: Json) -> str:
    """A split's file template, with all but the shard numbers filled in."""
    template = str(split.get("filepathTemplate") or _USUAL_TEMPLATE)
    fields = {
        "{DATASET}": info["name"],
        "{SPLIT}": split["name"],
        "{FILEFORMAT}": info.get("fileFormat") or "tfrecord",
        "{SHARD_INDEX}-of-{NUM_SHARDS}": _SHARD_FIELD,
    }
    for field, value in fields.items():
        template = template.replace(field, str(value))
    return template


def _claim_name(info: Json, file_name: str, splits: dict[str, Json], in_source: str | None) -> str:
    """A new split's name. An older one in `splits` with no better claim to it takes its own.

    A TFDS split has one file template, so `train_0` and `train_1` cannot both be "train". Then
    neither is, since a reader of "train" would get a part and not know.
    """
    claim, is_contested = _claim_of(info, file_name), False
    for template, split in splits.items():
        rival = _claim_of(info, template.replace(_SHARD_FIELD, "0-of-1"))
        if not rival.split == claim.split == (in_source or claim.split):
            continue
        is_contested |= rival.strength >= claim.strength and claim.own != claim.split
        if split["name"] == claim.split and rival.strength <= claim.strength:
            name = _free_name([rival.own], splits)
            splits[template] = split | {"name": name, "filepathTemplate": template}
    wishes = [claim.own] if is_contested else [claim.split, claim.own]
    return _free_name([in_source, *wishes] if in_source else wishes, splits)


def _claim_of(info: Json, file_name: str) -> _Claim:
    stem = re.sub(r"-\d+-of-\d+|\.(?!\d)[^.]*", "", os.path.basename(file_name))
    own = re.sub(r"\W+", "_", stem.removeprefix(f"{info['name']}-")).strip("_") or "data"
    mentioned = [own] if stem.startswith(f"{info['name']}-") else [*split_files([file_name], {})]
    return _Claim([*mentioned, "train"][0], own, len(mentioned) + (mentioned == [own]))


def _free_name(wishes: list[str], splits: dict[str, Json]) -> str:
    used = {"all", *(split["name"] for split in splits.values())}  # To TFDS, "all" is every split.
    names = chain(wishes, (f"{wishes[-1]}_{number}" for number in count(2)))
    return next(name for name in names if name not in used)
