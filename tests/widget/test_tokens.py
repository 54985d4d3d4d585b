"""Packed rows and running text in the view, the API, static output and the command line."""

from collections import Counter

import numpy as np
import pytest

import tfrwidget
from tests.support import tokens
from tests.support.files import write
from tests.support.tokens import LENGTH, WORDS, documents
from tests.support.widget import ask, scan
from tfrwidget._base import job
from tfrwidget._cli import main
from tfrwidget._protos.parsed import Key


def words(ids):
    return " ".join(WORDS[number] for number in ids)


@pytest.fixture
def vocab(tmp_path):
    (tmp_path / "words.txt").write_text("\n".join(WORDS))
    return tmp_path / "words.txt"


@pytest.fixture
def opened(dataset, vocab):
    return lambda style: dataset([style(seed) for seed in range(12)], vocab=vocab)


def preview(ds, name, **options):
    view = tfrwidget.TFRView(ds)
    try:
        return ask(view, "card", address=[0, 0], column=f"f:{name}", options=options)["preview"]
    finally:
        view.close()


@pytest.mark.parametrize(
    ("style", "names"),
    [
        (tokens.maxtext, {"inputs", "targets"}),
        (tokens.seqio, {"inputs", "targets"}),
        (tokens.t5x, {"encoder_input_tokens", "decoder_input_tokens", "decoder_target_tokens"}),
        (tokens.hugging_face, {"input_ids", "labels"}),
        (tokens.bert, {"input_ids"}),
    ],
)
def test_a_vocabulary_alone_goes_to_the_text(opened, style, names):
    assert {name for name in style(0) if opened(style)._schema.reading(Key(name)).names} == names


@pytest.mark.parametrize(
    ("style", "name"),
    [
        (tokens.maxtext, "inputs"),
        (tokens.seqio, "inputs"),
        (tokens.t5x, "decoder_target_tokens"),
        (tokens.hugging_face, "input_ids"),
    ],
)
def test_documents_and_padding(opened, style, name):
    ds, texts = opened(style), [documents(seed) for seed in range(12)]
    assert ds[5].text(name).split("\n\n") == list(map(words, texts[5]))
    filled = sum(len(text) for row in texts for text in row)
    expected = Counter(map(len, texts)), 3, pytest.approx(1 - filled / (12 * LENGTH))
    assert ds.profile().features[name].packing == expected


def test_long_rows_are_not_taken_for_pictures(dataset):
    texts = [[np.tile(text, 60) for text in documents(seed)] for seed in range(6)]
    ds = dataset([tokens.named("inputs", tokens.packed(row, 4096)) for row in texts])
    assert {ds[0].decode(name).shape for name in ds[0].features} == {(4096,)}
    assert ds.profile().features["inputs"].packing.counts == {2: 2, 3: 2, 4: 2}


def test_sentence_pairs_are_not_packed(opened):
    assert opened(tokens.bert).profile().features["input_ids"].packing is None


def test_the_statistics_tab(opened):
    scan(view := tfrwidget.TFRView(opened(tokens.maxtext)))
    while not (reply := ask(view, "statistics", column="f:inputs"))["decoding"]["isComplete"]:
        pass
    view.close()
    first = reply["charts"][0]
    assert first["title"] == "Documents a row" and first["note"].startswith("mean 3 ")
    assert [bar["count"] for bar in first["chart"]["bars"]] == [4, 4, 4]


def test_targets_stand_under_their_inputs(opened):
    shown, texts = preview(opened(tokens.t5x), "decoder_target_tokens"), documents(0)
    *runs, padding = shown["runs"]
    for run, text in zip(runs, texts, strict=True):
        assert "".join(token["text"] for token in run["tokens"]) == words(text)
        assert [int(token["id"]) for token in run["inputs"]] == [0, *text[:-1]]
        assert [t["position"] for t in run["tokens"] if t.get("isIgnored")] == ["0", "1", "2"]
    length = sum(map(len, texts))
    assert padding == {"start": length, "padding": LENGTH - length, "filler": "<pad>"}
    assert (shown["documents"], shown["ignored"], shown["length"]) == (2, 6, length)


def test_a_masked_prompt_is_no_padding(opened):
    run = preview(opened(tokens.maxtext_with_prompts), "targets")["runs"][0]
    assert run["start"] == 0 and len(run["tokens"]) == len(documents(0)[0])
    assert [token.get("isIgnored") for token in run["tokens"][:4]] == [True, True, True, None]


def test_pages_hold_every_token_once(dataset):
    texts = [np.tile(text, 70) for text in documents(1)]
    ds = dataset([tokens.named("inputs", tokens.packed(texts, 5000))])
    pages = [preview(ds, "inputs", page=page) for page in range(preview(ds, "inputs")["pages"])]
    runs = [run for page in pages for run in page["runs"]]
    shown = [(run["number"], int(token["id"])) for run in runs[:-1] for token in run["tokens"]]
    assert shown == [(n, number) for n, text in enumerate(texts, 1) for number in text]
    assert len(pages) > 1 and runs[-1]["padding"] == 5000 - len(shown)


def test_a_column_of_ids_is_one_text(dataset):
    ds = dataset([{"ids": [2, 3, 4]}], read_as={"ids": "[3, 1]"}, vocab={"ids": WORDS})
    assert ds[0].text("ids") == "w2 w3 w4" and preview(ds, "ids", view="tokens")["axes"] == []


def test_class_names_stand_apart(dataset):
    box = {f"object/bbox/{name}": [0.1, 0.2] for name in ("xmin", "ymin", "xmax", "ymax")}
    ds = dataset([box | {"object/label": [1, 0]}], vocab={"object/label": ["a", "b"]})
    [run] = preview(ds, "object/label", view="tokens")["runs"]
    assert [(t["text"], t["mark"]) for t in run["tokens"]] == [(" b", "special"), (" a", "special")]


def test_a_filter_searches_the_text_of_each_document(opened):
    ds, (first, second, *_) = opened(tokens.maxtext), documents(7)
    assert ds.where(f'"{words(second[2:5])}" in text(inputs)').tolist() == [7]
    assert ds.where(f'contains(text(targets), "{words(first[1:4])}")').tolist() == [7]
    assert len(ds.where(f'"{words(first[:3])}" not in text(inputs)')) == 11
    across = words([*first[-2:], *second[:2]])
    assert not len(ds.where(f'"{across}" in text(inputs) or "<pad>" in text(inputs)'))


def test_code_repeats_a_filter_on_text(opened):
    pytest.importorskip("grain")
    ds, filter = opened(tokens.maxtext), f'"{words(documents(7)[0][:3])}" in text(inputs)'
    source = job.finish(ds._analysis.code("grain", filter=filter))
    exec(source, found := {})
    assert [record.raw for record in found["source"]] == [ds[7].raw]
    with pytest.raises(tfrwidget.TFRecordError, match="no file"):
        job.finish(
            tfrwidget.open(ds, vocab={"inputs": WORDS})._analysis.code("grain", filter=filter)
        )


def test_static_output_and_the_command_line(tmp_path, vocab, capsys):
    path = write(tmp_path / "rows.tfrecord", [tokens.maxtext(seed) for seed in range(4)])
    ds, start = tfrwidget.open(path, vocab=vocab), words(documents(0)[0][:4])
    assert all(start in text for text in (repr(ds[0]), ds[0]._repr_html_(), ds._repr_html_()))
    assert "</s>" not in ds[0]._repr_html_()
    assert main(["head", str(path), "--vocab", str(vocab)]) == 0
    assert f"{words(documents(0)[0])} ¶ w" in capsys.readouterr().out
