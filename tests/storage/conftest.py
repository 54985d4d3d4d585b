import os
from unittest import mock

import pytest

from tests.support import emulators
from tests.support.servers import NO_CLOUD, Bucket, Web, serving
from tfrwidget._storage import web as web_module


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setattr(web_module, "_PAUSES", (0, 0))
    with serving(Web()) as server:
        yield server


@pytest.fixture(scope="package")
def s3():
    with mock.patch.dict(os.environ, NO_CLOUD):
        bucket = Bucket()
        os.environ["AWS_ENDPOINT_URL"] = bucket.endpoint
        with serving(bucket.server):
            yield bucket


@pytest.fixture(scope="package")
def gcs():
    with emulators.gcs() as front:
        yield front


@pytest.fixture(scope="package")
def azure(tmp_path_factory):
    with emulators.azure(tmp_path_factory.mktemp("azurite")) as front:
        yield front


@pytest.fixture(scope="package")
def hub():
    with emulators.hub() as front:
        yield front
