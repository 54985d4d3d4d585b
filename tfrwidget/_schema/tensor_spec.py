"""The dtype and shape that a value decodes to."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .feature_type import FeatureType, Kind
from .kinds import Header

Shape = tuple[int | None, ...]
"""None stands for a size that varies."""


def common_shape(shapes: Sequence[Sequence[int | None]]) -> Shape | None:
    """The sizes that all of these share. None if there are none, or if they differ in rank."""
    if len(set(map(len, shapes))) != 1:
        return None
    return tuple(sizes[0] if len(set(sizes)) == 1 else None for sizes in zip(*shapes, strict=True))


class TensorSpec(NamedTuple):
    """A dtype and a shape, as in `tf.TensorSpec`. An empty dtype or a None shape is unknown."""

    dtype: str
    shape: Shape | None

    @classmethod
    def of_item(cls, feature_type: FeatureType, header: Header | None = None) -> "TensorSpec":
        """What one bytes value decodes to, before any shape that the feature type gives it."""
        if feature_type.is_text:
            return cls("string", ())
        if not header or header.shape is None:
            is_flat = feature_type.kind not in (Kind.IMAGE, Kind.AUDIO, Kind.VIDEO, *_ARRAY_FILES)
            return cls(feature_type.dtype or "uint8", (None,) if is_flat else None)
        if feature_type.packs_floats and header.dtype == "uint8" and header.shape[-1] == 4:
            return cls("float32", (*header.shape[:-1], 1))
        return cls(header.dtype, header.shape)

    @classmethod
    def common(cls, specs: Iterable["TensorSpec"]) -> "TensorSpec":
        """The most specific spec that all of these fit."""
        distinct = set(specs)
        dtypes = {spec.dtype for spec in distinct}
        dtype = dtypes.pop() if len(dtypes) == 1 else ""
        shapes = [spec.shape for spec in distinct if spec.shape is not None]
        return cls(dtype, common_shape(shapes) if len(shapes) == len(distinct) else None)

    @property
    def size(self) -> int | None:
        """The number of elements; None unless every axis is known."""
        if self.shape is None or None in self.shape:
            return None
        return math.prod(size or 0 for size in self.shape)

    def stacked(self, *lead: int | None) -> "TensorSpec":
        """The spec of many such values, along these leading axes."""
        return self if self.shape is None else self._replace(shape=(*lead, *self.shape))

    def with_channels(self, channels: int) -> "TensorSpec":
        """What a picture decoder's `channels` argument makes of it; 0 keeps those stored."""
        if not channels or not self.shape:
            return self
        return self._replace(shape=(*self.shape[:-1], channels))

    def __str__(self) -> str:
        sizes = ",".join("?" if size is None else str(size) for size in self.shape or ())
        return f"{self.dtype}[{sizes}]" if sizes else self.dtype


_ARRAY_FILES = (Kind.TENSOR, Kind.NPY)
