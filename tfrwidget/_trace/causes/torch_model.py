"""An error that a PyTorch layer or loss raised on a batch, read from the frames that raised it."""

import traceback
from typing import Any

from ..._base.job import TaskSteps
from ..._codegen.snippets import Framework, Snippets
from ..._faults.catalogue import models
from ..._faults.catalogue.pipelines import Outcome, PipelineFault
from ..._faults.catalogue.readers import DtypesDiffer
from ..lines.expressions import Expression
from ..lines.post_mortem import failing_expressions
from ..lines.source import package_of_frame
from ..replay import Replay
from ..tensors import Path, Tensor, as_tensor
from .context import Cause, TraceContext, error_summary
from .decoding import is_picture, picture_mismatch
from .keras_fit import out_of_range

_LOSSES = ("cross_entropy", "nll_loss")
_TORCH = Snippets(Framework.PYTORCH)


def torch_faults(context: TraceContext, error: BaseException) -> TaskSteps[list[PipelineFault]]:
    frames = [
        f for f, _ in traceback.walk_tb(error.__traceback__) if package_of_frame(f) == "torch"
    ]
    replay = next((each for each in context.samples if each.element is not None), None)
    loss = next((f.f_locals for f in frames if f.f_code.co_name in _LOSSES), None)
    layers = [f.f_locals for f in frames if f.f_code.co_name == "forward" and "input" in f.f_locals]
    if not replay or not (loss or layers):
        return []
    given = as_tensor(loss["target"] if loss else layers[-1]["input"])
    if not given:
        return []
    path, calls = _path_of(context, replay, given), failing_expressions(error)
    operands = [each for call in reversed(calls) for each in call.operands if each.tensor]
    operand = next(
        (each for each in operands if each.tensor and each.tensor.spec == given.spec), None
    )
    if loss:
        cause, size, user = (
            _loss_cause(loss["input"], given, operand),
            loss["input"].shape[1],
            "the loss",
        )
    else:
        layer = layers[-1]["self"]
        cause = _layer_cause(context, replay, layer, given, path, operand)
        size, user = getattr(layer, "num_embeddings", 0), "the Embedding"
    if not cause:
        ignored = loss.get("ignore_index") if loss else None
        is_checkable = size and path is not None
        steps = out_of_range(context, replay, path or (), size, user, ignored=ignored)
        return (yield from steps) if is_checkable else []
    outputs = replay.stages[context.pipeline.last].outputs
    feature = next(iter(outputs[path].features), None) if path is not None else None
    at = operand or (calls[-1] if calls else None)
    fault = context.located(cause._replace(feature=feature), Outcome.RAISES, None, at)
    fault.error = error_summary(error)
    return [fault]


def _path_of(context: TraceContext, replay: Replay, given: Tensor) -> Path | None:
    """The output that this tensor is a batch of, going by the sizes of a row."""
    outputs = replay.stages[context.pipeline.last].outputs
    lead = 1 if context.pipeline.last.is_batched else 0
    row = sorted(size for size in given.shape[1:] if size != 1)

    def likeness(path: Path) -> tuple[bool, bool, bool]:
        tensor = outputs[path].tensor
        sizes = sorted(size for size in tensor.shape[lead:] if size != 1)
        return len(sizes) == len(row), sizes == row, tensor.spec.dtype == given.spec.dtype

    numeric = [path for path, each in outputs.items() if each.tensor.is_numeric]
    return max((path for path in numeric if likeness(path)[0]), key=likeness, default=None)


def _layer_cause(
    context: TraceContext,
    replay: Replay,
    layer: Any,
    given: Tensor,
    path: Path | None,
    operand: Expression | None,
) -> Cause | None:
    shape, channels = given.shape, getattr(layer, "in_channels", 0)
    outputs = replay.stages[context.pipeline.last].outputs
    feature = next(iter(outputs[path].features), None) if path is not None else None
    rank = len(getattr(layer, "kernel_size", ())) + 2 if channels else 0

    def corrected(text: str) -> tuple[Any]:
        return (operand and operand.replaced(text.format(operand.atom)),)

    if channels and len(shape) == rank and shape[1] != channels and shape[-1] == channels:
        order = ", ".join(map(str, [0, rank - 1, *range(1, rank - 1)]))
        return Cause(
            models.ChannelAxisMisplaced(shape, channels, True), corrected(f"{{}}.permute({order})")
        )
    if channels == 1 and len(shape) == rank - 1 and shape[0] != 1:
        return Cause(
            models.InputDiffers(shape, (None, 1, *shape[1:])), corrected("{}.unsqueeze(1)")
        )
    if channels and len(shape) == rank == 4 and shape[1] != channels:
        found, wanted = (*shape[2:], min(shape[1], shape[-1])), (*shape[2:], channels)
        if is_picture(context, replay, feature):
            return picture_mismatch(
                replay, None, found, wanted, feature=feature, is_everywhere=True
            )
        return Cause(models.InputDiffers(shape, (None, channels, None, None)))
    if (width := getattr(layer, "in_features", shape[-1])) != shape[-1]:
        is_unflattened = given.values[0].size == width
        fault = models.InputDiffers(shape, (None, width))
        return Cause(fault, corrected("{}.flatten(1)") if is_unflattened else ())
    weights = as_tensor(getattr(layer, "weight", None), copy=False)
    wanted_dtype = "int64" if hasattr(layer, "num_embeddings") else weights and weights.spec.dtype
    if wanted_dtype and given.spec.dtype not in (
        wanted_dtype,
        "int32" if wanted_dtype == "int64" else "",
    ):
        return Cause(
            DtypesDiffer(given.spec.dtype, wanted_dtype), corrected(_TORCH.cast("{}", wanted_dtype))
        )
    return None


def _loss_cause(predictions: Any, labels: Tensor, operand: Expression | None) -> Cause | None:
    predicted = tuple(predictions.shape)
    if labels.shape == (predicted[0], 1) and len(predicted) == 2:
        fault = models.WrongLoss("cross_entropy", labels.spec, predicted)
        return Cause(fault, (operand and operand.replaced(f"{operand.atom}.squeeze(1)"),))
    if labels.shape != predicted and labels.shape != (predicted[0], *predicted[2:]):
        return Cause(models.WrongLoss("cross_entropy", labels.spec, predicted))
    if labels.shape != predicted and labels.spec.dtype not in ("int64", "uint8"):
        corrected = operand and operand.replaced(_TORCH.cast(operand.atom, "int64"))
        return Cause(DtypesDiffer(labels.spec.dtype, "int64"), (corrected,))
    return None
