"""What an Analysis keeps, and when it must not answer from that."""

import pytest

import tfrwidget
from tests.support.files import write
from tfrwidget._base.job import run
from tfrwidget._protos.parsed import Key
from tfrwidget._schema.read_as import parse_choice

CALLS = {
    "len": len,
    "bool": bool,
    "index": lambda ds: ds[3],
    "iterate": list,
    "profile": lambda ds: ds.profile(),
    "where": lambda ds: ds.where("a > 3"),
    "check": lambda ds: ds.check("{'a': tf.io.FixedLenFeature([], tf.int64)}"),
    "explain": lambda ds: ds.explain("Feature: b (data type: int64) is required but could not be"),
    "diagnose": lambda ds: ds.diagnose(),
    "compare": lambda ds: ds.compare(ds),
    "code": lambda ds: ds.code(),
    "to_arrow": lambda ds: ds.to_arrow(),
}
SUBSETS = {
    "whole": lambda ds: ds,
    "slice": lambda ds: ds[:20],
    "shuffle": lambda ds: ds.shuffle(0),
    "split": lambda ds: ds.splits["train"],
}


@pytest.mark.parametrize("subset", SUBSETS)
@pytest.mark.parametrize("call", CALLS)
def test_no_call_answers_from_a_rewritten_file(tmp_path, call, subset):
    path = write(tmp_path / "train.tfrecord", [{"a": n} for n in range(50)])
    ds = SUBSETS[subset](tfrwidget.open(path))
    CALLS[call](ds)
    write(path, [{"b": n} for n in range(70)])
    with pytest.raises(tfrwidget.TFRecordError, match="since it was opened"):
        CALLS[call](ds)
    assert "changed" in repr(ds)


def test_a_pass_is_kept_until_a_type_changes(dataset):
    analysis = dataset([{"raw": bytes([n, 0, 0, 1])} for n in range(9)])._analysis
    analysis.schema.choose("raw", parse_choice("uint8"))
    run(first := analysis.decoding.values(Key("raw")), "")
    run(diagnosis := analysis.diagnosis(None), "")
    assert analysis.decoding.values(Key("raw")) is first and diagnosis.is_final
    analysis.schema.choose("raw", parse_choice("int16"))
    run(second := analysis.decoding.values(Key("raw")), "")
    assert [each.accumulator.figures().everything.max for each in (first, second)] == [8, 256]
    assert not diagnosis.done
