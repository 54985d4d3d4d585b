"""Errors of a loss or an embedding that is given an id it has no room for."""

from ..._faults.catalogue.models import IdsOutOfRange
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._protos.batch import INT
from ..._protos.parsed import Key
from ..._schema.conventions.labels import is_label_name
from ..._schema.conventions.padding import is_tokens_name
from ..._stats.finder import Measure
from .context import PLAUSIBLE, POSSIBLE, Answers, ExplainContext, cause
from .lists import too_short, unequal_lists


def _is_outside(number: int, size: int) -> bool:
    return not 0 <= number < size


def _ranges(context: ExplainContext) -> dict[Key, tuple[int, int]]:
    """The lowest and highest value of each feature of ints."""
    return {
        key: (int(feature.numbers.min), int(feature.numbers.max))
        for key, feature in context.features.items()
        if feature.kinds.count(INT) and feature.numbers.count
    }


def out_of_range(
    context: ExplainContext, value: int, size: int | None = None, user: str = "the model"
) -> Answers:
    """Without a `size`, only the ids from `value` up, and the negative ones, are sure to fail."""
    if size == 0:
        yield from too_short(context)
        return
    for key, (low, high) in _ranges(context).items():
        numbers, room = context.features[key].numbers, size or (high + 1 if value < 0 else value)
        if not low <= value <= high or (numbers.is_exact and value not in numbers.values):
            continue
        is_named = is_label_name(key.name) or is_tokens_name(key.name)
        if high > 4 * max(value, room) and not is_named:
            continue
        if wrong := context.finder.find(key, Measure.INT, _is_outside, room):
            fault = IdsOutOfRange(
                (low, high), size, user, key=key, total=context.total, addresses=wrong.addresses
            )
            yield cause(POSSIBLE + 20 * is_named + 25 * (high <= max(value, room)), fault)
    yield RuledOut(Reason.NO_SUCH_ID, value)


def not_gathered(context: ExplainContext, value: int, size: int) -> Answers:
    """An embedding, or else a list that is shorter than the one that its indices come from."""
    yield from out_of_range(context, value, size, "a look-up")
    yield from unequal_lists(context, (size,), (value + 1,))


def unnumbered(context: ExplainContext, user: str, is_of_labels: bool) -> Answers:
    """The error names no id. If any of a feature's fail, its extremes do."""
    for key, (low, high) in _ranges(context).items():
        is_named = (is_label_name if is_of_labels else is_tokens_name)(key.name)
        if is_named or (
            high > 1 and is_of_labels != (context.features[key].lengths.numbers.max > 1)
        ):
            wrong = context.finder.find(key, Measure.INT, _is_outside, high + (low < 0))
            fault = IdsOutOfRange(
                (low, high), None, user, key=key, total=context.total, addresses=wrong.addresses
            )
            yield cause(PLAUSIBLE if is_named else POSSIBLE, fault)
    yield RuledOut(Reason.NO_IDS)
