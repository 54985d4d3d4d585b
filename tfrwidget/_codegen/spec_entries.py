"""The entry of a TensorFlow parse spec that reads a feature as it is stored."""

import math
from enum import StrEnum

from .._protos.batch import BYTES, FLOAT, KINDLESS
from .._protos.parsed import Key
from .._schema.feature_type import Kind
from .._schema.schema import Schema
from .._stats.statistics import FeatureStatistics, Statistics
from .defaults import number_text, unused_float, unused_int, unused_text
from .snippets import list_text, mark_guess

DTYPE_NAMES = ("", "string", "float32", "int64")
"""TensorFlow's name for each kind of list."""
DESCRIPTION_TYPES = ("", "byte", "float", "int")
"""The `tfrecord` package's name for each."""


class FeatureClass(StrEnum):
    """A class of `tf.io`, by its name without the final "Feature"."""

    FIXED_LEN = "FixedLen"
    FIXED_LEN_SEQUENCE = "FixedLenSequence"
    VAR_LEN = "VarLen"
    RAGGED = "Ragged"

    def call(self, *arguments: str, module: str = "tf.io.") -> str:
        """Empty arguments are left out."""
        return f"{module}{self}Feature({', '.join(filter(None, arguments))})"


def spec_entry(
    key: Key,
    statistics: Statistics,
    schema: Schema,
    *,
    form: FeatureClass = FeatureClass.FIXED_LEN,
    shape: tuple[int, ...] | None = None,
    in_sequence: bool = False,
    module: str = "tf.io.",
) -> str:
    """An entry that parses every record. Empty if there is none.

    `form` and `shape` are the user's, and are kept if they fit. `in_sequence` is whether the
    stricter parser of SequenceExamples reads it, and `module` how the user spells `tf.io.`.
    """
    feature = statistics.features[key]
    if len(kinds := [kind for kind in feature.kinds.forms if kind != KINDLESS]) != 1:
        return ""
    lengths, dtype = feature.lengths.numbers, f"tf.{DTYPE_NAMES[kinds[0]]}"
    has_kindless = feature.kinds.count(KINDLESS) > 0
    has_gaps = feature.present < statistics.records or has_kindless
    default = _default(feature, kinds[0]) if has_gaps and not key.is_list else ""
    is_even = lengths.min == lengths.max > 0 and not (has_kindless and (in_sequence or key.is_list))
    if form in (FeatureClass.VAR_LEN, FeatureClass.RAGGED) or not is_even or default is None:
        any_length = form if form is FeatureClass.RAGGED else FeatureClass.VAR_LEN
        return f"{key.name!r}: {any_length.call(dtype, module=module)},"
    count = int(lengths.max)
    is_kept = shape is not None and math.prod(shape) == count
    sizes = shape if shape is not None and is_kept else _known_shape(key, count, schema)
    if key.is_list:
        form, option = FeatureClass.FIXED_LEN_SEQUENCE, "allow_missing=True"
    else:
        form = FeatureClass.FIXED_LEN
        option = f"default_value=[{default}] * {count}" if sizes else f"default_value={default}"
    call = form.call(list_text(sizes), dtype, option if has_gaps else "", module=module)
    line = f"{key.name!r}: {call},"
    return mark_guess(line, schema.reading(key)) if len(sizes) > 1 and not is_kept else line


def description_entry(key: Key, statistics: Statistics) -> str:
    """The entry of a `tfrecord` package's description that reads every record, if there is one."""
    feature = statistics.features[key]
    if feature.present < statistics.records or feature.kinds.count(KINDLESS):
        return ""
    names = [DESCRIPTION_TYPES[kind] for kind in feature.kinds.forms]
    return f"{key.name!r}: {names[0] if len(names) == 1 else None!r},"


def _default(feature: FeatureStatistics, kind: int) -> str | None:
    if kind == BYTES:
        return repr(unused_text(feature))
    number = unused_float(feature.numbers) if kind == FLOAT else unused_int(feature.numbers)
    return None if number is None else number_text(number)


def _known_shape(key: Key, count: int, schema: Schema) -> tuple[int, ...]:
    if schema.knows(key) and (feature_type := schema.reading(key)).kind == Kind.NUMBERS:
        sizes = [size for size in feature_type.shape or () if isinstance(size, int) and size > 0]
        if len(sizes) == len(feature_type.shape or ()) and math.prod(sizes) == count:
            return tuple(sizes)
    return () if count == 1 else (count,)
