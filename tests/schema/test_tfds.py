"""Datasets that TFDS itself wrote decode to the values that it was given."""

import json
from pathlib import Path

import numpy as np

import tfrwidget

WRITER = Path(__file__).parents[1] / "support/tfds_writer.py"


def assert_same(found, written, name):
    if isinstance(written, list):
        assert len(found) == len(written), name
        for pair in zip(found, written, strict=True):
            assert_same(*pair, name)
    elif isinstance(written, dict):
        expected = np.array(written["values"], written["dtype"])
        np.testing.assert_array_equal(found, expected, name, strict=True)
    else:
        assert found == written, name


def assert_decodes(opened, written):
    assert len(opened) == len(written)
    for record in opened:
        for name, value in written[record.decode("id")].items():
            if value is None:
                assert name not in record.features
            else:
                assert_same(record.decode(name), value, name)
        assert record.decode("many/language").tolist() == ["en"]


def test_what_tfds_writes(run_with_peers, tmp_path):
    written = json.loads(run_with_peers(WRITER.read_text(), tmp_path))
    for layout in ("plain", "by-split", "by-index"):
        opened = tfrwidget.open(tmp_path / layout)
        assert_decodes(opened, written)
        assert {name: len(split) for name, split in opened.splits.items()} == {
            "train": 6,
            "holdout": 3,
        }
        assert [f.code for f in opened.diagnose() if f.severity != "note"] == []
        assert {c.name: c.boxes for c in opened.profile().objects.classes} == {"a": 6, "b": 3}
    assert opened.profile().features["nested/value/ragged_flat_values"].shape[0] == 2
    train = tmp_path / "by-index/1.0.0/train"
    assert_decodes(tfrwidget.open(train), written[:6])
    assert_decodes(tfrwidget.open(train / "00000"), written[:6])

    (train / "00000").write_bytes((train.parent / "holdout/00000").read_bytes())
    assert "tfds-count" in [finding.code for finding in tfrwidget.open(train).diagnose()]
