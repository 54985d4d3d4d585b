"""Faults of one entry of a parse spec against the records: its key, its kind or its count."""

from dataclasses import KW_ONLY
from typing import Any, NamedTuple

from ..._base.phrases import amounts, counted, sentences, shape_text, some_of, when
from ..._codegen.spec_entries import DESCRIPTION_TYPES, DTYPE_NAMES
from ..._protos.parsed import Key
from ..finding import Bar, Finding, Severity, Tone
from .codes import Code
from .fault import ERROR, NOTE, WARNING, FeatureFault, records_that
from .spec_records import asked_count

_KEYS_LISTED = 8
_ODD_BARS = 4
_CONTENTS = ("", "bytes", "floats", "integers")


class EntryFault(FeatureFault):
    """An entry that `count` of `total` records do not fit."""

    _: KW_ONLY
    count: int
    total: int
    correction: str = ""
    """An entry that reads every record, and any line that must follow it."""
    part_of: str = ""
    is_description: bool = False
    line: int | None = None

    def worded(
        self, code: Code, severity: Severity, title: str, detail: str, advice: str, **more: Any
    ) -> Finding:
        part = when(self.part_of, f"The spec reads it as part of {self.part_of!r}.")
        more = {"snippet": self.correction, "line": self.line, **more}
        return super().worded(code, severity, title, sentences(detail, part), advice, **more)

    @property
    def if_absent(self) -> str:
        if not self.count:
            return "TensorFlow says nothing, and gives the default or an empty tensor every time."
        if self.is_description:
            return 'The tfrecord package stops with a KeyError: "doesn\'t exist".'
        return 'TensorFlow stops with "is required but could not be found".'


class UnknownKey(EntryFault):
    """A key that no record has. With a `count` of 0, the entry is optional."""

    stored: list[str]
    nearest: str | None

    def finding(self) -> Finding:
        is_typo = self.nearest is not None
        stored = some_of([repr(name) for name in self.stored], _KEYS_LISTED) or "no features"
        default = when(self.count and not self.is_description, ", or give it a default")
        return self.worded(
            Code.SPEC_MISSING if self.count else Code.SPEC_UNUSED,
            ERROR if self.count else WARNING if is_typo else NOTE,
            "no record has this key" + when(is_typo, f". Did you mean {self.nearest!r}?"),
            f"{self.if_absent} The records have {stored}.",
            "Use the key as it is stored:" if is_typo else f"Take it out of the spec{default}.",
        )


class MisplacedKey(EntryFault):
    """A feature list that is read as a plain feature, or the reverse."""

    are_sequences: bool

    def finding(self) -> Finding:
        hint = ""
        if not self.key.is_list:
            title = "it is a feature list of a SequenceExample, and is read as a plain feature"
            places = (
                "tf.io.parse_single_sequence_example, in sequence_features",
                "the tfrecord package in sequence_description",
            )
        elif self.are_sequences:
            title = "it is a context feature, and is read as a feature list"
            places = "context_features", "description"
        else:
            title = "it is a feature of an Example, and is read as a SequenceExample's feature list"
            places = "tf.io.parse_single_example", "description"
            hint = "In an Example, FixedLenSequenceFeature needs allow_missing=True."
        return self.worded(
            Code.SPEC_PLACE,
            ERROR if self.count else WARNING,
            title,
            sentences(self.if_absent, when(not self.is_description, hint)),
            f"Give it to {places[self.is_description]}:",
        )


class RequiredKey(EntryFault):
    """A key that some records lack, and that the entry requires."""

    twin: Key | None
    """A key of nearly this name, which just as many records have."""

    def finding(self) -> Finding:
        remedy = "allow_missing=True" if self.key.is_list else "default"
        having, twin = self.total - self.count, self.twin or self.key
        return self.worded(
            Code.SPEC_MISSING,
            ERROR,
            f"{records_that(self.count, self.total, 'lack')} this key"
            + when(not self.is_description, f", and the spec has no {remedy}"),
            sentences(
                self.if_absent,
                when(self.twin, f"As many have {twin.name!r}, which the spec does not read."),
            ),
            f"Write the key in every record{when(self.correction, ', or let it be absent')}:",
            bars=(
                Bar(counted(having, "record"), having, "with the key", Tone.USUAL),
                Bar(counted(self.count, "record"), self.count, "without it", Tone.ODD),
            ),
        )


class KindlessFeature(EntryFault):
    """A Feature with no kind, where the entry needs values."""

    in_sequence: bool

    def finding(self) -> Finding:
        if self.is_description:
            outcome = "The tfrecord package stops with an IndexError."
        elif self.in_sequence:
            outcome = "The SequenceExample parser takes it for an empty list, even with a default."
        else:
            outcome = "TensorFlow takes it for a missing key, and the spec has no default."
        subject = records_that(self.count, self.total, "have")
        if self.key.is_list:
            subject = f"a step of {counted(self.count, 'record')} has"
        other_way = when(self.correction, ", or read it with this line")
        return self.worded(
            Code.SPEC_MISSING,
            ERROR,
            f"{subject} a Feature with no kind and no values",
            f"That is what tf.train.Feature() gives. {outcome}",
            f"Give every Feature its values when writing{other_way}:",
        )


class WrongKind(EntryFault):
    """Lists of other kinds than the entry's dtype."""

    asked: int
    kinds: dict[int, int]
    """How often each stored kind occurs."""
    array: str
    """The dtype and shape of the array that is stored as one bytes value, if one is."""

    def finding(self) -> Finding:
        found = " or ".join(self._kind(kind) for kind in sorted(self.kinds) if kind != self.asked)
        detail = 'TensorFlow converts nothing: it stops with "Data types don\'t match".'
        if self.is_description:
            detail = 'The tfrecord package converts nothing: it stops with "Incompatible type".'
        subject = records_that(self.count, self.total, "hold")
        title = f"{subject} {found}, and the spec asks for {self._type(self.asked)}"
        if len(self.kinds) == 1:
            detail = sentences(detail, _array_note(self.array))
            advice = "Parse it as it is stored, and then convert it:"
            return self.worded(Code.SPEC_KIND, ERROR, title, detail, advice)
        unit = "step" if self.key.is_list else "record"
        bars = (
            Bar(counted(n, unit), n, self._kind(k), Tone.USUAL if k == self.asked else Tone.ODD)
            for k, n in self.kinds.items()
        )
        advice = "Write this feature with the same kind in every record"
        advice += when(self.correction, ", or take any kind") + ":"
        return self.worded(Code.KIND_DRIFTS, ERROR, title, detail, advice, bars=tuple(bars))

    def _type(self, kind: int) -> str:
        return repr(DESCRIPTION_TYPES[kind]) if self.is_description else f"tf.{DTYPE_NAMES[kind]}"

    def _kind(self, kind: int) -> str:
        return f"{_CONTENTS[kind]} ({self._type(kind)})"


class SplitSteps(NamedTuple):
    """A feature list in which each intended step was written as `times` steps."""

    times: int
    counted_by: str
    """The context feature that holds the intended number of steps, if one does."""


class WrongCount(EntryFault):
    """Features with another number of values than the entry's shape holds."""

    shape: tuple[int, ...]
    size: int
    is_multiple: bool
    wrong: dict[int, int]
    fitting: dict[int, int]
    """As `wrong` does, how often each count occurs, the commonest first."""
    array: str = ""
    split_steps: SplitSteps | None = None

    def finding(self) -> Finding:
        is_empty = self.wrong.keys() == {0}
        held = "an empty list" if is_empty else amounts(self.wrong, "value")
        step = when(self.key.is_list, " in a step" if self.fitting else " a step")
        return self.worded(
            Code.SPEC_EMPTY if is_empty else Code.SPEC_COUNT,
            ERROR,
            f"{records_that(self.count, self.total, 'hold')} {held}{step}, "
            f"and the spec asks for {asked_count(self.size, self.is_multiple)}",
            *self._cause(),
            bars=self._bars(),
        )

    @property
    def _unit(self) -> str:
        return "step" if self.key.is_list else "record"

    def _cause(self) -> tuple[str, str]:
        if self.wrong.keys() == {0}:
            return (
                "An empty list is not a missing key: a default does not stand in for it.",
                "When writing, leave the key out or give it values. Or allow any length:",
            )
        if sum(self.fitting.values()) >= sum(self.wrong.values()):
            return (
                f"The other {self._unit}s fit. A fixed shape is never padded or cut.",
                "Mend those records where they are written, or allow any length:",
            )
        if self.fitting or len(self.wrong) > 1:
            return (
                "The length varies, and a fixed shape is never padded or cut.",
                "Allow any length, then use tf.sparse.to_dense and padded_batch:",
            )
        if self.split_steps:
            times, counted_by = self.split_steps
            return (
                "The shape of a FixedLenSequenceFeature is that of one step. Every step count is a "
                f"multiple of {times:,}{when(counted_by, f': it is {times:,} × {counted_by}')}, so "
                f"what was meant as one step was written as {times:,} steps.",
                f"Write one Feature of {self.size:,} values a step. Or regroup what is read:",
            )
        if self.array:
            return _array_note(self.array), "Parse the one value, and then decode it:"
        return self._shape_hint(), "Ask for the shape that is stored:"

    def _shape_hint(self) -> str:
        [count], size = self.wrong, self.size
        if self.key.is_list:
            return "The shape of a FixedLenSequenceFeature is that of one step."
        if size == 1:
            return "A shape of [] or [1] means one value, not any number of them."
        if count > 1 and size and not max(size, count) % min(size, count):
            times = max(size, count) // min(size, count)
            share, way = (f"{times} times", "many") if size > count else (f"1/{times} of", "few")
            return f"The spec asks for {share} what is stored: an axis too {way}, perhaps."
        return "The shape must hold exactly the values that are stored."

    def _bars(self) -> tuple[Bar, ...]:
        """What is asked, the usual count, the commonest wrong ones, and one bar for the rest."""
        asked = f"shape {shape_text(self.shape)} = {counted(self.size, 'value')}"
        bars = [
            Bar("you ask for", self.size, asked + when(self.key.is_list, " a step"), Tone.ASKED)
        ]
        odd = sorted(self.wrong.items(), key=lambda item: (-item[1], item[0]))
        rest = odd[_ODD_BARS - 1 :] if len(odd) > _ODD_BARS else []
        for items, tone in (
            (list(self.fitting.items())[:1], Tone.USUAL),
            (odd[: len(odd) - len(rest)], Tone.ODD),
        ):
            bars += [Bar(counted(n, self._unit), c, counted(c, "value"), tone) for c, n in items]
        if rest:
            most, label = max(rest)[0], counted(sum(n for _, n in rest), f"other {self._unit}")
            bars.append(Bar(label, most, f"up to {counted(most, 'value')}", Tone.ODD))
        return tuple(bars)


def _array_note(array: str) -> str:
    return when(array, f"A whole array, {array}, is stored as one bytes value.")
