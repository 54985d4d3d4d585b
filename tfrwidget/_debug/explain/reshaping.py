"""Errors of reshape: finds the features with that many elements, in one record or in a batch."""

import math
from collections.abc import Iterator

from ..._base.phrases import counted
from ..._faults.catalogue.reader_shapes import BatchedShape
from ..._faults.catalogue.readers import Demand
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._faults.detectors.stated_sizes import stated_size_probes
from ..._stats.finder import Measure
from .batching import along_one_axis, resized_channels
from .context import (
    CERTAIN,
    LIKELY,
    PLAUSIBLE,
    Answers,
    Cause,
    ExplainContext,
    Shape,
    cause,
    likely,
)
from .hypotheses import DecodeHypothesis, hypotheses
from .reshape_mismatch import ReshapeMismatch, channels_by_ratio

_MOST_MATCHES = 12
_LARGEST_BATCH = 1 << 16
_SHORTEST_TEXT = 16
"""Text is seldom decoded as raw numbers, and has most shorter lengths by chance."""


def wrong_size(
    context: ExplainContext, have: int, asked: int, is_multiple: bool = False
) -> Answers:
    return _answers(context, have, Demand(asked, is_multiple))


def wrong_size_for_shape(context: ExplainContext, have: int, shape: Shape) -> Answers:
    return _answers(context, have, Demand(abs(math.prod(shape)), -1 in shape, shape))


def unexpected_shape(context: ExplainContext, found: Shape, shape: Shape) -> Answers:
    may_be_batch = len(found) == len(shape) > 1 and shape[0] < 0
    if may_be_batch and (causes := likely(unexpected_shape(context, found[1:], shape[1:]))):
        yield from causes
        return
    known = [theirs if size < 0 else size for size, theirs in zip(shape, found, strict=False)]
    wanted = (*known, *shape[len(known) :])
    answers = list(
        _answers(context, math.prod(found), Demand(abs(math.prod(wanted)), False, wanted))
    )
    yield from answers
    if not likely(answers):
        yield from along_one_axis(context, found, wanted, are_both_stored=False)


def _answers(context: ExplainContext, have: int, asked: Demand) -> Answers:
    if have >= 0 and 0 < asked.elements < 1 << 63 and have != asked.elements:
        causes = _in_one_record(context, have, asked)
        yield from causes
        if not asked.is_multiple and all(found.score < CERTAIN for found in causes):
            for hypothesis in hypotheses(context):
                yield from _in_a_batch(context, hypothesis, have, asked)
        channels, wanted = channels_by_ratio(have, asked)
        if not causes and channels and (pixels := have // channels) >= 64:
            # Where all pictures are alike, only a square makes the ratio more than chance.
            yield from resized_channels(
                context, channels, wanted, math.isqrt(pixels) ** 2 != pixels
            )
    yield RuledOut(Reason.NO_SUCH_COUNT, counted(have, "value"))


def _in_one_record(context: ExplainContext, have: int, asked: Demand) -> list[Cause]:
    """What assumes another decoding is dropped where the records as stored explain the error."""
    matches = [(h, found) for h in hypotheses(context) if (found := h.giving(context, have))]
    for query in context.finder.unanswered:  # These features are to be scanned anyway.
        context.detected(query.key, stated_size_probes)
    stored = [match for match in matches if match[0].is_as_stored(context)]
    others = [
        match for match in matches if match not in stored and not match[0].is_of_text(context)
    ]
    if not stored and not others and have >= _SHORTEST_TEXT:
        others = matches
    causes = [
        c for match in stored[:_MOST_MATCHES] for c in ReshapeMismatch(context, *match, asked)
    ]
    if any(found.score >= LIKELY for found in causes):
        return causes
    decoded = {hypothesis.key for hypothesis, _ in stored if hypothesis.measure is Measure.HEADER}
    others = [match for match in others if match[0].key not in decoded][:_MOST_MATCHES]
    return causes + [c for match in others for c in ReshapeMismatch(context, *match, asked)]


def _in_a_batch(
    context: ExplainContext, hypothesis: DecodeHypothesis, have: int, asked: Demand
) -> Iterator[Cause]:
    usual, _, share = hypothesis.usual(context)
    each = hypothesis.elements(usual) or 0
    # Single values would account for any number.
    if share < 1 or each < 2 or have % each or hypothesis.is_of_text(context):
        return
    count, fixed = have // each, asked.elements // each
    if not 0 < count <= min(context.total, _LARGEST_BATCH):
        return
    if asked.elements % each or (fixed > 1 and count != context.total % fixed):
        if count > 1 and each > 3 and not asked.elements % count:
            found, per_record = hypothesis.giving(context, each), Demand(asked.elements // count)
            causes = ReshapeMismatch(context, hypothesis, found, per_record, count) if found else ()
            yield from (c._replace(score=c.score - 25) for c in causes if c.score >= PLAUSIBLE)
        return
    score = PLAUSIBLE + hypothesis.prior(context)
    if fixed > 1 and (count == 1 or fixed > context.total):
        score -= 25
    if hypothesis.measure is Measure.BYTES and not hypothesis.is_as_stored(context):
        score -= 25  # It would take a wrong dtype as well.
    line = context.snippets.reshape("values", [-1, *(hypothesis.shape(usual) or ())])
    fault = BatchedShape(count, fixed, each, key=hypothesis.key, asked=asked, snippet=line)
    yield cause(score, fault)
