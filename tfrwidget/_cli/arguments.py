"""What the command line accepts."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from typing import NoReturn

from .._base.phrases import did_you_mean, when
from .._faults.catalogue.codes import Code
from .._faults.finding import Severity
from . import commands

_STOPS = (".", "?")
_PATH = "a file, folder, pattern, name@N or URL"


class UsageError(Exception):
    pass


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(
            f"{message}{when(not message.endswith(_STOPS), '.')} See `{self.prog} --help`."
        )


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = _Parser(
        prog="tfrwidget",
        description="Look inside TFRecord files, with no schema and no TensorFlow.",
        epilog="Exit status: 0; 1 for a finding that fails; 2 for bad input or a failed read.",
    )
    choices = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(command: Callable[[Namespace], commands.Outcome], paths: int | str) -> ArgumentParser:
        about = command.__doc__
        added = choices.add_parser(command.__name__, help=about, description=about)
        added.set_defaults(command=command)
        added.add_argument("paths", nargs=paths, metavar="PATH", help=_PATH)
        added.add_argument("--json", action="store_true", help="print one JSON document")
        _add_opening(added)
        return added

    info, head, count, check = (
        add(command, "+")
        for command in (commands.info, commands.head, commands.count, commands.check)
    )
    compare, code = add(commands.compare, 2), add(commands.code, "+")
    schema = add(commands.schema, "+")
    repair, report = add(commands.repair, "+"), add(commands.report, "+")
    for each, about in (
        (repair, "a file or name@N; with no suffix, a folder that keeps splits and shards"),
        (report, "the page, such as audit.html"),
    ):
        each.add_argument("-o", "--output", required=True, metavar="PATH", help=about)
        each.add_argument("--overwrite", action="store_true", help="replace what is there")
    repair.add_argument(
        "--only", type=_codes, action="extend", metavar="CODE[,CODE]", help="the findings to act on"
    )
    info.add_argument("--all", action="store_true", help="scan every record, not a sample")
    head.add_argument("-n", type=_whole, default=5, help="how many records (default: 5)")
    for each in (head, count):
        each.add_argument("--filter", default="", metavar="EXPRESSION", help="such as 'label == 3'")
    check.add_argument("--spec", metavar="FILE", help="source text of a parse spec; - for stdin")
    check.add_argument("--schema", metavar="FILE", help="a schema.pbtxt to hold the records to")
    check.add_argument("--error", metavar="TEXT", help="a TensorFlow error to explain; - for stdin")
    for each in (info, count, check, compare, schema, report):
        each.add_argument(
            "--workers", type=_whole, default=1, metavar="N", help="processes that share a scan"
        )
    for each in (check, compare):
        _add_grading(each)
    code.add_argument(
        "--framework", default="tensorflow", help="tensorflow (default), pytorch or grain"
    )
    return parser.parse_args(argv)


def _add_opening(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("opening")
    group.add_argument("--split", metavar="NAME", help="only the files of this split")
    group.add_argument("--compression", default="auto", metavar="NAME", help="refuse any other")
    for flag, kind, form, about in (
        ("--read-as", _pair, "FEATURE=READING", "such as 'depth=float32[height, width]'"),
        ("--vocab", _vocab, "[FEATURE=]FILE", "names for a feature's ids, or a tokenizer"),
        ("--storage-option", _option, "KEY=VALUE", "for fsspec, such as anon=true"),
    ):
        group.add_argument(flag, type=kind, action="append", default=[], metavar=form, help=about)


def _add_grading(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--fail-on",
        type=_severity,
        default=Severity.ERROR,
        metavar="LEVEL",
        help="the mildest finding that exits 1: error (default), warning, note or never",
    )
    parser.add_argument(
        "--ignore",
        type=_codes,
        action="extend",
        default=[],
        metavar="CODE[,CODE]",
        help="leave out findings with these codes; may be repeated",
    )


def _severity(text: str) -> Severity | None:
    levels: dict[str, Severity | None] = {**{each: each for each in Severity}, "never": None}
    if text.lower() not in levels:
        raise ArgumentTypeError(f"{text!r} is not one of {', '.join(levels)}")
    return levels[text.lower()]


def _codes(text: str) -> list[Code]:
    names, known = text.lower().replace(",", " ").split(), [code.value for code in Code]
    for name in names:
        if name not in known:
            raise ArgumentTypeError(f"no finding has the code {name!r}.{did_you_mean(name, known)}")
    return list(map(Code, names))


def _whole(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _pair(text: str) -> tuple[str, str]:
    name, is_pair, value = text.partition("=")
    if not is_pair:
        raise ArgumentTypeError("write it as NAME=VALUE")
    return name, value


def _vocab(text: str) -> tuple[str | None, str]:
    """No name if it is for every feature of text tokens. A URL's query may hold a "=" too."""
    name, is_pair, _ = text.partition("=")
    return _pair(text) if is_pair and "://" not in name else (None, text)


def _option(text: str) -> tuple[str, object]:
    name, value = _pair(text)
    if value.lower() in ("true", "false"):
        return name, value.lower() == "true"
    try:
        return name, json.loads(value) if value.startswith("{") else value
    except ValueError:
        raise ArgumentTypeError(f"the value of {name} is not valid JSON") from None
