"""A cache of the record that was last shown, with a few of its decoded values."""

from collections.abc import Callable, Hashable

from .._base.cache import LruCache
from .._protos.parsed import Parsed
from .value import Value


class Recent:
    """Holds one parsed record. A pickled copy is empty."""

    def __init__(self, most_values: int) -> None:
        self._values: LruCache[Hashable, Value] = LruCache(most_values)
        self.clear()

    def __reduce__(self) -> tuple[type["Recent"], tuple[int]]:
        return Recent, (self._values.capacity,)

    def clear(self) -> None:
        self._place: Hashable = None
        self.record = Parsed("")
        self._values.clear()

    def parsed(self, place: Hashable, parse: Callable[[], Parsed]) -> Parsed:
        if place != self._place:
            self.clear()
            self.record, self._place = parse(), place
        return self.record

    def value(self, name: Hashable, make: Callable[[], Value]) -> Value:
        return self._values.get_or_make(name, make)
