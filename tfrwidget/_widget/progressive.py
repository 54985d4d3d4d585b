"""Panels that fill in: each request gives their job a slice, and shows what there is so far."""

from .._base.job import Job
from .._protocol.table import Coverage
from .dispatch import advance
from .state import ViewState


def fill(state: ViewState, job: Job, *, has_begun: bool) -> None:
    """Like the view's own scan, the job rests while the user has stopped it."""
    if not (state.is_paused and has_begun):
        advance(job)


def coverage_of(state: ViewState, job: Job, text: str, *, is_complete: bool) -> Coverage:
    return {
        "text": text,
        "isComplete": is_complete,
        "isWorking": not job.done and not state.is_paused,
        "progress": job.progress,
    }
