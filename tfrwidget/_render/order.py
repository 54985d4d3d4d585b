"""The order in which columns are shown."""

import re
from collections.abc import Iterable
from typing import Any

from .._protos.parsed import Key, PayloadType
from .._schema.feature_type import Kind, Role
from .._schema.schema import Schema

_FIRST_ROWS = 6
_EVENT_ORDER = ("step", "tag", "value")
_ROLE_ORDER = (Role.PICTURE, Role.WAVEFORM, Role.MASK, Role.CLASS)


def in_display_order(schema: Schema, keys: Iterable[Key]) -> list[Key]:
    """Pictures, sound and classes first, and rare keys last; then by name, counting numbers.

    What the first rows lack comes after all that, so that the first screen is not blank.
    """
    named = {found.boxes.text for found in schema.annotations.values() if found.boxes}

    held, first_rows = schema.sample.holder_counts, schema.sample.records[:_FIRST_ROWS]

    def role_of(key: Key) -> str:
        if not schema.knows(key):
            return ""
        feature_type = schema.reading(key)
        if feature_type.kind == Kind.VIDEO:
            return Role.PICTURE
        return Role.CLASS if key in named else feature_type.role

    def rank(key: Key) -> tuple[bool, int, bool, bool, list[Any]]:
        is_event = schema.sample.type == PayloadType.EVENT
        order, what = (_EVENT_ORDER, key.name) if is_event else (_ROLE_ORDER, role_of(key))
        pieces = re.split(r"([0-9]{1,18})", key.name.lower())
        natural = [int(piece) if at % 2 else piece for at, piece in enumerate(pieces)]
        shown = sum(key in record for record in first_rows)
        is_rare = 2 * held.get(key, 0) < len(schema.sample.records) and shown < _FIRST_ROWS
        is_unseen = not is_event and not shown
        place = order.index(what) if what in order else len(order)
        return is_unseen, place, is_rare, key.is_list, natural

    return sorted(keys, key=rank)
