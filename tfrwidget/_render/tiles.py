"""The tiles of the gallery: a picture with its masks, above a caption."""

from .._base.errors import TFRecordError
from .._protocol.cells import Cell
from .._protos.parsed import Key, Parsed
from .._schema.conventions.labels import is_label_name
from .._schema.feature_type import Kind, Role
from .._schema.sample import words
from .._schema.schema import Schema
from .cells import cell, text_of
from .pictures import thumbnail

_NAMING_WORDS = ("instruction", "caption")
_CAPTION_WORDS = (*_NAMING_WORDS, "text", "name", "filename")
_UNFIT = 99


def tile_cell(schema: Schema, key: Key, caption: Key | None, record: Parsed, side: int) -> Cell:
    tile: Cell = {"type": "absent"}
    if key in record:
        try:
            value = schema.value(key, record)
            has_pixels = value.items or not value.is_bytes
            tile = thumbnail(value, side, schema, masks=True) if has_pixels else {"type": "empty"}
        except TFRecordError as error:
            tile = {"type": "error", "text": str(error)}
    tile["caption"] = _caption(schema, caption, record) if caption else ""
    return tile


def _caption(schema: Schema, key: Key, record: Parsed) -> str:
    """A number says nothing alone, so it follows the last word of its feature's name."""
    shown = cell(schema, key, record, 0)
    if shown["type"] in ("number", "numbers"):
        return " ".join([*words(key.name)[-1:], text_of(shown)])
    return text_of(shown)


def caption_key(schema: Schema) -> Key | None:
    """A class, else the short text or number whose name sounds most like a caption."""

    def rank(key: Key) -> int:
        feature_type, said = schema.reading(key), words(key.name)
        is_text = feature_type.kind == Kind.TEXT
        is_class = feature_type.role in (Role.CLASS, Role.ONE_HOT)
        if not (is_text or is_class or feature_type.shape == ()):
            return _UNFIT
        if feature_type.names or feature_type.role == Role.ONE_HOT:
            return -2
        place = next((at for at, word in enumerate(_CAPTION_WORDS, 1) if word in said), _UNFIT)
        place = 0 if is_label_name(key.name) else place
        return -1 if place <= len(_NAMING_WORDS) and is_text else place

    best = min(schema.keys(), key=rank, default=None)
    return best if best and rank(best) < _UNFIT else None
