"""Long work as short steps, so that it can show progress, stop, and resume.

A `Job` is anything that can be stepped. Work that reads best as straight code is written as a
generator, and `Task` makes a job of it. `run_for` gives a job a slice of time, as the widget does.
`run` and `finish` take it to its end, as the API and the command line do.
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

_QUIET_SECONDS = 1.0
_STEP_SECONDS = 0.03
SHOWS_PROGRESS = ContextVar("shows_progress", default=True)
_HAS_BAR = ContextVar("has_bar", default=False)
T = TypeVar("T")


class Job(Protocol):
    """Work that goes on a step at a time. A step whose read fails can be tried again."""

    @property
    def done(self) -> bool: ...

    @property
    def progress(self) -> float:
        """From 0 to 1."""

    def step(self) -> None: ...


class Stage(NamedTuple):
    """A job that a Task waits for, and what a progress bar says meanwhile."""

    label: str
    job: Job


TaskSteps = Generator[Stage | float | None, None, T]
"""Yields None where it may pause, a number to report its progress too, or a Stage to wait for."""


class Task(Generic[T]):
    """A generator as a job. What the generator returns becomes `result`.

    If a Stage fails or is interrupted, the task can go on from there. If the generator itself
    raises, its work is lost, and every later step raises the same error.
    """

    result: T

    def __init__(self, steps: TaskSteps[T] | Iterator[None], label: str = "") -> None:
        self.label = label
        self.done = False
        self.failure: BaseException | None = None
        self._steps: Iterator[Stage | float | None] = steps
        self._awaited: Job | None = None
        self._progress = 0.0

    @property
    def progress(self) -> float:
        """Of the present stage."""
        return 1.0 if self.done else self._awaited.progress if self._awaited else self._progress

    def step(self) -> None:
        if self.failure:
            raise self.failure
        if self._awaited and not self._awaited.done:
            self._awaited.step()
        elif not self.done:
            try:
                self._resume()
            except StopIteration as end:
                self.result, self.done = end.value, True
            except BaseException as error:
                self.failure = error
                raise

    def _resume(self) -> None:
        deadline = time.perf_counter() + _STEP_SECONDS
        while True:
            yielded = next(self._steps)
            if isinstance(yielded, Stage):
                self.label, self._awaited = yielded
                return
            if yielded is not None:
                self._awaited, self._progress = None, yielded
            if time.perf_counter() > deadline:
                return


@dataclass(frozen=True)
class Until:
    """Another job, cut short once a condition holds."""

    job: Job
    reached: Callable[[], bool]
    fraction: Callable[[], float] | None = None

    @property
    def done(self) -> bool:
        return self.reached() or self.job.done

    @property
    def progress(self) -> float:
        return min(1.0, self.fraction()) if self.fraction else self.job.progress

    def step(self) -> None:
        self.job.step()


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C until the block ends, for a commit that takes many statements."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    held: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if held:
        handler(held[0], None)


def in_background(function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    """Like `map`, but each call runs in a thread while the next item is being made."""
    with ThreadPoolExecutor(1) as pool:
        pending: list[Future[T]] = []
        for item in items:
            results = [future.result() for future in pending]
            pending = [pool.submit(function, item)]
            yield from results
        yield from (future.result() for future in pending)


def run_for(job: Job, seconds: float) -> bool:
    """Step for about this long, at least once. Returns whether the job is done."""
    deadline = time.perf_counter() + seconds
    while not job.done:
        job.step()
        if time.perf_counter() >= deadline:
            break
    return job.done


def run(job: Job, label: str) -> None:
    """Step to the end, with a progress bar if that takes a while."""
    _run(job, lambda: label)


def finish(task: Task[T]) -> T:
    """Like `run`, and gives the task's result."""
    _run(task, lambda: task.label)
    return task.result


@contextmanager
def counting_bar(label: str, total: int | None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each number of records done. Only the outermost bar shows.

    It appears if the work takes a while, as a running count if the total is unknown.
    """
    is_shown = SHOWS_PROGRESS.get() and not _HAS_BAR.get()
    deadline, done, bar = time.perf_counter() + _QUIET_SECONDS, 0, None

    def advance(count: int) -> None:
        nonlocal done, bar
        done += count
        if bar is not None:
            bar.update(count)
        elif is_shown and time.perf_counter() > deadline:
            from tqdm.auto import tqdm

            bar = tqdm(desc=label, total=total, initial=done, unit=" records", leave=False)
            stack.enter_context(bar)

    with ExitStack() as stack:
        stack.callback(_HAS_BAR.reset, _HAS_BAR.set(True))
        yield advance


def _run(job: Job, label: Callable[[], str]) -> None:
    if run_for(job, _QUIET_SECONDS if SHOWS_PROGRESS.get() else math.inf):
        return
    from tqdm.auto import tqdm

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    while not job.done:
        shown = label()
        with tqdm(
            desc=shown, total=1.0, initial=job.progress, bar_format=layout, leave=False
        ) as bar:
            while not run_for(job, 0.1) and label() == shown:
                bar.update(job.progress - bar.n)
