"""UTF-8 text, and JSON."""

import json
from typing import Any

from ..._base.errors import DecodeError
from ..._protos.wire import is_text
from ..feature_type import FeatureType, Format, Kind
from .kind import Decoder, Header

_JSON_CHECKED = 1 << 20


def _decode(data: bytes, feature_type: FeatureType) -> str:
    return data.decode(errors="backslashreplace")


def load_json(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise DecodeError(f"not valid JSON ({error})") from None


def _recognise_json(data: bytes) -> Header | None:
    if data[:64].lstrip()[:1] + data[-64:].rstrip()[-1:] not in (b"{}", b"[]"):
        return None
    try:
        if len(data) < _JSON_CHECKED:
            load_json(data)
    except DecodeError:
        return None
    return Header(Format.JSON) if is_text(data) else None


TEXT = Decoder(
    Kind.TEXT, _decode, lambda data: Header(Format.TEXT) if is_text(data) else None, False
)
JSON = Decoder(Kind.JSON, _decode, _recognise_json)
