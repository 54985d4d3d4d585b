"""Explainers that need no more than the fact that a text was seen."""

from collections.abc import Callable
from functools import partial

from ...._faults.catalogue.errors import CodeError, CodeMistake
from ...._faults.catalogue.fault import Fault
from ..context import LIKELY, PLAUSIBLE, Answers, cause
from ..media import Complaint, undecodable_picture

Explainer = Callable[..., Answers]
Wordings = dict[Explainer, list[str]]


def picture(complaint: Complaint) -> Explainer:
    return partial(undecodable_picture, complaint=complaint)


def always(fault: Fault, score: int = LIKELY) -> Explainer:
    """The text names its cause, whatever the records hold."""
    return lambda _: iter([cause(score, fault)])


def in_the_code(mistake: CodeMistake) -> Explainer:
    return always(CodeError(mistake), PLAUSIBLE)
