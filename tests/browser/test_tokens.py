"""Running text and packed rows, in a browser."""

from playwright.sync_api import expect

from tests.support import tokens


def test_running_text_gives_ids_on_hover(show):
    record = {"input_ids": [1, 2, 3, 4, 5] + [0] * 8, "input_mask": [1] * 5 + [0] * 8, "label": 1}
    names = ["<pad>", "C", "af", "Ã", "©", "Ġ<b>"]
    view = show([record], f"vocab={{'input_ids': {names}, 'label': ['no', 'yes']}}")
    card = view.get_by_role("article", name="input_ids", exact=True)
    expect(card.locator(".token")).to_have_text(["C", "af", "é", "<b>"])
    expect(card.locator(".token-padding")).to_have_text("8 padding")
    card.locator(".token").nth(1).hover()
    expect(card.locator(".token-status")).to_have_text("[1] id 2 “af”")
    in_table = view.locator(".value:has(.token)").first
    expect(in_table).to_have_text("Café <b>")
    expect(in_table.locator(".token").nth(2)).to_have_attribute("title", "id 3 “Ã”\nid 4 “©”")
    expect(view.get_by_text("yes", exact=True).first).to_be_visible()


def test_targets_stand_under_inputs_and_ignored_ones_are_dimmed(show):
    view = show([tokens.t5x_decoder(seed) for seed in range(6)])
    card = view.get_by_role("article", name="decoder_target_tokens", exact=True)
    card.scroll_into_view_if_needed()
    expect(card.locator(".document-number")).to_have_text(["1", "2"])
    text, pairs = tokens.documents(0)[0], card.locator(".token-pair")
    expect(pairs.nth(4).locator(".token")).to_have_text([str(text[3]), str(text[4])])
    above, below = (each.bounding_box() for each in pairs.nth(4).locator(".token").all())
    assert above["x"] == below["x"] and above["y"] < below["y"]
    ignored, counted = (
        pairs.nth(at).locator(".token").last.evaluate("(it) => getComputedStyle(it).color")
        for at in (2, 3)
    )
    assert ignored != counted
    card.get_by_label("inputs", exact=True).uncheck()
    expect(pairs).to_have_count(0)
