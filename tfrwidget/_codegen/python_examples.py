"""Source text that turns a tfrwidget Record into a dict of arrays, and says how those batch.

It needs no framework. The PyTorch and Grain readers wrap it.
"""

import math
from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

from .._protos.parsed import Key
from .._schema.feature_type import LINED_UP, REST, Kind, Role
from .class_names import add_given_names, add_lookups
from .fields import Field, Fields
from .script import Script, bracketed, chained, indented, literal, returning
from .snippets import Framework, Snippets
from .sources import message_name


class Batching(StrEnum):
    """How a batch holds a feature. Each is the name of a list of features in the code."""

    STACKED = "STACKED"
    PADDED = "PADDED"
    LISTED = "LISTED"


class ExampleCode(NamedTuple):
    """The body of a function of `record`, and the lists of names that the script defines."""

    body: list[str]
    batchings: list[Batching]


_EXPLANATIONS = {
    Batching.STACKED: "The same shape in every record: one tensor a batch.",
    Batching.PADDED: "The first axis varies: one tensor a batch, padded with zeros.",
    Batching.LISTED: "Text, and values that are missing or differ in size: a list a batch.",
}
_SELF_DESCRIBING = (Kind.IMAGE, Kind.AUDIO, Kind.TENSOR, Kind.NPY)
_RECORDS_METHODS = """\
    def __init__(self, source):
        self.source = source
        self.length = len(source)  # Indexes the files once, before the workers start.

    def __len__(self):
        return self.length

    def __getitem__(self, index):
        record = self.source[index]"""
_DECODE = """\
    try:
        return record.decode(name)
    except KeyError:
        return None"""
_SKIP_BLANKS = """\
    stored = record.features.get(name)
    if name in SOMETIMES_BLANK and (stored is None or not any(stored)):
        return None"""
_FILL = """\
for name, default in DEFAULTS.items():
    is_missing = example[name] is None or not example[name].size
    example[name] = default if is_missing else example[name].astype(default.dtype)"""


def add_records_class(script: Script, fields: Fields, heading: str) -> list[Batching]:
    """Adds a class whose items are examples. `heading` is its name, with any base class."""
    body, batchings = add_example_code(script, fields)
    script.add([f"class {heading}:", *_RECORDS_METHODS.split("\n"), *indented(indented(body))])
    return batchings


def add_collate(
    script: Script, batchings: list[Batching], collations: Mapping[Batching, tuple[str, str]]
) -> str:
    """Adds the function that makes a batch of examples, if one is needed, and returns its name.

    A collation is the import that it needs, and an expression that makes a tensor of `batch[name]`.
    """
    if not batchings:
        return "list"
    body = ["batch = {name: [example[name] for example in examples] for name in examples[0]}"]
    for batching in filter(collations.__contains__, batchings):
        needed, tensor = collations[batching]
        script.imports.add(needed)
        body += [f"for name in {batching}:", f"    batch[name] = {tensor}"]
    script.add(["def collate(examples):", *indented(returning("batch", body))])
    return "collate"


def add_example_code(script: Script, fields: Fields) -> ExampleCode:
    """Adds the definitions that the body needs. Records with no features stay whole."""
    if not fields.usable:
        return ExampleCode([f"return {_payload(script, fields)}"], [])
    hidden = [key for key in fields.usable if key.is_list and Key(key.name) in fields.usable]
    usable = [field for key, field in fields.usable.items() if key not in hidden]
    batchings = _add_name_lists(script, usable, fields.drifting)
    add_given_names(script, fields)
    blanks = any(map(_has_blanks, usable))
    has_gaps = blanks or fields.drifting or any(field.is_absent for field in usable)
    decode = "decode(record, name)" if has_gaps else "record.decode(name)"
    body = [f"example = {{name: {decode} for name in {' + '.join(batchings)}}}"]
    body += _FILL.split("\n") if any(field.default for field in usable) else []
    for key in hidden:
        place = f"example[{literal(f'{key.name}[]')}]"
        body.append(f"{place} = record.feature_lists.get({literal(key.name)})")
    for lookup in add_lookups(script, fields):
        script.imports.add("import numpy as np")
        to_id = f"lambda name: {lookup.variable}.get(name, {lookup.unknown})"
        body.append(f"to_ids = np.vectorize({to_id}, otypes=[np.int64])")
        names = f"example[{literal(lookup.names.name)}]"
        body += chained(f"example[{literal(lookup.output)}] = ", names, ["to_ids({})"], 2)
    if has_gaps:
        skipping = _SKIP_BLANKS.split("\n") if blanks else []
        script.add(["def decode(record, name):", *skipping, *_DECODE.split("\n")])
    return ExampleCode(returning("example", body), batchings)


def _payload(script: Script, fields: Fields) -> str:
    if name := message_name(script, fields.schema):
        return f"{name}.FromString(record.raw)"
    if message := fields.schema.message_class:
        return f"record.raw  # Bytes, for {literal(message.__name__)}.FromString."
    return "record.raw  # Bytes: these records have no features to decode."


def _add_name_lists(script: Script, usable: list[Field], drifting: list[Key]) -> list[Batching]:
    names: dict[Batching, list[str]] = {batching: [] for batching in Batching}
    for field in usable:
        names[_batching(field)].append(literal(field.key.name))
    names[Batching.LISTED] += [literal(key.name) for key in drifting]
    batchings, lines = [batching for batching in Batching if names[batching]], []
    for batching in batchings:
        lines += [
            f"# {_EXPLANATIONS[batching]}",
            *bracketed(f"{batching} = [", names[batching], "]"),
        ]
    if blanks := [literal(field.key.name) for field in usable if _has_blanks(field)]:
        lines += bracketed("SOMETIMES_BLANK = [", blanks, "]")
    numpy = Snippets(Framework.NUMPY)
    if defaults := [
        f"{literal(field.key.name)}: {numpy.dtype(default.dtype)}({_argument(default.value)})"
        for field in usable
        if (default := field.default)
    ]:
        script.imports.add("import numpy as np")
        lines += [
            "# For missing numbers: values that none has. Anything else that is missing is None."
        ]
        lines += bracketed("DEFAULTS = {", defaults, "}")
    script.add(lines)
    return batchings


def _argument(number: float) -> str:
    """For a NumPy scalar type, which takes NaN and infinity as text."""
    return str(number) if math.isfinite(number) else literal(str(number))


def _has_blanks(field: Field) -> bool:
    """Whether some records have b"" in place of a picture, a sound or an array."""
    is_decoded = field.feature_type.kind in (*_SELF_DESCRIBING, Kind.RAW)
    return is_decoded and field.is_single and not field.key.is_list and not field.byte_lengths.low


def _batching(field: Field) -> Batching:
    feature_type = field.feature_type
    if field.default:
        return Batching.STACKED
    is_tensor = feature_type.kind in (Kind.TENSOR, Kind.NPY)
    is_numeric = field.declared.dtype.startswith(("int", "uint", "float", "complex", "bool"))
    is_text = feature_type.is_text or (is_tensor and not is_numeric)
    has_gaps = field.is_optional or _has_blanks(field)
    if is_text or has_gaps or feature_type.row_lengths or (shape := _shape(field)) is None:
        return Batching.LISTED
    if None not in shape:
        return Batching.STACKED
    # Without items to stack, `decode` cannot tell the other axes; and pictures are not padded.
    is_hollow = not field.steps.low or (
        not field.counts.low and (field.is_bytes or not feature_type.shape)
    )
    is_picture = feature_type.role == Role.PICTURE and field.is_single
    return Batching.LISTED if None in shape[1:] or is_picture or is_hollow else Batching.PADDED


def _shape(field: Field) -> list[int | None] | None:
    """Of what `decode` gives; None if that cannot be told."""
    feature_type = field.feature_type
    shape: list[int | Field | None] = [None] if field.key.is_list else []
    if not field.is_single or not field.count:
        shape += field.sizes(field.arrangement or (REST,), field.count)
    if field.is_bytes and feature_type.shape is not None:
        total = field.raw_count if feature_type.kind == Kind.RAW else None
        shape += field.sizes(feature_type.shape, total)
    elif feature_type.kind in _SELF_DESCRIBING:
        if field.declared.shape is None or not field.declared.dtype:
            return None
        shape += field.declared.shape
    elif feature_type.kind == Kind.BYTES:
        shape.append(field.raw_count)
    elif field.is_bytes:
        return None
    if LINED_UP in (feature_type.shape or ()) or any(isinstance(size, Field) for size in shape):
        return None
    return [size if isinstance(size, int) and size != REST else None for size in shape]
