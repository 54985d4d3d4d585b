"""Faults of records as a whole against a parse spec, and the short reasons shown in cells."""

from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from ..._base.phrases import counted, sentences, when
from ..._codegen.spec_entries import DTYPE_NAMES
from ..._protos.batch import KINDLESS
from ..._protos.parsed import PayloadType
from ..finding import Finding
from .codes import Code
from .fault import ERROR, WARNING, Fault

_NUMBERS_SHOWN = 6
_FOREIGN: dict[str, tuple[str, str]] = {
    PayloadType.RANKING: (
        f"each is a ranking list ({PayloadType.RANKING})",
        "Parse them with tensorflow_ranking.data.parse_from_example_list.",
    ),
    PayloadType.EVENT: ("they are TensorBoard events", "Use tf.compat.v1.train.summary_iterator."),
    PayloadType.TENSOR: ("each is a serialized tensor", "Read each with tf.io.parse_tensor."),
    PayloadType.TEXT: ("each is plain text", "Use each as it is: it is a string already."),
    PayloadType.BYTES: (
        "each is plain bytes",
        "Give each to its decoder, such as tf.io.decode_raw.",
    ),
    PayloadType.PROTOBUF: (
        "each is another protobuf message",
        "Decode each with tf.io.decode_proto.",
    ),
}


class NoRecords(Fault):
    """A dataset with nothing in it to check."""

    def finding(self) -> Finding:
        return self.worded(
            Code.NO_RECORDS,
            WARNING,
            "There are no records to check",
            "If the files are empty, their writer was probably never closed.",
            "See what diagnose() says of them.",
        )


class NotExamples(Fault):
    """A dataset of something that no spec parses."""

    payload_type: str

    def finding(self) -> Finding:
        other = f"each is a message of type {self.payload_type}", _FOREIGN[PayloadType.PROTOBUF][1]
        what, advice = _FOREIGN.get(self.payload_type, other)
        return self.worded(
            Code.NOT_EXAMPLES,
            ERROR,
            f"The records are not Examples: {what}",
            "A spec parses only Example and SequenceExample. Given anything else, TensorFlow stops "
            'with "Could not parse example input", or finds no features.',
            advice,
        )


class Readers(Enum):
    """Which of protobuf and TensorFlow's own parser can read a record, if they do not agree."""

    NEITHER = auto()
    PROTOBUF = auto()
    BOTH_DIFFERENTLY = auto()
    TENSORFLOW = auto()


_REWRITE = "Write the records again with a protobuf library; tfrwidget.write(out, ds) uses one."
_DISPUTES = {
    Readers.PROTOBUF: (
        "can be read by protobuf, but not by TensorFlow",
        "TensorFlow has its own parser, which knows only the layout that protobuf libraries write.",
        _REWRITE,
    ),
    Readers.BOTH_DIFFERENTLY: (
        "would give TensorFlow other values than those shown here",
        "Where a Feature is written in pieces, protobuf joins them and TensorFlow's own parser "
        "keeps one.",
        _REWRITE,
    ),
    Readers.TENSORFLOW: (
        "can be read by TensorFlow, but not by protobuf",
        "The payload is cut, or has invalid bytes where TensorFlow's own parser does not look. "
        "Other tools will fail on it.",
        "Look at the code that wrote or copied those records.",
    ),
}


class DisputedRecords(Fault):
    """Records that were not encoded as protobuf libraries encode an Example."""

    readers: Readers
    reasons: list[str]

    def finding(self) -> Finding:
        title, detail, advice = _DISPUTES[self.readers]
        return self.worded(
            Code.ENCODING_DIFFERS,
            WARNING if self.readers is Readers.TENSORFLOW else ERROR,
            f"{counted(len(self.addresses), 'record')} {title}",
            sentences(detail, when(self.reasons, f"Here {'; '.join(self.reasons[:3])}.")),
            advice,
        )


class PartitionError(NamedTuple):
    """How `items` values fail to fit the partition `name`. With None, their steps differ."""

    items: int | None = None
    name: str = ""
    length: int | None = None
    """A uniform row's length, or the size of a sparse axis."""
    indices: int | None = None
    outside: int | None = None
    numbers: tuple[int, ...] | None = None
    is_outer: bool = False
    """Whether the items are rows of an inner partition."""

    def __str__(self) -> str:
        if self.items is None:
            return "its partitions have another number of steps"
        have = counted(self.items, "row" if self.is_outer else "value")
        if self.indices is not None:
            return f"{have} for {self.indices:,} in {self.name!r}"
        if self.outside is not None:
            return f"index {self.outside} in {self.name!r}, for a size of {self.length:,}"
        if self.numbers is None:
            return f"{have}, not a multiple of {self.length:,}"
        shown = ", ".join(map(str, self.numbers[:_NUMBERS_SHOWN]))
        return f"{have}, but {self.name!r} is [{shown}{when(self.numbers[_NUMBERS_SHOWN:], ', …')}]"


class BrokenPartitions(Fault):
    """A sparse or ragged feature whose stored parts disagree."""

    name: str
    values_name: str
    is_sparse: bool
    is_fatal: bool
    first: PartitionError
    line: int | None

    def finding(self) -> Finding:
        outcome = "TensorFlow lets that pass, and values may be lost."
        return self.worded(
            Code.SPEC_PARTITION,
            ERROR if self.is_fatal else WARNING,
            f"{self.name}: {self.in_records}, the values do not fit their "
            + ("indices" if self.is_sparse else "rows"),
            f"For example: {self.first}. {'TensorFlow stops there.' if self.is_fatal else outcome}",
            "Write one index a value, each below the size."
            if self.is_sparse
            else "Write partitions that cover exactly the values, or correct the spec.",
            feature=self.values_name,
            line=self.line,
        )


def in_other_branch(finding: Finding, *, is_absent: bool) -> Finding:
    """An error as a warning, since the code has another spec or branch that the records fit."""
    note = "Another spec or branch in the code does without it, so this one may be for other files."
    return replace(
        finding,
        severity=WARNING,
        detail=sentences(note, finding.detail),
        advice="Use the other one for these files." if is_absent else finding.advice,
    )


def as_diagnosed(mismatch: Finding, diagnosed: Finding) -> Finding:
    """A mismatch whose records are at fault whatever the spec, with diagnose's code and cause."""
    if diagnosed.code is Code.KIND_DRIFTS and not mismatch.snippet:  # Only the writer can help.
        mismatch = replace(mismatch, advice=diagnosed.advice, snippet=diagnosed.snippet)
    return replace(mismatch, code=diagnosed.code, detail=diagnosed.detail, fault=diagnosed.fault)


def asked_count(size: int, is_multiple: bool) -> str:
    return f"{when(is_multiple, 'a multiple of ')}{size:,}"


def cell_kind(step: int | None, kind: int, asked: int) -> str:
    reason = "no kind" if kind == KINDLESS else f"{DTYPE_NAMES[kind]}, not {DTYPE_NAMES[asked]}"
    return when(step is not None, f"step {step}: ") + reason


def cell_count(step: int | None, count: int, size: int, is_multiple: bool) -> str:
    reason = f"{counted(count, 'value')}, not {asked_count(size, is_multiple)}"
    return when(step is not None, f"step {step}: ") + reason
