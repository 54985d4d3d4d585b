"""`in`, `contains` and `len`, whose meaning depends on what the feature is."""

import numpy as np
import pytest

import tfrwidget
from tests.support.files import example

NAMES = [["car", "bus"], ["carrot", "dog"], ["carrot"], ["car"]]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ('"car" in names', [0, 3]),
        ('"car" not in names', [1, 2]),
        ('"car" in steps', [0, 3]),
        ('"car" in image/object/class/text', [0, 3]),
        ('"car" in caption', [0, 1, 2, 3]),
        ('"rot" in names[0]', [1, 2]),
        ("caption in names", [2, 3]),
        ("all(names in wanted)", [0, 3]),
        ("ids in others", [0, 1]),
        ('contains(names, "rot")', [1, 2]),
        ('not contains(steps, "o")', [0, 3]),
        (r'"\d" in caption or 1in ids', [0]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_in_tests_the_values_of_a_list_and_the_substrings_of_one_text(dataset, text, wanted):
    def record(number, names):
        features = {"names": names, "caption": " ".join(names), "wanted": ["x", "bus", "car"]}
        features |= {"image/object/class/text": names[:1], "ids": [number + 1, 9]}
        return example(features | {"others": [0, 2, 1]}, {"steps": [[name] for name in names]})

    assert dataset([record(*pair) for pair in enumerate(NAMES)]).where(text).tolist() == wanted


def test_a_list_that_comes_late_is_tested_by_its_values(dataset):
    opened = dataset([{"s": "dog"}] * 5000 + [{"s": ["carrot", "x"]}, {"s": ["x", "car"]}])
    with pytest.warns(UserWarning, match="a list of text"):
        assert opened.where('"car" in s').tolist() == [5001]


@pytest.mark.parametrize("part", [slice(None), slice(12_000, None)])
def test_one_list_outside_the_sample_makes_a_list_of_every_record(dataset, part):
    names = {12_345: ["carrot", "bus"], 19_999: ["car"]}
    opened = dataset([{"s": names.get(n, ["carrot"]), "n": n} for n in range(20_000)])[part]
    with pytest.warns(UserWarning, match="a list of text"):
        assert opened.where('"car" in s').tolist() == [len(opened) - 1]


@pytest.mark.parametrize("text", ['contains(n, "a")', "contains(s, 1)", "contains(s)"])
def test_contains_takes_two_texts(dataset, text):
    with pytest.raises(tfrwidget.TFRecordError, match="text"):
        dataset([{"n": 1, "s": "a"}]).where(text)


@pytest.mark.parametrize("read_as", [{}, {"steps/action": "[-1, width]"}])
def test_len_counts_the_steps_of_an_episode(dataset, read_as):
    def episode(steps):
        first = [1] + [0] * (steps - 1)
        return {"steps/is_first": first, "steps/action": np.ones(7 * steps), "width": 7}

    opened = dataset(list(map(episode, (3, 10, 4, 10))), read_as=read_as)
    assert opened.where("len(steps/action) == 10").tolist() == [1, 3]
    assert opened.where("len(steps/action) == len(steps/is_first)").tolist() == [0, 1, 2, 3]
