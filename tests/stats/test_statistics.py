"""Figures of decoded values equal a plain NumPy computation, in Python and in the widget."""

import ast
import io
import itertools

import numpy as np
import pytest
from PIL import Image

import tfrwidget
from tests.support.files import encoded, example, picture, write
from tfrwidget._analysis.passes import FurtherPasses
from tfrwidget._protos.parsed import Key
from tfrwidget._protos.tensor import serialize_tensor
from tfrwidget._records.shard import Shard
from tfrwidget._render.cards import column_id
from tfrwidget._scan import sampling
from tfrwidget._stats import decoded
from tfrwidget._widget import statistics
from tfrwidget._widget.state import ViewState


def figures(found):
    return found.min, found.max, found.mean, found.std


def expected(values, axis=None):
    wide = np.asarray(values, float)
    return pytest.approx(np.array([f(wide, axis) for f in (np.min, np.max, np.mean, np.std)]))


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def panel(state, name):
    """The Statistics panel once it has stopped filling in, with its tables by title."""
    while not state.scan.done:
        state.diagnosis.profile.pace(1)
    while True:
        reply = statistics.feature_statistics(state, column_id(Key(name)))
        if not reply["decoding"] or not reply["decoding"]["isWorking"]:
            return reply | {"tables": {each["title"]: each for each in reply["sections"]}}


@pytest.fixture(params=[50, 1 << 19], ids=["small chunks", "one chunk"])
def chunks(request, monkeypatch):
    monkeypatch.setattr(decoded, "_CHUNK", request.param)


@pytest.mark.usefixtures("chunks")
@pytest.mark.parametrize(
    ("store", "read_as"),
    [
        (np.ravel, "[-1, 3]"),
        (np.ravel, "[steps, 3]"),
        (np.ndarray.tobytes, "float32[-1, 3]"),
        (np.ndarray.tobytes, "float32[steps, 3]"),
        (serialize_tensor, "tensor"),
        (npy, "npy"),
    ],
)
def test_tensors_pooled_and_by_dimension(dataset, store, read_as):
    rng = np.random.default_rng(0)
    arrays = [
        rng.normal([0, 1e4, -5], [0.01, 1, 40], (n % 7 + 1, 3)).astype("f4") for n in range(40)
    ]
    records = [{"x": store(array), "steps": len(array)} for array in arrays]
    x = dataset([*records, {"steps": 0}], read_as={"x": read_as}).profile().features["x"]
    rows = np.concatenate(arrays)
    assert np.array(figures(x)) == expected(rows)
    assert np.array(figures(x.dimensions)) == expected(rows, 0)
    assert x.dimensions.counts.tolist() == [len(rows)] * 3
    assert x.histogram[0].sum() == rows.size
    assert (x.coverage, x.unpadded, "mean" in x.approximate) == ((41, 40, 0), None, False)


def test_what_does_not_fit_or_is_not_finite_is_counted_apart(dataset):
    good = [np.float32([1, 2]), np.float32([3, np.nan]), np.float32([5, np.inf])]
    records = [{"x": array.tobytes()} for array in good] + [{"x": bytes(12)}, {"x": 7}]
    opened = dataset(records, read_as={"x": "float32[2]"})
    x = opened.profile().features["x"]
    assert (x.nan, x.infinite, x.coverage.undecodable) == (1, 1, 2)
    assert (x.dimensions.mean.tolist(), x.dimensions.counts.tolist()) == ([3, 2], [3, 1])
    assert (
        "2 records cannot be decoded. The first: 12 B, not 8"
        in (panel(ViewState(opened), "x")["failure"])
    )


def test_only_a_fixed_short_axis_has_dimensions(dataset):
    records = [
        example(
            {"pose": [n, 2.0 * n], "uneven": [0.5] * (2 + n % 2), "long": [0.5] * 65, "one": n},
            {"joints": [[n, 1, 2]] * (n + 1), "reward": [0.5] * 4},
        )
        for n in range(5)
    ]
    features = dataset(records).profile().features
    assert features["pose"].dimensions.mean.tolist() == [2, 4]
    assert features["joints"].dimensions.mean == pytest.approx([40 / 15, 1, 2])
    assert [features[name].dimensions for name in ("uneven", "long", "one", "reward")] == [None] * 4


@pytest.mark.usefixtures("chunks")
@pytest.mark.parametrize("lacks_mask", [False, True])
def test_a_mask_leaves_out_padding_beside_the_raw_figure(dataset, lacks_mask):
    rng = np.random.default_rng(1)
    valid = rng.random((30, 20)) < 0.6
    xyz = np.where(valid[..., None], rng.normal([300, 0, 9], 5, (30, 20, 3)), -1).astype("f4")
    records = [{"p/xyz": p, "p/valid": v.astype(int)} for p, v in zip(xyz, valid, strict=True)]
    if lacks_mask:
        del records[-1]["p/valid"]
        valid[-1] = True
    opened = dataset(records, read_as={"p/xyz": "[-1, 3]"})
    found = opened.profile().features["p/xyz"]
    assert np.array(figures(found)) == expected(xyz)
    assert np.array(figures(found.unpadded)) == expected(xyz[valid])
    assert np.array(figures(found.dimensions)) == expected(xyz[valid], 0)
    assert found.unpadded[:2] == (pytest.approx(1 - valid.mean()), "p/valid is 0")
    table = panel(ViewState(opened), "p/xyz")["tables"][f"Values: {1 - valid.mean():.0%} padding"]
    assert ["mean", f"{xyz.mean():.4g}", f"{xyz[valid].mean():.4g}"] in table["rows"]


@pytest.mark.usefixtures("chunks")
def test_a_sentinel_counts_only_where_it_stands_apart(dataset):
    records = [
        {
            "rain": -9999.0 if n == 900 else n / 10,
            "debt": -999 if n == 5 else -n,
            "sea": [1.0, fill],
        }
        for n, fill in enumerate([9.96921e36, 2] * 475)
    ]
    features = dataset(records).profile().features
    rain, sea = features["rain"], features["sea"]
    assert (rain.min, rain.unpadded.min) == (-9999, 0)
    assert rain.unpadded[:2] == (1 / 950, "the value is -9999")
    assert (sea.unpadded.left_out, sea.dimensions.mean.tolist()) == (0.25, [1, 2])
    assert (features["debt"].unpadded, features["debt"].min) == (None, -999)


@pytest.mark.parametrize("has_mask", [True, False])
@pytest.mark.parametrize("lengths", [[3, 3, 5, 8], [8] * 19 + [4]])
def test_true_lengths_of_padded_ids(dataset, has_mask, lengths):
    masks = [(np.arange(8) < length).astype(int) for length in lengths]
    records = [
        {"input_ids": m * np.arange(101, 109)} | ({"input_mask": m} if has_mask else {})
        for m in masks
    ]
    opened = dataset(records)
    full = lengths.count(8) / len(lengths)
    counts = {length: lengths.count(length) for length in lengths}
    assert opened.profile().features["input_ids"].true_lengths == (counts, full)
    chart = panel(ViewState(opened), "input_ids")["charts"][0]
    assert {int(bar["label"]): bar["count"] for bar in chart["chart"]["bars"]} == counts
    assert f"{full:.0%} fill the whole length" in chart["note"]


def test_channels_of_pictures_and_their_constants(dataset):
    pictures = [picture(9, 12 + n, seed=n) for n in range(5)] + [picture(8, 8, 1)]
    opened = dataset(
        [{"image": encoded(p)} for p in pictures] + [{"image": encoded(pictures[0])[:60]}]
    )
    pixels = np.concatenate(
        [np.reshape(Image.fromarray(p).convert("RGB"), (-1, 3)) for p in pictures]
    )
    image = opened.profile().features["image"]
    assert np.array(figures(image.dimensions)) == expected(pixels, 0)
    assert (image.coverage, "mean" in image.approximate) == ((7, 6, 1), False)
    table = panel(ViewState(opened), "image")["tables"]["By channel"]
    assert [row[0] for row in table["rows"]] == ["R", "G", "B"]
    for copy, scale in zip(table["copies"], (1, 255), strict=True):
        pasted = {s.targets[0].id: ast.literal_eval(s.value) for s in ast.parse(copy["text"]).body}
        found = [pasted[name] for name in ("low", "high", "mean", "std")]
        assert np.array(found) == expected(pixels / scale, 0)


def test_raw_pictures_with_channels_first(dataset):
    planes = np.moveaxis(picture(20, 24), -1, 0)
    opened = dataset([{"x": planes.tobytes()}], read_as={"x": "uint8[3, 20, 24] image"})
    assert opened.profile().features["x"].dimensions.mean == pytest.approx(planes.mean((1, 2)))


@pytest.fixture
def brightening(tmp_path, monkeypatch):
    """Four files of pictures that grow brighter, of which a sample takes 20."""
    for module in (sampling, decoded):
        monkeypatch.setattr(module, "SAMPLED_RECORDS", 20)
    for shard in range(4):
        levels = range(50 * shard, 50 * shard + 50)
        records = [{"image": encoded(np.full((4, 4), level, np.uint8))} for level in levels]
        write(tmp_path / f"part-{shard}", records)
    return tmp_path


def test_the_sample_is_seeded_spread_and_marked(brightening):
    first, second = (tfrwidget.open(brightening).profile().features["image"] for _ in range(2))
    assert figures(first) == figures(second) and first.coverage == (20, 20, 0)
    assert first.min < 10 and first.max >= 190 and abs(first.mean - 99.5) < 5
    assert {"mean", "dimensions"} <= first.approximate
    assert tfrwidget.open(brightening).profile(limit=60).features["image"].max < 60
    reply = panel(ViewState(tfrwidget.open(brightening)), "image")
    assert reply["decoding"]["text"] == "decoded a sample (seed 0): 20 pictures from 20 records"
    assert reply["tables"]["By channel"]["rows"][0][1] == f"{first.mean:.4g}"


def test_files_that_are_not_counted_share_the_sample(brightening):
    addresses = sampling.sample_of_uncounted(tfrwidget.open(brightening)._records)
    assert len(set(addresses)) == 20 and np.bincount([at.part for at in addresses]).min() >= 4


def test_a_sample_takes_some_frames_of_a_long_video(dataset, monkeypatch):
    monkeypatch.setattr(decoded, "_SAMPLED_ITEMS", 4)
    frames = [encoded(np.full((4, 4), level, np.uint8)) for level in range(40)]
    found = dataset([{"frames": frames}]).profile().features["frames"]
    assert (found.min, found.max, found.coverage.decoded) == (5, 35, 4)
    assert "mean" in found.approximate


def test_decoding_waits_for_first_use_and_keeps_to_the_profile(dataset, monkeypatch):
    records = [{"t": serialize_tensor(np.full(2, n)), "n": n} for n in range(100)]
    with dataset(records) as opened, monkeypatch.context() as patch:
        patch.delattr(FurtherPasses, "values")
        profiles = [opened.profile(limit=10), opened[[7, 90]].profile(), opened.profile()]
        assert "'t'" in repr(profiles[0].features)
        assert profiles[0].features["n"].unpadded is None
    assert [profile.features["t"].max for profile in profiles] == [9, 90, 99]


def test_the_panel_rests_at_the_budget_until_asked_for_all(dataset, monkeypatch):
    monkeypatch.setattr("tfrwidget._analysis.decoding.INTERACTIVE_BLOCK_BYTES", 20_000)
    records = [{"t": serialize_tensor(np.full(100, n))} for n in range(300)]
    state = ViewState(dataset(records))
    state.budget = 50_000
    some = panel(state, "t")
    assert not some["decoding"]["isComplete"] and 40 < int(some["decoding"]["text"].split()[1]) < 99
    state.scan_all()
    whole = panel(state, "t")
    assert whole["decoding"]["text"] == "decoded all 300 records"
    assert ["mean", "149.5"] in whole["tables"]["Values"]["rows"]


def test_signalling_nans_raise_no_warning(dataset):
    bits = np.uint32([0x7F800001, 0x3F800000]).tobytes()
    found = dataset([{"x": bits}], read_as={"x": "float32[2]"}).profile().features["x"]
    assert (found.nan, found.mean) == (1, 1)


def test_a_sample_rests_at_the_budget_and_is_whole_after_scan_all(brightening):
    state = ViewState(tfrwidget.open(brightening))
    state.budget = 1000
    some = panel(state, "image")["decoding"]
    assert not some["isComplete"] and 0 < some["progress"] < 1
    state.scan_all()
    assert panel(state, "image")["decoding"]["text"].endswith("20 pictures from 20 records")


def test_a_pass_goes_on_after_a_failed_read(brightening, monkeypatch):
    found = tfrwidget.open(brightening).profile().features["image"]
    read, calls = Shard.read, itertools.count()

    def fails_once(*arguments):
        if next(calls) == 7:
            raise OSError("the connection was reset")
        return read(*arguments)

    monkeypatch.setattr(Shard, "read", fails_once)
    with pytest.raises(OSError, match="reset"):
        figures(found)
    assert found.coverage == (20, 20, 0) and next(calls) == 21
