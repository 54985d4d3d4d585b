"""Finds the pipeline, its files and its model in what the user hands to `trace`."""

import ast
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from types import FrameType
from typing import Any

from .._base.errors import TFRecordError
from .._codegen.snippets import Framework
from .frameworks.keras_model import KerasModel, is_keras_model
from .frameworks.python_run import PythonPipeline
from .frameworks.pytorch import torch_pipeline
from .lines.expressions import Lineage, StatementRun
from .lines.post_mortem import failing_expressions
from .lines.recorder import names_in
from .lines.source import is_users, package_of_frame
from .stages import Pipeline
from .tensors import framework_of, is_tensor, leaves

_TRAINING = ("fit", "evaluate", "train_on_batch")
_NOT_STAGES = ("get_single_element", "as_numpy_iterator", "reduce", "apply", "save")


@dataclass
class Subject:
    """What is to be traced."""

    pipeline: Pipeline
    source: Any
    """The paths that it names, or a tfrwidget Dataset."""
    model: Any = None
    """A KerasModel or a PyTorch module."""
    error: BaseException | None = None


def is_tf_dataset(value: object) -> bool:
    return "tensorflow" in sys.modules and _is_a(value, "tensorflow", "DatasetV2")


def is_torch_data(value: object) -> bool:
    return _is_a(value, "torch", "Dataset", "DataLoader", "_BaseDataLoaderIter")


def is_pipeline(value: object) -> bool:
    return is_tf_dataset(value) or is_torch_data(value)


def _is_a(value: object, package: str, *names: str) -> bool:
    classes = type(value).__mro__
    return any(c.__name__ in names and c.__module__.partition(".")[0] == package for c in classes)


def _adapter(name: str) -> Any:
    """Those for TensorFlow import it, and so wait until one of its objects is at hand."""
    return import_module(f".frameworks.{name}", __package__)


def _tf_pipeline() -> Any:
    return _adapter("tf_pipeline").TensorFlowPipeline


def of_dataset(dataset: Any, model: Any = None) -> Subject:
    if is_tf_dataset(dataset):
        pipeline = _tf_pipeline().of_dataset(dataset)
        return Subject(pipeline, pipeline.paths, _wrapped(model))
    return Subject(*torch_pipeline(dataset, _is_source), _wrapped(model))


def _wrapped(model: Any, *, needs_targets: bool = True) -> Any:
    if is_keras_model(model):
        return KerasModel(model, needs_targets=needs_targets)
    if model is not None and not _is_a(model, "torch", "Module"):
        kind = type(model).__name__
        raise TypeError(f"`model` must be a Keras model or a PyTorch module, not a {kind}.")
    return model


def _is_source(value: object) -> bool:
    if isinstance(value, list | tuple) and value:
        return _is_source(value[0]) and not _is_a(value[0], "tfrwidget", "Dataset")
    if isinstance(value, str | os.PathLike):
        is_side_file = os.fspath(value).endswith((".index", ".idx", ".json", ".txt", ".csv"))
        return os.path.isfile(value) and not is_side_file
    return _is_a(value, "tfrwidget", "Dataset")


def of_function(function: Callable[..., Any], batch: int | None, payload: bytes | None) -> Pipeline:
    """The framework is that of what the function gives for a first payload, or fails in."""
    try:
        results = [leaf for _, leaf in leaves(function(payload))] if payload is not None else []
        frameworks = {framework_of(leaf) for leaf in results if is_tensor(leaf)}
    except Exception as error:
        packages = {package_of_frame(frame) for frame, _ in traceback.walk_tb(error.__traceback__)}
        tensors = [each for call in failing_expressions(error) for each in call.run.values.values()]
        frameworks = {framework_of(each) for each in tensors if is_tensor(each)}
        frameworks |= {each for each in Framework if each in packages}
    if Framework.TENSORFLOW in frameworks:
        pipeline: Pipeline = _tf_pipeline().of_function(function, batch)
        return pipeline
    framework = Framework.PYTORCH if Framework.PYTORCH in frameworks else Framework.NUMPY
    return PythonPipeline.of_function(framework, function, batch)


def of_error(error: BaseException, model: Any = None) -> list[Subject]:
    """The pipelines that the error may have come from, the likeliest first."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    for frame in frames:
        if subject := _failed_building(frame, error):
            subject.model = _wrapped(model)
            return [subject]
    wrapped = _wrapped(model) or next(filter(None, map(_called_model, frames)), None)
    datasets = list({id(each): each for each in _datasets(frames, error)}.values())
    subjects, refusal = [], None
    for dataset in datasets[:2]:
        try:
            subjects.append(subject := of_dataset(dataset))
            subject.model, subject.error = wrapped, error
        except TFRecordError as refused:
            refusal = refusal or refused
    if not subjects:
        raise refusal or TFRecordError(
            f"No dataset is to be seen where this {type(error).__name__} was raised. Give it "
            "yourself: tfrwidget.trace(dataset)."
        )
    return subjects


def _failed_building(frame: FrameType, error: BaseException) -> Subject | None:
    """If the frame is that of a method such as `map`, which raised before it gave a dataset."""
    method, arguments = frame.f_code.co_name, dict(frame.f_locals)
    dataset = arguments.pop("self", None)
    if package_of_frame(frame) != "tensorflow" or not is_tf_dataset(dataset):
        return None
    if method.startswith("_") or method in _NOT_STAGES or not isinstance(error, Exception):
        return None
    try:
        subject = of_dataset(dataset)
    except TFRecordError:
        if method not in ("interleave", "flat_map"):
            raise
        return _failed_opening(arguments["map_func"], dataset)
    subject.pipeline.add_failed(method, arguments, error)  # type: ignore[attr-defined]
    subject.error = error
    return subject


def _failed_opening(function: Callable[..., Any], files: Any) -> Subject | None:
    """The function that opens each file fails on the first too, and then with a real name."""
    first = _tf_pipeline().first_element(files)
    try:
        function(*first) if isinstance(first, tuple) else function(first)
    except Exception as error:
        return of_error(error)[0]
    return None


def _called_model(frame: FrameType) -> KerasModel | None:
    """Keras hides its frames, but for the one that holds the method's arguments."""
    arguments = frame.f_locals.get("args", ()) if not is_users(frame) else ()
    if not isinstance(arguments, tuple) or not arguments or not is_keras_model(arguments[0]):
        return None
    method = getattr(frame.f_locals.get("fn"), "__name__", "")
    return KerasModel(arguments[0], needs_targets=method in _TRAINING)


def _datasets(frames: list[FrameType], error: BaseException) -> Iterator[Any]:
    """Those that a library was working on, else those that the user's lines name, else any."""
    found = []
    for frame in frames:
        names = frame.f_locals
        if _called_model(frame):
            found += [each for _, each in leaves([names["args"], names["kwargs"]])]
        elif _is_a(own := names.get("self"), "tensorflow", "OwnedIterator"):
            found.append(_adapter("tf_internals").dataset_of_iterator(own))
        elif package_of_frame(frame) == "torch" and is_torch_data(own):
            found.append(own)
    if datasets := list(filter(is_pipeline, found)):
        yield from datasets if any(map(_called_model, frames)) else datasets[:1]
        return
    users = [frame for frame in frames if is_users(frame)]
    for frame, call in reversed(list(zip(users, failing_expressions(error), strict=False))):
        for node in call.run.source.enclosing(call.node):
            if isinstance(node, ast.For) or node is call.run.node:
                run = StatementRun(call.run.source, node, names_in(frame))
                run.finish({}, Lineage(()))
                if named := [each.value for each in run.expressions() if is_pipeline(each.value)]:
                    yield named[-1]
                    return
    for frame in reversed(users):
        if named := list(filter(is_pipeline, list(frame.f_locals.values()))):
            yield named[-1]
            return
