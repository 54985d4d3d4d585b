"""The faulty pipelines beside the project, against their known answers."""

import json

import pytest

from tests.conftest import ROOT

SHARED = ROOT.parent / "shared"


@pytest.mark.skipif(not SHARED.exists(), reason="the folder of real files is not here")
@pytest.mark.parametrize("framework", ["tensorflow", "torch"])
def test_pipelines_give_their_known_answers(run_with_peers, tmp_path, framework):
    """Apart, since the `tfrecord` package cannot be imported beside TensorFlow."""
    every = json.loads((SHARED / "pipelines/expected.json").read_text())
    entries = [each for each in every if each.get("needs", "tensorflow") == framework]
    for entry in entries:
        entry["name"] = str(SHARED / "pipelines" / entry["name"])
    (tmp_path / "expected.json").write_text(json.dumps(entries))
    tool = str(SHARED / "tools/accept_pipelines.py")
    source = f"import runpy, sys; runpy.run_path({tool!r})['main']()"
    printed = run_with_peers(source, tmp_path, "trace", "no-alarm", "explain")
    held, of = (int(word) for word in printed.splitlines()[-1].split()[1:4:2])
    assert held == of >= len(entries) and printed.endswith(" 0 skipped\n"), printed
