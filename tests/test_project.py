"""The rules that hold the project together."""

import subprocess
import sys

import pytest

import tfrwidget
from tests.conftest import ROOT

PACKAGE = ROOT / "tfrwidget"
SHARED = ROOT.parent / "shared"


def test_only_the_public_names_are_public():
    assert {name for name in dir(tfrwidget) if name[0] != "_"} == set(tfrwidget.__all__)
    assert [path.name for path in PACKAGE.iterdir() if path.name[0] != "_"] == ["py.typed"]
    assert all(getattr(tfrwidget, name).__doc__ for name in tfrwidget.__all__)


def test_heavy_libraries_wait_until_they_are_used():
    source = "import sys, tfrwidget; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True).stdout
    heavy = {"tensorflow", "pyarrow", "matplotlib", "PIL", "anywidget", "pandas", "soundfile"}
    assert "tfrwidget" in loaded and not heavy & set(loaded.split())


@pytest.mark.skipif(not SHARED.exists(), reason="the folder of real files is not here")
@pytest.mark.parametrize("folder", ["corpus", "cases"])
def test_real_files_give_their_known_answers(folder):
    levels = ["read", "decode", "healthy", "findings"]
    command = [sys.executable, SHARED / "tools/accept.py", SHARED / folder, *levels]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
