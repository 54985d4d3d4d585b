"""Token ids as running text: each document apart, and targets under their inputs."""

from collections.abc import Iterator
from dataclasses import replace

from ..._base.errors import TFRecordError
from ..._protocol.previews import PreviewOptions, TokensPreview
from ..._protocol.tokens import PaddingRun, Token, TokenRun
from ..._protos.parsed import Key
from ..._schema.feature_type import Role
from ..._schema.schema import Schema
from ..._schema.tokens.rows import TokenRow, beside, token_rows
from ..._schema.value import Value
from ..._schema.vocabulary import Vocabulary
from ..tokens import describe_tokens

_PAGE = 1024


def preview(schema: Schema, value: Value, options: PreviewOptions) -> TokensPreview:
    """A page holds tokens only: a run of padding takes no room."""
    if not (rows := token_rows(value)):
        raise TFRecordError("there are no tokens")
    index = options.position(len(rows))
    row, names, siblings = rows[index], value.feature_type.names, value.feature_type.siblings
    inputs, input_names = _inputs(schema, value, len(row.ids))
    if inputs:
        is_ignored = row.is_ignored | row.is_padding
        row = replace(inputs, ids=row.ids, is_ignored=is_ignored)
        names, input_names = names or input_names, input_names or names
    positions = beside(value, siblings.positions, len(row.ids))
    documents = row.documents
    length = sum(map(len, documents))
    pages = max(1, -(-length // _PAGE))
    page = min(options.page, pages - 1)
    runs: list[TokenRun | PaddingRun] = []
    first = page * _PAGE
    end = 0
    for number, document in enumerate(documents, 1):
        if shown := document[max(0, first) : max(0, first + _PAGE)]:
            if shown.start == document.start:
                runs += _padding(row, names, range(end, document.start))
            run: TokenRun = {
                "number": 0 if row.segments is None else number,
                "start": shown.start,
                "length": len(document),
                "tokens": describe_tokens(row, names, document, shown),
            }
            if names and value.feature_type.role == Role.CLASS:
                _name_classes(run["tokens"], names)
            if positions is not None:
                for token, at in zip(run["tokens"], shown, strict=True):
                    token["position"] = str(positions[at])
            if inputs:
                run["inputs"] = describe_tokens(inputs, input_names, document, shown)
            runs.append(run)
        first, end = first - len(document), document.stop
    if page == pages - 1:
        runs += _padding(row, names, range(end, len(row.ids)))
    is_sliced = len(rows) > 1
    return {
        "runs": runs,
        "pages": pages,
        "length": length,
        "padded": len(row.ids) - length,
        "ignored": sum(int(row.is_ignored[each.start : each.stop].sum()) for each in documents),
        "documents": 0 if row.segments is None else len(documents),
        "inputs": siblings.inputs if inputs else "",
        "axes": [len(rows)] if is_sliced else [],
        "index": [index] if is_sliced else [],
    }


def _inputs(schema: Schema, value: Value, length: int) -> tuple[TokenRow | None, Vocabulary | None]:
    """The ids from which these targets are predicted, if the record has one for each."""
    name = value.feature_type.siblings.inputs
    inputs = beside(value, name, length)
    if inputs is None or inputs.dtype.kind != "i":
        return None, None
    given = schema.value(Key(name), value.record)
    rows = token_rows(given)
    return (rows[0], given.feature_type.names) if len(rows) == 1 else (None, None)


def _name_classes(tokens: list[Token], names: Vocabulary) -> None:
    """Class names make no running text, so each stands apart."""
    for token in tokens:
        if (name := names.name(int(token["id"]))) is not None:
            token.update({"text": f" {name}", "mark": "special"})


def _padding(row: TokenRow, names: Vocabulary | None, places: range) -> Iterator[PaddingRun]:
    if places:
        ids = row.ids[places.start : places.stop]
        filler = (names and names.name(int(ids[0]))) or str(ids[0])
        is_alike = (ids == ids[0]).all()
        yield {"start": places.start, "padding": len(ids), "filler": filler if is_alike else ""}
