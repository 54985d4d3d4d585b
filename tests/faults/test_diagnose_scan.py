"""A diagnosis is the same however the records are scanned, and stays within bounds."""

import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tfrwidget
from tests.support.faulty import (
    ONE_BAD_RECORD,
    diagnose,
    jpeg,
    noise,
    summary,
    table,
)
from tests.support.files import example, field, write
from tfrwidget._base import limits
from tfrwidget._base.job import run
from tfrwidget._faults.diagnosis import Diagnosis
from tfrwidget._scan import cursor, scan
from tfrwidget._scan.scan import decoder_for
from tfrwidget._stats import fingerprints
from tfrwidget._stats.fingerprints import Fingerprints, shared
from tfrwidget._stats.statistics import Statistics


def texts(report):
    return [(str(finding), finding.records.tolist()) for finding in report]


def mixed_up(seed):
    """Records of one sort, with several faults, and values taken from records of other sorts."""
    rng = random.Random(seed)
    make = rng.choice(ONE_BAD_RECORD)[0]
    changes = [case[1] for case in ONE_BAD_RECORD if case[0] is make]
    values = [value for case in ONE_BAD_RECORD for value in case[1].values()]
    values += [-1, 2**62, [], np.empty(0), np.empty(0, object), ["a", ""], [1e38] * 4, None]
    records = []
    for n in range(30):
        record = make(n % 28) | {"label": n // 15}
        if rng.random() < 0.15:
            record |= rng.choice(changes)
        if rng.random() < 0.15:
            record[rng.choice(list(record))] = rng.choice(values)
        record = {name: value for name, value in record.items() if value is not ...}
        payload = example({}, {k: [v, v] for k, v in record.items()}) if seed % 4 == 0 else record
        is_irregular = seed % 4 and rng.random() < 0.2
        records.append(example(record) + field(9, b"x") if is_irregular else payload)
    return records


@pytest.mark.parametrize("seed", range(16))
def test_blocks_and_workers_change_nothing(tmp_path, monkeypatch, seed):
    records = mixed_up(seed)
    write(tmp_path / "a.tfrecord", records[:18])
    write(tmp_path / "b.tfrecord", records[18:])
    wanted = texts(diagnose(tfrwidget.open(tmp_path)))
    assert wanted
    with ThreadPoolExecutor(2) as executor:
        assert texts(tfrwidget.open(tmp_path).diagnose(executor=executor)) == wanted
    monkeypatch.setattr(cursor, "_MOST_RECORDS", 1 + seed % 5)
    assert texts(tfrwidget.open(tmp_path).diagnose()) == wanted


def test_thousands_of_records_at_fault_are_all_listed(dataset):
    records = [{"id": n, "x": n if n % 3 == 0 else n + 0.5} for n in range(6300)]
    assert summary(dataset(records)) == [("kind-drifts", "error", list(range(0, 6300, 3)))]


def test_a_key_that_the_first_records_lack_is_checked_too(dataset):
    records = [{"id": n} | ({"late": n} if n >= 200 else {}) for n in range(2500)]
    records[2300]["image"], records[2400]["image"] = jpeg(0), jpeg(1)[:-9]
    assert summary(dataset(records)) == [
        ("cut-picture", "error", [2400]),
        ("missing-key", "warning", list(range(200))),
    ]


def test_a_subset_is_judged_alone_and_numbered_from_zero(dataset):
    records = [table(n) for n in range(90)]
    records[30]["price"], records[31]["price"] = np.nan, 7
    ds = dataset(records)
    assert summary(ds[ds.where("city == 'oslo'")]) == [("not-finite", "warning", [10])]
    assert summary(ds[:0]) == []


def test_the_profile_is_shared(dataset):
    ds = dataset([table(n) for n in range(9)])
    ds.diagnose()
    whole = ds._analysis.scanner.statistics
    ds.diagnose()
    assert ds._analysis.scanner.statistics is whole and ds.profile().records == 9


def test_a_partial_scan_raises_no_alarm_that_the_rest_would_lift(dataset, monkeypatch):
    monkeypatch.setattr(cursor, "_MOST_RECORDS", 20)
    ds = dataset([{"id": n, "label": (n > 20) * (n % 2), "v": [1] * (n // 20)} for n in range(80)])
    diagnosis, statistics = (
        Diagnosis(ds._records, ds._schema, ds._analysis.listing, ds._analysis.splits),
        Statistics(),
    )
    job = scan.Scan(ds._records, decoder_for(ds._schema), [statistics, *diagnosis.accumulators])
    while not job.done:
        assert diagnosis.findings(statistics, complete=False) == []
        job.step()
    assert diagnosis.needs(statistics) == []


@pytest.mark.parametrize("seed", range(6))
def test_problems_can_be_asked_for_in_the_middle_of_a_block(dataset, monkeypatch, seed):
    monkeypatch.setattr(cursor, "_MOST_RECORDS", 16)
    monkeypatch.setattr("tfrwidget._base.job._STEP_SECONDS", 0)
    ds, statistics = dataset(mixed_up(seed)), Statistics()
    diagnosis = Diagnosis(ds._records, ds._schema, ds._analysis.listing, ds._analysis.splits)
    job = scan.Scan(ds._records, decoder_for(ds._schema), [statistics, *diagnosis.accumulators])
    while not job.done:
        diagnosis.findings(statistics, complete=False)
        job.step()
    run(ds._analysis.scanner.scan(diagnosis.needs(statistics)), "")
    found = [(p.code, p.addresses.tolist()) for p in diagnosis.findings(statistics, complete=True)]
    assert found == [(finding.code, finding.records.tolist()) for finding in ds.diagnose()]


def test_problems_carry_a_drawing_a_normal_record_and_the_file(tmp_path):
    write(tmp_path / "a.tfrecord", [table(n) for n in range(20)])
    write(tmp_path / "b.tfrecord", [table(20) | {"v": noise(0, 4)}])
    ds = tfrwidget.open(tmp_path)
    diagnosis, statistics = (
        Diagnosis(ds._records, ds._schema, ds._analysis.listing, ds._analysis.splits),
        Statistics(),
    )
    run(ds._analysis.scanner.scan([statistics, *diagnosis.accumulators]), "")
    (problem,) = diagnosis.findings(statistics, complete=True)
    assert problem.bars == (
        ("20 records", 5, "5 values", "usual"),
        ("1 record", 4, "4 values", "odd"),
    )
    assert problem.usual_address == 0 and problem.file.endswith("b.tfrecord")


def test_many_keys_with_one_fault_do_not_bury_the_report(dataset, monkeypatch):
    monkeypatch.setattr(limits, "DISTINCT_KEYS", 250)
    records = [{f"k{k:03}": n if n == k % 30 else n + 0.5 for k in range(300)} for n in range(30)]
    *drifts, note = diagnose(dataset(records))
    assert len(drifts) == 12 and note.code == "many-keys"
    assert sorted(n for finding in drifts for n in finding.records) == list(range(30))


def fingerprints_of(ds):
    run(ds._analysis.scanner.scan([found := Fingerprints(ds._schema)]), "")
    return found


def test_records_that_differ_at_all_have_different_hashes(dataset):
    long, text = list(range(200)), "x" * 100
    values = [None, [], np.empty(0), np.empty(0, object), "", ["", ""], "\0", 0, 0.0, [0, 0], 1]
    values += [[1, 2], [2, 1], ["a", "b"], ["b", "a"], "ab", long, long[::-1], text, text + "\0"]
    values += ["abcdefgh12345678", "12345678abcdefgh"]
    records = [example({"a": a, "b": b}) for a in values for b in values]
    records += [example({name: value}) for name in "ab" for value in values]
    records += [example({}, {"a": steps}) for steps in ([], [[1, 2]], [1, 2], [2, 1], [None])]
    assert len(set(fingerprints_of(dataset(records)).records.hashes)) == len(records)


def test_what_two_datasets_share(dataset):
    left = fingerprints_of(dataset([{"image": jpeg(n)} for n in (0, 1, 2, 1)]))
    right = fingerprints_of(dataset([{"photo": jpeg(n)} for n in (5, 1)]))
    assert not shared(left.records, right.records).distinct
    common = shared(*left.pictures.values(), *right.pictures.values())
    assert (common.left.tolist(), common.right.tolist(), common.distinct) == ([1, 3], [1], 1)


def test_past_the_limit_duplicates_come_from_a_fair_sample(dataset, monkeypatch):
    monkeypatch.setattr(fingerprints, "MOST_KEPT", 300)
    (finding,) = report = diagnose(dataset([{"id": n % 1000} for n in range(2000)]))
    assert finding.fault.scale == 8 and "one in 8" in report.unchecked[0]
    first, second = np.split(finding.records, 2)
    assert 80 < len(first) <= 150 and (second - first == 1000).all()
