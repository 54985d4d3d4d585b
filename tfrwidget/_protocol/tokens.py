"""Token ids as running text."""

from typing import Literal, NotRequired, TypedDict


class Token(TypedDict):
    id: str
    text: NotRequired[str]
    """What it adds to the running text, if there is a vocabulary. Empty for part of a character."""
    name: NotRequired[str]
    """As the vocabulary spells it, where that differs."""
    mark: NotRequired[Literal["special", "unknown"]]
    """A marker such as `</s>` or a class name; or an id that the vocabulary lacks."""
    isIgnored: NotRequired[bool]
    position: NotRequired[str]
    """As a packed row stores it."""


class TokenRun(TypedDict):
    """The part of a document that is on the page."""

    number: int
    """From 1, in a packed row; else 0."""
    start: int
    length: int
    """Of the whole document."""
    tokens: list[Token]
    inputs: NotRequired[list[Token]]
    """If the tokens are targets, the input from which each is predicted."""


class PaddingRun(TypedDict):
    start: int
    padding: int
    """How many values it has."""
    filler: str
    """The name or id that they all have, if they are alike."""
