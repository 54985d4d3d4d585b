"""What is entered in "read as" round-trips, and can always be taken back."""

import re

from playwright.sync_api import expect

from tests.browser.drawn import card, enter, open_tab
from tests.support.files import encoded, picture
from tests.support.scenes import scene

DIGITS = [{"image_raw": picture(28, 28, 1, seed=n).tobytes()} for n in range(8)]


def test_a_picture_stays_a_picture(show):
    view = show(DIGITS)
    shown = card(view, "image_raw")
    open_tab(view, "Gallery")
    enter(view, "Read image_raw as", "uint8[14, 56]")
    expect(shown.get_by_role("button", name="Reset")).to_be_visible()
    expect(shown.locator("canvas")).to_have_attribute("aria-label", "image_raw, 14 by 56")
    expect(shown).to_have_class(re.compile("shows-picture"))
    expect(view.locator(".tile img")).to_have_count(8)
    shown.locator(".alternatives button").first.click()
    expect(shown.locator("canvas")).not_to_have_attribute("aria-label", "image_raw, 14 by 56")
    expect(shown).to_have_class(re.compile("shows-picture"))
    expect(view.locator(".tile img")).to_have_count(8)


def test_the_text_of_the_box_applied_again_changes_nothing(show):
    mask = encoded((picture(200, 300, 1) > 128).astype("u1"))
    view = show([scene((1, 10, 10, 50, 50)) | {"image/object/mask": mask}])
    view.get_by_label("Enlarge image/object/mask").click()
    box = view.get_by_label("Read image/object/mask as")
    text = box.input_value()
    enter(view, "Read image/object/mask as", f"{text} ")
    expect(view.get_by_role("button", name="Reset")).to_be_visible()
    expect(box).to_have_value(text)
    view.get_by_label("Close", exact=True).click()
    expect(card(view, "image/encoded").get_by_label("masks")).to_be_visible()
    expect(card(view, "image/object/mask").get_by_label("boxes")).to_have_count(0)


def test_reset_works_under_a_pattern_and_after_a_type_that_does_not_fit(lab, show):
    view = show(DIGITS, "read_as={'image*': 'uint8[784]'}")
    reset = view.get_by_role("button", name="Reset")
    for _ in range(2):
        reset.click()
        expect(card(view, "image_raw")).to_contain_text("guessed")
        assert lab.value("view.record.decode('image_raw').shape[:2]") == (28, 28)
        enter(view, "Read image_raw as", "npy")
        expect(card(view, "image_raw").locator(".trouble")).to_be_visible()
