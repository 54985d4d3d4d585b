"""The registry of kinds of bytes value. A new kind is a file here and a place in KINDS."""

from . import audio, image, messages, pickled, raw, tensor, text, video
from .kind import Decoder, Header

__all__ = ["KINDS", "Decoder", "Header", "recognise"]

KINDS: dict[str, Decoder] = {
    kind.name: kind
    for kind in (
        image.IMAGE,
        audio.AUDIO,
        video.VIDEO,
        tensor.TENSOR,
        tensor.NPY,
        pickled.PICKLE,
        messages.EXAMPLE,
        text.JSON,
        messages.PROTOBUF,
        text.TEXT,
        raw.RAW,
        raw.BYTES,
    )
}


def recognise(data: bytes) -> tuple[Decoder, Header] | None:
    """The first kind that knows these bytes."""
    for kind in KINDS.values():
        if header := kind.recognise(data):
            return kind, header
    return None
