"""What the chunks of a WAV file say, and whether `tf.audio.decode_wav` accepts them."""

import struct
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

_CHUNK, _FORMAT = struct.Struct("<4sI"), struct.Struct("<HHIIHH")
_MOST_CHUNKS = 64
_PCM = 1
_SIZE_LEFT_OPEN = 0x7FFFF000  # From here on, the file was written to a pipe.
_SKIPPED_BEFORE_FORMAT = {b"JUNK", b"bext", b"iXML", b"qlty", b"mext", b"levl", b"link", b"axml"}


class Obstacle(Enum):
    """Why `decode_wav` refuses a file that other decoders read."""

    BITS = auto()
    """The samples are PCM, but not of 16 bits."""
    ENCODING = auto()
    """The samples are floats or compressed, or the header is of the extensible kind."""
    HEADER = auto()
    """The sizes in the fmt chunk contradict each other."""
    CHUNKS = auto()
    """A chunk is out of place, has an odd size, or has its size left open."""


class Wav(NamedTuple):
    """The form of one WAV file."""

    channels: int
    rate: int
    bits: int
    is_cut: bool
    obstacle: Obstacle | None

    @property
    def is_plain(self) -> bool:
        """Whether `decode_wav` reads it, provided that it is not cut."""
        return self.obstacle is None


def wav_form(data: bytes) -> Wav | None:
    """From the chunks alone, since a scan reads every header. None if it is no WAV file."""
    if data[:4] != b"RIFF" or data[8:12] != b"WAVE":
        return None
    fields, format_size, end = (0,) * 6, 0, 12
    for name, start, size in _chunks(data, is_padded=True):
        end = start + size
        if name == b"fmt " and start + _FORMAT.size <= len(data):
            fields, format_size = _FORMAT.unpack_from(data, start), size
        elif name == b"data":
            is_cut = end > len(data) and size < _SIZE_LEFT_OPEN
            break
    else:
        is_cut = end + _CHUNK.size > len(data)
    encoding, channels, rate, second_bytes, frame_bytes, bits = fields
    obstacle = None
    if encoding != _PCM or format_size not in (16, 18):
        obstacle = Obstacle.ENCODING
    elif bits != 16:
        obstacle = Obstacle.BITS
    elif not channels or (frame_bytes, second_bytes) != (2 * channels, 2 * channels * rate):
        obstacle = Obstacle.HEADER
    elif not is_cut and not _tensorflow_walks(data, frame_bytes):
        obstacle = Obstacle.CHUNKS
    return Wav(channels, rate, bits, is_cut, obstacle)


def _chunks(data: bytes, is_padded: bool) -> Iterator[tuple[bytes, int, int]]:
    """Name, start and size. RIFF pads a chunk to an even size, which TensorFlow overlooks."""
    position = 12
    for _ in range(_MOST_CHUNKS):
        if position + _CHUNK.size > len(data):
            return
        name, size = _CHUNK.unpack_from(data, position)
        yield name, position + _CHUNK.size, size
        position += _CHUNK.size + size + (size % 2 if is_padded else 0)


def _tensorflow_walks(data: bytes, frame_bytes: int) -> bool:
    """Whether `decode_wav` gets through the chunks to the file's end, and finds one of samples."""
    has_format = has_samples = False
    end = 0
    for name, start, size in _chunks(data, is_padded=False):
        end = start + size
        if size >= 1 << 31:
            return False
        if name == b"fmt ":
            has_format = True
        elif not has_format and name not in _SKIPPED_BEFORE_FORMAT:
            return False
        elif name == b"data":
            if has_samples or size % frame_bytes or end > len(data):
                return False
            has_samples = True
    return has_samples and end >= len(data)
