"""What is shown is true, or is marked as outdated."""

import re

import numpy as np
from playwright.sync_api import expect

from tests.browser.drawn import busy_kernel, card, cells, enter, has_focus, open_tab, sort_by
from tests.support.files import encoded, example, write

NUMBERED = [{"n": n} for n in range(500)]
DIMMED = "opacity", "0.45"


def test_a_restart_is_said_and_the_rows_stay(lab, show):
    view = show(NUMBERED)
    expect(view.locator(".coverage")).to_have_text("500 records")
    lab.restart()
    expect(view.get_by_role("alert")).to_have_text("The kernel was restarted. Run this cell again.")
    enter(view, "Filter", "n > 3")
    expect(view.locator(".tab-body")).to_have_css(*DIMMED)
    expect(cells(view, "0")).to_have_text(["0"])
    expect(view.locator(".pill")).to_have_count(0)


def test_what_waits_for_a_busy_kernel_is_dimmed(lab, show):
    frames = [encoded(np.full((8, 8, 3), 80 * step, "u1")) for step in range(3)]
    view = show([example({"n": 1}, {"frame": frames})])
    expect(card(view, "frame").locator("canvas")).to_be_visible()
    with busy_kernel(lab):
        view.get_by_role("slider", name="step").fill("2")
        expect(card(view, "frame").locator(".body")).to_have_css(*DIMMED)
    expect(view.locator(".outdated")).to_have_count(0)

    open_tab(view, "Problems")
    box, answer = view.get_by_label("Error or parsing code"), view.get_by_label("Answer")
    box.fill("{'n': tf.io.FixedLenFeature([], tf.int64)}")
    expect(answer).to_contain_text("The spec fits")
    with busy_kernel(lab):
        box.fill("{'n': tf.io.FixedLenFeature([], tf.string)}")
        expect(answer).to_have_css(*DIMMED)
        expect(answer.locator(".passes")).to_have_count(0)
    expect(answer).to_contain_text("Where the spec fails")
    expect(view.locator(".outdated")).to_have_count(0)


def test_a_rewritten_file_is_noticed_when_a_cell_ends_or_the_view_is_pointed_at(
    lab, show, tmp_path
):
    lab.page.mouse.move(0, 0)
    view, path = show(NUMBERED), tmp_path / "data.tfrecord"
    sort_by(view, "n")
    expect(view.get_by_role("columnheader").last).to_have_attribute("aria-sort", "ascending")
    lab.page.mouse.move(0, 0)
    other = write(tmp_path / "other", [{"m": -7}] * 600)
    lab.execute(f"import shutil; shutil.copy({str(other)!r}, {str(path)!r})")
    expect(view.get_by_role("alert")).to_contain_text("has grown since it was opened")

    # The sorted column is gone with the old file.
    view.get_by_role("button", name="Reload").click()
    expect(view.get_by_role("gridcell").first).to_have_text("-7")
    expect(view.locator(".coverage")).to_have_text("600 records")
    expect(view.locator(".outdated, [role=alert]")).to_have_count(0)
    assert has_focus(view)

    lab.page.mouse.move(0, 0)
    write(path, NUMBERED[:3])
    view.locator(".header").hover()
    expect(view.get_by_role("alert")).to_contain_text("has shrunk")


def test_code_follows_the_scope_and_the_filter(lab, tmp_path):
    for name in ("train", "val"):
        write(tmp_path / f"{name}.tfrecord", NUMBERED)
    view = lab.show(tmp_path)
    open_tab(view, "Code")
    view.get_by_label("File or split").select_option(label="train")
    enter(view, "Filter", "n > 3")
    expect(view.locator(".code .facts")).to_have_text("Reads every record of train where n > 3.")
    expect(view.locator(".code pre")).to_contain_text(re.compile(r'splits\["train"\].*n > 3', re.S))


def test_batch_leads_to_the_first_that_fails(show):
    view = show([{"x": [0.5] * (2 if n == 700 else 3)} for n in range(1000)])
    open_tab(view, "Batch")
    expect(view.locator(".batch-verdict")).to_contain_text("The dataset does not batch")
    view.get_by_role("button", name="Show batch 88").click()
    expect(
        view.locator(".batch").get_by_role("button", name="Record 700", exact=True)
    ).to_be_visible()


def test_the_records_at_fault_are_listed_only_while_they_are(show):
    view = show([{"xy": [1, 2, 3] if n % 50 == 7 else [1, 2]} for n in range(150)])
    open_tab(view, "Problems")
    view.get_by_label("Error or parsing code").fill("{'xy': tf.io.FixedLenFeature([2], tf.int64)}")
    view.get_by_label("Answer").get_by_role("button", name="Show 3 records").click()
    expect(view.get_by_role("rowheader")).to_have_text(["7", "57", "107"])
    expect(view.locator(".chip")).to_have_text("3 records at fault")
    open_tab(view, "Problems")
    view.get_by_label("Error or parsing code").fill("{'xy': tf.io.VarLenFeature(tf.int64)}")
    expect(view.locator(".chip")).to_have_count(0)


def test_a_bad_path_is_one_sentence(lab, tmp_path):
    pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:" + "0" * 64 + "\nsize 9\n"
    (tmp_path / "a.tfrecord").write_text(pointer)
    for name, start in (("a.tfrecord", "TFRecordError: .*LFS"), ("b", "FileNotFoundError: ")):
        lab.start(f"TFRView({str(tmp_path / name)!r})")
        output = lab.page.locator(".jp-OutputArea-output")
        expect(output).to_have_text(re.compile(f"^{start}[^\n]*$"))
