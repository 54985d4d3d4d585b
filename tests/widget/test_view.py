"""The kernel's side of the widget, through the messages that the front end sends."""

import os

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, picture, write
from tests.support.widget import EVERYTHING, labels, scan
from tests.support.widget import reply_to as ask
from tfrwidget._widget import dispatch


@pytest.fixture
def shards(tmp_path):
    for shard, name in enumerate(["test-0", "train-0", "train-1"]):
        write(tmp_path / name, [{"x": float((shard + 2 * n) % 5)} for n in range(3)])
    return tmp_path


def test_scope_filter_and_sort_combine(shards):
    view = tfrwidget.TFRView(shards)
    sort = {"column": ask(view, "overview")["result"]["columns"][0]["id"], "descending": True}
    assert labels(view, scope="split:train", filter="x > 1", sort=sort) == ["7", "4", "6"]


def test_a_missing_value_sorts_last_either_way(dataset):
    view = tfrwidget.TFRView(dataset([{"x": 2.0}, {}, {"x": np.nan}, {"x": -1.0}]))
    column = ask(view, "overview")["result"]["columns"][0]["id"]
    for descending, first in [(False, ["3", "0"]), (True, ["0", "3"])]:
        assert labels(view, sort={"column": column, "descending": descending})[:2] == first


def test_opening_reads_little_and_estimates_the_count(tmp_path):
    path = write(tmp_path / "a", [{"n": 200, "pad": bytes(90)}] * 1000)
    path.write_bytes(path.read_bytes() * 1000)
    view = tfrwidget.TFRView(path)
    status = view._state.status()
    assert not status["isExact"] and status["records"] == pytest.approx(1e6, rel=0.01)
    found = ask(view, "rowAt", query=EVERYTHING, row=-1)
    assert found["result"]["row"] == 999_999 and found["status"]["isExact"]


def test_stop_holds_the_scan_where_it_is(tmp_path):
    path = write(tmp_path / "a", [{"n": 200}] * 1000)
    path.write_bytes(path.read_bytes() * 2000)
    view = tfrwidget.TFRView(path)
    stopped = ask(view, "work", action="stop")["status"]
    assert stopped["isResting"] and not stopped["isScanned"]
    assert ask(view, "work")["status"] == stopped


def test_selected_is_checked_and_may_count_from_the_end(shards):
    view = tfrwidget.TFRView(shards, selected=-1)
    assert (view.selected, view.record.index) == (8, 8)
    with pytest.raises(IndexError, match="no record 9"):
        view.selected = 9
    assert view.selected == 8


def test_close_frees_only_what_the_view_opened(shards):
    handles = len(os.listdir("/dev/fd"))
    own = tfrwidget.TFRView(shards)
    own.close()
    with pytest.raises(ValueError, match="closed"):
        own.dataset[0]
    assert len(os.listdir("/dev/fd")) <= handles
    lent = tfrwidget.open(shards)
    tfrwidget.TFRView(lent).close()
    assert len(lent) == 9


def test_every_request_gets_a_reply_in_words(shards, monkeypatch):
    view = tfrwidget.TFRView(shards)
    monkeypatch.setitem(dispatch.HANDLERS, "overview", lambda bench: 1 / 0)
    assert "division by zero" in ask(view, "overview")["error"]["text"]
    (shards / "train-1").unlink()
    assert ask(view, "record", address=[2, 0], views=[])["error"]["isStale"]


def test_a_new_reading_is_diagnosed_afresh(dataset):
    view = tfrwidget.TFRView(
        dataset([{"v": np.array([n, 1, np.nan], "f4").tobytes()} for n in range(9)])
    )
    column = ask(view, "overview")["result"]["columns"][0]["id"]
    for reading, has_nan in [("float32[3]", True), ("uint8[12]", False)]:
        ask(view, "choose", column=column, text=reading)
        scan(view)
        titles = [problem["title"] for problem in ask(view, "diagnosis")["result"]["findings"]]
        assert any("NaN" in title for title in titles) == has_nan


def test_a_view_of_a_profiled_dataset_is_still_diagnosed(dataset):
    opened = dataset([{"price": 1.5 if n != 7 else 2} for n in range(50)])
    opened.profile()
    view = tfrwidget.TFRView(opened)
    scan(view)
    found = ask(view, "diagnosis")["result"]
    assert found["isFinal"] and found["findings"][0]["records"] == 1
    assert opened.profile().records == 50


def test_pictures_come_first_and_rare_columns_last(dataset):
    records = [{"z": encoded(picture(8, 8)), "c10": 1, "c2": 1} for _ in range(9)] + [{"a": 1}]
    columns = ask(tfrwidget.TFRView(dataset(records)), "overview")["result"]["columns"]
    assert [column["name"] for column in columns] == ["z", "c2", "c10", "a"]


def test_the_first_screen_is_not_blank(dataset):
    records = [{"z": 1}] * 6 + [{"a": 1}] * 50
    columns = ask(tfrwidget.TFRView(dataset(records)), "overview")["result"]["columns"]
    assert [column["name"] for column in columns] == ["z", "a"]


def first_cell(source, name):
    view = tfrwidget.TFRView(source)
    columns = ask(view, "overview")["result"]["columns"]
    wanted = [column["id"] for column in columns if column["name"] == name]
    page = ask(view, "rows", query=EVERYTHING, start=0, count=1, columns=wanted, side=80)
    return page["result"]["rows"][0]["cells"][0]


def test_a_cell_invents_no_value_for_an_empty_step(dataset):
    cell = first_cell(dataset([example({}, {"x": [None, [0.5], None, None, [1.5], None]})]), "x")
    assert (cell["count"], cell["text"]) == (6, "0.5, 1.5")


def test_corners_are_listed_and_not_drawn_as_a_line(dataset):
    corners = {"xmin": 0.25, "ymin": 0.25, "xmax": 0.5, "ymax": 0.5}
    boxes = {f"image/object/bbox/{name}": [at] * 9 for name, at in corners.items()}
    source = dataset([{"image/encoded": encoded(picture(8, 8)), "x": [0.5] * 9} | boxes])
    assert first_cell(source, "image/object/bbox/xmax")["text"] == ", ".join(["0.5"] * 9)
    assert first_cell(source, "x")["type"] == "spark"


def test_a_record_over_the_limit_is_not_shown_as_missing_keys(dataset, monkeypatch):
    monkeypatch.setattr("tfrwidget._base.limits.RECORD_BYTES", 100_000)
    view = tfrwidget.TFRView(dataset([{"x": 1}, {"x": 2, "pad": bytes(3_000_000)}, {"x": 3}]))
    page = ask(view, "rows", query=EVERYTHING, start=1, count=1, columns=[], side=80)
    assert "over the size limit" in page["result"]["rows"][0]["note"]
