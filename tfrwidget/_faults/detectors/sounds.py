"""Detects WAV files that are cut, or whose channels, rate or encoding differ from the rest."""

from collections import Counter
from collections.abc import Iterator

from ..._protos.parsed import Key
from ..._schema.kinds.wav import Wav
from ..._stats.finder import Measure
from ..catalogue.values import CutSounds, OddSounds, SoundTrait
from ..context import FeatureContext
from ..registry import detector

_PLAIN = SoundTrait.ENCODING.of(Wav(1, 1, 16, False, None))


@detector
def sound_faults(context: FeatureContext) -> Iterator[CutSounds | OddSounds]:
    for key, feature in context.columns:
        if feature.wavs:
            yield from cut_sounds(context, key)
            for trait in SoundTrait:
                found = odd_sounds(context, key, trait)
                yield from (odd for odd in found if odd.usual_count or len(odd.counts) > 1)


def cut_sounds(context: FeatureContext, key: Key) -> Iterator[CutSounds]:
    if found := context.finder.find(key, Measure.WAV, _is_cut):
        yield CutSounds(key, sum(found.counts().values()), addresses=found.addresses)


def odd_sounds(context: FeatureContext, key: Key, trait: SoundTrait) -> Iterator[OddSounds]:
    """Those unlike most; for the encoding, unlike what `decode_wav` reads, even if all are."""
    counts: Counter[str] = Counter()
    for wav, count in context.features[key].wavs.counts().items():
        if not wav.is_cut:
            counts[trait.of(wav)] += count
    usual = (
        _PLAIN if trait is SoundTrait.ENCODING else max(counts, key=counts.__getitem__, default="")
    )
    if odd := {variety: count for variety, count in counts.most_common() if variety != usual}:
        addresses = context.finder.find(key, Measure.WAV, _differs, trait, usual).addresses
        yield OddSounds(key, trait, odd, usual, counts[usual], addresses=addresses)


def _is_cut(wav: Wav | None) -> bool:
    return wav is not None and wav.is_cut


def _differs(wav: Wav | None, trait: SoundTrait, usual: str) -> bool:
    return wav is not None and not wav.is_cut and trait.of(wav) != usual
