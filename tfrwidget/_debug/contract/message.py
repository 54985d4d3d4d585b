"""TensorFlow Metadata's Schema message, from text, a file or an object, and back to text."""

import os
import re
from typing import Any

from ..._base.errors import TFRecordError
from ..._base.phrases import byte_size, printable, shortened
from ..._storage.places import single_file

SEQUENCE = "##SEQUENCE##"
"""The struct under which TFX lists the feature lists of a SequenceExample."""
TYPE_NAMES = ("TYPE_UNKNOWN", "BYTES", "FLOAT", "INT")
"""The schema's name for each kind of list."""
_MOST_BYTES = 16_000_000
_TEXT_START = re.compile(r"\W*\w+\s*:?\s*\{.*\}", re.DOTALL)
# Older TFX files have this setting, which is no constraint and which the message has dropped.
_LEGACY_SETTING = re.compile(r"^[ \t]*generate_legacy_feature_spec:.*", re.MULTILINE)


def schema_module() -> Any:
    try:
        from tensorflow_metadata.proto.v0 import schema_pb2
    except ModuleNotFoundError:
        raise ImportError("A schema needs the extra `schema`: install tfrwidget[schema].") from None
    except Exception as error:  # Version 1.21 declares that it takes protobuf 4 and 5, and fails.
        raise ImportError(
            "tensorflow-metadata cannot be loaded with this protobuf. Beside protobuf 4 or 5, as "
            "with an older TensorFlow, install 'tensorflow-metadata<1.18'."
        ) from error
    return schema_pb2


def schema_text(message: Any) -> str:
    """In ASCII, so that it can be saved in any encoding."""
    from google.protobuf import text_format

    return text_format.MessageToString(message, as_utf8=False)


def schema_message(given: Any) -> Any:
    """From a Schema, its text, or the path or URL of a file. A `.pb` file is the binary form."""
    schema = schema_module().Schema()
    if isinstance(given, type(schema)):
        return given
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"A schema is a path, its text or a Schema; not {type(given).__name__}.")
    if isinstance(given, str) and ("\n" in given or not given or _TEXT_START.match(given)):
        _require_small(len(given))
        return _parsed(given, schema, "The schema")
    source = single_file(given)
    _require_small(source.stamp.size)
    data = bytes(source.read(0, source.stamp.size))
    return _parsed(data, schema, source.path, is_binary=source.path.endswith(".pb"))


def _require_small(size: int) -> None:
    if size > _MOST_BYTES:
        raise TFRecordError(
            f"The schema has {byte_size(size)}, over the limit of {byte_size(_MOST_BYTES)}."
        )


def _parsed(data: str | bytes, schema: Any, name: str, *, is_binary: bool = False) -> Any:
    from google.protobuf import message, text_format

    try:
        if is_binary:
            return schema.FromString(data)
        text = data if isinstance(data, str) else data.decode()
        return text_format.Parse(_LEGACY_SETTING.sub("", text.lstrip("\ufeff")), schema)
    except UnicodeDecodeError:
        reason = "it is not UTF-8 text. Save it as UTF-8, or name a binary one *.pb."
    except (text_format.ParseError, message.DecodeError, RecursionError, ValueError) as error:
        reason = shortened(str(error), 300)
    raise TFRecordError(printable(f"{name} is not a TensorFlow Metadata schema: {reason}"))
