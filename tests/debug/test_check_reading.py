"""Specs as people paste them."""

import random
import time
from collections import namedtuple
from types import SimpleNamespace

import numpy as np
import pytest

from tests.support.files import example
from tests.support.mutation import mutated
from tfrwidget import TFRecordError
from tfrwidget._codegen.spec_entries import DTYPE_NAMES
from tfrwidget._debug.spec import looks_like_spec, read_spec
from tfrwidget._debug.spec.source_text import PASTED_CHARACTERS

CLEAN = """\
def parse(record):
    # The label comes last.
    features = {
        "image": tf.io.FixedLenFeature([], tf.string),
        'box': tf.io.FixedLenFeature([2, 2], tf.float32, default_value=[-1] * 4),
    }
    if record is not None:
        features["ids"] = tf.io.VarLenFeature(tf.int64)
    return tf.io.parse_single_example(record, features)
"""
WANTED = ["image FixedLen string ()", "box? FixedLen float32 (2, 2)", "ids? VarLen int64 None"]
TRACEBACK = """Traceback (most recent call last):
  File "train.py", line 9, in parse
    parsed = tf.io.parse_single_example(record, {'a': tf.io.FixedLenFeature([], tf.int64)})
InvalidArgumentError: Key: a.  Can't parse serialized Example.
"""


def wants(spec):
    return [
        f"{w.key.name}{'[]' * w.key.is_list}{'?' * w.is_optional} {w.form} "
        f"{DTYPE_NAMES[w.kind or 0]} {w.shape}"
        for w in read_spec(spec).features
    ]


def prefixed(first, rest):
    head, *lines = CLEAN.splitlines()
    return "\n".join([first + head, *(rest + line for line in lines)])


SAVED = {
    "clean": CLEAN,
    "Notepad": "\ufeff" + CLEAN.replace("\n", "\r\n") + "\r\n\r\n  \r\n",
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace("    ", "\t"),
    "tabs and spaces": CLEAN.replace("    if", "\tif"),
    "a method": prefixed("    ", "    "),
    "smart quotes": CLEAN.replace('"image"', "\u201cimage\u201d").replace(
        "'box'", "\u2018box\u2019"
    ),
    "non-breaking spaces": CLEAN.replace(" ", "\u00a0"),
    "minus sign": CLEAN.replace("-1", "\u22121"),
    "prompts": prefixed(">>> ", "... ") + "\n>>> parse(r)\n<tf.Tensor: shape=(), numpy=3>\n",
    "IPython": prefixed("In [3]: ", "   ...: "),
    "quoted": prefixed("> ", "> "),
    "colours": CLEAN.replace("def", "\x1b[1;32mdef\x1b[0m"),
    "a forum post": f"Here is my code:\n```python\n{CLEAN}```\nIt doesn't work, why?",
    "a notebook cell": f"%%time\n!ls data\n{CLEAN}",
    "Python 2": CLEAN + "print 'done: %d' % count\n",
    "only the body": CLEAN.partition("last.\n")[2].lstrip(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_spec_reads_alike_however_it_was_saved(how):
    assert wants(SAVED[how]) == WANTED
    assert not read_spec(SAVED[how]).findings
    assert looks_like_spec(SAVED[how])


F, S = "tf.io.FixedLenFeature", "tf.io.FixedLenSequenceFeature"
A, PAIR = "a FixedLen int64 (6,)", ["n FixedLen int64 ()", "s[] FixedLenSequence float32 (3,)"]
N, STEPS = f"{{'n': {F}([], tf.int64)}}", f"{{'s': {S}([3], tf.float32)}}"
CODE = {
    f"'a': {F}([6], tf.int64),": [A],
    f"# one line\n  'a': {F}([6], tf.int64)": [A],
    f"features={{'a': {F}([6], tf.int64)}},": [A],
    f"    'a': {F}([6], tf.int64),\n}})": [A],
    "{'a': FixedLenFeature(shape=[6], dtype=tf.int64, default_value=None)}": [A],
    "dict(a=tf.compat.v1.FixedLenFeature((6), dtype=dtypes.int64))": [A],
    "from x import FixedLenFeature as Fixed\nD = tf.int64\n{b'a': Fixed(6, D)}": [A],
    f"def f(r):\n  return {{'a': {F}([H * W], tf.int64)}}\nH, W = 2, 12 // 4": [A],
    f"SHAPE = (2, 3)\n{{'a': {F}([int(np.prod(SHAPE))], tf.int64)}}": [A],
    f"class C:\n  N = 5\n{{'a': {F}([C.N + 1], 'int64')}}": [A],
    f"class R:\n  def __init__(self, n=6):\n    self.n = n\n"
    f"  def parse(self):\n    return {{'a': {F}([self.n], tf.int64)}}": [A],
    f"def spec(n=3):\n  return {{'a': {F}([n], tf.int64)}}\nparse_example(r, spec(6))": [A],
    f"ints = lambda n: {F}([n], tf.int64)\nspec = {{'a': ints(6)}}": [A],
    f"config = {{'n': 6}}\nspec = {{}}\nspec.update(a={F}([config['n']], tf.int64))": [A],
    f"spec = {{}}\nspec |= {{'a': {F}([n or 6], tf.int64) for n in [0]}}": [A],
    f"spec = dict.fromkeys(['a'], {F}([6], tf.int64))": [A],
    f"class R:\n  def __init__(self, n=2):\n    self.f = {{'a': {F}([n], tf.int64)}}\nR(6)": [A],
    f"s = {{}}\nfor k in 'zab':\n  if k == 'z': continue\n  s[k] = {F}([6], tf.int64)\n  break": [
        A
    ],
    f"base = {N}\nspec = {{**base, 'a': {F}([6], tf.int64)}}": [PAIR[0], A],
    f"B = ['a']\nC = [{F}([6], tf.int64) for k in B]\nD = dict(zip(B, C))": [A],
    f"s = {{}}\nfor i in range(2):\n  s[f'k{{i:02d}}'] = {F}([], tf.string)": [
        "k00 FixedLen string ()",
        "k01 FixedLen string ()",
    ],
    f"{{'%s/x' % n: {F}([], tf.string) for n in 'pq' if n != 'p'}}": ["q/x FixedLen string ()"],
    "keys_to_features = {'f': tf.FixedLenFeature((), tf.string, default_value='jpg')}\n"
    "handlers = {'image': slim.tfexample_decoder.Image('f')}\n"
    "slim.tfexample_decoder.TFExampleDecoder(keys_to_features, handlers)": [
        "f? FixedLen string ()"
    ],
    f"context_features = {N}\nsequence_features = {STEPS}": PAIR,
    f"b = {STEPS}\na = {N}": PAIR,
    f"spec = ({N}, {STEPS})": PAIR,
    f"tf.parse_single_sequence_example(r, sequence_features={STEPS}, context_features={N})": PAIR,
    STEPS: PAIR[1:],
    "sequence_features = {'s': tf.VarLenFeature(tf.int64)}": ["s[]? VarLen int64 None"],
    f"{{'s': {S}([], tf.int64, allow_missing=True)}}": ["s? FixedLenSequence int64 ()"],
    f"{{'it\u2019s': {F}([], tf.int64)}}": ["it\u2019s FixedLen int64 ()"],
}


@pytest.mark.parametrize("source", CODE)
def test_ways_to_write_a_spec(source):
    assert wants(source) == CODE[source]
    assert not read_spec(source).findings


@pytest.mark.parametrize(
    ("source", "named"),
    [
        (f"{{'a': {F}([2 * FLAGS.max_len], tf.int64)}}", "size depends on FLAGS.max_len"),
        (f"def f(r, n):\n  return {{'a': {F}([n, 3], tf.int64)}}", "size depends on n"),
        (f"n = 4\n{{'a': {F}([n, m], tf.int64)}}\nm = 1", "size depends on m"),
        (f"features['a'] = {F}([6], tf.int64)", "key depends on features"),
        (f"N = args.n\n{{'a': {F}(shape=size_of(N), dtype=tf.int64)}}", "depends on size_of"),
        (f"{{'a': {F}([], kind)}}", "dtype depends on kind"),
        (f"{{fields.image: {F}([], tf.string)}}", "key depends on fields.image"),
        (f"{{k: {F}([], tf.string) for k in COLUMNS}}", "key depends on COLUMNS"),
        (f"{{**more, 'a': {F}([], tf.string)}}", "depends on more"),
    ],
)
def test_what_cannot_be_resolved_is_named_and_not_guessed(source, named):
    spec = read_spec(source)
    [remark] = spec.findings
    assert (remark.code, remark.severity) == ("spec-unresolved", "warning")
    assert named in remark.title
    assert "size" not in named or spec.features[0].shape is None


def test_feature_objects_are_known_by_their_class_or_their_fields():
    fixed = namedtuple("FixedLenFeature", "shape dtype default_value")
    varying = SimpleNamespace(dtype=SimpleNamespace(name="int64"))
    spec = {
        "image": fixed([], "string", None),
        "box": SimpleNamespace(shape=np.array([2, 2]), dtype=np.float32, default_value=np.ones(4)),
        "ids": varying,
    }
    assert wants(spec) == WANTED
    assert wants((None, {"ids": varying})) == ["ids[]? VarLen int64 None"]


@pytest.mark.parametrize(
    ("spec", "error", "says"),
    [
        ("", TFRecordError, "no parse spec"),
        ({}, TFRecordError, "empty"),
        (b"{}", TypeError, "not bytes"),
        ({"a": 3}, TypeError, "'a' is a int"),
        (TRACEBACK, TFRecordError, "explain"),
        (f"{F}([], tf.int64)", TFRecordError, "with its key"),
        (CLEAN.replace("[2, 2]", "[2, 2"), TFRecordError, "line 5"),
        (CLEAN.encode("utf-16").decode(errors="replace"), TFRecordError, "UTF-16"),
        (CLEAN + " " * PASTED_CHARACTERS, TFRecordError, "limit of 200,000"),
        (CLEAN + "-" * 90_000 + "1", TFRecordError, "nest"),
        (CLEAN + "[0 for a in range(9999) for b in range(9999)]", TFRecordError, "loops"),
    ],
    ids=range(11),
)
def test_what_is_no_spec_is_refused_with_the_cause(spec, error, says):
    with pytest.raises(error, match=says):
        read_spec(spec)


def test_an_error_that_quotes_a_spec_is_an_error():
    assert not looks_like_spec(TRACEBACK)
    assert not looks_like_spec(TRACEBACK.partition("parse\n")[2])
    assert looks_like_spec(
        f"try:\n  x = {N}\nexcept tf.errors.OutOfRangeError: pass\n# ValueError: no"
    )


def test_pasted_code_is_never_run(tmp_path):
    path = str(tmp_path / "made")
    source = (
        f"import os\nos.mkdir({path!r})\n{{'a': {F}([open({path!r}, 'w').write('')], tf.int64)}}"
    )
    assert "open" in read_spec(source).findings[0].title
    assert not list(tmp_path.iterdir())


COSTLY = [
    "n = 9 ** 9 ** 9",
    "n = [0] * 10 ** 12",
    "n = 1 << 10 ** 12",
    "n = '%999999999999d' % 1",
    "n = f'{1:999999999999}'",
    "n = '{:{}}'.format(1, 10 ** 12)",
    "n = list(range(10 ** 15))",
    "n = 'x'\nfor i in range(99):\n  n = n + n",
    "n = 'x'\nfor i in range(99):\n  n = f'{n}{n}'",
    "n = [1]\nfor i in range(99):\n  n = [*n, *n]",
    "n = (1,)\nfor i in range(99):\n  n = (n, n)\nm = {n: n == n}",
    "n = []\nn.append(n)",
    "n = list(range(99999))\nfor i in n:\n  m = max(n) in n",
    "def n():\n  return n() + n() + n()\nn = n()",
]


@pytest.mark.parametrize("source", COSTLY)
def test_costly_constants_are_left_alone(source):
    start = time.process_time()
    try:
        assert read_spec(f"{source}\n{{'a': {F}([n], tf.int64, n)}}").findings
    except TFRecordError as error:
        assert "loops" in str(error)
    assert time.process_time() - start < 20


PIECES = [
    *"()[]{},:=*'\"\n\t\\#\0\ud800",
    "None",
    "-1",
    "**",
    "0",
    "1.5",
    "n",
    "tf.int64",
    "[]",
    "{}",
]
PIECES += ["RaggedFeature", "SparseFeature", "RowSplits('a')", "lambda: ", "dict(", "...", "True"]


def fuzz_specs(dataset, seed, rounds):
    """The number of mutants that were specs. Only TFRecordError may refuse one."""
    rng, read = random.Random(seed), 0
    composite = [
        "{'r': RaggedFeature(tf.int64, 'a', [RowLengths('n'), UniformRowLength(2)], validate=1)}",
        "({}, {'r': RaggedFeature(tf.float32, 's', [ValueRowIds('s'), RowSplits('n')])})",
        "{'p': SparseFeature(['a', 'n'], 'box', tf.float32, [9, 9])}",
        "d = {'a': 'int'} if x else ['n']\nTFRecordDataset(p, None, d, sequence_description=d)",
    ]
    for _ in range(rounds):
        text = mutated(rng, [*SAVED.values(), *CODE, *composite * 4, *COSTLY[:7]], PIECES)
        looks_like_spec(text)
        try:
            spec = read_spec(text)
        except TFRecordError:
            continue
        str(dataset.check(spec))
        read += 1
    return read


def test_mutated_specs_are_read_or_refused(dataset):
    records = [
        example({"a": [1] * n, "n": [n], "box": [0.5] * 4}, {"s": [[0.5]] * n}) for n in range(4)
    ]
    assert fuzz_specs(dataset(records), 0, 1500) > 50


SIZED = "def parse(x, n=10):\n    return parse_example(x, {'v': FixedLenFeature([n], tf.int64)})\n"
ONE = "FixedLenFeature([5], tf.int64)"


@pytest.mark.parametrize(
    "text",
    [
        SIZED + "data.map(lambda x: parse(x, n=5))",
        SIZED + "data.map(functools.partial(parse, n=5))",
        SIZED + "def load(x):\n    return parse(x, 5)",
        f"spec = {{'v': {ONE}, 'z': {ONE}}}\ndel spec['z']",
        f"names = ['v', 'z']\nnames.remove('z')\nspec = {{name: {ONE} for name in names}}",
    ],
)
def test_callers_and_removals_are_followed(text):
    assert wants(read_spec(text)) == ["v FixedLen int64 (5,)"]
