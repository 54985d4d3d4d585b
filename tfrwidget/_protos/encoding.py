"""Dicts of ordinary values as Examples and SequenceExamples, each feature of one kind."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._base.errors import TFRecordError
from .._base.phrases import byte_size
from .feature_encoding import (
    FLOATS,
    INTEGERS,
    BadValueError,
    Encoded,
    Position,
    encode_value,
)
from .flat_encoding import FlatEncoder
from .wire_output import delimited

LARGEST_MESSAGE = (1 << 31) - 1
_MOST_HELD_BYTES = 16 << 20
_MOST_HELD_RECORDS = 4096
_SINGLE_TYPES = frozenset({int, float, str, bytes})


class Steps:
    """Marks values for `write` as a feature list, which makes the record a SequenceExample.

    >>> tfrwidget.write(path, [{"id": 7, "columns": Steps([[0.1, 0.2], [0.3, 0.4]])}])

    Each item is one step. An array's steps lie along its first axis, and steps that are dicts give
    one feature list for each key.

    Attributes
    ----------
    values : list
        The steps.
    """

    def __init__(self, steps: Iterable[Any]) -> None:
        if isinstance(steps, str | bytes | Mapping):
            raise TypeError(f"Steps takes a list of steps, not a {type(steps).__name__}.")
        if isinstance(steps, np.ndarray) and steps.ndim:
            # Unlike iteration, this leaves each step an array, which keeps a float64 exact.
            steps = [steps[number, ...] for number in range(len(steps))]
        self.values = list(steps)

    def __repr__(self) -> str:
        return f"Steps({self.values!r})"


class _Column(NamedTuple):
    """What the first value of a feature has settled."""

    kind: str
    in_steps: bool
    empty: bytes
    first: str


class _Draft(NamedTuple):
    """A record's Feature messages. That of an empty list is no bytes, until its kind is known."""

    number: int
    features: dict[str, bytes]
    lists: dict[str, list[bytes]]
    undecided: set[str]


def encode_records(records: Iterable[Mapping[str, Any] | bytes], first: int = 0) -> Iterator[bytes]:
    """The payloads, in order. Bytes are one already. Errors number the records from `first`.

    An empty list does not say what it would hold, so its record waits a little for one that does.
    """
    encoder = _Encoder()
    held: deque[tuple[_Draft | bytes, int]] = deque()
    held_bytes = 0
    for number, record in enumerate(records, first):
        item = record if isinstance(record, bytes) else encoder.draft(number, record)
        if not held and isinstance(item, bytes):
            yield item
            continue
        if not held and encoder.is_ready(item):
            yield encoder.payload(item)
            continue
        held.append((item, len(encoder.payload(item))))
        held_bytes += held[-1][1]
        while held and (
            encoder.is_ready(held[0][0])
            or held_bytes > _MOST_HELD_BYTES
            or len(held) > _MOST_HELD_RECORDS
        ):
            item, size = held.popleft()
            held_bytes -= size
            yield encoder.payload(item)
    yield from (encoder.payload(item) for item, _ in held)


class _Encoder:
    """Encodes records in turn, and holds each feature to the kind that it first had."""

    def __init__(self) -> None:
        self._columns: dict[str, _Column] = {}
        self._members: dict[str, dict[str, None]] = {}
        """The features that a list of dicts was spread over, by the list's name."""
        self._key_fields: dict[str, bytes] = {}
        self._flat = FlatEncoder()

    def draft(self, number: int, record: Mapping[str, Any]) -> _Draft | bytes:
        if payload := self._flat.payload(record):
            return payload
        draft = _Draft(number, {}, {}, set())
        self._add_all(draft, "", record)
        return draft

    def is_ready(self, draft: _Draft | bytes) -> bool:
        return isinstance(draft, bytes) or all(
            name in self._columns or name in self._members for name in draft.undecided
        )

    def payload(self, draft: _Draft | bytes) -> bytes:
        if isinstance(draft, bytes):
            return draft
        features, lists = draft.features, draft.lists
        if draft.undecided:
            features, lists = self._with_kinds(draft)
        payload = self._map(b"\n", features)
        if lists:
            joined = {
                name: b"".join([delimited(b"\n", step) for step in steps])
                for name, steps in lists.items()
            }
            payload += self._map(b"\x12", joined)
        if len(payload) > LARGEST_MESSAGE:
            raise TFRecordError(
                f"record {draft.number} takes {byte_size(len(payload))}, but protobuf reads at "
                f"most {byte_size(LARGEST_MESSAGE)}. Split it into several records."
            )
        return payload

    def _map(self, tag: bytes, bodies: dict[str, bytes]) -> bytes:
        keys = self._key_fields
        entries = [delimited(b"\n", keys[n] + delimited(b"\x12", b)) for n, b in bodies.items()]
        return delimited(tag, b"".join(entries))

    def _with_kinds(self, draft: _Draft) -> tuple[dict[str, bytes], dict[str, list[bytes]]]:
        features, lists = dict(draft.features), dict(draft.lists)
        for name in sorted(draft.undecided):
            steps = lists.pop(name, None)
            features.pop(name, None)
            for member in self._members.get(name, [name]):
                column = self._columns.get(member)
                empty = column.empty if column else b""
                if steps is not None or (column and column.in_steps):
                    lists.setdefault(member, [step or empty for step in steps or []])
                else:
                    features.setdefault(member, empty)
        return features, lists

    def _add_all(self, draft: _Draft, prefix: str, values: Mapping[str, Any]) -> None:
        for key, value in values.items():
            if not isinstance(key, str):
                raise TFRecordError(
                    f"record {draft.number} has the key {key!r}, but a feature's name must be text."
                )
            name = prefix + key
            try:
                self._add(draft, name, value)
            except BadValueError as error:
                place = _place(draft.number, name, error.position)
                raise TFRecordError(f"{place} {error.complaint}") from None

    def _add(self, draft: _Draft, name: str, value: Any) -> None:
        in_steps = False
        if type(value) not in _SINGLE_TYPES:
            if isinstance(value, Mapping):
                return self._add_all(draft, name + "/", value)
            in_steps = isinstance(value, Steps)
            items = value.values if in_steps else value
            if isinstance(items, np.ndarray) and items.dtype == object and items.ndim == 1:
                items = list(items)
            if isinstance(items, list | tuple) and items and isinstance(items[0], Mapping):
                return self._add_spread(draft, name, items, in_steps)
        if name in draft.features or name in draft.lists:
            raise BadValueError("is given twice, since nested names are joined with a slash.")
        if name not in self._key_fields:
            self._key_fields[name] = _key_field(name)
        if in_steps:
            draft.lists[name] = self._steps(draft, name, value.values)
        else:
            draft.features[name] = self._checked(draft, name, encode_value(value), None)
            self._flat.allow(name, value)
        return None

    def _add_spread(self, draft: _Draft, name: str, items: Sequence[Any], in_steps: bool) -> None:
        """A list of dicts becomes one list for each key, as TFDS stores objects and steps."""
        for number, item in enumerate(items):
            if not isinstance(item, Mapping):
                found = "None" if item is None else f"a {type(item).__name__}"
                raise BadValueError(f"is {found}, but the first item is a dict.", (number,))
            if odd := item.keys() ^ items[0].keys():
                raise BadValueError(
                    f"and the first item differ in the key {min(odd, key=str)!r}. Each key becomes "
                    "one list, so all need the same keys.",
                    (number,),
                )
        before = {*draft.features, *draft.lists}
        wrap = Steps if in_steps else list
        self._add_all(draft, name + "/", {key: wrap([i[key] for i in items]) for key in items[0]})
        added = [member for member in (*draft.features, *draft.lists) if member not in before]
        self._members.setdefault(name, {}).update(dict.fromkeys(added))

    def _steps(self, draft: _Draft, name: str, values: list[Any]) -> list[bytes]:
        if not values:
            draft.undecided.add(name)
        features = []
        for step, value in enumerate(values):
            try:
                features.append(self._checked(draft, name, encode_value(value), step))
            except BadValueError as error:
                raise error.within(step) from None
        return features

    def _checked(self, draft: _Draft, name: str, encoded: Encoded, step: int | None) -> bytes:
        kind, feature, empty = encoded
        in_steps = step is not None
        if not kind:
            draft.undecided.add(name)
        elif (column := self._columns.get(name)) is None:
            first = f"record {draft.number}" + (f", step {step}" if in_steps else "")
            self._columns[name] = _Column(kind, in_steps, empty, first)
        elif column.in_steps != in_steps:
            now, then = ("is", "is not") if in_steps else ("is not", "is")
            raise BadValueError(f"{now} in Steps, but {then} in {column.first}.")
        elif column.kind != kind:
            raise BadValueError(
                f"holds {kind}, but {column.kind} in {column.first}. TensorFlow reads a feature "
                f"as one type. {_advice({kind, column.kind})}"
            )
        return feature


def _key_field(name: str) -> bytes:
    try:
        return delimited(b"\n", name.encode())
    except UnicodeEncodeError:
        raise BadValueError("has a name that UTF-8 cannot hold.") from None


def _advice(kinds: set[str]) -> str:
    if kinds == {INTEGERS, FLOATS}:
        return "Write float(value) every time."
    if any("tensor" in kind for kind in kinds):
        return "Give every array the same dtype and number of axes."
    return "Convert the values to one type."


def _place(number: int, name: str, position: Position) -> str:
    return f"record {number}, {name!r}" + "".join(f"[{index}]" for index in position)
