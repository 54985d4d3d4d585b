"""Every private name of TensorFlow that tracing needs, and nothing else.

A `tf.data.Dataset` keeps its input and its arguments, but only under private names. The tests run
this module on the oldest and on the newest TensorFlow that tfrwidget supports.
"""

# ruff: noqa: SLF001

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf
from tensorflow.python.data.ops import dataset_ops
from tensorflow.python.data.util import structure

# The class of a dataset: the method that makes it, and where it keeps that method's arguments.
_BATCH = {"batch_size": "_batch_size", "drop_remainder": "_drop_remainder"}
_INTERLEAVE = {"cycle_length": "_cycle_length", "block_length": "_block_length"}
_METHODS: dict[str, tuple[str, dict[str, str]]] = {
    "MapDataset": ("map", {}),
    "ParallelMapDataset": ("map", {"num_parallel_calls": "_num_parallel_calls"}),
    "BatchDataset": ("batch", _BATCH),
    "ParallelBatchDataset": ("batch", _BATCH),
    "PaddedBatchDataset": (
        "padded_batch",
        _BATCH | {"padded_shapes": "_padded_shapes", "padding_values": "_padding_values"},
    ),
    "DenseToSparseBatchDataset": (
        "sparse_batch",
        {"batch_size": "_batch_size", "row_shape": "_row_shape"},
    ),
    "MapAndBatchDataset": (
        "map_and_batch",
        {"batch_size": "_batch_size_t", "drop_remainder": "_drop_remainder_t"},
    ),
    "RebatchDataset": ("rebatch", _BATCH | {"batch_size": "_batch_sizes"}),
    "WindowDataset": (
        "window",
        {name: f"_{name}" for name in ("size", "shift", "stride", "drop_remainder")},
    ),
    "InterleaveDataset": ("interleave", _INTERLEAVE),
    "ParallelInterleaveDataset": ("interleave", _INTERLEAVE),
    "TakeDataset": ("take", {"count": "_count"}),
    "SkipDataset": ("skip", {"count": "_count"}),
    "ShardDataset": ("shard", {"num_shards": "_num_shards", "index": "_index"}),
    "RepeatDataset": ("repeat", {"count": "_count"}),
    "ShuffleDataset": ("shuffle", {"buffer_size": "_buffer_size"}),
    "OptionsDataset": ("with_options", {}),
    "LegacySnapshotDataset": ("snapshot", {}),
    "DirectedInterleaveDataset": ("sample_from_datasets", {}),
    "ParseExampleDataset": ("parse_example", {"features": "_features"}),
    "TFRecordDatasetV2": (
        "TFRecordDataset",
        {"compression_type": "_compression_type", "num_parallel_reads": "_num_parallel_reads"},
    ),
    "TFRecordDataset": ("TFRecordDataset", {"compression_type": "_compression_type"}),
}
_FUNCTIONS = ("_map_func", "_predicate", "_key_func", "_reduce_func", "_window_size_func")
_WRITING_OPS = re.compile("Assign|ResourceApply|ResourceScatter|RngReadAndSkip")


class TracedFunction:
    """A function that was given to a dataset, and the graph that was made of it then."""

    def __init__(self, wrapper: Any) -> None:
        self.python: Callable[..., Any] = wrapper._func
        self._wrapper = wrapper

    def __call__(self, element: Any) -> Any:
        """Runs the graph, which keeps the values that the function's variables had then."""
        flat = structure.to_tensor_list(self._wrapper._input_structure, element)
        results = self._wrapper.function(*flat)
        return structure.from_compatible_tensor_list(self._wrapper.output_structure, results)

    @property
    def calls_python(self) -> bool:
        return any("PyFunc" in name for name in self._operations())

    @property
    def written_variables(self) -> list[Any]:
        """All its variables if it writes any, else none."""
        variables = list(self._wrapper.function.variables)
        return variables if variables and any(map(_WRITING_OPS.match, self._operations())) else []

    def _operations(self) -> Iterator[str]:
        graph = self._wrapper.function.graph.as_graph_def()
        for nodes in (graph.node, *(each.node_def for each in graph.library.function)):
            yield from (node.op for node in nodes)


@dataclass(eq=False)
class Node:
    """A dataset as the call that made it."""

    method: str
    inputs: list["Node"]
    dataset: Any = None
    """The user's own object, where there is one."""
    arguments: dict[str, Any] = field(default_factory=dict)
    functions: list[TracedFunction] = field(default_factory=list)

    def upstream(self) -> Iterator["Node"]:
        for each in self.inputs:
            yield from each.upstream()
        yield self


def node_of(dataset: Any) -> Node:
    while isinstance(dataset, dataset_ops.DatasetV1Adapter):
        dataset = dataset._dataset
    name = type(dataset).__name__.lstrip("_")
    in_words = re.sub("(?<=[a-z])(?=[A-Z])", "_", name.removesuffix("V2").removesuffix("Dataset"))
    method, kept = _METHODS.get(name, (in_words.lower(), {}))
    arguments = {argument: getattr(dataset, at) for argument, at in kept.items()}
    arguments |= {k: _constant(v) for k, v in arguments.items() if k != "padding_values"}
    wrappers = [getattr(dataset, at) for at in _FUNCTIONS if hasattr(dataset, at)]
    node = Node(method, [], dataset, arguments, list(map(TracedFunction, wrappers)))
    if method == "TFRecordDataset":
        files = dataset._filenames
        is_dataset = isinstance(files, tf.data.Dataset)
        inputs = [
            files if is_dataset else tf.data.Dataset.from_tensor_slices(tf.reshape(files, -1))
        ]
    else:
        inputs = dataset._data_inputs if method == "sample_from_datasets" else dataset._inputs()
    node.inputs = list(map(node_of, inputs))
    return _in_plain_steps(node)


def _in_plain_steps(node: Node) -> Node:
    """Undoes the fusions and the hidden steps that some methods make."""
    inputs, dataset, arguments = node.inputs, node.dataset, node.arguments
    if node.method == "batch" and inputs[0].method == "dense_to_ragged":
        return Node("ragged_batch", inputs[0].inputs, dataset, arguments)
    if node.method == "map_and_batch":
        return Node("batch", [Node("map", inputs, None, {}, node.functions)], dataset, arguments)
    if node.method == "shuffle_and_repeat":
        return Node("repeat", [Node("shuffle", inputs, dataset)], dataset)
    if node.method == "rebatch":
        size = int(tf.reshape(arguments["batch_size"], [-1])[0])
        return Node("batch", [Node("unbatch", inputs)], dataset, arguments | {"batch_size": size})
    if node.method == "flat_map" and "from_generator" in _name_of(node.functions[0]):
        return Node("from_generator", [], dataset)
    if node.method == "zip":
        node.arguments["structure"] = dataset._datasets
    if node.method in ("map", "restructured") and _is_hidden_step(node):
        return inputs[0]
    if node.method == "group_by_window" and "bucket" in _name_of(node.functions[0]):
        node.method = "bucket_by_sequence_length"
    return node


def _is_hidden_step(node: Node) -> bool:
    """`unbatch` first encodes sparse and ragged tensors, in a step that only it can follow."""
    if node.method == "restructured":
        return True
    return _name_of(node.functions[0]).endswith(".normalize")


def _name_of(function: TracedFunction) -> str:
    """Empty unless it is one of TensorFlow's own."""
    is_own = str(getattr(function.python, "__module__", "")).startswith("tensorflow.")
    return getattr(function.python, "__qualname__", "") if is_own else ""


def _constant(value: Any) -> Any:
    """Scalars as Python's, so that TensorFlow infers the same static shapes as it did before."""
    if tf.is_tensor(value) and value.shape.rank == 0 and value.dtype in (tf.int64, tf.bool):
        known = tf.get_static_value(value)
        return value if known is None else known.item()
    return value


def single_element(element: Any, spec: Any) -> Any:
    """A dataset of this one element, which declares no more than `spec` does."""
    return dataset_ops._RestructuredDataset(tf.data.Dataset.from_tensors(element), spec)


def dataset_of_iterator(iterator: Any) -> Any:
    return getattr(iterator, "_dataset", None)


def spec_parts(spec: Any) -> tuple[str, Any]:
    """The name of a TypeSpec's dtype, and its TensorShape."""
    if isinstance(spec, tf.data.DatasetSpec):
        return "dataset", tf.TensorShape([])
    return getattr(getattr(spec, "dtype", None), "name", ""), getattr(spec, "shape", None)
