"""Token ids as running text, through tokenizers of every kind."""

import base64
import json
import pickle
import sys

import numpy as np
import pytest
import sentencepiece
import tiktoken
import tokenizers

import tfrwidget
from tests.support.files import frames
from tests.support.servers import Web, serving
from tests.support.tokens import real_tokenizer
from tfrwidget._schema.tokens.text import text_pieces
from tfrwidget._schema.vocabulary import make_vocabulary

TEXTS = [
    "Café naïve 🙂, isn't it?\n\n  日本語のテキスト \ufffd ok",
    "Unbelievably, 3.14 tokenizers.",
]
GPT2, BERT, T5 = (f"{name}/tokenizer.json" for name in ("gpt2", "bert-base-uncased", "t5-small"))
CAFE = [34, 1878, 2634, 41492]
RANKS = {bytes([(33 + rank) % 256]): rank for rank in range(256)} | {b"af": 256}


def loaded(name):
    """The object as the library gives it, and the form of it that can encode."""
    tokenizer = tokenizers.Tokenizer.from_file(str(real_tokenizer(name)))
    return tokenizer, tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer


def text_of(dataset, ids, vocab):
    return dataset([{"ids": ids}], vocab={"ids": vocab})[0].text("ids")


@pytest.mark.parametrize("name", [GPT2, BERT, T5])
def test_a_file_and_an_object_read_as_the_library_does(dataset, name):
    tokenizer, encoder = loaded(name)
    rows = [encoder.encode(text).ids for text in TEXTS]
    expected = [encoder.decode(ids, skip_special_tokens=False) for ids in rows]
    for vocab in (real_tokenizer(name), tokenizer):
        ds = dataset([{"input_ids": ids} for ids in rows], vocab=vocab)
        assert [record.text("input_ids") for record in ds] == expected
    assert pickle.loads(pickle.dumps(ds[0])).text("input_ids") == expected[0]


@pytest.mark.parametrize(
    ("name", "text", "pieces"),
    [
        (GPT2, "Café naïve 語!", ["C", "af", "é", " naïve", "", "", " 語", "!"]),
        (BERT, "Tokenizers, yes", ["[CLS]", " token", "izer", "s", ",", " yes", " [SEP]"]),
        (T5, "The tokenizer", ["The", " token", "izer", "</s>"]),
    ],
)
def test_text_is_cut_at_the_borders_of_tokens(name, text, pieces):
    encoder = loaded(name)[1]
    assert text_pieces(make_vocabulary(encoder), encoder.encode(text).ids) == pieces


@pytest.mark.parametrize(
    ("name", "bare"),
    [
        (GPT2, "gpt2/vocab.json"),
        (BERT, "bert-base-uncased/vocab.txt"),
        (T5, "t5-small/spiece.model"),
    ],
)
def test_a_bare_vocabulary_reads_like_its_tokenizer(name, bare):
    encoder, vocabulary = loaded(name)[1], make_vocabulary(real_tokenizer(bare))
    for ids in (encoder.encode(text).ids for text in TEXTS):
        assert vocabulary.decode(ids) == encoder.decode(ids, skip_special_tokens=False)


def test_sentencepiece_by_object_and_under_any_name(dataset, tmp_path):
    model = real_tokenizer("t5-small/spiece.model")
    processor = sentencepiece.SentencePieceProcessor(str(model))
    (renamed := tmp_path / "tokenizer.gemma").write_bytes(model.read_bytes())
    for vocab in (processor, renamed):
        assert text_of(dataset, [*processor.encode(TEXTS[1]), 1], vocab) == TEXTS[1] + "</s>"


def test_sentencepiece_falls_back_to_bytes(dataset, tmp_path):
    with open(path := tmp_path / "own.model", "wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(["the cat sat on the mat"] * 20),
            model_writer=file,
            model_type="bpe",
            vocab_size=280,
            byte_fallback=True,
            minloglevel=2,
        )
    ids = sentencepiece.SentencePieceProcessor(str(path)).encode("the café 🙂")
    assert text_of(dataset, ids, path) == "the café 🙂"


@pytest.mark.parametrize("kind", ["fast", "python"])
def test_transformers(dataset, kind):
    transformers = pytest.importorskip("transformers")
    if kind == "fast":
        tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=str(real_tokenizer(GPT2)))
    else:
        tokenizer = transformers.ByT5Tokenizer()
    ids = tokenizer.encode("Café naïve", add_special_tokens=False)
    assert text_of(dataset, ids, tokenizer) == "Café naïve"


def test_tiktoken_by_object_and_by_file(dataset, tmp_path):
    encoding = tiktoken.Encoding("own", pat_str=r"\S+|\s", mergeable_ranks=RANKS, special_tokens={})
    lines = [b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in RANKS.items()]
    (path := tmp_path / "tokenizer.model").write_bytes(b"".join(lines))
    for vocab in (encoding, path):
        assert text_of(dataset, [*encoding.encode("Café 🙂"), 999], vocab) == "Café 🙂 ⟨999⟩"


@pytest.mark.parametrize(
    ("names", "text"),
    [
        (["C", "af", "Ã©", "ĠnaÃ¯ve"], "Café naïve"),
        (["▁Caf", "<0xC3>", "<0xA9>", "▁ok"], "Café ok"),
        (["[CLS]", "play", "##ing", "!"], "[CLS] playing!"),
        (["lo", "w</w>", "er</w>"], "low er"),
        (["h", "i", " ", "<unk>"], "hi <unk>"),
        (["to", "be", "a"], "to be a"),
    ],
)
def test_names_are_joined_by_their_marks(dataset, tmp_path, names, text):
    (path := tmp_path / "vocab.json").write_text(json.dumps({n: i for i, n in enumerate(names)}))
    for vocab in (path, names, names.__getitem__):
        assert text_of(dataset, list(range(len(names))), vocab) == text


def test_unknown_ids_ignored_labels_and_other_containers(tmp_path):
    record = {
        "labels": [-100, *CAFE[:3], 1 << 40, CAFE[3]],
        "raw": np.array(CAFE, np.uint16).tobytes(),
        "turns": tfrwidget.Steps([CAFE[:3], CAFE[3:]]),
        "ratio": [0.5, 1.5],
    }
    vocab = dict.fromkeys(record, real_tokenizer("gpt2/vocab.json"))
    written = tfrwidget.write(tmp_path / "ids.tfrecord", [record])
    [record] = tfrwidget.open(written, vocab=vocab, read_as={"raw": "uint16[-1]"})
    assert record.text("labels") == f"Café ⟨{1 << 40}⟩ naïve"
    assert (record.text("raw"), record.text("turns")) == ("Café naïve", "Café\n\n naïve")
    with pytest.raises(tfrwidget.TFRecordError, match="'ratio': tokens must be whole numbers"):
        record.text("ratio")


def test_text_needs_a_vocabulary(dataset):
    ds = dataset([{"ids": CAFE, "caption": "a cat"}])
    with pytest.raises(tfrwidget.TFRecordError, match=r"'ids'.*`vocab`"):
        ds[0].text("ids")
    for filter, says in (('"a" in text(ids)', "`vocab`"), ('"a" in text(caption)', "without text")):
        with pytest.raises(tfrwidget.TFRecordError, match=says):
            ds.where(filter)
    assert ds[0].text("caption") == "a cat"


@pytest.mark.parametrize(
    ("name", "library"), [(T5, "tokenizers"), ("t5-small/spiece.model", "sentencepiece")]
)
def test_a_damaged_file_and_a_missing_extra(tmp_path, monkeypatch, name, library):
    data = real_tokenizer(name).read_bytes()
    damaged = (
        data.replace(b'"Unigram"', b"0").replace(b'"vocab"', b'"v"') if name == T5 else data[:5001]
    )
    (path := tmp_path / "damaged").write_bytes(damaged)
    with pytest.raises(tfrwidget.TFRecordError, match="damaged cannot be read as a vocabulary"):
        make_vocabulary(path)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=r"tfrwidget\[tokens\]"):
        make_vocabulary(real_tokenizer(name))


def test_storage_options_reach_a_vocabulary_but_no_other_host(dataset):
    options, seen = {"headers": {"Token": "open"}}, []
    with serving(Web()) as web, serving(Web()) as other:
        web.files.update({"data": frames([{"ids": [0, 1]}]), "names.txt": b"to\nbe\n"})
        web.admits = lambda query, headers: headers["Token"] == "open"
        other.files["names.txt"] = b"or\nnot\n"
        other.admits = lambda query, headers: not seen.append(headers["Token"])
        for source, server, text in (
            (f"{web.url}/data", web, "to be"),
            (dataset([{"ids": [0, 1]}]), web, "to be"),
            (f"{web.url}/data", other, "or not"),
        ):
            vocab = {"ids": f"{server.url}/names.txt"}
            assert (
                tfrwidget.open(source, vocab=vocab, storage_options=options)[0].text("ids") == text
            )
    assert set(seen) == {None}
