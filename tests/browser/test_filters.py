import numpy as np
from playwright.sync_api import expect

from tests.browser.drawn import cells, eventually, having
from tests.support.files import encoded, write

TRIPS = [{"fare": n / 4, "label": n % 4, **({"tip": 1} if n % 5 else {})} for n in range(1000)]


def test_the_filter_is_live_both_ways(lab, show):
    view = show(TRIPS, "filter='label == 3'")
    expect(view.locator(".matches")).to_have_text("250 match")
    box = view.get_by_label("Filter", exact=True)
    box.fill("fare > 249")
    box.press("Enter")
    expect(view.get_by_role("rowheader")).to_have_text(["997", "998", "999"])
    assert lab.value("view.filter") == "fare > 249"
    lab.execute("view.filter = 'missing(tip) and fare < 2'")
    expect(view.get_by_role("rowheader")).to_have_text(["0", "5"])
    expect(box).to_have_value("missing(tip) and fare < 2")


def test_names_are_completed_and_a_mistake_is_pointed_at(show):
    view = show(TRIPS)
    box = view.get_by_label("Filter", exact=True)
    box.press_sequentially("far")
    box.press("Tab")
    box.press_sequentially(" > 1 and lable == 2\n")
    expect(box).to_have_value("fare > 1 and lable == 2")
    expect(view.locator(".mistake mark")).to_have_text("lable")
    expect(view.locator(".mistake")).to_contain_text("'label'")


def test_clicking_and_brushing_a_chart_writes_the_filter(lab, show):
    view = show(TRIPS)
    bars = view.get_by_label("Filter by label").get_by_role("option")
    bars.nth(2).click()
    expect(view.get_by_label("Filter", exact=True)).to_have_value("label == 2")
    bars.nth(0).drag_to(bars.nth(1))
    expect(view.get_by_label("Filter", exact=True)).to_have_value("label in [0, 1]")
    expect(view.locator(".matches")).to_have_text("500 match")


def test_sorting_by_a_scalar_and_by_a_length(show):
    view = show([{"ids": [1] * size, "x": x} for size, x in [(3, 0.5), (1, 9.0), (2, -1.0)]])
    for name, order in [("x", "201"), ("x", "102"), ("ids", "120")]:
        view.get_by_role("columnheader").get_by_role("button", name=name).click()
        expect(view.get_by_role("rowheader")).to_have_text(list(order))


def test_presence_and_statistics_come_from_the_tree(show):
    view = show(TRIPS)
    expect(view.get_by_role("treeitem").last.locator(".share")).to_have_text("80%")
    view.get_by_role("treeitem").first.click()
    expect(view.get_by_label("Feature statistics")).to_contain_text("over all 1,000 records")
    expect(view.get_by_label("Feature statistics")).to_contain_text("249.75")


def test_a_scan_rests_at_its_budget_until_scan_all(lab, tmp_path):
    path = write(tmp_path / "a", [{"n": n, "pad": bytes(500)} for n in range(8000)])
    lab.execute("from tfrwidget._scan import scan as w; kept = w.LOCAL_BUDGET")
    lab.execute("w.LOCAL_BUDGET = 500_000")
    try:
        view = lab.show(path)
    finally:
        lab.execute("w.LOCAL_BUDGET = kept")
    expect(view.get_by_role("button", name="Scan all")).to_be_visible()
    expect(view.locator(".coverage")).to_contain_text("scanned")
    view.get_by_role("button", name="Scan all").click()
    expect(view.locator(".coverage")).to_have_text("8,000 records")
    expect(cells(view, "0").first).to_have_text("0")


def test_the_gallery_shares_the_filter_and_the_selection(lab, show):
    shades = [
        {"image": encoded(np.full((60, 60, 3), (n, 0, 90), "u1")), "label": n} for n in range(200)
    ]
    view = show(shades, "filter='label >= 150'")
    view.get_by_role("tab", name="Gallery").click()
    tile = view.locator(".tile").nth(2)
    expect(tile).to_have_text("#152 label 152")
    assert having(tile.locator("img"), (152, 0, 90), 3).all()
    tile.click()
    eventually(lambda: lab.value("view.selected") == 152)
    view.get_by_role("tab", name="Table").click()
    expect(view.locator(".row[aria-selected=true]").get_by_role("rowheader")).to_have_text("152")
