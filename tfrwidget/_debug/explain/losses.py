"""Errors of a loss whose labels do not fit the predictions."""

import math
from collections.abc import Iterator

from ..._faults.catalogue.models import (
    ONE_HOT_LOSS,
    SPARSE_LOSS,
    DepthDiffers,
    NotBatched,
    RowsDiffer,
    WrongLoss,
)
from ..._faults.catalogue.readers import WrongDtype
from ..._faults.catalogue.summaries import leading_to
from ..._schema.feature_type import Role
from ..._schema.tensor_spec import TensorSpec
from .context import LIKELY, PLAUSIBLE, POSSIBLE, Answers, Cause, ExplainContext, Shape, cause
from .hypotheses import stored_itemsize
from .model_inputs import other_channels
from .sources import (
    fits,
    holder,
    label_key,
    numeric_keys,
    open_shape,
    picture_key,
    stored_dtype,
    stored_shape,
)


def wrong_labels(
    context: ExplainContext,
    labels: Shape,
    predicted: Shape,
    loss: str = "the loss",
    is_regression: bool = False,
) -> Iterator[Cause]:
    key = label_key(context) or holder(context, labels[1:])
    units, snippets = (1, *predicted)[-1], context.snippets
    spec = TensorSpec(stored_dtype(context, key) if key else "", open_shape(labels))
    fault = WrongLoss(loss, spec, open_shape(predicted), key=key)
    are_ids = fits(labels, predicted[:-1]) or fits(labels, (*predicted[:-1], 1))
    if not labels:
        yield cause(LIKELY, NotBatched((), None))
        return
    if predicted and not fits(labels[:1], predicted[:1]):
        if len(labels) > 1 or labels[0] != math.prod(predicted):
            yield from wrong_rows(context, predicted[0], labels[0])
            return
        fault.better = ONE_HOT_LOSS  # A sparse loss has flattened one-hot labels.
    elif len(labels) != len(predicted) and math.prod(labels[1:]) == math.prod(predicted[1:]):
        fault.snippet = snippets.reshape("values", predicted[1:])
    elif is_regression:
        pass
    elif are_ids and units > 1 and context.is_tensorflow:
        fault.better = SPARSE_LOSS
    elif are_ids and units > 1:
        fault.snippet = snippets.cast(snippets.one_hot("values", units), "float32")
    elif fits(labels, predicted) and context.is_tensorflow:
        fault.better = ONE_HOT_LOSS
    elif len(labels) > 1 and fits(labels[:-1], predicted[:-1]):
        numbers = context.features[key].numbers if key and not stored_shape(context, key) else None
        has_room = key and numbers and numbers.count and 0 <= numbers.min <= numbers.max < units
        line = snippets.one_hot(snippets.feature(key.name), units) if key and has_room else ""
        yield cause(LIKELY, DepthDiffers(labels[-1], units, key=key, snippet=line))
        return
    yield cause(LIKELY if fault.better or fault.snippet else PLAUSIBLE, fault)


def incompatible(context: ExplainContext, labels: Shape, predicted: Shape) -> Answers:
    """Keras 2's losses say no more than any two shapes that do not agree."""
    is_of_classes = len(predicted) == 2 and len(labels) > 1
    for answer in wrong_labels(context, labels, predicted):
        yield answer if is_of_classes else answer._replace(score=POSSIBLE)


def labels_with_an_axis(context: ExplainContext) -> Answers:
    """PyTorch's cross entropy takes one id for each prediction, and gives no numbers."""
    key = label_key(context)
    shape = stored_shape(context, key) if key else ()
    is_one_hot = key is not None and context.feature_type(key).role == Role.ONE_HOT
    line = "values.argmax(-1)" if is_one_hot else "" if shape else "values.squeeze()"
    dtype = stored_dtype(context, key) if key else ""
    spec = TensorSpec(dtype, open_shape((-1, *(shape or (1,)))))
    yield cause(PLAUSIBLE, WrongLoss("cross_entropy", spec, None, key=key, snippet=line))


def wrong_rows(context: ExplainContext, inputs: int, targets: int) -> Iterator[Cause]:
    """A reshape with -1 makes more inputs than labels out of a wrong dtype or further channels."""
    differ = RowsDiffer(inputs, targets)
    yield cause(PLAUSIBLE, differ)
    if min(inputs, targets) <= 0:
        return
    causes = []
    for key in numeric_keys(context):
        used, rest = divmod(stored_itemsize(context, key) * targets, inputs)
        if used in (1, 2, 4, 8) and not rest:
            line, held = context.decoding_line(key), stored_dtype(context, key)
            fault = WrongDtype(held, True, used, context.raw_decoder, key=key, snippet=line)
            causes.append(cause(LIKELY + 5, fault))
    if picture := picture_key(context):
        channels = (*stored_shape(context, picture), 1, 1, 1)[2]
        if (wanted := channels * targets / inputs) in (1, 3):
            causes += other_channels(context, channels, int(wanted))
    for score, finding in causes:
        yield Cause(score, leading_to(finding, differ.finding()))
