"""One column of one record, decoded on demand."""

import math
from functools import cached_property
from typing import Any

import numpy as np

from .._base import limits
from .._base.arrays import Array
from .._base.errors import DecodeError, Failure
from .._protos.parsed import Key, Parsed, Values, kind_of, object_array
from .dtypes import itemsize
from .feature_type import REST, FeatureType, Kind, Role
from .kinds import KINDS, Header
from .sizes import reshaped, resolve, stored_sizes
from .tensor_spec import TensorSpec

Decoded = Array | str | list[Any] | None
_ITEM_BYTES = {dtype.name: dtype.itemsize for dtype in map(np.dtype, np.typecodes["All"])}
_ARRAY_KINDS = (Kind.NUMBERS, Kind.RAW, Kind.TENSOR, Kind.NPY)
_SMALLEST_FRAME = 8


class Value:
    """What one record holds in one column, with the FeatureType that says how to decode it."""

    def __init__(self, key: Key, feature_type: FeatureType, record: Parsed) -> None:
        self.key = key
        self.feature_type = feature_type
        self.record = record
        self.steps = record.steps(key)
        self._latest_item: tuple[int, Any] = (-1, None)
        self._decoded_bytes = 0

    @property
    def is_bytes(self) -> bool:
        return self.feature_type.kind != Kind.NUMBERS

    @cached_property
    def items(self) -> list[bytes]:
        """Every bytes value, over all steps."""
        lists = (values for values in self.steps if values is not None and values.dtype == object)
        return [item for values in lists for item in values]

    @property
    def has_many_items(self) -> bool:
        return self.key.is_list or bool(self.feature_type.lead) or len(self.items) != 1

    def header(self, index: int = 0) -> Header | None:
        return KINDS[self.feature_type.kind].recognise(self.items[index])

    def item(self, index: int) -> Any:
        """One bytes value decoded, so that showing a frame does not decode the whole video."""
        if self._latest_item[0] != index:
            with limits.within_memory():
                self._latest_item = index, self._decode_item(self.items[index], index)
        return self._latest_item[1]

    def check_size(self) -> None:
        """Refuse, by their headers, values that are too large together."""
        if self.feature_type.kind in (Kind.IMAGE, Kind.TENSOR) and len(self.items) > 1:
            headers = filter(None, map(self.header, range(len(self.items))))
            sizes = (math.prod(h.shape) * _ITEM_BYTES.get(h.dtype, 1) for h in headers if h.shape)
            limits.check_feature_size(sum(sizes))

    @cached_property
    def decoded(self) -> Decoded:
        """Raises DecodeError, saying why, if the value does not fit its reading."""
        self.check_size()
        self._decoded_bytes = 0
        with limits.within_memory():
            if not self.key.is_list:
                decoded = self._decode_feature(self.steps[0])
            elif not self.steps and not self.is_bytes:
                sizes = [
                    max(s, 0) if isinstance(s, int) else 0 for s in self.feature_type.shape or ()
                ]
                decoded = cast(np.empty((0, *sizes), np.float32), self.feature_type)
            elif (block := self._decode_regular_steps()) is not None:
                decoded = block
            else:
                decoded = self._stacked([self._decode_feature(values) for values in self.steps])
        for name in reversed(self.feature_type.row_lengths):
            decoded = _cut_into_rows(decoded, self.record.features.get(name), name)
        return decoded

    @property
    def spec(self) -> TensorSpec:
        """What `decoded` is, from the headers where there are any. Sizes that differ are None."""
        if self._is_described_by_headers:
            specs = map(self._item_spec, range(len(self.items)))
            return TensorSpec.common(specs).stacked(*(None if n == REST else n for n in self._lead))
        shape = tuple(None if size == REST else size for size in self.shape)
        if not self.is_bytes:
            stored = next((kind_of(values) for values in self.steps if values is not None), "")
            return TensorSpec(self.feature_type.dtype or stored, shape)
        header = self.header() if self.items else None
        return TensorSpec(TensorSpec.of_item(self.feature_type, header).dtype, shape)

    @property
    def shape(self) -> tuple[int, ...]:
        """Like `spec.shape`, but quick: it reads the first header only. REST where rows differ."""
        if self._is_described_by_headers:
            item = self._item_spec(0).shape or ()
            return (*self._lead, *(REST if size is None else size for size in item))
        decoded = self.decoded
        return (len(decoded), REST) if isinstance(decoded, list) else getattr(decoded, "shape", ())

    @property
    def is_clip(self) -> bool:
        """Whether it is one array of colour frames: a video that is not encoded."""
        feature_type = self.feature_type
        return not (feature_type.timed or feature_type.lead) and self._has_frame_axes(3)

    @property
    def has_frames(self) -> bool:
        """Whether it has a picture for each step, encoded or raw."""
        if not self.feature_type.timed or self.feature_type.role == Role.MASK:
            return self.is_clip
        return self.feature_type.role == Role.PICTURE or self._has_frame_axes(1, 3, 4)

    def _has_frame_axes(self, *channels: int) -> bool:
        """Whether it is an array of frames with one of these numbers of channels, last or first."""
        if self.feature_type.kind not in _ARRAY_KINDS or self.feature_type.is_flat:
            return False
        try:
            frame = self.shape[1:]
        except DecodeError:
            return False
        if len(frame) != 3:
            return False
        return sorted(frame)[1] >= _SMALLEST_FRAME and min(frame[0], frame[2]) in channels

    @property
    def step_count(self) -> int:
        """How many steps or frames it has, or 0 if its first axis is not time."""
        if not self.feature_type.timed:
            return self.shape[0] if self.is_clip else 0
        if self.key.is_list or self.is_bytes:
            return len(self.steps if self.key.is_list else self.items)
        return self.shape[0] if self.shape else 0

    @property
    def _is_described_by_headers(self) -> bool:
        return self.is_bytes and bool(self.items) and self.feature_type.shape is None

    def _item_spec(self, index: int) -> TensorSpec:
        if self.feature_type.kind == Kind.BYTES:
            return TensorSpec("uint8", (len(self.items[index]),))
        header = None if self.feature_type.is_text else self.header(index)
        spec = TensorSpec.of_item(self.feature_type, header)
        # Messages and pickles are shown as one value each, though they decode to their bytes.
        return spec._replace(shape=()) if spec.shape == (None,) else spec

    @property
    def _lead(self) -> tuple[int, ...]:
        if not self.key.is_list:
            return (len(self.items),) if self.has_many_items else ()
        each, rest = divmod(len(self.items), len(self.steps))
        return (
            (len(self.steps), REST if rest else each)
            if self.feature_type.lead
            else (len(self.steps),)
        )

    @property
    def rate(self) -> int:
        """Samples a second, or 0 if the file does not say."""
        rate = self.feature_type.rate
        if isinstance(rate, str):
            return (stored_sizes(self.record.features.get(rate)) or (0,))[0]
        header = self.header() if self.feature_type.kind == Kind.AUDIO and self.items else None
        return header.rate if header else rate

    def sibling(self, name: str) -> Array | None:
        """All of a sibling's numbers, flat."""
        key = Key(name, self.key.is_list)
        steps = self.record.steps(key) if name and key in self.record else []
        numeric = [values for values in steps if values is not None and values.dtype != object]
        return np.concatenate(numeric) if numeric else None

    def _decode_regular_steps(self) -> Array | None:
        """The common feature list, of equally long numeric steps, without a reshape for each."""
        forms = {None if values is None else (values.dtype, len(values)) for values in self.steps}
        is_regular = len(forms) == 1 and not self.is_bytes
        first = self._decode_feature(self.steps[0]) if is_regular else None
        if not isinstance(first, np.ndarray):
            return None
        joined = np.concatenate([values for values in self.steps if values is not None])
        return cast(joined, self.feature_type).reshape(len(self.steps), *first.shape)

    def _decode_feature(self, values: Values) -> Decoded:
        if values is None:
            return None
        if (values.dtype == object) != self.is_bytes:
            raise DecodeError("some steps hold bytes, and others numbers", Failure.WRONG_FORMAT)
        if not self.is_bytes:
            if self.feature_type.shape == () and len(values) != 1:
                return cast(values, self.feature_type)
            return self._shaped(cast(values, self.feature_type), 0)
        items = []
        for index, data in enumerate(values):
            items.append(self._decode_item(data, index))
            self._decoded_bytes += getattr(items[-1], "nbytes", 0)
            limits.check_feature_size(self._decoded_bytes)
        if not self.feature_type.lead and len(items) == 1:
            return items[0]  # type: ignore[no-any-return]
        stacked = self._stacked(items)
        if len(self.feature_type.lead) > 1 and isinstance(stacked, np.ndarray):
            lead = reshaped(values, list(self.feature_type.lead)).shape
            return stacked.reshape(*lead, *stacked.shape[1:])
        return stacked

    def _decode_item(self, data: bytes, index: int) -> Any:
        decoded = KINDS[self.feature_type.kind].decode(data, self.feature_type)
        if isinstance(decoded, str):
            return decoded
        is_raw = self.feature_type.kind == Kind.RAW
        unit_bytes = itemsize(self.feature_type.dtype or "uint8") if is_raw else 0
        if self.feature_type.item_shapes:
            return reshaped(decoded, self._item_shape(index), unit_bytes)
        return self._shaped(decoded, unit_bytes)

    def _item_shape(self, index: int) -> list[int]:
        name, count = self.feature_type.item_shapes, len(self.items)
        sizes = self.sibling(name)
        is_whole = sizes is not None and len(sizes) > 0 and not len(sizes) % count
        if (
            sizes is None
            or not is_whole
            or not (shape := stored_sizes(sizes.reshape(count, -1)[index]))
        ):
            raise DecodeError(f"{name!r} does not hold a shape for each value", Failure.WRONG_SIZE)
        return list(shape)

    def _shaped(self, array: Array, unit_bytes: int) -> Array:
        if self.feature_type.shape is None or (
            self.feature_type.shape == (REST,) and array.ndim == 1
        ):
            return array
        sizes = resolve(self.feature_type.shape, self.record, self.key.name)
        return reshaped(array.ravel(), sizes, unit_bytes)

    def _stacked(self, items: list[Any]) -> Array | list[Any]:
        if self.feature_type.is_text and all(isinstance(i, str) for i in items):
            return object_array(items)
        if not items:
            return np.empty(
                0, self.feature_type.dtype if self.feature_type.dtype in np.sctypeDict else "f4"
            )
        forms = {(i.shape, i.dtype) if isinstance(i, np.ndarray) else None for i in items}
        return np.stack(items) if len(forms) == 1 and None not in forms else items


def cast(numbers: Array, feature_type: FeatureType) -> Array:
    """Stored numbers as the type that they stand for."""
    if feature_type.dtype in ("", "bfloat16"):
        return numbers
    with np.errstate(all="ignore"):
        return numbers.astype(feature_type.dtype, copy=False)


def _cut_into_rows(values: Decoded, lengths: Values, name: str) -> Decoded:
    if values is None or isinstance(values, str) or lengths is None or lengths.dtype != np.int64:
        raise DecodeError(f"the ragged value needs the row lengths in {name!r}", Failure.WRONG_SIZE)
    if lengths.sum() != len(values) or lengths.min(initial=0) < 0:
        raise DecodeError(
            f"{name!r} adds up to {lengths.sum():,}, not {len(values):,}", Failure.WRONG_SIZE
        )
    ends = np.cumsum(lengths).tolist()
    return [values[end - length : end] for end, length in zip(ends, lengths.tolist(), strict=True)]
