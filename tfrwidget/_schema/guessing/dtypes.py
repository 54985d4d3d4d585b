"""Which dtype raw bytes have, judged by the numbers that each would give.

Byte "lane" i is every byte whose offset is i modulo 8. In one-byte data the lanes are alike. In
wider types, the lane that holds the sign and exponent differs from those that hold low digits.
"""

from collections.abc import Sequence

import numpy as np

from ..._base.arrays import Array

_WINDOW = 48_000  # A multiple of 8 and 3, so that lanes and channels keep their phase.
_SEARCHED = 1 << 20
_ENOUGH_FOR_LANES = 96
_USED_OFTEN = 5
_ROUGHNESS_OF_NOISE = 5.6
_DEFAULTS = {1: "uint8", 2: "uint16", 4: "int32", 8: "int64"}
SIXTEEN_BIT = ("int16", "uint16")


def guess_dtype(items: Sequence[bytes], sizes: Sequence[int] = (8, 4, 2, 1)) -> str | None:
    """The dtype, of one of these item sizes, that the content supports; None if nothing does."""
    sizes = [size for size in sizes if all(len(item) % size == 0 for item in items)]
    data = b"".join(_window(item, _WINDOW // min(len(items), 8)) for item in items)
    if not data.strip(b"\0") or len(data) < 8:
        return None
    rows = np.frombuffer(data + bytes(-len(data) % 8), np.uint8).reshape(-1, 8)
    period = _lane_period(rows) if len(sizes) > 1 else 8
    with np.errstate(all="ignore"):
        for size in {4, 8}.intersection(sizes):  # 1.0 is too odd a pattern to need the lanes.
            if ((flags := np.frombuffer(data, f"<f{size}")) == flags.astype(bool)).all():
                return flags.dtype.name
        if 8 in sizes and period == 8 and _are_small(np.frombuffer(data, "<i8"), 1 << 31):
            return "int64"
        if 4 in sizes and period >= 4 and _are_small(np.frombuffer(data, "<i4"), 1 << 23):
            return "int32"
        if 4 in sizes and (period >= 4 or _has_exponents(data, 4)) and _is_float32(data, rows):
            return "float32"
        if 8 in sizes and (period == 8 or _has_exponents(data, 8)) and _is_float64(data, rows):
            return "float64"
        if 8 in sizes and period == 8 and _are_times(np.frombuffer(data, "<i8")):
            return "int64"
        if 2 not in sizes or len(data) < 32:
            return None
        if 1 not in sizes or _is_two_bytes(rows, period):
            return "float16" if _is_float16(data) else sixteen_bit_integer([data])
        if _has_paired_bytes(data) and _is_float16(data):
            return "float16"
    return None


def default_dtype(size: int) -> str:
    return _DEFAULTS[size]


def _window(item: bytes, size: int) -> bytes:
    size -= size % 24
    if len(item) <= size:
        return item
    # Zeros say nothing, and one stretch may be all background: take several of what is left.
    start = max(0, len(item) - _SEARCHED) // 48 * 24
    rows = np.frombuffer(item, "u8", min(len(item), _SEARCHED) // 24 * 3, start).reshape(-1, 3)
    item = np.compress((rows[:, 0] | rows[:, 1] | rows[:, 2]) != 0, rows, axis=0).tobytes()
    if len(item) <= size:
        return item
    stretch = size // 96 * 24
    starts = [(len(item) - stretch) * eighth // 8 // 24 * 24 for eighth in (1, 3, 5, 7)]
    return b"".join(item[start : start + stretch] for start in starts)


def _lane_distance(rows: Array, first: int, second: int) -> float:
    """The largest gap between the two lanes' cumulative distributions."""
    counts = [np.bincount(rows[:, lane], minlength=256) for lane in (first, second)]
    return float(np.abs(np.cumsum(counts[0] - counts[1])).max() / len(rows))


def _lane_period(rows: Array) -> int:
    if len(rows) < 24:
        return 8
    tolerance = max(0.04, 1.6 / np.sqrt(len(rows)))
    busy = rows[(rows != rows[:, :1]).any(axis=1)]
    rows = busy if len(busy) >= _ENOUGH_FOR_LANES else rows
    used = np.count_nonzero(rows, axis=0)
    for period in (8, 4, 2):
        half = period // 2
        # In sparse data, such as one-hot rows, the lanes differ only in which are ever used.
        fewer, more = np.sort(used[:period].reshape(2, half), axis=0)
        if ((fewer == 0) & (more >= _USED_OFTEN)).any():
            return period
        gaps = [_lane_distance(rows, lane, lane + half) for lane in range(8 - half)]
        if max(gaps) > max(tolerance, 2.2 / np.sqrt(len(rows))):
            return period
    return 1


def _has_exponents(data: bytes, size: int) -> bool:
    """Whether the words look like floats, where too few are in use for the lanes to show it."""
    words = np.frombuffer(data, np.uint8).reshape(-1, size)
    used = words[np.frombuffer(data, f"<u{size}") != 0]
    if len(used) < 2 or not used[:, -1].all():
        return False
    if len(used) <= 0.6 * len(words):
        return True
    spreads = (used[:256] & 0x7F).std(axis=0)
    return bool(spreads[-1] < 8 and spreads[:-2].min() > 25)


def _are_small(values: Array, bound: int) -> bool:
    return bool(((values > -bound) & (values < bound)).all())


def _are_times(values: Array) -> bool:
    is_narrow = len(values) > 3 and values.min() > 0 and np.ptp(values) < values.min() / 100
    return bool(is_narrow and (np.diff(values) > 0).mean() > 0.7)


def _is_plausible(values: Array) -> bool:
    finite = np.abs(values[np.isfinite(values) & (values != 0)])
    finite = finite[(finite < 3.4e38) | (finite > 3.41e38)]  # The largest float32 marks "no data".
    broken = np.isnan(values) & (values.view(f"u{values.itemsize}") & 0xFFFF != 0)
    if not len(finite) or broken.mean() > 0.002:
        return False
    usual = (finite > 1e-12) & (finite < 1e12)
    return bool(usual.mean() > 0.97 and 1e-7 < np.median(finite) < 1e10)


def _repeats_top_byte(rows: Array, lane: int, top: int) -> bool:
    """Whether a lane follows the top one, as in a run of narrower numbers."""
    mine, tops = (rows[:, index].astype(int) & 0x7F for index in (lane, top))
    used = tops != 0
    if not used.any() or len(np.unique(mine[used])) < 4:
        return False
    return bool((np.abs(mine - tops)[used] <= 12).mean() > 0.7)


def _is_float32(data: bytes, rows: Array) -> bool:
    values = np.frombuffer(data, "<f4")
    is_round_float64 = len(data) % 8 == 0 and not values[::2].view("u4").any()
    return not is_round_float64 and _is_plausible(values) and not _repeats_top_byte(rows, 1, 3)


def _is_float64(data: bytes, rows: Array) -> bool:
    return _is_plausible(np.frombuffer(data, "<f8")) and not _repeats_top_byte(rows, 5, 7)


def _is_two_bytes(rows: Array, period: int) -> bool:
    low, high = rows[:, 0::2].ravel().astype(int), rows[:, 1::2].ravel().astype(int)
    if (low == high).all():  # 8-bit pixels scaled by 257.
        return len(np.unique(low)) > 8 and not (rows[:, 0] == rows[:, 2]).all()
    if period == 4 and (rows[:, 3] == 255).mean() > 0.3 > (rows[:, 1] == 255).mean():
        return False  # An alpha channel.
    if not high.any() or not low.any():
        return True

    def roughness(lane: Array) -> float:
        steps = (np.abs((lane[lag:] - lane[:-lag] + 128) % 256 - 128) for lag in (1, 2, 3, 4))
        return min(float(np.log2(1 + step).mean()) for step in steps)

    is_scaled = len(np.unique(low[high == np.bincount(high).argmax()])) == 1
    margin = 0.3 if roughness(low) > _ROUGHNESS_OF_NOISE - 0.15 else 1.2
    return roughness(low) > roughness(high) + margin or (is_scaled and period == 2)


def _has_paired_bytes(data: bytes) -> bool:
    """Whether the bytes that are not zero come in aligned pairs, as those of float16 tracks do."""
    pairs = np.frombuffer(data, np.uint8).reshape(-1, 2)
    used = pairs[np.frombuffer(data, "<u2") != 0]
    if len(used) < 4 or len(used) > 0.9 * len(pairs):
        return False
    is_high_used = (used[:, 1] != 0).mean() > 0.98
    return bool(is_high_used and _lane_distance(used, 0, 1) > max(0.2, 1 / np.sqrt(len(used))))


def _is_float16(data: bytes) -> bool:
    """Whether two-byte words are floats. Integers from about 5,000 to 25,000 look much the same."""
    codes = np.frombuffer(data, "<u2")
    halves = np.abs(codes.view("<f2").astype(np.float32))
    used = halves[(halves != 0) & (codes & 0x7FFF != 0x7E00)]  # That is NumPy's NaN.
    if not len(used) or not np.isfinite(used).all():
        return False
    median, tiny = np.median(used), (used < 2e-4).mean()
    if not 1.5e-3 < median <= 1024 or tiny > 0.2:
        return False
    is_modest = used.max() <= 1024 and tiny < 0.01 and median > 5e-3
    is_fraction = used.max() <= 1 and median > 0.1
    if is_modest and (is_fraction or codes.max() >= 0x8000):
        return True
    # The step between float16 values doubles at each power of two, and so does the share of
    # values that each bit pattern gets. Among integers nothing happens at those patterns.
    counts = np.bincount(codes & 0x7FFF, minlength=0x8000).reshape(32, 1024)[2:]
    counts = np.minimum(counts, 3 * np.median(counts[counts > 0]))  # Rounding piles values up.
    below, above = counts[:, -96:].sum(), counts[:, 1:97].sum()
    if below + above >= 300 and np.count_nonzero(counts) >= 1000:
        return bool(above > (1.35 if is_modest else 1.55) * below)
    is_sparse = len(used) < 0.7 * len(codes) and codes.max() < 0x7800
    return bool(is_modest or is_sparse)


def has_top_bit(data: bytes) -> bool:
    """Whether, as 16-bit numbers, any is negative or else over 32,767."""
    return len(data) % 2 == 0 and bool(np.frombuffer(data, "<i2").min(initial=0) < 0)


def sixteen_bit_integer(items: Sequence[bytes]) -> str:
    """int16 or uint16. If no number has its top bit set, both give the same values."""
    parts = []
    for item in items:
        numbers = np.frombuffer(item, "<u2")
        start = max(0, int((numbers >= 0x8000).argmax()) - _WINDOW // 8)
        parts.append(numbers[start : start + _WINDOW // 2])
    unsigned = np.concatenate(parts).astype(np.int32)
    is_high = unsigned >= 0x8000
    if not is_high.any():
        return "uint16"
    if (unsigned[is_high] == 0x8000).all() and unsigned[~is_high].max(initial=0) < 0x7000:
        return "int16"  # -32768 marks "no data".
    signed = unsigned - 0x10000 * is_high
    # The wrong sign makes neighbours jump by the whole range. 12 apart is the same channel.
    crossings = np.flatnonzero(is_high[12:] != is_high[:-12])
    if not len(crossings):
        return "int16" if unsigned[is_high].min() > 0xE000 else "uint16"
    jumps = [np.abs(v[crossings + 12] - v[crossings]).sum() for v in (signed, unsigned)]
    # A few large ids also jump less as negatives, but not by as much as true negatives do.
    margin = 1 if is_high.mean() > 0.3 else 0.4
    return "int16" if jumps[0] < margin * jumps[1] else "uint16"
