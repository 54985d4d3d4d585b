"""Many serialized tensors at once, in the form that `tf.io.serialize_tensor` gives numbers.

That is `08 dtype 12 L shape 22 N content`. Tensors that agree up to their content have one dtype
and shape, so only one of them is parsed.
"""

from typing import NamedTuple

import numpy as np

from .._base.arrays import Array
from .spans import Spans, delimited, group_equal, offsets
from .tensor import TensorHeader, content_dtype, tensor_header, widen

_FEWEST = 8
_LONGEST_PREFIX = 255


class DenseTensors(NamedTuple):
    """Tensors of one dtype and shape."""

    header: TensorHeader
    members: Array
    """Their ascending positions among the values."""
    contents: Spans

    def stacked(self) -> Array | None:
        """Along a new first axis. None if they hold strings, or not what their shape needs."""
        stored = content_dtype(self.header, int(self.contents.lengths[0]))
        if stored is None:
            return None
        flat = widen(self.contents.joined().view(stored), self.header.dtype)
        return flat.reshape(len(self.members), *self.header.shape)


def group_dense_tensors(values: Spans) -> tuple[list[DenseTensors], Array]:
    """The groups, and the positions of the values that are in none."""
    data, octets = values.data, np.frombuffer(values.data, np.uint8)
    is_tensor = octets.take(values.starts, mode="clip") == 0x08
    if np.count_nonzero(is_tensor) < _FEWEST:
        return [], np.arange(len(values))
    is_tensor &= octets.take(values.starts + 1, mode="clip") < 0x80
    shape_tags, _, shape_ends = delimited(data, values.starts + 2)
    tags, bodies, ends = delimited(data, np.minimum(shape_ends, values.ends))
    is_tensor &= (shape_tags == 0x12) & (tags == 0x22) & (ends == values.ends) & (bodies < ends)
    dense = np.flatnonzero(is_tensor & (bodies - values.starts <= _LONGEST_PREFIX))
    numbers, _ = group_equal(Spans(data, values.starts[dense], bodies[dense]))
    in_groups = dense[np.argsort(numbers, kind="stable")]
    groups, is_left = [], np.ones(len(values), bool)
    for members in np.split(in_groups, offsets(np.bincount(numbers))[1:-1]) if len(dense) else ():
        if header := tensor_header(data[values.starts[members[0]] : ends[members[0]]]):
            groups.append(
                DenseTensors(header, members, Spans(data, bodies[members], ends[members]))
            )
            is_left[members] = False
    return sorted(groups, key=lambda group: group.members[0]), np.flatnonzero(is_left)
