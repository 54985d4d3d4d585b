"""explain() on the errors that TensorFlow really raises, from pipelines with a known fault."""

import base64
import gzip
import io
import json
import zlib
from typing import NamedTuple

import numpy as np
import pytest
from PIL import Image

import tfrwidget
from tests.support.files import encoded, example, field, frames, picture, wav
from tests.support.media import depth, jpeg, png, rgb, tensor

PEER = """
import io, json, sys, traceback
import numpy as np
import tensorflow as tf
import tfrwidget
from tensorflow.io import *

def blob(record, name="x"):
    return parse_single_example(record, {name: FixedLenFeature([], tf.string)})[name]

def number(record, name):
    return parse_example(record, {name: FixedLenFeature([], tf.int64)})[name]

def parse(record, feature):
    return parse_example(record, {"x": feature})["x"]

def steps(record, feature):
    return parse_single_sequence_example(record, None, {"x": feature})[1]["x"]

def context(record, feature):
    return parse_single_sequence_example(record, {"x": feature})[0]["x"]

def tried(fix, path):
    line = fix.splitlines()[-1]
    if not (line.startswith("tf.") and "parsed[" in line):
        return None
    shapes = set()
    for record in tfrwidget.open(path):
        parsed = {name: tf.squeeze(list(values)) for name, values in record.features.items()}
        try:
            shapes.add(str(eval(line, globals() | {"parsed": parsed}).shape))
        except Exception as error:
            shapes.add(repr(error))
    return sorted(shapes)

results = {}
for name, (path, pipeline) in json.load(open(sys.argv[1])).items():
    data = tf.data.TFRecordDataset(path)
    try:
        list(eval(pipeline))
    except Exception as error:
        report = tfrwidget.open(path).explain(error)
        results[name] = traceback.format_exc(), str(report), tried(report[0].fix, path)
print(json.dumps(results))
"""


class Case(NamedTuple):
    data: bytes
    pipeline: str
    code: str
    records: list[int] | None = None
    says: tuple[str, ...] = ()


def column(usual, odd=None, count=10):
    """A file whose feature x is `usual(n)`, but where `odd` says otherwise, with bystanders."""
    cells = [(odd or {}).get(n, usual(n)) for n in range(count)]
    return frames({"x": x, "id": n, "name": f"record {n}"} for n, x in enumerate(cells))


def lists(make, count=6):
    return frames(example({"n": [len(make(n)) // 4]}, {"x": make(n)}) for n in range(count))


def raw(n):
    return rgb(n).tobytes()


def npy(n):
    np.save(file := io.BytesIO(), rgb(n))
    return file.getvalue()


def each(expression):
    return f"data.map(lambda r: {expression})"


def reshaped(decoded, shape):
    return each(f"tf.reshape({decoded}, {shape})")


ALL = list(range(10))
OF_ANY_FILE = ("must be a scalar", "must be rank 0")
WAV = each("tf.audio.decode_wav(blob(r))")
TRIPLES = column(lambda n: [n, n, n])
PLAIN = frames({"x": n} for n in range(300))
ANIMATED = encoded(rgb(0), "GIF", save_all=True, append_images=[Image.fromarray(rgb(1))])
UINT8, FLOAT32 = "decode_raw(blob(r), tf.uint8)", "decode_raw(blob(r), tf.float32)"
JPEG, PNG = "decode_jpeg(blob(r))", "decode_png(blob(r))"
SIZED = [{"x": rgb(n, 3, 20 + n).tobytes(), "height": 20 + n, "width": 32} for n in range(10)]

CASES = {
    "misspelt key": Case(TRIPLES, each("blob(r, 'names')"), "spec-missing", ALL, ("'name'",)),
    "absent key": Case(
        frames({"x": 1, "y": 2} if n != 4 else {"y": 2} for n in range(9)),
        "data.batch(3).map(lambda r: parse(r, FixedLenFeature([], tf.int64)))",
        "missing-key",
        [4],
        ("default_value=",),
    ),
    "count": Case(
        TRIPLES, each("parse(r, FixedLenFeature([], tf.int64))"), "spec-count", ALL, ("[3]",)
    ),
    "count in a batch": Case(
        column(lambda n: [1, 2], {7: [1]}),
        "data.batch(4).map(lambda r: parse(r, FixedLenFeature([2], tf.int64)))",
        "rare-count",
        [7],
    ),
    "surplus bytes": Case(
        column(lambda n: ["a"], {2: ["a", "b"]}), each("blob(r)"), "rare-count", [2]
    ),
    "varying count": Case(
        column(lambda n: [1] * (n + 1)),
        each("parse(r, FixedLenFeature([], tf.int64))"),
        "varying-size",
        says=("VarLenFeature", "10 values"),
    ),
    "kind": Case(
        column(lambda n: n + 0.5, {3: 3}),
        each("parse(r, FixedLenFeature([], tf.float32))"),
        "kind-drifts",
        [3],
    ),
    "kind of a VarLen": Case(TRIPLES, each("parse(r, VarLenFeature(tf.string))"), "spec-kind", ALL),
    "stride": Case(
        TRIPLES, each("parse(r, FixedLenSequenceFeature([2], tf.int64, True))"), "spec-count", ALL
    ),
    "stride in a batch": Case(
        TRIPLES,
        "data.batch(2).map(lambda r: parse(r, FixedLenSequenceFeature([2], tf.int64, True)))",
        "spec-count",
        ALL,
    ),
    "a value a step": Case(
        lists(lambda n: [[1]] * 4 * (n + 1)),
        each("steps(r, FixedLenSequenceFeature([4], tf.int64))"),
        "spec-count",
        ALL[:6],
        ("4 × n",),
    ),
    "a short step": Case(
        lists(lambda n: [[1, 2], [1] if n == 2 else [1, 2]]),
        each("steps(r, FixedLenSequenceFeature([2], tf.int64))"),
        "rare-count",
        [2],
    ),
    "kind of steps": Case(
        lists(lambda n: [[1]]), each("steps(r, VarLenFeature(tf.float32))"), "spec-kind"
    ),
    "no feature list": Case(
        TRIPLES, each("steps(r, FixedLenSequenceFeature([], tf.int64))"), "spec-place"
    ),
    "list as context": Case(
        lists(lambda n: [[1]]), each("context(r, FixedLenFeature([], tf.int64))"), "spec-place"
    ),
    "long context": Case(
        TRIPLES, each("context(r, FixedLenFeature([2], tf.int64))"), "spec-count", ALL
    ),
    "short context": Case(
        column(lambda n: [1, 2], {5: [1]}),
        each("context(r, FixedLenFeature([2], tf.int64, [0, 0]))"),
        "rare-count",
        [5],
    ),
    "tensors as Examples": Case(
        frames(map(tensor, ALL)), each("blob(r)"), "not-examples", ALL, ("parse_tensor",)
    ),
    "one is no Example": Case(
        frames([{"x": "a"}] * 5 + [b"\x0b\xff\xfe"]), each("blob(r)"), "foreign-record", [5]
    ),
    "mixed packing": Case(
        frames(
            [
                {"x": [1, 2]},
                field(1, field(1, field(1, b"x") + field(2, field(3, b"\x08\x01\x0a\x01\x02")))),
            ]
        ),
        each("parse(r, FixedLenFeature([2], tf.int64))"),
        "encoding-differs",
        [1],
    ),
    "float32 as uint8": Case(
        column(depth), reshaped(UINT8, [24, 32]), "wrong-dtype", says=("tf.float32",)
    ),
    "float64 as float32": Case(
        column(lambda n: depth(n, "f8")),
        reshaped(FLOAT32, [24, 32]),
        "wrong-dtype",
        says=("tf.float64",),
    ),
    "uint8 as float32": Case(
        column(raw), reshaped(FLOAT32, [24, 32, 3]), "wrong-dtype", says=("tf.uint8",)
    ),
    "int64 as uint8": Case(
        column(lambda n: rgb(n).astype("i8").tobytes()),
        reshaped(UINT8, [24, 32, 3]),
        "wrong-dtype",
        says=("tf.int64",),
    ),
    "two in float64": Case(
        column(depth, {n: depth(n, "f8") for n in (3, 8)}),
        reshaped(FLOAT32, [24, 32]),
        "rare-length",
        [3, 8],
        ("written as float64", "astype(np.float32)"),
    ),
    "one with alpha": Case(
        column(raw, {6: rgb(6, 4).tobytes()}),
        reshaped(UINT8, [24, 32, 3]),
        "rare-length",
        [6],
        ("alpha",),
    ),
    "all with alpha": Case(
        column(lambda n: rgb(n, 4).tobytes()),
        reshaped(UINT8, [24, 32, 3]),
        "wrong-channels",
        ALL,
        ("alpha",),
    ),
    "one grey, resized and batched": Case(
        column(jpeg, {2: encoded(rgb(2, 1), "JPEG")}),
        each("tf.image.resize(decode_jpeg(blob(r)), [50, 70])") + ".batch(5)",
        "odd-mode",
        [2],
    ),
    "all with alpha, resized": Case(
        column(lambda n: encoded(rgb(n, 4))),
        reshaped("tf.image.resize(decode_png(blob(r)), [50, 50])", [50, 50, 3]),
        "wrong-channels",
        ALL,
    ),
    "JPEGs batched as raw bytes": Case(column(jpeg), each(UINT8) + ".batch(4)", "wrong-decoder"),
    "a class id as one-hot": Case(
        frames({"x": jpeg(n), "label": n % 7} for n in range(10)),
        reshaped("number(r, 'label')", [7]),
        "wrong-shape",
        says=("tf.one_hot",),
    ),
    "decoded after batching": Case(
        column(jpeg),
        "data.batch(2).map(lambda r: decode_jpeg(parse(r, FixedLenFeature([], tf.string))))",
        "batched-shape",
    ),
    "parsed after batching": Case(column(jpeg), "data.batch(2).map(blob)", "batched-shape"),
    "ensure_shape on a flat value": Case(
        column(raw), each(f"tf.ensure_shape({UINT8}, [24, 32, 3])"), "code-error"
    ),
    "a cut WAV": Case(column(wav, {4: wav(4)[:-99]}), WAV, "cut-sound", [4]),
    "a 24-bit WAV": Case(column(wav, {4: wav(4, subtype="PCM_24")}), WAV, "odd-sound", [4]),
    "a float WAV": Case(column(wav, {4: wav(4, subtype="FLOAT")}), WAV, "odd-sound", [4]),
    "RGB as grey": Case(column(raw), reshaped(UINT8, [24, 32]), "wrong-channels", ALL),
    "PNG with alpha": Case(
        column(lambda n: encoded(rgb(n, 4))),
        reshaped(PNG, [24, 32, 3]),
        "wrong-channels",
        ALL,
        ("channels=3",),
    ),
    "one grey JPEG": Case(
        column(jpeg, {2: encoded(rgb(2, 1), "JPEG")}),
        reshaped(JPEG, [24, 32, 3]),
        "odd-mode",
        [2],
        ("channels=3",),
    ),
    "JPEG as raw": Case(
        column(jpeg), reshaped(UINT8, [24, 32, 3]), "wrong-decoder", says=("decode_image",)
    ),
    "tensor as raw": Case(
        column(tensor), reshaped(UINT8, [5, 3]), "wrong-decoder", says=("parse_tensor",)
    ),
    "npy as raw": Case(
        column(npy), reshaped(UINT8, [24, 32, 3]), "wrong-decoder", says=("np.load",)
    ),
    "not decoded": Case(
        column(raw), reshaped("blob(r)", [24, 32, 3]), "wrong-decoder", says=("decode_raw",)
    ),
    "reshape for resize": Case(
        column(jpeg), reshaped(JPEG, [50, 50, 3]), "wrong-shape", ALL, ("resize",)
    ),
    "sizes vary": Case(
        frames(SIZED), reshaped(UINT8, [20, 32, 3]), "varying-size", says=("parsed['height']",)
    ),
    "against its own size": Case(
        frames([*SIZED, {"x": rgb(0, 4, 33).tobytes(), "height": 33, "width": 32}]),
        reshaped(UINT8, "[number(r, 'height'), 32, 3]"),
        "size-mismatch",
        [10],
        ("RGBA",),
    ),
    "rows of 7": Case(
        column(lambda n: np.ones(30)),
        reshaped("tf.sparse.to_dense(parse(r, VarLenFeature(tf.float32)))", [-1, 7]),
        "wrong-shape",
        says=("30 values", "multiple of 7"),
    ),
    "reshape after batching": Case(
        column(raw),
        "data.map(blob).batch(5).map(lambda b: tf.reshape(decode_raw(b, tf.uint8), [24, 32, 3]))",
        "batched-shape",
    ),
    "last batch": Case(
        column(raw),
        "data.map(blob).batch(4).map(lambda b: tf.reshape(decode_raw(b, tf.uint8), [4, 2304]))",
        "batched-shape",
        says=("last batch",),
    ),
    "dtype in a batch": Case(
        column(depth),
        "data.map(blob).batch(5).map(lambda b: tf.reshape(decode_raw(b, tf.uint8), [5, 24, 32]))",
        "wrong-dtype",
        says=("float32",),
    ),
    "ensure_shape": Case(
        column(png, {1: encoded(rgb(1, 3, 20))}),
        each(f"tf.ensure_shape({PNG}, [24, 32, 3])"),
        "rare-shape",
        [1],
    ),
    "indivisible": Case(
        column(lambda n: picture(25, 31, 3, n).tobytes()),
        each(FLOAT32),
        "wrong-dtype",
        ALL,
        ("uint8",),
    ),
    "one cut array": Case(column(depth, {4: depth(4)[:-1]}), each(FLOAT32), "rare-length", [4]),
    "raw batch": Case(
        column(raw, {4: raw(4)[:-96]}),
        "data.map(blob).batch(5).map(lambda b: decode_raw(b, tf.uint8))",
        "rare-length",
        [4],
    ),
    "tensor dtype": Case(
        column(tensor),
        each("parse_tensor(blob(r), tf.float32)"),
        "wrong-dtype",
        ALL,
        ("tf.float64",),
    ),
    "one tensor's dtype": Case(
        column(tensor, {5: tensor(5, "i4")}),
        each("parse_tensor(blob(r), tf.float64)"),
        "dtype-drifts",
        [5],
    ),
    "raw as tensor": Case(
        column(depth),
        each("parse_tensor(blob(r), tf.float32)"),
        "wrong-decoder",
        says=("decode_raw",),
    ),
    "cut tensor": Case(
        column(tensor, {5: tensor(5)[:-9]}),
        each("parse_tensor(blob(r), tf.float64)"),
        "bad-tensor",
        [5],
    ),
    "cut JPEG": Case(
        column(jpeg, {4: jpeg(4)[:-90]}), each(JPEG), "cut-picture", [4], ("cut short",)
    ),
    "JPEG with no end": Case(column(jpeg, {4: jpeg(4)[:-2]}), each(JPEG), "cut-picture", [4]),
    "cut PNG": Case(column(png, {9: png(9)[:-300]}), each(PNG), "cut-picture", [9], ("cut short",)),
    "CMYK": Case(
        column(jpeg, {1: encoded(Image.fromarray(rgb(1)).convert("CMYK"), "JPEG")}),
        each("decode_jpeg(blob(r), 1)"),
        "odd-mode",
        [1],
        ("CMYK",),
    ),
    "TIFF": Case(
        column(jpeg, {3: encoded(rgb(3), "TIFF")}), each(JPEG), "unreadable-format", [3], ("TIFF",)
    ),
    "BMP": Case(
        column(jpeg, {3: encoded(rgb(3), "BMP")}), each(JPEG), "odd-format", [3], ("decode_image",)
    ),
    "animated": Case(column(jpeg, {3: ANIMATED}), each(JPEG), "odd-mode", [3]),
    "error page": Case(
        column(jpeg, {3: b"<html>Not found</html>"}), each(JPEG), "bad-picture", [3], ("text",)
    ),
    "empty picture": Case(column(jpeg, {3: b""}), each(JPEG), "bad-picture", [3], ("empty",)),
    "raw as JPEG": Case(column(raw), each(JPEG), "wrong-decoder", says=("decode_raw",)),
    "base64": Case(
        column(lambda n: base64.b64encode(jpeg(n))), each(JPEG), "base64", says=("base64",)
    ),
    "frames as one picture": Case(
        column(lambda n: [jpeg(n), jpeg(n + 1)]),
        each("decode_jpeg(parse(r, FixedLenFeature([2], tf.string)))"),
        "batched-shape",
        says=("map_fn",),
    ),
    "a grey frame": Case(
        column(lambda n: [jpeg(n), jpeg(n + 1)], {3: [jpeg(3), encoded(rgb(3, 1), "JPEG")]}),
        reshaped("decode_jpeg(parse(r, FixedLenFeature([2], tf.string))[1])", [24, 32, 3]),
        "odd-mode",
        [3],
    ),
    "all BMP": Case(column(lambda n: encoded(rgb(n), "BMP")), each(JPEG), "wrong-decoder", ALL),
    "decoded as grey": Case(
        column(jpeg),
        reshaped("decode_jpeg(blob(r), 1)", [24, 32, 3]),
        "wrong-channels",
        says=("seems",),
    ),
    "no rank": Case(
        column(jpeg),
        each("tf.image.resize(decode_image(blob(r)), [8, 8])"),
        "unknown-rank",
        says=("expand_animations",),
    ),
    "batch of pictures": Case(
        column(lambda n: encoded(rgb(n, 3, 9 + n))),
        each(PNG) + ".batch(4)",
        "varying-size",
        says=("resize",),
    ),
    "batch of lists": Case(
        column(lambda n: [1] * (n + 2)),
        each("parse(r, FixedLenSequenceFeature([], tf.int64, True))") + ".batch(4)",
        "varying-size",
        says=("padded_batch",),
    ),
    "batch of steps": Case(
        lists(lambda n: [[1, 2]] * (n + 1)),
        each("steps(r, FixedLenSequenceFeature([2], tf.int64))") + ".batch(4)",
        "varying-size",
        says=("1 step", "6 steps"),
    ),
    "padded too short": Case(
        column(lambda n: [1] * (n + 2)),
        each("parse(r, FixedLenSequenceFeature([], tf.int64, True))") + ".padded_batch(4, [5])",
        "pad-too-small",
        says=("11 values",),
    ),
    "py_func": Case(
        column(tensor),
        each("tf.numpy_function(list, [parse_tensor(blob(r), tf.float64)], [tf.float64])"),
        "py-func-outputs",
        says=("5 rows",),
    ),
    "py_func dtype": Case(
        column(tensor),
        each("tf.numpy_function(np.copy, [parse_tensor(blob(r), tf.float64)], tf.float32)"),
        "wrong-dtype",
    ),
    "labels from 1": Case(
        frames({"label": n % 3 + 1, "id": n} for n in range(7)),
        each("tf.gather([7, 8, 9], number(r, 'label'))"),
        "out-of-range",
        [2, 5],
        ("count from 1",),
    ),
    "int32": Case(TRIPLES, each("parse(r, FixedLenFeature([3], tf.int32))"), "code-error"),
    "None in a shape": Case(
        TRIPLES, each("parse(r, FixedLenFeature([None], tf.int64))"), "code-error"
    ),
    "no allow_missing": Case(
        TRIPLES, each("parse(r, FixedLenSequenceFeature([], tf.int64))"), "code-error"
    ),
    "None when writing": Case(TRIPLES, "tf.train.Int64List(value=[1, None]).value", "code-error"),
    "str when writing": Case(TRIPLES, "tf.train.BytesList(value=['a']).value", "code-error"),
    "cut file": Case(PLAIN[:-5], "data", "cut-record"),
    "flipped byte": Case(TRIPLES[:20] + b"\xff" + TRIPLES[21:], "data", "bad-checksum", [0]),
    "gzip as plain": Case(gzip.compress(PLAIN), "data", "wrong-compression", says=("'GZIP'",)),
    "zlib as gzip": Case(
        zlib.compress(PLAIN),
        "tf.data.TFRecordDataset(path, 'GZIP')",
        "wrong-compression",
        says=("'ZLIB'",),
    ),
    "plain as gzip": Case(
        PLAIN,
        "tf.data.TFRecordDataset(path, 'GZIP')",
        "wrong-compression",
        says=("not compressed",),
    ),
    "empty file": Case(b"", "iter(data).get_next()", "empty-file", says=("closed",)),
    "used up": Case(TRIPLES, "iter(data.skip(10)).get_next()", "end-of-data", says=("10 records",)),
}


@pytest.fixture(scope="module")
def raised(tmp_path_factory, run_with_peers):
    """For each case: its file, the traceback, the exception's report, and what its fix gives."""
    folder = tmp_path_factory.mktemp("pipelines")
    jobs = {}
    for number, (name, case) in enumerate(CASES.items()):
        (path := folder / f"{number}.tfrecord").write_bytes(case.data)
        jobs[name] = str(path), case.pipeline
    (folder / "jobs.json").write_text(json.dumps(jobs))
    results = json.loads(run_with_peers(PEER, folder / "jobs.json"))
    return {name: (jobs[name][0], *result) for name, result in results.items()}


@pytest.mark.parametrize("name", CASES)
def test_the_true_cause_comes_first(raised, name):
    (path, traceback, of_exception, _), case = raised[name], CASES[name]
    report = tfrwidget.open(path).explain(traceback)
    assert report[0].code == case.code, f"{report}\n{traceback[-600:]}"
    assert case.records is None or report[0].records.tolist() == case.records
    assert all(words in str(report[0]) for words in case.says), report[0]
    assert str(report) == of_exception


def test_the_suggested_lines_decode_every_record_to_the_shape_that_was_written(raised):
    shapes = {name: result[3] for name, result in raised.items() if result[3]}
    assert len(shapes) > 20
    assert shapes.pop("sizes vary") == [f"({height}, 32, 3)" for height in range(20, 30)]
    assert shapes.pop("a class id as one-hot") == ["(7,)"]
    assert shapes.pop("reshape for resize") == ["(50, 50, 3)"]
    assert shapes.pop("frames as one picture") == shapes.pop("a grey frame") == ["(2, 24, 32, 3)"]
    written = ("(24, 32, 3)", "(24, 32, 4)", "(24, 32)", "(18, 32, 3)", "(25, 31, 3)", "(5, 3)")
    assert {
        name: found for name, found in shapes.items() if found[1:] or found[0] not in written
    } == {}


def test_no_error_is_blamed_on_files_that_cannot_cause_it(raised, dataset):
    innocent = dataset([{"x": 0.5, "id": 0.5}] * 11)
    blamed = {
        name
        for name, (_, traceback, _, _) in raised.items()
        if CASES[name].code.startswith(
            ("odd", "rare", "size", "dtype", "wrong", "bad", "cut", "var", "batched", "py", "out")
        )
        and not any(
            said in traceback for said in ("Key: ", "Feature list ", "inflate", *OF_ANY_FILE)
        )
        and innocent.explain(traceback)[0].code != "not-these-files"
    }
    # Their errors say only that there was one value.
    assert blamed == {"not decoded", "a class id as one-hot"}
