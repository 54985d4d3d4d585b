"""What `batch` and `padded_batch` make of one feature of some records."""

import math
from collections.abc import Callable, Sequence

from .._analysis.batching import MISSING, Flaw, Form
from .._base.phrases import when
from .._protocol.table import BatchOutcome, Padding
from .text import percent

_RECORDS_DRAWN = 64
_FLAWS = {
    Flaw.MISSING: "missing",
    Flaw.RAGGED: "ragged: its rows differ in shape",
    Flaw.UNDECODABLE: "cannot be decoded: ",
}


def form_text(form: Form) -> str:
    if form.flaw:
        return _FLAWS[form.flaw] + form.error
    return form.dtype + when(form.shape, f"[{','.join(map(str, form.shape))}]")


def stacks(forms: Sequence[Form]) -> bool:
    return not forms[0].flaw and len(set(forms)) == 1


def batched(forms: Sequence[Form]) -> BatchOutcome:
    """The breaks show why `batch` fails, and hold every record that the refusal speaks of."""
    first = forms[0]
    if stacks(forms):
        whole = form_text(Form(first.dtype, (len(forms), *first.shape)))
        return {"shape": whole, "breaks": [], "padded": None, "refusal": ""}
    refusal, places = _padding_refusal(forms)
    if not any(forms[at].flaw and forms[at] != MISSING for at in places):
        places += [0, *_first(forms, lambda form: form != first)]
    return {
        "shape": "",
        "breaks": [{"at": at, "form": form_text(forms[at])} for at in sorted(set(places))],
        "padded": None if refusal else _padded(forms),
        "refusal": refusal,
    }


def _first(forms: Sequence[Form], test: Callable[[Form], bool]) -> list[int]:
    return [at for at, form in enumerate(forms) if test(form)][:1]


def _padding_refusal(forms: Sequence[Form]) -> tuple[str, list[int]]:
    """Why padding cannot help, and the places of the records that show it."""
    if found := _first(forms, lambda form: form.flaw is Flaw.UNDECODABLE):
        return "Padding cannot help a value that does not decode.", found
    if found := _first(forms, lambda form: form.flaw is Flaw.RAGGED):
        return "Padding needs each record to be one tensor. Use ragged_batch.", found
    present = _first(forms, lambda form: not form.flaw)
    usual = forms[present[0]] if present else MISSING
    if found := _first(forms, lambda form: not form.flaw and form.dtype != usual.dtype):
        return "Padding cannot make types agree.", present + found
    if found := _first(forms, lambda form: not form.flaw and len(form.shape) != len(usual.shape)):
        return "Padding cannot add an axis.", present + found
    if not usual.shape:
        missing = _first(forms, lambda form: form == MISSING)
        return "Padding cannot fill a missing value. Parse it with a default_value.", missing
    return "", []


def _padded(forms: Sequence[Form]) -> Padding:
    """A missing list counts as an empty one, as VarLenFeature reads it."""
    present = [form for form in forms if form != MISSING]
    full = tuple(map(max, zip(*(form.shape for form in present), strict=True)))
    shapes = [(0, *full[1:]) if form == MISSING else form.shape for form in forms]
    axes = [axis for axis, size in enumerate(full) if any(s[axis] != size for s in shapes)]
    total = len(forms) * math.prod(full)
    padding = total - sum(map(math.prod, shapes))
    return {
        "shape": form_text(Form(present[0].dtype, (len(forms), *full))),
        "share": percent(padding, total),
        "padding": f"{padding:,} of {total:,} values",
        "full": [full[axis] for axis in axes[:2]],
        "sizes": [[shape[axis] for axis in axes[:2]] for shape in shapes[:_RECORDS_DRAWN]],
    }
