"""The aspects of what a feature holds: numbers, classes, text, decoded tensors and pixels."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise

import numpy as np

from .._base.arrays import Array
from .._base.errors import TFRecordError
from .._faults.catalogue.comparison import Topic
from .._protos.batch import FLOAT, INT
from .._protos.parsed import Key
from .._protos.spans import offsets, owners_of
from .._schema.conventions.labels import is_label
from .._schema.conventions.padding import marked_padding
from .._schema.feature_type import FeatureType, Kind, Role
from .._schema.kinds import KINDS, image
from .._schema.sample import words
from .._stats.statistics import FeatureStatistics
from .aspect import Aspect
from .draws import CategoryCounts, Draw, spread
from .side import SideSample
from .structure import holds_one

_ID_WORDS = {"id", "uid", "uuid", "guid", "key", "index", "idx", "filename", "path", "url", "hash"}
_FEW_CLASSES = 20
_MOST_DIMENSIONS = 16
_TEXTS_A_RECORD = 16
_PICTURES = 48
_TENSORS = 256
_VALUES_A_RECORD = 3072
_THUMBNAIL = 32


def is_identifier(key: Key, found: Sequence[FeatureStatistics]) -> bool:
    """Never repeated, and either named as an id or counting up. Two sets of ids always differ."""
    if not holds_one(key, found):
        return False
    for each in found:
        numbers = each.numbers
        if not numbers.is_whole or numbers.counts.max(initial=0) > 1:
            return False
        if max(each.texts.counts.values(), default=0) > 1:
            return False
    spans = [(each.numbers.count, each.numbers.min, each.numbers.max) for each in found]
    counts_up = all(n >= _FEW_CLASSES and int(high) - int(low) < n for n, low, high in spans)
    return counts_up or bool(_ID_WORDS & set(words(key.name)[-1:]))


def contents(
    key: Key, sides: Sequence[SideSample], found: Sequence[FeatureStatistics]
) -> Iterator[Aspect]:
    readings = [side.schema.reading(key) for side in sides]
    if all(each.numbers.count or each.numbers.nan or each.numbers.infinite for each in found):
        yield from _numbers(key, sides, found, readings)
    elif all(each.byte_lengths.numbers.count for each in found):
        kinds = {reading.kind for reading in readings}
        # Where most values occur once, as in free text, being on one side says nothing.
        repeats = any(
            f.texts.is_exact and 2 * len(f.texts.counts) <= f.byte_lengths.numbers.count
            for f in found
        )
        if kinds & {Kind.TEXT, Kind.JSON} or (repeats and Kind.BYTES in kinds):
            exact = [
                CategoryCounts.of_counts(f.texts.counts) if f.texts.is_exact else None
                for f in found
            ]
            draw = partial(SideSample.items, key=key, each=_TEXTS_A_RECORD)
            is_single = holds_one(key, found)
            yield Aspect(Topic.VALUES, "values", sides, draw, exact, is_single, False, repeats)
        elif kinds <= {Kind.IMAGE, Kind.RAW, Kind.TENSOR, Kind.NPY, Kind.AUDIO}:
            yield from _decoded(key, sides, readings)


def _numbers(
    key: Key,
    sides: Sequence[SideSample],
    found: Sequence[FeatureStatistics],
    readings: Sequence[FeatureType],
) -> Iterator[Aspect]:
    # Both sides are read one way, so that two guesses cannot make a difference of their own.
    reading = max(readings, key=lambda each: each.evidence)
    is_single, is_whole = holds_one(key, found), all(each.numbers.is_whole for each in found)

    @cache
    def stored(side: SideSample) -> Draw:
        kinds = side.statistics.features[key].kinds.forms
        return Draw.joined([side.values(key, kind) for kind in (INT, FLOAT) if kind in kinds])

    @cache
    def real(side: SideSample) -> Array:
        return _is_real(stored(side), reading, side)

    is_padded = not is_single and reading.is_padded
    draw = (lambda side: stored(side).where(real(side))) if is_padded else stored
    exact = [None if is_padded else CategoryCounts.of_numbers(each.numbers) for each in found]
    if reading.role == Role.ONE_HOT:
        yield Aspect(
            Topic.VALUES, "class", sides, lambda s: _one_hot_classes(stored(s)), is_ordered=False
        )
        return
    is_few = all(each and len(each.values) <= _FEW_CLASSES for each in exact)
    is_named = is_label(key, reading)
    is_class = is_whole and reading.role != Role.TOKENS and (is_named or bool(reading.names))

    def name_of(number: int) -> str | None:
        return reading.names.name(int(number)) if reading.names else None

    noun = "values without padding" if is_padded else "values"
    values = partial(Aspect, Topic.VALUES, noun, sides, cache(draw), exact, is_single)
    if is_class:
        yield values(is_ordered=False, has_classes=True, name_of=name_of)
    else:
        yield values(has_classes=is_whole and is_few)
        if is_whole and (all(exact) or reading.role == Role.TOKENS):
            yield values(is_ordered=False, name_of=name_of)
    if is_padded:

        def lengths(side: SideSample) -> Draw:
            return Draw.of(stored(side).per_record(real(side).astype(int)), stored(side).owners)

        yield Aspect(Topic.LENGTH, "values before padding", sides, lengths)
    if not is_single and not is_class and reading.role != Role.TOKENS:
        yield from _dimensions("dimension", _width(key, reading, found), sides, cache(draw))


def _is_real(draw: Draw, reading: FeatureType, side: SideSample) -> Array:
    """For each value, whether it is no padding."""
    sibling = Draw.joined([side.values(Key(reading.valid), kind) for kind in (INT, FLOAT)])
    marks, is_real = dict(_by_record(sibling)), [np.empty(0, bool)]
    for owner, values in _by_record(draw):
        padding = marked_padding(values, marks.get(owner), reading.pad)
        is_real.append(np.ones(len(values), bool) if padding is None else ~padding)
    return np.concatenate(is_real)


def _by_record(draw: Draw) -> Iterator[tuple[int, Array]]:
    spans = pairwise(offsets(draw.counts).tolist())
    for owner, (start, stop) in zip(draw.owners.tolist(), spans, strict=True):
        yield owner, draw.values[start:stop]


def _one_hot_classes(draw: Draw) -> Draw:
    places = np.arange(len(draw.values)) - offsets(draw.counts)[owners_of(draw.counts)]
    return Draw(places, draw.owners, draw.counts).where(draw.values != 0)


def _width(key: Key, reading: FeatureType, found: Sequence[FeatureStatistics]) -> int:
    """The size of the last axis, or 0 if that varies."""
    if reading.shape and len(reading.shape) > 1:
        return reading.shape[-1] if isinstance(reading.shape[-1], int) else 0
    lengths = {int(n) for f in found for n in (f.lengths.numbers.min, f.lengths.numbers.max)}
    return lengths.pop() if len(lengths) == 1 and not (reading.timed and not key.is_list) else 0


def _dimensions(
    word: str, width: int, sides: Sequence[SideSample], draw: Callable[[SideSample], Draw]
) -> Iterator[Aspect]:
    """Pooling would hide two swapped channels, or one small dimension among large ones."""

    def column(at: int, side: SideSample) -> Draw:
        whole = draw(side)
        whole = whole.where(np.repeat(whole.counts % width == 0, whole.counts))
        return Draw(whole.values[at::width], whole.owners, whole.counts // width)

    for at in range(width) if 1 < width <= _MOST_DIMENSIONS else ():
        yield Aspect(Topic.VALUES, f"{word} {at}", sides, partial(column, at))


def _decoded(
    key: Key, sides: Sequence[SideSample], readings: Sequence[FeatureType]
) -> Iterator[Aspect]:
    is_picture = all(reading.kind == Kind.IMAGE for reading in readings)
    if any(reading.is_guess for reading in readings):
        readings = [max(readings, key=lambda each: each.evidence)] * 2
    decoded: dict[SideSample, dict[int, Array]] = {}
    for side, reading in zip(sides, readings, strict=True):
        items = side.items(key, 1, _PICTURES if reading.kind == Kind.IMAGE else _TENSORS)
        arrays = zip(
            items.owners.tolist(), (_points(i, reading) for i in items.values), strict=True
        )
        decoded[side] = {owner: points for owner, points in arrays if points is not None}
    if not all(decoded.values()):
        return

    @cache
    def draw(side: SideSample) -> Draw:
        arrays = [points.ravel() for points in decoded[side].values()]
        counts = np.array(list(map(len, arrays)))
        return Draw.of(np.concatenate(arrays), np.array(list(decoded[side])), counts)

    yield Aspect(Topic.VALUES, "pixels" if is_picture else "decoded values", sides, draw)
    widths = {points.shape[1] for arrays in decoded.values() for points in arrays.values()}
    if len(widths) == 1:
        word = "channel" if readings[0].role == Role.PICTURE else "dimension"
        yield from _dimensions(word, widths.pop(), sides, draw)


def _points(data: bytes, reading: FeatureType) -> Array | None:
    """Some rows along the last axis, if that is small. None if it is not an array of numbers."""
    try:
        is_photo = reading.kind == Kind.IMAGE and reading.role == Role.PICTURE
        is_photo &= reading.dtype != "float32"
        array = _thumbnail(data) if is_photo else KINDS[reading.kind].decode(data, reading)
    except TFRecordError:  # `diagnose` reports those.
        return None
    if array.dtype.kind not in "biuf" or not array.size:
        return None
    width = (reading.shape if array.ndim == 1 and reading.shape else array.shape or (1,))[-1]
    is_small = isinstance(width, int) and 0 < width <= _MOST_DIMENSIONS and not array.size % width
    rows = array.reshape(-1, int(width) if is_small else 1)
    with np.errstate(all="ignore"):
        return np.asarray(
            rows[spread(len(rows), _VALUES_A_RECORD // rows.shape[1])].astype(np.float64)
        )


def _thumbnail(data: bytes) -> Array:
    """Averaged, as JPEG's quick decoding is, so that the format alone changes nothing."""
    from PIL import Image

    with image.opened(data) as picture:
        size = min(_THUMBNAIL, picture.width), min(_THUMBNAIL, picture.height)
        picture.draft(None, size)
        if (header := image.IMAGE.recognise(data)) and header.dtype != "uint8":
            return image.pixels(data, picture)
        return np.asarray(picture.convert("RGB").resize(size, Image.Resampling.BOX))
