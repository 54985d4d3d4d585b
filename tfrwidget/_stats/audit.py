"""The boxes of a detection dataset by class, size and aspect, as an accumulator."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._protos.batch import Batch
from .._protos.parsed import Key, Parsed
from .._schema.conventions.objects import BoxColumns
from .._schema.feature_type import Kind
from .._schema.regions import annotated_step, box_corners, stored
from .._schema.schema import Schema
from .._schema.value import Value
from .binning import bin_counts

# COCO's classes of area: small is under 32², and large from 96².
SMALL, LARGE = 32, 96
SIDE_EDGES = 2.0 ** (np.arange(113) / 8)
ASPECT_EDGES = 2.0 ** (np.arange(-40.5, 41) / 8)
_BOXES_WAITING = 2000
PLACE = np.dtype(
    {
        "names": ["row", "source", "frame", "box", "class", "width", "height"],
        "formats": ["i8", "i4", "i4", "i4", "i4", "f8", "f8"],
    }
)
"""Where a box is, and its size in pixels: NaN if the picture's own size is unknown."""


class RecordFilter(Protocol):
    """Chooses records by the features in `names`, as a compiled filter does."""

    @property
    def names(self) -> frozenset[str]: ...

    def matches(self, batch: Batch) -> Array: ...


class ClassName(NamedTuple):
    """What tells one class from another. Two pictures' boxes may use one id for different ones."""

    id: int | None
    text: str | None
    """As the records spell it."""
    listed_as: str | None = None
    """What the label map calls the id."""


_OTHERS = ClassName(None, "(further classes)")


class ClassCounts:
    """The boxes of one class, or of all."""

    def __init__(self) -> None:
        self.boxes = self.images = self.small = self.medium = self.large = 0
        self.sides: Array = np.zeros(len(SIDE_EDGES) - 1, np.int64)
        self.aspects: Array = np.zeros(len(ASPECT_EDGES) - 1, np.int64)
        self._sums: Array = np.zeros(2)

    @property
    def measured(self) -> int:
        """The boxes that have an area in pixels."""
        return self.small + self.medium + self.large

    @property
    def mean_size(self) -> tuple[float, float] | None:
        width, height = (self._sums / max(1, self.measured)).tolist()
        return (width, height) if self.measured else None

    def add(self, places: Array) -> None:
        self.boxes += len(places)
        width, height = places["width"], places["height"]
        with np.errstate(all="ignore"):
            has_area = (width > 0) & (height > 0) & np.isfinite(width * height)
            width, height = width[has_area], height[has_area]
            # Corners are float32 fractions, so a box of just 32 pixels comes out a hair off.
            area = np.round(width * height, 1)
            self.sides += bin_counts(np.sqrt(area), SIDE_EDGES)
            self.aspects += bin_counts(width / height, ASPECT_EDGES)
        small, large = int((area < SMALL**2).sum()), int((area >= LARGE**2).sum())
        self.small, self.large = self.small + small, self.large + large
        self.medium += len(area) - small - large
        self._sums += width.sum(), height.sum()


class ClassRow(NamedTuple):
    """One line of the table of classes."""

    number: int | None
    """Its place in `Audit.classes`; None for a class that has no boxes."""
    id: int | None
    name: str
    listed_as: str | None
    """What the label map calls its id."""
    tally: ClassCounts


def box_sources(schema: Schema) -> list[tuple[Key, BoxColumns]]:
    """Each picture column that has boxes."""
    return [(key, found.boxes) for key, found in schema.annotations.items() if found.boxes]


class Audit:
    """Counts boxes by class, and keeps the places of the first `places_kept` of each class."""

    def __init__(
        self, schema: Schema, query: RecordFilter | None = None, places_kept: int = 0
    ) -> None:
        self.sources = box_sources(schema)
        self.names = query.names if query else frozenset()
        self.records = self.images_without_boxes = 0
        self.total = ClassCounts()
        self.classes: dict[ClassName, int] = {}
        self.tallies: list[ClassCounts] = []
        self.places: list[Array] = []
        self.places_kept = places_kept
        self._schema = schema
        self._query = query
        self._waiting: list[Array] = []
        self._waiting_boxes = 0

    def add(self, batch: Batch) -> Iterator[None]:
        is_wanted = self._query.matches(batch) if self._query else np.ones(len(batch), bool)
        for row, payload, wanted in zip(batch.addresses, batch.block or (), is_wanted, strict=True):
            if wanted:
                record = self._schema.parse(payload)
                for source in range(len(self.sources)):
                    self._add_pictures(record, int(row), source)
            self.records += 1
            if self._waiting_boxes >= _BOXES_WAITING:
                self.settle()
            yield

    def settle(self) -> None:
        """Bring the tallies up to date. Boxes wait so that many are measured at once."""
        if not self._waiting:
            return
        places = np.concatenate(self._waiting)
        self._waiting, self._waiting_boxes = [], 0
        self.total.add(places)
        places = places[np.argsort(places["class"], kind="stable")]
        for group in np.split(places, np.flatnonzero(np.diff(places["class"])) + 1):
            tally = self.tallies[group["class"][0]]
            if (room := self.places_kept - tally.boxes) > 0:
                self.places.append(group[:room].copy())
            tally.add(group)

    def rows(self) -> list[ClassRow]:
        """The commonest class first, and last those of the label map that no box has."""
        self.settle()
        labels = [boxes.label for _, boxes in self.sources if boxes.label]
        names = self._schema.reading(labels[0]).names if labels else self._schema.sidecars.label_map
        rows = []
        for (label, text, listed), number in self.classes.items():
            name = text or listed or ("(no class)" if label is None else str(label))
            rows.append(ClassRow(number, label, name, listed, self.tallies[number]))
        ids, texts = {row.id for row in rows}, {row.name for row in rows if row.id is None}
        rows += [
            ClassRow(None, label, name, name, ClassCounts())
            for label, name in (names.known if names else {}).items()
            if label not in ids and name not in texts
        ]
        return sorted(rows, key=lambda row: (-row.tally.boxes, row.id or 0, row.name))

    def _add_pictures(self, record: Parsed, row: int, source: int) -> None:
        picture, columns = self.sources[source]
        first = columns.corners[0]
        if picture not in record and first not in record:
            return
        is_video = first.is_list and picture.is_list
        frames = len(record.feature_lists.get(picture.name, ())) if is_video else 1
        value = Value(picture, self._schema.reading(picture), record) if picture in record else None
        for frame in range(frames):
            if (step := annotated_step(record, picture, first, frame)) < 0:
                continue
            self.total.images += 1
            if not len(corners := box_corners(columns, record, step)):
                self.images_without_boxes += 1
                continue
            scale = (1, 1) if columns.in_pixels else _picture_size(value, frame)
            places = np.empty(len(corners), PLACE)
            places["row"], places["source"], places["frame"] = row, source, frame
            places["box"] = np.arange(len(corners))
            places["class"] = classes = self._classes(record, columns, step, len(corners))
            with np.errstate(invalid="ignore"):
                places["width"], places["height"] = ((corners[:, 2:] - corners[:, :2]) * scale).T
            for number in set(classes):
                self.tallies[number].images += 1
            self._waiting.append(places)
            self._waiting_boxes += len(places)

    def _classes(self, record: Parsed, columns: BoxColumns, step: int, count: int) -> list[int]:
        labels, texts = stored(record, columns.label, step), stored(record, columns.text, step)
        ids = labels[:count].tolist() if labels.dtype == np.int64 else []
        words = [t.decode(errors="backslashreplace") for t in texts[:count] if isinstance(t, bytes)]
        ids, spelt = ids + [None] * (count - len(ids)), [*words, *[None] * (count - len(words))]
        names = self._schema.reading(columns.label).names if columns.label else None
        listed = {n: names.name(n) for n in set(ids) if n is not None} if names else {}
        return [
            self._number(ClassName(label, text, listed.get(label)))
            for label, text in zip(ids, spelt, strict=True)
        ]

    def _number(self, name: ClassName) -> int:
        if name not in self.classes and len(self.classes) >= limits.DISTINCT_KEYS:
            name = _OTHERS
        if name not in self.classes:
            self.classes[name] = len(self.tallies)
            self.tallies.append(ClassCounts())
        return self.classes[name]


def _picture_size(value: Value | None, frame: int) -> tuple[float, float]:
    """Width and height, from the header where there is one."""
    shape: tuple[int, ...] | None = None
    try:
        if value and value.feature_type.kind == Kind.IMAGE and value.feature_type.shape is None:
            header = value.header(frame) if frame < len(value.items) else None
            shape = header.shape if header else None
        elif value:
            shape = value.shape[value.key.is_list :]
    except TFRecordError:
        pass
    if not shape or len(shape) < 2:
        return np.nan, np.nan
    has_channels_last = len(shape) > 2 and shape[-1] <= 4
    return (shape[-2], shape[-3]) if has_channels_last else (shape[-1], shape[-2])
