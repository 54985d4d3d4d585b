"""`help()` on a public class documents every attribute, with an example."""

import inspect
import re

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, picture

NAMES = [
    *(name for name in tfrwidget.__all__ if name[0].isupper()),
    *("FeatureProfile", "Dimensions", "Unpadded", "TrueLengths", "Packing", "Coverage"),
    *("Objects", "ObjectClass"),
]


@pytest.fixture(scope="module")
def instances(tmp_path_factory):
    """One of each class that the public API hands out, by the class's name."""
    box = {"xmin": [0.1], "ymin": [0.1], "xmax": [0.5], "ymax": [0.6]}
    record = {
        "image": {"encoded": encoded(picture(20, 30)), "object": {"bbox": box}},
        "input_ids": [5, 8, 13, 0, 0, 0],
        "input_segment_ids": [1, 1, 2, 0, 0, 0],
        "state": np.ones((4, 3), np.float32),
    }
    ds = tfrwidget.write(tmp_path_factory.mktemp("help") / "a.tfrecord", [record] * 30)
    profile, report = ds.profile(), ds.diagnose()
    ids, state = profile.features["input_ids"], profile.features["state"]
    found = [ds, ds[0], profile, ids, ids.unpadded, ids.true_lengths, state.dimensions]
    found += [ids.packing]
    found += [state.coverage, profile.objects, profile.objects.classes[0], report, report[0]]
    found += [ds.compare(ds), tfrwidget.Steps([1]), view := tfrwidget.TFRView(ds)]
    yield {type(each).__name__: each for each in found}
    view.close()


def own_attributes(kind, instance):
    """Less those that it inherits from another library."""
    ours = [each for each in kind.__mro__ if each.__module__.startswith("tfrwidget")]
    names = {name for each in ours for name in vars(each)}
    if instance is not None and kind.__name__ != "TFRView":
        names |= getattr(instance, "__dict__", {}).keys()
    return sorted(name for name in names if not name.startswith("_"))


@pytest.mark.parametrize("name", NAMES)
def test_help_documents_every_attribute(instances, name):
    instance = instances.get(name)
    kind = getattr(tfrwidget, name, None) or type(instances[name])
    text = inspect.cleandoc(kind.__doc__)
    headings = re.findall(r"^(\w+(?:, \w+)*)(?: : .*)?$", text, re.MULTILINE)
    described = {*", ".join(headings).split(", "), *re.findall(r"`(\w+)`", text)}
    undocumented = [
        attribute
        for attribute in own_attributes(kind, instance)
        if attribute not in described and not has_own_docstring(kind, attribute)
    ]
    assert ">>> " in text and undocumented == []


def has_own_docstring(kind, name):
    member = inspect.getattr_static(kind, name, None)
    is_code = inspect.isroutine(member) or isinstance(member, property)
    return is_code and bool(member.__doc__) and not member.__doc__.startswith("Alias for field")
