"""Numbers and strings as they are printed."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base.phrases import shortened, when


def number(value: Any) -> str:
    """Exact: every digit of an int, and the shortest digits that give the same float back."""
    return {"nan": "NaN"}.get(text := str(value), text)


def rounded(value: Any) -> str:
    """For a statistic, where four digits say enough."""
    if isinstance(value, int | np.integer):
        return f"{value:,}" if abs(int(value)) < 10**9 else str(value)
    if 1e9 <= abs(value) < 1e15:  # Likely a time or an id, whose first digits are all alike.
        return f"{value:.0f}"
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e9 else number(f"{value:.4g}")


def rounded_apart(values: Sequence[Any]) -> list[str]:
    """Like `rounded`, with as many more digits as it takes to tell the values apart."""
    texts, digits = list(map(rounded, values)), 4
    while len(set(texts)) < len(set(values)) and digits < 17:
        digits += 1
        texts = [f"{value:,.{digits}g}" for value in values]
    return texts


def percent(part: float, whole: float) -> str:
    """Never 0% or 100% unless it is so."""
    share = 100 * part / max(whole, 1)
    if 0 < share < 1 or 99 < share < 100:
        return "<0.1%" if share < 0.1 else ">99.9%" if share > 99.9 else f"{share:.1f}%"
    return f"{share:.0f}%"


def scalar(value: Any, length: int = 200) -> str:
    """One element of any array."""
    if isinstance(value, bytes):
        value = value[: 4 * length].decode(errors="backslashreplace")
    return shortened(value, length) if isinstance(value, str) else number(value)


def hex_preview(data: bytes, count: int = 12) -> str:
    return data[:count].hex(" ") + when(len(data) > count, " …")
