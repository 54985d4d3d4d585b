"""What the figures that are found on first use cost, beside the profile of the same records."""

import argparse
import io
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from PIL import Image

import tfrwidget
from tfrwidget._protos.tensor import serialize_tensor

RNG = np.random.default_rng(0)


def _padded_ids() -> dict[str, Any]:
    mask = (np.arange(128) < RNG.integers(20, 160)).astype(np.int64)
    return {"input_ids": RNG.integers(1, 32_000, 128) * mask, "input_mask": mask}


def _jpeg() -> bytes:
    coarse = Image.fromarray(RNG.integers(0, 256, (20, 26, 3), np.uint8))
    coarse.resize((640, 480), Image.Resampling.BILINEAR).save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


def _scene(picture: bytes) -> dict[str, Any]:
    low = RNG.random((2, 8), np.float32) / 2
    corners = zip(("xmin", "ymin", "xmax", "ymax"), [*low, *(low + 0.2)], strict=True)
    return {"image/encoded": picture, "image/object/class/label": RNG.integers(1, 80, 8)} | {
        f"image/object/bbox/{name}": values for name, values in corners
    }


def _timed(action: Callable[[], Any]) -> tuple[Any, float]:
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def measure(
    title: str, count: int, record: Callable[[], Any], figure: Callable[[tfrwidget.Profile], Any]
) -> tuple[float, float]:
    with TemporaryDirectory() as folder:
        tfrwidget.write(path := Path(folder, "data.tfrecord"), (record() for _ in range(count)))
        with tfrwidget.open(path, read_as={"raw": "float32[-1, 7]"}) as dataset:
            profile, profiling = _timed(dataset.profile)
            found, decoding = _timed(lambda: figure(profile))
    assert found is not None
    print(
        f"{title}, {count:,} records: {decoding:.2f} s, "
        f"{decoding / profiling:.1f}x the profile's {profiling:.2f} s"
    )
    return decoding, profiling + decoding


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    count, picture = parser.parse_args().records, _jpeg()

    def steps() -> Any:
        return RNG.random((20, 7), np.float32)

    measure("true lengths", count, _padded_ids, lambda p: p.features["input_ids"].true_lengths)
    raw = measure(
        "raw tensors", count, lambda: {"raw": steps().tobytes()}, lambda p: p.features["raw"].std
    )
    serialized = measure(
        "serialized tensors",
        count,
        lambda: {"t": serialize_tensor(steps())},
        lambda p: p.features["t"].std,
    )
    print(
        f"serialized over raw tensors: {serialized[0] / raw[0]:.2f}x; "
        f"with their profiles {serialized[1] / raw[1]:.2f}x"
    )
    measure(
        "640x480 JPEG channels",
        count // 10,
        lambda: _scene(picture),
        lambda p: p.features["image/encoded"].dimensions,
    )
    measure("audit", count // 10, lambda: _scene(picture), lambda p: p.objects)


if __name__ == "__main__":
    main()
