import pytest
from playwright.sync_api import expect

from scripts.hosts import chromium
from scripts.lab import open_lab
from tests.support.files import write

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture(scope="package")
def shared_lab(browser, tmp_path_factory):
    with open_lab(browser, tmp_path_factory.mktemp("lab")) as opened:
        yield opened


@pytest.fixture
def lab(shared_lab):
    """JupyterLab, with a live kernel. A console error fails the test."""
    shared_lab.errors.clear()
    yield shared_lab
    shared_lab.page.set_viewport_size({"width": 1400, "height": 1000})
    assert shared_lab.errors == []


@pytest.fixture
def show(lab, tmp_path):
    """Write the records to a file, show it as `view` with these options, and give its locator."""
    return lambda records, options="": lab.show(write(tmp_path / "data.tfrecord", records), options)
