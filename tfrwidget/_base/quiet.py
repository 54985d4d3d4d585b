"""Hides the warnings that a library gives about bad input, in one thread only."""

import re
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, cast


class _OnThisThread(threading.local):
    """Stands in for a filter's message pattern, and matches only where `match` was replaced.

    Both matchers are C functions, so no thread switch happens while the filters are searched.
    """

    match: Any = re.compile("(?!)").match


@contextmanager
def silenced() -> Iterator[None]:
    """Ignore every warning that this thread gives inside the block.

    `warnings.catch_warnings` swaps the filters of the whole process, so two threads that use it
    can leave each other's in place for good.
    """
    pattern = _OnThisThread()
    pattern.match = re.compile("").match
    filters, entry = cast(list[Any], warnings.filters), ("ignore", pattern, Warning, None, 0)
    filters.insert(0, entry)
    try:
        yield
    finally:
        del pattern.match
        with suppress(ValueError):  # The program may have reset its filters meanwhile.
            filters.remove(entry)
