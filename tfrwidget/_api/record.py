"""Record: one record, as it is stored and as it decodes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .._base.errors import TFRecordError
from .._base.frozen import FrozenDict, FrozenList
from .._base.phrases import did_you_mean
from .._protos.parsed import EXAMPLE_TYPES, Key, Parsed
from .._protos.replacing import with_features
from .._records.block import RawRecord
from .._render.static import record_html, record_text
from .._schema.schema import Schema
from .._schema.tfds import stored_names
from .._schema.tokens.rows import running_text
from .._schema.value import Value
from .._storage.source import file_name

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Record:
    """One record of a Dataset. It cannot be changed: `replace` gives a new one.

    >>> record = ds[7]
    >>> record.features["image/encoded"]  # as stored: one JPEG
    >>> record.decode("image/encoded").shape
    (416, 416, 3)

    Attributes
    ----------
    features : dict
        Name to a read-only 1-D array as stored: int64, float32 or object (bytes). None stands for
        a feature with no kind.
    feature_lists : dict
        Name to such an array for each step.
    raw : bytes
        The payload.
    index : int
        Its number in the Dataset that gave it.
    file : str
        The file that holds it.
    offset : int
        Where its header starts, in uncompressed bytes.
    intact : bool
        Whether the payload matches its checksum.
    """

    def __init__(
        self, stored: RawRecord, index: int, schema: Schema, replaced: frozenset[str] = frozenset()
    ) -> None:
        self._stored = stored
        self._index = index
        self._schema = schema
        self._replaced = replaced

    def __reduce__(self) -> tuple[Any, ...]:
        # Without the parsed values, whose copies would be writable.
        return Record, (self._stored, self._index, self._schema, self._replaced)

    @property
    def raw(self) -> bytes:
        return self._stored.payload

    @property
    def index(self) -> int:
        return self._index

    @property
    def file(self) -> str:
        return self._stored.path

    @property
    def offset(self) -> int:
        return self._stored.offset

    @property
    def intact(self) -> bool:
        return self._stored.intact

    @property
    def features(self) -> dict[str, NDArray[Any] | None]:
        return self._parsed.features if self._parsed.type in EXAMPLE_TYPES else FrozenDict()

    @property
    def feature_lists(self) -> dict[str, list[NDArray[Any] | None]]:
        return self._parsed.feature_lists if self._parsed.type in EXAMPLE_TYPES else FrozenDict()

    @cached_property
    def _parsed(self) -> Parsed:
        parsed = self._schema.parse(self._stored)
        for values in chain(parsed.features.values(), *parsed.feature_lists.values()):
            if values is not None:
                values.setflags(write=False)
        lists = {name: FrozenList(steps) for name, steps in parsed.feature_lists.items()}
        return Parsed(parsed.type, FrozenDict(parsed.features), FrozenDict(lists), self._replaced)

    def decode(self, name: str) -> Any:
        """What the feature means: an array of its real dtype and shape, or a str for text.

        Values that come one an object or one a step keep that leading axis, and are a list where
        their shapes differ. A feature with no kind gives None. The caller may change the result.

        Raises KeyError for an absent name, and TFRecordError if the value does not fit its reading.
        """
        with self._value(name) as value:
            return _writable(value.decoded)

    def text(self, name: str) -> str:
        """A list of token ids as running text, by the feature's `vocab`.

        >>> tfrwidget.open(path, vocab="tokenizer.json")[0].text("input_ids")
        'Café naïve<|endoftext|>'

        Padding and labels of -100 are left out, and an empty line parts packed documents.
        Raises KeyError for an absent name, and TFRecordError if the feature has no vocabulary.
        """
        with self._value(name) as value:
            return running_text(value)

    @contextmanager
    def _value(self, name: str) -> Iterator[Value]:
        """An error within the block says which record and feature it is about."""
        parsed = self._parsed
        spread = stored_names(name)
        declared = [Key(other) for other in spread if other in self._schema.sidecars.readings]
        key = next((k for k in (Key(name), Key(name, True), *declared) if k in parsed), None)
        if key is None:
            hint = did_you_mean(name, [*parsed.features, *parsed.feature_lists])
            raise KeyError(f"Record {self.index} has no feature {name!r}.{hint}")
        try:
            yield self._schema.value(key, parsed)
        except TFRecordError as error:
            raise TFRecordError(f"Record {self.index}, {name!r}: {error}") from None

    def replace(self, changes: Mapping[str, Any]) -> "Record":
        """A copy with these features set, to any value that `write` takes. None removes one.

        >>> tfrwidget.write(path, (r.replace({"label": 3, "old": None}) for r in ds))

        The other features stay as they are stored. So do `index`, `file`, `offset` and `intact`.
        Raises TFRecordError for a value that cannot be stored, or a record that is no Example.
        """
        if not isinstance(changes, Mapping):
            raise TypeError(f"`changes` must be a dict by feature name, not {changes!r}.")
        if self._parsed.type not in EXAMPLE_TYPES:
            raise TFRecordError(f"Record {self.index} is no Example, and so has no features.")
        payload, replaced = with_features(self.raw, changes, self.index)
        stored = self._stored._replace(payload=payload)
        return Record(stored, self.index, self._schema, self._replaced | replaced)

    def plot(self) -> "Figure":
        """A matplotlib figure of its main features: pictures with their boxes, plots and text.

        >>> ds[7].plot().savefig("record.pdf")
        """
        from .._render.figures import record_figure

        name = f"Record {self.index} of {file_name(self.file)}"
        return record_figure(self._schema, self._parsed, name)

    def __repr__(self) -> str:
        return record_text(self._schema, self._stored, self._parsed, self.index)

    def _repr_html_(self) -> str:
        return record_html(self._schema, self._stored, self._parsed, self.index)


def _writable(decoded: Any) -> Any:
    """A decoded value that shares no memory with the stored ones, which are read-only."""
    if isinstance(decoded, list):
        return list(map(_writable, decoded))
    is_shared = isinstance(decoded, np.ndarray) and not decoded.flags.writeable
    return decoded.copy() if is_shared else decoded


def schema_of(record: Record) -> Schema:
    """How the rest of tfrwidget gets a Record's schema. It is no part of the public API."""
    return record._schema  # noqa: SLF001


def parsed_of(record: Record) -> Parsed:
    """The same for its parsed payload."""
    return record._parsed  # noqa: SLF001


def replaced_in(record: Record) -> frozenset[str]:
    """The same for the names that `replace` has set."""
    return record._replaced  # noqa: SLF001
