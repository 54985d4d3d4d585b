"""An episode in JupyterLab: every card follows the scrubber, at the chosen rate."""

import io
import json
import time

import av
import numpy as np
from playwright.sync_api import expect

from tests.browser.drawn import card, eventually, having
from tests.support.files import encoded, example
from tfrwidget._protos.tensor import serialize_tensor

COLOURS = [(220, 30, 30), (30, 200, 30), (30, 30, 220), (230, 200, 20)]
FRAMES = np.stack([np.full((48, 64, 3), colour, "u1") for colour in COLOURS])


def webm(frames):
    with av.open(file := io.BytesIO(), "w", "webm") as container:
        stream = container.add_stream("libvpx", rate=5, width=64, height=48)
        for frame in [*(av.VideoFrame.from_ndarray(each, "rgb24") for each in frames), None]:
            container.mux(stream.encode(frame))
    return file.getvalue()


def shows(view, name, colour):
    drawing = card(view, name).locator(".stage :is(canvas, video)")
    eventually(lambda: drawing.evaluate("(it) => it.width > 0 || it.readyState >= 2"))
    return eventually(lambda: having(drawing, colour, 35).mean() > 0.2)


def test_encoded_and_raw_cameras_and_video_move_side_by_side(show):
    lists = {
        "front": list(map(encoded, FRAMES)),
        "wrist": list(map(serialize_tensor, FRAMES)),
        "action": np.arange(28.0).reshape(4, 7),
        "instruction": ["reach", "grasp", "lift", "rest"],
    }
    view = show([example({"clip": serialize_tensor(FRAMES), "movie": webm(FRAMES)}, lists)])
    names = ["clip", "front", "movie", "wrist"]
    for step in (2, 1):
        view.get_by_role("slider", name="step").fill(str(step))
        assert all(shows(view, name, COLOURS[step]) for name in names)
    boxes = [card(view, name).bounding_box() for name in names]
    assert len({box["y"] for box in boxes}) == 1 and min(box["width"] for box in boxes) > 120
    expect(view.locator(".inspector").get_by_role("slider")).to_have_count(1)
    expect(view.locator(".instruction")).to_have_text("grasp")
    view.get_by_label("Enlarge the episode").click()
    eventually(lambda: card(view, "front").bounding_box()["width"] > 1.2 * boxes[1]["width"])
    assert shows(view, "front", COLOURS[1])
    view.page.keyboard.press("Escape")
    expect(view.get_by_label("Enlarge the episode")).to_be_visible()


def test_videos_with_no_other_steps_share_the_scrubber(show):
    view = show([{"left": webm(FRAMES), "right": webm(FRAMES[::-1].copy())}])
    view.get_by_role("slider", name="step").fill("3")
    assert shows(view, "left", COLOURS[3]) and shows(view, "right", COLOURS[0])


def test_it_plays_at_the_chosen_rate(show):
    view = show([example({}, {"action": np.arange(6000.0).reshape(3000, 2)})])
    slider = view.get_by_role("slider", name="step")
    moved = {}
    for rate in (2, 30):
        slider.fill("0")
        view.get_by_label("Rate of play").select_option(str(rate))
        start = time.monotonic()
        view.get_by_label("Play steps").click()
        eventually(lambda rate=rate: int(slider.input_value()) >= rate)
        view.get_by_label("Pause steps").click()
        moved[rate] = int(slider.input_value()) / (time.monotonic() - start)
    assert moved[2] <= 2 < moved[30] <= 30


def test_text_flags_numbers_and_trees_follow_the_scrubber(show):
    step, steps = 1100, range(1200)
    lists = {
        "say": [f"word {n}" for n in steps],
        "is_last": [int(n == step) for n in steps],
        "action": [[n + 0.5, 0.25] for n in steps],
        "info": [json.dumps({"tick": n}) for n in steps],
        "pose": [serialize_tensor(np.full((2, 2), n + 0.25)) for n in steps],
    }
    view = show([example({}, lists)], "height=1400")
    for name in ("action", "pose"):
        card(view, name).get_by_label(f"Show {name} as").select_option("numbers")
    view.get_by_role("slider", name="step").fill(str(step))
    expect(card(view, "action").locator(".present")).to_contain_text("1100.5")
    expect(card(view, "action").locator(".present")).to_be_in_viewport()
    expect(card(view, "say").locator(".present")).to_have_text("1100word 1100")
    expect(card(view, "is_last").locator("output")).to_have_text("[1100] = 1")
    expect(card(view, "pose").locator(".listing p").first).to_contain_text("1100.25")
    expect(card(view, "info").locator(".outline")).to_have_text("tick 1100")
