"""Mends the names, the stated sizes and the channels of a record."""

import hashlib
import io
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from ..._base.errors import DecodeError
from ..._codegen.snippets import PILLOW_MODES
from ..._faults.box_lists import box_columns
from ..._faults.catalogue.codes import Code
from ..._faults.catalogue.guesses import SwappedSides
from ..._faults.catalogue.pictures import OddMode, PictureMode
from ..._faults.catalogue.repairs import Action
from ..._faults.catalogue.sizes import WrongSides
from ..._faults.detectors.labels import trimmed
from ..._protos.parsed import Key
from ..._schema.conventions.labels import is_label
from ..._schema.feature_type import Format, Kind, Role
from ..._schema.kinds import KINDS, Header
from ..._schema.kinds.image import opened
from ..._schema.regions import stored
from ..._schema.sample import parent, words
from ..._schema.schema import Schema
from ..._stats.statistics import Statistics
from .draft import Draft

_ORIENTATION, _QUARTER_TURNS = 0x0112, (5, 6, 7, 8)
_CHANNEL_WORDS = {"channels", "depth", "shape"}
_SAVING: dict[str, dict[str, int]] = {
    Format.JPEG: {"quality": 95, "subsampling": 0},
    Format.WEBP: {"lossless": True},
}


class NameMender:
    """Strips a feature's texts, and spells each class as the label map or most records do."""

    def __init__(
        self, schema: Schema, statistics: Statistics, key: Key, codes: Collection[Code]
    ) -> None:
        self._key, self._strips = key, Code.STRAY_WHITESPACE in codes
        self._spellings: dict[bytes, tuple[bytes, Code]] = {}
        self._mapped = _mapped_names(schema, key)
        texts = statistics.features[key].texts
        if Code.NAME_SPELLING in codes and texts.is_exact and is_label(key, schema.reading(key)):
            ranked = [text for text, _ in texts.top(len(texts.counts))]
            for text in map(trimmed, sorted(ranked, key=lambda text: text != trimmed(text))):
                if len(text) > 2:  # Single letters are classes of their own in either case.
                    self._spellings.setdefault(text.lower(), (text, Code.NAME_SPELLING))
        if {Code.LABEL_MAP, Code.NAME_SPELLING} & {*codes}:
            code = Code.LABEL_MAP if Code.LABEL_MAP in codes else Code.NAME_SPELLING
            twins = Counter(name.lower() for name in self._mapped)
            for name in self._mapped:
                self._spellings.pop(name.lower(), None)
                if twins[name.lower()] == 1:
                    self._spellings[name.lower()] = name, code

    def __call__(self, draft: Draft) -> None:
        for values in draft.steps(self._key):
            for at, text in enumerate(values):
                if not isinstance(text, bytes) or text in self._mapped:
                    continue
                if self._strips and trimmed(text) not in (text, b""):
                    values[at] = text = trimmed(text)
                    draft.count(Code.STRAY_WHITESPACE, Action.STRIPPED)
                spelling, code = self._spellings.get(text.lower(), (text, Code.NAME_SPELLING))
                if spelling != text:
                    values[at] = spelling
                    draft.count(code, Action.RESPELT)


def _mapped_names(schema: Schema, key: Key) -> set[bytes]:
    for boxes in box_columns(schema):
        names = schema.reading(boxes.label).names if boxes.label else schema.sidecars.label_map
        if boxes.text == key and names:
            return {name.encode(errors="replace") for name in names.known.values()}
    return set()


def swap_stated_sides(schema: Schema, fault: WrongSides, draft: Draft) -> None:
    """Unless the picture is tagged as turned and has boxes, which may be drawn on it either way."""
    has_boxes = fault.key in schema.annotations and schema.annotations[fault.key].boxes
    with suppress(DecodeError), opened(draft.values(fault.key)[0]) as image:
        if has_boxes and image.getexif().get(_ORIENTATION) in _QUARTER_TURNS:
            return
    keys = fault.side_keys
    _swap(draft, (keys[0], 0), (keys[-1], 0 if len(keys) > 1 else 1), Code.SIZE_MISMATCH)


def swap_raw_sides(schema: Schema, fault: SwappedSides, draft: Draft) -> None:
    """Finds the stored number behind each axis of the shape, and swaps the two at fault."""
    places: list[tuple[Key, int] | None] = []
    sources = map(Key, fault.sources)
    for size in schema.reading(fault.key).shape or ():
        if isinstance(size, str):
            key = next(sources)
            places += [(key, at) for at in range(len(draft.values(key)))]
        else:
            places.append(None)
    axes = zip(reversed(places), reversed(fault.stored), reversed(fault.true), strict=False)
    wrong = [place for place, given, true in axes if place and given != true]
    if len(wrong) == 2:
        _swap(draft, wrong[0], wrong[1], Code.SIDES_SWAPPED)


def _swap(draft: Draft, first: tuple[Key, int], second: tuple[Key, int], code: Code) -> None:
    """From the original, since a picture and its mask may both ask for it."""
    one, other = (stored(draft.original, key, 0).tolist()[at] for key, at in (first, second))
    if type(one) is type(other) and draft.values(first[0])[first[1]] != other:
        draft.values(first[0])[first[1]], draft.values(second[0])[second[1]] = other, one
        draft.count(code, Action.SWAPPED)


def convert_mode(schema: Schema, fault: OddMode, draft: Draft) -> None:
    """Encodes the odd pictures again in their own format. Alpha is dropped, as TensorFlow does."""
    feature_type = schema.reading(fault.key)
    if feature_type.role != Role.PICTURE or feature_type.packs_floats:
        return
    for values in draft.steps(fault.key):
        for at, data in enumerate(values):
            header = KINDS[Kind.IMAGE].recognise(data) if isinstance(data, bytes) else None
            is_odd = header and header.shape and PictureMode.of(header) == fault.mode
            if header and is_odd and (converted := _converted(data, header, fault.usual)):
                values[at] = converted
                _update_descriptions(draft, fault, data, converted)
                draft.count(Code.ODD_MODE, Action.CONVERTED)


def _converted(data: bytes, header: Header, wanted: PictureMode) -> bytes | None:
    """None if the picture does not decode, or its format cannot hold those channels."""
    with suppress(DecodeError), opened(data) as image:
        converted, file = image.convert(PILLOW_MODES[wanted.channels]), io.BytesIO()
        converted.info = {}  # A colour profile or a transparent colour belongs to the old mode.
        exif = image.info.get("exif", b"")
        converted.save(file, header.format.upper(), exif=exif, **_SAVING.get(header.format, {}))
        if (new := KINDS[Kind.IMAGE].recognise(file.getvalue())) and PictureMode.of(new) == wanted:
            return file.getvalue()
    return None


def _update_descriptions(draft: Draft, fault: OddMode, old: bytes, new: bytes) -> None:
    """The features beside a picture that state its digest, its channels or its colour space."""
    digests = {
        hashlib.new(name, old).hexdigest().encode(): hashlib.new(name, new).hexdigest().encode()
        for name in ("sha256", "sha1", "md5")
    }
    channels = {fault.mode.channels, 4 if fault.mode.is_cmyk else fault.mode.channels}
    for name in draft.original.features:
        if not name.startswith(parent(fault.key.name)) or not (values := draft.values(Key(name))):
            continue
        word, last = "".join(words(name)[-1:]), values[-1]
        is_whole = len(values) == (3 if word == "shape" else 1)
        if last in digests:
            values[-1] = digests[last]
        elif word in _CHANNEL_WORDS and is_whole and isinstance(last, int) and last in channels:
            values[-1] = fault.usual.channels
        elif word == "colorspace" and isinstance(last, bytes):
            values[-1] = PILLOW_MODES[fault.usual.channels].encode()
