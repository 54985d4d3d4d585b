"""A bounded cache that drops the least recently used entries first."""

import os
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any, Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class LruCache(Generic[K, V]):
    """Holds entries whose sizes add up to at most `capacity`, and always the newest one.

    An entry's size is 1 unless it is given, so `capacity` is a count or a number of bytes.
    Threads may share a cache. A pickled copy is empty.
    """

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self._entries: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._size = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.capacity,)

    def __len__(self) -> int:
        return len(self._entries)

    def keys(self) -> list[K]:
        """The most recently used first."""
        with _LOCK:
            return list(reversed(self._entries))

    def get(self, key: K) -> V | None:
        with _LOCK:
            if key not in self._entries:
                return None
            self._entries.move_to_end(key)
            return self._entries[key][0]

    def get_or_make(self, key: K, make: Callable[[], V]) -> V:
        if (value := self.get(key)) is None:
            value = make()
            self.put(key, value)
        return value

    def put(self, key: K, value: V, size: int = 1) -> None:
        with _LOCK:
            self.discard(key)
            self.make_room(size)
            self._entries[key] = value, size
            self._size += size

    def make_room(self, size: int) -> None:
        """Drop entries until one of this size fits, or none is left."""
        with _LOCK:
            while self._entries and self._size + size > self.capacity:
                self.discard(next(iter(self._entries)))

    def discard(self, key: K) -> None:
        with _LOCK:
            if entry := self._entries.pop(key, None):
                self._size -= entry[1]

    def clear(self) -> None:
        with _LOCK:
            self._entries.clear()
            self._size = 0


def _renew_lock() -> None:
    global _LOCK
    _LOCK = threading.RLock()


_LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):  # A thread that holds the lock does not exist in a fork.
    os.register_at_fork(after_in_child=_renew_lock)
