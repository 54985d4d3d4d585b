"""What the kernel gives the Pipeline tab."""

import io
import json

import numpy as np
import pytest
from PIL import Image

import tfrwidget
from tests.support.files import write
from tests.support.widget import ask, labels, reply_to, send
from tfrwidget import TFRView

ROWS, COLUMNS = np.mgrid[:24, :40]
PICTURE = np.dstack([ROWS * 10, COLUMNS * 6, ROWS * 5 + COLUMNS * 3]).astype(np.uint8)
WITH_ALPHA = (3, 7)


def png(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def stored(payload, name):
    """The one bytes value of a record that has a single feature."""
    size = {"image": None, "raw": PICTURE.size, "depth": 24 * 40 * 4}[name]
    return payload[payload.index(b"\x89PNG") :] if size is None else payload[-size:]


def decode(payload):
    image = np.asarray(Image.open(io.BytesIO(stored(payload, "image"))))
    return image / 255


@pytest.fixture
def pictures(dataset):
    alpha = np.dstack([PICTURE, np.full((24, 40), 255, np.uint8)])
    return dataset([{"image": png(alpha if n in WITH_ALPHA else PICTURE)} for n in range(12)])


def finished(view):
    while (flow := ask(view, "flow"))["coverage"]["isWorking"]:
        pass
    return flow


def opened(view, **changes):
    """The stage that the tab opens on, following its first finding."""
    flow = finished(view)
    finding = flow["findings"][0]["card"]["id"] if flow["findings"] else ""
    arguments = {"stage": flow["opensAt"], "finding": finding, "record": None, "other": None}
    return ask(view, "stage", **arguments | changes)


def row_with(detail, text):
    rows = (row for block in detail["blocks"] for row in block["rows"])
    return next(row for row in rows if text in row["lines"][0]["text"])


def drawn(view):
    return np.asarray(Image.open(io.BytesIO(view["cell"]["image"])).convert("RGB"))


def test_the_stage_that_fails_is_open_with_a_passing_record_beside_a_failing_one(pictures):
    view = TFRView(pictures.trace(decode, batch=4))
    flow, detail = finished(view), opened(view)
    assert [stage["role"] for stage in flow["stages"]] == ["files", "step", "batch"]
    assert flow["opensAt"] == 2 and [each["stage"] for each in flow["findings"]] == [2]
    [output] = flow["stages"][1]["outputs"]
    assert (output["sizes"], output["oddAxes"]) == (["24", "40", "3–4"], [2])
    assert output["shapes"] == [["[24, 40, 3]", 10], ["[24, 40, 4]", 2]]
    fates = [(each["label"], each["fate"], each["next"]) for each in detail["records"]]
    assert fates == [("0", "passes", [0, 1]), ("3", "fails", [0, 7])]
    assert (detail["sourceStage"], detail["outputStage"]) == (1, 1)
    [made] = row_with(detail, "image / 255")["tensors"]
    assert [(each["dtype"], each["sizes"][2]) for each in made["views"]] == [
        ("float64", "3"),
        ("float64", "4"),
    ]


def test_show_records_lists_those_of_the_traced_finding(pictures):
    view = TFRView(pictures.trace(decode, batch=4))
    card = finished(view)["findings"][0]["card"]
    assert labels(view, finding={"id": card["id"], "records": 2}) == ["3", "7"]


def test_any_record_can_take_either_place(pictures):
    detail = opened(TFRView(pictures.trace(decode, batch=4)), record=[0, 5], other=[0, 7])
    assert [(each["label"], each["fate"]) for each in detail["records"]] == [
        ("7", "fails"),
        ("5", "passes"),
    ]


def test_the_line_that_raises_has_the_error_of_the_failing_record_alone(pictures):
    def flatten(payload):
        pixels = decode(payload)
        return pixels.reshape(24 * 40 * 3)

    detail = opened(TFRView(pictures.trace(flatten)))
    row = row_with(detail, "reshape")
    assert row["lines"][0]["isAtFault"] and row["errors"][0] == ""
    assert "size 3840" in row["errors"][1]
    assert [each and each["sizes"] for each in row["tensors"][0]["views"]] == [["2880"], None]
    assert row_with(detail, "Image.open")["tensors"][0]["name"] == "image", "a helper's line"


@pytest.mark.parametrize(
    ("scaled", "expected"),
    [
        (lambda pixels: pixels, PICTURE),
        (lambda pixels: pixels.astype(np.float32), PICTURE),
        (lambda pixels: pixels / 255, PICTURE),
        (lambda pixels: pixels / 127.5 - 1, PICTURE),
        (lambda pixels: pixels.transpose(2, 0, 1) / 255, PICTURE),
        (lambda pixels: pixels / 255 / 255, 0 * PICTURE),
        (lambda pixels: pixels.reshape(40, 24, 3), PICTURE.reshape(40, 24, 3)),
    ],
)
def test_a_picture_is_drawn_as_the_model_gets_it(pictures, scaled, expected):
    def parse(payload):
        return scaled(np.asarray(Image.open(io.BytesIO(stored(payload, "image"))).convert("RGB")))

    *_, given = opened(TFRView(pictures.trace(parse)))["pictures"]
    assert given["title"] == "as the model gets it"
    assert np.abs(drawn(given["view"]).astype(int) - expected).max() <= 1


def test_a_pipeline_s_type_is_offered_where_ours_is_a_guess(dataset):
    noise = np.random.default_rng(0).normal(size=(6, 24, 40)).astype(np.float32)
    ds = dataset([{"depth": each.tobytes()} for each in noise])

    def parse(payload):
        features = {"depth": stored(payload, "depth")}
        return np.frombuffer(features["depth"], np.float32).reshape(24, 40)

    view = TFRView(ds.trace(parse))
    [offer] = finished(view)["offers"]
    assert (offer["name"], offer["readAs"]) == ("depth", "float32[24, 40]")
    ask(view, "choose", column=offer["column"], text=offer["readAs"])
    assert (view.dataset[2].decode("depth") == noise[2]).all()
    assert finished(view)["offers"] == []


def test_a_shape_that_scrambles_the_picture_is_corrected_and_not_offered(dataset):
    ds = dataset([{"raw": np.roll(PICTURE, n, 0).tobytes()} for n in range(6)])

    def parse(payload):
        features = {"raw": stored(payload, "raw")}
        return np.frombuffer(features["raw"], np.uint8).reshape(40, 24, 3)

    view = TFRView(ds.trace(parse))
    detail = opened(view)
    assert "reshape([24, 40, 3])" in row_with(detail, "frombuffer")["change"]["new"]
    assert [each["fate"] for each in detail["records"]] == ["wrong"]
    assert finished(view)["offers"] == []


def test_a_limited_trace_goes_on_when_asked(pictures):
    view = TFRView(pictures.trace(decode, batch=4, limit=3))
    flow = finished(view)
    assert not flow["coverage"]["isComplete"] and not flow["findings"]
    assert flow["coverage"]["text"] == "traced the first 3 records"
    ask(view, "work", action="all")
    flow = finished(view)
    assert flow["coverage"]["isComplete"] and flow["findings"][0]["card"]["records"] == 2


def test_a_reload_traces_the_new_files(tmp_path):
    path = write(tmp_path / "data.tfrecord", [{"image": png(PICTURE)}] * 5)
    view = TFRView(tfrwidget.open(path).trace(decode))
    write(path, [{"image": png(PICTURE)}] * 2)
    assert reply_to(view, "checkFiles")["status"]["fileChange"]
    ask(view, "reload")
    assert [stage["records"] for stage in finished(view)["stages"]] == [2, 2]


def test_files_with_no_records_give_stages_and_no_lines(dataset):
    view = TFRView(dataset([]).trace(decode))
    assert opened(view)["records"] == [] and len(finished(view)["stages"]) == 2


def test_a_trace_displays_as_the_view_and_else_as_its_table(pictures):
    trace = pictures.trace(decode, batch=4)
    data, _ = trace._repr_mimebundle_()
    assert "application/vnd.jupyter.widget-view+json" in data
    assert (data["text/plain"], data["text/html"]) == (repr(trace), trace._repr_html_())
    pictures.close()
    assert set(trace._repr_mimebundle_()) == {"text/plain", "text/html"}


def test_the_first_paint_has_the_fault_and_its_lines(pictures):
    view = TFRView(pictures.trace(decode, batch=4))
    painted = send(view, "restore")["result"]["firstPaint"]["pipeline"]
    assert painted == {"flow": finished(view), "detail": opened(view)}


def test_the_problems_tab_points_to_trace_where_an_error_s_text_cannot_decide(pictures):
    answer = ask(TFRView(pictures), "answer", text="RuntimeError: the loss went wrong")
    assert "tfrwidget.trace()" in answer["findings"][0]["fix"]


def test_a_model_needs_a_pipeline(pictures):
    with pytest.raises(TypeError, match="goes with a pipeline"):
        TFRView(pictures, model=object())


LIVE = """
import json, sys, threading
import numpy as np, tensorflow as tf, torch, tfrwidget
from tests.support.widget import ask
from tfrwidget._widget import state

path, found = sys.argv[1], {}
spec = {"n": tf.io.FixedLenFeature([], tf.int64)}
dataset = tf.data.TFRecordDataset(path).map(lambda r: tf.io.parse_single_example(r, spec)).batch(50)

def finished(view):
    while (flow := ask(view, "flow"))["coverage"]["isWorking"]:
        pass
    return [flow["coverage"]["isComplete"], flow["stages"][-1]["records"]]

for ending in ("close", "reload"):
    before = threading.active_count()
    view = tfrwidget.TFRView(dataset)
    while not ask(view, "flow")["stages"][0]["records"]:
        pass
    running = threading.active_count() - before
    view.close() if ending == "close" else ask(view, "reload")
    found[ending] = [running, threading.active_count() - before]

class Numbers(torch.utils.data.Dataset):
    def __init__(self):
        self.records = tfrwidget.open(path)[:30]
    def __len__(self):
        return 30
    def __getitem__(self, index):
        return torch.tensor(self.records[index].decode("n"))

found["torch"] = finished(tfrwidget.TFRView(torch.utils.data.DataLoader(Numbers(), batch_size=4)))

state.unasked_budget = lambda records: 2000
view = tfrwidget.TFRView(tf.data.TFRecordDataset(sys.argv[2]).batch(10))
found["budget"] = finished(view)
ask(view, "work", action="all")
found["all"] = finished(view)
print(json.dumps(found))
"""


def test_a_live_pipeline_keeps_to_the_budget_and_stops_with_its_view(run_with_peers, tmp_path):
    long = write(tmp_path / "long.tfrecord", [{"n": 1}])
    long.write_bytes(long.read_bytes() * 200_000)
    short = write(tmp_path / "short.tfrecord", [{"n": 1}] * 300)
    found = json.loads(run_with_peers(LIVE, long, short).splitlines()[-1])
    assert found["close"] == found["reload"] == [1, 0]
    assert found["torch"] == [True, 30]
    assert found["budget"] == [False, 300 * 2000 // short.stat().st_size]
    assert found["all"] == [True, 300]
