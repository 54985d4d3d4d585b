"""The Compare tab's requests, and the subsets that it compares."""

import numpy as np
import pytest

import tfrwidget
from tests.support.files import write
from tests.support.widget import EVERYTHING, reply_to
from tfrwidget import TFRView
from tfrwidget._analysis import comparing as job
from tfrwidget._widget import dispatch


@pytest.fixture
def splits(tmp_path):
    rng = np.random.default_rng(0)
    for name, shift in (("train", 0), ("val", 3)):
        records = [{"x": rng.normal(shift), "label": n % 4, "pad": "." * 500} for n in range(2000)]
        write(tmp_path / f"{name}.tfrecord", records)
    return tfrwidget.open(tmp_path)


def ask(view, op, sides=("split:train", "split:val"), filter="", scope="", **arguments):
    query = EVERYTHING | {"filter": filter, "scope": scope} if filter else None
    reply = reply_to(view, op, pair={"sides": sides, "query": query}, **arguments)
    return reply.get("result") or reply["error"]


def settle(view, action=None, **pair):
    state = ask(view, "compare", action=action, **pair)
    while state.get("state") == "working":
        state = ask(view, "compare", **pair)
    return state


def test_it_keeps_to_the_budget_until_asked_for_all(splits):
    view = TFRView(splits)
    view._state.budget = 200_000
    state = settle(view)
    assert state["state"] == "resting"
    assert all(150 < count < 220 for count in state["summary"]["counts"])
    assert state["summary"]["verdict"] == "No difference in form so far in 3 features"
    state = settle(view, "all")
    assert state["summary"]["verdict"] == "1 of 3 features differs"
    assert (state["state"], state["summary"]["counts"]) == ("complete", [2000, 2000])


def test_scan_all_in_the_header_lifts_its_budget_too(splits):
    view = TFRView(splits)
    view._state.budget = 200_000
    settle(view)
    reply_to(view, "work", action="all")
    assert settle(view)["state"] == "complete"


def test_it_fills_in_and_can_be_stopped_and_resumed(splits, monkeypatch):
    monkeypatch.setattr(dispatch, "SLICE_SECONDS", 0)
    monkeypatch.setattr(job, "_FIRST_LOOK_SECONDS", 0)
    view = TFRView(splits)
    while not (state := ask(view, "compare"))["summary"]:
        pass
    assert state["state"] == "working" and 0 < min(state["summary"]["counts"]) < 2000
    state = settle(view, "stop")
    assert state["state"] == "paused" and state == settle(view)
    assert settle(view, "resume")["summary"]["counts"] == [2000, 2000]


def test_stop_does_not_wait_for_the_tests_of_what_was_read(splits, monkeypatch):
    monkeypatch.setattr(dispatch, "SLICE_SECONDS", 0)
    monkeypatch.setattr(job, "_CATCHING_UP_SECONDS", 0)
    view = TFRView(splits)
    assert ask(view, "compare")["state"] == "working"
    state = ask(view, "compare", action="stop")
    assert (state["state"], state["summary"]) == ("paused", None)
    assert settle(view, "resume")["summary"]["counts"] == [2000, 2000]


def test_matches_against_the_rest_within_a_scope(splits):
    view = TFRView(splits)
    assert len(splits) == 4000
    pair = {"sides": ("rest", "matches"), "filter": "label == 1", "scope": "split:val"}
    summary = settle(view, **pair)["summary"]
    assert (summary["names"], summary["counts"]) == (["the rest", "the matches"], [1500, 500])
    detail = ask(view, "compareDetail", **pair, column="f:label", aspect=None, turn=0)
    records = [splits[int(each["label"].replace(",", ""))] for each in detail["records"]]
    assert [record.decode("label") == 1 for record in records] == [False, True]
    assert all(record.file.endswith("val.tfrecord") for record in records)
    assert "label" in settle(view, **pair | {"filter": "lable == 1"})["text"]


def test_the_records_shown_are_from_where_the_sides_differ(splits):
    view = TFRView(splits)
    settle(view)
    shown = set()
    for turn in range(8):
        detail = ask(view, "compareDetail", column="f:x", aspect=None, turn=turn)
        first, second = (float(cell["text"]) for cell in detail["lines"][0]["cells"])
        assert first < 1.7 and second > 1.3
        shown.add(first)
    assert len(shown) == 8


def test_rows_are_paged_and_searched(dataset):
    first = dataset([{f"f{n}": 1 for n in range(300)}] * 20)
    view = TFRView(first, compare=dataset([{f"f{n}": 1 for n in range(299)}] * 20))
    settle(view, sides=("", "other"))
    page = ask(view, "compareRows", sides=("", "other"), search="", start=0, count=5)
    assert (page["total"], len(page["rows"])) == (300, 5)
    assert (page["rows"][0]["name"], page["rows"][0]["types"]) == ("f299", ["int64", ""])
    assert ask(view, "compareRows", ("", "other"), search=" F29", start=0, count=20)["total"] == 11


def test_shards_are_named_by_where_they_differ(tmp_path):
    for number in range(2):
        write(tmp_path / f"data.tfrecord-0000{number}-of-00002", [{"x": number}])
    state = settle(TFRView(tfrwidget.open(tmp_path)), sides=("file:0", "file:1"))
    assert state["summary"]["names"] == ["…00000-of-00002", "…00001-of-00002"]


def test_any_subset_can_be_profiled_and_diagnosed(splits):
    val = splits.splits["val"]
    chosen = val[val.where("label == 1")]
    profile = chosen.profile()
    assert (profile.records, profile.features["label"].top) == (500, [(1, 500)])
    assert profile.features["x"].mean == pytest.approx(3, abs=0.2)
    assert splits.profile().features["x"].mean == pytest.approx(1.5, abs=0.1)
    assert chosen.diagnose().ok
