"""Which records of a batch a filter matches.

A term's value is a list of Series, one for each kind that the column has in this batch, so a
column whose kind drifts is compared kind by kind. An absent value is in none of them.
"""

import ast
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial, reduce
from itertools import product
from typing import Any

import numpy as np

from .._base.arrays import Array
from .._protos.batch import BYTES, FLOAT, INT, KINDLESS, Batch
from .._protos.parsed import Key
from .._schema.conventions.objects import is_object_name
from .._schema.feature_type import FeatureType
from . import axes
from . import series as ops
from .decoding import DecodedFeatures, TooManyNumbersError
from .expression import Expression, axis_indices, index_of
from .series import Series

Term = list[Series]
_UNARY: dict[object, Any] = {"abs": np.abs, ast.USub: np.negative, ast.UAdd: np.positive}


@dataclass(frozen=True)
class Filter:
    """A filter that is ready to test batches. `compile_filter` makes one."""

    expression: Expression
    feature_types: Mapping[Key, FeatureType]
    """Of the features that it names, as far as the schema knows them."""
    decoded: frozenset[Key]
    """The features that it decodes, which needs whole records."""
    message_class: object = None

    @property
    def names(self) -> frozenset[str]:
        return frozenset(node.id for node in self.expression.features)

    def matches(self, batch: Batch) -> Array:
        """Evaluates fewer records at a time where their decoded numbers would be too many."""
        types = {key: self.feature_types[key] for key in self.decoded}
        mentions = Counter(node.id for node in self.expression.features)
        found, start, span = np.zeros(len(batch), bool), 0, len(batch)
        while start < len(batch):
            rows = range(start, min(start + span, len(batch)))
            decoded = DecodedFeatures(batch, rows, types, mentions, self.message_class)
            try:
                with np.errstate(all="ignore"):
                    truth = _Evaluation(self, batch, decoded).truth(self.expression.tree)
            except TooManyNumbersError as error:
                span = max(1, min(error.row - start, len(rows) // 2))
                continue
            found[start : rows.stop], start = truth[start : rows.stop], rows.stop
        return found


class _Evaluation:
    """One filter on one batch."""

    def __init__(self, query: Filter, batch: Batch, decoded: DecodedFeatures) -> None:
        self._query = query
        self._batch = batch
        self._records = len(batch)
        self._decoded = decoded

    def truth(self, node: ast.expr) -> Array:
        """For each record. A list is true if any of its values is."""
        match node:
            case ast.BoolOp(op, values):
                join = np.logical_and if isinstance(op, ast.And) else np.logical_or
                return np.asarray(reduce(join, map(self.truth, values)))
            case ast.UnaryOp(ast.Not(), operand):
                return ~self.truth(operand)
            case ast.Compare(left, [ast.NotIn()], [right]) if not hasattr(right, "elts"):
                found = self._any(self._test(left, ast.In(), right))
                return ~found & self._present(left) & self._present(right)
        return self._any(self._flags(node))

    def _any(self, flags: Term) -> Array:
        found = np.zeros(self._records, bool)
        for part in flags:
            if part.rows is None:
                found |= bool(part.values)
            else:
                found[part.rows[part.values]] = True
        return found

    def _present(self, node: ast.expr) -> Array:
        """Whether every feature in the term has a kind."""
        present = np.ones(self._records, bool)
        inside = set(map(id, ast.walk(node)))
        for name in (name for name in self._query.expression.features if id(name) in inside):
            present &= ~self._missing(name.id)
        return present

    def _flags(self, node: ast.expr) -> Term:
        """The truth of each value."""
        return [
            part
            if isinstance(part.values, np.ndarray) and part.values.dtype == bool
            else ops.compare(ast.NotEq, part, Series(b"" if part.is_text else 0), self._records)
            for part in self._term(node)
        ]

    def _term(self, node: ast.expr) -> Term:
        match node:
            case ast.Constant(value):
                return [Series(value.encode(errors="replace") if isinstance(value, str) else value)]
            case ast.Name(name):
                return self._feature(name)
            case ast.BinOp(left, op, right):
                return self._arithmetic(type(op), self._term(left), self._term(right))
            case ast.UnaryOp(ast.Not(), operand):
                return [part.inverted() for part in self._flags(operand)]
            case ast.UnaryOp(op, operand):
                return [ops.apply(_UNARY[type(op)], part) for part in self._numbers(operand)]
            case ast.BoolOp(op, values):
                return self._joined(isinstance(op, ast.And), list(map(self._flags, values)))
            case ast.Compare(left, tests, others):
                pairs = zip([left, *others], tests, others, strict=False)
                return self._joined(True, [self._test(*pair) for pair in pairs])
            case ast.Subscript(value, ast.Tuple() | ast.Slice() as index):
                indices = axis_indices(index) or ()
                return self._along_axes(value, partial(axes.indexed, indices=indices))
            case ast.Call(ast.Name("diff"), [value]):
                return self._along_axes(value, partial(axes.differences, records=self._records))
            case ast.Subscript(ast.Call(ast.Name("shape"), [ast.Name(name)]), index):
                return self._decoded.sizes(name, index_of(index))
            case ast.Subscript(value, index):
                return [ops.element(part, index_of(index) or 0) for part in self._term(value)]
            case ast.Call(ast.Name("contains"), [whole, part]):
                texts = [series for series in self._term(part) if series.is_text]
                search = partial(ops.is_substring, records=self._records)
                return self._pairs(texts, self._term(whole), search)
            case ast.Call(ast.Name(function), [argument]):
                return self._call(function, argument)
        raise AssertionError(ast.dump(node))

    def _along_axes(
        self, node: ast.expr, apply: Callable[[Series, axes.Shape], Series | None]
    ) -> Term:
        shapes = axes.step_shapes(node, self._step_shapes) or {(): np.ones(self._records, bool)}
        results = (
            apply(whole, shape)
            for part, (shape, where) in product(self._term(node), shapes.items())
            if (whole := axes.in_steps(part, shape, where))
        )
        return list(filter(None, results))

    def _step_shapes(self, name: str) -> axes.StepShapes:
        for key in (Key(name), Key(name, True)):
            known = self._query.feature_types.get(key) if key in self._batch.columns else None
            if known and (shape := axes.fixed_step_shape(key, known)) is not None:
                return {shape: np.ones(self._records, bool)}
        return self._decoded.step_shapes(name)

    def _numbers(self, node: ast.expr) -> Term:
        return [part for part in self._term(node) if not part.is_text]

    def _pairs(self, left: Term, right: Term, apply: Callable[[Series, Series], Series]) -> Term:
        return [apply(a, b) for a, b in product(left, right) if a.is_text == b.is_text]

    def _arithmetic(self, operation: type, left: Term, right: Term) -> Term:
        left = [part for part in left if not part.is_text]
        return self._pairs(left, right, lambda a, b: ops.calculate(operation, a, b, self._records))

    def _joined(self, is_and: bool, operands: list[Term]) -> Term:
        """Value by value, as inside any() and all()."""

        def join(left: Series, right: Series) -> Series:
            first, second, rows = ops.aligned(left, right, self._records)
            return Series(first & second if is_and else first | second, rows)

        return reduce(lambda left, right: self._pairs(left, right, join), operands)

    def _test(self, left: ast.expr, test: ast.cmpop, right: ast.expr) -> Term:
        values, records = self._term(left), self._records
        if not isinstance(test, ast.In | ast.NotIn):
            return self._pairs(
                values, self._term(right), lambda a, b: ops.compare(type(test), a, b, records)
            )
        if isinstance(right, ast.List | ast.Tuple | ast.Set):
            options = [part for option in right.elts for part in self._term(option)]
            found = [self._is_among(part, options) for part in values]
        else:
            pairs = [
                (a, b) for a, b in product(values, self._term(right)) if a.is_text == b.is_text
            ]
            found = [flags for a, b in pairs for flags in self._is_within(a, b, right)]
        return found if isinstance(test, ast.In) else [part.inverted() for part in found]

    def _is_within(self, part: Series, whole: Series, node: ast.expr) -> Term:
        """A list is searched for a value, and a single text for a substring."""
        if not part.is_text or (isinstance(node, ast.Name) and self._is_list(node.id)):
            return [ops.is_member(part, whole, self._records)]
        if whole.rows is None:
            return [ops.is_substring(part, whole, self._records)]
        is_alone = np.bincount(whole.rows)[whole.rows] == 1
        if is_alone.all():
            return [ops.is_substring(part, whole, self._records)]
        return [
            ops.is_substring(part, whole.where(is_alone), self._records),
            ops.is_member(part, whole.where(~is_alone), self._records),
        ]

    def _is_list(self, name: str) -> bool:
        """Whether the feature is a list even in a record where it has one value."""
        if Key(name) not in self._batch.columns or is_object_name(name):
            return True
        feature_type = self._query.feature_types.get(Key(name))
        return bool(feature_type and (feature_type.lead or feature_type.timed))

    def _is_among(self, part: Series, options: Term) -> Series:
        never = Series(False if part.rows is None else np.zeros(len(part.rows), bool), part.rows)
        equal = self._pairs([part], options, lambda a, b: ops.compare(ast.Eq, a, b, self._records))
        return self._joined(False, [[flags] for flags in [never, *equal]])[0]

    def _feature(self, name: str) -> Term:
        if not (lists := self._batch.find(name)):
            return []
        if self._decoded.holds_array(name):
            return self._decoded.numbers(name)
        return [
            Series(values.to_arrow() if kind == BYTES else values, lists.value_rows(kind))
            for kind in (INT, FLOAT, BYTES)
            if len(values := lists.values(kind))
        ]

    def _missing(self, name: str) -> Array:
        missing = np.ones(self._records, bool)
        if lists := self._batch.find(name):
            missing[lists.rows] = lists.kinds == KINDLESS if lists.steps is None else False
        return missing

    def _call(self, function: str, argument: ast.expr) -> Term:
        everyone = np.arange(self._records)
        match function, argument:
            case "shape", ast.Name(name):
                return self._decoded.sizes(name, None)
            case "text", ast.Name(name):
                return self._decoded.texts(name)
            case "missing", ast.Name(name):
                return [Series(self._missing(name), everyone)]
            case "len", ast.Name(name):
                return self._length(name)
            case "nbytes", ast.Name(name):
                return [Series(self._byte_sizes(name), everyone).where(~self._missing(name))]
            case "any", _:
                return [Series(self._any(self._flags(argument)), everyone)]
            case "all", _:
                failures = [part.inverted() for part in self._flags(argument)]
                return [Series(~self._any(failures) & self._present(argument), everyone)]
            case "abs", _:
                return [ops.apply(_UNARY[function], part) for part in self._numbers(argument)]
            case "isnan", _:
                return [Series(p.values != p.values, p.rows) for p in self._numbers(argument)]
        return [ops.reduce(function, part) for part in self._numbers(argument)]

    def _length(self, name: str) -> Term:
        """Steps or values. An episode that ends within a step has a fraction of one."""
        if not (lists := self._batch.find(name)):
            return []
        if lists.steps is not None:
            return [Series(lists.steps, lists.rows)]
        feature_type = self._query.feature_types.get(Key(name))
        if not (width := feature_type.values_a_step if feature_type else 1):
            return self._decoded.sizes(name, 0)
        lengths = lists.counts / width if (lists.counts % width).any() else lists.counts // width
        return [Series(lengths, lists.rows).where(lists.kinds != KINDLESS)]

    def _byte_sizes(self, name: str) -> Array:
        sizes = np.zeros(self._records, np.int64)
        if lists := self._batch.find(name):
            sizes[lists.rows] = lists.per_record(lists.counts * np.array([0, 0, 4, 8])[lists.kinds])
            np.add.at(sizes, lists.value_rows(BYTES), lists.strings.lengths)
        return sizes
