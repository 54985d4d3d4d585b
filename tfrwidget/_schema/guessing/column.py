"""Guesses the type of one column, from the strongest evidence in its values and its siblings."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from ..._records.spread import spread_out
from ..feature_type import REST, Evidence, FeatureType, Kind, Role
from ..kinds import KINDS, recognise
from ..sample import Column, Sample
from .content import from_content
from .dtypes import SIXTEEN_BIT, has_top_bit, sixteen_bit_integer
from .siblings import from_siblings

_ITEMS_RECOGNISED = 12
_LONGEST_WORD_LIKE_PIXELS = 64
_SIGNED_WORDS = {"dem", "dsm", "dtm", "srtm", "elevation", "altitude", "ct", "hu", "ndvi"}
_SIGNED_WORDS |= {"audio", "pcm", "wav", "wave", "waveform", "sound", "speech", "eeg", "ecg"}


def guess_reading(column: Column, sample: Sample) -> FeatureType:
    if not column.stored:
        reading = FeatureType(Kind.NUMBERS, shape=(REST,))
    elif column.is_numeric and column.longest <= 1:
        reading = FeatureType(Kind.NUMBERS, shape=() if column.longest else (REST,))
    elif column.is_numeric:
        reading = from_siblings(column, sample) or from_content(column)
    else:
        reading = with_sign(_of_bytes(column, sample), column)
        reading = replace(reading, lead=() if column.longest == 1 else (REST,))
    return replace(reading, timed=True) if column.key.is_list else reading


def with_sign(guess: FeatureType, column: Column) -> FeatureType:
    """Decides between int16 and uint16 by the values that differ under them, else by the name."""
    if not (guess.is_guess and guess.kind == Kind.RAW and guess.dtype in SIXTEEN_BIT):
        return guess
    if telling := [item for item, _ in column.every_item if has_top_bit(item)]:
        dtype = sixteen_bit_integer(spread_out(telling, _ITEMS_RECOGNISED))
    else:
        dtype = "int16" if column.words & _SIGNED_WORDS else "uint16"
    return replace(guess, dtype=dtype, reason=re.sub("u?int16", dtype, guess.reason))


def _of_bytes(column: Column, sample: Sample) -> FeatureType:
    if not column.items:
        return FeatureType(Kind.TEXT)
    items = [item for item, _ in column.items[:_ITEMS_RECOGNISED]]
    found = [match for item in items if (match := recognise(item))]
    name, count = Counter(kind.name for kind, _ in found).most_common(1)[0] if found else ("", 0)
    if (
        name in (Kind.JSON, Kind.TEXT)
        and len({kind.name for kind, _ in found} & {Kind.JSON, Kind.TEXT}) == 2
    ):
        name, count = Kind.TEXT, sum(kind.name in (Kind.JSON, Kind.TEXT) for kind, _ in found)
    # Chance bytes often parse as protobuf, so every value must.
    if 2 * count < len(items) or (name == Kind.PROTOBUF and count < len(items)):
        return from_siblings(column, sample) or from_content(column)
    kind = KINDS[name]
    could_be_pixels = name != Kind.TEXT or min(map(len, items)) > _LONGEST_WORD_LIKE_PIXELS
    if not kind.has_signature and could_be_pixels:
        sized = from_siblings(column, sample)
        if sized and sized.role == Role.PICTURE and REST not in (sized.shape or ()):
            return sized
    is_smooth_text = name == Kind.TEXT and _is_smooth(items[0])
    if is_smooth_text and (shaped := from_content(column)).role == Role.PICTURE:
        return shaped
    header = Counter(h[:2] for k, h in found if k is kind).most_common(1)[0][0]
    return FeatureType(
        kind.name, header[1], role=kind.role, format=header[0], evidence=Evidence.BYTES
    )


def _is_smooth(text: bytes) -> bool:
    """Mid-grey pixels are all printable, but unlike letters they are close to their neighbours."""
    codes = np.frombuffer(text[:4096], np.uint8).astype(int)
    return (
        len(text) >= 512
        and len(set(text[:4096])) > 24
        and np.abs(codes[3:] - codes[:-3]).mean() < 10
    )
