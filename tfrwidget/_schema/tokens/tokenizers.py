"""Tokenizer files and objects, each reduced to the names of its ids and a way to decode them."""

import base64
import importlib
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

from .joining import join_sentence_pieces

Decoder = Callable[[list[int]], str]

# A list of messages that each begin with a piece and its score.
_SENTENCEPIECE_START = re.compile(rb"\n.\n.{2,120}?\x15.{4}[\x18\n]", re.DOTALL)
# The first tokens of a tiktoken file are "!" and '"'.
_TIKTOKEN_START = re.compile(rb"IQ== 0\r?\nIg== 1\r?\n")


class Tokenizer(NamedTuple):
    """It can be pickled, for workers, if the object behind it can."""

    names: Mapping[int, str] | Callable[[int], str]
    decode: Decoder
    size: int | None = None
    """One more than the highest id, where `names` is a function."""


def is_tokenizer(source: object) -> bool:
    can_decode = hasattr(source, "decode") and not isinstance(source, bytes | bytearray)
    return can_decode or (hasattr(source, "compile") and hasattr(source, "decoder"))


def from_object(source: Any) -> Tokenizer:
    """From tokenizers, transformers, sentencepiece, or anything else that can `decode` ids."""
    source = getattr(source, "backend_tokenizer", source)  # The quick one inside transformers'.
    if hasattr(source, "compile"):  # From tokenizers 1.0, only the compiled form decodes.
        source = source.compile()
    if hasattr(source, "id_to_piece"):
        # Its own `decode` drops markers such as </s>, which are what one looks for in a record.
        pieces = dict(enumerate(source.id_to_piece(list(range(source.get_piece_size())))))
        return Tokenizer(pieces, partial(_decode_pieces, pieces))
    if hasattr(source, "get_vocab"):
        names = {number: name for name, number in source.get_vocab().items()}
        return Tokenizer(names, partial(source.decode, skip_special_tokens=False))
    size = getattr(source, "n_vocab", None) or getattr(source, "vocab_size", None)
    return Tokenizer(
        partial(_decode_one, source), source.decode, size() if callable(size) else size
    )


def from_json(text: str) -> Tokenizer:
    """From the content of a tokenizer.json. Raises ValueError with the reason."""
    library = _library("tokenizers", "A tokenizer.json")
    try:
        return from_object(library.Tokenizer.from_str(text))
    except Exception as error:  # The library raises no narrower class.
        raise ValueError(f"tokenizers {library.__version__} says: {error}") from None


def from_model_file(data: bytes) -> Tokenizer | None:
    """From a SentencePiece model or a tiktoken file. None if it is neither."""
    if _TIKTOKEN_START.match(data):
        lines = (line.split() for line in data.splitlines() if line)
        tokens = {int(rank): base64.b64decode(token) for token, rank in lines}
        names = {rank: token.decode(errors="backslashreplace") for rank, token in tokens.items()}
        return Tokenizer(names, partial(_decode_bytes, tokens))
    if not _SENTENCEPIECE_START.match(data):
        return None
    library = _library("sentencepiece", "A SentencePiece model")
    try:
        return from_object(library.SentencePieceProcessor(model_proto=data))
    except (RuntimeError, OSError):
        raise ValueError("it begins like a SentencePiece model, but is cut or damaged") from None


def _library(name: str, file: str) -> Any:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        raise ImportError(f"{file} needs the extra `tokens`: install tfrwidget[tokens].") from None


def _decode_pieces(pieces: Mapping[int, str], ids: list[int]) -> str:
    return join_sentence_pieces([pieces[number] for number in ids])


def _decode_bytes(tokens: Mapping[int, bytes], ids: list[int]) -> str:
    return b"".join(tokens[number] for number in ids).decode(errors="replace")


def _decode_one(source: Any, number: int) -> str:
    return str(source.decode([number]))
