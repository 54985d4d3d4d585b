"""One column in TensorFlow: its entry in the spec, and the calls that decode and shape it."""

import math
from collections.abc import Sequence
from dataclasses import replace

from .._base.phrases import when
from .._schema.feature_type import LINED_UP, REST, Format, Kind
from .._schema.tensor_spec import Shape, TensorSpec
from .defaults import number_text
from .fields import Field
from .script import literal
from .snippets import TENSORFLOW, list_text, mark_guess
from .spec_entries import FeatureClass
from .tf_items import Decoding, decoding_of, is_decoded
from .tf_shapes import ParseScope, Sizes, static_shape

_FIRST_OR = [
    "def first_or(values, default):",
    '    """A default in the spec does not stand in for an empty list."""',
    "    return tf.concat([values, [default]], 0)[0]",
]


def _reshape(shape: str | Sequence[object], source: str = "{}") -> str:
    return TENSORFLOW.reshape(source, shape)


class ParsedColumn:
    """One feature's entry in the spec, the `calls` that follow, and the `shape` that results.

    In a call, {} stands for the value so far. `is_per_item` is for a ranking's items, which are
    Examples that are parsed together, and not steps.
    """

    def __init__(self, field: Field, scope: ParseScope, *, is_per_item: bool = False) -> None:
        self.field = field
        self.calls: list[str] = []
        self.notes: list[str] = []
        self.is_ragged = False
        self.shape: Shape | None = ()
        self._scope = scope
        self._dtype = "string" if field.is_bytes else field.stored
        if LINED_UP in (field.feature_type.shape or ()):
            self.notes.append("flat, since the width differs between records and is not stored")
        spec = self._steps_spec(is_per_item) if field.key.is_list else self._feature_spec()
        self.spec_entry = f"{literal(field.key.name)}: {spec},"
        if field.is_bytes:
            self._decode()
            return
        if field.is_guess and not self.calls:
            self.spec_entry = mark_guess(self.spec_entry, field.feature_type)
        dtype = field.default.dtype if field.default else field.feature_type.dtype
        if dtype not in ("", "bfloat16", field.stored):
            self.calls.append(TENSORFLOW.cast("{}", dtype))
        elif field.default and field.feature_type.dtype not in ("", dtype):
            self.notes.append(f"left as {dtype}, to have a value for where it is missing")

    def _stored_sizes(self) -> Sizes:
        """How the values of one Feature are arranged."""
        field = self.field
        sizes = field.sizes(field.arrangement or (REST,), field.count)
        product = math.prod(size for size in sizes if isinstance(size, int))
        is_whole = field.count and all(isinstance(size, int) for size in sizes)
        return [field.count] if field.count and is_whole and product != field.count else sizes

    def _default(self) -> str:
        """A missing value that is to be decoded is blank, and `_or_empty` sees to it."""
        if self.field.default:
            return number_text(self.field.default.value)
        return literal("" if is_decoded(self.field) else self.field.default_text)

    def _feature_spec(self) -> str:
        field, dtype = self.field, f"tf.{self._dtype}"
        if field.is_single and field.counts.low and not (field.has_kindless and field.is_context):
            option = f"default_value={self._default()}" if field.is_optional else ""
            return FeatureClass.FIXED_LEN.call("[]", dtype, option)
        sizes = [REST] if field.is_single else self._stored_sizes()
        self.shape = static_shape(sizes)
        if self.shape is not None and None not in self.shape and field.count:
            return FeatureClass.FIXED_LEN.call(list_text(self.shape), dtype)
        is_rows = self.shape is not None and None not in self.shape[1:] and sizes[:1] == [REST]
        if self.shape and None not in self.shape and (field.is_optional or not field.counts.low):
            self.shape = (None, *self.shape[1:])  # With no rows where it is missing.
            is_rows = True
        if field.is_single:
            self._scope.script.add(_FIRST_OR)
            self.calls.append(f"first_or({{}}, {self._default()})")
        elif not is_rows:
            self._reshape_feature(sizes)
        row = (self.shape or ())[1:] if is_rows and not field.is_context else ()
        if is_rows and field.is_context and len(self.shape or ()) > 1:
            self.calls.append(_reshape([-1, *(self.shape or ())[1:]]))
        self.shape = () if field.is_single else self.shape
        if field.count:
            return FeatureClass.FIXED_LEN.call(f"[{field.count}]", dtype)
        if field.is_context:  # The only list of any length that a context allows, and is dense.
            return FeatureClass.RAGGED.call(dtype)
        return FeatureClass.FIXED_LEN_SEQUENCE.call(list_text(row), dtype, "allow_missing=True")

    def _reshape_feature(self, sizes: Sizes) -> None:
        call = _reshape(self._scope.shape(sizes))
        if self.shape and (self.field.is_optional or not self.field.counts.low):
            self.shape = (None,) * len(self.shape)
            empty = _reshape([0] * len(self.shape))
            call = f"tf.cond(tf.size({{}}) > 0, lambda: {call}, lambda: {empty})"
        self.calls.append(call)

    def _steps_spec(self, is_per_item: bool) -> str:
        field, dtype = self.field, f"tf.{self._dtype}"
        sizes = [] if field.is_single and field.count else self._stored_sizes()
        step = static_shape(sizes)
        if field.count and not (is_per_item and field.is_absent):
            self.shape = None if step is None else (None, *step)
            if step is None or None in step:
                shape = self._scope.shape(sizes, "tf.shape({}, tf.int64)[0]")
                self.calls.append(_reshape(shape))
                step = (field.count,)
            if is_per_item:
                return FeatureClass.FIXED_LEN.call(list_text(step), dtype)
            option = when(field.is_absent, "allow_missing=True")
            return FeatureClass.FIXED_LEN_SEQUENCE.call(list_text(step), dtype, option)
        if any(isinstance(size, Field) for size in sizes) and REST not in sizes:
            self.shape = None if step is None else (None, *step)
            self.calls.append(_reshape(self._scope.shape(sizes, "-1"), "{}.flat_values"))
        else:
            self.is_ragged, self.shape = True, (None, None)
            if step and len(step) > 1 and None not in step[1:] and not field.is_bytes:
                size, rows = math.prod(filter(None, step[1:])), list_text([-1, *step[1:]])
                parts = f"tf.reshape({{}}.values, {rows}), {{}}.row_splits // {size}"
                self.calls.append(f"tf.RaggedTensor.from_row_splits({parts})")
        return FeatureClass.RAGGED.call(dtype)

    def _decode(self) -> None:
        field = self.field
        item = decoding_of(field, self._scope.script)
        self.notes += filter(None, [item.note])
        if not item.calls:
            return
        if shapes := field.item_shapes:
            self._decode_shaped(item, shapes)
            return
        is_raw = field.feature_type.kind in (Kind.RAW, Kind.BYTES)
        total = TensorSpec(item.dtype, item.shape).size if item.shape else None
        sizes = (
            field.sizes(field.feature_type.shape, total)
            if field.feature_type.shape is not None
            else None
        )
        is_flat = is_raw and (sizes is None or [type(size) for size in sizes] == [int])
        if sizes is not None and not is_flat:
            call = _reshape(self._scope.shape(sizes))
            shape = static_shape(sizes)
            item = replace(item, calls=(*item.calls, call), shape=shape, inferred=shape)
        has_blanks = not field.byte_lengths.low
        if self.shape == () and (field.is_optional or not field.counts.low):
            has_blanks = True
        if has_blanks:
            item = self._or_empty(item, is_flat)
        if item.shape is not None and item.shape != item.inferred:
            call = TENSORFLOW.ensure_shape("{}", item.shape)
            item = replace(item, calls=(*item.calls, call))
        if self.shape == ():
            self.calls += item.calls
            self.shape = item.shape
        else:
            is_sized = sizes is not None and REST not in sizes and not has_blanks
            self._decode_each(item, is_sized or (field.has_even_items and not has_blanks))

    def _decode_shaped(self, item: Decoding, shapes: Field) -> None:
        """A list of raw tensors, each with its own row in `shapes`, as one ragged tensor."""
        rank, dtype = int((shapes.feature_type.shape or (0,))[-1]), f"tf.{item.dtype}"
        decode = self._scope.function(self.field, item.calls)
        name = self._scope.script.new_name("decode shaped")
        self._scope.script.add(
            [
                f"def {name}(data, shapes):",
                "    def shaped(pair):",
                f"        value = tf.reshape({decode}(pair[0]), pair[1])",
                f"        return tf.RaggedTensor.from_tensor(value, ragged_rank={rank - 1})",
                "",
                f"    spec = tf.RaggedTensorSpec({[None] * rank}, {dtype}, {rank - 1})",
                f"    empty = tf.zeros({[0] * (rank + 1)}, {dtype})",
                "    return tf.cond(",
                "        tf.size(data) > 0,",
                "        lambda: tf.map_fn(shaped, (data, shapes), fn_output_signature=spec),",
                f"        lambda: tf.RaggedTensor.from_tensor(empty, ragged_rank={rank}),",
                "    )",
            ]
        )
        self.calls.append(f"{name}({{}}, example[{literal(shapes.key.name)}])")
        self.is_ragged, self.shape = True, (None,) * (rank + 1)

    def _or_empty(self, item: Decoding, is_flat: bool) -> Decoding:
        """An absent or blank value gives a tensor with no elements."""
        if is_flat and self.field.feature_type.format != Format.ZLIB:
            return replace(item, shape=(None,))
        if item.shape == ():
            self.notes.append("a list of one value, or of none where it is missing")
            item = replace(item, calls=(*item.calls, _reshape([1])), shape=(1,))
        shape = item.shape if item.shape is not None else (None,)
        kept = 1 if len(shape) > 2 else 0  # Channels stay, so that a model's input fits.
        free = (*[None] * (len(shape) - kept), *shape[len(shape) - kept :])
        empty = f"tf.zeros({[size or 0 for size in free]}, tf.{item.dtype})"
        name = self._scope.function(self.field, item.calls)
        call = f'tf.cond({{}} != "", lambda: {name}({{}}), lambda: {empty})'
        return Decoding((call,), item.dtype, None if item.shape is None else free)

    def _decode_each(self, item: Decoding, is_even: bool) -> None:
        """`is_even`: the values of one record all decode to one shape."""
        field, lead = self.field, self.shape
        if item.shape is None or lead is None:
            self.notes.append("left encoded, since the values differ in their number of axes")
            return
        is_fixed = None not in item.shape
        is_nested = self.is_ragged or len(lead) > 1
        if is_fixed and field.feature_type.kind in (Kind.RAW, Kind.BYTES) and not is_nested:
            decoding = [
                call for call in item.calls if not call.startswith(("tf.reshape", "tf.ensure"))
            ]
            shape = list_text([lead[0] or -1, *item.shape])
            self.calls += [*decoding, _reshape(shape)]
            self.shape = (*lead, *item.shape)
            return
        is_dense = is_fixed or (is_even and not is_nested)
        each = self._mapping(item, item.shape, is_dense)
        if is_nested and not self.is_ragged and is_dense:
            shape = list_text([*(size or -1 for size in lead), *item.shape])
            self.calls += [_reshape([-1]), each, _reshape(shape)]
        elif is_nested:
            self.calls += [] if self.is_ragged else ["tf.RaggedTensor.from_tensor({})"]
            self.calls.append(f"{{}}.with_flat_values({each.replace('{}', '{}.flat_values')})")
        else:
            self.calls.append(each)
        self.is_ragged |= not is_dense
        self.shape = (*lead, *item.shape)

    def _mapping(self, item: Decoding, shape: Shape, is_dense: bool) -> str:
        """The call that decodes a flat list of bytes values."""
        field, dtype = self.field, f"tf.{item.dtype}"
        rank = 0 if is_dense else max(axis for axis, size in enumerate(shape) if size is None)
        ragged = f"tf.RaggedTensor.from_tensor({{}}, ragged_rank={rank})"
        name = self._scope.function(field, [*item.calls, ragged] if rank else item.calls)
        may_be_empty = field.is_optional or not field.counts.low or not field.steps.low
        if is_dense and not (None in shape and may_be_empty):
            return f"tf.map_fn({name}, {{}}, fn_output_signature={dtype})"
        sizes = [*[None] * rank, *shape[rank:]]
        spec = dtype if is_dense else f"tf.RaggedTensorSpec({sizes}, {dtype}, {rank})"
        each = f"tf.map_fn({name}, data, fn_output_signature=spec)"
        body = [f"spec = {spec}", f"return {each}"]
        if may_be_empty:  # With nothing to decode, map_fn cannot tell the shape.
            empty = f"tf.zeros({[0, *(size or 0 for size in sizes)]}, {dtype})"
            if not is_dense:
                empty = f"tf.RaggedTensor.from_tensor({empty}, ragged_rank={rank + 1})"
            choice = [f"    lambda: {each},", f"    lambda: {empty},", ")"]
            body[1:] = ["return tf.cond(", "    tf.size(data) > 0,", *choice]
        if is_dense:
            body = [line.replace("=spec)", f"={dtype})") for line in body[1:]]
        return self._scope.define(field, f"{name} list", body) + "({})"
