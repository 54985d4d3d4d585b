"""What `compare` costs beside a `diagnose` of each side, and at ten times the records."""

import argparse
import time
from collections.abc import Callable

import tfrwidget
from tfrwidget._base.job import SHOWS_PROGRESS

from .workloads import workload

Work = Callable[[tfrwidget.Dataset, tfrwidget.Dataset], object]
Run = tuple[Work, str, str]


def compare(first: tfrwidget.Dataset, second: tfrwidget.Dataset) -> object:
    return first.compare(second).report


def diagnose_both(first: tfrwidget.Dataset, second: tfrwidget.Dataset) -> object:
    return first.diagnose(), second.diagnose()


def seconds(work: Work, left: str, right: str) -> float:
    """On datasets that are opened afresh, and so remember nothing."""
    with tfrwidget.open(workload(left)) as first, tfrwidget.open(workload(right)) as second:
        start = time.perf_counter()
        work(first, second)
        return time.perf_counter() - start


def best(rounds: int, *runs: Run) -> list[float]:
    times = [[seconds(*run) for run in runs] for _ in range(rounds)]
    return list(map(min, zip(*times, strict=True)))


def halves(rounds: int) -> None:
    for name in ("table", "tokens", "jpegs"):
        sides = f"even {name}", f"odd {name}"
        mine, theirs = best(rounds, (compare, *sides), (diagnose_both, *sides))
        print(f"compare {name}: {mine:.2f} s, diagnose twice {theirs:.2f} s, {mine / theirs:.2f}x")


def scaling(rounds: int) -> None:
    for label, left, right in (("in two halves", "even ", "odd "), ("with themselves", "", "")):
        runs = [(compare, left + name, right + name) for name in ("table", "small table")]
        large, small = best(rounds, *runs)
        print(f"compare a million records {label}: {large:.2f} s, {large / small:.1f}x 100,000")


if __name__ == "__main__":
    parts = {"halves": halves, "scaling": scaling}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    SHOWS_PROGRESS.set(False)
    for name in arguments.parts or parts:
        parts[name](arguments.rounds)
