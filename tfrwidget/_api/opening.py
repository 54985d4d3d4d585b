"""`tfrwidget.open`."""

from collections.abc import Iterable, Mapping
from typing import Any

from .._analysis.analysis import Analysis
from .._analysis.opening import open_like, open_listing
from .._base.errors import TFRecordError
from .._records.listing import list_source
from .._schema.read_as import TypeOverride, parse_choice
from .._schema.schema import Schema
from .._schema.vocabulary import VocabularyOption, make_vocabularies
from .._storage.places import Location
from .dataset import Dataset, analysis_of

DataSource = Location | Iterable[Location] | Dataset


def open(
    source: DataSource,
    *,
    compression: str | None = "auto",
    read_as: Mapping[str, str] | None = None,
    vocab: VocabularyOption | None = None,
    message: Any = None,
    storage_options: Mapping[str, Any] | None = None,
) -> Dataset:
    """Open TFRecord files. Only their first bytes are read until records are asked for.

    >>> ds = tfrwidget.open("data/train-*", read_as={"depth": "float32[height, width]"})

    Parameters
    ----------
    source
        A file, a folder, a pattern, `name@N`, a list of those, or a Dataset. Any of them may be
        a URL, such as `gs://bucket/train-*`.
    compression
        Recognised from the content. Name one, such as "gzip" or None, to refuse any other.
    read_as
        Feature name or pattern to a reading that overrides the guess, such as "text" or
        "uint8[height, width, -1]".
    vocab
        Feature name or pattern to the names of its ids: a list, a dict, a function, or a file
        (one name a line, a table of ids and names, JSON, or a label map), or a tokenizer (an
        object, a tokenizer.json or a SentencePiece model). A tokenizer or a file alone stands for
        every feature of text tokens.
    message
        A protobuf class, for records that are not Examples.
    storage_options
        Passed to fsspec for a URL, such as `{"anon": True}` for a public S3 bucket.

    Raises
    ------
    FileNotFoundError
        If nothing matches `source`.
    TFRecordError
        If it holds nothing like a TFRecord. Damage raises nothing, and gives a DataLossWarning.
    OSError
        If a request to remote storage fails. So may any later read, and it can be tried again.
    """
    if message is not None and not (isinstance(message, type) and hasattr(message, "FromString")):
        raise TypeError(f"`message` must be a protobuf class, not {message!r}.")
    if not isinstance(read_as, Mapping | None):
        raise TypeError(
            f"`read_as` must be a dict by feature name, not a {type(read_as).__name__}."
        )
    choices = {name: _choice(name, text) for name, text in (read_as or {}).items()}
    if isinstance(source, Dataset):
        listing = analysis_of(source).listing
    else:
        listing = list_source(source, compression, storage_options)
    paths = [shard.source.path for shard in listing.records.shards]
    vocabularies = {} if vocab is None else make_vocabularies(vocab, storage_options, paths)
    if not isinstance(source, Dataset):
        dataset = Dataset(open_listing(listing, choices, vocabularies, message))
        if listing.missing or listing.dangling:
            analysis_of(dataset).give_warnings()
        return dataset
    if not (choices or vocabularies or message):
        return source
    opened = analysis_of(source)
    old = opened.schema
    choices, vocabularies = old.choices | choices, old.vocabularies | vocabularies
    message = message or old.message_class
    schema = Schema(listing.records, old.sidecars, choices, vocabularies, message)
    return Dataset(Analysis(listing, schema, opened.records, opened.title))


def reopen(dataset: Dataset) -> Dataset:
    """The same source as it is now, with the same options. A subset becomes the whole."""
    return Dataset(open_like(analysis_of(dataset).listing.again(), analysis_of(dataset).schema))


def _choice(name: str, text: str) -> TypeOverride:
    try:
        return parse_choice(text)
    except TFRecordError as error:
        raise TFRecordError(f"read_as[{name!r}]: {error}") from None
