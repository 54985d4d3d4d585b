"""Faults of boxes, class names and class ids."""

from enum import Enum, auto

from ..._base.phrases import are, counted, printable, quoted, sentences, some_of, when
from ..._schema.conventions.objects import CORNERS, BoxColumns
from ..finding import Finding
from .codes import Code
from .fault import ERROR, WARNING, Fault, FeatureFault

_SPACES = {10: "a newline", 13: "a carriage return", 9: "a tab", 32: "a space"}


class BoxFlaw(Enum):
    IN_PIXELS = auto()
    OUTSIDE = auto()
    INVERTED = auto()
    NO_AREA = auto()
    TOO_SMALL = auto()
    REPEATED = auto()

    @property
    def code(self) -> Code:
        return _BOX_WORDS[self][0]


_BOX_WORDS = {
    BoxFlaw.IN_PIXELS: (
        Code.BOX_IN_PIXELS,
        "in pixels",
        "Detection readers take these as fractions, so above 1 is outside the picture.",
        "Divide x by the picture's width, and y by its height.",
    ),
    BoxFlaw.OUTSIDE: (
        Code.BOX_OUTSIDE,
        "partly outside the picture",
        "Annotation tools allow that. Dividing x by the height, or by the size before a resize or "
        "rotation, gives it too.",
        "Check the sizes that you divide by, then clip the corners to the picture.",
    ),
    BoxFlaw.INVERTED: (
        Code.BOX_INVERTED,
        "inverted",
        "Its area is negative, which can make the loss NaN. A box drawn from the far corner does "
        "this, as does a width stored in place of xmax.",
        "Write the smaller of each pair as the minimum.",
    ),
    BoxFlaw.NO_AREA: (
        Code.BOX_NO_AREA,
        "of no area",
        "A click without a drag does this, as does integer division. The logarithm of its size is "
        "infinite.",
        "Drop such boxes, with their classes.",
    ),
    BoxFlaw.TOO_SMALL: (
        Code.BOX_TOO_SMALL,
        "under a pixel wide or high",
        "It holds nothing to detect. A stray click does this, as does dividing by the picture's "
        "size twice.",
        "Drop such boxes, with their classes.",
    ),
    BoxFlaw.REPEATED: (
        Code.BOX_REPEATED,
        "the same as an earlier one",
        "The object counts twice in the loss, and once as missed in a score. Merging two sets of "
        "annotations does this.",
        "Keep one of each, with its class.",
    ),
}


class BadBoxes(FeatureFault):
    """`count` of `total` boxes with one flaw. `key` holds the first one's corner at fault."""

    columns: BoxColumns
    flaw: BoxFlaw
    count: int
    total: int
    example: list[float]
    """The corners of the first."""
    places: list[list[int]]
    """For each of the first records, the positions of its boxes at fault."""
    is_order_guessed: bool

    @property
    def is_usual(self) -> bool:
        """Whether many boxes have a flaw that points, centres or another unit would explain."""
        if self.flaw is BoxFlaw.INVERTED:
            return 2 * self.count > self.total > 4
        is_of_place = self.flaw not in (BoxFlaw.IN_PIXELS, BoxFlaw.REPEATED)
        return is_of_place and self.count > max(4, self.total / 4)

    @property
    def may_be_convention(self) -> bool:
        """Whether the numbers may be right, and mean something else than they are taken for."""
        is_of_order = self.flaw in (BoxFlaw.INVERTED, BoxFlaw.IN_PIXELS)
        return self.is_usual or (is_of_order and self.is_order_guessed)

    def finding(self) -> Finding:
        code, what, detail, advice = _BOX_WORDS[self.flaw]
        is_error = self.flaw is BoxFlaw.INVERTED
        if self.flaw is BoxFlaw.IN_PIXELS and not self.columns.in_pixels:
            is_error, what = True, f"{what}, unlike the rest"
        elif self.flaw is BoxFlaw.INVERTED:
            what += " (xmin > xmax)" if self.example[0] > self.example[2] else " (ymin > ymax)"
        if self.is_usual:
            share = "Most" if 2 * self.count > self.total else "Many"
            doubt = f"{share} are, so the numbers may follow another convention."
            is_error, detail = False, sentences(when(not is_error, detail), doubt)
        box = ", ".join(f"{name} {n:.6g}" for name, n in zip(CORNERS, self.example, strict=True))
        return self.worded(
            code,
            ERROR if is_error and not self.is_order_guessed else WARNING,
            f"{are(self.count, 'box', 'boxes')} {what}, {self.in_records}",
            f"{self._which()} {'It' if self.count == 1 else 'The first'} has {box}. {detail}",
            advice,
        )

    def _which(self) -> str:
        each = [
            f"{'box' if len(places) == 1 else 'boxes'} {some_of(list(map(str, places)), 5)}"
            for places in self.places
        ]
        if len(self.addresses) == 1:
            return f"Counting from 0, that is {each[0]}."
        more = when(len(each) < len(self.addresses), "; and so on")
        return f"Record by record, and counting from 0: {'; '.join(each)}{more}."


class IncompleteBoxes(FeatureFault):
    """A list of corners whose length is no multiple of four."""

    def finding(self) -> Finding:
        return self.worded(
            Code.UNEQUAL_LISTS,
            ERROR,
            f"not four values a box {self.in_records}",
            "A reshape to [-1, 4] fails.",
            "Write all four corners of each box.",
        )


class StrayWhitespace(FeatureFault):
    """Names that begin or end with whitespace or a byte order mark, as `example` does."""

    example: bytes
    trimmed: bytes
    is_trimmed_elsewhere: bool

    def finding(self) -> Finding:
        is_trailing = self.example[-1] in _SPACES
        what = _SPACES.get(self.example[-1 if is_trailing else 0], "a byte order mark")
        return self.worded(
            Code.STRAY_WHITESPACE,
            WARNING,
            f"stray whitespace {self.in_records}",
            f"{quoted(self.example)} {'ends' if is_trailing else 'begins'} with {what}, so it is "
            f"not {quoted(self.trimmed)}"
            f"{when(self.is_trimmed_elsewhere, ', which other records have')}, and a look-up "
            "misses it. Lines read from a text file keep their ends.",
            'Strip each name, and open its text file with encoding="utf-8-sig".',
            snippet="name.strip()",
        )


class StrayWhitespaceInKey(Fault):
    """A key that begins or ends with whitespace or a byte order mark."""

    name: str
    trimmed: str

    def finding(self) -> Finding:
        return self.worded(
            Code.STRAY_WHITESPACE,
            WARNING,
            f"The key {quoted(self.name)} has stray whitespace",
            f"A spec that asks for {quoted(self.trimmed)} misses it. A CSV header does this.",
            "Strip the keys before writing, or spell this one exactly in the spec.",
            feature=self.name,
        )


class NameSpellings(FeatureFault):
    """Class names that differ only in case."""

    usual: dict[bytes, bytes]
    """The commonest spelling of each odd one."""
    counts: dict[bytes, int]

    def finding(self) -> Finding:
        odd, usual = next(iter(self.usual.items()))
        return self.worded(
            Code.NAME_SPELLING,
            WARNING,
            f"{quoted(odd)} and {quoted(usual)} differ only in case",
            sentences(
                f"They occur {self.counts[odd]:,} and {self.counts[usual]:,} times, and count as "
                "two classes.",
                when(len(self.usual) > 1, f"{len(self.usual):,} names have such a twin."),
            ),
            "Spell each class in one way.",
        )


class StrayClassIds(FeatureFault):
    """Boxes with another id than the rest of their class, as some of the class `name` have."""

    name: bytes
    counts: dict[int, int]
    """How often each of its ids occurs, the usual one first."""

    def finding(self) -> Finding:
        (usual, most), *_, (odd, few) = self.counts.items()
        return self.worded(
            Code.CLASS_IDS,
            WARNING,
            f"a class has another id {self.in_records}",
            f"{quoted(self.name)} is id {usual} in {counted(most, 'box', 'boxes')}, and id {odd} "
            f"in {few:,}. Training goes by the id.",
            "Look up every id in one label map.",
        )


class UnmappedIds(FeatureFault):
    """Ids, such as `example`, that the label map from `origin` lacks."""

    origin: str
    example: int
    lowest: int
    highest: int

    def finding(self) -> Finding:
        return self.worded(
            Code.LABEL_MAP,
            WARNING,
            f"ids that {self.origin} lacks, {self.in_records}",
            sentences(
                f"The first is {self.example}; its ids run from {self.lowest} to {self.highest}.",
                when(self.example == 0 and self.lowest == 1, "Detection label maps count from 1."),
                "Such a label is dropped, or lies outside the model's outputs.",
            ),
            "Use the label map that the records were written with, or write them again.",
        )


class UnmappedNames(FeatureFault):
    """Names, such as `example`, that disagree with the label map from `origin`."""

    origin: str
    example: bytes
    class_id: int | None
    """The id that is stored with it."""
    mapped: bytes | None
    """The map's name for that id, or else its spelling of the example."""
    differs_in_case: bool
    """Whether the map has each of these names in another case."""

    def finding(self) -> Finding:
        said = "has" if self.class_id is None else f"calls id {self.class_id}"
        return self.worded(
            Code.LABEL_MAP,
            WARNING,
            f"names that disagree with {self.origin}, {self.in_records}",
            f"The record says {quoted(self.example)}, but {printable(self.origin)} {said} "
            f"{quoted(self.mapped) if self.mapped else 'no such name'}. A look-up by name must "
            "match exactly, in case too, or the object loses its class.",
            "Make the label map and the records agree.",
        )
