"""The table's cells, as HTML and as text."""

import base64
import io

import numpy as np

from ..._base.markup import faint, inline, plain
from ..._base.phrases import when
from ..._protocol.cells import Cell, PictureCell
from ..cells import text_of
from ..pictures import encode

_VACANCIES = {"absent": "—", "empty": "[]", "blank": '""', "kindless": "no kind"}
_SPARK_SIZE = (110, 26)
_SPARK_COLOURS = ("4a88e8", "e08a1e", "2f9e62", "e5484d", "9b6fe0", "1fa8b8")
_TEXT = 80


def cell_text(cell: Cell) -> str:
    """Nothing for a cell that is drawn."""
    text = plain(_VACANCIES.get(cell["type"]) or text_of(cell), _TEXT)
    if cell["type"] == "error":
        return f"cannot be decoded: {text}"
    return f"{text} ({note})" if (note := cell.get("note")) else text


def cell_html(cell: Cell, height: int, length: int = _TEXT) -> str:
    """`height` is that of pictures, and `length` that of text."""
    is_whole = False
    if cell["type"] == "picture":
        html = _picture(cell, height)
    elif cell["type"] == "spark":
        html = _spark(cell["series"])
    else:
        html = inline(cell_text(cell), _TEXT if cell["type"] == "error" else length)
        is_whole = not html.endswith("…")
    if cell["type"] in _VACANCIES:
        return faint(html)
    count = 1 if is_whole else cell.get("count", 1)
    return html + faint(when(count > 1, f"&nbsp;({count:,})"))


def _image_tag(data: bytes, format: str, size: tuple[int, int]) -> str:
    source = f"data:image/{format};base64,{base64.b64encode(data).decode()}"
    style = "max-width:none;margin:0;vertical-align:middle"
    return f'<img src="{source}" width="{size[0]}" height="{size[1]}" alt="" style="{style}">'


def _spark(series: list[list[int]]) -> str:
    """Lines on a clear ground, at twice the size at which they are shown."""
    from PIL import Image, ImageDraw

    width, height = (2 * side for side in _SPARK_SIZE)
    picture = Image.new("P", (width, height))
    picture.putpalette(bytes.fromhex("000000" + "".join(_SPARK_COLOURS)))
    for colour, heights in enumerate(series[: len(_SPARK_COLOURS)], 1):
        x, y = np.linspace(0, width - 1, len(heights)), (1 - np.array(heights) / 100) * (height - 3)
        ImageDraw.Draw(picture).line(np.stack([x, y + 1], 1).ravel().tolist(), colour, 2)
    picture.save(file := io.BytesIO(), "PNG", transparency=0)
    return _image_tag(file.getvalue(), "png", _SPARK_SIZE)


def _picture(cell: PictureCell, height: int) -> str:
    """Boxes are drawn into the pixels, since nothing can be laid over them without styles."""
    from PIL import Image, ImageDraw

    width = max(1, round(min(height * cell["aspect"], 3 * height)))
    size = width, max(1, min(height, round(width / cell["aspect"])))
    picture = Image.open(io.BytesIO(cell["image"]))
    is_photograph = picture.format == "JPEG"
    resampling = Image.Resampling.BOX if picture.width > width else Image.Resampling.NEAREST
    shown = picture.convert("RGB" if is_photograph else "RGBA").resize(size, resampling)
    for box in cell.get("boxes", ()):
        corners = np.sort(np.reshape(box["at"], (2, 2)), axis=0) * (np.array(size) - 1)
        ImageDraw.Draw(shown).rectangle(corners.ravel().tolist(), outline=box["colour"])
    data = encode(np.asarray(shown), lossy=is_photograph)
    return _image_tag(data, "jpeg" if is_photograph else "png", size)
