"""Errors of lists that are still sparse, too long to pad, too short to index, or unequal."""

from collections.abc import Iterator

from ..._base.phrases import counted
from ..._faults.catalogue.pipeline_errors import NoValues, StillSparse, TooFewValues
from ..._faults.catalogue.reader_shapes import PadTooSmall
from ..._faults.catalogue.readers import Operation
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._faults.catalogue.structure import UnequalLists
from ..._faults.detectors.parallel import parallel_list_probes
from ..._faults.detectors.structure import empty_lists
from ..._schema.feature_type import Kind
from ..._stats.finder import Measure
from ..._stats.groups import union
from .batching import unsized
from .context import (
    CERTAIN,
    LIKELY,
    PLAUSIBLE,
    POSSIBLE,
    Answers,
    Cause,
    ExplainContext,
    Shape,
    cause,
)
from .decoders import MOST_FEATURES
from .hypotheses import DecodeHypothesis, stored_itemsize


def _lists(context: ExplainContext) -> list[tuple[DecodeHypothesis, int, int]]:
    """Each feature as a list of steps, values or raw numbers, with its range of lengths."""
    found = []
    for key in sorted(context.features, key=lambda key: (context.feature_type(key).is_text, key)):
        hypothesis = DecodeHypothesis(key, Measure.STEPS if key.is_list else Measure.COUNT)
        if not key.is_list and (unit := stored_itemsize(context, key)):
            hypothesis = DecodeHypothesis(key, Measure.BYTES, unit)
        low, high = (size // (hypothesis.unit or 1) for size in hypothesis.bounds(context))
        found.append((hypothesis, low, high))
    return found


def still_sparse(context: ExplainContext, user: str = "a step") -> Answers:
    """Any feature may be read as a VarLenFeature, but one of varying length must be."""
    counts = {key: feature.lengths.numbers for key, feature in context.columns}
    varying = [key for key, each in counts.items() if each.count and each.min < each.max]
    keys = varying or [key for key, each in counts.items() if each.count and each.max > 1]
    for key in keys[:MOST_FEATURES]:
        line = f"tf.sparse.to_dense({context.snippets.feature(key.name)})"
        yield cause(LIKELY if varying else PLAUSIBLE, StillSparse(user, key=key, snippet=line))
    if not keys:
        yield cause(PLAUSIBLE, StillSparse(user, snippet="tf.sparse.to_dense(values)"))


def too_long(context: ExplainContext, excess: int = 0) -> Answers:
    """Some list is longer than the size that it is padded to, by `excess` if the error tells."""
    for hypothesis, low, high in _lists(context):
        if high <= max(excess, 1) or (low == high and not excess):
            continue
        longest = hypothesis.giving(context, high)
        fault = PadTooSmall(
            None,
            high,
            key=hypothesis.key,
            snippet=context.snippets.padded_batch(),
            found=hypothesis.amount(high * (hypothesis.unit or 1)),
            addresses=longest.addresses,
        )
        yield cause(PLAUSIBLE if low < high else POSSIBLE - 10, fault)
    for answer in unsized(context, Operation.PAD):
        key = context.key(answer.finding.feature or "") if isinstance(answer, Cause) else None
        if key and context.feature_type(key).kind in (Kind.IMAGE, Kind.TENSOR, Kind.NPY):
            yield answer
    yield RuledOut(Reason.NO_LONG_LIST)


def _is_below(length: int, needed: int) -> bool:
    return length < needed


def too_short(context: ExplainContext, index: int = 0, needed: int = 0) -> Answers:
    """A list has no item at `index`, or fewer than are `needed`."""
    needed = needed or max(index + 1, -index)
    for hypothesis, low, high in _lists(context):
        key, feature = hypothesis.key, context.features[hypothesis.key]
        is_absent = feature.present < context.total
        if (low >= needed and not is_absent) or high < min(needed, 2):
            continue
        size = needed * (hypothesis.unit or 1)
        short = context.finder.find(key, hypothesis.measure, _is_below, size).addresses
        addresses = union([short, context.finder.find(key, Measure.ABSENCE).addresses])
        fault = NoValues("an index", False) if needed == 1 else TooFewValues(needed)
        fault.key, fault.total, fault.addresses = key, context.total, addresses
        yield cause(PLAUSIBLE if high >= needed else POSSIBLE, fault)
    if needed == 1:
        yield from (cause(PLAUSIBLE + 5, fault) for fault in empty_lists(context))
        yield cause(POSSIBLE, NoValues("an index", is_everywhere=True))
    yield RuledOut(Reason.NO_SHORT_LIST, counted(needed, "item"))


def unequal_lists(context: ExplainContext, first: Shape, second: Shape) -> Iterator[Cause]:
    """Lists that go together, such as corners and classes, and that an operation joins."""
    for fault in context.detected_across(parallel_list_probes):
        if isinstance(fault, UnequalLists):
            is_named = {fault.length, fault.wanted} <= {*first, *second}
            yield cause(CERTAIN + 5 if is_named else PLAUSIBLE, fault)
