"""Finding record files in folders, the same way on a disk and in remote storage."""

import errno
import fnmatch
import glob
import os
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .._base import limits
from .._base.errors import TFRecordError
from .._base.phrases import printable
from . import names
from .names import LIKELY_DATA, SIDECAR, WILDCARD, ShardSpec
from .source import LocalSource, Source, Stamp

_FOLDERS_LISTED_FOR_SIDECARS = 8


class Entry(NamedTuple):
    """A file or a folder, as a listing gives it."""

    path: str
    is_folder: bool
    stamp: Stamp | None = None
    is_link: bool = False
    missing_target: str = ""
    """Where a link points, if nothing is there."""
    is_incidental: bool = False
    """Whether it only lies among the data, and nothing in its name says that it is data."""

    @property
    def name(self) -> str:
        return os.path.basename(self.path)


class Folders:
    """The local disk. Subclasses reach other storage. No folder is listed twice."""

    _join = staticmethod(os.path.join)

    def __init__(self) -> None:
        self._listed: dict[str, dict[str, Entry]] = {}

    def source(self, entry: Entry) -> Source:
        return LocalSource(entry.path)

    def files(self, location: str) -> list[Entry]:
        """What a file, a folder, a pattern or `name@N` stands for, in name order."""
        if entry := self._entry(location):
            if not entry.is_folder:
                return [entry]
            if files := self._files_under(entry, entry.path):
                return sorted(files, key=lambda entry: entry.path)
            raise TFRecordError(f"The folder {printable(location)} holds no record files.")
        matches = list({entry.path: entry for entry in self._matches(location)}.values())
        files = [entry for entry in matches if not entry.is_folder]
        found = [_as_candidate(entry) for entry in files if names.may_be_data(entry.name)]
        if "**" not in location:
            folders = (entry for entry in matches if entry.is_folder)
            found += [file for folder in folders for file in self._files_under(folder, "")]
        if not matches and names.WILDCARD.search(location):  # A remote name may hold a bracket.
            files = [
                e for e in self.entries(os.path.dirname(location)).values() if e.path == location
            ]
        if not found and not files:
            raise FileNotFoundError(
                errno.ENOENT, "No such file, folder or matching files", location
            )
        return sorted(found or files, key=lambda entry: entry.path)

    def file(self, location: str) -> Entry:
        """Exactly this file."""
        entry = self._entry(location)
        if not entry or entry.missing_target:
            raise FileNotFoundError(errno.ENOENT, "No such file", location)
        if entry.is_folder:
            raise IsADirectoryError(errno.EISDIR, "Name a file, not a folder", location)
        return entry

    def sidecars(self, data: Sequence[Entry]) -> list[Entry]:
        """Those of each folder that holds data, from the top down, then TFDS's one folder up."""
        examples = {os.path.dirname(entry.path): entry for entry in data}
        folders = sorted(examples, key=lambda folder: folder.count(os.sep))
        found: list[Entry] = []
        above: list[Entry] = []
        for position, folder in enumerate(folders):
            if folder in self._listed or position < _FOLDERS_LISTED_FOR_SIDECARS:
                found += (beside := self._sidecars_beside(examples[folder]))
                if not any(entry.name == "features.json" for entry in beside):
                    above += self._tfds_files_above(folder)
        return list({entry.path: entry for entry in found + above}.values())

    def entries(self, folder: str) -> dict[str, Entry]:
        """A folder's files and folders by path. Empty if there is no such folder."""
        if folder not in self._listed:
            try:
                self._listed[folder] = {entry.path: entry for entry in self._list(folder)}
            except (FileNotFoundError, NotADirectoryError):
                self._listed[folder] = {}
        return self._listed[folder]

    def _entries_if_allowed(self, folder: str) -> dict[str, Entry]:
        try:
            return self.entries(folder)
        except PermissionError:
            return self._listed.setdefault(folder, {})

    def _sidecars_in(self, folder: str) -> list[Entry]:
        files = (e for e in self._entries_if_allowed(folder).values() if not e.is_folder)
        return sorted(e for e in files if SIDECAR.search(e.name) and not e.missing_target)

    def _sidecars_beside(self, data: Entry) -> list[Entry]:
        return self._sidecars_in(os.path.dirname(data.path))

    def _tfds_files_above(self, folder: str) -> list[Entry]:
        """A TFDS file template may give each split a folder of its own."""
        if not self._may_have_tfds_parent(folder):
            return []
        found = self._sidecars_in(os.path.dirname(folder))
        if not any(entry.name == "features.json" for entry in found):
            return []
        return [entry for entry in found if not entry.name.lower().endswith(".pbtxt")]

    def _may_have_tfds_parent(self, folder: str) -> bool:
        return os.path.isfile(os.path.join(os.path.dirname(folder), "features.json"))

    def _entry(self, path: str) -> Entry | None:
        if os.path.isfile(path) or os.path.isdir(path):
            return Entry(path, os.path.isdir(path), is_link=os.path.islink(path))
        if os.path.exists(path):
            raise TFRecordError(f"{printable(path)} is a pipe or a device, not a file.")
        return _dangling(path) if os.path.islink(path) else None

    def _list(self, folder: str) -> list[Entry]:
        with os.scandir(folder) as listing:
            return [entry for item in listing if (entry := _local_entry(item))]

    def _real_path(self, folder: str) -> str:
        return os.path.realpath(folder)

    def _is_literal(self, folder: str) -> bool:
        return not WILDCARD.search(folder) or os.path.isdir(folder)

    def _matches(self, location: str) -> list[Entry]:
        folder, name = os.path.split(location)
        if spec := ShardSpec.parse(name):
            name = f"{glob.escape(spec.stem)}-[0-9]*-of-{spec.total:05d}{glob.escape(spec.suffix)}"
        elif not WILDCARD.search(location):
            return []
        patterns = [name]
        while not self._is_literal(folder):
            folder, name = os.path.split(folder)
            patterns.insert(0, name)
        return list(self._glob(folder, patterns))

    def _glob(self, folder: str, patterns: list[str]) -> Iterator[Entry]:
        """** is any depth. A wildcard passes over hidden names and the work folders of writers."""
        pattern, *rest = patterns
        if pattern == "**":
            for below in self._folders_under(folder):
                yield from self._glob(below.path, rest or ["*"])
            return
        if rest and not WILDCARD.search(pattern):
            yield from self._glob(self._join(folder, pattern) if pattern else folder, rest)
            return
        for entry in self.entries(folder).values():
            is_hidden = entry.name.startswith(".") or (
                entry.is_folder and names.is_work_folder(entry.name)
            )
            if is_hidden and pattern[0] != entry.name[0]:
                continue
            if not fnmatch.fnmatchcase(entry.name, pattern):
                continue
            if not rest:
                yield entry
            elif entry.is_folder:
                yield from self._glob(entry.path, rest)

    def _folders_under(self, top: str) -> Iterator[Entry]:
        """The folder and all beneath it, each once, by its own name rather than by a link's."""
        real_top = self._real_path(top)
        waiting, seen = deque([Entry(top, True)]), set()
        while waiting:
            folder = waiting.popleft()
            real = self._real_path(folder.path)
            leads_up = real != real_top and real_top.startswith(os.path.join(real, ""))
            if real in seen or leads_up:
                continue
            seen.add(real)
            if len(seen) > limits.FOLDERS:
                raise TFRecordError(
                    f"{printable(top)} has more than the limit of {limits.FOLDERS:,} folders "
                    "beneath it. Open one of them, or give a pattern."
                )
            for entry in self.entries(folder.path).values():
                if entry.is_folder and not names.is_work_folder(entry.name):
                    below = entry._replace(is_link=entry.is_link or folder.is_link)
                    waiting.insert(len(waiting) if entry.is_link else 0, below)
            yield folder

    def _files_under(self, top: Entry, named: str) -> list[Entry]:
        """`named` is the folder that the user asked for by name, if there is one."""
        found = []
        for folder in self._folders_under(top.path):
            is_below = folder.path != named
            for entry in self.entries(folder.path).values():
                if entry.is_folder or not names.may_be_data(entry.name):
                    continue
                if not (is_below and names.is_other_format(entry.name)):
                    is_link = entry.is_link or folder.is_link or top.is_link
                    found.append(_as_candidate(entry._replace(is_link=is_link), is_below))
        return found


def _as_candidate(entry: Entry, is_below: bool = False) -> Entry:
    if (is_below or entry.name.startswith("_")) and not LIKELY_DATA.search(entry.name):
        return entry._replace(is_incidental=True)
    return entry


def _local_entry(item: os.DirEntry[str]) -> Entry | None:
    if item.is_symlink() and not os.path.exists(item):
        return _dangling(item.path)
    if item.is_file() or item.is_dir():
        return Entry(item.path, item.is_dir(), is_link=item.is_symlink())
    return None


def _dangling(path: str) -> Entry | None:
    """None for a link that leads in a circle, since that never stood for any data."""
    try:
        os.stat(path)
    except OSError as error:
        if error.errno != errno.ELOOP:
            return Entry(path, False, is_link=True, missing_target=os.readlink(path))
    return None
