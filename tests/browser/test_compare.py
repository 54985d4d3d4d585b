import numpy as np
from playwright.sync_api import expect

from tests.support.files import encoded, picture, write


def compare_tab(view):
    view.get_by_role("tab", name="Compare").click()
    return view.get_by_role("region", name="Compare", exact=True)


def test_splits_are_compared_and_a_click_shows_a_record_from_each(lab, tmp_path):
    for name, size in (("train", 16), ("val", 32)):
        records = [{"image": encoded(picture(size, size, seed=n)), "n": n % 2} for n in range(12)]
        write(tmp_path / f"{name}.tfrecord", records)
    view = lab.show(tmp_path)
    tab = compare_tab(view)
    expect(tab).to_contain_text("1 of 2 features differs")
    expect(tab).to_contain_text("all 12 and 12 records")
    first = tab.get_by_role("row").first
    expect(first).to_contain_text("[16, 16, 3] in train, and [32, 32, 3] in val")
    tab.get_by_label("First side").select_option(label="val")
    expect(first).to_contain_text("[32, 32, 3] in val, and [16, 16, 3] in train")
    first.click()
    expect(tab.locator(".leading img")).to_have_count(2)
    link = tab.get_by_role("button", name="record").first
    number = int(link.inner_text().split()[-1])
    link.click()
    expect(view.get_by_role("grid", name="Records")).to_be_visible()
    assert number >= 12 and lab.value("view.selected") == number


def test_one_file_needs_a_filter(show):
    view = show([{"label": n % 2, "x": n % 2 + n / 1000} for n in range(200)])
    tab = compare_tab(view)
    expect(tab).to_contain_text("compare=other_path")
    view.locator(".filter input").fill("label == 1")
    view.locator(".filter input").press("Enter")
    expect(tab).to_contain_text("2 of 2 features differ")
    expect(tab.get_by_label("Second side")).to_have_value("rest")


def test_over_a_thousand_features_in_a_narrow_view(lab, show, tmp_path):
    rng = np.random.default_rng(0)

    def records(count):
        return [{f"f{n:04}": rng.random() for n in range(count)} for _ in range(4)]

    lab.page.set_viewport_size({"width": 716, "height": 1000})
    other = write(tmp_path / "other.tfrecord", records(1199))
    tab = compare_tab(show(records(1200), f"compare={str(other)!r}"))
    grid = tab.get_by_role("grid")
    expect(grid).to_have_attribute("aria-rowcount", "1200")
    expect(grid.get_by_role("row").first).to_contain_text("is only in data.tfrecord")
    assert grid.evaluate("grid => grid.scrollWidth <= grid.clientWidth")
    grid.press("ArrowDown")
    expect(tab.locator(".leading")).to_contain_text("f1199")
    grid.evaluate("grid => { grid.scrollTop = 1e6 }")
    expect(grid.locator("[aria-rowindex='1200']")).to_be_visible()
    tab.get_by_label("Find a feature").fill("f0123")
    expect(grid.get_by_role("row")).to_have_count(1)
