"""Errors of decoding pictures and sounds."""

from collections.abc import Iterator
from enum import Enum, auto
from functools import partial

from ..._faults.catalogue.fault import Fault
from ..._faults.catalogue.pictures import BrokenPictures, OddFormat, OddMode, PictureFlaw
from ..._faults.catalogue.pipeline_errors import DecoderOnList, UnknownRank
from ..._faults.catalogue.readers import Operation, WrongDecoder
from ..._faults.catalogue.ruled_out import Reason, RuledOut
from ..._faults.catalogue.values import MisencodedValues, SoundTrait
from ..._faults.causes import without_symptoms
from ..._faults.detectors.misencoded import misencoding_probes
from ..._faults.detectors.pictures import decoding_probes, header_probes
from ..._faults.detectors.sounds import cut_sounds, odd_sounds
from ..._faults.detectors.structure import missing_key
from ..._faults.probe import Probe
from ..._protos.parsed import Key
from ..._schema.feature_type import Format, Kind, Role
from ..._schema.sample import words
from ..._schema.schema import Schema
from .context import (
    CERTAIN,
    LIKELY,
    PLAUSIBLE,
    POSSIBLE,
    Answers,
    Cause,
    ExplainContext,
    cause,
)
from .decoders import MOST_FEATURES, is_encoded, wrong_decoder

_PICTURE_WORDS = {"image", "images", "img", "encoded", "pixels", "frame", "frames", "mask"}
_PICTURE_WORDS |= {"jpeg", "jpg", "png"}


class Complaint(Enum):
    """What a picture decoder's error says."""

    BAD_JPEG = auto()
    BAD_PNG = auto()
    UNKNOWN_FORMAT = auto()
    EMPTY = auto()
    BMP = auto()
    ANIMATED = auto()


_DECODED = {Complaint.BAD_JPEG: Format.JPEG, Complaint.BAD_PNG: Format.PNG}


def _structure_probes(schema: Schema, key: Key) -> Iterator[Probe]:
    return (probe.quick() for probe in decoding_probes(schema, key))


def _score(fault: object, complaint: Complaint, is_tensorflow: bool) -> int:
    """How surely a fault gives this complaint; 0 if it does not."""
    match fault:
        case BrokenPictures(flaw=PictureFlaw.EMPTY):
            gives = complaint in (Complaint.EMPTY, Complaint.UNKNOWN_FORMAT, Complaint.BAD_JPEG)
        case BrokenPictures(flaw=PictureFlaw.NO_PICTURE) | MisencodedValues():
            gives = complaint is Complaint.UNKNOWN_FORMAT
        case BrokenPictures() if complaint is Complaint.UNKNOWN_FORMAT:
            return 0 if is_tensorflow else LIKELY  # Pillow says so of a damaged header too.
        case BrokenPictures(format=format):
            gives = format == _DECODED.get(complaint)
        case OddFormat(format=Format.TIFF):
            gives = complaint is Complaint.UNKNOWN_FORMAT and is_tensorflow
        case OddFormat(format=Format.BMP):
            gives = complaint is Complaint.BMP
        case OddMode(mode=mode) if mode.is_cmyk:  # It fails only with channels=1.
            return POSSIBLE if complaint is Complaint.BAD_JPEG and is_tensorflow else 0
        case OddMode(mode=mode):
            gives = mode.is_animated and complaint is Complaint.ANIMATED
        case _:
            gives = False
    return CERTAIN if gives else 0


def undecodable_picture(context: ExplainContext, complaint: Complaint, size: int = -1) -> Answers:
    keys = [
        key for key, _ in context.bytes_features() if context.feature_type(key).kind == Kind.IMAGE
    ]
    for key in keys:
        yield from _among_pictures(context, key, complaint)
    # TensorFlow 1 gives its JPEG and PNG errors for anything that it cannot decode.
    if complaint is Complaint.UNKNOWN_FORMAT or (complaint in _DECODED and not keys):
        yield from _not_pictures(context, keys, size)
    names = " and ".join(repr(key.name) for key in keys[:MOST_FEATURES])
    yield RuledOut(Reason.SOUND_PICTURES, names) if keys else RuledOut(Reason.NO_PICTURES)


def _among_pictures(context: ExplainContext, key: Key, complaint: Complaint) -> Iterator[Cause]:
    soundness = decoding_probes if complaint in _DECODED else _structure_probes
    findings = [fault.finding() for fault in context.detected(key, soundness, misencoding_probes)]
    faults: list[Fault] = [
        f.fault for f in without_symptoms(findings) if isinstance(f.fault, Fault)
    ]
    faults += context.detected(key, header_probes)
    scored = [(_score(fault, complaint, context.is_tensorflow), fault) for fault in faults]
    yield from (cause(score, fault) for score, fault in scored if score)
    if complaint is Complaint.EMPTY and (absent := missing_key(context, key, only_few=False)):
        yield cause(LIKELY, absent)
    refused = {Complaint.BMP: Format.BMP, Complaint.ANIMATED: Format.GIF}.get(complaint)
    if context.feature_type(key).format == refused and not any(score for score, _ in scored):
        yield cause(LIKELY, wrong_decoder(context, key, Operation.DECODE_JPEG))


def _not_pictures(context: ExplainContext, pictures: list[Key], size: int) -> Iterator[Cause]:
    others = [item for item in context.bytes_features() if item[0] not in pictures]
    for key, feature in others[:MOST_FEATURES]:
        held, lengths = context.feature_type(key), feature.byte_lengths.numbers
        if not lengths.count or (size >= 0 and not lengths.min <= size <= lengths.max):
            continue
        if not held.is_text or is_encoded(context, key):
            score = LIKELY if held.role == Role.PICTURE or held.is_text else PLAUSIBLE
            score += 5 * (not _PICTURE_WORDS.isdisjoint(words(key.name))) - 20 * bool(pictures)
            yield cause(score, wrong_decoder(context, key, Operation.DECODE_PICTURE))
        elif not pictures and any(map(_is_picture_name, context.sampled(key))):
            snippets = context.snippets
            line = snippets.decode_picture(snippets.read_file(snippets.feature(key.name)))
            fault = WrongDecoder(
                held, Operation.DECODE_PICTURE, key=key, are_paths=True, snippet=line
            )
            yield cause(PLAUSIBLE - 5, fault)


def _is_picture_name(item: object) -> bool:
    return isinstance(item, bytes) and item.lower().endswith((b".jpg", b".jpeg", b".png"))


def _ranked_lines(context: ExplainContext) -> Iterator[tuple[Key, str]]:
    """For each feature of pictures or tensors, a line that decodes it to a known rank."""
    snippets = context.snippets

    def tensor(source: str, dtype: str, rank: int) -> str:
        return snippets.ensure_shape(snippets.parse_tensor(source, dtype), [None] * rank)

    for key, feature in context.bytes_features():
        header = next(iter(feature.headers.counts()), None)
        if header and header.format == Format.TENSOR:
            parse = partial(tensor, dtype=header.dtype, rank=len(header.shape or ()))
            yield key, snippets.each_value(key, context.schema, parse, header.dtype)
        elif header and header.mode:
            yield key, context.picture_line(key, 3)


def unknown_rank(context: ExplainContext) -> Answers:
    yield from (
        cause(PLAUSIBLE, UnknownRank("a step after its decoder", key=key, snippet=line))
        for key, line in _ranked_lines(context)
    )
    yield cause(POSSIBLE - 10, UnknownRank("a step"))


def not_a_scalar(context: ExplainContext) -> Answers:
    for key, line in _ranked_lines(context):
        if key.is_list or context.feature_type(key).lead:
            yield cause(LIKELY, DecoderOnList("its decoder", key=key, snippet=line))
    yield cause(PLAUSIBLE, DecoderOnList("a decoder"))


def undecodable_sound(context: ExplainContext, is_cut: bool = False) -> Answers:
    for key, feature in context.bytes_features():
        if feature.wavs:
            found = (
                cut_sounds(context, key)
                if is_cut
                else odd_sounds(context, key, SoundTrait.ENCODING)
            )
            yield from (cause(CERTAIN, fault) for fault in found)
        elif context.feature_type(key).kind == Kind.AUDIO:
            yield cause(PLAUSIBLE, wrong_decoder(context, key, Operation.DECODE_WAV))
    yield RuledOut(Reason.NO_CUT_SOUND if is_cut else Reason.NO_ODD_SOUND)
