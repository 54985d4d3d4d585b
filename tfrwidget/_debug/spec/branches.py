"""Chooses the ways through pasted code whose conditions the text does not decide."""

from collections import Counter
from collections.abc import Iterator

_RUNS_FOR_COMBINATIONS = 32
_MOST_RUNS = 128
Choice = tuple[str, bool]
"""A condition's source, and whether it holds."""


class Branches:
    """The code is read once for each of `runs()`, and asks `choose` at each open condition.

    Both sides of every condition come first, and then other combinations, up to a limit.
    """

    def __init__(self) -> None:
        self._taken: Counter[Choice] = Counter()
        self._chosen: dict[str, bool] = {}
        # An earlier run's choices, how many of them to repeat, and the choice to make next.
        self._waiting: list[tuple[dict[str, bool], int, Choice]] = []

    @property
    def has_combinations_left(self) -> bool:
        return bool(self._waiting)

    @property
    def has_sides_left(self) -> bool:
        return any(not self._taken[choice] for _, _, choice in self._waiting)

    def runs(self) -> Iterator[None]:
        for count in range(1, _MOST_RUNS + 1):
            yield
            self._taken.update(self._chosen.items())
            is_enough = count >= _RUNS_FOR_COMBINATIONS and not self.has_sides_left
            if not self._waiting or is_enough or count == _MOST_RUNS:
                return
            rarest = min(
                range(len(self._waiting)), key=lambda at: self._taken[self._waiting[at][2]]
            )
            earlier, repeated, choice = self._waiting.pop(rarest)
            self._chosen = dict([*list(earlier.items())[:repeated], choice])

    def choose(self, condition: str) -> bool:
        """The same condition has the same value throughout a run."""
        if condition not in self._chosen:
            holds = self._taken[condition, True] <= self._taken[condition, False]
            self._waiting.append((self._chosen, len(self._chosen), (condition, not holds)))
            self._chosen[condition] = holds
        return self._chosen[condition]
