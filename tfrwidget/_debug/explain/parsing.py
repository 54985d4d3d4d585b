"""Errors of parse_example and its kin. Each names a key, and implies one entry of a spec."""

from collections.abc import Iterable
from typing import Any

from ..._base.phrases import amounts
from ..._base.spelling import nearest_name
from ..._codegen.spec_entries import DTYPE_NAMES, FeatureClass, spec_entry
from ..._faults.catalogue.pipeline_errors import KeyNotParsed
from ..._faults.catalogue.reader_shapes import ConstantCount
from ..._faults.catalogue.readers import Operation
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._faults.finding import Finding
from ..._protos.batch import BYTES, FLOAT, INT
from ..._protos.parsed import Key
from ..._stats.finder import Measure
from ..spec.check import foreign_records
from ..spec.mismatches import Mismatches
from ..spec.parse_spec import FeatureSpec
from .context import (
    CERTAIN,
    LIKELY,
    PLAUSIBLE,
    POSSIBLE,
    REMOTE,
    Answers,
    Cause,
    ExplainContext,
    cause,
)
from .hypotheses import DecodeHypothesis
from .sizes import uneven

_KINDS = {"string": BYTES, "bytes": BYTES, "float": FLOAT, "float32": FLOAT, "int64": INT}
_KINDS |= {"byte": BYTES, "int": INT}


def _entry(
    key: Key, dtype: str = "", form: FeatureClass = FeatureClass.FIXED_LEN, **more: Any
) -> FeatureSpec:
    more.setdefault("in_sequence", key.is_list)
    form = FeatureClass.FIXED_LEN_SEQUENCE if key.is_list else form
    return FeatureSpec(key, form, _KINDS.get(dtype.removeprefix("dt_")), **more)


def _mismatches(context: ExplainContext, entry: FeatureSpec) -> Mismatches:
    return Mismatches(
        entry, context.finder, context.schema, [k for k in context.features if k != entry.key]
    )


def _answers(
    context: ExplainContext, key: Key, findings: Iterable[Finding], otherwise: RuledOut
) -> Answers:
    if foreign := foreign_records(context.schema, context.finder):
        yield Cause(CERTAIN, foreign)
        return
    if context.total:
        yield from (Cause(CERTAIN, finding) for finding in findings)
    yield from (Cause(LIKELY, finding) for finding in context.disputed(key))
    yield otherwise if key in context.features else RuledOut(Reason.NO_KEY, key.name)


def missing(
    context: ExplainContext,
    name: str,
    dtype: str = "",
    is_list: bool = False,
    in_sequence: bool = False,
) -> Answers:
    key = context.key(name, is_list)
    entry = _entry(key, dtype, is_optional=False, in_sequence=in_sequence)
    found = _mismatches(context, entry).missing()
    yield from _answers(context, key, found, RuledOut(Reason.ALWAYS_PRESENT, key.name))


def _plain_or_list(context: ExplainContext, name: str, prefers_list: bool = False) -> Key:
    """The stored key, for an error that words a feature list like a plain feature."""
    plain, listed = context.key(name), context.key(name, True)
    is_list = listed in context.features and (prefers_list or plain not in context.features)
    return listed if is_list else plain


def missing_from_description(context: ExplainContext, name: str) -> Answers:
    key = _plain_or_list(context, name)
    if key in context.features and context.features[key].present >= context.total:
        key = Key(key.name, not key.is_list)  # Then it is looked for in the wrong place.
    entry = _entry(key, is_optional=False, is_description=True)
    found = _mismatches(context, entry).missing()
    yield from _answers(context, key, found, RuledOut(Reason.ALWAYS_PRESENT, key.name))


def unparsed_key(context: ExplainContext, name: str) -> Answers:
    """A KeyError, which any dict may have raised."""
    stored = [key.name for key in context.features]
    nearest = None if name in stored else nearest_name(name, stored)
    score = LIKELY if name in stored else PLAUSIBLE if nearest else REMOTE
    yield cause(score, KeyNotParsed(name, nearest, name in stored))


def wrong_kind(context: ExplainContext, name: str, dtype: str, is_list: bool = False) -> Answers:
    key = context.key(name, is_list) if context.is_tensorflow else _plain_or_list(context, name)
    entry = _entry(key, dtype, is_description=not context.is_tensorflow)
    reason = RuledOut(Reason.ONE_KIND, key.name, DTYPE_NAMES[entry.kind or 0] or dtype)
    yield from _answers(context, key, _mismatches(context, entry).kinds(), reason)


def _counts(context: ExplainContext, entry: FeatureSpec, have: int | None) -> Answers:
    """`have` is the count that the error says it found."""
    found = list(_mismatches(context, entry).counts())
    if not have:
        found += _mismatches(context, entry).missing()
    feature = context.features.get(entry.key)
    lengths = feature.lengths.numbers if feature else None
    if have and lengths and lengths.is_exact and have not in lengths.values:
        found = []
    held = amounts(lengths.values.tolist(), "value") if lengths and lengths.count else "no values"
    yield from _answers(
        context, entry.key, found, RuledOut(Reason.OTHER_COUNTS, entry.key.name, held)
    )


def wrong_count(
    context: ExplainContext, name: str, have: int, shape: tuple[int, ...], dtype: str = ""
) -> Answers:
    # A feature list is worded like a plain feature, but with no dtype in TensorFlow 2.
    key = _plain_or_list(context, name, prefers_list=not dtype)
    yield from _counts(context, _entry(key, dtype, shape=tuple(map(abs, shape))), have)


def wrong_stride(
    context: ExplainContext,
    name: str,
    have: int,
    size: int = 1,
    shape: tuple[int, ...] = (),
    dtype: str = "",
) -> Answers:
    step = tuple(map(abs, shape[1:] or (size,)))
    yield from _counts(
        context, _entry(context.key(name), dtype, FeatureClass.FIXED_LEN_SEQUENCE, shape=step), have
    )


def wrong_steps(context: ExplainContext, name: str, shape: tuple[int, ...]) -> Answers:
    entry = _entry(context.key(name, True), shape=tuple(map(abs, shape[1:])))
    yield from _counts(context, entry, None)


def wrong_context(context: ExplainContext, name: str, size: int, have: int) -> Answers:
    shape = () if size == 1 else (abs(size),)
    entry = _entry(context.key(name), shape=shape, is_optional=False, in_sequence=True)
    yield from _counts(context, entry, have)


def short_context(context: ExplainContext) -> Answers:
    """The error names no key: some context feature has fewer values than its shape."""
    for key, feature in context.features.items():
        if not key.is_list and feature.lengths.numbers.count:
            usual = next(iter(feature.lengths.groups.counts()))
            is_usual = 2 * feature.lengths.groups.count(usual) >= feature.present
            if usual and is_usual and (feature.kindless or feature.lengths.numbers.min < usual):
                found = _mismatches(context, _entry(key, shape=(usual,), in_sequence=True))
                yield from (Cause(POSSIBLE, p) for p in [*found.missing(), *found.counts()])
    yield RuledOut(Reason.NO_SHORT_CONTEXT)


def unparsed(context: ExplainContext, name: str, dtype: str = "") -> Answers:
    """The error says only that the count is not the spec's."""
    key, found = context.key(name), []
    feature, kind = context.features.get(key), _entry(key, dtype).kind
    if feature and feature.lengths.numbers.count and (not kind or feature.kinds.count(kind)):
        line, lengths = spec_entry(key, context.statistics, context.schema), feature.lengths.numbers
        if lengths.min < lengths.max:
            hypothesis = DecodeHypothesis(key, Measure.COUNT)
            found = [
                c.finding for c in uneven(context, hypothesis, Operation.PARSE, CERTAIN, (), line)
            ]
        elif not context.disputed(key):
            if is_array := context.holds_one_array(key):
                line += f"\n{context.decoding_line(key)}  # after parsing"
            addresses = context.finder.find(key, Measure.COUNT).addresses
            fault = ConstantCount(
                int(lengths.max), is_array, key=key, snippet=line, addresses=addresses
            )
            found = [fault.finding()]
    yield from _answers(context, key, found, RuledOut(Reason.OTHER_KIND, key.name, dtype))


def unreadable(context: ExplainContext) -> Answers:
    if foreign := foreign_records(context.schema, context.finder):
        yield Cause(CERTAIN, foreign)
        return
    yield from (Cause(CERTAIN, finding) for finding in context.disputed(*context.features))
    yield RuledOut(Reason.PARSER_GOT_NO_RECORD)


def undecodable_message(context: ExplainContext) -> Answers:
    """TensorFlow quotes a record that it cannot parse, and Python then fails on the message."""
    yield from (answer for answer in unreadable(context) if isinstance(answer, Cause))
    yield RuledOut(Reason.READ_AS_TEXT)
