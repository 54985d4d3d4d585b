"""The inspector's previews. Each has a file here, and one in js/src/previews."""

from collections.abc import Callable

from ..._protocol.previews import Preview, PreviewOptions, View
from ..._schema.schema import Schema
from ..._schema.value import Value
from . import lines, listing, points, raster, sound, tokens, words

PREVIEWS: dict[View, Callable[[Schema, Value, PreviewOptions], Preview]] = {
    View.IMAGE: raster.preview,
    View.LINES: lines.preview,
    View.AUDIO: sound.preview,
    View.VIDEO: sound.video_preview,
    View.POINTS: points.preview,
    View.TOKENS: tokens.preview,
    View.TEXT: words.text_preview,
    View.TREE: words.tree_preview,
    View.NUMBERS: listing.numbers_preview,
    View.HEX: listing.hex_preview,
}
