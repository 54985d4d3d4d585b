"""The `tfrwidget` command."""

import io
import json
import os
import sys
import warnings
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from typing import TextIO

from .._base.errors import DataLossWarning
from .._base.job import SHOWS_PROGRESS
from .._base.phrases import printable
from .._query.expression import FilterError
from .._storage.urls import without_secrets
from .arguments import UsageError, parse
from .commands import Outcome

_BAD_INPUT = 2
_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    progress = SHOWS_PROGRESS.set(sys.stderr.isatty())
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", DataLossWarning)
            warnings.showwarning = lambda message, *_: _tell("warning", str(message))
            arguments = parse(argv)
            outcome: Outcome = arguments.command(arguments)
            _show(outcome, sys.stdout, as_json=arguments.json)
        return outcome.status
    except UsageError as error:
        _tell("error", without_secrets(str(error)))
    except (OSError, ValueError, ImportError, BrokenExecutor) as error:
        _tell("error", _reason(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        SHOWS_PROGRESS.reset(progress)
    return _BAD_INPUT


def _show(outcome: Outcome, out: TextIO, *, as_json: bool) -> None:
    try:
        if as_json:
            print(json.dumps(outcome.data(), allow_nan=False), file=out)
        else:
            for text in outcome.lines():
                print(*map(printable, text.split("\n")), sep="\n", file=out)
        out.flush()
    except BrokenPipeError:
        # Python flushes once more as it exits, which would fail aloud.
        os.dup2(os.open(os.devnull, os.O_WRONLY), out.fileno())


def _reason(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{str(error.strerror).replace('overwrite=True', '--overwrite')}: {error.filename}"
    if isinstance(error, FilterError):
        return f"{error.reason} (at character {error.start + 1} of the filter)"
    return str(error)


def _tell(level: str, message: str) -> None:
    line = " ".join(part.strip() for part in message.split("\n"))
    print(f"tfrwidget: {level}: {printable(line)}", file=sys.stderr)
