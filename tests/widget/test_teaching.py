"""The replies behind the Bytes view and the Batch tab."""

import gzip

import numpy as np
import pytest
from crc32c import crc32c

from tests.support.files import encoded, example, field, frame, frames, picture, varint
from tests.support.widget import EVERYTHING, ask, send
from tfrwidget import TFRView
from tfrwidget._widget import bytes_view

pytestmark = pytest.mark.filterwarnings("ignore::tfrwidget.DataLossWarning")
FRAME = len(frame({"n": 1}))
THREE = frames([{"n": 1}, {"n": 2}, {"n": 3}])


def page_of(view, page=0, ordinal=0):
    return ask(view, "bytes", address=[0, ordinal], page=page)


def roles(page):
    """One letter for each byte of the page, which must have exactly one role."""
    letters = [""] * len(page["data"])
    for node in page["nodes"]:
        for start, end, role, _ in node["spans"]:
            for at in range(max(0, start - page["start"]), min(len(letters), end - page["start"])):
                letters[at] += role[0]
    assert set(map(len, letters)) <= {1}
    return "".join(letters)


def lines(page):
    return [(node["name"], node["text"]) for node in page["nodes"]]


def test_every_byte_of_a_record_has_its_role(dataset):
    page = page_of(TFRView(dataset([{"n": 1}, {"age": [300, -1]}])), ordinal=1)
    assert (page["start"], page["data"]) == (FRAME, frame({"age": [300, -1]}))
    assert roles(page) == "l" * 8 + "cccc" + "tststs" + "nnn" + "tststs" + "v" * 12 + "cccc"
    assert {("key", '"age"'), ("[0]", "300"), ("[1]", "-1")} <= set(lines(page))
    for checksum, stored in zip(page["checksums"], (page["data"][8:12], page["data"][-4:])):  # noqa: B905
        assert checksum["stored"] == checksum["computed"] == "0x" + stored[::-1].hex()


def test_pages_cover_a_large_record_and_number_its_values(dataset):
    ints, floats = [n**3 for n in range(900)], [n / 4 for n in range(700)]
    payload = example({"b": bytes(3000), "f": floats, "i": ints}, {"s": list(range(1000))})
    view = TFRView(dataset([payload]))
    pages = [page_of(view, number) for number in reversed(range(page_of(view)["pages"]))][::-1]
    assert b"".join(page["data"] for page in pages) == frame(payload)
    assert "d" not in "".join(map(roles, pages))
    seen = {line for page in pages for line in lines(page)}
    for values in (ints, floats):
        assert {(f"[{at}]", str(value)) for at, value in enumerate(values)} <= seen
    assert "feature[999]" in dict(lines(pages[-1]))
    assert any(text.startswith('"s"') for _, text in lines(pages[0]))
    assert max(len(page["nodes"]) for page in pages) < 1100


def test_a_far_page_is_reached_in_slices(dataset, monkeypatch):
    monkeypatch.setattr(bytes_view, "SLICE_SECONDS", 0)
    view = TFRView(dataset([example({}, {"s": [1] * 2000})]))
    assert "pending" in send(view, "bytes", address=[0, 0], page=99)
    assert "feature[1999]" in dict(lines(page_of(view, 99)))


@pytest.mark.parametrize(
    ("payload", "line"),
    [
        (b"plain text", ("payload", '"plain text"')),
        (b"\x08" + varint(150) + field(7, b"\x10\x05"), ("field 2", "5")),
        (b"", ("length", "0")),
    ],
)
def test_other_payloads_are_laid_out(dataset, payload, line):
    page = page_of(TFRView(dataset([payload])))
    assert line in lines(page) and "d" not in roles(page)


def flipped(at):
    return THREE[:at] + bytes([THREE[at] ^ 1]) + THREE[at + 1 :]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("content", "expected", "matches"),
    [
        (THREE[: FRAME + 5], "ddddd", []),
        (THREE[:FRAME] + bytes(40) + THREE[FRAME:], "d" * 40, [False]),
        (flipped(FRAME), "l" * 8 + "d" * (FRAME - 8), [False]),
        (flipped(2 * FRAME - 5), "llllllllcccctststsntststsvdddd", [True, False]),
        (THREE[: FRAME + 21], "llllllllcccctststsnts", [True]),
        (THREE[: 2 * FRAME - 2], "llllllllcccctststsntststsvdd", [True]),
    ],
    ids=["cut header", "zeros", "bad length", "bad payload", "cut payload", "cut checksum"],
)
def test_it_opens_at_the_place_of_a_finding(tmp_path, pack, content, expected, matches):
    (path := tmp_path / "data.tfrecord").write_bytes(pack(content))
    view = TFRView(path)
    [banner] = ask(view, "overview")["banners"]
    page = ask(view, "bytes", place=banner["place"], page=0)
    assert (page["start"], roles(page)) == (FRAME, expected)
    assert page["data"] == content[FRAME : FRAME + len(expected)]
    assert [found["stored"] == found["computed"] for found in page["checksums"]] == matches


def test_the_computed_checksum_is_that_of_the_damaged_payload(tmp_path):
    (path := tmp_path / "data.tfrecord").write_bytes(content := flipped(FRAME - 5))
    crc = crc32c(content[12 : FRAME - 4])
    masked = ((crc >> 15 | crc << 17) + 0xA282EAD8) % 2**32
    assert int(page_of(TFRView(path))["checksums"][1]["computed"], 16) == masked


def test_a_fault_of_the_compression_is_shown_in_the_stored_bytes(tmp_path):
    (path := tmp_path / "data.gz").write_bytes(gzip.compress(THREE) + b"junk")
    view = TFRView(path)
    page = ask(view, "bytes", place=ask(view, "overview")["banners"][0]["place"], page=0)
    assert page["data"].endswith(b"junk") and roles(page).endswith("odddd")


def batch_of(view, size, number=0, **query):
    reply = ask(view, "batch", query=EVERYTHING | query, size=size, number=number)
    return reply | {"features": {feature["name"]: feature for feature in reply["features"]}}


def test_a_batch_gives_shapes_or_two_records_and_the_padding(dataset):
    sizes = [(4, 6), (4, 6), (8, 3)]
    records = [
        {"n": n, "word": "a" * n, "ids": [7] * (2 + n // 2), "png": encoded(picture(*size))}
        for n, size in enumerate(sizes, 0)
    ]
    ds = dataset(records)
    found = batch_of(TFRView(ds), 3)["features"]
    assert list(found) == ["png", "ids", "n", "word"]
    assert (found["n"]["shape"], found["word"]["shape"]) == ("int64[3]", "string[3]")
    breaks = [{"at": 0, "form": "uint8[4,6,3]"}, {"at": 2, "form": "uint8[8,3,3]"}]
    assert found["png"]["breaks"] == breaks
    padded = found["png"]["padded"]
    assert (padded["shape"], padded["share"]) == ("uint8[3,8,6,3]", "50%")
    assert padded["sizes"] == [list(record.decode("png").shape[:2]) for record in ds]
    assert found["ids"]["padded"]["padding"] == "2 of 9 values"
    assert batch_of(TFRView(ds), 2)["features"]["png"]["shape"] == "uint8[2,4,6,3]"


def test_what_padding_cannot_mend_is_said(dataset):
    frames_of = lambda *sides: [encoded(picture(side, side)) for side in sides]  # noqa: E731
    first = example({"kind": 1, "n": 1, "ids": [1, 2], "clip": frames_of(4, 4)}, {"s": [[1], [2]]})
    second = example({"kind": 0.5, "clip": frames_of(4, 5)}, {"s": [[1], [2, 3]]})
    found = batch_of(TFRView(dataset([first, second])), 2)["features"]
    for name, word in {"kind": "types", "n": "default", "s": "ragged", "clip": "ragged"}.items():
        assert word in found[name]["refusal"] and not found[name]["shape"], name
    assert found["ids"]["breaks"][1] == {"at": 1, "form": "missing"}
    assert found["ids"]["padded"]["sizes"] == [[2], [0]]


def test_batches_follow_the_rows_of_the_table(dataset):
    view = TFRView(dataset([{"n": n, "x": np.ones(2 + n)} for n in range(10)]))
    query = {"filter": "n > 2", "sort": {"column": "f:n", "descending": True}}
    for number, labels in ((0, "987"), (1, "654"), (50, "3")):
        reply = batch_of(view, 3, number, **query)
        assert [record["label"] for record in reply["records"]] == list(labels)
    assert (reply["number"], reply["batches"]) == (2, 3)
    assert reply["features"]["x"]["shape"] == "float32[1,5]"
    assert batch_of(view, 3, filter="n > 99")["records"] == []
