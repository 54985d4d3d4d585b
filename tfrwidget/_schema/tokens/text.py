"""The running text of token ids, whole or cut at the tokens' borders."""

from ..vocabulary import Vocabulary

_CONTEXT = 3
"""How many of the pieces before a token are decoded with it, as they decide on its spacing."""


def text_of_ids(vocabulary: Vocabulary, ids: list[int]) -> str:
    """A negative id, which marks an ignored label, gives nothing. An unknown id gives "⟨id⟩"."""
    ids = [number for number in ids if number >= 0]
    if all(vocabulary.name(number) is not None for number in set(ids)):
        return vocabulary.decode(ids)
    return "".join(text_pieces(vocabulary, ids))


def text_pieces(vocabulary: Vocabulary, ids: list[int]) -> list[str]:
    """What each token adds to the text. Of the tokens that share a character, the last has it."""
    pieces = [""] * len(ids)
    named = []
    for at, number in enumerate(ids):
        if number >= 0 and vocabulary.name(number) is not None:
            named.append(at)
        elif number >= 0:
            pieces[at] = f" ⟨{number}⟩" if at else f"⟨{number}⟩"
    for at, piece in zip(named, _cut(vocabulary, [ids[at] for at in named]), strict=True):
        pieces[at] = piece
    return pieces


def _cut(vocabulary: Vocabulary, ids: list[int]) -> list[str]:
    """A border follows each token up to which the ids decode to a start of the whole text."""
    whole, done = vocabulary.decode(ids), 0
    pieces: list[str] = []
    borders = [0]
    for end in range(1, len(ids)):
        start = borders[-_CONTEXT - 1 :][0]
        before = vocabulary.decode(ids[start : borders[-1]])
        piece = vocabulary.decode(ids[start:end])[len(before) :]
        if whole.startswith(piece, done):
            borders.append(end)
            done += len(piece)
            pieces.append(piece)
        else:
            pieces.append("")
    return [*pieces, whole[done:]] if ids else []
