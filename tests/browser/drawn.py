"""Working a view, and reading what it has drawn."""

import base64
import io
import time
from contextlib import contextmanager

import numpy as np
from PIL import Image


def card(view, name):
    return view.get_by_role("article", name=name, exact=True)


def cells(view, label):
    """The cells of the row whose record number is `label`."""
    header = view.page.get_by_role("rowheader", name=label, exact=True)
    return view.get_by_role("row").filter(has=header).get_by_role("gridcell")


def pixels(locator):
    """RGBA of a canvas or an image, at its own size."""
    url = locator.evaluate(
        """async (element) => {
            if (element.toDataURL) return element.toDataURL();
            await element.decode?.();
            const canvas = document.createElement("canvas");
            canvas.width = element.naturalWidth ?? element.videoWidth;
            canvas.height = element.naturalHeight ?? element.videoHeight;
            canvas.getContext("2d").drawImage(element, 0, 0);
            return canvas.toDataURL();
        }"""
    )
    data = base64.b64decode(url.partition(",")[2])
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA")).astype(int)


def having(locator, colour, tolerance=12):
    """Where the drawing has this colour."""
    drawn = pixels(locator)
    return (np.abs(drawn[..., :3] - colour).max(axis=-1) <= tolerance) & (drawn[..., 3] > 128)


def extent(mask):
    """Left, top, right and bottom of what is true."""
    rows, columns = np.nonzero(mask)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.1)
    return result


def hover(locator, x, y):
    """Point at a fraction of the element's width and height."""
    box = locator.bounding_box()
    locator.hover(position={"x": x * box["width"], "y": y * box["height"]})


def clipboard(view):
    return view.page.evaluate("navigator.clipboard.readText()")


def selected_row(view):
    return view.locator(".row[aria-selected=true]").get_by_role("rowheader")


def inspected(view):
    """The title of the record in the inspector."""
    return view.locator(".inspector .bar > b")


def enter(view, label, text):
    box = view.get_by_label(label, exact=True)
    box.fill(text)
    box.press("Enter")


def go_to(view, number):
    enter(view, "Go to record number", number)


def open_tab(view, name):
    view.get_by_role("tab", name=name).click()


def sort_by(view, name):
    view.get_by_role("columnheader").get_by_role("button", name=name).click()


def has_focus(view):
    return view.evaluate("(host) => !!host.shadowRoot.activeElement")


@contextmanager
def busy_kernel(lab):
    """The kernel runs code, and so answers nothing, until the block ends."""
    started, gate = lab.folder / "started", lab.folder / "gate"
    code = f"""import pathlib, time
pathlib.Path({str(started)!r}).touch()
while not pathlib.Path({str(gate)!r}).exists(): time.sleep(0.02)"""
    for path in (started, gate):
        path.unlink(missing_ok=True)
    lab.submit(code)
    try:
        eventually(started.exists)
        yield
    finally:
        gate.touch()
        lab.execute("")
