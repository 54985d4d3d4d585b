"""The figure, and the look that its panels share."""

import io
import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..._base.markup import plain

BLUE = "#3b78d8"
RED = "#d93f4c"
GREY = "#80868f"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""For every text that comes from a file."""

_PIXELS_AN_INCH = 160


class Sheet(Figure):
    """Unknown to pyplot, so a notebook shows it once, and it is freed like any other object."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        # IPython learns to draw plain Figures only when pyplot starts its inline backend.
        file = io.BytesIO()
        self.savefig(file, format="png", dpi=_PIXELS_AN_INCH)
        return file.getvalue(), {"width": round(self.get_figwidth() * 80)}


def grid(
    title: str, count: int, most_columns: int, panel_size: tuple[float, float]
) -> tuple[Sheet, list[Axes]]:
    """A figure with this many panels, in rows as even as can be. Sizes are in inches."""
    rows = max(1, math.ceil(count / most_columns))
    columns = max(1, math.ceil(count / rows))
    width = max(6.0, columns * panel_size[0])
    sheet = Sheet(figsize=(width, rows * panel_size[1] + 0.5), layout="constrained")
    sheet.set_layout_engine("constrained", w_pad=0.12, h_pad=0.1)
    heading = plain(title, int(width * 9))
    sheet.suptitle(heading, x=0.12 / width, ha="left", size=13, weight="bold", **LITERAL)
    return sheet, [sheet.add_subplot(rows, columns, at + 1) for at in range(count)]


def caption(axes: Axes, name: str, detail: str, characters: int) -> None:
    """A panel's title and the line under it, cut to about `characters` of the title's size."""
    shown = plain(name, characters, keeps_end=True)
    axes.set_title(shown, loc="left", size=11, weight="bold", pad=19, **LITERAL)
    note = axes.annotate(
        plain(detail, characters * 4 // 3),
        (0, 1),
        (0, 6),
        xycoords="axes fraction",
        textcoords="offset points",
        size=9,
        color=GREY,
        **LITERAL,
    )
    note.set_in_layout(False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[["left", "bottom"]].set_color(GREY)
    axes.tick_params(labelsize=9, color=GREY)


def write(axes: Axes, text: str, **style: Any) -> None:
    """A panel of nothing but text, whose lines are harmless and short already."""
    axes.set_axis_off()
    style = {"size": 10, "linespacing": 1.5, **style, **LITERAL}
    axes.text(0, 0.97, text, va="top", transform=axes.transAxes, **style).set_in_layout(False)
