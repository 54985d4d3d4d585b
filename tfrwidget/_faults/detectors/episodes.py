"""Detects episodes that are unlike the dataset's others: short, stuck, spiked or misflagged."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np

from ..._base.arrays import Array
from ..._protos.batch import BYTES, FLOAT, Batch, RaggedColumn
from ..._protos.parsed import Key
from ..._schema.conventions.episodes import find_episode_columns, gripper_dimensions, is_gripper
from ..._schema.schema import Schema
from ..._stats.groups import union
from ..._stats.outliers import FEWEST_RECORDS, Outliers, Scores
from ..._stats.steps import ClipLayout, Episodes, StepLayout, StepTable
from ..catalogue.episodes import (
    ActionSpike,
    FlagPlace,
    MisplacedFlag,
    RepeatedSteps,
    ShortEpisodes,
)
from ..context import CheckContext
from ..probe import Probe
from ..registry import dataset_probes

_SHORTER = 3
_LONGER_RUN = 3
_SHORTEST_RUN = 6
_MOST_AT_REST = 0.25
_HIGHER_SPIKE = 4
_ABOVE_OWN_STEPS = 6
_WHOLE_STEP = -1


@dataset_probes
def episode_probes(schema: Schema) -> Iterator[Probe]:
    def layouts(keys: Iterable[Key]) -> list[StepLayout]:
        return [layout for key in keys if (layout := StepLayout.of(key, schema))]

    types = {key: schema.reading(key) for key in schema.sample.columns}
    if not (found := find_episode_columns(schema.sample, types)):
        return
    firsts, lasts, actions, states, cameras = map(layouts, found)
    for clock in [*firsts, *lasts, *actions, *states, *cameras][:1]:
        yield Lengths(clock)
    for layout in (*firsts, *lasts):
        if layout.width == 1 and layout.kind != BYTES:
            yield Flags(layout, is_last=layout in lasts)
    for layout in states:
        # A single integer is an id or a mode, which may well stay as it is.
        if not is_gripper(layout.key) and (layout.width > 1 or layout.kind in (FLOAT, BYTES)):
            yield Repeats(layout, actions, is_camera=False)
    clips = filter(None, (ClipLayout.of(key, schema) for key in sorted(schema.sample.columns)))
    yield from (Repeats(layout, actions, is_camera=True) for layout in (*cameras, *clips))
    # Where no name says which is the action, any of them may be.
    yield from (Spikes(each) for each in actions or states if each.kind in (FLOAT, BYTES))


class ScoringProbe(Probe):
    """Gives each episode a score: one for whole steps, or one for each dimension."""

    def __init__(self, layout: StepLayout, *others: StepLayout) -> None:
        super().__init__(layout.key, *(other.key for other in others))
        self.layout = layout
        self.scores: dict[int, Scores] = defaultdict(Scores)

    def merge(self, other: Self) -> None:
        for dimension, scores in other.scores.items():
            self.scores[dimension].merge(scores)

    def outliers(self, factor: float, least: float = 0) -> dict[int, Outliers]:
        found = {at: scores.outliers(factor, least) for at, scores in sorted(self.scores.items())}
        return {dimension: each for dimension, each in found.items() if each}


def _first(found: dict[int, Outliers]) -> tuple[int, Outliers, dict[str, Any]]:
    """The dimension that has the first record at fault, and the fields that all faults have."""
    dimension = min(found, key=lambda at: found[at].rows["address"][0])
    fields = {
        "addresses": union(each.rows["address"] for each in found.values()),
        "is_cut": any(each.is_cut for each in found.values()),
    }
    return dimension, found[dimension], fields


class Lengths(ScoringProbe):
    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        lengths = self.layout.lengths(lists)
        brevity = 1 / np.maximum(lengths, 0.5)
        self.scores[_WHOLE_STEP].add(batch.addresses[lists.rows], brevity, brevity, 0, lengths)

    def faults(self, context: CheckContext) -> Iterator[ShortEpisodes]:
        if found := self.outliers(_SHORTER):
            _, (rows, others, _), fields = _first(found)
            lengths = sorted(set(rows["value"].astype(int).tolist()))
            yield ShortEpisodes(self.key, lengths, int(np.median(others["value"])), **fields)


class Repeats(ScoringProbe):
    """Scores the longest run of equal steps, unless the actions stay as they are through it."""

    def __init__(self, layout: StepLayout, actions: list[StepLayout], is_camera: bool) -> None:
        super().__init__(layout, *actions)
        self._actions = actions
        self._is_camera = is_camera

    def look(self, lists: RaggedColumn, batch: Batch) -> Iterator[None]:
        if not (table := self.layout.table(batch)):
            return
        actions = list(filter(None, (layout.table(batch) for layout in self._actions)))
        for dimension, repeats in self._repeats(table):
            places = np.arange(len(repeats))
            runs, ends = table.peaks(places - np.maximum.accumulate(places * ~repeats) + 1)
            firsts = ends - runs + 1
            is_driven = np.full(len(runs), not actions)
            for action in actions:
                is_driven |= _changes_between(action, table.rows, firsts + 1, ends - 1)
            scores = np.where(is_driven, runs, 1)
            self.scores[dimension].add(
                batch.addresses[table.rows], scores, runs, firsts, table.lengths
            )
            yield

    def _repeats(self, table: StepTable) -> Iterator[tuple[int, Array]]:
        yield _WHOLE_STEP, table.repeats
        dimensions = [] if self._is_camera else self.layout.dimensions(table)
        for at, numbers in enumerate(dimensions):
            if at not in gripper_dimensions(len(dimensions)):
                yield at, (numbers == np.roll(numbers, 1)) & (table.positions > 0)

    def faults(self, context: CheckContext) -> Iterator[RepeatedSteps]:
        found = self.outliers(_LONGER_RUN, _SHORTEST_RUN)
        if found := {at: each for at, each in found.items() if _usually_moves(each.others, at)}:
            dimension, (rows, others, _), fields = _first(found)
            yield RepeatedSteps(
                self.key,
                self._is_camera,
                None if dimension == _WHOLE_STEP else dimension,
                first_step=int(rows["step"][0]),
                run=int(rows["score"][0]),
                length=int(rows["value"][0]),
                usual_run=int(np.median(others["baseline"])),
                **fields,
            )


def _usually_moves(episodes: Array, dimension: int) -> bool:
    """One dimension alone counts only if it hardly ever repeats, as a joint that is in use."""
    if dimension != _WHOLE_STEP:
        return bool(np.quantile(episodes["baseline"], 0.9) <= 2)
    at_rest = (episodes["baseline"] - 1) / episodes["value"]
    return bool(np.quantile(at_rest, 0.75) <= _MOST_AT_REST)


def _changes_between(action: StepTable, rows: Array, firsts: Array, lasts: Array) -> Array:
    """For each of these episodes, whether the action differs among these steps, or is unknown."""
    at = np.searchsorted(action.rows, rows).clip(max=len(action.rows) - 1)
    changes = np.cumsum(~action.repeats)
    before, after = (
        changes[action.starts[at] + steps.clip(0, action.lengths[at] - 1)]
        for steps in (firsts, lasts)
    )
    return np.asarray((after > before) | (action.rows[at] != rows))


class Spikes(ScoringProbe):
    """Scores the height of a spike of one or two steps, against other episodes' largest jumps."""

    def look(self, lists: RaggedColumn, batch: Batch) -> Iterator[None]:
        if not (table := self.layout.table(batch)):
            return
        window = _windows(table)
        for dimension, numbers in enumerate(self.layout.dimensions(table)):
            with np.errstate(all="ignore"):
                around = numbers[window]
                jumps = _sizes(numbers - around[1]) * (table.positions > 0)
                heights, steps = table.peaks(_sizes(numbers - np.sort(around, axis=0)[2]))
                travel = np.add.reduceat(jumps, table.starts) - 2 * heights
                stands_out = heights * (table.lengths - 1) >= _ABOVE_OWN_STEPS * travel
            self.scores[dimension].add(
                batch.addresses[table.rows],
                heights * stands_out,
                table.peaks(jumps)[0],
                steps,
                numbers[table.starts + steps],
            )
            yield

    def faults(self, context: CheckContext) -> Iterator[ActionSpike]:
        if found := self.outliers(_HIGHER_SPIKE):
            dimension, (rows, others, _), fields = _first(found)
            yield ActionSpike(
                self.key,
                dimension if len(self.scores) > 1 else None,
                step=int(rows["step"][0]),
                value=float(rows["value"][0]),
                height=float(rows["score"][0]),
                usual_jump=float(np.quantile(others["baseline"], 0.75)),
                **fields,
            )


def _windows(episodes: Episodes) -> Array:
    """For each step, the places of the five around it, mirrored at its episode's ends."""
    last = episodes.spread(episodes.lengths - 1)
    steps = np.abs(episodes.positions + np.arange(-2, 3)[:, None])
    return np.asarray(episodes.spread(episodes.starts) + (last - np.abs(last - steps)).clip(0))


def _sizes(differences: Array) -> Array:
    """NaN and infinity have a finding of their own."""
    return np.where(np.isfinite(differences), np.abs(differences), 0)


class Flags(Probe):
    """`is_first` or `is_last`. Its places count as wrong only if most episodes have it right."""

    def __init__(self, layout: StepLayout, is_last: bool) -> None:
        super().__init__(layout.key)
        self._layout = layout
        self._is_last = is_last
        self.right = 0

    def look(self, lists: RaggedColumn, batch: Batch) -> None:
        if not (table := self._layout.table(batch)):
            return
        is_set = self._layout.dimensions(table)[0] != 0
        is_due = table.positions == table.spread((table.lengths - 1) * self._is_last)
        has_stray, steps = table.peaks(is_set & ~is_due)
        has_due = is_set[is_due]
        self.right += int((has_due & ~has_stray).sum())
        places = {
            FlagPlace.NOWHERE: ~has_due & ~has_stray,
            FlagPlace.ELSEWHERE: ~has_due & has_stray,
            FlagPlace.REPEATED: has_due & has_stray,
        }
        for place, where in places.items():
            first = int(where.argmax())
            example = int(steps[first]), int(table.lengths[first])
            self.note("place", batch.addresses[table.rows[where]], example, place)

    def merge(self, other: Self) -> None:
        super().merge(other)
        self.right += other.right

    def faults(self, context: CheckContext) -> Iterator[MisplacedFlag]:
        groups = self.forms("place")
        wrong = sum(group.count for group in groups.values())
        if self.right > wrong and self.right + wrong >= FEWEST_RECORDS:
            for place, group in groups.items():
                step, length = group.example
                yield MisplacedFlag(
                    self.key,
                    self._is_last,
                    place,
                    step,
                    length,
                    self.right,
                    addresses=group.addresses,
                )
