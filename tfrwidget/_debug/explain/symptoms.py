"""Finds the known errors in a text, and reads their names, numbers and shapes."""

import re
from functools import cache
from itertools import islice
from typing import Any

from ..._base.errors import TFRecordError
from ..._codegen.snippets import Framework
from ..spec.source_text import PASTED_CHARACTERS, cleaned, straightened
from .wordings import keras, numpy, pytorch, tensorflow
from .wordings.explainers import Explainer

Symptom = tuple[Explainer, Framework, dict[str, Any]]
"""A known error: what explains it, whose it is, and the values in its text."""
_MOST_SYMPTOMS = 6
_MATCHES_READ = 20
_SLOTS = {
    "": r"\w{1,40}",
    "#": r"-?\d{1,18}",
    "[": r"[\[(][-\d?,xNone ]{0,200}[\])]",
    "*": r"(?:[^:]|:(?! )){0,300}?",
}
_WORDINGS = (
    (Framework.TENSORFLOW, keras.WORDINGS),
    (Framework.TENSORFLOW, tensorflow.WORDINGS),
    (Framework.NUMPY, numpy.WORDINGS),
    (Framework.PYTORCH, pytorch.WORDINGS),
)


@cache
def _compiled() -> list[tuple[re.Pattern[str], Explainer, Framework]]:
    def slot(match: re.Match[str]) -> str:
        return f"(?P<{match[2]}>{_SLOTS[match[1]]})"

    return [
        (
            re.compile(
                re.sub(r"(?<!\?P)<([#\[*]?)(\w+)>", slot, pattern), re.IGNORECASE | re.ASCII
            ),
            explainer,
            framework,
        )
        for framework, wordings in _WORDINGS
        for explainer, patterns in wordings.items()
        for pattern in patterns
    ]


def error_text(error: object) -> str:
    """The text itself, or the messages of an exception and of those that led to it."""
    if isinstance(error, str):
        return error
    if not isinstance(error, BaseException):
        raise TypeError(f"An error is an exception or its text, not {type(error).__name__}.")
    chain = [error]
    while (earlier := chain[-1].__cause__ or chain[-1].__context__) and earlier not in chain:
        chain.append(earlier)
    # TensorFlow quotes the record in some messages, so they may be long, or fail to decode.
    messages = [
        bytes(e.object[:20_000]).decode(errors="replace")
        if isinstance(e, UnicodeDecodeError)
        else str(e)
        for e in chain[:4]
    ]
    ends = PASTED_CHARACTERS // 10
    return "\n".join(
        f"{type(e).__name__}: {m if len(m) <= 2 * ends else f'{m[:ends]} {m[-ends:]}'}".replace(
            "\0", " "
        )
        for e, m in zip(chain, messages, strict=False)
    )


def read_symptoms(text: str) -> list[Symptom]:
    """Each known error in the text once, with what it says."""
    text = straightened(cleaned(text, "error"))
    # Quoted in a forum or a mail, or printed as the repr of an exception.
    text = re.sub(r"(?m)^[ \t]{0,8}(?:>[ \t]?)+", "", text).replace("\\'", "'").replace("\\n", " ")
    if not (text := " ".join(text.split())):
        raise TFRecordError("The error is empty. Paste its text, or pass the exception.")
    found: list[Symptom] = []
    for pattern, explainer, framework in _compiled():
        for match in islice(pattern.finditer(text), _MATCHES_READ):
            said = {k: _read(k, v) for k, v in match.groupdict().items() if v is not None}
            if (explainer, framework, said) not in found:
                found.append((explainer, framework, said))
    return found[:_MOST_SYMPTOMS]


def _read(slot: str, text: str) -> Any:
    if slot.startswith("is_"):
        return True
    if slot in ("name", "start", "loss") or slot.endswith("_text"):
        return text
    if text[0] in "[(":
        sizes = re.findall(r"-?\d{1,18}|\?|none|newaxis", text, re.IGNORECASE)
        return tuple(int(size) if size.isdigit() else -1 for size in sizes)
    return int(text) if slot not in ("dtype", "found") and text[-1].isdigit() else text.lower()
