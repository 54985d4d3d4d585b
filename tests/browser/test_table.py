import gzip
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.drawn import card, cells, clipboard, eventually, go_to, having, selected_row
from tests.support.files import encoded, example, frame, frames, picture, write

NUMBERED = [{"n": n} for n in range(5000)]


def test_the_header_says_what_the_source_is(lab, tmp_path):
    for shard in range(2):
        (tmp_path / f"part-{shard}").write_bytes(gzip.compress(frames(NUMBERED)))
    header = lab.show(tmp_path / "part-*").locator(".header")
    expect(header).to_contain_text(re.compile(r"part-\*Example · 2 files · gzip · \d"))
    expect(header.locator(".coverage")).to_have_text("10,000 records")


def test_cells_are_exact_and_the_four_nothings_differ(show):
    plain = {"a": 2**63 - 1, "b": np.float32(0.1), "c": "word"}
    view = show([plain, {"a": None, "b": np.empty(0, "f4"), "c": b""}, {"a": -(2**63)}])
    expect(cells(view, "0")).to_have_text(["9223372036854775807", "0.1", "word"])
    expect(cells(view, "1")).to_have_text(["no kind", "[ ]", '""'])
    expect(cells(view, "2")).to_have_text(["-9223372036854775808", "missing", "missing"])


def test_cells_hold_thumbnails_and_sparklines(show):
    view = show(
        [{"image": encoded(np.full((30, 40, 3), (200, 30, 30), "u1")), "y": np.arange(50.0)}]
    )
    assert having(cells(view, "0").first.locator("img"), (200, 30, 30)).all()
    points = cells(view, "0").last.locator("polyline").get_attribute("points").split()
    heights = [float(point.split(",")[1]) for point in points]
    assert heights == sorted(heights, reverse=True) and heights[0] - heights[-1] == 100


def test_selection_is_live_both_ways(lab, show):
    view = show(NUMBERED)
    view.get_by_role("rowheader", name="3", exact=True).click()
    expect(view.locator(".inspector .bar")).to_contain_text("Record 3")
    assert lab.value("(view.selected, int(view.record.decode('n')))") == (3, 3)
    lab.execute("view.selected = 4321")
    expect(selected_row(view)).to_have_text("4,321")
    expect(view.locator(".inspector .bar")).to_contain_text("Record 4,321")


def test_going_to_a_record(show):
    view = show(NUMBERED)
    go_to(view, "2,500")
    expect(selected_row(view)).to_have_text("2,500")
    go_to(view, "5000")
    expect(view.get_by_role("alert")).to_have_text("There is no record 5,000: the last is 4,999.")


def test_keys_move_the_selection_and_never_reach_the_notebook(lab, show):
    view = show(NUMBERED)
    view.get_by_role("rowheader", name="1", exact=True).click()
    for key, row in [("ArrowDown", "2"), ("End", "4,999"), ("ArrowUp", "4,998"), ("Home", "0")]:
        lab.page.keyboard.press(key)
        expect(selected_row(view)).to_have_text(row)
    count = lab.page.locator(".jp-Cell").count()
    lab.page.keyboard.type("ddabxm")
    lab.page.keyboard.type("g12\n")
    expect(selected_row(view)).to_have_text("12")
    assert lab.page.locator(".jp-CodeCell").count() == count


def test_a_hundred_million_rows_scroll_to_any_one(lab, tmp_path):
    # A selection that names ten records again and again stands in for a 2 GB file.
    path = write(tmp_path / "ten", NUMBERED[:10])
    lab.run(f"""
        import numpy as np
        ten = tfrwidget.open({str(path)!r})
        view = TFRView(ten[np.tile(np.arange(10), 10**7)])
        view""")
    view = lab.views.first
    view.get_by_role("button", name="Stop").click()
    go_to(view, "76543217")
    expect(cells(view, "76,543,217")).to_have_text(["7"])
    grid, first = view.get_by_role("grid"), view.get_by_role("rowheader").first
    before = int(first.inner_text().replace(",", ""))
    grid.hover()
    lab.page.mouse.wheel(0, 5 * 27)
    expect(first).to_have_text(f"{before + 5:,}")
    grid.evaluate("(grid) => { grid.scrollTop = grid.scrollHeight }")
    expect(view.get_by_role("rowheader").last).to_have_text("99,999,999")
    lab.run("view.close()\ndel view")


def test_two_thousand_columns_scroll_and_only_a_few_are_in_the_page(show):
    view = show([{f"c{n}": n + row for n in range(2000)} for row in range(3)])
    view.get_by_role("grid").evaluate("(grid) => { grid.scrollLeft = grid.scrollWidth }")
    expect(cells(view, "2").last).to_have_text("2001")
    assert view.get_by_role("columnheader").count() < 30


def test_columns_resize_and_hide(lab, show):
    view = show([{"alpha": 1, "beta": 2}])
    header = view.get_by_role("columnheader").nth(1)
    width, grip = header.bounding_box()["width"], header.locator(".grip").bounding_box()
    lab.page.mouse.move(grip["x"] + 2, grip["y"] + 9)
    lab.page.mouse.down()
    lab.page.mouse.move(grip["x"] + 102, grip["y"] + 9)
    lab.page.mouse.up()
    eventually(lambda: header.bounding_box()["width"] == pytest.approx(width + 100, abs=1))
    view.get_by_label("Hide alpha").click()
    expect(cells(view, "0")).to_have_text(["2"])


def test_the_tree_nests_and_searches(show):
    view = show([example({"image/height": 4, "image/width": 5}, {"steps": [[0.5, 1.5]] * 3})])
    names = view.get_by_role("treeitem").locator(".name")
    expect(names).to_have_text(["context", "image", "height", "width", "feature lists", "steps"])
    expect(view.get_by_role("treeitem").last).to_contain_text(re.compile(r"float32\[3, ?2\]"))
    view.get_by_label("Find a feature").fill("WID")
    expect(names).to_have_text(["context", "image", "width"])


def test_narrowing_to_a_split(lab, tmp_path):
    write(tmp_path / "test.tfrecord", NUMBERED[:3])
    write(tmp_path / "train.tfrecord", NUMBERED[100:102])
    view = lab.show(tmp_path)
    view.get_by_label("File or split").select_option(label="train")
    expect(view.get_by_role("rowheader")).to_have_text(["3", "4"])
    expect(cells(view, "4")).to_have_text(["101"])


def test_two_views_of_one_model_share_a_selection(lab, tmp_path):
    lab.run(f"view = TFRView({str(write(tmp_path / 'a', NUMBERED))!r}, height=360)\nview", "view")
    go_to(lab.views.nth(1), "4000")
    expect(selected_row(lab.views.first)).to_have_text("4,000")
    lab.execute("view.close()")
    expect(lab.views).to_have_count(0)


def test_damage_has_a_banner_above_what_is_readable(lab, tmp_path):
    (tmp_path / "cut").write_bytes(frames(NUMBERED[1:4]) + frame({"n": 9})[:-6])
    view, offset = lab.show(tmp_path / "cut"), len(frames(NUMBERED[1:4]))
    expect(view.get_by_role("alert")).to_contain_text(re.compile(f"cut.* {offset}"))
    expect(view.get_by_role("gridcell")).to_have_text(["1", "2", "3"])
    (tmp_path / "empty").touch()
    expect(lab.show(tmp_path / "empty").get_by_role("alert")).to_contain_text("empty")


def test_markup_stays_text(lab, show):
    markup = "<img src=x onerror=window.hit=1>"
    view = show([{markup: markup}])
    expect(cells(view, "0")).to_have_text([markup])
    view.get_by_role("treeitem").click()
    expect(view.get_by_label("Feature statistics")).to_contain_text(markup)
    assert lab.page.locator("img[src=x]").count() == 0 and not lab.page.evaluate("window.hit")


def test_a_whole_value_is_copied(lab, show):
    view = show([{"y": np.arange(5000) * 0.5}])
    card(view, "y").hover()
    card(view, "y").get_by_role("button", name="Copy").click()
    expect(card(view, "y")).to_contain_text("Copied")
    assert [float(y) for y in re.findall(r"[\d.]+", clipboard(view))] == [*np.arange(5000) * 0.5]


def test_the_first_page_shows_while_the_kernel_is_busy(lab, tmp_path):
    path, gate = write(tmp_path / "a", NUMBERED), tmp_path / "gate"
    waiting = f"import os, time\nwhile not os.path.exists({str(gate)!r}): time.sleep(0.05)"
    lab.start(f"TFRView({str(path)!r}, height=501)", waiting)
    view = lab.views.filter(has=lab.page.locator(".app[style*='501px']"))
    try:
        expect(cells(view, "2")).to_have_text(["2"])
        go_to(view, "4000")
        expect(view.get_by_role("status")).to_contain_text("kernel busy")
    finally:
        gate.touch()
    expect(selected_row(view)).to_have_text("4,000")
    expect(view.get_by_role("status")).to_have_count(0)


def test_it_fits_600_pixels_and_follows_the_theme(lab, show):
    view = show([{"image": encoded(picture(40, 40)), "label": n % 3} for n in range(50)])
    view.evaluate("(host) => { host.style.width = '600px' }")
    for part in (".header", ".toolbar", ".inspector .bar"):
        assert view.locator(part).evaluate("(it) => it.scrollWidth <= it.clientWidth"), part
    assert view.get_by_label("Filter", exact=True).bounding_box()["width"] > 150
    expect(view.locator(".app")).to_have_css("background-color", "rgb(255, 255, 255)")
    lab.set_theme("Dark")
    try:
        expect(view.locator(".app")).to_have_css("background-color", "rgb(33, 33, 33)")
    finally:
        lab.set_theme("Light")
