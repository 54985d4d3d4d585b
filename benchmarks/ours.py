"""One measurement of tfrwidget in a fresh process: ours.py TASK PATH. Prints JSON."""

import json
import os
import pickle
import random
import sys
import time
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

TASK, PATH = sys.argv[1:]
_ROWS = 40


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def memory(field: str) -> float:
    """Megabytes: VmRSS is the present resident size, and VmHWM its peak."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1000


def first_view(tfrwidget: Any) -> dict[str, float]:
    """With the static table that `display` asks for."""
    first, *again = (seconds(lambda: tfrwidget.TFRView(PATH)._repr_mimebundle_()) for _ in range(4))
    return {"first": first, "again": min(again)}


def _request(view: Any, op: str, **arguments: Any) -> Any:
    return view._handle({"op": op, "args": arguments})  # noqa: SLF001


def browse(tfrwidget: Any) -> dict[str, float]:
    """Runs of rows at random places, through the handler that the front end calls."""
    from tfrwidget._api.dataset import analysis_of

    view = tfrwidget.TFRView(PATH)
    count, query = len(view.dataset), {"scope": "", "filter": "", "sort": None}
    columns = [column["id"] for column in _request(view, "overview")["columns"]]

    def fetch(start: int) -> None:
        stop = start + _ROWS
        while start < stop:
            arguments = {"query": query, "start": start, "count": stop - start, "side": 80}
            start += len(_request(view, "rows", columns=columns, **arguments)["rows"])

    starts = random.Random(0).sample(range(count - _ROWS), 100)
    times = sorted(seconds(lambda start=start: fetch(start)) for start in starts)  # type: ignore[misc]
    reader: Any = analysis_of(view.dataset).records.shards[0].reader
    size = len(pickle.dumps(reader.index))
    return {"median": times[50], "slow": times[94], "index": size / count}


def inspect(tfrwidget: Any) -> dict[str, float]:
    """Until the first record's first card is drawn. The imports are not timed."""
    view_class = tfrwidget.TFRView

    def show() -> None:
        view = view_class(PATH)
        view._repr_mimebundle_()
        first = view._first_paint["body"]["record"]["cards"][0]  # noqa: SLF001
        if "column" in first and "preview" not in first:
            _request(view, "card", address=[0, 0], column=first["column"], options={})

    return {"seconds": seconds(show)}


def profile_on_one_core(tfrwidget: Any) -> dict[str, float]:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    return TASKS["profile"](tfrwidget)


def filter_twice(tfrwidget: Any) -> dict[str, float]:
    dataset = tfrwidget.open(PATH)
    first = seconds(lambda: dataset.where("int_2 == 3"))
    return {"first": first, "second": seconds(lambda: dataset.where("int_2 > 90"))}


def debug(tfrwidget: Any) -> dict[str, float]:
    dataset = tfrwidget.open(PATH)
    spec = "{'id': FixedLenFeature([], tf.int64), 'word': FixedLenFeature([], tf.string)}"
    error = "Input to reshape is a tensor with 9 values, but the requested shape has 18"
    return {
        "seconds": seconds(dataset.diagnose),
        "check": seconds(lambda: dataset.check(spec)),
        "explain": seconds(lambda: dataset.explain(error)),
    }


TASKS: dict[str, Callable[[Any], dict[str, float]]] = {
    "view": first_view,
    "count": lambda tfrwidget: {"seconds": seconds(lambda: len(tfrwidget.open(PATH)))},
    "browse": browse,
    "inspect": inspect,
    "profile": lambda tfrwidget: {"seconds": seconds(tfrwidget.open(PATH).profile)},
    "profile on one core": profile_on_one_core,
    "where": filter_twice,
    "diagnose": debug,
}

if __name__ == "__main__":
    if TASK != "view":
        import_module("ipykernel.kernelapp")  # What an idle kernel holds.
    idle = memory("VmRSS")
    importing = seconds(lambda: import_module("tfrwidget"))
    figures = TASKS[TASK](import_module("tfrwidget"))
    print(json.dumps(figures | {"import": importing, "memory": memory("VmHWM") - idle}))
