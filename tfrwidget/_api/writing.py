"""`tfrwidget.write`."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from functools import partial
from typing import Any

from .._analysis.opening import open_like
from .._output.declarations import OutdatedDeclarations
from .._output.payloads import damaged_record, encoded, encoded_table, is_table
from .._output.writer import DatasetWriter, folder_and_name
from .._records.listing import list_source
from .._schema.schema import Schema
from .._storage.places import Location
from .dataset import Dataset, analysis_of
from .opening import open
from .record import Record, parsed_of, replaced_in, schema_of


def write(
    path: Location,
    records: Iterable[Mapping[str, Any] | Record | bytes] | Any,
    *,
    compression: str | None = "auto",
    overwrite: bool = False,
    storage_options: Mapping[str, Any] | None = None,
) -> Dataset:
    """Write records to a file or to shards, which appear whole or not at all, and open them.

    >>> ds = tfrwidget.write("pets.tfrecord", [{"name": "Rex", "age": 3, "photo": image}])
    >>> tfrwidget.write("gs://bucket/old/train.tfrecord.gz@16", ds[ds.where("age > 10")])

    Parameters
    ----------
    path
        A file or a URL; `name@N` gives N even shards. Missing folders are made.
    records
        Dicts of numbers, bools, str, bytes, lists, arrays, PIL images, dicts and `Steps`; a pandas
        DataFrame or an Arrow table; or a Dataset, Records or payloads, which are copied as they
        are. An array with two or more axes, or of float64, uint64 or complex numbers, is stored as
        a serialized tensor. Other floats are stored as float32. The label map and TFDS metadata of
        a Dataset or of Records go with them.
    compression
        "gzip", "zlib" or None. By default a name that ends in .gz or .zlib decides. A name with
        .array_record in it gives an ArrayRecord, which takes "zstd", "brotli", "snappy" or None.
    overwrite
        Whether to replace records that are there under this name.
    storage_options
        Passed to fsspec for a URL.

    Raises
    ------
    TFRecordError
        For a value that cannot be stored or that float32 would change by a cent or more, a feature
        whose type changes, or a Record that is not intact. The message says which.
    FileExistsError
        If `path` exists and `overwrite` is false, or if the folder has other metadata.
    """
    _check_type(records)
    folder, name = folder_and_name(path)
    sources: list[Schema] = []
    with DatasetWriter(folder, overwrite=overwrite, storage_options=storage_options) as writer:
        if isinstance(records, Dataset):
            analysis = analysis_of(records)
            sources.append(analysis.schema)
            writer.metadata.add(analysis.schema.sidecars)
            writer.metadata.check()
            writer.copy(name, analysis.records, compression)
            analysis.give_warnings()
        else:
            plain = _without_records(records, sources, writer)
            runs = encoded_table(records) if is_table(records) else encoded(plain)
            writer.write(
                name, runs, len(records) if isinstance(records, Sized) else None, compression
            )
    if not sources:
        return open(writer.locations, storage_options=storage_options)
    return Dataset(open_like(list_source(writer.locations, "auto", storage_options), sources[0]))


def _check_type(records: object) -> None:
    if isinstance(records, Mapping):
        raise TypeError(
            "`records` is one dict. Pass [record] for one record, or pandas.DataFrame(columns) "
            "for a dict of columns."
        )
    if isinstance(records, str | bytes) or not (isinstance(records, Iterable) or is_table(records)):
        raise TypeError(
            f"`records` must be a list of dicts, a table or a Dataset, not a "
            f"{type(records).__name__}."
        )


def _without_records(
    items: Iterable[Any], sources: list[Schema], writer: DatasetWriter
) -> Iterator[Any]:
    """The items with each Record as its payload. The schemas of those are added to `sources`."""
    outdated = OutdatedDeclarations()
    for item in items:
        if not isinstance(item, Record):
            yield item
            continue
        if not item.intact:
            raise damaged_record(item.index, item.file, item.offset)
        if (schema := schema_of(item)) not in sources[-8:]:
            sources.append(schema)
            writer.metadata.add(schema.sidecars)
        outdated.look_at(schema, partial(parsed_of, item), replaced_in(item))
        yield item.raw
    writer.metadata.undeclare(outdated.names, outdated.sides)
