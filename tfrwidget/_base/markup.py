"""The pieces of static output.

GitHub and untrusted notebooks strip scripts and styles. So meaning is carried by tags, attributes
and characters, and text takes the theme's own colour.
"""

from collections.abc import Iterable, Sequence
from html import escape

from .phrases import printable, shortened

_LEVELS = "▁▂▃▄▅▆▇█"


def plain(text: str, length: int, *, keeps_end: bool = False) -> str:
    """One harmless line. Nested names differ most at their end."""
    if keeps_end:
        return shortened(printable(text[-length - 1 :])[::-1], length)[::-1]
    return shortened(printable(text[: length + 1]), length)


def escaped(text: str) -> str:
    # MathJax pairs dollar signs only within one element.
    return escape(text).replace("$", "<span>$</span>")


def inline(text: str, length: int = 200) -> str:
    return escaped(plain(text, length))


def faint(html: str) -> str:
    return f'<small style="opacity:.7;font-weight:normal">{html}</small>' if html else ""


def blocks(shares: Iterable[float]) -> str:
    """A bar for each height from 0 to 1."""
    return "".join(_LEVELS[round(share * (len(_LEVELS) - 1))] for share in shares)


def html_table(head: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""

    def line(tag: str, cells: Sequence[str]) -> str:
        start = f'<{tag} align="left" style="text-align:left">'
        return "<tr>" + "".join(f"{start}{cell}</{tag}>" for cell in cells) + "</tr>"

    top = f"<thead>{line('th', head)}</thead>" if head else ""
    return f"<table>{top}<tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"


def text_table(rows: Sequence[Sequence[str]]) -> list[str]:
    """Indented lines, with the columns lined up and the empty ones left out."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "".join(f"  {c:{width}}" for c, width in zip(row, widths, strict=True) if width).rstrip()
        for row in rows
    ]


def page(title: str, facts: str, body: str = "", footnote: str = "") -> str:
    """All but `body` are text."""
    heading = f"<p><b>{inline(title)}</b> {faint(inline(facts, 400))}</p>"
    foot = f"<p>{faint(inline(footnote, 400))}</p>" if footnote else ""
    return framed(heading + body + foot)


def framed(html: str) -> str:
    return f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">{html}</div>'
