"""Datasets for which the generated readers are run. Each function is given an empty folder."""

import bz2
import gzip
import io
import json
import math
import pickle
import zlib

import numpy as np
import pyarrow as pa
import soundfile
from PIL import Image

import tfrwidget
from tests.support.deep_pictures import png16, samples16
from tests.support.files import encoded, example, field, frames, picture, varint, wav, write
from tests.support.wavs import ACCEPTED

CASES = {}
NO_FLOATS, NO_BYTES = np.empty(0, "f4"), np.empty(0, object)
ODD_NAMES = [
    'say "hi"',
    "it's",
    "a\nb",
    "\\",
    "'''\"\"\"",
    "{}",
    "größe 図",
    "\u2028#",
    "$x$",
    "\0",
]


def case(answers=None, *, is_batched=True, start="fork", filter="", of_tensorflow=None):
    """`answers` are the first records' values where they are not simply `decode`'s.

    Those `of_tensorflow` hold only for its reader. With a `filter`, the code is the view's.
    """

    def register(build):
        CASES[build.__name__] = (
            build,
            {
                "answers": answers or {},
                "is_batched": is_batched,
                "start": start,
                "filter": filter,
                "of_tensorflow": of_tensorflow or {},
            },
        )

    return register


def opened(folder, records, **options):
    return tfrwidget.open(write(folder / "data.tfrecord", records), **options)


def tensor(array):
    code = {"float32": 1, "float64": 2, "int32": 3, "uint8": 4, "int64": 9}[array.dtype.name]
    shape = b"".join(field(2, b"\x08" + varint(size)) for size in array.shape)
    return bytes([8, code]) + field(2, shape) + field(4, array.tobytes())


def saved(save, *arguments, **options):
    save(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def noise(*shape, dtype="f4"):
    return (np.random.default_rng(sum(shape)).random(shape) * 100).astype(dtype)


@case(start="spawn")
def table_with_gaps(folder):
    full = {"id": 1, "fare": 2.5, "town": "Ghent", "pair": [1.0, 2.0], "tags": ["a", "b"], "n": 4}
    hollow = {"id": 2, "fare": NO_FLOATS, "town": NO_BYTES, "pair": None, "n": None, "never": None}
    return opened(folder, [full, hollow, {"id": 3, "tags": ["c"]}] * 15)


@case()
def odd_names(folder):
    context = {name: tensor(noise(2, 3)) for name in ODD_NAMES}
    lists = {f"{name}!": [[1], [2]] for name in ODD_NAMES}
    return opened(folder / 'it\'s "a"\nfolder', [example(context | {"#\nboom()": None}, lists)] * 2)


@case()
def pictures_of_every_format(folder):
    def record(n):
        rgb, grey = picture(20 + n, 24, seed=n), picture(20 + n, 24, 1)
        frames = [Image.fromarray(picture(9, 9, seed=s)) for s in range(2 + n)]
        return {
            "jpeg": encoded(picture(64 + n, 64), "JPEG"),
            "grey": encoded(grey),
            "deep": encoded(grey.astype("u2") * 200),
            "alpha": encoded(picture(8, 8, 4)),
            "grey_alpha": encoded(picture(8, 8, 2)),
            "palette": encoded(Image.fromarray(rgb).quantize(8)),
            "bits": encoded(grey > 100),
            "mixed": encoded(rgb, ("PNG", "BMP", "GIF")[n]),
            "jpeg_or_png": encoded(picture(64, 64, seed=n), ("JPEG", "PNG", "JPEG")[n]),
            "grey_bmp": encoded(grey, "BMP"),
            "grey_bmp_or_png": encoded(grey, ("PNG", "BMP", "BMP")[n]),
            "alpha_bmp": encoded(picture(8, 8, 4), "BMP"),
            "palette_bmp": encoded(Image.fromarray(rgb).quantize(8), "BMP"),
            "bits_bmp": encoded(grey > 100, "BMP"),
            "webp": encoded(rgb, "WEBP", lossless=True),
            "tiff": encoded(rgb, "TIFF"),
            "float_tiff": encoded(noise(5, 6), "TIFF"),
            "animated": encoded(frames[0], "GIF", save_all=True, append_images=frames[1:]),
            "pages": encoded(frames[0], "TIFF", save_all=True, append_images=frames[1:]),
        }

    return opened(folder, list(map(record, range(3))))


@case({"image": [[[[7, 7, 7]]], [[[1, 2, 3]]]]})
def grey_among_colour(folder):
    pixels = [np.array([[7]], "u1"), np.array([[[1, 2, 3]]], "u1")]
    return opened(folder, [{"image": encoded(each)} for each in pixels])


@case()
def values_that_some_records_lack(folder):
    full = {"image": encoded(picture(12, 16)), "tensor": tensor(noise(2, 3)), "id": 0}
    full |= {"raw": noise(4, 5).tobytes(), "grid": noise(3, 4), "crops": [full["image"]] * 2}
    full |= {"sized": noise(2, 6), "h": 2, "flat": noise(40).tobytes()}
    readings = {"raw": "float32[4, 5]", "grid": "[3, 4]", "sized": "[h, -1]", "flat": "float32"}
    return opened(folder, [full, {"id": 1}, full], read_as=readings)


@case()
def raw_arrays(folder):
    def record(n):
        kinds = {name: noise(2 + n, 3, dtype=name).tobytes() for name in RAW_DTYPES}
        shapes = {
            "vector": [2 + n, 3],
            "text": f"({2 + n}, 3)",
            "packed": np.array([2 + n, 3], "i4").tobytes(),
            "wide": np.array([2 + n, 3], "i8").tobytes(),
            "proto": tensor(np.array([2 + n, 3], "i4")),
            "rows": 2.0 + n,
            "class": 2 + n,
        }
        return kinds | shapes | {"list": noise(2 + n, 3), "two": [noise(2 + n, 3).tobytes()] * 2}

    sizes = ["vector", "text", "packed", "wide", "proto", "rows, 3", "class, -1", "-1, 3"] * 2
    readings = {name: f"{name}[{size}]" for name, size in zip(RAW_DTYPES, sizes, strict=False)}
    readings |= {"list": "float64[vector, 1]", "two": "float32[vector]"}
    return opened(folder, list(map(record, range(3))), read_as=readings)


RAW_DTYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
RAW_DTYPES += ["float16", "float32", "float64", "complex64", "bool"]


@case()
def self_describing_values(folder):
    def record(n):
        sound = noise(400 + n, 2) / 200
        return {
            "fixed": tensor(noise(3, 4, dtype="f8")),
            "varying": tensor(noise(1 + n, 4, dtype="i4")),
            "scalar": tensor(np.array(n, "f4")),
            "several": [tensor(noise(2, 2))] * (1 + n),
            "npy": saved(np.save, noise(2 + n, 3, dtype=">f8")),
            "wav": saved(soundfile.write, sound, 8000, format="WAV"),
            "float_wav": saved(soundfile.write, sound, 8000, "FLOAT", format="WAV"),
            "flac": saved(soundfile.write, sound, 8000, format="FLAC"),
            "json": json.dumps({"n": n}),
            "pickle": pickle.dumps({"n": n}),
            "nested": example({"n": n}),
        }

    return opened(folder, list(map(record, range(3))))


@case(is_batched=False)
def tensors_of_several_ranks(folder):
    return opened(folder, [{"t": tensor(noise(2, 3))}, {"t": tensor(noise(4))}])


@case()
def uneven_values_in_one_record(folder):
    def record(n):
        crops = [encoded(picture(8 + at, 9 + 2 * at)) for at in range(n)] or NO_BYTES
        runs = [tensor(noise(1 + at)) for at in range(n)] or NO_BYTES
        return {"crops": crops, "runs": runs, "image": encoded(picture(8 + n, 8)), "ids": [1] * n}

    return opened(folder, list(map(record, (2, 0, 3))))


def detection(names, side):
    corners = {"xmin": 0.1, "ymin": 0.2, "xmax": 0.6, "ymax": 0.7}
    masks = [encoded((picture(side, side, 1) > 99).astype("u1"))] * len(names)
    return {f"image/object/bbox/{k}": np.full(len(names), v) for k, v in corners.items()} | {
        "image/encoded": encoded(picture(side, side)),
        "image/object/class/text": names or NO_BYTES,
        "image/object/mask": masks or NO_BYTES,
    }


DETECTIONS = [detection(["dog", 'c"at'], 16), detection([], 20), detection(["emu"], 24)]


@case({"image/object/class/label": [[5, 2], [], [-1]]})
def names_and_a_label_map(folder):
    folder.mkdir()
    (folder / "map.pbtxt").write_text("item { id: 5 name: 'dog' }\nitem { id: 2 name: 'c\"at' }")
    return opened(folder, DETECTIONS)


@case({"image/object/class/label": [[2, 1], [], [3]]})
def names_and_no_label_map(folder):
    return opened(folder, DETECTIONS)


@case({"kind_id": [1, -1]})
def given_vocabularies(folder):
    records = [{"kind": "b", "label": 0, "ids": [1, 2]}, {"kind": "z", "label": 1, "ids": [3]}]
    return opened(folder, records, vocab={"kind": ["a", "b"], "label": ["no", 'y"es'], "ids": str})


@case()
def regular_sequences(folder):
    def record(n):
        context = {"id": n, "rows": 2 + n, "box": noise(n, 4), "same": 7} | (
            {"late": 1} if n else {}
        )
        lists = {
            "state": list(noise(n, 6)),
            "frame": [encoded(picture(8 + n, 8))] * n,
            "word": ["w"] * n,
            "plane": [noise(2 + n, 3).tobytes()] * n,
            "numbers": [noise(2 + n, 3)] * n,
            "pair": [[noise(4).tobytes()] * 2] * n,
            "same": [[n]] * n,
        }
        return example(context, lists | ({"rare": [[1.5]]} if n == 2 else {}))

    readings = {"state": "[2, 3]", "plane": "float32[rows, 3]", "numbers": "[rows, 3]"}
    readings |= {"box": "[-1, 4]", "pair": "float32[2, 2]"}
    return opened(folder, list(map(record, (1, 2, 3))), read_as=readings)


@case()
def ragged_sequences(folder):
    def record(n):
        lists = {
            "ids": [list(range(at + 1)) for at in range(n)],
            "boxes": [noise(at + 1, 4) for at in range(n)],
            "words": [["w"] * (at + 1) for at in range(n)],
            "gaps": [[5], None, [6]][:n],
            "crops": [[encoded(picture(8, 8))] * (at + 1) for at in range(n)],
            "frame": [encoded(picture(8 + n, 8))] * n,
            "codes": [bytes(range(200, 216))] * n,
        }
        return example({}, lists)

    return opened(folder, list(map(record, (2, 3, 0))), read_as={"boxes": "[-1, 4]"})


@case()
def declared_by_tfds(folder):
    def array(dtype, *shape, **more):
        return {"tensor": {"dtype": dtype, "shape": {"dimensions": list(map(str, shape))}, **more}}

    def sequence(feature):
        return {"sequence": {"feature": feature}}

    features = {
        "flag": array("bool"),
        "steps": sequence(array("float64", 3)),
        "zipped": array("int32", 2, 2, encoding="zlib"),
        "free": array("float32", -1, -1, encoding="bytes"),
        "depth": {"image": {"dtype": "float32"}},
        "rows": sequence(sequence(array("int64"))),
        "words": array("string", 2, 2),
    }

    def record(n):
        return {
            "flag": n % 2,
            "steps": noise(n, 3),
            "zipped": zlib.compress(noise(2, 2, dtype="i4").tobytes()),
            "free/value": noise(n, 2).tobytes(),
            "free/shape": [n, 2],
            "depth": encoded(noise(4, 5, 1).view("u1")),
            "rows/ragged_flat_values": list(range(n)),
            "rows/ragged_row_lengths_0": [n] if n == 1 else [1, n - 1],
            "words": list("abcd"),
        }

    for split in ("train", "test"):
        write(folder / f"d-{split}.tfrecord-00000-of-00001", map(record, (1, 3, len(split))))
    (folder / "features.json").write_text(json.dumps({"featuresDict": {"features": features}}))
    return tfrwidget.open(folder).splits["test"]


@case()
def tfds_tensors_with_a_shape_each(folder):
    def sequence(feature):
        return {"sequence": {"feature": feature}}

    def tensor(*sizes):
        return {"tensor": {"dtype": "int16", "shape": {"dimensions": sizes}, "encoding": "zlib"}}

    def stored(name, shapes, suffix=""):
        arrays = [np.arange(np.prod(shape), dtype="<i2") for shape in shapes]
        return {
            f"{name}/value{suffix}": np.array([zlib.compress(a) for a in arrays], object),
            f"{name}/shape{suffix}": [size for shape in shapes for size in shape],
        }

    def record(n):
        rows = {f"rows/{part}/ragged_row_lengths_0": [1, n] for part in ("value", "shape")}
        rows |= stored("rows", [(2, 1 + at) for at in range(n + 1)], "/ragged_flat_values")
        return rows | stored("cubes", [(1 + at, 2, n) for at in range(n - 1)])

    features = {"cubes": sequence(tensor(-1, 2, -1)), "rows": sequence(sequence(tensor(-1, -1)))}
    write(folder / "d.tfrecord", map(record, (3, 1, 2)))
    (folder / "features.json").write_text(json.dumps({"featuresDict": {"features": features}}))
    return tfrwidget.open(folder)


@case()
def pngs_of_16_bits(folder):
    def record(seed):
        return {f"channels {n}": png16(samples16(n, seed), seed % 2) for n in (1, 2, 3, 4)}

    return opened(folder, list(map(record, range(3))))


@case()
def wavs_with_harmless_chunks(folder):
    names = ("bare", "LIST before data", "JUNK first", "fact", "18-byte fmt")
    dataset = opened(folder, [{"sound": ACCEPTED[name]} for name in names])
    assert "decode_wav" in dataset.code()
    return dataset


@case()
def ranking_lists(folder):
    items = [example({"score": 0.5, "words": ["a"] * n}) for n in (1, 2, 3)]
    lists = [b"".join(field(1, item) for item in items[:n]) for n in (2, 3)]
    return opened(folder, [items + field(2, example({"query": "q"})) for items in lists])


@case()
def plain_text_records(folder):
    return opened(folder, [b"first line", b"second line"])


@case()
def no_records(folder):
    return opened(folder, [])


def shards(folder, count=6, name="part-{:05}.tfrecord"):
    for n in range(count):
        write(folder / name.format(n), [{"id": 10 * n + at} for at in range(10)])
    return tfrwidget.open(folder)


def snappy(data):
    block = pa.compress(data, "snappy", asbytes=True)
    return len(block).to_bytes(4, "big") + block


@case()
def codec_that_tensorflow_lacks(folder):
    folder.mkdir()
    (folder / "data.bz2").write_bytes(bz2.compress(frames([{"id": 1}, {"id": 2}])))
    return tfrwidget.open(folder)


@case()
def mixed_codecs(folder):
    folder.mkdir()
    for n, pack in enumerate([gzip.compress, gzip.compress, zlib.compress, bytes, snappy]):
        (folder / f"{n}.tfrecord").write_bytes(pack(frames([{"id": n}])))
    (folder / "1b.tfrecord").touch()
    return tfrwidget.open(folder)


@case()
def split_of_many_shards(folder):
    shards(folder, name="train-{}.tfrecord")
    return shards(folder, 5, "val-{}.tfrecord").splits["val"]


@case()
def slice_of_a_slice(folder):
    return shards(folder)[5:50][3::4]


@case()
def filtered_records(folder):
    dataset = shards(folder)
    return dataset[dataset.where("id in (3, 4, 17, 42)")]


@case()
def reordered_records(folder):
    return shards(folder)[-20:][[7, 2, 2]]


@case()
def cut_file(folder):
    folder.mkdir()
    (folder / "cut.tfrecord").write_bytes(frames([{"id": n} for n in range(5)])[:-3])
    return tfrwidget.open(folder)


@case()
def sounds_that_change_late(folder):
    clips = [*map(wav, range(250)), wav(0, channels=2), wav(1, subtype="PCM_24")]
    return opened(folder, [{"clip": clip} for clip in clips])


@case()
def blank_pictures(folder):
    return opened(folder, [{"mask": b"" if n % 3 else encoded(picture(8, 8, 1))} for n in range(9)])


@case(
    {
        "label": [-1, 0, -2],
        "flag": [0, 1, -1],
        "byte": [0, 7, 255],
        "score": ["NaN", 0.0, -math.inf],
    },
    of_tensorflow={"note": [b"", b"a", b"<missing>"], "scalar": [[0.0], [1.0], []]},
)
def defaults_that_no_record_has(folder):
    def record(label, flag, byte, score, note):
        stored = {"label": label, "flag": flag, "byte": byte, "score": score, "note": note}
        return stored | {"scalar": tensor(np.array(flag, "f4")), "id": 0}

    records = [record(-1, 0, 0, math.nan, ""), record(0, 1, 7, 0.0, "a"), {"id": 1}]
    return opened(folder, records, read_as={"flag": "bool", "byte": "uint8"})


@case(of_tensorflow={"image": [[[[7 * 257]]], [[[40_000]]]]})
def pngs_of_8_and_16_bits(folder):
    pixels = [np.array([[7]], "u1"), np.array([[40_000]], "u2")]
    return opened(folder, [{"image": encoded(each)} for each in pixels])


@case()
def guessed_arrays(folder):
    def record(seed):
        pixels = picture(40, 56, 1, seed=seed)
        return {"raw": pixels.tobytes(), "grid": pixels.astype("f4"), "wave": noise(300).tobytes()}

    return opened(folder, list(map(record, range(8))))


@case()
def damaged_record(folder):
    folder.mkdir()
    data = frames([{"word": word} for word in ("one", "two", "three")])
    (folder / "data.tfrecord").write_bytes(data.replace(b"two", b"twa"))
    return tfrwidget.open(folder)


def many_numbers(folder):
    return opened(folder, [{"id": n} for n in range(4000)]), np.random.default_rng(0).permutation(
        4000
    )


@case()
def many_scattered_records(folder):
    dataset, numbers = many_numbers(folder)
    return dataset[np.sort(numbers[:2100])]


@case()
def many_shuffled_records(folder):
    dataset, numbers = many_numbers(folder)
    return dataset[numbers[:2100]]


@case(filter='label == "odd" and raw[0] > 2')
def filter_on_a_split(folder):
    for split, count in (("train", 9), ("val", 6)):
        records = [{"label": n % 2, "raw": np.int16([n, count]).tobytes()} for n in range(count)]
        write(folder / f"{split}.tfrecord", records)
    options = {"vocab": {"label": ["even", "odd"]}, "read_as": {"raw": "int16"}}
    return tfrwidget.open(folder, **options).splits["train"]
