"""Rows of tokens in the styles of several libraries, and real tokenizers."""

import numpy as np
import pytest

from tests.conftest import ROOT

LENGTH = 64
WORDS = ["<pad>", "</s>", *(f"w{number}" for number in range(2, 500))]
END = 1


def real_tokenizer(name):
    path = ROOT / ".venv/tokenizers" / name
    if not path.exists():
        pytest.skip(f"{name} is absent; `make test` fetches it")
    return path


def documents(seed, count=None):
    """Two to four lists of ids, each of which ends with END."""
    random = np.random.default_rng(seed)
    lengths = random.integers(9, 16, count or seed % 3 + 2)
    return [np.append(random.integers(2, len(WORDS), n - 1), END) for n in lengths]


def padded(parts, filler=0, length=LENGTH):
    row = np.concatenate(parts)
    return np.pad(row, (0, length - len(row)), constant_values=filler)


def packed(texts, length=LENGTH):
    """The tokens, the segment ids and the positions."""
    segments = [np.full(len(text), number) for number, text in enumerate(texts, 1)]
    positions = [np.arange(len(text)) for text in texts]
    return [padded(parts, 0, length) for parts in (texts, segments, positions)]


def left(row):
    return np.append(row[1:], 0)


def named(prefix, columns, suffixes=("", "_segmentation", "_position")):
    return {prefix + suffix: row.copy() for suffix, row in zip(suffixes, columns, strict=True)}


def maxtext_unshifted(seed):
    columns = packed(documents(seed))
    return named("inputs", columns) | named("targets", columns)


def maxtext(seed):
    """The targets and their segment ids move left along the whole row; their positions stay."""
    row = maxtext_unshifted(seed)
    return row | {name: left(row[name]) for name in ("targets", "targets_segmentation")}


def maxtext_with_prompts(seed):
    row = maxtext(seed)
    is_prompt = left(row["inputs_position"]) < 4
    for name in ("targets", "targets_segmentation"):
        row[name][is_prompt] = 0
    return row


def seqio(seed):
    """Sources and their translations, which have as many documents of other lengths."""
    suffixes = ("", "_segment_ids", "_positions")
    sources, targets = packed(documents(seed)), packed(documents(seed + 300))
    return named("inputs", sources, suffixes) | named("targets", targets, suffixes)


def t5x_decoder(seed):
    targets, segments, positions = packed(documents(seed))
    return {
        "decoder_target_tokens": targets,
        "decoder_input_tokens": np.roll(targets, 1) * (positions > 0),
        "decoder_segment_ids": segments,
        "decoder_positions": positions,
        "decoder_loss_weights": (positions >= 3).astype(int),
        "decoder_causal_attention": ((positions < 4) & (segments > 0)).astype(int),
    }


def t5x(seed):
    suffixes = ("_input_tokens", "_segment_ids", "_positions")
    return t5x_decoder(seed) | named("encoder", packed(documents(seed + 300)), suffixes)


def hugging_face(seed):
    ids, segments, positions = packed(documents(seed))
    labels = np.where(positions < 3, -100, ids)
    return {
        "input_ids": ids,
        "attention_mask": segments,
        "position_ids": positions,
        "labels": labels,
    }


def unpacked(seed):
    text = np.concatenate(documents(seed))
    labels = padded([np.full(5, -100), text[5:]], -100)
    mask = padded([np.ones(len(text), int)])
    return {"input_ids": padded([text]), "attention_mask": mask, "labels": labels}


def bert(seed):
    ids, segments, _ = packed(documents(seed, 2))
    return {
        "input_ids": ids,
        "input_mask": np.sign(segments),
        "segment_ids": (segments == 2).astype(int),
        "position_ids": np.arange(LENGTH),
        "label_ids": padded([[0, seed % 4, seed % 2 * 5]]),
    }
