"""The same short tour in each notebook host but JupyterLab, which has all the other tests."""

import re

import pytest
from playwright.sync_api import expect

from scripts.hosts import watched_page
from scripts.lab import open_lab
from tests.browser.apps import SHOW, app, write_pictures
from tests.browser.drawn import card, cells, eventually, having


def tour(page):
    """The first paint, then requests, binary replies and a trait that all need the kernel."""
    view = page.locator(".tfrwidget")
    expect(cells(view, "1").last).to_have_text("1", timeout=120_000)
    assert having(cells(view, "1").first.locator("img"), (1, 90, 200), 3).all()
    assert view.bounding_box()["width"] > 600
    view.get_by_label("Go to record number").press_sequentially("222\n")
    expect(view.locator(".inspector .bar")).to_contain_text("Record 222")
    eventually(lambda: having(card(view, "image").locator("canvas"), (222, 90, 200), 3).any())
    view.get_by_label("Filter", exact=True).press_sequentially("n > 247\n")
    expect(view.get_by_role("rowheader")).to_have_text(["248", "249"])
    expect(view.locator(".coverage")).to_have_text("250 records")


def test_notebook_7(browser, tmp_path):
    write_pictures(tmp_path)
    with open_lab(browser, tmp_path, "notebook") as notebook:
        notebook.errors.clear()  # Notebook 7 logs one of its own as it starts.
        notebook.run(f"{SHOW}\nview")
        tour(notebook.page)
        assert notebook.value("(view.selected, view.filter)") == (222, "n > 247")
        assert notebook.errors == []


@pytest.mark.parametrize("host", ["voila", "marimo"])
def test_an_app(browser, tmp_path, host):
    with app(tmp_path, host) as address, watched_page(browser, []) as page:
        page.goto(address)
        tour(page)
        expect(page.get_by_text("Python has 222")).to_be_visible()


def test_an_export_with_no_kernel_shows_a_snapshot(browser, lab, show):
    """The bundle and the saved state alone, as a page that nbconvert exports has them."""
    show([{"word": f"w{n}"} for n in range(500)])
    lab.execute("""
        import json
        state = view.get_state(["_esm", "_selection", "_first_paint", "filter", "height"])
        saved = json.dumps(state, default=list)
    """)
    with watched_page(browser, errors := []) as page:
        page.evaluate(
            """async (saved) => {
                const state = JSON.parse(saved);
                const paint = state._first_paint;
                paint.buffers = paint.buffers.map((bytes) => new Uint8Array(bytes));
                const send = () => { throw new Error("no kernel") };
                const model = { get: (name) => state[name], on() {}, off() {}, send };
                const script = new Blob([state._esm], { type: "text/javascript" });
                const url = URL.createObjectURL(script);
                (await import(url)).default.render({ model, el: document.body });
            }""",
            lab.value("saved"),
        )
        view = page.locator(".tfrwidget")
        expect(cells(view, "3")).to_have_text(["w3"])
        expect(view.locator(".header").get_by_role("status")).to_have_text(re.compile("^snapshot"))
        assert errors == []
