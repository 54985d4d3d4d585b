"""The job that gathers the scalars of a TensorBoard log."""

import numpy as np

from .._base.job import run_for
from .._protos.event import parse_event
from .._records.records import RecordSet

_MOST_EVENTS = 200_000
_MOST_TAGS = 24


class ScalarCurves:
    """`points` holds each tag's steps and values, from the first `count` events."""

    def __init__(self, records: RecordSet) -> None:
        self.points: dict[bytes, list[tuple[int, np.floating]]] = {}
        self.count = 0
        self.is_complete = False
        self._records = records

    @property
    def done(self) -> bool:
        return self.is_complete or self.count >= _MOST_EVENTS

    @property
    def progress(self) -> float:
        return self.count / max(1, min(_MOST_EVENTS, self._records.estimate()))

    def step(self) -> None:
        records = self._records
        if not run_for(records.numbering(self.count + 1), 0):
            return
        if self.count >= records.numbered:
            self.is_complete = True
            return
        part, ordinal = records.address(self.count)
        for stored in records.parts[part].read(ordinal, 500, 1 << 20) or ():
            features = event.features if (event := parse_event(stored.payload)) else {}
            step, tags, values = map(features.get, ("step", "tag", "value"))
            if step is not None and tags is not None and values is not None:
                for tag, value in zip(tags, values, strict=False):
                    if tag in self.points or len(self.points) < _MOST_TAGS:
                        self.points.setdefault(tag, []).append((step[0], value))
            self.count += 1
