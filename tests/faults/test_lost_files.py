"""A shard that is lost is an error, whose fix is to fetch it."""

import warnings

import pytest

import tfrwidget
from tests.support.faulty import diagnose
from tests.support.files import write

POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
LOSSES = {
    "zeros": (lambda path: path.write_bytes(bytes(900)), "", "unfetched-file"),
    "pointer": (lambda path: path.write_bytes(POINTER), "", "unfetched-file"),
    "page": (lambda path: path.write_text("<!DOCTYPE html><p>Log in</p>"), "", "unfetched-file"),
    "link": (lambda path: path.symlink_to(path.with_name("gone")), "", "dangling-link"),
    "absent": (lambda path: None, "d@3", "missing-shards"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_lost_shard_is_one_error(tmp_path, loss):
    lose, source, code = LOSSES[loss]
    for part in (0, 2):
        write(tmp_path / f"d-0000{part}-of-00003", [{"id": 9 * part + n} for n in range(3)])
    lose(tmp_path / "d-00001-of-00003")
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        (finding,) = diagnose(tfrwidget.open(tmp_path / source))
    assert (finding.code, finding.severity) == (code, "error") and finding.fix.startswith("Fetch")
    assert all(warning.category is tfrwidget.DataLossWarning for warning in given)
