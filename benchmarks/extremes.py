"""Very large values and very wide files: the time to open and profile each, and the memory.

Words on the command line choose among the files.
"""

import io
import sys
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import tfrwidget

from .speed import measure

RANDOM = np.random.default_rng(0)


def _photograph(format: str) -> bytes:
    coarse, file = Image.fromarray(RANDOM.integers(0, 256, (300, 400, 3), np.uint8)), io.BytesIO()
    coarse.resize((8200, 6100), Image.Resampling.BICUBIC).save(file, format, compress_level=1)
    return file.getvalue()


FILES: dict[str, Callable[[], Iterable[dict[str, Any]]]] = {
    "50-megapixel JPEG": lambda: [{"image": _photograph("JPEG")}],
    "50-megapixel PNG": lambda: [{"image": _photograph("PNG")}],
    "10 million floats": lambda: [{"trace": RANDOM.normal(size=10**7).cumsum().astype("f4")}],
    "10 million ints": lambda: [{"ids": RANDOM.integers(0, 50_000, 10**7)}],
    "10,000 steps of 128": lambda: [
        {"frames": tfrwidget.Steps(list(RANDOM.normal(size=(10_000, 128)).astype("f4")))}
    ],
    "10,000 keys, 100 records": lambda: (
        {f"k{k}": k + n for k in range(10_000)} for n in range(100)
    ),
    "a new key in each of 100,000 records": lambda: ({f"k{n}": n} for n in range(100_000)),
    "one 500 MB record": lambda: [{"blob": RANDOM.bytes(500_000_000)}],
}


if __name__ == "__main__":
    for name, make in FILES.items():
        if not all(word in name for word in sys.argv[1:]):
            continue
        with tempfile.TemporaryDirectory() as folder:
            tfrwidget.write(path := Path(folder, "data.tfrecord"), make()).close()
            shown, profiled = measure("inspect", path), measure("profile", path)
            megabytes = path.stat().st_size / 1e6
        print(
            f"{name}: view and first card {shown['seconds']:.2f} s, {shown['memory']:.0f} MB, "
            f"{shown['memory'] / megabytes:.2f}x the file; "
            f"profile {profiled['seconds']:.2f} s, {profiled['memory']:.0f} MB"
        )
