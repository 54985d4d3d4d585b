"""Ranks the possible causes of a reshape error, for one way of reading one feature."""

import math
from collections.abc import Iterator
from typing import Any

from ..._base.errors import TFRecordError
from ..._faults.catalogue.fault import Fault
from ..._faults.catalogue.reader_shapes import (
    ChannelEvidence,
    ClassIdAsVector,
    WrongChannels,
    WrongShape,
)
from ..._faults.catalogue.readers import Demand, Operation, WrongDtype
from ..._faults.catalogue.sizes import CHANNELS, SizeMismatch
from ..._faults.catalogue.summaries import beside_demand
from ..._faults.detectors.sizes import PICTURE_CHANNELS
from ..._faults.detectors.stated_sizes import stated_size_probes
from ..._schema.conventions.labels import is_label
from ..._schema.describe import value_type
from ..._schema.feature_type import Evidence, Kind, Role
from ..._stats.finder import Measure
from ..._stats.groups import RecordGroups
from .context import CERTAIN, LIKELY, PLAUSIBLE, POSSIBLE, REMOTE, Cause, ExplainContext, cause
from .decoders import is_encoded, raw_line, wrong_decoder
from .hypotheses import DecodeHypothesis, stored_itemsize
from .sizes import against_stated_size, odd_records, varying

_COMMON_DTYPES = {1: "uint8", 2: "int16", 4: "float32", 8: "float64"}
_SMALLEST_PICTURE = 48


def channels_by_ratio(have: int, asked: Demand) -> tuple[int, int]:
    """The channels of a picture and of a shape that would give these sizes, or zeros."""
    for channels in () if asked.is_multiple else PICTURE_CHANNELS:
        if (
            have
            and not have % channels
            and (wanted := channels * asked.elements / have) in PICTURE_CHANNELS
        ):
            return channels, int(wanted)
    return 0, 0


class ReshapeMismatch:
    """Finds why a feature's element count differs from the shape given to `reshape`.

    `found` are the records that have the error's number of elements under the hypothesis.
    """

    def __init__(
        self,
        context: ExplainContext,
        hypothesis: DecodeHypothesis,
        found: RecordGroups,
        asked: Demand,
        batch: int = 0,
    ) -> None:
        self._context, self._hypothesis, self._found, self._asked = (
            context,
            hypothesis,
            found,
            asked,
        )
        self._key, self._form = hypothesis.key, found.commonest
        self._have = hypothesis.elements(self._form) or 0
        self._type = context.feature_type(self._key)
        self._is_raw = hypothesis.measure is Measure.BYTES
        self._is_picture_file = hypothesis.measure is Measure.HEADER and bool(self._form.mode)
        value = context.value(self._key, found.addresses[0]) if len(found.addresses) else None
        self._held = value_type(value) if value else "an array"
        try:
            self._shape = value.shape if value else ()
        except TFRecordError:
            self._shape = ()
        self._facts: dict[str, Any] = {
            "key": self._key,
            "asked": asked,
            "found": hypothesis.amount(self._form),
            "batch": batch,
            "total": context.total,
            "addresses": found.addresses,
        }

    def __iter__(self) -> Iterator[Cause]:
        prior = self._hypothesis.prior(self._context)
        return (found._replace(score=found.score + prior) for found in self._causes())

    def _causes(self) -> Iterator[Cause]:
        context, hypothesis, key, asked = self._context, self._hypothesis, self._key, self._asked
        usual, _, share = hypothesis.usual(context)
        is_single = hypothesis.measure is Measure.COUNT and self._have == 1
        decodes_to_fit = asked.fits(math.prod(self._shape))
        if is_single and context.holds_one_array(key):
            fault = wrong_decoder(context, key, Operation.RESHAPE, self._facts)
            yield cause(LIKELY if decodes_to_fit else POSSIBLE, fault)
        elif is_single and self._is_class_id():
            line = context.snippets.one_hot(context.snippets.feature(key.name), asked.elements)
            yield cause(PLAUSIBLE, ClassIdAsVector(snippet=line, **self._facts))
        elif self._is_raw and is_encoded(context, key):
            fault = wrong_decoder(context, key, context.raw_decoder, self._facts)
            yield cause(
                (LIKELY + 5 if decodes_to_fit else PLAUSIBLE - 10) - (hypothesis.unit > 1), fault
            )
        elif 0.5 <= share < 1 and asked.fits(hypothesis.elements(usual)):
            for odd in odd_records(context, hypothesis, tuple(self._found.forms)):
                score, finding = cause(CERTAIN, odd)
                text = str(asked) if asked.is_multiple else hypothesis.amount(usual).text
                yield Cause(score, beside_demand(finding, text))
        elif stated := self._against_own_sizes():
            yield from (cause(LIKELY + 8, fault) for fault in stated)
        else:
            yield from self._wrong_dtype()
            yield from self._wrong_channels()
            is_usual = self._is_picture_file and share >= 0.5 and usual in self._found.forms
            yield self._wrong_shape() if share == 1 or is_usual else self._varying()

    def _is_class_id(self) -> bool:
        feature = self._context.features[self._key]
        numbers = feature.numbers
        if self._asked.is_multiple or feature.lengths.numbers.max != 1 or not numbers.count:
            return False
        is_within = numbers.is_whole and 0 <= numbers.min <= numbers.max < self._asked.elements
        return bool(is_within and is_label(self._key, self._type))

    def _against_own_sizes(self) -> list[Fault]:
        """Where the shape is stored beside the values, the code may reshape each to its own."""
        if self._type.kind == Kind.IMAGE or not self._hypothesis.is_as_stored(self._context):
            return []
        exact: list[Fault] = [
            fault
            for fault in self._context.detected(self._key, stated_size_probes)
            if isinstance(fault, SizeMismatch)
            and fault.size * self._asked.elements == fault.wanted * self._have
        ]
        return exact or against_stated_size(self._context, self._key, self._found.addresses)

    def _wrong_dtype(self) -> Iterator[Cause]:
        context, key, used = self._context, self._key, self._hypothesis.unit
        stored = stored_itemsize(context, key)
        for size, dtype in _COMMON_DTYPES.items() if self._is_raw else ():
            count = self._hypothesis._replace(unit=size).elements(self._form) or 0
            fits = self._asked.fits(count)
            if size == stored != used:
                score, held = LIKELY + 8 if fits else POSSIBLE + 8, self._held
                line = context.decoding_line(key)
            elif size != used and fits and not self._asked.is_multiple:
                score = (
                    POSSIBLE + 5
                    if stored and self._type.evidence > Evidence.NONE
                    else PLAUSIBLE + 5
                )
                held, line = f"{dtype}, or another type of that size", raw_line(context, key, dtype)
            else:
                continue
            # It is as wrong for a record of any other length.
            facts = dict(self._facts)
            facts["addresses"] = context.finder.find(key, Measure.BYTES).addresses
            sizes = used, context.raw_decoder, self._form, count, self._have
            yield cause(score, WrongDtype(held, size == stored, *sizes, snippet=line, **facts))

    def _wrong_channels(self) -> Iterator[Cause]:
        is_as_stored, facts = self._hypothesis.is_as_stored(self._context), self._facts
        channels, wanted = channels_by_ratio(self._have, self._asked)
        if self._is_picture_file:
            channels = (self._hypothesis.shape(self._form) or (0,))[-1]
            wanted, rest = divmod(channels * self._asked.elements, self._have or 1)
            if rest or channels not in CHANNELS or wanted not in PICTURE_CHANNELS:
                return
            evidence = ChannelEvidence.STORED if is_as_stored else ChannelEvidence.CONVERTED
            score, line = LIKELY + 5, self._context.picture_line(self._key, wanted)
        elif channels and self._have >= _SMALLEST_PICTURE and is_as_stored:
            is_shaped = len(self._shape) > 1 and math.prod(self._shape) == self._have
            agrees = is_shaped and (*self._shape, 1)[2] == channels
            if not agrees and not self._is_raw:
                return
            evidence = ChannelEvidence.STORED if agrees else ChannelEvidence.RATIO
            score, line = LIKELY if agrees else PLAUSIBLE - 10, self._reshape_line()
        else:
            return
        fault = WrongChannels(
            channels, wanted, evidence, self._is_picture_file, snippet=line, **facts
        )
        yield cause(score, fault)

    def _reshape_line(self) -> str:
        context, key, snippets = self._context, self._key, self._context.snippets
        if self._hypothesis.measure is Measure.HEADER:
            return snippets.reshape("values", self._hypothesis.shape(self._form) or ())
        if self._is_raw and self._hypothesis.unit == stored_itemsize(context, key):
            return context.decoding_line(key)
        names_sizes = any(isinstance(size, str) for size in self._type.shape or ())
        if self._type.kind == Kind.NUMBERS and names_sizes and not key.is_list:
            return snippets.reshaped("values", key, context.schema)
        is_shaped = math.prod(self._shape) == self._have
        return snippets.reshape("values", self._shape if is_shaped else (self._have,))

    def _asked_picture(self) -> tuple[int, ...]:
        """The height, width and channels that the shape seems to mean, or nothing."""
        shape, elements = self._asked.shape, self._asked.elements
        if self._asked.is_multiple:
            return ()
        if len(shape) == 2 or (len(shape) == 3 and shape[-1] in PICTURE_CHANNELS):
            return (*shape, 1)[:3]
        sides = ((math.isqrt(elements // channels), channels) for channels in PICTURE_CHANNELS)
        return next(((side, side, c) for side, c in sides if side * side * c == elements), ())

    def _wrong_shape(self) -> Cause:
        context, key, wanted = self._context, self._key, self._asked_picture()
        is_picture, resized = self._is_picture_file or self._type.role == Role.PICTURE, ""
        if self._is_picture_file:
            *size, channels = wanted or (self._hypothesis.shape(self._form) or ())[-3:]
            resized = context.picture_line(key, channels, size)
        elif is_picture and self._is_raw and wanted and self._shape[2:] == wanted[2:]:
            resized = context.snippets.resize(
                context.snippets.decoded(key, context.schema), wanted[:2]
            )
        is_as_stored, line = self._hypothesis.is_as_stored(context), resized or self._reshape_line()
        fault = WrongShape(
            self._held, is_picture, bool(resized), is_as_stored, snippet=line, **self._facts
        )
        return cause(POSSIBLE + 5 if self._have > 1 else REMOTE, fault)

    def _varying(self) -> Cause:
        context, size = self._context, self._asked_picture()[:2]
        fault = varying(context, self._hypothesis, Operation.RESHAPE, self._asked, size=size)
        score = (POSSIBLE if self._have > 1 else REMOTE) + 5
        return cause(score + 10 * (self._hypothesis.measure is Measure.HEADER), fault)
