"""The height, width and channels of a picture that is stored as a flat run of numbers.

In a picture, a pixel is like the one beside it and the one a whole row further on, and unlike
those between. So the mean squared difference, as a function of lag, dips sharply at the width.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._base.arrays import Array
from .lags import WINDOW, difference_at, divisors, lag_profile, window
from .series import is_periodic_series

_SHORTEST_SIDE = 8
_MOST_ELONGATED = 40
_MOST_PLANES = 16


class Layout(NamedTuple):
    """How a picture is stored. `planar` means channels first: one whole plane after another."""

    height: int
    width: int
    channels: int
    planar: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        if self.channels == 1:
            return self.height, self.width
        if self.planar:
            return self.channels, self.height, self.width
        return self.height, self.width, self.channels


def count_channels(arrays: Sequence[Array]) -> int:
    """Interleaved channels make the step to the next value depend on the position in the pixel."""
    windows = [window(array, WINDOW // 2) for array in arrays[:4]]
    steps = [np.diff(part)[: (len(part) - 1) // 12 * 12].reshape(-1, 12) for part in windows]
    # Clipped, so that a few tall edges, such as the seams between rows, count for little.
    steps = [
        np.clip(step / np.median(np.abs(step[step != 0])), -1.5, 1.5)
        for step in steps
        if step.any()
    ]
    if not steps:
        return 1
    sizes = np.mean([np.abs(step).mean(axis=0) for step in steps], axis=0)
    drifts = np.array([step.mean(axis=0) for step in steps])
    moves = sum(np.count_nonzero(step) for step in steps) / len(steps)

    def contrast(phases: Array, period: int, within: int) -> float:
        folded = phases.reshape(-1, 12 // period, period).mean(axis=1)
        spread = np.ptp(folded.reshape(-1, period // within, within), axis=1).max(axis=1)
        return float(spread.mean() / sizes.mean())

    contrasts = {
        3: contrast(drifts, 3, 1),
        4: contrast(drifts, 4, 2),
        2: contrast(drifts, 2, 1) / 3,
    }
    if sizes.max() > 0.1:  # Grey saved as RGB steps only from one pixel to the next.
        contrasts[3] = max(contrasts[3], contrast(sizes, 3, 1))
    threshold = max(0.3, 10 / math.sqrt(moves))
    possible = [c for c in (3, 4, 2) if all(len(array) % c == 0 for array in arrays)]
    # The seams of narrow rows pass for a fourth channel, but a real one repeats 4 further on.
    if sum(difference_at(part, 4) - difference_at(part, 1) for part in windows) > 0:
        possible = [c for c in possible if c == 3]
    best = next((c for c in possible if contrasts[c] > threshold), 1)
    return 4 if best == 3 and 4 in possible and contrasts[4] > contrasts[3] else best


def ranked_widths(arrays: Sequence[Array], channels: int) -> list[int]:
    """The widths at which the rows of these equally long arrays line up, best first."""
    pixels = len(arrays[0]) // channels
    widths = [
        width
        for width in divisors(pixels)
        if min(width, pixels // width) >= _SHORTEST_SIDE
        and 1 / _MOST_ELONGATED <= width * width / pixels <= _MOST_ELONGATED
    ]
    if not widths:
        return []
    size = max(WINDOW // 2, 24 * math.isqrt(pixels))
    profiles, seen = [], 0
    for array in arrays:
        part = window(array, size * channels, 12 * channels).reshape(-1, channels)
        with np.errstate(over="ignore", invalid="ignore"):  # Other bytes, read as floats.
            grey = part[:, :3].sum(axis=1)
            variance = grey.var()
        if seen < WINDOW and 0 < variance < np.inf:
            profiles.append(lag_profile(grey, min(len(grey) // 2, 2 * widths[-1])) / variance)
            seen += len(grey)
    if not profiles:
        return []
    profile = np.mean(profiles, axis=0)
    threshold = min(0.9, 1 - 7 / math.sqrt(seen))
    fitting = [width for width in widths if _dips_at(profile, width, threshold)]
    return sorted(fitting, key=lambda width: float(profile[width]))


def _dips_at(profile: Array, width: int, threshold: float) -> bool:
    if width * 3 // 2 >= len(profile):
        return False
    before = profile[width // 2 : width - width // 8].mean()
    after = profile[width + width // 8 + 1 : width * 3 // 2 + 1].mean()
    shoulder, dip = min(before, after), profile[width]
    return bool(
        dip < threshold * shoulder
        and profile[1] < threshold * shoulder
        and dip <= 1.6 * profile[width - 3 : width + 4].min() + 0.01 * shoulder
        # A repeating wave dips at every period; a picture first dips at its width.
        and profile[width // 4 : width * 3 // 4 + 1].min() > dip + 0.01 * shoulder
    )


def find_layout(arrays: Sequence[Array], channels: int = 0) -> Layout | None:
    """The picture that these equally long arrays hold, if any."""
    channels = channels or count_channels(arrays)
    if len(arrays[0]) % channels or not (widths := ranked_widths(arrays, channels)):
        return None
    height, width = len(arrays[0]) // channels // widths[0], widths[0]
    if channels > 1:
        return Layout(height, width, channels)
    if (planes := _count_planes(arrays, height, width)) > 1:
        return Layout(height // planes, width, planes, planar=True)
    return None if is_periodic_series(arrays, width) else Layout(height, width, 1)


def _count_planes(arrays: Sequence[Array], height: int, width: int) -> int:
    """How many channels-first planes make up what looks like one tall grey picture."""
    counts = range(min(_MOST_PLANES, height // _SHORTEST_SIDE), 1, -1)
    if not (possible := [count for count in counts if height % count == 0]):
        return 1
    thinned = [array.reshape(height, width)[:, :: max(1, width // 64)] for array in arrays[:12]]
    pictures = np.array([window(rows.ravel(), rows.size).reshape(rows.shape) for rows in thinned])
    pictures /= np.maximum(pictures.std(axis=(1, 2), keepdims=True), 1e-30)
    steps = np.abs(np.diff(pictures, axis=1)).mean(axis=(0, 2))
    for count in possible:
        is_squarer = height * height > count * width * width
        # One picture may have an edge at its middle or its thirds by chance, but not several.
        is_several = len(arrays) >= 3
        is_likely = (is_squarer and (is_several or count > 2)) or (is_several and count == 3)
        if is_likely and _has_seams(steps, height // count):
            return count
    return 3 if 3 in possible and _share_edges(pictures[:4]) else 1


def _has_seams(steps: Array, rows: int) -> bool:
    """Whether the step from one row to the next jumps after every `rows` rows."""
    seams = np.arange(rows - 1, len(steps), rows)
    beside = np.max([steps[seams + shift] for shift in (-2, -1, 1, 2)], axis=0)
    is_tallest = np.median(steps[seams]) > np.delete(steps, seams).max()
    return bool(is_tallest and (steps[seams] > 1.3 * beside).all())


def _share_edges(pictures: Array) -> bool:
    """Whether the thirds of these pictures have their edges in the same places, as colours do."""
    edges = np.diff(pictures.reshape(len(pictures), 3, -1, pictures.shape[2]), axis=3)
    across = np.abs(np.diff(edges, axis=1)).mean()
    within = np.abs(edges - np.roll(edges, edges.shape[2] // 3, axis=2)).mean()
    return bool(across < 0.6 * within)
