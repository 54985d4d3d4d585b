"""Sound that is stored as bare samples."""

from dataclasses import replace

import numpy as np

from ..._base.arrays import Array
from ..._protos.parsed import Key
from ..feature_type import REST, Evidence, FeatureType, Kind, Role
from ..guessing.lags import difference_at, window
from ..sample import Sample

_SOUND_WORDS = {"audio", "wav", "wave", "waveform", "speech", "pcm", "sound"}
_NOT_SAMPLES = {"spectrogram", "spec", "mel", "mfcc", "embedding", "embeddings", "features"}
_SHORTEST = 2000


def mark_waveforms(sample: Sample, readings: dict[Key, FeatureType]) -> None:
    for key, column in sample.columns.items():
        reading = readings[key]
        if reading.kind not in (Kind.NUMBERS, Kind.RAW) or reading.evidence > Evidence.CONTENT:
            continue
        if max((len(item) for item, _ in column.items[:4]), default=0) < _SHORTEST:
            continue
        rates = [
            sibling.key.name
            for sibling in sample.nearest(key.name, "rate", "samplerate", "sr", "fs")
            if sibling.is_numeric and sibling.longest == 1 and sibling.arrays[0][0] >= 1000
        ]
        is_named = bool(column.words & _SOUND_WORDS or rates) and not column.words & _NOT_SAMPLES
        if not is_named and reading.shape != (REST,):
            continue
        arrays = [
            item if column.is_numeric else np.frombuffer(item, reading.dtype)
            for item in column.arrays[:4]
        ]
        if 2 * sum(_swings(array, is_named) for array in arrays) >= len(arrays):
            readings[key] = replace(
                reading,
                shape=(REST,),
                role=Role.WAVEFORM,
                rate=rates[0] if rates else 0,
                evidence=Evidence.CONTENT,
                reason="the values swing about zero, like sound",
            )


def _swings(array: Array, is_named: bool) -> bool:
    part = window(array)
    spread = part.std()
    crossings = np.count_nonzero(np.diff(part > part.mean())) / len(part)
    if not spread or abs(part.mean()) > (2 if is_named else 0.1) * spread or crossings < 0.002:
        return False
    is_in_range = np.abs(part).max() <= (1 if array.dtype.kind == "f" else 1 << 15)
    is_smooth = difference_at(part, 1) < 0.6 * spread
    return is_named or bool(len(array) >= 8000 and is_in_range and is_smooth)
