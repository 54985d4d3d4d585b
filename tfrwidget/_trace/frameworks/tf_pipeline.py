"""A `tf.data.Dataset` as stages."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf

from ..._base.errors import TFRecordError
from ..._base.phrases import counted
from ..._codegen.snippets import Framework
from ..._records.records import RecordSet, unpack
from ..._schema.tensor_spec import TensorSpec
from ..stages import Run, RunPlan, Stage, StageKind, function_name
from ..tensors import Path, leaves
from . import tf_files
from .tf_internals import Node, node_of, single_element, spec_parts
from .tf_run import TensorFlowRun

_GROUPING = (
    "padded_batch ragged_batch sparse_batch window group_by_window bucket_by_sequence_length"
)
_KINDS = {
    **dict.fromkeys(("map", "parse_example"), StageKind.MAP),
    **dict.fromkeys(_GROUPING.split(), StageKind.GROUP),
    **dict.fromkeys((*tf_files.FLATTENING, "unbatch"), StageKind.EXPAND),
    **dict.fromkeys((*tf_files.SLICING, "take_while"), StageKind.SLICE),
    **dict.fromkeys(("zip", "concatenate", "sample_from_datasets"), StageKind.MERGE),
    **dict.fromkeys(tf_files.UNCHANGING, StageKind.PASS),
    "filter": StageKind.FILTER,
    "batch": StageKind.STACK,
    "shuffle": StageKind.SHUFFLE,
    "repeat": StageKind.REPEAT,
    "ignore_errors": StageKind.IGNORE_ERRORS,
}
_LARGE_BATCH = 1 << 15
_SHOWN_ARGUMENTS = ("batch_size", "size", "count", "buffer_size", "num_shards", "index")


class TensorFlowPipeline:
    framework = Framework.TENSORFLOW

    def __init__(self, node: Node) -> None:
        self.paths: list[str] = []
        """The files that it names, in order, whether they exist or not."""
        self._read_from: dict[Stage, list[str]] = {}
        self._parts: dict[str, int] = {}
        if not tf_files.reads_records(node) and (names := _names_of_files(node)):
            self.last = self._stage(node_of(tf.data.TFRecordDataset(tf_files.once_through(names))))
            self.last.name, self.last.is_left_out = "no TFRecordDataset", True
            return
        if not tf_files.reads_records(node):
            source = next(node.upstream()).method
            raise TFRecordError(
                f"This dataset comes from a `{source}` source, and not from a TFRecordDataset that "
                "can be seen. If a function of yours reads the records, trace that: "
                "tfrwidget.open(path).trace(function)."
            )
        self.last = self._stage(node)

    @classmethod
    def of_dataset(cls, dataset: Any) -> "TensorFlowPipeline":
        return cls(node_of(dataset))

    @classmethod
    def of_function(cls, function: Callable[..., Any], batch: int | None) -> "TensorFlowPipeline":
        """The records of a tfrwidget Dataset, mapped and perhaps batched."""
        empty = tf.data.Dataset.from_tensor_slices(tf.constant([], tf.string))
        records = Node("records", [], empty)
        try:
            mapped = node_of(empty.map(function))
        except Exception as error:
            (pipeline := cls(records)).add_failed("map", {"map_func": function}, error)
            return pipeline
        mapped.inputs = [records]
        if batch is None:
            return cls(mapped)
        return cls(Node("batch", [mapped], mapped.dataset.batch(batch), {"batch_size": batch}))

    @staticmethod
    def first_element(files: Any) -> Any:
        return _first(tf_files.once_through(node_of(files)).take(1))

    def add_failed(self, method: str, arguments: dict[str, Any], error: Exception) -> None:
        """Adds the stage whose building raised the error."""
        function = next((value for value in arguments.values() if callable(value)), None)
        kind = _KINDS.get(method, StageKind.OPAQUE)
        self.last = Stage(method, kind, [self.last], function=function, build_error=error)
        self.last.operation = Node(method, [], None, arguments)
        self.last.arguments = _arguments_text(self.last, arguments)

    def bind(self, records: RecordSet) -> None:
        known = {_canonical(shard.source.path): at for at, shard in enumerate(records.shards)}
        self._parts = {p: known[_canonical(p)] for p in self.paths if _canonical(p) in known}
        for stage, paths in self._read_from.items():
            stage.parts = frozenset(self._parts[path] for path in paths if path in self._parts)

    def run(self, plan: RunPlan) -> Run:
        (state := ExitStack()).enter_context(self.preserving_state())
        return TensorFlowRun(self.last, self._parts, plan, state)

    def read(self, records: RecordSet, address: int) -> Any:
        return tf.constant(records.fetch(unpack(address)).payload)

    def apply(self, stage: Stage, inputs: list[Any], address: int) -> Any:
        node, element = stage.operation, next(each for each in inputs if each is not None)
        if stage.name == "zip":
            return self._zipped(node, inputs, address)
        if stage.kind in (StageKind.MAP, StageKind.FILTER, StageKind.EXPAND) and stage.function:
            with _functions_run_eagerly():
                result = (
                    stage.function(*element) if type(element) is tuple else stage.function(element)
                )
            return _first(result) if stage.kind is StageKind.EXPAND else result
        if stage.kind in (StageKind.MERGE, StageKind.SLICE) or stage.changes_nothing:
            return element
        return self.apply_as_built(stage, element)

    def as_element(self, stage: Stage, result: Any) -> Any:
        result = tuple(result) if isinstance(result, list) else result
        return tf.data.Dataset.from_tensors(result).get_single_element()

    def apply_as_built(self, stage: Stage, element: Any) -> Any:
        node, spec = stage.operation, _element_spec(stage.inputs[0])
        source = single_element(element, spec) if spec else tf.data.Dataset.from_tensors(element)
        if stage.build_error and stage.function:
            # Without AutoGraph, so that it is the user's own lines that run.
            return getattr(source, node.method)(tf_files.unconverted(stage.function))
        if stage.build_error:
            raise stage.build_error
        if stage.kind in (StageKind.MAP, StageKind.FILTER):
            function: Any = node.functions[0] if node.functions else stage.function
            return function(element)
        if stage.kind is StageKind.EXPAND:
            return _first(node.functions[0](element) if node.functions else source.unbatch())
        if node.functions:
            key = node.functions[0](element)
            return _first(node.functions[1]((key, source.repeat(node.functions[2](key)))))
        copies = stage.batch_size * node.arguments.get("stride", 1)
        batch = _first(getattr(source.repeat(copies), node.method)(**node.arguments).take(1))
        is_last = stage.kind is StageKind.STACK and stage is self.last.origin
        return tf.nest.map_structure(_held_once, batch) if is_last else batch

    def read_error(self, records: RecordSet, part: int, count: int) -> Exception | None:
        for stage, paths in self._read_from.items():
            for path in (path for path in paths if self._parts.get(path) == part):
                compression = stage.operation.arguments["compression_type"]
                try:
                    list(tf.data.TFRecordDataset(path, compression).skip(count).take(1))
                except tf.errors.OpError as error:
                    return error  # type: ignore[no-any-return]
        return None

    @contextmanager
    def preserving_state(self) -> Iterator[None]:
        functions = [f for stage in self.last.upstream() for f in stage.operation.functions]
        kept = [(each, each.read_value()) for f in functions for each in f.written_variables]
        try:
            yield
        finally:
            for variable, value in kept:
                variable.assign(value)

    def _stage(self, node: Node, paths: list[str] | None = None) -> Stage:
        """`paths` are those of all files, inside a function that opens one of them."""
        declared = _declared(node.dataset.element_spec) if node.dataset is not None else {}
        kind = _KINDS.get(node.method, StageKind.OPAQUE)
        stage = Stage(node.method, kind, declared=declared, operation=node)
        if node.method in ("TFRecordDataset", "records"):
            self._describe_reading(stage, node, paths)
            return stage
        if tf_files.opens_files(node):
            inner, paths = tf_files.first_inner(node), _listed(node)
            assert inner
            stage.kind, stage.inputs = StageKind.PASS, [self._stage(inner, paths)]
            stage.shuffles = tf_files.is_shuffled(node) and len(paths) > 1
        else:
            branches = [each for each in node.inputs if tf_files.reads_records(each)]
            stage.inputs = [self._stage(each, paths) for each in branches]
            sides = [each for each in node.inputs if each not in branches]
            if sides and (node.method != "zip" or not all(map(tf_files.is_listable, sides))):
                stage.kind = StageKind.OPAQUE
        if node.method == "parse_example":
            stage.function = partial(tf.io.parse_example, features=node.arguments["features"])
        elif len(node.functions) == 1:
            stage.function = node.functions[0].python
        stage.batch_size = node.arguments.get("batch_size") or node.arguments.get("size", 0)
        stage.arguments = _arguments_text(stage, node.arguments)
        return stage

    def _describe_reading(self, stage: Stage, node: Node, paths: list[str] | None) -> None:
        stage.kind = StageKind.READ
        if node.method == "TFRecordDataset":
            self._read_from[stage] = paths = _listed(node) if paths is None else paths
            self.paths = list(dict.fromkeys([*self.paths, *paths]))
            stage.shuffles = tf_files.is_shuffled(node) and len(paths) > 1
            compression = node.arguments["compression_type"]
            named = [f'"{compression}"'] if isinstance(compression, str) and compression else []
            stage.arguments = ", ".join([counted(len(paths), "file"), *named])

    def _zipped(self, node: Node, inputs: list[Any], address: int) -> Any:
        """An input that holds no records gives its element at the record's place in its file."""
        elements, parts = iter(inputs), []
        for each in node.inputs:
            if tf_files.reads_records(each):
                parts.append(next(elements))
            else:
                parts.append(
                    _first(tf_files.once_through(each).skip(unpack(address).ordinal).take(1))
                )
        return tf.nest.pack_sequence_as(node.arguments["structure"], parts)


def _names_of_files(node: Node) -> Node | None:
    """The list of files that a pipeline starts with, if it then goes on without reading them."""
    first = next(node.upstream())
    is_text = first.dataset.element_spec == tf.TensorSpec([], tf.string)
    may_read = any(
        each.method in tf_files.FLATTENING or any(f.calls_python for f in each.functions)
        for each in node.upstream()
    )
    is_used = any(each.functions for each in node.upstream())
    if may_read or not is_used or not is_text or not tf_files.is_listable(first):
        return None
    names = first.dataset.take(1).as_numpy_iterator()
    return first if any(map(os.path.isfile, names)) else None


def _listed(node: Node) -> list[str]:
    return list(dict.fromkeys(map(os.fsdecode, tf_files.file_names(node).as_numpy_iterator())))


def _canonical(path: str) -> str:
    return path if "://" in path else os.path.realpath(path)


def _element_spec(stage: Stage) -> Any:
    return None if stage.operation.dataset is None else stage.operation.dataset.element_spec


def _declared(element_spec: Any) -> dict[Path, TensorSpec]:
    declared = {}
    for path, spec in leaves(element_spec):
        dtype, shape = spec_parts(spec)
        is_known = shape is not None and shape.rank is not None
        declared[path] = TensorSpec(dtype, tuple(shape.as_list()) if is_known else None)
    return declared


def _arguments_text(stage: Stage, arguments: dict[str, Any]) -> str:
    if stage.function:
        return function_name(stage.function)
    numbers = (arguments.get(name) for name in _SHOWN_ARGUMENTS)
    return ", ".join(str(number) for number in numbers if isinstance(number, int) and number >= 0)


def _held_once(copies: Any) -> Any:
    """A large batch of copies as a view of its first row, since replays are kept."""
    is_plain = isinstance(copies, tf.Tensor) and copies.dtype in (tf.float32, tf.uint8, tf.float16)
    if not is_plain or copies.shape.num_elements() < _LARGE_BATCH:
        return copies
    return np.broadcast_to(np.array(copies[0]), copies.shape)


def _first(dataset: Any) -> Any:
    """The first element, or None. The rest are run through, to raise what they would."""
    first = None
    for element in dataset.take(1000):
        first = element if first is None else first
    return first


@contextmanager
def _functions_run_eagerly() -> Iterator[None]:
    """So that the lines of a `tf.function` are seen too."""
    before = tf.config.functions_run_eagerly()
    tf.config.run_functions_eagerly(True)
    try:
        yield
    finally:
        tf.config.run_functions_eagerly(before)
