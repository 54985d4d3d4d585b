"""The batches held against a Keras model's inputs, outputs and loss."""

import math
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._base.job import TaskSteps
from ..._codegen.snippets import TENSORFLOW, list_text
from ..._faults.catalogue import models
from ..._faults.catalogue.pipeline_errors import StillSparse, UnknownRank
from ..._faults.catalogue.pipeline_values import ScaledTwice
from ..._faults.catalogue.pipelines import Outcome, PipelineFault, StageFails
from ..._faults.catalogue.readers import DtypesDiffer
from ..._schema.tensor_spec import Shape
from ..._stats.groups import union
from ..frameworks.keras_model import KerasModel, LossKind, ModelInput, Target
from ..lines.expressions import Variable
from ..replay import Replay
from ..stages import StageKind
from ..statistics import Watch, fits
from ..tensors import Density, Path, leaves, path_text
from .context import Cause, TraceContext, error_summary
from .decoding import is_picture, picture_mismatch, wrong_dtype


def is_outside(low: float, high: float, ignored: int | None, lows: Array, highs: Array) -> Array:
    return np.asarray(((lows < low) & (lows != ignored)) | ((highs > high) & (highs != ignored)))


def out_of_range(
    context: TraceContext, replay: Replay, path: Path, size: int, user: str, **options: Any
) -> TaskSteps[list[PipelineFault]]:
    """The records whose ids, at this path of the last stage, are not from 0 to `size` - 1."""
    stage, ignored = context.pipeline.last.measured, options.pop("ignored", None)
    output = context.statistics[stage].outputs.get(path)
    if not output or not (ends := output.range) or 0 <= ends[0] <= ends[1] <= size - 1:
        return []
    watch = Watch(stage, path, partial(is_outside, 0, size - 1, ignored))
    addresses = yield from context.watching(watch)
    if not len(addresses):
        return []
    variable = replay.stages[context.pipeline.last].outputs[path]
    maker = replay.maker(variable) if ends == (1, size) else None
    fault = models.IdsOutOfRange(ends, size, user, **options)
    cause = Cause(fault, (maker and maker.replaced(f"{maker.atom} - 1"),), _feature(variable))
    outcome = Outcome.RAISES if fault.raises else Outcome.SILENT
    return [_located(context, cause, outcome, addresses=addresses)]


def keras_faults(context: TraceContext, model: KerasModel) -> TaskSteps[list[PipelineFault] | None]:
    """None if the model could not be tried."""
    replays = _one_of_each_shape(context)
    if not replays or not model.is_standard:
        return None
    found: list[PipelineFault] = []
    outputs = replays[0].stages[context.pipeline.last].outputs
    for path, spec in context.pipeline.last.declared.items() if model.needs_ranks else ():
        if spec.shape is None and path in outputs:
            cause = _undeclared_rank(context, replays[0], outputs[path], path)
            return [_located(context, cause, Outcome.RAISES)]
    for declared, path in _paired(model.inputs, replays[0]):
        if declared.vocabulary:
            found += yield from out_of_range(
                context, replays[0], path, declared.vocabulary, "the Embedding"
            )
        found += _rescaled_again(context, replays[0], declared, outputs[path], path)
    if any(fault.outcome is Outcome.RAISES for fault in found):
        return found
    for replay in replays:
        inputs, labels = _split(replay.element)
        if labels is None and model.takes_pairs:
            return [*found, _located(context, Cause(models.NoTargets()), Outcome.RAISES)]
        try:
            if (predictions := model.predict(inputs)) is None:
                return None
        except Exception as error:
            return [*found, _input_fault(context, model, replay, error)]
        for target in model.targets(labels, predictions) if labels is not None else ():
            if faults := (yield from _target_faults(context, replay, target)):
                return found + faults
        yield None
    return found


def _one_of_each_shape(context: TraceContext) -> list[Replay]:
    last = context.pipeline.last
    outputs = context.statistics[last.measured].outputs.values() if last.is_run else ()
    firsts = [group.first for each in outputs for group in list(each.specs.ranked().values())[:3]]
    replays = map(context.replay, list(dict.fromkeys(firsts))[:4])
    return [replay for replay in replays if replay.element is not None]


def _split(element: Any) -> tuple[Any, Any]:
    is_pair = isinstance(element, tuple) and len(element) in (2, 3)
    return (element[0], element[1]) if is_pair else (element, None)


def _input_paths(replay: Replay) -> list[Path]:
    inputs, labels = _split(replay.element)
    return [path if labels is None else (0, *path) for path, _ in leaves(inputs)]


def _paired(inputs: list[ModelInput], replay: Replay) -> list[tuple[ModelInput, Path]]:
    paths = _input_paths(replay)
    named = {path[-1]: path for path in paths if path}
    if all(each.name in named for each in inputs):
        return [(each, named[each.name]) for each in inputs]
    return list(zip(inputs, paths, strict=True)) if len(inputs) == len(paths) else []


def _feature(variable: Variable) -> str | None:
    return next(iter(variable.features), None)


def _located(context: TraceContext, cause: Cause, outcome: Outcome, **more: Any) -> PipelineFault:
    fault = context.located(cause, outcome, None, None, **more)
    fault.entered = len(context.statistics[context.pipeline.last].records)
    return fault


def _undeclared_rank(
    context: TraceContext, replay: Replay, variable: Variable, path: Path
) -> Cause:
    maker, stage = replay.maker(variable), context.pipeline.last.measured
    seen = context.statistics[stage].outputs[path].common
    fault = UnknownRank("the model", variable.tensor.spec)
    if not maker or not maker.tensor or not seen or seen.shape is None:
        return Cause(fault, (), _feature(variable))
    shape = seen.shape[len(seen.shape) - len(maker.tensor.shape) :]
    corrected = maker.replaced(TENSORFLOW.ensure_shape(maker.text, shape))
    return Cause(fault, (corrected,), _feature(variable))


def _rescaled_again(
    context: TraceContext, replay: Replay, declared: ModelInput, variable: Variable, path: Path
) -> Iterator[PipelineFault]:
    output = context.statistics[context.pipeline.last.measured].outputs.get(path)
    if not output or not (ends := output.range) or not 1 / 300 < declared.scale < 1 / 100:
        return
    if 0 < ends[1] - ends[0] <= 2 and is_picture(context, replay, _feature(variable)):
        fault = ScaledTwice(ends, (ends[0] * declared.scale, ends[1] * declared.scale))
        yield _located(context, Cause(fault, (), _feature(variable)), Outcome.SILENT)


def _input_fault(
    context: TraceContext, model: KerasModel, replay: Replay, error: Exception
) -> PipelineFault:
    last, paths = context.pipeline.last, _input_paths(replay)
    outputs, pairs = replay.stages[last].outputs, _paired(model.inputs, replay)
    cause, more = Cause(StageFails(type(error).__name__)), {}
    misfits = [(d, path) for d, path in pairs if not fits(outputs[path].tensor.shape, d.shape)]
    sparse = [outputs[path] for path in paths if outputs[path].tensor.density is Density.SPARSE]
    if model.inputs and not pairs:
        cause = Cause(
            models.InputsMissing(list(map(path_text, paths)), [i.name for i in model.inputs])
        )
    elif misfits:
        declared, path = misfits[0]
        cause = _shape_cause(context, replay, outputs[path], declared.shape)
        if (output := context.statistics[last.measured].outputs.get(path)) and output.specs:
            wanted = declared.shape if last.measured.is_batched else declared.shape[1:]
            odd = [
                group for spec, group in output.specs.forms.items() if not fits(spec.shape, wanted)
            ]
            if len(odd) < len(output.specs.forms):
                more["addresses"] = union(group.addresses for group in odd)
    elif sparse:
        cause = Cause(StillSparse("the model"), (), _feature(sparse[0]))
    elif not last.is_batched:
        cause = Cause(models.NotBatched(outputs[paths[0]].tensor.shape, None))
    elif strings := [outputs[path] for path in paths if not outputs[path].tensor.is_numeric]:
        cause = Cause(DtypesDiffer("string", "float32"), (), _feature(strings[0]))
    return _located(context, cause, Outcome.RAISES, error=error_summary(error), **more)


def _shape_cause(context: TraceContext, replay: Replay, variable: Variable, wanted: Shape) -> Cause:
    found, feature, maker = variable.tensor.shape, _feature(variable), replay.maker(variable)
    batchings = [s for s in context.stages if s.kind in (StageKind.STACK, StageKind.GROUP)]
    if not context.pipeline.last.is_batched and len(found) < len(wanted):
        return Cause(models.NotBatched(found, wanted), (), feature)
    if len(batchings) > 1 and len(found) > len(wanted):
        return Cause(models.InputDiffers(found, wanted, is_batched_twice=True), (), feature)
    each, sizes = found[1:], tuple(size or 0 for size in wanted[1:])
    is_row = maker is not None and maker.tensor is not None and maker.tensor.shape == each
    if len(each) == 3 and each != sizes and fits((*each[1:], each[0]), wanted[1:]):
        order = list_text([1, 2, 0] if is_row else [0, 2, 3, 1])
        moved = maker and maker.replaced(f"tf.transpose({maker.text}, {order})")
        return Cause(models.ChannelAxisMisplaced(found, each[0], False), (moved,), feature)
    if cause := wrong_dtype(context, replay, feature, math.prod(sizes)) if all(sizes) else None:
        return cause
    if math.prod(each) == math.prod(sizes) and len(each) != len(sizes):
        shape = sizes if is_row else (-1, *sizes)
        reshaped = maker and maker.replaced(TENSORFLOW.reshape(maker.text, shape))
        return Cause(models.InputDiffers(found, wanted), (reshaped,), feature)
    if is_picture(context, replay, feature) and len(sizes) == 3:
        sizes = tuple(size or own for size, own in zip(sizes, (*each, 1, 1), strict=False))
        at = maker if is_row else None
        if cause := picture_mismatch(replay, at, each, sizes, feature=feature, is_everywhere=True):
            return cause
    return Cause(models.InputDiffers(found, wanted), (), feature)


def _target_faults(
    context: TraceContext, replay: Replay, target: Target
) -> TaskSteps[list[PipelineFault]]:
    outputs = replay.stages[context.pipeline.last].outputs
    labels, predicted = outputs[target.path], target.predicted
    shape, units, feature = labels.tensor.shape, predicted[-1], _feature(labels)
    holds_ids = shape == predicted[:-1] or shape == (*predicted[:-1], 1)
    if target.kind is LossKind.SPARSE and holds_ids:
        user = f"a last layer of {units:,} units"
        return (
            yield from out_of_range(
                context, replay, target.path, units, user, ignored=target.ignored
            )
        )
    if target.kind is LossKind.BINARY and not target.error:
        return (yield from out_of_range(context, replay, target.path, 2, target.loss, raises=False))
    if not target.error:
        return []
    cause = Cause(models.WrongLoss(target.loss, labels.tensor.spec, predicted), (), feature)
    if not context.pipeline.last.is_batched:
        cause = Cause(models.NotBatched(outputs[_input_paths(replay)[0]].tensor.shape, None))
    elif shape[:1] != predicted[:1]:
        return [_surplus_rows(context, replay, outputs[_input_paths(replay)[0]], shape[0])]
    elif holds_ids and units > 1 and target.kind in (LossKind.CATEGORICAL, LossKind.BINARY):
        better = models.SPARSE_LOSS
        cause = cause._replace(
            fault=models.WrongLoss(target.loss, labels.tensor.spec, predicted, better)
        )
    elif target.kind is LossKind.SPARSE and len(shape) == len(predicted):
        better = models.ONE_HOT_LOSS
        cause = cause._replace(
            fault=models.WrongLoss(target.loss, labels.tensor.spec, predicted, better)
        )
    elif target.kind is LossKind.CATEGORICAL and shape[:-1] == predicted[:-1]:
        call = replay.last_call(feature, "one_hot")
        depth = call and call.argument(1, "depth")
        corrected = depth.replaced(str(units)) if depth and units > shape[-1] else None
        cause = Cause(models.DepthDiffers(shape[-1], units), (corrected,), feature)
    elif shape == (predicted[0], 1, *predicted[1:]) and (maker := replay.maker(labels)):
        cause = cause._replace(corrections=(maker.replaced(f"tf.squeeze({maker.text}, -2)"),))
    return [_located(context, cause, Outcome.RAISES, error=error_summary(target.error))]


def _surplus_rows(
    context: TraceContext, replay: Replay, inputs: Variable, labels: int
) -> PipelineFault:
    feature, rows = _feature(inputs), inputs.tensor.shape[0]
    cause = wrong_dtype(context, replay, feature, inputs.tensor.values.size // rows)
    at = replay.last_call(feature, "decode_raw" if cause else "reshape")
    differ = models.RowsDiffer(rows, labels)
    fault = context.located(cause or Cause(differ, (), feature), Outcome.RAISES, None, at)
    fault.consequence = differ.finding() if cause else None
    return fault
