"""Faults of a parse spec itself, whatever the records hold, and the parts that go unchecked."""

from enum import Enum
from itertools import groupby
from typing import NamedTuple

from ..._base.phrases import counted, printable, shortened, some_of
from ..finding import Coverage, Finding
from .codes import Code
from .fault import ERROR, WARNING, Fault


class Refusal(Enum):
    """Why a parser refuses an entry: the objection and the fix, as format strings."""

    NOT_A_FEATURE = "the entry is not a feature", "Use a class such as tf.io.FixedLenFeature."
    BAD_KEY = "a key is missing, or is not a string", "Name the feature."
    EXTRA_ARGUMENT = "{0} has no argument {1}", "Give {2}."
    BAD_DTYPE = "the dtype is missing or invalid", "Give tf.int64, tf.float32 or tf.string."
    UNPARSED_DTYPE = (
        "tf.{0} cannot be parsed",
        "Records hold only tf.int64, tf.float32 and tf.string. Parse as tf.{1}, "
        "then tf.cast(value, tf.{0}).",
    )
    BAD_SHAPE = (
        "each size of the shape must be a whole number, not None, -1, 0 or a float",
        "For a length that varies, use VarLenFeature, or FixedLenSequenceFeature with the "
        "other axes and allow_missing=True. Divide sizes with //.",
    )
    DEFAULT_SIZE = (
        "the default_value has {0}, and must have {1:,}",
        "A default is reshaped, never repeated: write it out, as in default_value=[{2}] * {1}.",
    )
    DEFAULT_TYPE = "the default_value is not of type tf.{0}", "Give a default such as {1}."
    FIXED_AS_LIST = (
        "a FixedLenFeature cannot read a feature list",
        "Use FixedLenSequenceFeature, with the shape of one step.",
    )
    SEQUENCE_AS_CONTEXT = (
        "a FixedLenSequenceFeature cannot read a context feature",
        "Move it to sequence_features, or use VarLenFeature.",
    )
    NEEDS_ALLOW_MISSING = (
        "in an Example, a FixedLenSequenceFeature needs allow_missing=True",
        "Pass allow_missing=True.",
    )
    LIST_DEFAULT = "a feature list cannot have a default_value", "Pass allow_missing=True instead."
    BAD_PARTITION = "a partition is not one of RaggedFeature's", "Use RowLengths(key)."
    SPARSE_IN_SEQUENCE = (
        "a SparseFeature cannot read a SequenceExample",
        "Read its indices and its values with a VarLenFeature each.",
    )
    SPARSE_SIZES = "index_key and size differ in length", "Give one size a key."
    BAD_TYPE_NAME = "{0} is not a type of the tfrecord package", "Give 'byte', 'float' or 'int'."


class Part(Enum):
    """A part of an entry."""

    ENTRY = "entry"
    KEY = "key"
    DTYPE = "dtype"
    SIZE = "size"
    PARTITION = "partition"
    DEFAULT = "default"
    OPTION = "options"


class _EntryFault(Fault):
    name: str | None
    line: int | None

    def about_entry(self, title: str) -> str:
        return title if self.name is None else f"{self.name}: {title}"


class InvalidEntry(_EntryFault):
    """An entry that the parser refuses before it reads a record."""

    refusal: Refusal
    values: tuple[object, ...]

    def finding(self) -> Finding:
        objection, advice = (text.format(*self.values) for text in self.refusal.value)
        parser = "The package" if self.refusal is Refusal.BAD_TYPE_NAME else "TensorFlow"
        return self.worded(
            Code.SPEC_INVALID,
            ERROR,
            self.about_entry(objection),
            f"{parser} refuses this spec, whatever the records hold.",
            advice,
            feature=self.name,
            line=self.line,
        )


class UnresolvedEntry(_EntryFault):
    """A part of an entry that depends on something outside the pasted text."""

    part: Part
    source: str

    def finding(self) -> Finding:
        source, part = shortened(self.source, 80), self.part.value
        return self.worded(
            Code.SPEC_UNRESOLVED,
            WARNING,
            self.about_entry(f"the {part} depends on {source}, which the code does not define"),
            f"That {part} is not checked. Pasted code is read, never run.",
            f"Paste the line that sets {source} as well, or write its value in.",
            feature=self.name,
            line=self.line,
        )


class Gap(Enum):
    """Why something is not checked. The value follows the list of such things."""

    UNRESOLVED = "{}, which the code does not define"
    OTHER_CODE = "{}, where the code does more than build a spec"
    UNREACHED = "{}, where a feature goes into no spec that could be followed"
    COMBINATIONS = "some combinations of the code's conditions"
    UNPROFILED = "{}, past the most keys that a profile holds"
    NO_EXAMPLES = "any key, since there are no Examples"
    DAMAGE = "damaged records, which diagnose lists"
    OTHER_PARSER = "how the second of TensorFlow's parsers reads oddly encoded records"
    UNSUPPORTED = "{}"


class Unchecked(NamedTuple):
    """Something that a check passed over: a line, or a part of a named entry."""

    gap: Gap
    line: int | None = None
    name: str | None = None
    part: str = ""


def coverage_of(keys: int, records: int, unchecked: list[Unchecked]) -> Coverage:
    checked = (
        (f"{counted(keys, 'key')} in {counted(records, 'record')}",) if keys and records else ()
    )
    gaps = {gap: [each for each in unchecked if each.gap is gap] for gap in Gap}
    phrases = (gap.value.format(_listed(items)) for gap, items in gaps.items() if items)
    return Coverage(checked, tuple(map(printable, phrases)))


def _listed(items: list[Unchecked]) -> str:
    parts = dict.fromkeys(
        f"the {each.part} of {shortened(each.name, 60)!r}" if each.name else each.part
        for each in items
        if each.part
    )
    lines = sorted({each.line for each in items if each.line and not each.part})
    if not lines:
        return some_of(list(parts), most=20)
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lines), lambda p: p[1] - p[0])]
    spans = [f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return some_of([*parts, f"{'lines' if lines[1:] else 'line'} {some_of(spans, 20)}"], most=20)
