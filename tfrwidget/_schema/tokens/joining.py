"""Joins the tokens of a bare vocabulary into text, by the marks that their names carry."""

import re
from collections.abc import Callable, Collection, Sequence

Joiner = Callable[[Sequence[str]], str]

_SHOWN_AS_ITSELF = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_OTHER_BYTES = [byte for byte in range(256) if byte not in _SHOWN_AS_ITSELF]
_BYTE_OF = {chr(byte): byte for byte in _SHOWN_AS_ITSELF}
"""GPT-2's alphabet, which has a visible character for each byte: a space is "Ġ"."""
_BYTE_OF |= {chr(256 + place): byte for place, byte in enumerate(_OTHER_BYTES)}
_BYTE_TOKEN = re.compile(r"<0x([0-9A-F]{2})>")
_SPECIAL = re.compile(r"<(?!0x)\S+>|\[(?:[A-Z_]+|unused\d+)\]")
_WORD_END = "</w>"


def is_special(name: str) -> bool:
    """Whether a token is written like a marker, as `</s>` and `[CLS]` are."""
    return bool(_SPECIAL.fullmatch(name))


def joiner_for(names: Collection[str]) -> Joiner:
    """The way to join tokens that suits a vocabulary of these names."""
    plain = [name for name in names if not is_special(name)]

    def share(test: Callable[[str], object]) -> float:
        return sum(bool(test(name)) for name in plain) / max(1, len(plain))

    if share(lambda name: name.startswith("▁")) >= 0.1:
        return join_sentence_pieces
    if share(lambda name: name.startswith("Ġ")) >= 0.1:
        return join_byte_level
    if share(lambda name: name.startswith("##") and name.strip("#")) >= 0.01:
        return join_word_pieces
    if _BYTE_OF.keys() <= set(plain):
        return join_byte_level
    if share(lambda name: name.endswith(_WORD_END)) >= 0.1:
        return join_word_ends
    is_spelt = share(lambda name: len(name) < 2) >= 0.8
    has_spaces = share(lambda name: name.startswith(" ")) >= 0.1
    return "".join if is_spelt or has_spaces else " ".join


def join_byte_level(names: Sequence[str]) -> str:
    """As GPT-2, RoBERTa and CLIP write tokens. One that was added later is plain text."""
    data = b"".join(
        bytes(map(_BYTE_OF.__getitem__, name)) if _BYTE_OF.keys() >= set(name) else _utf8(name)
        for name in names
    )
    return join_word_ends([data.decode(errors="replace")])


def join_sentence_pieces(names: Sequence[str]) -> str:
    """As T5 and Llama 2 write tokens: "▁" is a space, and `<0xE2>` is one byte."""
    data = b"".join(
        bytes.fromhex(byte[1]) if (byte := _BYTE_TOKEN.fullmatch(name)) else _utf8(name)
        for name in names
    )
    return data.decode(errors="replace").replace("▁", " ").removeprefix(" ")


def join_word_pieces(names: Sequence[str]) -> str:
    """As BERT writes tokens: "##" continues a word."""
    return re.sub(r" ##(?=\S)| (?=[.,?!])", "", " ".join(names))


def join_word_ends(names: Sequence[str]) -> str:
    return "".join(names).removesuffix(_WORD_END).replace(_WORD_END, " ")


def _utf8(name: str) -> bytes:
    return name.encode(errors="replace")
