"""Uses a dataset in every way under a memory cap, and prints what it was told as JSON.

Its records have a number `n`. Record 1 has a feature `x` that is past some limit.
"""

import json
import resource
import sys
import time
import warnings

resource.setrlimit(resource.RLIMIT_AS, (2_000_000_000, 2_000_000_000))

import tfrwidget  # noqa: E402
from tfrwidget._base import limits  # noqa: E402
from tfrwidget._widget.dispatch import answer  # noqa: E402

path, filter_text = sys.argv[1], sys.stdin.read()
limits.DISTINCT_KEYS = int(sys.argv[2])
said, seconds = {}, {}


def attempt(name, action):
    start = time.process_time()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = action()
        except (tfrwidget.TFRecordError, KeyError) as error:
            result = f"{type(error).__name__}: {error}"
    said[name] = [result, *(str(warning.message) for warning in caught)]
    seconds[name] = time.process_time() - start
    return result


def request(op, **arguments):
    while "pending" in (reply := answer(lambda: view._handle({"op": op, "args": arguments}))):  # noqa: SLF001
        pass
    return reply


def rows():
    """Each row's `n` and `x`."""
    found = []
    while len(found) < len(opened):
        page = request(
            "rows", query=everything, start=len(found), count=9, columns=columns, side=64
        )
        found += [row.get("note") or row["cells"] for row in page["result"]["rows"]]
    return found


def statistics():
    while not view._state.status()["isResting"]:
        request("work")["result"]
    while True:
        reply = request("statistics", column=columns[1])["result"]
        if not (reply["decoding"] and reply["decoding"]["isWorking"]):
            return reply.get("failure")


def show():
    global view
    view = tfrwidget.TFRView(path, selected=1)


opened = tfrwidget.open(path)
columns = ["f:n", "f:x"]
everything = {"scope": "", "filter": "", "sort": None}
attempt("iterate", lambda: [record.intact for record in opened])
attempt("decode", lambda: opened[1].decode("x").shape)
attempt("neighbours", lambda: [int(opened[at].decode("n")) for at in (0, 2)])
attempt("profile", lambda: opened.profile().features["n"].max)
attempt("decoded", lambda: opened.profile().features["x"].coverage)
attempt("where", lambda: opened.where(filter_text).tolist())
attempt("where again", lambda: opened.where("n == 2").tolist())
attempt("export", lambda: opened.to_arrow().num_rows)
attempt("export some", lambda: opened.to_arrow(features=["n"]).num_rows)
attempt("diagnose", lambda: list(map(str, opened.diagnose())))
attempt("view", show)
attempt("rows", rows)
attempt("record", lambda: request("record", address=[0, 1], views=[]))
attempt(
    "tree", lambda: request("card", address=[0, 1], column=columns[1], options={"axes": [0] * 99})
)
attempt("list", lambda: request("list", query=everything | {"filter": filter_text}))
attempt("statistics", statistics)
attempt("overview", lambda: request("overview")["result"])
said["overview"][0]["columns"] = len(said["overview"][0]["columns"])
print(json.dumps({"said": said, "seconds": seconds}, default=lambda other: type(other).__name__))
