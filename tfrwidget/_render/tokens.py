"""Token ids as running text: the tokens of a stretch, and a cell of the table."""

from .._base.phrases import counted, when
from .._protocol.cells import TextCell
from .._protocol.tokens import Token
from .._schema.tokens.joining import is_special
from .._schema.tokens.rows import TokenRow, token_rows
from .._schema.tokens.text import text_pieces
from .._schema.value import Value
from .._schema.vocabulary import Vocabulary

_IN_A_CELL = 48
_MARGIN = 8
"""Tokens that are decoded on either side of a stretch, lest it cut a character in two."""
_BETWEEN_DOCUMENTS = " ¶ "


def describe_tokens(
    row: TokenRow, vocabulary: Vocabulary | None, document: range, shown: range
) -> list[Token]:
    """The tokens at the places `shown`, which lie within the document."""
    ids = row.ids[shown.start : shown.stop].tolist()
    tokens: list[Token] = [{"id": str(number)} for number in ids]
    for token, at in zip(tokens, shown, strict=True):
        if row.is_ignored[at]:
            token["isIgnored"] = True
    if not vocabulary:
        return tokens
    start, stop = (
        max(document.start, shown.start - _MARGIN),
        min(document.stop, shown.stop + _MARGIN),
    )
    pieces = text_pieces(vocabulary, row.ids[start:stop].tolist())[shown.start - start :]
    for token, number, piece in zip(tokens, ids, pieces, strict=False):
        token["text"] = piece
        if number < 0:
            continue
        if (name := vocabulary.name(number)) is None:
            token["mark"] = "unknown"
        elif is_special(name):
            token["mark"] = "special"
        elif name != piece.lstrip(" "):
            token["name"] = name
    return tokens


def joined(tokens: list[Token]) -> str:
    """Their text, or with no vocabulary their ids."""
    is_text = bool(tokens) and "text" in tokens[0]
    return when(not is_text, " ").join(token.get("text", token["id"]) for token in tokens)


def tokens_cell(value: Value) -> TextCell | None:
    """The start of the text. None for ids that have neither a vocabulary nor documents."""
    vocabulary = value.feature_type.names
    if not vocabulary and not value.feature_type.siblings.segments:
        return None
    rows = token_rows(value)
    documents = [(row, document) for row in rows[:_IN_A_CELL] for document in row.documents]
    runs: list[list[Token]] = []
    room, is_cut = _IN_A_CELL, False
    for row, document in documents:
        # A prompt of -100s has no text, and would fill the cell.
        start = document.start + int((row.ids[document.start : document.stop] >= 0).argmax())
        shown = range(start, document.stop)[:room]
        runs += [describe_tokens(row, vocabulary, document, shown)] if shown else []
        room -= len(shown)
        if is_cut := shown.stop < document.stop:
            break
    if not any(texts := list(map(joined, runs))):
        return None
    cell: TextCell = {
        "type": "text" if vocabulary else "numbers",
        "text": _BETWEEN_DOCUMENTS.join(texts) + when(is_cut, "…"),
        "count": len(rows) if len(rows) > 1 else len(rows[0].ids),
    }
    if vocabulary:
        cell["tokens"] = runs
    if rows[0].segments is not None and len(documents) > 1:
        cell["note"] = counted(len(documents), "doc")
    return cell
