"""Errors of an operation that gets another dtype, rank or picture than it takes."""

from ..._faults.catalogue.pipeline_errors import OperandsDiffer
from ..._faults.catalogue.reader_shapes import PictureIsFlat, SidesDiffer
from ..._faults.catalogue.readers import DtypesDiffer, Operation
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._faults.detectors.sizes import PICTURE_CHANNELS
from ..._schema.conventions.labels import is_label
from ..._schema.feature_type import Kind
from ..._schema.kinds import Header
from ..._schema.tensor_spec import TensorSpec
from ..._stats.finder import Measure
from .context import LIKELY, PLAUSIBLE, POSSIBLE, Answers, ExplainContext, Shape, cause
from .decoders import MOST_FEATURES, dtype_named, wrong_decoder
from .lists import unequal_lists
from .losses import wrong_rows
from .model_inputs import other_channels
from .sources import label_key, numeric_keys, open_shape, picture_key, stored_dtype, stored_shape


def wrong_dtype(
    context: ExplainContext,
    found: str,
    dtype: str,
    is_of_labels: bool = False,
    is_unordered: bool = False,
) -> Answers:
    """With `is_unordered`, the error does not say which of the two is the records' dtype."""
    found, dtype = dtype_named(found), dtype_named(dtype)
    if is_unordered and found == "float32":
        found, dtype = dtype, found
    keys = [key for key in numeric_keys(context) if stored_dtype(context, key) == found]
    key = label_key(context) if is_of_labels else next(iter(keys), None)
    fault = DtypesDiffer(found, dtype, key=key, snippet=context.snippets.cast("values", dtype))
    yield cause(LIKELY if keys == [key] else PLAUSIBLE, fault)


def strings_as_numbers(context: ExplainContext) -> Answers:
    """Bytes that were never decoded, or names that were never turned into ids."""
    for key, _ in context.bytes_features()[: 2 * MOST_FEATURES]:
        held = context.feature_type(key)
        score = PLAUSIBLE + 5 if is_label(key, held) else POSSIBLE if held.is_text else PLAUSIBLE
        yield cause(score, wrong_decoder(context, key, Operation.CAST))
    yield RuledOut(Reason.NO_STRINGS)


def not_broadcast(context: ExplainContext, first: Shape, second: Shape) -> Answers:
    yield from unequal_lists(context, first, second)
    longer, shorter = sorted((first, second), key=len, reverse=True)
    channels = {*longer[-1:], *shorter[-1:]}
    if len(longer) > 2 and len(channels) == 2 and channels <= {*PICTURE_CHANNELS}:
        yield from other_channels(context, longer[-1], shorter[-1])
    elif len(first) == len(second) > 1 and first[1:] == second[1:] == (1,):
        yield from wrong_rows(context, max(first[0], second[0]), min(first[0], second[0]))
    yield cause(POSSIBLE, OperandsDiffer(open_shape(first), open_shape(second)))


def sizes_differ(context: ExplainContext, first: int, second: int) -> Answers:
    """PyTorch names only the two sizes of one axis."""
    if picture_key(context) and {first, second} <= {*PICTURE_CHANNELS}:
        yield from other_channels(context, first, second)
    yield from not_broadcast(context, (first,), (second,))


def flat_picture(context: ExplainContext, found: Shape = ()) -> Answers:
    """An operation on pictures gets too few axes. `found` is the shape, if the error tells."""
    keys = [key for key in numeric_keys(context) if context.feature_type(key).kind != Kind.IMAGE]
    key = picture_key(context) or next(iter(keys), None)
    if key and context.feature_type(key).kind == Kind.IMAGE and len(found) < 2:
        yield cause(PLAUSIBLE, wrong_decoder(context, key, context.raw_decoder))
        return
    stored, shape, line = stored_shape(context, key) if key else (), None, ""
    if len(found) == 2:
        shape, line = open_shape((*found, 1)), "values[..., None]"
    elif len(stored) in (2, 3) and min(stored) > 0:
        shape = (*stored, 1)[:3]
        line = context.snippets.reshape("values", shape)
    elif key and len(stored) == 3:
        line = context.snippets.reshaped("values", key, context.schema)
    given = TensorSpec(stored_dtype(context, key) if key else "", open_shape(found or (-1,)))
    fault = PictureIsFlat("an operation on pictures", given, shape, key=key, snippet=line)
    yield cause(LIKELY if line else PLAUSIBLE, fault)


def _is_smaller(header: Header | None, sides: Shape) -> bool:
    shape = header.shape if header and header.mode and header.shape else sides
    return any(size < side for size, side in zip(shape, sides, strict=False))


def small_picture(context: ExplainContext, found: Shape, shape: Shape) -> Answers:
    """A random crop of this `shape` does not fit in a picture."""
    if found[2:] < shape[2:] and len(found) == 3:
        yield from other_channels(context, found[2], shape[2])
        return
    key, line = picture_key(context), context.snippets.resize("values", shape[:2])
    fault = SidesDiffer(found[:2], shape[:2], key=key, snippet=line)
    if key and context.feature_type(key).kind == Kind.IMAGE:
        fault.addresses = context.finder.find(key, Measure.HEADER, _is_smaller, shape[:2]).addresses
        fault.is_everywhere = len(fault.addresses) in (0, context.total)
    yield cause(LIKELY if len(fault.addresses) else PLAUSIBLE, fault)
