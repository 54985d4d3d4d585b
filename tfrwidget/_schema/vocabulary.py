"""Names for ids: from a list, a dict, a function, a tokenizer, or a file."""

import csv
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import Any, Protocol

from .._base.errors import TFRecordError
from .._base.phrases import printable, shortened
from .._protos.messages import message_class
from .._storage.places import shares_store, single_file
from .._storage.source import file_name
from .name_tables import read_names
from .tokens import tokenizers
from .tokens.joining import Joiner, joiner_for


class Decodes(Protocol):
    """A tokenizer of any library."""

    def decode(self, ids: Any, /) -> Any: ...


class Compiles(Protocol):
    """A Tokenizer of `tokenizers` from 1.0."""

    def compile(self) -> Decodes: ...


TokenizerSource = Decodes | Compiles | str | os.PathLike[str]
VocabularySource = (
    Iterable[str] | Mapping[int, str] | Mapping[str, int] | Callable[[int], str] | TokenizerSource
)
VocabularyOption = Mapping[str, VocabularySource] | TokenizerSource
"""What `vocab` takes."""

_LABEL_MAP = re.compile(r"^\s*item\s*:?\s*[{<]", re.MULTILINE)
_JSON_START = re.compile(r'\s*(\{\s*"[^"\n]*"\s*:|\[\s*("[^"\n]*"\s*,|\{\s*"))')


class Vocabulary:
    """The names of a feature's ids. `known` lists them, unless they come from a function."""

    def __init__(self, names: Mapping[int, str] | Callable[[int], str], path: str = "") -> None:
        self._lookup = names.get if isinstance(names, Mapping) else names
        self.known: Mapping[int, str] = names if isinstance(names, Mapping) else {}
        self.path = path
        self.origin = os.path.basename(path)
        """The name of the file that it was read from, if any."""
        self.location = ""
        """The path or URL that the user gave, in full and without secrets."""
        self.size = max(self.known) + 1 if self.known else None
        """One more than the highest id, if that is known."""
        self.is_for_text = False
        """Whether a pattern gives it only to features that hold the tokens of text."""

    def decode(self, ids: list[int]) -> str:
        """The running text of ids that all have names."""
        names = [self.name(number) or "" for number in ids]
        return (self._joiner if self.known else joiner_for(names))(names)

    @cached_property
    def _joiner(self) -> Joiner:
        return joiner_for(list(self.known.values()))

    def name(self, number: int) -> str | None:
        try:
            name = self._lookup(number)
        except (LookupError, ValueError, OverflowError):
            return None
        return None if name is None else _text(name)

    def disagreement(self, other: "Vocabulary") -> tuple[tuple[int, str], tuple[int, str]] | None:
        """An id and name from each that cannot both be right."""
        other_ids = {name: number for number, name in other.known.items()}
        for number, name in self.known.items():
            if other.known.get(number, name) != name:
                return (number, name), (number, other.known[number])
            if number not in other.known and self.known.get(other_ids.get(name, number)) != name:
                return (number, name), (other_ids[name], name)
        return None


class TokenizerVocabulary(Vocabulary):
    """A vocabulary whose running text comes from a tokenizer."""

    def __init__(self, tokenizer: tokenizers.Tokenizer, path: str = "") -> None:
        super().__init__(tokenizer.names, path)
        self.size = self.size or tokenizer.size
        self.is_for_text = True
        self._decode = tokenizer.decode

    def decode(self, ids: list[int]) -> str:
        return self._decode(ids)

    def name(self, number: int) -> str | None:
        is_beyond = number < 0 or (self.size is not None and number >= self.size)
        return None if is_beyond else super().name(number)


def make_vocabularies(
    option: VocabularyOption, storage_options: Mapping[str, Any] | None, data: Sequence[str]
) -> dict[str, Vocabulary]:
    """By feature name or pattern. `data` are the paths or URLs of the record files."""

    def made(source: VocabularySource) -> Vocabulary:
        is_meant = isinstance(source, str) and storage_options and shares_store(source, data)
        return make_vocabulary(source, storage_options if is_meant else None)

    if isinstance(option, Mapping):
        # Features that are given the same file or object share one vocabulary.
        sources = {_identity(source): source for source in option.values()}
        vocabularies = {identity: made(source) for identity, source in sources.items()}
        return {name: vocabularies[_identity(source)] for name, source in option.items()}
    if not isinstance(option, str | os.PathLike) and not tokenizers.is_tokenizer(option):
        kind = type(option).__name__
        raise TypeError(f"`vocab` must be a tokenizer or a dict by feature name, not a {kind}.")
    vocabulary = made(option)
    vocabulary.is_for_text = True
    return {"*": vocabulary}


def _identity(source: VocabularySource) -> str | int:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else id(source)


def make_vocabulary(source: Any, storage_options: Mapping[str, Any] | None = None) -> Vocabulary:
    """From a VocabularySource: what the user gave as one feature's `vocab`."""
    if isinstance(source, str | os.PathLike):
        file = single_file(source, storage_options)
        vocabulary = parse_vocabulary(file.read(0, file.stamp.size), file_name(file.path))
        vocabulary.location = file.path
        return vocabulary
    if tokenizers.is_tokenizer(source):
        return TokenizerVocabulary(tokenizers.from_object(source))
    if isinstance(source, Mapping):
        return Vocabulary(_by_id(source))
    if callable(source):
        return Vocabulary(source)
    return Vocabulary(_by_id(dict(enumerate(source))))


def _text(name: object) -> str:
    return name.decode(errors="backslashreplace") if isinstance(name, bytes) else str(name)


def _id(number: Any) -> int | None:
    with suppress(ValueError, TypeError, ArithmeticError):
        exact = Decimal(number) if isinstance(number, str) else number
        return int(exact) if -(2**64) < exact < 2**64 and exact == int(exact) else None
    return None


def _by_id(names: Mapping[Any, Any]) -> dict[int, str]:
    """Tokenizers keep text to id, and JSON keeps ids as text."""
    pairs = list(names.items())
    key, value = pairs[0] if pairs else (0, "")
    is_inverse = not isinstance(value, str | bytes | list) or _id(key) is None
    found = {}
    for number, name in (
        (pair[::-1] for pair in pairs) if is_inverse and isinstance(key, str | bytes) else pairs
    ):
        if (whole := _id(number)) is None:
            raise ValueError(f"the id of {_text(name)!r} is {number!r}, not a whole number")
        # Keras gives each ImageNet class as a synset and a word.
        found[whole] = _text(name[-1] if isinstance(name, list) and name else name)
    return found


def parse_vocabulary(data: bytes, name: str) -> Vocabulary:
    """One name a line, a table of ids and names, a label map, JSON, or a tokenizer."""
    suffix = os.path.splitext(name)[1].lower()
    try:
        if tokenizer := tokenizers.from_model_file(data):
            return TokenizerVocabulary(tokenizer, name)
        text = _decoded(data)
        if suffix == ".pbtxt" or _LABEL_MAP.search(text):
            names = _label_map(text)
        elif suffix == ".json" or _JSON_START.match(text):
            loaded = json.loads(text)
            if isinstance(loaded, dict) and isinstance(loaded.get("model"), dict):
                return TokenizerVocabulary(tokenizers.from_json(text), name)
            names = _json_names(loaded)
        else:
            names = read_names(text, is_spreadsheet=suffix in (".csv", ".tsv"))
        if not any(names.values()):
            raise ValueError("it holds no names")
    except (ValueError, TypeError, OverflowError, RecursionError, csv.Error) as error:
        reason = printable(shortened(str(error), 200))
        raise TFRecordError(f"{name} cannot be read as a vocabulary: {reason}") from None
    return Vocabulary(names, name)


def could_be_label_map(data: bytes, path: str) -> bool:
    """False for the other .pbtxt files that lie beside data, such as graphs and schemas."""
    text = data.decode("utf-8-sig", "replace")
    is_named = "label" in os.path.basename(path).lower()
    return is_named or "\0" in text or bool(_LABEL_MAP.search(text))


def parse_label_map(data: bytes, path: str) -> Vocabulary:
    """Raises ValueError with the reason."""
    return Vocabulary(_label_map(_decoded(data)), path)


def _decoded(data: bytes) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in data:
            return re.sub(r"\r\n?", "\n", data.decode("utf-8-sig"))
    raise ValueError("it is not UTF-8 text. Save it as UTF-8.")


def _json_names(loaded: Any) -> dict[int, str]:
    if isinstance(loaded, list) and loaded and isinstance(loaded[0], dict):  # COCO's categories.
        if not all(isinstance(item, dict) and item.keys() >= {"id", "name"} for item in loaded):
            raise ValueError("each object in the list needs an id and a name")
        return _by_id({item["id"]: str(item["name"]) for item in loaded})
    return _by_id(loaded if isinstance(loaded, dict) else dict(enumerate(loaded)))


def _label_map(text: str) -> dict[int, str]:
    from google.protobuf import text_format

    try:
        parsed = text_format.Merge(text, message_class("LabelMap")(), allow_unknown_field=True)
    except text_format.ParseError as error:
        raise ValueError(f"line {error}") from None
    if not parsed.item:
        raise ValueError("it holds no `item { id: ... name: ... }`")
    names: dict[int, str] = {}
    for item in parsed.item:
        is_word = item.name[:1] not in ("", "/")  # Names such as /m/01g317 are database keys.
        names.setdefault(item.id, item.name if is_word else item.display_name or item.name)
    return names
