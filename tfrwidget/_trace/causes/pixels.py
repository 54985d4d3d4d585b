"""Silent faults in decoding: scrambled pictures, a wrong dtype, and pixels scaled wrongly."""

import ast
from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..._codegen.snippets import Framework, Snippets, list_text
from ..._faults.catalogue.pipeline_values import NotScaled, ScaledTwice, Scrambled
from ..._faults.catalogue.pipelines import Correction
from ..._schema.dtypes import itemsize
from ..._schema.feature_type import Kind, Role
from ..._schema.guessing.scramble import Scramble, ScrambleCause, find_scramble, layout_of
from ..lines.expressions import Expression
from ..replay import Replay
from ..tensors import Tensor
from .context import Cause, TraceContext
from .decoding import asked_shape, dtype_used, fixed_count, is_picture, wrong_decoder, wrong_dtype

Suspicion = tuple[Expression, Cause]
_SCALED_SPREAD = 6
"""Pixels that were scaled or standardised spread over less than this."""
_UNSCALED_HIGH = 30
_RESCALING = ("divide", "multiply", "Rescaling", "preprocess_input", "Normalization")


def suspicions(context: TraceContext, model_rescales: bool) -> Iterator[tuple[Replay, Suspicion]]:
    """What most of the sampled records that run a line agree on."""
    votes: Counter[tuple[ast.AST, type]] = Counter()
    first: dict[tuple[ast.AST, type], tuple[Replay, Suspicion]] = {}
    for replay in context.samples:
        found = [*_misdecoded(context, replay)]
        explained = {cause.feature for _, cause in found}
        found += [each for each in _scrambled(context, replay) if each[0].feature not in explained]
        found += _misscaled(context, replay, model_rescales)
        for place, suspicion in {(e.node, type(c.fault)): (e, c) for e, c in found}.items():
            votes[place] += 1
            first.setdefault(place, (replay, suspicion))
    for place, count in votes.items():
        ran = sum(any(e.node is place[0] for e in each.expressions()) for each in context.samples)
        if 2 * count >= ran:
            yield first[place]


def _misdecoded(context: TraceContext, replay: Replay) -> Iterator[Suspicion]:
    for call in replay.expressions():
        stored, tensor = context.feature_type(call.feature), call.tensor
        if call.operation != "decode_raw" or not stored or not tensor:
            continue
        later = [each for each in replay.expressions(call.feature) if each.tensor]
        later = later[later.index(call) + 1 :]
        output = context.output_of(replay, call.feature)
        # Bytes may be cut up or cast on purpose before they are taken as numbers.
        if output is None or any(_reinterprets(each) for each in later):
            continue
        shapes = [asked_shape(each) for each in later if each.operation == "reshape"]
        if stored.kind in (Kind.TENSOR, Kind.NPY) or (stored.kind == Kind.IMAGE and shapes):
            cause = wrong_decoder(context, call)
        else:
            is_counted = any(shape and fixed_count(shape) for shape in shapes)
            is_wrong = stored.kind == Kind.RAW and _is_wrong_dtype(call, stored.dtype, is_counted)
            is_wrong |= stored.kind == Kind.RAW and stored.is_settled
            cause = wrong_dtype(context, replay, call.feature) if is_wrong else None
        if cause:
            yield call, cause


def _reinterprets(expression: Expression) -> bool:
    subject = expression.subject
    is_view = expression.operation == "reshape" and subject and subject.tensor and expression.tensor
    if is_view and subject and subject.tensor and expression.tensor:
        return subject.tensor.spec.dtype != expression.tensor.spec.dtype
    is_slice = isinstance(expression.node, ast.Subscript) and subject and subject.tensor
    is_of_bytes = bool(is_slice and subject and subject.tensor and len(subject.tensor.shape) == 1)
    return is_of_bytes or expression.operation in ("bitcast", "imdecode", "unpackbits")


def _is_wrong_dtype(call: Expression, stored: str, is_counted: bool) -> bool:
    """Our own dtype is a guess, so the user's stands unless the values speak against it."""
    assert call.tensor
    used, values = dtype_used(call), call.tensor.values
    if "float" in stored:
        return "float" not in used or (itemsize(used) != itemsize(stored) and not is_counted)
    if "float" in used:
        sizes = np.abs(values[values != 0].astype(np.float64))
        limits = np.finfo(values.dtype)
        is_absurd = (
            ~np.isfinite(sizes) | (sizes < limits.tiny * 16) | (sizes > float(limits.max) ** 0.6)
        )
        return bool(len(sizes) and is_absurd.mean() > 0.2)
    if itemsize(used) == itemsize(stored):
        return (
            stored.startswith("int")
            and used.startswith("uint")
            and itemsize(used) > 1
            and bool((values > np.iinfo(values.dtype).max * 0.75).any())
        )
    return not is_counted and stored != "uint8"


def _scrambled(context: TraceContext, replay: Replay) -> Iterator[Suspicion]:
    calls = [each for each in replay.expressions() if each.operation == "reshape"]
    for call in calls:
        if not call.tensor or not call.subject or not (given := call.subject.tensor):
            continue
        is_batch = replay.stage_of(call).is_batched and len(call.tensor.shape) > 2
        picture = call.tensor.values[0] if is_batch else call.tensor.values
        before = given.shape[1:] if is_batch else given.shape
        if not is_picture(context, replay, call.feature) or not layout_of(picture.shape):
            continue
        scramble = _by_shapes(before, picture.shape) if len(before) > 1 else find_scramble(picture)
        if scramble and not _is_set_right(call, calls):
            swaps = scramble.cause is ScrambleCause.SWAPPED_SIDES
            fault = Scrambled(picture.shape, scramble.shape, swaps)
            yield call, Cause(fault, (_unscrambled(call, scramble, picture.shape, is_batch),))


def _by_shapes(before: tuple[int, ...], after: tuple[int, ...]) -> Scramble | None:
    """A picture that has its shape already is scrambled by any other order of the same sizes."""
    old, new = layout_of(before), layout_of(after)
    if not old or not new or old == new or sorted(old.shape) != sorted(new.shape):
        return None
    is_swap = old.planar == new.planar
    return Scramble(ScrambleCause.SWAPPED_SIDES if is_swap else ScrambleCause.CHANNEL_ORDER, before)


def _is_set_right(call: Expression, calls: list[Expression]) -> bool:
    """Whether another reshape follows at once, so that this shape is never used."""
    return any(each.subject and each.subject.value is call.value for each in calls if each != call)


def _unscrambled(
    call: Expression, scramble: Scramble, asked: tuple[int, ...], is_batch: bool
) -> Correction | None:
    assert call.subject
    snippets, shape = Snippets(call.framework), call.argument(1, "shape", "newshape")
    lead, source = ["-1"] if is_batch else [], call.subject.atom
    if scramble.cause is ScrambleCause.SWAPPED_SIDES:
        is_listed = shape and isinstance(shape.node, ast.List | ast.Tuple)
        parts = shape.operands if shape and is_listed else call.operands[1:]
        sizes = [each.text for each in parts][len(lead) :]
        first = 1 if len(asked) == 3 and asked[0] < min(asked[1:]) and asked[0] <= 4 else 0
        if len(sizes) == len(asked):
            sizes[first : first + 2] = reversed(sizes[first : first + 2])
        else:
            sizes = list(map(str, scramble.shape))
        return call.replaced(snippets.reshape(source, [*lead, *sizes]))
    is_planar = (layout := layout_of(scramble.shape)) and layout.planar
    axes = [axis + len(lead) for axis in ((1, 2, 0) if is_planar else (2, 0, 1))]
    order, text = (
        list_text([0] * len(lead) + axes),
        snippets.reshape(source, [*lead, *scramble.shape]),
    )
    if call.subject.tensor and len(call.subject.tensor.shape) == len(axes) + len(lead):
        text = source
    if call.framework is Framework.TENSORFLOW:
        return call.replaced(f"tf.transpose({text}, {order})")
    method = "permute" if call.framework is Framework.PYTORCH else "transpose"
    return call.replaced(f"{text}.{method}({order})")


def _misscaled(context: TraceContext, replay: Replay, model_rescales: bool) -> Iterator[Suspicion]:
    blamed = set()
    for each in replay.expressions():
        subject, feature = each.subject, each.feature
        if not each.operation or not each.tensor or not subject or not subject.tensor:
            continue
        stored, result = context.feature_type(feature), context.output_range(replay, feature)
        before = subject.tensor
        if not stored or not result or not before.range or feature in blamed:
            continue
        if not is_picture(context, replay, feature) or before.values.size < 64:
            continue
        if _is_scaled_again(each, before) and result[1] - result[0] < 0.1:
            blamed.add(feature)
            is_mask = before.values.dtype.kind != "f"
            text = (
                Snippets(each.framework).cast(subject.atom, "float32") if is_mask else subject.text
            )
            yield each, Cause(ScaledTwice(before.range, result), (each.replaced(text),))
        elif stored.role != Role.MASK and not model_rescales and _expects_scaled(each, before):
            later = [e.operation for e in replay.expressions(feature)]
            is_clipped = each.operation in ("clip_by_value", "clip", "clamp")
            if (result[1] > _UNSCALED_HIGH or is_clipped) and "preprocess_input" not in later:
                blamed.add(feature)
                converts = each.operation == "convert_image_dtype"
                fault = NotScaled(before.range, result, converts)
                yield each, Cause(fault, (_scaled_first(each, subject, converts),))


def _is_scaled_again(expression: Expression, before: Tensor) -> bool:
    assert expression.tensor
    if expression.operation not in _RESCALING or not 0 < before.spread <= _SCALED_SPREAD:
        return False
    return before.spread / 300 <= expression.tensor.spread <= before.spread / 50


def _expects_scaled(expression: Expression, before: Tensor) -> bool:
    """Whether this is written for pixels of 0 to 1, and gets those of 0 to 255."""
    if before.values.dtype.kind != "f" or not before.range or before.range[1] < _UNSCALED_HIGH:
        return False
    if expression.operation == "convert_image_dtype":
        return True
    if expression.operation in ("clip_by_value", "clip", "clamp"):
        return [each.number for each in expression.operands[1:]] == [0, 1]
    if expression.operation != "subtract" or expression.operands[1].features:
        return False
    mean = expression.operands[1]
    values = np.ravel(mean.tensor.values if mean.tensor else mean.value or 0)
    return values.dtype.kind in "if" and bool(((values > 0.1) & (values <= 1)).all())


def _scaled_first(expression: Expression, subject: Expression, converts: bool) -> Correction:
    if converts and expression.tensor and expression.tensor.values.dtype.kind == "f":
        return expression.replaced(f"{subject.atom} / 255.0")
    if isinstance(expression.node, ast.AugAssign):
        return expression.replaced(f"{subject.atom} / 255.0 - {expression.operands[1].atom}")
    return subject.replaced(f"{subject.atom} / 255.0")
