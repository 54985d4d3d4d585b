"""Nothing is lost by a slip, a change of tab or a reload, and nothing outstays its record."""

import base64
import io

import numpy as np
import soundfile
from playwright.sync_api import expect

from tests.browser.drawn import card, enter, eventually, inspected, open_tab, pixels
from tests.support.files import encoded, picture, wav, write
from tests.support.scenes import scene

_PLAYED_FILE = """async (audio) => {
    const bytes = new Uint8Array(await (await fetch(audio.src)).arrayBuffer());
    return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}"""


def scroll_top(locator):
    return locator.evaluate("(it) => it.scrollTop")


def scroll_to(locator, top):
    script = """(it, top) => new Promise((resolve) => {
        it.addEventListener("scroll", resolve, { once: true });
        it.scrollTop = top;
    })"""
    locator.evaluate(script, top)


def test_a_slip_in_the_filter_keeps_the_rows_and_can_be_corrected(lab, show):
    view = show([{"fare": n, "tips": n % 3} for n in range(900)], "filter='fare > 20'")
    grid, box = view.get_by_role("grid"), view.get_by_label("Filter", exact=True)
    expect(view.locator(".matches")).to_have_text("879 match")
    scroll_to(grid, 2700)
    expect(view.get_by_role("rowheader").first).to_have_text("121")
    enter(view, "Filter", "fare > 20 and tps > 1")
    expect(view.locator(".filter.invalid mark")).to_have_text("tps")
    expect(view.get_by_role("rowheader").first).to_have_text("121")
    assert lab.value("view.filter") == "fare > 20"
    box.press("Escape")
    expect(box).to_have_value("fare > 20")
    expect(grid).to_be_focused()
    assert scroll_top(grid) == 2700

    enter(view, "Filter", "fare > 20 and tps > 1")
    view.get_by_role("button", name="Use tips").click()
    expect(box).to_have_value("fare > 20 and tips > 1")
    expect(view.locator(".matches")).to_have_text("293 match")


def test_each_tab_keeps_its_state(show):
    boxes = (1, 10, 10, 20, 20), (2, 50, 10, 40, 30)
    record = scene(*boxes, width=100, height=60) | {"thumbnail": encoded(picture(60, 60))}
    view = show([record] * 120)
    scroll_to(view.get_by_role("grid"), 900)
    open_tab(view, "Gallery")
    view.get_by_label("Feature shown").select_option(label="thumbnail")
    scroll_to(view.get_by_role("grid"), 500)
    open_tab(view, "Objects")
    view.locator(".classes").get_by_role("button", name="2", exact=True).click()
    view.get_by_label("Order of the crops").select_option("widest")
    open_tab(view, "Code")
    view.get_by_role("button", name="PyTorch").click()

    open_tab(view, "Table")
    eventually(lambda: scroll_top(view.get_by_role("grid")) == 900)
    open_tab(view, "Gallery")
    expect(view.get_by_label("Feature shown")).to_have_value("f:thumbnail")
    eventually(lambda: scroll_top(view.get_by_role("grid")) == 500)
    open_tab(view, "Code")
    expect(view.get_by_role("button", name="PyTorch")).to_have_attribute("aria-pressed", "true")
    open_tab(view, "Objects")
    expect(view.locator(".classes .chosen th")).to_have_text("2")
    expect(view.get_by_label("Order of the crops")).to_have_value("widest")

    # The crop's box, which is blue, keeps its colour, and the red one is shaded.
    view.locator(".crops .tile", has_text="40×30").first.click()
    expect(view.get_by_role("button", name="unmark the box")).to_be_visible()
    canvas = card(view, "image/encoded").locator("canvas")
    has = lambda *colour: (np.abs(pixels(canvas)[..., :3] - colour).max(-1) < 9).any()  # noqa: E731
    eventually(lambda: has(0, 0, 250) and not has(250, 0, 0))


def test_the_state_of_one_record_ends_with_it(show):
    view = show([{"clip": wav(n), "story": f"Line of story {n}.\n" * 300} for n in range(2)])
    card(view, "clip").get_by_label("Line plot").press("+")
    expect(view.get_by_role("button", name="reset zoom")).to_be_visible()
    scroll_to(card(view, "story").locator(".prose"), 400)
    view.get_by_label("Next record").click()
    expect(card(view, "story")).to_contain_text("story 1")
    expect(view.get_by_role("button", name="reset zoom")).to_have_count(0)
    assert scroll_top(card(view, "story").locator(".prose")) == 0


def test_a_double_click_plays_the_samples_that_decode_gives(lab, show):
    view = show([{"clip": wav(3, channels=2, rate=22050)}])
    audio = view.locator("audio")
    play = view.get_by_label("Play", exact=True)
    play.evaluate("(button) => { button.click(); button.click() }")
    eventually(lambda: audio.evaluate("(it) => it.currentTime > 0"))
    expect(view.get_by_role("alert")).to_have_count(0)
    samples, rate = soundfile.read(io.BytesIO(base64.b64decode(audio.evaluate(_PLAYED_FILE))))
    assert rate == 22050
    np.testing.assert_array_equal(samples, lab.value("view.record.decode('clip').tolist()"))


def test_enter_closes_the_statistics_and_leaves_the_list_usable(show):
    view = show([{"n": n} for n in range(9)])
    view.get_by_role("treeitem").click()
    expect(view.get_by_label("Feature statistics")).to_be_visible()
    view.get_by_role("grid").press("Enter")
    view.get_by_label("Close", exact=True).click()
    view.get_by_role("rowheader", name="4", exact=True).click()
    expect(inspected(view)).to_have_text("Record 4")


def test_an_older_view_comes_back_when_the_page_is_reloaded(lab, tmp_path):
    path = write(tmp_path / "a", [{"n": n} for n in range(50)])
    lab.restart()
    lab.show(path, "filter='n > 6'")
    lab.execute("from tfrwidget._widget.restoring import LOADER, RECENT_VIEWS")
    # The page's own requests would make the view one of those used last.
    lab.execute("from unittest import mock; held = mock.patch.object(RECENT_VIEWS, 'put')")
    lab.execute("held.start(); RECENT_VIEWS.clear(); assert view.get_state()['_esm'] == LOADER")
    try:
        lab.reload()
        lab.views.get_by_label("Next record").click()
        expect(inspected(lab.views)).to_have_text("Record 8")
    finally:
        lab.execute("held.stop()")
