"""Faults of the dataset as a whole: its order, its repeats, and features that carry nothing."""

from ..._base.phrases import byte_size, counted, printable, quoted, sentences, when
from ..._protos.parsed import Key
from ..._stats.fingerprints import Hashes
from ..finding import Bar, Finding, Tone
from .codes import Code
from .fault import ERROR, NOTE, WARNING, Fault, FeatureFault, name_of


class LabelOrder(FeatureFault):
    """A label that changes from one record to the next far less often than `expected`."""

    changes: int
    expected: int
    largest_class: int
    total: int | None
    """None while the scan is under way."""
    is_training: bool

    def finding(self) -> Finding:
        how = f"The label changes {counted(self.changes, 'time')} from one record to the next"
        return self.worded(
            Code.LABEL_ORDER,
            WARNING if self.is_training else NOTE,
            "records are in label order",
            f"{how if self.changes else 'Each file holds one class'}; shuffled, it would change "
            f"about {self.expected:,} times. A shuffle buffer below {self.largest_class:,} records "
            "yields batches of one class.",
            "Shuffle before writing. Until then, the buffer must hold the whole dataset:",
            bars=(
                Bar("if shuffled", self.expected, f"about {self.expected:,} changes", Tone.USUAL),
                Bar("as stored", self.changes, counted(self.changes, "change"), Tone.ODD),
            ),
            snippet=f"dataset = dataset.shuffle({self.total:_})" if self.total else "",
        )


class Repeats(Fault):
    """`count` identical pictures of one feature, or without a feature identical records."""

    picture: Key | None
    count: int
    scale: int
    """One in this many was compared."""
    are_reencoded: bool
    """Whether the pictures' bytes differ, since they were encoded again or resized."""

    @property
    def noun(self) -> str:
        return "picture" if self.picture else "record"

    @property
    def prefix(self) -> str:
        return f"{name_of(self.picture)}: " if self.picture else ""

    @property
    def how(self) -> str:
        return when(self.are_reencoded, ", encoded again or resized")

    @property
    def sampling(self) -> str:
        return when(self.scale > 1, f"Only one in {self.scale} was compared, and is listed here.")


class SplitOverlap(Repeats):
    """The same in two splits. It makes up `shared` of the records of the one `most_hit`."""

    splits: dict[str, Hashes]
    """The two, each with its records that repeat. Copies of one thing share a hash."""
    most_hit: str
    shared: int
    sizes: dict[str, int]
    """The number of records in each. Empty while the scan is under way."""
    are_examples: bool

    def finding(self) -> Finding:
        size, name = self.sizes.get(self.most_hit, 0), printable(self.most_hit)
        is_mostly = 2 * self.shared * self.scale > size > 2
        noun = self.noun if self.are_reencoded else f"identical {self.noun}"
        bars = (
            Bar(name, size, counted(size, "record"), Tone.USUAL),
            Bar("in both", self.shared, counted(self.shared, "record"), Tone.ODD),
        )
        return self.worded(
            Code.SPLIT_OVERLAP,
            ERROR if is_mostly and self.are_examples else WARNING,
            f"{self.prefix}{counted(self.count, noun)} "
            f"in both {' and '.join(self.splits)}{self.how}",
            sentences(
                when(size, f"That is {self.shared:,} of the {counted(size, 'record')} of {name}."),
                "A score on data that the model was trained on says too much.",
                self.sampling,
            ),
            f"Remove duplicates first, then split by a hash of the {self.noun} or of its source.",
            feature=self.picture and self.picture.name,
            bars=bars if size else (),
        )


class Duplicates(Repeats):
    """The same more than once within a split. `count` leaves out the first of each."""

    are_small: bool
    may_be_chance: bool
    """Whether they are small, and no feature tells records apart."""
    copies: list[Hashes]
    """For each split, the records. Copies of one thing share a hash."""

    def finding(self) -> Finding:
        if self.are_reencoded:
            cause = "The bytes differ and the pixels agree, so check that their labels do too."
        elif self.picture:
            cause = "Their other features differ, so check that their labels agree."
        elif self.are_small:
            cause = "Records this small can be alike by chance."
        elif self.may_be_chance:
            cause = "No feature tells records apart, so chance may do this, or a writer's rerun."
        else:
            cause = "A writer that ran twice, a shard that was copied, or oversampling does this."
        verb = "repeats an earlier one" if self.count == 1 else "repeat earlier ones"
        effect = "Each is listed with its twins, and weighs more in training."
        return self.worded(
            Code.DUPLICATE_PICTURES if self.picture else Code.DUPLICATE_RECORDS,
            NOTE if self.picture or self.are_small else WARNING,
            f"{self.prefix}{counted(self.count, self.noun)} {verb}{self.how}",
            sentences(effect, cause, self.sampling),
            "Unless that is meant, keep one of each.",
            feature=self.picture and self.picture.name,
        )


class Constant(FeatureFault):
    """A feature that is the same in all `count` records."""

    count: int
    value: float | bytes | None
    """If it is one number or text."""
    is_array: bool
    is_label: bool

    def finding(self) -> Finding:
        value = quoted(self.value) if isinstance(self.value, bytes) else str(self.value)
        return self.worded(
            Code.CONSTANT,
            WARNING if self.is_array or self.is_label else NOTE,
            f"the same in all {self.count:,} records",
            sentences(
                when(self.value is not None, f"It is {value}."),
                "A model learns nothing from it. A variable that the writer's loop never updates "
                f"does this{when(self.is_label, ', as does a file for each class')}.",
            ),
            "Check that the writer takes it from the current item, or drop the feature.",
        )


class BlankPictures(FeatureFault):
    """A feature whose `count` pictures are each of one colour."""

    count: int

    def finding(self) -> Finding:
        return self.worded(
            Code.BLANK_PICTURE,
            WARNING,
            f"always blank, in {counted(self.count, 'picture')}",
            "Each is of one colour throughout. A placeholder for a missing camera looks so, and so "
            "do floats from 0 to 1 that were cast to uint8.",
            "Scale by 255 before the cast, or leave the feature out of the spec.",
        )


class Bloat(FeatureFault):
    """Raw pixels that take much room. `stored`, `png` and `jpeg` are the bytes of one picture."""

    nbytes: int
    share: float
    stored: int
    png: int
    jpeg: int

    def finding(self) -> Finding:
        stored, png, jpeg = map(byte_size, (self.stored, self.png, self.jpeg))
        return self.worded(
            Code.BLOAT,
            NOTE,
            f"raw pixels take {byte_size(self.nbytes)}, {self.share:.0%} of the records",
            f"One picture takes {stored} here, {png} as a lossless PNG, and {jpeg} as a JPEG.",
            "Store the encoded file's bytes, and decode them in the pipeline:",
            bars=(
                Bar("as stored", self.stored, stored, Tone.ODD),
                Bar("PNG", self.png, png, Tone.USUAL),
                Bar("JPEG", self.jpeg, jpeg, Tone.USUAL),
            ),
            snippet="tf.io.encode_png(image).numpy()",
        )
