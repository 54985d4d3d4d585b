"""Records followed through every kind of tf.data stage, and held against Keras models."""

import pytest

from tests.support.pipeline_cases import Case, check_case, run_cases

START = """import keras
import tensorflow as tf
import tfrwidget
from keras import layers
from tensorflow.data import AUTOTUNE, Dataset, TFRecordDataset
SPEC = {"image": tf.io.FixedLenFeature([], tf.string), "label": tf.io.FixedLenFeature([], tf.int64)}
SHARDS = [f"shard-{n}.tfrecord" for n in range(3)]
def parse(raw):
    ex = tf.io.parse_single_example(raw, SPEC)
    image = tf.io.decode_jpeg(ex["image"], channels=3)
    return tf.cast(image, tf.float32) / 255, ex["label"]
def tokens(raw):
    ex = tf.io.parse_single_example(raw, {"tokens": tf.io.VarLenFeature(tf.int64)})
    return tf.sparse.to_dense(ex["tokens"])
photos = TFRecordDataset("photos.tfrecord").map(parse)
"""
ROWS = 'TFRecordDataset("rows.tfrecord").map(tokens)'
OPEN = "lambda name: TFRecordDataset(name)"


def gaps(name, dataset, records=(9, 13), **more):
    """Records 9 and 13 of these files have no label."""
    source = f"{START}dataset = {dataset}\n"
    return Case(name, source, "missing-key", "label", list(records), is_corrected=False, **more)


def sound(name, dataset, through=24):
    return Case(name, f"{START}dataset = {dataset}\n", through=through)


def fit(name, dataset, stack, loss, *expected, shape="40, 56, 3", **more):
    source = f"""{START}dataset = {dataset}
model = keras.Sequential([keras.Input(({shape},)), {stack}])
model.compile("sgd", loss="{loss}")
model.fit(dataset, verbose=0)
"""
    return Case(name, source, *expected, **more)


def dense(units):
    return f"layers.Flatten(), layers.Dense({units}, 'softmax')"


IDS, ONE_HOT = "sparse_categorical_crossentropy", "categorical_crossentropy"
BATCHES = "photos.batch(8)"
ONE_HOT_BATCHES = f"{BATCHES}.map(lambda x, y: (x, tf.one_hot(y, 4)))"
CLIPS = """def clip(raw):
    _, steps = tf.io.parse_single_sequence_example(
        raw, sequence_features={"frames": tf.io.FixedLenSequenceFeature([], tf.string)})
    return tf.io.decode_jpeg(steps["frames"])  # here
dataset = TFRecordDataset("clips.tfrecord").map(clip)
"""

# fmt: off
CASES = [
    gaps("listed-files", f'Dataset.list_files("shard-*").repeat().interleave({OPEN}, 2, '
        "num_parallel_calls=AUTOTUNE).shuffle(9).map(parse, AUTOTUNE).batch(4).prefetch(1)"),
    gaps("mapped-per-file", "Dataset.from_tensor_slices(SHARDS).flat_map("
        "lambda name: TFRecordDataset(name).skip(2).map(parse))", [13]),
    gaps("names-made", 'Dataset.range(3).map(lambda n: tf.strings.format("shard-{}.tfrecord", n))'
        ".interleave(TFRecordDataset).map(parse).cache()"),
    gaps("files-in-own-order",
        "TFRecordDataset(SHARDS[1:] + SHARDS[:1], num_parallel_reads=2).map(parse)", [1, 5]),
    gaps("sharded", "TFRecordDataset(SHARDS).shard(3, 0).map(parse)", [9], through=7),
    gaps("taken", "TFRecordDataset(SHARDS).map(parse).take(10)", [9]),
    gaps("parsed-in-batches",
        "TFRecordDataset(SHARDS).batch(6, True).map(lambda s: tf.io.parse_example(s, SPEC))"),
    gaps("features-dataset",
        'tf.data.experimental.make_batched_features_dataset("shard-*", 4, SPEC)'),
    gaps("second-branch",
        "TFRecordDataset(SHARDS[0]).map(parse).concatenate(TFRecordDataset(SHARDS[1:]).map(parse))"),
    gaps("enumerated", "TFRecordDataset(SHARDS).enumerate().map(lambda n, raw: (n, parse(raw)))"),
    Case("gzip-unnamed", f'{START}for _ in TFRecordDataset("photos.tfrecord.gz").map(parse): pass',
        "wrong-compression", records=list(range(24)), is_corrected=False),
    Case("damage-ignored", f'{START}dataset = TFRecordDataset("damaged.tfrecord").ignore_errors()',
        "bad-checksum", records=[20, 21, 22, 23], severity="warning", is_corrected=False),
    Case("pattern-as-name", f'{START}list(TFRecordDataset("part-*"))', "code-error",
        mend=('list(TFRecordDataset("part-*"))', "dataset = TFRecordDataset({snippet})")),
    Case("names-parsed", f'{START}files = Dataset.list_files("part-*")\nlist(files.map(parse))',
        "code-error", mend=("list(files.map(parse))", "{snippet}\nlist(dataset.map(parse))")),
    Case("single-parser-per-file", f"{START}dataset = Dataset.list_files('part-*').flat_map("
        "lambda name: TFRecordDataset(name).batch(2)"
        ".map(lambda s: tf.io.parse_single_example(s, SPEC)))  # here", "batched-shape"),
    Case("frames-decoded-at-once", START + CLIPS, "batched-shape", "frames"),
    sound("gzip",
        'TFRecordDataset("photos.tfrecord.gz", "GZIP").map(parse).with_options(tf.data.Options())'),
    sound("endless", "photos.repeat().batch(5).map(lambda x, y: tf.reshape(x, [5, -1]))"),
    sound("remainder-dropped", "photos.batch(5, drop_remainder=True)", 20),
    sound("skipped-and-filtered", "photos.skip(4).filter(lambda x, y: y > 0).take(9)", 9),
    sound("unbatched", "photos.batch(5).unbatch().batch(2).rebatch(3)"),
    sound("ragged", f"{ROWS}.ragged_batch(5).map(lambda x: x.to_tensor())"),
    sound("sparse", f"{ROWS}.sparse_batch(5, [12]).unbatch()"),
    sound("buckets", f"{ROWS}.bucket_by_sequence_length(tf.size, [4, 8], [3, 3, 3])"),
    sound("windows", "photos.map(lambda x, y: y).window(3, 2).flat_map(lambda w: w.batch(3))"),
    sound("steps", f"{ROWS}.flat_map(Dataset.from_tensor_slices).batch(7)"),
    sound("mixed-up", "Dataset.zip(photos.shuffle(9).batch(4), photos.shuffle(9).batch(4))"
        ".map(lambda a, b: (a[0] + b[0]) / 2)"),
    sound("sampled", "Dataset.sample_from_datasets([photos.take(4), photos.skip(4)])"),
    sound("keras-layer",
        "photos.batch(4).map(lambda x, y, flip=layers.RandomFlip(): (flip(x, training=True), y))"),
    fit("fits", BATCHES, dense(4), IDS),
    fit("fits-any-size", BATCHES, "layers.GlobalMaxPool2D(), layers.Dense(4)", IDS,
        shape="None, None, 3"),
    fit("not-batched", "photos", dense(4), IDS, "not-batched", "image",
        mend=("= photos\n", "= photos\n{snippet}\n")),
    fit("batched-twice", f"{BATCHES}.batch(3)", dense(4), IDS, "model-input", "image",
        is_corrected=False),
    fit("other-size", BATCHES, dense(4), IDS, "wrong-shape", "image", shape="32, 32, 3"),
    fit("other-channels", BATCHES, dense(4), IDS, "wrong-channels", "image", shape="40, 56, 1"),
    fit("flat-input", BATCHES, "layers.Dense(4)", IDS, "model-input", "image", shape="6720"),
    fit("channels-first", "photos.map(lambda x, y: (tf.transpose(x, [2, 0, 1]), y)).batch(8)",
        f"layers.Conv2D(2, 3), {dense(4)}", IDS, "channel-order", "image"),
    fit("ids-for-one-hot", BATCHES, dense(4), ONE_HOT, "wrong-loss", "label",
        mend=(f'loss="{ONE_HOT}"', "{snippet}")),
    fit("one-hot-for-ids", ONE_HOT_BATCHES, dense(4), IDS, "wrong-loss", "label",
        mend=(f'loss="{IDS}"', "{snippet}")),
    fit("other-depth", ONE_HOT_BATCHES, dense(6), ONE_HOT, "wrong-loss", "label"),
    fit("too-few-units", BATCHES, dense(3), IDS, "out-of-range", "label", list(range(3, 24, 4)),
        is_corrected=False),
    fit("labels-from-one", "photos.map(lambda x, y: (x, y + 1)).batch(8)", dense(4), IDS,
        "out-of-range", "label", list(range(3, 24, 4))),
    fit("rank-unknown",
        "photos.map(lambda x, y: (tf.numpy_function(abs, [x], tf.float32), y)).batch(8)",
        dense(4), IDS, "unknown-rank", "image"),
    fit("no-targets", f"{BATCHES}.map(lambda x, y: x)", dense(4), IDS, "model-input",
        is_corrected=False),
    fit("small-embedding", f"{ROWS}.map(lambda x: (x, x[0] % 2)).padded_batch(8)",
        "layers.Embedding(10, 2), layers.GlobalMaxPool1D(), layers.Dense(2)", IDS, "out-of-range",
        "tokens", [9], shape="None", is_corrected=False),
    fit("rescaled-again", BATCHES, f"layers.Rescaling(1 / 255), {dense(4)}", IDS, "scaled-twice",
        "image", severity="warning", is_corrected=False),
]
# fmt: on


@pytest.fixture(scope="module")
def found(run_with_peers, tmp_path_factory):
    return run_cases(run_with_peers, tmp_path_factory.mktemp("stages"), CASES)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_first_finding_is_the_fault_and_its_fix_works(found, case):
    check_case(case, found[case.name])
