"""What the view says about many records is true of all of them."""

import pickle

import numpy as np
import pytest
from ipywidgets.embed import dependency_state

from tests.support.files import encoded, picture, write
from tests.support.widget import EVERYTHING, ask, reply_to, scan
from tfrwidget import TFRView
from tfrwidget._widget.restoring import BUNDLE


def verdict(view, size, **query):
    query = EVERYTHING | query
    while (found := ask(view, "batchCheck", query=query, size=size))["coverage"]["isWorking"]:
        pass
    return found


def batch(view, size):
    features = ask(view, "batch", query=EVERYTHING, size=size, number=0)["features"]
    return {feature["name"]: feature for feature in features}


@pytest.mark.parametrize("is_scanned", [False, True])
def test_the_first_batch_that_fails_is_found_for_any_size(dataset, is_scanned):
    view = TFRView(dataset([{"n": n, "x": [0.5] * (2 if n == 700 else 3)} for n in range(1000)]))
    if is_scanned:
        scan(view)
    assert [verdict(view, size)["failing"] for size in (8, 1, 700, 701)] == [87, None, 1, 0]
    assert verdict(view, 8, filter="n != 700")["coverage"]["text"] == "checked all 999 records"
    assert verdict(view, 8, sort={"column": "f:n", "descending": True})["failing"] == 37


def test_a_profile_spares_decoding_what_is_alike_everywhere(dataset, monkeypatch):
    view = TFRView(dataset([{"n": n, "x": [0.5, 1.5]} for n in range(5000)]))
    scan(view)
    parsed, parse = [], view._state.schema.parse
    monkeypatch.setattr(
        view._state.schema, "parse", lambda stored: parsed.append(1) or parse(stored)
    )
    assert verdict(view, 8)["verdict"] == "Every batch stacks." and len(parsed) <= 256


def test_the_check_rests_at_the_budget(dataset):
    view = TFRView(dataset([{"png": encoded(picture(8, 8 + n // 599))} for n in range(600)]))
    view._state.budget = 1000
    some = verdict(view, 4)
    assert some["failing"] is None and not some["coverage"]["isComplete"]
    ask(view, "work", action="all")
    assert verdict(view, 4)["failing"] == 149


def test_a_cut_picture_does_not_stack(dataset):
    whole = encoded(picture(64, 64), "JPEG")
    view = TFRView(dataset([{"image": whole}, {"image": whole[: len(whole) // 2]}]))
    assert [each["at"] for each in batch(view, 2)["image"]["breaks"]] == [1]
    assert verdict(view, 1)["failing"] == 1


def test_pickles_stack_as_strings(dataset):
    view = TFRView(dataset([{"kept": pickle.dumps(list(range(n + 9)))} for n in range(2)]))
    assert batch(view, 2)["kept"]["shape"] == "string[2]"


def test_a_refusal_speaks_of_a_record_that_is_listed(dataset):
    found = batch(TFRView(dataset([{"x": [1, 2]}, {"x": [1]}, {"x": [0.5, 1.5]}])), 3)["x"]
    assert "types" in found["refusal"] and 2 in [each["at"] for each in found["breaks"]]


@pytest.mark.parametrize(
    ("values", "constant"),
    [
        (["short"] * 9, "short"),
        (["short"] * 9 + ["long " * 60_000], None),
        ([1.5] * 9, "1.5"),
        ([1.5] * 9 + [np.nan], None),
    ],
)
def test_a_heading_calls_constant_only_what_is(dataset, values, constant):
    view = TFRView(dataset([{"x": value} for value in values]))
    scan(view)
    [(_, chart)] = ask(view, "charts", columns=["f:x"])["charts"]
    assert chart.get("constant") == constant


def test_a_type_is_chosen_for_both_sides_of_a_comparison(tmp_path):
    records = [{"v": np.arange(n, n + 12, dtype="f4").tobytes()} for n in range(20)]
    view = TFRView(write(tmp_path / "a", records), compare=write(tmp_path / "b", records))
    ask(view, "choose", column="f:v", text="int16[4, 6]")
    pair = {"sides": ["", "other"], "query": None}
    while ask(view, "compare", pair=pair)["state"] == "working":
        pass
    [row] = ask(view, "compareRows", pair=pair, search="", start=0, count=9)["rows"]
    assert (row["types"], row["severity"]) == (["int16[4,6]"] * 2, None)


def test_reset_works_under_a_pattern_and_spares_its_other_features(dataset):
    data = np.linspace(0, 1, 12, dtype="f4").tobytes()
    view = TFRView(dataset([{"v1": data, "v2": data}] * 4, read_as={"v*": "int16[24]"}))
    ask(view, "choose", column="f:v1", text="")
    assert [view.record.decode(name).dtype for name in ("v1", "v2")] == ["float32", "int16"]
    assert ask(view, "chosen")["text"] == "read_as={'v2': 'int16[24]'}"


@pytest.mark.parametrize("text", ["npy", "tensor", "text", "image", "audio", "uint8[7]"])
def test_a_type_that_does_not_fit_keeps_its_card(dataset, text):
    view = TFRView(dataset([{"pixels": picture(8, 8, seed=n).tobytes()} for n in range(3)]))
    ask(view, "choose", column="f:pixels", text=text)
    [card] = ask(view, "record", address=[0, 0], views=[])["cards"]
    assert card["isChosen"] and card["canReadAs"]


def test_a_column_that_is_gone_is_refused_in_words(dataset):
    query = EVERYTHING | {"sort": {"column": "f:gone", "descending": False}}
    error = reply_to(TFRView(dataset([{"n": 1}])), "list", query=query)["error"]
    assert error["text"] == "There is no feature 'gone'."


def test_only_the_views_used_last_hold_the_bundle_in_their_state(dataset):
    views = [TFRView(dataset([{"n": 1}])) for _ in range(8)]
    is_whole = lambda view: view.get_state()["_esm"] == BUNDLE  # noqa: E731
    assert list(map(is_whole, views)) == [False] * 4 + [True] * 4
    assert len(str(views[0].get_state())) < 3000
    assert ask(views[0], "restore")["bundle"] == BUNDLE and is_whole(views[0])
    embedded = dependency_state(views[1], drop_defaults=False)[views[1].model_id]["state"]
    assert embedded["_esm"] == BUNDLE
