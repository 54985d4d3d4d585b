"""How the view uses its space, by measuring the page."""

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.drawn import card, cells, eventually, extent, pixels
from tests.support.files import encoded, frames, picture, write
from tfrwidget._protos.tensor import serialize_tensor

CUT = "(all) => all.filter((it) => it.scrollWidth > it.clientWidth).map((it) => it.textContent)"


def cut(locator):
    """The texts that do not fit their elements, of which there must be some."""
    expect(locator.first).to_be_visible()
    return locator.evaluate_all(CUT)


def is_inside(inner, outer):
    a, b = inner.bounding_box(), outer.bounding_box()
    return b["y"] - 1 <= a["y"] and a["y"] + a["height"] <= b["y"] + b["height"] + 1


def height(locator):
    return locator.bounding_box()["height"]


def narrow(lab, width=900):
    lab.page.set_viewport_size({"width": width, "height": 1000})


def test_values_are_not_cut_beside_empty_space(show):
    def record(n):
        name = f"row-{n}" + "-of-the-last-batch" * (n > 280)
        return {"name": name, "pair": [0.54090357, 0.17514321], "path": "long/" * 14}

    view = show([record(n) for n in range(300)])
    expect(cells(view, "0").nth(1)).to_have_text("[2]0.5409, 0.1751")
    view.get_by_role("grid").press("End")
    expect(cells(view, "299").first).to_have_text("row-299-of-the-last-batch")
    expect(card(view, "Values")).to_contain_text("row-299")
    assert cut(view.locator(".cell .value, .heading .name, .values .value")) == []
    number = cells(view, "299").nth(1).locator(".value")
    expect(number).to_have_attribute("title", "0.54090357, 0.17514321")


def test_a_cut_text_has_a_tooltip_of_its_own_value(show):
    view = show([{"essay": f"{word} " * 25} for word in ("interminable", "everlasting")])
    view.locator(".grip").first.drag_to(view.locator(".heading .gutter"))
    value = cells(view, "1").locator(".value")
    assert cut(value)
    value.hover()
    expect(value).to_have_attribute("title", value.text_content().strip())


def test_a_few_scalars_leave_the_height_to_the_table(show):
    view = show([{"a": n, "b": n / 2, "c": "x"} for n in range(100)])
    eventually(lambda: height(view.locator(".inspector")) < 100)
    assert is_inside(card(view, "Values"), view) and is_inside(cells(view, "15").first, view)
    view.get_by_role("treeitem").first.click()
    eventually(lambda: height(view.get_by_label("Feature statistics")) > 250)


def test_one_record_leaves_the_height_to_the_tree(show):
    view = show([{f"series{n}": np.arange(100.0) * n for n in range(22)}])
    last = view.get_by_role("treeitem").filter(has_text="series21")
    assert is_inside(last, view.get_by_role("tree"))
    assert height(view.locator(".inspector")) > 450


def test_a_tiny_file_takes_only_the_height_that_it_needs(show):
    view = show([{"a": 1}, {"a": 2}], "height=600")
    eventually(lambda: height(view) < 350)
    view.get_by_role("tab", name="Code").click()
    eventually(lambda: height(view) == 600)


def test_the_main_arrays_come_first_and_fill_their_cards(show):
    rng = np.random.default_rng(0)
    arrays = {"a_few": rng.random(4), "matrix": rng.random((2048, 74)), "n": rng.random((500, 3))}
    record = {name: serialize_tensor(np.float32(array)) for name, array in arrays.items()}
    record |= {"matrix": np.uint8(255 * arrays["matrix"]).tobytes(), "label": 1}
    view = show([record] * 8, "read_as={'matrix': 'uint8[2048, 74] image'}")
    names = view.get_by_role("article").evaluate_all("(all) => all.map((it) => it.ariaLabel)")
    assert names[:2] == ["matrix", "n"]
    canvas = card(view, "matrix").locator("canvas")
    drawn = eventually(lambda: (found := pixels(canvas)[..., 3] > 0).any() and [found])[0]
    assert extent(drawn)[2] - extent(drawn)[0] == pytest.approx(drawn.shape[1], abs=2)
    expect(card(view, "n")).to_contain_text("500 points")
    few = ", ".join(f"{number:#.4g}" for number in np.float32(arrays["a_few"]))
    card(view, "a_few").scroll_into_view_if_needed()
    expect(card(view, "a_few").locator(".listing")).to_have_text(few.replace(",", ""))


def test_a_narrow_tree_keeps_names_and_types_and_indents(lab, show):
    narrow(lab)
    record = {"image/encoded": encoded(picture(48, 64)), "image/class/synset": "n01", "label": 1}
    view = show([record] * 30)
    assert cut(view.locator(".line .name, .line .type")) == []
    expect(view.locator(".line .type", has_text="png")).to_be_visible()
    names = view.locator(".line .name")
    lefts = [names.filter(has_text=n).bounding_box()["x"] for n in ("image", "class", "synset")]
    assert min(np.diff(lefts)) >= 12


def test_a_hidden_column_still_shows_its_sort(show):
    view = show([{"a": n, "b": -n} for n in range(5)])
    view.get_by_role("columnheader").get_by_role("button", name="b").click()
    expect(view.locator(".sorted")).to_have_count(0)
    view.get_by_role("treeitem").nth(1).hover()
    view.get_by_label("Hide b").click()
    expect(view.locator(".sorted")).to_have_text("sorted by b↑")
    view.get_by_label("Stop sorting").click()
    expect(view.get_by_role("rowheader").first).to_have_text("0")


def test_thumbnails_keep_clear_of_their_captions(show):
    sizes = [(200, 20), (20, 200), (60, 60)]
    view = show([{"image": encoded(picture(*size)), "label": 7} for size in sizes])
    view.get_by_role("tab", name="Gallery").click()
    expect(view.locator(".tile figcaption")).to_have_text([f"#{n} label 7" for n in range(3)])
    for tile in view.locator(".tile").all():
        assert is_inside(tile.locator("img"), tile.locator("> div"))
    assert cut(view.locator(".tile .name")) == []


def test_a_banner_sets_code_as_code(lab, tmp_path):
    (path := tmp_path / "cut.tfrecord").write_bytes(frames([{"name": "Ada"}])[:-6])
    banner = lab.show(path).locator(".banner")
    expect(banner.locator("code")).to_contain_text("TFRecordWriter")
    expect(banner).not_to_contain_text("`")


def test_bytes_explain_themselves_whole_and_keep_a_clicked_line_in_sight(lab, show):
    narrow(lab, 760)
    view = show([{f"f{n:02}": bytes(30) for n in range(60)}])
    view.get_by_role("button", name="Bytes", exact=True).click()
    note, tree = view.locator(".bytes output"), view.get_by_label("What the bytes mean")
    for at in (0, 8, 12, 14):
        view.locator(".codes i").nth(at).hover()
        expect(view.locator(".codes i").nth(at)).to_contain_class("lit")
        assert note.evaluate("(it) => it.scrollHeight <= it.clientHeight") and not cut(note)
    tree.get_by_role("button", name='"f45"').press("Enter")
    expect(view.get_by_label("Page")).not_to_have_value("1")
    expect(tree.locator(".lit")).to_contain_text("f45")
    assert is_inside(tree.locator(".lit"), tree)


def test_compared_classes_can_be_told_apart(lab, tmp_path):
    names = [f"Iris of the species {name}" for name in ("setosa", "versicolor", "virginica")]
    for split in ("train", "val"):
        write(tmp_path / f"{split}.tfrecord", [{"species": name} for name in names * 4])
    view = lab.show(tmp_path)
    view.get_by_role("tab", name="Compare").click()
    captions = view.locator(".overlaid figcaption span")
    expect(captions).to_have_text(["…setosa", "…versicolor", "…virginica"])
    assert cut(captions) == []
