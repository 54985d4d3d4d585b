"""Which of features.json's declarations `Record.replace` has made untrue of a copy."""

from collections.abc import Callable, Iterable, Iterator

from .._base.errors import TFRecordError
from .._protos.parsed import Key, Parsed
from .._schema.feature_type import Kind
from .._schema.kinds import KINDS
from .._schema.regions import stored
from .._schema.schema import Schema
from .._schema.tfds import Sides
from .._schema.value import Value


class OutdatedDeclarations:
    """The declared features that every record lacks, or holds in a form that is not declared."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.sides: dict[str, set[Sides]] = {}
        """Of the new pictures of declared features."""
        self._has_started = False

    def look_at(self, schema: Schema, parse: Callable[[], Parsed], replaced: Iterable[str]) -> None:
        """Once no name is left, only records with new pictures are parsed."""
        for name in replaced:
            if (found := schema.sidecars.readings.get(name)) and found.kind == Kind.IMAGE:
                self.sides.setdefault(name, set()).update(_picture_sides(parse(), name))
        if not self._has_started:
            declared, self._has_started = schema.sidecars.readings.items(), True
            self.names = {name for name, feature_type in declared if not feature_type.optional}
        if self.names:
            record = parse()
            self.names = {name for name in self.names if _is_outdated(name, record, schema)}


def _picture_sides(record: Parsed, name: str) -> Iterator[Sides]:
    for data in stored(record, Key(name), 0):
        header = KINDS[Kind.IMAGE].recognise(data) if isinstance(data, bytes) else None
        if header and header.shape:
            yield header.shape[-3:-1]


def _is_outdated(name: str, record: Parsed, schema: Schema) -> bool:
    if not schema.knows(key := Key(name)):  # The source lacks it too.
        return False
    if key not in record or name not in record.replaced:
        return key not in record
    try:
        _ = Value(key, schema.guess(key), record).decoded
    except TFRecordError:
        return True
    return False
