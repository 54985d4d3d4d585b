"""The inspector's previews, drawn with matplotlib. Each returns a remark for its caption."""

import io
import textwrap
from collections.abc import Callable, Iterable
from itertools import islice
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from PIL import Image

from ..._base.arrays import Array
from ..._base.markup import plain
from ..._base.phrases import counted, printable, when
from ..._protocol.previews import Legend, LinesPreview, PreviewOptions, RasterPreview, View
from ..._protocol.tokens import TokenRun
from ..._schema.feature_type import Kind
from ..._schema.schema import Schema
from ..._schema.value import Value
from ..cells import text_of, value_cell
from ..pictures import thumbnail
from ..previews import lines, listing, points, raster, sound, tokens, words
from ..tokens import joined
from .sheet import BLUE, GREY, LITERAL, RED, write

LINE_LENGTH = 50
MOST_LINES = 12
_MOST_BOXES_NAMED = 40
_MOST_SERIES_NAMED = 8


def paragraph(texts: Iterable[str]) -> str:
    """Wrapped to fit a panel, and cut where that is full."""
    room = LINE_LENGTH * (MOST_LINES + 1)
    given = (line for text in texts for line in text[:room].splitlines())
    wrapped = (part for line in given for part in textwrap.wrap(printable(line), LINE_LENGTH))
    kept = list(islice(wrapped, MOST_LINES + 1))
    return "\n".join(kept[:MOST_LINES]) + when(len(kept) > MOST_LINES, " …")


def _pixels(data: bytes) -> Array:
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))


def _raster(axes: Axes, schema: Schema, value: Value) -> str:
    drawn = raster.preview(schema, value, PreviewOptions())
    width, height = drawn["width"], drawn["height"]
    extent = (-0.5, width - 0.5, height - 0.5, -0.5)
    aspect = "equal" if drawn["isPicture"] else "auto"
    smoothing = "nearest" if max(width, height) <= 256 else "antialiased"
    axes.imshow(_pixels(drawn["image"]), extent=extent, aspect=aspect, interpolation=smoothing)  # type: ignore[arg-type]
    if "masks" in drawn:
        axes.imshow(_pixels(drawn["masks"]), extent=extent, alpha=0.45, interpolation="nearest")
    _overlay(axes, drawn)
    axes.set(xlim=extent[:2], ylim=extent[2:], anchor="NW")
    if drawn["isPicture"]:
        axes.set_axis_off()
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(5, integer=True))
    if drawn["stepsAcross"]:
        axes.set_xlabel("step", size=9, color=GREY)
    if "ramp" in (legend := drawn["legend"]):
        _colour_bar(axes, legend)
    planes = np.prod(drawn["axes"])
    remarks = [
        when(planes > 1, f"first of {planes:,}"),
        when(drawn["channel"] >= 0, f"channel 0 of {drawn['channels']}"),
        when("boxes" in drawn, counted(len(drawn.get("boxes", ())), "box", "boxes")),
        *(mark["text"] for mark in legend["marks"]),
    ]
    return " · ".join(filter(None, remarks))


def _overlay(axes: Axes, drawn: RasterPreview) -> None:
    size, boxes = np.array([drawn["width"], drawn["height"]]), drawn.get("boxes", [])
    for box in boxes:
        near, far = np.reshape(box["at"], (2, 2)) * size - 0.5
        outline = Rectangle(tuple(near), *(far - near), fill=False, color=box["colour"], lw=1.4)
        axes.add_patch(outline)
        if box["name"] and len(boxes) <= _MOST_BOXES_NAMED:
            is_at_top = near[1] < size[1] * 0.06
            axes.text(
                max(0, near[0]),
                max(0, near[1]),
                plain(box["name"], 24),
                size=8 if len(boxes) <= 10 else 5,
                color="black",
                va="top" if is_at_top else "bottom",
                bbox={"color": box["colour"], "pad": 0.6, "lw": 0},
                clip_on=True,
                **LITERAL,
            )
    if keypoints := drawn.get("keypoints"):
        x, y = (np.array(keypoints) * size - 0.5).T
        axes.scatter(x, y, 14, "white", edgecolors="black", linewidths=0.6)


def _colour_bar(axes: Axes, legend: Legend) -> None:
    bar = axes.inset_axes((1.03, 0, 0.035, 1))
    colours = LinearSegmentedColormap.from_list("ramp", legend["ramp"])
    bar.imshow(np.linspace(1, 0, 64)[:, None], colours, aspect="auto", extent=(0, 1, 0, 1))
    bar.set_xticks([])
    bar.set_yticks([0, 1], legend["ends"], size=9)
    bar.tick_params(length=0, labelleft=False, labelright=True)
    bar.spines[:].set_visible(False)


def _plot(axes: Axes, drawn: LinesPreview, unit: float = 1) -> None:
    x, series = np.frombuffer(drawn["x"], "<f8") / unit, drawn["series"]
    for number, line in enumerate(series):
        y = np.frombuffer(line, "<f8").clip(-1e300, 1e300)
        colour = BLUE if len(series) == 1 else None
        if drawn["style"] == "stems":
            axes.vlines(x, 0, y, color=colour, lw=1)
        else:
            marker = "." if len(x) <= 40 else ""
            width = 0.6 if len(x) > 500 else 1.3
            axes.plot(x, y, color=colour, marker=marker, lw=width, label=str(number))
    if marks := drawn["marks"]:
        top = axes.get_xaxis_transform()
        axes.plot(np.array(marks) / unit, [0.98] * len(marks), "v", color=RED, ms=4, transform=top)
    if 1 < len(series) <= _MOST_SERIES_NAMED:
        options = {"handlelength": 0.8, "borderaxespad": 0, "frameon": False, "fontsize": 8}
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), **options)
    axes.margins(x=0.01)


def _lines(axes: Axes, schema: Schema, value: Value) -> str:
    _plot(axes, drawn := lines.preview(schema, value, PreviewOptions()))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    if value.feature_type.timed:
        axes.set_xlabel("step", size=9, color=GREY)
    return str(drawn["summary"])


def _sound(axes: Axes, schema: Schema, value: Value) -> str:
    """The waveform, over its spectrogram."""
    drawn = sound.preview(schema, value, PreviewOptions())
    rate = drawn["rate"] if drawn["isRateKnown"] else 1
    extent = (0, drawn["length"] / rate, 0, rate / 2000 if rate > 1 else 0.5)
    axes.set_axis_off()
    wave, spectrum = axes.inset_axes((0, 0.58, 1, 0.42)), axes.inset_axes((0, 0, 1, 0.54))
    _plot(wave, drawn, rate)
    wave.set(xlim=extent[:2], xticks=[])
    spectrum.imshow(_pixels(drawn["spectrogram"]), extent=extent, aspect="auto")
    spectrum.set_xlabel("seconds" if rate > 1 else "sample", size=9, color=GREY)
    spectrum.set_ylabel("kHz" if rate > 1 else "cycles a sample", size=9, color=GREY)
    for part in (wave, spectrum):
        part.spines[:].set_visible(False)
        part.tick_params(labelsize=9, color=GREY)
    return f"{rate:,} Hz" if rate > 1 else ""


def _points(axes: Axes, schema: Schema, value: Value) -> str:
    drawn = points.preview(schema, value, PreviewOptions())
    layers = drawn["layers"]
    for number, layer in enumerate(layers):
        x, y = (np.frombuffer(layer["xy"], "<f4").reshape(-1, 2) + drawn["bounds"][:2]).T
        colour = BLUE if len(layers) == 1 else f"C{number - 1}" if number else GREY
        size = 0.4 if len(x) > 5000 else 3 if len(x) > 200 else 12
        axes.scatter(x, y, size, colour, linewidths=0, rasterized=len(x) > 5000)
    axes.set_aspect("equal", "datalim")
    axes.locator_params(nbins=4)
    return when(len(layers) > 1, f"with {counted(len(layers) - 1, 'other set')} of points")


def _video(axes: Axes, schema: Schema, value: Value) -> str:
    axes.imshow(_pixels(thumbnail(value, 768)["image"]))
    axes.set(anchor="NW")
    axes.set_axis_off()
    return "first frame"


def _tokens(axes: Axes, schema: Schema, value: Value) -> str:
    drawn = tokens.preview(schema, value, PreviewOptions())
    runs = (cast(TokenRun, run) for run in drawn["runs"] if "tokens" in run)
    write(axes, paragraph(joined(run["tokens"]) for run in runs))
    return when(drawn["padded"], f"{drawn['padded']:,} of padding")


def _text(axes: Axes, schema: Schema, value: Value) -> str:
    drawn = words.text_preview(schema, value, PreviewOptions())
    write(axes, paragraph(text for _, text in drawn["items"]))
    return ""


def _listing(axes: Axes, schema: Schema, value: Value) -> str:
    is_opaque = value.feature_type.kind == Kind.BYTES
    drawn = (listing.hex_preview if is_opaque else listing.numbers_preview)(
        schema, value, PreviewOptions()
    )
    texts = (line.partition("  ")[0] if value.is_bytes else line for _, line in drawn["lines"])
    write(axes, paragraph(texts), family="monospace", size=9.5)
    return ""


def _outline(axes: Axes, schema: Schema, value: Value) -> str:
    write(axes, paragraph([text_of(value_cell(schema, value, 0))]))
    return ""


PANELS: dict[View, Callable[[Axes, Schema, Value], str]] = {
    View.IMAGE: _raster,
    View.LINES: _lines,
    View.AUDIO: _sound,
    View.POINTS: _points,
    View.VIDEO: _video,
    View.TOKENS: _tokens,
    View.TEXT: _text,
    View.TREE: _outline,
    View.NUMBERS: _listing,
    View.HEX: _listing,
}
