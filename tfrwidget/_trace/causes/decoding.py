"""How a replay decoded a feature, held against how the feature is stored."""

import math

import numpy as np

from ..._codegen.snippets import PILLOW_MODES, Framework, Snippets
from ..._faults.catalogue.pipelines import Correction
from ..._faults.catalogue.reader_shapes import SidesDiffer, WrongChannels
from ..._faults.catalogue.readers import Operation, ReaderFault, WrongDecoder, WrongDtype
from ..._schema.dtypes import itemsize
from ..._schema.feature_type import Kind, Role
from ..lines.expressions import Expression
from ..replay import Replay
from .context import Cause, TraceContext

PICTURE_DECODERS = (
    "decode_jpeg",
    "decode_png",
    "decode_image",
    "decode_bmp",
    "decode_webp",
    "open",
)
DECODERS = {
    **dict.fromkeys(PICTURE_DECODERS, Kind.IMAGE),
    "decode_raw": Kind.RAW,
    "parse_tensor": Kind.TENSOR,
    "decode_wav": Kind.AUDIO,
    "load": Kind.NPY,
}
_FLOATS_BY_SIZE = {2: "float16", 4: "float32", 8: "float64", 1: "uint8"}


def is_picture(context: TraceContext, replay: Replay, feature: str | None) -> bool:
    feature_type = context.feature_type(feature)
    is_known = feature_type is not None and feature_type.role in (Role.PICTURE, Role.MASK)
    return is_known or replay.last_call(feature, *PICTURE_DECODERS) is not None


def dtype_used(call: Expression) -> str:
    """The dtype that a decoder is asked for."""
    if call.tensor:
        return call.tensor.spec.dtype
    given = call.argument(1, "out_type", "dtype")
    if given is None or given.value is None:
        return "float64"
    if isinstance(given.value, type | str):
        return np.dtype(given.value).name
    return str(getattr(given.value, "name", given.value)).removeprefix("torch.")


def wrong_decoder(context: TraceContext, call: Expression | None) -> Cause | None:
    """If the decoder is for another kind of value than the stored one."""
    if not call or not (key := context.key(call.feature)) or not call.subject:
        return None
    stored, snippets = context.schema.reading(key), Snippets(_framework(call))
    is_other_dtype = stored.kind == Kind.TENSOR and stored.dtype not in ("", dtype_used(call))
    is_compressed = stored.kind == Kind.RAW and bool(stored.format) and call.subject.operation == ""
    if DECODERS[call.operation] == stored.kind and not (is_other_dtype or is_compressed):
        return None
    if stored.kind == Kind.NPY:
        line = snippets.load_npy(call.subject.text, stored.dtype)
    elif stored.kind == Kind.AUDIO:
        line = snippets.decode_wav(call.subject.text)
    else:
        line = snippets.decoded(key, context.schema, call.subject.text)
    if not line:
        return None
    fault: ReaderFault = WrongDecoder(stored, call.operation, stored.dtype, snippet=line)
    if is_other_dtype and DECODERS[call.operation] == stored.kind:
        fault = WrongDtype(stored.dtype, True, dtype_used(call), Operation.PARSE_TENSOR)
    # Sizes that other features hold may not be parsed by the user's spec.
    is_usable = not any(isinstance(size, str) for size in stored.shape or ())
    return Cause(fault, (call.replaced(line) if is_usable else None,), key.name)


def wrong_dtype(
    context: TraceContext, replay: Replay, feature: str | None, wanted: int | None = None
) -> Cause | None:
    """If raw bytes are decoded as another dtype than theirs. `wanted` is a count that must fit."""
    call, stored = replay.last_call(feature, "decode_raw"), context.feature_type(feature)
    values = context.stored(replay.address, feature)
    if not call or not stored or values.dtype != object or not len(values):
        return None
    size, used = len(values[0]), dtype_used(call)
    dtype = stored.dtype if stored.kind == Kind.RAW else used
    if wanted and size != wanted * itemsize(dtype):
        dtype = _FLOATS_BY_SIZE.get(size // wanted, used) if size % wanted == 0 else used
    if dtype == used or size % itemsize(dtype):
        return None
    counts = size, size // itemsize(dtype), size // itemsize(used)
    is_sure = not stored.is_guess and dtype == stored.dtype
    fault = WrongDtype(dtype, is_sure, used, Operation.DECODE_RAW, *counts)
    keyword = "out_type" if call.framework is Framework.TENSORFLOW else "dtype"
    text = Snippets(_framework(call)).dtype(dtype)
    return Cause(fault, (call.with_argument(1, keyword, text),), feature)


def picture_mismatch(
    replay: Replay,
    at: Expression | None,
    found: tuple[int, ...],
    wanted: tuple[int, ...],
    *,
    feature: str | None,
    is_everywhere: bool,
) -> Cause | None:
    """A picture of another size or other channels than is needed. `at` is where to resize it."""
    if min(len(found), len(wanted)) < 2 or max(len(found), len(wanted)) > 3:
        return None
    found, wanted = ((*shape, 1)[:3] for shape in (found, wanted))
    if max(found[2], wanted[2]) > 4:  # Channels first.
        found, wanted, at = (*found[1:], found[0]), (*wanted[1:], wanted[0]), None
    decoder = replay.last_call(feature, *PICTURE_DECODERS)
    if found[2] != wanted[2] and wanted[2] in PILLOW_MODES:
        fault = WrongChannels(found[2], wanted[2], are_odd=not is_everywhere)
        return Cause(fault, (decoder and _with_channels(decoder, wanted[2]),), feature)
    if found[:2] == wanted[:2]:
        return None
    resized = _resized(decoder, at, wanted) if min(wanted) > 0 else None
    return Cause(SidesDiffer(found[:2], wanted[:2], is_everywhere), (resized,), feature)


def _with_channels(decoder: Expression, channels: int) -> Correction:
    if decoder.operation == "open":
        return decoder.replaced(f'{decoder.text}.convert("{PILLOW_MODES[channels]}")')
    return decoder.with_argument(1, "channels", str(channels))


def _resized(
    decoder: Expression | None, at: Expression | None, wanted: tuple[int, ...]
) -> Correction | None:
    height, width, channels = wanted
    if decoder and decoder.operation == "open":
        return decoder.replaced(f"{decoder.text}.resize(({width}, {height}))")
    if not at or not at.tensor or len(at.tensor.shape) != 3:
        return None
    snippets, text = Snippets(at.framework), at.atom
    if at.framework is not Framework.TENSORFLOW:
        return at.replaced(snippets.resize(text, (height, width)))
    if not decoder or decoder.operation == "decode_image":
        text = snippets.ensure_shape(at.text, (None, None, channels))
    text, dtype = snippets.resize(text, (height, width)), at.tensor.spec.dtype
    return at.replaced(text if dtype == "float32" else snippets.cast(text, dtype))


def asked_shape(call: Expression) -> tuple[int, ...] | None:
    """The shape given to `reshape` or `set_shape`, with -1 for a size that is left open."""
    shape = call.argument(1, "shape", "newshape")
    if shape is None or shape.value is None:
        return None
    is_spread = call.framework is not Framework.TENSORFLOW and shape.number is not None
    sizes = [each.value for each in call.operands[1:]] if is_spread else shape.value
    try:
        return tuple(-1 if size is None else int(np.ravel(size)[0]) for size in sizes)
    except (TypeError, ValueError, NotImplementedError):
        return None


def fixed_count(shape: tuple[int, ...]) -> int | None:
    return math.prod(shape) if min(shape, default=0) >= 0 else None


def _framework(call: Expression) -> Framework:
    """A decoder's operand is bytes, and one that fails has no result to tell its framework by."""
    return Framework.PYTORCH if call.text.startswith("torch.") else call.framework
