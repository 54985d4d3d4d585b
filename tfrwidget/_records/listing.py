"""From what the user names to a list of record files, and the sidecars beside them."""

import errno
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

from .._base.errors import TFRecordError
from .._base.phrases import counted, printable, when
from .._storage.folders import Entry, Folders
from .._storage.names import LIKELY_DATA, ShardSpec
from .._storage.places import Location, Place, Stores, place_of, shown
from .._storage.source import Source
from .codecs import CODECS
from .copies import other_format_copies
from .damage import Cause, DanglingLink, MissingShards
from .file_state import SharedFileState
from .formats import UNCOMPRESSED
from .records import RecordSet
from .shard import Shard

_ALWAYS_PROBED = 8
_MOST_PROBED = 100
_MOST_INCIDENTAL_PROBED = 500


@dataclass(frozen=True)
class Listing:
    """The files that a source stands for, and those that it should and does not."""

    title: str
    records: RecordSet
    strays: list[Shard]
    """Files that proved on opening to hold no records."""
    missing: list[MissingShards]
    dangling: list[DanglingLink]
    sidecars: list[Source]
    locations: list[str]
    """What was asked for: absolute paths, and redacted URLs."""
    is_private: bool
    """Whether `locations` lack something that opening needs: a login, a query, or options."""
    again: Callable[[], "Listing"] = field(repr=False)
    """Lists the same source as it is now."""

    @property
    def paths(self) -> list[str]:
        """Every file of the dataset, its sidecars too."""
        return [each.path for each in (*(s.source for s in self.records.shards), *self.sidecars)]


class _File(NamedTuple):
    """A file that may be data, with the store and the listing entry that it came from."""

    store: Folders
    entry: Entry
    shard: Shard

    @property
    def folder(self) -> str:
        return os.path.dirname(self.entry.path)

    @property
    def name_form(self) -> str:
        """What files of one kind share: the suffix, or else the name without its numbers."""
        name = re.sub(r"\d+", "", self.entry.name)
        return os.path.splitext(name)[1] or name


def list_source(
    source: Location | Iterable[Location],
    compression: str | None,
    storage_options: Mapping[str, Any] | None = None,
) -> Listing:
    named = [source] if isinstance(source, str | bytes | os.PathLike) else list(source)
    if not named:
        raise FileNotFoundError("The list of files to open is empty.")
    places = list(map(place_of, named))
    if isinstance(source, Set):  # It has no order of its own.
        places.sort(key=shown)
    return _list_places(places, _compression_name(compression), dict(storage_options or {}))


def _list_places(places: list[Place], compression: str, options: dict[str, Any]) -> Listing:
    file_state = SharedFileState(compression)
    stores, locations = Stores(options, file_state.downloads), list(map(shown, places))
    files: list[_File] = []
    missing: list[MissingShards] = []
    dangling: list[DanglingLink] = []
    for store, location in zip(map(stores.of, places), locations, strict=True):
        entries = store.files(location)
        links = [DanglingLink(e.path, e.missing_target) for e in entries if e.missing_target]
        if len(links) == len(entries):
            reason = f"The link leads to {links[0].target!r}, which is not there"
            raise FileNotFoundError(errno.ENOENT, reason, links[0].path)
        dangling += links
        missing += _missing_shards(location, entries)
        found = [
            _File(store, entry, Shard(store.source(entry), file_state))
            for entry in entries
            if not entry.missing_target
        ]
        copies = other_format_copies([file.shard for file in found])
        files += [file for file in found if file.shard not in copies]
    title, files = _title(locations), _each_once(files)
    _require_records([file.shard for file in files], title)
    files = _without_bystanders(files)
    data = [file for file in files if not file.shard.refusal]
    shards, store = [file.shard for file in data], data[0].store
    file_state.damage_count += len(missing) + len(dangling)
    return Listing(
        title,
        RecordSet(shards, shards, file_state),
        [file.shard for file in files if file.shard.refusal],
        missing,
        list(dict.fromkeys(dangling)),
        list(map(store.source, store.sidecars([f.entry for f in data if f.store is store]))),
        locations,
        stores.have_secrets,
        partial(_list_places, places, compression, options),
    )


def _missing_shards(location: str, entries: Sequence[Entry]) -> list[MissingShards]:
    name = os.path.basename(location)
    if not (spec := ShardSpec.parse(name)) or entries[0].path.startswith(location):
        return []
    by_folder: dict[str, list[str]] = {}
    for entry in entries:
        by_folder.setdefault(os.path.dirname(entry.path), []).append(entry.name)
    return [
        MissingShards(f"{folder}/{name}", spec.total, tuple(numbers))
        for folder, names in by_folder.items()
        if (numbers := spec.missing(names))
    ]


def _each_once(files: Sequence[_File]) -> list[_File]:
    """A file that is reached in several ways keeps its first place, and its own name."""
    kept: dict[object, _File] = {}
    for file in files:
        key = file.store, file.shard.source.identity
        if key not in kept or (kept[key].entry.is_link and not file.entry.is_link):
            kept[key] = file
    return list(kept.values())


def _without_bystanders(files: list[_File]) -> list[_File]:
    """Leaves out, with no finding, what merely lies near the data and holds no records."""
    if not (incidental := [file for file in files if file.entry.is_incidental]):
        return files
    _probe_some(incidental)
    data = [file for file in files if file.shard.reader and file.shard.size]
    folders, name_forms = {file.folder for file in data}, {file.name_form for file in data}

    def is_bystander(file: _File) -> bool:
        shard = file.shard
        if not shard.refusal and shard.source.known_size != 0:
            return False
        if any(damage.cause is Cause.UNFETCHED_FILE for damage in shard.damage):
            return False
        is_among_data = file.folder in folders or file.name_form in name_forms
        return shard.name.startswith("_") or not is_among_data

    bystanders = {file.shard for file in incidental if is_bystander(file)}
    kept = [file for file in files if file.shard not in bystanders]
    return kept if any(not file.shard.refusal for file in kept) else files


def _probe_some(files: list[_File]) -> None:
    """One of each folder in turn, so that a folder of many files does not use up the probes."""
    by_folder: dict[str, list[Shard]] = {}
    for file in files:
        by_folder.setdefault(file.folder, []).append(file.shard)
    in_turn = filter(None, chain.from_iterable(zip_longest(*by_folder.values())))
    is_remote = files[0].shard.source.is_remote
    for shard in islice(in_turn, _ALWAYS_PROBED if is_remote else _MOST_INCIDENTAL_PROBED):
        shard.probe()


def _title(locations: Sequence[str]) -> str:
    folder, name = os.path.split(locations[0].rstrip("/"))
    if re.fullmatch(r"\d+\.\d+\.\d+", name):  # A TFDS version folder says little by itself.
        name = f"{os.path.basename(folder)}/{name}"
    return printable(name) + when(len(locations) > 1, f" and {len(locations) - 1:,} more")


def _compression_name(compression: str | None) -> str:
    name = str(compression or UNCOMPRESSED).lower()
    if name not in (known := ["auto", UNCOMPRESSED, *CODECS]):
        raise ValueError(f"compression must be one of {', '.join(known)}, not {compression!r}.")
    return name


def _require_records(shards: Sequence[Shard], title: str) -> None:
    """Probe a few files at once; in a large set, the rest show what they are when reached."""
    if len(shards) <= _ALWAYS_PROBED:
        readers = [shard.probe() for shard in shards]
        if any(readers):
            return
    likeliest = sorted(shards, key=lambda shard: not LIKELY_DATA.search(shard.name))
    if any(shard.probe() for shard in likeliest[:_MOST_PROBED]):
        return
    refusal = likeliest[0].refusal
    if len(shards) > 1:
        tried = counted(min(len(shards), _MOST_PROBED), "file")
        refusal = f"No TFRecord is among the {tried} tried in {title}. {refusal}"
    raise TFRecordError(refusal)
