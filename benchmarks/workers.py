"""Two worker processes against one, on the table in one file and in 16 shards."""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import tfrwidget
from tfrwidget._base.job import SHOWS_PROGRESS

from .workloads import workload

TASKS: dict[str, Callable[[tfrwidget.Dataset, Executor | None], object]] = {
    "profile": lambda dataset, executor: dataset.profile(executor=executor),
    "where": lambda dataset, executor: dataset.where("int_1 == 3", executor=executor),
    "diagnose": lambda dataset, executor: dataset.diagnose(executor=executor),
}


def seconds(task: str, name: str, executor: Executor | None) -> float:
    start = time.perf_counter()
    TASKS[task](tfrwidget.open(workload(name)), executor)
    return time.perf_counter() - start


def main(rounds: int) -> None:
    """The best round counts, so the first, in which the workers start and import, does not."""
    spawn = get_context("spawn")
    with ProcessPoolExecutor(1, spawn) as single, ProcessPoolExecutor(2, spawn) as pair:
        for task, name in product(TASKS, ("table", "16 shards")):
            runs = [[seconds(task, name, e) for e in (None, single, pair)] for _ in range(rounds)]
            threads, one, two = map(min, zip(*runs, strict=True))
            print(
                f"{task} of {name}: no executor {threads:.2f} s, one worker {one:.2f} s, "
                f"two {two:.2f} s, {one / two:.2f}x as fast as one"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    SHOWS_PROGRESS.set(False)
    main(parser.parse_args().rounds)
