"""Shapes in TensorFlow source, and the names that `parse` defines for them."""

import re
from collections.abc import Sequence

from .._protos.parsed import StoredKind
from .._protos.tensor import tensor_header
from .._schema.feature_type import REST, Kind
from .._schema.tensor_spec import Shape
from .fields import Field
from .script import Script, chained, indented, literal
from .snippets import TENSORFLOW, list_text, mark_guess

Sizes = Sequence[int | Field]
"""A shape in which a Field stands for the size, or the sizes, that it holds."""
_STATES_TYPE = re.compile(r"tf\.(io\.decode_raw|reshape|ensure_shape|zeros|RaggedTensorSpec)\(")


def marked(lines: Sequence[str], field: Field) -> list[str]:
    """The lines, with a comment on each that states a guessed dtype or shape of the field."""
    return [
        mark_guess(line, field.feature_type)
        if field.is_guess and _STATES_TYPE.search(line)
        else line
        for line in lines
    ]


class ParseScope:
    """What `parse` defines before it decodes: the sizes that records hold, and item decoders."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.lines: list[str] = []
        self._sizes: dict[Field, str] = {}
        self._functions: dict[tuple[str, ...], str] = {}

    def shape(self, sizes: Sizes, lead: str = "") -> str:
        parts = [
            (self._size(size), _rank(size) == 1) if isinstance(size, Field) else (str(size), True)
            for size in sizes
        ]
        parts = [(lead, True), *parts] if lead else parts
        if all(is_one for _, is_one in parts):
            return list_text(text for text, _ in parts)
        lists = [f"[{text}]" if is_one else text for text, is_one in parts]
        return lists[0] if len(lists) == 1 else f"tf.concat({list_text(lists)}, 0)"

    def function(self, field: Field, calls: Sequence[str]) -> str:
        """The name of one that makes these calls on a bytes value."""
        feature_type = field.feature_type
        what = (
            (feature_type.format or "image")
            if feature_type.kind == Kind.IMAGE
            else feature_type.kind
        )
        return self.define(field, f"decode {what}", chained("return ", "data", calls, 2))

    def define(self, field: Field, words: str, body: Sequence[str]) -> str:
        """A function of `data`. It is inside `parse` only if it needs the record's sizes."""
        body = marked(body, field)
        if tuple(body) not in self._functions:
            name = self._functions[tuple(body)] = self.script.new_name(words)
            definition = [f"def {name}(data):", *indented(body)]
            if any(isinstance(size, str) for size in field.feature_type.shape or ()):
                gap = [] if self.lines[-1:] == [""] else [""]
                self.lines += [*gap, *definition, ""]
            else:
                self.script.add(definition)
        return self._functions[tuple(body)]

    def _size(self, field: Field) -> str:
        if field not in self._sizes:
            name = self._sizes[field] = self.script.new_name(field.key.name.removeprefix("image/"))
            start = f"example[{literal(field.key.name)}]"
            self.lines += chained(f"{name} = ", start, _size_calls(field))
        return self._sizes[field]


def _rank(field: Field) -> int | None:
    """How many sizes the feature holds."""
    if not field.is_bytes:
        return field.counts.fixed if field.counts.high > 1 else 1
    ranks = {len(stored) for stored in field.stored_shapes}
    return ranks.pop() if len(ranks) == 1 else None


def _size_calls(field: Field) -> list[str]:
    """From what the spec gives to int64: a scalar for one size, a vector for several."""
    to_int64 = TENSORFLOW.cast("{}", "int64")
    calls = [to_int64] if field.stored == StoredKind.FLOAT else []
    is_vector = not field.is_single or field.counts.low == 0
    if field.is_bytes:
        first, is_vector = b"".join(field.samples[:1]), True
        if header := tensor_header(first):
            calls = [TENSORFLOW.parse_tensor("{}", header.dtype), to_int64]
            calls.append(TENSORFLOW.reshape("{}", [-1]))
        elif not first.strip(b"0123456789()[], x"):
            calls = [r'tf.strings.split(tf.strings.regex_replace({}, r"\D", " "))']
            calls.append("tf.strings.to_number({}, tf.int64)")
        elif len(first) == 8 * (_rank(field) or len(field.stored_shapes[0])):
            calls = [TENSORFLOW.decode_raw("{}", "int64")]
        else:
            calls = [TENSORFLOW.decode_raw("{}", "int32"), to_int64]
    if _rank(field) == 1:
        return [*calls, "tf.reduce_sum({})"] if is_vector else calls
    is_known = field.count and not field.is_bytes
    return calls if is_known else [*calls, TENSORFLOW.ensure_shape("{}", [_rank(field)])]


def static_shape(sizes: Sizes) -> Shape | None:
    shape: list[int | None] = []
    for size in sizes:
        if not isinstance(size, Field):
            shape.append(None if size == REST else size)
        elif (rank := _rank(size)) is None:
            return None
        else:
            shape += [None] * rank
    return tuple(shape)
