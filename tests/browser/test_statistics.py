"""The Statistics panel and the Objects tab."""

import numpy as np
from playwright.sync_api import expect

from tests.support.files import write
from tests.support.scenes import scene, write_scenes
from tfrwidget._protos.tensor import serialize_tensor


def examine(view, name):
    view.get_by_role("treeitem").filter(has_text=name).first.click()
    return view.get_by_label("Feature statistics")


def test_dimensions_fill_in_and_can_be_copied(lab, show):
    records = [{"action": serialize_tensor(np.float32([[n % 2, 10.0]]))} for n in range(4000)]
    panel = examine(show(records), "action")
    expect(panel.locator(".covered")).to_have_text("decoded all 4,000 records")
    rows = panel.locator(".figures", has_text="By dimension").locator("tbody tr")
    expect(rows.first.locator("td")).to_have_text(["0.5", "0.5", "0", "0", "0.5", "1", "1"])
    lab.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    panel.get_by_role("button", name="Copy constants").click()
    expect(panel.get_by_role("button", name="Copied")).to_be_visible()
    copied = lab.page.evaluate("navigator.clipboard.readText()")
    assert copied.startswith("mean = [0.5, 10]\nstd = [0.5, 0]\n")


def test_padding_stands_beside_the_raw_figure(show):
    records = [{"x": [4.0 + n, -1, -1, -1], "valid": [1, 0, 0, 0]} for n in range(3)]
    view = show(records)
    view.get_by_label("Find a feature").fill("x")
    table = examine(view, "x").locator(".figures", has_text="Values: 75% padding")
    expect(table.locator("tr", has_text="mean").locator("td")).to_have_text(["0.5", "5"])


def test_a_class_shows_its_crops_and_a_crop_its_record(lab, tmp_path):
    view = lab.show(write_scenes(tmp_path))
    view.get_by_role("tab", name="Objects").click()
    expect(view.locator(".classes .unused")).to_contain_text(["green30no boxes"])
    expect(view.get_by_text("2 of 5 are under 32×32 in area")).to_be_visible()
    expect(view.locator(".crops img")).to_have_count(5)
    view.get_by_role("button", name="blue", exact=True).click()
    expect(view.locator(".crops .tile .muted")).to_have_text(["#0 · 100×120", "#3 · 20×60"])
    view.get_by_label("Order of the crops").select_option("smallest")
    view.locator(".crops .tile", has_text="20×60").click()
    expect(view.get_by_role("tab", name="Table")).to_have_attribute("aria-selected", "true")
    expect(view.locator(".inspector .bar")).to_contain_text("Record 3")


def test_the_audit_goes_past_the_budget_when_asked_and_scrolls_to_its_end(lab, tmp_path):
    path = write(tmp_path / "data.tfrecord", [scene((1, 0, 0, 40, 40))] * 4000)
    view = lab.show(path)
    lab.execute("view._state.budget = 100_000")
    view.get_by_role("tab", name="Objects").click()
    view.locator(".covered").get_by_role("button", name="Scan all").click()
    expect(view.locator(".covered")).to_have_text("looked at all 4,000 records")
    view.locator(".crops .scroller").evaluate("(list) => { list.scrollTop = list.scrollHeight }")
    expect(view.locator(".crops .tile").last).to_contain_text("#3,999")
