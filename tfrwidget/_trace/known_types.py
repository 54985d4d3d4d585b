"""The dtypes and shapes that a pipeline gives features whose files do not state them."""

import ast
from collections.abc import Iterator

import numpy as np

from .._base.errors import TFRecordError
from .._protos.parsed import Key
from .._records.records import unpack
from .._schema.feature_type import REST, FeatureType, Kind, Size, size_text
from .._schema.read_as import parse_choice
from .._schema.value import Value
from .causes.context import TraceContext
from .lines.expressions import Expression
from .replay import Replay
from .tracer import Tracer


def known_types(tracer: Tracer) -> Iterator[tuple[Key, str]]:
    """Each with its `read_as` text, under which every sampled record decodes as in the pipeline.

    What the pipeline does with a feature that it is blamed for is not taken as knowledge.
    """
    context = tracer.context
    blamed = {finding.feature for finding in tracer.findings}
    features = {each.feature for replay in context.samples[:1] for each in replay.expressions()}
    for key in filter(None, map(context.key, sorted(filter(None, features - blamed)))):
        present = context.schema.reading(key)
        if present.is_settled or present.kind not in (Kind.RAW, Kind.BYTES, Kind.NUMBERS):
            continue
        calls = [_shaping_call(replay, key.name) for replay in context.samples]
        found = [(r, call) for r, call in zip(context.samples, calls, strict=True) if call]
        if not found:
            continue
        text = _read_as(found)
        try:
            chosen = context.schema.chosen(key, parse_choice(text))
            is_right = all(_decodes_alike(context, key, chosen, *each) for each in found)
        except TFRecordError:
            continue
        if is_right and (present.is_guess or not _is_known(context, key, present, *found[0])):
            yield key, text


def _shaping_call(replay: Replay, feature: str) -> Expression | None:
    """The feature's first `reshape`, or else the call that gave its bytes a dtype."""
    calls = [each for each in replay.expressions(feature) if each.tensor]
    reshapes = [each for each in calls if each.operation == "reshape"]
    return next(iter(reshapes), None) or replay.last_call(feature, "decode_raw")


def _values(replay: Replay, call: Expression) -> np.ndarray:
    values = call.tensor.values if call.tensor else np.empty(0)
    is_batch = replay.stage_of(call).is_batched and values.ndim and len(values)
    return np.asarray(values[0] if is_batch else values)


def _read_as(found: list[tuple[Replay, Expression]]) -> str:
    arrays, call = [_values(*each) for each in found], found[0][1]
    if call.operation != "reshape":
        return arrays[0].dtype.name
    listed = call.argument(1, "shape", "newshape")
    is_listed = listed and isinstance(listed.node, ast.List | ast.Tuple)
    given = listed.operands if listed and is_listed else call.operands[1:]
    sizes: list[Size] = []
    for back in range(-arrays[0].ndim, 0):
        lengths = {array.shape[back] for array in arrays if array.ndim >= -back}
        argument = given[back] if len(given) >= -back else None
        if argument and argument.feature not in (None, call.feature):
            sizes.append(str(argument.feature))
        else:
            is_free = len(lengths) > 1 or (argument is not None and argument.number == REST)
            sizes.append(REST if is_free else lengths.pop())
    return f"{arrays[0].dtype.name}[{', '.join(map(size_text, sizes))}]"


def _decodes_alike(
    context: TraceContext, key: Key, feature_type: FeatureType, replay: Replay, call: Expression
) -> bool:
    record = context.schema.parse(context.records.fetch(unpack(replay.address)))
    if key not in record:
        return True
    ours, theirs = Value(key, feature_type, record).decoded, _values(replay, call)
    if not isinstance(ours, np.ndarray) or ours.dtype != theirs.dtype:
        return False
    if call.operation != "reshape":
        ours = ours.ravel()
    return np.array_equal(ours, theirs, equal_nan=ours.dtype.kind == "f")


def _is_known(
    context: TraceContext, key: Key, present: FeatureType, replay: Replay, call: Expression
) -> bool:
    """Whether the view has nothing to learn: it decodes so already, or the value is a flat list."""
    if present.kind == Kind.NUMBERS and _values(replay, call).squeeze().ndim < 2:
        return True
    try:
        return _decodes_alike(context, key, present, replay, call)
    except TFRecordError:
        return False
