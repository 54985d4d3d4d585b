"""A Spec from TensorFlow's feature objects, from a description, or from pasted source text."""

import numbers
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..._base.errors import TFRecordError
from .code_specs import specs_in
from .feature_calls import ARGUMENTS, FeatureCall, build_spec
from .parse_spec import Spec
from .parsers import described
from .source_text import PASTED_CHARACTERS, cleaned, parse_code, straightened

_SPEC_MARK = re.compile(
    r"(?:FixedLen|FixedLenSequence|VarLen|Ragged|Sparse)Feature\b"
    r"|['\"] ?: ?['\"](?:byte|float|int)['\"]|description ?= ?(?:[\[{]|dict\()"
    r"|(?<!data\.)TFRecordDataset\(|tfrecord_loader\("
)
_ERROR_LINE = re.compile(
    r"Traceback \(most recent call|^\s{0,40}File \".{0,300}\", line \d|\[\[(?:\{\{)?[Nn]ode"
    r"|^(?!\s{0,80}(?:except|raise|#))[^\n#\"']{0,200}(?:Error|Exception)"
    r"(?: \(see above for traceback\))?:[ \t]*\S",
    re.MULTILINE,
)


def looks_like_spec(text: str) -> bool:
    """Whether this is parsing code. An error is not, even if its traceback quotes some."""
    try:
        text = cleaned(text[:PASTED_CHARACTERS], "text")
    except TFRecordError:
        return False
    return bool(_SPEC_MARK.search(straightened(text))) and not _ERROR_LINE.search(text)


def read_spec(spec: Any) -> Spec:
    """From source text, a dict of features or of type names, or a (context, sequence) pair."""
    if isinstance(spec, Spec):
        return spec
    if isinstance(spec, str):
        return _from_text(spec)
    is_pair = isinstance(spec, tuple | list) and len(spec) == 2 and not _is_keys(spec)
    parts = [{} if part is None else part for part in spec] if is_pair else [spec]
    if not all(isinstance(part, Mapping) or _is_keys(part) for part in parts):
        raise TypeError(
            "A spec is a dict of tf.io.*Feature objects, a description such as {'label': 'int'}, "
            f"a (context, sequence) pair of such dicts, or source text; not {type(spec).__name__}."
        )
    if not any(parts):
        raise TFRecordError("The spec is empty, which TensorFlow refuses.")
    entries = list(map(_entries, parts))
    return build_spec(entries[0], entries[1] if is_pair else None)


def _is_keys(part: Any) -> bool:
    """A description may be a list of keys alone."""
    return isinstance(part, list) and all(isinstance(key, str) for key in part)


def _entries(part: Any) -> Any:
    if _is_keys(part):
        return described(part)
    if all(isinstance(item, str | None) for item in part.values()):
        return described(dict(part))
    return {name: _as_call(name, item) for name, item in part.items()}


def _as_call(name: Any, item: Any) -> FeatureCall:
    """By duck typing: the class's name, else the class whose fields it has."""
    fitting = [form for form, fields in ARGUMENTS.items() if all(hasattr(item, f) for f in fields)]
    named = [cls.__name__ for cls in type(item).__mro__ if cls.__name__ in ARGUMENTS]
    if not (named or fitting) or hasattr(item, "__array__"):
        raise TypeError(
            f"The spec's entry {name!r} is a {type(item).__name__}, not a feature such as "
            "tf.io.FixedLenFeature."
        )
    form = named[0] if named else max(fitting, key=lambda form: len(ARGUMENTS[form]))
    given = {field: getattr(item, field) for field in ARGUMENTS[form] if hasattr(item, field)}
    for field, value in given.items():
        if field == "dtype":
            given[field] = getattr(value, "name", getattr(value, "__name__", value))
        elif field in ("shape", "size", "length"):
            given[field] = _sizes(value)
        elif field == "partitions":
            given[field] = [_as_call(name, partition) for partition in value or ()]
        elif field == "default_value" and hasattr(value, "numpy"):
            given[field] = np.asarray(value.numpy())
    return FeatureCall(form, given)


def _sizes(shape: Any) -> Any:
    if hasattr(shape, "as_list"):
        return None if shape.rank is None else shape.as_list()
    if isinstance(shape, list | tuple):
        return [_sizes(getattr(size, "value", size)) for size in shape]
    if hasattr(shape, "__array__"):
        return np.asarray(shape).tolist()
    return int(shape) if isinstance(shape, numbers.Integral) else shape


def _from_text(text: str) -> Spec:
    if not _SPEC_MARK.search(straightened(cleaned(text, "spec"))):
        raise TFRecordError(
            "The text holds no parse spec, such as {'label': tf.io.FixedLenFeature([], tf.int64)}, "
            "and no description, such as {'label': 'int'}. For a schema, use `check(schema=)`."
        )
    try:
        tree = parse_code(text)
    except TFRecordError:
        if looks_like_spec(text):
            raise
        raise TFRecordError("The text is an error, not a spec. Give it to explain().") from None
    return specs_in(tree)
