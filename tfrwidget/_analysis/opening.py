"""From listed files and the user's options to an Analysis."""

from typing import Any

from .._records.declared import declare_lengths
from .._records.listing import Listing
from .._schema.read_as import TypeOverride
from .._schema.schema import Schema
from .._schema.sidecars import Sidecars
from .._schema.vocabulary import Vocabulary
from .analysis import Analysis


def open_like(listing: Listing, old: Schema) -> Analysis:
    """These files, with the `read_as`, `vocab` and `message` of another dataset."""
    return open_listing(listing, dict(old.choices), old.vocabularies, old.message_class)


def open_listing(
    listing: Listing,
    choices: dict[str, TypeOverride],
    vocabularies: dict[str, Vocabulary],
    message: Any,
) -> Analysis:
    records = listing.records
    sidecars = Sidecars(listing.sidecars, [shard.source.path for shard in records.shards])
    declare_lengths(records, sidecars.splits)
    schema = Schema(records, sidecars, choices, vocabularies, message)
    return Analysis(listing, schema, records, listing.title)
