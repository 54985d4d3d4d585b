import base64
import io
import re

import numpy as np
from PIL import Image

from tests.conftest import ROOT
from tests.support.files import encoded, picture, wav
from tfrwidget._protos.tensor import serialize_tensor

DOC = (ROOT / "docs/findings.md").read_text("utf-8")
DOCUMENTED = dict(re.findall(r"^\| `([a-z0-9-]+)` \| ([^|]+) \|[^|]+\|[^|]+\|$", DOC, re.M))
BOX = "image/object/bbox/"
LABEL, TEXT = "image/object/class/label", "image/object/class/text"


def jpeg(seed, height=24, width=32, mode="RGB", format="JPEG"):
    return encoded(Image.fromarray(picture(height, width, seed=seed)).convert(mode), format)


def noise(seed, *shape, dtype="float32"):
    return np.random.default_rng(seed).normal(size=shape).astype(dtype)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 255]) + data[at + 1 :]


def table(n):
    return {"id": n, "price": n + 0.5, "city": ["oslo", "lima", "pune"][n % 3], "v": noise(n, 5)}


def photo(n):
    return {"image/encoded": jpeg(n), "image/format": "jpeg", "image/height": 24, "image/width": 32}


def png(n):
    return {"png": jpeg(n, format="PNG")}


def pixels(n):
    return {"raw": picture(24, 32, seed=n).tobytes()}


def sized(n):
    return {"raw": picture(20 + n, 32, seed=n).tobytes(), "height": 20 + n, "width": 32, "depth": 3}


def depth(n):
    return {"raw": (picture(24, 32, 1, n) / 7).astype("f4").tobytes()}


def tensor(n):
    return {"t": serialize_tensor(noise(n, 3, 4))}


def detection(n):
    count = n % 3 + 1
    corners = {"xmin": 0.1, "ymin": 0.2, "xmax": 0.6, "ymax": 0.9}
    boxes = {BOX + name: value + np.arange(count) / 50 for name, value in corners.items()}
    return photo(n) | boxes | {LABEL: [1, 2, 1][:count], TEXT: ["cat", "dog", "cat"][:count]}


def tagged(n):
    return {"tokens": list(range(n % 7 + 2)), "tags": list(range(n, n + n % 7 + 2))}


def sparse(n):
    return {"x_indices": list(range(n % 4 + 2)), "x_values": noise(n, n % 4 + 2)}


def clip(n):
    return {"wav": wav(n)}


def classes(n):
    return {"id": n, "label": ["cat", "dog"][n % 2]}


def diagnose(ds, **options):
    report = ds.diagnose(**options)
    for finding in report:
        assert finding.severity in DOCUMENTED[finding.code] and finding.fix
    return report


def summary(ds):
    return [(f.code, f.severity, f.records.tolist()) for f in diagnose(ds)]


THUMBNAIL = b"\xff\xe1\x00\x06\xff\xd9\0\0"
ONE_BAD_RECORD = [
    # The healthy record, what record 6 has instead, and code, severity and words of the finding.
    (table, {"price": 6}, "kind-drifts error", "1 record has int64, the other 23 float32"),
    (table, {"v": []}, "kind-drifts error", "empty list has a kind"),
    (table, {"price": "NA"}, "kind-drifts error", "placeholder"),
    (table, {"price": ...}, "missing-key warning", "1 of 24"),
    (table, {"price": ..., "Price": 1.0}, "missing-key warning", "'Price'"),
    (table, {"price": ..., "city": ...}, "missing-key warning", "Likewise.*price"),
    (table, {"price": None}, "missing-key note", "no kind"),
    (table, {"v": noise(0, 4)}, "rare-count warning", "4 values, the other 23 have 5"),
    (table, {"id": []}, "rare-count warning", "default_value does not cover"),
    (table, {"price": np.nan}, "not-finite warning", "price: NaN"),
    (table, {"v": [0, 0, -np.inf, 0, 0]}, "not-finite warning", "v: infinity"),
    (table, {"city": "oslo\r"}, "stray-whitespace warning", "carriage return"),
    (classes, {"label": "\ufeffcat"}, "stray-whitespace warning", "byte order mark"),
    (clip, {"wav": wav(6)[:-100]}, "cut-sound error", "1 WAV file is cut short"),
    (clip, {"wav": wav(6, channels=2)}, "odd-sound warning", "2 channels, the rest 1 channel"),
    (clip, {"wav": wav(6, rate=8000)}, "odd-sound warning", "8,000 Hz, the rest 16,000 Hz"),
    (clip, {"wav": wav(6, subtype="PCM_24")}, "odd-sound warning", "24-bit PCM"),
    (detection, {LABEL: [0]}, "class-ids warning", "'cat' is id 1 in 31 boxes, and id 0 in 1"),
    (classes, {"label": "Cat"}, "name-spelling warning", "'Cat' and 'cat'"),
    (pixels, {"raw": picture(24, 32, 4).tobytes()}, "rare-length warning", "4 channels"),
    (pixels, {"raw": picture(24, 32, 1).tobytes()}, "rare-length warning", "1 channel"),
    (pixels, {"raw": picture(23, 32).tobytes()}, "rare-length warning", "1 row fewer"),
    (pixels, {"raw": (picture(24, 32) / 255).tobytes()}, "rare-length warning", "float64"),
    (depth, {"raw": noise(0, 24, 32, dtype="f8").tobytes()}, "rare-length warning", "float64"),
    (depth, {"raw": np.full(768, np.nan, "f4").tobytes()}, "not-finite warning", "as float32"),
    (sized, {"height": 27}, "size-mismatch error", "2,496 B, where the shape takes 2,592 B"),
    (sized, {"raw": picture(26, 32, 4).tobytes()}, "size-mismatch error", "4 channels"),
    (photo, {"image/encoded": jpeg(6)[:-40]}, "cut-picture error", "JPEG ends"),
    (photo, {"image/encoded": jpeg(6)[:30]}, "cut-picture error", "after 30 B"),
    (photo, {"image/encoded": b"\xff\xd8" + THUMBNAIL + jpeg(6)[2:-2]}, "cut-picture error", ""),
    (png, {"png": png(6)["png"][:-12]}, "cut-picture error", "Invalid PNG data"),
    (png, {"png": flipped(png(6)["png"], 99)}, "bad-picture error", "checksum"),
    (photo, {"image/encoded": flipped(jpeg(6), 24)}, "bad-picture error", "cannot be decoded"),
    (photo, {"image/encoded": b""}, "bad-picture error", "Input is empty"),
    (photo, {"image/encoded": b"<html>404</html>"}, "bad-picture error", "<html>404"),
    (photo, {"image/encoded": base64.b64encode(jpeg(6))}, "base64 error", "JPEG"),
    (photo, {"image/encoded": str(jpeg(6))}, "printed-value error", r"str\(bytes\)"),
    (photo, {"image/encoded": jpeg(6, mode="L")}, "odd-mode warning", "grey picture among RGB"),
    (photo, {"image/encoded": jpeg(6, mode="CMYK")}, "odd-mode warning", "CMYK"),
    (png, {"png": jpeg(6, mode="RGBA", format="PNG")}, "odd-mode warning", "4 channels"),
    (photo, {"image/encoded": jpeg(6, format="PNG")}, "wrong-format warning", "PNG.*says jpeg"),
    (png, {"png": jpeg(6, format="BMP")}, "odd-format warning", "BMP picture among PNG"),
    (png, {"png": jpeg(6, format="TIFF")}, "unreadable-format error", "TIFF"),
    (png, {"png": jpeg(6, 23, format="PNG")}, "rare-shape warning", "23×32"),
    (photo, {"image/height": 32, "image/width": 24}, "size-mismatch warning", "swapped"),
    (photo, {"image/encoded": jpeg(6, 12, 16)}, "size-mismatch warning", "12 high, 16 wide"),
    (tensor, {"t": serialize_tensor(noise(0, 3, 4, dtype="f8"))}, "dtype-drifts error", "float64"),
    (tensor, {"t": serialize_tensor(noise(0, 4, 3))}, "rare-shape warning", r"\[4, 3\]"),
    (tensor, {"t": serialize_tensor(noise(0, 3, 4) * np.nan)}, "not-finite warning", "NaN"),
    (tensor, {"t": noise(0, 3, 4).tobytes()}, "bad-tensor error", "no valid tensor"),
    (lambda n: {"a": npy(noise(n, 9))}, {"a": npy(noise(0, 9))[:-4]}, "bad-tensor error", "32 B"),
    (detection, {BOX + "xmax": [1.2]}, "box-outside warning", "bbox/xmax: .*xmax 1.2"),
    (detection, {BOX + "ymin": [0.95]}, "box-inverted error", "ymin > ymax"),
    (detection, {BOX + "xmax": [0.1]}, "box-no-area warning", "xmin 0.1.*xmax 0.1"),
    (detection, {BOX + "xmax": [0.11]}, "box-too-small warning", "under a pixel.*that is box 0"),
    (detection, {BOX + "xmax": [30.0], BOX + "ymax": [20.0]}, "box-in-pixels error", "unlike"),
    (detection, {BOX + "xmin": [0.1, 0.2]}, "unequal-lists error", "xmin: .*2 values for 1 box"),
    (detection, {LABEL: ...}, "unequal-lists error", "class/label.*0 values for 1 box"),
    (detection, {TEXT: ["cat\n"]}, "stray-whitespace warning", "newline"),
    (tagged, {"tags": [1, 2, 3]}, "unequal-lists warning", "tags"),
    (sparse, {"x_values": [1.0]}, "unequal-lists warning", "1 value against 4 values"),
]
