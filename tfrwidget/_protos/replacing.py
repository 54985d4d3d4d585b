"""An Example with some features replaced, added or removed."""

from collections.abc import Iterator, Mapping
from typing import Any

from .._base.errors import TFRecordError
from .encoding import encode_records
from .messages import message_class


def with_features(
    payload: bytes, changes: Mapping[str, Any], number: int
) -> tuple[bytes, set[str]]:
    """The new payload, and the names that got a value. `number` is the record's, for errors."""
    # An Example is a SequenceExample with no feature lists.
    parse = message_class("SequenceExample").FromString
    flat = dict(_flattened(changes))
    values = {name: value for name, value in flat.items() if value is not None}
    record, new = parse(payload), parse(next(encode_records([values], number)))
    features, lists = record.context.feature, record.feature_lists.feature_list
    for name in flat.keys() - values.keys():
        for held in (features, lists):
            for member in [each for each in held if _is_under(each, name)]:
                del held[member]
    for name, feature in new.context.feature.items():
        is_untyped = not feature.WhichOneof("kind")  # An empty list, which keeps the old kind.
        emptied = [each for each in features if is_untyped and _is_under(each, name)]
        for member in emptied:
            if kind := features[member].WhichOneof("kind"):
                del getattr(features[member], kind).value[:]
        if name in lists and name not in features:
            raise TFRecordError(
                f"record {number}, {name!r} is a feature list. Give its steps as Steps(...)."
            )
        if not emptied:
            features[name].CopyFrom(feature)
    for name, steps in new.feature_lists.feature_list.items():
        if name in features and name not in lists:
            del features[name]
        lists[name].CopyFrom(steps)
    if not lists:
        record.ClearField("feature_lists")
    changed = {*new.context.feature, *new.feature_lists.feature_list}
    return record.SerializeToString(deterministic=True), changed


def _flattened(changes: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in changes.items():
        if not isinstance(key, str):
            raise TFRecordError(f"A feature's name must be text, not {key!r}.")
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}/")
        else:
            yield prefix + key, value


def _is_under(member: str, name: str) -> bool:
    """Whether a stored key is this name, or one that a dict by this name was spread over."""
    return member == name or member.startswith(f"{name}/")
