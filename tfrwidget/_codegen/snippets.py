"""Single expressions that decode and shape a value, in TensorFlow, NumPy or PyTorch.

Generated readers and the lines that findings suggest are both built from these.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum

from .._protos.parsed import Key
from .._schema.feature_type import FeatureType, Format, Kind
from .._schema.schema import Schema

PILLOW_MODES = {1: "L", 2: "LA", 3: "RGB", 4: "RGBA"}
"""By number of channels."""


class Framework(StrEnum):
    """The library that a line of source text is written for."""

    TENSORFLOW = "tensorflow"
    PYTORCH = "pytorch"
    NUMPY = "numpy"


def list_text(items: Iterable[object]) -> str:
    """Numbers or expressions as a list, such as [height, 28, 3]."""
    return f"[{', '.join(map(str, items))}]"


def mark_guess(line: str, feature_type: FeatureType) -> str:
    """The line, with a comment if the dtype or shape in it is a guess."""
    if not line or not feature_type.is_guess:
        return line
    what = "dtype and shape are" if feature_type.kind == Kind.RAW else "shape is"
    return f"{line}  # The {what} a guess."


@dataclass(frozen=True)
class Snippets:
    """Writes expressions. Each `source` is itself an expression, such as a variable's name.

    >>> snippets = Snippets(Framework.NUMPY, parsed="example")
    >>> snippets.reshape(snippets.decode_raw(snippets.feature("x"), "int16"), [2, 3])
    "np.frombuffer(example['x'], np.int16).reshape([2, 3])"

    They use the usual names of modules: tf, np, torch, io, zlib, base64, soundfile and Image. An
    empty string means that the framework has no such call.
    """

    framework: Framework = Framework.TENSORFLOW
    parsed: str = "parsed"
    """The variable that holds a record's features by name."""

    @property
    def _is_tensorflow(self) -> bool:
        return self.framework is Framework.TENSORFLOW

    def feature(self, name: str) -> str:
        return f"{self.parsed}[{name!r}]"

    def dtype(self, name: str) -> str:
        if self.framework is Framework.NUMPY:
            return "np.bool_" if name == "bool" else f"np.{name}"
        return f"tf.{name}" if self._is_tensorflow else f"torch.{name}"

    def decoding_line(self, key: Key, schema: Schema, source: str = "") -> str:
        """`decoded` as a whole line, which says if it rests on a guess."""
        line = self.decoded(key, schema, source)
        if line and not source:
            dtype = schema.reading(key).dtype or "uint8"
            line = self.each_value(key, schema, lambda item: self.decoded(key, schema, item), dtype)
        return line and mark_guess(line, schema.reading(key))

    def decoded(self, key: Key, schema: Schema, source: str = "") -> str:
        """A bytes feature as the array that it holds; empty if it is not known to hold one."""
        if not schema.knows(key):
            return ""
        feature_type, source = schema.reading(key), source or self.feature(key.name)
        dtype = feature_type.dtype or "uint8"
        if feature_type.kind == Kind.IMAGE:
            return self.decode_picture(source, dtype=dtype)
        if feature_type.kind == Kind.TENSOR:
            return self.parse_tensor(source, dtype)
        if feature_type.kind != Kind.RAW or (dtype, self.framework) == (
            "bfloat16",
            Framework.NUMPY,
        ):
            return ""
        if feature_type.format == Format.ZLIB:
            source = self.decompress(source)
        return self.reshaped(self.decode_raw(source, dtype), key, schema)

    def reshaped(self, source: str, key: Key, schema: Schema) -> str:
        """Flat values in the shape that `decode` gives the feature, if that is more than flat."""
        shape = schema.reading(key).shape or ()
        sizes = [self.feature(size) if isinstance(size, str) else max(size, -1) for size in shape]
        if len(shape) == 1 and isinstance(shape[0], str):
            return self.reshape(source, str(sizes[0]))
        return source if len(shape) < 2 or sizes.count(-1) > 1 else self.reshape(source, sizes)

    def reshape(self, source: str, shape: str | Iterable[object]) -> str:
        """`shape` is the sizes, or an expression that holds them."""
        sizes = shape if isinstance(shape, str) else list_text(shape)
        if self._is_tensorflow:
            return f"tf.reshape({source}, {sizes})"
        if isinstance(shape, str) and self.framework is Framework.PYTORCH:
            sizes = f"*{sizes}"
        return f"{source}.reshape({sizes})"

    def ensure_shape(self, source: str, shape: Iterable[int | None]) -> str:
        return f"tf.ensure_shape({source}, {list_text(shape)})" if self._is_tensorflow else source

    def cast(self, source: str, dtype: str) -> str:
        if self._is_tensorflow:
            return f"tf.cast({source}, {self.dtype(dtype)})"
        method = "astype" if self.framework is Framework.NUMPY else "to"
        return f"{source}.{method}({self.dtype(dtype)})"

    def one_hot(self, source: str, depth: int) -> str:
        return {
            Framework.TENSORFLOW: f"tf.one_hot({source}, {depth})",
            Framework.NUMPY: f"np.eye({depth})[{source}]",
            Framework.PYTORCH: f"torch.nn.functional.one_hot(torch.as_tensor({source}), {depth})",
        }[self.framework]

    def decode_raw(self, source: str, dtype: str) -> str:
        if self.framework is Framework.NUMPY:
            return f"np.frombuffer({source}, {self.dtype(dtype)})"
        if self.framework is Framework.PYTORCH:
            return f"torch.frombuffer(bytearray({source}), dtype={self.dtype(dtype)})"
        if dtype in ("uint32", "uint64"):  # decode_raw has no kernel for these.
            return f"tf.bitcast({self.decode_raw(source, dtype[1:])}, tf.{dtype})"
        return f"tf.io.decode_raw({source}, tf.{dtype})"

    def read_file(self, source: str) -> str:
        return (
            f"tf.io.read_file({source})" if self._is_tensorflow else f'open({source}, "rb").read()'
        )

    def decompress(self, source: str) -> str:
        if self._is_tensorflow:
            return f'tf.io.decode_compressed({source}, "ZLIB")'
        return f"zlib.decompress({source})"

    def decode_base64(self, source: str) -> str:
        if not self._is_tensorflow:
            return f"base64.urlsafe_b64decode({source})"
        # TensorFlow knows only the URL-safe alphabet.
        safe = (
            rf"tf.strings.regex_replace(tf.strings.regex_replace({source}, r'\+', '-'), '/', '_')"
        )
        return f"tf.io.decode_base64({safe})"

    def parse_tensor(self, source: str, dtype: str) -> str:
        return f"tf.io.parse_tensor({source}, tf.{dtype})" if self._is_tensorflow else ""

    def load_npy(self, source: str, dtype: str) -> str:
        if not self._is_tensorflow:
            return self._from_numpy(f"np.load(io.BytesIO({source}))")
        loader = "lambda data: np.load(io.BytesIO(data.numpy()))"
        return f"tf.py_function({loader}, [{source}], tf.{dtype})"

    def decode_wav(self, source: str) -> str:
        if self._is_tensorflow:
            return f"tf.audio.decode_wav({source}).audio"
        return self._from_numpy(
            f'soundfile.read(io.BytesIO({source}), dtype="float32", always_2d=True)[0]'
        )

    def decode_picture(
        self, source: str, channels: int = 0, *, dtype: str = "uint8", size: Sequence[int] = ()
    ) -> str:
        """Height by width by channels. With 0 it keeps its channels, and with no `size` its own."""
        if self._is_tensorflow:
            options = [f"channels={channels}"] if channels else []
            options += ["dtype=tf.uint16"] if dtype == "uint16" else []
            line = f"tf.io.decode_image({', '.join([source, *options])}, expand_animations=False)"
            return self.resize(line, size) if size else line
        picture = f"Image.open(io.BytesIO({source}))"
        if channels:
            picture += f'.convert("{PILLOW_MODES[channels]}")'
        if size:
            picture += f".resize({tuple(reversed(size))})"
        return self._from_numpy(f"np.atleast_3d(np.array({picture}))")

    def resize(self, source: str, size: Sequence[int]) -> str:
        """A picture of height by width by channels, at this height and width."""
        if self._is_tensorflow:
            return f"tf.image.resize({source}, {list(size)})"
        if self.framework is Framework.NUMPY:
            picture = f"Image.fromarray(np.squeeze({source})).resize({tuple(reversed(size))})"
            return f"np.atleast_3d({picture})"
        batch = f"{source}.permute(2, 0, 1)[None].float()"
        resized = f'torch.nn.functional.interpolate({batch}, {list(size)}, mode="bilinear")'
        return f"{resized}[0].permute(1, 2, 0)"

    def each_value(self, key: Key, schema: Schema, decode: Callable[[str], str], dtype: str) -> str:
        """`decode` applied to a feature's bytes value, or to each if it has a list of them."""
        source = self.feature(key.name)
        is_list = key.is_list or (schema.knows(key) and schema.reading(key).lead)
        if not is_list or not (item := decode("item")):
            return decode(source)
        if self._is_tensorflow:
            items = self.reshape(source, [-1])
            return f"tf.map_fn(lambda item: {item}, {items}, fn_output_signature=tf.{dtype})"
        stack = "np.stack" if self.framework is Framework.NUMPY else "torch.stack"
        return f"{stack}([{item} for item in {source}])"

    def padded_batch(self, dataset: str = "dataset") -> str:
        """Values that differ in their first axis, as batches of `dataset` or one list `batch`."""
        widths = "[(0, max(map(len, batch)) - len(x))] + [(0, 0)] * (x.ndim - 1)"
        return {
            Framework.TENSORFLOW: f"dataset = {dataset}.padded_batch(batch_size)",
            Framework.NUMPY: f"np.stack([np.pad(x, {widths}) for x in batch])",
            Framework.PYTORCH: "torch.nn.utils.rnn.pad_sequence(batch, batch_first=True)",
        }[self.framework]

    def _from_numpy(self, array: str) -> str:
        return f"torch.from_numpy({array})" if self.framework is Framework.PYTORCH else array


TENSORFLOW = Snippets()
