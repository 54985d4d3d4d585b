"""Finding: a fault in words, which prints as text and as HTML. Coverage: what was looked at."""

from dataclasses import KW_ONLY, dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._base.markup import escaped, faint, framed, plain, text_table
from .._base.phrases import printable
from .catalogue.codes import Code

_RECORDS_LISTED = 8
_BAR_CELLS = 30


class Severity(StrEnum):
    """How bad a fault is, the worst first."""

    __repr__ = str.__repr__

    ERROR = "error"
    """Data is lost or wrong, or the pipeline will fail on it."""
    WARNING = "warning"
    """Probably a mistake."""
    NOTE = "note"
    """Worth knowing, and often meant."""

    @property
    def rank(self) -> int:
        """A sort key that puts errors first."""
        return list(Severity).index(self)


class Tone(StrEnum):
    """What a bar stands for, which decides its colour."""

    ASKED = "asked"
    USUAL = "usual"
    ODD = "odd"


class Bar(NamedTuple):
    """One line of the chart that sets the expected size beside the sizes found."""

    label: str
    amount: int
    text: str
    tone: Tone


class Coverage(NamedTuple):
    """What a call looked at, in phrases such as "3 keys in 1,000 records"."""

    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    """What it passed over. With anything here, a report does not say "No findings."."""

    def lines(self) -> list[str]:
        parts = {"Checked": self.checked, "Not checked": self.unchecked}
        return [printable(f"{name}: {'; '.join(each)}.") for name, each in parts.items() if each]


# Mid tones, which hold up on both light and dark pages.
_COLOURS = {Severity.ERROR: "#e5484d", Severity.WARNING: "#cc8400", Severity.NOTE: "#4a88e8"}
_STROKES = {Tone.ASKED: ("░", "#4a88e8"), Tone.USUAL: ("▒", "#2f9e62"), Tone.ODD: ("█", "#e5484d")}


def _no_records() -> NDArray[np.int64]:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False, repr=False)
class Finding:
    """One cause of trouble, however many records it touches.

    >>> finding = ds.diagnose()[0]
    >>> finding.code, finding.severity, finding.feature
    ('kind-drifts', 'error', 'price')
    >>> ds[finding.records]  # the records at fault

    Attributes
    ----------
    code : str
        The kind of fault, such as "cut-picture". docs/findings.md lists every code.
    severity : str
        "error", "warning" or "note".
    message : str
        What is wrong: the `title`, and on a second line the `detail`.
    fix : str
        What to do: the `advice`, and below it the `snippet`, a line of code.
    feature : str or None
        The feature at fault. `also` names further features with the same fault.
    file : str or None
        The file at fault, if it is one alone. `offset` is the byte where its damage starts.
    line : int or None
        The number of the line at fault in your source text, if the fault is in one.
    records : numpy.ndarray
        The numbers of the records at fault. It is empty if the fault is a file's or the code's.
    bars, addresses, usual_address, fault
        For tfrwidget's own use, and free to change: the chart, the records at fault and a normal
        one by (file, ordinal), and what the detector measured.
    """

    code: Code
    severity: Severity
    title: str
    detail: str = ""
    advice: str = ""
    feature: str | None = None
    file: str | None = None
    _: KW_ONLY
    snippet: str = ""
    bars: tuple[Bar, ...] = ()
    also: tuple[str, ...] = ()
    offset: int | None = None
    line: int | None = None
    addresses: NDArray[np.int64] = field(default_factory=_no_records)
    usual_address: int | None = None
    records: NDArray[np.int64] = field(default_factory=_no_records)
    fault: object = None

    @property
    def message(self) -> str:
        return "\n".join(filter(None, [printable(self.title), self.detail]))

    @property
    def fix(self) -> str:
        return "\n".join(filter(None, [self.advice, self.snippet]))

    def to_dict(self) -> dict[str, Any]:
        """The finding as `--json` prints it, in plain strings, lists and None."""
        return {
            "code": str(self.code),
            "severity": str(self.severity),
            "message": self.message,
            "fix": self.fix,
            "feature": self.feature,
            "file": self.file,
            **({} if self.line is None else {"line": self.line}),
            "records": self.records.tolist(),
        }

    def __str__(self) -> str:
        lines = _lines(f"{self.severity} [{self.code}] {self.message}")
        drawn = zip(self.bars, _strokes(self.bars), strict=True)
        lines += text_table(
            [[plain(bar.label, 60), stroke, plain(bar.text, 80)] for bar, stroke in drawn]
        )
        if self.line is not None:
            lines.append(f"Line: {self.line}")
        if len(self.records):
            lines.append(f"Records: {_listed(self.records)}")
        if self.fix:
            lines += _lines(f"Fix: {self.advice}".rstrip())
        return "\n  ".join(lines + [f"  {line}" for line in _lines(self.snippet)])

    def __repr__(self) -> str:
        return f"<Finding {str(self).splitlines()[0]}>"

    def _repr_html_(self) -> str:
        return framed(finding_card(self))


def finding_card(finding: Finding) -> str:
    """A finding as HTML that needs no script, and still reads well where styles are stripped."""
    colour = _COLOURS[finding.severity]
    title, *detail = map(escaped, _lines(finding.message) or [""])
    severity = f'<b style="color:{colour}">{finding.severity.capitalize()}:</b>'
    parts = [f"{severity} <b>{title}</b> {faint(escaped(printable(finding.code)))}"]
    if detail:
        parts.append("<br>".join(detail))
    if finding.bars:
        parts.append(_bars_html(finding.bars))
    if finding.line is not None:
        parts.append(f"<b>Line:</b> {finding.line}")
    if len(finding.records):
        parts.append(f"<b>Records:</b> {_listed(finding.records)}")
    if finding.fix:
        parts.append("<b>Fix:</b> " + "<br>".join(map(escaped, _lines(finding.advice))))
    if code := "\n".join(map(escaped, _lines(finding.snippet))):
        style = "margin:4px 0;padding:4px 8px;background-color:rgba(128,128,128,.14)"
        parts.append(f'<pre style="{style}">{code}</pre>')
    style = f"border-left:3px solid {colour};margin:10px 0;padding:2px 10px;max-width:60em"
    return f'<div style="{style}">{"".join(f"<div>{part}</div>" for part in parts)}</div>'


def _lines(text: str) -> list[str]:
    return list(map(printable, text.split("\n"))) if text else []


def _listed(numbers: NDArray[np.int64]) -> str:
    more = len(numbers) - _RECORDS_LISTED
    listed = ", ".join(map(str, numbers[:_RECORDS_LISTED]))
    return f"{listed} and {more:,} more" if more > 0 else listed


def _strokes(bars: tuple[Bar, ...]) -> list[str]:
    """To scale, except that only zero is drawn as nothing."""
    longest = max([1, *(bar.amount for bar in bars)])
    cells = [max(bar.amount > 0, round(_BAR_CELLS * bar.amount / longest)) for bar in bars]
    return [_STROKES[bar.tone][0] * count for bar, count in zip(bars, cells, strict=True)]


def _bars_html(bars: tuple[Bar, ...]) -> str:
    """Characters where styles are stripped; else those are hidden under a solid colour."""
    width = max(len(plain(bar.label, 60)) for bar in bars)
    lines = []
    for bar, stroke in zip(bars, _strokes(bars), strict=True):
        style = f"color:transparent;background-color:{_STROKES[bar.tone][1]};border-radius:2px"
        label, text = plain(bar.label, 60).rjust(width), plain(bar.text, 80)
        lines.append(f'{escaped(label)}  <span style="{style}">{stroke}</span> {escaped(text)}')
    return '<pre style="margin:6px 0;line-height:1.6">' + "\n".join(lines) + "</pre>"
