"""`Dataset.steps`: a row for each step."""

import numpy as np
import pyarrow as pa
import pytest

from tests.support.episodes import episode, rlds, sequence, tensors
from tests.support.files import example
from tfrwidget import TFRecordError

EPISODES = [episode(seed, length=3 + seed) for seed in range(4)]


@pytest.mark.parametrize(
    ("store", "name", "dtype"),
    [(rlds, "steps/action", "f4"), (sequence, "u", "f4"), (tensors, "command", "f8")],
)
def test_each_step_is_a_row(dataset, store, name, dtype):
    table = dataset(map(store, EPISODES))[1:].steps()
    assert table["episode"].to_pylist() == [0] * 4 + [1] * 5 + [2] * 6
    assert table["step"].to_pylist() == [*range(4), *range(5), *range(6)]
    actions = np.stack(table[name].to_numpy())
    assert actions.dtype == dtype
    assert np.array_equal(actions, np.concatenate([each["action"] for each in EPISODES[1:]]))


def test_pictures_stay_as_stored_and_the_episode_s_own_values_repeat(dataset):
    records = [rlds(each) | {"task": f"t{n}", "goal": [0.5, n]} for n, each in enumerate(EPISODES)]
    ds = dataset(records)
    table = ds.steps()
    assert "goal" not in table.column_names
    assert table["steps/observation/image"][4].as_py() == records[1]["steps/observation/image"][1]
    assert table["task"].to_pylist()[2:4] == ["t0", "t1"]
    assert ds.steps(features=["goal", "steps/is_last"]).to_pylist()[6] == {
        "episode": 1,
        "step": 3,
        "goal": [0.5, 1],
        "steps/is_last": 1,
    }
    assert ds.steps(features="task").num_rows == table.num_rows == 18
    assert dataset(map(sequence, EPISODES)).steps()["wrist"].type == pa.binary()


def test_shorter_absent_and_uneven_lists_keep_every_value(dataset):
    first = {"step": [7, 8, 9], "say": ["go", "on"], "seen": [[1, 2], [3], None]}
    table = dataset([example({}, first), example({}, {"step": [5], "say": []})]).steps()
    assert table.to_pydict() == {
        "episode": [0, 0, 0, 1],
        "_step": [0, 1, 2, 0],
        "say": ["go", "on", None, None],
        "seen": [[1, 2], [3], None, None],
        "step": [7, 8, 9, 5],
    }


def test_what_cannot_be_a_table_of_steps_is_refused_with_the_cause(dataset):
    with pytest.raises(TFRecordError, match="no steps"):
        dataset([{"n": 1}]).steps()
    with pytest.raises(KeyError, match="Did you mean 'steps/action'"):
        dataset(map(rlds, EPISODES)).steps(features=["steps/actoin"])
    with pytest.raises(TFRecordError, match="type differs"):
        dataset([example({}, {"a": [1, 2]}), example({}, {"a": ["x", "y"]})]).steps()
    records = list(map(rlds, EPISODES))
    records[2]["steps/action"] = [0.5] * 8
    ds = dataset(records, read_as={"steps/action": "[-1, 7]"})
    with pytest.raises(TFRecordError, match="'steps/action' of record 2"):
        ds.steps(features=["steps/action"])
