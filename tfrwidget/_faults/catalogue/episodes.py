"""Faults of single episodes, which show beside the dataset's other episodes."""

from dataclasses import field
from enum import Enum, auto
from typing import Any

from ..._base.phrases import amounts, counted, sentences, when
from ..finding import Bar, Finding, Tone
from .codes import Code
from .fault import WARNING, FeatureFault

_DROP = "clean = ds.drop(finding.records)"


class EpisodeFault(FeatureFault):
    """A fault whose remedy is to leave the episodes out."""

    is_cut: bool = field(default=False, kw_only=True)
    """Whether more episodes may have it than are listed."""

    @property
    def episodes(self) -> str:
        return when(self.is_cut, "at least ") + counted(len(self.addresses), "episode")

    def warning(self, code: Code, title: str, detail: str, advice: str, **more: Any) -> Finding:
        detail = sentences(detail, when(self.is_cut, "Only the worst are listed."))
        return self.worded(code, WARNING, title, detail, advice, snippet=_DROP, **more)


class ShortEpisodes(EpisodeFault):
    """Episodes with far fewer steps than the others."""

    lengths: list[int]
    usual: int

    def finding(self) -> Finding:
        return self.warning(
            Code.SHORT_EPISODE,
            f"{self.episodes} far too short",
            f"{'It has' if len(self.addresses) == 1 else 'They have'} "
            f"{amounts(self.lengths, 'step')}, and the median of the others is {self.usual:,}. "
            "A recording that was broken off looks so.",
            "Play it, and leave it out if it is incomplete:",
            bars=(
                Bar("the others", self.usual, counted(self.usual, "step"), Tone.USUAL),
                Bar("the shortest", self.lengths[0], counted(self.lengths[0], "step"), Tone.ODD),
            ),
        )


class RepeatedSteps(EpisodeFault):
    """A state or a camera that stays exactly the same for long. The figures are the first's."""

    is_camera: bool
    dimension: int | None
    """None if the whole step repeats."""
    first_step: int
    run: int
    length: int
    usual_run: int

    def finding(self) -> Finding:
        what = "frame" if self.is_camera else "value"
        where = when(self.dimension is not None, f" in dimension {self.dimension}")
        usual = f"the longest such run is typically {counted(self.usual_run, 'step')}"
        return self.warning(
            Code.FROZEN_CAMERA if self.is_camera else Code.STUCK_STATE,
            f"{'frozen' if self.is_camera else 'stuck'} in {self.episodes}",
            f"{self.the_first} has exactly the same {what}{where} from step {self.first_step:,} to "
            f"{self.first_step + self.run - 1:,}, for {self.run:,} of its {self.length:,} steps. "
            f"In the others, {usual if self.usual_run > 1 else 'it typically changes every step'}.",
            f"Check whether the {'camera' if self.is_camera else 'sensor'} stopped sending, and "
            "leave the episode out if so:",
        )


class ActionSpike(EpisodeFault):
    """A value far from those of the steps around it. The figures are the first episode's."""

    dimension: int | None
    step: int
    value: float
    height: float
    usual_jump: float

    def finding(self) -> Finding:
        where = when(self.dimension is not None, f" in dimension {self.dimension}")
        return self.warning(
            Code.ACTION_SPIKE,
            f"a spike in {self.episodes}",
            f"{self.the_first} has {self.value:.4g}{where} at step {self.step:,}, which is "
            f"{self.height:.3g} from the steps around it. Three in four of the others never move "
            f"by more than {self.usual_jump:.3g} in a step. Such a value distorts the range and "
            "the deviation by which actions are normalised.",
            "Normalise by quantiles, or leave the episode out:",
        )


class FlagPlace(Enum):
    """Where an episode has a flag that belongs on one step alone."""

    NOWHERE = auto()
    ELSEWHERE = auto()
    REPEATED = auto()


class MisplacedFlag(EpisodeFault):
    """`is_first` or `is_last`. `step` is the first wrong one in an episode of `length` steps."""

    is_last: bool
    place: FlagPlace
    step: int
    length: int
    right: int
    """How many episodes have it in its place."""

    def finding(self) -> Finding:
        end = "last" if self.is_last else "first"
        stray = f"{self.the_first} has it at step {self.step:,} of {self.length:,}."
        title, detail = {
            FlagPlace.NOWHERE: (
                "never set",
                f"An episode that lost its {'end' if self.is_last else 'start'} looks so.",
            ),
            FlagPlace.ELSEWHERE: ("on the wrong step", stray),
            FlagPlace.REPEATED: (
                "set more than once",
                f"{stray} Episodes that were joined into one record look so.",
            ),
        }[self.place]
        return self.warning(
            Code.MISPLACED_FLAG,
            f"{title} in {self.episodes}",
            f"In {counted(self.right, 'other')} it marks the {end} step alone. {detail}",
            f"Set it on the {end} step where you write, or leave the episode out:",
        )
