"""TensorBoard's Event, as the features step, tag and value."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._base.errors import TFRecordError
from .messages import try_parse
from .parsed import Parsed, PayloadType, Values, object_array
from .tensor import parse_tensor

_PLAUSIBLE_TIMES = (1e8, 1e11)


def parse_event(payload: bytes) -> Parsed | None:
    event = try_parse("Event", payload) if payload.startswith(b"\x09") else None
    what = None if event is None else event.WhichOneof("kind")
    if event is None or not what or not _PLAUSIBLE_TIMES[0] < event.wall_time < _PLAUSIBLE_TIMES[1]:
        return None
    columns: dict[str, list[Any]] = defaultdict(list, step=[event.step])
    if what == "summary":
        # Scalars first, so that value i belongs to tag i.
        contents = [(entry.tag, list(_contents(entry))) for entry in event.summary.value]
        for tag, parts in sorted(contents, key=lambda pair: not _is_scalar(pair[1])):
            columns["tag"].append(tag)
            for name, item in parts:
                columns[name].append(item)
    else:
        columns[what].append(getattr(event, what))
    features: dict[str, Values] = {
        name: object_array(items) if isinstance(items[0], bytes) else np.array(items)
        for name, items in columns.items()
    }
    return Parsed(PayloadType.EVENT, features | {"wall_time": np.array([event.wall_time])})


def _is_scalar(parts: list[tuple[str, Any]]) -> bool:
    return bool(parts) and parts[0][0] == "value"


def _contents(entry: Any) -> Iterator[tuple[str, Any]]:
    match entry.WhichOneof("kind"):
        case "simple_value":
            yield "value", np.float32(entry.simple_value)
        case "image" | "audio" as medium:
            yield medium, getattr(entry, medium).encoded
        case "histogram":
            yield from (("bucket_limit", limit) for limit in entry.histogram.bucket_limit)
            yield from (("bucket", count) for count in entry.histogram.bucket)
        case "tensor":
            yield from _tensor_contents(entry.tensor)


def _tensor_contents(data: bytes) -> list[tuple[str, Any]]:
    """TensorFlow 2 logs everything as a tensor; pictures and sound are among its strings."""
    try:
        tensor = parse_tensor(data)
    except TFRecordError:
        return [("tensor", data)]
    if tensor.dtype != object:
        is_scalar = tensor.ndim == 0 and tensor.dtype.kind != "c"
        return [("value", tensor[()] * np.float32(1)) if is_scalar else ("tensor", data)]
    media = {b"\x89PNG": "image", b"GIF8": "image", b"RIFF": "audio"}
    found = [(media[item[:4]], item) for item in tensor.flat if item[:4] in media]
    return found or [("text", item) for item in tensor.flat]
