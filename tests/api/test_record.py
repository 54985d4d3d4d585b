"""A Record cannot be changed, and `replace` gives a new one."""

import copy
import pickle

import numpy as np
import pytest

import tfrwidget
from tests.support.files import encoded, example, frames, picture
from tfrwidget import Steps, TFRecordError

EDITS = {
    "value": lambda r: r.features["ids"].__setitem__(0, 9),
    "bytes": lambda r: r.features["name"].__setitem__(0, b"x"),
    "entry": lambda r: r.features.__setitem__("ids", np.array([9])),
    "removal": lambda r: r.features.pop("ids"),
    "update": lambda r: r.features.update(new=None),
    "step value": lambda r: r.feature_lists["walk"][0].fill(0),
    "step": lambda r: r.feature_lists["walk"].append(None),
    "list": lambda r: r.feature_lists.clear(),
    "features": lambda r: setattr(r, "features", {}),
    "raw": lambda r: setattr(r, "raw", b""),
    "intact": lambda r: setattr(r, "intact", False),
}


@pytest.fixture
def record(dataset):
    features = {"ids": [1, 2, 3], "name": "rex", "box/x": [0.5], "box/y": [0.25], "one": 4}
    return dataset([example(features, {"walk": [[1.0], [2.0, 3.0]]})])[0]


def stored(record):
    lists = {
        name: [step.tolist() for step in steps] for name, steps in record.feature_lists.items()
    }
    return {name: values.tolist() for name, values in record.features.items()} | lists


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("is_pickled", [False, True])
def test_every_edit_is_refused(record, edit, is_pickled):
    before = stored(record)
    record = pickle.loads(pickle.dumps(record)) if is_pickled else record
    with pytest.raises((TypeError, ValueError, AttributeError)):
        EDITS[edit](record)
    assert stored(record) == before


def test_decoded_values_and_copies_are_the_callers(record):
    before = stored(record)
    record.decode("ids")[0] = 9
    record.decode("one")[...] = 9
    record.decode("walk")[1][0] = 9
    for mine in (copy.deepcopy(record.features), pickle.loads(pickle.dumps(record.features))):
        mine["new"] = None
    assert stored(record) == before and record.decode("ids").tolist() == [1, 2, 3]


def test_replace_sets_adds_and_removes(record, tmp_path):
    before = stored(record)
    new = record.replace({"ids": [7], "name": None, "absent": None, "box": {"z": 2.0, "x": None}})
    expected = {"ids": [7], "box/y": [0.25], "box/z": [2.0], "one": [4], "walk": before["walk"]}
    assert stored(new) == stored(tfrwidget.write(tmp_path / "new.tfrecord", [new])[0]) == expected
    assert stored(record) == before
    assert (new.index, new.file, new.offset) == (record.index, record.file, record.offset)


def test_replace_treats_a_group_of_keys_as_write_does(record):
    assert not {"box/x", "box/y"} & record.replace({"box": None}).features.keys()
    boxes = record.replace({"box": [{"x": 1.0, "y": 2.0}, {"x": 3.0, "y": 4.0}]})
    assert stored(boxes)["box/y"] == [2.0, 4.0]
    emptied = record.replace({"box": [], "ids": []}).features
    assert "box" not in emptied
    assert [(len(emptied[n]), emptied[n].dtype) for n in ("box/x", "ids")] == [(0, "f4"), (0, "i8")]


def test_a_feature_list_is_replaced_by_steps(record):
    assert stored(record.replace({"walk": Steps([[5.0]])}))["walk"] == [[5.0]]
    assert record.replace({"walk": None}).feature_lists == {}
    with pytest.raises(TFRecordError, match="Steps"):
        record.replace({"walk": [[5.0]]})


def test_a_new_value_decodes_as_what_it_is(dataset):
    pixels = picture(8, 6)
    records = [{"raw": pixels.tobytes(), "photo": encoded(pixels)}] * 3
    ds = dataset(records, read_as={"raw": "uint8[8, 6, 3]"})
    new = ds[0].replace({"raw": pixels[:2].astype("f8"), "photo": "gone"})
    assert new.decode("raw").shape == (2, 6, 3) and new.decode("photo") == "gone"
    flipped = new.replace({"raw": pixels[::-1].tobytes()})
    assert np.array_equal(flipped.decode("raw"), pixels[::-1])
    assert flipped.decode("photo") == "gone" and ds[0].decode("photo").shape == (8, 6, 3)


def test_replace_refuses_what_write_refuses(dataset):
    with pytest.raises(TFRecordError, match="record 1, 'a'"):
        dataset([{"a": 1}] * 2)[1].replace({"a": object()})
    with pytest.raises(TFRecordError, match="no Example"):
        dataset([b"plain text"])[0].replace({"a": 1})


@pytest.mark.filterwarnings("ignore::tfrwidget.DataLossWarning")
def test_replace_does_not_launder_a_damaged_record(tmp_path):
    (tmp_path / "a.tfrecord").write_bytes(frames([{"a": "xx"}]).replace(b"xx", b"yy"))
    new = tfrwidget.open(tmp_path / "a.tfrecord")[0].replace({"b": 1})
    with pytest.raises(TFRecordError, match="checksum"):
        tfrwidget.write(tmp_path / "b.tfrecord", [new])
