"""What the name of a file or a folder says about whether it holds records."""

import re
from collections.abc import Iterable
from typing import NamedTuple

# The variables of a TensorFlow checkpoint are numbered too, as `.data-00000-of-00001`.
LIKELY_DATA = re.compile(r"tfrec|[._]record|tfevents|^part-|(?<!\.data)-\d+-of-\d+", re.IGNORECASE)
SIDECAR = re.compile(r"^(features|dataset_info)\.json$|\.labels\.txt$|\.pbtxt$", re.IGNORECASE)
SPLIT_FOLDER = re.compile(r"(train|val|dev|eval|test)[a-z]*")
NUMBERED_SHARD = re.compile(r"(.*?)(\d{1,6})[-_]of[-_](\d{1,6})([^/\\\d][^/\\]*)?")
"""A whole path, as what comes first, the shard's number, the total, and what follows."""
WILDCARD = re.compile(r"[*?[]")
_SHARD_SPEC = re.compile(r"(.+)@(\d{1,6})(\.[^/\\]*)?")
_SHARD_NAME = re.compile(r"(.+)-\d{5,}-of-(\d{5,})(\.[^/\\]*)?")
_SHARD_NUMBER = re.compile(r"-(\d+)-of-\d+")
_NOT_DATA = re.compile(
    r"^\.|\.(json|txt|pbtxt|md|ya?ml|csv|tsv|idx|index|tfindex|crc|py|ipynb|log)$"
    r"|^(readme|licen[cs]e)$|_\$folder\$$"
    r"|^_(success$|failure$|started_|committed_|(common_)?metadata$|.*\.pb$)",
    re.IGNORECASE,
)
_OTHER_FORMAT = re.compile(
    r"\.(jpe?g|png|gif|bmp|webp|tiff?|dcm|wav|mp3|flac|ogg|mp4|avi|xml|html|np[yz]|jsonl)$"
    r"|\.(parquet|arrow)(-\d+-of-\d+)?$",
    re.IGNORECASE,
)
# Hadoop, Spark, Beam and TFDS write into these, and move what is finished out of them.
_WORK_FOLDER = re.compile(
    r"^(\.|__[a-z]|_(temp|tmp|staging|scratch|logs$|delta_log$|spark_metadata$)|beam-temp-)"
    r"|^lost\+found$"
    r"|(^|\.)incomplete\.?\w{6}(_|$)",
    re.IGNORECASE,
)


def may_be_data(file_name: str) -> bool:
    """False for hidden files, sidecars, and the markers that pipelines leave."""
    return not _NOT_DATA.search(file_name)


def is_other_format(file_name: str) -> bool:
    """Whether it is named like a picture, a sound or an annotation: what records are made from."""
    return bool(_OTHER_FORMAT.search(file_name))


def is_work_folder(folder_name: str) -> bool:
    return bool(_WORK_FOLDER.search(folder_name))


class ShardSpec(NamedTuple):
    """`name@4.gz`, which stands for `name-00000-of-00004.gz` and the next three."""

    stem: str
    total: int
    suffix: str

    @classmethod
    def parse(cls, name: str) -> "ShardSpec | None":
        found = _SHARD_SPEC.fullmatch(name)
        return cls(found[1], int(found[2]), found[3] or "") if found else None

    @classmethod
    def of_shard(cls, name: str) -> "ShardSpec | None":
        """The one that stands for this shard and its siblings."""
        found = _SHARD_NAME.fullmatch(name)
        return cls(found[1], int(found[2]), found[3] or "") if found else None

    def name(self, number: int) -> str:
        return f"{self.stem}-{number:05d}-of-{self.total:05d}{self.suffix}"

    def missing(self, names: Iterable[str]) -> list[int]:
        """The numbers of the shards that are not among these names."""
        found = {int(n[1]) for name in names if (n := _SHARD_NUMBER.match(name, len(self.stem)))}
        first = int(self.total in found and 0 not in found)  # Some writers count from 1.
        return [number for number in range(first, first + self.total) if number not in found]
