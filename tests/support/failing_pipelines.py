"""Pipelines that fail in Keras, tf.data or PyTorch, with the cause and line that `explain` owes."""

import gzip
from typing import NamedTuple

import numpy as np

from tests.support.faulty import BOX, detection, jpeg, noise
from tests.support.files import frames, picture


class Case(NamedTuple):
    """`x` and `y` are expressions of `parsed`. `line` mends the step that `slot` names."""

    data: bytes
    steps: dict[str, str]
    code: str
    entry: str
    feature: str | None = None
    line: str = ""
    slot: str = "x"
    records: list[int] | None = None


def file(make, odd=None, count=10):
    return frames(
        {"label": n % 4, "name": f"item {n}"} | make(n) | (odd or {}).get(n, {})
        for n in range(count)
    )


def case(data, found, feature=None, line="", slot="x", records=None, **steps):
    return Case(data, steps, *found.split(), feature, line, slot, records)


PHOTOS = file(lambda n: {"x": jpeg(n)})
GREYS = file(lambda n: {"x": jpeg(n, mode="L")})
ONE_GREY = file(lambda n: {"x": jpeg(n)}, {6: {"x": jpeg(6, mode="L")}})
ALPHAS = file(lambda n: {"x": jpeg(n, mode="RGBA", format="PNG")})
ONE_SMALL = file(lambda n: {"x": jpeg(n)}, {3: {"x": jpeg(3, 12, 16)}})
PIXELS = file(lambda n: {"x": picture(24, 32, seed=n).tobytes()})
FLOATS = file(lambda n: {"x": (picture(24, 32, seed=n) / 255).astype("f4").tobytes()})
VECTORS = file(lambda n: {"x": noise(n, 5)})
TOKENS = file(lambda n: {"tokens": [n + 2, 3, 4, 5, 6, 7]})
LISTS = file(lambda n: {"x": noise(n, n % 3 + 2)}, {7: {"x": noise(7, 9)}})
GAPS = file(lambda n: {"x": noise(n, n % 3 + 2)}, {4: {"x": np.empty(0, "f4")}})
ONE_HOT = file(lambda n: {"x": jpeg(n), "label": np.eye(4, dtype="f4")[n % 4]})
FROM_ONE = file(lambda n: {"x": jpeg(n), "label": n % 4 + 1})
NAMED = file(lambda n: {"x": noise(n, 5), "label": ["cat", "dog"][n % 2]})
BOXES = file(detection, {5: {BOX + "xmin": [0.1, 0.1]}})

X, RAW = "parsed['x']", "tf.io.decode_raw(parsed['x'], tf.uint8)"
DECODED = "tf.io.decode_image(parsed['x'], expand_animations=False)"
RGB = "tf.io.decode_image(parsed['x'], channels=3, expand_animations=False)"
AS_FLOATS = (
    "tf.reshape(tf.io.decode_raw(parsed['x'], tf.float32), [24, 32, 3])"
    "  # The dtype and shape are a guess."
)
BATCH, PADDED = "dataset = dataset.batch(32)", "dataset = dataset.padded_batch(batch_size)"
SPARSE, DENSE = "sparse_categorical_crossentropy", "categorical_crossentropy"
USE_SPARSE, USE_DENSE = f'loss="{SPARSE}"', f'loss="{DENSE}"'
GREY_X = "tf.reshape(tf.io.decode_jpeg(parsed['x']), [24, 32, 1])"
NOT_BATCHED, INPUT, LOSS = (
    "not-batched NotBatched",
    "model-input InputDiffers",
    "wrong-loss WrongLoss",
)
CHANNELS, SIDES = "wrong-channels WrongChannels", "wrong-shape SidesDiffer"
RANGE, DTYPES = "out-of-range IdsOutOfRange", "wrong-dtype DtypesDiffer"
MISTAKE, PAD = "code-error CodeError", "pad-too-small PadTooSmall"

KERAS_STEPS = {
    "x": "tf.reshape(tf.io.decode_jpeg(parsed['x']), [24, 32, 3])",
    "y": "parsed['label']",
    "element": "tf.cast(x, tf.float32), y",
    "stages": "dataset.batch(5)",
    "model": "stack((24, 32, 3), Conv2D(2, 3), Flatten(), Dense(4))",
    "loss": SPARSE,
}
UNDECLARED = "stack(None, Conv2D(2, 3), Flatten(), Dense(4))"
SMALLER = "(16, 16, 3), Conv2D(2, 3), Flatten(), Dense(4)"
KERAS = {
    "unbatched": case(PHOTOS, NOT_BATCHED, "x", BATCH, "dataset", stages="dataset"),
    "unbatched, no Input": case(
        PHOTOS, NOT_BATCHED, "x", BATCH, "dataset", stages="dataset", model=UNDECLARED
    ),
    "unbatched vectors": case(
        VECTORS,
        NOT_BATCHED,
        "x",
        BATCH,
        "dataset",
        x=X,
        stages="dataset",
        model="stack((5,), Dense(4))",
    ),
    "batched twice": case(PHOTOS, INPUT, stages="dataset.batch(5).batch(2)"),
    "another size": case(
        PHOTOS, SIDES, "x", "tf.image.resize(values, [16, 16])", model=f"graph({SMALLER})"
    ),
    "grey": case(GREYS, CHANNELS, "x", RGB, x=GREY_X),
    "no channel axis": case(
        GREYS, INPUT, "x", "values[..., None]", x=GREY_X + "[..., 0]", model=UNDECLARED
    ),
    "flat": case(
        PIXELS, INPUT, "x", "tf.reshape(values, [24, 32, 3])", x=f"tf.reshape({RAW}, [2304])"
    ),
    "not flat": case(
        PHOTOS, INPUT, "x", "tf.reshape(values, [2304])", model="stack((2304,), Dense(4))"
    ),
    "another width": case(VECTORS, INPUT, "x", x=X, model="stack((7,), Dense(4))"),
    "channels first": case(
        PHOTOS,
        "channel-order ChannelAxisMisplaced",
        "x",
        "tf.transpose(values, [1, 2, 0])",
        x=f"tf.transpose({KERAS_STEPS['x']}, [2, 0, 1])",
    ),
    "ids as one-hot": case(PHOTOS, LOSS, "label", USE_SPARSE, "loss", loss=DENSE),
    "one-hot as ids": case(
        ONE_HOT, LOSS, "label", USE_DENSE, "loss", stages="dataset.batch(5, True)"
    ),
    "depth": case(
        PHOTOS,
        "wrong-loss DepthDiffers",
        "label",
        "tf.one_hot(parsed['label'], 4)",
        "y",
        y="tf.one_hot(parsed['label'], 3)",
        loss=DENSE,
    ),
    "labels with an axis more": case(
        PHOTOS,
        LOSS,
        "label",
        "tf.reshape(values, [4])",
        "y",
        y="tf.one_hot([parsed['label']], 4)",
        loss=DENSE,
    ),
    "surplus rows": case(
        FLOATS,
        "wrong-dtype WrongDtype",
        "x",
        AS_FLOATS,
        x=RAW,
        stages="dataset.batch(2).map(lambda x, y: (tf.reshape(x, [-1, 24, 32, 3]), y))",
        model="stack((24, 32, 3), Flatten(), Dense(5))",
    ),
    "labels from 1": case(FROM_ONE, RANGE, "label", records=[3, 7]),
    "small embedding": case(
        TOKENS,
        RANGE,
        "tokens",
        records=[8, 9],
        x="parsed['tokens']",
        model="stack((6,), Embedding(10, 2), Flatten(), Dense(4))",
    ),
    "names as labels": case(
        NAMED, "wrong-decoder WrongDecoder", "label", x=X, model="stack((5,), Dense(4))"
    ),
    "a dict": case(
        PHOTOS, "model-input InputsMissing", element="{'x': tf.cast(x, tf.float32), 'label': y}"
    ),
    "four parts": case(PHOTOS, "model-input NoTargets", element="x, y, y, y"),
    "no targets": case(PHOTOS, "model-input NoTargets", element="tf.cast(x, tf.float32)"),
}
KERAS_3 = KERAS | {
    "ids as binary": case(PHOTOS, LOSS, "label", USE_SPARSE, "loss", loss="binary_crossentropy"),
    "another size at the Dense": case(
        PHOTOS,
        SIDES,
        "x",
        "tf.image.resize(values, model.input_shape[1:3])",
        model=f"stack({SMALLER})",
    ),
    "grey at the Dense": case(
        GREYS, CHANNELS, "x", RGB, x=GREY_X, model="stack((24, 32, 3), Flatten(), Dense(4))"
    ),
    "no Flatten": case(PHOTOS, LOSS, "label", model="stack((24, 32, 3), Dense(4))"),
}
KERAS_2 = KERAS | {
    "another size while running": case(
        PHOTOS,
        SIDES,
        "x",
        "tf.image.resize(values, model.input_shape[1:3])",
        x=DECODED,
        model=f"stack({SMALLER})",
    ),
    "grey while running": case(GREYS, CHANNELS, "x", RGB, x=DECODED),
    "no declared shape": case(
        PHOTOS,
        "unknown-rank UnknownRank",
        "x",
        "tf.ensure_shape(values, [24, 32, 3])",
        x=DECODED,
        model=UNDECLARED,
    ),
    "uint8": case(
        PHOTOS, DTYPES, "x", "tf.cast(values, tf.float32)", element="x, y", model=UNDECLARED
    ),
}


def stages(data, found, *more, **steps):
    """A pipeline that fails before any model."""
    plain = {"x": X, "element": "x", "stages": "dataset", "model": "None"}
    return case(data, found, *more, **plain | steps)


SPARSE_X, TO_DENSE = "sparse-tensor StillSparse", "tf.sparse.to_dense(parsed['x'])"
SPARE = "6 - tf.size(parsed['x'])"
TF_DATA = {
    "sparse, padded": stages(
        LISTS, SPARSE_X, "x", TO_DENSE, sparse="x", stages="dataset.padded_batch(2)"
    ),
    "sparse, reshaped": stages(
        LISTS, SPARSE_X, "x", TO_DENSE, sparse="x", element="tf.reshape(x, [-1])"
    ),
    "sparse, added to": stages(LISTS, SPARSE_X, "x", TO_DENSE, sparse="x", element="x + 1"),
    "tf.pad": stages(LISTS, PAD, "x", records=[7], x=f"tf.pad({X}, [[0, {SPARE}]])"),
    "tf.zeros": stages(LISTS, PAD, "x", records=[7], x=f"tf.zeros([{SPARE}])"),
    "padded_batch": stages(
        LISTS, PAD, "x", PADDED, "stages", [7], stages="dataset.padded_batch(2, [6])"
    ),
    "first of none": stages(GAPS, "spec-empty NoValues", "x", records=[4], x=X + "[0]"),
    "third of two": stages(
        LISTS, "wrong-shape TooFewValues", "x", records=[0, 3, 6, 9], x=X + "[2]"
    ),
    "gather from no key": stages(
        VECTORS, "spec-missing NoValues", sparse="masks", x="tf.gather(parsed['masks'].values, [0])"
    ),
    "stacked corners": stages(
        BOXES,
        "unequal-lists UnequalLists",
        BOX + "xmin",
        records=[5],
        x=f"tf.stack([parsed['{BOX}xmin'], parsed['{BOX}xmax']])",
    ),
    "subtracted corners": stages(
        BOXES,
        "unequal-lists UnequalLists",
        BOX + "xmin",
        records=[5],
        x=f"parsed['{BOX}xmax'] - parsed['{BOX}xmin']",
    ),
    "any two shapes": stages(VECTORS, "wrong-shape OperandsDiffer", x=X + " + [1.0, 2.0]"),
    "uint8 divided": stages(
        PHOTOS, DTYPES, "x", "tf.cast(values, tf.float32)", x=DECODED, element="x / 255.0"
    ),
    "uint8 shifted": stages(
        PHOTOS, DTYPES, "x", "tf.cast(values, tf.float32)", x=DECODED, element="x - 0.5"
    ),
    "float ids": stages(
        VECTORS, DTYPES, "x", "tf.cast(values, tf.int32)", element="tf.one_hot(x, 3)"
    ),
    "bytes cast": stages(
        PHOTOS, "wrong-decoder WrongDecoder", "x", DECODED, element="tf.cast(x, tf.float32)"
    ),
    "flat, resized": stages(
        PIXELS,
        "wrong-shape PictureIsFlat",
        "x",
        "tf.reshape(values, [24, 32, 3])",
        x=RAW,
        element="tf.image.resize(x, [8, 8])",
    ),
    "two axes, flipped": stages(
        GREYS,
        "wrong-shape PictureIsFlat",
        "x",
        "values[..., None]",
        x=GREY_X + "[..., 0]",
        element="tf.image.random_flip_left_right(x)",
    ),
    "crop": stages(
        ONE_SMALL,
        "varying-size SidesDiffer",
        "x",
        "tf.image.resize(values, [20, 20])",
        records=[3],
        x=DECODED,
        element="tf.image.random_crop(x, [20, 20, 3])",
    ),
    "mean of three": stages(
        ALPHAS, CHANNELS, "x", RGB, x=DECODED, element="tf.cast(x, tf.float32) - [1.0, 2.0, 3.0]"
    ),
    "hue of one grey": stages(
        ONE_GREY,
        "odd-mode OddMode",
        "x",
        RGB,
        records=[6],
        x=DECODED,
        element="tf.image.adjust_hue(x, 0.1)",
    ),
    "set_shape in a batch": stages(
        FLOATS,
        "wrong-dtype WrongDtype",
        "x",
        x=f"with_shape({RAW}, [2304])",
        stages="dataset.batch(4)",
    ),
    "key not in the spec": stages(VECTORS, "code-error KeyNotParsed", x="{'a': 1}['label']"),
    "numpy()": stages(VECTORS, "graph-only StageFails", x=X + ".numpy()"),
    "not parsed": stages(VECTORS, MISTAKE, x="parsed['name']['x']"),
    "numbers decoded": stages(VECTORS, MISTAKE, x=RAW),
    "set_shape as reshape": stages(PIXELS, MISTAKE, x=f"with_shape({RAW}, [24, 32, 3])"),
    "one argument": stages(VECTORS, MISTAKE, element="x, y", stages="dataset.map(lambda x: x)"),
    "padded rank": stages(LISTS, MISTAKE, stages="dataset.padded_batch(2, [None, 3])"),
    "padding value": stages(LISTS, MISTAKE, stages="dataset.padded_batch(2, padding_values=0)"),
    "len": stages(VECTORS, MISTAKE, stages="len(dataset)"),
    "a pattern": stages(
        VECTORS,
        "code-error FileNotFound",
        None,
        "tf.io.gfile.glob('*.tfrecord')",
        "files",
        files="'*.tfrecord'",
    ),
    "no match": stages(
        VECTORS, "missing-shards FileNotFound", files="tf.data.Dataset.list_files('x*')"
    ),
}

PILLOW = "torch.from_numpy(np.atleast_3d(np.array(Image.open(io.BytesIO(parsed['x'])){})))".format
TORCH_RGB, TENSOR = PILLOW('.convert("RGB")'), "torch.from_numpy(parsed['x'])"
TORCH_STEPS = {
    "dataset": "TFRecordDataset(path, None, description)",
    "description": "None",
    "x": PILLOW(""),
    "y": "torch.from_numpy(parsed['label'])[0]",
    "element": "x.permute(2, 0, 1).float(), y",
    "loader": "DataLoader(dataset, 5)",
    "model": "Sequential(Conv2d(3, 2, 3), Flatten(), LazyLinear(4))",
    "loss": "CrossEntropyLoss()",
}
DENSELY = {"x": TENSOR, "element": "x, y", "model": "Linear(5, 4)"}
TO_FLOAT, TO_LONG = "values.to(torch.float32)", "values.to(torch.int64)"
LABEL = "torch.from_numpy(parsed['label'])"
BINARY = DENSELY | {"model": "Linear(5, 1)", "loss": "BCEWithLogitsLoss()"}
PYTORCH = {
    "channels last": case(
        PHOTOS,
        "channel-order ChannelAxisMisplaced",
        "x",
        "values.permute(2, 0, 1)",
        element="x.float(), y",
    ),
    "grey": case(GREYS, CHANNELS, "x", TORCH_RGB),
    "one grey": case(ONE_GREY, "odd-mode OddMode", "x", TORCH_RGB, records=[6]),
    "in a worker": case(
        ONE_GREY,
        "odd-mode OddMode",
        "x",
        records=[6],
        loader="DataLoader(dataset, 5, num_workers=1)",
    ),
    "grey, permuted": case(GREYS, CHANNELS, "x", TORCH_RGB, x=PILLOW("") + "[..., 0]"),
    "alpha, normalised": case(
        ALPHAS, CHANNELS, "x", TORCH_RGB, element="x.permute(2, 0, 1) - torch.ones(3, 1, 1), y"
    ),
    "no channel axis": case(
        GREYS,
        INPUT,
        "x",
        "values[None]",
        x=PILLOW("") + "[..., 0]",
        element="x.float(), y",
        model="Sequential(Conv2d(1, 2, 3), Flatten(), LazyLinear(4))",
    ),
    "flat": case(
        PHOTOS,
        INPUT,
        "x",
        "values.reshape([24, 32, 3]).permute(2, 0, 1)",
        x=PILLOW("") + ".flatten()",
        element="x.float(), y",
    ),
    "not flat": case(
        PHOTOS, INPUT, "x", "values.reshape([-1])", element="x.float(), y", model="Linear(2304, 4)"
    ),
    "another size": case(
        PHOTOS, SIDES, "x", model="Sequential(Conv2d(3, 2, 3), Flatten(), Linear(392, 4))"
    ),
    "another width": case(VECTORS, INPUT, "x", **DENSELY | {"model": "Linear(7, 4)"}),
    "uint8": case(PHOTOS, DTYPES, "x", TO_FLOAT, element="x.permute(2, 0, 1), y"),
    "float64": case(VECTORS, DTYPES, None, TO_FLOAT, **DENSELY | {"x": TENSOR + ".double()"}),
    "float labels": case(PHOTOS, DTYPES, "label", TO_LONG, "y", y=LABEL + "[0].float()"),
    "labels of one": case(PHOTOS, LOSS, "label", "values.squeeze()", "y", y=LABEL),
    "one-hot of another depth": case(
        ONE_HOT,
        LOSS,
        "label",
        "values.argmax(-1)",
        "y",
        y=LABEL,
        model="Sequential(Flatten(), LazyLinear(6))",
    ),
    "binary, no axis": case(
        VECTORS, LOSS, "label", "values.reshape([1])", "y", y=LABEL + "[0].float()", **BINARY
    ),
    "binary, ints": case(VECTORS, DTYPES, "label", TO_FLOAT, "y", y=LABEL, **BINARY),
    "ids as binary": case(
        PHOTOS,
        LOSS,
        "label",
        "torch.nn.functional.one_hot(torch.as_tensor(values), 4).to(torch.float32)",
        "y",
        loss="BCEWithLogitsLoss()",
    ),
    "labels from 1": case(FROM_ONE, RANGE, "label", records=[3, 7]),
    "one_hot from 1": case(
        FROM_ONE, RANGE, "label", records=[3, 7], element="x, functional.one_hot(y, 4)"
    ),
    "small embedding": case(
        TOKENS,
        RANGE,
        "tokens",
        records=[9],
        x="torch.from_numpy(parsed['tokens'])",
        element="x, y",
        model="Sequential(Embedding(11, 2), Flatten(), LazyLinear(4))",
    ),
    "surplus rows": case(
        FLOATS,
        "wrong-dtype WrongDtype",
        "x",
        "torch.frombuffer(bytearray(parsed['x']), dtype=torch.float32).reshape([24, 32, 3])"
        "  # The dtype and shape are a guess.",
        x="torch.frombuffer(bytearray(parsed['x']), dtype=torch.uint8)",
        element="x.flatten().float(), y",
        model="lambda x: Linear(2304, 4)(x.reshape(-1, 2304))",
    ),
    "lists": case(LISTS, "varying-size VaryingSize", "x", x="parsed['x'].tolist()", element="x, y"),
    "np.pad": case(
        LISTS,
        PAD,
        "x",
        records=[7],
        x="np.pad(parsed['x'], (0, 6 - len(parsed['x'])))",
        element="x, y",
        model="Linear(6, 4)",
    ),
    "first of none": case(
        GAPS,
        "spec-empty NoValues",
        "x",
        records=[4],
        x="parsed['x'][0]",
        element="x[None], y",
        model="Linear(1, 4)",
    ),
    "odd bytes": case(
        file(lambda n: {"x": picture(25, 31, seed=n).tobytes()}),
        "wrong-dtype WrongDtype",
        "x",
        x="np.frombuffer(parsed['x'], 'f4')",
    ),
    "bytes as an array": case(PHOTOS, "wrong-decoder WrongDecoder", "x", PILLOW(""), x=TENSOR),
    "a Pillow picture": case(
        PHOTOS, MISTAKE, x="Image.open(io.BytesIO(parsed['x']))", element="x, y"
    ),
    "shuffled": case(PHOTOS, MISTAKE, loader="DataLoader(dataset, 5, shuffle=True)"),
    "len": case(PHOTOS, MISTAKE, loader="len(dataset)"),
    "type name": case(PHOTOS, MISTAKE, description="{'x': 'bytes'}"),
    "wrong type": case(
        PHOTOS,
        "spec-kind WrongKind",
        "label",
        "'label': 'int',",
        "description",
        description="{'x': 'byte', 'label': 'float'}",
    ),
    "misspelt key": case(
        PHOTOS, "spec-missing UnknownKey", "labels", description="['x', 'labels']"
    ),
    "absent key": case(
        frames({"x": jpeg(n)} | ({} if n == 4 else {"label": 1}) for n in range(10)),
        "missing-key RequiredKey",
        "label",
        records=[4],
        description="['x', 'label']",
    ),
    "cut picture": case(
        file(lambda n: {"x": jpeg(n)}, {2: {"x": jpeg(2)[:30]}}),
        "cut-picture BrokenPictures",
        "x",
        records=[2],
    ),
    "cut file": case(PHOTOS[:-9], "cut-record FileDamage"),
    "gzip as plain": case(
        gzip.compress(PHOTOS, mtime=0),
        "wrong-compression Compression",
        None,
        'TFRecordDataset(path, None, description, compression_type="gzip")',
        "dataset",
    ),
    "plain as gzip": case(
        PHOTOS,
        "wrong-compression Compression",
        None,
        "TFRecordDataset(path, None, description)",
        "dataset",
        dataset="TFRecordDataset(path, None, compression_type='gzip')",
    ),
}
