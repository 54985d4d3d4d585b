"""Bad episodes are found beside good ones, however they are stored."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support.episodes import episode, rlds, sequence, tensors, unshaped
from tests.support.faulty import diagnose, summary
from tests.support.files import example, write
from tfrwidget._stats import outliers


def faulty():
    episodes = [episode(seed) for seed in range(24)]
    episodes[2] = episode(2, length=3)
    episodes[5]["state"][6:] = episodes[5]["state"][6]
    episodes[7]["state"][4:20, 1] = 0.25
    episodes[9]["camera"][10:22] = episodes[9]["camera"][10]
    episodes[11]["action"][12, 2] = 0.9
    episodes[12]["action"][0, 4] = -2
    episodes[14]["is_last"][-1] = 0
    episodes[17]["is_first"][9] = 1
    episodes[20]["is_last"] = np.roll(episodes[20]["is_last"], -1)
    return episodes


FOUND = [
    ("action-spike", [11, 12]),
    ("frozen-camera", [9]),
    ("misplaced-flag", [14]),
    ("misplaced-flag", [17]),
    ("misplaced-flag", [20]),
    ("short-episode", [2]),
    ("stuck-state", [5, 7]),
]


def found(report):
    return sorted((finding.code, finding.records.tolist()) for finding in report)


@pytest.mark.parametrize("store", [rlds, sequence, tensors, unshaped])
def test_each_fault_is_found_in_its_episode_alone(dataset, store):
    ds = dataset(map(store, faulty()))
    report = [finding for finding in diagnose(ds) if finding.code != "bloat"]
    assert found(report) == FOUND
    for finding in report:
        exec(finding.snippet, names := {"ds": ds, "finding": finding})
        assert len(names["clean"]) == 24 - len(finding.records)
    clean = ds.drop(np.concatenate([finding.records for finding in report]))
    assert {finding.code for finding in clean.diagnose()} <= {"bloat"}


def test_steps_that_tfds_declares_as_a_sequence_are_judged_too(tmp_path):
    def tensor(dtype, *shape):
        return {"tensor": {"dtype": dtype, "shape": {"dimensions": shape}}}

    features = {"action": tensor("float32", 7), "is_first": tensor("bool")}
    steps = {"sequence": {"feature": {"featuresDict": {"features": features}}, "length": -1}}
    declared = {"featuresDict": {"features": {"steps": steps}}}
    (tmp_path / "features.json").write_text(json.dumps(declared))
    records = [{f"steps/{name}": arrays[name] for name in features} for arrays in faulty()]
    write(tmp_path / "robot-train.tfrecord-00000-of-00001", records)
    assert found(tfrwidget.open(tmp_path).diagnose()) == [FOUND[at] for at in (0, 3, 5)]


def test_a_finding_says_where_in_the_episode(dataset):
    faults = {finding.code: finding.fault for finding in dataset(map(rlds, faulty())).diagnose()}
    spike, frozen, stuck = (faults[c] for c in ("action-spike", "frozen-camera", "stuck-state"))
    assert (spike.dimension, spike.step, spike.value) == (2, 12, pytest.approx(0.9))
    assert (frozen.first_step, frozen.run, frozen.usual_run) == (10, 12, 1)
    assert (stuck.key.name, stuck.first_step, stuck.dimension) == (
        "steps/observation/state",
        6,
        None,
    )


def test_workers_find_the_same(tmp_path):
    records = list(map(rlds, faulty()))
    for shard in range(6):
        write(tmp_path / f"part-{shard}", records[4 * shard :][:4])
    with ThreadPoolExecutor(2) as pool:
        spread = tfrwidget.open(tmp_path).diagnose(executor=pool)
    assert found(spread) == FOUND
    assert str(spread) == str(tfrwidget.open(tmp_path).diagnose())


def resting_gripper(seed, arrays):
    arrays["state"][:, -1] = 0.5 if seed == 3 else np.cos(np.arange(len(arrays["state"])) / 5)


def gripper_opens_at_the_end(seed, arrays):
    arrays["action"][-1, -1] = 1


def slow_camera(seed, arrays):
    arrays["camera"] = arrays["camera"][np.arange(len(arrays["camera"])) // 6 * 6]


def idle_starts(seed, arrays):
    arrays["state"][: seed // 2] = arrays["state"][0]


def told_to_wait(seed, arrays):
    if seed == 3:
        arrays["action"][5:20] = 0
        for name in ("state", "camera"):
            arrays[name][5:20] = arrays[name][4]


def cut_into_chunks(seed, arrays):
    arrays["is_last"][-1] = seed % 5 == 0


def one_fast_episode(seed, arrays):
    arrays["action"][:, :-1] *= 8 if seed == 3 else 1


@pytest.mark.parametrize(
    "change",
    [
        resting_gripper,
        gripper_opens_at_the_end,
        slow_camera,
        idle_starts,
        told_to_wait,
        cut_into_chunks,
        one_fast_episode,
    ],
)
def test_ordinary_episodes_raise_no_alarm(dataset, change):
    episodes = [episode(seed) for seed in range(20)]
    for seed, arrays in enumerate(episodes):
        change(seed, arrays)
    assert summary(dataset(map(rlds, episodes))) == []


def test_the_tail_of_a_distribution_is_no_fault(dataset):
    rng = np.random.default_rng(0)
    lengths = rng.lognormal(3, 0.6, 600).astype(int) + 2
    lists = (
        {
            "action": rng.standard_t(5, (n, 3)) * rng.lognormal(0, 0.4),
            "obs": rng.normal(size=(n, 2)),
        }
        for n in lengths
    )
    assert summary(dataset(example({}, each) for each in lists)) == []


def test_sequences_that_are_no_episodes_are_not_judged_as_such(dataset):
    rng = np.random.default_rng(0)
    clips = [{"mfcc": rng.normal(size=(2 if n == 4 else 40 + n, 13))} for n in range(20)]
    assert summary(dataset(example({}, clip) for clip in clips)) == []


def test_a_short_episode_among_equal_ones_is_one_finding(dataset):
    records = [rlds(episode(seed, 2 if seed == 11 else 30, width=14)) for seed in range(12)]
    ds = dataset(records)
    assert summary(ds) == [("short-episode", "warning", [11])]
    assert ds.profile().features["steps/action"].shape == (None, 14)


def test_odd_values_in_an_episode_hide_nothing_else(dataset):
    episodes = [episode(seed) for seed in range(12)]
    episodes[1]["action"][3] = np.nan
    episodes[2]["action"][5, 0] = np.inf
    episodes[8]["action"][5, 0] = 3
    episodes[6]["action"] = [*episodes[6]["action"][:-1], [0.5]]
    assert ("action-spike", [8]) in found(diagnose(dataset(map(sequence, episodes))))


def test_scores_take_bounded_memory_in_any_order(monkeypatch):
    monkeypatch.setattr(outliers, "KEPT", 50)
    score = np.random.default_rng(0).uniform(1, 2, 10_000)
    score[[17, 9000]] = 40
    parts, results = np.split(np.arange(10_000), 100), []
    for order in (parts, parts[::-1]):
        scores = outliers.Scores()
        for part in order:
            (twin := outliers.Scores()).add(part, score[part], score[part], 0, part)
            scores.merge(twin)
        assert len(pickle.dumps(scores)) < 8000
        results.append(scores.outliers(4))
    assert results[0].rows["address"].tolist() == [17, 9000] and not results[0].is_cut
    assert np.array_equal(results[0].others, results[1].others)
    scores.add(np.arange(10_000, 10_060), np.full(60, 99), np.full(60, 99), 0, np.zeros(60))
    assert scores.outliers(4).is_cut
