"""A tf.data pipeline that defines `feature_spec`, `parse`, `dataset` and `batches`."""

from collections.abc import Sequence

from .._protos.parsed import EXAMPLE_TYPES, Key, PayloadType, column_name
from .._protos.tensor import tensor_header
from .._schema.schema import Schema
from .class_names import Lookup, add_given_names, add_lookups
from .fields import Fields
from .script import Script, bracketed, chained, comment, indented, literal, returning
from .snippets import TENSORFLOW
from .sources import Source
from .tf_columns import ParsedColumn
from .tf_input import records_lines
from .tf_shapes import ParseScope, marked

_RANKING_PARSE = [
    "# A ranking list has the wire format of these two messages, which TensorFlow knows.",
    '_, [items] = tf.io.decode_proto(record, "tensorflow.BytesList", ["value"], [tf.string])',
    "_, [context] = tf.io.decode_proto(",
    '    record, "tensorflow.SequenceExample", ["feature_lists"], [tf.string]',
    ")",
]


def tensorflow_script(fields: Fields, source: Source) -> Script:
    script = Script()
    script.imports.add("import tensorflow as tf")
    if fields.usable:
        batching = _add_parsing(script, fields)
    else:
        script.add(["feature_spec = {}"])
        script.add(["def parse(record):", *_unparsed(fields.schema)])
        is_tensor = fields.schema.sample.type == PayloadType.TENSOR
        batching = [f"batches = dataset.{'padded_batch' if is_tensor else 'batch'}(32)"]
    lines = records_lines(script, source, fields)
    lines.append("dataset = records.map(parse, num_parallel_calls=tf.data.AUTOTUNE)")
    script.add([*lines, *batching[:-1], f"{batching[-1]}.prefetch(tf.data.AUTOTUNE)"])
    return script


def _unparsed(schema: Schema) -> list[str]:
    """The body of `parse` for records that have no features."""
    if schema.sample.type != PayloadType.TENSOR:
        return [*comment(_why_raw(schema), "    "), "    return record"]
    dtype, shape = tensor_header(schema.column(Key("payload")).arrays[0]) or ("string", ())
    parsed = TENSORFLOW.parse_tensor("record", dtype)
    return [f"    return {TENSORFLOW.ensure_shape(parsed, [None] * len(shape))}"]


def _why_raw(schema: Schema) -> str:
    if schema.sample.type == PayloadType.EVENT:
        return "TensorBoard events: tf.compat.v1.Event.FromString(record.numpy()) parses one."
    if schema.sample.type in (PayloadType.NONE, *EXAMPLE_TYPES):
        return "These records have no feature that can be parsed."
    return "These are not Examples. For a protobuf message, see tf.io.decode_proto."


def _add_parsing(script: Script, fields: Fields) -> list[str]:
    """Returns the lines that batch."""
    is_ranking = fields.schema.sample.type == PayloadType.RANKING
    scope = ParseScope(script)
    columns = {k: ParsedColumn(f, scope, is_per_item=is_ranking) for k, f in fields.usable.items()}
    parsing = _add_spec(script, columns, fields, is_ranking)
    add_given_names(script, fields)
    decoding = _decoding(columns)
    decoding += [line for key in columns for line in _cut_into_rows(key, columns)]
    for lookup in add_lookups(script, fields):
        decoding += _look_up(script, lookup, columns)
    body = returning("example", [*parsing, *scope.lines, *decoding])
    script.add(["def parse(record):", *indented(body)])
    return _batching(list(columns.values()))


def _add_spec(
    script: Script, columns: dict[Key, ParsedColumn], fields: Fields, is_ranking: bool
) -> list[str]:
    """Returns the lines that parse a record into `example`."""

    def spec(variable: str, is_list: bool) -> list[str]:
        lines = [column.spec_entry for key, column in columns.items() if key.is_list == is_list]
        for key, reason in fields.left_out.items():
            if key.is_list == is_list:
                lines.append(f"# {literal(key.name)} is left out: {reason}.")
        return [f"{variable} = {{", *indented(lines), "}"] if lines else [f"{variable} = {{}}"]

    if not is_ranking and not any(key.is_list for key in columns):
        script.begin(spec("feature_spec", False))
        return ["example = tf.io.parse_single_example(record, feature_spec)"]
    second = "item_spec" if is_ranking else "sequence_spec"
    pair = f"feature_spec = context_spec, {second}"
    script.begin([*spec("context_spec", False), *spec(second, True), pair])
    lines = ["context, sequences = tf.io.parse_single_sequence_example(record, *feature_spec)"]
    if is_ranking:
        has = {key.is_list for key in columns}
        parses = {
            False: "tf.io.parse_single_example(tf.strings.reduce_join(context), context_spec)",
            True: "tf.io.parse_example(items, item_spec)",
        }
        context, items = (parse if which in has else "{}" for which, parse in parses.items())
        lines = [*_RANKING_PARSE, f"context = {context}", f"sequences = {items}"]
    for key in columns:
        if (name := column_name(key, columns)) != key.name:
            lines.append(f"sequences[{literal(name)}] = sequences.pop({literal(key.name)})")
    return [*lines, "example = context | sequences"]


def _decoding(columns: dict[Key, ParsedColumn]) -> list[str]:
    """Columns that are decoded alike share a loop."""
    alike: dict[tuple[tuple[str, ...], str, bool], list[Key]] = {}
    for key, column in columns.items():
        if column.calls or column.notes:
            treatment = tuple(column.calls), "; ".join(column.notes), column.field.is_guess
            alike.setdefault(treatment, []).append(key)
    lines = []
    for (calls, note, _), keys in alike.items():
        names, field = [literal(column_name(key, columns)) for key in keys], columns[keys[0]].field
        if not calls:
            lines += [f"# {name} is {note}." for name in names]
            continue
        lines += comment(f"{note[0].upper()}{note[1:]}.") if note else []
        if len(names) == 1:
            lines += marked(
                chained(f"example[{names[0]}] = ", f"example[{names[0]}]", calls), field
            )
        else:
            lines += bracketed("for name in [", names, "]:", 1)
            lines += indented(marked(chained("example[name] = ", "example[name]", calls, 2), field))
    return lines


def _cut_into_rows(key: Key, columns: dict[Key, ParsedColumn]) -> list[str]:
    cuts = columns[key].field.feature_type.row_lengths
    if not cuts or not all(Key(name) in columns for name in cuts):
        return []
    columns[key].is_ragged = True
    place, call = f"example[{literal(key.name)}]", "tf.RaggedTensor.from_nested_row_lengths"
    return [
        *bracketed("row_lengths = [", [f"example[{literal(name)}]" for name in cuts], "]", 1),
        *chained(f"{place} = ", place, [f"{call}({{}}, row_lengths)"]),
    ]


def _look_up(script: Script, lookup: Lookup, columns: dict[Key, ParsedColumn]) -> list[str]:
    ids, table = lookup.variable, script.new_name("class table")
    pairs = f"[*{ids}], [*{ids}.values()], tf.string, tf.int64"
    initializer = f"    tf.lookup.KeyValueTensorInitializer({pairs}),"
    default = f"    default_value={lookup.unknown},"
    script.add([f"{table} = tf.lookup.StaticHashTable(", initializer, default, ")"])
    names = f"example[{literal(column_name(lookup.names, columns))}]"
    return chained(f"example[{literal(lookup.output)}] = ", names, [f"{table}.lookup({{}})"])


def _batching(columns: Sequence[ParsedColumn]) -> list[str]:
    if any(column.shape is None for column in columns):
        note = "Records differ in their number of axes, so no two can be stacked as they are."
        return [*comment(note), "batches = dataset.batch(1)"]
    if any(column.is_ragged for column in columns):
        note = "Sizes vary within a record, so batches are ragged. `.to_tensor()` pads one."
        return [*comment(note), "batches = dataset.ragged_batch(32)"]
    if any(None in (column.shape or ()) for column in columns):
        note = "Sizes can vary, so each batch is padded with zeros. `ragged_batch` adds none."
        return [*comment(note), "batches = dataset.padded_batch(32)"]
    return ["batches = dataset.batch(32)"]
