"""Marking records by eye."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.drawn import eventually
from tests.support.files import encoded

BOX = {"xmin": [0.1], "ymin": [0.1], "xmax": [0.8], "ymax": [0.7]}
RECORDS = [
    {"image/encoded": encoded(np.full((60, 60, 3), 20 * n, "u1")), "n": n}
    | {f"image/object/bbox/{name}": value for name, value in BOX.items()}
    for n in range(10)
]


def has_marked(lab, numbers):
    eventually(lambda: lab.value("view.marked") == numbers)


def test_marks_in_the_table_reach_python_and_come_back(show, lab):
    view = show(RECORDS)
    numbers = view.get_by_role("rowheader")
    numbers.nth(1).locator(".mark-box").click()
    numbers.nth(3).click(modifiers=["Shift"], position={"x": 30, "y": 10})
    has_marked(lab, [1, 2, 3])
    for key in ("ArrowUp", "m"):
        lab.page.keyboard.press(key)
    has_marked(lab, [1, 3])
    assert lab.value("len(view.dataset.drop(view.marked))") == 8

    view.get_by_role("button", name="2 marked").click()
    expect(numbers).to_have_text(["1", "3"])
    lab.execute("view.marked = [7, 9]")
    expect(numbers).to_have_text(["7", "9"])
    expect(view.locator(".row[data-marked]")).to_have_count(2)
    view.get_by_role("button", name="Take all marks off").click()
    expect(numbers.first).to_have_text("0")
    has_marked(lab, [])


def test_marks_in_the_gallery_and_among_the_crops(show, lab):
    view = show(RECORDS)
    tiles = view.locator(".tile")
    view.get_by_role("tab", name="Gallery").click()
    tiles.nth(0).locator(".mark-box").click()
    for key in ("ArrowRight", "ArrowRight", "Shift+M"):
        lab.page.keyboard.press(key)
    has_marked(lab, [0, 1, 2])

    view.get_by_role("tab", name="Objects").click()
    expect(view.locator(".crops .tile[data-marked]")).to_have_count(3)
    tiles.filter(has_text="#5").locator(".mark-box").click()
    tiles.filter(has_text="#7").click(modifiers=["Shift"])
    has_marked(lab, [0, 1, 2, 5, 6, 7])
    expect(view.get_by_role("button", name="6 marked")).to_be_visible()
