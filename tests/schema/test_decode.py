"""What features mean: self-describing bytes, sizes in siblings, and shapes from content."""

import io
import json
import pickle
import wave

import numpy as np
import pytest
import soundfile
from google.protobuf import descriptor_pb2
from PIL import Image

import tfrwidget
from tests.support.files import encoded, example, field, picture, varint
from tfrwidget._protos.parsed import Key
from tfrwidget._protos.tensor import parse_tensor, serialize_tensor

RGB = picture(40, 56)


def reading(opened, name):
    return opened._schema.reading(Key(name))


def assert_same(got, wanted):
    assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
    np.testing.assert_array_equal(got, wanted)


@pytest.mark.parametrize("format", ["PNG", "BMP", "TIFF", "WEBP"])
def test_lossless_pictures_come_back_exactly(dataset, format):
    assert_same(dataset([{"a": encoded(RGB, format, lossless=True)}])[0].decode("a"), RGB)


@pytest.mark.parametrize(
    ("mode", "format", "channels", "dtype"),
    [
        ("L", "JPEG", 1, "uint8"),
        ("CMYK", "JPEG", 3, "uint8"),
        ("P", "PNG", 3, "uint8"),
        ("P", "GIF", 3, "uint8"),
        ("RGBA", "PNG", 4, "uint8"),
        ("I;16", "PNG", 1, "uint16"),
        ("F", "TIFF", 1, "float32"),
    ],
)
def test_a_picture_has_the_shape_that_its_header_gave(dataset, mode, format, channels, dtype):
    opened = dataset([{"a": encoded(Image.new(mode, (9, 7)), format)}])
    decoded = opened[0].decode("a")
    assert (decoded.shape, decoded.dtype) == ((7, 9, channels), dtype)
    assert opened.profile().features["a"].shape == decoded.shape


def test_a_value_that_fails_says_why_and_harms_no_other(dataset):
    jpeg = encoded(RGB, "JPEG")
    opened = dataset([{"image": jpeg, "n": 0}, {"image": jpeg[:-300], "n": 1}])
    with pytest.raises(tfrwidget.TFRecordError, match="Record 1, 'image': the JPEG is cut short"):
        opened[1].decode("image")
    assert opened[1].decode("n") == 1
    with pytest.raises(KeyError, match="Did you mean 'image'"):
        opened[1].decode("imgae")


def test_tensors_of_every_type_match_tensorflow(run_with_peers):
    made = run_with_peers(
        """if True:
        import json, numpy as np, tensorflow as tf
        from tensorflow.python.framework import dtypes
        out = []
        for number in [*range(1, 7), 8, 9, 10, 14, 17, 18, 19, *range(22, 34)]:
            kind = dtypes.as_dtype(number)
            array = np.array([[0, 1, -1], [1.5, -2, 3]]).astype(kind.as_numpy_dtype)
            if kind.size == 1 and "float" in kind.name:
                patterns = 16 if "float4" in kind.name else 256
                array = np.arange(patterns, dtype="u1").view(array.dtype)
            repeated = tf.make_tensor_proto(array.flat[1], shape=[2])
            for proto in (tf.make_tensor_proto(array), repeated):
                wanted = tf.make_ndarray(proto).astype("complex128" if kind.is_complex else "f8")
                values = wanted.real.ravel().tolist()
                out.append([proto.SerializeToString().hex(), wanted.shape, values])
        print(json.dumps(out))"""
    )
    for data, shape, values in json.loads(made):
        decoded = parse_tensor(bytes.fromhex(data))
        assert list(decoded.shape) == shape
        with np.errstate(invalid="ignore"):  # Some bit patterns are signalling NaNs.
            np.testing.assert_array_equal(decoded.real.astype(float).ravel(), values, data[:8])


def test_self_describing_arrays_and_text(dataset):
    grid, file = np.arange(6, dtype=np.float64).reshape(2, 3), io.BytesIO()
    np.save(file, np.asfortranarray(grid))
    strings = np.array([[b"a"], ["é".encode()]], object)
    features = {"t": serialize_tensor(grid), "n": file.getvalue(), "s": serialize_tensor(strings)}
    record = dataset([features | {"j": '{"a": 1}', "x": "héllo", "xs": ["a", "b"]}])[0]
    assert_same(record.decode("t"), grid)
    assert_same(record.decode("n"), grid)
    assert record.decode("s").tolist() == [["a"], ["é"]]
    assert (record.decode("j"), record.decode("x")) == ('{"a": 1}', "héllo")
    assert record.decode("xs").tolist() == ["a", "b"]


def test_a_tiny_tensor_that_claims_a_huge_shape_is_refused(dataset):
    shape = field(2, b"\x08" + varint(1 << 30)) * 2
    with pytest.raises(tfrwidget.TFRecordError, match="over the limit"):
        dataset([{"t": b"\x08\x01" + field(2, shape)}])[0].decode("t")


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was loaded",)


def test_pickles_are_never_loaded(dataset):
    file = io.BytesIO()
    np.save(file, np.array([Trap()]))
    opened = dataset([{"p": pickle.dumps(Trap()), "n": file.getvalue()}])
    assert reading(opened, "p").kind == "pickle"
    assert opened[0].decode("p").tobytes() == pickle.dumps(Trap())
    with pytest.raises(tfrwidget.TFRecordError, match="never loaded"):
        opened[0].decode("n")


def test_wav_samples_are_scaled_as_tensorflow_scales_them(dataset):
    samples, file = np.array([0, 16384, -32768], "<i2"), io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(samples.tobytes())
    assert dataset([{"a": file.getvalue()}])[0].decode("a").tolist() == [[0], [0.5], [-1]]


@pytest.mark.parametrize("format", ["FLAC", "OGG", "MP3"])
def test_compressed_sound(dataset, format):
    file = io.BytesIO()
    soundfile.write(file, 0.5 * np.sin(np.arange(16_000) / 5), 16_000, format=format)
    decoded = dataset([{"a": file.getvalue()}])[0].decode("a")
    assert decoded.shape == (16_000, 1)
    assert decoded.std() == pytest.approx(0.354, abs=0.03)


def video(format, codec):
    import av

    file = io.BytesIO()
    with av.open(file, "w", format) as container:
        stream = container.add_stream(codec, 5, width=64, height=48, pix_fmt="yuv420p")
        for level in (0, 80, 160, 240):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), level, np.uint8), "rgb24")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return file.getvalue()


@pytest.mark.parametrize(("format", "codec"), [("mp4", "mpeg4"), ("webm", "libvpx")])
def test_video_decodes_to_frames(dataset, format, codec):
    frames = dataset([{"v": video(format, codec)}])[0].decode("v")
    assert frames.shape == (4, 48, 64, 3)
    assert frames.mean(axis=(1, 2, 3)) == pytest.approx([0, 80, 160, 240], abs=4)


NOISE = np.random.default_rng(0).integers(0, 256, (12, 20, 3), np.uint8)


@pytest.mark.parametrize(
    ("array", "siblings"),
    [
        (NOISE, {"height": 12, "width": 20}),
        (NOISE, {"img_h": 12, "img_w": 20, "img_c": 3}),
        (NOISE[..., 0], {"rows": 12, "cols": 20}),
        (NOISE[..., :1], {"img/shape": [12, 20, 1]}),
        (NOISE, {"shape": np.array(NOISE.shape, np.int32).tobytes()}),
        (NOISE, {"img_shape": np.array(NOISE.shape, np.int64).tobytes()}),
        (NOISE, {"dims": "(12, 20, 3)"}),
        (NOISE.astype(np.float32) / 255, {"imageHeight": 12, "imageWidth": 20}),
        (NOISE.astype(np.uint32) << 24, {"shape": [12, 20, 3], "dtype": "uint32"}),
        (RGB, {"width": 56}),
        (RGB, {"height": 40}),
        (RGB.transpose(2, 0, 1), {"height": 40, "width": 56, "channels": 3}),
    ],
)
def test_siblings_give_raw_bytes_their_shape(dataset, array, siblings):
    assert_same(dataset([{"img": array.tobytes(), **siblings}])[0].decode("img"), array)


def test_sizes_that_do_not_fit_are_ignored(dataset):
    record = dataset([{"height": 170, "width": 3, "scores": np.arange(7.0)}])[0]
    assert record.decode("scores").shape == (7,)


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float16", "float32", "float64"])
@pytest.mark.parametrize("channels", [1, 3])
def test_content_gives_each_record_its_own_shape(dataset, dtype, channels):
    sizes = [(40, 56), (33, 47), (64, 64), (30, 90)]
    scale = 255 if dtype[0] == "f" else 1
    arrays = [(picture(*size, channels, size[0]) / scale).astype(dtype) for size in sizes]
    for record, array in zip(dataset([{"x": a.tobytes()} for a in arrays]), arrays, strict=True):
        assert_same(record.decode("x"), array)


def test_ids_embeddings_and_tones_stay_flat(dataset):
    rng = np.random.default_rng(0)
    flat = lambda: {  # noqa: E731
        "ids": rng.integers(0, 30_000, 1024),
        "embedding": rng.normal(size=784),
        "tone": np.sin(np.arange(4000) * np.pi / 20),
    }
    record = dataset([flat() for _ in range(4)])[0]
    assert [record.decode(name).shape for name in flat()] == [(1024,), (784,), (4000,)]


def test_rank_is_the_columns_and_steps_keep_their_axis(dataset):
    lists = {"one": [[1], [2]], "two": [[1, 2], [3, 4]], "uneven": [[1], [2, 3]]}
    first = example({"n": 1, "v": [1], "none": None}, lists | {"f": [encoded(RGB)] * 2})
    record = dataset([first, {"n": 2, "v": [1, 2]}])[0]
    shapes = [record.decode(name).shape for name in ("n", "v", "one", "two", "f")]
    assert shapes == [(), (1,), (2,), (2, 2), (2, 40, 56, 3)]
    assert [step.tolist() for step in record.decode("uneven")] == [[1], [2, 3]]
    assert record.decode("none") is None


def test_read_as_overrides_the_guess(dataset):
    grid = np.arange(24, dtype=np.float32)
    features = {"d/raw": grid.tobytes(), "d/height": 2, "s/a": grid, "s/b": grid, "id": b"\x01\x02"}
    choices = {
        "d/raw": "float32[height, 3, -1]",
        "s/*": "[4, -1]",
        "s/b": "uint8[2,12]",
        "id": "text",
    }
    record = dataset([features], read_as=choices)[0]
    assert_same(record.decode("d/raw"), grid.reshape(2, 3, 4))
    assert_same(record.decode("s/a"), grid.reshape(4, 6))
    assert_same(record.decode("s/b"), grid.reshape(2, 12).astype(np.uint8))
    assert record.decode("id") == "\x01\x02"


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("float32[5, 5]", r"96 B, not 100 \(4 too few\)"),
        ("uint8[2, 24]", r"96 B, not 48 \(2 times as many\)"),
        ("float32[5, -1]", r"not a multiple of 20 \(16 left over\)"),
        ("uint8[rows]", "needs 'rows', which this record lacks"),
        ("flaot32[2]", "Did you mean 'float32'"),
        ("uint8[-1, -1]", "Only one size"),
        ("uint8[28x28]", "not a size"),
        ("uint8[2", "Cannot read"),
    ],
)
def test_a_reading_that_does_not_fit_says_by_how_much(dataset, text, says):
    with pytest.raises(tfrwidget.TFRecordError, match=says):
        dataset([{"x": bytes(96)}], read_as={"x": text})[0].decode("x")


def test_a_message_class_names_the_fields(dataset):
    message = descriptor_pb2.DescriptorProto(name="m")
    message.field.add(name="a", number=3, type="TYPE_BOOL")
    message.field.add(name="b", number=4)
    opened = dataset([message.SerializeToString()], message=descriptor_pb2.DescriptorProto)
    record = opened[0]
    assert (record.decode("name"), record.decode("field/number").tolist()) == ("m", [3, 4])
    assert (record.decode("field/type"), record.features) == ("TYPE_BOOL", {})
    assert opened.where("field/number == 4").tolist() == [0]


@pytest.mark.parametrize("odd", [lambda a: a.astype("f8"), lambda a: np.dstack([a, a, a])])
def test_a_few_odd_records_do_not_sway_the_guess(dataset, odd):
    depths = [(picture(24, 32, 1, seed) / 255).astype("f4") for seed in range(10)]
    opened = dataset({"d": (odd(d) if n in (3, 4) else d).tobytes()} for n, d in enumerate(depths))
    np.testing.assert_array_equal(opened[0].decode("d"), depths[0])


@pytest.mark.parametrize("frames", [2, 4, 5, 8, 16])
@pytest.mark.parametrize("more", [{}, {"channels": 3}])
def test_raw_video_with_its_sizes(dataset, frames, more):
    clip = np.stack([picture(24, 32, seed=n) for n in range(frames)])
    sizes = {"num_frames": frames, "height": 24, "width": 32, **more}
    assert_same(dataset([{"clip": clip.tobytes(), **sizes}] * 3)[0].decode("clip"), clip)


def test_the_sizes_of_an_encoded_picture_shape_its_mask_and_not_its_embedding(dataset):
    noise, bands = np.random.default_rng(0).normal(size=1024).astype("f4"), picture(32, 32, 1) // 64
    features = {"image": encoded(picture(32, 32)), "height": 32, "width": 32}
    record = dataset([features | {"vector": noise, "y": bands.ravel().astype(int)}] * 3)[0]
    assert (record.decode("vector").shape, record.decode("y").shape) == ((1024,), (32, 32))


@pytest.mark.parametrize("dtype", ["f4", "f8", "i4", "i8"])
def test_raw_one_hot_labels(dataset, dtype):
    count = 3 if "f" in dtype else 100
    rows = np.eye(10, dtype=dtype)[np.random.default_rng(0).integers(0, 10, count)]
    assert_same(dataset([{"y": row.tobytes()} for row in rows])[0].decode("y"), rows[0])


def test_large_16_bit_ids_are_not_negative(dataset):
    ids = (np.random.default_rng(0).zipf(1.1, (40, 512)) % 50257).astype("u2")
    assert_same(dataset([{"ids": row.tobytes()} for row in ids])[0].decode("ids"), ids[0])


def test_no_steps_keep_the_dtype_and_rank_of_the_column(dataset):
    opened = dataset([example({}, {"y": [[1, 2]] * n}) for n in range(4)])
    assert_same(opened[0].decode("y"), np.empty((0, 2), np.int64))


def test_a_record_that_is_a_bare_tensor_is_shown_as_one(dataset):
    array = np.arange(12, dtype="f4").reshape(3, 4)
    opened = dataset([serialize_tensor(array)])
    assert opened[0].features == {} and "float32[3,4]" in repr(opened[0])
    assert "tf.io.parse_tensor(record, tf.float32)" in opened.code("tensorflow")


def test_a_misspelt_option_is_pointed_out(dataset):
    opened = dataset([{"depth": bytes(8)}])
    with pytest.warns(UserWarning, match="read_as names 'detph'.*Did you mean 'depth'"):
        tfrwidget.open(opened, read_as={"detph": "float32"})[0].decode("depth")
    with pytest.raises(
        TypeError, match="`vocab` must be a tokenizer or a dict by feature name, not a list"
    ):
        tfrwidget.open(opened, vocab=["cat"])


def test_the_seams_of_narrow_planes_are_no_fourth_channel(dataset):
    ramp = np.linspace(0, 150, 32)
    grey = [picture(32, 32, 1, n) * 0.1 + ramp for n in range(8)]
    planes = [np.stack([each, each + 30, each + 60]).astype("u1") for each in grey]
    assert dataset([{"x": each.tobytes()} for each in planes])[0].decode("x").shape == (3, 32, 32)
