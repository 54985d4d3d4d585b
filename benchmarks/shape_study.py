"""How often the first guess at a raw array is right, and how often scrambled pixels are noticed.

Nothing but the values is stored. The guesser was not tuned on the held-out set.
"""

import argparse
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.shape_sets import HELD_OUT, TUNING, StudySet
from tfrwidget._base.arrays import Array
from tfrwidget._protos.parsed import Key, Parsed, object_array
from tfrwidget._schema.guessing.column import guess_reading
from tfrwidget._schema.guessing.scramble import find_scramble
from tfrwidget._schema.sample import Sample
from tfrwidget._schema.value import Value

USUAL_SIDES = (28, 32, 48, 64, 96, 128, 160, 224, 256, 299, 320, 480, 512)
FLAT_LENGTHS = (64, 128, 256, 300, 512, 768, 784, 1024, 2048, 3072, 4096, 12_288, 65_536)
ENCODINGS: dict[str, Callable[[Array], Array]] = {
    "uint8": lambda pixels: pixels.round().astype("u1"),
    "uint16, full range": lambda pixels: (pixels * 257).astype("u2"),
    "uint16, 12 bits": lambda pixels: (pixels * 16).astype("u2"),
    "uint16, 7,000 to 20,000": lambda pixels: (7000 + pixels * 51).astype("u2"),
    "int16, signed": lambda pixels: (pixels * 8 - 1000).astype("i2"),
    "int32": lambda pixels: pixels.round().astype("i4"),
    "int64": lambda pixels: pixels.round().astype("i8"),
    "float16, 0 to 1": lambda pixels: (pixels / 255).astype("f2"),
    "float32, 0 to 1": lambda pixels: (pixels.round() / 255).astype("f4"),
    "float32, 0 to 255": lambda pixels: pixels.round().astype("f4"),
    "float32, standardised": lambda pixels: ((pixels - 114) / 58).astype("f4"),
    "float64, 0 to 1": lambda pixels: pixels.round().astype("f8") / 255,
}
SETS = {"tuning": TUNING, "held-out": HELD_OUT}
KEY = Key("value")
Outcome = tuple[bool, list[str]]
"""Whether a trial came out right, and the groups in which it counts."""


def first_guess(stored: list[Array]) -> Array | None:
    records = [Parsed("Example", {KEY.name: values}) for values in stored]
    sample = Sample(records)
    try:
        return np.asarray(
            Value(KEY, guess_reading(sample.columns[KEY], sample), records[0]).decoded
        )
    except ValueError:
        return None


def comes_back(arrays: Any) -> bool:
    """Whether the first array, stored raw, decodes to its own dtype and shape."""
    got = first_guess([object_array([array.tobytes()]) for array in arrays])
    return got is not None and (got.dtype, got.shape) == (arrays[0].dtype, arrays[0].shape)


def crop(photo: Image.Image, shape: tuple[int, int], channels: int, rng: Any) -> Array:
    scale = min(photo.height / shape[0], photo.width / shape[1]) * rng.uniform(0.5, 0.99)
    height, width = shape[0] * scale, shape[1] * scale
    top, left = rng.uniform(0, photo.height - height), rng.uniform(0, photo.width - width)
    box = (left, top, left + width, top + height)
    bands = [
        np.asarray(band.convert("F").resize(shape[::-1], Image.Resampling.BILINEAR, box))
        for band in photo.convert("L" if channels == 1 else "RGB").split()
    ]
    bands += [np.full(shape, 255.0)] * (channels == 4)
    return np.stack(bands, axis=-1).astype(float) if channels > 1 else bands[0].astype(float)


class Trials:
    """Each public method makes one file, and says how the guess at it came out."""

    def __init__(self, study_set: StudySet, seed: int) -> None:
        self._set = study_set
        self._photos = study_set.pictures()
        self._rng = np.random.default_rng(seed)

    def _one_of(self, *choices: Any) -> Any:
        return choices[self._rng.integers(len(choices))]

    def _count(self) -> int:
        return int(self._one_of(1, 4, 8))

    def _size(self) -> tuple[int, int]:
        rng = self._rng
        sides = rng.choice(USUAL_SIDES, 2) if rng.random() < 0.5 else rng.integers(24, 400, 2)
        return int(sides[0]), int(sides[int(rng.random() < 0.7)])

    def _crop(self, shape: tuple[int, int], channels: int) -> Array:
        return crop(self._one_of(*self._photos), shape, channels, self._rng)

    def pictures(self) -> Iterator[Outcome]:
        encoding = self._one_of(*ENCODINGS) if self._rng.random() < 0.7 else "uint8"
        channels, count = self._one_of(1, 3, 3, 4), self._count()
        differ = self._rng.random() < 0.25
        shapes = [self._size() for _ in range(count)] if differ else [self._size()] * count
        pictures = [ENCODINGS[encoding](self._crop(shape, channels)) for shape in shapes]
        yield comes_back(pictures), ["", encoding, f"{channels} channels", f"{count} records"]

    def channels_first(self) -> Iterator[Outcome]:
        encode = ENCODINGS[self._one_of("uint8", "uint8", "float32, 0 to 1", "float16, 0 to 1")]
        shape = (32, 32) if self._rng.random() < 0.5 else self._size()
        pictures = [encode(self._crop(shape, 3)).transpose(2, 0, 1) for _ in range(self._count())]
        yield comes_back(pictures), ["", "32 by 32" if shape == (32, 32) else "other sizes"]

    def tracks(self) -> Iterator[Outcome]:
        steps, width = self._one_of(256, 896, 1024, 2048), self._one_of(3, 6, 12, 32, 50, 164)
        dtype = self._one_of("float16", "float16", "float32")
        yield (
            comes_back(self._set.tracks(self._count(), steps, width, self._rng).astype(dtype)),
            [dtype],
        )

    def sparse(self) -> Iterator[Outcome]:
        dtype = self._one_of("uint8", "uint16", "int32", "int64", "float16", "float32", "float64")
        length, density = self._one_of(*FLAT_LENGTHS[5:]), self._one_of(0.005, 0.02, 0.1)
        arrays = self._set.sparse(self._count(), length, density, self._rng)
        yield comes_back(arrays.clip(max=255).astype(dtype)), ["", dtype]

    def periodic(self) -> Iterator[Outcome]:
        period, periods = self._one_of(12, 24, 24, 48, 96, 100), self._one_of(14, 28, 30, 60, 90)
        yield (
            comes_back(self._set.periodic(self._count(), period, periods, self._rng).astype("f4")),
            [""],
        )

    def stay_flat(self) -> Iterator[Outcome]:
        kind = self._one_of("random ids", "padded ids", "embeddings", "random walk", "noise")
        length = self._one_of(*FLAT_LENGTHS)
        arrays = [_flat_array(kind, length, self._rng) for _ in range(self._count())]
        if kind == "noise" or self._rng.random() < 0.5:
            arrays = [object_array([array.tobytes()]) for array in arrays]
        got = first_guess(arrays)
        yield got is not None and got.ndim == 1, ["", kind]

    def scrambles(self) -> Iterator[Outcome]:
        height, width = self._size()
        picture = self._crop((height, width), self._one_of(1, 3)).round()
        yield find_scramble(picture) is None, ["sound pictures left alone"]
        if height != width:
            found = find_scramble(picture.reshape(width, height, *picture.shape[2:]))
            yield bool(found and found.shape == picture.shape), ["swapped sides found"]
        if picture.ndim == 3:
            found = find_scramble(picture.transpose(2, 0, 1).reshape(picture.shape))
            yield bool(found and found.shape == (3, height, width)), ["channel order found"]


def _flat_array(kind: str, length: int, rng: Any) -> Array:
    if kind == "random ids":
        return np.asarray(rng.integers(0, rng.choice([100, 30_000]), length))
    if kind == "padded ids":
        return np.asarray(
            rng.zipf(1.2, length) % 30_000 * (np.arange(length) < rng.integers(length))
        )
    if kind == "embeddings":
        shared = np.random.default_rng(length).normal(size=length)
        return np.asarray(shared + rng.normal(size=length), "f4")
    if kind == "random walk":
        return np.asarray(rng.normal(size=length).cumsum(), "f4")
    return np.asarray(rng.integers(0, 256, length), "u1")


def main() -> None:
    kinds = [name for name in vars(Trials) if not name.startswith("_")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--trials", type=int, default=500, help="files of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    arguments = parser.parse_args()
    for name, kind in product(arguments.sets, arguments.kinds):
        trial = getattr(Trials(SETS[name], arguments.seed), kind)
        right: Counter[str] = Counter()
        tried: Counter[str] = Counter()
        for _ in range(arguments.trials):
            for is_right, groups in trial():
                tried.update(groups)
                right.update(groups if is_right else [])
        for group in sorted(tried):
            share = right[group] / tried[group]
            print(f"{name:10}{kind:15}{group:26}{share:7.1%} right of {tried[group]}")


if __name__ == "__main__":
    main()
