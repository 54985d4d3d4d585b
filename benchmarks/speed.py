"""Speed and memory beside TensorFlow and TFDV. Each figure is the best of some alternating runs."""

import argparse
import atexit
import json
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from functools import cache
from pathlib import Path
from subprocess import DEVNULL, PIPE

from .workloads import WORKLOADS, workload

HERE = Path(__file__).parent
Figures = dict[str, float]


def _cached(path: Path) -> Path:
    """Read into the page cache, so that no one pays for the disk."""
    for each in path.iterdir() if path.is_dir() else [path]:
        with each.open("rb") as file:
            while file.read(1 << 24):
                pass
    return path


def measure(task: str, path: Path) -> Figures:
    command = [sys.executable, str(HERE / "ours.py"), task, str(_cached(path))]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return dict(json.loads(done.stdout.splitlines()[-1]))


def ours(task: str, name: str) -> Callable[[], Figures]:
    return lambda: measure(task, workload(name))


class Peer:
    """A process of peer.py, which imports its library once and is idle between timings."""

    def __init__(self, environment: str = ".venv-peers") -> None:
        command = [str(HERE.parent / environment / "bin/python"), str(HERE / "peer.py")]
        self._process = subprocess.Popen(
            command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True
        )

    def __call__(self, task: str, name: str) -> Callable[[], Figures]:
        def take() -> Figures:
            print(task, _cached(workload(name)), file=self._process.stdin, flush=True)
            for line in self._process.stdout or ():
                if line.startswith("seconds "):
                    return {"seconds": float(line.split()[1])}
            raise RuntimeError(f"benchmarks/peer.py failed at `{task} {workload(name)}`.")

        return take

    def close(self) -> None:
        self._process.communicate()


@cache
def _tensorflow() -> Peer:
    atexit.register((started := Peer()).close)
    return started


def peer(task: str, name: str) -> Callable[[], Figures]:
    return _tensorflow()(task, name)


def _import_tensorflow() -> Figures:
    with closing(Peer()) as fresh:
        return fresh("import", "tokens")()


def best(rounds: int, *measures: Callable[[], Figures]) -> list[Figures]:
    results = zip(*([take() for take in measures] for _ in range(rounds)), strict=True)
    return [{name: min(run[name] for run in runs) for name in runs[0]} for runs in results]


def opening(rounds: int) -> None:
    names = (*WORKLOADS, "table x10")
    tensorflow, *views = best(rounds, _import_tensorflow, *(ours("view", n) for n in names))
    print(f"import tensorflow: {(importing := tensorflow['seconds']):.2f} s")
    print(f"import tfrwidget: {min(view['import'] for view in views):.2f} s")
    for name, view in zip(names, views, strict=True):
        fresh = view["import"] + view["first"]
        print(
            f"TFRView {name}: {view['again']:.3f} s, 1/{importing / view['again']:.0f} of that; "
            f"with imports {fresh:.2f} s, 1/{importing / fresh:.1f}"
        )


def counting(rounds: int) -> None:
    for name in WORKLOADS:
        mine, theirs = (
            f["seconds"] for f in best(rounds, ours("count", name), peer("count", name))
        )
        print(f"len {name}: {mine:.2f} s, tf.data {theirs:.2f} s, {theirs / mine:.1f}x faster")


def browsing(rounds: int) -> None:
    for name in WORKLOADS:
        [found] = best(rounds, ours("browse", name))
        print(
            f"40 rows of {name}: median {1000 * found['median']:.0f} ms, 95th percentile "
            f"{1000 * found['slow']:.0f} ms; index {found['index']:.1f} B a record; "
            f"{found['memory']:.0f} MB"
        )


def profiling(rounds: int) -> None:
    for name in WORKLOADS:
        mine, alone, theirs = best(
            rounds, ours("profile", name), ours("profile on one core", name), peer("parse", name)
        )
        print(
            f"profile {name}: {mine['seconds']:.2f} s, {mine['memory']:.0f} MB; parse_example "
            f"{theirs['seconds']:.2f} s, {mine['seconds'] / theirs['seconds']:.2f}x its time; "
            f"on one core {alone['seconds']:.2f} s, {alone['memory']:.0f} MB"
        )


def sharding(rounds: int) -> None:
    many, one = best(rounds, ours("profile", "2,000 shards"), ours("profile", "small table"))
    print(
        f"profile of 100,000 records in 2,000 shards: {many['seconds']:.2f} s, "
        f"{many['seconds'] / one['seconds']:.1f}x the time in one file"
    )


def filtering(rounds: int) -> None:
    mine, theirs = best(rounds, ours("where", "table"), peer("parse", "table"))
    print(
        f"where: {mine['first']:.2f} s, {mine['first'] / theirs['seconds']:.2f}x parse_example's "
        f"time; again {1000 * mine['second']:.0f} ms; {mine['memory']:.0f} MB"
    )


def diagnosing(rounds: int) -> None:
    mine, profile = best(rounds, ours("diagnose", "table"), ours("profile", "table"))
    print(
        f"diagnose: {mine['seconds']:.2f} s, {mine['seconds'] / profile['seconds']:.2f}x profile's "
        f"time; then check {mine['check']:.3f} s, explain {mine['explain']:.3f} s"
    )
    mine, epoch = best(rounds, ours("diagnose", "jpegs"), peer("decode_jpeg", "jpegs"))
    print(
        f"diagnose jpegs: {mine['seconds']:.2f} s; a decode_jpeg epoch {epoch['seconds']:.2f} s, "
        f"{mine['seconds'] / epoch['seconds']:.2f}x its time"
    )


def scaling(rounds: int) -> None:
    for task, figure in (("profile", "seconds"), ("where", "first")):
        small, large = best(1, ours(task, "table"), ours(task, "table x10"))
        print(
            f"{task} at ten times the records: {large[figure] / small[figure]:.1f}x the time; "
            f"{small['memory']:.0f} MB, then {large['memory']:.0f} MB"
        )


def tfdv(rounds: int) -> None:
    for name in WORKLOADS:
        with closing(Peer(".venv-tfdv")) as validator:
            runs = best(1, ours("profile", name), validator("tfdv", name))
        mine, theirs = (figures["seconds"] for figures in runs)
        print(f"profile {name}: {mine:.2f} s, TFDV {theirs:.1f} s, {theirs / mine:.1f}x faster")


PARTS = (opening, counting, browsing, profiling, sharding, filtering, diagnosing, scaling, tfdv)

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(part.__name__ for part in PARTS))
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for part in PARTS:
        if not arguments.parts or part.__name__ in arguments.parts:
            part(arguments.rounds)
