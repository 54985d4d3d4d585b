"""Turns sizes that differ between records into the fault that `diagnose` would name."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._faults.catalogue.fault import Fault
from ..._faults.catalogue.pictures import OddMode
from ..._faults.catalogue.reader_shapes import Remedy, VaryingSize
from ..._faults.catalogue.readers import Demand, Operation
from ..._faults.catalogue.sizes import RareShape
from ..._faults.detectors.pictures import header_probes
from ..._faults.detectors.sizes import rare_size
from ..._faults.detectors.stated_sizes import stated_size_probes
from ..._protos.parsed import Key
from ..._schema.feature_type import Role
from ..._schema.kinds import Header
from ..._stats.finder import Measure
from .context import Cause, ExplainContext, cause
from .decoders import is_encoded, wrong_decoder
from .hypotheses import DecodeHypothesis

_USUAL_SHARE = 0.66


def uneven(
    context: ExplainContext,
    hypothesis: DecodeHypothesis,
    operation: Operation,
    score: int,
    named: tuple[Any, ...] = (),
    any_length: str = "",
) -> Iterator[Cause]:
    """A few odd records, or sizes that vary throughout. `named` are the forms in the error."""
    if hypothesis.measure is Measure.BYTES and is_encoded(context, hypothesis.key):
        yield cause(score, wrong_decoder(context, hypothesis.key, context.raw_decoder))
    elif _USUAL_SHARE <= hypothesis.usual(context)[2] < 1:
        snippet = any_length or _padding(context, operation)
        yield from (cause(score, f) for f in odd_records(context, hypothesis, named, snippet))
    else:
        yield cause(score, varying(context, hypothesis, operation, any_length=any_length))


def _padding(context: ExplainContext, operation: Operation) -> str:
    """Strings are not padded, so bytes must be decoded before they are batched."""
    is_undecoded = operation is Operation.DECODE_RAW
    return context.snippets.padded_batch("records.map(decode_one)" if is_undecoded else "dataset")


def odd_records(
    context: ExplainContext, hypothesis: DecodeHypothesis, named: tuple[Any, ...], snippet: str = ""
) -> list[Fault]:
    """The records unlike most. `snippet` is a line that would read any length."""
    key, (usual, times, _) = hypothesis.key, hypothesis.usual(context)
    odd = hypothesis.unlike(context, usual)
    if isinstance(usual, Header) and usual.mode and usual.shape:
        return _odd_pictures(context, key, usual, [form for form in named or odd.forms if form])
    if (stated := against_stated_size(context, key, odd.addresses)) or not odd:
        return stated
    if isinstance(usual, Header):
        shapes = Counter({usual.shape or (): times})
        for header, count in odd.counts().items():
            shapes[(header and header.shape) or ()] += count
        return [RareShape(key, shapes, are_pictures=False, addresses=odd.addresses)]
    fault = rare_size(
        context, key, hypothesis.measure, {usual: times} | odd.counts(), odd.addresses
    )
    return [replace(fault, snippet=snippet)]


def against_stated_size(context: ExplainContext, key: Key, addresses: Array) -> list[Fault]:
    """The fault of these records, if they all differ from a size that is stated for them."""
    faults = context.detected(key, stated_size_probes)
    return [f for f in faults if len(addresses) and np.isin(addresses, f.addresses).all()]


def odd_modes(context: ExplainContext, key: Key) -> list[OddMode]:
    return [fault for fault in context.detected(key, header_probes) if isinstance(fault, OddMode)]


def _sides(header: Header | None) -> tuple[int, ...]:
    return header.shape[-3:-1] if header and header.shape else ()


def _has_other_sides(header: Header | None, sides: tuple[int, ...]) -> bool:
    return _sides(header) not in ((), sides)


def _odd_pictures(
    context: ExplainContext, key: Key, usual: Header, named: list[Header]
) -> list[Fault]:
    """Of the size, if a picture in the error has an odd one; else of those pictures' modes."""
    if not any(_has_other_sides(header, _sides(usual)) for header in named):
        addresses = context.finder.among(key, Measure.HEADER, named).addresses
        return [f for f in odd_modes(context, key) if np.isin(f.addresses, addresses).any()]
    odd = context.finder.find(key, Measure.HEADER, _has_other_sides, _sides(usual))
    headers, sizes = context.features[key].headers, Counter({_sides(usual): 0})
    for header, count in headers.counts().items():
        if not _has_other_sides(header, _sides(usual)) and header.shape:
            sizes[_sides(usual)] += count
    for header, count in odd.counts().items():
        sizes[_sides(header)] += count
    line = context.picture_line(key, (usual.shape or (0,))[-1], _sides(usual))
    normal = headers.first_outside(usual, odd)
    fault = RareShape(key, sizes, True, line, addresses=odd.addresses, usual_address=normal)
    return against_stated_size(context, key, odd.addresses) or [fault]


def varying(
    context: ExplainContext,
    hypothesis: DecodeHypothesis,
    operation: Operation,
    asked: Demand | None = None,
    any_length: str = "",
    size: tuple[int, ...] = (),
) -> VaryingSize:
    """`size` is the height and width that pictures are to have, if the error tells."""
    key, groups = hypothesis.key, hypothesis.groups(context)
    feature_type, steps = context.feature_type(key), context.features[key].steps.numbers
    if hypothesis.measure is Measure.TOTAL:
        measure = Measure.COUNT if steps.min == steps.max else Measure.STEPS
        hypothesis = DecodeHypothesis(key, measure)
    low: Any
    high: Any
    if is_header := hypothesis.measure is Measure.HEADER:
        forms = sorted(filter(hypothesis.shape, groups.forms), key=hypothesis.amount)
        low, high = forms[0], forms[-1]
    else:
        low, high = hypothesis.bounds(context)
    has_own_sizes = not key.is_list and any(isinstance(s, str) for s in feature_type.shape or ())
    remedy, line = Remedy.PAD, _padding(context, operation)
    if any_length:
        remedy, line = Remedy.ANY_LENGTH, any_length
    elif operation is Operation.DECODE_RAW:
        remedy = Remedy.DECODE_FIRST
    elif is_header and high.mode:
        remedy, line = Remedy.RESIZE, context.picture_line(key, 3, size or _sides(high))
    elif has_own_sizes and (operation is Operation.RESHAPE or feature_type.role == Role.PICTURE):
        own = context.snippets.reshaped("values", key, context.schema)
        remedy, line = Remedy.OWN_SIZES, context.decoding_line(key) or own
    smallest, largest = hypothesis.amount(low), hypothesis.amount(high)
    is_exact = not (is_header and groups.others)
    return VaryingSize(
        smallest, largest, is_exact, operation, remedy, key=key, snippet=line, asked=asked
    )
