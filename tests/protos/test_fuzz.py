"""Mangled input gives a result or a TFRecordError from every parser of ours, and soon.

Each parser gets a fixed run of seeds. To go on with fresh ones for five minutes:

    FUZZ_SECONDS=300 pytest tests/protos/test_fuzz.py -k tensor
"""

import gzip
import os
import random
import time
import zlib
from contextlib import suppress

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, field, frame, picture, varint, write
from tests.support.payloads import check, random_payload
from tfrwidget import TFRecordError
from tfrwidget._protos.payload import parse_payload
from tfrwidget._protos.tensor import parse_tensor, serialize_tensor, tensor_header
from tfrwidget._query.expression import FUNCTIONS
from tfrwidget._render import outline
from tfrwidget._schema.kinds import KINDS
from tfrwidget._schema.vocabulary import parse_vocabulary

pytestmark = pytest.mark.filterwarnings("ignore::tfrwidget.DataLossWarning")

SECONDS = float(os.environ.get("FUZZ_SECONDS", 0))
LONGEST_CASE_SECONDS = 5
ODD_BYTES = [b"\0", b"\xff" * 9 + b"\x01", b"\x80" * 11, b"\xff\xff\xff\xff\x07", b"\x0a\x00"]
ODD_TEXT = [*"\0\r\n\t\"'`\\([{}]),:#-.\ufeff\u2028\x85²٣é", "\\x", "9" * 30, "9" * 5000, "[" * 300]


def fuzz(case, rounds):
    """`case` takes a seeded `random.Random`."""
    first = random.getrandbits(40) if SECONDS else 0
    seed, deadline = first, time.monotonic() + SECONDS
    while seed < first + rounds or time.monotonic() < deadline:
        start = time.process_time()
        try:
            case(random.Random(seed))
            assert time.process_time() - start < LONGEST_CASE_SECONDS
        except BaseException as error:
            error.add_note(f"The seed was {seed}.")
            raise
        seed += 1
    print(f"{seed - first:,} cases")


def mangled(rng, data):
    """Bytes or text with a few stretches changed, dropped, repeated or cut off."""
    for _ in range(rng.choice([0, 1, 1, 1, 2, 5])):
        start = rng.randint(0, len(data))
        stop = start + rng.choice([0, 1, 1, 1, 4, 40, len(data)])
        elsewhere = data[rng.randint(0, len(data)) :][: rng.randrange(40)]
        if isinstance(data, str):
            new = [rng.choice(ODD_TEXT), chr(rng.randrange(32, 127))]
        else:
            new = [rng.choice(ODD_BYTES), rng.randbytes(1), rng.randbytes(1), bytes(stop - start)]
        data = data[:start] + rng.choice([*new, elsewhere, data[:0]]) + data[stop:]
    return data


def test_framing(tmp_path):
    def case(rng):
        sizes = rng.choices([0, 1, 30, 700, 60_000], [2, 2, 30, 8, 1], k=rng.choice([1, 5, 150]))
        payloads = [rng.randbytes(size) for size in sizes]
        content = b"".join(map(frame, payloads))
        pack = rng.choice([bytes, bytes, gzip.compress, zlib.compress])
        is_inner = pack is bytes or rng.random() < 0.5
        damaged = mangled(rng, content) if is_inner else content
        (tmp_path / "data").write_bytes(pack(damaged) if is_inner else mangled(rng, pack(content)))
        try:
            opened = tfrwidget.open(tmp_path / "data")
        except TFRecordError:
            return
        with opened:
            records = list(opened)
            assert len(opened) == len(records) == len(tfrwidget.open(tmp_path / "data"))
            assert {record.raw for record in records if record.intact} <= {*payloads, b""}
            for record in rng.sample(records, min(3, len(records))):
                assert opened[record.index].raw == record.raw
            if is_inner:
                assert all(damaged.startswith(frame(r.raw), r.offset) for r in records if r.intact)
                whole = {payload for payload in payloads if frame(payload) in damaged}
                # A damaged record whose length still holds can hide the one after it.
                assert len(whole - {record.raw for record in records}) <= 5

    fuzz(case, 150)


def test_columnar_decoder(tmp_path):
    def case(rng):
        source = np.random.default_rng(rng.getrandbits(32))
        count = rng.choice([1, 8, 80])
        if rng.random() < 0.5:
            payloads = [random_payload(source, 0.03) for _ in range(count)]
        else:  # Records that are all alike take a path of their own.
            payloads = [example({"a": n, "b": [0.5, n], "c": b"xy"}) for n in range(count)]
        for at in rng.choices(range(count), k=rng.choice([1, 3, 12])):
            payloads[at] = mangled(rng, payloads[at])
        check(lambda records: tfrwidget.open(write(tmp_path / "data", records)), payloads)

    fuzz(case, 80)


def random_message(rng, depth):
    def one():
        number = rng.choice([1, 1, 2, 3, 5, 300])
        match rng.randrange(5 if depth else 4):
            case 0:
                return varint(number << 3) + varint(rng.getrandbits(rng.choice([3, 64])))
            case 1:
                return varint(number << 3 | 5) + rng.randbytes(4)
            case 2:
                return varint(number << 3 | 1) + rng.randbytes(8)
            case 3:
                leaves = [
                    b"text",
                    b'{"a": [1]}',
                    example({"a": 1}),
                    b"\x80\x04K\x01.",
                    b"\x93NUMPY",
                ]
                return field(number, rng.choice([*leaves, random_tensor(rng), rng.randbytes(9)]))
        return field(number, random_message(rng, depth - 1))

    return b"".join(one() for _ in range(rng.randrange(5)))


def test_wire_tree():
    def case(rng):
        data = mangled(rng, random_message(rng, 4))
        parsed = parse_payload(data)
        assert all(values is None or values.ndim == 1 for values in parsed.features.values())
        root = outline.bytes_node("", data, "protobuf")
        with suppress(TFRecordError):
            outline.summary(data, "protobuf")
            outline.level(root.children, rng.choices(range(3), k=rng.randrange(4)), 0)

    fuzz(case, 600)


def random_tensor(rng):
    shape = rng.choices(
        [0, 1, 2, 3, 1 << 31, 1 << 62, -1], [3, 9, 9, 9, 1, 1, 1], k=rng.randrange(4)
    )
    if rng.random() < 0.3 and all(0 <= size < 4 for size in shape):
        return serialize_tensor(np.ones(shape, rng.choice(["f4", "f2", "i8", "u1", "?", "c8"])))
    sizes = b"".join(field(2, b"\x08" + varint(size)) for size in shape)
    values = rng.choice([rng.randbytes(rng.choice([1, 2, 4, 8, 24])), varint(rng.getrandbits(64))])
    return b"\x08" + varint(rng.randrange(35)) + field(2, sizes) + field(rng.randint(4, 18), values)


def test_tensor():
    def case(rng):
        data = mangled(rng, random_tensor(rng))
        header = tensor_header(data)
        with suppress(TFRecordError):
            assert parse_tensor(data).shape == header.shape

    fuzz(case, 5000)


@pytest.fixture
def varied(tmp_path):
    records = [
        example(
            {
                "n": n - 2,
                "f": [0.5, np.nan][: n % 3] or np.empty(0),
                "s": ["a", "bé"][: n % 2 + 1],
                "drifts": [1, 1.5, "x", None][n % 4],
                "raw": bytes(range(48)),
                "png": encoded(picture(4, 6)),
                "tensor": serialize_tensor(np.ones((2, 3))),
                "a/b": list(range(12)),
            },
            {"steps": [[1, 2]] * n},
        )
        for n in range(6)
    ]
    return write(tmp_path / "data", records)


NAMES = ["n", "f", "s", "drifts", "raw", "png", "tensor", "a/b", "steps"]


def random_term(rng, depth):
    if not depth or rng.random() < 0.2:
        numbers = ["0", "1", "-1", "0.5", "1e400", "nan", "True", str(1 << 63), "9" * 400]
        return rng.choice(rng.choice([NAMES, NAMES, numbers, ["'a'", "b''", "'\\ud800'"]]))
    a, b = random_term(rng, depth - 1), random_term(rng, depth - 1)
    operators = ["+", "-", "*", "/", "//", "%", "**", "==", "!=", "<", ">=", "in", "and", "or"]
    return rng.choice(
        [
            *[f"({a} {rng.choice(operators)} {b})"] * 4,
            *[f"{rng.choice(FUNCTIONS)}({a})"] * 3,
            *(f"(not {a})", f"-{a}", f"{a}[{rng.randint(-2, 2)}]", f"({a} not in {b})"),
            f"({a} in [{b}, 1])",
        ]
    )


def test_filter(varied):
    opened = tfrwidget.open(varied)

    def case(rng):
        text = random_term(rng, rng.randint(1, 4))
        text = mangled(rng, text) if rng.random() < 0.3 else text
        try:
            assert set(opened.where(text)) <= set(range(6))
        except TFRecordError as error:
            assert all(line.isprintable() for line in str(error).split("\n"))

    fuzz(case, 1500)


def test_read_as(varied):
    opened = tfrwidget.open(varied)
    dtypes = ["uint8", "int16", "uint64", "float16", "bfloat16", "float64", "complex64", "bool"]
    words = [*KINDS, "mask", "audio(0)", "tokens", "points"]
    sizes = ["-1", "?", "0", "1", "2", "3", "4", "9" * 12, "n", "`a/b`", "f", "s", "tensor"]

    def case(rng):
        shape = f"[{', '.join(rng.choices(sizes, k=rng.choice([0, 1, 2, 3, 70])))}]"
        parts = rng.sample([rng.choice(dtypes), rng.choice(words), shape], rng.randint(1, 3))
        text, name = " ".join(parts), rng.choice(NAMES)
        text = mangled(rng, text) if rng.random() < 0.3 else text
        with suppress(TFRecordError):
            chosen = tfrwidget.open(opened, read_as={name: text})
            found = chosen.profile().features[name]
            assert found.mean is None or found.min <= found.max
            assert found.coverage is None or found.coverage.records == 6
            chosen[rng.randrange(6)].decode(name)

    fuzz(case, 150)


@pytest.mark.parametrize(
    ("file_name", "texts"),
    [
        (
            "label_map.pbtxt",
            [
                "item {\n id: 1\n name: 'cat'\n}\n# x\nitem: { id: 2 name: \"d\\303\\251\" }\n",
                'item { name: "/m/01" id: 7 display_name: "dog" keypoints { x: [1, 2] } }',
            ],
        ),
        ("vocabulary.txt", ["[PAD]\nthe\n##s\n", "0\t \n1\ta\n133\t<nul>\n", "<s>\t0\na\t-3.5\n"]),
        ("vocabulary.json", ['{"a": 0, "b": 1}', '["a", "b"]', '{"0": "a", "1": ["n01", "b"]}']),
    ],
    ids=["label_map", "vocabulary_lines", "vocabulary_json"],
)
def test_names(file_name, texts):
    def case(rng):
        text = rng.choice(texts)
        data = mangled(rng, text).encode() if rng.random() < 0.8 else mangled(rng, text.encode())
        try:
            known = parse_vocabulary(data, file_name).known
        except TFRecordError as error:
            assert file_name in str(error) and str(error).isprintable()
        else:
            assert all(type(number) is int and type(name) is str for number, name in known.items())

    fuzz(case, 1000)
