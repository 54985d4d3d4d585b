"""Ids and values that a cast, or parsing as float32, turns into other numbers."""

import numpy as np

from ..._base.arrays import Array
from ..._base.job import TaskSteps
from ..._codegen.snippets import Snippets
from ..._faults.catalogue.pipeline_values import CastDamages
from ..._faults.catalogue.pipelines import Correction, Outcome, PipelineFault
from ..._protos.batch import FLOAT, INT
from ..._protos.parsed import Key
from ..._schema.conventions.labels import is_label_name
from ..._schema.sample import words
from ..._stats.finder import Measure, RecordQuery
from ..._stats.numbers import Numbers
from ..lines.expressions import Expression
from ..replay import Replay
from .context import Cause, TraceContext

_CONSTRUCTORS = ("tensor", "as_tensor", "array", "asarray")
CASTS = {"cast", "to_number", "int", "long", "short", "byte", "half", "float", *_CONSTRUCTORS}
CASTS |= {"int8", "uint8", "int16", "int32", "float16", "float32"}
_EXACT_IN_FLOAT32 = 1 << 24
_ID_WORDS = {"id", "ids", "uid", "idx", "index", "key", "hash", "time", "timestamp", "ts", "epoch"}


def _is_changed(values: Array, dtype: str) -> Array:
    with np.errstate(all="ignore"):
        cast = values.astype(dtype)
        return np.asarray(~np.isfinite(cast) | (cast.astype(values.dtype) != values))


def _overflows(values: Array, dtype: str) -> Array:
    return np.asarray(np.abs(values) > float(np.finfo(dtype).max))


def _is_large(values: Array, dtype: str) -> Array:
    return np.asarray(np.abs(values) > _EXACT_IN_FLOAT32)


def _is_fraction(values: Array, dtype: str) -> Array:
    return np.asarray((values != 0) & (np.abs(values) < 1))


def _spells_other_number(text: bytes, dtype: str) -> bool:
    return text.isdigit() and len(text) < 19 and bool(_is_changed(np.array(int(text)), dtype))


def damaging_cast(
    context: TraceContext, replay: Replay, call: Expression
) -> TaskSteps[list[PipelineFault]]:
    subject, key, profiled = call.subject, context.key(call.feature), context.profiled(call.feature)
    if not subject or not subject.tensor or not call.tensor or not key or not profiled:
        return []
    dtype = call.tensor.spec.dtype
    if dtype in ("bool", "string", "bfloat16", subject.tensor.spec.dtype):
        return []
    last = [each.tensor for each in replay.expressions(key.name) if each.tensor][-1]
    is_id = bool(_ID_WORDS.intersection(words(key.name))) or is_label_name(key.name)
    # A measurement is scaled after its cast. What is passed on as it is may have to be exact.
    is_id |= last.values.dtype.kind in "iu" or np.array_equal(last.values, call.tensor.values)
    if call.operation == "to_number":
        query = RecordQuery(key, Measure.VALUE, _spells_other_number, (dtype,)) if is_id else None
    elif profiled.numbers.min is not None and context.offset(subject) == 0:
        query = _query(key, profiled.numbers, dtype, is_id)
    else:
        return _damage_in_samples(context, call)
    return (yield from _damage(context, replay, call, query, dtype)) if query else []


def ids_parsed_as_floats(
    context: TraceContext, replay: Replay, parser: Expression
) -> TaskSteps[list[PipelineFault]]:
    found = []
    for key, feature in context.profile.features.items():
        is_float = feature.numbers.min is not None and feature.kinds.count(FLOAT)
        is_id = is_float and _ID_WORDS.intersection(words(key.name))
        if is_id and context.output_of(replay, key.name) is not None:
            query = _query(key, feature.numbers, "int64", is_id=True)
            if query and query.test is _is_large:
                found += yield from _damage(context, replay, parser, query, "int64")
    return found


def _damage(
    context: TraceContext, replay: Replay, call: Expression, query: RecordQuery, dtype: str
) -> TaskSteps[list[PipelineFault]]:
    key, subject = query.key, call.subject
    if not len(found := context.delivered((yield from context.questions.find(query)))):
        return []
    values = context.stored(int(found[0]), key.name)
    if query.measure is Measure.VALUE:
        values = np.array([int(each) for each in values if query.test(each, dtype)])
    else:
        values = values[query.test(values, dtype)]
    with np.errstate(all="ignore"):
        after = values[:1].astype(dtype)[0].item()
    is_stored_so = query.test is _is_large
    fault = CastDamages(dtype, values[0], f"{after:.0f}", is_stored_so)
    corrected = None if is_stored_so or not subject else _recast(call, subject, values.dtype.name)
    return context.silent(replay, call, Cause(fault, (corrected,), key.name), found)


def _query(key: Key, numbers: Numbers, dtype: str, is_id: bool) -> RecordQuery | None:
    """For the stored numbers that the cast harms. Rounding a measurement to a float is no harm."""
    ends, target = np.array([numbers.min, numbers.max]), np.dtype(dtype)
    widest, kind = np.abs(ends.astype(np.float64)).max(), INT if ends.dtype.kind == "i" else FLOAT
    if target.kind == "f" and kind == INT and is_id:
        test = _is_changed if widest > 2 ** (np.finfo(dtype).nmant + 1) else None
    elif target.kind == "f":
        test = _overflows if widest > float(np.finfo(dtype).max) else None
    elif kind == INT:
        test = _is_changed if _is_changed(ends, dtype).any() else None
    else:
        test = _is_large if widest > _EXACT_IN_FLOAT32 else _is_fraction if widest <= 1 else None
    return RecordQuery(key, Measure.NUMBERS, test, (dtype,), kind) if test else None


def _damage_in_samples(context: TraceContext, call: Expression) -> list[PipelineFault]:
    """For values that are not stored as numbers, as those of a picture are not."""
    for replay in context.samples:
        twin = next((each for each in replay.expressions() if each.node is call.node), None)
        if not twin or not twin.tensor or not twin.subject or not (given := twin.subject.tensor):
            continue
        after = twin.tensor.values
        if after.dtype.kind not in "iu" or not given.range or given.shape != after.shape:
            continue
        limits, (low, high) = np.iinfo(after.dtype), given.range
        is_wrapped = given.values.dtype.kind in "iu" and not limits.min <= low <= high <= limits.max
        is_flattened = after.dtype == np.uint8 and 0 <= low < high <= 1
        if is_wrapped or (is_flattened and len(np.unique(given.values)) > 16):
            at = np.abs(given.values.astype(np.float64) - after).argmax()
            fault = CastDamages(after.dtype.name, given.values.flat[at], after.flat[at])
            cause = Cause(fault, (_recast(twin, twin.subject, given.spec.dtype),))
            return [context.located(cause, Outcome.SILENT, replay.stage_of(twin), twin)]
    return []


def _recast(call: Expression, subject: Expression, dtype: str) -> Correction:
    snippets = Snippets(call.framework)
    if call.operation == "to_number":
        return call.with_argument(1, "out_type", snippets.dtype(dtype))
    if call.operation in _CONSTRUCTORS:
        return call.with_argument(1, "dtype", snippets.dtype(dtype))
    return call.replaced(snippets.cast(subject.atom, dtype))
