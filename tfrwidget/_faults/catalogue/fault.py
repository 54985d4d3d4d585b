"""The base classes of the catalogue's entries."""

import threading
from dataclasses import dataclass, field
from typing import Any, Self, dataclass_transform

import numpy as np

from ..._base.arrays import Array
from ..._base.phrases import agreeing, counted, printable, shortened
from ..._protos.parsed import Key
from ..finding import Bar, Finding, Severity, Tone
from .codes import Code

ERROR, WARNING, NOTE = Severity
_MOST_BARS = 5
_MAKING = threading.Lock()


@dataclass_transform(field_specifiers=(field,))
class _Dataclass:
    """Makes a subclass a dataclass when it is first used. Making them all slows the import."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        with _MAKING:
            for each in reversed(cls.__mro__):
                if issubclass(each, _Dataclass) and "__dataclass_fields__" not in vars(each):
                    dataclass(each, eq=False)
        return super().__new__(cls)


class Fault(_Dataclass):
    """What a detector measured. Each subclass is a dataclass, and says itself in `finding`."""

    addresses: Array = field(default_factory=lambda: np.empty(0, np.int64), kw_only=True)
    """The records at fault, packed and ascending. Empty if it is a file's fault, or the code's."""
    usual_address: int | None = field(default=None, kw_only=True)
    """A normal record to show beside them."""

    def finding(self) -> Finding:
        raise NotImplementedError

    def worded(
        self, code: Code, severity: Severity, title: str, detail: str, advice: str, **more: Any
    ) -> Finding:
        """`more` is any of Finding's `snippet`, `bars`, `feature`, `file`, `offset`, `line`."""
        if advice.endswith(":") and not more.get("snippet"):
            advice = f"{advice[:-1]}."
        more = {"addresses": self.addresses, "usual_address": self.usual_address, **more}
        return Finding(code, severity, title, detail, advice, fault=self, **more)

    @property
    def in_records(self) -> str:
        """Such as "in 3 records"."""
        return f"in {counted(len(self.addresses), 'record')}"

    @property
    def the_first(self) -> str:
        """The subject of a sentence about the first record at fault."""
        return "It" if len(self.addresses) == 1 else "The first"


class FeatureFault(Fault):
    """A fault of one feature, whose name goes before the title."""

    key: Key

    @property
    def unit(self) -> str:
        """What holds one Feature of this key."""
        return "step" if self.key.is_list else "record"

    def worded(
        self, code: Code, severity: Severity, title: str, detail: str, advice: str, **more: Any
    ) -> Finding:
        title = f"{name_of(self.key)}: {title}"
        return super().worded(code, severity, title, detail, advice, feature=self.key.name, **more)


def name_of(key: Key) -> str:
    return printable(shortened(key.name, 80))


def records_that(count: int, total: int, verb: str) -> str:
    """Such as "3 records hold" or "every record holds"."""
    if count == total:
        return f"every record {agreeing(1, verb)}"
    return f"{counted(count, 'record')} {agreeing(count, verb)}"


def usual_and_odd(noun: str, *forms: tuple[int, int, str]) -> tuple[Bar, ...]:
    """Bars for forms given as (how many have it, its size, its text), the usual one first."""
    return tuple(
        Bar(counted(count, noun), size, text, Tone.ODD if at else Tone.USUAL)
        for at, (count, size, text) in enumerate(forms[:_MOST_BARS])
    )
