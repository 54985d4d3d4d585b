"""The selection belongs to the rows listed."""

from playwright.sync_api import expect

from tests.browser.drawn import (
    enter,
    eventually,
    go_to,
    inspected,
    open_tab,
    selected_row,
    sort_by,
)
from tests.support.files import write

RECORDS = [{"n": n, "down": -n, "label": n // 1000} for n in range(5000)]


def is_selected(lab, view, number):
    expect(inspected(view)).to_have_text(f"Record {number:,}")
    eventually(lambda: lab.value("(view.selected, view.record.index)") == (number, number))


def test_a_new_list_selects_its_first_row_unless_a_record_was_named(lab, tmp_path):
    write(tmp_path / "train.tfrecord", RECORDS[:3500])
    write(tmp_path / "val.tfrecord", RECORDS[3500:])
    view = lab.show(tmp_path, "filter='label == 1'")
    is_selected(lab, view, 1000)
    enter(view, "Filter", "label == 3")
    is_selected(lab, view, 3000)
    view.get_by_label("File or split").select_option(label="val")
    is_selected(lab, view, 3500)
    enter(view, "Filter", "label == 9")
    expect(view.get_by_label("Selected record")).to_have_text("No record is selected.")
    assert lab.value("view.record") is None

    go_to(view, "7")
    enter(view, "Filter", "label == 4")
    expect(view.get_by_role("rowheader").first).to_have_text("4,000")
    expect(view.locator(".outside")).to_contain_text("not among the rows listed")
    is_selected(lab, view, 7)
    view.get_by_role("button", name="List all").click()
    expect(selected_row(view)).to_have_text("7")
    expect(view.locator(".outside")).to_have_count(0)


def test_moves_start_from_the_selection_wherever_its_row_is(lab, show):
    view = show(RECORDS)
    view.get_by_role("rowheader", name="3", exact=True).click()
    sort_by(view, "down")
    expect(view.get_by_role("rowheader").first).to_have_text("4,999")
    view.get_by_label("Next record").click()
    expect(selected_row(view)).to_have_text("2")

    grid = view.get_by_role("grid")
    for share in (0.7, 0.4, 0.1):
        grid.evaluate("(grid, share) => { grid.scrollTop = share * grid.scrollHeight }", share)
        expect(view.locator(".skeleton, .row[aria-selected=true]")).to_have_count(0)
    grid.press("ArrowUp")
    expect(selected_row(view)).to_have_text("3")

    enter(view, "Filter", "n != 4")
    expect(view.locator(".matches")).to_have_text("4,999 match")
    view.get_by_label("Previous record").click()
    is_selected(lab, view, 5)


def test_end_waits_for_a_running_filter(lab, tmp_path):
    path = write(tmp_path / "a", [{"n": n % 10} for n in range(1000)])
    path.write_bytes(path.read_bytes() * 3000)
    view = lab.show(path)
    view.get_by_role("button", name="Stop").click()
    enter(view, "Filter", "n == 3")
    expect(selected_row(view)).to_have_text("3")
    view.get_by_role("grid").press("End")
    expect(selected_row(view)).to_have_text("2,999,993")
    lab.execute("view.close()")


def test_a_record_of_either_side_of_a_comparison_opens(lab, show, tmp_path):
    other = write(tmp_path / "other.tfrecord", [{"word": "theirs"}] * 20)
    view = show([{"word": "ours"}] * 20, f"compare={str(other)!r}")
    view.get_by_label("Features compared").get_by_role("row").first.click()
    view.locator(".two-records .side-1").get_by_role("button").click()
    opened = view.get_by_label("Record of the other dataset")
    expect(opened).to_contain_text("of other.tfrecord")
    expect(opened.get_by_label("Values")).to_contain_text("theirs")
    view.get_by_label("Back to the comparison").click()
    view.locator(".two-records .side-0").get_by_role("button").click()
    expect(view.get_by_label("Selected record").get_by_label("Values")).to_contain_text("ours")
    open_tab(view, "Compare")
    expect(view.get_by_label("A record from each side")).to_be_visible()
