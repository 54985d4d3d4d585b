"""A pipeline with its known fault, and the check of a trace against it."""

import json
import textwrap
from dataclasses import dataclass

from tests.conftest import ROOT
from tests.support.pipeline_data import write_pipeline_data

MARK = "# here"
"""Stands on the line that the finding must give."""


@dataclass
class Case:
    """With no `code`, a sound pipeline."""

    name: str
    source: str
    code: str | None = None
    feature: str | None = None
    records: list[int] | None = None
    severity: str = "error"
    is_corrected: bool = True
    """Whether the finding must have a fix that makes the pipeline sound."""
    mend: tuple[str, str] | None = None
    """Text to replace, where the fix is no line of its own. It may hold {snippet}."""
    through: int | None = None
    """The records that come out of the last stage."""


def indented(body):
    return textwrap.indent(textwrap.dedent(body).strip("\n"), "    ")


def run_cases(run_with_peers, folder, cases):
    write_pipeline_data(folder)
    (listed := folder / "cases.json").write_text(
        json.dumps([[case.name, case.source, case.mend] for case in cases])
    )
    runner = (ROOT / "tests/support/pipeline_runner.py").resolve()
    source = f"import runpy; runpy.run_path({str(runner)!r})['main']()"
    return json.loads(run_with_peers(source, folder, listed).splitlines()[-1])


def alarms(found):
    return [each for each in found["findings"] if each["severity"] != "note"]


def check_case(case, found):
    assert "crash" not in found, found.get("crash")
    text = found["text"]
    if case.through is not None:
        assert found["stages"][-1][1] == case.through, text
    if not case.code:
        assert (found["raised"], alarms(found), found["unchecked"]) == (None, [], []), text
        return
    assert found["findings"], text
    first = found["findings"][0]
    assert (first["code"], first["severity"]) == (case.code, case.severity), text
    assert first["feature"] == case.feature, text
    assert case.records is None or first["records"] == case.records, text
    marked = [at for at, line in enumerate(case.source.split("\n"), 1) if MARK in line]
    assert not marked or [first["line"]] == marked, text
    assert ("mended" in found) == case.is_corrected, text
    if mended := found.get("mended"):
        assert (mended["raised"], alarms(mended)) == (None, []), text + mended["text"]
