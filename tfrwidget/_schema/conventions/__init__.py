"""Meanings that come from how several features go together. Each refines the columns' guesses."""

from ..._protos.parsed import Key
from ..feature_type import FeatureType
from ..sample import Sample
from ..sidecars import Sidecars
from . import labels, objects, padding, pairs, sound, steps, tokens


def apply_conventions(sample: Sample, readings: dict[Key, FeatureType], sidecars: Sidecars) -> None:
    objects.mark_objects(sample, readings, sidecars)
    objects.mark_masks(sample, readings)
    steps.mark_episodes(sample, readings)
    steps.mark_frames(sample, readings)
    sound.mark_waveforms(sample, readings)
    padding.mark_valid(sample, readings)
    steps.mark_tracks(sample, readings)
    pairs.mark_sparse(sample, readings)
    pairs.mark_points(sample, readings)
    labels.mark_one_hot(sample, readings)
    padding.mark_tokens(sample, readings)
    tokens.mark_siblings(sample, readings)
