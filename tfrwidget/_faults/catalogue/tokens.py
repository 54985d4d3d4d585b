"""Faults of the rows on which language models are trained."""

from ..._base.phrases import counted, printable, sentences, when
from ..._schema.tokens.packing import Shift
from ..finding import Finding
from .codes import Code
from .fault import ERROR, NOTE, WARNING, FeatureFault


class UnrestartedPositions(FeatureFault):
    """Positions that run on from one document of a packed row into the next."""

    segments: str
    place: int
    """Where in the first such row a document begins."""
    position: int
    """What is stored there."""
    first: int
    """What positions count from."""
    is_usual: bool
    """Whether most rows of several documents are like this, so that it may be meant."""

    def finding(self) -> Finding:
        return self.worded(
            Code.POSITIONS_RUN_ON,
            WARNING if self.is_usual else ERROR,
            f"positions do not restart at each document, {self.in_records}",
            f"{self.the_first} has a document that begins at token {self.place:,}, by "
            f"{printable(self.segments)}, with position {self.position:,} and not {self.first}. "
            "The model sees it at other positions than it would alone.",
            "Number each document's tokens before packing, and pack the numbers with them.",
        )


class OddShift(FeatureFault):
    """Targets that stand in another relation to their inputs than in most documents."""

    inputs: str
    shift: Shift
    usual_count: int
    """How many documents have the usual relation."""

    def finding(self) -> Finding:
        inputs, usual = printable(self.inputs), counted(self.usual_count, "document")
        if self.shift is Shift.NEXT:
            return self.worded(
                Code.TARGET_SHIFT,
                ERROR,
                f"shifted by one token {self.in_records}, unlike the rest",
                f"In {usual} the targets equal {inputs}, and the shift is left to the model or the "
                "pipeline. That would shift these twice.",
                "Shift every row in one place: when writing, or when reading.",
            )
        is_copy = self.shift is Shift.SAME
        return self.worded(
            Code.TARGET_SHIFT,
            ERROR if is_copy else WARNING,
            f"not shifted by one token {self.in_records}, unlike the rest",
            f"In {usual} each target is the next token of {inputs}. "
            + (
                "Here it is the same token, so the model learns to copy its input."
                if is_copy
                else "Here it is not: the shift is another, or the text is."
            ),
            "Make the inputs from tokens[:-1] and the targets from tokens[1:], in every row.",
        )


class NoLabels(FeatureFault):
    """Rows in which the loss leaves out every label."""

    weights: tuple[str, ...]
    """The features that switch labels off."""

    def finding(self) -> Finding:
        switches = "".join(f", or has 0 in {printable(name)}" for name in self.weights)
        return self.worded(
            Code.ALL_IGNORED,
            WARNING,
            f"every label is ignored {self.in_records}",
            f"Each is -100 or padding{switches}. Such a row teaches nothing, and a mean loss over "
            "a batch of them is NaN. A prompt that fills the whole length is a common cause.",
            "Shorten the prompt so that some of the answer fits, or drop the row.",
        )


class IdsBeyondVocabulary(FeatureFault):
    """Token ids from `lowest` to `highest`, outside a vocabulary of `size` ids from `origin`."""

    origin: str
    size: int
    lowest: int
    highest: int
    is_usual: bool
    """Whether most records have some."""
    seem_added: bool
    """Whether they look like special tokens that the file does not list."""

    def finding(self) -> Finding:
        span = f"{self.lowest:,}" + when(self.highest > self.lowest, f" to {self.highest:,}")
        if self.seem_added:
            severity = NOTE
            cause = "These may be tokens that were added to it, such as T5's 100 sentinels."
        elif self.is_usual:
            severity, cause = WARNING, "Most records have some, so it may be the wrong vocabulary."
        else:
            severity = ERROR
            cause = "An embedding of that size has no row for them: some frameworks fail, and "
            cause += "others go on with a wrong value."
        return self.worded(
            Code.BEYOND_VOCABULARY,
            severity,
            f"ids beyond {printable(self.origin) or 'the vocabulary'}, {self.in_records}",
            sentences(f"Its ids end at {self.size - 1:,}, and the records have {span}.", cause),
            "Pass the tokenizer that wrote the records, added tokens too, or write them again.",
        )
