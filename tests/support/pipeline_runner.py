"""Runs pipelines where their framework is installed, traces them, and prints what was found.

Where the first finding corrects some lines, the corrected script is run and traced too.
"""

import json
import os
import sys
import traceback
import warnings
from pathlib import Path

import tfrwidget


def traced(path, source):
    path.write_text(source)
    names, error = {"__name__": "__main__"}, None
    try:
        exec(compile(source, path, "exec"), names)
    except Exception as raised:
        error = raised
    if "trace" in names:
        return names["trace"], error
    if error:
        return tfrwidget.trace(error), error
    return tfrwidget.trace(names["dataset"], model=names.get("model")), None


def described(trace, error):
    return {
        "raised": error and repr(error)[:300],
        "findings": [each.to_dict() | {"line": each.line} for each in trace.report],
        "stages": [[stage.name, stage.records] for stage in trace.stages],
        "records": trace.records,
        "unchecked": list(trace.report.unchecked),
        "text": repr(trace),
    }


def corrected(source, corrections):
    lines = source.split("\n")
    for each in sorted(corrections, reverse=True):
        lines[each.line - 1 : each.end_line] = [each.text]
    return "\n".join(lines)


def outcome(name, source, mend):
    trace, error = traced(Path(f"{name}.py").resolve(), source)
    found = described(trace, error)
    if len(trace.report):
        first = trace.report[0]
        if mend:
            source = source.replace(mend[0], mend[1].format(snippet=first.snippet))
        if mend or first.fault.corrections:
            source = source if mend else corrected(source, first.fault.corrections)
            found["mended"] = described(*traced(Path(f"{name}-mended.py").resolve(), source))
    return found


def main():
    os.chdir(sys.argv[1])
    warnings.simplefilter("ignore")
    results = {}
    for name, source, mend in json.loads(Path(sys.argv[2]).read_text()):
        try:
            results[name] = outcome(name, source, mend)
        except Exception:
            results[name] = {"crash": traceback.format_exc()}
    print(json.dumps(results))
