"""The words for what `diagnose` looked at, and what it passed over."""

from dataclasses import dataclass

from ..._base import limits
from ..._base.phrases import counted, some_of, when
from ..._protos.parsed import Key
from ..finding import Coverage
from .fault import name_of


@dataclass(frozen=True)
class DiagnosisExtent:
    """How far each check of a diagnosis reached."""

    records: int
    files: int | None
    """None for a selection of records."""
    has_more_records: bool
    has_more_keys: bool
    are_examples: bool
    decoded_pictures: int
    undecoded_pictures: dict[str, int]
    """By format. Under "" are those whose turn has not come."""
    undecoded_features: list[Key]
    duplicate_scale: int
    """One hash in this many was compared."""
    uncompared_splits: list[str]
    uncompared_pictures: int
    """Those that were not searched for a copy in another encoding."""
    uncompared_pairs: int
    """Of pictures that look alike."""

    def coverage(self) -> Coverage:
        records = counted(self.records, "selected record")
        if self.files is not None:
            records = f"{counted(self.records, 'record')} in {counted(self.files, 'file')}"
        checked = [
            records,
            when(
                self.decoded_pictures,
                f"the decoding of {counted(self.decoded_pictures, 'picture')}",
            ),
        ]
        features = some_of(list(map(name_of, self.undecoded_features)))
        unchecked = [
            when(self.has_more_records, "the records that the scan has not reached"),
            when(self.has_more_keys, f"the keys after the first {limits.DISTINCT_KEYS:,}"),
            when(not self.are_examples, "the values, since the records are not Examples"),
            *(
                f"the decoding of {counted(count, f'{format.upper()} picture'.strip())}"
                for format, count in self.undecoded_pictures.items()
            ),
            when(features, f"the decoding of {features}"),
            when(self.duplicate_scale > 1, f"all but one in {self.duplicate_scale} for duplicates"),
            when(self.uncompared_splits, f"overlap with {some_of(self.uncompared_splits)}"),
            when(
                self.uncompared_pictures,
                f"{counted(self.uncompared_pictures, 'picture')} for copies in another encoding",
            ),
            when(
                self.uncompared_pairs,
                f"{counted(self.uncompared_pairs, 'further pair')} of pictures that look alike, "
                "as the frames of a video do",
            ),
        ]
        return Coverage(tuple(filter(None, checked)), tuple(filter(None, unchecked)))
