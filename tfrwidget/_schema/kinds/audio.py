"""Encoded sound: WAV, FLAC, Ogg and MP3."""

import io
import re

from ..._base import limits
from ..._base.arrays import Array
from ..._base.errors import DecodeError, Failure
from ..feature_type import FeatureType, Format, Kind, Role
from .kind import Decoder, Header
from .wav import Wav, wav_form

__all__ = ["AUDIO", "Wav", "wav_form"]

_SIGNATURES = re.compile(
    rb"(?P<wav>RIFF....WAVE)|(?P<flac>fLaC[\0\x80])|(?P<ogg>OggS\0)|(?P<mp3>ID3[\2-\4]\0)",
    re.DOTALL,
)
_MP3_KILOBITS = (
    (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
    (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),
)


def _is_bare_mp3(data: bytes) -> bool:
    """Two sync bytes are common in raw pixels, so three layer III frames must follow each other."""
    position = 0
    for _ in range(3):
        head = data[position : position + 3]
        if len(head) < 3 or head[0] != 0xFF or head[1] & 0xE6 != 0xE2:
            return False
        version, rate_index = head[1] >> 3 & 3, head[2] >> 2 & 3
        kilobits = _MP3_KILOBITS[version == 3][head[2] >> 4]
        if version == 1 or rate_index == 3 or not kilobits:
            return False
        rate = (44100, 48000, 32000)[rate_index] >> (2, 0, 1, 0)[version]
        position += (144_000 if version == 3 else 72_000) * kilobits // rate + (head[2] >> 1 & 1)
    return True


def _sound_format(data: bytes) -> Format | None:
    if match := _SIGNATURES.match(data):
        return Format(str(match.lastgroup))
    return Format.MP3 if _is_bare_mp3(data) else None


def _recognise(data: bytes) -> Header | None:
    if not (name := _sound_format(data)):
        return None
    import soundfile

    try:
        info = soundfile.info(io.BytesIO(data))
    except soundfile.SoundFileError:
        return Header(name)
    return Header(name, "float32", (info.frames, info.channels), rate=info.samplerate)


def _decode(data: bytes, feature_type: FeatureType) -> Array:
    """Samples by channels, from -1 to 1, as `tf.audio.decode_wav` gives them."""
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as sound:
            limits.check_value_size(4 * sound.frames * sound.channels)
            samples: Array = sound.read(dtype="float32", always_2d=True)
    except soundfile.SoundFileError as error:
        why = getattr(error, "error_string", error)
        reason = Failure.INVALID if _sound_format(data) else Failure.WRONG_FORMAT
        if (wav := wav_form(data)) and wav.is_cut:
            reason = Failure.CUT
        raise DecodeError(f"the sound cannot be decoded ({why})", reason) from None
    return samples


AUDIO = Decoder(Kind.AUDIO, _decode, _recognise, role=Role.WAVEFORM)
