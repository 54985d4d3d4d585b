"""One record's token ids, with their padding, documents and ignored labels."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import TFRecordError
from ..conventions.padding import marked_padding
from ..value import Value
from .packing import document_borders
from .text import text_of_ids


@dataclass(frozen=True)
class TokenRow:
    """One list of ids."""

    ids: Array
    is_padding: Array
    is_ignored: Array
    """Whether the loss leaves each token out."""
    segments: Array | None
    """Where the row is packed."""

    @property
    def documents(self) -> list[range]:
        """The places of each document's tokens. What lies outside them is padding."""
        real = np.flatnonzero(~self.is_padding)
        if not len(real):
            return []
        bounds = [real[0], real[-1] + 1]
        if self.segments is not None:
            ends, starts = document_borders(self.segments, np.zeros(len(self.ids)))
            bounds[1:1] = np.stack([ends + 1, starts], axis=1).ravel()
        return [range(start, stop) for start, stop in list(pairwise(bounds))[::2]]


def token_rows(value: Value) -> list[TokenRow]:
    """One for a list of ids, and one for each position on the first axis of more."""
    decoded, feature_type = value.decoded, value.feature_type
    parts = decoded if isinstance(decoded, list) else [decoded]
    arrays = [np.asarray(np.empty(0, int) if part is None else part) for part in parts]
    if any(array.size and array.dtype.kind not in "iu" for array in arrays):
        raise TFRecordError("tokens must be whole numbers")
    if isinstance(decoded, list):
        return [_row(array.ravel(), None) for array in arrays]
    array = arrays[0]
    padding = marked_padding(array, value.sibling(feature_type.valid), feature_type.pad)
    if array.ndim > 1 and array.size != len(array):
        marks = [None] * len(array) if padding is None else [row.ravel() for row in padding]
        return [_row(ids.ravel(), row) for ids, row in zip(array, marks, strict=True)]
    siblings = feature_type.siblings
    segments = beside(value, feature_type.valid, array.size) if siblings.segments else None
    weights = [beside(value, name, array.size) for name in siblings.weights]
    row = _row(array.ravel(), None if padding is None else padding.ravel(), segments)
    for flags in (flags for flags in weights if flags is not None):
        row.is_ignored[flags == 0] = True
    return [row]


def beside(value: Value, name: str, length: int) -> Array | None:
    """A sibling's numbers, if there is one for each of `length` tokens."""
    numbers = value.sibling(name)
    return numbers if numbers is not None and len(numbers) == length else None


def _row(ids: Array, padding: Array | None, segments: Array | None = None) -> TokenRow:
    return TokenRow(
        ids, np.zeros(len(ids), bool) if padding is None else padding, ids < 0, segments
    )


def running_text(value: Value) -> str:
    """Without padding, and with an empty line between documents, or between rows of ids."""
    if isinstance(value.decoded, str):
        return value.decoded
    if not (vocabulary := value.feature_type.names):
        raise TFRecordError("it has no vocabulary. Pass a tokenizer as `vocab`.")
    return "\n\n".join(
        text_of_ids(vocabulary, row.ids[document.start : document.stop].tolist())
        for row in token_rows(value)
        for document in row.documents
    )
