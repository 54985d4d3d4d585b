"""The aspects of a feature's form: whether it is there, its kind, length, format and shape."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

import numpy as np

from .._base.arrays import Array
from .._faults.catalogue.comparison import Topic
from .._protos.batch import KIND_NAMES, KINDLESS, RaggedColumn
from .._protos.parsed import Key, object_array
from .._schema.feature_type import Kind
from .._schema.kinds import KINDS, Header
from .._stats.statistics import FeatureStatistics
from .aspect import Aspect
from .draws import CategoryCounts, Draw
from .side import SideSample

ABSENT, WITHOUT_KIND, PRESENT = range(3)
PRESENCE_NAMES = ("absent", "no kind", "present")
_HEADERS_READ = 512


def presence(key: Key, sides: Sequence[SideSample]) -> Aspect:
    def counts_of(side: SideSample) -> CategoryCounts:
        found = side.statistics.features.get(key)
        present, kindless = (found.present, found.kindless) if found else (0, 0)
        counts = np.array([side.count - present, kindless, present - kindless])
        return CategoryCounts(np.flatnonzero(counts), counts[counts > 0])

    def states(lists: RaggedColumn) -> tuple[Array, None]:
        is_kindless = np.zeros(len(lists.rows), bool) if key.is_list else lists.kinds == KINDLESS
        return np.where(is_kindless, WITHOUT_KIND, PRESENT), None

    def draw(side: SideSample) -> Draw:
        having, every = side.draw(key, states), np.full(len(side.addresses), ABSENT)
        every[having.owners] = having.values
        return Draw.of(every, np.arange(len(every)))

    exact, name_of = list(map(counts_of, sides)), PRESENCE_NAMES.__getitem__
    return Aspect(Topic.PRESENCE, "presence", sides, draw, exact, True, False, True, name_of)


def structure(
    key: Key, sides: Sequence[SideSample], found: Sequence[FeatureStatistics]
) -> Iterator[Aspect]:
    yield _kinds(key, sides, found)
    widths = [CategoryCounts.of_numbers(each.lengths.numbers) for each in found]
    if key.is_list:
        steps = [CategoryCounts.of_numbers(each.steps.numbers) for each in found]
        yield Aspect(Topic.LENGTH, "steps", sides, lambda s: s.draw(key, _steps), steps, True)
    noun = "values a step" if key.is_list else "values a record"
    yield Aspect(Topic.LENGTH, noun, sides, lambda s: s.draw(key, _widths), widths, not key.is_list)
    if not all(each.byte_lengths.numbers.count for each in found):
        return
    if any(each.headers.forms for each in found):
        yield from _headers(key, sides, found)
    sizes = [CategoryCounts.of_numbers(each.byte_lengths.numbers) for each in found]
    is_single = holds_one(key, found)
    yield Aspect(
        Topic.SIZE, "bytes a value", sides, lambda s: s.byte_lengths(key), sizes, is_single
    )


def holds_one(key: Key, found: Sequence[FeatureStatistics]) -> bool:
    return not key.is_list and all((each.lengths.numbers.max or 0) <= 1 for each in found)


def _steps(lists: RaggedColumn) -> tuple[Array, None]:
    return np.asarray(lists.steps), None


def _widths(lists: RaggedColumn) -> tuple[Array, Array]:
    has_kind = lists.kinds != KINDLESS
    return lists.counts[has_kind], lists.per_record(has_kind.astype(np.int64))


def _kinds(key: Key, sides: Sequence[SideSample], found: Sequence[FeatureStatistics]) -> Aspect:
    def counts_of(statistics: FeatureStatistics) -> CategoryCounts:
        counts = np.array([kind and statistics.kinds.count(kind) for kind in range(4)])
        return CategoryCounts(np.flatnonzero(counts), counts[counts > 0])

    def draw(side: SideSample) -> Draw:
        return side.draw(key, lambda each: (each.kinds[each.kinds != KINDLESS], _widths(each)[1]))

    exact, name_of = list(map(counts_of, found)), KIND_NAMES.__getitem__
    return Aspect(Topic.KIND, "kind", sides, draw, exact, not key.is_list, False, True, name_of)


def _format_of(header: Header | None) -> bytes:
    return f"{header.format} {header.mode or header.dtype}".strip().encode() if header else b"other"


def _shape_of(header: Header | None) -> bytes:
    return str(list(header.shape)).encode() if header and header.shape is not None else b"unknown"


def _headers(
    key: Key, sides: Sequence[SideSample], found: Sequence[FeatureStatistics]
) -> Iterator[Aspect]:
    """Of pictures and tensors. Other bytes can begin as one does, so the type must agree."""
    kinds = {side.schema.reading(key).kind for side in sides} & {Kind.IMAGE, Kind.TENSOR, Kind.NPY}
    if not kinds:
        return
    is_single = holds_one(key, found)

    @cache
    def headers(side: SideSample) -> tuple[list[Header | None], Array]:
        items = side.items(key, 1, _HEADERS_READ)
        read = [[KINDS[kind].recognise(item) for kind in sorted(kinds)] for item in items.values]
        return [next(filter(None, each), None) for each in read], items.owners

    def described(describe: Callable[[Header | None], bytes], side: SideSample) -> Draw:
        return Draw.of(object_array(map(describe, headers(side)[0])), headers(side)[1])

    def counts_of(
        describe: Callable[[Header | None], bytes], each: FeatureStatistics
    ) -> CategoryCounts | None:
        counts = Counter({describe(None): each.byte_lengths.numbers.count})
        for header, count in each.headers.counts().items():
            counts.update({describe(header): count})
            counts.subtract({describe(None): count})
        return None if each.headers.others else CategoryCounts.of_counts(+counts)

    def sizes(axis: int, side: SideSample) -> Draw:
        read, owners = headers(side)
        shapes = [(header and header.mode and header.shape) or (0, 0, 0) for header in read]
        draw = Draw.of(np.array([shape[axis - 3] for shape in shapes], np.int64), owners)
        return draw.where(draw.values > 0)

    topics: dict[Topic, Callable[[Header | None], bytes]] = {
        Topic.FORMAT: _format_of,
        Topic.SHAPE: _shape_of,
    }
    for topic, describe in topics.items():
        exact = [counts_of(describe, each) for each in found]
        yield Aspect(
            topic, topic, sides, partial(described, describe), exact, is_single, False, True
        )
    for axis, noun in enumerate(("height", "width") if Kind.IMAGE in kinds else ()):
        exact = [CategoryCounts.of_numbers(each.sides[axis]) for each in found]
        yield Aspect(Topic.SHAPE, noun, sides, partial(sizes, axis), exact, is_single)
