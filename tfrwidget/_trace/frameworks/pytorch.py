"""A PyTorch dataset or DataLoader as stages."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from ..._base.errors import TFRecordError
from ..._base.phrases import counted
from ..._codegen.snippets import Framework
from ..stages import Stage, StageKind, function_name
from .python_run import PythonPipeline, function_stage

_TYPE_NAMES = {"byte": "bytes_list", "float": "float_list", "int": "int64_list"}


def torch_pipeline(given: Any, is_source: Callable[[Any], bool]) -> tuple[PythonPipeline, Any]:
    """The stages, and what they read: a list of paths, or anything for which `is_source` holds.

    `given` is a dataset, a DataLoader, or a DataLoader's iterator, which is left where it is.
    """
    data = import_module("torch.utils.data")
    loader = None if isinstance(given, data.Dataset) else _loader_settings(given)
    dataset = given if loader is None else loader[0]
    if any(cls.__module__ == "tfrecord.torch.dataset" for cls in type(dataset).__mro__):
        stages, source = _package_stages(dataset)
    elif not isinstance(dataset, data.IterableDataset):
        stages, source = _indexed_stages(dataset, is_source)
    else:
        raise TFRecordError(
            f"{type(dataset).__name__} is an IterableDataset, whose records cannot be told apart. "
            "Trace the function that it calls on each: tfrwidget.open(path).trace(function)."
        )
    if loader is not None:
        _, collate, batches = loader
        if type(getattr(batches, "sampler", None)).__name__.endswith("RandomSampler"):
            stages.append(Stage("shuffle", StageKind.SHUFFLE))
        if size := getattr(batches, "batch_size", 0):
            is_default = collate is data.default_collate
            kind = StageKind.STACK if is_default else StageKind.GROUP
            text = str(size) if is_default else f"{size}, {function_name(collate)}"
            stages.append(Stage("DataLoader", kind, [], text, function=collate, batch_size=size))
            stages[-1].drops_remainder = batches.drop_last
    return PythonPipeline(Framework.PYTORCH, stages), source


def _loader_settings(given: Any) -> tuple[Any, Any, Any]:
    """The dataset, the collate function and the batch sampler. An iterator has them in private."""
    if hasattr(given, "collate_fn"):
        return given.dataset, given.collate_fn, given.batch_sampler
    state = vars(given)
    return state["_dataset"], state["_collate_fn"], state["_index_sampler"]


def _package_stages(dataset: Any) -> tuple[list[Stage], list[str]]:
    """The `tfrecord` package reads, parses by its description, shuffles, and then transforms."""
    if hasattr(dataset, "data_pattern"):
        paths = [dataset.data_pattern.format(split) for split in dataset.splits]
    else:
        paths = [os.fspath(dataset.data_path)]
    reading = Stage(type(dataset).__name__, StageKind.READ, arguments=counted(len(paths), "file"))
    reading.shuffles = len(paths) > 1
    reading.operation = partial(_read_error, dataset.compression_type)
    features = dataset.description
    if dataset.sequence_description is not None:
        features = features, dataset.sequence_description
    stages = [
        reading,
        Stage("description", StageKind.MAP, function=partial(_parse, features=features)),
    ]
    if dataset.shuffle_queue_size:
        stages.append(
            Stage("shuffle", StageKind.SHUFFLE, arguments=str(dataset.shuffle_queue_size))
        )
    if dataset.transform and not dataset.transform.__module__.startswith("tfrecord."):
        stages.append(function_stage("transform", dataset.transform))
    if type(dataset).__iter__.__module__ != "tfrecord.torch.dataset":
        stages.append(Stage(f"{type(dataset).__name__}.__iter__", StageKind.OPAQUE))
    return stages, paths


def _parse(payload: bytes, features: Any) -> Any:
    """What the package's loaders do with each record. They cannot go on after an error."""
    reader, protos = import_module("tfrecord.reader"), import_module("tfrecord.example_pb2")
    if not isinstance(features, tuple):
        example = protos.Example.FromString(payload)
        return reader.extract_feature_dict(example.features, features, _TYPE_NAMES)
    example = protos.SequenceExample.FromString(payload)
    parts = zip((example.context, example.feature_lists), features, strict=True)
    return tuple(reader.extract_feature_dict(*part, _TYPE_NAMES) for part in parts)


def _read_error(compression: str | None, path: str) -> Exception | None:
    try:
        for _ in import_module("tfrecord.reader").tfrecord_iterator(path, None, None, compression):
            pass
    except (RuntimeError, OSError, EOFError, MemoryError, OverflowError) as error:
        return error
    return None


def _indexed_stages(dataset: Any, is_source: Callable[[Any], bool]) -> tuple[list[Stage], Any]:
    """A dataset with `__getitem__`, whose items are taken to be the records of what it holds."""
    chosen: Sequence[int] | None = None
    while type(dataset).__name__ == "Subset":
        indices = dataset.indices
        chosen, dataset = (
            indices if chosen is None else [indices[i] for i in chosen],
            dataset.dataset,
        )
    held = list(_attributes(dataset))
    source = next((each for each in held if is_source(each)), None)
    if source is None:
        raise TFRecordError(
            f"{type(dataset).__name__} holds neither a tfrwidget Dataset nor the path of a record "
            "file. Trace the function that it calls on each record: "
            "tfrwidget.open(path).trace(function)."
        )
    # A list of record numbers, as a reader keeps that passes over damaged or unwanted records.
    lists = (np.asarray(each) for each in held if isinstance(each, np.ndarray | list | range))
    numbers = next((a for a in lists if a.shape == (len(dataset),) and a.dtype.kind == "i"), None)
    reading = Stage("records", StageKind.READ, function=_ItemIndex(len(dataset), numbers, chosen))
    name = f"{type(dataset).__name__}.__getitem__"
    return [reading, Stage(name, StageKind.MAP, function=dataset.__getitem__)], source


def _attributes(dataset: Any) -> Iterator[Any]:
    values = list(vars(dataset).values())
    yield from values
    for value in values:
        if isinstance(value, import_module("torch.utils.data").Dataset):
            yield from _attributes(value)


class _ItemIndex:
    """From a record's number to the index of its item; None for a record that has no item."""

    def __init__(self, length: int, numbers: Any, chosen: Sequence[int] | None) -> None:
        self._length = length
        self._indices = (
            None if numbers is None else {n: at for at, n in enumerate(numbers.tolist())}
        )
        self._chosen = None if chosen is None else set(map(int, chosen))

    def __call__(self, number: int, total: int) -> int | None:
        if total == self._length:
            index: int | None = number
        elif self._indices is not None:
            index = self._indices.get(number)
        else:
            raise TFRecordError(
                f"The dataset has {counted(self._length, 'item')} and its files have "
                f"{counted(total, 'record')}, so it is not known which record an item is."
            )
        return index if self._chosen is None or index in self._chosen else None
