import pytest

from tfrwidget._base import phrases
from tfrwidget._base.spelling import nearest_name

KEYS = ["id", "image/width", "image/height", "image/encoded", "image/class/label", "user_age", "x"]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("di", "id"),
        ("ID", "id"),
        ("image/heigth", "image/height"),
        ("img/height", "image/height"),
        ("image_height", "image/height"),
        ("userAge", "user_age"),
        ("age", "user_age"),
        ("height", "image/height"),
        ("lable", "image/class/label"),
        ("image/label", "image/class/label"),
        ("image", "image/encoded"),
        ("image/format", None),
        ("image/depth", None),
        ("user_name", None),
        ("y", None),
        ("", None),
    ],
)
def test_the_nearest_name(typed, meant):
    assert nearest_name(typed, KEYS) == meant


def test_a_shared_prefix_is_no_likeness():
    assert phrases.did_you_mean("image/source_id", ["image/width", "image/encoded"]) == ""
    assert phrases.did_you_mean("di", ["id"]) == " Did you mean 'id'?"


def test_counts_agree_with_their_verbs():
    assert [phrases.have(1), phrases.are(2000)] == ["1 record has", "2,000 records are"]
    assert [phrases.agreeing(1, verb) for verb in ("hold", "match")] == ["holds", "matches"]


def test_lists_and_optional_clauses():
    assert phrases.some_of(list("abcde")) == "a, b, c and 2 more"
    assert phrases.amounts([90, 2, 3], "value") == "2 to 90 values"
    assert phrases.sentences("One.", phrases.when(0, "Two."), "Three.") == "One. Three."


def test_a_share_never_rounds_to_all_or_nothing():
    assert [phrases.share_text(share) for share in (0, 0.5, 1)] == ["0%", "50%", "100%"]
    for share in (0.004, 0.0002, 0.9996):
        assert 0 < float(phrases.share_text(share)[:-1]) < 100
