"""Sound as a waveform and a spectrogram, and the bytes that the browser plays."""

import numpy as np

from ..._base.arrays import Array
from ..._protocol.previews import AudioPreview, MediaPage, PreviewOptions, VideoPreview
from ..._schema.feature_type import Kind
from ..._schema.schema import Schema
from ..._schema.value import Value
from ..colours import Scale, Style, colourise
from ..pictures import encode
from . import lines

ASSUMED_RATE = 16_000
_CHANNELS = 2
_WINDOW = 512
_COLUMNS = 480
_RANGE_DB = 80
_CHUNK = 1 << 20


def preview(schema: Schema, value: Value, options: PreviewOptions) -> AudioPreview:
    samples = lines.series_of(value, options)[0][:, :_CHANNELS]
    start, stop = options.span(len(samples))
    return {
        **lines.reduced(np.arange(start, stop), samples[start:stop], None),
        "style": "lines",
        "length": len(samples),
        "summary": "",
        "spectrogram": _spectrogram(samples[start:stop, 0]),
        "rate": value.rate or ASSUMED_RATE,
        "isRateStored": value.feature_type.kind == Kind.AUDIO
        or isinstance(value.feature_type.rate, str),
        "isRateKnown": bool(value.rate),
        "clips": len(value.items) if value.feature_type.kind == Kind.AUDIO else 1,
    }


def _spectrogram(samples: Array) -> bytes:
    centres = np.linspace(0, len(samples) - 1, min(_COLUMNS, len(samples) // 16 + 1)).astype(int)
    places = centres[:, None] + np.arange(-_WINDOW // 2, _WINDOW // 2)
    frames = np.nan_to_num(samples.take(places, mode="clip").astype(np.float64)).clip(-1e30, 1e30)
    power = np.abs(np.fft.rfft((frames - frames.mean(1, keepdims=True)) * np.hanning(_WINDOW)))
    decibels = 20 * np.log10(power.T[::-1] + 1e-12)
    loudest = max(float(decibels.max()), -100.0)
    return encode(colourise(decibels, Scale(Style.RAMP, loudest - _RANGE_DB, loudest)), lossy=True)


def video_preview(schema: Schema, value: Value, options: PreviewOptions) -> VideoPreview:
    header = value.header()
    return {"mime": f"video/{header.format if header else 'mp4'}", "clips": len(value.items)}


def media(value: Value, options: PreviewOptions) -> MediaPage:
    """One page of what is played: a video file, or interleaved float32 samples."""
    if value.feature_type.kind == Kind.VIDEO:
        data = value.items[options.position(len(value.items))]
        return {"data": data[options.page * _CHUNK :][:_CHUNK], "pages": -(-len(data) // _CHUNK)}
    samples, each = lines.series_of(value, options)[0][:, :_CHANNELS], _CHUNK // (4 * _CHANNELS)
    # Samples from -1 to 1 are played as they are. Any others are scaled to fill that range.
    low, high = (float(extreme.reduce(samples, None)) for extreme in (np.fmin, np.fmax))
    middle = (low + high) / 2 if samples.dtype.kind == "u" else 0.0
    peak = max(middle - low, high - middle, 1.0)
    page = samples[options.page * each :][:each].astype(np.float64)
    with np.errstate(invalid="ignore"):
        scaled = np.nan_to_num((page - middle) / peak).clip(-1, 1)
    return {"data": scaled.astype("<f4").tobytes(), "pages": -(-len(samples) // each)}
