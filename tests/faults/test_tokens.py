"""Faults in rows of tokens, in each library's style."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support import tokens
from tests.support.faulty import diagnose, summary
from tests.support.files import write
from tests.support.tokens import LENGTH, WORDS, left, real_tokenizer

PACKED = [
    # The style, and the names of its positions, inputs and targets.
    (tokens.maxtext, "inputs_position", "inputs", "targets"),
    (tokens.maxtext, "targets_position", "inputs", "targets"),
    (tokens.maxtext_with_prompts, "inputs_position", "inputs", "targets"),
    (tokens.t5x_decoder, "decoder_positions", "decoder_input_tokens", "decoder_target_tokens"),
    (tokens.t5x, "encoder_positions", "decoder_input_tokens", "decoder_target_tokens"),
    (tokens.seqio, "targets_positions", None, None),
    (tokens.maxtext_unshifted, "inputs_position", None, None),
    (tokens.hugging_face, "position_ids", None, None),
]
STYLES = [*dict.fromkeys(case[0] for case in PACKED), tokens.unpacked, tokens.bert]


def rows(style, count=30):
    return [style(seed) for seed in range(count)]


def found(ds):
    return [
        (f.code, f.severity, f.feature, f.records.tolist())
        for f in diagnose(ds)
        if f.severity != "note"
    ]


@pytest.mark.parametrize("style", STYLES)
def test_sound_rows_raise_no_alarm(dataset, style, tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(WORDS))
    assert found(dataset(rows(style), vocab=tmp_path / "words.txt")) == []


@pytest.mark.parametrize(("style", "positions"), [case[:2] for case in PACKED])
def test_positions_that_run_on(dataset, style, positions):
    records = rows(style)
    records[4][positions] = records[17][positions] = np.arange(LENGTH)
    assert found(dataset(records)) == [("positions-run-on", "error", positions, [4, 17])]


def test_one_border_without_a_restart_is_found_and_placed(dataset):
    records = rows(tokens.maxtext)
    first, second, *_ = map(len, tokens.documents(5))
    records[5]["inputs_position"][first : first + second] += first
    [finding] = diagnose(dataset(records))
    assert (finding.fault.place, finding.fault.position) == (first, first)


def test_a_document_may_continue_from_the_row_before(dataset):
    records = rows(tokens.t5x_decoder)
    for row in records[::2]:
        row["decoder_positions"][row["decoder_segment_ids"] == 1] += 100
    assert found(dataset(records)) == []


def test_positions_that_never_restart_may_be_meant(dataset):
    records = [row | {"inputs_position": np.arange(LENGTH)} for row in rows(tokens.maxtext)]
    assert [each[:2] for each in found(dataset(records))] == [("positions-run-on", "warning")]


@pytest.mark.parametrize(("style", "inputs", "targets"), [(c[0], *c[2:]) for c in PACKED[1:5]])
def test_targets_that_are_not_shifted(dataset, style, inputs, targets):
    records = rows(style)
    records[7][targets] = records[7][inputs]
    assert found(dataset(records)) == [("target-shift", "error", targets, [7])]


def test_one_unshifted_document_and_a_shift_the_wrong_way(dataset):
    records = rows(tokens.maxtext)
    is_second = records[3]["inputs_segmentation"] == 2
    records[3]["targets"][is_second] = records[3]["inputs"][is_second]
    records[9]["targets"] = np.roll(records[9]["inputs"], 1)
    assert found(dataset(records)) == [
        ("target-shift", "error", "targets", [3]),
        ("target-shift", "warning", "targets", [9]),
    ]


def test_labels_that_would_be_shifted_twice(dataset):
    records = rows(tokens.unpacked)
    records[2]["labels"] = np.roll(records[2]["labels"], -1)
    assert found(dataset(records)) == [("target-shift", "error", "labels", [2])]


def test_a_corrected_sentence_is_no_shifted_one(dataset):
    records = [
        {"inputs": (text := tokens.padded(tokens.documents(n))), "targets": text.copy()}
        for n in range(30)
    ]
    for row in records:
        row["targets"][6] = 499
    records[3]["targets"] = left(records[3]["inputs"])
    assert found(dataset(records)) == []


@pytest.mark.parametrize(
    ("style", "changed", "value", "feature"),
    [
        (tokens.unpacked, "labels", -100, "labels"),
        (tokens.hugging_face, "labels", -100, "labels"),
        (tokens.maxtext, "targets", -100, "targets"),
        (tokens.maxtext, "targets_segmentation", 0, "targets"),
        (tokens.t5x, "decoder_loss_weights", 0, "decoder_target_tokens"),
    ],
)
def test_a_row_with_every_label_ignored(dataset, style, changed, value, feature):
    records = rows(style)
    records[11][changed] = np.full(LENGTH, value)
    assert found(dataset(records)) == [("all-ignored", "warning", feature, [11])]


def test_float_weights_on_tokens_that_are_their_own_targets(dataset):
    records = [
        {"tokens": row["input_ids"], "loss_mask": (row["labels"] > 0) * 0.5 * (n != 8)}
        for n, row in enumerate(rows(tokens.unpacked))
    ]
    assert found(dataset(records)) == [("all-ignored", "warning", "tokens", [8])]


@pytest.mark.parametrize("number", [len(WORDS), 70_000, -100])
def test_ids_beyond_the_vocabulary(dataset, number):
    records = rows(tokens.unpacked)
    records[6]["input_ids"][2] = number
    records[7]["input_ids"][2] = len(WORDS) - 1
    ds = dataset(records, vocab={"input_ids": WORDS, "labels": WORDS})
    assert found(ds) == [("beyond-vocabulary", "error", "input_ids", [6])]


def test_a_vocabulary_that_is_too_small_for_most_records(dataset):
    ds = dataset(rows(tokens.unpacked), vocab={"input_ids": WORDS[:100]})
    assert found(ds) == [("beyond-vocabulary", "warning", "input_ids", list(range(30)))]


def test_sentinels_of_t5_are_only_noted(dataset):
    records = [
        {"inputs": [37 + n, 1712, 32099 if n < 3 else 30, 32098 if n < 3 else 8, 1]}
        for n in range(12)
    ]
    ds = dataset(records, vocab=real_tokenizer("t5-small/spiece.model"))
    assert summary(ds) == [("beyond-vocabulary", "note", [0, 1, 2])]
    assert summary(tfrwidget.open(ds, vocab=real_tokenizer("t5-small/tokenizer.json"))) == []


def test_rows_with_a_feature_missing_or_cut_are_left_to_other_checks(dataset):
    records = rows(tokens.maxtext)
    del records[1]["inputs_segmentation"]
    records[2]["targets"] = records[2]["targets"][:20]
    records[3]["inputs"] = records[3]["inputs"].astype(np.float32)
    records[20]["inputs_position"] = np.arange(LENGTH)
    codes = {code: numbers for code, _, _, numbers in found(dataset(records))}
    assert codes["positions-run-on"] == [20] and not codes.keys() & {"target-shift", "all-ignored"}


def test_workers_find_the_same(tmp_path):
    records = rows(tokens.maxtext, 40)
    records[4]["inputs_position"] = np.arange(LENGTH)
    records[25]["targets"] = records[25]["inputs"].copy()
    records[2]["inputs"][0], records[39]["inputs"][0] = 900, 800
    for shard in range(4):
        write(tmp_path / f"part-{shard}.tfrecord", records[10 * shard :][:10])
    alone, spread = (tfrwidget.open(tmp_path, vocab={"inputs": WORDS}) for _ in range(2))
    with ThreadPoolExecutor(2) as executor:
        assert list(map(str, spread.diagnose(executor=executor))) == list(
            map(str, alone.diagnose())
        )
    assert [each[3] for each in found(alone)] == [[4], [25], [2, 39]]
