"""Differences between two datasets. `sides` holds their names, and pairs are in the same order."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from ..._base import limits
from ..._base.phrases import agreeing, counted, share_text, when
from ..finding import Coverage, Finding, Severity
from .codes import Code
from .fault import ERROR, NOTE, WARNING, Fault


class Topic(StrEnum):
    """What is compared of a feature."""

    PRESENCE = "presence"
    KIND = "kind"
    FORMAT = "format"
    LENGTH = "length"
    SHAPE = "shape"
    SIZE = "size"
    VALUES = "values"


_CODES = {
    Topic.PRESENCE: Code.PRESENCE_DIFFERS,
    Topic.KIND: Code.KIND_DIFFERS,
    Topic.FORMAT: Code.FORMAT_DIFFERS,
    Topic.LENGTH: Code.LENGTH_DIFFERS,
    Topic.SHAPE: Code.SHAPE_DIFFERS,
    Topic.SIZE: Code.SIZE_DIFFERS,
    Topic.VALUES: Code.VALUES_DIFFER,
}
_ADVICE = {
    Topic.PRESENCE: "Give it a default when parsing, or write it to both.",
    Topic.KIND: "No one spec parses both. Write the same kind to each.",
    Topic.FORMAT: "Decode both to the same dtype and channels.",
}


class Subject(NamedTuple):
    """What differs: a `topic` of the feature `name`, which a sentence calls `noun`."""

    name: str
    topic: Topic
    noun: str
    sides: Sequence[str]
    is_uniform: bool
    """Whether all the records of one side are alike in this."""


class FeatureDifference(Fault):
    """A difference in one feature. The Compare tab shows its `statement` beside the name."""

    subject: Subject

    @property
    def statement(self) -> str:
        raise NotImplementedError

    def finding(self) -> Finding:
        return self.stated()

    def stated(
        self, code: Code | None = None, severity: Severity | None = None, detail: str = ""
    ) -> Finding:
        name, topic, _, _, is_uniform = self.subject
        usual = WARNING if is_uniform and topic is not Topic.VALUES else NOTE
        return self.worded(
            code or _CODES[topic],
            ERROR if topic is Topic.KIND else severity or usual,
            f"{name!r} {self.statement}",
            detail,
            _ADVICE.get(topic, ""),
            feature=name,
        )

    def on_each_side(self, texts: Sequence[str]) -> str:
        first, second = self.subject.sides
        return f"{texts[0]} in {first}, and {texts[1]} in {second}"


class KeyOnOneSide(FeatureDifference):
    """Only `side` has the key, in this `share` of its records."""

    side: int
    share: float
    is_list: bool = False
    is_in_other_place: bool = False
    """Whether the other side has the name as a feature list for a feature, or the reverse."""
    near_name: str | None = None

    @property
    def statement(self) -> str:
        part = when(self.share < 1, f", in {share_text(self.share)} of its records")
        return f"is only in {self.subject.sides[self.side]}{part}"

    def finding(self) -> Finding:
        other = self.subject.sides[1 - self.side]
        hint = when(self.near_name is not None, f"{other} has {self.near_name!r} instead.")
        if self.is_in_other_place:
            hint = f"In {other} it is {'a plain feature' if self.is_list else 'a feature list'}."
        return self.stated(Code.KEY_ON_ONE_SIDE, WARNING, hint)


class PresenceDiffers(FeatureDifference):
    """The `shares` of records that have the key, or else that have values under it."""

    shares: Sequence[float]
    is_of_values: bool

    @property
    def statement(self) -> str:
        (first, second), sides = map(share_text, self.shares), self.subject.sides
        verb = "has values in" if self.is_of_values else "is in"
        return f"{verb} {first} of the records of {sides[0]}, and {second} of {sides[1]}"


class ConstantsDiffer(FeatureDifference):
    """Each side has one kind, format, shape or value of its own."""

    values: Sequence[str]

    @property
    def statement(self) -> str:
        verb = f"has the {self.subject.noun}" if self.subject.topic is Topic.SHAPE else "is"
        return f"{verb} {self.on_each_side(self.values)}"


class FixedSizesDiffer(FeatureDifference):
    """Each side has one length or size of its own. The subject's noun starts with the unit."""

    sizes: Sequence[int]

    @property
    def statement(self) -> str:
        units, space, rest = self.subject.noun.partition(" ")
        held = [
            f"{counted(size, units[:-1], units) + space + rest if size else 'none'} in {side}"
            for size, side in zip(self.sizes, self.subject.sides, strict=True)
        ]
        return f"holds {', and '.join(held if self.sizes[0] else reversed(held))}"


class ValuesOnOneSide(FeatureDifference):
    """Only `side` has the `listed` values, which are this `share` of its values."""

    side: int
    listed: str
    share: float

    @property
    def statement(self) -> str:
        side = self.subject.sides[self.side]
        return f"has {self.listed} only in {side} ({share_text(self.share)} of its values)"

    def finding(self) -> Finding:
        is_values = self.subject.topic is Topic.VALUES
        return self.stated(Code.VALUES_ON_ONE_SIDE if is_values else None, WARNING)


class Distance(NamedTuple):
    """How far apart two distributions are by a named measure, and on how many records."""

    measure: str
    value: float
    records: Sequence[float]


class _DistributionsDiffer(FeatureDifference):
    distance: Distance

    def finding(self) -> Finding:
        measure, value, (first, second) = self.distance
        return self.stated(
            detail=f"{measure} {value:.2f}, on {first:,.0f} and {second:,.0f} records."
        )


class NumbersShifted(_DistributionsDiffer):
    """`ranges` has each side's minimum, median and maximum, or its only value."""

    ranges: Sequence[Sequence[str]]

    @property
    def statement(self) -> str:
        texts = [
            f"median {each[1]} ({each[0]} to {each[2]})" if len(each) > 1 else f"always {each[0]}"
            for each in self.ranges
        ]
        return f"differs in {self.subject.noun}: {self.on_each_side(texts)}"


class ClassSharesDiffer(_DistributionsDiffer):
    """`value` is the class whose `shares` differ most."""

    value: str
    shares: Sequence[float]

    @property
    def statement(self) -> str:
        shares = self.on_each_side([share_text(share) for share in self.shares])
        return f"differs in {self.subject.noun}: {self.value} is {shares}"


class SharedContent(Fault):
    """Of each side's `totals` records, `counts` are on the other too, or their picture is."""

    sides: Sequence[str]
    counts: Sequence[int]
    totals: Sequence[int]
    is_of_pictures: bool
    is_estimate: bool

    @property
    def statement(self) -> str:
        counts, totals = self.counts, self.totals
        if not any(counts):
            return f"No {'picture' if self.is_of_pictures else 'record'} is shared"
        if not self.is_of_pictures and len({*counts, *totals}) == 1:
            return (
                f"All {totals[0]:,} records are shared" if totals[0] > 1 else "The record is shared"
            )
        side = int(counts[1] * totals[0] > counts[0] * totals[1])
        count, whole = counts[side], counted(totals[side], "record")
        amount = f"{when(self.is_estimate, 'About ')}{count:,} of the {whole}"
        if count == totals[side] > 1:
            amount = f"All {whole}"
        verb = (
            f"{agreeing(count, 'have')} a picture"
            if self.is_of_pictures
            else agreeing(count, "are")
        )
        return f"{amount} of {self.sides[side]} {verb} shared with {self.sides[1 - side]}"

    def finding(self) -> Finding:
        first, second = self.sides
        return self.worded(
            Code.SHARED_PICTURES if self.is_of_pictures else Code.SHARED_RECORDS,
            WARNING,
            self.statement,
            f"If {first} and {second} are splits, a model is scored on what it was trained on.",
            "Remove them from one side.",
        )


class EmptySide(Fault):
    """One side has no records, and the other has `count`."""

    empty: str
    other: str
    count: int

    def finding(self) -> Finding:
        title = f"{self.empty} has no records, and {self.other} has {self.count:,}"
        return self.worded(Code.EMPTY_SIDE, WARNING, title, "", "")


def comparison_coverage(
    features: int, counts: Sequence[int], sampled: Sequence[int], has_more_keys: bool
) -> Coverage:
    """`sampled` of each side's `counts` records stand in for values that a scan cannot count."""
    checked = [f"{counted(features, 'feature')} in {counts[0]:,} and {counts[1]:,} records"]
    if list(sampled) != list(counts):
        checked.append(
            f"values too varied to count on samples of {sampled[0]:,} and {sampled[1]:,}"
        )
    unchecked = [f"keys past the first {limits.DISTINCT_KEYS:,}"] if has_more_keys else []
    return Coverage(tuple(checked), tuple(unchecked))
