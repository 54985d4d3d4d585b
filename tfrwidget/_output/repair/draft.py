"""Draft: one record while it is being mended."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from ..._faults.catalogue.codes import Code
from ..._faults.catalogue.repairs import Action, Change
from ..._protos.messages import message_class
from ..._protos.parsed import Key, Parsed


class Draft:
    """An Example whose values can be edited in place. Whoever edits it calls `count`."""

    def __init__(self, payload: bytes, original: Parsed) -> None:
        self.original = original
        self.changes: Counter[Change] = Counter()
        self._payload = payload
        # An Example is a SequenceExample with no feature lists.
        self._message = message_class("SequenceExample").FromString(payload)

    @property
    def payload(self) -> bytes:
        """The very bytes of the original, if nothing was changed."""
        if not self.changes:
            return self._payload
        return bytes(self._message.SerializeToString(deterministic=True))

    def steps(self, key: Key) -> list[Any]:
        """The values of each of the column's Features, as lists that can be edited."""
        if key not in self.original:
            return []
        if key.is_list:
            features = self._message.feature_lists.feature_list[key.name].feature
        else:
            features = [self._message.context.feature[key.name]]
        return [getattr(f, kind).value if (kind := f.WhichOneof("kind")) else [] for f in features]

    def values(self, key: Key, step: int = 0) -> Any:
        """Those of one Feature; an empty list if there is none."""
        steps = self.steps(key)
        return steps[step] if step < len(steps) else []

    def count(self, code: Code, action: Action, count: int = 1) -> None:
        if count:
            self.changes[Change(code, action)] += count


Mender = Callable[[Draft], None]
"""Mends one kind of fault in a record, and does nothing to a record that is free of it."""
