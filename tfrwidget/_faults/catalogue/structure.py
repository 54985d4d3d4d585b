"""Faults of keys and kinds, on which every parse spec depends."""

from ..._base import limits
from ..._base.phrases import are, counted, have, quoted, sentences, some_of, when
from ..._protos.batch import BYTES, FLOAT, INT, KIND_NAMES
from ..._protos.parsed import Key, PayloadType
from ..finding import Bar, Finding, Tone
from .codes import Code
from .fault import ERROR, NOTE, WARNING, Fault, FeatureFault, name_of, usual_and_odd

_WRITERS = {
    BYTES: "bytes_list=tf.train.BytesList",
    FLOAT: "float_list=tf.train.FloatList",
    INT: "int64_list=tf.train.Int64List",
}
_CONTENTS: dict[str, str] = {
    PayloadType.BYTES: "bytes that do not parse",
    PayloadType.TEXT: "plain text",
}


class ForeignRecords(Fault):
    """Records among Examples that are something else. `found` is the type of the first."""

    expected: str
    found: str

    def finding(self) -> Finding:
        return self.worded(
            Code.FOREIGN_RECORD,
            ERROR,
            f"{are(len(self.addresses))} no {self.expected}, unlike the rest",
            f"The first holds {_CONTENTS.get(self.found, 'another protobuf message')}. "
            'TensorFlow stops with "Could not parse example input", or finds no features in it.',
            "Write only `example.SerializeToString()`, and keep other files apart.",
        )


class KindDrift(FeatureFault):
    """A feature that is stored in several kinds of list."""

    counts: dict[int, int]
    """How often each kind occurs, the usual one first."""
    are_empty: bool
    """Whether the lists of the odd kinds hold no values."""

    def finding(self) -> Finding:
        (usual, times), *odd = self.counts.items()
        is_numbers = BYTES not in self.counts
        if self.are_empty:
            cause = "An empty list has a kind too, and a writer that looks at values cannot see it."
        elif is_numbers:
            cause = "A writer that picks the kind from each value stores whole numbers as ints."
        else:
            cause = "A placeholder such as '' or 'NA' among numbers does this."
        kinds = some_of([KIND_NAMES[kind] for kind, _ in odd], last="or")
        return self.worded(
            Code.KIND_DRIFTS,
            ERROR,
            f"{have(sum(n for _, n in odd), self.unit)} {kinds}, "
            f"the other {times:,} {KIND_NAMES[usual]}",
            f'{cause} No spec reads both: TensorFlow stops with "Data types don\'t match".',
            "Write this feature with the same kind in every record.",
            bars=usual_and_odd(self.unit, *((n, n, KIND_NAMES[k]) for k, n in self.counts.items())),
            snippet=f"tf.train.Feature({_WRITERS[FLOAT if is_numbers else usual]}(value=values))",
        )


class MissingKey(FeatureFault):
    """A feature that `count` of `total` records lack."""

    count: int
    total: int
    is_kindless: bool = False
    """Whether they all have the key, with no kind."""
    split: str = ""
    """The held-out split that consists of just these records."""
    twin: Key | None = None
    """A key of nearly this name, which just as many records have."""

    def finding(self) -> Finding:
        twin = self.twin or self.key
        place = when(twin.is_list > self.key.is_list, " as a feature list")
        remedy = "allow_missing=True" if self.key.is_list else "a default_value, or VarLenFeature"
        having = self.total - self.count
        detail = sentences(
            when(self.is_kindless, "The key is there with no kind, as TFX writes a null."),
            when(self.split, f"They are all of {quoted(self.split)}, as for an unlabelled split."),
            when(self.twin, f"Just as many have {quoted(twin.name)}{place}, which may be meant."),
            'A spec that requires it stops with "is required but could not be found". One that '
            "does not passes its default on to the next step.",
        )
        return self.worded(
            Code.MISSING_KEY,
            NOTE if self.is_kindless or self.split else WARNING,
            f"missing from {self.count:,} of {counted(self.total, 'record')}",
            detail,
            f"Write it in every record, or leave those out. To parse them, give the spec {remedy}.",
            bars=usual_and_odd(
                "record", (having, having, "have it"), (self.count, self.count, "missing")
            ),
        )


class AlwaysEmpty(FeatureFault):
    """A feature with no values in any of the `count` records that have it."""

    count: int
    is_customary: bool
    """Whether writers often leave such a feature empty."""
    are_all_empty: bool

    def finding(self) -> Finding:
        worse, milder = (ERROR, WARNING) if self.are_all_empty else (WARNING, NOTE)
        return self.worded(
            Code.ALWAYS_EMPTY,
            milder if self.is_customary else worse,
            f"empty in all {self.count:,} records" if self.count > 1 else "empty in its one record",
            "The key was written with no values: the list was filled after the Feature was made, "
            "or came from an iterator that was used up. A FixedLenFeature fails on it.",
            "Look at the values just before the writer takes them.",
        )


class NoFeatures(Fault):
    """Examples that hold nothing at all."""

    count: int

    def finding(self) -> Finding:
        return self.worded(
            Code.ALWAYS_EMPTY,
            WARNING,
            f"{have(self.count)} no features: every Example is empty",
            "Each was serialized before it was filled. Any required feature fails.",
            "Pass the features when you make the Example.",
            snippet="tf.train.Example(features=tf.train.Features(feature=features))",
        )


class ManyKeys(Fault):
    """More distinct keys than are profiled."""

    def finding(self) -> Finding:
        return self.worded(
            Code.MANY_KEYS,
            NOTE,
            f"There are over {limits.DISTINCT_KEYS:,} distinct keys, and only those are checked",
            "Keys that hold data, such as a word or an id, do this. A spec must name each.",
            "Store the names as the values of one feature.",
        )


class UnequalLists(FeatureFault):
    """A list of another length than one that goes with it. The lengths are the first record's."""

    length: int
    other: Key
    wanted: int
    are_boxes: bool
    counts_steps: bool
    is_sure: bool

    def finding(self) -> Finding:
        noun = "step" if self.counts_steps else "value"
        mine, theirs = counted(self.length, noun), counted(self.wanted, noun)
        if self.are_boxes:
            theirs = counted(self.wanted, "box", "boxes")
        return self.worded(
            Code.UNEQUAL_LISTS,
            ERROR if self.is_sure else WARNING,
            f"differs in length from {name_of(self.other)} {self.in_records}",
            f"{self.the_first} has {mine} {'for' if self.are_boxes else 'against'} {theirs}. Both "
            "lists parse, but then items are paired wrongly, or an op that joins them fails.",
            "Append to all these lists in one place, after any step that skips an item.",
            bars=(
                Bar(name_of(self.other), self.wanted, theirs, Tone.USUAL),
                Bar(name_of(self.key), self.length, mine, Tone.ODD),
            ),
        )
