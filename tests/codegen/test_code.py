"""The text of the generated readers. test_code_runs.py runs them."""

import ast
import functools
import glob
import http.server
import threading
from types import SimpleNamespace

import pytest

import tfrwidget
from tests.support.code_cases import CASES, ODD_NAMES, detection, shards
from tests.support.files import encoded, example, picture, write
from tfrwidget._base.job import finish
from tfrwidget._stats.statistics import Statistics

FRAMEWORKS = ["tensorflow", "pytorch"]


def assigned(code, name):
    (node,) = [
        node.value
        for node in ast.parse(code).body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name
    ]
    return ast.unparse(node)


def files_read(code):
    tf = SimpleNamespace(io=SimpleNamespace(gfile=glob))
    return eval(assigned(code, "files"), {"tf": tf})


def test_a_plain_file_gets_the_code_that_a_person_would_write(dataset):
    ds = dataset([{"image": encoded(picture(8, 6)), "label": n} for n in range(3)])
    assert ds.code("tensorflow") == f"""\
import tensorflow as tf

feature_spec = {{
    "image": tf.io.FixedLenFeature([], tf.string),
    "label": tf.io.FixedLenFeature([], tf.int64),
}}


def parse(record):
    example = tf.io.parse_single_example(record, feature_spec)
    example["image"] = tf.ensure_shape(tf.io.decode_png(example["image"], channels=3), [8, 6, 3])
    return example


files = "{ds.files[0]}"
records = tf.data.TFRecordDataset(files)
dataset = records.map(parse, num_parallel_calls=tf.data.AUTOTUNE)
batches = dataset.batch(32).prefetch(tf.data.AUTOTUNE)
"""  # fmt: skip


def test_frameworks_go_by_their_usual_names(dataset):
    ds = dataset([{"a": 1}])
    assert ds.code() == ds.code("TF") == ds.code("TensorFlow")
    assert ds.code("torch") == ds.code("PyTorch") != ds.code()
    with pytest.raises(ValueError, match="Did you mean 'tensorflow'"):
        ds.code("tensorflw")


@pytest.mark.parametrize("name", ["table_with_gaps", "regular_sequences", "ragged_sequences"])
def test_the_code_passes_the_spec_check(tmp_path, name):
    ds = CASES[name][0](tmp_path / name)
    assert ds.check(ds.code()).ok


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_names_stay_strings(dataset, framework):
    names = [*ODD_NAMES, '"]; boom() #', "\rboom()", "\x1b[2J", "\u202e"]
    records = [dict.fromkeys(names, [1.0] * 6) | {f"{n}?": None for n in names} | {"h\nboom()": 2}]
    code = dataset(records * 2, read_as={names[0]: "[`h\nboom()`, 3]"}).code(framework)
    nodes = list(ast.walk(ast.parse(code)))
    assert set(names) <= {node.value for node in nodes if isinstance(node, ast.Constant)}
    assert "boom" not in {node.id for node in nodes if isinstance(node, ast.Name)}
    assert code.replace("\n", "").isprintable()


def test_many_shards_are_one_pattern(tmp_path):
    ds = shards(tmp_path, 30, "train-{:05}-of-00030")
    assert assigned(ds.code(), "files").endswith("/train-*-of-00030'))")
    assert files_read(ds.code()) == ds.files
    assert tfrwidget.open(files_read(ds.code("pytorch"))).files == ds.files


@pytest.mark.parametrize("folder", ["plain", "with [brackets] {and} *"])
@pytest.mark.parametrize("chosen", [range(2, 9), [0, 1, 2, 3, 5, 8], range(12)])
def test_the_code_reads_no_file_that_was_not_opened(tmp_path, folder, chosen):
    every = shards(tmp_path / folder, 12).files
    (tmp_path / folder / "part-notes.tfrecord").write_text("not data")
    ds = tfrwidget.open([every[n] for n in chosen])
    assert files_read(ds.code()) == files_read(ds.code("pytorch")) == ds.files
    assert isinstance(chosen, list) or "for n in range" in ds.code()


def test_a_lazy_subset_is_listed_even_before_it_is_read(dataset):
    ds = dataset([{"id": n} for n in range(9)])
    code = finish(ds.shuffle(1)._analysis.code("pytorch", so_far=Statistics()))
    assert assigned(code, "numbers") == str([int(r.decode("id")) for r in ds.shuffle(1)])


def guess_lines(code):
    return [line.partition("  # ")[0].strip() for line in code.splitlines() if "a guess." in line]


def test_each_line_that_rests_on_a_guess_says_so(dataset):
    def record(seed):
        pixels = picture(40, 56, 1, seed=seed)
        known = {"known": pixels.tobytes(), "id": seed}
        return known | {
            "raw": pixels.tobytes(),
            "grid": pixels.astype("f4"),
            "two": [pixels.tobytes()] * 2,
        }

    ds = dataset(list(map(record, range(8))), read_as={"known": "uint8[40, 56]"})
    assert guess_lines(ds.code()) == [
        '"grid": tf.io.FixedLenFeature([40, 56], tf.float32),',
        'example["raw"] = tf.reshape(tf.io.decode_raw(example["raw"], tf.uint8), [40, 56])',
        'example["two"] = tf.reshape(tf.io.decode_raw(example["two"], tf.uint8), [-1, 40, 56])',
    ]
    assert guess_lines(ds.code("pytorch")) == [
        '"grid": "[40, 56] image",',
        '"raw": "uint8[40, 56] image",',
        '"two": "uint8[40, 56] image",',
    ]
    assert "guess" not in tfrwidget.open(ds, read_as={"[grt]*": "[40, 56]"}).code()


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_all_parts_of_a_dataset_give_a_class_one_id(tmp_path, framework):
    write(tmp_path / "train.tfrecord", [detection([name], 8) for name in ("bird", "cat")])
    write(tmp_path / "val.tfrecord", [detection([name], 8) for name in ("cat", "dog")])
    ds = tfrwidget.open(tmp_path)
    for part in (ds.splits["val"], ds.splits["train"], ds[3:], ds):
        assert assigned(part.code(framework), "class_ids") == "{'bird': 1, 'cat': 2, 'dog': 3}"


def test_a_split_without_ids_gets_none_that_contradict_the_others(tmp_path):
    write(tmp_path / "train.tfrecord", [detection(["cat"], 8) | {"image/object/class/label": 7}])
    write(tmp_path / "val.tfrecord", [detection(["cat"], 8)])
    assert "class_ids" not in tfrwidget.open(tmp_path).splits["val"].code()


def test_a_feature_whose_kind_drifts_is_named_and_left_out(dataset):
    code = dataset([{"price": 1, "id": 0}, {"price": 2.5, "id": 1}]).code()
    assert '# "price" is left out: it is stored as float32 and as int64.' in code
    assert "price" not in assigned(code, "feature_spec")


def test_given_names_are_kept(dataset):
    code = dataset([{"label": 0}, {"label": 1}], vocab={"label": ["cat", "dog"]}).code()
    assert assigned(code, "label_names") == "{0: 'cat', 1: 'dog'}"


def test_without_statistics_the_sample_serves(dataset):
    ds = dataset([example({"a": 1, "b": [1] * n}, {"s": [[1.0]] * n}) for n in range(500)])
    code = finish(ds._analysis.code("tensorflow", so_far=Statistics()))
    assert code.startswith("# Judged from ")
    assert code.partition("\n\n")[2] == ds.code()


def test_a_large_dataset_is_sampled_unless_it_has_been_profiled(tmp_path, monkeypatch):
    monkeypatch.setattr("tfrwidget._scan.scan.LOCAL_BUDGET", 1000)
    ds = tfrwidget.open(write(tmp_path / "a", [{"a": 1}] * 9999 + [{"a": 1, "late": 2}]))
    assert "Judged from" in ds.code() and "late" not in ds.code()
    ds.profile()
    assert "Judged from" not in ds.code()
    assert '"late": tf.io.FixedLenFeature([], tf.int64, default_value=-1)' in ds.code()


def test_a_signed_url_leaves_its_secret_out(tmp_path):
    write(tmp_path / "data.tfrecord", [{"a": 1}])
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        place = f"127.0.0.1:{server.server_port}/data.tfrecord"
        try:
            ds = tfrwidget.open(f"http://user:hunter2@{place}?Signature=s3cr3t")
            codes = [ds.code(framework) for framework in FRAMEWORKS]
        finally:
            server.shutdown()
    for code in codes:
        assert files_read(code) == f"http://{place}" and "tfrwidget.open(files)" in code
        assert "hunter2" not in code and "s3cr3t" not in code and "Add the login" in code
