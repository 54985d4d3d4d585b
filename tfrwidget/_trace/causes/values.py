"""Silent faults in labels and numbers: one-hot rows, defaults and NaN."""

import ast
from collections.abc import Iterator, Mapping

import numpy as np

from ..._base.arrays import Array
from ..._base.job import TaskSteps
from ..._base.spelling import nearest_name
from ..._codegen.snippets import Framework
from ..._faults.catalogue.pipeline_values import AlwaysDefault, MakesNan, ZeroOneHot
from ..._faults.catalogue.pipelines import Correction, Outcome, PipelineFault
from ..._protos.batch import BYTES, FLOAT, INT
from ..._schema.conventions.labels import is_label_name
from ..._stats.finder import Measure, RecordQuery
from ..lines.expressions import Expression
from ..replay import Replay
from ..statistics import Watch
from .casts import CASTS, damaging_cast, ids_parsed_as_floats
from .context import Cause, TraceContext

_STORED_KINDS = {"string": BYTES, "float32": FLOAT, "int64": INT}


def is_all_zero(lows: Array, highs: Array) -> Array:
    return np.asarray((lows == 0) & (highs == 0))


def is_not_finite(lows: Array, highs: Array) -> Array:
    return np.asarray(~np.isfinite(lows) | ~np.isfinite(highs))


def one_hot_watches(context: TraceContext, replay: Replay) -> Iterator[Watch]:
    """For single labels, whatever way their ids are worked out."""
    for stage, step in replay.stages.items():
        for path, output in step.outputs.items() if stage.function else ():
            call = replay.last_call(next(iter(output.features), None), "one_hot")
            is_own = call and call.tensor and call.run in step.runs and not stage.is_batched
            if (
                is_own
                and call
                and call.tensor
                and call.tensor.values.size == output.tensor.values.size == call.tensor.shape[-1]
            ):
                yield Watch(stage, path, is_all_zero)


def value_faults(context: TraceContext) -> TaskSteps[list[PipelineFault]]:
    found: list[PipelineFault] = []
    parsed: list[PipelineFault] = []
    judged: set[ast.AST] = set()
    for replay in context.samples[:1] + context.samples[-1:]:
        for call in replay.expressions():
            if call.node in judged or not call.operation:
                continue
            judged.add(call.node)
            if call.is_parser:
                found += _defaults(context, replay, call)
                parsed += yield from ids_parsed_as_floats(context, replay, call)
            elif context.output_of(replay, call.feature) is None:
                continue
            elif call.operation == "one_hot":
                found += yield from _zero_rows(context, replay, call)
            elif call.operation in CASTS:
                found += yield from damaging_cast(context, replay, call)
    blamed = {fault.feature for fault in found}
    found += [fault for fault in parsed if fault.feature not in blamed]
    return found + (yield from _not_finite(context))


def _is_outside(values: Array, low: int, high: int) -> Array:
    return np.asarray((values < low) | (values > high))


def _zero_rows(
    context: TraceContext, replay: Replay, call: Expression
) -> TaskSteps[list[PipelineFault]]:
    ids, size, key = (
        call.argument(0, "indices"),
        call.argument(1, "depth"),
        context.key(call.feature),
    )
    profiled = context.profiled(call.feature)
    if not ids or not size or not size.number or not key or not profiled or not call.tensor:
        return []
    depth, offset, numbers = int(size.number), context.offset(ids), profiled.numbers
    if offset is None or numbers.min is None or numbers.min.dtype.kind != "i":
        stage = replay.stage_of(call)
        outputs = replay.stages[stage].outputs
        watched = context.statistics[stage].watched.items()
        own = [
            g
            for w, g in watched
            if w.test is is_all_zero and call.feature in outputs[w.path].features[:1]
        ]
        cause = Cause(ZeroOneHot(depth, None, False))
        return context.silent(replay, call, cause, own[0].addresses) if own else []
    ends = int(numbers.min + offset), int(numbers.max + offset)
    # In a list, an id of -1 is the usual way to ask for a row of zeros.
    low = (
        0
        if call.tensor.values.size == depth or profiled.lengths.numbers.max == 1
        else min(ends[0], 0)
    )
    if low <= ends[0] and ends[1] < depth:
        return []
    bounds = int(low - offset), int(depth - 1 - offset)
    addresses = yield from context.questions.find(
        RecordQuery(key, Measure.NUMBERS, _is_outside, bounds, INT)
    )
    if starts_at_one := ends == (1, depth):
        corrected: Correction | None = ids.replaced(f"{ids.text} - 1")
    else:
        corrected = size.replaced(str(ends[1] + 1)) if ends[0] >= 0 else None
    if offset < 0 <= numbers.min and ends[0] < 0 and ids.operation == "subtract":
        corrected = ids.replaced(ids.operands[0].text) if numbers.max < depth else None
    cause = Cause(ZeroOneHot(depth, ends, starts_at_one), (corrected,))
    return context.silent(replay, call, cause, addresses)


def _defaults(context: TraceContext, replay: Replay, call: Expression) -> Iterator[PipelineFault]:
    stored = {key.name: feature for key, feature in context.profile.features.items()}
    specs = [each.value for each in call.operands if isinstance(each.value, Mapping)]
    spec = {name: entry for each in specs for name, entry in each.items()}
    for name, entry in spec.items():
        parts = getattr(entry, "value_key", None) or getattr(entry, "index_key", None)
        if name in stored or parts or context.output_of(replay, name) is None:
            continue
        kind = _STORED_KINDS.get(getattr(entry.dtype, "name", ""))
        unread = [n for n, each in stored.items() if n not in spec and each.kinds.count(kind)]
        alike = [n for n in unread if is_label_name(n) and is_label_name(name)]
        likeliest = nearest_name(name, unread) or next(iter(alike), None)
        has_default = getattr(entry, "default_value", None) is not None
        is_picked = any(each.value == name for each in _subscripts(replay))
        is_relied_on = bool(likeliest) or is_label_name(name) or (is_picked and has_default)
        fault = AlwaysDefault(
            has_default, sorted(unread, key=lambda n: n != likeliest), is_relied_on
        )
        corrections = _renamed(call, name, likeliest) if likeliest else ()
        cause = Cause(fault, corrections, name)
        yield context.located(cause, Outcome.SILENT, replay.stage_of(call), call)


def _subscripts(replay: Replay) -> Iterator[Expression]:
    """The keys by which the code takes values out of dicts."""
    taking = (each for each in replay.expressions() if isinstance(each.node, ast.Subscript))
    return (key for each in taking if isinstance((key := each.operands[1]).value, str))


def _renamed(call: Expression, old: str, new: str) -> tuple[Correction, ...]:
    """Each place in the file that spells the key, but not a dict that only gives it a name."""
    source = call.run.source
    found: dict[int, list[Correction]] = {}
    for node, parent in source.parents.items():
        if isinstance(node, ast.Constant) and node.value == old and _names_feature(node, parent):
            found.setdefault(node.lineno, []).append(source.replaced(node, repr(new)))
    is_simple = all(len(corrections) == 1 for corrections in found.values())
    return tuple(found[line][0] for line in sorted(found)) if is_simple else ()


def _names_feature(constant: ast.Constant, parent: ast.AST) -> bool:
    """A dict's key does so only in a spec, whose entries are calls of classes."""
    if not isinstance(parent, ast.Dict) or constant not in parent.keys:
        return True
    entry = parent.values[parent.keys.index(constant)]
    return isinstance(entry, ast.Call) and ast.unparse(entry.func).rpartition(".")[2][0].isupper()


def _not_finite(context: TraceContext) -> TaskSteps[list[PipelineFault]]:
    """Only what reaches the end counts, since code may make a NaN and then mask it."""
    stage = context.furthest.measured
    found: list[PipelineFault] = []
    for path, output in context.statistics[stage].outputs.items():
        watch = Watch(stage, path, is_not_finite)
        if not len(
            addresses := (yield from context.singled_out(watch, output.not_finite.addresses))
        ):
            continue
        replay = context.replay(int(addresses[0]))
        variable = replay.stages[stage].outputs.get(path) if stage in replay.stages else None
        if not variable or variable.tensor.is_finite:
            continue
        value = "NaN" if np.isnan(variable.tensor.values).any() else "inf"
        makers = [each for each in replay.expressions() if _makes_nan(each, variable.features)]
        if makers and not any(fault.line == makers[-1].line for fault in found):
            cause = Cause(MakesNan(makers[-1].operation, value), (_kept_finite(makers[-1]),))
            found += context.silent(replay, makers[-1], cause, addresses)
        elif not makers and value == "NaN" and variable.features:
            cause = Cause(MakesNan("", value), (), variable.features[0])
            found.append(context.located(cause, Outcome.SILENT, stage, None, addresses=addresses))
    return found


def _makes_nan(expression: Expression, features: tuple[str, ...]) -> bool:
    tensor, operands = expression.tensor, expression.operands
    if not tensor or tensor.is_finite or not expression.operation:
        return False
    numbers = [each.tensor for each in operands if each.tensor and each.tensor.is_numeric]
    is_given = any(each.number is not None and not np.isfinite(each.number) for each in operands)
    is_related = not features or bool(set(features) & set(expression.features))
    return is_related and bool(numbers) and all(each.is_finite for each in numbers) and not is_given


def _kept_finite(call: Expression) -> Correction | None:
    is_tensorflow = call.framework is Framework.TENSORFLOW

    def at_least(operand: Expression, least: str) -> str:
        if call.framework is Framework.PYTORCH:
            return f"{operand.atom}.clamp(min={least})"
        return f"{'tf' if is_tensorflow else 'np'}.maximum({operand.text}, {least})"

    if call.operation == "divide" and len(call.operands) == 2:
        top, bottom = call.operands
        if is_tensorflow:
            return call.replaced(f"tf.math.divide_no_nan({top.text}, {bottom.text})")
        return bottom.replaced(f"({bottom.atom} + ({bottom.atom} == 0))")
    least = {"log": "1e-6", "log10": "1e-6", "log2": "1e-6", "rsqrt": "1e-6", "sqrt": "0.0"}
    if call.operation in least and call.subject:
        return call.subject.replaced(at_least(call.subject, least[call.operation]))
    return None
