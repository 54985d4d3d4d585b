"""Where a mended copy goes: into one file or `name@N`, or into a folder laid out as the source."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from ..._base.arrays import Array
from ..._base.job import counting_bar, run
from ..._base.phrases import when
from ..._records.block import Block
from ..._records.formats import UNCOMPRESSED, FileFormat
from ..._records.listing import Listing
from ..._records.output import Payloads, compression_for
from ..._records.records import RecordSet, pack, part_of
from ..._records.selection import SelectedRecords
from ..._records.shard import Shard
from ..._records.splits import Splits, split_files
from ..._schema.sidecars import Sidecars
from ..._storage.names import NUMBERED_SHARD, ShardSpec
from ..._storage.places import Location, place_of, shown
from ..writer import DatasetWriter, folder_and_name
from .plan import RepairPlan

_SUFFIX = re.compile(r".\.\d*[^\W\d]")
"""A version such as 1.0.0 has none."""
_FOREIGN_ENDING = re.compile(r"\.(bz2|xz|lzma|zstd?|lz4|snappy|zip)(?=(-\d+-of-\d+)?$)", re.I)


class _File(NamedTuple):
    """One name of the copy, and the source's records for it with their packed addresses."""

    name: str
    compression: str
    blocks: Iterator[tuple[Array, Block]]


class Destination:
    """The files of a copy. It raises at once if one of them is taken, or is the source's."""

    def __init__(
        self,
        path: Location,
        splits: Splits,
        listing: Listing,
        sidecars: Sidecars,
        overwrite: bool,
        storage_options: Mapping[str, Any] | None,
    ) -> None:
        records, (folder, name) = splits.records, folder_and_name(path)
        is_file = _SUFFIX.search(name) or ShardSpec.parse(name)
        if is_file and not os.path.isdir(shown(place_of(path))):
            self._files = [_File(name, "auto", _numbered(records))]
        else:
            folder, self._files = place_of(path), _laid_out_as(records, sidecars)
            paths = [shard.source.path for shard in records.shards]
            if not splits.files and split_files(paths, sidecars.splits):
                self._files = [_as_new_split(records, shown(folder), self._files)]
        self._records = records
        self._writer = DatasetWriter(
            folder, overwrite=overwrite, storage_options=storage_options, protected=listing.paths
        )
        for file in self._files:
            self._writer.check(file.name, file.compression)
        self._writer.displace([file.name for file in self._files])
        self._writer.metadata.add(sidecars)
        self._writer.metadata.check()
        if any(f"{shown(folder)}/".startswith(f"{opened}/") for opened in listing.locations):
            message = "The copy lies in the folder that was opened, so opening that may read both."
            warnings.warn(message, stacklevel=2)

    def write(self, plan: RepairPlan) -> list[str]:
        """All or nothing. Gives the locations of the record files."""
        total = self._records.numbered
        count = total - len(plan.dropped) if len(self._files) == 1 else None
        with self._writer as writer, counting_bar("Writing", total) as advance:
            for file in self._files:
                writer.write(file.name, _mended(file, plan, advance), count, file.compression)
            self._records.require_unchanged()
        return writer.locations


def _mended(file: _File, plan: RepairPlan, advance: Callable[[int], None]) -> Iterator[Payloads]:
    for addresses, block in file.blocks:
        yield from plan.apply(addresses, block)
        advance(len(block))


def _numbered(
    records: RecordSet, part: int | None = None, numbers: Array | None = None
) -> Iterator[tuple[Array, Block]]:
    """The blocks of all records, of one file, or of some records of a selection."""
    some = records if part is None else records.narrowed([part])
    for at, block in (some if numbers is None else SelectedRecords(records, numbers)).blocks():
        ordinals = np.arange(at.ordinal, at.ordinal + len(block))
        yield pack(part or at.part, ordinals if numbers is None else numbers[ordinals]), block


def _laid_out_as(records: RecordSet, sidecars: Sidecars) -> list[_File]:
    """A file for each of the source's. A subset has those that its records come from."""
    if isinstance(records, SelectedRecords):
        run(records, "Counting")
        files, numbers = records.selection.in_files(0, records.numbered)
        run(files.numbering(int(numbers.max(initial=0)) + 1), "Counting")
        parts = part_of(files.addresses(numbers))
        chosen = _dealt(parts, [shard.source.path for shard in files.shards])
        sources = [(files.shards[at], _numbered(records, numbers=some)) for at, some in chosen]
    else:
        sources = [(shard, _numbered(records, at)) for at, shard in enumerate(records.shards)]
    sources = [(shard, blocks) for shard, blocks in sources if shard.probe()]
    paths = [shard.source.path for shard, _ in sources]
    if records.is_selection:
        paths = _renumbered(paths, [shard.source.path for shard in records.shards if shard.probe()])
    names = _relative_names(paths, sidecars)
    return [
        _File(*_written_as(name, shard), blocks)
        for name, (shard, blocks) in zip(names, sources, strict=True)
    ]


def _as_new_split(records: RecordSet, folder: str, laid_out: list[_File]) -> _File:
    """For a part that `split` made, which the source's names would put back in its old splits."""
    stem = next(iter(split_files([os.path.basename(folder)], {})), "data")
    name, compression, _ = laid_out[0] if laid_out else ("", "auto", None)
    shards = when(len(laid_out) > 1, f"@{len(laid_out)}")
    ending = {"gzip": ".gz", "zlib": ".zlib"}.get(compression, "")
    file_format = FileFormat.named_by(os.path.basename(name))
    return _File(f"{stem}.{file_format}{shards}{ending}", compression, _numbered(records))


def _dealt(parts: Array, paths: list[str]) -> list[tuple[int, Array]]:
    """Each file that records come from, and as many of them as it gave.

    The shards of one set take its records in turn, so that a shuffle stays one.
    """
    firsts: dict[object, int] = {}
    sets = np.array([firsts.setdefault(_set_of(path) or at, at) for at, path in enumerate(paths)])
    used, counts = np.unique(parts, return_counts=True)
    turns = np.argsort(sets[used], kind="stable")
    numbers = np.split(np.argsort(sets[parts], kind="stable"), np.cumsum(counts[turns])[:-1])
    return sorted(zip(used[turns].tolist() or [0], numbers, strict=True), key=itemgetter(0))


def _set_of(path: str) -> tuple[str, str, str] | None:
    """What a numbered shard's path shares with its siblings'."""
    match = NUMBERED_SHARD.fullmatch(path)
    return (match[1], match[3], match[4] or "") if match else None


def _renumbered(used: list[str], opened: list[str]) -> list[str]:
    """Names by which the shards that a subset uses make a whole set, if those opened were one."""
    totals, sizes = Counter(map(_set_of, used)), Counter(map(_set_of, opened))
    numbers: Counter[object] = Counter()
    paths = []
    for path in used:
        if (shards := _set_of(path)) and totals[shards] < sizes[shards] == int(shards[1]):
            stem, _, suffix = shards
            paths.append(f"{stem}{numbers[shards]:05d}-of-{totals[shards]:05d}{suffix}")
            numbers[shards] += 1
        else:
            paths.append(path)
    return paths


def _relative_names(paths: list[str], sidecars: Sidecars) -> list[str]:
    """Below the folder that all share; or below its parent, if it is named for their split."""
    # `commonpath` would spoil the two slashes of a URL.
    root = os.path.commonprefix([*paths, *filter(None, [sidecars.info_path])])  # noqa: RUF071
    root = root[: max(root.rfind("/"), root.rfind(os.sep)) + 1]
    names = [path.removeprefix(root) for path in paths]
    if not sidecars.splits and split_files(names, {}) != split_files(paths, {}):
        return [f"{os.path.basename(root[:-1])}/{name}" for name in names]
    return names


def _written_as(name: str, shard: Shard) -> tuple[str, str]:
    """The name and compression of a file's copy. Codecs that TensorFlow lacks become gzip."""
    name, codec = _FOREIGN_ENDING.sub(".gz", name), shard.compression or UNCOMPRESSED
    if compression_for(os.path.basename(name), "auto") == "auto":  # An ArrayRecord.
        return name, "auto"
    return name, codec if codec in (UNCOMPRESSED, "zlib") else "gzip"
