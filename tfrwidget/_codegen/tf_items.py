"""How TensorFlow decodes one bytes value of each kind."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from .._base.phrases import when
from .._schema.feature_type import Format, Kind
from .._schema.kinds import Header
from .._schema.kinds.audio import wav_form
from .._schema.read_as import DTYPES
from .._schema.tensor_spec import Shape, TensorSpec, common_shape
from .fields import Field
from .script import Script
from .snippets import PILLOW_MODES, TENSORFLOW

_NATIVE_PICTURES = {Format.JPEG, Format.PNG, Format.GIF, Format.BMP, Format.WEBP}
_PLAIN_BITMAPS = (b"\x08\0\0", b"\x18\0\0", b"\x20\0\0", b"\x20\0\3")
"""The bits a pixel and the compression in the header of a BMP that TensorFlow reads."""
_TENSORFLOW_DTYPES = {*DTYPES, "string"}


@dataclass(frozen=True)
class Decoding:
    """The calls that decode one bytes value, and the dtype and shape that they give."""

    calls: tuple[str, ...] = ()
    """Applied in turn; {} stands for the value so far. With none, the bytes stay as they are."""
    dtype: str = "string"
    shape: Shape | None = ()
    """None if even the rank varies."""
    inferred: Shape | None = None
    """What TensorFlow knows of the shape without being told."""
    note: str = ""


def is_decoded(field: Field) -> bool:
    return field.feature_type.kind in _DECODINGS and field.byte_lengths.high > 0


def decoding_of(field: Field, script: Script) -> Decoding:
    if is_decoded(field):
        return _DECODINGS[field.feature_type.kind](field, script)
    return Decoding(note=_UNDECODED.get(field.feature_type.kind, ""))


def _raw(field: Field, script: Script) -> Decoding:
    dtype = TensorSpec.of_item(field.feature_type).dtype
    calls = [TENSORFLOW.decompress("{}")] if field.feature_type.format == Format.ZLIB else []
    calls.append(TENSORFLOW.decode_raw("{}", dtype))
    return Decoding(tuple(calls), dtype, (field.raw_count,), (None,))


def _tensor(field: Field, script: Script) -> Decoding:
    dtype = field.headers[0].dtype if field.headers else field.feature_type.dtype
    dtype = "string" if dtype in ("object", "str") else dtype
    if not dtype.isidentifier():
        return Decoding(note="left as bytes, since no tensor is valid")
    return Decoding((TENSORFLOW.parse_tensor("{}", dtype),), dtype, field.declared.shape)


def _in_python(script: Script, name: str, body: str, dtype: str, shape: Shape | None) -> Decoding:
    script.imports.add("import io")
    script.add([f"def {name}(data):", *(f"    {line}" for line in body.split("\n"))])
    return Decoding((f"tf.numpy_function({name}, [{{}}], tf.{dtype})",), dtype, shape)


def _npy(field: Field, script: Script) -> Decoding:
    if not field.headers or (dtype := field.headers[0].dtype) not in _TENSORFLOW_DTYPES:
        return Decoding(note="left as bytes, since TensorFlow lacks the dtype of these .npy files")
    script.imports.add("import numpy as np")
    body = 'array = np.load(io.BytesIO(data))\nreturn array.astype(array.dtype.name, order="C")'
    return _in_python(script, "load_npy", body, dtype, field.declared.shape)


def _audio(field: Field, script: Script) -> Decoding:
    shape = field.declared.shape or (None, None)
    if all(
        wav and wav.is_plain
        for wav in (*map(wav_form, field.samples), *field.statistics.wavs.forms)
    ):
        return Decoding((TENSORFLOW.decode_wav("{}"),), "float32", shape, (None, None))
    script.imports.add("import soundfile")
    body = 'return soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)[0]'
    return _in_python(script, "load_sound", body, "float32", shape)


def _image(field: Field, script: Script) -> Decoding:
    headers = [header for header in field.headers if header.mode]
    if not headers:
        return Decoding(note="left as bytes, since no picture is valid")
    formats, dtypes = {h.format for h in headers}, {header.dtype for header in headers}
    dtype = "uint16" if dtypes == {"uint8", "uint16"} else headers[0].dtype
    shapes, shape = [header.shape or () for header in headers], field.declared.shape
    is_animated = shape is not None and len(shape) == 4
    if not all(_is_native(header, field) for header in headers):
        return _with_pillow(script, shapes, dtype, shape)
    if is_animated and formats != {Format.GIF}:
        return _with_pillow(script, shapes, dtype, shape)
    if is_animated:
        return Decoding(("tf.io.decode_gif({})",), dtype, shape, (None, None, None, 3))
    notes = [when(not shape, "only the first frame of an animation")]
    notes.append(when(len(dtypes) > 1, "8-bit pictures are scaled to the 16 bits of the others"))
    shape = shape or common_shape([each[-3:] for each in shapes]) or ()
    if field.feature_type.packs_floats and field.declared.dtype == "float32":
        calls = (_picture_call(formats, 4, dtype), "tf.bitcast({}, tf.float32)[..., None]")
        note = "TFDS keeps each float in the four channels of a pixel"
        return Decoding(calls, "float32", shape, (None, None, 1), note)
    channels = shape[-1] or 3
    notes.append(when(not shape[-1], "grey and transparent pictures become RGB"))
    # No decoder can be asked for two channels, nor that of BMP for one.
    asked = 0 if channels == 2 or (channels == 1 and Format.BMP in formats) else channels
    call, note = _picture_call(formats, asked, dtype), "; ".join(filter(None, notes))
    return Decoding((call,), dtype, (*shape[:2], channels), (None, None, asked or None), note)


def _is_native(header: Header, field: Field) -> bool:
    """TensorFlow ignores a BMP's palette, and reads none that is packed or has 1, 4 or 16 bits."""
    if header.format != Format.BMP:
        return header.format in _NATIVE_PICTURES
    bitmaps = [data for data in field.samples if data.startswith(b"BM")]
    is_plain = all(data[28:31] in _PLAIN_BITMAPS for data in bitmaps)
    return is_plain and header.mode in ("L", "RGB", "RGBA")


def _picture_call(formats: set[str], channels: int, dtype: str) -> str:
    options = when(channels, f", channels={channels}")
    # The default, fast method is several levels off from what Pillow and OpenCV give.
    jpeg = f'tf.io.decode_jpeg({{}}{options}, dct_method="INTEGER_ACCURATE")'
    if formats == {Format.JPEG}:
        return jpeg
    if formats == {Format.PNG}:
        return f"tf.io.decode_png({{}}{options}{when(dtype != 'uint8', f', dtype=tf.{dtype}')})"
    other = TENSORFLOW.decode_picture("{}", channels, dtype=dtype)
    if Format.JPEG not in formats or dtype != "uint8":
        return other
    return f"tf.cond(tf.io.is_jpeg({{}}), lambda: {jpeg}, lambda: {other})"


def _with_pillow(
    script: Script, shapes: list[tuple[int, ...]], dtype: str, shape: Shape | None
) -> Decoding:
    channels = max(each[-1] for each in shapes)
    if dtype == "uint16" and channels > 1:
        return Decoding(note="left as bytes, since Pillow keeps only 8 bits of 16-bit colour")
    script.imports |= {"import numpy as np", "import PIL.Image"}
    mode = PILLOW_MODES[channels]
    pixels = f'frame.convert("{mode}")' if dtype == "uint8" else f'np.array(frame, "{dtype}")'
    is_animated = bool(shape and len(shape) == 4)
    if is_animated:
        script.imports.add("import PIL.ImageSequence")
    body = (
        "frames = PIL.ImageSequence.Iterator(PIL.Image.open(io.BytesIO(data)))\n"
        f"return np.stack([np.atleast_3d({pixels}) for frame in frames])"
        if is_animated
        else f"frame = PIL.Image.open(io.BytesIO(data))\nreturn np.atleast_3d({pixels})"
    )
    pixel = mode.lower() if dtype == "uint8" else dtype
    name = f"load_{pixel}_{'frames' if is_animated else 'picture'}"
    whole = (*(shape or (None, None, None))[:-1], channels)
    decoding = _in_python(script, name, body, dtype, whole)
    return replace(decoding, note="TensorFlow has no decoder for these pictures")


_DECODINGS: dict[str, Callable[[Field, Script], Decoding]] = {
    Kind.RAW: _raw,
    Kind.BYTES: _raw,
    Kind.TENSOR: _tensor,
    Kind.NPY: _npy,
    Kind.AUDIO: _audio,
    Kind.IMAGE: _image,
}
_UNDECODED: dict[str, str] = {
    Kind.VIDEO: "left as bytes, since TensorFlow cannot decode video",
    Kind.PICKLE: "left as bytes, since loading a pickle runs whatever code it holds",
    Kind.EXAMPLE: "left as bytes: an Example, to parse with a spec of its own",
    Kind.PROTOBUF: "left as bytes: a protobuf message, for tf.io.decode_proto",
}
