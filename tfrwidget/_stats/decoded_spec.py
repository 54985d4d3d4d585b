"""The dtype and shape that a feature decodes to, over all the records of a profile."""

from .._protos.parsed import Key
from .._schema.describe import column_shape, element_name
from .._schema.feature_type import Kind
from .._schema.schema import Schema
from .._schema.tensor_spec import TensorSpec, common_shape
from .statistics import FeatureStatistics


def decoded_spec(key: Key, found: FeatureStatistics, schema: Schema) -> TensorSpec | None:
    """A size that varies is None. There is no spec if no record has the feature with a kind."""
    lengths = found.steps if key.is_list else found.lengths
    if not lengths.numbers.count or not schema.knows(key):
        return None
    reading, stored = schema.reading(key), schema.column(key).stored
    dtype = "str" if reading.is_text else TensorSpec.of_item(reading).dtype
    if reading.kind == Kind.NUMBERS:
        dtype = element_name(reading, stored)
    ranges = column_shape(schema, key, (int(lengths.numbers.min), int(lengths.numbers.max)))
    shape = [low if low == high >= 0 else None for low, high in ranges]
    seen = [header.shape for header in found.headers.forms if header.shape]
    if reading.shape is None and shape and (item := common_shape(seen)):
        for axis, size in enumerate(reversed(item[-len(shape) :]), 1):
            shape[-axis] = None if size is None else shape[-axis]
    return TensorSpec(dtype, tuple(shape))
