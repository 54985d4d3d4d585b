"""The focus stays in the view, and only the keys meant for the notebook reach it."""

from playwright.sync_api import expect

from tests.browser.drawn import enter, eventually, inspected, selected_row
from tests.support.files import encoded, picture

PICTURES = [{"image": encoded(picture(8, 8, seed=n)), "n": n} for n in range(9)]


def test_the_focus_goes_back_to_the_rows(lab, show):
    view, keyboard = show(PICTURES), lab.page.keyboard
    grid = view.get_by_role("grid")
    view.get_by_label("Enlarge image").click()
    view.get_by_label("Close", exact=True).click()
    expect(grid).to_be_focused()
    view.get_by_role("treeitem").last.click()
    view.get_by_label("Back to the record").click()
    expect(grid).to_be_focused()
    enter(view, "Filter", "n > 2")
    view.get_by_label("Clear the filter").click()
    expect(grid).to_be_focused()
    for key in "/gf":
        keyboard.press(key)
        expect(grid).not_to_be_focused()
        keyboard.press("Escape")
        expect(grid).to_be_focused()


def test_the_focus_is_not_taken_from_the_notebook(lab, show):
    view = show(PICTURES)
    enter(view, "Filter", "n > 2")
    view.get_by_label("Clear the filter").focus()
    editor = lab.page.locator(".jp-Cell .cm-content").first
    editor.click()
    lab.execute("view.filter = ''")
    expect(view.get_by_label("Clear the filter")).to_have_count(0)
    expect(editor).to_be_focused()


def test_arrows_move_between_tabs_and_through_enlarged_pictures(lab, show):
    view, keyboard = show(PICTURES), lab.page.keyboard
    view.get_by_role("tab", name="Table").press("ArrowRight")
    expect(view.get_by_role("tab", name="Gallery", selected=True)).to_be_focused()
    keyboard.press("ArrowLeft")
    view.get_by_role("grid").press("Enter")
    expect(view.locator(".enlarged .cards")).to_be_focused()
    for key, number in (("ArrowRight", 1), ("ArrowDown", 2), ("ArrowLeft", 1)):
        keyboard.press(key)
        expect(inspected(view)).to_have_text(f"Record {number}")
    keyboard.press("Escape")
    keyboard.press("ArrowDown")
    expect(selected_row(view)).to_have_text("2")


def test_saving_and_running_reach_the_notebook(lab, show):
    view, notebook = show(PICTURES, "height=431"), lab.folder / "trial.ipynb"
    view.get_by_role("rowheader").first.click()
    lab.page.keyboard.press("Control+s")
    eventually(lambda: "height=431" in notebook.read_text())
    for part in (view.get_by_role("grid"), view.get_by_label("Filter", exact=True)):
        lab.execute("before = view")
        part.click()
        lab.page.keyboard.press("Shift+Enter")
        eventually(lambda: lab.value("view is not before"))
