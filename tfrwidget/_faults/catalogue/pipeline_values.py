"""Wrong values that an input pipeline makes without any error."""

from ..._base.phrases import shape_text, some_of, when
from ..._schema.tensor_spec import Shape
from ..finding import Finding
from .codes import Code
from .fault import NOTE, WARNING, Fault

Range = tuple[float, float]


def range_text(ends: Range) -> str:
    return " to ".join(f"{end:,.0f}" if abs(end) >= 1000 else f"{end:.3g}" for end in ends)


class Scrambled(Fault):
    asked: Shape
    stored: Shape
    swaps_sides: bool

    def finding(self) -> Finding:
        order = (
            "channels first" if (self.stored[0] or 0) < (self.stored[-1] or 0) else "channels last"
        )
        why = "height and width are swapped" if self.swaps_sides else f"they are stored {order}"
        return self.worded(
            Code.SCRAMBLED_PICTURE,
            WARNING,
            f"the reshape scrambles the pictures, since {why}",
            f"The pixels lie as {shape_text(self.stored)}, and are read as "
            f"{shape_text(self.asked)}. A reshape keeps values in their order.",
            "Swap the two sizes." if self.swaps_sides else "Use transpose to move the channels.",
        )


class ScaledTwice(Fault):
    before: Range
    result: Range

    def finding(self) -> Finding:
        return self.worded(
            Code.SCALED_TWICE,
            WARNING,
            "the pixels are scaled twice",
            f"They already run from {range_text(self.before)}, and are scaled as if they ran to "
            f"255. They end as {range_text(self.result)}.",
            "Scale them once.",
        )


class NotScaled(Fault):
    before: Range
    result: Range
    by_conversion: bool

    def finding(self) -> Finding:
        why = (
            "convert_image_dtype takes floats to be scaled already"
            if self.by_conversion
            else "This line is written for pixels of 0 to 1"
        )
        return self.worded(
            Code.NOT_SCALED,
            WARNING,
            "the pixels are never scaled down from 255",
            f"{why}, and they run from {range_text(self.before)}. They end as "
            f"{range_text(self.result)}.",
            "Divide by 255.",
        )


class ZeroOneHot(Fault):
    depth: int
    ids: Range | None
    starts_at_one: bool

    def finding(self) -> Finding:
        ids = when(self.ids, f", and the ids run from {range_text(self.ids or (0, 0))}")
        return self.worded(
            Code.ZERO_ONE_HOT,
            WARNING,
            f"one_hot gives a row of zeros {self.in_records}",
            f"A depth of {self.depth:,} has room for 0 to {self.depth - 1:,}{ids}.",
            "Subtract 1." if self.starts_at_one else "Make room for every id, or filter these out.",
        )


class AlwaysDefault(Fault):
    has_default: bool
    candidates: list[str]
    """Stored keys of the same kind that the spec does not ask for, the likeliest first."""
    is_relied_on: bool

    def finding(self) -> Finding:
        value = "the spec's default" if self.has_default else "empty"
        others = some_of([repr(name) for name in self.candidates])
        return self.worded(
            Code.ALWAYS_DEFAULT,
            WARNING if self.is_relied_on else NOTE,
            f"no record has this key, so it is always {value}",
            when(others, f"The records have {others}, which the spec does not read."),
            "Read a key that the records have.",
        )


class CastDamages(Fault):
    dtype: str
    before: object
    after: object
    is_parsed_so: bool = False
    """Whether the value was lost when it was stored or parsed as a float, before any cast."""

    def finding(self) -> Finding:
        if self.is_parsed_so:
            return self.worded(
                Code.CAST_DAMAGES,
                WARNING,
                f"whole numbers above 16,777,216 are stored as float32 {self.in_records}",
                f"float32 cannot hold them all, so {self.after} may not be what was written.",
                "Write the records again, with this feature as int64.",
            )
        return self.worded(
            Code.CAST_DAMAGES,
            WARNING,
            f"{self.dtype} cannot hold its values {self.in_records}",
            f"The cast turns {self.before} into {self.after}.",
            "Use a dtype that holds them.",
        )


class MakesNan(Fault):
    operation: str
    """Empty if the values are stored so."""
    value: str

    def finding(self) -> Finding:
        if not self.operation:
            title = f"a stored {self.value} comes out of the pipeline {self.in_records}"
            return self.worded(Code.NOT_FINITE, NOTE, title, "", "Mask it before any loss sees it.")
        return self.worded(
            Code.NOT_FINITE,
            WARNING,
            f"the pipeline makes {self.value} {self.in_records}",
            f"{self.operation} gives it from finite values. One NaN or inf spoils a batch's loss.",
            "Keep its input in range.",
        )
