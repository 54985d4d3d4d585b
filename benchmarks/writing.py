"""`tfrwidget.write` beside TensorFlow's writer and beside a file copy, and the memory it takes."""

import argparse
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pyarrow as pa

import tfrwidget
from tfrwidget._base.job import SHOWS_PROGRESS

from .workloads import table_columns

ROOT = Path(__file__).parent.parent
Rows = list[dict[str, Any]]
Writer = Callable[[str], object]


def _best_times(writers: dict[str, Writer], name: str, rounds: int) -> dict[str, float]:
    """They take turns, so that a busy spell slows them all."""
    times: dict[str, list[float]] = {label: [] for label in writers}
    for _ in range(rounds):
        for label, write in writers.items():
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                write(f"{folder}/{name}")
                times[label].append(time.perf_counter() - start)
    return {label: min(seconds) for label, seconds in times.items()}


def _with_tensorflow(path: str, rows: Rows) -> None:
    """Filling an Example in place is quicker than the nested constructors of the tutorials."""
    tf = sys.modules["tensorflow"]
    lists = {int: "int64_list", float: "float_list", bytes: "bytes_list"}
    kinds = {name: lists[type(value)] for name, value in rows[0].items()}
    with tf.io.TFRecordWriter(path, "GZIP" if path.endswith(".gz") else "") as writer:
        for row in rows:
            example = tf.train.Example()
            features = example.features.feature
            for name, value in row.items():
                getattr(features[name], kinds[name]).value.append(value)
            writer.write(example.SerializeToString())


def _table(count: int) -> Any:
    """Its floats are cast on purpose, since the largest would lose cents."""
    table = pa.table(table_columns(count))
    kinds = [pa.float32() if kind == pa.float64() else kind for kind in table.schema.types]
    return table.cast(pa.schema(zip(table.column_names, kinds, strict=True)))


def encoding(count: int, rounds: int) -> None:
    import_module("tensorflow")
    rows = (table := _table(count)).to_pylist()
    forms = {"dicts": rows, "an Arrow table": table, "a DataFrame": table.to_pandas()}
    writers: dict[str, Writer] = {"": partial(_with_tensorflow, rows=rows)}
    writers |= {label: partial(tfrwidget.write, records=form) for label, form in forms.items()}
    for name in ("table.tfrecord", "table.tfrecord.gz"):
        theirs = (times := _best_times(writers, name, rounds)).pop("")
        for label, ours in times.items():
            print(
                f"{count:,} rows as {label} to {name}: {ours:.2f} s, TensorFlow {theirs:.2f} s, "
                f"{theirs / ours:.1f}x as fast"
            )


def _copy(source: Path, path: str, is_shuffled: bool = False) -> None:
    """The source is opened anew, so that finding its records is part of the time."""
    with tfrwidget.open(source) as dataset:
        tfrwidget.write(path, dataset.shuffle(0) if is_shuffled else dataset).close()


def _repeated(part: Path, times: int) -> Path:
    """Files of records, also gzipped ones, can be laid end to end."""
    data, path = part.read_bytes(), part.with_name(f"{times}-times-{part.name}")
    with path.open("wb") as file:
        file.writelines([data] * times)
    return path


def resharding(folder: Path, size: int, rounds: int) -> None:
    pictures = [{"image": bytes([n]) * 100_000} for n in range(100)]
    for label, records in {"table rows": _table(25_000), "records of 100 kB": pictures}.items():
        part = Path(tfrwidget.write(folder / "part", records, overwrite=True).files[0])
        source = _repeated(part, max(1, round(size / part.stat().st_size)))
        writers: dict[str, Writer] = {
            "copy": partial(shutil.copyfile, source),
            "shards": partial(_copy, source),
        }
        times = _best_times(writers, "data.tfrecord@16", rounds)
        print(
            f"{source.stat().st_size / 1e6:,.0f} MB of {label} to 16 shards: "
            f"{times['shards']:.2f} s, {times['shards'] / times['copy']:.1f}x a file copy"
        )
        source.unlink()


def shuffling(folder: Path, count: int, rounds: int) -> None:
    for name in ("table.tfrecord", "table.tfrecord.gz"):
        source = Path(tfrwidget.write(folder / name, _table(count)).files[0])
        writers: dict[str, Writer] = {
            "ordered": partial(_copy, source),
            "shuffled": partial(_copy, source, is_shuffled=True),
        }
        times = _best_times(writers, name, rounds)
        print(
            f"a shuffled copy of {count:,} records of {name}: {times['shuffled']:.2f} s, "
            f"{times['shuffled'] / times['ordered']:.1f}x an ordered one"
        )


def memory(folder: Path, count: int, size: int) -> None:
    """At ten times the sizes that are timed, each in a process of its own."""
    part = Path(tfrwidget.write(folder / "part", _table(count // 10), overwrite=True).files[0])
    for what, times in (("shards", round(10 * size / part.stat().st_size)), ("shuffled", 100)):
        source = _repeated(part, max(1, times))
        command = [sys.executable, "-m", "benchmarks.writing", "--peak-of", what, str(source)]
        peak = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True)
        print(f"{source.stat().st_size / 1e6:,.0f} MB, {what}: {peak.stdout.strip()} MB of memory")
        source.unlink()


def _peak_megabytes() -> int:
    """On Linux, getrusage would count what the parent held when it forked."""
    if not (status := Path("/proc/self/status")).exists():
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 10**6
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) // 1000


def main() -> None:
    parts = ["encoding", "resharding", "shuffling", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--megabytes", type=int, default=1000, help="the size to re-shard")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peak-of", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if Path(sys.prefix).name != ".venv-peers":
        command = [str(ROOT / ".venv-peers/bin/python"), "-m", "benchmarks.writing", *sys.argv[1:]]
        sys.exit(subprocess.run(command, cwd=ROOT).returncode)
    SHOWS_PROGRESS.set(False)
    rows, size, rounds = arguments.rows, arguments.megabytes * 10**6, arguments.rounds
    with tempfile.TemporaryDirectory() as name:
        if arguments.peak_of:
            what, source = arguments.peak_of
            _copy(Path(source), f"{name}/data.tfrecord@16", what == "shuffled")
            print(_peak_megabytes())
            return
        runs = {
            "encoding": partial(encoding, rows, rounds),
            "resharding": partial(resharding, Path(name), size, rounds),
            "shuffling": partial(shuffling, Path(name), rows, rounds),
            "memory": partial(memory, Path(name), rows, size),
        }
        for part in arguments.only:
            runs[part]()


if __name__ == "__main__":
    main()
