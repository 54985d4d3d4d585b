"""The export to Arrow: a pass that settles each column's type, and then a stream of batches."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .._base.job import Stage, TaskSteps
from .._base.phrases import did_you_mean
from .._protos.batch import KIND_NAMES
from .._protos.parsed import Key, column_name
from .._scan.scan import decoder_for
from .scanner import Scanner

if TYPE_CHECKING:
    from .._output.arrow import ColumnType


class ArrowExport:
    """Keeps the types that it finds, so that a second export takes one pass."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._types: dict[frozenset[str] | None, dict[Key, ColumnType]] = {}

    def reader(self, features: Sequence[str] | None) -> TaskSteps[Any]:
        import pyarrow as pa

        from .._output.arrow import arrow_schema, record_batches

        types = yield from self.types(features)
        batches = record_batches(self._scanner.records, decoder_for(self._scanner.schema), types)
        return pa.RecordBatchReader.from_batches(arrow_schema(types), batches)

    def types(self, features: Sequence[str] | None) -> TaskSteps[dict[Key, "ColumnType"]]:
        """Warns of each column that holds several kinds."""
        types = yield from self._column_types([features] if isinstance(features, str) else features)
        for key, column in types.items():
            if len(column.kinds) > 1:
                kinds = " and ".join(KIND_NAMES[kind] for kind in sorted(column.kinds))
                target = "text" if column.becomes_text else "float64"
                message = f"{key.name!r} holds both {kinds}, and becomes {target}."
                warnings.warn(message, stacklevel=2)
        return types

    def steps(self, features: Sequence[str] | None) -> TaskSteps[Any]:
        from .._output.steps import step_table

        names = [features] if isinstance(features, str) else features
        return step_table(self._scanner.records, self._scanner.schema, names)

    def _column_types(self, features: Sequence[str] | None) -> TaskSteps[dict[Key, "ColumnType"]]:
        from .._output.arrow import ColumnTypes

        names = None
        if features is not None:
            names = frozenset([*features, *(name.removesuffix("[]") for name in features)])
        if (types := self._types.get(None, self._types.get(names))) is None:
            found = ColumnTypes(names)
            yield Stage("Finding types", self._scanner.scan([found]))
            types = self._types[names] = dict(sorted(found.types.items()))
        if features is None:
            return types
        keys = {column_name(key, types): key for key in types}
        for name in features:
            if name not in keys:
                known = [*keys, *(key.name for key in self._scanner.schema.keys())]  # noqa: SIM118
                raise KeyError(f"There is no feature {name!r}.{did_you_mean(name, known)}")
        return {keys[name]: types[keys[name]] for name in features}
