"""The records that a filter matches, as an accumulator."""

import ast
from array import array
from typing import Self

import numpy as np

from .._base.arrays import Array
from .._protos.batch import BYTES, Batch
from .._protos.parsed import Key
from .._schema.schema import Schema
from .compilation import compile_filter
from .expression import FilterError


class Matches:
    """The addresses of a filter's matches. Raises FilterError if the text is not a filter."""

    def __init__(self, text: str, schema: Schema) -> None:
        self.query = compile_filter(text, schema)
        self.known_names = {key.name for key in schema.keys()}  # noqa: SIM118
        self._found = array("q")
        self.has_met_list = False
        """Whether `in` met a list of texts where the schema has seen only single ones."""
        self._single_texts = [
            key
            for key in _searched_by_in(self.query.expression.tree)
            if schema.knows(key) and schema.column(key).longest <= 1
        ]

    @property
    def names(self) -> frozenset[str]:
        return self.query.names

    def __len__(self) -> int:
        return len(self._found)

    def addresses(self, start: int = 0, stop: int | None = None) -> Array:
        """Packed addresses, ascending."""
        return np.frombuffer(self._found, np.int64)[start:stop].copy()

    def position(self, packed: int) -> int:
        return int(np.searchsorted(np.frombuffer(self._found, np.int64), packed))

    def test(self, batch: Batch) -> Array:
        """Whether each record matches. The matches are not kept."""
        self.known_names.update(key.name for key in batch.columns)
        for key in self._single_texts:
            if (lists := batch.columns.get(key)) is not None:
                self.has_met_list |= bool((lists.counts[lists.kinds == BYTES] > 1).any())
        return self.query.matches(batch)

    def add(self, batch: Batch) -> None:
        self._extend(batch.addresses[self.test(batch)])

    def merge(self, other: Self) -> None:
        self.known_names |= other.known_names
        self.has_met_list |= other.has_met_list
        self._extend(other.addresses())

    def unknown_name(self) -> FilterError | None:
        """A name that no record has had so far. Only a finished scan is sure of that."""
        known = self.known_names
        return self.query.expression.unknown_name(known) if known else None

    def _extend(self, rows: Array) -> None:
        if len(rows) and len(self) and rows[0] < self._found[-1]:
            start = self.position(rows[0])
            rows = np.sort(np.concatenate([self.addresses(start), rows]))
            del self._found[start:]
        self._found.frombytes(rows.tobytes())


def _searched_by_in(tree: ast.expr) -> set[Key]:
    return {
        Key(right.id)
        for node in ast.walk(tree)
        if isinstance(node, ast.Compare)
        for test, right in zip(node.ops, node.comparators, strict=True)
        if isinstance(test, ast.In | ast.NotIn) and isinstance(right, ast.Name)
    }
