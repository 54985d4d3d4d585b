"""The features of an episode that are played side by side."""

from contextlib import suppress

from .._base.errors import TFRecordError
from .._protocol.record import Card
from .._protos.parsed import Parsed
from .._schema.feature_type import Kind
from .._schema.kinds import video
from .._schema.schema import Schema
from .._schema.value import Value


def is_camera(value: Value) -> bool:
    """Whether it is a video, or has a picture for each step."""
    return value.feature_type.kind == Kind.VIDEO or (value.has_frames and value.step_count > 1)


def cameras_first(cards: list[Card]) -> list[Card]:
    """Several cameras lead together, in the order of their names."""
    cameras = [card for card in cards if card["kind"] == "feature" and card.get("isCamera")]
    if len(cameras) < 2:
        return cards
    others = [card for card in cards if not card.get("isCamera")]
    return [*sorted(cameras, key=lambda card: card["name"]), *others]


def frames_of_videos(schema: Schema, record: Parsed) -> int:
    """The steps of a record that has only encoded videos to count by. One alone needs none."""
    keys = [key for key in record.keys() if schema.knows(key)]  # noqa: SIM118
    videos = [key for key in keys if schema.reading(key).kind == Kind.VIDEO]
    counts = [0]
    for key in videos if len(videos) > 1 else ():
        with suppress(TFRecordError):
            counts += map(video.frame_count, schema.value(key, record).items[:1])
    return max(counts)
