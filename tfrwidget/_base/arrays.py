"""The type of a NumPy array of any dtype, a hash for integers, and unaligned views."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
GOLDEN_GAMMA = np.uint64(0x9E3779B97F4A7C15)
"""2**64 over the golden ratio: an odd multiplier that spreads consecutive integers evenly."""


def splitmix64(numbers: Array) -> Array:
    """A well-mixed uint64 for each integer n: the first output of SplitMix64 seeded with n.

    Different integers give different results.
    """
    return mix_bits(numbers.astype(np.uint64) + GOLDEN_GAMMA)


def mix_bits(words: Array) -> Array:
    """SplitMix64's finaliser, applied in place to uint64s. Zero stays zero."""
    words ^= words >> np.uint64(30)
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


def distinct(numbers: Array) -> Array:
    """Ascending, each once. `np.unique` hashes integers, which is slow for a million of them."""
    ordered = np.sort(numbers)
    is_first = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_first[1:])
    return np.asarray(ordered[is_first])


def is_constant(numbers: Array) -> bool:
    """Whether integers are all equal. Comparing bytes costs less, and holds on to the GIL.

    A NumPy call that lets go of it for a microsecond may wait far longer to have it back.
    """
    listed = numbers.tobytes()
    return listed.startswith(memoryview(listed)[numbers.itemsize :])


def unaligned(data: Any, dtype: str) -> Array:
    """A view whose item i is the number that starts at byte i."""
    count = max(0, len(data) - np.dtype(dtype).itemsize + 1)
    return np.ndarray((count,), dtype, data, strides=(1,))


def reuse_freed_memory() -> None:
    """For a pass over many blocks, whose buffers would each be mapped and faulted in afresh.

    Freeing one large buffer makes glibc keep that much (see M_MMAP_THRESHOLD in mallopt(3)).
    """
    np.empty(30 << 20, np.uint8)
