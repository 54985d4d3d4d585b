"""Notices that files have changed, before an answer is given from memory."""

import time
from collections.abc import Sequence

from .source import Listings, Source

_PERIOD_SECONDS = 10
_SECONDS_A_PERIOD = 1
_FEWEST_WORTH_A_LISTING = 3


class ChangeCheck:
    """Asks storage about every file, for at most one second in ten.

    The bound keeps `len(ds)` in a loop cheap. A check that runs out of time goes on at the next.
    """

    def __init__(self) -> None:
        self._period_end = 0.0
        self._seconds_left = 0.0
        self._position = 0

    def run(self, sources: Sequence[Source]) -> None:
        """Raises SourceChangedError."""
        start = time.monotonic()
        if start > self._period_end:
            self._period_end, self._seconds_left = start + _PERIOD_SECONDS, _SECONDS_A_PERIOD
        listings: Listings | None = {} if len(sources) >= _FEWEST_WORTH_A_LISTING else None
        first, deadline = self._position, start + self._seconds_left
        for self._position in range(first, first + len(sources)):
            if time.monotonic() > deadline:
                break
            sources[self._position % len(sources)].check_now(listings)
        self._seconds_left = deadline - time.monotonic()
