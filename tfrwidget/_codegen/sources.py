"""Which records of which files a reader reads, and the tfrwidget code that opens just those."""

import ast
import base64
import zlib
from collections.abc import Collection, Iterator

import numpy as np

from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._base.phrases import when
from .._protos.parsed import Key
from .._query.expression import parse_filter
from .._records.damage import Cause
from .._records.listing import Listing
from .._records.records import RecordSet
from .._records.selection import Selection
from .._records.splits import split_files
from .._schema.read_as import choice_text
from .._schema.schema import Schema
from .fields import Fields
from .paths import files_assignment
from .script import WIDTH, Script, bracketed, comment, indented, literal
from .snippets import mark_guess

_MOST_NUMBERS_LISTED = 2000
_RECORD_DAMAGE = (Cause.BAD_CHECKSUM, Cause.BAD_CHUNK, Cause.OVERSIZED_RECORD)


class Source:
    """Some files, the slices and lists of numbers applied to them in turn, and last a filter."""

    def __init__(self, listing: Listing, records: RecordSet, filter: str = "") -> None:
        self.listing = listing
        self.filter = filter.strip()
        self.choices: list[slice | Array] = []
        while isinstance(part := records.parts[0], Selection):
            self.choices.insert(0, _simplest(part.choice))
            records = part.parent
        self.shards = [shard for shard in records.shards if not shard.refusal]

    @property
    def paths(self) -> list[str]:
        return [shard.source.path for shard in self.shards]

    @property
    def has_damaged_records(self) -> bool:
        """Whether any record that has a number is known not to be intact."""
        return any(each.cause in _RECORD_DAMAGE for shard in self.shards for each in shard.damage)

    @property
    def access_note(self) -> list[str]:
        note = (
            "Add the login, signed query or storage_options that these need; none is written here."
        )
        return comment(note) if self.listing.is_private else []


def unchosen(records: RecordSet) -> Iterator[RecordSet]:
    """The lazy selections among these records and their parents, which a Source needs counted."""
    while isinstance(part := records.parts[0], Selection):
        if not part.is_chosen:
            yield records
        records = part.parent


def _simplest(choice: slice | Array) -> slice | Array:
    if isinstance(choice, slice):
        bounds = (choice.start, choice.stop, choice.step)
        return slice(*(None if bound is None else int(bound) for bound in bounds))
    steps = np.unique(np.diff(choice))
    if len(choice) > 3 and len(steps) == 1 and steps[0] > 0:
        return slice(int(choice[0]), int(choice[-1]) + 1, int(steps[0]))
    return choice if len(choice) else slice(0, 0)


def opening(script: Script, source: Source, fields: Fields, *, decodes: bool) -> list[str]:
    """Lines that define `source`: a tfrwidget Dataset of just these records, all intact.

    If it `decodes`, or has a filter, it also reads features as this dataset does.
    """
    script.imports.add("import tfrwidget")
    schema, paths, split = fields.schema, source.paths, ""
    options: dict[str, list[str]] = {}
    if decodes or source.filter:
        options = _options(script, source.filter, fields, decodes)
        if name := _split_name(source, schema):
            # Meanings come from the whole dataset, so all its splits decode alike.
            paths, split = (
                Source(source.listing, source.listing.records).paths,
                f".splits[{literal(name)}]",
            )
    lines = files_assignment(paths, source.listing, "{}")
    lines += [line for definition in options.values() for line in definition]
    arguments = "".join(f", {option}={option}" for option in options)
    lines += [*source.access_note, f"source = tfrwidget.open(files{arguments}){split}"]
    for choice in source.choices:
        if isinstance(choice, slice):
            start, stop = ("" if end is None else end for end in (choice.start, choice.stop))
            step = when(choice.step not in (None, 1), f":{choice.step}")
            lines.append(f"source = source[{start}:{stop}{step}]")
        else:
            lines += [*numbers_assignment(script, choice), "source = source[numbers]"]
    if source.filter:
        lines.append(f"source = source[source.where({literal(source.filter)})]")
    if source.has_damaged_records:
        lines.append("# Some records are damaged, and are left out.")
        lines.append("source = source[[record.index for record in source if record.intact]]")
    return lines


def numbers_assignment(script: Script, numbers: Array) -> list[str]:
    """Lines that define `numbers`: as a list, or if they are many, packed."""
    if len(numbers) <= _MOST_NUMBERS_LISTED:
        return bracketed("numbers = [", list(map(str, numbers.tolist())), "]")
    script.imports |= {"import base64", "import zlib", "import numpy as np"}
    steps = np.diff(numbers, prepend=0).astype("<i8")
    text = base64.b64encode(zlib.compress(steps.tobytes())).decode()
    return [
        f"# The numbers of {len(numbers):,} records. A copy by tfrwidget.write needs none.",
        'packed = """',
        *(text[start : start + WIDTH] for start in range(0, len(text), WIDTH)),
        '"""',
        'numbers = np.frombuffer(zlib.decompress(base64.b64decode(packed)), "<i8").cumsum()',
    ]


def message_name(script: Script, schema: Schema) -> str:
    """Imports the user's protobuf class. Empty if there is none, or if it cannot be imported."""
    if not (message := schema.message_class):
        return ""
    # Classes from protoc name the module that they were compiled as.
    module, name = message.__module__ or "", str(message.__qualname__)
    if not all(word.isidentifier() for word in f"{module}.{name}".split(".")):
        return ""
    script.imports.add(f"from {module} import {name.partition('.')[0]}")
    return name


def _options(script: Script, filter: str, fields: Fields, decodes: bool) -> dict[str, list[str]]:
    """Each argument that `open` needs, and the lines that define a variable of its name."""
    schema = fields.schema
    names = {key.name for key in schema.keys()}  # noqa: SIM118
    expression = parse_filter(filter or "True", names)
    filtered = {node.id for node in expression.features}
    options = {}
    if readings := _readings(fields, names if decodes else filtered):
        options["read_as"] = ["read_as = {", *indented(readings), "}"]
    texts = {node.value for node in ast.walk(expression.tree) if isinstance(node, ast.Constant)}
    read = expression.read_as_text
    vocabularies = [*_named_ids(schema, filtered - read, texts), *_tokenizer_files(schema, read)]
    if vocabularies:
        options["vocab"] = bracketed("vocab = {", vocabularies, "}")
    if filter and (message := message_name(script, schema)):
        options["message"] = [f"message = {message}"]
    return options


def _readings(fields: Fields, names: Collection[str]) -> list[str]:
    """The user's own, and the guesses, which another sample of the records could change."""
    schema = fields.schema
    lines = [f"{literal(name)}: {literal(choice.text)}," for name, choice in schema.choices.items()]
    corrected = {correction.key for correction in schema.corrections}
    for key, field in fields.usable.items():
        if key.name not in names or not (field.is_guess or key in corrected):
            continue
        line = f"{literal(key.name)}: {literal(choice_text(field.feature_type) or field.stored)},"
        has_namesake = Key(key.name, not key.is_list) in fields.usable  # It would get this too.
        lines.append(when(has_namesake, "# ") + mark_guess(line, field.feature_type))
    return lines


def _named_ids(schema: Schema, features: Collection[str], texts: Collection[object]) -> list[str]:
    """The entries of the user's `vocab` that a filter names."""
    entries = {}
    for key in (key for key in schema.keys() if key.name in features):  # noqa: SIM118
        if (names := schema.reading(key).names) and names in schema.vocabularies.values():
            pairs = [f"{at}: {literal(name)}" for at, name in names.known.items() if name in texts]
            entries[key.name] = ", ".join(pairs)
    return [f"{literal(name)}: {{{pairs}}}" for name, pairs in entries.items() if pairs]


def _tokenizer_files(schema: Schema, features: Collection[str]) -> Iterator[str]:
    """The entries of `vocab` for the features whose text a filter searches."""
    for key in (key for key in schema.keys() if key.name in features):  # noqa: SIM118
        if not (names := schema.reading(key).names) or not names.location:
            raise TFRecordError(
                "Code cannot repeat the `vocab` that text() needs, since it is no file. Give it as "
                "a file, or take the code of the matches: ds[ds.where(...)].code()."
            )
        yield f"{literal(key.name)}: {literal(names.location)}"


def _split_name(source: Source, schema: Schema) -> str | None:
    every = Source(source.listing, source.listing.records).paths
    if every == source.paths:
        return None
    splits = split_files(every, schema.sidecars.splits)
    return next((n for n, at in splits.items() if [every[p] for p in at] == source.paths), None)
