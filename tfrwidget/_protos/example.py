"""Example, SequenceExample and ranking lists, told apart by structure."""

from itertools import islice
from typing import Any

import numpy as np

from .._base import limits
from .messages import has_unknown_fields, try_parse
from .parsed import Parsed, PayloadType, Values, object_array
from .wire import LENGTH, Field, fields

_LONG_FEATURE = 1 << 20
_MOST_FIELDS = 10_000


def feature_values(feature: Any) -> Values:
    match feature.WhichOneof("kind"):
        case "int64_list":
            return np.array(feature.int64_list.value, np.int64)
        case "bytes_list":
            return object_array(feature.bytes_list.value)
        case "float_list":
            floats = feature.float_list
            if (count := len(floats.value)) < 64:
                return np.array(floats.value, np.float32)
            # Written out again they are packed, which spares a Python float for each.
            floats.DiscardUnknownFields()
            return np.frombuffer(floats.SerializeToString()[-4 * count :], "<f4").copy()
    return None


def _features(message: Any) -> dict[str, Values]:
    entries = message.feature
    return {name: feature_values(entries[name]) for name in sorted(entries)}


def _only_fields(payload: bytes, outer: Field, numbers: list[int] | None = None) -> list[Field]:
    """Raises ValueError unless `outer` holds just these fields, or else just repeats of field 1."""
    inner = list(islice(fields(payload, outer.body, outer.end), _MOST_FIELDS + 1))
    expected = [(number, LENGTH) for number in numbers or [1] * min(len(inner), _MOST_FIELDS)]
    if [(field.number, field.wire_type) for field in inner] != expected:
        raise ValueError("not laid out as protobuf libraries write it")
    return inner


def _parse_huge(payload: bytes) -> Parsed | None:
    """An Example whose long bytes values are cut straight out. Protobuf would copy them twice."""
    features: dict[str, Values] = {}
    try:
        [whole] = _only_fields(payload, Field(0, LENGTH, 0, 0, 0, len(payload)), [1])
        for entry in _only_fields(payload, whole):
            key, feature = _only_fields(payload, entry, [1, 2])
            name = payload[key.body : key.end].decode()
            if feature.end - feature.body > _LONG_FEATURE and payload[feature.body] == 0x0A:
                [bytes_list] = _only_fields(payload, feature, [1])
                items = _only_fields(payload, bytes_list)
                features[name] = object_array(payload[item.body : item.end] for item in items)
            elif (message := try_parse("Feature", payload[feature.body : feature.end])) is None:
                return None
            else:
                features[name] = feature_values(message)
    except ValueError:
        return None
    has_values = any(values is not None for values in features.values())
    return Parsed(PayloadType.EXAMPLE, dict(sorted(features.items()))) if has_values else None


def parse_example(payload: bytes) -> Parsed | None:
    """None for other messages, many of which protobuf would accept as an Example with no values."""
    if len(payload) > limits.HUGE_RECORD_BYTES and (parsed := _parse_huge(payload)):
        return parsed
    if (message := try_parse("SequenceExample", payload)) is None:
        return None
    features = _features(message.context)
    entries = message.feature_lists.feature_list
    lists = {name: list(map(feature_values, entries[name].feature)) for name in sorted(entries)}
    has_values = any(values is not None for values in features.values()) or any(
        values is not None for steps in lists.values() for values in steps
    )
    # A message one level deeper, such as a ranking list, shows a whole map entry as each key.
    if not has_values and (
        has_unknown_fields(message) or any(name.startswith("\n") for name in [*features, *lists])
    ):
        return None
    return Parsed(PayloadType.SEQUENCE_EXAMPLE if lists else PayloadType.EXAMPLE, features, lists)


def parse_ranking(payload: bytes) -> Parsed | None:
    """The context as features, and the list's items as the steps of feature lists."""
    message = try_parse(PayloadType.RANKING, payload)
    if message is None or has_unknown_fields(message):
        return None
    context = _features(message.context.features)
    items = [_features(example.features) for example in message.examples]
    if all(values is None for item in [context, *items] for values in item.values()):
        return None
    names = sorted({name for item in items for name in item})
    return Parsed(PayloadType.RANKING, context, {n: [item.get(n) for item in items] for n in names})
