"""Errors of stacking records whose shapes differ."""

import math
from collections.abc import Iterator

from ..._base.phrases import counted, shape_text
from ..._faults.catalogue.reader_shapes import ChannelEvidence, WrongChannels
from ..._faults.catalogue.readers import Operation
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._faults.catalogue.sizes import CHANNELS
from ..._schema.conventions.objects import corner_position
from ..._schema.feature_type import Kind
from ..._schema.kinds import Header
from ..._stats.finder import Measure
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
from .hypotheses import DecodeHypothesis, hypotheses
from .sizes import odd_modes, uneven


def unequal(context: ExplainContext, first: Shape, second: Shape) -> Answers:
    causes = [*_whole_shapes(context, first, second), *along_one_axis(context, first, second)]
    if not causes and len(first) == len(second) > 2:
        for axis in (len(first) - 1, len(first) - 3):  # Channels last, or first as in PyTorch.
            pair = first[axis], second[axis]
            if _differing_axes(first, second) == [axis] and set(pair) <= CHANNELS.keys():
                odd, usual = sorted(pair, key=lambda channels: (channels == 3, channels))
                causes += resized_channels(context, odd, usual, needs_both=True)
    yield from causes
    yield RuledOut(Reason.NO_SUCH_SHAPES, shape_text(first), shape_text(second))


def _whole_shapes(context: ExplainContext, first: Shape, second: Shape) -> Iterator[Cause]:
    sizes, explained = (math.prod(first), math.prod(second)), set()
    for hypothesis in sorted(hypotheses(context), key=lambda h: not h.is_as_stored(context)):
        if hypothesis.key in explained or (hypothesis.is_of_text(context) and len(first) > 1):
            continue
        named, score = (), LIKELY
        if hypothesis.measure is Measure.HEADER:
            # Turned on its side, a picture has as many elements and another shape.
            forms = [form for size in sizes for form in hypothesis.giving(context, size).forms]
            shapes = {form: _layouts(hypothesis.shape(form) or ()) for form in forms}
            named, score = tuple(f for f in forms if shapes[f] & {first, second}), CERTAIN
            matches = first != second and {first, second} <= set().union(*shapes.values())
        else:
            matches = sizes[0] != sizes[1] and all(hypothesis.giving(context, n) for n in sizes)
        if matches:
            explained.add(hypothesis.key)
            score += hypothesis.prior(context)
            yield from uneven(context, hypothesis, Operation.BATCH, score, named)


def _layouts(shape: Shape) -> set[Shape]:
    """A picture's shape with its channels last, first as in PyTorch, or if grey with none."""
    return {shape, (*shape[-1:], *shape[:-1]), shape[:-1] if shape[-1:] == (1,) else shape}


def _differing_axes(first: Shape, second: Shape) -> list[int]:
    return [at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b and b >= 0]


def along_one_axis(
    context: ExplainContext, first: Shape, second: Shape, are_both_stored: bool = True
) -> Iterator[Cause]:
    """Lists that were stacked with others, or whose items were each decoded to an array."""
    if (
        len(first) < 2
        or len(first) != len(second)
        or len(axes := _differing_axes(first, second)) != 1
    ):
        return
    sizes = [first[axes[0]], second[axes[0]]] if are_both_stored else [first[axes[0]]]
    for key in sorted(context.features):
        hypothesis = DecodeHypothesis(key, Measure.STEPS if key.is_list else Measure.COUNT)
        low, high = hypothesis.bounds(context)
        if low < high and all(hypothesis.giving(context, size) for size in sizes):
            is_corner = first[-1] == 4 and corner_position(key.name) is not None
            yield from uneven(
                context, hypothesis, Operation.BATCH, LIKELY if is_corner else LIKELY - 5
            )


def _has_channels(header: Header | None, channels: int) -> bool:
    return bool(header and header.mode and header.shape and header.shape[-1] == channels)


def resized_channels(
    context: ExplainContext, channels: int, wanted: int, needs_both: bool
) -> Iterator[Cause]:
    """Pictures with other channels than wanted, where no other number of the error is stored."""
    for key, feature in context.bytes_features():
        if not any(header.mode for header in feature.headers.forms):
            continue
        if not (found := context.finder.find(key, Measure.HEADER, _has_channels, channels)):
            continue
        is_mixed = sum(found.counts().values()) < feature.byte_lengths.numbers.count
        modes = odd_modes(context, key) if is_mixed else []
        if odd := [f for f in modes if {f.mode.channels, f.usual.channels} == {channels, wanted}]:
            yield from (cause(PLAUSIBLE, fault) for fault in odd)
        elif not needs_both:
            fault = WrongChannels(
                channels,
                wanted,
                ChannelEvidence.RESIZED,
                key=key,
                snippet=context.picture_line(key, wanted),
                total=context.total,
                addresses=found.addresses,
            )
            yield cause(PLAUSIBLE, fault)


def unequal_bytes(context: ExplainContext, first: int, second: int) -> Answers:
    for key, _ in context.bytes_features() if first != second else ():
        hypothesis = DecodeHypothesis(key, Measure.BYTES, 1)
        if hypothesis.giving(context, first) and hypothesis.giving(context, second):
            score = LIKELY + hypothesis.prior(context)
            yield from uneven(context, hypothesis, Operation.DECODE_RAW, score)
    yield RuledOut(Reason.NO_SUCH_LENGTHS, counted(first, "byte"), second)


def unsized(context: ExplainContext, operation: Operation) -> Answers:
    """The error gives no numbers, so every feature whose size varies is a candidate."""
    for key, _ in sorted(context.features.items(), key=lambda item: -item[1].nbytes):
        candidates = [
            DecodeHypothesis(key, Measure.STEPS if key.is_list else Measure.COUNT),
            DecodeHypothesis(key, Measure.HEADER, 0, not context.is_tensorflow),
        ]
        if context.feature_type(key).kind == Kind.RAW:
            candidates.append(DecodeHypothesis(key, Measure.BYTES, 1))
        for hypothesis in candidates:
            usual, _, share = hypothesis.usual(context)
            if 0 < share < 1 and hypothesis.shape(usual):
                yield from uneven(context, hypothesis, operation, POSSIBLE)
    yield RuledOut(Reason.NO_VARYING_SIZE)
