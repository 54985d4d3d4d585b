"""Finds pictures that are one picture encoded again or resized.

The scan keeps a tiny grey thumbnail of each. Pairs whose thumbnails are close are then read again
and compared in detail, which tells a copy from the next frame of a video.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from .._base.arrays import Array
from .._base.errors import DecodeError
from .._schema.kinds.image import opened
from .._stats.fingerprints import Hashes

if TYPE_CHECKING:
    from PIL.Image import Image

THUMBNAIL_SIDE = 6
MOST_THUMBNAILS = 2_000_000
_ENTRY = np.dtype(
    [("address", "i8"), ("hash", "u8"), ("encoding", "u4"), ("pixels", "u1", THUMBNAIL_SIDE**2)]
)
_TABLES, _BITS, _NEIGHBOURS = 6, 16, 4
_ROWS_AT_ONCE = 1 << 16
_MOST_COPIES = 20
"""A picture that occurs more often is a placeholder."""
_SPARE_COMPARISONS = 50

# Differences in grey levels, of 255.
_FLAT = 4
_THUMBNAIL_TOLERANCE = 8
_DETAIL = 1.0
_MEAN_TOLERANCE, _PEAK_TOLERANCE, _COLOUR_TOLERANCE = 2.5, 16, 8.0
_REQUANTIZED_PEAK = 8


class Thumbnails:
    """Of the first MOST_THUMBNAILS pictures of a feature, at 56 bytes each."""

    def __init__(self) -> None:
        self.count = 0
        self.passed_over = 0
        self._chunks = [np.empty(0, _ENTRY)]

    def add(self, addresses: Array, hashes: Array, encodings: list[int], pixels: bytes) -> None:
        """`hashes` are of the stored bytes. Equal `encodings` mean one size, format and quality."""
        entries = np.empty(len(addresses), _ENTRY)
        entries["address"], entries["hash"], entries["encoding"] = addresses, hashes, encodings
        entries["pixels"] = np.frombuffer(pixels, np.uint8).reshape(-1, THUMBNAIL_SIDE**2)
        self._keep(entries[np.ptp(entries["pixels"], axis=1) > _FLAT])

    def merge(self, other: "Thumbnails") -> None:
        self.passed_over += other.passed_over
        self._keep(other.entries)

    @property
    def entries(self) -> Array:
        if len(self._chunks) > 1:
            self._chunks = [np.concatenate(self._chunks)]
        return self._chunks[0]

    def _keep(self, entries: Array) -> None:
        if len(kept := entries[: MOST_THUMBNAILS - self.count]):
            self._chunks.append(kept)
        self.count += len(kept)
        self.passed_over += len(entries) - len(kept)


class CopySearch:
    """A job that finds the close pairs, and compares each. `read` gives a picture by address.

    Frames of a video make endless pairs, so it gives up after so many have proved different.
    """

    def __init__(self, thumbnails: Thumbnails, read: Callable[[int], bytes]) -> None:
        self._entries, self._read = thumbnails.entries, read
        _, firsts, self._owners, copies = np.unique(
            self._entries["hash"], return_index=True, return_inverse=True, return_counts=True
        )
        self._firsts = firsts
        self._rows = firsts[copies <= _MOST_COPIES]
        self._tables_done = 0 if len(self._rows) > 1 else _TABLES
        self._pairs: Array = np.empty((0, 3), np.int64)
        """Whether the two are encoded alike, which puts them last, and their rows."""
        self._compared = 0
        self._spare = _SPARE_COMPARISONS + len(self._rows) // 100
        self._parents: dict[int, int] = {}

    @property
    def done(self) -> bool:
        return self._tables_done == _TABLES and not (self.uncompared and self._spare)

    @property
    def progress(self) -> float:
        return self._compared / max(1, len(self._pairs))

    @property
    def uncompared(self) -> int:
        return len(self._pairs) - self._compared

    def step(self) -> None:
        if self._tables_done < _TABLES:
            found = _close_pairs(self._entries, self._rows, seed=self._tables_done)
            self._pairs = np.unique(np.vstack([self._pairs, found]), axis=0)[:MOST_THUMBNAILS]
            self._tables_done += 1
        elif not self.done:
            rows = self._pairs[self._compared, 1:]
            first, second = sorted(map(self._root, rows.tolist()))
            if first != second:
                if is_same_picture(*map(self._read, self._entries["address"][rows].tolist())):
                    self._parents[second] = first
                else:
                    self._spare -= 1
            self._compared += 1

    def copies(self) -> Hashes:
        """The records of each picture that occurs in several encodings, under one hash."""
        roots = np.full(len(self._entries), -1)
        for row in list(self._parents):
            roots[[row, self._root(row)]] = self._root(row)
        roots = roots[self._firsts[self._owners]]
        found = Hashes()
        found.add(self._entries["hash"][roots[roots >= 0]], self._entries["address"][roots >= 0])
        return found

    def _root(self, row: int) -> int:
        while row in self._parents:
            row = self._parents[row]
        return row


def _close_pairs(entries: Array, rows: Array, seed: int) -> Array:
    """Sorts by the signs of random projections, which close thumbnails mostly share."""
    pixels, encodings = entries["pixels"], entries["encoding"]
    planes = np.random.default_rng(seed).normal(size=(THUMBNAIL_SIDE**2, _BITS)).astype("f4")
    planes -= planes.mean(axis=0)
    keys = []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = pixels[rows[start : start + _ROWS_AT_ONCE]].astype("f4")
        signs = (some @ planes > 0) @ (1 << np.arange(_BITS))
        keys.append(256.0 * signs + some.mean(axis=1))
    ordered, pairs = rows[np.argsort(np.concatenate(keys), kind="stable")], []
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        window = ordered[start : start + _ROWS_AT_ONCE + _NEIGHBOURS]
        some = pixels[window].astype(np.int16)
        for gap in range(1, _NEIGHBOURS + 1):
            both = np.sort([window[:-gap], window[gap:]], axis=0)
            are_alike = encodings[both[0]] == encodings[both[1]]
            distances = np.abs(some[:-gap] - some[gap:]).max(axis=1)
            is_close = distances <= np.where(are_alike, 1, _THUMBNAIL_TOLERANCE)
            pairs.append(np.vstack([are_alike, both]).T[is_close])
    return np.vstack(pairs)


def is_same_picture(first: bytes, second: bytes) -> bool:
    """Whether two pictures differ by no more than encoding or resizing explains."""
    try:
        (one, encoding), (other, other_encoding) = _loaded(first), _loaded(second)
    except DecodeError:
        return False
    width, height = np.clip(np.minimum(one.size, other.size) // 4, 8, 128).tolist()
    small, other_small = (_reduced(image, (width, height)) for image in (one, other))
    # Gradients and plain shapes are made alike over and over, and have few independent rows.
    if np.linalg.svd(small[..., 0], compute_uv=False)[3] < _DETAIL * (width * height) ** 0.5:
        return False
    if one.size == other.size and encoding == other_encoding:
        errors = np.abs(np.asarray(one, np.int16) - np.asarray(other))
        if encoding is None:
            return not errors.any()
        # Saving a JPEG again at its own quality leaves the brightness of most blocks as it was.
        if np.count_nonzero(errors[..., 0]) > errors[..., 0].size // 4:
            return False
        return bool(np.abs(small - other_small).max() <= _REQUANTIZED_PEAK)
    errors = np.abs(small - other_small)
    grey, colour = errors[..., 0], errors[..., 1:]
    is_close = grey.mean() <= min(_MEAN_TOLERANCE, small[..., 0].std() / 10)
    return bool(is_close and grey.max() <= _PEAK_TOLERANCE and colour.mean() <= _COLOUR_TOLERANCE)


def _loaded(data: bytes) -> tuple["Image", object]:
    """The picture as YCbCr, and what stands for its loss: None if the format has none."""
    with opened(data) as image:
        loss = getattr(image, "quantization", hash(data) if image.format == "WEBP" else None)
        image.draft("YCbCr", None)
        is_ready = image.mode == "YCbCr"
        return (image.copy() if is_ready else image.convert("RGB").convert("YCbCr")), loss


def _reduced(image: "Image", size: tuple[int, int]) -> Array:
    from PIL.Image import Resampling

    return np.asarray(image.resize(size, Resampling.BILINEAR), np.float32)
