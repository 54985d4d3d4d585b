"""Filter text to a Filter: parsed, checked against the schema, and told how to read features."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from .._base.phrases import did_you_mean, shape_text, when
from .._protos.parsed import Key, StoredKind
from .._schema.feature_type import Kind
from .._schema.schema import Schema
from .axes import fixed_step_shape, operand_along_axes, shape_after
from .decoding import holds_array
from .evaluation import Filter
from .expression import Expression, axis_indices, parse_filter
from .series import REDUCTIONS

_OF_NUMBERS = (*REDUCTIONS, "diff", "abs", "isnan")


def compile_filter(text: str, schema: Schema) -> Filter:
    """Raises FilterError for a mistake that shows without reading the records."""
    expression = parse_filter(text, {key.name for key in schema.keys()})  # noqa: SIM118
    _check_types(expression, schema)
    keys = [key for node in expression.features for key in _keys(node.id, schema)]
    feature_types = {key: replace(schema.reading(key), names=None) for key in keys}
    # Other vocabularies are left out, since one that is a function cannot be sent to a worker.
    feature_types |= {k: schema.reading(k) for k in keys if k.name in expression.read_as_text}
    decoded = frozenset(_keys_to_decode(expression, schema))
    return Filter(expression, feature_types, decoded, schema.message_class)


def _keys(name: str, schema: Schema) -> list[Key]:
    return [key for key in (Key(name), Key(name, True)) if schema.knows(key)]


def _keys_to_decode(expression: Expression, schema: Schema) -> Iterator[Key]:
    measured = set()
    for node in ast.walk(expression.tree):
        if operand := operand_along_axes(node):
            yield from _keys_of_open_shape(operand, schema)
        match node:
            case ast.Call(ast.Name("shape" | "text"), [ast.Name(name)]):
                yield from _keys(name, schema)
            case ast.Call(ast.Name("len"), [ast.Name(name) as feature]):
                measured.add(feature)
                if schema.knows(key := Key(name)) and not schema.reading(key).values_a_step:
                    yield key
            case ast.Call(ast.Name("nbytes" | "missing"), [ast.Name() as feature]):
                measured.add(feature)
    for feature in set(expression.features) - measured:
        yield from (key for key in _keys(feature.id, schema) if holds_array(schema.reading(key)))


def _keys_of_open_shape(term: ast.expr, schema: Schema) -> Iterator[Key]:
    """The lists of numbers in a term whose axes only their record can tell."""
    for name in (node.id for node in ast.walk(term) if isinstance(node, ast.Name)):
        for key in _keys(name, schema):
            feature_type = schema.reading(key)
            if feature_type.kind == Kind.NUMBERS and fixed_step_shape(key, feature_type) is None:
                yield key


def _check_indices(expression: Expression, name: str, index: ast.expr, schema: Schema) -> None:
    for key in _keys(name, schema)[:1]:
        shape = fixed_step_shape(key, schema.reading(key))
        if shape is None and key.is_list and schema.reading(key).is_flat:
            shape = (schema.column(key).longest,) if len(schema.column(key).lengths) == 1 else None
        if shape is not None and shape_after(shape, axis_indices(index) or ()) is None:
            hint = when(not shape, " `read_as` can give it another.")
            reason = f"This is outside the shape of {name!r}, {shape_text(['n', *shape])}.{hint}"
            raise expression.error(index, reason)


def _is_text(node: ast.expr, schema: Schema) -> bool | None:
    """None if only the records can tell."""
    match node:
        case ast.Constant(value):
            return isinstance(value, str | bytes)
        case ast.Call(ast.Name("text")):
            return True
        case ast.Subscript(value):
            return _is_text(value, schema)
        case ast.Name(name):
            columns = [schema.column(key) for key in _keys(name, schema)]
            if len(columns) != 1 or not columns[0].stored or columns[0].drifts:
                return None
            is_array = holds_array(schema.reading(columns[0].key))
            return columns[0].stored == StoredKind.BYTES and not is_array
    return False


def _check_types(expression: Expression, schema: Schema) -> None:
    """Refuse what can never match."""
    for node in ast.walk(expression.tree):
        numbers: list[ast.expr] = []
        match node:
            case ast.Compare(left, _, others):
                for first, second in zip([left, *others], others, strict=False):
                    for option in getattr(second, "elts", [second]):
                        is_reversed = isinstance(first, ast.Constant)
                        feature, other = (option, first) if is_reversed else (first, option)
                        _check_comparison(expression, feature, other, schema)
            case ast.BinOp(left, _, right):
                numbers = [left, right]
            case ast.Call(ast.Name(function), arguments) if function in _OF_NUMBERS:
                numbers = arguments
            case ast.Subscript(value, ast.Tuple() | ast.Slice() as index):
                numbers = [value] if isinstance(index, ast.Tuple) else []
                if isinstance(value, ast.Name):
                    _check_indices(expression, value.id, index, schema)
            case ast.Call(ast.Name("text"), [ast.Name(name) as feature]):
                if _is_text(feature, schema):
                    raise expression.error(
                        node, "This is no list of ids. Search it without text()."
                    )
                if not all(schema.reading(key).names for key in _keys(name, schema)):
                    raise expression.error(
                        feature, "text() needs a tokenizer. Pass one as `vocab`."
                    )
            case ast.Call(ast.Name("contains"), arguments):
                for argument in (a for a in arguments if _is_text(a, schema) is False):
                    raise expression.error(argument, "This is a number, and text is needed here.")
        for operand in (number for number in numbers if _is_text(number, schema)):
            raise expression.error(operand, "This is text or a file, and a number is needed here.")


def _check_comparison(
    expression: Expression, feature: ast.expr, other: ast.expr, schema: Schema
) -> None:
    """Refuse text against a number. A class name in place of its id is replaced by the id."""
    is_text = _is_text(feature, schema)
    if {is_text, _is_text(other, schema)} != {True, False}:
        return
    keys = _keys(feature.id, schema) if isinstance(feature, ast.Name) else []
    names = schema.reading(keys[0]).names if keys and not is_text else None
    if not names or not isinstance(other, ast.Constant):
        raise expression.error(other, "This compares text with a number.")
    ids = {name: number for number, name in names.known.items()}
    if (name := str(other.value)) not in ids:
        raise expression.error(other, f"No id is named {name!r}.{did_you_mean(name, ids)}")
    other.value = ids[name]
