"""The longest step of each long job. Stop, or an interrupt, waits for one step at most."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import tfrwidget
from tfrwidget._analysis.analysis import Analysis
from tfrwidget._api.dataset import analysis_of
from tfrwidget._base.job import SHOWS_PROGRESS, Job

from .workloads import workload

JOBS: dict[str, Callable[[Analysis, Analysis], Job]] = {
    "count": lambda analysis, _: analysis.records,
    "diagnose": lambda analysis, _: analysis.diagnose(),
    "compare": lambda analysis, other: analysis.compare(other),
}


def longest_step(job: Job) -> float:
    longest = 0.0
    while not job.done:
        start = time.perf_counter()
        job.step()
        longest = max(longest, time.perf_counter() - start)
    return longest


def measure(name: str, path: Path) -> None:
    steps = []
    for label, start in JOBS.items():
        with tfrwidget.open(path) as first, tfrwidget.open(path) as second:
            job = start(analysis_of(first), analysis_of(second))
            steps.append(f"{label} {longest_step(job):.2f} s")
    print(f"longest step on {name}: {', '.join(steps)}")


if __name__ == "__main__":
    SHOWS_PROGRESS.set(False)
    for name in ("table", "tokens", "jpegs", "2,000 shards"):
        measure(name, workload(name))
    with tempfile.TemporaryDirectory() as folder:
        wide = ({f"k{k}": k + n for k in range(2000)} for n in range(100))
        tfrwidget.write(path := Path(folder, "wide.tfrecord"), wide).close()
        measure("2,000 keys", path)
