"""Requests about one record: its cards, and closer looks at their values."""

import time
from typing import Any

from .._analysis.curves import ScalarCurves
from .._base.errors import TFRecordError
from .._base.phrases import byte_size
from .._protocol.previews import MediaPage, Preview, PreviewOptions, TextPage, View
from .._protocol.record import Card, Curves, FeatureCard, RecordDetail, Text
from .._protos.messages import try_parse
from .._protos.parsed import Key, Parsed, PayloadType, object_array
from .._records.records import Address
from .._render import cards
from .._render.outline import level, message_nodes
from .._render.previews import PREVIEWS, lines, listing, raster, sound
from .._schema.feature_type import FeatureType, Kind
from .._schema.read_as import parse_choice
from .._schema.value import Value
from .._storage.source import file_name
from .dispatch import advance, handles
from .state import ViewState

WHOLE_RECORD = "r:"
"""The column of a record that is one message, and has no features."""
_CARDS_DRAWN = 6
_DRAWING_SECONDS = 0.1


@handles("record")
def record(state: ViewState, address: Address, views: list[tuple[str, View]]) -> RecordDetail:
    """The first cards come drawn. `views` are the previews that the user chose for columns."""
    stored, parsed = state.record(address)
    listed: list[Card]
    if parsed.type == PayloadType.PROTOBUF or _declared_message(state, address) is not None:
        listed, steps = [_describe(state, address, WHOLE_RECORD, None)], 0
    else:
        listed, steps = cards.layout(state.schema, parsed)
    deadline, chosen = time.perf_counter() + _DRAWING_SECONDS, dict(views)
    for place, described in enumerate(listed[:_CARDS_DRAWN]):
        if described["kind"] == "feature" and time.perf_counter() < deadline:
            column = described["column"]
            listed[place] = card(state, address, column, PreviewOptions(chosen.get(column)))
    if state.schema.sample.type == PayloadType.EVENT:
        tags = parsed.features.get("tag")
        tag = tags[0].decode(errors="replace") if tags is not None and len(tags) else ""
        listed.append({"kind": "curves", "tag": tag, **curves(state)})
    return {
        "address": address,
        "label": state.label(address),
        "facts": [
            file_name(stored.path),
            f"offset {stored.offset:,}",
            byte_size(len(stored.payload)),
        ],
        "isIntact": stored.intact,
        "steps": steps,
        "stepName": "item" if parsed.type == PayloadType.RANKING else "step",
        "cards": listed,
    }


@handles("card")
def card(
    state: ViewState,
    address: Address,
    column: str,
    options: PreviewOptions,
    trial: str | None = None,
) -> FeatureCard:
    """`trial` is a type that is being entered, and applies to this request only."""
    described = _describe(state, address, column, trial)
    views = described["views"]
    if not views or ("error" in described and options.view not in views):
        return described
    view = options.view if options.view and options.view in views else views[0]
    message = _declared_message(state, address) if column == WHOLE_RECORD else None
    preview: Preview
    try:
        if message is not None and view is View.TREE:
            preview = level(lambda: message_nodes(message), options.axes, options.page)
        else:
            preview = PREVIEWS[view](state.schema, value_of(state, address, column, trial), options)
    except TFRecordError as error:
        return {**described, "view": view, "error": str(error)}
    return {**described, "view": view, "preview": preview, "error": None}


@handles("probe")
def probe(
    state: ViewState,
    address: Address,
    column: str,
    options: PreviewOptions,
    at: list[int],
    trial: str | None = None,
) -> Text:
    """The exact value at a position of a line, or at a column and a row of a picture."""
    read = raster.probe if len(at) == 2 else lines.probe
    return {"text": read(value_of(state, address, column, trial), options, at)}


@handles("copy")
def copy(
    state: ViewState,
    address: Address,
    column: str,
    options: PreviewOptions,
    trial: str | None = None,
) -> TextPage:
    return listing.copied(value_of(state, address, column, trial), options)


@handles("media")
def media(
    state: ViewState,
    address: Address,
    column: str,
    options: PreviewOptions,
    trial: str | None = None,
) -> MediaPage:
    return sound.media(value_of(state, address, column, trial), options)


@handles("curves")
def curves(state: ViewState) -> Curves:
    job = state.kept("curves", None, lambda: ScalarCurves(state.records))
    advance(job)
    return {
        "curves": [lines.curve(tag, points) for tag, points in job.points.items()],
        "isDone": job.done,
        "covers": 0 if job.is_complete else job.count,
    }


def value_of(state: ViewState, address: Address, column: str, trial: str | None = None) -> Value:
    if column == WHOLE_RECORD:
        payload = state.record(address)[0].payload
        whole = Parsed(PayloadType.BYTES, {"record": object_array([payload])})
        return Value(Key("record"), FeatureType(Kind.PROTOBUF, format="protobuf"), whole)
    key = cards.key_of(column)
    value = state.value(address, key)
    if not trial:
        return value
    return Value(key, state.schema.chosen(key, parse_choice(trial)), value.record)


def _declared_message(state: ViewState, address: Address) -> Any:
    message_class = state.schema.message_class
    return message_class and try_parse(message_class, state.record(address)[0].payload)


def _describe(state: ViewState, address: Address, column: str, trial: str | None) -> FeatureCard:
    try:
        value = value_of(state, address, column, trial)
        return {**cards.describe_value(state.schema, value), "column": column}
    except TFRecordError as error:
        return cards.failed_card(state.schema, cards.key_of(column), error)
