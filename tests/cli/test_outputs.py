"""The commands that write: `repair` and `report`."""

import json
from html.parser import HTMLParser

import pytest

import tfrwidget
from tests.support.detections import OBJECT, annotated, files_under
from tests.support.files import write
from tfrwidget._cli import main

MARKUP = '"><script src=//x>$'


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    train = [annotated(n) | {MARKUP: MARKUP + str(n % 2), OBJECT + "id": n} for n in range(8)]
    train[5] |= annotated(5, [(0.1, 0.1, 0.2, 0.2), (0.75, 0.25, 0.5, 0.5)])
    write(tmp_path / "data/train.tfrecord", train)
    write(
        tmp_path / "data/val.tfrecord",
        [train[2], train[0] | annotated(9), train[1] | annotated(10)],
    )


def test_repair(capsys):
    assert main(["repair", "data", "-o", "clean", "--only", "box-inverted"]) == 0
    done, left = capsys.readouterr().out.split("Left")
    assert "box-inverted" in done and "split-overlap" in left
    assert main(["repair", "data", "-o", "clean"]) == 2 and "overwrite" in capsys.readouterr().err
    assert main(["repair", "data", "-o", "clean", "--overwrite", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["mended"], found["dropped"]) == ([5], [2])
    assert len(tfrwidget.open(found["files"])) == 10


def test_the_report_stands_alone_and_shows_the_records_at_fault(tmp_path):
    assert main(["report", "data", "-o", "audit.html"]) == 0
    page = Page((tmp_path / "audit.html").read_text("utf-8"))
    assert "Record 5 · train · box 1" in page.text and "Record 8 · val" in page.text
    assert MARKUP + "1" in page.text and not {"script", "link", "a"} & dict(page.tags).keys()
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert len(sources) == 10 and all(source.startswith("data:image/") for source in sources)
    assert [(a["x"], a["width"]) for tag, a in page.tags if tag == "rect"] == [("0.500", "0.250")]


def test_a_taken_path_is_answered_with_the_option_that_frees_it(capsys):
    command = ["report", "data", "-o", "audit.html"]
    assert [main(command), main(command)] == [0, 2]
    assert "Pass --overwrite" in capsys.readouterr().err
    assert main([*command, "--overwrite"]) == 0


def test_the_report_is_a_page_and_never_replaces_the_source(tmp_path):
    (tmp_path / "link.html").symlink_to("data/val.tfrecord")
    before = files_under(tmp_path)
    for output in ("data/val.tfrecord", "link.html", "folder/", "-"):
        assert main(["report", "data", "-o", output, "--overwrite"]) == 2
    assert files_under(tmp_path) == before
