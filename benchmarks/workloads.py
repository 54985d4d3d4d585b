"""The workloads, made once and kept in benchmarks/data. Run this module to make them all."""

import gzip
import io
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import tfrwidget
from tfrwidget._base.job import SHOWS_PROGRESS
from tfrwidget._protos.messages import message_class
from tfrwidget._records.framing import frame

DATA = Path(__file__).parent / "data"
CITIES = [name.encode() for name in ("oslo", "lima", "pune", "kyiv", "rome", "doha", "baku")]
WORKLOADS = ("table", "table.gz", "tokens", "jpegs")
_PARTS_OF_OTHERS = {
    "16 shards": ("table-16.tfrecord@16", "table", slice(None)),
    "2,000 shards": ("table-2000.tfrecord@2000", "table", slice(100_000)),
    "small table": ("table-small.tfrecord", "table", slice(100_000)),
    **{
        f"{half} {name}": (f"{half}-{name.replace(' ', '-')}.tfrecord", name, slice(start, None, 2))
        for name in ("table", "small table", "tokens", "jpegs")
        for start, half in enumerate(("even", "odd"))
    },
}


def _example(features: dict[str, Any]) -> bytes:
    example = message_class("Example")()
    for name, values in features.items():
        kind = {int: "int64_list", float: "float_list", bytes: "bytes_list"}[type(values[0])]
        getattr(example.features.feature[name], kind).value.extend(values)
    return bytes(example.SerializeToString())


def table_columns(rows: int) -> dict[str, list[Any]]:
    """Eight ints, eight floats and four strings, from two distinct values to all distinct."""
    rng = np.random.default_rng(0)
    tops = (2, 10, 100, 1000, 10**4, 10**6, 2**40)
    columns: dict[str, list[Any]] = {"id": list(range(rows))}
    columns |= {f"int_{i}": rng.integers(0, top, rows).tolist() for i, top in enumerate(tops)}
    columns |= {f"float_{i}": rng.normal(i, 10.0**i / 100, rows).tolist() for i in range(8)}
    columns |= {f"city_{i}": [CITIES[n] for n in rng.integers(0, 7, rows)] for i in range(2)}
    columns["word"] = [b"w%d" % n for n in rng.zipf(1.3, rows) % 50_000]
    columns["user"] = [b"u%08x" % n for n in rng.integers(0, 2**32, rows)]
    return columns


def _table() -> Iterator[bytes]:
    columns = table_columns(1_000_000)
    for row in zip(*columns.values(), strict=True):
        yield _example({name: [value] for name, value in zip(columns, row, strict=True)})


def _tokens() -> Iterator[bytes]:
    rng = np.random.default_rng(1)
    for _ in range(100_000):
        inputs, targets = (rng.zipf(1.1, (2, 512)) % 32_000).tolist()
        yield _example({"inputs": inputs, "targets": targets})


def _jpegs() -> Iterator[bytes]:
    rng = np.random.default_rng(2)
    for number in range(10_000):
        coarse = Image.fromarray(rng.integers(0, 256, (74, 98, 3), np.uint8))
        file = io.BytesIO()
        coarse.resize((640, 480), Image.Resampling.BILINEAR).save(file, "JPEG", quality=89)
        yield _example({"image": [file.getvalue()], "label": [number % 100]})


def _made(name: str, write: Callable[[Any], object]) -> Path:
    path = DATA / name
    if not path.exists():
        DATA.mkdir(exist_ok=True)
        with (partial := path.with_suffix(".partial")).open("wb") as file:
            write(file)
        partial.rename(path)
    return path


def _copy(source: Path, file: Any, times: int = 1) -> None:
    for _ in range(times):
        with source.open("rb") as original:
            shutil.copyfileobj(original, file)


def _rewritten(name: str, source: str, which: slice) -> Path:
    """Some of another workload's records, in a folder of their own."""
    if not (folder := DATA / name.partition(".")[0]).exists():
        tfrwidget.write(folder / name, tfrwidget.open(workload(source))[which]).close()
    return folder


def workload(name: str) -> Path:
    if name in _PARTS_OF_OTHERS:
        return _rewritten(*_PARTS_OF_OTHERS[name])
    if name == "table.gz":

        def compress(file: Any) -> None:
            with gzip.GzipFile(fileobj=file, mode="wb", compresslevel=6) as packed:
                _copy(workload("table"), packed)

        return _made("table.tfrecord.gz", compress)
    if name == "table x10":
        return _made("table-x10.tfrecord", lambda f: _copy(workload("table"), f, 10))
    payloads = {"table": _table, "tokens": _tokens, "jpegs": _jpegs}[name]
    return _made(f"{name}.tfrecord", lambda file: file.writelines(map(frame, payloads())))


if __name__ == "__main__":
    SHOWS_PROGRESS.set(False)
    for each in (*WORKLOADS, "table x10", *_PARTS_OF_OTHERS):
        workload(each)
