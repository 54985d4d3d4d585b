"""Runs generated readers where TensorFlow and PyTorch are, and compares them with `decode`."""

import importlib
import json
import pickle
import sys
import traceback
import warnings
from pathlib import Path

import numpy as np

import tfrwidget

COMPARED = 120


def as_lists(value):
    """Any mix of arrays, ragged tensors and lists, as nested lists of numbers and bytes."""
    if hasattr(value, "to_list"):
        value = value.to_list()
    if hasattr(value, "numpy"):
        value = value.numpy()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list):
        return list(map(as_lists, value))
    return value.encode() if isinstance(value, str) else "NaN" if value != value else value


def flat(nested):
    return [x for item in nested for x in flat(item)] if isinstance(nested, list) else [nested]


def wanted_value(record, name):
    if name.endswith("[]"):
        return np.concatenate(record.feature_lists[name[:-2]])
    try:
        return record.decode(name)
    except KeyError:
        return None
    except tfrwidget.TFRecordError:
        if record.features[name].tolist() != [b""]:
            raise
        return None


def assert_same(got, record, name):
    wanted = wanted_value(record, name)
    if wanted is None or not (np.size(wanted) if isinstance(wanted, np.ndarray) else wanted != []):
        assert set(flat(as_lists(got))) <= {None, -1, "NaN", b""}, f"{name} is not a default"
        return
    got = got.numpy() if hasattr(got, "numpy") and not hasattr(got, "to_list") else got
    if isinstance(got, bytes) and getattr(wanted, "dtype", None) == np.uint8:
        assert got == wanted.tobytes(), f"{name} differs"
    elif isinstance(wanted, np.ndarray | np.generic) and wanted.dtype != object:
        got = got.to_tensor().numpy() if hasattr(got, "to_list") else np.asarray(got)
        if got.ndim == wanted.ndim + 1 and got.shape[-1] == 1:  # A ragged list of single values.
            got = got[..., 0]
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape), (name, got.dtype, got.shape)
        np.testing.assert_array_equal(got, wanted, name)
    elif isinstance(wanted, list) and any(not isinstance(as_lists(row), list) for row in wanted):
        rows = [[] if row is None else flat(as_lists(row)) for row in wanted]
        assert [flat(row or []) if row != 0 else [0] for row in as_lists(got)] == rows, name
    else:
        assert as_lists(got) == as_lists(wanted), f"{name} differs"


def assert_record(example, record, case):
    if not isinstance(example, dict):
        assert as_lists(example) == record.raw
        return
    stored = {**record.features, **record.feature_lists}
    assert {name for name, values in stored.items() if values is not None} <= set(example)
    for name, got in example.items():
        if name not in case["answers"]:
            assert_same(got, record, name)
        elif record.index < len(case["answers"][name]):
            answer = case["answers"][name][record.index]
            assert as_lists(np.broadcast_to(got, np.shape(answer))) == answer, (name, got)


def check_tensorflow(module, case):
    import tensorflow as tf

    source, case = case["dataset"], case | {"answers": case["answers"] | case["of_tensorflow"]}
    assert isinstance(module.feature_spec, dict | tuple) and callable(module.parse)
    for example, record in zip(module.dataset.take(COMPARED), source[:COMPARED], strict=True):
        assert_record(example, record, case)
    sizes = [tf.nest.flatten(batch)[0].shape[0] for batch in module.batches]
    assert sum(sizes) == len(source)
    assert case["is_batched"] == (sizes[:1] == [min(32, len(source))] or not sizes)


def check_pytorch(module, case):
    source = case["dataset"]
    copy = pickle.loads(pickle.dumps(module.dataset))
    assert len(copy) == len(source) and module.batches.num_workers == 2
    for record in source[:COMPARED]:
        assert_record(copy[record.index], record, case)
    module.batches.multiprocessing_context = case["start"]
    count = 0
    for batch in module.batches:
        columns = batch if isinstance(batch, dict) else {"": batch}
        for name in getattr(module, "STACKED", []):
            if name not in case["answers"]:
                assert_same(columns[name][0], source[count], name)
        (size,) = set(map(len, columns.values()))
        count += size
    assert count == len(source)


def main(folder):
    """Prints what went wrong, if anything, for each case and framework."""
    warnings.simplefilter("ignore", tfrwidget.DataLossWarning)
    sys.path.insert(0, folder)
    cases, outcomes = pickle.loads(Path(folder, "cases.pickle").read_bytes()), {}
    # PyTorch first, since a process that has TensorFlow's threads cannot safely fork.
    for framework, check in (("pytorch", check_pytorch), ("tensorflow", check_tensorflow)):
        for number, (name, case) in enumerate(cases.items()):
            Path(folder, f"{framework}_{number}.py").write_text(case[framework], "utf-8")
            importlib.invalidate_caches()
            try:
                check(importlib.import_module(f"{framework}_{number}"), case)
                outcomes[f"{framework} {name}"] = ""
            except Exception:
                outcomes[f"{framework} {name}"] = case[framework] + traceback.format_exc()[-1500:]
    print(json.dumps(outcomes))
