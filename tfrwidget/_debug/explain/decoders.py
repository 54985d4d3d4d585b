"""Errors of decode_raw and parse_tensor, and bytes that are given to the wrong decoder."""

import base64
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ..._faults.catalogue.fault import Fault
from ..._faults.catalogue.readers import Operation, WrongDecoder, WrongDtype
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._faults.catalogue.values import BadTensors, DtypeDrift, MisencodedValues, Misencoding
from ..._faults.detectors.arrays import array_probes
from ..._faults.detectors.misencoded import misencoding
from ..._protos.parsed import Key
from ..._schema.describe import column_shape, column_type
from ..._schema.feature_type import Format, Kind
from ..._schema.kinds import Header
from ..._stats.finder import Measure
from .context import CERTAIN, LIKELY, PLAUSIBLE, Answers, ExplainContext, cause

MOST_FEATURES = 4
_DTYPES = {"float": "float32", "double": "float64", "half": "float16"}
_DTYPES |= {"long": "int64", "int": "int32", "short": "int16", "byte": "uint8", "char": "uint8"}
_FILE_KINDS = (Kind.IMAGE, Kind.AUDIO, Kind.VIDEO, Kind.TENSOR, Kind.NPY, Kind.PICKLE)


def dtype_named(name: str) -> str:
    """NumPy's name for a dtype in an error of TensorFlow or PyTorch."""
    name = name.removeprefix("dt_")
    return _DTYPES.get(name, name)


def _misencoding(context: ExplainContext, key: Key) -> tuple[Misencoding, str] | None:
    items = context.sampled(key)
    return misencoding(items[0]) if items and isinstance(items[0], bytes) else None


def is_encoded(context: ExplainContext, key: Key) -> bool:
    """Whether a bytes feature is some encoding of an array, and not the array's own bytes."""
    feature_type = context.feature_type(key)
    if feature_type.is_text:
        return _misencoding(context, key) is not None
    return feature_type.kind in _FILE_KINDS or feature_type.format == Format.ZLIB


def raw_line(context: ExplainContext, key: Key, dtype: str) -> str:
    return context.snippets.decode_raw(context.snippets.feature(key.name), dtype)


def wrong_decoder(
    context: ExplainContext, key: Key, operation: Operation, facts: Mapping[str, Any] | None = None
) -> Fault:
    """A feature that needs another decoder, or that was written in a form that has none."""
    snippets, schema, held = context.snippets, context.schema, context.feature_type(key)
    each: Callable[..., str] = partial(snippets.each_value, key, schema)
    addresses = context.finder.find(key, Measure.BYTES).addresses
    if (held.is_text or held.kind == Kind.PICKLE) and (found := _misencoding(context, key)):
        is_picture = found[0] is Misencoding.BASE64_FILE and found[1] not in (
            Format.NONE,
            Format.NPY,
        )
        line = each(lambda text: snippets.decode_picture(snippets.decode_base64(text)), "uint8")
        example = context.sampled(key)[0][:60]
        return MisencodedValues(
            key, *found, example, snippet=line if is_picture else "", addresses=addresses
        )
    line = context.decoding_line(key)
    if held.format == Format.WAV:
        line = each(snippets.decode_wav, "float32")
    elif held.kind == Kind.NPY:
        dtype = held.dtype or "float32"
        line = each(partial(snippets.load_npy, dtype=dtype), dtype)
    elif held.kind == Kind.BYTES:
        line = f"{raw_line(context, key, 'uint8')}  # or the dtype that was written"
    is_array = schema.knows(key) and column_shape(schema, key)
    decoded = column_type(schema, key).lstrip("~") if is_array else ""
    more: dict[str, Any] = {**(facts or {}), "key": key, "addresses": addresses}
    return WrongDecoder(held, operation, decoded, snippet=line, **more)


def _is_tensor_of(header: Header | None, dtype: str) -> bool:
    return header is not None and (header.format, header.dtype) == (Format.TENSOR, dtype)


def tensor_dtype(context: ExplainContext, found: str, dtype: str) -> Answers:
    found, dtype, snippets = dtype_named(found), dtype_named(dtype), context.snippets
    for key, feature in context.bytes_features():
        if not any(header.format == Format.TENSOR for header in feature.headers.forms):
            continue
        if not (wrong := context.finder.find(key, Measure.HEADER, _is_tensor_of, found)):
            continue
        is_mixed = sum(wrong.counts().values()) < feature.byte_lengths.numbers.count
        faults = context.detected(key, array_probes) if is_mixed else []
        if drifts := [f for f in faults if isinstance(f, DtypeDrift)]:
            yield cause(CERTAIN if dtype in drifts[0].counts else LIKELY, drifts[0])
            continue
        parse = partial(snippets.parse_tensor, dtype=found)
        line = snippets.cast(snippets.each_value(key, context.schema, parse, found), dtype)
        fault = WrongDtype(
            f"tensors of {found}",
            True,
            dtype,
            Operation.PARSE_TENSOR,
            key=key,
            snippet=line,
            addresses=wrong.addresses,
        )
        is_alike = found.rstrip("123468") == dtype.rstrip("123468")
        yield cause(LIKELY + is_alike, fault)
    yield RuledOut(Reason.NO_SUCH_TENSOR, found)


def not_a_tensor(context: ExplainContext, start: str = "") -> Answers:
    """`start` is the beginning of the value, which some errors quote in base64."""
    quoted = base64.urlsafe_b64decode(start[: len(start) // 4 * 4])
    for at, (key, _) in enumerate(context.bytes_features()):
        feature_type = context.feature_type(key)
        if feature_type.kind == Kind.TENSOR:
            faults = context.detected(key, array_probes)
            yield from (cause(CERTAIN, fault) for fault in faults if isinstance(fault, BadTensors))
            continue
        items = (item for item in context.sampled(key) if isinstance(item, bytes))
        is_quoted = bool(quoted) and any(item.startswith(quoted) for item in items)
        may_be_array = not feature_type.is_text or is_encoded(context, key)
        if is_quoted or (at < MOST_FEATURES and may_be_array):
            fault = wrong_decoder(context, key, Operation.PARSE_TENSOR)
            yield cause(LIKELY + 10 if is_quoted else PLAUSIBLE - 10, fault)
    yield RuledOut(Reason.VALID_TENSORS)
