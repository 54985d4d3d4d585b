"""Each preview, by what it draws."""

import io
import json
import pickle
import re
import wave

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.browser.drawn import card, cells, clipboard, eventually, extent, having, hover, pixels
from tests.support.files import encoded, example, field, picture

RED, GREEN, BLUE, LINE = (220, 30, 30), (30, 200, 30), (30, 30, 220), (74, 128, 217)
MARK = (255, 47, 210)


def flat(colour, height=48, width=64):
    return np.full((height, width, 3), colour, np.uint8)


def halves(height=48, width=64):
    """Red on the left, blue on the right."""
    return np.hstack([flat(RED, height, width // 2), flat(BLUE, height, width // 2)])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def canvas_with(view, name, colour):
    canvas = card(view, name).locator("canvas")
    eventually(lambda: having(canvas, colour).any())
    return canvas


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "BMP", "WEBP", "TIFF"])
def test_an_encoded_image(show, format):
    canvas = canvas_with(show([{"image": encoded(halves(), format)}]), "image", RED)
    red, blue = extent(having(canvas, RED)), extent(having(canvas, BLUE))
    assert red[2] <= blue[0] and (blue[2] - red[0]) / (red[3] - red[1]) == pytest.approx(
        4 / 3, 0.03
    )


def test_raw_pixels_zoom_and_give_their_values(show):
    image = halves()
    image[22:26, 30:34] = GREEN
    view = show([{"image_raw": image.tobytes(), "height": 48, "width": 64, "depth": 3}])
    canvas = canvas_with(view, "image_raw", GREEN)
    hover(canvas, 0.5, 0.5)
    expect(view.locator(".probe")).to_contain_text("30, 200, 30")
    area = having(canvas, GREEN).sum()
    canvas.press("+")
    eventually(lambda: having(canvas, GREEN).sum() == pytest.approx(4 * area, rel=0.15))
    card(view, "image_raw").get_by_label("Channel").select_option("B")
    eventually(lambda: not having(canvas, RED).any())


def test_a_large_image_is_fetched_in_detail_on_zoom(show):
    stripes = flat(RED, 3000, 4000)
    stripes[:, ::2] = BLUE
    view = show([{"image": encoded(stripes, compress_level=1)}])
    canvas = canvas_with(view, "image", (125, 30, 125))
    for _ in range(7):
        canvas.press("+")
    eventually(lambda: min(having(canvas, RED).mean(), having(canvas, BLUE).mean()) > 0.3)


def test_boxes_names_masks_and_keypoints_are_overlays(show):
    mask = np.zeros((48, 64), np.uint8)
    mask[30:, :16] = 1
    corners = {"xmin": 0.5, "xmax": 0.75, "ymin": 0.25, "ymax": 0.75}
    record = {f"image/object/bbox/{name}": at for name, at in corners.items()} | {
        "image/encoded": encoded(flat((0, 0, 0))),
        "image/object/class/text": "pawn",
        "image/object/mask": encoded(mask),
        "image/object/keypoint/x": 0.1,
        "image/object/keypoint/y": 0.1,
    }
    view = show([record])
    canvas = canvas_with(view, "image/encoded", (255, 228, 94))
    whole = extent(pixels(canvas)[..., 3] > 0)

    def without(name):
        before = pixels(canvas)
        card(view, "image/encoded").get_by_label(name).uncheck()
        changed = eventually(
            lambda: [c] if (c := (pixels(canvas) != before).any(-1)).any() else None
        )
        return (extent(changed[0]) - np.tile(whole[:2], 2)) / np.tile(whole[2:] - whole[:2], 2)

    assert without("names")[[0, 3]] == pytest.approx([0.5, 0.25], abs=0.02)
    assert without("boxes") == pytest.approx([0.5, 0.25, 0.75, 0.75], abs=0.02)
    assert without("masks") == pytest.approx([0, 30 / 48, 0.25, 1], abs=0.02)
    assert without("keypoints") == pytest.approx([0.1] * 4, abs=0.02)


def test_a_heatmap_has_a_scale_values_sliders_and_marks(show):
    cube = np.arange(6 * 21 * 31, dtype=np.float32).reshape(6, 21, 31)
    cube[0, :5, :5] = np.nan
    view = show([{"cube": npy(cube)}])
    canvas = canvas_with(view, "cube", MARK)
    expect(card(view, "cube").locator(".ramp")).to_contain_text("650")
    expect(card(view, "cube").locator(".key")).to_contain_text("NaN")
    card(view, "cube").get_by_label("axis 0").fill("2")
    eventually(lambda: not having(canvas, MARK).any())
    hover(canvas, 0.5, 0.5)
    expect(view.locator(".probe")).to_contain_text(str(int(cube[2, 10, 15])))


@pytest.mark.parametrize("low, high", [(0, 1), (0.25, 0.26)])
def test_a_faint_band_beside_no_data_is_legible(show, low, high):
    band = np.full((40, 40), low, np.float32)
    band[:, 20:], band[:6] = high, -9999
    canvas = card(show([{"band": npy(band)}]), "band").locator("canvas")
    eventually(lambda: pixels(canvas)[..., 3].any())
    left, _, right, bottom = extent(pixels(canvas)[..., 3] > 0)
    row = pixels(canvas)[bottom - 5, :, :3]
    assert np.abs(row[left + 5] - row[right - 5]).sum() > 250


def test_a_long_list_keeps_its_peak_and_lists_its_numbers(show):
    trace = np.zeros(200_000, np.float32)
    trace[150_000] = 7.5
    view = show([{"trace": trace}])
    line = having(canvas_with(view, "trace", LINE), LINE, 40)
    left, top, right, _ = extent(line)
    assert (np.flatnonzero(line[top + 20]).mean() - left) / (right - left) == pytest.approx(
        0.75, abs=0.02
    )
    card(view, "trace").get_by_label("Show trace as").select_option("numbers")
    expect(card(view, "trace").locator(".listing p").first).to_contain_text("0.0")


def test_a_feature_list_is_a_heatmap_of_steps_by_values(show):
    steps = [np.full(40, step, np.float32) for step in range(30)]
    canvas = card(show([example({}, {"frames": steps})]), "frames").locator("canvas")
    eventually(lambda: pixels(canvas)[..., 3].any())
    light = pixels(canvas)[..., :3].sum(-1)
    assert light[20, -3] > light[20, 40] + 150 and light[20, 200] == light[-20, 200]


def test_points_keep_their_aspect(show):
    turn = np.linspace(0, 2 * np.pi, 200)
    view = show([{"road/x": 300 + 20 * np.cos(turn), "road/y": 10 * np.sin(turn)}])
    canvas = view.locator(".shows-points canvas")
    eventually(lambda: having(canvas, LINE).any())
    left, top, right, bottom = extent(having(canvas, LINE))
    assert (right - left) / (bottom - top) == pytest.approx(2, rel=0.05)


def test_one_scrubber_moves_frames_actions_and_text_together(show):
    lists = {
        "frame": [encoded(flat(colour)) for colour in (RED, GREEN, BLUE)],
        "action": [np.arange(7.0) + 10 * step for step in range(3)],
        "say": ["reach", "grasp", "lift"],
    }
    view = show([example({}, lists)])
    canvas = canvas_with(view, "frame", RED)
    expect(card(view, "action").locator(".key")).to_have_count(7)
    view.get_by_role("slider", name="step").fill("2")
    eventually(lambda: having(canvas, BLUE).any())
    expect(view.locator(".stepped")).to_have_text("lift")
    expect(card(view, "action").locator("output")).to_contain_text("26")
    view.get_by_label("Rate of play").select_option("1")  # Any faster, a busy machine skips frames.
    view.get_by_label("Play steps").click()
    eventually(lambda: having(canvas, GREEN).any())
    view.get_by_label("Pause steps").click()


def tone(hertz, rate=8000):
    return np.sin(2 * np.pi * hertz * np.arange(2 * rate) / rate)


def test_sound_has_a_waveform_a_spectrogram_and_playback(show):
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes((20_000 * tone(1000)).astype("<i2").tobytes())
    view = show([{"clip": file.getvalue()}])
    clip = card(view, "clip")
    assert having(canvas_with(view, "clip", LINE), LINE, 40).mean() > 0.2
    bands = pixels(clip.get_by_alt_text("Spectrogram"))[..., :3].sum(axis=(1, 2))
    assert 1 - bands.argmax() / len(bands) == pytest.approx(1000 / 4000, abs=0.03)
    clip.get_by_label("Play", exact=True).click()
    eventually(
        lambda: clip.locator("audio").evaluate("(it) => it.currentTime > 0 && it.duration") == 2
    )


def test_a_sample_rate_that_is_not_stored_can_be_edited(show):
    clip = card(show([{"audio": tone(440)}]), "audio")
    expect(clip).to_contain_text("(assumed)")
    clip.get_by_label("Sample rate").fill("4000")
    clip.get_by_label("Sample rate").press("Enter")
    expect(clip).to_contain_text("4.00 s")


def test_a_video_plays(show):
    file = io.BytesIO()
    with av.open(file, "w", "webm") as container:
        stream = container.add_stream("libvpx", rate=5, width=64, height=48)
        for frame in [*(av.VideoFrame.from_ndarray(flat(RED), "rgb24") for _ in range(5)), None]:
            container.mux(stream.encode(frame))
    video = card(show([{"movie": file.getvalue()}]), "movie").locator("video")
    eventually(lambda: video.evaluate("(it) => it.readyState >= 2"))
    assert having(video, RED, 30).all()


def test_text_outlines_and_hex(show):
    record = {
        "story": "Once upon a time.\n" * 30,
        "meta": json.dumps({"camera": {"iso": 200}}),
        "blob": b"\xff\xfe\x00\x81" + np.random.default_rng(0).bytes(97),
        "kept": pickle.dumps({"weights": [1.5]}),
    }
    view = show([record], "height=1000")
    expect(card(view, "story").locator(".prose")).to_have_text(record["story"])
    expect(card(view, "meta").locator(".outline")).to_contain_text("iso 200")
    expect(card(view, "blob").locator(".listing")).to_contain_text("ff fe 00 81")
    expect(card(view, "kept")).to_contain_text(re.compile("pickle.*weights", re.S))


def test_other_payloads_are_text_or_a_tree_of_fields(show):
    expect(show([b"just a line of words"]).get_by_role("gridcell")).to_have_text(
        "just a line of words"
    )
    view = show([b"\x08\x07" + field(3, field(1, b"piano"))])
    expect(view.locator(".outline")).to_contain_text("piano")


def test_the_shape_lab(lab, show):
    view = show([{"pixels": picture(40, 60, seed=seed).tobytes()} for seed in range(6)])
    shown, box = card(view, "pixels"), view.get_by_label("Read pixels as")
    expect(shown).to_contain_text(re.compile(r"~uint8\[40, ?60, ?3\].*guessed", re.S))
    assert pixels(shown.locator(".alternatives img").first).std() > 5
    box.fill("uint8[40, 61, 3]")
    expect(shown.get_by_role("alert")).to_contain_text("120")
    box.fill("uint8[80, 90]")
    expect(shown.locator("canvas")).to_have_attribute("aria-label", "pixels, 80 by 90")
    assert lab.value("view.dataset[3].decode('pixels').shape") == (40, 60, 3)
    box.press("Enter")
    shown.get_by_role("button", name="Copy read_as=").click()
    eventually(lambda: clipboard(view) == "read_as={'pixels': 'uint8[80, 90]'}")
    assert lab.value("view.dataset[3].decode('pixels').shape") == (80, 90)


def test_a_value_that_fails_harms_nothing_else(show):
    good = encoded(halves())
    view = show([{"image": good, "n": 0}, {"image": good[:60], "n": 1}, {"image": good, "n": 2}])
    expect(cells(view, "1").first.locator(".is-error")).to_be_visible()
    expect(cells(view, "1").last).to_have_text("1")
    assert having(cells(view, "2").first.locator("img"), RED).any()


def test_a_card_is_enlarged(show):
    view = show([{"image": encoded(halves()), "n": n} for n in range(30)])
    area = having(canvas_with(view, "image", RED), RED).sum()
    view.get_by_label("Enlarge image").click()
    eventually(lambda: having(card(view, "image").locator("canvas"), RED).sum() > 2 * area)
    view.page.keyboard.press("Escape")
    expect(view.get_by_label("Enlarge image")).to_be_attached()
