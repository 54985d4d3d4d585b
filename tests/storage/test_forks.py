"""A forked worker, such as a DataLoader's, has none of its parent's threads."""

import multiprocessing

import pytest

from tests.support.files import frames
from tests.support.numbered import numbered, numbers
from tests.support.storage import Storage


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("kind", ["http", "gcs"])
def test_a_forked_worker_reads_a_url_after_its_parent_did(request, kind):
    storage = Storage(kind, request)
    storage.put("a", frames(numbered(0, 5)))
    dataset = storage.open("a")
    assert numbers(dataset) == [0, 1, 2, 3, 4]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(numbers, [dataset]).get(timeout=15) == [0, 1, 2, 3, 4]
