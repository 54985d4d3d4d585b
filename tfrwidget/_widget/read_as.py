"""Requests of the "read as" box, which overrides a feature's type."""

from dataclasses import replace

from .._base.errors import TFRecordError
from .._protocol.record import Alternative, Alternatives, Text
from .._protocol.view import Empty
from .._records.records import Address
from .._render.cards import key_of
from .._render.cells import value_cell
from .._schema.feature_type import Role
from .._schema.guessing.alternatives import alternatives
from .._schema.read_as import parse_choice
from .dispatch import handles
from .inspector import value_of
from .state import ViewState

_THUMBNAIL_SIDE = 96


@handles("alternatives")
def other_types(state: ViewState, address: Address, column: str) -> Alternatives:
    found: list[Alternative] = []
    for text in alternatives(value_of(state, address, column)):
        tried = value_of(state, address, column, text)
        tried.feature_type = replace(tried.feature_type, role=Role.PICTURE)
        try:
            found.append({"text": text, "cell": value_cell(None, tried, _THUMBNAIL_SIDE)})
        except TFRecordError:
            continue
    return {"alternatives": found}


@handles("choose")
def choose(state: ViewState, column: str, text: str) -> Empty:
    """Applies a type to the column, on both sides of a comparison. No text undoes the choice."""
    key = key_of(column)
    choice = parse_choice(text) if text.strip() else None
    schemas = [side.schema for side in state.sides if side.schema.knows(key)]
    for schema in schemas[:1]:
        schema.chosen(key, choice)  # Raises if the choice cannot apply.
    for schema in schemas:
        schema.choose(key.name, choice)
    return {}


@handles("chosen")
def chosen_argument(state: ViewState) -> Text:
    """The argument of `open` that makes the same choices."""
    choices = {name: choice.text for name, choice in state.schema.choices.items()}
    return {"text": f"read_as={choices!r}"}
