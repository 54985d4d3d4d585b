"""Faults of records against a TensorFlow Metadata schema."""

from collections.abc import Collection
from typing import Any, NamedTuple

from ..._base.phrases import amounts, counted, have, quoted, sentences, share_text, some_of, when
from ..._base.spelling import nearest_name
from ..._protos.batch import KIND_NAMES
from ..finding import Finding
from .codes import Code
from .fault import ERROR, WARNING, Fault, FeatureFault

_IF_MEANT = "If the change is meant, "


class Bounds(NamedTuple):
    """The least and the most that are allowed. None sets no limit."""

    low: Any = None
    high: Any = None

    def excludes(self, number: Any) -> bool:
        if number is None:
            return False
        is_below = self.low is not None and number < self.low
        return bool(is_below or (self.high is not None and number > self.high))

    def __str__(self) -> str:
        if self.low is None:
            return "any" if self.high is None else f"at most {_number(self.high)}"
        if self.high is None:
            return f"at least {_number(self.low)}"
        return _number(self.low) + when(self.high != self.low, f" to {_number(self.high)}")


def _number(number: Any) -> str:
    return f"{number:,}" if hasattr(number, "__index__") else f"{number:,.7g}"


class InvalidDomain(FeatureFault):
    """A domain that the schema does not define, or that does not suit the feature's `kind`."""

    domain: str
    kind: int | None = None

    def finding(self) -> Finding:
        return self.worded(
            Code.SCHEMA_INVALID,
            ERROR,
            f"the schema defines no domain {quoted(self.domain)}"
            if self.kind is None
            else f"the schema's {self.domain} does not suit its type, {KIND_NAMES[self.kind]}",
            "The values of this feature are not checked.",
            "Correct the feature's domain in the schema.",
        )


class RecordCount(Fault):
    """A dataset with fewer or more records than the schema allows."""

    count: int
    allowed: Bounds

    def finding(self) -> Finding:
        return self.worded(
            Code.SCHEMA_RECORDS,
            ERROR,
            f"The data has {counted(self.count, 'record')}, and the schema allows {self.allowed}",
            "",
            f"Look for missing or repeated files. {_IF_MEANT}edit dataset_constraints.",
        )


class TooFewPresent(FeatureFault):
    """A feature that fewer records have than the schema requires."""

    present: int
    total: int
    min_fraction: float
    min_count: int
    renamed: str | None
    """A key of nearly this name, which the schema lacks."""

    def finding(self) -> Finding:
        required = f"at least {counted(self.min_count, 'record')}"
        if self.present / self.total < self.min_fraction:
            required = f"{share_text(self.min_fraction)} of the records"
        missing = f"missing from {self.total - self.present:,} of {counted(self.total, 'record')}"
        return self.worded(
            Code.SCHEMA_MISSING,
            ERROR,
            f"{missing if self.present else 'no record has it'}, "
            f"and the schema requires it in {required}",
            when(self.renamed, f"The records have a new key {self.renamed!r}, which may be meant."),
            f"Write the key again. {_IF_MEANT}lower its presence, and drop any shape.",
        )


class UnusedFeature(FeatureFault):
    """An optional feature of the schema that no record has."""

    def finding(self) -> Finding:
        return self.worded(
            Code.SCHEMA_MISSING,
            WARNING,
            "no record has it, which the schema allows",
            "A rare key can be absent by chance.",
            "If it is gone for good, take it out of the schema.",
        )


class NewKey(FeatureFault):
    """A key that the schema does not list."""

    count: int
    is_rare: bool
    """Whether few records have it, in a dataset that is known to have such keys."""

    def finding(self) -> Finding:
        what = "feature list" if self.key.is_list else "key"
        return self.worded(
            Code.SCHEMA_NEW_KEY,
            WARNING if self.is_rare else ERROR,
            f"{have(self.count)} this {what}, which the schema does not list",
            when(self.is_rare, "The schema has other optional keys, so it may have missed this."),
            f"Leave it out when writing. {_IF_MEANT}add it to the schema.",
        )


class ChangedKind(FeatureFault):
    """Lists of another kind than the schema's type."""

    asked: int
    kinds: Collection[int]

    def finding(self) -> Finding:
        found = some_of([KIND_NAMES[k] for k in sorted(self.kinds) if k != self.asked], last="or")
        return self.worded(
            Code.KIND_DRIFTS if len(self.kinds) > 1 else Code.SCHEMA_KIND,
            ERROR,
            f"{have(len(self.addresses))} {found}, and the schema says {KIND_NAMES[self.asked]}",
            'A parser that follows the schema stops with "Data types don\'t match".',
            f"Write this feature as {KIND_NAMES[self.asked]}. {_IF_MEANT}edit its type.",
        )


class ChangedCount(FeatureFault):
    """More or fewer values, or steps, than the schema allows."""

    allowed: Bounds
    sizes: list[int]
    are_steps: bool

    def finding(self) -> Finding:
        found = amounts(self.sizes, "step" if self.are_steps else "value")
        return self.worded(
            Code.SCHEMA_COUNT,
            ERROR,
            f"{have(len(self.addresses))} {found}"
            f"{when(self.key.is_list and not self.are_steps, ' in a step')}, "
            f"and the schema allows {self.allowed}",
            "",
            f"Write as many as before. {_IF_MEANT}edit its shape or value_count.",
        )


class NumbersOutside(FeatureFault):
    """Numbers outside the schema's range. `first` is the first of them."""

    allowed: Bounds
    first: Any
    seen: Bounds
    is_categorical: bool

    def finding(self) -> Finding:
        return self.worded(
            Code.SCHEMA_NEW_VALUE if self.is_categorical else Code.SCHEMA_RANGE,
            ERROR,
            f"{have(len(self.addresses))} a value such as {_number(self.first)}, "
            f"and the schema allows {self.allowed}",
            sentences(
                when(self.seen.low is not None, f"All its finite values lie in {self.seen}."),
                "That is a new class, or ids that have shifted."
                if self.is_categorical
                else "A change of unit or scale does this, and so does a placeholder.",
            ),
            f"Look at how those records were written. {_IF_MEANT}widen its domain.",
        )


class ForbiddenValues(FeatureFault):
    """NaN or infinity, where the schema allows none."""

    is_nan: bool

    def finding(self) -> Finding:
        what, option = ("NaN", "disallow_nan") if self.is_nan else ("infinity", "disallow_inf")
        return self.worded(
            Code.NOT_FINITE,
            ERROR,
            f"{have(len(self.addresses))} {what}, which the schema does not allow",
            "Any loss that such a value reaches becomes NaN.",
            f"Replace those values when writing. {_IF_MEANT}drop {option}.",
        )


class NewTexts(FeatureFault):
    """Texts that are not among the `known` ones, or else not numbers within `allowed`."""

    texts: list[bytes]
    known: Collection[bytes] | None
    allowed: Bounds
    is_tolerated: bool
    """Whether they are as few as the schema's min_domain_mass lets pass."""

    def finding(self) -> Finding:
        known = sorted(text.decode(errors="replace") for text in self.known or ())
        near = nearest_name(self.texts[0][:200].decode(errors="replace"), known)
        detail = sentences(
            when(near, f"The schema has {quoted(near or '')}, which may be meant."),
            when(self.is_tolerated, "They are few enough for its min_domain_mass."),
            when(self.known is None, f"It asks for texts that spell a number: {self.allowed}."),
        )
        return self.worded(
            Code.SCHEMA_RANGE if self.known is None else Code.SCHEMA_NEW_VALUE,
            WARNING if self.is_tolerated else ERROR,
            f"{have(len(self.addresses))} {some_of(list(map(quoted, self.texts)), last='or')}, "
            "outside the schema's domain",
            detail,
            f"Look at how those records were written. {_IF_MEANT}widen its domain.",
        )
