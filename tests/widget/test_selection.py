"""The selection belongs to the rows listed, with or without a front end."""

import pytest

from tests.support.files import write
from tests.support.widget import EVERYTHING, ask, reply_to, send
from tfrwidget import TFRView
from tfrwidget._widget import dispatch

RECORDS = [{"n": n, "label": n // 10} for n in range(30)]


@pytest.fixture
def long_file(tmp_path, monkeypatch):
    """Its only match of `n == 1` is the last record, many slices of time away."""
    monkeypatch.setattr(dispatch, "SLICE_SECONDS", 0)
    monkeypatch.setattr("tfrwidget._analysis.row_lists._BLOCK_BYTES", 2000)
    return write(tmp_path / "long", [{"n": 0}] * 4999 + [{"n": 1}])


def test_a_filter_selects_its_first_match(dataset):
    view = TFRView(dataset(RECORDS), filter="label == 1")
    assert (view.selected, view.record.index) == (10, 10)
    view.filter = "label != 1"
    assert (view.selected, view.record.index) == (0, 0)
    view.filter = "label == 9"
    assert view.record is None
    view.filter = "n > 27"
    assert view.record.index == 28


def test_a_named_record_stays_selected_outside_the_list(dataset):
    view = TFRView(dataset(RECORDS), filter="label == 1", selected=0)
    assert view.record.index == 0
    view.selected = 3
    view.filter = "label == 2"
    assert view.record.index == 3


@pytest.mark.parametrize("text", ["lable == 1", "label ==", "label == 'one' +"])
def test_a_wrong_filter_leaves_the_selection_alone(dataset, text):
    assert TFRView(dataset(RECORDS), filter=text).record.index == 0
    view = TFRView(dataset(RECORDS), filter="label == 1")
    view.filter = text
    assert view.record.index == 10


def test_record_waits_for_a_match_that_opening_does_not(long_file):
    view = TFRView(long_file, filter="n == 1")
    assert view.get_state()["_selection"]["address"] is None
    assert (view.record.index, view.selected) == (4999, 4999)


@pytest.mark.parametrize(
    ("origin", "ordinal", "expected"),
    [
        ("default", 15, ([0, 19], 0)),
        ("picked", 15, ([0, 15], 4)),
        ("picked", 3, ([0, 19], 0)),
        ("named", 3, ([0, 3], None)),
    ],
)
def test_what_a_new_list_selects(dataset, origin, ordinal, expected):
    query = EVERYTHING | {"filter": "label == 1", "sort": {"column": "f:n", "descending": True}}
    selected = {"address": [0, ordinal], "origin": origin}
    found = ask(TFRView(dataset(RECORDS)), "locate", query=query, selected=selected)
    assert (found["address"], found["row"]) == expected


def test_the_end_of_a_running_filter_is_its_last_match(long_file):
    view, query = TFRView(long_file), EVERYTHING | {"filter": "n >= 0"}
    assert "pending" in send(view, "rowAt", query=query, row=-1)
    assert ask(view, "rowAt", query=query, row=-1)["address"] == [0, 4999]


def test_a_stopped_filter_is_not_run_to_find_the_selection(long_file):
    view, query = TFRView(long_file), EVERYTHING | {"filter": "n == 1"}
    ask(view, "list", query=query)
    ask(view, "work", action="stop")
    found = ask(view, "locate", query=query, selected={"address": [0, 0], "origin": "default"})
    assert not found["isKnown"] and found["list"]["doing"]


def test_a_wrong_name_comes_with_its_correction(dataset):
    view = TFRView(dataset([{"trip/tips": 1.5}]))
    error = reply_to(view, "list", query=EVERYTHING | {"filter": "`trip/tps` > 1"})["error"]
    assert (error["span"], error["suggestion"]) == ([0, 10], "`trip/tips`")
