"""explain gives a fault of the records the code, cause and records that diagnose gives it."""

import base64

import pytest

from tests.support.faulty import clip, depth, jpeg, noise, photo, pixels, png, sized, table, tensor
from tests.support.files import picture, wav
from tfrwidget._protos.tensor import serialize_tensor

RESHAPE = "Input to reshape is a tensor with {} values, but the requested shape has {}".format
BAD_JPEG, UNKNOWN = "Invalid JPEG data or crop window", "Unknown image file format"


def grey(n):
    return {"raw": picture(24, 32, 1, n).tobytes()}


def sized_grey(n):
    return grey(n) | {"height": 24, "width": 32}


RGBA, FLOATS = picture(24, 32, 4).tobytes(), (picture(24, 32, 1) / 255).astype("f4").tobytes()
# The sound record, what record 6 has instead, the error, and the code and words of the finding.
CASES = [
    (grey, {"raw": RGBA}, RESHAPE(3072, 768), "rare-length", "an alpha channel was kept"),
    (grey, {"raw": FLOATS}, RESHAPE(3072, 768), "rare-length", "written as float32"),
    (sized_grey, {"raw": RGBA}, RESHAPE(3072, 768), "size-mismatch", "alpha"),
    (pixels, {"raw": RGBA}, RESHAPE(3072, 2304), "rare-length", "alpha"),
    (pixels, {"raw": jpeg(6)}, RESHAPE(len(jpeg(6)), 2304), "rare-length", "JPEG data"),
    (
        depth,
        {"raw": noise(0, 768, dtype="f8").tobytes()},
        RESHAPE(1536, 768),
        "rare-length",
        "float64",
    ),
    (sized, {"height": 27}, RESHAPE(2496, 2592), "size-mismatch", "2,592 B"),
    (table, {"v": noise(0, 4)}, "Key: v.  Can't parse serialized Example.", "rare-count", ""),
    (table, {"v": noise(0, 4)}, "Shapes are: [tensor]: [4], [batch]: [5]", "rare-count", ""),
    (photo, {"image/encoded": jpeg(6)[:-40]}, BAD_JPEG, "cut-picture", ""),
    (photo, {"image/encoded": jpeg(6)[:-40]}, "image file is truncated", "cut-picture", ""),
    (photo, {"image/encoded": b""}, "Input is empty.", "bad-picture", "empty"),
    (photo, {"image/encoded": b"<html>"}, UNKNOWN, "bad-picture", "html"),
    (photo, {"image/encoded": base64.b64encode(jpeg(6))}, UNKNOWN, "base64", ""),
    (photo, {"image/encoded": jpeg(6, mode="L")}, RESHAPE(768, 2304), "odd-mode", "grey"),
    (photo, {"image/encoded": jpeg(6, 12, 16)}, RESHAPE(576, 2304), "size-mismatch", ""),
    (png, {"png": jpeg(6, 23, format="PNG")}, RESHAPE(2208, 2304), "rare-shape", "23×32"),
    (png, {"png": jpeg(6, format="TIFF")}, UNKNOWN, "unreadable-format", ""),
    (clip, {"wav": wav(6)[:-100]}, "Data too short when trying to read", "cut-sound", ""),
    (clip, {"wav": wav(6, subtype="PCM_24")}, "Can only read 16-bit WAV", "odd-sound", "24"),
    (tensor, {"t": serialize_tensor(noise(0, 5, 4))}, RESHAPE(20, 12), "rare-shape", ""),
    (tensor, {"t": b"raw"}, "Could not parse `serialized` as TensorProto", "bad-tensor", ""),
    (
        tensor,
        {"t": serialize_tensor(noise(0, 3, 4, dtype="f8"))},
        "Type mismatch between parsed tensor (double) and dtype (float)",
        "dtype-drifts",
        "",
    ),
]


def test_check_words_a_record_that_is_no_example_as_diagnose_does(dataset):
    ds = dataset([b"\x0b\xff\xfe" if n == 6 else table(n) for n in range(20)])
    (diagnosed,), (checked,) = ds.diagnose(), ds.check("{'id': tf.io.VarLenFeature(tf.int64)}")
    assert diagnosed.code == "foreign-record" and str(checked) == str(diagnosed)


@pytest.mark.parametrize(("make", "change", "error", "code", "words"), CASES, ids=lambda p: "")
def test_explain_says_what_diagnose_says(dataset, make, change, error, code, words):
    ds = dataset([make(n) | (change if n == 6 else {}) for n in range(20)])
    (diagnosed,), explained = ds.diagnose(), ds.explain(error)
    assert (diagnosed.code, diagnosed.records.tolist()) == (
        code,
        [6],
    ) and words in diagnosed.message
    assert [(f.code, f.message, f.records.tolist()) for f in explained] == [
        (code, diagnosed.message, [6])
    ]
