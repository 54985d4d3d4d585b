"""Class names: ids for features that store only names, and the names that the user gave to ids."""

from typing import NamedTuple

from .._base.phrases import counted, sentences, when
from .._protos.parsed import Key
from .._protos.wire import is_text
from .._schema.feature_type import Kind
from .._schema.schema import Schema
from .fields import Fields
from .script import Script, bracketed, comment, literal

_MOST_NAMES_LISTED = 100


class Lookup(NamedTuple):
    """A dict in the generated code that turns a text feature's names into ids."""

    names: Key
    output: str
    """The name under which the ids are given."""
    variable: str
    unknown: int
    """The id of a name that the dict lacks."""


def names_without_ids(schema: Schema) -> set[Key]:
    """The class names of boxes that neither the records nor a label map give ids to.

    A reader numbers these itself, from the names in all of the dataset's splits.
    """
    lacking = set()
    for boxes in (found.boxes for found in schema.annotations.values()):
        if boxes and boxes.text and not schema.sidecars.label_map:
            ids = boxes.label or Key(_id_name(boxes.text.name))
            if not (schema.knows(ids) and schema.column(ids).longest):
                lacking.add(boxes.text)
    return lacking


def add_lookups(script: Script, fields: Fields) -> list[Lookup]:
    """Define a dict for each text feature that has a vocabulary, or names boxes without ids."""
    unnumbered = {
        found.boxes.text
        for found in fields.schema.annotations.values()
        if found.boxes and not _has_values(fields, found.boxes.label)
    }
    lookups = []
    for key, field in fields.usable.items():
        label_map = fields.schema.sidecars.label_map if key in unnumbered else None
        vocabulary = field.feature_type.names or label_map
        is_left = key in unnumbered and key in names_without_ids(fields.schema)
        if field.feature_type.kind != Kind.TEXT or not (vocabulary or is_left):
            continue
        if vocabulary:
            ids = {name: number for number, name in reversed(list(vocabulary.known.items()))}
            origin = when(vocabulary.origin, f"From {literal(vocabulary.origin)}.")
        else:
            ids, origin = _numbered_names(key, fields)
        if ids:
            variable, unknown = script.new_name("class ids"), min(0, *ids.values()) - 1
            entries = [f"{literal(name)}: {ids[name]}" for name in sorted(ids, key=ids.__getitem__)]
            note = comment(sentences(origin, f"Any other name gets {unknown}."))
            script.add([*note, *bracketed(f"{variable} = {{", entries, "}")])
            lookups.append(Lookup(key, _output_name(key.name, fields), variable, unknown))
    return lookups


def _has_values(fields: Fields, key: Key | None) -> bool:
    return key in fields.usable and key is not None and fields.usable[key].counts.high > 0


def _numbered_names(key: Key, fields: Fields) -> tuple[dict[str, int], str]:
    """Ids for the names in all of the dataset's splits, and a sentence on where they are from."""
    statistics = fields.whole.statistics
    texts = statistics.features[key].texts if key in statistics.features else None
    found = filter(is_text, texts.counts) if texts and texts.is_exact else ()
    ids = {text.decode(): number for number, text in enumerate(sorted(found), 1)}
    part = when(not fields.whole.is_complete, f"{counted(statistics.records, 'record')} of ")
    return ids, (
        f"No label map was found, so these are the names in {part}all the files that were opened, "
        "numbered in order."
    )


def _id_name(name: str) -> str:
    return name.removesuffix("text") + "label" if name.endswith("/text") else f"{name}_id"


def _output_name(name: str, fields: Fields) -> str:
    output = _id_name(name)
    while _has_values(fields, Key(output)) or _has_values(fields, Key(output, True)):
        output += "_id"
    return output


def add_given_names(script: Script, fields: Fields) -> None:
    """A short `vocab` is kept with the code, since the values stay ids."""
    given, written = list(fields.schema.vocabularies.values()), []
    for key, field in fields.usable.items():
        names = field.feature_type.names
        if field.is_bytes or not names or names not in given or names in written:
            continue
        written.append(names)
        if 0 < len(names.known) <= _MOST_NAMES_LISTED:
            entries = [f"{number}: {literal(name)}" for number, name in names.known.items()]
            script.add(bracketed(f"{script.new_name(f'{key.name} names')} = {{", entries, "}"))
