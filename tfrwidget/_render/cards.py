"""The inspector's cards for one record: which, in what order, and how each can be seen."""

import math
from enum import IntEnum, auto
from typing import NamedTuple

import numpy as np

from .._base.errors import TFRecordError
from .._base.phrases import when
from .._protocol.previews import View
from .._protocol.record import Card, FeatureCard, TableCard, ValueEntry
from .._protos.parsed import Key, Parsed, PayloadType
from .._schema.conventions.labels import is_label
from .._schema.conventions.objects import corner_position
from .._schema.describe import value_type
from .._schema.feature_type import Format, Kind, Role
from .._schema.read_as import choice_text
from .._schema.regions import is_per_object
from .._schema.schema import Schema
from .._schema.value import Value
from .cameras import cameras_first, frames_of_videos, is_camera
from .cells import FEW_NUMBERS, FEW_SERIES, cell, is_small
from .planes import has_plane_items, is_point_cloud
from .text import number, scalar

_SHORT_LIST = 4
_LARGE_ARRAY = 64
_SHORT_TEXT = 160
_MOST_STEPS_FOLDED = 1000
_MOST_TABLE_ROWS = 300
_VIEWS_BY_KIND = {
    Kind.TEXT: [View.TEXT],
    Kind.JSON: [View.TREE, View.TEXT],
    Kind.VIDEO: [View.VIDEO],
    Kind.AUDIO: [View.AUDIO],
    Kind.EXAMPLE: [View.TREE],
    Kind.PROTOBUF: [View.TREE],
    Kind.PICKLE: [View.TREE],
}
_VIEW_BY_ROLE: dict[object, View] = {
    Role.WAVEFORM: View.AUDIO,
    Role.TOKENS: View.TOKENS,
    Role.CLASS: View.TOKENS,
    Role.POINTS: View.POINTS,
}


class _Interest(IntEnum):
    """What a card shows, in the order in which cards come. Most are named after their View."""

    PICTURE = auto()
    VIDEO = auto()
    POINTS = auto()
    AUDIO = auto()
    TABLE = auto()
    TOKENS = auto()
    SERIES = auto()
    LARGE_ARRAY = auto()
    TEXT = auto()
    TREE = auto()
    VALUES = auto()
    MASK = auto()
    IMAGE = auto()
    LINES = auto()
    NUMBERS = auto()
    HEX = auto()


def column_id(key: Key) -> str:
    return ("l:" if key.is_list else "f:") + key.name


def key_of(column: str) -> Key:
    return Key(column[2:], column.startswith("l:"))


def views_of(value: Value) -> list[View]:
    """The previews that suit the value, the best first. Raises if it does not fit its reading."""
    feature_type = value.feature_type
    raw = [View.HEX] if value.is_bytes else []
    if feature_type.kind in _VIEWS_BY_KIND:
        return _VIEWS_BY_KIND[feature_type.kind] + raw
    if feature_type.kind == Kind.IMAGE or has_plane_items(value):
        is_cloud = feature_type.kind != Kind.IMAGE and not value.has_many_items
        if not is_cloud:
            return [View.IMAGE, View.NUMBERS, *raw]
    if feature_type.kind == Kind.BYTES and len(value.items) < _SHORT_LIST:
        return [View.HEX, View.LINES, View.TEXT]
    shape, decoded = value.shape, value.decoded
    dtype = decoded.dtype.kind if isinstance(decoded, np.ndarray) else "f"
    if dtype not in "biufc":
        return [View.TEXT, *raw]
    if not shape or 0 in shape:
        return [View.NUMBERS, *raw]
    is_run = len(shape) == 1 or math.prod(shape[1:]) == 1
    is_few = len(shape) == 2 and 0 < shape[1] <= FEW_SERIES
    possible = {
        View.LINES: is_run or is_few,
        View.IMAGE: len(shape) > 1,
        View.POINTS: (bool(feature_type.partner) and feature_type.format != Format.SPARSE)
        or shape[1:] in ((2,), (3,)),
        View.TOKENS: (dtype in "iu" and len(shape) <= 2) or feature_type.role == Role.TOKENS,
        View.AUDIO: feature_type.role == Role.WAVEFORM or (is_run and shape[0] >= 2000),
        View.NUMBERS: True,
    }
    first = _VIEW_BY_ROLE.get(feature_type.role)
    if is_small(value):
        first = View.NUMBERS
    elif is_point_cloud(value):
        first = View.POINTS
    elif (
        not first
        and not is_run
        and not (is_few and (feature_type.timed or shape[0] > 2 * shape[1]))
    ):
        first = View.IMAGE
    views = [view for view, is_possible in possible.items() if is_possible]
    return sorted(views, key=lambda view: view != first) + raw


def failed_card(schema: Schema, key: Key, error: TFRecordError) -> FeatureCard:
    """It keeps the "read as" box, so that a type that does not fit can be taken back."""
    choice = schema.choice_for(key.name)
    return {
        "kind": "feature",
        "column": column_id(key),
        "name": key.name,
        "type": "",
        "views": [],
        "error": str(error),
        "readAs": choice.text if choice else "",
        "canReadAs": True,
        "isChosen": choice is not None,
    }


def describe_value(schema: Schema, value: Value) -> FeatureCard:
    """The card of a value, with no preview yet."""
    feature_type, is_chosen = value.feature_type, schema.choice_for(value.key.name) is not None
    card: FeatureCard = {
        "kind": "feature",
        "column": column_id(value.key),
        "name": value.key.name,
        "type": "",
        "views": [View.HEX] if value.is_bytes else [],
        "readAs": choice_text(feature_type),
        "canReadAs": feature_type.kind in (Kind.RAW, Kind.BYTES)
        or feature_type.is_guess
        or is_chosen,
        "isChosen": is_chosen,
        "isGuess": feature_type.is_guess,
        "reason": feature_type.reason,
        "description": feature_type.description,
    }
    try:
        card["type"] = when(feature_type.is_guess, "~") + value_type(value)
        return {
            **card,
            "views": views_of(value),
            "steps": value.step_count,
            "isCamera": is_camera(value),
        }
    except TFRecordError as error:
        return {**card, "error": str(error), "canReadAs": True}


class _Placed(NamedTuple):
    interest: _Interest
    size: int
    card: Card


def layout(schema: Schema, record: Parsed) -> tuple[list[Card], int]:
    """The cards in order of interest, and the record's number of steps."""
    placed: list[_Placed] = []
    folded: list[ValueEntry] = []
    tabled: list[Value] = []
    steps = 0
    for key in record.keys():  # noqa: SIM118
        value = None
        try:
            value = schema.value(key, record)
            steps = max(steps, length := value.step_count)
            if is_tabled := _is_table_column(schema, value):
                tabled.append(value)
                if record.type != PayloadType.RANKING or value.is_bytes or value.shape[1:] == ():
                    continue
            if entry := _folded(schema, value, length):
                folded += [] if is_tabled else [entry]
                continue
        except TFRecordError as error:
            card = describe_value(schema, value) if value else failed_card(schema, key, error)
            placed.append(_Placed(_Interest.PICTURE, 0, card))
            continue
        card = describe_value(schema, value)
        is_array = "error" not in card and View.NUMBERS in card["views"]
        size = abs(math.prod(value.shape)) if is_array else 0
        placed.append(_Placed(_interest(value, card, size), size, card))
    if tabled:
        placed.append(
            _Placed(_Interest.TABLE, 0, _table(tabled, record.type == PayloadType.RANKING))
        )
    if folded:
        placed.append(_Placed(_Interest.VALUES, len(folded), {"kind": "values", "entries": folded}))
    return cameras_first(_in_order(placed)), steps or frames_of_videos(schema, record)


def _in_order(placed: list[_Placed]) -> list[Card]:
    """One card of each sort leads, so that the first screen shows the record's variety."""
    by_size = (_Interest.POINTS, _Interest.LARGE_ARRAY)
    placed.sort(key=lambda p: (p.interest, -p.size if p.interest in by_size else 0))
    if len(placed) <= 3:
        return [p.card for p in sorted(placed, key=lambda p: p.interest == _Interest.VALUES)]
    leads = {p.interest: p for p in reversed(placed) if _leads(p)}
    if leads.keys() & {_Interest.POINTS, _Interest.TOKENS}:  # Other arrays only describe these.
        leads.pop(_Interest.LARGE_ARRAY, None)
    # With nothing to look at before them, the large arrays are what the record is about.
    main = _Interest.LARGE_ARRAY if placed[0].interest == _Interest.LARGE_ARRAY else None
    placed.sort(key=lambda p: p.interest != main and leads.get(p.interest) is not p)
    return [p.card for p in placed]


def _leads(placed: _Placed) -> bool:
    if placed.interest == _Interest.VALUES:
        return placed.size > 2
    return placed.interest < _Interest.MASK


def _interest(value: Value, card: FeatureCard, size: int) -> _Interest:
    view = card["views"][0] if card["views"] and "error" not in card else View.IMAGE
    role = value.feature_type.role
    if view is View.IMAGE and role in (Role.PICTURE, Role.MASK):
        return _Interest.PICTURE if role == Role.PICTURE else _Interest.MASK
    is_drawn = view in (View.LINES, View.IMAGE) and "error" not in card
    if view is View.POINTS and role != Role.POINTS:
        return _Interest.LARGE_ARRAY
    if is_drawn and value.feature_type.timed and len(value.shape) > 1:
        return _Interest.SERIES
    return _Interest.LARGE_ARRAY if is_drawn and size >= _LARGE_ARRAY else _Interest[view.name]


def _texts(value: Value, limit: int) -> list[str]:
    """The first rows of the value, each on one line."""
    decoded, names = value.decoded, value.feature_type.names

    def text(row: object) -> str:
        if isinstance(row, np.ndarray | list):
            items = row.ravel() if isinstance(row, np.ndarray) else row
            return scalar((" " if value.is_bytes else ", ").join(map(text, items[:24])), 200)
        name = names.name(int(row)) if names and isinstance(row, np.integer) else None
        return "" if row is None else f"{scalar(name)} ({number(row)})" if name else scalar(row)

    is_rows = isinstance(decoded, list) or np.ndim(decoded) > 0  # type: ignore[arg-type]
    return (
        [text(row) for row in decoded[:limit]]
        if is_rows and decoded is not None
        else [text(decoded)]
    )


def _folded(schema: Schema, value: Value, steps: int) -> ValueEntry | None:
    """The value's line in the compact list, unless it needs a card."""
    feature_type, size = (
        value.feature_type,
        sum(len(values) for values in value.steps if values is not None),
    )
    if value.is_bytes and schema.choice_for(value.key.name):
        return None  # Its card has the button that takes the choice back.
    entry: ValueEntry = {"column": column_id(value.key), "name": value.key.name}
    is_short_text = feature_type.kind == Kind.TEXT and all(
        len(item) <= _SHORT_TEXT for item in value.items[:1000]
    )
    if (
        size
        and 1 < steps <= _MOST_STEPS_FOLDED
        and (is_short_text or (not value.is_bytes and size == steps))
    ):
        texts = _texts(value, steps)
        if is_short_text or len(set(texts)) <= 2 or feature_type.names:
            return {**entry, "steps": texts}
    is_plain = is_short_text or not value.is_bytes or value.items == [b""]
    most = _SHORT_LIST if value.is_bytes or steps > 1 or feature_type.role else FEW_NUMBERS
    if (is_plain and size <= most) or not size or feature_type.role == Role.ONE_HOT:
        return {**entry, "cell": cell(schema, value.key, value.record, 0)}
    if feature_type.kind in (Kind.TENSOR, Kind.NPY, Kind.RAW) and not value.shape:
        return {**entry, "cell": cell(schema, value.key, value.record, 0)}
    return None


def _is_table_column(schema: Schema, value: Value) -> bool:
    """Lists with a value for each object of a picture, or for each item of a ranking."""
    if value.feature_type.kind not in (Kind.NUMBERS, Kind.TEXT):
        return False
    if value.record.type == PayloadType.RANKING:
        return value.key.is_list
    return is_per_object(schema, value)


def _table(values: list[Value], is_ranking: bool) -> TableCard:
    def order(value: Value) -> tuple[int, int]:
        corner = corner_position(value.key.name)
        is_name = value.is_bytes or is_label(value.key, value.feature_type)
        is_score = value.key.name.lower() in ("relevance", "utility")
        return not (is_name or is_score), 9 if corner is None else corner

    values = sorted(values, key=order)
    columns = [_texts(value, _MOST_TABLE_ROWS) for value in values]
    names = [value.key.name for value in values]
    short = [name.rpartition("/")[2] for name in names]
    return {
        "kind": "table",
        "name": "items" if is_ranking else "objects",
        "timed": is_ranking,
        "count": max((value.shape or (0,))[0] for value in values),
        "columns": [
            {
                "column": column_id(value.key),
                "name": name,
                "label": label,
                "texts": texts,
                "isNumeric": not (value.is_bytes or value.feature_type.names),
            }
            for value, name, label, texts in zip(
                values,
                names,
                short if len(set(short)) == len(short) else names,
                columns,
                strict=True,
            )
        ],
    }
