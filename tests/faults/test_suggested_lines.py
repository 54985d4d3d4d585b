"""Every kind of line that a finding can suggest is run, and gives what it promises."""

import ast
import base64
import bz2
import gzip
import json
import pickle
import re
import zlib

import numpy as np
import pytest

import tfrwidget
from tests.conftest import ROOT
from tests.support import failing_pipelines
from tests.support.faulty import (
    classes,
    depth,
    jpeg,
    noise,
    npy,
    photo,
    pixels,
    png,
    sized,
    table,
    tensor,
)
from tests.support.files import encoded, example, frames, picture, wav
from tfrwidget._codegen.snippets import Framework, Snippets

PEER = """
import ast, base64, io, json, os, sys, zlib
import numpy as np, soundfile, tensorflow as tf, tfrwidget, torch
from PIL import Image

def first(name, feature=tf.io.FixedLenFeature([], tf.string)):
    return lambda record: tf.io.parse_single_example(record, {name: feature})[name]

def decode_one(record):
    return tf.io.decode_raw(first("raw")(record), tf.uint8)

def steps(record):
    spec = {"x": tf.io.FixedLenSequenceFeature([], tf.int64)}
    return tf.io.parse_single_sequence_example(record, None, spec)[1]["x"]

os.chdir(sys.argv[1])
results, batch_size = {}, 20
for case, (files, setup, lines, result) in json.load(open("jobs.json")).items():
    records, stored = tf.data.TFRecordDataset(files), tfrwidget.open(files)[6].features
    parsed = {key: values[0] for key, values in stored.items() if len(values)}
    is_list = False
    exec(setup)
    for line in lines.splitlines():
        if line.partition("  #")[0].endswith(","):
            spec = eval("{" + line + "\\n}")
            for record in records:
                if is_list:
                    value = sequences = tf.io.parse_single_sequence_example(record, None, spec)[1]
                else:
                    value = parsed = tf.io.parse_single_example(record, spec)
            continue
        try:
            value = eval(line.removeprefix("return "))
        except SyntaxError:
            exec(line)
    results[case] = str(eval(result))
json.dump(results, open("results.json", "w"))
"""


def among(make, change):
    return [make(n) | (change if n == 6 else {}) for n in range(20)]


def every(make):
    return [{"x": make(n)} for n in range(20)]


def fixed(name, shape, dtype):
    return f"{{{name!r}: tf.io.FixedLenFeature({shape}, tf.{dtype})}}"


TABLE, PIXELS, TENSORS = (list(map(make, range(20))) for make in (table, pixels, tensor))
STEPS = [example({}, {"x": [[n]] * 4 * (n + 1)}) for n in range(20)]
RESHAPE = "Input to reshape is a tensor with {} values, but the requested shape has {}".format
NO_PICTURE, UINT8 = "Unknown image file format", "values = np.frombuffer(parsed['raw'], 'u1')"
DEEP = picture(24, 32, 1).astype("u2") * 257
SHAPE, BATCH = "list(value.shape)", "list(next(iter(dataset)).shape)"
RAW_BATCH = "input strings to all be the same size, but element 6 has size 2208 != 2304"
# The records, the code that the line needs before it, and an expression with its wanted value.
# The line is diagnose's, unless an error or a spec follows. A name begins with the finding's code.
CASES = {
    "odd-mode": (among(png, {"png": jpeg(6, mode="RGBA", format="PNG")}), "", SHAPE, [24, 32, 3]),
    "odd-format": (among(png, {"png": jpeg(6, format="BMP")}), "", SHAPE, [24, 32, 3]),
    "rare-shape": (among(png, {"png": jpeg(6, 9, format="PNG")}), "", SHAPE, [24, 32, 3]),
    "rare-count": (
        among(table, {"v": noise(0, 4)}),
        "",
        "len(tf.io.parse_example(next(iter(records.batch(20))), spec)['v'].values)",
        99,
    ),
    "rare-steps": (
        [example({}, {"x": [n] * (2 if n == 6 else 3)}) for n in range(20)],
        "dataset = records.map(steps)",
        BATCH,
        [20, 3],
    ),
    "rare-length of channels": (
        among(pixels, {"raw": picture(24, 32, 4).tobytes()}),
        "image = Image.frombytes('RGBA', (32, 24), parsed['raw'])",
        "value.nbytes",
        2304,
    ),
    "rare-length of dtype": (
        among(pixels, {"raw": (picture(24, 32) / 1).tobytes()}),
        "array = np.frombuffer(parsed['raw'])",
        "len(value)",
        2304,
    ),
    "rare-length in a batch": (
        among(pixels, {"raw": picture(23, 32).tobytes()}),
        "",
        BATCH,
        [20, 2304],
        RAW_BATCH,
    ),
    "size-mismatch": (
        among(photo, {"image/height": 32, "image/width": 24}),
        "data = parsed['image/encoded']",
        "[height, width]",
        [24, 32],
    ),
    "wrong-format": (
        among(photo, {"image/encoded": jpeg(6, format="PNG")}),
        "data = parsed['image/encoded']",
        "value",
        "png",
    ),
    "base64": (
        among(png, {"png": base64.b64encode(png(6)["png"])}),
        "text = parsed['png']",
        "value.value[0][:4]",
        b"\x89PNG",
    ),
    "printed-value": (
        among(png, {"png": str(png(6)["png"])}),
        "text = parsed['png'].decode()",
        "value.value[0][:4]",
        b"\x89PNG",
    ),
    "not-finite": (among(table, {"price": np.nan}), "x = stored['price']", "value.numpy()", "[0.]"),
    "kind-drifts": (among(table, {"price": 6}), "values = [6]", "value.float_list.value[0]", 6.0),
    "bad-tensor": (
        among(tensor, {"t": noise(0, 12).tobytes()}),
        "array = np.frombuffer(parsed['t'], 'f4')",
        "list(tf.io.parse_tensor(value, tf.float32).shape)",
        [12],
    ),
    "unnamed-compression": (gzip.compress(frames(TABLE)), "", "len(list(value))", 20),
    "foreign-compression": (
        bz2.compress(frames(TABLE)),
        "ds = tfrwidget.open(files)",
        "len(list(tf.data.TFRecordDataset('data.tfrecord.gz', 'GZIP')))",
        20,
    ),
    "odd-mode of 16 bits": (
        among(lambda n: {"x": encoded(picture(24, 32, 1, n))}, {"x": encoded(DEEP)}),
        "pixels = np.array(Image.open(io.BytesIO(parsed['x'])), 'u2')",
        "int(value.numpy().sum())",
        int(picture(24, 32, 1).sum()),
    ),
    "size-mismatch of channels": (
        among(sized, {"raw": picture(26, 32, 4).tobytes()}),
        "image = Image.frombytes('RGBA', (32, 26), parsed['raw'])",
        SHAPE,
        [26, 32, 3],
    ),
    "pickle": (
        every(lambda n: pickle.dumps({"x": n})),
        "path, samples = 'new.tfrecord', [(np.ones((2, 3), 'f4'), 1)]",
        "list(tfrwidget.open(path)[0].decode('features').shape)",
        [2, 3],
    ),
    "printed-value of an array": (
        every(lambda n: str(noise(n, 2, 3))),
        "array = np.ones((2, 3))",
        "len(value.value)",
        6,
    ),
    "printed-value of an object": (
        every(lambda n: f"<PIL.Image.Image image mode=L at 0x7F{n}>"),
        "value = Image.new('L', (3, 2))",
        "list(tf.io.parse_tensor(value, tf.uint8).shape)",
        [2, 3],
    ),
    "bloat": (
        [{"raw": picture(64, 64, seed=n).tobytes()} for n in range(60)],
        "image = np.frombuffer(parsed['raw'], 'u1').reshape(64, 64, 3)",
        "len(value) < image.size and (tf.io.decode_png(value).numpy() == image).all()",
        True,
    ),
    "label-order": (
        [{"id": n, "label": n // 200} for n in range(600)],
        "dataset = records.map(first('label', tf.io.FixedLenFeature([], tf.int64)))",
        "set(next(iter(dataset.batch(100))).numpy().tolist())",
        {0, 1, 2},
    ),
    "stray-whitespace": (
        among(classes, {"label": "cat\r"}),
        "name = parsed['label']",
        "value",
        b"cat",
    ),
    "always-empty": (
        [{}] * 20,
        "features = {'a': tf.train.Feature()}",
        "list(value.features.feature)",
        ["a"],
    ),
    # check
    "spec-missing": (TABLE, "", "int(value['id'])", 19, fixed("ID", [], "int64")),
    "spec-missing in many": (
        [{"a": 1} if n % 2 else {"a": 1, "b": 2} for n in range(20)],
        "",
        "int(value['b']) != 2",
        True,
        fixed("b", [], "int64"),
    ),
    "spec-missing of no kind": (
        [{"a": 1, "b": None if n % 2 else 2} for n in range(20)],
        "",
        "int(value['b']) != 2",
        True,
        fixed("b", [], "int64"),
    ),
    "spec-place": (STEPS, "is_list = True", "len(value['x'])", 80, fixed("x", [], "int64")),
    "spec-kind": (TABLE, "", "float(value['price'])", 19.5, fixed("price", [], "int64")),
    "spec-count of an array": (PIXELS, "", SHAPE, [24, 32, 3], fixed("raw", [2304], "string")),
    "spec-count of steps": (
        STEPS,
        "is_list = True",
        SHAPE,
        [20, 4],
        "({}, {'x': tf.io.FixedLenSequenceFeature([4], tf.int64)})",
    ),
    # explain
    "spec-count unnamed": (
        TABLE,
        "",
        "len(value['v'])",
        5,
        "Key: v. Can't parse serialized Example",
    ),
    "batched-shape": (
        PIXELS,
        "values = np.zeros(4 * 2304)",
        SHAPE,
        [4, 2304],
        RESHAPE(4 * 2304, 8 * 2304),
    ),
    "batched-shape of frames": (
        every(lambda n: [jpeg(n), jpeg(n + 1)]),
        "parsed = {'x': list(stored['x'])}",
        SHAPE,
        [2, 24, 32, 3],
        "Shape must be rank 0 but is rank 1 for 'DecodeJpeg'",
    ),
    "wrong-shape": (TABLE, "values = stored['v']", SHAPE, [5], RESHAPE(5, 7)),
    "wrong-shape of a class id": (
        [{"label": n % 7} for n in range(20)],
        "",
        "int(tf.argmax(value))",
        6,
        RESHAPE(1, 7),
    ),
    "varying-size": (
        every(lambda n: jpeg(n, 9 + n)),
        "",
        SHAPE,
        [28, 32, 3],
        "First element had shape [9,32,3] and element 1 had shape [10,32,3]",
    ),
    "wrong-decoder of paths": (
        every(lambda n: f"{n}.png"),
        "Image.new('RGB', (3, 2)).save('6.png')",
        SHAPE,
        [2, 3, 3],
        NO_PICTURE,
    ),
    "wrong-decoder of a WAV": (every(wav), "", SHAPE, [400, 1], NO_PICTURE),
    "wrong-decoder of a .npy": (every(lambda n: npy(noise(n, 9))), "", SHAPE, [9], NO_PICTURE),
    "wrong-decoder of any bytes": (
        every(lambda n: zlib.compress(depth(n)["raw"])),
        "",
        "value.numpy().tobytes() == parsed['x']",
        True,
        NO_PICTURE,
    ),
    "base64 as it is": (
        every(lambda n: base64.b64encode(jpeg(n))),
        "",
        SHAPE,
        [24, 32, 3],
        NO_PICTURE,
    ),
    "unknown-rank": (TENSORS, "", SHAPE, [3, 4], "the length of shape with unknown rank"),
    "py-func-outputs": (
        TENSORS,
        "",
        SHAPE,
        [3, 4],
        "returns 3 values, but expects to see 1 values",
    ),
    "wrong-dtype of py_func": (
        TENSORS,
        "array = np.ones(2, 'f4')",
        "value.dtype",
        "float64",
        "value returned by pyfunc_0 is float, but expects double",
    ),
    "end-of-data": (
        TABLE,
        "dataset = records",
        "len(list(dataset.take(50)))",
        50,
        "End of sequence",
    ),
}
X, RGB = "parsed['x']", [24, 32, 3]
ARRAY = {
    Framework.TENSORFLOW: "tf.zeros([24, 32, 3], tf.uint8)",
    Framework.NUMPY: "np.zeros([24, 32, 3], 'u1')",
    Framework.PYTORCH: "torch.zeros([24, 32, 3], dtype=torch.uint8)",
}
# What lines are built from: the stored value, the expression, and the shape that it gives.
EXPRESSIONS = {
    "raw": (bytes(16), lambda s: s.reshape(s.decode_raw(X, "uint32"), [2, 2]), [2, 2]),
    "zlib": (zlib.compress(bytes(8)), lambda s: s.decode_raw(s.decompress(X), "int16"), [4]),
    "base64": (base64.b64encode(jpeg(0)), lambda s: s.decode_picture(s.decode_base64(X)), RGB),
    "file": (b"6.png", lambda s: s.decode_picture(s.read_file(X), 1, size=(4, 5)), [4, 5, 1]),
    "npy": (npy(noise(0, 9)), lambda s: s.cast(s.load_npy(X, "float32"), "int32"), [9]),
    "wav": (wav(0), lambda s: s.decode_wav(X), [400, 1]),
    "one-hot": (2, lambda s: s.one_hot(X, 5), [5]),
    "resize": (0, lambda s: s.resize(ARRAY[s.framework], (4, 5)), [4, 5, 3]),
}
PADDED = {each: Snippets(each).padded_batch() for each in (Framework.NUMPY, Framework.PYTORCH)}
# Code within a sentence of advice, and what gives 20 if it works.
IN_ADVICE = {
    "len(tfrwidget.open(path))": "value",
    "with tf.io.TFRecordWriter(path) as writer: [writer.write(b'x') for _ in range(20)]": (
        "len(list(records))"
    ),
}
# Entries whose lines need no framework, and the tests that run them.
ELSEWHERE = {
    "NamesNotRead": "support/pipeline_runner.py",
    "CorrectedGuess": "schema/test_sample.py",
    "SwappedSides": "faults/test_swapped_sides.py",
    "EpisodeFault": "faults/test_episodes.py",
}


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    """The folder; for each name its file, set-up, lines and result; and the entries' names."""
    folder, jobs, entries = tmp_path_factory.mktemp("lines"), {}, set()

    def written(records):
        path = folder / f"train-{len(jobs)}.tfrecord"
        path.write_bytes(records if isinstance(records, bytes) else frames(records))
        return str(path)

    for name, (records, setup, result, _, *asked) in CASES.items():
        ds = tfrwidget.open(path := written(records))
        ask = ds.check if asked and asked[0][0] in "{(" else ds.explain if asked else ds.diagnose
        first = ask(*asked)[0]
        assert (first.code, bool(first.snippet)) == (name.split()[0], True), f"{name}: {first}"
        jobs[name] = path, setup, first.snippet, result
        entries.add(type(first.fault).__name__)
    for framework in Framework:
        for name, (value, line, _) in EXPRESSIONS.items():
            jobs[f"{name} in {framework}"] = (
                written([{"x": value}] * 7),
                "",
                line(Snippets(framework)),
                SHAPE,
            )
    for framework, line in PADDED.items():
        setup = f"batch = [{ARRAY[framework]}[:rows] for rows in (2, 5)]"
        jobs[f"padded in {framework}"] = written(TABLE), setup, line, SHAPE
    for line, result in IN_ADVICE.items():
        jobs[line] = written(TABLE), "path = files", line, result
    return folder, jobs, entries


def test_each_line_gives_what_it_promises(jobs, run_with_peers):
    (jobs[0] / "jobs.json").write_text(json.dumps(jobs[1]))
    run_with_peers(PEER, jobs[0])
    wanted = {name: case[3] for name, case in CASES.items()}
    wanted |= {f"{name} in {each}": e[2] for each in Framework for name, e in EXPRESSIONS.items()}
    wanted |= {f"padded in {each}": [2, 5, 32, 3] for each in PADDED}
    wanted |= dict.fromkeys(IN_ADVICE, 20)
    results = json.loads((jobs[0] / "results.json").read_text())
    assert results == {name: str(value) for name, value in wanted.items()}


MENDED = [
    case
    for name in ("KERAS_2", "KERAS_3", "TF_DATA", "PYTORCH")
    for case in getattr(failing_pipelines, name).values()
    if case.line
]
"""debug/test_explain_models.py runs these lines."""


def source_nodes():
    """Of all that can write a suggested line, apart from the corrections of a trace."""
    folders = [ROOT / "tfrwidget" / name for name in ("_faults", "_debug")]
    paths = [path for folder in folders for path in folder.rglob("*.py")]
    for path in [*paths, ROOT / "tfrwidget/_codegen/snippets.py"]:
        if path.parent.name != "wordings":
            yield from ast.parse(path.read_text("utf-8")).body


def test_every_entry_that_can_suggest_a_line_has_one_run(jobs):
    suggesting = set()
    for node in (inner for top in source_nodes() for inner in ast.walk(top)):
        if isinstance(node, ast.ClassDef) and "def finding" in (text := ast.unparse(node)):
            is_suggesting = re.search(r"snippet=|\.snippet =|\(EntryFault\)", text)
            suggesting |= {node.name} if is_suggesting else set()
        elif isinstance(node, ast.Call) and "snippet" in [each.arg for each in node.keywords]:
            suggesting |= set(re.findall(r"^[A-Z]\w+$", ast.unparse(node.func)))
    run = jobs[2] | {case.entry for case in MENDED} | ELSEWHERE.keys()
    assert len(suggesting) > 40 and suggesting - run == {"PipelineFault"}
    assert all(
        ".snippet" in (ROOT / "tests" / test).read_text("utf-8") for test in ELSEWHERE.values()
    )


def test_every_function_that_a_line_can_call_has_been_called(jobs):
    call = re.compile(
        r"\b(?:tf|np|torch|Image|tfrwidget|dataset|values|image|array)\.[\w.]+\((?!\))"
    )
    called = set()
    for top in source_nodes():
        nodes = [] if getattr(top, "name", "") in ELSEWHERE else list(ast.walk(top))
        docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
        for node in nodes:
            if isinstance(node, ast.Constant) and node not in docstrings:
                called |= set(call.findall(str(node.value)))
    lines = [job[2] for job in jobs[1].values()] + [case.line for case in MENDED]
    assert len(called) > 40 and called - set(call.findall("\n".join(lines))) == set()
