"""Faults in the functions of tf.data pipelines, and sound ones that must raise no alarm."""

import pytest

from tests.support.pipeline_cases import Case, check_case, indented, run_cases

SCRIPT = """import numpy as np
import tensorflow as tf
from tensorflow.io import FixedLenFeature as Fixed, VarLenFeature as Var
SPEC = {{{spec}}}
def parse(raw):
    ex = tf.io.parse_single_example(raw, SPEC){parsing}
{body}
dataset = tf.data.TFRecordDataset("{data}.tfrecord").map(parse){tail}
for batch in dataset:
    pass
"""
TEXT, INT = "Fixed([], tf.string)", "Fixed([], tf.int64)"
SPECS = {
    "arrays": {"pixels": TEXT, "planes": TEXT, "depth": TEXT, "height": INT, "width": INT},
    "tensors": {"field": TEXT},
    "rows": {
        "tokens": "Var(tf.int64)",
        "scores": "Fixed([3], tf.float32)",
        "float_id": "Fixed([], tf.float32)",
        **dict.fromkeys(["grade", "user_id", "item_id", "views"], INT),
        **dict.fromkeys(["order_id", "colour"], TEXT),
    },
}
JPEG = 'img = tf.io.decode_jpeg(ex["image"], channels=3)\n'
TOKENS = 'ids = tf.sparse.to_dense(ex["tokens"])\n'


def case(name, data, body, *expected, tail=".batch(4)", spec=None, in_parser=False, **more):
    entries = SPECS.get(data, {"image": TEXT, "label": INT}) | (spec or {})
    source = SCRIPT.format(
        spec=", ".join(f'"{key}": {entry}' for key, entry in entries.items()),
        parsing="  # here" if in_parser else "",
        body=indented(body),
        data=data,
        tail=tail,
    )
    return Case(name, source, *expected, **more)


def silent(*arguments, **more):
    return case(*arguments, severity="warning", **more)


# fmt: off
FAILING = [
    case("alpha-reshaped", "alpha", 'img = tf.io.decode_png(ex["image"])\n'
        "return tf.reshape(img, [40, 56, 3])  # here", "odd-mode", "image", [3, 17], through=22),
    case("alpha-batched", "alpha", 'return tf.io.decode_png(ex["image"])', "odd-mode", "image",
        [3, 17]),
    case("grey-to-grey", "grey", 'img = tf.io.decode_jpeg(ex["image"])\n'
        "return tf.image.rgb_to_grayscale(img)  # here", "odd-mode", "image", [6]),
    case("sizes-batched", "sizes", JPEG + "return img, ex['label']", "varying-size", "image",
        [5, 11], tail=".shuffle(9).repeat(2).batch(4)"),
    case("sizes-declared", "sizes", JPEG + "img.set_shape([40, 56, 3])  # here\nreturn img",
        "varying-size", "image", [5, 11], tail=""),
    case("crop-too-large", "sizes", JPEG + "return tf.image.random_crop(img, [32, 32, 3])  # here",
        "varying-size", "image", [5, 11]),
    case("cut-jpeg", "cut", 'return tf.io.decode_jpeg(ex["image"])  # here', "cut-picture", "image",
        [7], is_corrected=False),
    case("cut-jpeg-ignored", "cut", 'return tf.io.decode_jpeg(ex["image"])  # here', "cut-picture",
        "image", [7], tail=".ignore_errors().batch(4)", severity="warning", is_corrected=False,
        through=23),
    case("key-absent", "gaps", "return ex['label']", "missing-key", "label", [9, 13],
        in_parser=True, mend=('"label": Fixed([], tf.int64)', "{snippet}")),
    case("key-not-parsed", "photos", "return ex['lable']  # here", "code-error", "lable"),
    case("jpeg-as-raw", "photos", 'img = tf.io.decode_raw(ex["image"], tf.uint8)\n'
        "return tf.reshape(img, [40, 56, 3])  # here", "wrong-decoder", "image"),
    case("raw-as-jpeg", "arrays", 'return tf.io.decode_jpeg(ex["depth"])  # here', "wrong-decoder",
        "depth"),
    case("tensor-dtype", "tensors", 'return tf.io.parse_tensor(ex["field"], tf.float64)  # here',
        "wrong-dtype", "field"),
    case("floats-as-bytes", "arrays", 'x = tf.io.decode_raw(ex["depth"], tf.uint8)\n'
        "return tf.reshape(x, (16, 20))  # here", "wrong-dtype", "depth"),
    case("other-shape", "arrays", 'x = tf.io.decode_raw(ex["pixels"], tf.uint8)\n'
        "return tf.reshape(x, (32, 32, 3))  # here", "wrong-shape", "pixels"),
    case("flat-resized", "arrays", 'x = tf.io.decode_raw(ex["pixels"], tf.uint8)\n'
        "return tf.image.resize(x, (8, 8))  # here", "wrong-shape", "pixels"),
    case("rank-of-image", "photos", 'img = tf.io.decode_image(ex["image"], channels=3)\n'
        "return tf.image.resize(img, (8, 8))  # here", "unknown-rank", "image"),
    case("rank-of-py-function", "photos",
        JPEG + "img = tf.numpy_function(np.fliplr, [img], tf.uint8)\n"
        "return tf.image.resize(img, (8, 8))  # here", "unknown-rank", "image"),
    case("size-in-graph", "photos", JPEG + "half = img.shape[0] // 2  # here\nreturn img[:half]",
        "unknown-rank", "image"),
    case("too-few-parameters", "photos", "return ex['image'], ex['label']", "code-error",
        tail=".map(lambda pair: pair)  # here", is_corrected=False),
    case("numpy-in-graph", "photos", "return ex['label'].numpy()  # here", "graph-only", "label",
        is_corrected=False),
    case("list-of-one", "photos", 'return tf.io.decode_jpeg(ex["image"])  # here', "batched-shape",
        "image", spec={"image": "Fixed([1], tf.string)"}),
    case("bytes-times-float", "photos", JPEG + "return img * (1 / 255.0)  # here", "wrong-dtype",
        "image"),
    case("sparse-reshaped", "rows", 'return tf.reshape(ex["tokens"], [-1, 1])  # here',
        "sparse-tensor", "tokens", tail=""),
    case("sparse-padded", "rows", 'return ex["tokens"], ex["grade"]', "sparse-tensor", "tokens",
        tail=".padded_batch(4)"),
    case("lengths-batched", "rows", TOKENS + "return ids", "varying-size", "tokens",
        mend=(".batch(4)", "{snippet}")),
    case("padding-negative", "rows", TOKENS + "return tf.pad(ids, [[0, 8 - tf.size(ids)]])  # here",
        "pad-too-small", "tokens", [5, 14]),
    case("padded-too-small", "rows", TOKENS + "return ids", "pad-too-small", "tokens", [5, 14],
        tail=".padded_batch(4, [8])", mend=(".padded_batch(4, [8])", "{snippet}")),
    case("short-last-batch", "rows", "return ex['scores']", "batched-shape", None, [20, 21, 22, 23],
        tail=".batch(5).map(lambda x: tf.reshape(x, [5, 3, 1]))", mend=(".batch(5)", "{snippet}")),
    case("gather-too-far", "rows", TOKENS + "return tf.gather(tf.range(10), ids)  # here",
        "out-of-range", "tokens", [9], tail="", is_corrected=False),
]
SILENT = [
    silent("sides-swapped", "arrays", 'x = tf.io.decode_raw(ex["pixels"], tf.uint8)\n'
        'return tf.reshape(x, [ex["width"], ex["height"], 3])  # here', "scrambled-picture",
        "pixels"),
    silent("planes-as-pixels", "arrays", 'x = tf.io.decode_raw(ex["planes"], tf.uint8)\n'
        "return tf.reshape(x, [40, 56, 3])  # here", "scrambled-picture", "planes"),
    silent("reshape-for-transpose", "photos", JPEG + "return tf.reshape(img, [3, 40, 56])  # here",
        "scrambled-picture", "image"),
    silent("floats-as-ints", "arrays", 'x = tf.io.decode_raw(ex["depth"], tf.int32)  # here\n'
        "return tf.reshape(x, [16, 20])", "wrong-dtype", "depth"),
    silent("tensor-as-raw", "tensors", 'return tf.io.decode_raw(ex["field"], tf.uint8)  # here',
        "wrong-decoder", "field"),
    silent("divided-twice", "photos",
        JPEG + "img = tf.cast(img, tf.float32) / 255\nimg /= 255.0  # here\nreturn img",
        "scaled-twice", "image"),
    silent("divided-in-two-maps", "photos",
        JPEG + "return tf.image.convert_image_dtype(img, tf.float32)", "scaled-twice", "image",
        tail=".batch(4).map(lambda x: x / 127.5 - 1)  # here"),
    silent("converted-late", "photos", JPEG + "img = tf.image.resize(img, (20, 20))\n"
        "return tf.image.convert_image_dtype(img, tf.float32)  # here", "not-scaled", "image"),
    silent("converted-back", "photos", JPEG + "img = tf.image.resize(img, (20, 20))\n"
        "return tf.image.convert_image_dtype(img, tf.uint8)  # here", "not-scaled", "image"),
    silent("standardised-unscaled", "photos", JPEG + "img = tf.cast(img, tf.float32)\n"
        "return (img - [0.485, 0.456, 0.406]) / 0.225  # here", "not-scaled", "image"),
    silent("one-hot-from-one", "rows", 'return tf.one_hot(ex["grade"], 3)  # here', "zero-one-hot",
        "grade", list(range(2, 24, 3))),
    silent("one-hot-of-list", "rows", TOKENS + "return tf.one_hot(ids, depth=10)  # here",
        "zero-one-hot", "tokens", [9], tail=""),
    silent("one-hot-of-lookup", "rows", 'known = tf.equal(ex["colour"], ["red", "green", "blue"])\n'
        "index = tf.where(tf.reduce_any(known), tf.argmax(known), -1)\n"
        "return tf.one_hot(index, 3)  # here", "zero-one-hot", "colour", [11], is_corrected=False),
    silent("always-default", "rows", 'return ex["label"]', "always-default", "label",
        in_parser=True, spec={"label": "Fixed([], tf.int64, 0)"}),
    silent("id-as-int32", "rows", 'return tf.cast(ex["user_id"], tf.int32)  # here', "cast-damages",
        "user_id", [2, 21]),
    silent("id-as-float", "rows", 'return tf.cast(ex["item_id"], tf.float32)  # here',
        "cast-damages", "item_id", [6]),
    silent("id-from-text", "rows", 'return tf.strings.to_number(ex["order_id"])  # here',
        "cast-damages", "order_id", [8]),
    silent("id-stored-as-float", "rows", 'return tf.cast(ex["float_id"], tf.int64)  # here',
        "cast-damages", "float_id", [10], is_corrected=False),
    silent("id-parsed-as-float", "rows", 'return ex["float_id"]', "cast-damages", "float_id", [10],
        in_parser=True, is_corrected=False),
    silent("pixels-cast-to-zero", "photos", JPEG + "img = tf.cast(img, tf.float32) / 255\n"
        "return tf.cast(img, tf.uint8)  # here", "cast-damages", "image"),
    silent("divided-by-zero", "rows", 'x = ex["scores"]\nreturn x / tf.reduce_sum(x)  # here',
        "not-finite", "scores", [4, 20]),
    silent("log-of-batch", "rows", 'return ex["scores"]', "not-finite", "scores", [4, 20],
        tail=".batch(8).map(lambda x: tf.math.log(x))  # here"),
    silent("filtered-away", "rows", 'return ex["grade"]', "end-of-data", None,
        tail=".filter(lambda grade: grade > 7)", is_corrected=False),
]
SOUND = [
    case("augmented", "sizes", JPEG + """img = tf.image.resize(img, [36, 36]) / 255.0
img = tf.image.random_flip_left_right(tf.image.random_crop(img, [32, 32, 3]))
img = tf.clip_by_value(tf.image.random_brightness(img, 0.2), 0, 1)
img = tf.pad((img - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225], [[2, 2], [2, 2], [0, 0]])
return img, tf.one_hot(ex["label"], 4) * 0.9 + 0.025""", tail=".shuffle(8).batch(5).prefetch(2)",
        through=24),
    case("left-unscaled", "photos",
        JPEG + "return tf.cast(img, tf.float32) - [123.7, 116.8, 103.9]"),
    case("converted-then-scaled", "photos", JPEG + "img = tf.image.resize(img, (20, 20))\n"
        "return tf.image.convert_image_dtype(img, tf.float32) / 127.5 - 1"),
    case("scaled-and-back", "photos", JPEG + "img = tf.image.convert_image_dtype(img, tf.float32)\n"
        "return tf.cast(tf.image.per_image_standardization(img) * 10, tf.float16), "
        "tf.cast(img * 255, tf.uint8)"),
    case("planes-transposed", "arrays",
        'x = tf.reshape(tf.io.decode_raw(ex["planes"], tf.uint8), [3, 40, 56])\n'
        "return tf.transpose(x, [1, 2, 0])"),
    case("patches", "photos", JPEG + "x = tf.reshape(img, [5, 8, 7, 8, 3])\n"
        "return tf.reshape(tf.transpose(x, [0, 2, 1, 3, 4]), [35, 192]), tf.reshape(img, [40, "
        "168])"),
    case("bytes-cast-later", "arrays", 'x = tf.io.decode_raw(ex["depth"], tf.uint8)\n'
        "return tf.bitcast(tf.reshape(x, [-1, 4]), tf.float32)"),
    case("count-as-float", "rows",
        'return tf.math.log1p(tf.cast(ex["views"], tf.float32)), tf.cast(ex["grade"], tf.uint8)'),
    case("nan-masked", "rows", 'x = ex["scores"] / tf.reduce_sum(ex["scores"])\n'
        "return tf.where(tf.math.is_nan(x), 0.0, x), tf.where(x > 0.3, 0.0, -np.inf)"),
    case("zero-rows-filtered", "rows", 'return tf.one_hot(ex["grade"], 3), ex["grade"]',
        tail=".filter(lambda _, grade: grade < 3)", through=16),
    case("padded-one-hot", "rows",
        TOKENS + "return tf.one_hot(tf.pad(ids, [[0, 12 - tf.size(ids)]], constant_values=-1), "
        "41)"),
    case("optional-key", "photos", "return ex", spec={"weight": "Fixed([], tf.float32, 1.0)"}),
    case("nothing-ignored", "photos", JPEG + "return img", tail=".ignore_errors().batch(4)",
        through=24),
]
# fmt: on
CASES = FAILING + SILENT + SOUND


@pytest.fixture(scope="module")
def found(run_with_peers, tmp_path_factory):
    return run_cases(run_with_peers, tmp_path_factory.mktemp("functions"), CASES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_first_finding_is_the_fault_and_its_fix_works(found, case):
    check_case(case, found[case.name])
