"""The `tfrwidget` command."""

import io
import json
import re
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from tests.conftest import ROOT
from tests.support.files import encoded, example, frames, picture, write
from tests.support.servers import Web, serving
from tfrwidget._base import job
from tfrwidget._cli import main

SPEC = "{'label': tf.io.FixedLenFeature([2], tf.int64)}"


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Gives the exit status, the output and the errors of a command in a folder with data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(job, "_QUIET_SECONDS", 0)  # A progress bar would show at once.
    for name, start, stop in (("train-0", 0, 30), ("train-1", 30, 50), ("test-0", 50, 60)):
        records = [
            {"n": n, "label": n % 3, "x": n / 10, "image": encoded(picture(6, 8, seed=n))}
            for n in range(start, stop)
        ]
        write(tmp_path / "data" / f"{name}.rec", records)
    return lambda *words: (main(words), *capsys.readouterr())


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def test_count(run):
    assert run("count", "data") == (0, "60\n", "")
    assert run("count", "data/train-0.rec", "data/test-0.rec")[1] == "40\n"
    assert run("count", "data", "--split", "train", "--filter", "label == 0")[1] == "17\n"
    assert run("count", "data", "--filter", "n < 7", "--workers", "2")[1] == "7\n"
    assert strict(run("count", "data/train-*", "--json")[1]) == {"records": 50}


def test_info(run):
    lines = [" ".join(line.split()) for line in run("info", "data")[1].splitlines()]
    assert lines[0].startswith("data: 60 records, Example, 3 files, ")
    assert "Splits: test, train" in lines and "n int64 0 to 59, mean 29.5" in lines
    found = strict(run("info", "data", "--json", "--all")[1])
    assert (found["records"], found["records_exact"], found["scanned"]) == (60, True, 60)
    assert {f["name"]: f["type"] for f in found["features"]}["image"] == "png[6,8,3]"


def test_info_says_when_it_has_read_only_a_part(run, tmp_path):
    write(tmp_path / "large", [{"pad": bytes(100_000)}] * 300)
    text = run("info", "large")[1]
    assert text.startswith("large: ~30") and "--all scans them all" in text


def test_head(run, tmp_path):
    (tmp_path / "names").write_text("cat\ndog\nbird\n")
    text = run("head", "data", "-n", "1", "--filter", "n == 4", "--vocab", "label=names")[1]
    title, *rows = (" ".join(line.split()) for line in text.splitlines())
    assert title.startswith("record 14 (train-0.rec at ")
    assert rows == ["image uint8[6, 8, 3] png", "label dog (1)", "n 4", "x 0.4"]
    assert len(strict(run("head", "data", "--json")[1])) == 5
    assert run("head", "data", "-n", "0") == (0, "", "")


def test_head_gives_stored_values_as_strict_json(run, tmp_path):
    features = {
        "f": [0.1, np.nan, -np.inf],
        "i": 2**63 - 1,
        "b": ["é", "a"],
        "r": b"\xff",
        "k": None,
    }
    write(tmp_path / "a", [example(features, {"s": [[1], None]}), b"\xff\xfe"])
    first, second = strict(run("head", "a", "--json")[1])
    assert first["features"] == {
        "f": [0.1, "NaN", "-Infinity"],
        "i": [2**63 - 1],
        "b": ["é", "a"],
        "r": [{"base64": "/w=="}],
        "k": None,
    }
    assert first["feature_lists"] == {"s": [[1], None]}
    assert (second["index"], second["intact"], second["raw"]) == (1, True, {"base64": "//4="})


def test_check_exits_1_only_on_an_error(run, tmp_path):
    status, text, errors = run("check", "data")
    assert (status, errors) == (0, "") and "60 records: 0 errors" in text
    (tmp_path / "cut").write_bytes(frames([{"n": 1}, {"n": 2}])[:-3])
    status, text, errors = run("check", "cut", "--json")
    found = strict(text)
    assert (status, errors, found["ok"], found["findings"][0]["code"]) == (
        1,
        "",
        False,
        "cut-record",
    )
    status, text, errors = run("count", "cut")
    assert (status, text) == (0, "1\n") and errors.startswith("tfrwidget: warning: cut is cut")


def test_check_takes_a_spec_and_an_error(run, tmp_path, monkeypatch):
    (tmp_path / "spec.py").write_bytes(b"\xef\xbb\xbf" + SPEC.encode() + b"\r\n\r\n")
    status, text, _ = run("check", "data", "--spec", "spec.py", "--json")
    first = strict(text)["findings"][0]
    assert (status, first["feature"], first["records"]) == (1, "label", list(range(60)))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SPEC.replace("2", "").encode())))
    assert run("check", "data", "--spec", "-")[0] == 0
    error = "Feature: lable (data type: int64) is required but could not be found."
    status, text, _ = run("check", "data", "--error", error)
    assert status == 1 and "label" in text.partition("\n\n")[0]


def test_compare(run):
    status, text, _ = run("compare", "data/train-*", "data/test-*")
    assert status == 0 and "label" in text
    found = strict(run("compare", "data/train-*", "data/train-1.rec", "--json")[1])
    assert found["records"] == [50, 20]
    assert "shared-records" in [finding["code"] for finding in found["findings"]]


@pytest.mark.parametrize(
    ("options", "status", "codes"),
    [
        ([], 1, {"kind-differs", "key-on-one-side"}),
        (["--fail-on", "never"], 0, {"kind-differs", "key-on-one-side"}),
        (["--ignore", "kind-differs"], 0, {"key-on-one-side"}),
        (["--ignore", "kind-differs", "--fail-on", "warning"], 1, {"key-on-one-side"}),
        (["--ignore", "kind-differs, key-on-one-side", "--fail-on", "note"], 0, set()),
    ],
)
def test_compare_fails_on_the_findings_that_count(run, tmp_path, options, status, codes):
    write(tmp_path / "a.rec", [{"x": n, "extra": n} for n in range(30)])
    write(tmp_path / "b.rec", [{"x": float(n)} for n in range(30)])
    found = strict(run("compare", "a.rec", "b.rec", "--json", *options)[1])
    assert ({each["code"] for each in found["findings"]}, found["ok"]) == (codes, not status)
    assert run("compare", "a.rec", "b.rec", *options)[0] == status


def test_check_fails_on_the_findings_that_count(run, tmp_path):
    write(tmp_path / "a.rec", [{"x": float("nan") if n == 3 else n / 7} for n in range(30)])
    assert run("check", "a.rec")[0] == 0 and run("check", "a.rec", "--fail-on", "warning")[0] == 1
    ignoring = ["--ignore", "not-finite", "--ignore", "bloat"]
    status, text, _ = run("check", "a.rec", "--fail-on", "note", *ignoring)
    assert status == 0 and "[not-finite]" not in text and text.endswith(" ignored\n")
    status, _, errors = run("check", "a.rec", "--ignore", "not_finite")
    assert status == 2 and "Did you mean 'not-finite'? See" in errors
    assert run("check", "a.rec", "--fail-on", "fatal")[0] == 2


@pytest.mark.parametrize("command", ["info", "head", "count", "check", "compare", "code"])
def test_json_has_only_the_documented_keys(run, tmp_path, command):
    def keys(item):
        """Of the documents, and not those that name the data's features."""
        if isinstance(item, list):
            return {key for each in item for key in keys(each)}
        if not isinstance(item, dict):
            return set()
        return {*item, *keys([value for value in item.values() if isinstance(value, list)])}

    write(tmp_path / "same.rec", [{"n": 1.5}] * 20)
    paths = ["same.rec", "data"] if command == "compare" else ["same.rec"]
    page = (ROOT / "docs/command-line.md").read_text("utf-8").partition("## JSON")[2]
    found = keys(strict(run(command, *paths, "--json")[1]))
    assert found and found <= set(re.findall(r"\w+", " ".join(re.findall(r"`(.*?)`", page))))


@pytest.mark.parametrize(("framework", "word"), [("tensorflow", "tf.io"), ("pytorch", "torch")])
def test_code(run, framework, word):
    text = run("code", "data", "--framework", framework)[1]
    assert word in text and compile(text, "reader", "exec")
    assert strict(run("code", "data", "--framework", framework, "--json")[1]) == {"code": text}


@pytest.mark.parametrize("json_flag", [[], ["--json"]])
@pytest.mark.parametrize("command", ["info", "head", "count", "check", "compare", "code"])
def test_control_characters_never_reach_the_terminal(run, tmp_path, command, json_flag):
    nasty = "a\x1b[2J\x07\r\x9b\x7f\u202e\nFORGED"
    records = [
        {nasty: nasty, "text": "plain " * 9 + nasty, f"n{nasty}": n or 0.5} for n in range(9)
    ]
    (tmp_path / nasty).write_bytes(frames(records)[:-3])
    paths = [nasty, "data"][: 1 + (command == "compare")]
    status, text, errors = run(command, *paths, *json_flag)
    assert status == (command == "check") and text
    lines = (text + errors).split("\n")
    assert all(line.isprintable() and not line.lstrip().startswith("FORGED") for line in lines)


@pytest.mark.parametrize(
    ("words", "says"),
    [
        ("", "required"),
        ("show data", "invalid choice"),
        ("info absent", "No such file"),
        ("info notes", "is text, not a TFRecord"),
        ("head data -n -1", "whole number"),
        ("head data --filter lable==1", "Did you mean 'label'"),
        ("count data --filter n==", "of the filter"),
        ("count data --split val", "test, train"),
        ("count data --compression rar", "must be one of"),
        ("info data --read-as x", "NAME=VALUE"),
        ("info data --read-as x=float31", "read_as"),
        ("info data --vocab label=absent", "absent"),
        ("info data --storage-option a={", "not valid JSON"),
        ("check data --spec absent", "absent"),
        ("check data --spec data", "directory"),
        ("check data --spec notes", ""),
        ("compare data", "required"),
        ("code data --framework cobol", "cobol"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(run, tmp_path, words, says):
    (tmp_path / "notes").write_text("These are only some notes.\n")
    status, text, errors = run(*words.split())
    assert (status, text, errors.count("\n")) == (2, "", 1)
    assert errors.startswith("tfrwidget: error: ") and says in errors


def test_urls_take_options_and_keep_their_secrets(run):
    with serving(Web()) as web:
        web.files["a"] = frames([{"n": 1}])
        web.admits = lambda query, headers: headers["Token"] == "open"
        option = 'headers={"Token": "open"}'
        assert run("count", f"{web.url}/a", "--storage-option", option) == (0, "1\n", "")
        url = f"{web.url}/a?sig=hush"
        for words, says in ((["count", url], "403"), (["compare", "data", "data", url], "/a")):
            status, _, errors = run(*words)
            assert status == 2 and says in errors and "hush" not in errors


def test_a_reader_that_leaves_early_is_no_error(tmp_path):
    path = write(tmp_path / "a", [{"text": "some words " * 9}] * 3000)
    command = [sys.executable, "-m", "tfrwidget", "head", "-n", "3000", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"record 0")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_the_command_is_installed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert project["scripts"] == {"tfrwidget": f"{main.__module__}:{main.__name__}"}
