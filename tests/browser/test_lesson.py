"""demo.ipynb, run once, and the five questions that it answers from writing to the screen."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.drawn import card, eventually, pixels
from tests.conftest import ROOT

NOTEBOOK = json.loads((ROOT / "demo.ipynb").read_text("utf-8"))
CODE = [cell for cell in NOTEBOOK["cells"] if cell["cell_type"] == "code"]
SOURCES = ["".join(cell["source"]) for cell in CODE]
_SHOW_CELL = """async (index) => {
    const notebook = window.jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = index;
    await notebook.scrollToItem(index, "start");
}"""


@pytest.fixture(scope="module")
def finished(shared_lab):
    shared_lab.errors.clear()
    shared_lab.run(*SOURCES)
    assert shared_lab.errors == []


@pytest.fixture
def output(finished, lab):
    """The output of the last cell that has this text, scrolled into view."""

    def find(text):
        index = max(at for at, source in enumerate(SOURCES) if text in source)
        lab.page.evaluate(_SHOW_CELL, index)
        return lab.page.locator(f".jp-Cell[data-windowed-list-index='{index}'] .jp-OutputArea")

    return find


def is_drawn(view, name):
    canvas = card(view, name).locator("canvas").first
    eventually(lambda: pixels(canvas)[..., :3].std() > 10)
    return True


def test_it_is_kept_without_outputs():
    assert not any(cell["outputs"] or cell["execution_count"] for cell in CODE)


def test_every_view_draws_and_hears_from_the_kernel(output):
    for source in (source for source in SOURCES if "TFRView(" in source):
        view = output(source)
        expect(view.locator(".header")).to_contain_text(".tfrecord")
        expect(view.locator(".trouble, .pill, [data-mime-type$=stderr]")).to_have_count(0)
        if "writer.write" not in source:
            view.get_by_role("tab", name="Batch").click()
            expect(view.locator(".batch tbody tr").first).to_be_visible()
            view.get_by_role("tab", name="Table").click()
    assert is_drawn(output("view = TFRView(path)"), "image/encoded")
    expect(output("def frame")).to_contain_text("True")
    expect(output(".plot()").locator("img")).to_be_visible()
    expect(output("lakes.code(")).to_contain_text("decode_jpeg")


def test_a_writer_that_was_never_closed(output):
    expect(output("writer.write")).to_contain_text("is empty")
    expect(output("End of sequence")).to_contain_text("never closed")
    expect(output("writer.close()").get_by_role("row").nth(1)).to_contain_text(
        re.compile("1.*aaaa")
    )


def test_a_pickled_matrix_and_one_hot_label(output, lab):
    expect(output("pickled.diagnose")).to_contain_text("pickle in place of data")
    view = output("TFRView(matrices")
    expect(view).to_contain_text("float64[30,100]")
    expect(view.get_by_role("row").nth(2)).to_contain_text(re.compile("class 1 ?of 4"))
    assert is_drawn(view, "features")
    expect(output("pyfunc_0")).to_contain_text(re.compile("30 rows.*as separate outputs"))
    assert lab.value("bool((matrices[5].decode('features') == samples[5][0]).all())")
    assert "parse_tensor" in lab.value("matrices.code('tensorflow')")


def test_raw_pixels_get_their_size_back(output):
    expect(output("stored = raw[0]")).to_contain_text("(115200,)")
    view = output("TFRView(raw")
    expect(card(view, "image_raw")).to_contain_text("uint8[160,240,3]")
    assert is_drawn(view, "image_raw")


def test_a_none_among_character_ids(output):
    expect(output("def sign")).to_contain_text("record 2, 'image/class'[11] is None")
    view = output("TFRView(signs")
    expect(view.get_by_role("grid")).to_contain_text("Avenue Jean-Bart")
    expect(card(view, "image/class")).to_contain_text("8 padding")
    expect(card(view, "image/encoded")).to_contain_text("[150,600,3]")
    assert is_drawn(view, "image/encoded")


def test_images_of_varying_width(output, lab):
    report = output("by_pixel.check")
    expect(report).to_contain_text("1 value a step, and the spec asks for 50")
    expect(report).to_contain_text("50 × input_length")
    view = output("TFRView(by_column")
    expect(view).to_contain_text("The spec fits: True")
    view.get_by_role("tab", name="Batch").click()
    widths = lab.value("[len(w) for w in words]")
    share = 1 - sum(widths) / (8 * max(widths))
    expect(view).to_contain_text(f"int64[8,{max(widths)},50] {share:.0%} padding")


def test_a_repaired_copy_is_split_and_exported(output):
    expect(output("messy.repair")).to_contain_text("28 unchanged, 2 mended. Dropped 1.")
    expect(output("clean.split")).to_contain_text(re.compile("00001-of-00002.*val_images", re.S))


def test_a_traced_function_shows_its_scrambled_picture(output):
    view = output("raw.trace(")
    expect(view.get_by_label("Faults")).to_contain_text("scrambles")
    expect(view.get_by_label("Corrected line")).to_contain_text(re.compile("height, width, 3"))
    expect(view.get_by_label("Pictures").locator("img")).to_have_count(2)
