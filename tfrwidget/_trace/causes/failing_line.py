"""Why one expression raises: a rule for each cause, tried in order."""

import ast
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..._base.phrases import counted, shape_text
from ..._base.spelling import nearest_name
from ..._codegen.snippets import TENSORFLOW, Framework, Snippets, list_text
from ..._faults.catalogue import pipeline_errors as errors
from ..._faults.catalogue.pipelines import Correction
from ..._faults.catalogue.reader_shapes import PadTooSmall, PictureIsFlat, SidesDiffer, WrongShape
from ..._faults.catalogue.readers import Amount, Demand, DtypesDiffer
from ..._schema.dtypes import itemsize
from ..._schema.feature_type import Kind
from ..lines.expressions import Expression
from ..replay import Replay, StageReplay
from ..tensors import Density
from .context import Cause, TraceContext
from .decoding import (
    DECODERS,
    asked_shape,
    dtype_used,
    fixed_count,
    is_picture,
    picture_mismatch,
    wrong_decoder,
    wrong_dtype,
)

RESHAPES = ("reshape", "set_shape", "ensure_shape")
_COMBINING = ("add", "subtract", "multiply", "divide", "concat", "stack", "maximum", "minimum")


class FailingCall(NamedTuple):
    context: TraceContext
    replay: Replay
    step: StageReplay
    call: Expression
    passing: Replay | None
    """A record that gets through the stage, if any does."""

    @property
    def feature(self) -> str | None:
        return self.call.feature

    def twin_in(self, replay: Replay | None, expression: Expression | None) -> Expression | None:
        """The same expression, as it went in another replay."""
        every = replay.expressions() if replay and expression else ()
        return next((each for each in every if expression and each.node is expression.node), None)


def cause_of(failing: FailingCall) -> Cause | None:
    return next(filter(None, (rule(failing) for rule in _RULES)), None)


def _single_parser_on_batch(failing: FailingCall) -> Cause | None:
    call = failing.call
    if not call.operation.startswith("parse_single") or not failing.step.stage.is_batched:
        return None
    assert isinstance(call.node, ast.Call)
    arguments = call.text[len(call.run.source.text(call.node.func)) :]
    name = call.operation.replace("_single", "")
    lengths_left_out = "[:2]" if "sequence" in name else ""
    corrected = call.replaced(f"tf.io.{name}{arguments}{lengths_left_out}")
    return Cause(errors.SingleParserOnBatch(call.operation), (corrected,))


def _missing_key(failing: FailingCall) -> Cause | None:
    if not isinstance(failing.call.node, ast.Subscript):
        return None
    container, index = failing.call.operands
    if not isinstance(container.value, Mapping) or not isinstance(index.value, str):
        return None
    is_stored = failing.context.key(index.value) is not None
    nearest = None if is_stored else nearest_name(index.value, map(str, container.value))
    corrected = index.replaced(repr(nearest)) if nearest else None
    return Cause(errors.KeyNotParsed(index.value, nearest, is_stored), (corrected,), index.value)


def _unknown_rank(failing: FailingCall) -> Cause | None:
    """Here the operands are those of the graph, and the replay has their real values."""
    for operand in failing.call.operands:
        shape, real = (
            getattr(operand.value, "shape", None),
            failing.twin_in(failing.replay, operand),
        )
        if getattr(shape, "rank", 0) is not None or not real or not real.tensor:
            continue
        decoder, sizes = failing.replay.last_call(real.feature, "decode_image"), real.tensor.shape
        if decoder:
            corrected = decoder.with_argument(4, "expand_animations", "False")
        else:
            open_sizes = [None] * (len(sizes) - 1) + [sizes[-1] if len(sizes) > 1 else None]
            corrected = operand.replaced(TENSORFLOW.ensure_shape(operand.text, open_sizes))
        fault = errors.UnknownRank(failing.call.operation or "this line", real.tensor.spec)
        return Cause(fault, (corrected,), real.feature)
    return None


def _unknown_size(failing: FailingCall) -> Cause | None:
    """In a graph, `x.shape[0]` is None for a size that differs between records."""
    run = failing.call.run
    has_none = any(v is None and not isinstance(n, ast.Constant) for n, v in run.values.items())
    shapes = (value for value in run.values.values() if hasattr(value, "is_fully_defined"))
    has_none |= not all(shape.is_fully_defined() for shape in shapes)
    if not has_none or failing.step.error is not failing.step.stage.build_error:
        return None
    corrections: dict[int, Correction | None] = {}
    feature = None
    for each in (each for earlier in failing.step.runs for each in earlier.expressions()):
        if isinstance(each.node, ast.Attribute) and each.node.attr == "shape":
            owner = each.operands[0]
            parent = each.run.source.parents[each.node]
            is_alone = each.line not in corrections and isinstance(parent, ast.Subscript)
            corrections[each.line] = each.replaced(f"tf.shape({owner.text})") if is_alone else None
            feature = feature or owner.feature
    usable = tuple(corrections.values()) if all(corrections.values()) else ()
    return Cause(errors.StaticShapeUsed(), usable, feature) if corrections else None


def _sparse_operand(failing: FailingCall) -> Cause | None:
    call = failing.call
    parts = [part for each in call.operands for part in (each, *_items(each))]
    sparse = [each for each in parts if each.tensor and each.tensor.density is Density.SPARSE]
    if not sparse or "sparse" in call.text.partition("(")[0]:
        return None
    text = call.text
    for each in {each.text for each in sparse}:
        text = text.replace(each, f"tf.sparse.to_dense({each})")
    only = sparse[0].replaced(f"tf.sparse.to_dense({sparse[0].text})")
    corrected = only if len(sparse) == 1 else call.replaced(text)
    return Cause(errors.StillSparse(call.operation or "this line"), (corrected,), sparse[0].feature)


def _decoder_on_list(failing: FailingCall) -> Cause | None:
    call, subject = failing.call, failing.call.subject
    takes_lists = call.operation == "decode_raw" or call.framework is not Framework.TENSORFLOW
    if call.operation not in DECODERS or takes_lists or not subject or not subject.tensor:
        return None
    if not (shape := subject.tensor.shape):
        return None
    profiled = failing.context.profiled(call.feature)
    is_single = profiled and profiled.lengths.numbers.max == 1 and not profiled.steps.numbers.count
    if is_single and not failing.step.stage.is_batched:
        corrected = subject.replaced(f"{subject.atom}[0]")
    else:
        dtypes = {"parse_tensor": dtype_used(call), "decode_wav": ""}
        each = call.text.replace(subject.text, "item", 1)
        signature = f"fn_output_signature=tf.{dtypes.get(call.operation, 'uint8')}"
        corrected = call.replaced(f"tf.map_fn(lambda item: {each}, {subject.text}, {signature})")
    is_usable = len(shape) == 1 and call.operation != "decode_wav"
    return Cause(errors.DecoderOnList(call.operation, shape), (corrected if is_usable else None,))


def _no_values(failing: FailingCall) -> Cause | None:
    subject, context = failing.call.subject, failing.context
    if not subject or not subject.feature or not subject.tensor:
        return None
    is_absent = not any(key.name == subject.feature for key in context.profile.features)
    if not is_absent and (subject.tensor.values.size or failing.call.operation in RESHAPES):
        return None
    nearest = nearest_name(subject.feature, [key.name for key in context.profile.features])
    return Cause(errors.NoValues(failing.call.operation or "this line", is_absent, nearest))


def _wrong_decoder(failing: FailingCall) -> Cause | None:
    if failing.call.operation not in DECODERS or failing.passing:
        return None
    other_dtype = wrong_dtype(failing.context, failing.replay, failing.feature)
    return wrong_decoder(failing.context, failing.call) or other_dtype


def _count_differs(failing: FailingCall) -> Cause | None:
    context, replay, _, call, passing = failing
    subject, feature = call.subject, failing.feature
    if call.operation not in RESHAPES or not subject or not subject.tensor:
        return None
    if (asked := asked_shape(call)) is None:
        return None
    found, is_batch = subject.tensor.shape, failing.step.stage.is_batched
    each = asked[1:] if is_batch else asked
    if len(found) > 1 and not is_batch and is_picture(context, replay, feature):
        return picture_mismatch(
            replay, subject, found, asked, feature=feature, is_everywhere=not passing
        )
    if passing:
        return None
    cause = wrong_decoder(context, replay.last_call(feature, "decode_raw"))
    if not cause and (count := fixed_count(each)):
        cause = wrong_dtype(context, replay, feature, count)
    if cause:
        return cause
    stored, profiled = context.decoded(replay.address, feature), context.profiled(feature)
    if is_batch or stored is None or not profiled or stored.size != subject.tensor.values.size:
        return None
    lengths = (profiled.lengths.numbers, profiled.byte_lengths.numbers)
    if any(each.min != each.max for each in lengths) or call.operation != "reshape":
        return None
    shape = (*stored.shape, 1) if len(asked) == 3 and stored.ndim == 2 else stored.shape
    corrected = call.replaced(Snippets(call.framework).reshape(subject.atom, shape))
    fault = WrongShape(
        shape_text(shape),
        asked=Demand(abs(math.prod(asked)), -1 in asked),
        found=Amount(stored.size, counted(stored.size, "value")),
    )
    return Cause(fault, (corrected,))


def _flat_picture(failing: FailingCall) -> Cause | None:
    call, subject = failing.call, failing.call.subject
    if ".image." not in call.text.partition("(")[0] or not subject or not subject.tensor:
        return None
    if len(subject.tensor.shape) not in (1, 2) or not subject.tensor.is_numeric:
        return None
    stored = failing.context.decoded(failing.replay.address, failing.feature)
    shape: tuple[int, ...] | None = None
    text = ""
    if len(subject.tensor.shape) == 2:
        shape, text = (*subject.tensor.shape, 1), f"{subject.atom}[..., None]"
    elif stored is not None and stored.ndim in (2, 3) and stored.size == subject.tensor.values.size:
        profiled = failing.context.profiled(failing.feature)
        if profiled and profiled.byte_lengths.numbers.min == profiled.byte_lengths.numbers.max:
            shape = (*stored.shape, 1)[:3]
            text = TENSORFLOW.reshape(subject.text, shape)
    fault = PictureIsFlat(call.operation, subject.tensor.spec, shape)
    return Cause(fault, (subject.replaced(text) if text else None,))


def _negative_padding(failing: FailingCall) -> Cause | None:
    """A size such as `slots - count` that has gone below zero."""
    for each in reversed([e for run in failing.step.runs for e in run.expressions()]):
        if each.operation != "subtract" or len(each.operands) != 2:
            continue
        room, count = (operand.number for operand in each.operands)
        if not isinstance(room, int) or not isinstance(count, int) or not 0 < room < count:
            continue
        if each.operands[0].features:
            continue
        feature = failing.feature or each.feature
        here = len(failing.context.stored(failing.replay.address, feature))
        profiled, key = failing.context.profiled(feature), failing.context.key(feature)
        if not profiled or not key or not here:
            return None
        sizes = profiled.steps if key.is_list else profiled.lengths
        if key.is_list:
            here = count
        elif profiled.byte_lengths.numbers.count and here == 1:
            stored = failing.context.feature_type(feature)
            if not stored or stored.kind == Kind.IMAGE:
                return None
            sizes = profiled.byte_lengths
            here = len(failing.context.stored(failing.replay.address, feature)[0])
        needed = -(-count * int(sizes.numbers.max) // here)
        corrected = each.operands[0].replaced(str(needed))
        return Cause(PadTooSmall(room, needed), (corrected,), feature)
    return None


def _dtypes_differ(failing: FailingCall) -> Cause | None:
    call = failing.call
    if call.operation not in _COMBINING or call.framework is not Framework.TENSORFLOW:
        return None
    parts = _items(call.operands[0]) or call.operands[:2]
    tensors = [part for part in parts if part.tensor and part.tensor.is_numeric]
    dtypes = [part.tensor.spec.dtype for part in tensors if part.tensor]
    dtypes += ["float32" for part in parts if isinstance(part.value, float)]
    floats = [dtype for dtype in dtypes if dtype.startswith("float")]
    wanted = next(iter(floats), max(dtypes, key=itemsize, default=""))
    odd = [part for part in tensors if part.tensor and part.tensor.spec.dtype != wanted]
    if (
        not odd
        or not odd[0].tensor
        or (len(tensors) == 1 and odd[0].tensor.values.dtype.kind == "f")
    ):
        return None
    corrected = odd[0].replaced(TENSORFLOW.cast(odd[0].text, wanted))
    fault = DtypesDiffer(odd[0].tensor.spec.dtype, wanted)
    return Cause(fault, (corrected if len(odd) == 1 else None,), odd[0].feature)


def _odd_picture(failing: FailingCall) -> Cause | None:
    """Any other line that fails on a picture with another shape than one that passes."""
    call, subject = failing.call, failing.call.subject
    if (
        not subject
        or not subject.tensor
        or not is_picture(failing.context, failing.replay, call.feature)
    ):
        return None
    found, usual = subject.tensor.shape, failing.twin_in(failing.passing, subject)
    wanted = usual.tensor.shape if usual and usual.tensor else None
    if call.operation == "random_crop" and (size := call.argument(1, "size")) and len(found) == 3:
        crop = tuple(int(each) for each in size.value)
        if crop[2] <= found[2]:
            larger = f"tf.maximum(tf.shape({subject.text})[:2], {list_text(crop[:2])})"
            resized = f"tf.image.resize({subject.text}, {larger})"
            text = TENSORFLOW.cast(resized, subject.tensor.spec.dtype)
            fault = SidesDiffer(found[:2], crop[:2], not failing.passing)
            return Cause(fault, (subject.replaced(text),))
        wanted = crop
    if not wanted or (*found, 1)[2:3] == (*wanted, 1)[2:3]:
        return None
    return picture_mismatch(
        failing.replay,
        subject,
        found,
        wanted,
        feature=call.feature,
        is_everywhere=not failing.passing,
    )


def _items(expression: Expression) -> list[Expression]:
    return expression.operands if isinstance(expression.node, ast.List | ast.Tuple) else []


_RULES: tuple[Callable[[FailingCall], Cause | None], ...] = (
    _single_parser_on_batch,
    _missing_key,
    _unknown_rank,
    _unknown_size,
    _sparse_operand,
    _no_values,
    _decoder_on_list,
    _wrong_decoder,
    _count_differs,
    _flat_picture,
    _dtypes_differ,
    _negative_padding,
    _odd_picture,
)
