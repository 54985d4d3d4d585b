"""Padding: the sibling that marks it, the id that fills it, and values that mean "no data"."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from ..._base.arrays import Array
from ..._protos.parsed import Key, StoredKind
from ..feature_type import FeatureType, Role
from ..sample import Column, Sample, parent, words
from ..value import Value

_TOKEN_WORDS = {"ids", "token", "tokens", "chars", "wordpieces", "inputs", "targets", "class"}
_NO_DATA = (-999.0, -9999.0, -99999.0, -999999.0, -32767.0, -32768.0)
# NetCDF fills with 9.97e36, and GDAL with the extremes of float32.
_HUGE = np.float64(9e36)


def is_tokens_name(name: str) -> bool:
    """Whether a name says that the feature is a list of ids, as `input_ids` does."""
    return not _TOKEN_WORDS.isdisjoint(words(name))


def _is_binary(column: Column) -> bool:
    return column.is_numeric and all(((a == 0) | (a == 1)).all() for a in column.arrays[:8])


def mark_valid(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    """Links each padded list to the sibling of 0s and 1s that marks its padding."""
    flags = [
        column
        for column in sample.named("valid", "mask", "weights")[:100]
        if column.longest > 1
        and ("valid" in column.words or not readings[column.key].role)
        and _is_binary(column)
    ]
    for key, column in sample.columns.items() if flags else ():
        if not column.is_numeric or column.longest < 2 or any(key == flag.key for flag in flags):
            continue
        for flag in flags:
            if flag.key.is_list == key.is_list and _marks_padding(flag, column):
                readings[key] = replace(readings[key], valid=flag.key.name)
                break


def _marks_padding(flag: Column, column: Column) -> bool:
    """The flag fits the column's length, and the column is one constant wherever it is 0."""
    if parent(flag.key.name) != parent(column.key.name) or flag.key.is_list:
        return False
    fillers: set[float] = set()
    pairs = [(values, record.features.get(flag.key.name)) for values, record in column.items]
    marked = [(values, marks) for values, marks in pairs if marks is not None]
    if 2 * len(marked) <= len(pairs):
        return False
    for values, marks in marked[:8]:
        if not len(marks) or len(values) % len(marks):
            return False
        if len(values) != len(marks) and "valid" not in flag.words:
            return False
        fillers.update(np.unique(values.reshape(len(marks), -1)[marks == 0])[:3].tolist())
    is_named_alike = "valid" in flag.words or len(flag.words & column.words) > 0
    return len(fillers) == 1 or (not fillers and is_named_alike)


def mark_tokens(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    """Gives the tokens role to lists of ids, with the id that pads them."""
    for key, column in sample.columns.items():
        reading = readings[key]
        if (
            column.stored != StoredKind.INT
            or column.longest < 2
            or reading.role
            or not reading.is_flat
        ):
            continue
        if reading.timed and not key.is_list:
            continue
        ids = np.concatenate([array[:512] for array in column.arrays])
        if len(np.unique(ids)) <= 2 or ids.min() < -100 or ids.max() >= 1 << 24:
            continue
        ends = Counter(int(a[-1]) for a in column.arrays if len(a) > 2 and a[-1] == a[-2])
        pad, count = ends.most_common(1)[0] if ends else (None, 0)
        is_named = is_tokens_name(key.name)
        is_common = len(ends) == 1 and 4 * count > len(column.items)
        # Where most texts are cut to fit, few are padded; but then 0 is found nowhere else.
        is_rare = is_named and not is_common and _ends_in_zeros_only(column)
        is_padded = len(column.lengths) == 1 and (is_common or is_rare)
        if is_named or (is_padded and len(np.unique(ids)) > 50):
            pad = 0 if is_rare else pad
            readings[key] = replace(reading, role=Role.TOKENS, pad=pad if is_padded else None)


def _ends_in_zeros_only(column: Column) -> bool:
    """Some lists hold a 0, and none has another id after one."""
    tails = [ids[np.argmax(ids == 0) :] for ids, _ in column.features if not ids.all()]
    return any(len(tail) > 1 for tail in tails) and not any(tail.any() for tail in tails)


def is_filler(values: Any) -> Any:
    """Whether a number, or each of an array's, is one that customarily stands for "no data"."""
    return np.isin(values, _NO_DATA) | (np.isfinite(values) & (np.abs(values) > _HUGE))


def could_hold_filler(low: float, high: float) -> bool:
    """Whether `is_filler` holds for anything in this range."""
    return not (low > max(_NO_DATA) and high < _HUGE)


def stands_apart(filler: float, lowest_other: float | None) -> bool:
    """Whether a filler is too far from the other values to be one of them."""
    return bool(abs(filler) > _HUGE or lowest_other is None or lowest_other > filler / 2)


def no_data_value(array: Array) -> float | None:
    """The customary filler that this array's extreme is, if it lies far from the real values."""
    if array.dtype.kind not in "if" or not array.size:
        return None
    low, high = float(np.fmin.reduce(array, None)), float(np.fmax.reduce(array, None))
    if _HUGE < high < np.inf:
        return high
    if not is_filler(low):
        return None
    rest = array[array > low]
    return low if stands_apart(low, rest.min() if rest.size else None) else None


def marked_padding(array: Array, marks: Array | None, pad: int | None) -> Array | None:
    """True where a sibling's `marks` are 0, or else along a run of `pad` that ends a row."""
    if marks is not None and marks.size and array.size and not array.size % marks.size:
        return np.repeat(marks == 0, array.size // marks.size).reshape(array.shape)
    if pad is not None and array.ndim:
        return np.logical_and.accumulate((array == pad)[..., ::-1], axis=-1)[..., ::-1]
    return None


def padding_of(value: Value, array: Array) -> Array | None:
    """True where `array`, the decoded value, holds padding. None if nothing marks any."""
    marked = marked_padding(array, value.sibling(value.feature_type.valid), value.feature_type.pad)
    if marked is not None:
        return marked
    filler = no_data_value(array) if array.ndim else None
    return None if filler is None else np.asarray(array == filler)
