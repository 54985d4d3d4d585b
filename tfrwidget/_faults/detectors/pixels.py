"""Detects pictures that are all blank, and raw pixels that would be far smaller encoded."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache

import numpy as np

from ..._base.arrays import Array
from ..._base.errors import TFRecordError
from ..._protos.batch import FLOAT, INT, Batch, RaggedColumn
from ..._protos.parsed import Key
from ..._protos.spans import offsets
from ..._records.formats import UNCOMPRESSED
from ..._schema.feature_type import FeatureType, Kind, Role
from ..._schema.kinds.image import is_blank
from ..._schema.schema import Schema
from ..catalogue.dataset import BlankPictures, Bloat
from ..context import CheckContext
from ..probe import Probe
from ..registry import column_probes, detector

_PIXEL_PERIOD = 24
"""A multiple of the size of a pixel of 1, 2, 3, 4, 6, 8 or 12 bytes."""
_SMALLEST_BLOAT = 250_000
_MOST_VALUES_ENCODED = 1 << 22


def _is_raw_picture(feature_type: FeatureType) -> bool:
    is_raw = feature_type.kind in (Kind.RAW, Kind.NUMBERS) and not feature_type.format
    return is_raw and feature_type.role == Role.PICTURE


@column_probes
def blank_probes(schema: Schema, key: Key) -> Iterator[Probe]:
    feature_type = schema.reading(key)
    is_encoded = (feature_type.kind, feature_type.role) == (Kind.IMAGE, Role.PICTURE)
    if is_encoded or _is_raw_picture(feature_type):
        yield Blanks(key, is_encoded)


class Blanks(Probe):
    """Stops looking at the first picture that shows anything."""

    def __init__(self, key: Key, is_encoded: bool) -> None:
        super().__init__(key)
        self._judge = _encoded_blanks if is_encoded else _raw_blanks

    def look(self, lists: RaggedColumn, batch: Batch) -> Iterator[None]:
        for blank in () if False in self.forms("blank") else self._judge(lists):
            if blank not in self.forms("blank"):
                self.note("blank", batch.addresses[:1], form=blank)
            if not blank:
                return
            yield

    def faults(self, context: CheckContext) -> Iterator[BlankPictures]:
        is_whole = context.complete and not context.records.is_selection
        if is_whole and list(self.forms("blank")) == [True] and self.key in context.features:
            feature = context.features[self.key]
            count = feature.byte_lengths.numbers.count or feature.lengths.numbers.count
            yield BlankPictures(self.key, count)


def _encoded_blanks(lists: RaggedColumn) -> Iterator[bool]:
    previous = b""
    for data in lists.strings:
        with suppress(TFRecordError):
            if data != previous:
                yield is_blank(previous := data)


def _raw_blanks(lists: RaggedColumn) -> Iterator[bool]:
    """Values too short to tell are passed over, unless they differ."""
    strings = lists.strings
    runs = [(np.frombuffer(strings.data, np.uint8), strings.starts, strings.ends)]
    for kind in (FLOAT, INT):
        bounds = offsets(lists.counts[lists.kinds == kind])
        runs.append((lists.values(kind), bounds[:-1], bounds[1:]))
    for values, starts, ends in runs:
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            picture = values[start:end]
            blank = bool((picture[_PIXEL_PERIOD:] == picture[:-_PIXEL_PERIOD]).all())
            if not blank or end - start > 2 * _PIXEL_PERIOD:
                yield blank


@detector
def bloat(context: CheckContext) -> Iterator[Bloat]:
    if any(shard.compression not in (None, UNCOMPRESSED) for shard in context.records.shards):
        return
    total = context.statistics.nbytes
    for key, feature in context.columns:
        if feature.nbytes < max(_SMALLEST_BLOAT, total / 4) or not total:
            continue
        feature_type = context.feature_type(key)
        pixels = _sample_pixels(context.schema, key) if _is_raw_picture(feature_type) else None
        if pixels is None:
            continue
        png, jpeg = _encoded_sizes(pixels.tobytes(), pixels.shape)
        lengths = (
            feature.byte_lengths if feature_type.kind == Kind.RAW else feature.lengths
        ).numbers
        each = feature.nbytes / max(1, lengths.count * lengths.mean)
        stored = round(each * len(context.schema.column(key).items[0][0]))
        if png < 0.6 * stored or jpeg < 0.25 * stored:
            yield Bloat(key, feature.nbytes, feature.nbytes / total, stored, png, jpeg)


def _sample_pixels(schema: Schema, key: Key) -> Array | None:
    """The first picture, if PNG could hold it without loss."""
    item, record = next(iter(schema.column(key).items), (b"", None))
    if record is None or len(item) > _MOST_VALUES_ENCODED:
        return None
    value = schema.value(key, record)
    try:
        pixels = value.item(0) if value.is_bytes else value.decoded
    except TFRecordError:
        return None
    if not isinstance(pixels, np.ndarray) or pixels.size > len(item) or not pixels.size:
        return None
    pixels = pixels[..., 0] if pixels.shape[2:] == (1,) else pixels
    with np.errstate(invalid="ignore"):
        octets = pixels.astype(np.uint8)
    is_picture = pixels.ndim == 2 or pixels.shape[2:] in ((3,), (4,))
    is_picture &= max(pixels.shape) < 65_000  # JPEG's limit.
    return octets if is_picture and (octets == pixels).all() else None


@lru_cache(maxsize=4)
def _encoded_sizes(pixels: bytes, shape: tuple[int, ...]) -> tuple[int, int]:
    from PIL import Image

    image = Image.fromarray(np.frombuffer(pixels, np.uint8).reshape(shape))
    png, jpeg = io.BytesIO(), io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    image.convert("L" if len(shape) == 2 else "RGB").save(jpeg, "JPEG", quality=90)
    return png.tell(), jpeg.tell()
