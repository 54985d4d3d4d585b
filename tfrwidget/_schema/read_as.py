"""The text of `read_as` and of the inspector's box: `float32[height, width, -1]`, `text` ..."""

import re
from dataclasses import dataclass, replace

from .._base.errors import TFRecordError
from .._base.phrases import did_you_mean, shortened
from .feature_type import LINED_UP, REST, Evidence, FeatureType, Format, Kind, Role, Size, size_text
from .guessing.dtypes import guess_dtype
from .kinds import KINDS
from .sample import Column

DTYPES = (
    *(f"{sign}int{bits}" for sign in ("u", "") for bits in (8, 16, 32, 64)),
    *("float16", "bfloat16", "float32", "float64", "complex64", "complex128", "bool"),
)
_ROLES: dict[str, Role] = {
    "image": Role.PICTURE,
    "mask": Role.MASK,
    "audio": Role.WAVEFORM,
    "tokens": Role.TOKENS,
    "points": Role.POINTS,
}
_ARRAY_KINDS = (Kind.RAW, Kind.NUMBERS)
_SELF_DESCRIBING_KINDS = (Kind.IMAGE, Kind.TENSOR, Kind.NPY, Kind.AUDIO)
_ALIASES = {"half": "float16", "float": "float32", "double": "float64", "hex": "bytes"}
_ALIASES |= dict.fromkeys(("str", "string"), "text") | {"picture": "image"}
_ALIASES |= dict.fromkeys(("jpeg", "jpg", "png", "gif", "bmp", "webp", "tiff"), "image")
_TOKEN = re.compile(
    r"\s*(?:(?:tf\.|np\.)?(?P<word>[A-Za-z]\w*)(?:\((?P<rate>\d{1,7})\))?"
    r"|[\[(](?P<shape>(?:`[^`]*`|[^\])`])*)[\])])\s*"
)
_LONGEST = 1000


@dataclass(frozen=True)
class TypeOverride:
    """What the user asked for. The parts left out come from the guess."""

    text: str
    word: str = ""
    dtype: str = ""
    shape: tuple[Size, ...] | None = None
    rate: int = 0


def parse_choice(text: str) -> TypeOverride:
    """Raises TFRecordError, naming the part that cannot be read."""
    if not isinstance(text, str):
        raise TypeError(f'A reading is text, such as "float32[28, 28]", not {text!r}.')
    if not text.strip() or len(text) > _LONGEST:
        raise TFRecordError(f"A reading has from 1 to {_LONGEST:,} characters.")
    choice, position = TypeOverride(text.strip()), 0
    while position < len(text):
        if not (token := _TOKEN.match(text, position)):
            rest = shortened(text[position:].strip(), 30)
            raise TFRecordError(f"Cannot read {rest!r}. A reading looks like float32[28, -1].")
        position = token.end()
        word = _ALIASES.get(lower := (token["word"] or "").lower(), lower)
        if not word and choice.shape is None:
            choice = replace(choice, shape=_parse_shape(token["shape"]))
        elif word in DTYPES and not choice.dtype and not token["rate"]:
            choice = replace(choice, dtype=word)
        elif (word in KINDS or word in _ROLES) and not choice.word:
            choice = replace(choice, word=word, rate=int(token["rate"] or 0))
        elif word in ("", *DTYPES, *KINDS, *_ROLES):
            raise TFRecordError(f"{token[0].strip()!r} is one part too many in {text!r}.")
        else:
            hint = did_you_mean(word, [*DTYPES, *KINDS, *_ROLES])
            raise TFRecordError(f"{token['word']!r} is not a dtype or a kind.{hint}")
    return choice


def _parse_shape(text: str) -> tuple[Size, ...]:
    sizes: list[Size] = []
    for part in (part.strip() for part in re.findall(r"(?:`[^`]*`|[^,])+", text)):
        if re.fullmatch(r"[0-9]{1,12}|-1", part):
            sizes.append(int(part))
        elif part in ("?", "None"):
            sizes.append(LINED_UP if part == "?" else REST)
        elif re.fullmatch(r"[-+\d.\sx×*]+", part) and part != "x":
            raise TFRecordError(f"{part!r} is not a size: use numbers, -1 or names, with commas.")
        elif part:
            sizes.append(part.strip("`'\""))
    if sizes.count(REST) > 1 or sizes.count(LINED_UP) > 1:
        raise TFRecordError("Only one size can be -1, and only one can be ?.")
    return tuple(sizes)


def apply_choice(choice: TypeOverride, guess: FeatureType, column: Column) -> FeatureType:
    """The guess with the parts that the user named. Its role stays wherever the shape suits it."""
    chosen = _with_kind(choice, guess, column)
    if choice.dtype:
        chosen = replace(chosen, dtype=choice.dtype)
    if choice.shape is not None:
        chosen = replace(chosen, shape=choice.shape)
    if choice.word in _ROLES:
        role = _ROLES[choice.word]
        is_flat = role in (Role.WAVEFORM, Role.TOKENS) and choice.shape is None
        if is_flat and chosen.kind in _ARRAY_KINDS:
            chosen = replace(chosen, shape=(REST,))
        chosen = replace(chosen, role=role)
    elif choice.word == Kind.RAW:
        chosen = replace(chosen, role=Role.NONE, forced_raw=True)
    elif chosen.shape != guess.shape and not _suits(chosen.role, chosen.shape):
        chosen = replace(chosen, role=Role.NONE)
    if (chosen.kind, chosen.shape) != (guess.kind, guess.shape):
        chosen = replace(chosen, item_shapes="")
    chosen = replace(chosen, rate=choice.rate or guess.rate)
    if chosen == guess and guess.evidence == Evidence.SIDECAR:
        return guess  # A sidecar also says which sizes may vary, which the text does not.
    return replace(chosen, evidence=Evidence.USER, reason="")


def _with_kind(choice: TypeOverride, guess: FeatureType, column: Column) -> FeatureType:
    if guess.kind == Kind.NUMBERS:
        if choice.word and choice.word not in _ROLES and column.stored:
            raise TFRecordError(f"it holds {column.stored} numbers, not {choice.word} bytes")
        return guess
    is_array = bool(choice.dtype) or choice.shape is not None or guess.kind == Kind.RAW
    is_role = choice.word in _ROLES and (is_array or choice.word not in KINDS)
    if choice.word == guess.kind and not is_role:
        return guess
    if choice.word and choice.word != Kind.RAW and not is_role:
        kind = Kind(choice.word)
        role = KINDS[kind].role
        return replace(guess, kind=kind, dtype="", shape=None, format=Format.NONE, role=role)
    # A shape alone, or with the dtype that it has anyway, reshapes a value that decodes by itself.
    keeps_dtype = choice.dtype in ("", guess.dtype)
    if guess.kind in _SELF_DESCRIBING_KINDS and keeps_dtype and choice.word != Kind.RAW:
        return guess
    if guess.kind == Kind.RAW:
        is_still_shaped = choice.word in _ROLES and keeps_dtype
        return guess if is_still_shaped else replace(guess, shape=(REST,))
    dtype = guess_dtype(column.arrays) or "uint8"
    return replace(
        guess, kind=Kind.RAW, dtype=dtype, shape=(REST,), format=Format.NONE, role=Role.NONE
    )


def _suits(role: Role, shape: tuple[Size, ...] | None) -> bool:
    """Whether values of this shape can be what the role says."""
    if shape is None:
        return True
    last = shape[-1] if shape else 1
    match role:
        case Role.PICTURE:  # Two sizes must be sides, and not channels or coordinates.
            return sum(size not in range(1, 5) for size in shape) >= 2
        case Role.MASK:
            return len(shape) >= 2
        case Role.WAVEFORM:
            return len(shape) == 1 or (len(shape) == 2 and last in (1, 2))
        case Role.POINTS:
            return len(shape) == 2 and last in (2, 3)
        case Role.BOXES:
            return last == 4
    return len(shape) <= 1


def choice_text(feature_type: FeatureType) -> str:
    """The text that asks for this feature type. Applying it to the same column changes nothing."""
    kind, sizes = feature_type.kind, feature_type.shape
    shape = "" if sizes is None else f"[{', '.join(map(size_text, sizes))}]"
    word = next((word for word, role in _ROLES.items() if role == feature_type.role), "")
    if kind not in _ARRAY_KINDS:
        if kind in (Kind.IMAGE, Kind.AUDIO):  # Their names ask for their roles too.
            return (word or ("" if shape else kind)) + shape
        return (word if word and kind in _SELF_DESCRIBING_KINDS else kind) + shape
    if feature_type.role == Role.WAVEFORM:
        rate = feature_type.rate
        word += f"({rate})" if isinstance(rate, int) and rate else ""
        shape = "" if sizes == (REST,) else shape
    return f"{feature_type.dtype}{shape} {Kind.RAW if feature_type.forced_raw else word}".strip()
