"""Detects a rare number of values, steps or bytes among regular ones, and its likely cause."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from ..._base.arrays import Array
from ..._codegen.spec_entries import spec_entry
from ..._protos.parsed import Key
from ..._schema.conventions.objects import is_object_name
from ..._schema.dtypes import itemsize
from ..._schema.feature_type import Evidence, FeatureType, Format, Kind, Role
from ..._schema.guessing.dtypes import guess_dtype
from ..._schema.kinds import recognise
from ..._schema.sample import words
from ..._stats.finder import Measure
from ..catalogue.sizes import (
    NoChannelAxis,
    OtherChannels,
    OtherDtype,
    OtherEncoding,
    OtherRows,
    RareSize,
    SizeCause,
)
from ..context import FeatureContext
from ..registry import detector

PICTURE_CHANNELS = (3, 1, 4)
"""The likeliest first."""
ITEM_SIZES = (1, 2, 4, 8)
_FILE_KINDS = (Kind.IMAGE, Kind.TENSOR, Kind.NPY, Kind.PICKLE)
_SMALLEST_PICTURE = 100
_VARIES = 0


def are_exceptions(counts: Iterable[int]) -> bool:
    """Whether all but the first, commonest, form are exceptions, not the tail of a distribution."""
    usual, *odd = [*counts] or [0]
    share = sum(odd) / max(1, usual + sum(odd))
    is_few = share <= 0.1 or (sum(odd) == 1 and usual >= 5)
    return bool(odd) and (share <= 0.01 or (is_few and len(odd) <= 3))


@detector
def rare_sizes(context: FeatureContext) -> Iterator[RareSize]:
    for key, _ in context.columns:
        feature_type = context.feature_type(key)
        yield from rare_count(context, key)
        if key.is_list:
            for fault in _if_rare(context, key, Measure.STEPS):
                yield replace(fault, snippet=context.snippets.padded_batch())
        if feature_type.kind in (Kind.RAW, Kind.BYTES) and feature_type.format != Format.ZLIB:
            yield from _if_rare(context, key, Measure.BYTES)


def rare_count(context: FeatureContext, key: Key) -> Iterator[RareSize]:
    for fault in _if_rare(context, key, Measure.COUNT):
        yield replace(fault, snippet=spec_entry(key, context.statistics, context.schema))


def _if_rare(context: FeatureContext, key: Key, measure: Measure) -> Iterator[RareSize]:
    groups = context.sizes(key, measure).groups
    if groups.others or len(groups.forms) < 2:
        return
    counts, feature_type = groups.counts(), context.feature_type(key)
    if measure is Measure.COUNT and (is_object_name(key.name) or feature_type.role == Role.BOXES):
        return
    usual, *odd = counts
    is_optional = 0 in (usual, *odd) and feature_type.optional
    if is_optional or (not usual and measure is not Measure.STEPS):
        return
    if not are_exceptions(counts.values()):
        if len(counts) > 3 or 2 * counts[usual] <= sum(counts.values()):
            return
        cause = size_cause(context, key, measure, usual, odd[0], groups.forms[odd[0]].first)
        if not _is_telling(context, key, measure, cause, usual):
            return
    addresses = context.finder.among(key, measure, odd).addresses
    yield rare_size(context, key, measure, counts, addresses)


def rare_size(
    context: FeatureContext, key: Key, measure: Measure, counts: Mapping[int, int], addresses: Array
) -> RareSize:
    """`counts` has the usual size first, and `addresses` are the records with any other."""
    feature, (usual, *odd) = context.features[key], counts
    groups = context.sizes(key, measure).groups.forms if measure is not Measure.TOTAL else {}
    noun = "step" if key.is_list and measure is Measure.COUNT else "record"
    if measure is Measure.BYTES and feature.byte_lengths.numbers.count != feature.present:
        noun = "value"
    # Episodes that end early, and a second label or answer, are often meant.
    is_second = usual == 1 < min(odd) and 100 * sum(counts[size] for size in odd) > counts[usual]
    is_episode = context.feature_type(key).timed and not key.is_list
    example = groups[odd[0]].first if odd[0] in groups else None
    normal = groups[usual].first if usual in groups else None
    return RareSize(
        key,
        measure,
        dict(counts),
        noun,
        size_cause(context, key, measure, usual, odd[0], example),
        measure is Measure.STEPS or (measure is Measure.COUNT and (is_second or is_episode)),
        addresses=addresses,
        usual_address=None if normal in addresses else normal,
    )


def size_cause(
    context: FeatureContext, key: Key, measure: Measure, usual: int, odd: int, address: int | None
) -> SizeCause:
    """The likely mistake behind a size that should be `usual`, and at `address` is `odd`."""
    if not odd or not usual or measure is Measure.STEPS:
        return None
    feature_type, is_bytes = context.feature_type(key), measure is Measure.BYTES
    if not is_bytes and _is_shape(key):
        return NoChannelAxis() if {usual, odd} == {2, 3} else None
    if is_bytes and (cause := _by_content(context, key, usual, odd, address)):
        return cause
    sizes = _steady_shape(context, feature_type)
    unit = itemsize(feature_type.dtype or "uint8") if is_bytes else 1
    is_picture = feature_type.role == Role.PICTURE
    possible = []
    if is_picture and len(sizes) in (2, 3):
        is_channels_first = len(sizes) == 3 and 0 < sizes[0] <= 4 < sizes[2]
        possible.append(1 if len(sizes) == 2 else sizes[0 if is_channels_first else 2])
    # An odd record among few can mislead the guess.
    is_unsure = is_bytes and unit == 1 and feature_type.evidence <= Evidence.CONTENT
    if is_unsure and usual >= _SMALLEST_PICTURE:
        possible += PICTURE_CHANNELS
    for channels in possible:
        if channels in PICTURE_CHANNELS and channels * odd / usual in PICTURE_CHANNELS:
            return OtherChannels(channels, channels * odd // usual, is_picture)
    if is_bytes and feature_type.kind == Kind.RAW and unit * odd / usual in ITEM_SIZES:
        return OtherDtype(feature_type.dtype or "uint8", "", unit * odd // usual)
    row = unit * math.prod(sizes[1:])
    if len(sizes) > 1 and min(sizes[1:]) > 0 and row > unit and not (odd - usual) % row:
        return OtherRows((odd - usual) // row)
    return None


def _by_content(
    context: FeatureContext, key: Key, usual: int, odd: int, address: int | None
) -> SizeCause:
    """Four times the bytes may be RGBA for grey, or float32 for uint8: only the values tell."""
    if not (items := _items(context, key, address, odd)):
        return None
    if (known := recognise(items[0])) and known[0].name in _FILE_KINDS:
        return OtherEncoding(known[1].format)
    feature_type = context.feature_type(key)
    dtype = feature_type.dtype or "uint8"
    # Each is judged alone, since a guess from the sample may have seen the two mixed.
    group = context.features[key].byte_lengths.groups.forms.get(usual)
    if (
        group
        and not feature_type.is_settled
        and (normal := _items(context, key, group.first, usual))
    ):
        dtype = guess_dtype(normal) or dtype
    found = guess_dtype(items) or "uint8"
    if usual * itemsize(found) == odd * itemsize(dtype):
        return OtherDtype(dtype, found, itemsize(found))
    return None


def _items(context: FeatureContext, key: Key, address: int | None, length: int) -> list[Any]:
    value = None if address is None else context.value(key, address)
    return [item for item in value.items if len(item) == length] if value else []


def _is_shape(key: Key) -> bool:
    return "shape" in words(key.name)


def _is_telling(
    context: FeatureContext, key: Key, measure: Measure, cause: SizeCause, usual: int
) -> bool:
    """Whether chance would hardly give the odd size, so that a few records are proof enough."""
    feature_type = context.feature_type(key)
    sizes = _steady_shape(context, feature_type)
    if measure is Measure.COUNT and _is_shape(key):
        return True
    if usual < 64 or _VARIES in sizes:  # Then a round ratio is chance.
        return False
    match cause:
        case OtherChannels(channels, _, are_pictures):
            return are_pictures or (channels == 3 and usual >= 3 * _SMALLEST_PICTURE)
        case OtherDtype():
            return feature_type.role == Role.PICTURE or -1 not in sizes
    return False


def _steady_shape(context: FeatureContext, feature_type: FeatureType) -> list[int]:
    """With each stored size as a number if it is the same in every record, else as _VARIES."""
    sizes = []
    for size in feature_type.shape or ():
        if isinstance(size, int):
            sizes.append(max(size, -1))
        elif (stored := context.features.get(Key(size))) and stored.numbers.count:
            numbers = stored.numbers
            sizes.append(int(numbers.min) if numbers.min == numbers.max else _VARIES)
        else:
            sizes.append(_VARIES)
    return sizes
