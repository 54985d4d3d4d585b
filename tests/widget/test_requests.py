"""Every request of the front end, with no browser. `ask` holds each reply to its declared type."""

import io
from typing import get_args, get_type_hints

import numpy as np
import pytest
from PIL import Image

from tests.support.files import encoded, field, frame, picture, varint, wav, write
from tests.support.scenes import write_scenes
from tests.support.widget import EVERYTHING, ask, conforms, labels, reply_to, scan
from tfrwidget import TFRView
from tfrwidget._codegen import READERS
from tfrwidget._protocol.findings import Framework
from tfrwidget._protocol.previews import Previews, View
from tfrwidget._render.previews import PREVIEWS
from tfrwidget._widget.dispatch import HANDLERS

COVERED = set()
FIRST = [0, 0]
SPLITS = {"sides": ["split:train", "split:val"], "query": None}


def covers(*ops):
    """Says which requests a test is about."""
    COVERED.update(ops)
    return lambda test: test


def test_no_request_is_left_out():
    assert set(HANDLERS) == COVERED


def test_the_protocol_names_every_preview_and_reader():
    returned = {view: get_type_hints(draw)["return"] for view, draw in PREVIEWS.items()}
    assert returned == get_type_hints(Previews) and set(returned) == set(View)
    assert set(get_args(Framework)) == set(READERS)


def test_a_reply_of_another_shape_does_not_conform():
    declared = get_type_hints(HANDLERS["address"])["return"]
    assert conforms({"address": [0, 1]}, declared)
    for wrong in ({}, {"address": [0]}, {"address": [0, "1"]}, {"address": [0, 1], "row": 1}):
        assert not conforms(wrong, declared)


@pytest.fixture
def view(tmp_path):
    """Records 0 to 11 are train, and 12 to 17 val. Record 5 has a third value in `xy`."""
    records = [
        {
            "image": encoded(np.full((6, 8, 3), (n, 50, 100), "u1")),
            "label": n % 3,
            "xy": [n + 0.5, 1.0, 2.0][: 3 if n == 5 else 2],
        }
        for n in range(18)
    ]
    write(tmp_path / "train.tfrecord", records[:12])
    write(tmp_path / "val.tfrecord", records[12:])
    return TFRView(tmp_path)


def colour(cell):
    return Image.open(io.BytesIO(cell["image"])).convert("RGB").getpixel((0, 0))


@covers("overview", "work", "charts", "statistics")
def test_the_dataset_as_a_whole(view):
    assert scan(view)["scanned"] == 18
    overview = ask(view, "overview")
    assert [column["name"] for column in overview["columns"]] == ["image", "label", "xy"]
    assert [scope["name"] for scope in overview["scopes"] if scope["isSplit"]] == ["train", "val"]
    [(_, chart)] = ask(view, "charts", columns=["f:label"])["charts"]
    assert [(bar["equals"], bar["count"]) for bar in chart["bars"]] == [(n, 6) for n in "012"]
    figures = ask(view, "statistics", column="f:label")
    assert figures["covers"] == 18 and ["mean", "1"] in figures["sections"][0]["rows"]


@covers("list", "rows", "tiles")
def test_rows_and_tiles(view):
    query = EVERYTHING | {"scope": "split:val", "filter": "label == 1"}
    assert labels(view, **query) == ["13", "16"]
    page = {"query": query, "start": 1, "count": 5, "side": 8}
    [row] = ask(view, "rows", **page, columns=["f:label", "f:xy"])["rows"]
    assert [cell["text"] for cell in row["cells"]] == ["1", "16.5, 1.0"]
    [tile] = ask(view, "tiles", **page, columns=["f:image"])["rows"][0]["cells"]
    assert (colour(tile), tile["caption"]) == ((16, 50, 100), "label 1")


@covers("address", "rowAt", "locate")
def test_records_and_rows_are_related(view):
    assert ask(view, "address", number=-2) == {"address": [1, 4]}
    query = EVERYTHING | {"filter": "label == 1"}
    assert ask(view, "rowAt", query=query, row=-1)["address"] == [1, 4]
    selected = {"address": [1, 4], "origin": "picked"}
    assert ask(view, "locate", query=query, selected=selected)["row"] == 5


@covers("record", "card", "probe", "copy")
def test_one_record(view):
    record = ask(view, "record", address=[1, 2], views=[["f:image", "numbers"]])
    assert (record["label"], record["cards"][0]["view"]) == ("14", "numbers")
    subject = {"address": [1, 2], "column": "f:image", "options": {}}
    assert colour(ask(view, "card", **subject)["preview"]) == (14, 50, 100)
    assert ask(view, "probe", **subject, at=[7, 2])["text"] == "[2, 7] = 14, 50, 100"
    assert ask(view, "copy", **subject | {"column": "f:xy"})["text"] == "14.5, 1.0"


@covers("media")
@pytest.mark.parametrize("channels", [1, 2])
def test_the_samples_played_are_those_that_decode_gives(dataset, channels):
    view = TFRView(dataset([{"clip": wav(0, channels, rate=22050)}]))
    subject = {"address": FIRST, "column": "f:clip", "options": {}}
    played = np.frombuffer(ask(view, "media", **subject)["data"], "<f4").reshape(-1, channels)
    np.testing.assert_array_equal(played, view.record.decode("clip"))
    assert ask(view, "card", **subject)["preview"]["rate"] == 22050


@covers("curves")
def test_the_curves_of_a_log(dataset):
    def event(step):
        value = field(1, b"loss") + b"\x15" + np.float32(1 / step).tobytes()
        return (
            b"\x09"
            + np.float64(1.7e9).tobytes()
            + b"\x10"
            + varint(step)
            + field(5, field(1, value))
        )

    [curve] = ask(TFRView(dataset(map(event, (1, 4, 2)))), "curves")["curves"]
    assert (curve["tag"], np.frombuffer(curve["x"]).tolist()) == ("loss", [1, 2, 4])
    assert np.frombuffer(curve["series"][0]).tolist() == [1, 0.5, 0.25]


@covers("bytes")
def test_the_bytes_of_a_record(dataset):
    assert ask(TFRView(dataset([{"n": 1}])), "bytes", address=FIRST, page=0)["data"] == frame(
        {"n": 1}
    )


@covers("alternatives", "choose", "chosen")
def test_reading_a_feature_as_another_type(dataset):
    view = TFRView(dataset([{"pixels": picture(40, 60, seed=n).tobytes()} for n in range(6)]))
    text = ask(view, "alternatives", address=FIRST, column="f:pixels")["alternatives"][0]["text"]
    before = view.record.decode("pixels").shape
    ask(view, "choose", column="f:pixels", text=text)
    assert view.record.decode("pixels").shape != before
    assert ask(view, "chosen")["text"] == f"read_as={ {'pixels': text}!r}"


@covers("diagnosis", "answer", "marks", "pair")
def test_findings(view):
    scan(view)
    [finding] = [each for each in ask(view, "diagnosis")["findings"] if each["columns"] == ["f:xy"]]
    assert labels(view, finding={"id": finding["id"], "records": finding["records"]}) == ["5"]
    sides = ask(view, "pair", column="f:xy", addresses=finding["pair"])["sides"]
    assert [side["cell"]["count"] for side in sides] == [2, 3]
    answer = ask(view, "answer", text="{'label': tf.io.FixedLenFeature([], tf.float32)}")
    assert (answer["kind"], answer["findings"][0]["records"]) == ("spec", 18)
    marks = ask(view, "marks", addresses=[[0, 4], [0, 5]])["marks"]
    marked = {(address[1], column) for address, column, _, _ in marks}
    assert marked == {(4, "f:label"), (5, "f:label"), (5, "f:xy")}


@covers("code")
def test_code_follows_the_scope_and_the_filter(view):
    scan(view)
    whole = ask(view, "code", framework="pytorch", query=EVERYTHING)
    assert whole["text"] == view.dataset.code("pytorch")
    query = EVERYTHING | {"scope": "split:val", "filter": "label == 1"}
    part = ask(view, "code", framework="tensorflow", query=query)
    assert '.splits["val"]' in part["text"] and 'where("label == 1")' in part["text"]
    assert part["summary"] == "Reads every record of val where label == 1."


@covers("batch", "batchCheck")
def test_batches(view):
    assert ask(view, "batch", query=EVERYTHING, size=4, number=0)["brokenCount"] == 0
    assert ask(view, "batch", query=EVERYTHING, size=4, number=1)["brokenCount"] == 1
    while (check := ask(view, "batchCheck", query=EVERYTHING, size=4))["coverage"]["isWorking"]:
        pass
    assert check["failing"] == 1


@covers("compare", "compareRows", "compareDetail")
def test_a_comparison(view):
    while (state := ask(view, "compare", pair=SPLITS))["state"] == "working":
        pass
    assert state["summary"]["counts"] == [12, 6]
    [row] = ask(view, "compareRows", pair=SPLITS, search="x", start=0, count=9)["rows"]
    assert row["types"] == ["float32[2–3]", "float32[2]"]
    detail = ask(view, "compareDetail", pair=SPLITS, column="f:xy", aspect=None, turn=0)
    assert [record["address"][0] for record in detail["records"]] == [0, 1]


@covers("objects", "crops")
def test_objects(tmp_path):
    view = TFRView(write_scenes(tmp_path))
    while (summary := ask(view, "objects", query=EVERYTHING))["coverage"]["isWorking"]:
        pass
    assert (summary["facts"][0], summary["facts"][-1]) == (
        "5 boxes on 3 images",
        "1 image with no boxes",
    )
    order = {"chosen": None, "order": "largest", "start": 0, "count": 1}
    [crop] = ask(view, "crops", query=EVERYTHING, **order)["crops"]
    assert (crop["address"], crop["column"], crop["box"]) == (FIRST, "f:image/encoded", 2)


@covers("flow", "stage")
def test_a_trace_gives_its_stages_and_their_lines(view):
    def length(payload):
        return np.frombuffer(payload, np.uint8)[:4]

    assert "no pipeline" in reply_to(view, "flow")["error"]["text"]
    traced = TFRView(view.dataset.trace(length, batch=4))
    assert [stage["records"] for stage in ask(traced, "flow")["stages"]] == [18, 18, 18]
    detail = ask(traced, "stage", stage=1, finding="", record=[1, 2], other=None)
    assert [record["label"] for record in detail["records"]] == ["14"]
    assert detail["blocks"][0]["rows"][1]["tensors"][0]["views"][0]["sizes"] == ["4"]


@covers("mark", "markRows", "markCrops")
def test_marks_are_record_numbers_whatever_the_list(view, tmp_path):
    ask(view, "mark", addresses=[[1, 2], [0, 1]], marked=True)
    assert view.marked == [1, 14]
    twos = EVERYTHING | {"filter": "label == 2"}
    ask(view, "markRows", query=twos, start=1, stop=3, marked=True)
    ask(view, "mark", addresses=[[0, 1]], marked=False)
    assert view.marked == [5, 8, 14] and len(view.dataset.drop(view.marked)) == 15
    version = reply_to(view, "checkFiles")["status"]["marksVersion"]
    assert labels(view, marked=version, filter="len(xy) == 2") == ["8", "14"]

    boxes = {f"image/object/bbox/{name}": [0.1] for name in ("xmin", "ymin")}
    records = [
        {"image/encoded": encoded(np.zeros((20, 20, 3), "u1")), **boxes}
        | {f"image/object/bbox/{name}": [end] for name in ("xmax", "ymax")}
        for end in (0.3, 0.9, 0.5, 0.7)
    ]
    (tmp_path / "boxes").mkdir()
    view = TFRView(write(tmp_path / "boxes/data.tfrecord", records))
    while ask(view, "objects", query=EVERYTHING)["coverage"]["isWorking"]:
        pass
    largest = {"query": EVERYTHING, "chosen": None, "order": "largest"}
    ask(view, "markCrops", **largest, start=0, stop=2, marked=True)
    assert view.marked == [1, 3]


def test_marks_from_python_are_checked_and_never_move_to_other_records(view, tmp_path):
    view.marked = np.array([-1, 3, 3, 12])
    assert view.marked == [3, 12, 17]
    for wrong, error in (
        ([18], IndexError),
        ([True], TypeError),
        ([1.5], TypeError),
        (None, TypeError),
    ):
        with pytest.raises(error):
            view.marked = wrong
    ask(view, "reload")
    assert view.marked == [3, 12, 17]
    write(tmp_path / "val.tfrecord", [{"label": 7}] * 9)
    ask(view, "reload")
    assert view.marked == [3]


def test_a_list_of_marks_that_was_edited_and_assigned_is_taken(view):
    view.marked = [5, 6]
    view.marked += [7]
    (edited := view.marked).remove(6)
    view.marked = edited
    ask(view, "mark", addresses=[[0, 1]], marked=True)
    assert view.marked == [1, 5, 7]


def test_a_finding_offers_the_line_that_repairs_it(tmp_path, monkeypatch):
    records = [{"id": n, "text": f"{n} " * 200 + "end"} for n in [*range(20), 4]]
    view = TFRView(write(tmp_path / "data.tfrecord", records))
    scan(view)
    while (diagnosis := ask(view, "diagnosis"))["isWorking"]:
        pass
    [line] = filter(None, (card["repair"] for card in diagnosis["findings"]))
    monkeypatch.chdir(tmp_path)
    exec(line, names := {"view": view})
    assert [record.decode("id") for record in names["clean"]] == list(range(20))


@covers("checkFiles", "reload", "restore")
def test_a_changed_file_is_noticed_and_reloaded(view, tmp_path):
    before = reply_to(view, "checkFiles")["status"]
    write(tmp_path / "val.tfrecord", [{"label": 7}])
    assert not before["fileChange"]
    assert "val.tfrecord has shrunk" in reply_to(view, "checkFiles")["status"]["fileChange"]
    assert ask(view, "restore")["firstPaint"]["record"]["label"] == "0"
    after = reply_to(view, "reload")["status"]
    assert not after["fileChange"] and after["dataVersion"] != before["dataVersion"]
    assert view.dataset[12].decode("label") == 7
