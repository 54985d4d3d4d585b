"""A value drawn small: in a cell of the table, a tile of the gallery or a line of a card."""

from typing import Literal, NotRequired, TypedDict

from .tokens import Token


class Box(TypedDict):
    at: tuple[float, float, float, float]
    """Left, top, right and bottom, as fractions of the picture."""
    name: str
    colour: str


class Overlays(TypedDict, total=False):
    """What is drawn over a picture."""

    boxes: list[Box]
    keypoints: list[tuple[float, float]]
    masks: bytes
    """A see-through PNG."""


class CellExtras(TypedDict, total=False):
    count: int
    """How many values the cell stands for."""
    caption: str
    """Shown under a tile of the gallery."""


Vacancy = Literal["absent", "kindless", "empty", "blank"]
"""The key is missing; it holds no list; its list is empty; or its one value is `b""`."""


class VacantCell(CellExtras):
    type: Vacancy


class TextCell(CellExtras):
    type: Literal["number", "numbers", "text", "code", "error"]
    text: str
    note: NotRequired[str]
    tokens: NotRequired[list[list[Token]]]
    """The text as the tokens of each document, if it is that of ids."""


class SparkCell(CellExtras):
    type: Literal["spark"]
    series: list[list[int]]
    """The heights of each line, from 0 to 100."""


class PictureCell(CellExtras, Overlays):
    type: Literal["picture"]
    image: bytes
    aspect: float
    """Width divided by height."""


Cell = VacantCell | TextCell | SparkCell | PictureCell
