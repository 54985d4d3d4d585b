"""The files that the traced pipelines read, each of 24 records."""

import gzip

import numpy as np

import tfrwidget
from tests.support.files import encoded, example, frames, picture, write

COUNT = 24


def photo(n, height=40, width=56, channels=3, format="JPEG"):
    return {
        "image": encoded(picture(height, width, channels, n), format),
        "label": n % 4,
        "name": f"photo-{n}",
    }


def arrays(n):
    pixels, field = picture(40, 56, 3, n), picture(16, 20, 1, n) / 37 - 2
    return {
        "pixels": pixels.tobytes(),
        "planes": pixels.transpose(2, 0, 1).tobytes(),
        "height": 40,
        "width": 56,
        "depth": field.astype(np.float32).tobytes(),
        "label": n % 4,
    }


def row(n):
    length = 12 if n in (5, 14) else 2 + n % 5
    return {
        "tokens": [1 + (n + step) % 9 for step in range(length - 1)] + [40 if n == 9 else 1],
        "scores": np.zeros(3) if n in (4, 20) else np.array([0.1, 0.4, 0.9]) + n / 400,
        "grade": 1 + n % 3,
        "class": n % 3,
        "user_id": 2**31 + 7 if n in (2, 21) else 1000 + n,
        "item_id": 2**24 + 1 if n == 6 else 50 + n,
        "order_id": str(2**24 + 3 if n == 8 else 70 + n),
        "float_id": np.float32(2**25 + 4 if n == 10 else n),
        "views": 30_000_001 + n,
        "colour": ["red", "green", "teal" if n == 11 else "blue"][n % 3],
    }


def write_pipeline_data(folder):
    every = range(COUNT)
    photos = [photo(n) for n in every]
    files = {
        "photos": photos,
        "alpha": [photo(n, channels=4 if n in (3, 17) else 3, format="PNG") for n in every],
        "grey": [photo(n, channels=1 if n == 6 else 3) for n in every],
        "sizes": [photo(n, *((20, 30) if n in (5, 11) else (40, 56))) for n in every],
        "cut": [p | {"image": p["image"][:400]} if n == 7 else p for n, p in enumerate(photos)],
        "gaps": [{"image": p["image"]} if n in (9, 13) else p for n, p in enumerate(photos)],
        "arrays": list(map(arrays, every)),
        "rows": list(map(row, every)),
        "clips": [
            example({"label": n % 4}, {"frames": [photo(n + t, 16, 16)["image"] for t in range(3)]})
            for n in every
        ],
    }
    for name, records in files.items():
        write(folder / f"{name}.tfrecord", records)
    for shard in range(3):
        write(folder / f"shard-{shard}.tfrecord", files["gaps"][8 * shard : 8 * shard + 8])
        write(folder / f"part-{shard}.tfrecord", photos[8 * shard : 8 * shard + 8])
    (folder / "photos.tfrecord.gz").write_bytes(gzip.compress(frames(photos)))
    damaged = bytearray(frames(photos))
    damaged[len(frames(photos[:20])) + 100] ^= 1
    (folder / "damaged.tfrecord").write_bytes(damaged)
    fields = ({"field": (picture(6, 8, 1, n) / 9).astype(np.float32)} for n in every)
    tfrwidget.write(folder / "tensors.tfrecord", fields)
