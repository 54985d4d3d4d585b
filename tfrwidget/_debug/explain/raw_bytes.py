"""The error of decode_raw and frombuffer for bytes that are no whole number of values."""

from ..._base.phrases import counted
from ..._faults.catalogue.readers import WrongDtype
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._faults.catalogue.sizes import CutValues
from ..._stats.finder import Measure
from .context import CERTAIN, LIKELY, POSSIBLE, Answers, Cause, ExplainContext, cause
from .decoders import MOST_FEATURES, dtype_named, is_encoded, raw_line, wrong_decoder
from .hypotheses import DecodeHypothesis, stored_itemsize
from .sizes import against_stated_size, odd_records


def _is_indivisible(length: int, size: int) -> bool:
    return length % size != 0


def indivisible(context: ExplainContext, length: int, size: int, dtype: str = "") -> Answers:
    for key, _ in context.bytes_features() if size > 0 else ():
        hypothesis = DecodeHypothesis(key, Measure.BYTES, 1)
        if not hypothesis.giving(context, length):
            continue
        usual, _, share = hypothesis.usual(context)
        feature_type, stored = context.feature_type(key), stored_itemsize(context, key)
        if is_encoded(context, key) or feature_type.is_text:
            score = CERTAIN if is_encoded(context, key) else POSSIBLE
            yield cause(score, wrong_decoder(context, key, context.raw_decoder))
            continue
        wrong = context.finder.find(key, Measure.BYTES, _is_indivisible, size).addresses
        if share >= 0.5 and usual % size == 0:
            yield from (cause(LIKELY + 5, fault) for fault in odd_records(context, hypothesis, ()))
        elif stored == size:
            faults = against_stated_size(context, key, wrong) or [
                CutValues(key, feature_type.dtype, addresses=wrong)
            ]
            yield from (cause(LIKELY, fault) for fault in faults)
        else:
            held = feature_type.dtype if stored else "uint8"
            line = context.decoding_line(key) or raw_line(context, key, held)
            found = held, stored > 0, dtype_named(dtype) or size, context.raw_decoder, length
            yield cause(LIKELY, WrongDtype(*found, key=key, snippet=line, addresses=wrong))
    yield RuledOut(Reason.NO_SUCH_LENGTH, counted(length, "byte"))


def indivisible_by_any(context: ExplainContext) -> Answers:
    """NumPy names neither the length nor the dtype."""
    for _, feature in context.bytes_features()[:MOST_FEATURES]:
        lengths = feature.byte_lengths.groups.counts()
        odd = [(length, size) for size in (4, 8) for length in lengths if length % size]
        for answer in indivisible(context, *odd[0]) if odd else ():
            if isinstance(answer, Cause):
                yield answer._replace(score=answer.score - 20)
    yield RuledOut(Reason.WHOLE_VALUES)
