import numpy as np
from playwright.sync_api import expect

from tests.browser.drawn import cells, clipboard, eventually, pixels
from tests.support.files import frames, picture

ODD = [17, 33]
SPEC = "{'xy': tf.io.FixedLenFeature([2], tf.int64), 'n': tf.io.FixedLenFeature([], tf.int64)}"
POINTS = [{"n": n, "xy": [n, 1, 2] if n in (2, 150) else [n, 1]} for n in range(200)]


def depths():
    for n in range(60):
        depth = (picture(24, 32, 1, n) / 255).astype("f8" if n in ODD else "f4")
        yield {"depth": depth.tobytes(), "n": n}


def problems(view):
    view.get_by_role("tab", name="Problems").click()
    return view.get_by_label("Problems", exact=True)


def test_a_finding_is_drawn_and_leads_to_its_records(lab, show):
    view = show(depths())
    expect(view.get_by_role("treeitem").first.locator(".dot")).to_be_visible()
    expect(view.locator(".badge")).to_have_text("1")
    finding = problems(view).locator(".finding").first
    expect(finding).to_contain_text("float64")
    usual, odd = (finding.locator(f"i.{tone}").bounding_box()["width"] for tone in ("usual", "odd"))
    assert round(odd / usual, 1) == 2
    for side in range(2):
        drawn = pixels(finding.locator(".pair img").nth(side))
        assert drawn.shape[1] / drawn.shape[0] == 32 / 24 and drawn[..., :3].std() > 10
    finding.get_by_role("button", name="Show 2 records").click()
    expect(view.get_by_role("rowheader")).to_have_text(["17", "33"])
    expect(view.locator("[class*=marked-]")).to_have_count(2)
    eventually(lambda: lab.value("view.selected") == 17)
    view.get_by_label("Filter", exact=True).press_sequentially("n > 20\n")
    expect(view.get_by_role("rowheader")).to_have_text(["33"])
    view.get_by_label("Show all records").click()
    expect(view.locator(".matches")).to_have_text("39 match")


def test_one_box_takes_an_error_or_parsing_code(show):
    tab = problems(show(POINTS))
    box, answer = tab.get_by_label("Error or parsing code"), tab.get_by_label("Answer")
    box.fill("Key: xy.  Can't parse serialized Example.")
    expect(answer).to_contain_text("Likely causes")
    expect(answer.get_by_role("button", name="Show 2 records").first).to_be_visible()
    box.fill(SPEC)
    expect(answer).to_contain_text("Where the spec fails in all 200 records")
    expect(answer.locator("i.asked")).to_be_visible()
    answer.get_by_role("button", name="Copy").click()
    eventually(lambda: "xy" in clipboard(tab) and "Feature(" in clipboard(tab))
    box.fill("{'xy': tf.io.VarLenFeature(tf.int64)}")
    expect(answer).to_contain_text("The spec fits")
    tab.get_by_label("Clear").click()
    expect(answer).to_have_count(0)


def test_a_spec_marks_the_cells_that_fail_it(show):
    view = show(POINTS, f"spec={SPEC.replace('([], tf.int64', '([], tf.float32')!r}")
    for row, marked in [("1", [True, False]), ("2", [True, True])]:
        for cell, is_marked in zip(range(2), marked, strict=True):
            wanted = "cell marked-error" if is_marked else "cell "
            expect(cells(view, row).nth(cell)).to_have_class(wanted)


def test_damage_leads_to_its_bytes(lab, tmp_path):
    data = bytearray(frames(POINTS))
    data[len(frames(POINTS[:9])) + 20] ^= 1
    (tmp_path / "flipped").write_bytes(data)
    view = lab.show(tmp_path / "flipped")
    problems(view).get_by_role("button", name="Show bytes").click()
    expect(view.locator(".inspector")).to_contain_text(f"Offset {len(frames(POINTS[:9]))}")


def test_the_code_tab_shows_what_code_gives(lab, show):
    view = show([{"y": np.arange(5.0), "label": n % 3} for n in range(9)])
    view.get_by_role("tab", name="Code").click()
    for name in ("TensorFlow", "PyTorch"):
        view.get_by_role("button", name=name).click()
        source = lab.value(f"view.dataset.code({name.lower()!r})")
        expect(view.locator(".code pre")).to_have_text(source)
    view.get_by_role("button", name="Copy").click()
    eventually(lambda: clipboard(view) == source)
