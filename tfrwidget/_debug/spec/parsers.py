"""The functions that take a parse spec or a description, and the names of their arguments."""

from typing import Any

from .constants import Unknown
from .feature_calls import DESCRIPTION, FeatureCall

# The spec's argument is marked with *, and that of the feature lists with **.
_SEQUENCE = "serialized *context_features **sequence_features"
_DATASET = "*description shuffle_queue_size transform **sequence_description"
_MULTI = "data_pattern index_pattern splits"
_TENSORFLOW = {
    "parse_single_example": "serialized *features",
    "parse_example": "serialized *features",
    "parse_example_dataset": "*features",
    "make_batched_features_dataset": "file_pattern batch_size *features",
    "TFExampleDecoder": "*keys_to_features",
    "parse_single_sequence_example": _SEQUENCE,
    "parse_sequence_example": _SEQUENCE,
    "TFSequenceExampleDecoder": "*keys_to_context_features **keys_to_sequence_features",
}
_TFRECORD_PACKAGE = {
    "TFRecordDataset": f"data_path index_path {_DATASET}",
    "MultiTFRecordDataset": f"{_MULTI} {_DATASET}",
    "tfrecord_loader": "data_path index_path *description shard **sequence_description",
    "example_loader": "data_path index_path *description",
    "sequence_loader": "data_path index_path *context_description **features_description",
    "multi_tfrecord_loader": f"{_MULTI} *description **sequence_description",
}


def given_spec(function: str, values: list[Any], named: dict[str, Any]) -> tuple[Any, Any] | None:
    """The features and feature lists that a call is given; None unless it is a parser's."""
    names = (_TENSORFLOW.get(function) or _TFRECORD_PACKAGE.get(function, "")).split()
    given = dict(zip((name.lstrip("*") for name in names), values, strict=False)) | named
    parts = [given.get(name.lstrip("*")) for name in names if name.startswith("*")]
    if function in _TENSORFLOW:
        return _copied(parts[0]), _copied(parts[1]) if parts[1:] else None
    # tf.data has a TFRecordDataset too, whose third argument is a number.
    if not any(isinstance(part, dict | list) for part in parts):
        return None
    return described(parts[0]), described(parts[1]) if parts[1:] else None


def _copied(part: Any) -> Any:
    """As it is at the time of the call."""
    return dict(part) if isinstance(part, dict) else part or {}


def described(description: Any) -> Any:
    """A description, which is a dict of type names or a list of keys, as a dict of FeatureCalls."""
    if isinstance(description, list):
        description = {key: None for key in description if isinstance(key, str | Unknown)}
    if not isinstance(description, dict):
        return description or {}
    return {
        key: FeatureCall(DESCRIPTION, {"type": name}, position=_position(name) or _position(key))
        for key, name in description.items()
    }


def _position(value: Any) -> Any:
    return getattr(value, "position", None)
