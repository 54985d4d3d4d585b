"""explain answers NumPy and PyTorch in their own code, and claims only what the records show."""

import json

import pytest

from tests.support.faulty import detection, jpeg, noise
from tests.support.files import example, picture, write

RESHAPE = "Input to reshape is a tensor with {} values, but the requested shape has {}".format
PEER = """
import io, json, sys
import numpy as np, torch, tfrwidget
from PIL import Image

def decoded(data):
    return np.array(Image.open(io.BytesIO(data)))

results = {}
for name, (path, step) in json.load(open(sys.argv[1])).items():
    ds = tfrwidget.open(path)
    records = [
        {"x": [s[0] for s in r.feature_lists["x"]] if r.feature_lists else r.features["x"]}
        for r in ds
    ]
    records = [{"x": r["x"][0] if len(r["x"]) == 1 else r["x"]} for r in records]
    array = torch.tensor if "torch" in step else np.asarray
    batch = [array(r["x"]) for r in records if getattr(r["x"], "dtype", object) != object]
    try:
        for parsed in records:
            x = parsed["x"]
            eval(step)
    except Exception as error:
        first = ds.explain(error)[0]
        shapes = {str(list(eval(first.snippet).shape)) for parsed in records}
        results[name] = first.code, first.fix, sorted(shapes)
print(json.dumps(results))
"""


def among(usual, odd):
    return [{"x": odd if n == 4 else usual(n)} for n in range(9)]


FLOATS = [{"x": (picture(24, 32, seed=n) / 255).astype("f4").tobytes()} for n in range(9)]
LISTS = [{"x": noise(n, n + 2)} for n in range(5)]
FRAMES = [example({}, {"x": [jpeg(n), jpeg(n, mode="L" if n == 4 else "RGB")]}) for n in range(9)]
CMYK, GREY = among(jpeg, jpeg(4, mode="CMYK")), among(jpeg, jpeg(4, mode="L"))
RAW = [{"x": picture(24, 32, seed=n).tobytes()} for n in range(9)]
TENSOR, SHAPE = "torch.from_numpy(decoded(x))", [24, 32, 3]
# The records, the step that fails, and the code of the finding and the shape that its line gives.
CASES = {
    "CMYK": (CMYK, "decoded(x).reshape(24, 32, 3)", "odd-mode", SHAPE),
    "resize": (GREY, "decoded(x).reshape(50, 70, 3)", "wrong-shape", [50, 70, 3]),
    "raw resize": (RAW, "np.frombuffer(x, 'u1').reshape(9, 9, 3)", "wrong-shape", [9, 9, 3]),
    "dtype": (FLOATS, "np.frombuffer(x, 'u1').reshape(24, 32, 3)", "wrong-dtype", SHAPE),
    "encoded": (CMYK[:4], "np.frombuffer(x, 'u1').reshape(24, 32, 3)", "wrong-decoder", SHAPE),
    "raw": (RAW, "decoded(x)", "wrong-decoder", SHAPE),
    "stack": (LISTS, "np.stack(batch)", "varying-size", [5, 6]),
    "frames": (FRAMES, "decoded(x[1]).reshape(24, 32, 3)", "odd-mode", [2, *SHAPE]),
    "torch grey": (GREY, f"{TENSOR}.view(24, 32, 3)", "odd-mode", SHAPE),
    "torch resize": (GREY, f"{TENSOR}.view(64, 64, 3)", "wrong-shape", [64, 64, 3]),
    "torch dtype": (
        FLOATS,
        "torch.frombuffer(bytearray(x), dtype=torch.uint8).view(24, 32, 3)",
        "wrong-dtype",
        SHAPE,
    ),
    "torch stack": (LISTS, "torch.stack(batch)", "varying-size", [5, 6]),
}


@pytest.fixture(scope="module")
def answers(tmp_path_factory, run_with_peers):
    folder = tmp_path_factory.mktemp("frameworks")
    jobs = {
        name: (str(write(folder / f"{number}.tfrecord", records)), step)
        for number, (name, (records, step, _, _)) in enumerate(CASES.items())
    }
    (folder / "jobs.json").write_text(json.dumps(jobs))
    return json.loads(run_with_peers(PEER, folder / "jobs.json"))


@pytest.mark.parametrize("name", CASES)
def test_the_first_fix_runs_in_the_framework_of_the_error(answers, name):
    (code, fix, shapes), (_, step, wanted, shape) = answers[name], CASES[name]
    assert (code, shapes) == (wanted, [str(shape)])
    assert "tf." not in fix and ("torch" in fix) == ("torch" in step)


def test_what_needs_another_decoder_is_dropped_when_stored_records_explain_the_error(dataset):
    assert [f.code for f in dataset(GREY).explain(RESHAPE(768, 2304))] == ["odd-mode"]


def test_what_needs_another_decoder_is_not_stated_of_the_records(dataset):
    (finding,) = dataset(GREY[:4]).explain(RESHAPE(3072, 2304))
    assert finding.code == "wrong-channels" and "seems to be decoded with 4" in finding.message
    assert "every record" not in finding.message


def test_boxes_that_vary_in_number_are_blamed_and_not_a_word_of_four_letters(dataset):
    report = dataset([detection(n) for n in range(9)]).explain(
        "Incompatible shapes at component 0: expected [100,4] but got [1,4]."
    )
    assert report[0].code == "varying-size" and "/bbox/" in report[0].feature
    assert "image/format" not in [finding.feature for finding in report]
