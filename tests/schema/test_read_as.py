"""A feature type keeps its role under a fitting shape, and its own text changes nothing."""

import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, picture, wav
from tfrwidget._api.dataset import analysis_of
from tfrwidget._protos.parsed import Key
from tfrwidget._protos.tensor import serialize_tensor
from tfrwidget._schema.feature_type import Evidence, Role
from tfrwidget._schema.guessing.alternatives import alternatives
from tfrwidget._schema.read_as import choice_text, parse_choice

SHARED = Path(__file__).parents[3] / "shared"


def record(seed):
    rng = np.random.default_rng(seed)
    return {
        "raw": picture(28, 28, 1, seed).tobytes(),
        "height": 28,
        "width": 28,
        "depth": 1,
        "photo": encoded(picture(28, 28, 3, seed)),
        "mask": encoded(np.eye(28, dtype=np.uint8)),
        "audio": (np.sin(np.arange(3000) / (3 + seed)) * 9000).astype("<i2").tobytes(),
        "wav": wav(seed),
        "input_ids": rng.integers(5, 9000, 16),
        "one_hot": np.eye(5, dtype="f4")[seed],
        "tensor": serialize_tensor(rng.normal(size=(6, 6))),
        "note": "words",
    }


@pytest.fixture
def schema(dataset):
    return analysis_of(dataset([record(seed) for seed in range(4)])).schema


def read_as(schema, key, text):
    return schema.chosen(key, parse_choice(text))


def assert_own_text_changes_nothing(schema, key, feature_type):
    again = read_as(schema, key, choice_text(feature_type))
    bare = [replace(each, evidence=Evidence.NONE, reason="") for each in (again, feature_type)]
    assert bare[0] == bare[1], (key, choice_text(feature_type))


@pytest.mark.parametrize(
    ("name", "text", "role"),
    [
        ("raw", "uint8[28, 28]", Role.PICTURE),
        ("raw", "[height, -1, 1]", Role.PICTURE),
        ("raw", "uint16[28, 14]", Role.PICTURE),
        ("raw", "uint8[784]", Role.NONE),
        ("raw", "uint8[-1, 2]", Role.NONE),
        ("raw", "uint8[28, 28] raw", Role.NONE),
        ("raw", "mask", Role.MASK),
        ("raw", "text", Role.NONE),
        ("photo", "[28, 28, 3]", Role.PICTURE),
        ("photo", "[-1]", Role.NONE),
        ("photo", "raw", Role.NONE),
        ("photo", "mask", Role.MASK),
        ("mask", "[28, 28]", Role.MASK),
        ("mask", "image", Role.PICTURE),
        ("audio", "int16[3000]", Role.WAVEFORM),
        ("audio", "audio(8000)", Role.WAVEFORM),
        ("audio", "int16[30, 100]", Role.NONE),
        ("wav", "[-1]", Role.WAVEFORM),
        ("input_ids", "[16]", Role.TOKENS),
        ("one_hot", "[5]", Role.ONE_HOT),
        ("tensor", "image[6, 6]", Role.PICTURE),
        ("tensor", "mask", Role.MASK),
        ("note", "bytes", Role.NONE),
    ],
)
def test_the_role_stays_where_the_shape_suits_it(schema, name, text, role):
    chosen = read_as(schema, Key(name), text)
    assert chosen.role == role
    assert_own_text_changes_nothing(schema, Key(name), chosen)


def test_a_picture_stays_one_under_the_other_shapes_that_fit(schema):
    key = Key("raw")
    texts = alternatives(schema.value(key, schema.sample.records[0]))
    assert "uint8[28, 28]" in texts
    assert {read_as(schema, key, text).role for text in texts[:3]} == {Role.PICTURE}


def test_the_text_of_a_guess_changes_nothing(schema):
    assert choice_text(schema.reading(Key("mask"))) == "mask"
    for key in schema.sample.columns:
        assert_own_text_changes_nothing(schema, key, schema.reading(key))


@pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared")
@pytest.mark.parametrize("group", ["corpus", "cases"])
def test_the_text_of_every_real_feature_changes_nothing(group):
    checked = 0
    for path in sorted(each for each in (SHARED / group).iterdir() if each.is_dir()):
        for source in (each for each in sorted(path.rglob("*")) if each.is_file()):
            with warnings.catch_warnings(action="ignore", category=tfrwidget.DataLossWarning):
                try:
                    schema = analysis_of(tfrwidget.open(source)).schema
                except tfrwidget.TFRecordError:  # A sidecar, or a case about refusing a file.
                    continue
                for key in schema.sample.columns:
                    assert_own_text_changes_nothing(schema, key, schema.reading(key))
                    checked += 1
    assert checked > 100
