"""A new dataset: record files in a folder, with the metadata that says how to decode them."""

import errno
import os
import re
import sys
from collections.abc import Collection, Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any, Self

from .._base.job import counting_bar
from .._records.formats import FileFormat
from .._records.listing import list_source
from .._records.output import (
    Payloads,
    array_record_chunks,
    compression_for,
    payload_bytes,
    slice_of,
    tfrecord_chunks,
)
from .._records.records import RecordSet
from .._storage.names import ShardSpec
from .._storage.places import Location, Place, place_of, shown
from .._storage.staging import Staging, disk_for
from .._storage.urls import Url
from .metadata import Metadata
from .payloads import copied
from .resharding import counted_copy
from .tfds_splits import WrittenFile

_OTHER_FORMAT = re.compile(
    r"\.(parquet|pq|arrow|feather|csv|tsv|jsonl?|np[yz]|h5|hdf5|pkl|pickle|xlsx)(\.gz)?$",
    re.IGNORECASE,
)


class DatasetWriter:
    """Everything written inside the `with` block appears at its end, or after an error nothing.

    >>> with DatasetWriter(place_of("clean")) as writer:
    ...     writer.metadata.add(schema.sidecars)
    ...     writer.copy("train.tfrecord@16", train)
    ...     writer.write("val/part-00000-of-00001", encoded(dicts))
    >>> writer.locations  # for `open`
    """

    def __init__(
        self,
        folder: Place,
        *,
        overwrite: bool = False,
        storage_options: Mapping[str, Any] | None = None,
        protected: Iterable[str] = (),
    ) -> None:
        self._disk, self._folder = disk_for(folder, storage_options), shown(folder)
        self._overwrite = overwrite
        self._staging = Staging(self._disk, protected)
        self.metadata = Metadata(self._staging, self._folder)
        self._written: list[WrittenFile] = []
        self._cleanup = ExitStack()

    def __enter__(self) -> Self:
        self._cleanup.enter_context(self._staging)
        return self

    def __exit__(self, error_type: object, *error: object) -> None:
        with self._cleanup:
            if error_type is None:
                self.metadata.write(self._written)
                self._require_free(file.name for file in self._written)
                self._staging.commit()

    @property
    def locations(self) -> list[str]:
        """The paths or URLs of the record files, in the order in which they were written."""
        return [self._disk.location(self._path(file.name)) for file in self._written]

    def check(self, name: str, compression: str | None) -> str:
        """Raises if `write` would refuse these arguments. Gives the compression that they mean."""
        if not os.path.basename(name):
            raise IsADirectoryError(errno.EISDIR, "Name a file, not a folder", self._path(name))
        names = _shard_names(name)
        compression = compression_for(os.path.basename(names[0]), compression)
        self._require_free([*names, *self._other_shards(ShardSpec.parse(name))])
        return compression

    def displace(self, names: Collection[str]) -> None:
        """For sets that are written shard by shard: the same rule as for `name@N` and another N."""
        specs = set(map(ShardSpec.of_shard, names))
        others = {other for spec in specs for other in self._other_shards(spec)}
        self._require_free(others := others.difference(names))
        for other in sorted(others):
            self._staging.remove(self._path(other))

    def copy(self, name: str, records: RecordSet, compression: str | None = "auto") -> None:
        """Like `write`, for a dataset's records as they are stored."""
        self.check(name, compression)
        if len(_shard_names(name)) > 1:
            self.write(name, *counted_copy(records), compression)
        else:
            count = records.numbered if records.done else None
            self.write(name, copied(records), count, compression)

    def write(
        self,
        name: str,
        records: Iterable[Payloads],
        count: int | None = None,
        compression: str | None = "auto",
    ) -> None:
        """One file, or N even shards for `name@N`. No record is taken if a name is refused.

        `name` is relative to the folder. Without their `count`, the records of shards are first
        written to a temporary file.
        """
        compression, names = self.check(name, compression), _shard_names(name)
        for other in self._other_shards(ShardSpec.parse(name)):
            self._staging.remove(self._path(other))
        if count is None and len(names) > 1:
            records, count = self._spooled(records, self._path(names[0]))
        with closing(_with_progress(records, count)) as runs:
            for shard, part in zip(names, _even_parts(runs, count or 0, len(names)), strict=True):
                self._write_file(shard, part, compression)

    def _write_file(self, name: str, records: Iterable[Payloads], compression: str) -> None:
        self._written.append(file := WrittenFile(name))
        path, records = self._path(name), _counted(records, file)
        if FileFormat.named_by(os.path.basename(name)) is FileFormat.ARRAY_RECORD:
            scratch = self._staging.scratch_path(path)
            self._staging.write(path, array_record_chunks(records, compression, path, scratch))
        else:
            self._staging.write(path, tfrecord_chunks(records, compression))

    def _path(self, name: str) -> str:
        return self._disk.join(self._folder, name) if name else self._folder

    def _require_free(self, names: Iterable[str]) -> None:
        for path in map(self._path, names):
            self._staging.require_free(path, self._overwrite)

    def _other_shards(self, spec: ShardSpec | None) -> list[str]:
        """Those of the same name and another N. Left there, they would be read with the new."""
        if not spec:
            return []
        folder, stem = os.path.split(spec.stem)
        return [
            self._disk.join(folder, name)
            for name in self._disk.names(self._path(folder))
            if (old := ShardSpec.of_shard(name)) and old.total != spec.total
            if (old.stem, old.suffix) == (stem, spec.suffix)
        ]

    def _spooled(self, records: Iterable[Payloads], near: str) -> tuple[Iterator[Payloads], int]:
        """The same records from a temporary file, and their number."""
        spool = WrittenFile(path := self._staging.scratch_path(near))
        with closing(_with_progress(records, None)) as runs, open(path, "xb") as file:
            file.writelines(tfrecord_chunks(_counted(runs, spool), "none"))
        stored = list_source(path, None).records
        self._cleanup.callback(stored.file_state.close)
        return copied(stored), spool.count


def folder_and_name(location: Location) -> tuple[Place, str]:
    """The arguments for DatasetWriter and its `write` that make one file or set of shards."""
    place = place_of(location)
    if os.fsdecode(location).endswith(("/", os.sep)):
        return place, ""
    if not isinstance(place, Url):
        return os.path.split(place)
    folder, _, name = place.path.rpartition("/")
    return place._replace(path=folder), name


def _shard_names(name: str) -> list[str]:
    """The files that a name stands for, with TensorFlow's names for shards."""
    spec = ShardSpec.parse(base := os.path.basename(name))
    if _OTHER_FORMAT.search(spec.stem + spec.suffix if spec else base):
        raise ValueError(
            f"`write` makes record files, and {base} is named like something else. End the name "
            "with .tfrecord; or for Parquet or COCO JSON, use `ds.export(path)`."
        )
    if not spec:
        return [name]
    if not spec.total:
        raise ValueError(f"{base} asks for no shards. The number after @ must be 1 or more.")
    return [name.removesuffix(base) + spec.name(number) for number in range(spec.total)]


def _even_parts(runs: Iterator[Payloads], count: int, parts: int) -> Iterator[Iterator[Payloads]]:
    """The records in parts that differ by at most one. Each must be used up before the next."""
    held: Payloads = []

    def take(wanted: int) -> Iterator[Payloads]:
        nonlocal held
        while wanted:
            if len(held):
                taken, held = slice_of(held, slice(wanted)), slice_of(held, slice(wanted, None))
                wanted -= len(taken)
                yield taken
            elif (following := next(runs, None)) is None:
                return
            else:
                held = following

    for part in range(parts - 1):
        yield take(count // parts + (part < count % parts))
    yield take(sys.maxsize)


def _counted(runs: Iterable[Payloads], file: WrittenFile) -> Iterator[Payloads]:
    for payloads in runs:
        file.count += len(payloads)
        file.nbytes += payload_bytes(payloads)
        yield payloads


def _with_progress(runs: Iterable[Payloads], total: int | None) -> Generator[Payloads, None, None]:
    with counting_bar("Writing", total) as advance:
        for payloads in runs:
            yield payloads
            advance(len(payloads))
