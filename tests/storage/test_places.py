"""Paths and URLs as people give them."""

import traceback
from pathlib import Path

import pytest

import tfrwidget
from tests.support.files import frames
from tests.support.numbered import numbered
from tfrwidget._storage.places import file_url_path


@pytest.mark.parametrize(
    ("url", "has_drives", "path"),
    [
        ("file:///C:/my%20data/x", True, "C:/my data/x"),
        ("file://localhost/C:/x", True, "C:/x"),
        ("file://C:/x", True, "C:/x"),
        ("file://server/share/x", True, "//server/share/x"),
        ("file:///C:/x", False, "/C:/x"),
        ("file://localhost/data/x", False, "/data/x"),
    ],
)
def test_a_file_url_names_a_path(url, has_drives, path):
    assert file_url_path(url, has_drives=has_drives) == path


def test_a_url_may_have_space_around_it(web):
    web.files["a"], web.admits = frames(numbered(0, 2)), lambda query, _: query == "sig=hush"
    assert len(tfrwidget.open(f" {web.url}/a?sig=hush\n")) == 2


def test_a_vocabulary_may_be_a_signed_url(web, dataset):
    web.files["names.txt"], web.admits = b"cat\ndog\n", lambda query, _: query == "sig=hush"
    opened = dataset([{"a": 1}], vocab={"a": f"{web.url}/names.txt?sig=hush"})
    assert opened.where("a == 'dog'").tolist() == [0]


@pytest.mark.parametrize(
    "mangle",
    [
        " {}".format,
        '"{}"'.format,
        "<{}>".format,
        Path,
        lambda url: url.removeprefix("http://"),
        lambda url: Path(url.replace("://", "://me:hush@")),
    ],
)
@pytest.mark.parametrize("use", ["source", "vocab", "write"])
def test_no_error_repeats_a_token(web, dataset, mangle, use):
    location = mangle(f"{web.url}/a?sig=hush/more")
    with pytest.raises((OSError, tfrwidget.TFRecordError)) as failure:
        {
            "source": lambda: tfrwidget.open(location),
            "vocab": lambda: dataset([{"a": 1}], vocab={"a": location}),
            "write": lambda: tfrwidget.write(location, [{"a": 1}]),
        }[use]()
    assert "hush" not in "".join(traceback.format_exception(failure.value))
