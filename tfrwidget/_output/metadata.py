"""The label map and TFDS files that go with a copy, so that it decodes as its source does."""

import errno
import json
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress

from .._base.errors import TFRecordError
from .._records.formats import FileFormat
from .._schema.sidecars import Sidecars, label_map_in
from .._schema.tfds import Sides, has_room_for, open_picture_sides, without_features
from .._schema.vocabulary import Vocabulary
from .._storage.staging import Staging
from .tfds_splits import Json, WrittenFile, described_splits

_INFO, _FEATURES = "dataset_info.json", "features.json"
_FILES_UNSTATED: Json = {"splits": None, "fileFormat": None}


class Metadata:
    """Collects what the sources have beside them, and stages it in `folder`."""

    def __init__(self, staging: Staging, folder: str) -> None:
        self._staging = staging
        self._disk = staging.disk
        self._folder = folder
        self._tfds_files: dict[str, bytes] = {}
        self._label_maps: dict[str, bytes] = {}
        self._classes: list[Vocabulary] = []
        self._info: Json | None = None
        self._source_paths: set[str] = set()

    def add(self, sidecars: Sidecars) -> None:
        """Carry a source's label map and TFDS files along. Raises if sources disagree."""
        self._source_paths.update(map(self._disk.resolve, sidecars.paths))
        for path, data in sidecars.tfds_files().items():
            if (name := os.path.basename(path)) == _INFO:
                self._info = self._info or _parsed_info(data)
            elif self._tfds_files.setdefault(name, data) != data:
                raise _mixed(f"files {name}")
        if classes := sidecars.label_map:
            if any(map(classes.disagreement, self._classes)):
                raise _mixed("label maps")
            self._classes.append(classes)
            for path, data in sidecars.label_map_files().items():
                self._add_label_map(os.path.basename(path), data)

    def check(self) -> None:
        """Raises FileExistsError if the folder has different metadata, as `write` would."""
        self._missing(self._folder, self._tfds_files | self._label_maps)
        self._existing_info()

    def undeclare(self, names: Collection[str], sides: Mapping[str, Collection[Sides]]) -> None:
        """Leave these features out of features.json, and let pictures have these `sides`.

        The source's own file stays as it is.
        """
        is_own = self._disk.resolve(self._path(_FEATURES)) in self._source_paths
        if (names or sides) and _FEATURES in self._tfds_files and not is_own:
            without_features(document := json.loads(old := self._tfds_files[_FEATURES]), names)
            open_picture_sides(document, sides)
            if document != json.loads(old):
                self._tfds_files[_FEATURES] = json.dumps(document, indent=4).encode()

    def write(self, written: Sequence[WrittenFile]) -> None:
        """TFDS's files lie at the top, and a label map beside the records that it names."""
        folders = {os.path.dirname(self._path(file.name)) for file in written}
        wanted = [(self._folder, self._tfds_files), *((f, self._label_maps) for f in folders)]
        for folder, files in wanted:
            for name in self._missing(folder, files):
                self._staging.write(self._disk.join(folder, name), [files[name]])
        file_format = FileFormat.named_by(written[0].name if written else "")
        existing = self._existing_info()
        info = existing or (self._info and self._info | {"splits": [], "fileFormat": file_format})
        if not info or info.get("fileFormat", FileFormat.TFRECORD) != file_format:
            return
        # The source's own file gains no split, and changes only if its shards were replaced.
        is_own = self._disk.resolve(self._path(_INFO)) in self._source_paths
        splits = described_splits(info, written, None if is_own else self._info)
        if splits != info.get("splits", []):
            text = json.dumps(info | {"splits": splits}, indent=2, sort_keys=True)
            self._staging.write(self._path(_INFO), [text.encode()])

    def _path(self, name: str) -> str:
        return self._disk.join(self._folder, name)

    def _add_label_map(self, name: str, data: bytes) -> None:
        """Maps that agree may still share a name, if they come from several folders."""
        if data not in self._label_maps.values():
            is_taken = name in self._label_maps
            self._label_maps[f"{len(self._label_maps)}_{name}" if is_taken else name] = data

    def _missing(self, folder: str, files: dict[str, bytes]) -> set[str]:
        """The files that the folder lacks. Raises if it has a different one, or a rival map."""
        present = self._disk.names(folder) if files else []
        for name in present:
            path = self._disk.join(folder, name)
            if self._differs(path, files[name]) if name in files else self._is_rival(path):
                raise _different(path)
        return files.keys() - present

    def _differs(self, path: str, new: bytes) -> bool:
        old = self._disk.read(path)
        return old != new and not (os.path.basename(path) == _FEATURES and has_room_for(old, new))

    def _is_rival(self, path: str) -> bool:
        """Whether it is a label map that gives the source's classes other names or ids."""
        is_candidate = self._classes and path.lower().endswith(".pbtxt")
        if is_candidate and self._disk.resolve(path) not in self._source_paths:
            with suppress(ValueError):
                other = label_map_in(path, self._disk.read(path))
                return other is not None and any(map(other.disagreement, self._classes))
        return False

    def _existing_info(self) -> Json | None:
        """The folder's own. Raises if it describes another dataset than the source's does."""
        if not self._disk.is_file(path := self._path(_INFO)):
            return None
        existing = _parsed_info(self._disk.read(path))
        if self._info and (existing or {}) | _FILES_UNSTATED != self._info | _FILES_UNSTATED:
            raise _different(path)
        return existing


def _different(path: str) -> FileExistsError:
    reason = "This differs from the source's, and is never replaced. Write to another folder"
    return FileExistsError(errno.EEXIST, reason, path)


def _mixed(what: str) -> TFRecordError:
    return TFRecordError(
        f"The records come from datasets whose {what} differ, so no one copy can decode them all. "
        "To write them with no metadata, pass each record's `raw`."
    )


def _parsed_info(data: bytes) -> Json | None:
    """None unless it is TFDS's. Hugging Face writes a file of the same name."""
    with suppress(ValueError, LookupError, TypeError):
        info: Json = json.loads(data)
        if isinstance(info["name"], str) and all(s["name"] for s in dict(info).get("splits", [])):
            return info
    return None
