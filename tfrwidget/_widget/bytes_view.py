"""Requests for the bytes of a record, or of a place of damage."""

from typing import Any

from .._protocol.record import BytePage, Place
from .._protos.anatomy import UnfinishedError
from .._protos.messages import message_class
from .._protos.parsed import EXAMPLE_TYPES, PayloadType
from .._protos.payload import parse_payload
from .._records.excerpt import Excerpt
from .._records.records import Address
from .._render.anatomy import BytePages
from .dispatch import SLICE_SECONDS, Pending, handles
from .state import ViewState


@handles("bytes")
def byte_page(
    state: ViewState, page: int, address: Address | None = None, place: Place | None = None
) -> BytePage:
    """A page of the bytes of a record, or else of those around a place of damage."""
    shards, payload, kind = state.records.shards, None, ""
    if place:
        shard, offset = shards[place["part"]], place["offset"]
    elif address is None:
        raise IndexError("No record is selected.")
    else:
        stored, parsed = state.record(address)
        shard = next(shard for shard in shards if shard.source.path == stored.path)
        payload, offset, kind = stored.payload, stored.offset, parsed.type
    key = shard, offset, bool(place)
    pages = state.kept("bytes", key, lambda: _pages(state, shard.excerpt(offset, payload), kind))
    excerpt = pages.excerpt
    try:
        drawn = pages.page(page, SLICE_SECONDS)
    except UnfinishedError as unfinished:
        raise Pending("Reading fields", unfinished.position / excerpt.payload_size) from None
    return {**drawn, "file": shard.name, "isUnpacked": excerpt.is_unpacked}


def _pages(state: ViewState, excerpt: Excerpt, kind: str) -> BytePages:
    declared = state.schema.message_class
    if excerpt.payload is None:
        return BytePages(excerpt, "", None, False)
    if not excerpt.is_intact:
        # A damaged payload may parse as anything, so it is read as its neighbours are.
        # With none, it is tried as an Example if it starts like one.
        kind = state.schema.sample.type or (
            PayloadType.EXAMPLE if excerpt.payload[:1] == b"\n" else ""
        )
    kind = kind or parse_payload(excerpt.payload, declared).type
    descriptor: Any = None
    if declared and kind == declared.DESCRIPTOR.name:
        descriptor = declared.DESCRIPTOR
    elif kind in (*EXAMPLE_TYPES, PayloadType.RANKING, PayloadType.EVENT):
        descriptor = message_class(kind).DESCRIPTOR
    return BytePages(excerpt, kind, descriptor, kind not in (PayloadType.TEXT, PayloadType.BYTES))
