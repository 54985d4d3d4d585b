"""The ways in which a pipeline may have turned a feature into a number of elements."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._base.phrases import counted
from ..._faults.catalogue.readers import Amount
from ..._faults.catalogue.sizes import amount_text
from ..._faults.detectors.sizes import ITEM_SIZES, PICTURE_CHANNELS
from ..._protos.batch import BYTES, KINDLESS
from ..._protos.parsed import Key
from ..._schema.dtypes import itemsize
from ..._schema.feature_type import Kind
from ..._schema.kinds import Header
from ..._schema.tensor_spec import TensorSpec
from ..._stats.finder import Measure
from ..._stats.groups import RecordGroups
from .context import ExplainContext

_PILLOW_CHANNELS = {"CMYK": 4, "P": 1}
"""Where they are not those that TensorFlow gives."""


class DecodeHypothesis(NamedTuple):
    """One way to read a feature. A form is what the measure gives: a size, or a header."""

    key: Key
    measure: Measure
    unit: int = 0
    """For BYTES, the size of one raw number. For HEADER, a picture decoder's `channels`."""
    by_pillow: bool = False

    def shape(self, form: int | Header | None) -> tuple[int, ...] | None:
        """What the form decodes to; None if it does not."""
        if isinstance(form, int):
            return None if form % (self.unit or 1) else (form // (self.unit or 1),)
        if not form or form.shape is None:
            return None
        channels = self.unit or (self.by_pillow and _PILLOW_CHANNELS.get(form.mode))
        return (*form.shape[:-1], channels) if channels and form.mode else tuple(form.shape)

    def elements(self, form: int | Header | None) -> int | None:
        return None if (shape := self.shape(form)) is None else math.prod(shape)

    def amount(self, form: int | Header) -> Amount:
        """With a text such as "6,144 B = 1,536 values" or "png[15,16,3] = 720 values"."""
        elements = self.elements(form)
        if isinstance(form, int):
            name = amount_text(self.measure, form)
        else:
            name = str(TensorSpec(form.format if form.mode else form.dtype, self.shape(form)))
        if elements is None or elements == form:
            return Amount(form // (self.unit or 1) if isinstance(form, int) else 0, name)
        return Amount(elements, f"{name} = {counted(elements, 'value')}")

    def groups(self, context: ExplainContext) -> RecordGroups:
        if self.measure is Measure.HEADER:
            return context.features[self.key].headers
        return context.sizes(self.key, self.measure).groups

    def usual(self, context: ExplainContext) -> tuple[Any, int, float]:
        """A form of the commonest shape, how often that shape occurs, and its share of all."""
        groups = self.groups(context)
        counts = groups.counts()
        if self.measure is Measure.TOTAL:  # A profile counts steps and their widths apart.
            feature = context.features[self.key]
            if len(counts) != 1 or feature.kinds.count(KINDLESS):
                return None, 0, 0.0
            width, groups = next(iter(counts)), feature.steps.groups
            counts = {steps * width: times for steps, times in groups.counts().items()}
        shapes: Counter[Any] = Counter()
        for form, times in counts.items():
            shapes[self.shape(form) or form] += times
        if not shapes:
            return None, 0, 0.0
        shape, times = shapes.most_common(1)[0]
        form = next(form for form in counts if (self.shape(form) or form) == shape)
        return form, times, times / (sum(counts.values()) + groups.others)

    def bounds(self, context: ExplainContext) -> tuple[int, int]:
        """No form of a measure other than HEADER lies outside these."""
        feature = context.features[self.key]
        numbers = context.sizes(self.key, self.measure).numbers
        low, high = int(numbers.min or 0), int(numbers.max or 0)
        if self.measure is Measure.TOTAL:
            return 0, high * int(feature.steps.numbers.max or 0)
        return low, high

    def giving(self, context: ExplainContext, elements: int) -> RecordGroups:
        """The records that have this many elements. Bounds spare most features a scan."""
        if self.measure is not Measure.HEADER:
            low, high = self.bounds(context)
            if not low <= elements * (self.unit or 1) <= high:
                return RecordGroups()
        return context.finder.find(self.key, self.measure, _gives, self, elements)

    def unlike(self, context: ExplainContext, form: Any) -> RecordGroups:
        """The records whose shape is not that of this form."""
        return context.finder.find(self.key, self.measure, _differs, self, form)

    def is_of_text(self, context: ExplainContext) -> bool:
        return self.measure is Measure.BYTES and context.feature_type(self.key).is_text

    def is_as_stored(self, context: ExplainContext) -> bool:
        """Whether it reads the feature as what it is, as far as that is known."""
        if self.measure is not Measure.BYTES:
            return not self.unit
        is_unknown = context.feature_type(self.key).kind in (Kind.BYTES, Kind.UNKNOWN)
        return is_unknown or self.unit == stored_itemsize(context, self.key)

    def prior(self, context: ExplainContext) -> int:
        """How much likelier it is, for what the feature holds, that a pipeline reads it so."""
        if self.measure is Measure.HEADER:
            return 2 if self.unit else 4
        if self.measure is not Measure.BYTES:
            return 1 if self.measure is Measure.COUNT and self.key.is_list else 3
        if self.is_of_text(context):
            return -25
        return 4 * (self.unit == stored_itemsize(context, self.key)) - (self.unit == 2)


def _gives(form: Any, hypothesis: DecodeHypothesis, elements: int) -> bool:
    return hypothesis.elements(form) == elements


def _differs(form: Any, hypothesis: DecodeHypothesis, usual: Any) -> bool:
    shape = hypothesis.shape(form)
    return form != usual and (shape is None or shape != hypothesis.shape(usual))


def stored_itemsize(context: ExplainContext, key: Key) -> int:
    """The bytes of one number of a raw feature; 0 if that is not known."""
    feature_type = context.feature_type(key)
    is_raw = feature_type.kind == Kind.RAW and not feature_type.format
    return itemsize(feature_type.dtype) if is_raw and feature_type.dtype else 0


def hypotheses(context: ExplainContext) -> Iterator[DecodeHypothesis]:
    """Those of the largest feature first."""
    for key, feature in sorted(context.features.items(), key=lambda item: -item[1].nbytes):
        yield DecodeHypothesis(key, Measure.COUNT)
        if key.is_list:
            yield DecodeHypothesis(key, Measure.TOTAL)
        if feature.kinds.count(BYTES):
            yield from (DecodeHypothesis(key, Measure.BYTES, size) for size in ITEM_SIZES)
        if feature.headers:
            yield DecodeHypothesis(key, Measure.HEADER, 0, not context.is_tensorflow)
        if any(header.mode for header in feature.headers.forms):
            yield from (DecodeHypothesis(key, Measure.HEADER, c) for c in PICTURE_CHANNELS)
