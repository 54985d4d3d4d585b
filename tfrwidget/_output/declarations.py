"""Which of features.json's declarations `Record.replace` has made untrue of a whole copy."""

from collections.abc import Callable

from .._base.errors import TFRecordError
from .._protos.parsed import Key, Parsed
from .._schema.schema import Schema
from .._schema.value import Value


class OutdatedDeclarations:
    """The declared features that every record lacks, or holds in a form that is not declared."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self._has_started = False

    def look_at(self, schema: Schema, parse: Callable[[], Parsed]) -> None:
        """Once no name is left, no record is parsed."""
        if not self._has_started:
            declared, self._has_started = schema.sidecars.readings.items(), True
            self.names = {name for name, feature_type in declared if not feature_type.optional}
        if self.names:
            record = parse()
            self.names = {name for name in self.names if _is_outdated(name, record, schema)}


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
