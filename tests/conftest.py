import itertools
import os
import signal
import subprocess
from pathlib import Path

import pytest

import tfrwidget
from tests.support.files import write
from tests.support.servers import NO_PROBES

ROOT = Path(__file__).parent.parent
PEERS = os.environ.get("TFRWIDGET_PEERS", ".venv-peers")
"""The environment whose TensorFlow the tests run."""
os.environ.update(NO_PROBES)  # Before any client is imported, and for every subprocess.


def pytest_configure(config):
    config.addinivalue_line("markers", "peers: runs TensorFlow or PyTorch in a subprocess")
    # A shell's background jobs ignore Ctrl-C, and some tests send it.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_make_parametrize_id(val, argname):
    """Workers must agree on ids, and bytes may hold the time, as a gzip header does."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "run_with_peers" in item.fixturenames:
            item.add_marker("peers")


@pytest.fixture
def dataset(tmp_path):
    """Write records to a new file, and open it with these options."""
    names = (tmp_path / f"data-{number}.tfrecord" for number in itertools.count())
    return lambda records, **options: tfrwidget.open(write(next(names), records), **options)


@pytest.fixture(scope="session")
def run_with_peers():
    """Run Python source where TensorFlow and PyTorch are installed, and return what it prints."""

    def run(source, *arguments, timeout=900, environment=PEERS):
        python = ROOT / environment / "bin/python"
        assert python.exists(), f"Run `make test`, which makes {environment}."
        done = subprocess.run(
            [python, "-c", source, *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=timeout,
            env=os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3", "NO_GCE_CHECK": "true"},
        )
        assert done.returncode == 0, done.stderr[-4000:]
        return done.stdout

    return run
