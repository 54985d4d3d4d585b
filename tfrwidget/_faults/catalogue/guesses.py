"""Faults in how raw values are read: a wrong guess, and stored sizes that scramble pixels."""

from ..._base.phrases import counted
from ..._schema.feature_type import FeatureType
from ..._schema.read_as import choice_text
from ..finding import Finding
from .codes import Code
from .fault import ERROR, NOTE, FeatureFault


class CorrectedGuess(FeatureFault):
    """A type that was guessed from the sample, and that the whole data contradicts."""

    before: FeatureType
    after: FeatureType

    def finding(self) -> Finding:
        before, after = map(_type_text, (self.before, self.after))
        return self.worded(
            Code.GUESS_CORRECTED,
            NOTE,
            f"read as {after}, not as {before}",
            "The first guess came from a sample, and a scan of every record has corrected it. "
            "Values that were decoded before the scan may be wrong.",
            "State the type when you open the data:",
            snippet=f"tfrwidget.open(path, read_as={ {self.key.name: choice_text(self.after)}!r})",
        )


class SwappedSides(FeatureFault):
    """Raw pixels whose rows line up at the stored height, and not at the stored width."""

    stored: tuple[int, ...]
    true: tuple[int, ...]
    """The shape of the first record at fault."""
    sources: tuple[str, ...]
    """The features that hold the sizes."""

    def finding(self) -> Finding:
        stored, true = (" × ".join(map(str, shape)) for shape in (self.stored, self.true))
        return self.worded(
            Code.SIDES_SWAPPED,
            ERROR,
            f"height and width are swapped in {counted(len(self.addresses), 'record')}",
            f"By {' and '.join(self.sources)} the first is {stored}, but its rows line up as "
            f"{true}. A reshape to the stored sizes raises no error, and scrambles the picture.",
            "Swap them where you write. Pillow's `size` is (width, height), and an array's "
            "`shape` is (height, width):",
            snippet="height, width = np.asarray(image).shape[:2]",
        )


def _type_text(feature_type: FeatureType) -> str:
    text = choice_text(feature_type)
    return f"a list of {text}" if feature_type.lead else text
