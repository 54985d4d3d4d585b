"""The Bytes view and the Batch tab."""

import numpy as np
from playwright.sync_api import expect

from tests.support.files import frames


def test_bytes_and_tree_are_linked_and_page(show):
    view = show([{"age": 300, "blob": bytes(3000), "last": "end"}, {"age": 7}])
    view.get_by_role("button", name="Bytes", exact=True).click()
    tree, lit = view.get_by_label("What the bytes mean"), view.locator(".codes .lit")
    tree.get_by_role("button", name="[0] 300").hover()
    expect(lit).to_have_text(["ac", "02"])
    view.locator(".codes i").first.hover()
    expect(tree.locator(".lit .field")).to_have_text("length")
    expect(view.locator(".bytes output")).to_contain_text("little-endian uint64")
    tree.get_by_role("button", name='"last"').click()
    expect(view.get_by_label("Page")).to_have_value("3")
    expect(tree).to_contain_text('"end"')
    view.get_by_label("Next record").click()
    expect(tree.get_by_role("button", name="[0] 7")).to_be_visible()
    view.get_by_role("button", name="Features", exact=True).click()
    expect(view.locator(".card")).to_contain_text("age")


def test_bytes_open_at_damage_in_a_file_with_no_record(lab, tmp_path):
    (path := tmp_path / "cut.tfrecord").write_bytes(frames([{"name": "Ada"}])[:-6])
    view = lab.show(path)
    view.get_by_role("button", name="Show bytes").click()
    expect(view.get_by_label("What the bytes mean")).to_contain_text('"name"')
    expect(view.locator(".bytes output")).to_have_text("The record lacks 6 bytes.")
    view.get_by_label("Close the bytes").click()
    expect(view.locator(".bytes")).to_have_count(0)


def test_a_batch_draws_its_padding_and_follows_the_filter(show):
    view = show([{"n": n, "x": np.ones(size)} for n, size in enumerate([2, 2, 8, 4])])
    view.get_by_role("tab", name="Batch").click()
    sheet = view.locator(".batch")
    expect(sheet).to_contain_text("float32[4,8] 50% padding")
    widths = [bar.bounding_box()["width"] for bar in sheet.locator(".padding i").all()]
    assert [round(8 * width / widths[2]) for width in widths] == [2, 2, 8, 4]
    sheet.get_by_label("Batch size").fill("2")
    expect(sheet).to_contain_text("this batch stacks")
    view.get_by_label("Filter", exact=True).press_sequentially("n > 1\n")
    expect(sheet).to_contain_text("float32[2,8] 25% padding")
    sheet.get_by_role("button", name="Record 3", exact=True).click()
    expect(view.get_by_label("Selected record")).to_contain_text("Record 3")
