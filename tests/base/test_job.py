"""A generator as a job."""

import pytest

from tfrwidget._base import job
from tfrwidget._base.job import Stage, Task, finish


class Flaky:
    """A job of three steps, whose second fails once."""

    def __init__(self):
        self.steps, self.has_failed = 0, False

    done = property(lambda self: self.steps == 3)
    progress = property(lambda self: self.steps / 3)

    def step(self):
        if self.steps == 1 and not self.has_failed:
            self.has_failed = True
            raise OSError
        self.steps += 1


def test_a_task_goes_on_after_its_stage_failed():
    def steps():
        yield Stage("Reading", stage := Flaky())
        return stage.steps

    task = Task(steps())
    with pytest.raises(OSError):
        finish(task)
    assert (task.label, task.progress) == ("Reading", 1 / 3)
    assert finish(task) == 3


def test_a_task_whose_generator_raised_never_seems_done(monkeypatch):
    def steps():
        yield 0.5
        raise MemoryError

    monkeypatch.setattr(job, "_STEP_SECONDS", -1)
    task = Task(steps())
    task.step()
    assert task.progress == 0.5
    for _ in range(2):
        with pytest.raises(MemoryError):
            task.step()
    assert not task.done
