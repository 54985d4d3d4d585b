"""`ds.trace` with plain Python, which needs no framework: lines, limits, refusals and hooks."""

import functools
import io
import sys

import numpy as np
import pytest
from PIL import Image

import tfrwidget
from tests.support.pipeline_data import write_pipeline_data
from tfrwidget._protos.messages import message_class

Example = message_class("Example")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    write_pipeline_data(made := tmp_path_factory.mktemp("numpy"))
    return made


def stored(raw, name):
    feature = Example.FromString(raw).features.feature[name]
    return getattr(feature, feature.WhichOneof("kind")).value


def pixels_of(data):
    picture = np.array(Image.open(io.BytesIO(data)))
    return picture  # noqa: RET504


def parse(raw):
    image = pixels_of(stored(raw, "image")[0])
    image = image.reshape(40, 56, 3)
    return {"image": image / 255, "label": stored(raw, "label")[0]}


def test_a_failure_has_its_stage_line_records_and_corrected_line(folder):
    trace = tfrwidget.open(folder / "alpha.tfrecord").trace(parse, batch=8)
    [finding] = trace.report
    assert (finding.code, finding.feature, finding.records.tolist()) == (
        "odd-mode",
        "image",
        [3, 17],
    )
    assert finding.line == parse.__code__.co_firstlineno + 2
    assert finding.snippet == 'picture = np.array(Image.open(io.BytesIO(data)).convert("RGB"))'
    assert "uint8[40,56,4] in record 3, and uint8[40,56,3] in record 0" in finding.message
    assert [(s.label, s.records, s.failed) for s in trace.stages] == [
        ("records()", 24, 0),
        ("map(parse)", 22, 2),
        ("batch(8)", 22, 0),
    ]
    assert (trace.records, trace.complete, len(trace.dataset)) == (24, True, 24)


def test_stages_have_real_shapes_and_ranges(folder):
    trace = tfrwidget.open(folder / "photos.tfrecord").trace(parse, batch=10)
    image, label = trace.stages[-1].outputs
    assert image.shapes == {(10, 40, 56, 3): 20, (4, 40, 56, 3): 4}
    assert (image.dtype, image.range, label.range) == ("float64", (0, 1), (0, 3))
    assert len(trace.report) == 0
    assert "[4–10, 40, 56, 3]" in repr(trace)


def test_lines_of_helpers_have_their_tensors_and_features(folder):
    trace = tfrwidget.open(folder / "alpha.tfrecord").trace(parse)
    made = [(t.name, t.shape, t.features) for line in trace.lines(-1) for t in line.tensors]
    assert made == [
        ("picture", (40, 56, 3), ("image",)),
        ("return", (40, 56, 3), ("image",)),
        ("image", (40, 56, 3), ("image",)),
        ("image", (40, 56, 3), ("image",)),
        ("return['image']", (40, 56, 3), ("image",)),
    ]
    *_, last = trace.lines(3)
    assert (last.text, type(last.error)) == ("image = image.reshape(40, 56, 3)", ValueError)
    with pytest.raises(IndexError, match="no record 24"):
        trace.lines(24)


class Scaler:
    def __init__(self, by):
        self.by = by

    def __call__(self, raw, name):
        values = np.array(stored(raw, name), np.float32)
        values /= self.by
        return values


def test_a_line_keeps_what_a_later_one_changes_in_place(folder):
    ds = tfrwidget.open(folder / "rows.tfrecord")
    trace = ds.trace(functools.partial(Scaler(2), name="grade"))
    assert [t.values.tolist() for line in trace.lines(2) for t in line.tensors] == [
        [3],
        [1.5],
        [1.5],
    ]
    assert trace.stages[1].label == "map(Scaler)"


def test_lambdas_and_closures_count(folder):
    def reading(name):
        return lambda raw: np.frombuffer(stored(raw, name)[0], np.uint8).reshape(56, 40, 3)

    [finding] = tfrwidget.open(folder / "arrays.tfrecord").trace(reading("pixels")).report
    assert (finding.code, finding.feature) == ("scrambled-picture", "pixels")
    assert finding.snippet.endswith(".reshape([40, 56, 3])")


def test_records_that_fail_at_different_lines_are_told_apart(folder):
    def picky(raw):
        assert stored(raw, "user_id")[0] < 2**31
        return np.arange(10)[np.array(stored(raw, "tokens"))].sum()

    report = tfrwidget.open(folder / "rows.tfrecord").trace(picky).report
    first = picky.__code__.co_firstlineno
    assert [(f.line - first, f.records.tolist()) for f in report] == [(1, [2, 21]), (2, [9])]


def test_a_limit_and_a_subset_keep_their_own_numbers(folder):
    ds = tfrwidget.open(folder / "alpha.tfrecord")
    limited = ds.trace(parse, limit=10)
    assert (limited.records, limited.complete) == (10, False)
    assert limited.report[0].records.tolist() == [3]
    assert limited.report.unchecked == ("the records past the limit",)
    assert ds.trace(parse, limit=24).complete
    assert ds[10:].trace(parse).report[0].records.tolist() == [7]
    assert ds.trace(parse, limit=0).records == 0


def test_no_records_are_no_clean_bill(dataset):
    assert "No findings" not in repr(dataset([]).trace(parse).report)


def test_an_error_that_is_caught_is_no_failure(folder):
    def careful(raw):
        try:
            return parse(raw)["image"]
        except ValueError:
            return np.zeros((40, 56, 3))

    trace = tfrwidget.open(folder / "alpha.tfrecord").trace(careful, batch=4)
    assert len(trace.report) == 0
    assert not any(line.error for line in trace.lines(3))


def test_no_line_runs_twice(folder):
    calls = []

    def counting(raw):
        return np.array([calls.append(raw), len(calls)][1])

    trace = tfrwidget.open(folder / "photos.tfrecord").trace(counting)
    before = len(calls)
    trace.lines(1)
    assert len(calls) == before + 1


@pytest.mark.parametrize("stop_at", [1, 2, 10])
def test_an_interrupt_stops_it_and_restores_a_debuggers_hook(folder, stop_at):
    calls = []

    def interrupted(raw):
        calls.append(raw)
        if len(calls) == stop_at:
            raise KeyboardInterrupt
        return parse(raw)

    def debugger(frame, event, argument):
        return None

    ds, before = tfrwidget.open(folder / "photos.tfrecord"), sys.gettrace()
    sys.settrace(debugger)
    try:
        with pytest.raises(KeyboardInterrupt):
            ds.trace(interrupted)
        assert (sys.gettrace(), len(calls)) == (debugger, stop_at)
        assert ds.trace(parse).report.ok
        assert sys.gettrace() is debugger
    finally:
        sys.settrace(before)


def test_anything_else_gets_a_clear_error(folder, monkeypatch):
    ds = tfrwidget.open(folder / "photos.tfrecord")
    monkeypatch.delattr(sys, "last_value", raising=False)
    for call, kind, words in [
        (tfrwidget.trace, tfrwidget.TFRecordError, "No error has been raised"),
        (lambda: tfrwidget.trace("import os"), TypeError, "never run"),
        (lambda: tfrwidget.trace(ds), TypeError, r"ds.trace\(function\)"),
        (lambda: tfrwidget.trace(parse), TypeError, "needs records"),
        (lambda: tfrwidget.trace([1]), TypeError, "not a list"),
        (lambda: tfrwidget.trace(ValueError()), tfrwidget.TFRecordError, "No dataset"),
        (lambda: ds.trace("parse"), TypeError, "not a str"),
        (lambda: ds.trace(parse, batch=0), ValueError, "batch must be"),
        (lambda: ds.trace(parse, limit=-1), ValueError, "limit must be"),
    ]:
        with pytest.raises(kind, match=words):
            call()
