"""Errors of a model or a layer that is given batches of another shape than it takes."""

import math
from collections.abc import Iterator

from ..._faults.catalogue.models import ChannelAxisMisplaced, InputDiffers, NotBatched
from ..._faults.catalogue.pipeline_errors import UnknownRank
from ..._faults.catalogue.reader_shapes import SidesDiffer, WrongChannels
from ..._faults.catalogue.sizes import CHANNELS
from ..._faults.detectors.sizes import PICTURE_CHANNELS
from ..._protos.parsed import Key
from ..._schema.feature_type import Kind
from .batching import resized_channels
from .context import (
    CERTAIN,
    LIKELY,
    PLAUSIBLE,
    POSSIBLE,
    Answers,
    Cause,
    ExplainContext,
    Shape,
    cause,
    likely,
)
from .reshaping import wrong_size
from .sources import fits, holder, numeric_keys, open_shape, picture_key, stored_shape

_TO_MODEL_SIZE = "tf.image.resize(values, model.input_shape[1:3])"


def wrong_input(context: ExplainContext, found: Shape, shape: Shape) -> Iterator[Cause]:
    """`found` is what a Keras model got, and `shape` what it takes, with the batch axis."""
    row, wanted = found[1:], shape[1:]
    key = holder(context, row) or (picture_key(context) if len(row) > 1 else None)
    is_sized = min((*row, *wanted), default=0) >= 0
    if len(found) == len(wanted) and _lacks_last_axis(context, found, wanted):
        yield cause(LIKELY, _differs(found, shape, key, "values[..., None]"))
    elif fits(found, wanted):
        single = holder(context, found)
        score = CERTAIN if single or max(wanted, default=0) > 0 else PLAUSIBLE
        yield cause(score, NotBatched(open_shape(found), open_shape(shape), key=single))
    elif is_sized and len(row) != len(wanted) and math.prod(row) == math.prod(wanted):
        line = context.snippets.reshape("values", wanted)
        yield cause(LIKELY, _differs(found, shape, key or _of_size(context, math.prod(row)), line))
    elif row and fits(row[1:], wanted):
        yield cause(LIKELY, InputDiffers(open_shape(found), open_shape(shape), True))
    elif len(row) == 3 and row[0] in PICTURE_CHANNELS and fits((*row[1:], row[0]), wanted):
        key, line = picture_key(context), "tf.transpose(values, [1, 2, 0])"
        fault = ChannelAxisMisplaced(open_shape(found), row[0], False, key=key, snippet=line)
        yield cause(LIKELY, fault)
    elif len(wanted) == 3 and len(row) in (2, 3) and picture_key(context):
        yield from _other_pictures(context, (*row, 1)[:3], wanted)
    elif is_sized and (causes := likely(wrong_size(context, math.prod(row), math.prod(wanted)))):
        yield from causes
    else:
        flat = _of_size(context, math.prod(row)) if len(row) == 1 else None
        stored = stored_shape(context, flat) if flat else ()
        is_unshaped = len(stored) == len(wanted) > 1 and fits(stored, wanted)
        line = context.snippets.reshape("values", stored) if is_unshaped else ""
        yield cause(LIKELY if key or flat else PLAUSIBLE, _differs(found, shape, flat or key, line))


def _lacks_last_axis(context: ExplainContext, found: Shape, wanted: Shape) -> bool:
    """As grey pictures and plain series do. Otherwise, one axis too few is that of the batch."""
    if not fits((*found[1:], 1), wanted) or (fits(found, wanted) and wanted[-1] > 0):
        return False
    is_batch = holder(context, found[1:]) is not None and holder(context, found) is None
    return wanted[-1] == 1 or is_batch


def _differs(found: Shape, shape: Shape, key: Key | None, line: str = "") -> InputDiffers:
    return InputDiffers(open_shape(found), open_shape(shape), key=key, snippet=line)


def _of_size(context: ExplainContext, elements: int) -> Key | None:
    shapes = ((key, stored_shape(context, key)) for key in numeric_keys(context))
    return next((key for key, shape in shapes if math.prod(shape) == elements), None)


def _other_pictures(context: ExplainContext, found: Shape, wanted: Shape) -> Iterator[Cause]:
    """Both are height, width and channels."""
    key = holder(context, found) or picture_key(context)
    if not fits(found[2:], wanted[2:]):
        yield from other_channels(context, found[2], wanted[2], key)
    if not fits(found[:2], wanted[:2]):
        line = context.snippets.resize("values", wanted[:2]) if min(wanted[:2]) > 0 else ""
        sides = open_shape(found[:2]), open_shape(wanted[:2])
        yield cause(LIKELY, SidesDiffer(*sides, key=key, snippet=line))


def other_channels(
    context: ExplainContext, have: int, channels: int, key: Key | None = None
) -> Iterator[Cause]:
    """Pictures that `have` other channels than an operation or a layer takes."""
    key = key or picture_key(context)
    if key and (odd := list(resized_channels(context, have, channels, needs_both=True))):
        yield from (each._replace(score=CERTAIN) for each in odd)
        return
    is_file = key is not None and context.feature_type(key).kind == Kind.IMAGE
    line = context.picture_line(key, channels) if key and is_file and channels in CHANNELS else ""
    is_stored = key is not None and (*stored_shape(context, key), 1)[2:3] == (have,)
    fault = WrongChannels(have, channels, key=key, snippet=line)
    yield cause(LIKELY + 5 if is_stored else PLAUSIBLE, fault)


def wrong_rank(context: ExplainContext, found: Shape, rank: int) -> Answers:
    """A layer says only how many axes it takes."""
    return wrong_input(context, found, (-1,) * min(rank, 8))


def wrong_last_axis(
    context: ExplainContext, found: Shape, width: int, outer: Shape = ()
) -> Answers:
    """A layer says only its last size. `outer` is what the model itself was given."""
    if len(found) == 2:
        return wrong_width(context, found[1], width, outer)
    return wrong_input(context, found, (*(-1 for _ in found[1:]), width))


def unmultiplied(context: ExplainContext, found: Shape, shape: Shape) -> Answers:
    """`shape` is that of a dense layer's weights."""
    return wrong_width(context, (-1, *found)[-1], (*shape, -1)[0])


def wrong_width(context: ExplainContext, have: int, width: int, outer: Shape = ()) -> Answers:
    """A dense layer, or the like, that takes `width` values and gets `have`."""
    found, shape, picture = (-1, have), (-1, width), picture_key(context)
    if picture and have in PICTURE_CHANNELS and width in PICTURE_CHANNELS:
        yield from other_channels(context, have, width)
        return
    whole, flat = _of_size(context, width), _of_size(context, have)
    if whole and len(stored := stored_shape(context, whole)) > 1 and have in stored:
        line = context.snippets.reshape("values", [-1])
        yield cause(LIKELY, _differs((-1, *stored), shape, whole, line))
    elif len(outer) == 4 or (picture and not outer and flat in (None, picture)):
        # Layers before this one may have changed the sizes, so only a plain Flatten tells more.
        row = outer[1:] or (stored_shape(context, flat) if flat else ())
        pixels = math.prod(row[:2]) if len(row) == 3 and math.prod(row) == have else 0
        if pixels > 0 and width in (pixels, 3 * pixels):
            yield from other_channels(context, row[2], width // pixels)
        else:
            line = _TO_MODEL_SIZE if context.is_tensorflow else ""
            fault = SidesDiffer(open_shape(row[:2]), (), key=picture, snippet=line)
            yield cause(LIKELY if outer else PLAUSIBLE, fault)
    else:
        yield from wrong_input(context, found, shape)


def wrong_convolution(context: ExplainContext, found: Shape, channels: int) -> Answers:
    """PyTorch takes channels first, and takes a batch with too few axes for one element."""
    row = found[1:]
    if row[-1:] == (channels,):
        key = holder(context, row) or picture_key(context)
        order = ", ".join(map(str, [len(row) - 1, *range(len(row) - 1)]))
        line = f"values.permute({order})"
        yield cause(CERTAIN, ChannelAxisMisplaced(found, channels, True, key=key, snippet=line))
    elif channels == 1 and found[:1] == (1,) and not holder(context, (*row[1:], *row[:1])):
        key = holder(context, row[1:]) or picture_key(context)
        yield cause(LIKELY, _differs(row, (-1, 1, *row[1:]), key, "values[None]"))
    elif len(row) == 3 and (have := min(row[0], row[2])) in CHANNELS:
        yield from other_channels(context, have, channels)
    else:
        yield cause(PLAUSIBLE, _differs(found, (-1, channels, *row[1:]), holder(context, row)))


def flat_convolution(context: ExplainContext, found: Shape) -> Answers:
    """A PyTorch convolution of pictures gets a batch with too few or too many axes."""
    key = _of_size(context, math.prod(found[1:])) or picture_key(context)
    stored = (*stored_shape(context, key), 1)[:3] if key else ()
    is_flat = len(found) == 2 and len(stored) == 3 and math.prod(stored) == found[1]
    line = f"{context.snippets.reshape('values', stored)}.permute(2, 0, 1)" if is_flat else ""
    yield cause(LIKELY if is_flat else PLAUSIBLE, _differs(found, (-1,) * 4, key, line))


def unknown_sizes(context: ExplainContext) -> Answers:
    """Keras builds its layers from the shape that the dataset declares."""
    key = picture_key(context) or next(iter(numeric_keys(context)), None)
    shape = stored_shape(context, key) if key else (-1,)
    line = context.snippets.ensure_shape("values", shape) if min(shape, default=0) >= 0 else ""
    yield cause(PLAUSIBLE if line else POSSIBLE, UnknownRank("the model", key=key, snippet=line))
