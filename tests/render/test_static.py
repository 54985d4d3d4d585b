"""Text and HTML for places without a live widget."""

import base64
import io
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image

import tfrwidget
from tests.support.code_cases import CASES, detection
from tests.support.files import encoded, frames, picture, write
from tfrwidget._api.report import make_report
from tfrwidget._faults.finding import Bar, Finding

MARKUP = '<script>alert("x")</script><img src=x onerror=y>\x1b[2J$a$'


class Page(HTMLParser):
    def __init__(self, shown):
        super().__init__()
        self.tags, self.rows, self.pictures, self.text = set(), [], [], ""
        self._is_in_cell = False
        self.feed(shown if isinstance(shown, str) else shown._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._is_in_cell = True
        elif tag == "img":
            data = base64.b64decode(dict(attributes)["src"].partition("base64,")[2])
            self.pictures.append(Image.open(io.BytesIO(data)))

    def handle_endtag(self, tag):
        self._is_in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        self.text += data
        if self._is_in_cell:
            self.rows[-1][-1] += data


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """On a busy machine the table would stop before its last row."""
    monkeypatch.setattr("tfrwidget._render.static.records._SECONDS", 60)


def test_a_list_is_a_small_line_even_with_few_numbers_to_draw(dataset):
    lists = [np.arange(9.0), np.full(9, np.nan), np.array([1.0] + [np.nan] * 8)]
    page = Page(dataset([{"x": values} for values in lists]))
    rising, blank, _ = (np.asarray(picture) for picture in page.pictures)
    assert rising[-4:, :9].any() and rising[:4, -9:].any() and not blank.any()


def test_the_table_shows_the_first_records(dataset):
    ds = dataset([{"n": n, "word": f"w{n}"} | ({"rare": 0.5} if n == 1 else {}) for n in range(9)])
    page = Page(ds)
    assert page.rows[:3] == [
        ["#", "nint64", "wordtext", "rarefloat32"],
        ["0", "0", "w0", "—"],
        ["1", "1", "w1", "0.5"],
    ]
    assert len(page.rows) == 6 and "9 records" in page.text and "first 5 records" in page.text
    assert [row[1] for row in Page(ds[[7, 2]]).rows[1:]] == ["7", "2"]


def test_a_view_carries_the_table_with_boxes_in_its_thumbnails(dataset):
    record = detection(["1"], 64) | {"image/encoded": encoded(np.zeros((32, 32, 3), "u1"))}
    html = tfrwidget.TFRView(dataset([record]))._repr_mimebundle_()[0]["text/html"]
    pixels = np.asarray(Page(html).pictures[0].convert("RGB"))
    assert pixels.shape == (64, 64, 3)
    assert pixels[30, 6].any() and not pixels[30, 20].any()  # On the box's left side, and within.


def test_the_table_is_small_and_reads_little(tmp_path):
    rng = np.random.default_rng(0)
    record = {f"{n}": encoded(rng.integers(0, 256, (48, 48, 4), "u1")) for n in range(30)}
    ds = tfrwidget.open(write(tmp_path / "wide", [record] * 60))
    assert len(ds._repr_html_()) < 250_000 and "12 of 30 features" in Page(ds).text
    assert not ds._records.done and "~" in Page(ds).text


def test_a_slice_from_the_end_is_not_counted_for_its_table(dataset, monkeypatch):
    monkeypatch.setattr("tfrwidget._render.static.records._SECONDS", 0)
    ds = dataset([{"a": 1}] * 20_000)
    assert "not counted yet" in Page(ds[-3:]).text and not ds._records.done


def test_the_table_tells_of_trouble_and_does_not_raise(tmp_path):
    cut = encoded(picture(40, 40))[:-300]
    data = bytearray(frames([{"image": cut}, {"image": cut}]))
    data[-1] ^= 1
    (path := tmp_path / "data").write_bytes(data)
    rows = Page(tfrwidget.open(path)).rows
    assert "cut short" in rows[1][1] and rows[2][0] == "1 (damaged)"
    ds = tfrwidget.open(write(path, [{"a": 1}] * 50_000))
    path.unlink()
    assert "removed" in Page(ds[40_000:]).text + Page(ds).text


@pytest.mark.filterwarnings("ignore::tfrwidget.DataLossWarning")
@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_value_is_shown(tmp_path, name):
    ds = CASES[name][0](tmp_path / name)
    assert len(Page(ds).rows) > 1 or not ds
    for shown in [ds.profile(), *ds[:2]]:
        assert len(Page(shown).rows) >= repr(shown).count("\n") > 0 or not ds


def test_text_from_a_file_stays_text(tmp_path):
    ds = tfrwidget.open(write(tmp_path / "<script>\x1b", [{MARKUP: MARKUP}] * 2))
    bars = (Bar(MARKUP, 1, MARKUP, "odd"),)
    problem = Finding("c", "note", MARKUP, MARKUP, MARKUP, bars=bars, snippet=MARKUP)
    report = make_report([problem], ds._records)
    for shown in (ds, ds[0], ds.profile(), report, report[0]):
        page = Page(shown)
        assert not page.tags & {"script", "img", "style"} and "<script>alert" in page.text
        assert "\x1b" not in page.text + repr(shown) + str(shown)
        assert "$a$" not in shown._repr_html_()


def test_a_record_lists_its_features(dataset):
    record = dataset([{"image": encoded(picture(8, 6)), "label": 3, "ids": [1, 2]}])[0]
    heading, *lines = repr(record).split("\n")
    assert heading.startswith("Record 0: Example, ") and heading.endswith(" at byte 0")
    assert lines == ["  image  png[8,6,3]", "  ids    int64[2]    1, 2", "  label  int64       3"]
    assert Page(record).pictures[0].size == (96, 128)


def test_a_profile_has_a_line_for_each_feature(dataset):
    ds = dataset([{"fare": 1.0, "pay": "cash"}] * 3 + [{"fare": 5.0}, {"pay": "card"}])
    assert repr(ds.profile()).split("\n")[1:] == [
        "  fare  float32  20% missing  1 to 5, mean 2",
        "  pay   text     20% missing  cash 75%, card 25%",
    ]
    assert Page(ds.profile()).rows[2] == ["pay", "text", "20%", "█▃", "cash 75%, card 25%"]
    wide = dataset([dict.fromkeys(map(str, range(70)), 1)] * 3).profile(limit=2)
    assert repr(wide).startswith("Profile of the first 2 records: 70 features")
    assert "10 more features" in repr(wide) and len(Page(wide).rows) == 61


def test_a_report_draws_its_bars_to_scale(dataset):
    ds = dataset([{"a": 1}] * 20)
    bars = Bar("you ask for", 1728, "1,728", "asked"), Bar("found", 5184, "5,184", "odd")
    rows = np.arange(len(ds) // 2)
    error = Finding(
        "size", "error", "Too many", "Why.", "Do.", addresses=rows, bars=bars, snippet="x()"
    )
    report = make_report([Finding("hm", "note", "Noted"), error], ds._records)
    assert str(report).split("\n") == [
        "1 error, 1 note",
        "",
        "error [size] Too many",
        "  Why.",
        f"    you ask for  {'░' * 10:30}  1,728",
        f"    found        {'█' * 30}  5,184",
        "  Records: 0, 1, 2, 3, 4, 5, 6, 7 and 2 more",
        "  Fix: Do.",
        "    x()",
        "",
        "note [hm] Noted",
    ]
    assert report[0].fix == "Do.\nx()"
    assert f"{'█' * 30} 5,184" in Page(report).text and "Error: Too many" in Page(report).text
    assert str(tfrwidget.Report([])) == Page(tfrwidget.Report([])).text == "No findings."
